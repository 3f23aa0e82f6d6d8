// Checks that an element has stopped moving, so that it can be clicked.
import { describe } from '../dom/describe.js';
import { containsRendered } from '../dom/tree.js';
import { boxesOf } from '../dom/visibility.js';
import { canRunScripts, nextFrame, now } from '../runtime/host.js';
import { notReady } from '../runtime/obstacle.js';
import { durationOf, runningAnimations } from '../settle/animations.js';
import { mayBeMoving } from '../settle/dom-changes.js';
import { centreOf } from './hit-testing.js';

/**
 * The shortest time for which an element is watched. Counting animation frames alone would miss a
 * movement that a timer drives.
 */
const STILL_MS = 50;
/**
 * An element whose centre stays inside its first box for this long is wobbling in place, and may be
 * clicked, unless it has an animation that will end.
 */
const WOBBLE_MS = 1000;

/**
 * For each moving element: its first box (`home`), when it had that box, and when it was last seen.
 * @type {WeakMap<Element, { since: number, last: number, home: DOMRect }>}
 */
const movements = new WeakMap();

/**
 * Whether the element or an ancestor has a running animation that will end.
 * @param {Element} element
 */
const hasFiniteAnimation = element =>
  runningAnimations().some(animation => {
    const target =
      animation.effect instanceof KeyframeEffect &&
      !animation.effect.pseudoElement &&
      animation.effect.target;
    return target && durationOf(animation) < Infinity && containsRendered(target, element);
  });

/**
 * Notes in `movements` that the element has moved, and returns whether it only wobbles in place.
 * `box` becomes the element's first box if it has none yet, if its centre has left that box, or if
 * it was last seen moving at least `WOBBLE_MS` ago.
 * @type {(element: Element, box: DOMRect) => boolean}
 */
const onlyWobbles = (element, box) => {
  const { x, y } = centreOf(box);
  const known = movements.get(element);
  const isNearHome =
    known &&
    now() - known.last < WOBBLE_MS &&
    x > known.home.left &&
    x < known.home.right &&
    y > known.home.top &&
    y < known.home.bottom;
  const movement = isNearHome
    ? { ...known, last: now() }
    : { since: now(), last: now(), home: box };
  movements.set(element, movement);
  return now() - movement.since > WOBBLE_MS && !hasFiniteAnimation(element);
};

/**
 * Watches the element for a few animation frames, and throws if it moves, unless it only wobbles in
 * place (see `WOBBLE_MS`). Only its centre must stay still, so that a pulsing button can be
 * clicked. The element is found again at each frame, so that one which is re-rendered in place
 * counts as still. Returns true after watching. Returns false at once if the document forbids
 * scripts, or if nothing on the page may be moving and `alwaysWatch` is not set.
 * @param {() => Element} find
 * @param {{ stableFrames: number, alwaysWatch: boolean }} options
 */
export async function requireStill(find, { stableFrames, alwaysWatch }) {
  if (!canRunScripts || !(alwaysWatch || mayBeMoving())) return false;
  const boxOf = (/** @type {Element} */ element) => boxesOf(element).at(0) ?? new DOMRect();
  const start = centreOf(boxOf(find()));
  const until = now() + STILL_MS;
  for (let frames = 0; frames < stableFrames || now() < until; frames++) {
    await nextFrame();
    const element = find();
    const box = boxOf(element);
    const { x, y } = centreOf(box);
    if (Math.hypot(x - start.x, y - start.y) < 0.5) continue;
    if (onlyWobbles(element, box)) break;
    throw notReady(`${describe(element)} is moving`);
  }
  return true;
}
