// Starts the page: its heading, its address, its theme and its keys.

import { STATUSES, run } from './data.js';
import { counted, duration, having, make, part, styled } from './elements.js';
import { historyView } from './history.js';
import { focusCurrent, markCurrent, neighbour, showList } from './list.js';
import { showTest } from './test.js';

/** @type {Record<string, number>} */
const LIST_KEYS = {
  ArrowDown: 1,
  ArrowUp: -1,
  PageDown: 10,
  PageUp: -10,
  End: Infinity,
  Home: -Infinity,
};
/** @type {Record<string, number>} */
const PAGE_KEYS = { j: 1, k: -1 };

/** @type {number | undefined} */
let opened;

/**
 * @param {string} title
 * @param {string[][]} problems Each is a subject, and what is wrong with it.
 */
function showProblems(title, problems) {
  if (!problems.length) return;
  const items = problems.map(([subject, text]) => make('li', make('code', subject), `: ${text}`));
  const notice = make('div.notice.failed', make('b', title), make('ul', items));
  part('problems').append(having(notice, { role: 'alert' }));
}

function showOverview() {
  const { runs, shards, started, counts, damaged, run_errors, passed } = run.overview;
  const present = STATUSES.filter(status => counts[status]);
  const hasOnlyRunFailed = !passed && !counts.failed;
  const tally = present.map(status => `${counts[status]} ${status}`);
  document.title = `${[...(hasOnlyRunFailed ? ['Run failed'] : []), ...tally].join(', ')} · Mendwright`;
  part('run').textContent = [
    new Date(started).toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'short' }),
    duration(run.overview.duration),
    ...(shards > 1 ? [counted(shards, 'shard')] : []),
    runs.length > 3 ? counted(runs.length, 'run') : `run ${runs.join(', ')}`,
  ].join(' · ');
  part('shares').append(
    ...(hasOnlyRunFailed
      ? [styled(make('span.failed'), { flex: '1' })]
      : present.map(it => styled(make(`span.${it}`), { flex: String(counts[it]) }))),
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

function follow() {
  const isHistory = location.hash === '#history';
  part('tests-view').hidden = isHistory;
  part('history-view').hidden = !isHistory;
  part('to-history').ariaCurrent = isHistory ? 'page' : null;
  part('to-tests').ariaCurrent = isHistory ? null : 'page';
  if (isHistory) {
    if (!part('history-view').hasChildNodes()) part('history-view').append(historyView());
    return;
  }
  const named = Number(/^#test-(\d+)$/.exec(location.hash)?.[1]);
  const index = named < run.tests.length ? named : (opened ?? 0);
  if (index === opened || !run.tests.length) return;
  markCurrent((opened = index));
  showTest(index);
}

/** @param {number} places */
function move(places) {
  const index = neighbour(places);
  if (index === undefined || index === opened) return;
  history.replaceState(null, '', `#test-${index}`);
  follow();
}

/** @param {KeyboardEvent} event */
function onKey(event) {
  const { key, target } = event;
  const isElsewhere = part('tests-view').hidden || part('zoom').hasAttribute('open');
  if (event.ctrlKey || event.metaKey || event.altKey || isElsewhere) return;
  const isInList = target instanceof Node && part('list').contains(target);
  if (target === part('search')) {
    if (key !== 'Enter' && key !== 'ArrowDown') return;
    focusCurrent();
  } else if (key === '/') {
    part('search').focus();
  } else if (key in PAGE_KEYS || (isInList && key in LIST_KEYS)) {
    move(PAGE_KEYS[key] ?? LIST_KEYS[key]);
    focusCurrent();
  } else if (isInList && key === 'Enter') {
    part('detail').focus();
  } else {
    return;
  }
  event.preventDefault();
}

function offerThemes() {
  const button = part('theme');
  const system = matchMedia('(prefers-color-scheme: dark)');
  (system.onchange = () => {
    button.ariaPressed = String(system.matches);
    document.documentElement.style.colorScheme = '';
  })();
  button.onclick = () => {
    const isDark = button.ariaPressed !== 'true';
    button.ariaPressed = String(isDark);
    document.documentElement.style.colorScheme = isDark ? 'dark' : 'light';
  };
}

showOverview();
offerThemes();
showList(() => move(0));
follow();
addEventListener('hashchange', follow);
addEventListener('keydown', onKey);
