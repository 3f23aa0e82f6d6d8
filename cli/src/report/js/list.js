// The list of tests at the side of the report, with its status filter and its search box.

import { addressOfTest, currentAddress, goTo, hashOf, testAt, withoutTest } from './address.js';
import { STATUSES, historyTables, run, titleOf } from './data.js';
import { byId, counted, duration, make, statusIcon, withAttributes } from './elements.js';

/** @typedef {import('./address.js').Address} Address */

const searchBox = /** @type {HTMLInputElement} */ (byId('search'));

/** The tests that have failed in their latest run, and had not in the one before. */
const newFailures = new Set(
  historyTables()
    .find(({ key }) => key === 'failing')
    ?.rows.flatMap(([title, failure]) => (failure === 'new' ? [title] : [])),
);

const entries = run.tests.map((test, index) => {
  const isNewFailure = test.status === 'failed' && newFailures.has(titleOf(test));
  const note = [run.overview.runs.length > 1 && `Run ${test.run}`, test.note].filter(Boolean);
  const link = make(
    'a',
    statusIcon(test.status),
    make('span', test.name, isNewFailure && [' ', make('span.badge.failed', 'new')]),
    make('span.quiet.number', test.project && `${test.project} · `, duration(test.duration)),
    note.length > 0 && make('p.quiet', note.join(' · ')),
  );
  withAttributes(link, { tabindex: '-1', title: test.name });
  const words = [test.package, titleOf(test), test.run, test.words].join('\n').toLowerCase();
  return { index, status: test.status, words, link, item: make('li', link) };
});

/** The entries that pass the filter and the search. */
let shown = entries;
/** The filter and the search with which `shown` was worked out. */
let shownFor = '';
/**
 * The entry of the test that is open.
 * @type {(typeof entries)[number] | undefined}
 */
let current;

/**
 * Marks a test as the open one. Only its link can be reached with the Tab key, so that the whole
 * list is a single tab stop.
 * @param {number | undefined} index
 */
export function markCurrent(index) {
  current?.link.removeAttribute('aria-current');
  current?.link.setAttribute('tabindex', '-1');
  current = entries[index ?? -1];
  if (!current) return;
  withAttributes(current.link, { 'aria-current': 'true', tabindex: '0' });
  current.link.scrollIntoView({ block: 'nearest' });
}

export const focusCurrent = () => current?.link.focus();

export const firstShown = () => shown.at(0)?.index;

/**
 * Returns the index of the test that is `places` below the open one in the filtered list, or above
 * it for a negative number. Stops at the ends of the list. If the open test is filtered out,
 * returns the first test shown.
 * @param {number} places
 */
export function neighbour(places) {
  const at = shown.findIndex(entry => entry === current);
  return shown.at(at < 0 ? 0 : Math.max(0, Math.min(shown.length - 1, at + places)))?.index;
}

/** @type {(entry: (typeof entries)[number], address: Address) => boolean} */
const passesFilters = (entry, { status, search = '' }) =>
  (!status || entry.status === status) &&
  search
    .toLowerCase()
    .split(/\s+/)
    .every(word => entry.words.includes(word));

/**
 * Shows the address's filter and search, and hides the tests that do not match them.
 * @param {Address} address
 */
export function applyFilters(address) {
  const filters = withoutTest(address);
  if (hashOf(filters) === shownFor) return;
  shownFor = hashOf(filters);
  searchBox.value = address.search ?? '';
  for (const radio of byId('filters').querySelectorAll('input'))
    radio.checked = radio.value === (address.status ?? '');
  shown = entries.filter(entry => {
    entry.item.hidden = !passesFilters(entry, address);
    entry.link.setAttribute('href', hashOf({ ...filters, ...addressOfTest(entry.index) }));
    return !entry.item.hidden;
  });
  const some = shown.length < entries.length ? `${shown.length} of ` : '';
  byId('shown').textContent = some + counted(entries.length, 'test');
  const which = address.status ? `No ${address.status} test` : 'No test';
  byId('no-match').textContent = address.search
    ? `${which} matches “${address.search}”.`
    : `${which} is in this report.`;
  byId('no-match').hidden = shown.length > 0;
}

/**
 * Goes to the present address with another filter or search. The open test stays open if it
 * matches.
 * @type {(change: Address, series?: string) => void}
 */
const changeFilters = (change, series) => {
  const address = { ...currentAddress(), ...change };
  const open = entries[testAt(address) ?? -1];
  goTo(open && passesFilters(open, address) ? address : withoutTest(address), series);
};

/** Draws the filter and the list. */
export function showList() {
  searchBox.oninput = () => changeFilters({ search: searchBox.value }, 'search');
  for (const status of [undefined, ...STATUSES]) {
    const radio = withAttributes(make('input'), {
      type: 'radio',
      name: 'status',
      value: status ?? '',
    });
    radio.onchange = () => changeFilters({ status });
    const count = status ? run.overview.counts[status] : entries.length;
    const label = make('label', radio, make('b', String(count)), ` ${status ?? 'all'}`);
    label.classList.add(status ?? 'plain');
    byId('filters').append(label);
  }
  for (const { item } of entries) byId('list').append(item);
}
