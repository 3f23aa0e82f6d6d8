// The content of an expanded step in the report's timeline: the page before and after it, what it
// has caused, what it has waited for and what it has tried.

import { duration, factsLine, make, withAttributes } from '../elements.js';
import { gallery } from '../pictures.js';
import { table } from '../tables.js';
import { inlineViewer, pagesOfStep } from '../trace/viewer.js';
import { eventList } from './activity.js';
import { candidateTable } from './heals.js';

/** @typedef {import('../data.js').Step} Step */

/**
 * A try as it is being shown.
 * @typedef {object} ShownTry
 * @property {import('../data.js').Try} attempt
 * @property {() => import('../address.js').Address} address Returns the address of the try.
 * @property {Map<number | null, import('./activity.js').CausedEvent[]>} events By step.
 */

/**
 * The CSS class that colours each stage of a step.
 * @type {Record<string, string>}
 */
const STAGE_CLASSES = { retry: '.flaky', heal: '.healed', model: '.healed', fail: '.failed' };

/** @param {import('../data.js').OutlineEntry} entry */
const outlineLine = ({ role, name, states, text }) =>
  [role, name && ` "${name}"`, ...states.map(state => ` [${state}]`), text && `: ${text}`].join('');

/** @type {(title: string, content: HTMLElement) => HTMLElement} */
const labelled = (title, content) =>
  withAttributes(make('div', make('h4', title), content), { role: 'group', 'aria-label': title });

/** @param {Step} step */
function outlineChangeOf(step) {
  const { added = [], removed = [] } = step.account?.outline ?? {};
  const lines = [
    ...removed.map(entry => make('span.failed', `- ${outlineLine(entry)}`)),
    ...added.map(entry => make('span.passed', `+ ${outlineLine(entry)}`)),
  ];
  return lines.length > 0 && labelled('How the page changed', make('pre.diff', lines));
}

/** @param {Step['end']} end */
const adviceOf = end => [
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
];

/**
 * @param {Step} step
 * @param {ShownTry} shown
 */
export function stepDetails(step, { attempt, address, events }) {
  const { end, trace } = step;
  const stages = (trace?.rungs ?? []).map(({ at, rung: stage, text }) => [
    `+${duration(Math.max(0, at - step.at))}`,
    make(`span.badge${STAGE_CLASSES[stage] ?? ''}`, stage),
    text,
  ]);
  const message = trace?.message?.trim();
  const caused = events.get(step.number);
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
    adviceOf(end),
    inlineViewer(pagesOfStep(step, attempt), () => ({ ...address(), step: String(step.number) })),
    trace?.snapshot_problem &&
      make('p.quiet', `The page could not be copied: ${trace.snapshot_problem}.`),
    trace?.remembered && make('p', 'Remembered: ', make('code', trace.remembered)),
    trace && trace.candidates.length > 0 && candidateTable(trace.candidates),
    caused && labelled('What the step caused', eventList(caused)),
    outlineChangeOf(step),
    stages.length > 0 && table('Stages', ['#Time', 'Stage', 'What happened'], stages),
    gallery(
      attempt.pictures.filter(picture => picture.step === step.number),
      attempt,
      address,
    ),
  );
}
