// The report's timeline: the steps of one attempt at a test, in order. Each step can be expanded to
// show what it waited for and what it tried.

import {
  duration,
  factsLine,
  withAttributes,
  make,
  percent,
  statusIcon,
  withStyle,
  table,
} from './elements.js';
import { healsOf } from './heals.js';
import { gallery } from './pictures.js';

/** @typedef {import('./data.js').Step} Step */
/** @typedef {import('./data.js').Try} Try */

/**
 * The CSS class that colours each stage of a step.
 * @type {Record<string, string>}
 */
const STAGE_CLASSES = { retry: '.flaky', heal: '.healed', model: '.healed', fail: '.failed' };

/**
 * @param {Step} step
 * @returns {import('./data.js').Status}
 */
function statusOf(step) {
  if (!step.end || step.end.error) return 'failed';
  return healsOf(step).length ? 'healed' : 'passed';
}

/**
 * Creates the content of an expanded step.
 * @param {Step} step
 * @param {Try} attempt
 */
function stepDetails(step, attempt) {
  const { end, trace } = step;
  const stages = (trace?.rungs ?? []).map(({ at, rung: stage, text }) => [
    `+${duration(Math.max(0, at - step.at))}`,
    make(`span.badge${STAGE_CLASSES[stage] ?? ''}`, stage),
    text,
  ]);
  const candidates = (trace?.candidates ?? []).map(({ element, score, reason }) => [
    percent(Number(score.toFixed(2))),
    make('code', element),
    reason,
  ]);
  const message = trace?.message?.trim();
  return make(
    'div.stack',
    factsLine(
      `${step.file}:${step.source_line}`,
      end?.page && `on ${end.page}`,
      end?.timeout ? `timeout ${duration(end.timeout)}` : null,
      end ? end.error : 'never ended',
    ),
    trace?.source && make('pre', trace.source.trim()),
    message && !attempt.message?.includes(message) && make('pre.notice.failed', message),
    end?.brittle &&
      make(
        'p.notice.flaky',
        `This locator may break: ${end.brittle}.`,
        end.steadier ? [' Steadier: ', make('code', end.steadier)] : null,
      ),
    end?.changed &&
      make(
        'p.notice.flaky',
        `This locator still matches, but its element has changed: ${end.changed}.`,
      ),
    stages.length > 0 && table('Stages', ['#Time', 'Stage', 'What happened'], stages),
    gallery(attempt.pictures.filter(picture => picture.step === step.number)),
    trace?.remembered && make('p', 'Remembered: ', make('code', trace.remembered)),
    candidates.length > 0 && table('Candidates', ['#Score', 'Candidate', 'Reason'], candidates),
  );
}

/**
 * Creates a step's row, with a bar that shows when the step ran. The row starts expanded if the
 * step failed, was healed, or found that its element had changed.
 * @param {Step} step
 * @param {Try} attempt
 * @param {number} depth How many groups of steps the step is nested in.
 */
function stepRow(step, attempt, depth) {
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
    ' ',
    make('code', step.name === 'goto' ? step.end?.page : step.locator),
  );
  const summary = make(
    'summary',
    statusIcon(status),
    withStyle(name, { paddingLeft: `${depth * 16}px` }),
    make('span.track', bar),
    make('span.quiet.number', step.end && duration(step.end.duration)),
  );
  const details = /** @type {HTMLDetailsElement} */ (make('details', summary));
  // The details are built when the row is first expanded.
  const fill = () => details.children.length === 1 && details.append(stepDetails(step, attempt));
  details.ontoggle = fill;
  details.open = (status !== 'passed' || Boolean(step.end?.changed)) && !step.is_group;
  if (details.open) fill();
  return make('li', details);
}

/** @param {Try} attempt */
export function timeline(attempt) {
  const groups = attempt.steps.filter(step => step.is_group);
  /** @param {Step} step */
  const depthOf = step => {
    const isAround = (/** @type {Step} */ group) =>
      group.number < step.number && step.at < group.at + (group.end?.duration ?? Infinity);
    return step.within ? Math.max(1, groups.filter(isAround).length) : 0;
  };
  const rows = attempt.steps.map(step => stepRow(step, attempt, depthOf(step)));
  return withAttributes(make('ol.card.timeline', rows), { 'aria-label': 'Timeline' });
}
