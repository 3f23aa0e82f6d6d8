// What the scripts need of time and of listeners, and their one way of calling the Rust side.

/**
 * In a sandboxed frame our code runs when called, but no listener or timer of ours ever fires. Each
 * that would have is an error in the page's console, so there we set none.
 */
export const scriptsRun = !matchMedia('(scripting: none)').matches;

export const isTopFrame = window === window.top;

export const now = () => performance.now();

/** @param {string} message */
export function signal(message) {
  /** @type {any} */ (globalThis).mendwrightSignal?.(message);
}

let isAwaited = false;

/** Asks for one signal at the next change, so that a page nobody waits on stays silent. */
export function signalNextChange() {
  isAwaited = true;
}

export function changed() {
  if (!isAwaited) return;
  isAwaited = false;
  signal('changed');
}

/** Resolves once the messages that the page has queued so far have been handled. @returns {Promise<void>} */
export function nextTask() {
  if (!scriptsRun) return Promise.resolve();
  // A message channel would do too, at several times the cost.
  return /** @type {any} */ (globalThis).scheduler.postTask(() => {});
}

/** @returns {Promise<void>} */
export function nextFrame() {
  if (!scriptsRun) return Promise.resolve();
  return new Promise(resolve => {
    requestAnimationFrame(() => resolve());
    // Chromium draws no frames for a cross-origin frame that is out of sight.
    setTimeout(resolve, isTopFrame ? 250 : 50);
  });
}

/** @type {string | undefined} */
let trackingFault;

/** Keeps an exception of our own tracking, so that every later step fails with it. @param {unknown} error */
export function noteFault(error) {
  trackingFault ??= error instanceof Error ? (error.stack ?? error.message) : String(error);
}

/**
 * Wraps a listener of ours, whose exceptions would otherwise only be logged.
 * @template T
 * @param {(argument: T) => void} listener
 * @returns {(argument: T) => void}
 */
export const trackingFaults = listener => argument => {
  try {
    listener(argument);
  } catch (error) {
    noteFault(error);
  }
};

export function requireSoundTracking() {
  if (trackingFault) throw new Error(`pending work could not be followed: ${trackingFault}`);
}

/** @type {[string, (event: Event) => void][]} */
const windowListeners = [];

/** Listens ahead of the page. @type {(types: string[], listener: (event: Event) => void) => void} */
export const listenFirst = (types, listener) => {
  const watched = trackingFaults(listener);
  for (const type of scriptsRun ? types : []) {
    windowListeners.push([type, watched]);
    addEventListener(type, watched, true);
  }
};

/** `document.open()` removes every listener, ours too. */
export function restoreListeners() {
  for (const [type, listener] of windowListeners) addEventListener(type, listener, true);
}
