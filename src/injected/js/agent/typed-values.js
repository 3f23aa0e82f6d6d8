// Keeps the values that fields had before anything was typed into them. A field's value may say
// which record a row or a form shows, but typing does not make that another record.

import { isField } from '../dom/controls.js';
import { listenFirst } from '../runtime/host.js';

/**
 * For a field that has had the focus: its value before that, and its value after the last input.
 * @type {WeakMap<Element, { before: string, typed: string }>}
 */
const typedValues = new WeakMap();

/** @param {Element & { value: string }} field */
export const valueApartFromTyping = field => {
  const known = typedValues.get(field);
  return known?.typed === field.value ? known.before : field.value;
};

listenFirst(['focusin', 'input'], event => {
  const [field] = event.composedPath();
  if (!(field instanceof Element) || !isField(field)) return;
  const earlier = event.type === 'input' ? typedValues.get(field)?.before : undefined;
  typedValues.set(field, { before: earlier ?? valueApartFromTyping(field), typed: field.value });
});
