// Shows what a test's pages and servers have done: their requests, console messages, dialogs and
// output. Each stands under the step that has caused it, and in a table for the whole try.

import { counted, duration, make, section } from '../elements.js';
import { table } from '../tables.js';

/** @typedef {import('../data.js').Try} Try */
/** @typedef {import('../data.js').Step} Step */

/**
 * @typedef {object} CausedEvent
 * @property {number} at
 * @property {'request' | 'console' | 'dialog' | 'server'} kind
 * @property {string} status
 * @property {boolean} isBad
 * @property {string} text
 */

/** @type {(text: string, isBad: boolean) => HTMLElement} */
const statusLabel = (text, isBad) => make(isBad ? 'span.badge.failed' : 'span.quiet', text);

/** @param {Try['network'][number]} request */
const requestEvent = request => ({
  at: request.at,
  status: request.error ?? String(request.status ?? 'pending'),
  isBad: request.error !== null || (request.status ?? 0) >= 400,
  text: `${request.method} ${request.url}`,
});

/** @param {Try['console'][number]} message */
const consoleEvent = ({ at, level, text }) => ({
  at,
  status: level,
  isBad: /error|exception/.test(level),
  text,
});

/** @param {Try['dialogs'][number]} dialog */
const dialogEvent = ({ at, kind, message, accepted }) => ({
  at,
  status: accepted === null ? 'open' : accepted ? 'accepted' : 'dismissed',
  isBad: false,
  text: `${kind}: ${message}`,
});

/**
 * Returns the events that each step has caused, by the step's number. A server's lines have no time
 * of their own, and come last.
 * @param {Try} attempt
 */
export function eventsByStep(attempt) {
  /** @type {Map<number | null, CausedEvent[]>} */
  const events = new Map();
  /** @type {(step: number | null, event: CausedEvent) => void} */
  const add = (step, event) => void (events.get(step)?.push(event) ?? events.set(step, [event]));
  for (const it of attempt.network) add(it.step, { kind: 'request', ...requestEvent(it) });
  for (const it of attempt.console) add(it.step, { kind: 'console', ...consoleEvent(it) });
  for (const it of attempt.dialogs) add(it.step, { kind: 'dialog', ...dialogEvent(it) });
  for (const list of events.values()) list.sort((a, b) => a.at - b.at);
  for (const [line, text] of attempt.server_output.entries()) {
    const isBad = text.includes('panicked at');
    add(attempt.server_output_steps[line], {
      kind: 'server',
      at: 0,
      status: isBad ? 'panic' : '',
      isBad,
      text,
    });
  }
  return events;
}

/**
 * Returns a badge for a step's row that counts the step's bad events, or false if it has none.
 * @param {CausedEvent[]} events
 */
export function problemBadge(events) {
  const count = events.filter(event => event.isBad).length;
  return count > 0 && make('span.badge.failed', counted(count, 'error'));
}

/** @param {CausedEvent[]} events */
export const eventList = events =>
  make(
    'div.card.padded.events',
    events.flatMap(({ kind, status, isBad, text }) => [
      make('span.quiet', kind),
      statusLabel(status, isBad),
      make('pre', text),
    ]),
  );

/**
 * Returns the sections for console messages, requests, dialogs, server output and calls to the AI
 * model. An empty section is `false`, which `make` skips.
 * @param {Try} attempt
 * @param {(step: number | null) => import('../elements.js').Child} linkToStep
 */
export function activitySections(attempt, linkToStep) {
  /** @type {(event: Omit<CausedEvent, 'kind'>, step: number | null) => import('../elements.js').Child[]} */
  const cells = ({ at, status, isBad, text }, step) => [
    duration(at),
    linkToStep(step),
    statusLabel(status, isBad),
    make('pre', text),
  ];
  const messages = attempt.console.map(it => cells(consoleEvent(it), it.step));
  const dialogs = attempt.dialogs.map(it => cells(dialogEvent(it), it.step));
  const requests = attempt.network.map(it => [
    ...cells(requestEvent(it), it.step),
    it.kind,
    it.duration !== null && duration(it.duration),
  ]);
  const calls = attempt.model_calls.map(call => [
    duration(call.milliseconds),
    String(call.input_tokens),
    String(call.output_tokens),
  ]);
  /** @type {(...parts: Parameters<typeof table>) => HTMLElement | false} */
  const titled = (title, headings, rows) =>
    rows.length > 0 && section(title, table(title, headings, rows));
  return [
    titled('Console', ['#Time', '#Step', 'Level', 'Message'], messages),
    titled('Network', ['#Time', '#Step', 'Status', 'Request', 'Kind', '#Took'], requests),
    titled('Dialogs', ['#Time', '#Step', 'Answer', 'Dialog'], dialogs),
    attempt.server_output.length > 0 &&
      section('Server output', make('pre.notice', attempt.server_output.join('\n'))),
    titled('Model calls', ['#Took', '#Tokens in', '#Tokens out'], calls),
  ];
}
