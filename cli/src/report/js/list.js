// The list of tests, with its filter and its search.

import { STATUSES, run } from './data.js';
import { counted, duration, having, make, part, sign } from './elements.js';

const search = /** @type {HTMLInputElement} */ (part('search'));
let wanted = 'all';

const entries = run.tests.map((test, index) => {
  const link = make(
    'a',
    sign(test.status),
    make('span', test.name),
    make('span.quiet.number', duration(test.duration)),
    test.note && make('p.quiet', test.note),
  );
  having(link, { href: `#test-${index}`, tabindex: '-1', title: test.name });
  const words = `${test.package}\n${test.name}\n${test.words}`.toLowerCase();
  return { index, status: test.status, words, link, item: make('li', link) };
});
let shown = entries;
/** @type {(typeof entries)[number] | undefined} */
let current;

/**
 * The list is one stop for the Tab key: at the test that is open.
 * @param {number} index
 */
export function markCurrent(index) {
  current?.link.removeAttribute('aria-current');
  current?.link.setAttribute('tabindex', '-1');
  current = entries.at(index);
  if (!current) return;
  having(current.link, { 'aria-current': 'true', tabindex: '0' });
  current.link.scrollIntoView({ block: 'nearest' });
}

export const focusCurrent = () => current?.link.focus();

/**
 * The test that is so many places from the open one, among those shown.
 * @param {number} places
 */
export function neighbour(places) {
  const at = shown.findIndex(entry => entry === current);
  return shown.at(at < 0 ? 0 : Math.max(0, Math.min(shown.length - 1, at + places)))?.index;
}

function narrow() {
  const words = search.value.toLowerCase().split(/\s+/);
  shown = entries.filter(entry => {
    const isWanted = wanted === 'all' || entry.status === wanted;
    entry.item.hidden = !isWanted || !words.every(word => entry.words.includes(word));
    return !entry.item.hidden;
  });
  const some = shown.length < entries.length ? `${shown.length} of ` : '';
  part('shown').textContent = some + counted(entries.length, 'test');
}

/** @param {() => void} onNarrowed */
export function showList(onNarrowed) {
  search.oninput = () => (narrow(), onNarrowed());
  for (const status of /** @type {const} */ (['all', ...STATUSES])) {
    const radio = having(make('input'), { type: 'radio', name: 'status' });
    radio.toggleAttribute('checked', status === wanted);
    radio.onchange = () => {
      wanted = status;
      narrow();
      onNarrowed();
    };
    const count = status === 'all' ? entries.length : run.overview.counts[status];
    const label = make('label', radio, make('b', String(count)), ` ${status}`);
    label.classList.add(status === 'all' ? 'plain' : status);
    part('filters').append(label);
  }
  for (const { item } of entries) part('list').append(item);
  narrow();
}
