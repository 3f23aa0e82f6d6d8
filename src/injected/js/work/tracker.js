// Keeps the list of this document's pending work: timers, requests and other things that have
// started and not ended. Each kind of work has a module in this folder, which reports facts about
// it. Rust decides from those facts how long a step (one action or assertion of a test) waits, by
// the table in `docs/waiting.md`.
//
// Each piece of work has a cause: an input of the test, such as a click or a key press, or the page
// itself (see `cause.js`). Work that the same code starts repeatedly for one cause forms a series,
// which is how loops are recognised. Each repetition is a round. A signature is a key for a kind of
// work that is the same across documents and tests. Rust uses it to remember work that never ended,
// and does not wait for that work again. A hook is Mendwright's wrapper around a browser API, such
// as `setTimeout`, which reports when work starts and ends.
import { now, signalChange } from '../runtime/host.js';
import {
  currentCallback,
  enterCallback,
  guessCause,
  isFromLastInput,
  knownCause,
} from './cause.js';

/** @typedef {import('./cause.js').Cause} Cause */

/**
 * The facts about one piece of work that are sent to Rust. The type `Work` in
 * `src/injected/calls/work.rs` describes the fields.
 * @typedef {object} WorkReport
 * @property {string} id
 * @property {string} kind
 * @property {string} what
 * @property {'lastInput' | 'earlierInput' | 'page'} [cause]
 * @property {string} [url]
 * @property {number} [duration]
 * @property {number} [pause]
 * @property {string} [signature]
 * @property {{ origin: string, title: string }} [app]
 * @property {boolean} [isOnAnsweringChannel]
 * @property {string[]} [channelUrls]
 * @property {number} [sentAt]
 * @property {number} [startedAt] For a timer or an animation: when it began, as `now()`.
 */

/**
 * A hook's report that work has started.
 * @typedef {object} WorkStart
 * @property {string} source The kind of work, such as `timer` or `request`.
 * @property {string} label What the work is, such as a request's method and URL.
 * @property {string} detail What distinguishes the work from other work with the same label.
 * @property {string[]} frames The page's stack, innermost first.
 * @property {number} delay
 * @property {Work | undefined} parent The work whose callback started this work.
 */

/**
 * All the work that the same code has started for one cause.
 * @typedef {object} Series
 * @property {number} since When the first piece of work started.
 * @property {number} rounds How often the work was started. A start within 5 ms of the previous one
 *   is not counted.
 * @property {number} startedAt When the latest piece of work started.
 * @property {boolean} hasRun One of its callbacks has run.
 * @property {number} longest The longest time that one of its requests took.
 * @property {number} grewAt When one of its callbacks last added elements to the page.
 * @property {number} drewAt When one of its callbacks last changed what the page shows.
 * @property {import('./requests.js').TrackedRequest} [request] The last request that the series
 *   made.
 * @property {number} [delay] The length of its last timer.
 * @property {boolean} [isFailureSignalled] Rust has been sent a signal that its last request
 *   failed.
 * @property {boolean} [leadsToRetry] One of its timers has sent a failed request again.
 */

/**
 * Up to this age, a loop may be a short sequence that will end. After that, its rounds are
 * background work: steps do not wait for what they change.
 */
export const LOOP_START_MS = 1500;
/** Work that has recurred for this long is a loop, even if no round was seen to start the next. */
export const LONG_RUNNING_SERIES_MS = 3000;
/**
 * A change to the page at most this long before a loop's next round starts is attributed to the
 * previous round.
 */
export const SAME_ROUND_MS = 50;
const SERIES_KEPT = 2000;
const ENDINGS_KEPT = 200;

/**
 * The pending work, by the id that the hook gave it.
 * @type {Map<number, Work>}
 */
export const pendingWork = new Map();

/**
 * The signatures of the work that has ended since Rust last asked.
 * @type {Set<string>}
 */
const endedSignatures = new Set();

/**
 * Removes the oldest entry of a map or set that has more than `size` entries.
 * @type {(map: Map<any, any> | Set<any>, size: number) => void}
 */
export const dropOldestIfOver = (map, size) => {
  if (map.size > size) map.delete(map.keys().next().value);
};

/**
 * Returns a short, non-cryptographic hash of a text. The descriptions of elements that Mendwright
 * saves contain such hashes of icons, so a new version must give the same hash for the same text.
 * @param {string} text
 */
export function digestOf(text) {
  let [low, high] = [0x811c9dc5, 0x1b873593];
  for (let index = 0; index < text.length; index++) {
    low = Math.imul(low ^ text.charCodeAt(index), 0x01000193);
    high = Math.imul(high ^ low, 0x85ebca6b) ^ (high >>> 13);
  }
  return `${(low >>> 0).toString(36)}-${(high >>> 0).toString(36)}`;
}

/** @param {string} text */
export const withoutLocalPort = text => text.replace(/(localhost|127\.0\.0\.1|\[::1\]):\d+/g, '$1');

/**
 * Masks what differs from one test to the next: ids, times, and the port of a local server.
 * @param {string} text
 */
export const withoutIds = text =>
  withoutLocalPort(text).replace(/\d*\.\d{4,}|[\w-]{7,}/g, word => (/\d/.test(word) ? '#' : word));

/**
 * Returns a key for a kind of work that is the same in other documents and tests.
 * @param {string} text
 */
export const signatureOf = text => digestOf(withoutIds(text));

/**
 * Notes that work with this signature has ended. Rust may have remembered such work as never
 * ending, and will wait for it again once it has been told.
 * @param {string | undefined} signature
 */
export function noteEnded(signature) {
  if (signature) endedSignatures.add(signature);
  dropOldestIfOver(endedSignatures, ENDINGS_KEPT);
}

/** Returns the signatures that `noteEnded` has collected, and forgets them. */
export function takeEndedSignatures() {
  const ended = [...endedSignatures];
  endedSignatures.clear();
  return ended;
}

/**
 * Adds a piece of work that is starting to the series that `cause` has under `seriesKey`, and
 * returns the series. Creates the series if needed.
 * @type {(cause: Cause, seriesKey: string) => Series}
 */
export const joinSeries = (cause, seriesKey) => {
  const time = now();
  const series = cause.series.get(seriesKey) ?? {
    since: time,
    rounds: 0,
    startedAt: -Infinity,
    hasRun: false,
    longest: 0,
    grewAt: -Infinity,
    drewAt: -Infinity,
  };
  if (time - series.startedAt > 5) series.rounds++;
  series.startedAt = time;
  // Insert the entry again, so that the least recently used series is the first to be dropped.
  cause.series.delete(seriesKey);
  cause.series.set(seriesKey, series);
  dropOldestIfOver(cause.series, SERIES_KEPT);
  return series;
};

/**
 * Whether the series has recurred often enough, and for long enough, to be a loop.
 * @param {Series} series
 */
export const isLongRunningSeries = series =>
  series.rounds > 4 && now() - series.since > LONG_RUNNING_SERIES_MS;

/**
 * Returns the cause of work that is starting: the cause of the running code if that is certain, or
 * else the cause of `parent`, or else a guess.
 * @type {(parent: Work | undefined, seriesKey: string) => Cause}
 */
export const causeOfNewWork = (parent, seriesKey) =>
  knownCause() ?? parent?.cause ?? guessCause(seriesKey);

/**
 * Returns the work whose callback is running. If there is none, returns the pending work with the
 * id `handledId`, whose event (such as a request's `load`) a hook saw the page handling.
 * @param {number} handledId
 */
export const parentWork = handledId => currentCallback()?.work ?? pendingWork.get(handledId);

/**
 * Returns the name that Rust knows a cause by.
 * @type {(cause: Cause) => WorkReport['cause']}
 */
export const causeName = cause => {
  if (cause.input === 0) return 'page';
  return isFromLastInput(cause) ? 'lastInput' : 'earlierInput';
};

/**
 * Returns the absolute form of a URL that the page gave, or `undefined` if it is empty or invalid.
 * @param {string} url
 */
export const absoluteUrl = url => (url && URL.parse(url, document.baseURI)?.href) || undefined;

/** One timer, request or task. Each kind of work has a subclass. */
export class Work {
  /** Whether this work is a later round of a loop. */
  isRepeat = false;
  startedAt = now();

  /**
   * @param {WorkStart} start
   * @param {string} seriesKey A key that is the same whenever the same code starts this work.
   * @param {Cause} cause
   */
  constructor({ source, label, parent }, seriesKey, cause = causeOfNewWork(parent, seriesKey)) {
    this.source = source;
    this.label = label;
    this.seriesKey = seriesKey;
    this.cause = cause;
    this.series = joinSeries(cause, seriesKey);
  }

  /** Whether the page started this work by itself, rather than because of an input. */
  get isStartedByPage() {
    return this.cause.input === 0;
  }

  /**
   * Whether this work is a later round of a loop that seems to run all the time, so that steps do
   * not wait for what it changes. That is a loop older than `LOOP_START_MS`, or one that the page
   * started by itself and whose previous round added no elements.
   */
  get isBackground() {
    if (!this.isRepeat) return false;
    return (
      now() - this.series.since > LOOP_START_MS || (this.isStartedByPage && !this.isAddingElements)
    );
  }

  /** Whether the previous round of this work's loop added elements to the page. */
  get isAddingElements() {
    return this.series.grewAt >= this.startedAt - SAME_ROUND_MS;
  }

  /**
   * Called just before the page's callback for this work runs. Returns true if that ends the work.
   * @param {unknown} [outcome]
   */
  run(outcome) {
    void outcome;
    enterCallback({
      cause: this.cause,
      work: this,
      effects: this.series,
      isBackground: this.isBackground,
    });
    this.series.hasRun = true;
    return true;
  }

  /** Called once the work has been removed from the list of pending work. */
  end() {}

  /**
   * Describes the work to Rust. An empty list means that there is nothing to wait for.
   * @returns {WorkReport[]}
   */
  report() {
    return [];
  }

  /** The fields that most reports share. */
  get facts() {
    return {
      id: `${this.cause.id} ${digestOf(this.seriesKey)}`,
      cause: causeName(this.cause),
      what: this.label,
      duration: now() - this.startedAt,
    };
  }
}

/**
 * Handles a hook's report that the page's callback for some work is about to run.
 * @type {(id: number, outcome: unknown) => void}
 */
export function runWork(id, outcome) {
  if (pendingWork.get(id)?.run(outcome)) endWork(id);
}

/**
 * Removes work from `pendingWork`, and wakes a waiting step unless the work's `isBackground` is
 * true.
 * @param {number} id
 */
export function endWork(id) {
  const work = pendingWork.get(id);
  if (!work) return;
  pendingWork.delete(id);
  work.end();
  if (!work.isBackground) signalChange();
}
