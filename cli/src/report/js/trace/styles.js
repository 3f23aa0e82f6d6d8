// Prepares the CSS of a DOM snapshot, which is a copy of a page, for drawing in the report.

import { loadResource, urlOfResource } from './dom-data.js';

/**
 * The attribute that lists the states of an element which a copy cannot be put into, such as
 * `hover`. Selectors for those states are changed to test this attribute.
 */
export const STATE_ATTRIBUTE = 'data-mendwright-states';

/**
 * Matches a pseudo-class for such a state, and not the same letters in an escaped class name, in a
 * declaration's value or in the media query `(hover: hover)`.
 */
const STATE_SELECTOR =
  /(?<!\\|\(\s*(?:any-)?hover\s*):(hover|focus-visible|focus-within|focus|target|defined)(?![\w-]|\s*[;}])/g;

const RESOURCE_URL = /url\("(resource:\w+)(#[^"]*)?"\)/g;

/** A sheet that imports itself, as only a damaged trace has, ends at this depth. */
const DEEPEST_IMPORT = 8;

/**
 * Returns CSS with a `data:` URL in place of each reference to a resource.
 * @param {string} css
 * @param {number} [depth] How many sheets have imported this one.
 */
export async function withResources(css, depth = 0) {
  const references = [...new Set(Array.from(css.matchAll(RESOURCE_URL), match => match[1]))];
  /** @param {string} reference */
  const urlOf = async reference => {
    const resource = await loadResource(reference);
    if (resource.type !== 'text/css') return urlOfResource(resource);
    const text = depth < DEEPEST_IMPORT ? await prepareSheet(resource.text ?? '', depth + 1) : '';
    return urlOfResource({ ...resource, text });
  };
  const urls = await Promise.all(references.map(urlOf));
  return css.replace(
    RESOURCE_URL,
    (_, reference, fragment = '') => `url("${urls[references.indexOf(reference)]}${fragment}")`,
  );
}

/** @type {(css: string, depth: number) => Promise<string>} */
const prepareSheet = (css, depth) => {
  /** @type {(whole: string, state: string) => string} */
  const selectorFor = (_, state) =>
    state === 'defined'
      ? `:not([${STATE_ATTRIBUTE}~="not(:defined)"])`
      : `[${STATE_ATTRIBUTE}~=${state}]`;
  return withResources(css.replace(STATE_SELECTOR, selectorFor), depth);
};

/** @type {Map<string, Promise<string>>} */
const preparedSheets = new Map();
const MOST_PREPARED_SHEETS = 500;

/**
 * Returns the text of the style sheet that a reference names. An unknown sheet is empty.
 * @param {string | null} reference
 */
export function loadSheet(reference) {
  if (!reference?.startsWith('resource:')) return '';
  if (preparedSheets.size > MOST_PREPARED_SHEETS) preparedSheets.clear();
  const sheet =
    preparedSheets.get(reference) ??
    loadResource(reference).then(it => prepareSheet(it.text ?? '', 0));
  preparedSheets.set(reference, sheet);
  return sheet;
}

/**
 * Returns the rules that make a copy look as the browser drew the original. They are in a layer, so
 * that the page's own rules win over those that are not important.
 * @param {boolean} hasScrollBars
 */
export const baseRules = hasScrollBars =>
  [
    '@layer mendwright {',
    `[${STATE_ATTRIBUTE}~=focus-visible] { outline: auto 1px; outline-color: -webkit-focus-ring-color }`,
    '*, ::before, ::after, ::backdrop { transition: none !important; scroll-behavior: auto !important }',
    hasScrollBars ? '' : '* { scrollbar-width: none !important }',
    '}',
  ].join('\n');
