// The entry point of the report page. It fills in the header, shows the view that the URL's hash
// names, and sets up the keyboard shortcuts.

import { addressOfTest, currentAddress, goTo, hashOf, testAt, withoutTest } from './address.js';
import { STATUSES, run } from './data.js';
import {
  byId,
  counted,
  dateAndTime,
  duration,
  make,
  withAttributes,
  withStyle,
} from './elements.js';
import { historyView } from './history.js';
import {
  applyFilters,
  firstShown,
  focusCurrent,
  markCurrent,
  neighbour,
  showList,
} from './list.js';
import { showNoTest, showTest } from './test/test.js';
import { setUpThemeButton } from './theme.js';
import { showZoom } from './zoom.js';

/**
 * How far each key moves in the list of tests, while the focus is in the list.
 * @type {Record<string, number>}
 */
const LIST_KEYS = {
  ArrowDown: 1,
  ArrowUp: -1,
  PageDown: 10,
  PageUp: -10,
  End: Infinity,
  Home: -Infinity,
};
/**
 * How far each key moves in the list of tests, wherever the focus is.
 * @type {Record<string, number>}
 */
const PAGE_KEYS = { j: 1, k: -1 };

/**
 * Shows an alert that lists `problems`, if there are any.
 * @param {string} title
 * @param {string[][]} problems Pairs of a subject and what is wrong with it.
 */
function showProblems(title, problems) {
  if (!problems.length) return;
  const items = problems.map(([subject, text]) => make('li', make('code', subject), `: ${text}`));
  const notice = make('div.notice.failed', make('b', title), make('ul', items));
  byId('problems').append(withAttributes(notice, { role: 'alert' }));
}

/** Fills in the page's title and header, the coloured bar of statuses, and the run's problems. */
function showOverview() {
  const { runs, shards, started, counts, damaged, run_errors, passed } = run.overview;
  const present = STATUSES.filter(status => counts[status]);
  const hasOnlyRunFailed = !passed && !counts.failed;
  const tally = present.map(status => `${counts[status]} ${status}`);
  document.title = `${[...(hasOnlyRunFailed ? ['Run failed'] : []), ...tally].join(', ')} · Mendwright`;
  byId('run').textContent = [
    dateAndTime(started),
    duration(run.overview.duration),
    ...(shards > 1 ? [counted(shards, 'shard')] : []),
    runs.length === 1 ? `run ${runs[0]}` : counted(runs.length, 'run'),
  ].join(' · ');
  byId('shares').append(
    ...(hasOnlyRunFailed
      ? [withStyle(make('span.failed'), { flex: '1' })]
      : present.map(status => withStyle(make(`span.${status}`), { flex: String(counts[status]) }))),
  );
  showProblems(
    'The run failed or is incomplete.',
    run_errors.map(({ subject, problem }) => [subject, problem]),
  );
  showProblems(
    'These records cannot be read whole, so a failure may be missing below.',
    damaged.map(({ file, problem }) => [file, problem]),
  );
}

/** Shows what the address in the URL's hash names. */
function showAddress() {
  const address = currentAddress();
  const isHistory = address.view === 'history';
  byId('tests-view').hidden = isHistory;
  byId('history-view').hidden = !isHistory;
  byId('to-history').ariaCurrent = isHistory ? 'page' : null;
  byId('to-tests').ariaCurrent = isHistory ? null : 'page';
  if (isHistory) {
    showZoom(undefined);
    if (!byId('history-view').hasChildNodes()) byId('history-view').append(historyView());
    return;
  }
  byId('to-tests').setAttribute('href', hashOf({ ...address, zoom: undefined }));
  applyFilters(address);
  const index = address.test ? testAt(address) : firstShown();
  markCurrent(index);
  if (index !== undefined) showTest(index, address);
  else
    showNoTest(
      address.test && `This report has no test “${address.test}”. Choose one from the list.`,
    );
}

/**
 * Opens the test that is `places` below the open one in the list, or above it for a negative
 * number.
 * @param {number} places
 */
function move(places) {
  const index = neighbour(places);
  if (index !== undefined) goTo({ ...withoutTest(currentAddress()), ...addressOfTest(index) });
}

/** @param {KeyboardEvent} event */
function onKey(event) {
  const { key, target } = event;
  const isElsewhere = byId('tests-view').hidden || byId('zoom').hasAttribute('open');
  const isTyping = target instanceof HTMLInputElement && target.type === 'text';
  if (event.ctrlKey || event.metaKey || event.altKey || isElsewhere || isTyping) return;
  const isInList = target instanceof Node && byId('list').contains(target);
  if (target === byId('search')) {
    if (key !== 'Enter' && key !== 'ArrowDown') return;
    focusCurrent();
  } else if (key === '/') {
    byId('search').focus();
  } else if (key in PAGE_KEYS || (isInList && key in LIST_KEYS)) {
    move(PAGE_KEYS[key] ?? LIST_KEYS[key]);
    focusCurrent();
  } else if (isInList && key === 'Enter') {
    byId('detail').focus();
  } else {
    return;
  }
  event.preventDefault();
}

showOverview();
setUpThemeButton();
showList();
showAddress();
addEventListener('hashchange', showAddress);
addEventListener('keydown', onKey);
addEventListener('beforeprint', () => {
  for (const more of document.querySelectorAll('.more')) /** @type {HTMLElement} */ (more).click();
});
