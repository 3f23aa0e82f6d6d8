// Waits until an element holds still enough to be hit.
import { durationOf, runningAnimations } from './animations.js';
import { mayBeMoving } from './changes.js';
import { describe } from './describe.js';
import { nextFrame, now, scriptsRun } from './host.js';
import { unready } from './outcome.js';
import { centreOf } from './reach.js';
import { boxesOf } from './states.js';
import { renders } from './tree.js';

/** Frames alone miss a movement that a timer drives. */
const STILL_MS = 50;
/** An element that keeps its centre within its first box for this long is bobbing, not leaving. */
const BOBBING_MS = 1000;

/** @type {WeakMap<Element, { since: number, last: number, home: DOMRect }>} */
const wanderings = new WeakMap();

/** @param {Element} element */
const hasFiniteAnimation = element =>
  runningAnimations().some(animation => {
    const target =
      animation.effect instanceof KeyframeEffect &&
      !animation.effect.pseudoElement &&
      animation.effect.target;
    return target && durationOf(animation) < Infinity && renders(target, element);
  });

/** @type {(element: Element, box: DOMRect) => boolean} */
const onlyBobs = (element, box) => {
  const { x, y } = centreOf(box);
  const known = wanderings.get(element);
  const isNearHome =
    known &&
    now() - known.last < BOBBING_MS &&
    x > known.home.left &&
    x < known.home.right &&
    y > known.home.top &&
    y < known.home.bottom;
  const wandering = isNearHome
    ? { ...known, last: now() }
    : { since: now(), last: now(), home: box };
  wanderings.set(element, wandering);
  return now() - wandering.since > BOBBING_MS && !hasFiniteAnimation(element);
};

/**
 * Only the centre has to hold still, so that a button that pulses can be clicked. The element is
 * found anew at each frame, so that one which is redrawn in place counts as still. Says whether
 * it had to watch.
 * @param {() => Element} find
 * @param {{ stableFrames: number, alwaysWatch: boolean }} options
 */
export async function holdStill(find, { stableFrames, alwaysWatch }) {
  if (!scriptsRun || !(alwaysWatch || mayBeMoving())) return false;
  const boxOf = (/** @type {Element} */ element) => boxesOf(element).at(0) ?? new DOMRect();
  const start = centreOf(boxOf(find()));
  const until = now() + STILL_MS;
  for (let frames = 0; frames < stableFrames || now() < until; frames++) {
    await nextFrame();
    const element = find();
    const box = boxOf(element);
    const { x, y } = centreOf(box);
    if (Math.hypot(x - start.x, y - start.y) < 0.5) continue;
    if (onlyBobs(element, box)) break;
    throw unready(`${describe(element)} is moving`);
  }
  return true;
}
