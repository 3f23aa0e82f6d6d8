// Reads the text of elements, and compares text with the strings and regexes in locators.
import { usageError } from '../runtime/obstacle.js';
import { renderedChildrenOf, tagOf } from './tree.js';

/**
 * A string or regex to look for, as Rust sends it. A string that is not `exact` matches any text
 * that contains it, ignoring case. With `isOwnText`, a locator compares only an element's own text
 * nodes, and not the text of its children.
 * @typedef {{ text: string, exact: boolean, isOwnText?: true } | { regex: string, flags: string }} Matcher
 */

/**
 * Returns the space-separated words of all the lines, for writing long lists compactly.
 * @param {string[]} lines
 */
export const splitWords = (...lines) => lines.join(' ').split(' ');

/** The tags whose text is never shown as page content. */
export const NOT_CONTENT = new Set(['script', 'style', 'noscript', 'template', 'head']);

/**
 * Collapses and trims white space, drops zero-width spaces and soft hyphens, and applies Unicode
 * normalisation. Printable ASCII with single spaces needs only the trimming.
 * @param {string} text
 */
export const normalise = text =>
  /[^ -~]| {2}/.test(text)
    ? text
        .replace(/[\u200b\u00ad]/g, '')
        .replace(/\s+/g, ' ')
        .trim()
        .normalize()
    : text.trim();

/**
 * Cuts a text that is longer than `length`, and marks the cut with an ellipsis.
 * @type {(text: string, length: number) => string}
 */
export const truncate = (text, length) =>
  text.length > length ? `${text.slice(0, length).toWellFormed()}\u2026` : text;

/**
 * False for scripts, styles and other elements whose text is never shown as page content.
 * @param {Element} element
 */
export const isContentElement = element => !NOT_CONTENT.has(tagOf(element));

/**
 * Whether the element is an `<input>` that is drawn as a button with its value as the caption.
 * @type {(element: Element) => element is HTMLInputElement}
 */
export const isInputButton = /** @type {any} */ (
  (/** @type {Element} */ element) =>
    element instanceof HTMLInputElement && ['button', 'submit', 'reset'].includes(element.type)
);

/**
 * Returns an element's text like `textContent`, but follows shadow roots and slots as they are
 * rendered, and leaves out scripts and styles. The text of an `<input>` that is drawn as a button
 * is its value.
 * @param {Element} element
 * @param {Map<Node, string>} [cache] Texts already computed. With a cache, reading every element of
 *   a tree takes linear time.
 * @returns {string}
 */
export function textOf(element, cache) {
  let text = cache?.get(element);
  if (text !== undefined) return text;
  if (isInputButton(element)) return element.value;
  text = '';
  for (const child of renderedChildrenOf(element)) {
    if (child instanceof Text) text += child.data;
    else if (child instanceof Element && isContentElement(child)) text += textOf(child, cache);
  }
  cache?.set(element, text);
  return text;
}

/** @type {WeakMap<Matcher, (text: string) => boolean>} */
const compiledMatchers = new WeakMap();

/** @type {(matcher: Matcher) => (text: string) => boolean} */
const compileMatcher = matcher => {
  if ('regex' in matcher) {
    const regex = new RegExp(matcher.regex, matcher.flags);
    // A regex is tested against the raw text, including its line breaks.
    return text => text.search(regex) >= 0;
  }
  const wanted = normalise(matcher.text);
  const lower = wanted.toLowerCase();
  return matcher.exact
    ? text => normalise(text) === wanted
    : text => normalise(text).toLowerCase().includes(lower);
};

/**
 * Whether `text` fits the matcher. A null text fits none.
 * @type {(matcher: Matcher, text: string | null) => boolean}
 */
export const matchesText = (matcher, text) => {
  const test = compiledMatchers.get(matcher) ?? compileMatcher(matcher);
  compiledMatchers.set(matcher, test);
  return text !== null && test(text);
};

/**
 * Like `matchesText`, but for an attribute's value, whose white space is not normalised.
 * @type {(matcher: Matcher, value: string | null) => boolean}
 */
export const matchesAttribute = (matcher, value) => {
  if (value === null || 'regex' in matcher) return matchesText(matcher, value);
  return matcher.exact
    ? value === matcher.text
    : value.toLowerCase().includes(matcher.text.toLowerCase());
};

/**
 * Throws a usage error if the matcher is a regex that the browser cannot parse.
 * @param {Matcher} matcher
 */
export function validateMatcher(matcher) {
  try {
    matchesText(matcher, '');
  } catch (error) {
    throw usageError(String(error));
  }
}
