// Hooks the APIs that carry messages: sockets, event streams, workers, message ports and
// broadcasts. Each is reported to the tracker of pending work as a "channel", with the messages
// sent and received on it, so that a test can wait for the answer to a message.
//
// A hook wraps a browser API in the page's own JavaScript world. The tracker keeps the list of
// pending work: what the page has started and not finished. Actions and assertions wait for that
// work. A "hold" is a short time during which outgoing messages are queued, so that Mendwright can
// see what a click would send before it reaches the server (see `hold.js`).
import {
  apply,
  currentEvent,
  dateNow,
  getter,
  globals,
  hook,
  listen,
  mapGet,
  mapSet,
  newId,
  observe,
  observeConstructor,
  ownValue,
  report,
  reportingErrors,
  targetOf,
  urlOf,
  workBeingHandled,
} from './core.js';
import { prepareHold, queueDuringHold } from './hold.js';
import { sampleOf } from './samples.js';

const dataOf = getter(MessageEvent.prototype, 'data');

/**
 * The id of the channel that a socket, a worker or a port belongs to.
 * @type {WeakMap<object, number>}
 */
const channelIds = new WeakMap();
/**
 * For each port of a `MessageChannel` that this page or worker has created, the other port.
 * @type {WeakMap<object, MessagePort>}
 */
const peers = new WeakMap();

/**
 * Reports a new channel, and returns its id. `isStarting` says that the other end may send the
 * first message.
 * @type {(type: string, url: string, isStarting: boolean) => number}
 */
const openChannel = (type, url, isStarting) => {
  const id = newId();
  report('open', id, type, url, isStarting, workBeingHandled());
  return id;
};

/**
 * Reports the messages that arrive at `target` as messages on the channel `id`. Also stores `id` as
 * the channel of `target`, so that messages sent through `target` are reported on it too.
 * @type {(target: object, id: number, type?: string) => void}
 */
const reportArrivals = (target, id, type = 'message') => {
  mapSet(channelIds, target, id);
  listen(target, type, event => {
    const name = type === 'message' ? '' : ` as ${type}`;
    if (event.isTrusted) report('receive', id, sampleOf(dataOf(event)) + name);
  });
};

/**
 * Reports a message that was sent on the channel `id`. `args` are those of the sending method.
 * @type {(id: number, args: any[], sentAt: number) => void}
 */
const reportSend = (id, args, sentAt) => {
  // If a port of a `MessageChannel` is transferred with the message, the answer may arrive at the
  // other port of that `MessageChannel`.
  const transferred = ownValue(args[1], 'transfer') ?? args[1];
  for (let index = 0; index < (ownValue(transferred, 'length') ?? 0); index++) {
    const peer = mapGet(peers, ownValue(transferred, index));
    if (peer) reportArrivals(peer, id);
  }
  report('send', id, sampleOf(args[0]), sentAt, workBeingHandled());
};

/**
 * Reports each call of a method as a message sent on the channel that `channelOf` returns. Nothing
 * is reported if `channelOf` returns `undefined`.
 * @type {(owner: unknown, name: string, channelOf?: (target: object) => number | undefined) => void}
 */
const hookSend = (owner, name, channelOf = knownChannelOf) =>
  hook(owner, name, (native, target, args) => {
    // Read the time first: a worker may start on the message before the call returns.
    const sentAt = dateNow();
    const result = apply(native, target, args);
    reportingErrors(() => {
      const id = channelOf(target);
      if (id) reportSend(id, args, sentAt);
    });
    return result;
  });

/** @type {(target: object) => number | undefined} */
const knownChannelOf = target => mapGet(channelIds, target);

/**
 * Returns the id of the channel of `target`. If `target` has no channel yet, reports a new one
 * first.
 * @type {(target: object, type: string, url: string) => number | undefined}
 */
const channelOnFirstUse = (target, type, url) => {
  if (!knownChannelOf(target)) reportArrivals(target, openChannel(type, url, false));
  return knownChannelOf(target);
};

/**
 * Hooks the class `name`, which connects to a server. `ending` is the event that it fires when the
 * connection ends. That event is reported only if the object is then closed, and so will not
 * reconnect.
 * @type {(name: string, type: string, ending: string) => void}
 */
function hookServerChannel(name, type, ending) {
  const CLOSED = globals[name]?.CLOSED;
  const stateOf = getter(globals[name]?.prototype, 'readyState');
  const urlOfChannel = getter(globals[name]?.prototype, 'url');
  observeConstructor(globalThis, name, channel => {
    const id = openChannel(type, urlOfChannel(channel), true);
    reportArrivals(channel, id);
    listen(channel, 'open', event => event.isTrusted && report('connect', id));
    listen(channel, ending, () => stateOf(channel) === CLOSED && report('disconnect', id));
  });
  observe(globals[name]?.prototype, 'close', (_, channel) => {
    report('close', mapGet(channelIds, channel));
  });
}

/**
 * Reports an `EventSource`'s named events. A named event reaches only the listeners for that name,
 * so we add a listener for each name that the page listens to.
 */
function hookNamedEvents() {
  const prototype = globals.EventSource?.prototype;
  if (!prototype) return;
  /** @type {WeakMap<object, Record<string, boolean>>} */
  const reportedNames = new WeakMap();
  const inherited = EventTarget.prototype;
  /** @type {(this: object, ...args: any[]) => void} */
  function addEventListener(...args) {
    const id = mapGet(channelIds, this);
    const names = mapGet(reportedNames, this) ?? { __proto__: null, message: 1, open: 1, error: 1 };
    if (id && typeof args[0] === 'string' && !names[args[0]]) {
      names[args[0]] = true;
      mapSet(reportedNames, this, names);
      reportArrivals(this, id, args[0]);
    }
    return apply(inherited.addEventListener, this, args);
  }
  const property = { value: addEventListener, writable: true, configurable: true };
  Object.defineProperty(prototype, 'addEventListener', property);
}

/** Hooks sockets, event streams and WebRTC data channels. */
export function hookServerChannels() {
  hookServerChannel('WebSocket', 'socket', 'close');
  prepareHold();
  queueDuringHold(globals.WebSocket?.prototype, 'send');
  hookSend(globals.WebSocket?.prototype, 'send');
  // An event stream fires `error` whenever its connection ends, and usually then reconnects.
  hookServerChannel('EventSource', 'events', 'error');
  hookNamedEvents();
  queueDuringHold(globals.RTCDataChannel?.prototype, 'send');
  hookSend(globals.RTCDataChannel?.prototype, 'send', channel =>
    channelOnFirstUse(channel, 'socket', ''),
  );
}

function hookWorkers() {
  const messageOf = getter(ErrorEvent.prototype, 'message');
  const portOf = getter(globals.SharedWorker?.prototype, 'port');
  /**
   * The URL of each worker's script, until the worker is terminated.
   * @type {WeakMap<object, string>}
   */
  const scriptUrls = new WeakMap();
  for (const name of ['Worker', 'SharedWorker']) {
    observeConstructor(globalThis, name, (worker, args) => {
      const id = openChannel('worker', urlOf(args[0]), true);
      reportArrivals(portOf(worker) ?? worker, id);
      mapSet(scriptUrls, worker, urlOf(args[0]));
      // An error event with a message is an exception, which the worker survives. An error event
      // without one means that the worker's script could not be loaded or parsed.
      listen(worker, 'error', event => {
        if (messageOf(event) !== undefined) return report('receive', id, 'text error');
        if (event.isTrusted) report('workerNotStarted', urlOf(args[0]));
        report('disconnect', id);
      });
    });
  }
  hookSend(globals.Worker?.prototype, 'postMessage');
  observe(globals.Worker?.prototype, 'terminate', (_, worker) => {
    report('close', mapGet(channelIds, worker));
    const scriptUrl = mapGet(scriptUrls, worker);
    if (scriptUrl) report('workerTerminated', scriptUrl);
    mapSet(scriptUrls, worker, '');
  });

  const scriptOf = getter(globals.ServiceWorker?.prototype, 'scriptURL');
  const containerOf = getter(globals.Navigator?.prototype, 'serviceWorker');
  const { navigator } = globals;
  hookSend(globals.ServiceWorker?.prototype, 'postMessage', worker =>
    channelOnFirstUse(containerOf(navigator), 'worker', scriptOf(worker)),
  );
}

/**
 * Starts to keep both ports of each new `MessageChannel` in `peers`. Returns a function that tests
 * whether a port belongs to one of those channels.
 */
export function trackPortPairs() {
  const firstPortOf = getter(MessageChannel.prototype, 'port1');
  const secondPortOf = getter(MessageChannel.prototype, 'port2');
  observeConstructor(globalThis, 'MessageChannel', pair => {
    mapSet(peers, firstPortOf(pair), secondPortOf(pair));
    mapSet(peers, secondPortOf(pair), firstPortOf(pair));
  });
  return (/** @type {object} */ port) => mapGet(peers, port) !== undefined;
}

function hookPorts() {
  const isLocalPort = trackPortPairs();
  hookSend(MessagePort.prototype, 'postMessage', port => {
    // A message on a port that already has a channel always expects an answer. On any other port,
    // two kinds of message expect none: one on a pair of ports that was created here, which
    // frameworks use to split rendering into tasks, and one that is itself the answer to a message
    // on this port. These are reported as `yield`: the page continues its work in a later task.
    const expectsAnswer =
      knownChannelOf(port) || !(isLocalPort(port) || targetOf(currentEvent(globalThis)) === port);
    return expectsAnswer ? channelOnFirstUse(port, 'worker', '') : void report('yield');
  });
  observe(MessagePort.prototype, 'close', (_, port) => {
    // A port that was created here has a channel if its peer was transferred with a message, for
    // example to a worker. The port then shares the channel of that message, which is still in use
    // after the port has closed. So no `close` is reported for such a port.
    if (mapGet(channelIds, port) && !isLocalPort(port)) report('close', mapGet(channelIds, port));
  });
}

function hookBroadcasts() {
  observeConstructor(globalThis, 'BroadcastChannel', channel =>
    reportArrivals(channel, openChannel('broadcast', '', false)),
  );
  hookSend(globals.BroadcastChannel?.prototype, 'postMessage');
}

/** Hooks the channels that stay inside the browser: workers, ports and broadcasts. */
export function hookBrowserChannels() {
  hookWorkers();
  hookPorts();
  hookBroadcasts();
}
