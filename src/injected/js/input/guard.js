// The input guard. At the moment when the test's click or key press arrives, the guard checks that
// the event is about to hit the intended element. If not, it stops the event before the page sees
// it, so that Rust can safely send the input again.
//
// An "input" is one click, hover or run of keys, and Rust gives each a number. Rust "arms" the
// guard before it sends the input, and "disarms" it afterwards. The "verdict" is the guard's
// finding of where the input went. A "signal" is a one-way message to Rust.
import {
  canRunScripts,
  isRealInput,
  listenFirst,
  restoreListeners,
  signal,
} from '../runtime/host.js';
import { DEVICE_EVENTS, startInput } from '../work/cause.js';
import { endHoverAllowance, isChangedOnlyByHover, noteHover } from './hover.js';

/** @typedef {'pointer' | 'hover' | 'keyboard'} Device */

/**
 * Rust's notice of an input that it is about to send.
 * @typedef {object} InputNotice
 * @property {number} input The input's number.
 * @property {Device | null} device The kind of events to check, or null for an input that is not
 *   guarded.
 * @property {boolean} isTarget Whether the intended element is in this frame.
 */

/**
 * The tests by which the guard recognises the intended element.
 * @typedef {object} TargetTests
 * @property {(hit: Element) => boolean} accepts Whether an event on `hit` reaches the intended
 *   element.
 * @property {(hit: Element) => boolean} [acceptsAfterHover] A looser test, for an element that may
 *   have changed its text or look because the mouse is over it.
 * @property {(point: { x: number, y: number }) => boolean} [hasLeft] Whether the element has moved
 *   away from the point.
 */

/** @type {TargetTests | undefined} */
let targetTests;

/**
 * The state of the input that is being guarded.
 * @typedef {object} GuardedInput
 * @property {number} input
 * @property {Device} device
 * @property {boolean} isTarget
 * @property {Element} [pressed] The element that got the press, until the release.
 * @property {boolean} [wasConnected] The pressed element was still in the document when
 *   `notePageCallback` was first called between the press and the release. Unset if there was no
 *   such call.
 * @property {boolean} [isDone] Rust has been sent the final verdict.
 * @property {'unseen' | 'landed' | 'blocked' | 'lost' | 'missed'} verdict `unseen`: no event has
 *   arrived. `landed`: the input hit the element. `blocked`: the guard stopped the input. `lost`:
 *   between the press and the release, the page ran a callback that no input caused, and the
 *   element was removed after that. `missed`: the element moved away between the press and the
 *   release.
 */

/** @type {GuardedInput | undefined} */
let guardedInput;

/**
 * The number of the input that Rust last disarmed. An action may time out while the call that would
 * begin its input is still running, and that call must then not arm the guard.
 */
let disarmedInput = 0;

/**
 * Sets the tests by which the guard recognises the intended element of the next input.
 * @param {TargetTests} next
 */
export function setTargetTests(next) {
  targetTests = next;
}

/**
 * Notes that an input begins, and arms the guard if a device is given. In a frame that does not
 * contain the intended element, the guard blocks all of the input's events. In a frame that forbids
 * scripts, our listeners never fire, so an input for an element there counts as `landed` without a
 * check. Does nothing if Rust has already disarmed this input.
 * @param {InputNotice} inputNotice
 */
export function beginInput({ input, device, isTarget }) {
  if (input === disarmedInput) return;
  restoreListeners();
  startInput(input);
  guardedInput = undefined;
  if (!device) return;
  const verdict = isTarget && !canRunScripts ? 'landed' : 'unseen';
  guardedInput = { input, device, isTarget, verdict };
  // Signal at once, because the input may replace the document before Rust can ask for the verdict.
  if (verdict === 'landed') signal(`landed ${input}`);
}

/**
 * Stops guarding the input with this number, and returns the verdict on it. Returns `unseen` if
 * that input is not being guarded.
 * @param {number} input
 */
export function disarmGuard(input) {
  disarmedInput = input;
  if (guardedInput?.input !== input) return 'unseen';
  const { verdict } = guardedInput;
  guardedInput = undefined;
  return verdict;
}

/**
 * Notes that the page is about to run a callback that no input of the test caused, such as a timer
 * that refreshes a list. This may happen between our press and release.
 */
export function notePageCallback() {
  // The callback may change the page, for example by reusing the element for another row of a list.
  // So stop using the looser test `acceptsAfterHover`, which assumes that only the hover changed
  // the element.
  if (guardedInput) endHoverAllowance();
  if (guardedInput?.pressed) guardedInput.wasConnected ??= guardedInput.pressed.isConnected;
}

/** @type {(accepts: TargetTests['accepts'] | undefined, hit: Element) => boolean} */
const isAcceptedBy = (accepts, hit) => {
  try {
    return accepts?.(hit) ?? false;
  } catch {
    // `accepts` throws if the locator has no match any more, or has several.
    return false;
  }
};

/**
 * Whether an event on `hit` reaches the intended element, allowing for changes that the hover made.
 * @param {Element} hit
 */
const isOnTarget = hit =>
  isAcceptedBy(targetTests?.accepts, hit) ||
  (isChangedOnlyByHover() && isAcceptedBy(targetTests?.acceptsAfterHover, hit));

/** @param {Event} event */
const elementHitBy = event => event.composedPath().find(target => target instanceof Element);

// Note when the mouse reaches the element, before the page's hover handlers can change it.
listenFirst(['pointerover'], event => {
  const hit = elementHitBy(event);
  if (
    guardedInput?.device !== 'pointer' ||
    guardedInput.verdict !== 'unseen' ||
    !event.isTrusted ||
    !hit
  )
    return;
  if (guardedInput.isTarget) noteHover(() => isAcceptedBy(targetTests?.accepts, hit));
});

// Judge the input by its first event, and stop its events if it is off target.
listenFirst(Object.values(DEVICE_EVENTS).flat(), event => {
  if (
    !guardedInput ||
    !isRealInput(event) ||
    !DEVICE_EVENTS[guardedInput.device].includes(event.type)
  )
    return;
  const hit = elementHitBy(event);
  if (guardedInput.verdict === 'unseen') {
    guardedInput.verdict = hit && guardedInput.isTarget && isOnTarget(hit) ? 'landed' : 'blocked';
    endHoverAllowance();
    if (guardedInput.verdict === 'landed' && guardedInput.device === 'pointer') {
      signal(`landed ${guardedInput.input}`);
      guardedInput.pressed = hit;
    }
  }
  if (event.type === 'pointerup' && guardedInput.pressed) {
    // If the press and the release are on different elements, the pressed element gets no click, so
    // the verdict `landed` may have to be changed.
    if (guardedInput.wasConnected && !guardedInput.pressed.isConnected)
      guardedInput.verdict = 'lost';
    else if (
      event instanceof MouseEvent &&
      hit !== guardedInput.pressed &&
      targetTests?.hasLeft?.(event)
    )
      guardedInput.verdict = 'missed';
    guardedInput.pressed = undefined;
  }
  // The verdict `landed` is final once no press awaits its release. Signal it, so that Rust need
  // not ask.
  if (guardedInput.verdict === 'landed' && !guardedInput.pressed && !guardedInput.isDone) {
    guardedInput.isDone = true;
    signal(`done ${guardedInput.input}`);
  }
  // After a miss, the browser would send the click to the common ancestor of the two elements, so
  // that click is stopped too.
  if (
    guardedInput.verdict !== 'blocked' &&
    !(guardedInput.verdict === 'missed' && event.type === 'click')
  )
    return;
  event.stopImmediatePropagation();
  // `pointerdown` and `touchstart` are not cancelled, because that would suppress the `mousedown`
  // that follows. Only cancelling that `mousedown` keeps the focus from moving.
  if (event.type !== 'pointerdown' && event.type !== 'touchstart') event.preventDefault();
});
