// Services that all the scripts of our isolated world share: waiting for the next task or frame,
// listening ahead of the page, and sending signals to Rust. (An isolated world shares the page's
// DOM but has its own globals, which the page cannot replace.)
//
// A signal is a one-way message. A step is one action or assertion of a test.

/**
 * False in a sandboxed frame that forbids scripts. There our code still runs when Rust calls it,
 * but our listeners and timers never fire, and each would log an error in the page's console. So we
 * set none in such a frame.
 */
export const canRunScripts = !matchMedia('(scripting: none)').matches;

export const isTopFrame = window === window.top;

export const now = () => performance.now();

/**
 * Sends a one-way message to Rust, through a function that Rust has added to this world.
 * @param {string} message
 */
export function signal(message) {
  /** @type {any} */ (globalThis).mendwrightSignal?.(message);
}

/**
 * Whether the browser has fired this event, as it does for the test's input, or the test has fired
 * it in the browser's place. The page's own scripts can do neither: they cannot see or set the
 * property that marks an event in our world.
 * @param {Event} event
 */
export const isRealInput = event => event.isTrusted || Object.hasOwn(event, 'isFromTest');

/**
 * Returns the names and values in a URL's query. In Firefox, our world cannot iterate over them.
 * @param {{ searchParams: URLSearchParams }} url
 */
export function parametersOf({ searchParams }) {
  /** @type {[string, string][]} */
  const parameters = [];
  searchParams.forEach((value, name) => parameters.push([name, value]));
  return parameters;
}

/** Whether Rust wants a signal when the page next changes. */
let isChangeAwaited = false;

/**
 * Has the next call of `signalChange` send a signal. Rust asks for this while a step waits for the
 * page to change, so that no such signals are sent at other times.
 */
export function signalNextChange() {
  isChangeAwaited = true;
}

/** Wakes a step that is waiting for the page to change, if Rust has asked for that. */
export function signalChange() {
  if (!isChangeAwaited) return;
  isChangeAwaited = false;
  signal('changed');
}

/**
 * Resolves once the tasks that the page has queued so far have run, or at once in a frame that
 * forbids scripts.
 * @returns {Promise<void>}
 */
export function nextTask() {
  if (!canRunScripts) return Promise.resolve();
  // Posting a message on a `MessageChannel` would also work, but is several times slower.
  return /** @type {any} */ (globalThis).scheduler.postTask(() => {});
}

/**
 * Resolves at the next animation frame, or after a time limit if none is drawn. Resolves at once in
 * a document that forbids scripts.
 * @returns {Promise<void>}
 */
export function nextFrame() {
  if (!canRunScripts) return Promise.resolve();
  return new Promise(resolve => {
    requestAnimationFrame(() => resolve());
    // The time limit is needed because Chromium runs no animation frames in a cross-origin
    // `<iframe>` that is out of sight.
    setTimeout(resolve, isTopFrame ? 250 : 50);
  });
}

/**
 * The first exception thrown by our code that tracks the page's timers, requests and so on.
 * @type {string | undefined}
 */
let trackingError;

/**
 * Stores the first exception from our tracking code, so that every later step fails with it.
 * @param {unknown} error
 */
export function noteTrackingError(error) {
  trackingError ??= error instanceof Error ? (error.stack ?? error.message) : String(error);
}

/**
 * Wraps one of our listeners so that its exceptions are stored by `noteTrackingError`. The browser
 * would only log them.
 * @template T
 * @param {(argument: T) => void} listener
 * @returns {(argument: T) => void}
 */
export const withErrorTracking = listener => argument => {
  try {
    listener(argument);
  } catch (error) {
    noteTrackingError(error);
  }
};

/**
 * Throws if the tracking code has ever failed, since the list of the page's unfinished work, which
 * steps wait for, may then be wrong.
 */
export function throwIfTrackingFailed() {
  if (trackingError) throw new Error(`pending work could not be followed: ${trackingError}`);
}

/**
 * Every listener that `listenFirst` has added, with its event type.
 * @type {[string, (event: Event) => void][]}
 */
const windowListeners = [];

/**
 * Adds a capturing listener to the window, which runs before any listener of the page. Adds none in
 * a frame that forbids scripts.
 * @type {(types: string[], listener: (event: Event) => void) => void}
 */
export const listenFirst = (types, listener) => {
  const watched = withErrorTracking(listener);
  for (const type of canRunScripts ? types : []) {
    windowListeners.push([type, watched]);
    addEventListener(type, watched, true);
  }
};

/** Adds our window listeners again, because `document.open()` removes every listener. */
export function restoreListeners() {
  for (const [type, listener] of windowListeners) addEventListener(type, listener, true);
}
