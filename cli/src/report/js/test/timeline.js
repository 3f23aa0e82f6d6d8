// The report's timeline: the steps of one attempt at a test, in order. Each step can be expanded.

import { currentAddress, goTo } from '../address.js';
import { duration, make, statusIcon, withAttributes, withStyle } from '../elements.js';
import { problemBadge } from './activity.js';
import { healsOf } from './heals.js';
import { stepDetails } from './step-details.js';

/** @typedef {import('../data.js').Step} Step */
/** @typedef {import('./step-details.js').ShownTry} ShownTry */

/**
 * @typedef {object} StepRow
 * @property {Step} step
 * @property {HTMLElement} summary
 * @property {HTMLDetailsElement} details
 * @property {boolean} startsOpen
 * @property {(isOpen: boolean) => void} setOpen
 */

/** Of the steps that need attention, only the last ones start expanded, since each draws a page. */
const MOST_ROWS_OPEN_AT_FIRST = 5;

/**
 * @param {Step} step
 * @returns {import('../data.js').Status}
 */
function statusOf(step) {
  if (!step.end || step.end.error) return 'failed';
  return healsOf(step).length ? 'healed' : 'passed';
}

/**
 * Returns the step's name with its locator or its page.
 * @param {Step} step
 */
export const labelOf = step =>
  `${step.name} ${(step.name === 'goto' ? step.end?.page : step.locator) ?? ''}`.trim();

/**
 * Creates a step's row, with a bar that shows when the step ran.
 * @param {Step} step
 * @param {ShownTry} shown
 * @param {number} depth How many groups of steps the step is nested in.
 * @returns {StepRow}
 */
function stepRow(step, shown, depth) {
  const { attempt } = shown;
  const status = statusOf(step);
  /** @param {number} time */
  const share = time => `${Math.min(100, (time / Math.max(1, attempt.duration)) * 100)}%`;
  const bar = withStyle(make(`span.${status}`), {
    marginLeft: `min(${share(step.at)}, 100% - 3px)`,
    width: share(step.end?.duration ?? attempt.duration),
  });
  const name = make(
    'span',
    make(step.is_group ? 'b' : 'span', step.name),
    make('code', labelOf(step).slice(step.name.length)),
    problemBadge(shown.events.get(step.number) ?? []),
    attempt.comparison?.step === step.number && make('span.badge.flaky', 'first difference'),
  );
  const summary = make(
    'summary',
    statusIcon(status),
    withStyle(name, { paddingLeft: `${depth * 16}px` }),
    make('span.track', bar),
    make('span.quiet.number', step.end && duration(step.end.duration)),
  );
  const details = /** @type {HTMLDetailsElement} */ (make('details', summary));
  // The details exist only while the row is open, since the page in them takes memory.
  /** @param {boolean} isOpen */
  const setOpen = isOpen => {
    if (details.open === isOpen) return;
    details.open = isOpen;
    if (isOpen) details.append(stepDetails(step, shown));
    else details.lastChild?.remove();
  };
  summary.onclick = event => {
    event.preventDefault();
    setOpen(!details.open);
    if (details.open) goTo({ ...shown.address(), step: String(step.number) });
    else if (currentAddress().step === String(step.number)) goTo(shown.address());
  };
  return { step, summary, details, startsOpen: false, setOpen };
}

/**
 * Creates the timeline. The failed steps start expanded. If there is none, those do that were healed
 * or found that their element had changed.
 * @param {ShownTry} shown
 */
export function timeline(shown) {
  const groups = shown.attempt.steps.filter(step => step.is_group);
  /** @param {Step} step */
  const depthOf = step => {
    const isAround = (/** @type {Step} */ group) =>
      group.number < step.number && step.at < group.at + (group.end?.duration ?? Infinity);
    return step.within ? Math.max(1, groups.filter(isAround).length) : 0;
  };
  const rows = shown.attempt.steps.map(step => stepRow(step, shown, depthOf(step)));
  const notable = rows.filter(
    ({ step }) => (statusOf(step) !== 'passed' || step.end?.changed) && !step.is_group,
  );
  const failed = notable.filter(({ step }) => statusOf(step) === 'failed');
  for (const row of (failed.length ? failed : notable).slice(-MOST_ROWS_OPEN_AT_FIRST)) {
    row.startsOpen = true;
    row.setOpen(true);
  }
  const list = make(
    'ol.card.timeline',
    rows.map(row => make('li', row.details)),
  );
  return { element: withAttributes(list, { 'aria-label': 'Timeline' }), rows };
}
