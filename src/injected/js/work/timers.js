// Tracks timers and animation frame callbacks, and classifies each. A timer that the page has set
// by itself and that repeats is a "poll" if it makes requests, and otherwise a "clock". A repeating
// timer is a "loop" instead if the test caused it or if it is adding elements. The other classes
// are a one-off timer, the first tick of the page's own interval, and the pause before a retry.
// Rust decides from the class how long actions and assertions wait for the timer.
//
// The "cause" of work is either an input of the test, such as a click, or the page by itself. A
// "series" is all the work that the same code starts for one cause, and each start is a "round". A
// "signature" is a key by which Rust remembers that a kind of work never ends, so as not to wait
// for it again.
import { isTopFrame, now, signalChange } from '../runtime/host.js';
import { startedWithToast } from '../settle/toasts.js';
import { enterInput, isBeforeLastInput, isFromLastInput } from './cause.js';
import {
  isLongRunningSeries,
  noteEnded,
  pendingWork,
  SAME_ROUND_MS,
  signatureOf,
  Work,
} from './tracker.js';

/**
 * A callback that is this late is taken never to come, as in an iframe that the browser has paused.
 */
const OVERDUE_MS = 2000;
/** Like `OVERDUE_MS`, for an animation frame callback in an iframe. */
const SUBFRAME_OVERDUE_MS = 250;
/**
 * A timer is "much longer" than the previous one of its series if its delay is more than twice the
 * previous delay plus this.
 */
const MUCH_LONGER_MS = 200;
/**
 * If a timer of the class "clock" repeats at least this often, its next run might handle work that
 * an input has queued.
 */
const QUICK_LOOP_MS = 250;
/**
 * A timer that follows a failed request and is longer than this is taken to be for clearing a cache
 * and not for a retry, unless an earlier timer of its series has sent a request again.
 */
const LONGEST_FIRST_RETRY_MS = 30_000;

/**
 * The state of the test's fake clock: `running`, `paused`, or `driven` while the test advances it.
 */
let clockState = 'running';

export const isClockDriven = () => clockState === 'driven';

/**
 * Stores the state that the fake clock has reported, and wakes any action or assertion that is
 * waiting for the page.
 * @param {string} state
 */
export function noteClock(state) {
  const hasResumed = state === 'running' && clockState !== 'running';
  clockState = state;
  // The time for which the clock stood still must not make a timer look overdue.
  for (const timer of hasResumed ? pendingTimers() : [])
    if (timer.isOnFakeClock) timer.startedAt = now();
  signalChange();
}

/** One pending timeout, interval, or animation frame or idle callback. */
export class Timer extends Work {
  /** For an interval, how often it has fired. */
  ticks = 0;

  /** @param {import('./tracker.js').WorkStart} start */
  constructor(start) {
    const { source, label, detail, frames, delay, parent } = start;
    // Every promise's `resolve` has the same source text, so such callbacks are distinguished by
    // the whole stack.
    const callers = detail.includes('[native code]')
      ? frames.filter(frame => !frame.includes(' async ')).join()
      : frames[0];
    super(start, `${source} ${label} ${detail} ${callers}`);
    this.delay = Math.max(delay || 0, 0);
    this.isOnFakeClock = label === 'clock';
    /** The file and line where the page's code set the timer. */
    this.site = frames[0]?.match(/([^/(\s]+:\d+):\d+\)?$/)?.[1] ?? '';
    /** The request whose response handler set the timer. */
    this.afterRequest =
      parent?.source === 'request'
        ? /** @type {import('./requests.js').TrackedRequest} */ (parent)
        : undefined;
    // One line of a helper may set timers for several purposes. So a timer does not count as a
    // repeat if it follows a request that is made for the first time, or if it is in one of the
    // first five rounds and much longer than the previous one. In a series that has gone on for
    // many rounds and several seconds, every timer counts as a repeat.
    const { hasRun, rounds, delay: previousDelay = 0 } = this.series;
    const isMuchLonger = this.delay > previousDelay * 2 + MUCH_LONGER_MS && rounds <= 5;
    const isLoop = hasRun && this.afterRequest?.series.rounds !== 1 && !isMuchLonger;
    this.series.delay = this.delay;
    this.isRepeat = isLoop || isLongRunningSeries(this.series);
  }

  /** Whether the timer is on a fake clock that is not running by itself. */
  get isFrozen() {
    return this.isOnFakeClock && clockState !== 'running';
  }

  /**
   * Notes that the timer's callback has made a request.
   * @param {import('./requests.js').TrackedRequest} request
   */
  noteRequest(request) {
    // Rust may have remembered this interval as a clock, which never ends. Now that it has made a
    // request, tell Rust to forget its signature, so that it is judged afresh as a poll.
    if (this.ticks > 1 && !this.series.request) noteEnded(signatureOf(this.seriesKey));
    this.series.request = request;
    this.series.leadsToRetry ||= request.isRetry;
  }

  get isOverdue() {
    const allowed = this.source === 'frame' && !isTopFrame ? SUBFRAME_OVERDUE_MS : OVERDUE_MS;
    return now() - this.startedAt > this.delay + allowed;
  }

  get isAddingElements() {
    return this.series.grewAt >= this.startedAt - this.delay - SAME_ROUND_MS;
  }

  /**
   * The latest request that a callback of this timer's series has made, or else the request whose
   * response handler has set this timer.
   */
  get request() {
    return this.series.request ?? this.afterRequest;
  }

  /**
   * Whether the timer is the pause before a failed request is sent again. The timer that removes an
   * error message also follows a failure. So until the series has been seen to retry, a timer
   * counts only if no such message (a toast) appeared with it, and if it is not too long.
   */
  get isRetry() {
    if (this.series.leadsToRetry) return this.series.request?.mayBeRetried ?? false;
    return (
      this.afterRequest?.mayBeRetried === true &&
      this.delay <= LONGEST_FIRST_RETRY_MS &&
      !startedWithToast(this.startedAt)
    );
  }

  run() {
    const isFrozen = this.isFrozen;
    super.run();
    // Work that the test starts by advancing the clock is attributed to the test, like the effects
    // of a click.
    if (isFrozen) enterInput();
    if (this.source !== 'interval') return true;
    this.isRepeat = true;
    this.ticks++;
    this.startedAt = now();
    return false;
  }

  get kind() {
    if (this.isRetry) return 'retry';
    if (!this.isRepeat)
      return this.source === 'interval' && this.isStartedByPage ? 'firstTick' : 'timer';
    if (!this.isStartedByPage || this.isAddingElements) return 'loop';
    return this.request ? 'poll' : 'clock';
  }

  get description() {
    if (this.source === 'frame') return 'an animation frame';
    const timer = this.source === 'interval' ? 'repeating timer' : 'timer';
    return `a ${timer} of ${Math.round(this.delay)} ms${this.site && ` set at ${this.site}`}`;
  }

  report() {
    const { kind, delay, request } = this;
    if (this.isFrozen || this.isOverdue) return [];
    // A fast timer of the class "clock" (unrelated to the fake clock) that has not run since the
    // last input may be about to send what that input queued.
    if (
      kind === 'clock' &&
      this.source !== 'frame' &&
      delay <= QUICK_LOOP_MS &&
      isBeforeLastInput(this.startedAt)
    )
      return [{ id: this.facts.id, kind: 'recentActivity', what: this.description }];
    // Apart from the case above, a clock is reported only if it is an interval. From that report
    // Rust learns that the interval never ends, and stops waiting for the first tick of intervals
    // with its signature.
    if (kind === 'clock' && this.source !== 'interval') return [];
    const isOneOff = kind === 'timer' || kind === 'firstTick';
    // Rust may remember these as never ending: the page's own timers, except retries, and an
    // input's loops that make no requests.
    const isRemembered = this.isStartedByPage ? kind !== 'retry' : kind === 'loop' && !request;
    return [
      {
        ...this.facts,
        kind,
        what: kind === 'retry' ? `a retry of ${request?.label}` : this.description,
        url: isOneOff ? undefined : request?.url,
        duration: this.isRepeat ? this.startedAt + delay - this.series.since : delay,
        pause: this.startedAt + delay - now(),
        startedAt: this.startedAt,
        signature: isRemembered ? signatureOf(this.seriesKey) : undefined,
      },
    ];
  }
}

const pendingTimers = () => [...pendingWork.values()].filter(work => work instanceof Timer);

/**
 * Whether the last input has caused a frame callback, or a timeout of at most `ms`, that has yet to
 * run. Repeats do not count, nor do timers on a fake clock that is not running by itself.
 * @param {number} ms
 */
export const hasImminentWork = ms =>
  pendingWork.size > 0 &&
  pendingTimers().some(
    timer =>
      isFromLastInput(timer.cause) &&
      !timer.isRepeat &&
      !timer.isFrozen &&
      timer.source !== 'interval' &&
      timer.delay <= ms,
  );

/** Whether a one-off timer, of any length and cause, is due within `ms`. @param {number} ms */
export const hasTimerWithin = ms =>
  pendingTimers().some(
    ({ source, isRepeat, startedAt, delay }) =>
      source === 'timer' && !isRepeat && startedAt + delay - now() <= ms,
  );
