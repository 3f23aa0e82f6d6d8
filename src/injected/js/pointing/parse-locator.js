// Parses a locator that is written as Rust code, such as `get_by_role(Role::Button).name("Save")`,
// into the parts that `locators/locate.js` matches. A text that is no such code is taken as the
// string of a `locator("...")` call.

import { usageError } from '../runtime/obstacle.js';
import { parseSelector } from './parse-selector.js';
import { RUST_LITERAL, textOfLiteral } from './rust-literal.js';

/** @typedef {import('../locators/locate.js').Part} Part */
/** @typedef {import('../dom/text.js').Matcher} Matcher */

/**
 * A call such as `name("Save")`, or a name without arguments such as `page` or `Role::Button`.
 * @typedef {{ name: string, argument?: RustValue, written: string }} RustCall
 */

/**
 * A string, or a chain of calls. A number and a Boolean count as a name.
 * @typedef {string | RustCall[]} RustValue
 */

/** @type {Record<string, string>} */
const ATTRIBUTES_BY_METHOD = {
  get_by_placeholder: 'placeholder',
  get_by_alt_text: 'alt',
  get_by_title: 'title',
  get_by_test_id: 'data-testid',
};

/** @type {Record<string, 'text' | 'label' | 'name' | 'description' | 'hasText' | 'hasNotText'>} */
const TEXT_KINDS_BY_METHOD = {
  get_by_text: 'text',
  get_by_label: 'label',
  name: 'name',
  description: 'description',
  'Filter::has_text': 'hasText',
  'Filter::has_not_text': 'hasNotText',
};

/** @type {Record<string, 'has' | 'hasNot' | 'and' | 'or' | 'within'>} */
const NESTING_KINDS_BY_METHOD = {
  'Filter::has': 'has',
  'Filter::has_not': 'hasNot',
  and: 'and',
  or: 'or',
  locator: 'within',
};

/**
 * Reads the value at the start of `code`, and returns it with the code that follows it.
 * @type {(code: string) => [RustValue, string]}
 */
const readRustValue = code => {
  let rest = code.replace(/^[\s&]+/, '');
  const literal = RUST_LITERAL.exec(rest)?.[0];
  if (literal) return [textOfLiteral(literal), rest.slice(literal.length)];
  /** @type {RustCall[]} */
  const calls = [];
  for (;;) {
    const start = rest;
    const [head, name, bracket] = /^(?:mendwright::)?([\w:]+)\s*(\(?)/.exec(rest) ?? [];
    if (!head) throw usageError(rest ? `\`${rest}\` cannot be read` : 'the locator is cut short');
    rest = rest.slice(head.length);
    let argument;
    if (bracket) {
      if (!/^\s*\)/.test(rest)) [argument, rest] = readRustValue(rest);
      const end = /^[\s,]*\)\??/.exec(rest)?.[0];
      if (!end) throw usageError(`\`${name}(\` lacks its \`)\``);
      rest = rest.slice(end.length);
    }
    const isCall = Boolean(bracket) || !/^\s*\./.test(rest);
    // A name in front of the first call is the variable that holds the page.
    if (isCall && name !== 'unwrap')
      calls.push({ name, argument, written: start.slice(0, start.length - rest.length) });
    const dot = /^\s*\.\s*/.exec(rest)?.[0];
    if (!dot) return [calls, rest];
    rest = rest.slice(dot.length);
  }
};

/** @param {RustCall} call */
function textArgumentOf({ name, argument }) {
  if (typeof argument !== 'string') throw usageError(`${name}() takes a text in double quotes`);
  return argument;
}

/** @type {(call: RustCall, pattern: RegExp, example: string) => string} */
const wordArgumentOf = ({ name, argument }, pattern, example) => {
  const word = Array.isArray(argument) && pattern.exec(argument[0]?.name ?? '')?.[1];
  if (!word) throw usageError(`${name}() takes a value such as ${example}`);
  return word;
};

/** @type {(call: RustCall) => Matcher} */
const matcherArgumentOf = call => {
  const inner = Array.isArray(call.argument) ? call.argument[0] : undefined;
  if (inner?.name !== 'Regex::new') return { text: textArgumentOf(call), exact: false };
  const [, flags = '', regex = ''] =
    /^(?:\(\?([ims]+)\))?([^]*)$/.exec(textArgumentOf(inner)) ?? [];
  return { regex, flags };
};

/**
 * Returns the part for a call that finds or filters elements.
 * @type {(call: RustCall) => Part}
 */
const partOfCall = call => {
  const { name, argument, written } = call;
  const inner = Array.isArray(argument) ? argument[0] : undefined;
  const flag = () => wordArgumentOf(call, /^(true|false)$/, 'true');
  const number = () => wordArgumentOf(call, /^(\d+)$/, '2');
  if (name === 'filter') {
    if (inner?.name.startsWith('Filter::')) return partOfCall({ ...inner, written });
    const isText = !inner || inner.name === 'Regex::new';
    return partOfCall({ ...call, name: isText ? 'Filter::has_text' : 'Filter::has' });
  }
  if (name === 'frame_locator' || (name === 'locator' && !inner))
    return parseSelector(textArgumentOf(call), written);
  if (Object.hasOwn(TEXT_KINDS_BY_METHOD, name))
    return { kind: TEXT_KINDS_BY_METHOD[name], value: matcherArgumentOf(call), written };
  if (Object.hasOwn(ATTRIBUTES_BY_METHOD, name)) {
    const matcher = { ...matcherArgumentOf(call), exact: name === 'get_by_test_id' };
    return { kind: 'attribute', value: [ATTRIBUTES_BY_METHOD[name], matcher], written };
  }
  if (Object.hasOwn(NESTING_KINDS_BY_METHOD, name) && Array.isArray(argument)) {
    const value = /** @type {Part[]} */ (segmentsOfCalls(argument).at(-1));
    return /** @type {Part} */ ({ kind: NESTING_KINDS_BY_METHOD[name], value, written });
  }
  switch (name) {
    case 'get_by_role': {
      const role = wordArgumentOf(call, /^Role::(\w+)$/, 'Role::Button');
      return { kind: 'role', value: role.toLowerCase(), written };
    }
    case 'find':
      return { kind: 'described', value: textArgumentOf(call), written };
    case 'Filter::visible':
      return { kind: 'visible', value: flag() === 'true', written };
    case 'first':
    case 'last':
      return { kind: name === 'first' ? 'nth' : 'nthFromEnd', value: 0, written };
    case 'nth':
      return { kind: 'nth', value: Number(number()), written };
    case 'level':
      return { kind: 'state', value: [name, number()], written };
    case 'checked_mixed':
    case 'pressed_mixed':
      return { kind: 'state', value: [name.split('_')[0], 'mixed'], written };
    case 'checked':
    case 'disabled':
    case 'expanded':
    case 'pressed':
    case 'selected':
      return { kind: 'state', value: [name, flag()], written };
    default:
      throw usageError(`\`${written}\` is not a call that makes a locator`);
  }
};

/** @type {(calls: RustCall[]) => Part[][]} */
const segmentsOfCalls = calls => {
  /** @type {Part[][]} */
  const segments = [[]];
  for (const call of calls) {
    const parts = segments[segments.length - 1];
    const last = /** @type {any} */ (parts.at(-1));
    if (call.name === 'exact') {
      const matcher = last?.kind === 'attribute' ? last.value[1] : last?.value;
      if (typeof matcher !== 'object' || !('text' in matcher || 'regex' in matcher))
        throw usageError('.exact() must directly follow a call that matches text');
      matcher.exact = true;
      last.written += '.exact()';
    } else if (call.name === 'include_hidden') {
      if (last?.kind !== 'role') throw usageError('.include_hidden() must follow get_by_role()');
      if (wordArgumentOf(call, /^(true|false)$/, 'true') === 'true') last.kind = 'roleEvenIfHidden';
      last.written += `.${call.written}`;
    } else if (call.name !== 'describe' && call.name !== 'content_frame') {
      parts.push(partOfCall(call));
    }
    if (call.name === 'frame_locator' || call.name === 'content_frame') segments.push([]);
  }
  if (segments.some(parts => !parts.length)) throw usageError('the locator names no element');
  return segments;
};

/**
 * Returns the locator's segments: the parts that find each frame on the way, and last the parts that
 * find the element. Throws an `Obstacle` that says what is wrong.
 * @param {string} text
 */
export function parseLocator(text) {
  const code = text.trim();
  if (!/^(\w+\s*\.\s*)?(locator|frame_locator|find|get_by_\w*)\s*\(/.test(code))
    return [[parseSelector(code, code)]];
  const [calls, rest] = readRustValue(code);
  if (rest.replace(';', '').trim()) throw usageError(`\`${rest.trim()}\` cannot be read`);
  return segmentsOfCalls(/** @type {RustCall[]} */ (calls));
}
