// Describes what an element stands for, so that a coding agent's reference to it can outlive a
// redraw and yet never lead to another element.
//
// The DOM node alone does not tell. A framework may draw the same button with a new node, and may
// also use the node of one row's button for the next row when the first row is deleted. So an
// element's identity has what the rows, headings and dialogs around it say that it is about.

import { ANY_BUTTON, isCheckboxOrRadio, isField, isWidget } from '../dom/controls.js';
import { isContentElement, normalise } from '../dom/text.js';
import { matchesSelector, renderedChildrenOf, renderedParentOf, tagOf } from '../dom/tree.js';
import { REPEATED_PART_SELECTOR } from '../pointing/suggest.js';
import { newNearbyWordsReader } from './nearby-words.js';
import { oncePerElement } from './once-per-element.js';
import { valueApartFromTyping } from './typed-values.js';

/** How many of its texts identify a row. */
const MOST_TEXTS_OF_ROW = 12;
const LONGEST_TEXT_OF_ROW = 100;
const ANY_HEADING = ':is(h1, h2, h3, h4, h5, h6, [role=heading])';

/** The role that the agent's outline gives to an element that has none but can be clicked. */
export const CLICKABLE_ROLE = 'clickable';

/**
 * Returns the first texts within an element: those of its text nodes and images and, with
 * `includesControls`, those of its buttons and the values of its fields too.
 * @type {(element: Element, includesControls: boolean, texts?: string[]) => string[]}
 */
const firstTextsWithin = (element, includesControls, texts = []) => {
  for (const child of renderedChildrenOf(element)) {
    if (texts.length >= MOST_TEXTS_OF_ROW) break;
    // A framework may split a row's title, such as "Invoice 17", into several text nodes.
    let text = child instanceof Text ? (texts.length ? child.data : child.wholeText) : '';
    if (child instanceof HTMLImageElement) {
      text = child.alt || child.src.slice(-LONGEST_TEXT_OF_ROW);
    } else if (child instanceof Element && isField(child)) {
      text = includesControls && !isCheckboxOrRadio(child) ? valueApartFromTyping(child) : '';
    } else if (child instanceof Element && isContentElement(child)) {
      if (includesControls || !matchesSelector(child, ANY_BUTTON))
        firstTextsWithin(child, includesControls, texts);
    }
    if (text.trim()) texts.push(normalise(text).slice(0, LONGEST_TEXT_OF_ROW));
  }
  return texts;
};

/** @param {Element} element */
const structureOf = element =>
  [element.classList[0], ...Array.from(element.children, tagOf)].join();

/** @param {Element} element */
const firstButtonTextOf = element => element.querySelector(ANY_BUTTON)?.textContent;

/**
 * Whether two neighbours are the groups of a form: each has a label of its own, and no button.
 * @type {(one: Element, other: Element) => boolean}
 */
function areFormGroups(one, other) {
  const [label, otherLabel] = [one, other].map(it => it.querySelector('label')?.textContent);
  return !!label && !!otherLabel && label !== otherLabel && !one.querySelector(`${ANY_BUTTON}, a`);
}

/**
 * Whether the element is a row, or a card. A card has a neighbour that is built in the same way or
 * has the same button.
 * @param {Element} element
 */
export function isRowOrCard(element) {
  if (matchesSelector(element, REPEATED_PART_SELECTOR)) return true;
  if (!element.childElementCount || matchesSelector(element, 'td, th')) return false;
  const isAlike = (/** @type {Element | null} */ other) =>
    other &&
    tagOf(other) === tagOf(element) &&
    (structureOf(other) === structureOf(element) ||
      (firstButtonTextOf(other) && firstButtonTextOf(other) === firstButtonTextOf(element))) &&
    !areFormGroups(element, other);
  return [element.previousElementSibling, element.nextElementSibling].some(isAlike);
}

/**
 * Whether a text is a quantity, a price or a time, which may change while its row stays the same.
 * @param {string} text
 */
export const isAmountOrTime = text =>
  /^\d+ ?\w+ ago$/.test(text) || (!/\p{L}/u.test(text) && !/\d{4}/.test(text));

/**
 * Returns, for each text, how many of the rows have it.
 * @param {string[][]} textsOfRows
 */
export function countsOfTexts(textsOfRows) {
  /** @type {Map<string, number>} */
  const counts = new Map();
  for (const text of textsOfRows.flatMap(texts => [...new Set(texts)]))
    counts.set(text, (counts.get(text) ?? 0) + 1);
  return counts;
}

/**
 * Returns a hash of 64 bits. A large page has thousands of identities, which Rust only compares.
 * @param {unknown} value
 */
export function shortHashOf(value) {
  const text = JSON.stringify(value);
  let [first, second] = [1, 2];
  for (let at = 0; at < text.length; at++) {
    first = Math.imul(first ^ (first >>> 15) ^ text.charCodeAt(at), 0x2c1b3c6d);
    second = Math.imul(second ^ (second >>> 13) ^ text.charCodeAt(at), 0x297a2d39);
  }
  return `${(first >>> 0).toString(36)}.${(second >>> 0).toString(36)}`;
}

/**
 * Returns the text of the heading that an element starts with, without a count such as "(2)".
 * @param {Element} element
 */
function ownHeadingOf(element) {
  const first = element.firstElementChild;
  if (!first) return '';
  const wrappers = first.firstElementChild && !isRowOrCard(first) ? [element, first] : [element];
  const heading = wrappers.map(it => it.querySelector(`:scope > ${ANY_HEADING}`)).find(Boolean);
  return normalise(heading?.textContent ?? '').replace(/ ?\(\d+\)|^\d\d? /, '');
}

/**
 * `nearbyWords` is for a control that is in no row with words: a hash of the words around it.
 * @typedef {{ identity: string, isControl: boolean, nearbyWords?: string }} Identity
 */

/**
 * Returns a function that gives an element's identity. The function is valid until the DOM changes.
 * @returns {(element: Element, role: string, name: string) => Identity}
 */
export function newIdentityReader() {
  const plainTextsOf = oncePerElement(row => firstTextsWithin(row, false));
  const nearbyWordsOf = newNearbyWordsReader();
  const textCountsAmongChildrenOf = oncePerElement(parent =>
    countsOfTexts(Array.from(parent.children, plainTextsOf)),
  );

  // A row that has words of its own is known by its words. Any other is known by all that it has.
  const textsOfRow = (/** @type {Element} */ row) => {
    const texts = plainTextsOf(row);
    const counts = row.parentElement && textCountsAmongChildrenOf(row.parentElement);
    const hasOwnWords = texts.some(text => !isAmountOrTime(text) && counts?.get(text) === 1);
    if (!hasOwnWords) return firstTextsWithin(row, true);
    return texts.filter((text, at) => at === 0 || !isAmountOrTime(text));
  };

  /** @type {(element: Element) => { rows: string[], topics: string[], hasRowWords?: boolean }} */
  const surroundingsOf = oncePerElement(element => {
    const parent = renderedParentOf(element);
    const { rows, topics, hasRowWords } = parent
      ? surroundingsOf(parent)
      : { rows: [], topics: [] };
    const isDialog = matchesSelector(element, 'dialog, [role$=dialog]');
    // The messages of a form come and go, so a dialog with fields is known by its first text alone.
    const ofDialog = isDialog ? plainTextsOf(element) : [];
    const hasFields = isDialog && element.querySelector('input, select, textarea');
    const topic = [ownHeadingOf(element), ...ofDialog.slice(0, hasFields ? 1 : undefined)];
    const isRow = isRowOrCard(element);
    return {
      hasRowWords: hasRowWords || (isRow && plainTextsOf(element).length > 0),
      rows: isRow ? [...rows, shortHashOf(textsOfRow(element))] : rows,
      topics: [...topics, ...topic.filter(Boolean)],
    };
  });

  const route = shortHashOf(location.pathname + (/^#!?\/[^?]*/.exec(location.hash)?.[0] ?? ''));
  return (element, role, ownName) => {
    const isControl = role === CLICKABLE_ROLE || isWidget(element);
    const { rows, topics, hasRowWords } = surroundingsOf(element);
    const name = role === CLICKABLE_ROLE ? firstTextsWithin(element, true) : isControl && ownName;
    // What a link does depends on its address. What another control does depends on where it is.
    // A link to a fragment that is no route, such as `#delete`, is often used as a button.
    const address = element.getAttribute('href');
    const isPlainLink = !!address && !/^(#(?!!?\/)|javascript:)/.test(address);
    const purpose = isPlainLink ? address : [address, route, topics];
    const identity = shortHashOf([role, name, isControl && purpose, rows]);
    const mayBeInLoneCard = isControl && !isPlainLink && !hasRowWords;
    const words = mayBeInLoneCard ? nearbyWordsOf(element) : [];
    return { identity, isControl, nearbyWords: words.length ? shortHashOf(words) : undefined };
  };
}
