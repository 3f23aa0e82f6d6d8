// Decides which elements a text selector, such as `get_by_text` or `text=…`, finds.
import {
  isContentElement,
  isInputButton,
  matchesText,
  normalise,
  NOT_CONTENT,
  textOf,
} from '../dom/text.js';
import {
  childNodesOf,
  closest,
  lightThenShadowDescendantsOf,
  parentOf,
  shadowRoots,
  textContentOf,
} from '../dom/tree.js';

/**
 * @typedef {import('../dom/text.js').Matcher} Matcher
 * @typedef {Map<Node, string>} TextCache
 */

/**
 * Returns the runs of text that lie directly in the element, split at its child elements. For an
 * `<input>` that is drawn as a button, returns its value. With no such text, returns `['']`.
 * @param {Element} element
 */
const ownTextsOf = element => {
  if (isInputButton(element)) return [element.value];
  const texts = [''];
  for (const child of childNodesOf(element)) {
    if (child instanceof Text) texts[texts.length - 1] += child.data;
    else if (child instanceof Element) texts.push('');
  }
  const written = texts.filter(Boolean);
  return written.length ? written : [''];
};

/**
 * Whether the element's text matches, and the text of none of its child elements does. Scripts,
 * styles and other elements whose text is never shown do not match.
 * @type {(element: Element, matcher: Matcher, texts: TextCache) => boolean}
 */
const isSmallestWithText = (element, matcher, texts) => {
  /** @param {Node} node */
  const matches = node =>
    node instanceof Element && isContentElement(node) && matchesText(matcher, textOf(node, texts));
  if (!matches(element)) return false;
  // A shadow tree can show its host's children through a `<slot>`. Their text counts as the host's,
  // and not as that of the slot or of the elements around the slot in the shadow tree.
  const showsSlotted = (/** @type {Node} */ node) =>
    node instanceof Element &&
    [node, ...node.querySelectorAll('slot')].some(
      slot => slot instanceof HTMLSlotElement && slot.assignedNodes().length > 0 && matches(slot),
    );
  if (element.getRootNode() instanceof ShadowRoot && showsSlotted(element)) return false;
  const inner = [...(element.shadowRoot?.children ?? [])].filter(child => !showsSlotted(child));
  return ![...childNodesOf(element), ...inner].some(matches);
};

/**
 * Whether a text selector finds the element. Most text selectors find the smallest element that
 * contains the text. `text="…"` and `:text-is()`, which set `isOwnText`, find an element that has
 * exactly that text in a text node of its own. An element in `<head>` is never found.
 * @type {(element: Element, matcher: Matcher, texts: TextCache) => boolean}
 */
export const isFoundByText = (element, matcher, texts) => {
  const hasText =
    'isOwnText' in matcher
      ? isContentElement(element) && ownTextsOf(element).some(own => matchesText(matcher, own))
      : isSmallestWithText(element, matcher, texts);
  return hasText && !closest(element, 'head');
};

/**
 * Folds a text's case and drops its accents. If an element's text matches a string, the folded text
 * of each of its ancestors contains the folded string.
 *
 * Lower case comes first, as in `matchesText`. Upper case follows, since a Greek sigma has another
 * lower case at the end of a word. Accents are dropped, since the text after an element may begin
 * with a combining accent, which changes the element's last letter in an ancestor's text.
 * @param {string} text
 */
const foldedText = text =>
  normalise(text).toLowerCase().toUpperCase().normalize('NFD').replace(/\p{M}/gu, '');

/** For these elements and their ancestors, `textOf` may differ from the browser's `textContent`. */
const UNLIKE_TEXT_CONTENT = [...NOT_CONTENT, 'input'].join(', ');

/**
 * Returns the elements below `scope` that a text selector has to test, in the order of a locator's
 * matches, and adds the texts that it reads to `texts`. An element whose `textContent` shows that
 * it lacks the wanted string is left out with all its descendants. Nothing is left out for a regex,
 * nor on a page with shadow roots, because a shadow root may leave some of its host's children out
 * of the host's text.
 * @type {(scope: Element | Document, matcher: Matcher, texts: TextCache) => Element[]}
 */
export const textCandidatesBelow = (scope, matcher, texts) => {
  if (!('text' in matcher) || shadowRoots().length) return lightThenShadowDescendantsOf(scope);
  const wanted = foldedText(matcher.text);
  // For all elements but these, the browser gives the text far faster than `textOf` would.
  const needTextOf = new Set();
  for (const element of scope.querySelectorAll(UNLIKE_TEXT_CONTENT)) {
    /** @type {Element | null} */
    let around = element;
    for (; around && !needTextOf.has(around); around = parentOf(around)) needTextOf.add(around);
  }
  /** @type {Element[]} */
  const candidates = [];
  /** @param {Node} parent */
  const collectBelow = parent => {
    for (const child of childNodesOf(parent)) {
      if (!(child instanceof Element)) continue;
      if (!needTextOf.has(child)) {
        const text = textContentOf(child);
        texts.set(child, text);
        if (!foldedText(text).includes(wanted)) continue;
      }
      candidates.push(child);
      collectBelow(child);
    }
  };
  collectBelow(scope);
  return candidates;
};
