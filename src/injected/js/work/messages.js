// Tracks messages over sockets, event streams, workers and ports (all called "channels"), and
// matches them with their answers, so that a test's actions and assertions can wait for an answer.
//
// The app's protocol is unknown. So an incoming message is taken to answer the oldest unanswered
// message, preferring the messages that the test's last input caused. The exception is a server's
// heartbeat, a message that keeps arriving unasked, which answers nothing. `answers.js` judges when
// an answer is complete. A "sample" is a short text that stands for a message's content.
//
// The "hooks" are our wrappers around the browser's APIs, which report each message. An "input" is
// a click or a key press of the test. The "cause" of a message is the input that led to it, or else
// the page by itself, in which case `cause.input` is 0.
import { now, signal, signalChange } from '../runtime/host.js';
import { showsProgressSince } from '../settle/progress.js';
import { AwaitedAnswer, shapeOf } from './answers.js';
import {
  currentCallback,
  enterEventHandlers,
  guessCause,
  isFromLastInput,
  pageCause,
} from './cause.js';
import { isMockedStream, newMockedMessage } from './mocks.js';
import {
  absoluteUrl,
  causeOfNewWork,
  dropOldestIfOver,
  joinSeries,
  parentWork,
} from './tracker.js';

/** Similar messages that arrive closer together than this are one batch, and not a heartbeat. */
const HEARTBEAT_GAP_MS = 80;
const SHAPES_KEPT = 200;
const AWAITED_ANSWERS_KEPT = 200;
const CHANNELS_KEPT = 500;

/**
 * What is known of the messages on one channel that differ only in their numbers.
 * @typedef {object} MessageShape
 * @property {boolean} isHeartbeat Such a message has come again although nothing had been sent.
 * @property {boolean} [hasAnswered] Such a message has been taken as an answer.
 * @property {number} arrivedAt When the latest such message arrived.
 * @property {string} sample The sample of the latest such message.
 * @property {number} variedAt When such a message last differed from the one before.
 * @property {number} grewAt When a handler of such a message last added elements to the page.
 * @property {number} drewAt When a handler of such a message last changed what the page shows.
 */

/**
 * The open channels on which a server can push messages.
 * @type {Set<Channel>}
 */
const serverChannels = new Set();

/** A socket, event stream, streamed response body, worker or broadcast channel. */
export class Channel {
  /**
   * The kinds of message that have arrived, by the result of `shapeOf`.
   * @type {Map<string, MessageShape>}
   */
  shapes = new Map();

  /**
   * @param {'socket' | 'events' | 'body' | 'worker' | 'broadcast'} type
   * @param {string} url
   * @param {import('./cause.js').Cause} cause The input, or the page, that opened the channel.
   */
  constructor(type, url, cause) {
    this.type = type;
    this.url = absoluteUrl(url);
    this.cause = cause;
    this.isToServer = type !== 'worker' && type !== 'broadcast';
  }

  get hasAnswered() {
    return [...this.shapes.values()].some(shape => shape.hasAnswered && !shape.isHeartbeat);
  }
}

/**
 * The channels, by the id that the hook gave each. The least recently used comes first.
 * @type {Map<number, Channel>}
 */
const channels = new Map();
/**
 * The waits for an answer, oldest first.
 * @type {Set<AwaitedAnswer>}
 */
const awaitedAnswers = new Set();
/** When a server last pushed something other than a heartbeat. */
let lastPushAt = -Infinity;

/**
 * Notes whether the page is listening on a channel, so that a server could push to it.
 * @type {(channel: Channel, isListening: boolean) => void}
 */
export function setListening(channel, isListening) {
  if (isListening && channel.isToServer) serverChannels.add(channel);
  else serverChannels.delete(channel);
}

/**
 * Returns the channel with this id, and marks it as the most recently used.
 * @param {number} id
 */
function channelInUse(id) {
  const channel = channels.get(id);
  if (channel) {
    channels.delete(id);
    channels.set(id, channel);
  }
  return channel;
}

/** Returns the URLs of the open channels on which a server can push messages. */
export const openChannelUrls = () => [...serverChannels].map(({ url }) => url ?? '');

/** @param {AwaitedAnswer} awaited */
function awaitAnswer(awaited) {
  awaitedAnswers.add(awaited);
  dropOldestIfOver(awaitedAnswers, AWAITED_ANSWERS_KEPT);
}

/**
 * Ends the waits that pass `test`.
 * @param {(awaited: AwaitedAnswer) => boolean} test
 */
function finishAnswers(test) {
  for (const awaited of [...awaitedAnswers].filter(test)) {
    awaitedAnswers.delete(awaited);
    awaited.finish();
  }
  signalChange();
}

/**
 * Handles a hook's report that a channel has been opened. If `isStarting`, starts a wait for the
 * channel's first message, unless a loop that runs all the time has opened the channel.
 * @param {number} id
 * @param {Channel['type']} type
 * @param {string} url
 * @param {boolean} isStarting The other end may speak first, as a server or a new worker may.
 * @param {number} handledId The id of the tracked work, such as a request, whose event the page was
 *   handling, or 0.
 */
export function noteChannel(id, type, url, isStarting, handledId) {
  const seriesKey = `open ${url}`;
  const channel = new Channel(type, url, causeOfNewWork(parentWork(handledId), seriesKey));
  channels.set(id, channel);
  dropOldestIfOver(channels, CHANNELS_KEPT);
  setListening(channel, true);
  const series = joinSeries(channel.cause, seriesKey);
  if (isStarting && !currentCallback()?.isBackground)
    awaitAnswer(new AwaitedAnswer({ channel, cause: channel.cause, series }));
}

/**
 * Handles a hook's report of a sent message. Starts a wait for the answer, unless the message is
 * background traffic, such as a ping that the page sends regularly.
 * @type {(id: number, sample: string, sentAtDate: number, handledId: number) => void}
 */
export function noteSend(id, sample, sentAtDate, handledId) {
  const channel = channelInUse(id);
  const parent = parentWork(handledId);
  if (!channel) return;
  const seriesKey = `send ${channel.url} ${shapeOf(sample)}`;
  const known = causeOfNewWork(parent, seriesKey);
  // A message from a loop that the page runs by itself may have been queued by an input, so its
  // cause is guessed. `guessCause` picks a recent input only if the page has not sent such a
  // message by itself before, which rules out the loop's regular pings.
  const isInOwnLoop =
    known.input === 0 && (parent?.source === 'interval' || !!currentCallback()?.isBackground);
  const cause = isInOwnLoop ? guessCause(seriesKey) : known;
  const series = joinSeries(cause, seriesKey);
  const isBackground =
    cause.input === 0
      ? isInOwnLoop || series.rounds > 2
      : !isInOwnLoop && currentCallback()?.isBackground;
  if (isInOwnLoop && cause !== known) joinSeries(known, seriesKey);
  if (isBackground) return;
  if (isFromLastInput(cause) && channel.isToServer) signal('messaged server');
  // Drop the earlier waits on this channel to a server that this message makes pointless. One is
  // the wait for the server's first message, if the page opened the channel by itself. The other is
  // the wait for the rest of an answer in many parts, if this message comes from a later input and
  // the page shows no sign of progress.
  for (const earlier of channel.isToServer ? awaitedAnswers : []) {
    const isReplaced = earlier.isOpening
      ? earlier.cause.input === 0
      : earlier.isStream &&
        cause.input > earlier.cause.input &&
        !showsProgressSince(earlier.sentAt);
    if (earlier.channel === channel && isReplaced) awaitedAnswers.delete(earlier);
  }
  awaitAnswer(new AwaitedAnswer({ channel, cause, series, sample, sentAtDate }));
}

/**
 * Starts a wait for the result of a request, which the server may push on any channel.
 * @param {import('./requests.js').TrackedRequest} request
 * @param {{ isOptional: boolean, channelUrls?: string[], mayComeByPoll?: boolean }} expectation
 */
export function awaitPush(request, { isOptional, channelUrls, mayComeByPoll = false }) {
  const { cause, series } = request;
  const awaited = new AwaitedAnswer({ cause, series, request, isOptional });
  Object.assign(awaited, { channelUrls, mayComeByPoll });
  // The server may push the result before its response to the request arrives. So a push since the
  // request started counts as an answer.
  if (lastPushAt > request.startedAt) awaited.addAnswer(newShape(), '', lastPushAt);
  awaitAnswer(awaited);
}

/** @returns {MessageShape} */
const newShape = () => ({
  isHeartbeat: false,
  arrivedAt: Infinity,
  sample: '',
  variedAt: -Infinity,
  grewAt: -Infinity,
  drewAt: -Infinity,
});

/**
 * Picks the unanswered wait that an incoming message answers. Of the waits for the answer to a sent
 * message or a request, that is the oldest that the last input caused, or else the oldest. If there
 * is none, it is the oldest wait for a new channel's first message.
 * @param {AwaitedAnswer[]} candidates
 */
const oldestUnanswered = candidates => {
  const unanswered = candidates.filter(awaited => !awaited.isAnswered);
  const asked = unanswered.filter(awaited => !awaited.isOpening);
  return asked.find(awaited => isFromLastInput(awaited.cause)) ?? asked.at(0) ?? unanswered.at(0);
};

/**
 * Handles the response to what may be a long poll: a request that the page started by itself, and
 * that stayed open for long. The response counts as a message that the server has pushed, and can
 * answer a wait that `awaitPush` started.
 */
export function notePollAnswered() {
  lastPushAt = now();
  const awaiting = [...awaitedAnswers].filter(awaited => !awaited.channel);
  oldestUnanswered(awaiting)?.addAnswer(newShape(), '');
}

/**
 * Records an incoming message under its shape (its sample without numbers and ids), and returns
 * what is known of that shape. The shape becomes a heartbeat if its previous message arrived after
 * `askedAt` and more than `HEARTBEAT_GAP_MS` ago. `askedAt` is when the page last asked for an
 * answer, or the present time if the page is still waiting for one.
 * @type {(channel: Channel, sample: string, askedAt: number) => MessageShape}
 */
function recordShape(channel, sample, askedAt) {
  const key = shapeOf(sample);
  const shape = channel.shapes.get(key) ?? newShape();
  channel.shapes.delete(key);
  dropOldestIfOver(channel.shapes.set(key, shape), SHAPES_KEPT);
  shape.isHeartbeat ||= askedAt < shape.arrivedAt && now() - shape.arrivedAt > HEARTBEAT_GAP_MS;
  if (sample !== shape.sample || sample.startsWith('blob')) shape.variedAt = now();
  shape.arrivedAt = now();
  shape.sample = sample;
  return shape;
}

/**
 * Adds an incoming message to the wait that it answers: the one that `oldestUnanswered` picks or,
 * if all the waits that it could answer have an answer, the newest of them. Returns the cause, and
 * other facts, for the page's handlers of that message.
 * @type {(channel: Channel, sample: string) => import('./cause.js').CallbackRun}
 */
export function receiveOn(channel, sample) {
  const candidates = [...awaitedAnswers].filter(awaited =>
    awaited.channel ? awaited.channel === channel : channel.isToServer,
  );
  const unanswered = oldestUnanswered(candidates);
  const latest = candidates.at(-1);
  const shape = recordShape(channel, sample, unanswered ? now() : (latest?.sentAt ?? -Infinity));
  // A server's heartbeat answers nothing. A message on a channel that does not lead to a server,
  // such as a worker's, is matched with a wait even if it looks like a heartbeat. Such a match does
  // not end the wait: Rust ends the wait after asking the workers whether they are done.
  if (shape.isHeartbeat && channel.isToServer)
    return { cause: pageCause, isBackground: true, effects: shape };
  if (channel.isToServer) lastPushAt = now();
  const awaited = unanswered ?? latest;
  awaited?.addAnswer(shape, sample);
  signalChange();
  const isBackground = shape.isHeartbeat && !unanswered;
  return { cause: awaited?.cause ?? pageCause, isBackground, effects: shape };
}

/**
 * Handles a hook's report of an incoming message.
 * @type {(id: number, sample: string) => void}
 */
export function noteReceive(id, sample) {
  const channel = channelInUse(id);
  if (!channel) return;
  const callback = receiveOn(channel, sample);
  if (isMockedStream(channel.url)) return enterEventHandlers(newMockedMessage());
  // Tell `cause.js` the cause of the work that the page's handlers of this message start. Skip that
  // for a message from another frame or a worker that is not traced to an input and is not
  // background traffic. An input may still have led to such a message, so the cause is left to be
  // guessed.
  if (channel.isToServer || callback.cause !== pageCause || callback.isBackground)
    enterEventHandlers(callback);
}

/**
 * Handles a hook's report that a channel has connected, lost its connection, or been closed by the
 * page.
 * @type {(id: number, event: 'connect' | 'disconnect' | 'close') => void}
 */
export function noteChannelState(id, event) {
  const channel = channels.get(id);
  if (!channel) return;
  const latest = [...awaitedAnswers].findLast(awaited => awaited.channel === channel);
  if (event !== 'close')
    enterEventHandlers({ cause: latest?.cause ?? pageCause, isBackground: false });
  if (event === 'connect') return;
  setListening(channel, false);
  finishAnswers(awaited => awaited.channel === channel);
}

/**
 * Ends the waits with these ids. Rust calls this when it has found that no worker is still busy
 * with them.
 * @param {string[]} ids
 */
export const finishWorkerJobs = ids => finishAnswers(awaited => ids.includes(awaited.id));

/**
 * Drops the waits that are over, and describes the others to Rust as pending work. If a wait shows
 * that its kind of message does get answers, Rust is also told to wait for such answers again, in
 * case it had given up on them.
 * @returns {import('./tracker.js').WorkReport[]}
 */
export function reportAwaitedAnswers() {
  for (const awaited of awaitedAnswers) {
    if (awaited.showsThatAnswersCome) awaited.finish();
    if (awaited.isOver) awaitedAnswers.delete(awaited);
  }
  return [...awaitedAnswers].flatMap(awaited => awaited.report());
}
