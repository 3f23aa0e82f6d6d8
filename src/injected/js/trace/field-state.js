// Reads what has been entered into a form field, for a DOM snapshot: the copy of a page that the
// report shows.

import { isCheckboxOrRadio } from '../dom/controls.js';
import { matchesSelector } from '../dom/tree.js';

/**
 * The fields for passwords and the like. A field's name counts too, since a "show password" button
 * changes its type.
 */
const PASSWORD_FIELDS = [
  '[type=password i]',
  '[autocomplete*=password i]',
  '[autocomplete=one-time-code i]',
  '[autocomplete=cc-number i]',
  '[autocomplete=cc-csc i]',
  ':is([name*=passw i], [id*=passw i]):is([type=text i], :not([type]))',
].join();

/**
 * The fields that have had the type `password`, until a "show password" button changed it.
 * @type {WeakSet<Node>}
 */
const revealedFields = new WeakSet();

new MutationObserver(changes => {
  for (const { target, oldValue } of changes)
    if (oldValue?.toLowerCase() === 'password') revealedFields.add(target);
}).observe(document, { subtree: true, attributeFilter: ['type'], attributeOldValue: true });

/** @param {Element} element */
export const isPasswordField = element =>
  element instanceof HTMLInputElement &&
  (matchesSelector(element, PASSWORD_FIELDS) ||
    revealedFields.has(element) ||
    /disc|circle|square/.test(getComputedStyle(element).getPropertyValue('-webkit-text-security')));

/**
 * Whether the field's value must not leave the page. Hidden fields often hold tokens.
 * @param {Element} element
 */
export const isPrivateField = element =>
  element instanceof HTMLInputElement && (element.type === 'hidden' || isPasswordField(element));

/**
 * @param {Element} element
 * @returns {Pick<import('./snapshot.js').SnapshotNode, 'value' | 'checked'> | undefined}
 */
export function fieldStateOf(element) {
  if (element instanceof HTMLOptionElement) return { checked: element.selected };
  if (element instanceof HTMLTextAreaElement) return { value: element.value };
  if (!(element instanceof HTMLInputElement)) return undefined;
  if (isCheckboxOrRadio(element))
    return { checked: element.indeterminate ? 'mixed' : element.checked };
  const { type, value } = /** @type {HTMLInputElement} */ (element);
  if (['button', 'file', 'image', 'reset', 'submit'].includes(type)) return undefined;
  return { value: value && isPrivateField(element) ? '[secret]' : value };
}
