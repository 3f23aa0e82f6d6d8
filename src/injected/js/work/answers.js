// Models the wait for the answer to one message that the page has sent to a server or a worker, and
// judges from the evidence whether more answers will come. `messages.js` matches incoming messages
// with these waits.
//
// A "sample" is a short text that stands for a message's content. A "heartbeat" is a message that
// keeps arriving unasked. A "signature" is a key by which Rust remembers that a kind of work never
// ends, so as not to wait for it again.
//
// An "input" is a click or a key press of the test. The "cause" of a message is the input that led
// to it, or else the page by itself, in which case `cause.input` is 0. A "channel" is a socket, an
// event stream, a worker or a port.
import { now } from '../runtime/host.js';
import { showsProgressSince } from '../settle/progress.js';
import { hasVisiblyChangedSince } from '../settle/visible-changes.js';
import { causeName, digestOf, noteEnded, signatureOf, withoutIds } from './tracker.js';

/** @typedef {import('./messages.js').MessageShape} MessageShape */
/** @typedef {import('./tracker.js').WorkReport} Report */

/** An answer of this many messages is a stream, whose end cannot be distinguished from a pause. */
const STREAM_MESSAGES = 3;
const ANSWERS_KEPT = 20;
/** A message that comes this long after a complete answer is not part of that answer. */
const ANSWER_OVER_MS = 5000;
/** The browser rounds `Date.now()` differently in each thread, by up to this much. */
const DATE_ROUNDING_MS = 2;
/** Matches the length and first byte in the sample of a binary message of at most 16 bytes. */
const SHORT_BINARY = /^binary (\d|1[0-6]) .?/s;

/**
 * Returns a message's shape, which is the same for messages of one kind. For a text message, that
 * is its sample without numbers and ids. For a binary message of at most 16 bytes, it is the length
 * and the first byte. Any other sample is returned unchanged.
 * @param {string} sample
 */
export function shapeOf(sample) {
  if (sample.startsWith('text')) return withoutIds(sample).replace(/\d+/g, '#');
  return sample.match(SHORT_BINARY)?.[0] ?? sample;
}

/**
 * A number for each element that an input went to, for use in signatures.
 * @type {WeakMap<object, number>}
 */
const targetNumbers = new WeakMap();
let answersAwaited = 0;

/** One wait for an answer. */
export class AwaitedAnswer {
  id = `awaited ${++answersAwaited}`;
  sentAt = now();
  /**
   * The messages that have been matched with this wait.
   * @type {{ shape: MessageShape, sample: string, at: number }[]}
   */
  received = [];
  /**
   * The URLs of the channels on which the server may push a request's result. Set only if the wait
   * is optional, which means that the request's own response may be all that comes.
   * @type {string[] | undefined}
   */
  channelUrls;
  /**
   * Whether the request's result may arrive through a service worker, or through a request that the
   * page repeats on a timer (a poll). This wait would not see such a result as an answer.
   */
  mayComeByPoll = false;

  /**
   * There are three kinds of wait: for the first message on a new `channel`, for the answer to a
   * message with this `sample` on a `channel`, and for the result of a `request` on any channel.
   * @param {object} facts
   * @param {import('./cause.js').Cause} facts.cause
   * @param {import('./tracker.js').Series} facts.series
   * @param {import('./messages.js').Channel} [facts.channel]
   * @param {string} [facts.sample]
   * @param {number} [facts.sentAtDate] When the message was sent, as `Date.now()`, which a worker
   *   can compare with its own times.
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
    /**
     * When the wait began. If the same code has sent messages more than twice for the same cause,
     * this is the time of the first message. Messages within 5 ms of each other count as one.
     */
    this.since = series.rounds > 2 ? series.since : this.sentAt;
    if (cause.target && !targetNumbers.has(cause.target))
      targetNumbers.set(cause.target, answersAwaited);
  }

  /** The received messages, without those from a server that have turned out to be heartbeats. */
  get answers() {
    const isToWorker = this.channel?.isToServer === false;
    return this.received.filter(({ shape }) => isToWorker || !shape.isHeartbeat);
  }

  get isAnswered() {
    return this.answers.length > 0;
  }

  /** @type {(shape: MessageShape, sample: string, at?: number) => void} */
  addAnswer(shape, sample, at = now()) {
    // Another message has come, so the previous one was not the end of the stream. Make Rust forget
    // that nothing follows that message, in case it has remembered so.
    if (this.isStream) noteEnded(this.endSignature);
    shape.hasAnswered ||= !this.isOpening;
    this.received.push({ shape, sample, at });
    // The first answer is always kept, because `isComplete` needs its time.
    if (this.received.length > ANSWERS_KEPT) this.received.splice(1, 1);
  }

  /**
   * The key by which Rust remembers that this kind of message gets no answer. `undefined` for a
   * `Blob` message.
   */
  get signature() {
    const { sample = '', cause, request, url } = this;
    if (request) return signatureOf(`result of ${request.seriesKey}`);
    if (sample.startsWith('blob')) return undefined;
    const shape = sample.startsWith('text') ? shapeOf(sample) : sample;
    // Two buttons may send commands that differ only in a number, and so have the same shape. The
    // element that the input went to is added, so that their signatures differ.
    const target = shape !== sample && cause.target ? targetNumbers.get(cause.target) : '';
    return digestOf(`${this.channel?.type} ${withoutIds(url ?? '')} ${shape} ${target}`);
  }

  /**
   * The key by which Rust remembers that nothing follows the latest message of this answer.
   * `undefined` if that message is a `Blob` or has no sample, or if no message has come.
   */
  get endSignature() {
    const sample = this.answers.at(-1)?.sample ?? '';
    return sample.startsWith('blob') || !sample ? undefined : digestOf(`${this.url} ${sample}`);
  }

  /**
   * Whether the answer may have come unrecognised: by a poll, or in a heartbeat whose content
   * changed, and changed the page, after the message was sent.
   */
  get mayHaveMissedAnswer() {
    if (this.mayComeByPoll) return true;
    const shapes = [...(this.channel?.shapes.values() ?? [])];
    return shapes.some(({ variedAt, drewAt }) => variedAt > this.sentAt && drewAt > this.sentAt);
  }

  get isStream() {
    return this.answers.length >= STREAM_MESSAGES;
  }

  /**
   * Whether a server's answer looks complete: it is not a stream, the page has visibly changed
   * since its first message, and the page shows no new sign of still being busy, such as a
   * spinner. Never true for a channel that does not lead to a server, for an event stream, or for
   * the first messages on a channel that an input has opened.
   */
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

  /**
   * Whether this wait proves that messages like the one that was sent get answers. While a page
   * loads, the first heartbeat looks like an answer, so for the page's own messages only a complete
   * answer counts.
   */
  get showsThatAnswersCome() {
    return this.cause.input === 0 ? this.isComplete : this.isAnswered;
  }

  /**
   * Whether this wait can be dropped. An answered wait can be dropped once the answer is complete
   * and its last message is `ANSWER_OVER_MS` old. An unanswered wait can be dropped only if it is
   * optional, the page has visibly changed since the wait began (presumably to show the request's
   * own response), and the page shows no new sign of still being busy, such as a spinner.
   */
  get isOver() {
    if (this.isAnswered) return this.timeSinceAnswer > ANSWER_OVER_MS && this.isComplete;
    const startedAt = this.request?.startedAt ?? this.sentAt;
    return this.isOptional && hasVisiblyChangedSince(this.sentAt) && !showsProgressSince(startedAt);
  }

  /**
   * Makes Rust forget that this kind of message gets no answer, if it has remembered so. Rust then
   * waits for the answers to such messages again.
   */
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

  /**
   * Describes this wait to Rust as pending work, which the test's actions and assertions wait for.
   * @returns {Report[]}
   */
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
    const signature = !isStartedByPage && this.mayHaveMissedAnswer ? undefined : facts.signature;
    return [{ ...facts, kind: 'message', signature }];
  }

  /**
   * The part of `report` for a message to which a server has begun to answer.
   * @type {(facts: Omit<Report, 'kind'>) => Report[]}
   */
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
