// Who started a piece of work: the test's input, or the page by itself.
import { listenFirst, now } from './host.js';

/**
 * One key press or click with all that follows from it, or all that follows from none.
 * @typedef {object} Cause
 * @property {number} id
 * @property {number} input The test's input that it belongs to; 0 for the page's own work.
 * @property {Map<string, import('./work/tracker.js').Series>} series Its work so far, by the key of each series.
 * @property {EventTarget} [target] The element that the input went to.
 */

/**
 * One callback of the page, with the promise reactions that follow it.
 * @typedef {object} Turn
 * @property {Cause} cause
 * @property {boolean} isBackground It is a round of something that goes on all the time.
 * @property {import('./work/tracker.js').Work} [work] The work whose callback it is.
 * @property {{ grewAt: number, drewAt: number }} [effects] Where its changes to the DOM are noted.
 */

/** Work of unknown origin this soon after the last sign of an input is put down to that input. */
const INPUT_ECHO_MS = 500;

/** How many promise reactions in a row still belong to the callback that began them. */
const MICROTASK_DEPTH = 40;

/** @type {Record<import('./guard.js').Device, string[]>} */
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

/** @type {Cause} */
export const ambient = { id: 0, input: 0, series: new Map() };

let latestInput = ambient;
let inputActiveAt = -Infinity;
/** @type {Event | undefined} */
let inputEvent;
/** @type {Turn | undefined} */
let turn;
/** @type {{ turn: Turn, event: Event | undefined } | undefined} */
let handlersTurn;
let firstInputAt = Infinity;
let lastInputEventAt = -Infinity;

/** @param {number} input */
export function startInput(input) {
  latestInput = { id: latestInput.id + 1, input, series: new Map() };
  inputActiveAt = now();
  firstInputAt = Math.min(firstInputAt, inputActiveAt);
}

/** Whether `time` is after the start of the first input to this document. @param {number} time */
export const isAfterFirstInput = time => time >= firstInputAt;

/** Whether the last input still had an event to deliver at `time`. @param {number} time */
export const isBeforeLastInput = time => time < lastInputEventAt;

/** Whether something that began at `time` may be the doing of an input. @param {number} time */
export const isNearInput = time => Math.abs(time - inputActiveAt) < INPUT_ECHO_MS;

/** Changes with every input, so that like work of two inputs can be told apart. */
export const inputMark = () => latestInput.id;

/** @param {Cause} cause */
export const isFromLastInput = cause => cause.input !== 0 && cause.input === latestInput.input;

/** The callback that is running, if it is one that we saw scheduled. */
export const currentTurn = () =>
  turn ?? (handlersTurn?.event?.eventPhase ? handlersTurn.turn : undefined);

/** @param {Turn} entered */
function noteInputActivity(entered) {
  if (!entered.isBackground && isFromLastInput(entered.cause)) inputActiveAt = now();
}

/** Puts down to `entered` whatever the page's handlers of the present event start. @param {Turn} entered */
export function enterHandlers(entered) {
  noteInputActivity(entered);
  // Until the hook's own listener returns, `window.event` is the event that carries its report.
  Promise.resolve().then(() => (handlersTurn = { turn: entered, event: window.event }));
}

/** Puts down to `entered` whatever starts in this task. @param {Turn} entered */
export function enter(entered) {
  turn = entered;
  noteInputActivity(entered);
  // No event marks the end of a task, but both worlds share one queue of microtasks.
  let depth = MICROTASK_DEPTH;
  const leave = () => {
    if (turn !== entered) return;
    if (depth-- > 0) Promise.resolve().then(leave);
    else turn = undefined;
  };
  leave();
}

/** For input that our script makes, such as moving the focus. */
export function enterInput() {
  enter({ cause: latestInput, isBackground: false });
}

/** The cause of what is happening now, where that is certain. */
export function knownCause() {
  const running = currentTurn();
  if (running) return running.cause;
  return inputEvent && inputEvent.eventPhase !== Event.NONE ? latestInput : undefined;
}

export function isLastInputsDoing() {
  const cause = knownCause();
  return cause !== undefined && isFromLastInput(cause);
}

/** The best guess at the cause of work in the series with this key. @param {string} seriesKey */
export function guessCause(seriesKey) {
  const isEcho = isNearInput(now()) && !ambient.series.has(seriesKey);
  return isEcho ? latestInput : ambient;
}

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
    if (!event.isTrusted || currentTurn()) return;
    // Each key gets a cause of its own, or the timers of a debounce would look like a loop.
    if (event.type === 'keydown') startInput(latestInput.input);
    if (latestInput !== ambient) latestInput.target ??= event.composedPath()[0];
    if (inputEvent?.eventPhase === Event.NONE || !inputEvent) inputEvent = event;
    inputActiveAt = lastInputEventAt = now();
  },
);
