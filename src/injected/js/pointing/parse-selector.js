// Parses the string of a `locator("...")` call into the form that `locators/locate.js` matches.
//
// In a test, `src/dom/selector_syntax.rs` does this. This file is for a locator that a person types
// into the report, where no Rust runs, or into the inspector. A test holds both to the same
// results.

import { normalise } from '../dom/text.js';
import { usageError } from '../runtime/obstacle.js';
import { parseCss, unquoted } from './parse-css.js';

/** @typedef {import('../locators/locate.js').Part} Part */
/** @typedef {import('../dom/text.js').Matcher} Matcher */

const ENGINE_PREFIX = /^\s*(\*?)([\w:-]+)\s*=([^]*)$/;
const ATTRIBUTE_ENGINES = ['id', 'data-testid', 'data-test-id', 'data-test'];

/** Matches a condition of `role=`. Its groups are the name, the operator, the value and a flag. */
const ROLE_CONDITION =
  /\[\s*([\w-]+)\s*(?:([*^$|~]?=)\s*("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|\/(?:[^/\\]|\\.)*\/[a-z]*|[^\s\]]+)\s*([is])?)?\s*\]/gi;

/** @type {Record<string, string[]>} */
const PATTERNS_AROUND_NAME = {
  '=': ['^', '$'],
  '*=': ['', ''],
  '^=': ['^', ''],
  '$=': ['', '$'],
  '|=': ['^', '(?:$|-)'],
  '~=': ['(?:^| )', '(?:$| )'],
};

/** @param {string} text */
export const escapedForRegex = text => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');

/** @type {(text: string) => Matcher | undefined} */
const regexMatcherOf = text => {
  const found = /^\/([^]*)\/([dgimsuvy]*)$/.exec(text);
  return found ? { regex: found[1], flags: found[2] } : undefined;
};

/**
 * Splits a selector at each `>>` that is outside quotes and not at its end.
 * @param {string} selector
 */
function splitIntoPieces(selector) {
  const pieces = [];
  let [start, quote] = [0, ''];
  for (let at = 0; at < selector.length; at++) {
    const letter = selector[at];
    if (letter === '\\') at++;
    else if (quote) quote = letter === quote ? '' : quote;
    else if (/["'`]/.test(letter) && !/^\s*text=\s*\S/.test(selector.slice(start, at)))
      quote = letter;
    else if (selector.startsWith('>>', at) && selector.slice(at + 2).trim()) {
      pieces.push(selector.slice(start, at));
      start = ++at + 1;
    }
  }
  return [...pieces, selector.slice(start)];
}

/** @type {(body: string, written: string) => Part[]} */
const parseRole = (body, written) => {
  const role = body.split('[')[0].trim().toLowerCase().replace('presentation', 'none');
  /** @type {Part[]} */
  const parts = [{ kind: 'role', value: role, written }];
  for (const [, name, operator = '=', given = 'true', flag] of body.matchAll(ROLE_CONDITION)) {
    const value = unquoted(given) ?? given;
    if (name === 'name' || name === 'description') {
      const regex = PATTERNS_AROUND_NAME[operator].join(escapedForRegex(normalise(value)));
      const flags = flag?.toLowerCase() === 'i' ? 'i' : '';
      parts.push({ kind: name, value: regexMatcherOf(given) ?? { regex, flags }, written });
    } else if (name === 'include-hidden') {
      if (value === 'true') parts[0] = { kind: 'roleEvenIfHidden', value: role, written };
    } else if (/^(checked|disabled|expanded|level|pressed|selected)$/.test(name)) {
      parts.push({ kind: 'state', value: [name, value], written });
    } else {
      throw usageError(`a role has no condition [${name}]`);
    }
  }
  return parts;
};

/** @type {(written: string) => Part[]} */
const parsePiece = written => {
  const piece = written.trim();
  const guessed = /^(\(*\/\/|\.\.)/.test(piece) ? 'xpath' : unquoted(piece) ? 'text' : 'css';
  const [, , engine = guessed, untrimmed = piece] = ENGINE_PREFIX.exec(piece) ?? [];
  const body = untrimmed.trim();
  const ownText = unquoted(body);
  if (engine === 'css') return [{ kind: 'css', value: parseCss(body), written }];
  if (engine === 'xpath') return [{ kind: 'xpath', value: body, written }];
  if (engine === 'role') return parseRole(body, written);
  if (engine === 'text' && ownText !== undefined)
    return [{ kind: 'text', value: { text: ownText, exact: true, isOwnText: true }, written }];
  if (engine === 'text')
    return [{ kind: 'text', value: regexMatcherOf(body) ?? { text: body, exact: false }, written }];
  if (engine === 'visible' && /^(true|false)$/.test(body))
    return [{ kind: 'visible', value: body === 'true', written }];
  if (engine === 'nth' && /^\d+$/.test(body))
    return [{ kind: 'nth', value: Number(body), written }];
  if (engine === 'nth' && /^-\d+$/.test(body))
    return [{ kind: 'nthFromEnd', value: -Number(body) - 1, written }];
  if (ATTRIBUTE_ENGINES.includes(engine))
    return [{ kind: 'css', value: parseCss(`[${engine}=${JSON.stringify(body)}]`), written }];
  throw usageError(`\`${piece}\` is no selector`);
};

/**
 * Returns the one part that stands for the whole selector.
 * @type {(selector: string, written: string) => Part}
 */
export const parseSelector = (selector, written) => {
  const pieces = splitIntoPieces(selector);
  // A star marks the piece whose elements are returned. The later pieces become a filter.
  const end = pieces.findIndex(piece => ENGINE_PREFIX.exec(piece)?.[1]) + 1 || pieces.length;
  const parts = pieces.slice(0, end).flatMap(parsePiece);
  if (end < pieces.length)
    parts.push({ kind: 'has', value: pieces.slice(end).flatMap(parsePiece), written });
  return { kind: 'chain', value: parts, written };
};
