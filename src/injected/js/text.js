// The text of elements, and matching it.
import { mistake } from './outcome.js';
import { renderedChildrenOf, tagOf } from './tree.js';

/**
 * @typedef {{ text: string, exact: boolean, isOwnText?: true } | { regex: string, flags: string }} Matcher
 */

const NOT_CONTENT = new Set(['script', 'style', 'noscript', 'template', 'head']);

/** @param {string} text */
export const normalise = text =>
  /[^ -~]| {2}/.test(text)
    ? text
        .replace(/[\u200b\u00ad]/g, '')
        .replace(/\s+/g, ' ')
        .trim()
        .normalize()
    : text.trim();

/** @type {(text: string, length: number) => string} */
export const clip = (text, length) =>
  text.length > length ? `${text.slice(0, length).toWellFormed()}…` : text;

/** @param {Element} element */
export const holdsContent = element => !NOT_CONTENT.has(tagOf(element));

/** @type {(element: Element) => element is HTMLInputElement} */
export const isInputButton = /** @type {any} */ (
  (/** @type {Element} */ element) =>
    element instanceof HTMLInputElement && ['button', 'submit', 'reset'].includes(element.type)
);

/**
 * Like `textContent`, but through shadow roots and slots as they are drawn, and without scripts.
 * @param {Element} element
 * @param {Map<Node, string>} [cache] Makes a walk over a whole tree linear.
 * @returns {string}
 */
export function textOf(element, cache) {
  let text = cache?.get(element);
  if (text !== undefined) return text;
  if (isInputButton(element)) return element.value;
  text = '';
  for (const child of renderedChildrenOf(element)) {
    if (child instanceof Text) text += child.data;
    else if (child instanceof Element && holdsContent(child)) text += textOf(child, cache);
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
    // A regex sees the text as it is written, with its line breaks.
    return text => text.search(regex) >= 0;
  }
  const wanted = normalise(matcher.text);
  const lower = wanted.toLowerCase();
  return matcher.exact
    ? text => normalise(text) === wanted
    : text => normalise(text).toLowerCase().includes(lower);
};

/** @type {(matcher: Matcher, text: string | null) => boolean} */
export const matchesText = (matcher, text) => {
  const test = compiledMatchers.get(matcher) ?? compileMatcher(matcher);
  compiledMatchers.set(matcher, test);
  return text !== null && test(text);
};

/**
 * An attribute is matched with its white space.
 * @type {(matcher: Matcher, value: string | null) => boolean}
 */
export const matchesAttribute = (matcher, value) => {
  if (value === null || 'regex' in matcher) return matchesText(matcher, value);
  return matcher.exact
    ? value === matcher.text
    : value.toLowerCase().includes(matcher.text.toLowerCase());
};

/** Refuses a regex that the browser cannot read. @param {Matcher} matcher */
export function validateMatcher(matcher) {
  try {
    matchesText(matcher, '');
  } catch (error) {
    throw mistake(String(error));
  }
}
