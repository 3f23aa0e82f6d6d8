// Notes, while an element is on the page, what a locator could find it by. If the agent later
// checks that the element has gone, the check's locator is made from these notes. They use the same
// roles, names and texts as locators do, since a locator that never matched would pass on any page.

import { acceptedNamesOf } from '../aria/playwright-names.js';
import { acceptedRolesOf } from '../aria/playwright-roles.js';
import { ANY_BUTTON, isField } from '../dom/controls.js';
import { isContentElement, normalise } from '../dom/text.js';
import { closestRendered, matchesSelector } from '../dom/tree.js';
import { isMasked } from '../read/privacy.js';
import { countsOfTexts, isAmountOrTime, isRowOrCard } from './identity.js';
import { oncePerElement } from './once-per-element.js';

/**
 * `otherTexts` is for a row or a card: further texts that it has and its neighbours do not.
 * @typedef {{ role?: string, name?: string, text?: string, otherTexts?: string[] }} LocatorWords
 */

const ROW_ROLES = ['row', 'listitem', 'article'];
const MOST_TEXT_NODES_READ = 20;
const MOST_OTHER_TEXTS = 2;
const LONGEST_LOCATOR_TEXT = 60;

/**
 * Returns the starts of the first text nodes in the element, each with the element that it is in.
 * @param {Element} element
 * @returns {Generator<{ text: string, parent: Element }>}
 */
function* firstTextNodesIn(element) {
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  for (let count = 0; count < MOST_TEXT_NODES_READ && walker.nextNode(); count++) {
    const { parentElement: parent, nodeValue } = walker.currentNode;
    const whole = normalise(nodeValue ?? '');
    const text =
      whole.length > LONGEST_LOCATOR_TEXT
        ? Array.from(whole).slice(0, LONGEST_LOCATOR_TEXT).join('').trim()
        : whole;
    if (text && parent && isContentElement(parent) && !isField(parent) && !isMasked(parent))
      yield { text, parent };
  }
}

/**
 * Returns the start of the first text node with a letter in the element, or else of the first with
 * any text.
 * @param {Element} element
 */
function firstTextNodeIn(element) {
  let fallback;
  for (const { text, parent } of firstTextNodesIn(element)) {
    if (/\p{L}/u.test(text) && parent.checkVisibility()) return text;
    fallback ??= text;
  }
  return fallback;
}

/**
 * Returns a function that gives the words for an element and, if it is a control, those for its
 * row. The function is valid until the DOM changes.
 * @returns {(line: { element: Element, role: string, name: string, isControl?: boolean }) =>
 *   { words: LocatorWords, rowWords?: LocatorWords }}
 */
export function newLocatorWordsReader() {
  const textsOutsideButtonsOf = oncePerElement(row => {
    const outsideButtons = Array.from(firstTextNodesIn(row)).filter(
      ({ parent }) => !parent.closest(`${ANY_BUTTON}, label`),
    );
    return [...new Set(outsideButtons.map(({ text }) => text))];
  });
  const textCountsIn = oncePerElement(list =>
    countsOfTexts(Array.from(list.children, textsOutsideButtonsOf)),
  );

  // A row's first text may be its status, which changes while the row stays. So the row is also
  // known by its other texts that no neighbour has.
  const locatorTextsOf = oncePerElement(element => {
    const text = firstTextNodeIn(element);
    if (!element.parentElement || !isRowOrCard(element)) return { text };
    const counts = textCountsIn(element.parentElement);
    const isOwn = (/** @type {string} */ other) =>
      other !== text && counts.get(other) === 1 && !isAmountOrTime(other);
    return {
      text,
      otherTexts: textsOutsideButtonsOf(element).filter(isOwn).slice(0, MOST_OTHER_TEXTS),
    };
  });

  return ({ element, role, name, isControl }) => {
    const hasRole = acceptedRolesOf(element).includes(role);
    // Names take long to work out, and a cell or a heading is found as well by its text.
    const needsName = name !== '' && (isControl || !element.textContent?.trim());
    const hasName = hasRole && needsName && acceptedNamesOf(element).includes(name);
    const words = {
      role: hasRole ? role : undefined,
      ...(hasName ? { name } : locatorTextsOf(element)),
    };
    const row = isControl && closestRendered(element, it => matchesSelector(it, 'tr, li, article'));
    const rowRole = row && acceptedRolesOf(row).find(it => ROW_ROLES.includes(it));
    return { words, rowWords: rowRole ? { role: rowRole, ...locatorTextsOf(row) } : undefined };
  };
}
