// The list of tests at the side of the report, with its status filter and its search box.

import { STATUSES, run } from './data.js';
import { counted, duration, withAttributes, make, byId, statusIcon } from './elements.js';

const search = /** @type {HTMLInputElement} */ (byId('search'));
let statusFilter = 'all';

const entries = run.tests.map((test, index) => {
  const link = make(
    'a',
    statusIcon(test.status),
    make('span', test.name),
    make('span.quiet.number', test.project && `${test.project} · `, duration(test.duration)),
    test.note && make('p.quiet', test.note),
  );
  withAttributes(link, { href: `#test-${index}`, tabindex: '-1', title: test.name });
  const words = `${test.package}\n${test.name}\n${test.project ?? ''}\n${test.words}`.toLowerCase();
  return { index, status: test.status, words, link, item: make('li', link) };
});
/** The entries that pass the filter and the search. */
let shown = entries;
/**
 * The entry of the test that is open.
 * @type {(typeof entries)[number] | undefined}
 */
let current;

/**
 * Marks a test as the open one. Only its link can be reached with the Tab key, so that the whole
 * list is a single tab stop.
 * @param {number} index
 */
export function markCurrent(index) {
  current?.link.removeAttribute('aria-current');
  current?.link.setAttribute('tabindex', '-1');
  current = entries.at(index);
  if (!current) return;
  withAttributes(current.link, { 'aria-current': 'true', tabindex: '0' });
  current.link.scrollIntoView({ block: 'nearest' });
}

export const focusCurrent = () => current?.link.focus();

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

/** Hides the tests that do not match the status filter and the search, and updates the count. */
function applyFilters() {
  const words = search.value.toLowerCase().split(/\s+/);
  shown = entries.filter(entry => {
    const hasStatus = statusFilter === 'all' || entry.status === statusFilter;
    entry.item.hidden = !hasStatus || !words.every(word => entry.words.includes(word));
    return !entry.item.hidden;
  });
  const some = shown.length < entries.length ? `${shown.length} of ` : '';
  byId('shown').textContent = some + counted(entries.length, 'test');
}

/**
 * Draws the filter and the list. `onFiltered` is called whenever the user changes the filter or the
 * search.
 * @param {() => void} onFiltered
 */
export function showList(onFiltered) {
  search.oninput = () => {
    applyFilters();
    onFiltered();
  };
  for (const status of /** @type {const} */ (['all', ...STATUSES])) {
    const radio = withAttributes(make('input'), { type: 'radio', name: 'status' });
    radio.toggleAttribute('checked', status === statusFilter);
    radio.onchange = () => {
      statusFilter = status;
      applyFilters();
      onFiltered();
    };
    const count = status === 'all' ? entries.length : run.overview.counts[status];
    const label = make('label', radio, make('b', String(count)), ` ${status}`);
    label.classList.add(status === 'all' ? 'plain' : status);
    byId('filters').append(label);
  }
  for (const { item } of entries) byId('list').append(item);
  applyFilters();
}
