// Describes what an element stands for, so that a coding agent's reference to it can outlive a
// redraw and yet never lead to another element.
//
// The DOM node alone does not tell. A framework may draw the same button with a new node, and may
// also use the node of one row's button for the next row when the first row is deleted.

import { nameOf } from '../aria/names.js';
import { closestWidget, isField } from '../dom/controls.js';
import { isContentElement, normalise } from '../dom/text.js';
import { matchesSelector, renderedChildrenOf, renderedParentOf, tagOf } from '../dom/tree.js';
import { REPEATED_PART_SELECTOR } from '../pointing/suggest.js';

/** How much of its text identifies the row that an element is in, and each row around that one. */
const LONGEST_ROW_TEXT = 500;
const LONGEST_OUTER_ROW_TEXT = 80;

/** The role that the agent's outline gives to an element that has none but can be clicked. */
export const CLICKABLE_ROLE = 'clickable';

/** @param {Element} element */
const structureOf = element =>
  [tagOf(element), element.classList[0], ...Array.from(element.children, tagOf)].join();

/**
 * Whether the element is a row, or a card with a neighbour that is built in the same way.
 * @param {Element} element
 */
const isRowOrCard = element =>
  matchesSelector(element, REPEATED_PART_SELECTOR) ||
  (element.childElementCount > 0 &&
    !matchesSelector(element, 'td, th') &&
    [element.previousElementSibling, element.nextElementSibling].some(
      other =>
        other && tagOf(other) === tagOf(element) && structureOf(other) === structureOf(element),
    ));

/**
 * Returns the start of an element's text, without that of its buttons and fields.
 * @type {(element: Element) => string}
 */
const textBesideControls = element => {
  let text = '';
  for (const child of renderedChildrenOf(element)) {
    if (text.length > LONGEST_ROW_TEXT) break;
    if (child instanceof Text) text += child.data.replace(/\s+/g, ' ');
    else if (child instanceof Element && isContentElement(child) && !isField(child))
      text += matchesSelector(child, 'button, [role=button]') ? '' : textBesideControls(child);
  }
  return text;
};

/**
 * Returns a function that gives an element's identity. That is its role, its name if it is a
 * control, and the texts of the rows that it is in. The function is valid until the DOM changes.
 * @returns {(element: Element, role: string) => { identity: string, isControl: boolean }}
 */
export function newIdentityReader() {
  /** @type {Map<Element, string[]>} */
  const known = new Map();
  /** @type {(element: Element | null) => string[]} */
  const rowTextsOf = element => {
    if (!element) return [];
    let texts = known.get(element);
    if (!texts) {
      const own = isRowOrCard(element) ? normalise(textBesideControls(element)) : '';
      texts = [...(own ? [own] : []), ...rowTextsOf(renderedParentOf(element))];
      known.set(element, texts);
    }
    return texts;
  };
  return (element, role) => {
    const isControl = role === CLICKABLE_ROLE || closestWidget(element) === element;
    const name = role === CLICKABLE_ROLE ? normalise(textBesideControls(element)) : '';
    const rows = rowTextsOf(element).map((text, depth) =>
      text.slice(0, depth ? LONGEST_OUTER_ROW_TEXT : LONGEST_ROW_TEXT),
    );
    const identity = JSON.stringify([role, isControl ? name || nameOf(element) : '', ...rows]);
    return { identity, isControl };
  };
}
