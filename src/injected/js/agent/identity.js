// Describes what an element stands for, so that a coding agent's reference to it can outlive a
// redraw and yet never lead to another element.
//
// The DOM node alone does not tell. A framework may draw the same button with a new node, and may
// also use the node of one row's button for the next row when the first row is deleted. So an
// element's identity has what the rows, headings and dialogs around it say that it is about.

import { isCheckboxOrRadio, isField, isWidget } from '../dom/controls.js';
import { isContentElement, normalise } from '../dom/text.js';
import { matchesSelector, renderedChildrenOf, renderedParentOf, tagOf } from '../dom/tree.js';
import { REPEATED_PART_SELECTOR } from '../pointing/suggest.js';
import { listenFirst } from '../runtime/host.js';

/** How many of its texts identify a row. */
const MOST_TEXTS_OF_ROW = 12;
const LONGEST_TEXT_OF_ROW = 100;
const ANY_HEADING = ':is(h1, h2, h3, h4, h5, h6, [role=heading])';
const ANY_BUTTON = 'button, [role=button]';
/** The elements whose text says nothing of what a control beside them acts on. */
const UNRELATED_TO_NEIGHBOURS =
  `${ANY_BUTTON}, a, label, select, textarea, output, time, [aria-live], ` +
  '[role=status], [role=alert], [role=timer], [role=log], [role=progressbar]';
/** A time that changes by itself, such as "5 minutes ago" or "12:30:05". */
const RUNNING_TIME = /\b\d+ ?[a-z]+ ago\b|\b\d\d?:\d\d:\d\d\b/g;

/** The role that the agent's outline gives to an element that has none but can be clicked. */
export const CLICKABLE_ROLE = 'clickable';

/**
 * For a field that has had the focus: its value before that, and its value after the last input.
 * Typing changes a row's values without making it another row.
 * @type {WeakMap<Element, { before: string, typed: string }>}
 */
const typedValues = new WeakMap();

/** @param {Element & { value: string }} field */
const valueApartFromTyping = field => {
  const known = typedValues.get(field);
  return known?.typed === field.value ? known.before : field.value;
};

listenFirst(['focusin', 'input'], event => {
  const [field] = event.composedPath();
  if (!(field instanceof Element) || !isField(field)) return;
  const earlier = event.type === 'input' ? typedValues.get(field)?.before : undefined;
  typedValues.set(field, { before: earlier ?? valueApartFromTyping(field), typed: field.value });
});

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
 * Whether the element is a row, or a card. A card has a neighbour that is built in the same way or
 * has the same button.
 * @param {Element} element
 */
function isRowOrCard(element) {
  if (matchesSelector(element, REPEATED_PART_SELECTOR)) return true;
  if (!element.childElementCount || matchesSelector(element, 'td, th')) return false;
  const isAlike = (/** @type {Element | null} */ other) =>
    other &&
    tagOf(other) === tagOf(element) &&
    (structureOf(other) === structureOf(element) ||
      (firstButtonTextOf(other) && firstButtonTextOf(other) === firstButtonTextOf(element)));
  return [element.previousElementSibling, element.nextElementSibling].some(isAlike);
}

/**
 * Whether a text is a quantity, a price or a time, which may change while its row stays the same.
 * @param {string} text
 */
const isAmountOrTime = text =>
  /^\d+ ?\w+ ago$/.test(text) || (!/\p{L}/u.test(text) && !/\d{4}/.test(text));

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
 * Returns a function that memorises `compute`.
 * @type {<T>(compute: (element: Element) => T) => (element: Element) => T}
 */
const oncePerElement = compute => {
  const known = new Map();
  return element => known.get(element) ?? known.set(element, compute(element)).get(element);
};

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
 * Returns the first texts within an element that could say what it is about. Only running times are
 * left out of them, since any other number may be all that tells two records apart.
 * @type {(element: Element, texts?: string[]) => string[]}
 */
const firstWordsWithin = (element, texts = []) => {
  for (const child of renderedChildrenOf(element)) {
    if (texts.length >= MOST_TEXTS_OF_ROW) break;
    if (child instanceof Text) {
      const words = normalise(child.wholeText.replace(RUNNING_TIME, ''));
      if (/[\p{L}\d]/u.test(words)) texts.push(words.slice(0, LONGEST_TEXT_OF_ROW));
    } else if (child instanceof Element && isContentElement(child)) {
      if (!matchesSelector(child, UNRELATED_TO_NEIGHBOURS)) firstWordsWithin(child, texts);
    }
  }
  return texts;
};

/**
 * `nearbyWords` is for a control that is in no row: a hash of the words in the smallest element
 * around it that has any. That element may be a lone card, which nothing else shows to be one.
 * @typedef {{ identity: string, isControl: boolean, nearbyWords?: string }} Identity
 */

/**
 * Returns a function that gives an element's identity. The function is valid until the DOM changes.
 * @returns {(element: Element, role: string, name: string) => Identity}
 */
export function newIdentityReader() {
  const plainTextsOf = oncePerElement(row => firstTextsWithin(row, false));
  const wordsWithin = oncePerElement(element => firstWordsWithin(element));
  const textCountsAmongChildrenOf = oncePerElement(parent => {
    /** @type {Map<string, number>} */
    const counts = new Map();
    for (const text of Array.from(parent.children).flatMap(it => [...new Set(plainTextsOf(it))]))
      counts.set(text, (counts.get(text) ?? 0) + 1);
    return counts;
  });

  // A row that has words of its own is known by its words. Any other is known by all that it has.
  const textsOfRow = (/** @type {Element} */ row) => {
    const texts = plainTextsOf(row);
    const counts = row.parentElement && textCountsAmongChildrenOf(row.parentElement);
    const hasOwnWords = texts.some(text => !isAmountOrTime(text) && counts?.get(text) === 1);
    if (!hasOwnWords) return firstTextsWithin(row, true);
    return texts.filter((text, at) => at === 0 || !isAmountOrTime(text));
  };

  /** @type {(element: Element) => { rows: string[], topics: string[] }} */
  const surroundingsOf = oncePerElement(element => {
    const parent = renderedParentOf(element);
    const { rows, topics } = parent ? surroundingsOf(parent) : { rows: [], topics: [] };
    const isDialog = matchesSelector(element, 'dialog, [role$=dialog]');
    // The messages of a form come and go, so a dialog with fields is known by its first text alone.
    const ofDialog = isDialog ? plainTextsOf(element) : [];
    const hasFields = isDialog && element.querySelector('input, select, textarea');
    const topic = [ownHeadingOf(element), ...ofDialog.slice(0, hasFields ? 1 : undefined)];
    return {
      rows: isRowOrCard(element) ? [...rows, shortHashOf(textsOfRow(element))] : rows,
      topics: [...topics, ...topic.filter(Boolean)],
    };
  });

  /** @type {(element: Element) => string} */
  const wordsAround = oncePerElement(element => {
    const parent = renderedParentOf(element);
    if (!parent || parent === document.body) return '';
    const words = matchesSelector(parent, UNRELATED_TO_NEIGHBOURS) ? [] : wordsWithin(parent);
    return words.length ? shortHashOf(words) : wordsAround(parent);
  });

  const route = shortHashOf(location.pathname + (/^#!?\/[^?]*/.exec(location.hash)?.[0] ?? ''));
  return (element, role, ownName) => {
    const isControl = role === CLICKABLE_ROLE || isWidget(element);
    const { rows, topics } = surroundingsOf(element);
    const name = role === CLICKABLE_ROLE ? firstTextsWithin(element, true) : isControl && ownName;
    // What a link does depends on its address. What another control does depends on where it is.
    const address = element.getAttribute('href');
    const purpose = address && !/^(#$|javascript:)/.test(address) ? address : [route, topics];
    const identity = shortHashOf([role, name, isControl && purpose, rows]);
    const dependsOnPlace = isControl && purpose !== address && !rows.length;
    return { identity, isControl, nearbyWords: dependsOnPlace ? wordsAround(element) : undefined };
  };
}
