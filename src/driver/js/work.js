// The timers, requests and tasks that the page has pending, and which of them are worth waiting for.
import {
  ambient,
  currentTurn,
  enter,
  enterInput,
  guessCause,
  isFromLastInput,
  isLastInputsDoing,
  knownCause,
} from './cause.js';
import { changed, isTopFrame, now } from './host.js';

/**
 * Work with one signature and one cause. It is how a loop is told from a one-off.
 * @typedef {object} Series
 * @property {number} since
 * @property {number} rounds How often it was started, counting a batch as one.
 * @property {number} startedAt
 * @property {boolean} hasRun
 * @property {number} longest The longest time that one of its requests took.
 * @property {number} grewAt When one of its callbacks last added elements to the page.
 */

/**
 * @typedef {object} Work
 * @property {string} kind
 * @property {string} signature
 * @property {string} label
 * @property {string} site Where the page's code started it.
 * @property {number} delay
 * @property {number} startedAt
 * @property {number} ranAt
 * @property {boolean} isRepeat
 * @property {boolean} isRetry A request, or a pause after one: part of a poll or of a retry.
 * @property {import('./cause.js').Cause} cause
 * @property {Series} series
 * @property {Series} family Requests to one address, whatever their parameters.
 */

/**
 * @typedef {object} Patience
 * @property {number} inputMs The longest timer or loop to wait for, of those that input started.
 * @property {number} longPollMs The age at which any other request is taken for a long poll.
 */

/** @typedef {{ key: string, kind: string, what: string, url?: string, owed?: boolean }} Busy */

export const SHORT_TIMER_MS = 1500;
const SHORT_INTERVAL_MS = 250;
const SERIES_OLD_MS = 3000;
const SERIES_KEPT = 2000;
/** A callback this late is never coming, as in a frame that the browser has paused. */
const OVERDUE_MS = 2000;
const TRAVERSAL_MS = 300;

/** @type {Map<string, Work>} */
const pending = new Map();
/** @type {Work | undefined} */
let lastRun;
/** @type {Set<string>} Loops of frames that have outlasted our patience, and that input may restart. */
const endlessLoops = new Set();

/** The fake clock: `running`, `paused`, or `driven` while the test moves it on. */
let clockState = 'running';

/** @param {string} state */
export function noteClock(state) {
  const hasResumed = state === 'running' && clockState !== 'running';
  clockState = state;
  // Time that stood still must not make a timer look overdue.
  for (const work of hasResumed ? pending.values() : [])
    if (work.label === 'clock') work.ranAt = now();
  changed();
}

/** @param {Work} work */
const isFrozen = work => work.label === 'clock' && clockState !== 'running';

/** @type {(cause: import('./cause.js').Cause, signature: string) => Series} */
const joinSeries = (cause, signature) => {
  const time = now();
  const series = cause.series.get(signature) ?? {
    since: time,
    rounds: 0,
    startedAt: -Infinity,
    hasRun: false,
    longest: 0,
    grewAt: -Infinity,
  };
  if (time - series.startedAt > 5) series.rounds++;
  series.startedAt = time;
  // Set anew, so that the series to be forgotten first is the one that was used longest ago.
  cause.series.delete(signature);
  cause.series.set(signature, series);
  if (cause.series.size > SERIES_KEPT) cause.series.delete(cause.series.keys().next().value ?? '');
  return series;
};

/** @param {Series} series */
const isOld = series => series.rounds > 4 && now() - series.since > SERIES_OLD_MS;

/** @param {string} label A method and a URL as the page gave it. */
function parseRequest(label) {
  const space = label.indexOf(' ');
  const method = label.slice(0, space).toUpperCase();
  const url = URL.parse(label.slice(space + 1), document.baseURI);
  if (!url) return { label, address: label };
  url.hash = '';
  return {
    label: `${method} ${url}`,
    address: `${method} ${url.origin}${url.pathname}?${[...url.searchParams.keys()]}`,
  };
}

/** Clocks and random numbers that only defeat a cache. @param {string} text */
const withoutCacheBusters = text => text.replace(/\d*\.\d{4,}|\d{7,}/g, '#');

/** @param {string[]} fields As `hooks.js` sends them. */
export function startWork([id, kind, delay, hint, stack, givenLabel, detail]) {
  if (kind === 'body' && lastRun?.kind === 'request' && currentTurn()?.series === lastRun.series) {
    // Reading the answer is the rest of the request.
    pending.set(id, lastRun);
    return;
  }
  const frames = stack.split('\n').slice(1);
  const isRequest = kind === 'request' || kind === 'body';
  const { label, address } = isRequest
    ? parseRequest(givenLabel)
    : { label: givenLabel, address: '' };
  // Every promise's `resolve` has the same source, so those are told apart by their callers.
  const origin = isRequest ? '' : detail.includes('[native code]') ? frames.join() : frames[0];
  const signature = isRequest
    ? withoutCacheBusters(`${label} ${detail}`)
    : `${kind} ${label} ${detail} ${origin}`;
  const cause =
    knownCause() ??
    (hint === 'stream' ? ambient : pending.get(hint)?.cause) ??
    guessCause(signature);
  const series = joinSeries(cause, signature);
  const family = isRequest ? joinSeries(cause, address) : series;
  const wasLongPoll = (cause === ambient ? family : series).longest > SERIES_OLD_MS;
  const answered =
    lastRun?.kind === 'request' && currentTurn()?.series === lastRun.series ? lastRun : undefined;
  // A pause after a request that is new is a step in a sequence, though one loop may make them all.
  const isLoop = series.hasRun && kind !== 'task' && answered?.series.rounds !== 1;
  const repeats = isRequest ? series.rounds > 2 || wasLongPoll : isLoop;
  if (kind === 'frame' && isLoop && now() - series.since > SERIES_OLD_MS / 2)
    endlessLoops.add(signature);
  pending.set(id, {
    kind: isRequest ? 'request' : kind,
    signature,
    label,
    cause,
    series,
    family,
    site: frames[0]?.match(/([^/(\s]+:\d+):\d+\)?$/)?.[1] ?? '',
    delay: Math.max(Number(delay) || 0, 0),
    startedAt: now(),
    ranAt: now(),
    isRepeat: (repeats || isOld(family)) && !(isRequest && clockState === 'driven'),
    isRetry: !wasLongPoll && (isRequest || answered !== undefined),
  });
}

/** The work's callback is about to run. @param {string} id */
export function runWork(id) {
  const work = pending.get(id);
  if (!work) return;
  lastRun = work;
  // What the test sets off by moving the clock is owed to it, like the answer to a click.
  // So is what a reader does with a chunk that the input has just put into its stream.
  const isFed = work.kind === 'stream' && !isFromLastInput(work.cause) && isLastInputsDoing();
  if (isFrozen(work) || isFed) enterInput();
  else enter({ cause: work.cause, series: work.series, isBackground: isBackground(work) });
  work.series.hasRun = true;
  if (work.kind !== 'interval') return endWork(id);
  work.isRepeat = true;
  work.ranAt = now();
}

/** @param {string} id */
export function endWork(id) {
  const work = pending.get(id);
  if (!work) return;
  pending.delete(id);
  if (work.kind === 'request') {
    for (const series of [work.series, work.family])
      series.longest = Math.max(series.longest, now() - work.startedAt);
  } else if (work.kind === 'stream') {
    work.series.hasRun = true;
  }
  if (!isBackground(work)) changed();
}

/** @param {Work} work */
const isBackground = work => !counts(work, { inputMs: SHORT_TIMER_MS, longPollMs: Infinity });

/** @type {(work: Work, patience: Patience) => boolean} */
const counts = (work, { inputMs, longPollMs }) => {
  if (work.kind === 'wasm' && !isOld(work.series)) return true;
  if (isFrozen(work)) return false;
  const isFromInput = work.cause.input !== 0;
  const limit = isFromInput ? inputMs : SHORT_TIMER_MS;
  const age = now() - work.ranAt;
  if (work.isRepeat) {
    // A loop may be an animation or a poll that soon ends, so one that input started, or one that
    // is filling the page, gets as long as a timer would.
    const isFillingPage = work.series.grewAt >= work.ranAt - work.delay - 50;
    const endsInTime = work.ranAt + work.delay - work.series.since <= limit;
    const isAwaited =
      endsInTime && (isFillingPage || (isFromInput && !endlessLoops.has(work.signature)));
    // The last of several tries may bring the error whose absence is about to be checked.
    const mayYetFail =
      work.isRetry &&
      inputMs > SHORT_TIMER_MS &&
      (isFromLastInput(work.cause) || work.ranAt - work.family.since <= SHORT_TIMER_MS);
    if (!isAwaited && !mayYetFail) return false;
  }
  switch (work.kind) {
    case 'request':
      return isOwed(work) || age <= longPollMs;
    case 'interval':
      return (
        work.delay <= (isFromInput ? limit : SHORT_INTERVAL_MS) && age <= work.delay + OVERDUE_MS
      );
    case 'timer':
      return work.delay <= limit && age <= work.delay + OVERDUE_MS;
    case 'frame':
      return age <= (isTopFrame ? OVERDUE_MS : 250);
    case 'traversal':
      return age <= TRAVERSAL_MS;
    case 'stream':
      return age <= limit;
    default:
      return age <= longPollMs;
  }
};

/** An answer that the last input is still owed. @param {Work} work */
const isOwed = work => work.kind === 'request' && !work.isRepeat && isFromLastInput(work.cause);

/** @param {Work} work */
function describeWork({ kind, label, delay, site }) {
  if (kind === 'frame') return 'an animation frame';
  if (kind !== 'timer' && kind !== 'interval') return label;
  return `a ${kind === 'interval' ? 'repeating ' : ''}timer of ${Math.round(delay)} ms${site && ` set at ${site}`}`;
}

/** @type {(patience: Patience) => Busy[]} */
export const busyWork = patience =>
  [...pending.values()]
    .filter(work => counts(work, patience))
    .map(work => ({
      key: `${work.cause.id} ${work.signature}`,
      kind: ['request', 'wasm'].includes(work.kind) ? work.kind : 'task',
      what: describeWork(work),
      url: work.kind === 'request' ? work.label.slice(work.label.indexOf(' ') + 1) : undefined,
      owed: isOwed(work),
    }));

/** Whether the last input left a timer of at most `ms`, or a frame callback, to run. @param {number} ms */
export const hasImminentWork = ms =>
  [...pending.values()].some(
    work =>
      isFromLastInput(work.cause) &&
      !work.isRepeat &&
      !isFrozen(work) &&
      ['timer', 'frame'].includes(work.kind) &&
      work.delay <= ms,
  );

/** Whether a one-off timer, of any length and cause, is due within `ms`. @param {number} ms */
export const hasTimerWithin = ms =>
  [...pending.values()].some(
    ({ kind, isRepeat, startedAt, delay }) =>
      kind === 'timer' && !isRepeat && startedAt + delay - now() <= ms,
  );
