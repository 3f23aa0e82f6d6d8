// Describes an element in a few words of HTML, for error messages.
import { isField } from './controls.js';
import { normalise, textOf, truncate } from './text.js';
import { tagOf } from './tree.js';

/** The attributes that best identify an element, most useful first. */
const IDENTIFYING_ATTRIBUTES = ['id', 'data-testid', 'name', 'type', 'role', 'aria-label', 'class'];

/**
 * Returns a text such as `<button id="save">Save</button>`.
 * @param {Element} element
 */
export function describe(element) {
  const attributes = IDENTIFYING_ATTRIBUTES.filter(name => element.getAttribute(name))
    .slice(0, 3)
    .map(name => ` ${name}="${truncate(normalise(element.getAttribute(name) ?? ''), 40)}"`);
  const isWholePage = element === document.body || element === document.documentElement;
  const text = isField(element) || isWholePage ? '' : truncate(normalise(textOf(element)), 40);
  const tag = tagOf(element);
  return `<${tag}${attributes.join('')}>${text && `${text}</${tag}>`}`;
}
