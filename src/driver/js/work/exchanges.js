// One message with its answers, and the evidence of whether more answers are to come.
import { now } from '../host.js';
import { hasVisiblyChangedSince, showsProgressSince } from './signs.js';
import { causeName, digestOf, noteEnded, signatureOf, withoutIds } from './tracker.js';

/** @typedef {import('./messages.js').Shape} Shape */
/** @typedef {import('./tracker.js').Report} Report */

/** An answer in this many messages is a stream, whose end cannot be told from a pause. */
const STREAM_MESSAGES = 3;
const ANSWERS_KEPT = 20;
/** A message that comes this long after a complete answer is no part of it. */
const ANSWER_OVER_MS = 5000;
/** The browser rounds the date differently in each thread. */
const DATE_ROUNDING_MS = 2;
const SHORT_BINARY = /^binary (\d|1[0-6]) .?/s;

/** What is left of a message without its counters, times and ids. @param {string} sample */
export function shapeOf(sample) {
  if (sample.startsWith('text')) return withoutIds(sample).replace(/\d+/g, '#');
  return sample.match(SHORT_BINARY)?.[0] ?? sample;
}

/** @type {WeakMap<object, number>} */
const targetNumbers = new WeakMap();
let exchangesStarted = 0;

export class Exchange {
  id = `exchange ${++exchangesStarted}`;
  sentAt = now();
  /** @type {{ shape: Shape, sample: string, at: number }[]} */
  received = [];
  /** It has nothing more to report. */
  isOver = false;

  /**
   * It is the opening of a `channel`, or a message on it with this `sample`, or the wait for the
   * result of a `request` on any channel.
   * @param {object} facts
   * @param {import('../cause.js').Cause} facts.cause
   * @param {import('./tracker.js').Series} facts.series
   * @param {import('./messages.js').Channel} [facts.channel]
   * @param {string} [facts.sample]
   * @param {number} [facts.sentAtDate] As `Date.now()`, which workers share.
   * @param {import('./requests.js').TrackedRequest} [facts.request]
   * @param {boolean} [facts.isAccepted]
   */
  constructor({ cause, series, channel, sample, sentAtDate, request, isAccepted = true }) {
    this.cause = cause;
    this.channel = channel;
    this.request = request;
    this.sample = sample;
    this.sentAtDate = (sentAtDate ?? Date.now()) - DATE_ROUNDING_MS;
    this.isAccepted = isAccepted;
    this.isOpening = channel !== undefined && sample === undefined;
    this.url = channel?.url ?? request?.url;
    /** A message that is sent again and again counts from the first time. */
    this.since = series.rounds > 2 ? series.since : this.sentAt;
    if (cause.target && !targetNumbers.has(cause.target))
      targetNumbers.set(cause.target, exchangesStarted);
  }

  /** A message that was taken for an answer is dropped once it has turned out to be a heartbeat. */
  get answers() {
    const isToWorker = this.channel?.isToServer === false;
    return this.received.filter(({ shape }) => isToWorker || !shape.isHeartbeat);
  }

  get isAnswered() {
    return this.answers.length > 0;
  }

  /** @type {(shape: Shape, sample: string, at?: number) => void} */
  addAnswer(shape, sample, at = now()) {
    // The message that seemed to end the stream did not.
    if (this.answers.length >= STREAM_MESSAGES) noteEnded(this.endSignature);
    if (this.received.push({ shape, sample, at }) > ANSWERS_KEPT) this.received.splice(1, 1);
  }

  /** The kind of message, by which Rust remembers that it gets no answer. */
  get signature() {
    const { sample = '', cause, request, url } = this;
    if (request) return signatureOf(`result of ${request.code}`);
    if (sample.startsWith('blob')) return undefined;
    const shape = sample.startsWith('text') ? shapeOf(sample) : sample;
    // Two buttons may send commands that differ only in a number.
    const target = shape !== sample && cause.target ? targetNumbers.get(cause.target) : '';
    return digestOf(`${this.channel?.type} ${withoutIds(url ?? '')} ${shape} ${target}`);
  }

  /** The last message of a stream, by which Rust remembers that nothing follows it. */
  get endSignature() {
    const sample = this.answers.at(-1)?.sample ?? '';
    return sample.startsWith('blob') || !sample ? undefined : digestOf(`${this.url} ${sample}`);
  }

  /** Whether something that looks like a heartbeat has brought news, and so may have been the answer. */
  get mayHaveHiddenAnswer() {
    const shapes = [...(this.channel?.shapes.values() ?? [])];
    return shapes.some(({ variedAt, drewAt }) => variedAt > this.sentAt && drewAt > this.sentAt);
  }

  finish() {
    noteEnded(this.signature);
  }

  get description() {
    const { channel, url } = this;
    if (!channel) return `the result of ${this.request?.label} to be pushed`;
    if (channel.type === 'broadcast') return 'an answer to a broadcast';
    if (channel.type === 'worker') return url ? `the worker ${url}` : 'an answer on a message port';
    if (channel.type === 'events') return `the event stream ${url}`;
    return this.isOpening ? `the socket ${url}` : `an answer on ${url ?? 'a data channel'}`;
  }

  /** @returns {Report[]} */
  report() {
    const { channel, answers, isOpening } = this;
    const isOwn = this.cause.input === 0;
    const facts = {
      id: this.id,
      cause: causeName(this.cause),
      what: this.description,
      url: this.url,
      duration: now() - this.since,
      signature: this.signature,
    };
    if (answers.length > 0 && !isOwn) this.finish();
    if (channel && !channel.isToServer) {
      const job = { ...facts, sentAt: this.sentAtDate };
      if (isOpening || answers.length > 0)
        return [{ ...job, kind: 'workerJob', signature: isOwn ? facts.signature : undefined }];
      return [{ ...job, kind: channel.type === 'broadcast' ? 'broadcast' : 'message' }];
    }
    if (isOpening && !isOwn) return [{ ...facts, kind: 'stream', signature: undefined }];
    if (answers.length > 0) return this.reportAnswered(facts);
    // A response that the page has shown needs no push, unless the server said that one would come.
    this.isOver = !this.isAccepted && hasVisiblyChangedSince(this.sentAt);
    const signature = !isOwn && this.mayHaveHiddenAnswer ? undefined : facts.signature;
    return this.isOver ? [] : [{ ...facts, kind: 'message', signature }];
  }

  /**
   * An answer is taken to be complete if the page has drawn it, shows no sign of progress, and has
   * not had it in many parts.
   * @param {Omit<Report, 'kind'>} facts
   * @returns {Report[]}
   */
  reportAnswered(facts) {
    const { answers } = this;
    const isOwn = this.cause.input === 0;
    const lastAt = answers[answers.length - 1].at;
    const isStream = answers.length >= STREAM_MESSAGES;
    const isComplete =
      this.channel?.type !== 'events' &&
      !isStream &&
      hasVisiblyChangedSince(answers[0].at) &&
      !showsProgressSince(this.sentAt);
    const what = `more messages on ${this.channel?.url ?? 'an open channel'}`;
    const quiet = now() - lastAt;
    const pause = {
      id: `${this.id} quiet`,
      kind: 'answered',
      cause: facts.cause,
      what,
      url: this.url,
      duration: quiet,
    };
    if (isComplete) {
      this.finish();
      this.isOver = quiet > ANSWER_OVER_MS;
      return [pause];
    }
    if (this.isOpening) return [{ ...facts, kind: 'feed' }];
    const signature = isOwn ? facts.signature : isStream ? this.endSignature : undefined;
    return [{ ...facts, id: `${this.id} more`, kind: 'partialAnswer', what, signature }, pause];
  }
}
