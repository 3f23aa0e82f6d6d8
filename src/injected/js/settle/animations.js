// Finds the running CSS and script animations, and reports those that will end as pending work:
// things that the page has started and not finished, which a test's actions and assertions wait
// for.
import { describe } from '../dom/describe.js';
import { parentOf, shadowRoots } from '../dom/tree.js';
import { now } from '../runtime/host.js';
import { isNearInput, latestInputId } from '../work/cause.js';

/**
 * Matches the CSS properties whose transitions only repaint. Such a transition, typically a hover
 * effect, can neither move an element nor reveal one.
 */
const PAINT_ONLY = /color$|shadow$|^(fill|stroke|outline.*|filter)$/;

/** An animation that the page starts this many times by itself is treated as endless. */
const STARTS_OF_ENDLESS_ANIMATION = 3;

/**
 * The start times of animations, by the parent of the animated element and the animation's name.
 * @type {WeakMap<Element, Map<string, Set<number>>>}
 */
const animationStarts = new WeakMap();

/** Returns the running animations, without transitions that only repaint. */
export const runningAnimations = () =>
  [document, ...shadowRoots()]
    .flatMap(root => root.getAnimations())
    .filter(animation => animation.playState === 'running')
    .filter(
      animation =>
        !(animation instanceof CSSTransition && PAINT_ONLY.test(animation.transitionProperty)),
    );

/**
 * Returns an animation's length in milliseconds, or `Infinity` if it does not end with time.
 * @param {Animation} animation
 */
export const durationOf = animation => {
  const end = animation.effect?.getComputedTiming().endTime;
  // For an animation that scrolling drives, the end time is a percentage.
  return typeof end === 'number' ? end / Math.abs(animation.playbackRate) : Infinity;
};

/**
 * Adds the animation's start time to `animationStarts`, and returns whether the page keeps
 * restarting the animation. A start that the test's click or key press may have caused is not
 * counted. Starts are counted on the parent, as the animated element may be new each time.
 * @type {(animation: Animation, target: Element) => boolean}
 */
const keepsRestarting = (animation, target) => {
  const place = parentOf(target) ?? target;
  const { animationName, transitionProperty } = /** @type {CSSAnimation & CSSTransition} */ (
    animation
  );
  const name = `${animationName ?? transitionProperty} ${durationOf(animation)}`;
  const byName = animationStarts.get(place) ?? new Map();
  const starts = byName.get(name) ?? new Set();
  animationStarts.set(place, byName.set(name, starts));
  const { startTime } = animation;
  if (
    typeof startTime === 'number' &&
    !isNearInput(startTime) &&
    starts.size < STARTS_OF_ENDLESS_ANIMATION
  )
    starts.add(Math.round(startTime / 100));
  return starts.size >= STARTS_OF_ENDLESS_ANIMATION;
};

/**
 * Returns pending work for each running animation that will end, unless it animates no element, is
 * a transition that only repaints, or is one that the page keeps restarting. The work has the kind
 * `timer` and the animation's length.
 * @returns {import('../work/tracker.js').WorkReport[]}
 */
export const reportAnimations = () =>
  runningAnimations().flatMap(animation => {
    const target = animation.effect instanceof KeyframeEffect ? animation.effect.target : null;
    const duration = durationOf(animation);
    if (!target || duration === Infinity || keepsRestarting(animation, target)) return [];
    return [
      {
        id: `${latestInputId()} animation ${duration}`,
        kind: 'timer',
        startedAt: Number(animation.startTime ?? now()),
        cause: latestInputId() ? 'earlierInput' : 'page',
        what: `an animation of ${describe(target)}`,
        duration,
        pause: duration - Number(animation.currentTime ?? 0) / Math.abs(animation.playbackRate),
      },
    ];
  });
