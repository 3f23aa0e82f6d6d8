// Notes, while an element is on the page, what a locator could find it by. If the agent later
// checks that the element has gone, the check's locator is made from these notes. They use the same
// roles, names and texts as locators do, since a locator that never matched would pass on any page.

import { acceptedNamesOf } from '../aria/playwright-names.js';
import { acceptedRolesOf } from '../aria/playwright-roles.js';
import { isField } from '../dom/controls.js';
import { isContentElement, normalise } from '../dom/text.js';
import { closestRendered, matchesSelector } from '../dom/tree.js';
import { isMasked } from '../read/privacy.js';

/** @typedef {{ role?: string, name?: string, text?: string }} LocatorWords */

const ROW_ROLES = ['row', 'listitem', 'article'];
const MOST_TEXT_NODES_READ = 20;

/**
 * Returns the start of the first text node with a letter in the element, or else of the first with
 * any text.
 * @param {Element} element
 */
function firstTextNodeIn(element) {
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  let fallback;
  for (let count = 0; count < MOST_TEXT_NODES_READ && walker.nextNode(); count++) {
    const { parentElement: parent, nodeValue } = walker.currentNode;
    const text = Array.from(normalise(nodeValue ?? ''))
      .slice(0, 60)
      .join('')
      .trim();
    if (!text || !parent || !isContentElement(parent) || isField(parent) || isMasked(parent))
      continue;
    if (/\p{L}/u.test(text) && parent.checkVisibility()) return text;
    fallback ??= text;
  }
  return fallback;
}

/**
 * Returns the words for the element and, if it is a control, those for its row.
 * @param {{ element: Element, role: string, name: string, isControl?: boolean }} line
 * @returns {{ words: LocatorWords, rowWords?: LocatorWords }}
 */
export function locatorWordsOf({ element, role, name, isControl }) {
  const hasRole = acceptedRolesOf(element).includes(role);
  // Names take long to work out, and a cell or a heading is found as well by its text.
  const needsName = name !== '' && (isControl || !element.textContent?.trim());
  const hasName = hasRole && needsName && acceptedNamesOf(element).includes(name);
  const words = {
    role: hasRole ? role : undefined,
    name: hasName ? name : undefined,
    text: hasName ? undefined : firstTextNodeIn(element),
  };
  const row = isControl && closestRendered(element, it => matchesSelector(it, 'tr, li, article'));
  const rowRole = row && acceptedRolesOf(row).find(it => ROW_ROLES.includes(it));
  return { words, rowWords: rowRole ? { role: rowRole, text: firstTextNodeIn(row) } : undefined };
}
