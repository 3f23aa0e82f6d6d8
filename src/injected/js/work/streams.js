// Tracks a stream as pending work for as long as the page is waiting for its next chunk.
// Actions and assertions wait for pending work.
//
// The "cause" of a stream is either an input of the test, such as a click, or the page by itself,
// in which case `cause.input` is 0. A "signature" is a key by which Rust remembers that a kind of
// work never ends, so as not to wait for it again. The "hook" is our wrapper around
// `ReadableStream`, which reports each read.
import { now } from '../runtime/host.js';
import { enterCallback, enterInput, isCausedByLastInput, isFromLastInput } from './cause.js';
import { Channel, receiveOn, setListening } from './messages.js';
import { enterMockedMessage, isMockedStream } from './mocks.js';
import { TrackedRequest } from './requests.js';
import {
  causeOfNewWork,
  dropOldestIfOver,
  LOOP_START_MS,
  noteEnded,
  signatureOf,
  Work,
} from './tracker.js';
import { reportStartup } from './webassembly.js';

const STREAMS_KEPT = 500;

/**
 * @typedef {object} Stream
 * @property {import('./cause.js').Cause} cause
 * @property {number} since
 * @property {TrackedRequest} [request] The request whose response body this stream is.
 * @property {Channel} [channel] Set for a response body that the page opened by itself. The server
 *   may push messages on such a body, so each chunk is treated as an incoming message.
 */

/**
 * The streams, by the id that the hook gave each.
 * @type {Map<string, Stream>}
 */
const streams = new Map();

/**
 * Returns the stream that a read belongs to. A stream's first read adds the stream to `streams`.
 * @param {import('./tracker.js').WorkStart} start
 */
function streamOf({ label: url, detail: id, parent }) {
  const known = streams.get(id);
  if (known) return known;
  const cause = causeOfNewWork(parent, `stream ${url}`);
  const request = parent instanceof TrackedRequest ? parent : undefined;
  const channel = url && cause.input === 0 ? new Channel('body', url, cause) : undefined;
  const stream = { cause, since: now(), request, channel };
  streams.set(id, stream);
  dropOldestIfOver(streams, STREAMS_KEPT);
  return stream;
}

/** One pending read of a stream. */
export class StreamRead extends Work {
  /** @param {import('./tracker.js').WorkStart} start */
  constructor(start) {
    const stream = streamOf(start);
    super(start, `stream ${start.detail}`, stream.cause);
    this.stream = stream;
    if (stream.channel) setListening(stream.channel, true);
  }

  get isBackground() {
    return now() - this.stream.since > LOOP_START_MS;
  }

  get signature() {
    const code = this.stream.request?.frames;
    return this.isStartedByPage ? signatureOf(`stream ${this.label} ${code}`) : undefined;
  }

  /** @param {unknown} outcome A short text that stands for the chunk, or how the stream ended. */
  run(outcome) {
    const { channel, request } = this.stream;
    const hasEnded = outcome === 'done' || outcome === 'failed' || outcome === 'aborted';
    if (hasEnded) noteEnded(this.signature);
    if (outcome === 'failed') request?.noteStatus(0);
    if (channel) setListening(channel, false);
    const pushed = channel && !hasEnded ? receiveOn(channel, String(outcome)) : undefined;
    if (!hasEnded && isMockedStream(this.label)) enterMockedMessage();
    // If this chunk arrives while code that the last input caused is running, that input has put
    // the chunk into the stream. The work that the page starts on reading it then belongs to that
    // input, whatever caused the stream.
    else if (!isFromLastInput(this.cause) && isCausedByLastInput()) enterInput();
    else if (pushed && pushed.cause.input !== 0) enterCallback(pushed);
    // The response body has ended or broken off. A timer that the page sets now may be the pause
    // before a retry, so any work that the page starts now is recorded as following from the
    // request.
    else if (request && hasEnded)
      enterCallback({ cause: this.cause, work: request, isBackground: false });
    else super.run();
    return true;
  }

  report() {
    const { since, request } = this.stream;
    const report = {
      ...this.facts,
      kind: 'stream',
      what: this.label ? `the body of ${this.label} to end` : 'a stream being read',
      url: this.label || undefined,
      duration: now() - since,
      signature: this.signature,
    };
    return [report, ...(request ? reportStartup(request, report) : [])];
  }
}
