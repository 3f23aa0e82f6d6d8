// Holds socket messages while a control is being tried. The browser can hold a request for us, but
// not a message, nor the opening of a socket.
import { apply, construct, defineProperty, globals, guarded, hook } from './core.js';

/** @type {(() => unknown)[] | undefined} The messages that wait, while there is a hold. */
let heldMessages;
let connectionsRefused = 0;
let hasSharedWorker = false;
let storageBeforeHold = '';

/**
 * Makes a method that sends a message wait for the end of a hold.
 * @type {(owner: unknown, name: string) => void}
 */
export const holdable = (owner, name) =>
  hook(owner, name, (native, self, args) => {
    if (!heldMessages) return apply(native, self, args);
    heldMessages[heldMessages.length] = () => apply(native, self, args);
  });

/** Empty where there is no storage, as in a worker or a sandboxed frame. */
function storageAsText() {
  try {
    return globals.document.cookie + JSON.stringify(globals.localStorage);
  } catch {
    return '';
  }
}

/**
 * Rust calls this. It returns how many messages and connections have been kept back, or why nothing
 * can be held. For `compareStorage` it returns 1 if the storage has changed.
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
  for (let index = 0; index < waiting.length; index++) guarded(waiting[index]);
  return count;
}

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
  // A new worker would start without the hold.
  for (const name of ['WebSocket', 'WebSocketStream', 'WebTransport', 'Worker', 'SharedWorker']) {
    const native = globals[name];
    if (native) globals[name] = native.prototype.constructor = new NativeProxy(native, handler);
  }
}
