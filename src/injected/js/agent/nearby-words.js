// Reads the words around a control that is in no row.
//
// Such a control may be in a lone card: a part of the page that shows one record at a time, such as
// a detail pane. Nothing in the DOM marks the edges of that card, so two sets of words are read.
// The first is the words in the control's nearest ancestor that has any. That ancestor may be only
// the card's footer, and a record's name usually comes before its buttons. So the second is the
// words that come before that ancestor, within the nearest element around it that has such words.
// For a control that is directly in the body, only the words before it count.

import { ANY_BUTTON, isCheckboxOrRadio, isField } from '../dom/controls.js';
import { isContentElement, normalise } from '../dom/text.js';
import { matchesSelector, renderedChildrenOf, renderedParentOf } from '../dom/tree.js';
import { oncePerElement } from './once-per-element.js';
import { textApartFromRunningNumbers } from './running-numbers.js';
import { valueApartFromTyping } from './typed-values.js';

const MOST_NEARBY_TEXTS = 60;
/** The elements whose text says nothing of what a control beside them acts on. */
const UNRELATED_TO_NEIGHBOURS =
  `${ANY_BUTTON}, label, nav, output, time, [aria-live], ` +
  '[role=status], [role=alert], [role=timer], [role=log], [role=progressbar]';
/** A time such as "5 minutes ago", which changes too slowly to be seen running. */
const RELATIVE_TIME = /\b\d+ ?[a-z]+ ago\b/g;

/**
 * Adds to `texts` the texts in `nodes`, which are children of `parent`, and the values of their
 * text fields. With `onlyValues`, adds the values alone.
 * @type {(nodes: Node[], parent: Element, texts?: string[], onlyValues?: boolean) => string[]}
 */
function wordsAndValuesIn(nodes, parent, texts = [], onlyValues = false) {
  for (const node of nodes) {
    if (texts.length >= MOST_NEARBY_TEXTS) break;
    let text = '';
    if (node instanceof Text) {
      if (!onlyValues) text = textApartFromRunningNumbers(node, parent).replace(RELATIVE_TIME, '');
    } else if (node instanceof Element && isField(node)) {
      if (!isCheckboxOrRadio(node) && !matchesSelector(node, '[type=hidden], [type=password]'))
        text = valueApartFromTyping(node);
    } else if (node instanceof Element && isContentElement(node)) {
      const isUnrelated = onlyValues || matchesSelector(node, UNRELATED_TO_NEIGHBOURS);
      wordsAndValuesIn(renderedChildrenOf(node), node, texts, isUnrelated);
    }
    if (/[\p{L}\d]/u.test(text)) texts.push(normalise(text));
  }
  return texts;
}

/**
 * Returns the nearest element around `inner` in which `wordsOf` finds any words, and those words.
 * The body does not count, since all else on the page is in it too.
 * @param {Element} inner
 * @param {(outer: Element, child: Element) => string[]} wordsOf
 * @returns {{ outer?: Element, words: string[] }}
 */
function nearestWordsAround(inner, wordsOf) {
  const outer = renderedParentOf(inner);
  if (!outer || outer === document.body) return { words: [] };
  const words = matchesSelector(outer, 'label') ? [] : wordsOf(outer, inner);
  return words.length ? { outer, words } : nearestWordsAround(outer, wordsOf);
}

/** @type {(outer: Element, child: Element) => string[]} */
function wordsBeforeChild(outer, child) {
  const children = renderedChildrenOf(outer);
  return wordsAndValuesIn(children.slice(0, children.indexOf(child)), outer);
}

/**
 * Returns a function that gives the words around a control. It is valid until the DOM changes.
 * @returns {(control: Element) => string[]}
 */
export function newNearbyWordsReader() {
  const wordsWithin = oncePerElement(outer => wordsAndValuesIn(renderedChildrenOf(outer), outer));
  const wordsBefore = oncePerElement(inner => nearestWordsAround(inner, wordsBeforeChild).words);
  return control => {
    if (renderedParentOf(control) === document.body)
      return wordsBeforeChild(document.body, control);
    const { outer, words } = nearestWordsAround(control, wordsWithin);
    return outer ? [...wordsBefore(outer), ...words] : [];
  };
}
