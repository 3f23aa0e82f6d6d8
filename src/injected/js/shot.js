// Holds the page still for a screenshot.
import { durationOf } from './animations.js';
import { nextFrame } from './host.js';
import { focusedElement, shadowRoots } from './tree.js';

/** @type {[Animation, number][]} */
let stopped = [];

/** Ends the animations that have an end, and shows the others at their start. */
export async function stopMotion() {
  await document.fonts.ready;
  for (const animation of [document, ...shadowRoots()].flatMap(root => root.getAnimations())) {
    if (animation.playState !== 'running') continue;
    const effect = animation.effect instanceof KeyframeEffect ? animation.effect : undefined;
    const hidesCaret = effect?.target === focusedElement() && effect.getKeyframes()[0]?.caretColor;
    if (hidesCaret || animation.playbackRate === 0 || animation.timeline !== document.timeline)
      continue;
    if (durationOf(animation) < Infinity) {
      animation.finish();
    } else {
      stopped.push([animation, animation.playbackRate]);
      // Unlike `pause()`, this leaves `animation-play-state` in charge.
      animation.playbackRate = 0;
      animation.currentTime = 0;
    }
  }
  await nextFrame();
}

export function resumeMotion() {
  for (const [animation, rate] of stopped) animation.playbackRate = rate;
  stopped = [];
}

export function view() {
  const { pageLeft, pageTop, width, height, scale } = /** @type {VisualViewport} */ (
    visualViewport
  );
  const root = document.scrollingElement ?? document.documentElement;
  return {
    visible: [pageLeft, pageTop, width, height],
    zoom: scale,
    page: [Math.max(root?.scrollWidth ?? 0, width), Math.max(root?.scrollHeight ?? 0, height)],
    scroll: [scrollX, scrollY],
  };
}
