// Keeps the elements that were most recently removed from the page. When a test checks that an
// element is absent, it often means one of these, and Rust can then save a description of that
// element. In later runs, the description shows whether the element is really gone or the locator
// has merely stopped matching it.
import { matchesText, textOf } from '../dom/text.js';
import { matchesSelector } from '../dom/tree.js';

const REMOVALS_KEPT = 50;

/**
 * The removed elements, oldest first.
 * @type {Element[]}
 */
const removals = [];

/**
 * Records elements that have just been removed, and forgets the oldest ones.
 * @param {Element[]} elements
 */
export function noteRemovals(elements) {
  removals.push(...elements.slice(-REMOVALS_KEPT));
  removals.splice(0, removals.length - REMOVALS_KEPT);
}

/**
 * Returns the most recently removed element that matches `css` and contains each of the `texts`.
 * Returns `undefined` if there is none, or if that element's text is still on the page.
 * @param {{ css: string, texts: import('../dom/text.js').Matcher[] }} wanted
 */
export function lastRemovedMatch({ css, texts }) {
  for (const root of removals.toReversed().filter(root => !root.isConnected)) {
    const matches = [...(matchesSelector(root, css) ? [root] : []), ...root.querySelectorAll(css)];
    const found = matches.find(match => texts.every(text => matchesText(text, textOf(match))));
    // If the removed element's text is still on the page, a description could not tell the removed
    // element from the element that now shows this text, so nothing is returned.
    if (found)
      return textOf(document.documentElement).includes(textOf(found).trim()) ? undefined : found;
  }
  return undefined;
}
