// Stops the page's animations for a screenshot, and measures the area that a screenshot can show.
import { focusedElement, shadowRoots } from '../dom/tree.js';
import { nextFrame } from '../runtime/host.js';
import { durationOf } from '../settle/animations.js';

/**
 * The endless animations that have been stopped, each with its original playback rate.
 * @type {[Animation, number][]}
 */
let stopped = [];

/**
 * Waits for fonts, finishes the running animations that have an end, and freezes the endless ones
 * at their start. Leaves alone our own animation that hides the text caret, those whose playback
 * rate is 0, and those that do not follow the document's clock, such as scroll-driven ones.
 */
export async function stopAnimations() {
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
      // Unlike `pause()`, this does not override the page's `animation-play-state`.
      animation.playbackRate = 0;
      animation.currentTime = 0;
    }
  }
  await nextFrame();
}

/** Restarts the animations that `stopAnimations` has frozen. */
export function resumeAnimations() {
  for (const [animation, rate] of stopped) animation.playbackRate = rate;
  stopped = [];
}

/** Returns the visible area, the pinch zoom, the size of the whole page and the scroll position. */
export function viewportMetrics() {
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
