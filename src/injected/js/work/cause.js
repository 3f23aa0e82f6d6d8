// Works out what caused a piece of the page's work, such as a timer or a request: an input of the
// test (a click, a key press and so on), or the page by itself. The test's actions and assertions
// wait longer for work that the test caused.
import { isRealInput, listenFirst, now } from '../runtime/host.js';

/**
 * The origin of work: one click or key press, or, for `pageCause`, the page itself.
 * @typedef {object} Cause
 * @property {number} id
 * @property {number} input The number that Rust gave the test's input; 0 for the page's own work.
 * @property {Map<string, import('./tracker.js').Series>} series The work that this cause has
 *   led to, grouped by the code that started it.
 * @property {EventTarget} [target] The element that the input went to.
 */

/**
 * One run of a page's callback, together with the promise reactions (`then` callbacks and code
 * after an `await`) that follow it.
 * @typedef {object} CallbackRun
 * @property {Cause} cause
 * @property {boolean} isBackground The callback is a round of a loop that runs all the time.
 * @property {import('./tracker.js').Work} [work] The timer, request or task that called back.
 * @property {{ grewAt: number, drewAt: number }} [effects] Where to store the times at which the
 *   callback added elements (`grewAt`) and changed what the page shows (`drewAt`).
 */

/**
 * Work of unknown origin that starts this soon after an input's last activity is attributed to that
 * input.
 */
const NEAR_INPUT_MS = 500;

/** How many promise reactions in a row still belong to the callback that began them. */
const MICROTASK_DEPTH = 40;

/**
 * The events that each kind of input fires.
 * @type {Record<import('../input/guard.js').Device, string[]>}
 */
export const DEVICE_EVENTS = {
  pointer: [
    'pointerdown',
    'mousedown',
    'pointerup',
    'mouseup',
    'click',
    'dblclick',
    'auxclick',
    'contextmenu',
    'touchstart',
    'touchend',
  ],
  hover: ['pointermove', 'mousemove'],
  keyboard: ['keydown', 'keypress', 'beforeinput', 'keyup'],
};

/**
 * The cause of all the work that no input has started.
 * @type {Cause}
 */
export const pageCause = { id: 0, input: 0, series: new Map() };

let latestInput = pageCause;
/** When the latest input last fired an event, or one of its callbacks last ran. */
let inputActiveAt = -Infinity;
/**
 * The input event that is being dispatched, or was dispatched last.
 * @type {Event | undefined}
 */
let inputEvent;
/**
 * The callback that was passed to `enterCallback`, until its task is over.
 * @type {CallbackRun | undefined}
 */
let runningCallback;
/**
 * The argument of the last `enterEventHandlers` call, as `turn`. It counts as the running callback
 * while `event` is being dispatched.
 * @type {{ turn: CallbackRun, event: Event | undefined } | undefined}
 */
let runningHandlers;
let firstInputAt = Infinity;
let lastInputEventAt = -Infinity;

/**
 * Starts a new cause for the test's input with this number.
 * @param {number} input
 */
export function startInput(input) {
  latestInput = { id: latestInput.id + 1, input, series: new Map() };
  inputActiveAt = now();
  firstInputAt = Math.min(firstInputAt, inputActiveAt);
}

/**
 * Starts and returns a new cause for the latest input, so that its further work does not look like
 * a loop.
 */
export function renewInput() {
  startInput(latestInput.input);
  return latestInput;
}

/** Whether `time` is after the start of the first input to this document. @param {number} time */
export const isAfterFirstInput = time => time >= firstInputAt;

/**
 * Whether `time` is before the last event of the latest input.
 * @param {number} time
 */
export const isBeforeLastInput = time => time < lastInputEventAt;

/**
 * Whether `time` is so close to the latest input's last activity (`inputActiveAt`) that this input
 * may have caused what happened at `time`.
 * @param {number} time
 */
export const isNearInput = time => Math.abs(time - inputActiveAt) < NEAR_INPUT_MS;

/** Returns a number that changes with every input, to keep the work of two inputs apart. */
export const latestInputId = () => latestInput.id;

/** @param {Cause} cause */
export const isFromLastInput = cause => cause.input !== 0 && cause.input === latestInput.input;

/** Returns the callback that is running, or `undefined` if we did not see it being scheduled. */
export const currentCallback = () =>
  runningCallback ?? (runningHandlers?.event?.eventPhase ? runningHandlers.turn : undefined);

/** @param {CallbackRun} entered */
function noteInputActivity(entered) {
  if (!entered.isBackground && isFromLastInput(entered.cause)) inputActiveAt = now();
}

/**
 * Attributes to `entered` any work that the page's handlers of the current event start.
 * @param {CallbackRun} entered
 */
export function enterEventHandlers(entered) {
  noteInputActivity(entered);
  // This function is called from a report: an event that our wrapper of a browser API, which runs
  // among the page's scripts, dispatches to us. Until the listener for that report returns,
  // `window.event` is the report. So the page's event is read afterwards, in a microtask.
  Promise.resolve().then(() => (runningHandlers = { turn: entered, event: window.event }));
}

/**
 * Attributes to `entered` any work that starts in the current task.
 * @param {CallbackRun} entered
 */
export function enterCallback(entered) {
  runningCallback = entered;
  noteInputActivity(entered);
  // No event marks the end of a task, so `runningCallback` is cleared after `MICROTASK_DEPTH`
  // microtasks in a row. Our scripts and the page's share one microtask queue, so a shorter chain
  // of the page's promise reactions has run by then.
  let depth = MICROTASK_DEPTH;
  const leave = () => {
    if (runningCallback !== entered) return;
    if (depth-- > 0) Promise.resolve().then(leave);
    else runningCallback = undefined;
  };
  leave();
}

/**
 * Attributes any work that starts in the current task to the latest input. Used where the test acts
 * without a real mouse or key event, as when our script moves the focus.
 */
export function enterInput() {
  enterCallback({ cause: latestInput, isBackground: false });
}

/** Returns the cause of the code that is running, or `undefined` if that is not certain. */
export function knownCause() {
  const running = currentCallback();
  if (running) return running.cause;
  return inputEvent && inputEvent.eventPhase !== Event.NONE ? latestInput : undefined;
}

/** Whether the code that is running is known to be caused by the latest input. */
export function isCausedByLastInput() {
  const cause = knownCause();
  return cause !== undefined && isFromLastInput(cause);
}

/**
 * Guesses the cause of work whose origin is unknown: the latest input if that was just active,
 * unless the page has started the same work (the same `seriesKey`) by itself before.
 * @param {string} seriesKey
 */
export function guessCause(seriesKey) {
  const isLikelyFromInput = isNearInput(now()) && !pageCause.series.has(seriesKey);
  return isLikelyFromInput ? latestInput : pageCause;
}

// Note each real input event, so that the work which its handlers start is attributed to the input.
// An event that fires inside a known callback is skipped, and its work has that callback's cause.
listenFirst(
  [
    ...Object.values(DEVICE_EVENTS).flat(),
    'dragstart',
    'drop',
    'dragend',
    'input',
    'change',
    'submit',
  ],
  event => {
    if (!isRealInput(event) || currentCallback()) return;
    // Each key gets a cause of its own. Otherwise a debounce, which sets the same timer for every
    // key, would look like a loop.
    if (event.type === 'keydown') renewInput();
    if (latestInput !== pageCause) latestInput.target ??= event.composedPath()[0];
    if (inputEvent?.eventPhase === Event.NONE || !inputEvent) inputEvent = event;
    inputActiveAt = lastInputEventAt = now();
  },
);
