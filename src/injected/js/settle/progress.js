// Finds signs that the page is still working: spinners, progress bars, `aria-busy` and texts such
// as "Saving…". Rust takes them as evidence that more changes will come, when it decides how long
// an action or an assertion waits.
import { describe } from '../dom/describe.js';
import { closestRendered, matchesSelector, parentOf, queryAllRoots } from '../dom/tree.js';
import { hasVisibleBoxOrOverflow } from '../dom/visibility.js';
import { now } from '../runtime/host.js';
import { isAfterFirstInput } from '../work/cause.js';
import { durationOf, runningAnimations } from './animations.js';
import { nodesChangedSince, wasShown } from './visible-changes.js';

const BUSY_REGION = '[aria-busy=true i]';
/** A selector for progress bars that show no value, such as spinners. */
const ENDLESS_PROGRESS =
  'progress:indeterminate, [role=progressbar i]:not(progress, [aria-valuenow], [aria-valuetext])';
/** Matches texts such as "Saving…" and "40%", which signal progress in any language. */
const PROGRESS_TEXT = /(\u2026|\.\.\.|^\s*\d+ ?%)\s*$/;
const INDICATORS_REPORTED = 40;

/** Whether any request of this document has failed. The page may then be about to retry it. */
let hasRequestFailed = false;

export function noteFailedRequest() {
  hasRequestFailed = true;
}

/** @param {Node} node */
export const showsProgressText = node => {
  const element = node instanceof Element ? node : parentOf(node);
  return (
    !!element &&
    PROGRESS_TEXT.test(node.textContent?.slice(-20) ?? '') &&
    hasVisibleBoxOrOverflow(element)
  );
};

/**
 * Whether a spinner (any endless animation) or a progress text has appeared since `time`, and is
 * still there.
 * @param {number} time
 */
export const showsProgressSince = time =>
  nodesChangedSince(time).some(showsProgressText) ||
  runningAnimations().some(
    animation => durationOf(animation) === Infinity && Number(animation.startTime ?? now()) >= time,
  );

/**
 * Whether a busy indicator is showing. An `aria-busy` region counts even with no area, as an empty
 * list has none. Any other indicator must have an area and be outside any `aria-hidden` element.
 * @param {Element} element
 */
const isShownAsBusy = element =>
  element.checkVisibility({ opacityProperty: true, visibilityProperty: true }) &&
  (matchesSelector(element, BUSY_REGION) ||
    (hasVisibleBoxOrOverflow(element) &&
      !closestRendered(element, outer => matchesSelector(outer, '[aria-hidden=true i]'))));

/**
 * Whether the element is a spinner below the viewport. An infinite list keeps one at its end, and
 * loads more only when that is scrolled into view.
 * @param {Element} element
 */
const isSpinnerBelowTheFold = element =>
  !matchesSelector(element, BUSY_REGION) && element.getBoundingClientRect().top >= innerHeight;

/**
 * Reports the elements that mark the page as busy. A page may also show such an element
 * permanently. So each is reported as a `busyIndicator` only if there is a reason to expect a
 * change, and otherwise as a `decorativeIndicator`. The reasons are `mayGetPush`, a failed request,
 * or that the element has appeared or changed since the test's first click, key press or the like.
 * A spinner below the viewport is always decorative.
 * @param {boolean} mayGetPush A socket or stream is open on which a server could send more at any
 *   time.
 * @returns {import('../work/tracker.js').WorkReport[]}
 */
export const reportBusyIndicators = mayGetPush =>
  queryAllRoots(`${BUSY_REGION}, ${ENDLESS_PROGRESS}`)
    .filter(isShownAsBusy)
    .slice(0, INDICATORS_REPORTED)
    .map(element => {
      const hasReason = mayGetPush || hasRequestFailed || wasShown(element, isAfterFirstInput);
      const isLikelyBusy = hasReason && !isSpinnerBelowTheFold(element);
      const kind = isLikelyBusy ? 'busyIndicator' : 'decorativeIndicator';
      const what = describe(element);
      return { id: `${kind} ${what}`, kind, what };
    });
