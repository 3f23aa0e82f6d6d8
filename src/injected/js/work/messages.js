// Follows messages over sockets, event streams, workers and ports, and matches them with answers.
//
// No protocol is known here. A message that arrives answers the oldest unanswered one, those of the
// last input first, unless it is a heartbeat. `answers.js` says what an answer amounts to.
import { ambient, currentTurn, enterHandlers, guessCause, isFromLastInput } from '../cause.js';
import { changed, now, signal } from '../host.js';
import { AwaitedAnswer, shapeOf } from './answers.js';
import { showsProgressSince } from './progress.js';
import { absoluteUrl, causeOfNewWork, joinSeries, keepNewest, parentWork } from './tracker.js';

/** Like messages that arrive closer together than this are one batch, and no heartbeat. */
const HEARTBEAT_GAP_MS = 80;
const SHAPES_KEPT = 200;
const AWAITED_ANSWERS_KEPT = 200;
const CHANNELS_KEPT = 500;

/**
 * The messages that have arrived on one channel and differ only in their numbers.
 * @typedef {object} Shape
 * @property {boolean} isHeartbeat It has come again though nothing had been asked.
 * @property {boolean} [hasAnswered] One of them has been taken for the answer to a message.
 * @property {number} arrivedAt
 * @property {string} sample The last of them.
 * @property {number} variedAt When one last differed from the one before.
 * @property {number} grewAt
 * @property {number} drewAt When one of their handlers last changed what the page shows.
 */

/** @type {Set<Channel>} The open channels by which a server can push. */
const serverChannels = new Set();

export class Channel {
  /** @type {Map<string, Shape>} */
  shapes = new Map();

  /**
   * @param {'socket' | 'events' | 'body' | 'worker' | 'broadcast'} type
   * @param {string} url
   * @param {import('../cause.js').Cause} cause Who opened it.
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

/** @type {Map<number, Channel>} By the id that the hook gave it. */
const channels = new Map();
/** @type {Set<AwaitedAnswer>} Oldest first. */
const awaitedAnswers = new Set();
let lastPushAt = -Infinity;

/** Notes whether the page is listening on a channel, so that a server could push. @type {(channel: Channel, isListening: boolean) => void} */
export function setListening(channel, isListening) {
  if (isListening && channel.isToServer) serverChannels.add(channel);
  else serverChannels.delete(channel);
}

/** The channel with this id, which is then the last to be forgotten. @param {number} id */
function channelInUse(id) {
  const channel = channels.get(id);
  if (channel && channels.delete(id)) channels.set(id, channel);
  return channel;
}

export const openChannelUrls = () => [...serverChannels].map(({ url }) => url ?? '');

/** @param {AwaitedAnswer} awaited */
function awaitAnswer(awaited) {
  awaitedAnswers.add(awaited);
  keepNewest(awaitedAnswers, AWAITED_ANSWERS_KEPT);
}

/** @param {(awaited: AwaitedAnswer) => boolean} test */
function finishAnswers(test) {
  for (const awaited of [...awaitedAnswers].filter(test)) {
    awaitedAnswers.delete(awaited);
    awaited.finish();
  }
  changed();
}

/**
 * @param {number} id
 * @param {Channel['type']} type
 * @param {string} url
 * @param {boolean} isStarting The other end may speak first, as a server or a new worker may.
 * @param {number} handledId
 */
export function noteChannel(id, type, url, isStarting, handledId) {
  const seriesKey = `open ${url}`;
  const channel = new Channel(type, url, causeOfNewWork(parentWork(handledId), seriesKey));
  channels.set(id, channel);
  keepNewest(channels, CHANNELS_KEPT);
  setListening(channel, true);
  const series = joinSeries(channel.cause, seriesKey);
  if (isStarting && !currentTurn()?.isBackground)
    awaitAnswer(new AwaitedAnswer({ channel, cause: channel.cause, series }));
}

/** @type {(id: number, sample: string, sentAtDate: number, handledId: number) => void} */
export function noteSend(id, sample, sentAtDate, handledId) {
  const [channel, parent] = [channelInUse(id), parentWork(handledId)];
  if (!channel) return;
  const seriesKey = `send ${channel.url} ${shapeOf(sample)}`;
  const known = causeOfNewWork(parent, seriesKey);
  // The page's own loop may send what an input has queued. Its heartbeats have been seen before.
  const isInOwnLoop =
    known.input === 0 && (parent?.source === 'interval' || !!currentTurn()?.isBackground);
  const cause = isInOwnLoop ? guessCause(seriesKey) : known;
  const series = joinSeries(cause, seriesKey);
  const isBackground =
    cause.input === 0
      ? isInOwnLoop || series.rounds > 2
      : !isInOwnLoop && currentTurn()?.isBackground;
  if (isInOwnLoop && cause !== known) joinSeries(known, seriesKey);
  if (isBackground) return;
  if (isFromLastInput(cause) && channel.isToServer) signal('messaged server');
  // Once the page sends, it no longer waits for the server's first message. A new input also ends the
  // wait for more of a long answer to an earlier one, unless the page still shows its progress.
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
 * Waits for the result of a request to come on any channel from the server.
 * @param {import('./requests.js').TrackedRequest} request
 * @param {{ isOptional: boolean, channelUrls?: string[], mayComeByPoll?: boolean }} expectation
 */
export function awaitPush(request, { isOptional, channelUrls, mayComeByPoll = false }) {
  const { cause, series } = request;
  const awaited = new AwaitedAnswer({ cause, series, request, isOptional });
  Object.assign(awaited, { channelUrls, mayComeByPoll });
  // The result can overtake the response.
  if (lastPushAt > request.startedAt) awaited.addAnswer(newShape(), '', lastPushAt);
  awaitAnswer(awaited);
}

/** @returns {Shape} */
const newShape = () => ({
  isHeartbeat: false,
  arrivedAt: Infinity,
  sample: '',
  variedAt: -Infinity,
  grewAt: -Infinity,
  drewAt: -Infinity,
});

/** @param {AwaitedAnswer[]} candidates */
const oldestUnanswered = candidates => {
  const unanswered = candidates.filter(awaited => !awaited.isAnswered);
  const asked = unanswered.filter(awaited => !awaited.isOpening);
  return asked.find(awaited => isFromLastInput(awaited.cause)) ?? asked.at(0) ?? unanswered.at(0);
};

/** A request of the page's own that may be a long poll has been answered. */
export function notePollAnswered() {
  lastPushAt = now();
  const awaiting = [...awaitedAnswers].filter(awaited => !awaited.channel);
  oldestUnanswered(awaiting)?.addAnswer(newShape(), '');
}

/**
 * Notes that a message has arrived. Its shape is a heartbeat if it has come before, and nothing has
 * been asked since.
 * @type {(channel: Channel, sample: string, askedAt: number) => Shape}
 */
function recordShape(channel, sample, askedAt) {
  const key = shapeOf(sample);
  const shape = channel.shapes.get(key) ?? newShape();
  channel.shapes.delete(key);
  keepNewest(channel.shapes.set(key, shape), SHAPES_KEPT);
  shape.isHeartbeat ||= askedAt < shape.arrivedAt && now() - shape.arrivedAt > HEARTBEAT_GAP_MS;
  if (sample !== shape.sample || sample.startsWith('blob')) shape.variedAt = now();
  shape.arrivedAt = now();
  shape.sample = sample;
  return shape;
}

/**
 * Matches a message that has arrived with an awaited answer, and returns the turn of its handlers.
 * @type {(channel: Channel, sample: string) => import('../cause.js').Turn}
 */
export function receiveOn(channel, sample) {
  const candidates = [...awaitedAnswers].filter(awaited =>
    awaited.channel ? awaited.channel === channel : channel.isToServer,
  );
  const [unanswered, latest] = [oldestUnanswered(candidates), candidates.at(-1)];
  const shape = recordShape(channel, sample, unanswered ? now() : (latest?.sentAt ?? -Infinity));
  // A worker can be asked whether it is done, so any message of its own counts as an answer.
  if (shape.isHeartbeat && channel.isToServer)
    return { cause: ambient, isBackground: true, effects: shape };
  if (channel.isToServer) lastPushAt = now();
  const awaited = unanswered ?? latest;
  awaited?.addAnswer(shape, sample);
  changed();
  const isBackground = shape.isHeartbeat && !unanswered;
  return { cause: awaited?.cause ?? ambient, isBackground, effects: shape };
}

/** @type {(id: number, sample: string) => void} */
export function noteReceive(id, sample) {
  const channel = channelInUse(id);
  if (!channel) return;
  const turn = receiveOn(channel, sample);
  // A message that another frame or a worker sends unasked may still follow from the input.
  if (channel.isToServer || turn.cause !== ambient || turn.isBackground) enterHandlers(turn);
}

/** @type {(id: number, event: 'connect' | 'disconnect' | 'close') => void} */
export function noteChannelState(id, event) {
  const channel = channels.get(id);
  if (!channel) return;
  const latest = [...awaitedAnswers].findLast(awaited => awaited.channel === channel);
  if (event !== 'close') enterHandlers({ cause: latest?.cause ?? ambient, isBackground: false });
  if (event === 'connect') return;
  setListening(channel, false);
  finishAnswers(awaited => awaited.channel === channel);
}

/** Rust has found that no worker is still busy with these. @param {string[]} ids */
export const finishWorkerJobs = ids => finishAnswers(awaited => ids.includes(awaited.id));

/** @returns {import('./tracker.js').Report[]} */
export function reportAwaitedAnswers() {
  for (const awaited of awaitedAnswers) {
    if (awaited.showsThatAnswersCome) awaited.finish();
    if (awaited.isOver) awaitedAnswers.delete(awaited);
  }
  return [...awaitedAnswers].flatMap(awaited => awaited.report());
}
