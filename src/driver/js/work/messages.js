// Follows messages over sockets, event streams, workers and ports, and matches them with answers.
//
// No protocol is known here. A message that arrives answers the oldest unanswered one, those of the
// last input first, unless it is a heartbeat. `exchanges.js` says what an answer amounts to.
import { ambient, currentTurn, enterHandlers, isFromLastInput } from '../cause.js';
import { changed, now } from '../host.js';
import { Exchange, shapeOf } from './exchanges.js';
import { absoluteUrl, causeOfNewWork, joinSeries, keepNewest, parentWork } from './tracker.js';

/** Like messages that arrive closer together than this are one batch, and no heartbeat. */
const HEARTBEAT_GAP_MS = 80;
const SHAPES_KEPT = 200;
const EXCHANGES_KEPT = 200;
const CHANNELS_KEPT = 500;

/**
 * The messages that have arrived on one channel and differ only in their numbers.
 * @typedef {object} Shape
 * @property {boolean} isHeartbeat It has come again though nothing had been asked.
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
    if (this.isToServer) serverChannels.add(this);
  }
}

/** @type {Map<number, Channel>} By the id that the hook gave it. */
const channels = new Map();
/** @type {Set<Exchange>} Oldest first. */
const exchanges = new Set();
let lastPushAt = -Infinity;

/** @param {(channel: Channel) => boolean} [test] */
export const hasOpenChannel = (test = () => true) => [...serverChannels].some(test);

/** @param {Exchange} exchange */
function addExchange(exchange) {
  exchanges.add(exchange);
  keepNewest(exchanges, EXCHANGES_KEPT);
}

/** @param {(exchange: Exchange) => boolean} test */
function finishExchanges(test) {
  for (const exchange of [...exchanges].filter(test)) {
    exchanges.delete(exchange);
    exchange.finish();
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
  const code = `open ${url}`;
  const channel = new Channel(type, url, causeOfNewWork(parentWork(handledId), code));
  channels.set(id, channel);
  keepNewest(channels, CHANNELS_KEPT);
  const series = joinSeries(channel.cause, code);
  if (isStarting && !currentTurn()?.isBackground)
    addExchange(new Exchange({ channel, cause: channel.cause, series }));
}

/** @type {(id: number, sample: string, sentAtDate: number, handledId: number) => void} */
export function noteSend(id, sample, sentAtDate, handledId) {
  const [channel, parent] = [channels.get(id), parentWork(handledId)];
  if (!channel) return;
  const code = `send ${channel.url} ${shapeOf(sample)}`;
  const cause = causeOfNewWork(parent, code);
  const series = joinSeries(cause, code);
  const isOwnLoop = cause.input === 0 && (parent?.source === 'interval' || series.rounds > 2);
  if (isOwnLoop || currentTurn()?.isBackground) return;
  // A server that is spoken to first owes no greeting, and a new input's answer takes the place of
  // what may still follow an earlier one's.
  for (const earlier of channel.isToServer ? exchanges : []) {
    const isReplaced = earlier.isOpening
      ? earlier.cause.input === 0
      : earlier.isAnswered && cause.input > earlier.cause.input;
    if (earlier.channel === channel && isReplaced) exchanges.delete(earlier);
  }
  addExchange(new Exchange({ channel, cause, series, sample, sentAtDate }));
}

/**
 * Waits for the result of a request to come on any channel from the server.
 * @param {import('./requests.js').TrackedRequest} request
 * @param {boolean} isAccepted The server has said that the result is still to come.
 */
export function awaitPush(request, isAccepted) {
  const { cause, series } = request;
  const exchange = new Exchange({ cause, series, request, isAccepted });
  // The result can overtake the response.
  if (lastPushAt > request.startedAt) exchange.addAnswer(newShape(), '', lastPushAt);
  addExchange(exchange);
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

/** @param {Exchange[]} candidates */
const oldestUnanswered = candidates => {
  const unanswered = candidates.filter(exchange => !exchange.isAnswered);
  const asked = unanswered.filter(exchange => !exchange.isOpening);
  return asked.find(exchange => isFromLastInput(exchange.cause)) ?? asked.at(0) ?? unanswered.at(0);
};

/** A request of the page's own that may be a long poll has been answered. */
export function notePollAnswered() {
  lastPushAt = now();
  const awaiting = [...exchanges].filter(exchange => !exchange.channel);
  oldestUnanswered(awaiting)?.addAnswer(newShape(), '');
}

/**
 * Matches a message that has arrived with an exchange, and returns the turn of its handlers.
 * @type {(channel: Channel, sample: string) => import('../cause.js').Turn}
 */
export function receiveOn(channel, sample) {
  const key = shapeOf(sample);
  const shape = channel.shapes.get(key) ?? newShape();
  channel.shapes.delete(key);
  keepNewest(channel.shapes.set(key, shape), SHAPES_KEPT);
  const candidates = [...exchanges].filter(exchange =>
    exchange.channel ? exchange.channel === channel : channel.isToServer,
  );
  const [unanswered, latest] = [oldestUnanswered(candidates), candidates.at(-1)];
  const isUnasked = !unanswered && (!latest || latest.sentAt < shape.arrivedAt);
  shape.isHeartbeat ||= isUnasked && now() - shape.arrivedAt > HEARTBEAT_GAP_MS;
  if (sample !== shape.sample || sample.startsWith('blob')) shape.variedAt = now();
  shape.arrivedAt = now();
  shape.sample = sample;
  // A worker can be asked whether it is done, so any message of its own counts as an answer.
  if (shape.isHeartbeat && channel.isToServer)
    return { cause: ambient, isBackground: true, effects: shape };
  if (channel.isToServer) lastPushAt = now();
  const exchange = unanswered ?? latest;
  exchange?.addAnswer(shape, sample);
  changed();
  const isBackground = shape.isHeartbeat && !unanswered;
  return { cause: exchange?.cause ?? ambient, isBackground, effects: shape };
}

/** @type {(id: number, sample: string) => void} */
export function noteReceive(id, sample) {
  const channel = channels.get(id);
  if (!channel) return;
  const turn = receiveOn(channel, sample);
  // A message that another frame or a worker sends unasked may still follow from the input.
  if (channel.isToServer || turn.cause !== ambient || turn.isBackground) enterHandlers(turn);
}

/** @param {Channel} channel */
export function closeChannel(channel) {
  serverChannels.delete(channel);
  finishExchanges(exchange => exchange.channel === channel);
}

/** @type {(id: number, event: 'connect' | 'disconnect' | 'close') => void} */
export function noteChannelState(id, event) {
  const channel = channels.get(id);
  if (!channel) return;
  const latest = [...exchanges].findLast(exchange => exchange.channel === channel);
  if (event !== 'close') enterHandlers({ cause: latest?.cause ?? ambient, isBackground: false });
  if (event !== 'connect') closeChannel(channel);
  else serverChannels.add(channel);
}

/** Rust has found that no worker is still busy with these. @param {string[]} ids */
export const finishWorkerJobs = ids => finishExchanges(exchange => ids.includes(exchange.id));

/** @returns {import('./tracker.js').Report[]} */
export function reportExchanges() {
  const reports = [...exchanges].flatMap(exchange => exchange.report());
  for (const exchange of exchanges) if (exchange.isOver) exchanges.delete(exchange);
  return reports;
}
