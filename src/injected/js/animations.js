// CSS and script animations, and which of them will end soon.
import { inputMark, isNearInput } from './cause.js';
import { describe } from './describe.js';
import { now } from './host.js';
import { parentOf, shadowRoots } from './tree.js';

/** A hover effect that only repaints can neither move a target nor reveal one. */
const PAINT_ONLY = /color$|shadow$|^(fill|stroke|outline.*|filter)$/;

/** An animation that the page starts this often of its own accord is as good as endless. */
const RESTARTS = 3;

/** @type {WeakMap<Element, Map<string, Set<number>>>} Start times by place and name. */
const restarts = new WeakMap();

export const runningAnimations = () =>
  [document, ...shadowRoots()]
    .flatMap(root => root.getAnimations())
    .filter(animation => animation.playState === 'running')
    .filter(
      animation =>
        !(animation instanceof CSSTransition && PAINT_ONLY.test(animation.transitionProperty)),
    );

/** @param {Animation} animation */
export const durationOf = animation => {
  const end = animation.effect?.getComputedTiming().endTime;
  // An animation that scrolling drives has a percentage here.
  return typeof end === 'number' ? end / Math.abs(animation.playbackRate) : Infinity;
};

/** Goes by the parent, as the element itself may be new each time. @type {(animation: Animation, target: Element) => boolean} */
const keepsRestarting = (animation, target) => {
  const place = parentOf(target) ?? target;
  const { animationName, transitionProperty } = /** @type {CSSAnimation & CSSTransition} */ (
    animation
  );
  const name = `${animationName ?? transitionProperty} ${durationOf(animation)}`;
  const byName = restarts.get(place) ?? new Map();
  const starts = byName.get(name) ?? new Set();
  restarts.set(place, byName.set(name, starts));
  const { startTime } = animation;
  if (typeof startTime === 'number' && !isNearInput(startTime) && starts.size < RESTARTS)
    starts.add(Math.round(startTime / 100));
  return starts.size >= RESTARTS;
};

/** An animation that will end is reported as a timer of the same length. @returns {import('./work/tracker.js').Report[]} */
export const reportAnimations = () =>
  runningAnimations().flatMap(animation => {
    const target = animation.effect instanceof KeyframeEffect ? animation.effect.target : null;
    const duration = durationOf(animation);
    if (!target || duration === Infinity || keepsRestarting(animation, target)) return [];
    return [
      {
        id: `${inputMark()} animation ${duration}`,
        kind: 'timer',
        startedAt: Number(animation.startTime ?? now()),
        cause: inputMark() ? 'earlierInput' : 'page',
        what: `an animation of ${describe(target)}`,
        duration,
        pause: duration - Number(animation.currentTime ?? 0) / Math.abs(animation.playbackRate),
      },
    ];
  });
