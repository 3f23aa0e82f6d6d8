// The entry point of the report page. It fills in the header, shows the view that the URL's hash
// names, and sets up the theme button and the keyboard shortcuts.

import { STATUSES, run } from './data.js';
import { counted, duration, withAttributes, make, byId, withStyle } from './elements.js';
import { historyView } from './history.js';
import { focusCurrent, markCurrent, neighbour, showList } from './list.js';
import { showTest } from './test.js';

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

/** @type {number | undefined} */
let openTestIndex;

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
    new Date(started).toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'short' }),
    duration(run.overview.duration),
    ...(shards > 1 ? [counted(shards, 'shard')] : []),
    runs.length > 3 ? counted(runs.length, 'run') : `run ${runs.join(', ')}`,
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

/** Shows the view that the URL's hash names: `#history`, or a test such as `#test-3`. */
function showViewForHash() {
  const isHistory = location.hash === '#history';
  byId('tests-view').hidden = isHistory;
  byId('history-view').hidden = !isHistory;
  byId('to-history').ariaCurrent = isHistory ? 'page' : null;
  byId('to-tests').ariaCurrent = isHistory ? null : 'page';
  if (isHistory) {
    if (!byId('history-view').hasChildNodes()) byId('history-view').append(historyView());
    return;
  }
  const named = Number(/^#test-(\d+)$/.exec(location.hash)?.[1]);
  const index = named < run.tests.length ? named : (openTestIndex ?? 0);
  if (index === openTestIndex || !run.tests.length) return;
  openTestIndex = index;
  markCurrent(index);
  showTest(index);
}

/**
 * Opens the test that is `places` below the open one in the list, or above it for a negative
 * number.
 * @param {number} places
 */
function move(places) {
  const index = neighbour(places);
  if (index === undefined || index === openTestIndex) return;
  history.replaceState(null, '', `#test-${index}`);
  showViewForHash();
}

/** @param {KeyboardEvent} event */
function onKey(event) {
  const { key, target } = event;
  const isElsewhere = byId('tests-view').hidden || byId('zoom').hasAttribute('open');
  if (event.ctrlKey || event.metaKey || event.altKey || isElsewhere) return;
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

/**
 * Makes the Dark button switch the theme. A change of the system's theme undoes the user's choice.
 */
function setUpThemeButton() {
  const button = byId('theme');
  const system = matchMedia('(prefers-color-scheme: dark)');
  const useSystemTheme = () => {
    button.ariaPressed = String(system.matches);
    document.documentElement.style.colorScheme = '';
  };
  system.onchange = useSystemTheme;
  useSystemTheme();
  button.onclick = () => {
    const isDark = button.ariaPressed !== 'true';
    button.ariaPressed = String(isDark);
    document.documentElement.style.colorScheme = isDark ? 'dark' : 'light';
  };
}

showOverview();
setUpThemeButton();
showList(() => move(0));
showViewForHash();
addEventListener('hashchange', showViewForHash);
addEventListener('keydown', onKey);
