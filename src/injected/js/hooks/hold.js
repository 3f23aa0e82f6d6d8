// Holds back socket messages while Mendwright tries out a button. The time for which they are held
// is a "hold". When a button's wording has changed, Mendwright clicks it with all outgoing traffic
// held, to check that it tries to send what the button sent in earlier, passing runs. Rust can make
// the browser pause HTTP requests, but not socket messages or new connections, so this file handles
// those.
import { apply, construct, defineProperty, globals, hook, reportingErrors } from './core.js';

/**
 * The sends that are being held back. `undefined` when no hold is active.
 * @type {(() => unknown)[] | undefined}
 */
let heldMessages;
/** How many sockets and workers the page has tried to create during the hold. */
let connectionsRefused = 0;
let hasSharedWorker = false;
/** The result of `storageAsText` when the hold began. */
let storageBeforeHold = '';

export const isHolding = () => heldMessages !== undefined;

/**
 * Calls `send` at once or, during a hold, when the hold ends.
 * @param {() => unknown} send
 */
export function sendUnlessHeld(send) {
  if (!heldMessages) return send();
  heldMessages[heldMessages.length] = send;
}

/**
 * Hooks a method that sends a message, so that during a hold its calls are queued until the hold
 * ends.
 * @type {(owner: unknown, name: string) => void}
 */
export const queueDuringHold = (owner, name) =>
  hook(owner, name, (native, self, args) => sendUnlessHeld(() => apply(native, self, args)));

/**
 * Returns the cookies and local storage as one text. The text is empty where there is no storage,
 * as in a worker or a sandboxed frame.
 */
function storageAsText() {
  try {
    return globals.document.cookie + JSON.stringify(globals.localStorage);
  } catch {
    return '';
  }
}

/**
 * Carries out a command from Rust: start a hold, count, or end the hold and send what was queued.
 * Returns the number of messages queued plus the number of connections refused so far, or a text
 * that says why a hold is impossible. For `compareStorage`, returns 1 if the cookies or local
 * storage have changed since the hold began, and otherwise 0.
 * @param {'hold' | 'count' | 'compareStorage' | 'release'} command
 */
function controlHold(command) {
  if (command === 'compareStorage') return storageAsText() === storageBeforeHold ? 0 : 1;
  const count = (heldMessages?.length ?? 0) + connectionsRefused;
  if (command === 'hold') {
    // The browser does not pause the requests of a shared worker.
    if (hasSharedWorker) return 'it has a shared worker';
    heldMessages ??= [];
    storageBeforeHold = storageAsText();
  }
  if (command !== 'release') return count;
  const waiting = heldMessages ?? [];
  heldMessages = undefined;
  connectionsRefused = 0;
  for (let index = 0; index < waiting.length; index++) reportingErrors(waiting[index]);
  return count;
}

/**
 * Makes `controlHold` available to Rust, and makes the constructors of sockets and workers throw
 * during a hold.
 */
export function prepareHold() {
  const NativeProxy = Proxy;
  const NativeError = Error;
  defineProperty(Performance, Symbol.for('mendwright.hold'), { value: controlHold });
  /** @type {(target: Function, args: any[], newTarget: Function) => object} */
  const refuseWhileHeld = (target, args, newTarget) => {
    hasSharedWorker ||= target.name === 'SharedWorker';
    if (!heldMessages) return construct(target, args, newTarget);
    connectionsRefused++;
    throw new NativeError('Mendwright is trying a control, and lets no connection open');
  };
  const handler = { __proto__: null, construct: refuseWhileHeld };
  // Workers are refused too, because a new worker would start without the hold.
  for (const name of ['WebSocket', 'WebSocketStream', 'WebTransport', 'Worker', 'SharedWorker']) {
    const native = globals[name];
    if (native) globals[name] = native.prototype.constructor = new NativeProxy(native, handler);
  }
}
