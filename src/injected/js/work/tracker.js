// The list of this document's pending work. The other modules of this folder each follow one source
// of work and report facts about it. How long a step waits for it is decided in Rust, by the table in
// `docs/waiting.md`.
import { currentTurn, enter, guessCause, isFromLastInput, knownCause } from '../cause.js';
import { changed, now } from '../host.js';

/** @typedef {import('../cause.js').Cause} Cause */

/**
 * What Rust is told of one piece of work. `driver/work.rs` describes the fields.
 * @typedef {object} Report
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
 * What a hook says of work that has started, with the work whose callback started it.
 * @typedef {object} Start
 * @property {string} source
 * @property {string} label
 * @property {string} detail
 * @property {string[]} frames The page's stack, innermost first.
 * @property {number} delay
 * @property {Work | undefined} parent
 */

/**
 * Work that the same code has started for one cause. It is how a loop is told from a one-off.
 * @typedef {object} Series
 * @property {number} since
 * @property {number} rounds How often it was started, counting a batch as one.
 * @property {number} startedAt
 * @property {boolean} hasRun
 * @property {number} longest The longest time that one of its requests took.
 * @property {number} grewAt When one of its callbacks last added elements to the page.
 * @property {number} drewAt When one of its callbacks last changed what the page shows.
 * @property {import('./requests.js').TrackedRequest} [request] The last request that it made.
 * @property {number} [delay] The length of its last timer.
 * @property {boolean} [isFailureSignalled] Rust has been told that its last request failed.
 * @property {boolean} [leadsToRetry] One of its timers has sent a failed request again.
 */

/** For this long a loop may be a short sequence. After that, its rounds are background work. */
export const LOOP_START_MS = 1500;
/** Work that has recurred for this long is a loop, though no round was seen to start the next. */
export const SERIES_OLD_MS = 3000;
/** A callback changes the page and starts its loop's next round within this time. */
export const SAME_ROUND_MS = 50;
const SERIES_KEPT = 2000;
const ENDINGS_KEPT = 200;

/** @type {Map<number, Work>} By the id that the hook gave it. */
export const pendingWork = new Map();

/** @type {Set<string>} The signatures of work that has ended since Rust last asked. */
const endedSignatures = new Set();

/** Makes room in a map by forgetting its oldest entry. @type {(map: Map<any, any> | Set<any>, size: number) => void} */
export const keepNewest = (map, size) => {
  if (map.size > size) map.delete(map.keys().next().value);
};

/** A short stand-in for a long text. @param {string} text */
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

/** Masks what differs from one test to the next: ids, times, and the port of a local server. @param {string} text */
export const withoutIds = text =>
  withoutLocalPort(text).replace(/\d*\.\d{4,}|[\w-]{7,}/g, word => (/\d/.test(word) ? '#' : word));

/** A name for a kind of work that is the same in other documents and tests. @param {string} text */
export const signatureOf = text => digestOf(withoutIds(text));

/** Notes that work with this signature is not endless. @param {string | undefined} signature */
export function noteEnded(signature) {
  if (signature) endedSignatures.add(signature);
  keepNewest(endedSignatures, ENDINGS_KEPT);
}

export function takeEndedSignatures() {
  const ended = [...endedSignatures];
  endedSignatures.clear();
  return ended;
}

/** @type {(cause: Cause, seriesKey: string) => Series} */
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
  // Set anew, so that the series to be forgotten first is the one that was used longest ago.
  cause.series.delete(seriesKey);
  cause.series.set(seriesKey, series);
  keepNewest(cause.series, SERIES_KEPT);
  return series;
};

/** @param {Series} series */
export const isOldSeries = series => series.rounds > 4 && now() - series.since > SERIES_OLD_MS;

/** @type {(parent: Work | undefined, seriesKey: string) => Cause} */
export const causeOfNewWork = (parent, seriesKey) =>
  knownCause() ?? parent?.cause ?? guessCause(seriesKey);

/** The work whose callback or event handler is running. @param {number} handledId */
export const parentWork = handledId => currentTurn()?.work ?? pendingWork.get(handledId);

/** @type {(cause: Cause) => Report['cause']} */
export const causeName = cause => {
  if (cause.input === 0) return 'page';
  return isFromLastInput(cause) ? 'lastInput' : 'earlierInput';
};

/** The absolute form of a URL that the page gave, if it is one. @param {string} url */
export const absoluteUrl = url => (url && URL.parse(url, document.baseURI)?.href) || undefined;

/** One timer, request or task. Each source of work has a subclass. */
export class Work {
  /** It is a later round of a loop. */
  isRepeat = false;
  startedAt = now();

  /**
   * @param {Start} start
   * @param {string} seriesKey The same for work that the same code starts again.
   * @param {Cause} cause
   */
  constructor({ source, label, parent }, seriesKey, cause = causeOfNewWork(parent, seriesKey)) {
    this.source = source;
    this.label = label;
    this.seriesKey = seriesKey;
    this.cause = cause;
    this.series = joinSeries(cause, seriesKey);
  }

  /** No input has started it. */
  get isStartedByPage() {
    return this.cause.input === 0;
  }

  get isBackground() {
    if (!this.isRepeat) return false;
    return (
      now() - this.series.since > LOOP_START_MS || (this.isStartedByPage && !this.isAddingElements)
    );
  }

  /** Whether the last round of its loop added elements to the page. */
  get isAddingElements() {
    return this.series.grewAt >= this.startedAt - SAME_ROUND_MS;
  }

  /** Its callback is about to run. Returns whether that ends it. @param {unknown} [outcome] */
  run(outcome) {
    void outcome;
    enter({ cause: this.cause, work: this, effects: this.series, isBackground: this.isBackground });
    this.series.hasRun = true;
    return true;
  }

  /** It has left the list of pending work. */
  end() {}

  /** @returns {Report[]} */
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

/** @type {(id: number, outcome: unknown) => void} */
export function runWork(id, outcome) {
  if (pendingWork.get(id)?.run(outcome)) endWork(id);
}

/** @param {number} id */
export function endWork(id) {
  const work = pendingWork.get(id);
  if (!work) return;
  pendingWork.delete(id);
  work.end();
  if (!work.isBackground) changed();
}
