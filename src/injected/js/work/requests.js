// Tracks `fetch` and XHR requests until their responses have been read, and distinguishes a one-off
// request from a poll and from a retry. A test's actions and assertions wait for these requests.
//
// The "cause" of work is either an input of the test, such as a click, or the page by itself. A
// "series" is all the work that the same code starts for one cause, and each start is a "round". A
// "signature" is a key by which Rust remembers that a kind of work never ends, so as not to wait
// for it again. The "hook" is our wrapper around `fetch` or XHR, which reports each request.
import { now, parametersOf, signal } from '../runtime/host.js';
import { noteFailedRequest } from '../settle/progress.js';
import { signalReactionToFailure } from '../settle/visible-changes.js';
import { isFromLastInput } from './cause.js';
import { awaitPush, notePollAnswered, openChannelUrls } from './messages.js';
import { isClockDriven, Timer } from './timers.js';
import {
  digestOf,
  isLongRunningSeries,
  joinSeries,
  LONG_RUNNING_SERIES_MS,
  noteEnded,
  pendingWork,
  signatureOf,
  withoutLocalPort,
  Work,
} from './tracker.js';
import { reportStartup, startupKindOf } from './webassembly.js';

/**
 * A request that the page starts by itself, and that stays open this long, may be a long poll: the
 * server holds back the response until it has news for the page.
 */
const PUSH_POLL_MS = 1000;

/**
 * What the hook reports for a body such as a file. Two requests with such bodies cannot be
 * compared.
 */
const UNREADABLE_BODY = '[not text]';

/**
 * Splits a request's label. The `address` in the result is the method and the URL without the
 * values of its parameters.
 * @param {string} label A method and a URL as the page gave it.
 */
function parseRequest(label) {
  const space = label.indexOf(' ');
  const method = label.slice(0, space).toUpperCase();
  const url = URL.parse(label.slice(space + 1), document.baseURI);
  if (!url) return { method, url: label.slice(space + 1), origin: '', address: label };
  url.hash = '';
  const address = `${method} ${url.origin}${url.pathname}?${parametersOf(url).map(([name]) => name)}`;
  return { method, url: url.href, origin: url.origin, address };
}

/**
 * Masks the timestamps and random numbers that pages add only to defeat a cache.
 * @param {string} text
 */
const withoutCacheBusters = text => text.replace(/\d*\.\d{4,}|\d{7,}/g, '#');

/**
 * Whether a service worker handles this document's requests. The origin is tested first, because
 * reading `navigator.serviceWorker` throws in a sandboxed frame, whose origin is `null`.
 */
const isControlledByServiceWorker = () =>
  origin !== 'null' && !!navigator.serviceWorker?.controller;

/**
 * Whether a retry could succeed after this status. A status of 0 stands for no response.
 * @param {number} status
 */
const isTemporaryFailure = status => [0, 408, 425, 429].includes(status) || status >= 500;

let requestsStarted = 0;

/** One `fetch` or XHR request, from its start until its body has been read. */
export class TrackedRequest extends Work {
  number = ++requestsStarted;
  hasFailed = false;
  /** The request has failed in a way that pages usually retry. */
  mayBeRetried = false;
  /** When the response's status arrived. */
  answeredAt = Infinity;
  isReadingBody = false;

  /** @param {import('./tracker.js').WorkStart} start */
  constructor(start) {
    const { method, url, origin, address } = parseRequest(start.label);
    const label = `${method} ${url}`;
    super({ ...start, source: 'request', label }, withoutCacheBusters(`${label} ${start.detail}`));
    this.method = method;
    this.url = url;
    this.origin = origin;
    this.address = address;
    this.frames = start.frames;
    /** The series of requests with the same method and path, whatever their parameters' values. */
    this.sameAddress = joinSeries(this.cause, address);
    const previous = this.sameAddress.request;
    const { parent } = start;
    this.isRetry =
      previous?.mayBeRetried === true && (parent instanceof Timer || parent === previous);
    this.isRetryAfterPause = this.isRetry && parent instanceof Timer;
    this.sameAddress.request = this;
    if (parent instanceof Timer) parent.noteRequest(this);
    const wasLongPoll =
      (this.isStartedByPage ? this.sameAddress : this.series).longest > LONG_RUNNING_SERIES_MS;
    const repeats = this.series.rounds > 2 || wasLongPoll || isLongRunningSeries(this.sameAddress);
    // A repeated request is a poll, unless it is a retry or an upload that an input has caused, or
    // the test is advancing its fake clock.
    const isInputRetryOrUpload =
      !this.isStartedByPage && (this.isRetry || start.detail === UNREADABLE_BODY);
    this.isRepeat = repeats && !isInputRetryOrUpload && !isClockDriven();
    /**
     * Whether the page made this request on receiving something that a WebAssembly app needs at
     * startup.
     * @type {boolean}
     */
    this.followsStartup = parent instanceof TrackedRequest && startupKindOf(parent) !== undefined;
    if (isFromLastInput(this.cause) && !this.isRepeat && !this.isRetry) signal(`caused ${label}`);
  }

  /**
   * The key by which Rust remembers that this request never ends. It depends on the code that makes
   * the request. A request that an input has caused has no key, and neither has a retry.
   */
  get signature() {
    if (!this.isStartedByPage || this.isRetry) return undefined;
    const stage = this.isRepeat ? 'poll' : this.isReadingBody ? 'body' : 'request';
    // `signatureOf` masks ids, so the address is not passed through it: a path with another id
    // names another resource, which may not be as slow.
    const rest = signatureOf(`${this.seriesKey} ${this.frames}`);
    return digestOf(`${stage} ${withoutLocalPort(this.address)} ${rest}`);
  }

  /** @param {unknown} outcome A status, `failed` or `aborted`; nothing once the body is read. */
  run(outcome) {
    if (outcome === 'failed') this.noteStatus(0);
    else if (outcome === 'aborted') this.signalOutcome(true);
    else if (typeof outcome === 'number') this.noteStatus(outcome);
    return super.run();
  }

  /**
   * Stores the response's status, and reports a failure or a recovery. If a request that an input
   * has caused succeeds, this may start a wait for a result that the server sends separately. If a
   * long poll succeeds, its response may be the result that such a wait is for.
   * @param {number} status 0 if the request broke off.
   */
  noteStatus(status) {
    const hasFailed = status === 0 || status >= 400;
    if (this.answeredAt < Infinity && hasFailed === this.hasFailed) return;
    this.hasFailed = hasFailed;
    this.mayBeRetried = isTemporaryFailure(status);
    this.answeredAt = now();
    if (hasFailed) noteFailedRequest();
    this.signalOutcome(hasFailed);
    if (hasFailed) return;
    if (this.isStartedByPage && this.isHeldOpen) notePollAnswered();
    if (!this.isStartedByPage && !this.isRepeat) this.awaitPushedResult(status);
  }

  /**
   * Tells Rust at once that a request of the last input has failed, or has succeeded after a
   * failure. Rust needs these messages in order with the replies to its own calls, to know which
   * assertions came before a failure.
   * @param {boolean} hasFailed
   */
  signalOutcome(hasFailed) {
    // A success is a recovery only if it repeats the failed request, and so is in the same series,
    // or is a retry that a timer has started. The same address is not enough: GraphQL sends every
    // operation to one URL, so the success may only be a reload of the data.
    const isRecovery = this.series.isFailureSignalled || this.isRetryAfterPause;
    if (!isFromLastInput(this.cause) || !(hasFailed || isRecovery)) return;
    this.series.isFailureSignalled = hasFailed;
    signal(`${hasFailed ? 'failed' : 'recovered'} ${this.label}`);
    if (hasFailed) signalReactionToFailure();
  }

  /** Whether the request has been open long enough to be a long poll. */
  get isHeldOpen() {
    return now() - this.startedAt > PUSH_POLL_MS;
  }

  /**
   * Starts a wait for a result that the server sends separately from the response, where that is
   * likely. A server that has accepted a command (status 202, or any method but GET) may send its
   * result on a channel: a socket, stream or long poll that is already open.
   * @param {number} status
   */
  awaitPushedResult(status) {
    const isAccepted = status === 202;
    if (!isAccepted && this.method === 'GET') return;
    const ofPage = [...pendingWork.values()].filter(work => work.isStartedByPage);
    const longPolls = ofPage
      .filter(work => work instanceof TrackedRequest)
      .filter(work => work.origin === this.origin)
      .filter(work => isAccepted || work.isHeldOpen || work.sameAddress.longest > PUSH_POLL_MS);
    const channelUrls = [...openChannelUrls(), ...longPolls.map(({ url }) => url)];
    // A request to another site, such as one for analytics, is unlikely to have a result on the
    // app's own channels. So unless the status is 202, a wait starts only for a request to the
    // page's own origin, or to a host to which a channel is open.
    const isOfApp =
      this.origin === location.origin ||
      channelUrls.some(url => url.includes(this.origin.replace(/^\w+/, '')));
    if (!isAccepted) {
      if (isOfApp && channelUrls.length > 0) awaitPush(this, { isOptional: true, channelUrls });
      return;
    }
    const hasPoll = ofPage.some(
      work => work instanceof Timer && work.request?.origin === this.origin,
    );
    const mayComeByPoll = hasPoll || (isOfApp && isControlledByServiceWorker());
    if (mayComeByPoll || channelUrls.length > 0)
      awaitPush(this, { isOptional: false, mayComeByPoll });
  }

  end() {
    for (const series of [this.series, this.sameAddress])
      series.longest = Math.max(series.longest, now() - this.startedAt);
    if (!this.isRepeat) noteEnded(this.signature);
  }

  report() {
    const facts = { ...this.facts, url: this.url, signature: this.signature };
    if (this.isRepeat) {
      const kind = this.isStartedByPage && !this.isAddingElements ? 'poll' : 'loop';
      return [{ ...facts, kind, duration: now() - this.series.since }];
    }
    const request = { ...facts, id: `request ${this.number}`, kind: 'request' };
    return [request, ...reportStartup(this, request)];
  }
}

/**
 * Returns the work for reading a response body. That is the request itself if the request is known,
 * and otherwise a new `TrackedRequest`.
 * @param {import('./tracker.js').WorkStart} start
 */
export function startReadingBody(start) {
  const request = start.parent instanceof TrackedRequest ? start.parent : new TrackedRequest(start);
  request.isReadingBody = true;
  return request;
}

/**
 * Handles a hook's report of an XHR's status.
 * @type {(id: number, status: number | 'aborted') => void}
 */
export function noteRequestStatus(id, status) {
  const work = pendingWork.get(id);
  if (!(work instanceof TrackedRequest)) return;
  if (status === 'aborted') work.signalOutcome(true);
  else work.noteStatus(status);
}
