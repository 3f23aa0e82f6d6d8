// Keeps the elements that have just left the page. A check of absence is often about one of them.
import { matchesText, textOf } from './text.js';
import { is } from './tree.js';

const REMOVALS_KEPT = 50;

/** @type {Element[]} The newest is last. */
const removals = [];

/** @param {Element[]} elements */
export function noteRemovals(elements) {
  removals.push(...elements.slice(-REMOVALS_KEPT));
  removals.splice(0, removals.length - REMOVALS_KEPT);
}

/**
 * The last element to have left the page that matches `css` and holds each of the `texts`.
 * @param {{ css: string, texts: import('./text.js').Matcher[] }} wanted
 */
export function lastRemovedMatch({ css, texts }) {
  for (const root of removals.toReversed().filter(root => !root.isConnected)) {
    const matches = [...(is(root, css) ? [root] : []), ...root.querySelectorAll(css)];
    const found = matches.find(match => texts.every(text => matchesText(text, textOf(match))));
    // Text that is still on the page could not tell this element from the one that shows it.
    if (found)
      return textOf(document.documentElement).includes(textOf(found).trim()) ? undefined : found;
  }
  return undefined;
}
