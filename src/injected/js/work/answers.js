// One message with its answers, and the evidence of whether more answers are to come.
import { now } from '../host.js';
import { showsProgressSince } from './progress.js';
import { causeName, digestOf, noteEnded, signatureOf, withoutIds } from './tracker.js';
import { hasVisiblyChangedSince } from './visible-changes.js';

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
let answersAwaited = 0;

export class AwaitedAnswer {
  id = `awaited ${++answersAwaited}`;
  sentAt = now();
  /** @type {{ shape: Shape, sample: string, at: number }[]} */
  received = [];
  /** @type {string[] | undefined} The channels on which an optional result may come. */
  channelUrls;
  /** A poll or a service worker may bring the result, which would not be seen as an answer. */
  mayComeByPoll = false;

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
   * @param {boolean} [facts.isOptional] The request's own response may be all that comes.
   */
  constructor({ cause, series, channel, sample, sentAtDate, request, isOptional = false }) {
    this.cause = cause;
    this.channel = channel;
    this.request = request;
    this.sample = sample;
    this.sentAtDate = (sentAtDate ?? Date.now()) - DATE_ROUNDING_MS;
    this.isOptional = isOptional;
    this.isOpening = channel !== undefined && sample === undefined;
    this.url = channel?.url ?? request?.url;
    /** A message that is sent again and again counts from the first time. */
    this.since = series.rounds > 2 ? series.since : this.sentAt;
    if (cause.target && !targetNumbers.has(cause.target))
      targetNumbers.set(cause.target, answersAwaited);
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
    if (this.isStream) noteEnded(this.endSignature);
    shape.hasAnswered ||= !this.isOpening;
    if (this.received.push({ shape, sample, at }) > ANSWERS_KEPT) this.received.splice(1, 1);
  }

  /** The kind of message, by which Rust remembers that it gets no answer. */
  get signature() {
    const { sample = '', cause, request, url } = this;
    if (request) return signatureOf(`result of ${request.seriesKey}`);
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

  /** Whether a heartbeat has changed, and changed the page, since this was sent. It may have been the answer. */
  get mayHaveHiddenAnswer() {
    if (this.mayComeByPoll) return true;
    const shapes = [...(this.channel?.shapes.values() ?? [])];
    return shapes.some(({ variedAt, drewAt }) => variedAt > this.sentAt && drewAt > this.sentAt);
  }

  get isStream() {
    return this.answers.length >= STREAM_MESSAGES;
  }

  /** A server's answer is complete if the page has drawn it, shows no progress, and has not had it in many parts. */
  get isComplete() {
    return (
      this.isAnswered &&
      this.channel?.isToServer !== false &&
      this.channel?.type !== 'events' &&
      !(this.isOpening && this.cause.input !== 0) &&
      !this.isStream &&
      hasVisiblyChangedSince(this.answers[0].at) &&
      !showsProgressSince(this.sentAt)
    );
  }

  get timeSinceAnswer() {
    return now() - (this.answers.at(-1)?.at ?? Infinity);
  }

  /** As a page loads, a first heartbeat passes for an answer, so there only a complete one counts. */
  get showsThatAnswersCome() {
    return this.cause.input === 0 ? this.isComplete : this.isAnswered;
  }

  /** Whether it has nothing more to report. A response that the page has drawn needs no push. */
  get isOver() {
    if (this.isAnswered) return this.timeSinceAnswer > ANSWER_OVER_MS && this.isComplete;
    const startedAt = this.request?.startedAt ?? this.sentAt;
    return this.isOptional && hasVisiblyChangedSince(this.sentAt) && !showsProgressSince(startedAt);
  }

  /** Notes that this kind of message is not one that goes unanswered. */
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
    const isStartedByPage = this.cause.input === 0;
    const facts = {
      id: this.id,
      cause: causeName(this.cause),
      what: this.description,
      url: this.url,
      duration: now() - this.since,
      signature: this.signature,
      isOnAnsweringChannel: channel?.hasAnswered,
      channelUrls: this.channelUrls,
    };
    if (channel && !channel.isToServer) {
      const job = { ...facts, sentAt: this.sentAtDate };
      if (isOpening || answers.length > 0)
        return [
          { ...job, kind: 'workerJob', signature: isStartedByPage ? facts.signature : undefined },
        ];
      return [{ ...job, kind: channel.type === 'broadcast' ? 'broadcast' : 'message' }];
    }
    if (isOpening && !isStartedByPage) return [{ ...facts, kind: 'stream', signature: undefined }];
    if (answers.length > 0) return this.reportAnswered(facts);
    const signature = !isStartedByPage && this.mayHaveHiddenAnswer ? undefined : facts.signature;
    return [{ ...facts, kind: 'message', signature }];
  }

  /** @type {(facts: Omit<Report, 'kind'>) => Report[]} */
  reportAnswered(facts) {
    const what = `more messages on ${this.channel?.url ?? 'an open channel'}`;
    const { id, cause, url } = facts;
    const duration = this.timeSinceAnswer;
    const recent = { id: `${id} answered`, kind: 'recentActivity', cause, what, url, duration };
    if (this.isComplete) return [this.isOpening ? recent : { ...recent, kind: 'answered' }];
    if (this.isOpening) return [{ ...facts, kind: 'feed' }];
    const ofInput = this.isStream ? this.endSignature : undefined;
    const signature = this.cause.input === 0 ? facts.signature : ofInput;
    return [{ ...facts, id: `${id} more`, kind: 'partialAnswer', what, signature }, recent];
  }
}
