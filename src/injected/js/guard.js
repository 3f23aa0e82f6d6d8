// Checks, at the moment that input arrives, that it is about to hit what it was aimed at. If not,
// the page never sees it, so it is safe to send again.
import { DEVICE_EVENTS, startInput } from './cause.js';
import { listenFirst, restoreListeners, scriptsRun, signal } from './host.js';
import { endHoverAllowance, isChangedOnlyByHover, noteHover } from './hover.js';

/**
 * @typedef {'pointer' | 'hover' | 'keyboard'} Device
 * @typedef {{ input: number, device: Device | null, isTarget: boolean }} Cue
 * @typedef {object} Aim
 * @property {(hit: Element) => boolean} accepts
 * @property {(hit: Element) => boolean} [acceptsAfterHover] For a target that the mouse has reached,
 *   and that may have changed its words or its look because of that.
 * @property {(point: { x: number, y: number }) => boolean} [hasLeft] Whether the target has moved away.
 */

/** @type {Aim | undefined} */
let aim;

/**
 * @type {{ input: number, device: Device, isTarget: boolean, pressed?: Element, wasWhole?: boolean, isDone?: boolean,
 *   verdict: 'unseen' | 'landed' | 'blocked' | 'lost' | 'missed' } | undefined}
 */
let watch;

/** A step may run out of time while a call that will begin its input is still watching the target. */
let withdrawn = 0;

/** @param {Aim} next */
export function setAim(next) {
  aim = next;
}

/** With a device, starts to watch. In a frame that is not the target, all of the input is turned away. @param {Cue} cue */
export function beginInput({ input, device, isTarget }) {
  if (input === withdrawn) return;
  restoreListeners();
  startInput(input);
  watch = undefined;
  if (!device) return;
  const verdict = isTarget && !scriptsRun ? 'landed' : 'unseen';
  watch = { input, device, isTarget, verdict };
  // The document may be gone before it is asked.
  if (verdict === 'landed') signal(`landed ${input}`);
}

/** @param {number} input */
export function disarmGuard(input) {
  withdrawn = input;
  if (watch?.input !== input) return 'unseen';
  const { verdict } = watch;
  watch = undefined;
  return verdict;
}

/** The page is about to do something of its own accord, perhaps between our press and release. */
export function noteAmbientCallback() {
  // A change that follows may be a list that gives the element to another row.
  if (watch) endHoverAllowance();
  if (watch?.pressed) watch.wasWhole ??= watch.pressed.isConnected;
}

/** @type {(accepts: Aim['accepts'] | undefined, hit: Element) => boolean} */
const isAcceptedBy = (accepts, hit) => {
  try {
    return accepts?.(hit) ?? false;
  } catch {
    // The target is gone, or no longer the only match.
    return false;
  }
};

/** @param {Element} hit */
const isOnTarget = hit =>
  isAcceptedBy(aim?.accepts, hit) ||
  (isChangedOnlyByHover() && isAcceptedBy(aim?.acceptsAfterHover, hit));

/** @param {Event} event */
const elementHitBy = event => event.composedPath().find(target => target instanceof Element);

listenFirst(['pointerover'], event => {
  const hit = elementHitBy(event);
  if (watch?.device !== 'pointer' || watch.verdict !== 'unseen' || !event.isTrusted || !hit) return;
  if (watch.isTarget) noteHover(() => isAcceptedBy(aim?.accepts, hit));
});

listenFirst(Object.values(DEVICE_EVENTS).flat(), event => {
  if (!watch || !event.isTrusted || !DEVICE_EVENTS[watch.device].includes(event.type)) return;
  const hit = elementHitBy(event);
  if (watch.verdict === 'unseen') {
    watch.verdict = hit && watch.isTarget && isOnTarget(hit) ? 'landed' : 'blocked';
    endHoverAllowance();
    if (watch.verdict === 'landed' && watch.device === 'pointer') {
      signal(`landed ${watch.input}`);
      watch.pressed = hit;
    }
  }
  if (event.type === 'pointerup' && watch.pressed) {
    // The browser makes no click of a press and a release on different elements.
    if (watch.wasWhole && !watch.pressed.isConnected) watch.verdict = 'lost';
    else if (event instanceof MouseEvent && hit !== watch.pressed && aim?.hasLeft?.(event))
      watch.verdict = 'missed';
    watch.pressed = undefined;
  }
  // Nothing can change this verdict now, so Rust need not wait to ask for it.
  if (watch.verdict === 'landed' && !watch.pressed && !watch.isDone) {
    watch.isDone = true;
    signal(`done ${watch.input}`);
  }
  // After a miss, the click would go to whatever holds both elements.
  if (watch.verdict !== 'blocked' && !(watch.verdict === 'missed' && event.type === 'click'))
    return;
  event.stopImmediatePropagation();
  // A cancelled `pointerdown` hides the `mousedown` whose default moves the focus.
  if (event.type !== 'pointerdown' && event.type !== 'touchstart') event.preventDefault();
});
