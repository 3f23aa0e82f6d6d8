// The report's addresses. The part of the URL after `#` says all that is shown, so that any view
// can be linked to, and Back undoes the last move. A test is named and not numbered, so a link to
// it also works in the report of a later run.

import { run } from './data.js';
import { make, withAttributes } from './elements.js';

/**
 * @typedef {object} Address
 * @property {string} [view] `history`, or left out for the tests.
 * @property {string} [test] The test's package and name, as in `shop/e2e::pays`.
 * @property {string} [project]
 * @property {string} [run] Given if the report has the same test from several runs.
 * @property {string} [repeat] Given if one run has the same test several times. Counts from 2.
 * @property {string} [try]
 * @property {string} [step]
 * @property {string} [zoom] What is enlarged: `before`, `after`, `good`, `end` or a picture's number.
 * @property {string} [status]
 * @property {string} [search]
 */

/** The parts of an address that belong to one test. */
const TEST_PARTS = /** @type {const} */ ([
  'test',
  'project',
  'run',
  'repeat',
  'try',
  'step',
  'zoom',
]);

/** @param {import('./data.js').Summary} test */
const nameInAddress = test => `${test.package}/${test.name}`;

/**
 * The indexes of the tests, by their name and project.
 * @type {Map<string, number[]>}
 */
const indexesByName = new Map();
for (const [index, test] of run.tests.entries()) {
  const key = JSON.stringify([nameInAddress(test), test.project]);
  indexesByName.set(key, [...(indexesByName.get(key) ?? []), index]);
}

/** @type {(name: string, project: string | null | undefined) => number[]} */
const namesakesOf = (name, project) =>
  indexesByName.get(JSON.stringify([name, project ?? null])) ?? [];

/**
 * Returns the address of the test with this index in `run.tests`.
 * @param {number} index
 * @returns {Address}
 */
export function addressOfTest(index) {
  const test = run.tests[index];
  const namesakes = namesakesOf(nameInAddress(test), test.project);
  const place = namesakes.filter(other => run.tests[other].run === test.run).indexOf(index);
  return {
    test: nameInAddress(test),
    project: test.project ?? undefined,
    run: namesakes.length > 1 ? test.run : undefined,
    repeat: place > 0 ? String(place + 1) : undefined,
  };
}

/**
 * Returns the index of the test that an address names, or `undefined` if this report lacks it.
 * @param {Address} address
 */
export function testAt(address) {
  const namesakes = namesakesOf(address.test ?? '', address.project);
  const inRun = namesakes.filter(index => run.tests[index].run === address.run);
  return inRun.at(Number(address.repeat ?? 1) - 1) ?? namesakes.at(0);
}

/** @returns {Address} */
export function currentAddress() {
  const text = location.hash.slice(1);
  if (text === 'history') return { view: text };
  // A bare word is no address of ours. It is treated as a test that the report lacks.
  if (text && text !== 'tests' && !text.includes('=')) return { test: text };
  return Object.fromEntries(new URLSearchParams(text));
}

/** @param {Address} address */
export function hashOf(address) {
  if (address.view) return `#${address.view}`;
  /** @param {string} text */
  const escaped = text =>
    encodeURIComponent(text.toWellFormed()).replace(/%2F|%3A/g, decodeURIComponent);
  const given = Object.entries(address).filter(([, value]) => value);
  return `#${given.map(([key, value]) => `${key}=${escaped(value)}`).join('&') || 'tests'}`;
}

/**
 * Returns an address without the parts that belong to one test.
 * @param {Address} address
 * @returns {Address}
 */
export const withoutTest = address => ({
  ...Object.fromEntries(TEST_PARTS.map(part => [part, undefined])),
  status: address.status,
  search: address.search,
});

/**
 * Shows another address.
 * @param {Address} address
 * @param {string} [series] Moves in a row with the same `series`, such as the letters of a search,
 *   count as one move for Back.
 */
export function goTo(address, series) {
  if (hashOf(address) === location.hash) return;
  if (series && history.state === series) history.replaceState(series, '', hashOf(address));
  else history.pushState(series, '', hashOf(address));
  dispatchEvent(new Event('hashchange'));
}

/** @type {(address: Address, content: import('./elements.js').Child) => HTMLElement} */
export const linkTo = (address, content) =>
  withAttributes(make('a', content), { href: hashOf(address) });
