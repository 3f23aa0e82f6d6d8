// Parses a CSS selector, with Playwright's extensions, into the form that `locators/css.js`
// matches.
//
// In a test, `src/dom/css.rs` does this. This file is for a locator that a person types into the
// report, where no Rust runs, or into the inspector. A test holds both to the same results.

import { usageError } from '../runtime/obstacle.js';

/** @typedef {import('../locators/css.js').Css} Css */
/** @typedef {import('../locators/css.js').SimpleSelector} SimpleSelector */
/** @typedef {import('../locators/css.js').CompoundSelector} CompoundSelector */

/** Matches a tag, an id, a class or the name of a pseudo-class at the start of a text. */
const CSS_NAME = /^(?:\*|[.#:]?(?:[\w\u0080-\uffff-]|\\[\da-f]{1,6}\s?|\\[^])+)/i;
const LAYOUT_RELATIONS = ['right-of', 'left-of', 'above', 'below', 'near'];

/**
 * Returns the index of the first of `stops` that is outside quotes and brackets, or else the text's
 * length.
 * @type {(text: string, stops: string, start: number) => number}
 */
const indexOutsideBrackets = (text, stops, start) => {
  let [depth, quote] = [0, ''];
  for (let at = start; at < text.length; at++) {
    const letter = text[at];
    if (letter === '\\') at++;
    else if (quote) quote = letter === quote ? '' : quote;
    else if (depth === 0 && stops.includes(letter)) return at;
    else if (letter === '"' || letter === "'") quote = letter;
    else if ('(['.includes(letter)) depth++;
    else if (')]'.includes(letter)) depth--;
  }
  return text.length;
};

/** @param {string} text */
function splitAtCommas(text) {
  const pieces = [];
  for (let start = 0; start <= text.length;) {
    const end = indexOutsideBrackets(text, ',', start);
    pieces.push(text.slice(start, end));
    start = end + 1;
  }
  return pieces;
}

/**
 * Returns the text between a pair of quotes without its escapes, or `undefined` if it has no quotes.
 * @param {string} text
 */
export const unquoted = text => /^(["'])([^]*)\1$/.exec(text)?.[2].replace(/\\([^])/g, '$1');

/** @type {(simple: SimpleSelector) => boolean} */
const isNativeSimple = simple =>
  simple.kind === 'native' ||
  ((simple.kind === 'has' || simple.kind === 'not' || simple.kind === 'is') &&
    simple.list.alternatives.flat().every(({ simples }) => simples.every(isNativeSimple)));

/** @type {(name: string, argument: string, source: string) => SimpleSelector} */
const parseFunction = (name, argument, source) => {
  const values = splitAtCommas(argument).map(value => value.trim());
  if (/^(has-text|text|text-is|text-matches)$/.test(name)) {
    const [text, flags = ''] = values.map(unquoted);
    if (text === undefined) throw usageError(`:${name}() takes one text in quotes`);
    if (name === 'text-matches') return { kind: 'text', source, matcher: { regex: text, flags } };
    if (name === 'text-is')
      return { kind: 'text', source, matcher: { text, exact: true, isOwnText: true } };
    return { kind: name === 'text' ? 'text' : 'hasText', source, matcher: { text, exact: false } };
  }
  if (name === 'nth-match' || LAYOUT_RELATIONS.includes(name)) {
    const number = /^[\d.]+$/.test(values.at(-1) ?? '') ? Number(values.pop()) : null;
    const list = parseCss(values.join());
    const relation = /** @type {import('../locators/layout.js').Relation} */ (name);
    if (name !== 'nth-match') return { kind: 'layout', source, list, relation, limit: number };
    if (!number) throw usageError(':nth-match() takes a selector and a position from 1');
    return { kind: 'nthMatch', source, list, position: number };
  }
  const kind = name === 'where' ? 'is' : name;
  return kind === 'has' || kind === 'not' || kind === 'is' || kind === 'light'
    ? { kind, source, list: parseCss(argument) }
    : { kind: 'native', source };
};

/**
 * Parses the simple selector at the start of `text`.
 * @type {(text: string) => SimpleSelector}
 */
const parseSimple = text => {
  if (text[0] === '[')
    return { kind: 'native', source: text.slice(0, indexOutsideBrackets(text, ']', 1) + 1) };
  const source = CSS_NAME.exec(text)?.[0];
  if (!source) throw usageError(`\`${text}\` has no place in CSS here`);
  const name = source[0] === ':' ? source.slice(1).toLowerCase() : '';
  if (name === 'visible' || name === 'scope') return { kind: name, source };
  if (!name || text[source.length] !== '(') return { kind: 'native', source };
  const end = indexOutsideBrackets(text, ')', source.length + 1);
  return parseFunction(name, text.slice(source.length + 1, end), text.slice(0, end + 1));
};

/** @param {string} source A selector without commas. */
function parseChain(source) {
  /** @type {CompoundSelector[]} */
  const chain = [];
  for (let rest = source; rest.trim();) {
    const [gap, sign] = /** @type {RegExpExecArray} */ (/^\s*([>+~]?)\s*/.exec(rest));
    if (gap === rest) throw usageError('the selector ends in a combinator');
    const simple = parseSimple(rest.slice(gap.length));
    const combinator = /** @type {CompoundSelector['combinator']} */ (sign || ' ');
    if (gap || !chain.length) chain.push({ combinator, simples: [] });
    chain[chain.length - 1].simples.push(simple);
    rest = rest.slice(gap.length + simple.source.length);
  }
  if (!chain.length) throw usageError('the selector is empty, or a part of it is');
  return chain;
}

/**
 * @param {string} source
 * @returns {Css}
 */
export function parseCss(source) {
  const alternatives = splitAtCommas(source).map(parseChain);
  const isNative = alternatives.every(
    chain => chain[0].combinator === ' ' && chain.every(it => it.simples.every(isNativeSimple)),
  );
  return { source, isNative, alternatives };
}
