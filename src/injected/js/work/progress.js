// Finds what the page shows to say that it is still working.
import { durationOf, runningAnimations } from '../animations.js';
import { isAfterFirstInput } from '../cause.js';
import { describe } from '../describe.js';
import { now } from '../host.js';
import { isDrawn } from '../states.js';
import { closestRendered, everyElement, is, parentOf } from '../tree.js';
import { nodesChangedSince, wasShown } from './visible-changes.js';

const BUSY_REGION = '[aria-busy=true i]';
const ENDLESS_PROGRESS =
  'progress:indeterminate, [role=progressbar i]:not(progress, [aria-valuenow], [aria-valuetext])';
/** "Saving…" and "40%" say that more is to come, in any language. */
const PROGRESS_TEXT = /(…|\.\.\.|^\s*\d+ ?%)\s*$/;
const INDICATORS_REPORTED = 40;

let hasRequestFailed = false;

export function noteFailedRequest() {
  hasRequestFailed = true;
}

/** @param {Node} node */
export const showsProgressText = node => {
  const element = node instanceof Element ? node : parentOf(node);
  return !!element && PROGRESS_TEXT.test(node.textContent?.slice(-20) ?? '') && isDrawn(element);
};

/** Whether a spinner or a text of progress has come since `time`, and is still there. @param {number} time */
export const showsProgressSince = time =>
  nodesChangedSince(time).some(showsProgressText) ||
  runningAnimations().some(
    animation => durationOf(animation) === Infinity && Number(animation.startTime ?? now()) >= time,
  );

/** An empty list that is marked busy has no area, and counts all the same. @param {Element} element */
const isShownAsBusy = element =>
  element.checkVisibility({ opacityProperty: true, visibilityProperty: true }) &&
  (is(element, BUSY_REGION) ||
    (isDrawn(element) && !closestRendered(element, outer => is(outer, '[aria-hidden=true i]'))));

/** An endless list keeps a spinner at its end, which loads more only once it is scrolled to. @param {Element} element */
const isSpinnerBelowTheFold = element =>
  !is(element, BUSY_REGION) && element.getBoundingClientRect().top >= innerHeight;

/**
 * The elements that say that the page is busy. A page may also show such an element for good, so each
 * is a `busyIndicator` only if there is a reason to expect more.
 * @param {boolean} mayGetPush A server could send more at any time.
 * @returns {import('./tracker.js').Report[]}
 */
export const reportBusyIndicators = mayGetPush =>
  everyElement(`${BUSY_REGION}, ${ENDLESS_PROGRESS}`)
    .filter(isShownAsBusy)
    .slice(0, INDICATORS_REPORTED)
    .map(element => {
      const hasReason = mayGetPush || hasRequestFailed || wasShown(element, isAfterFirstInput);
      const isBelieved = hasReason && !isSpinnerBelowTheFold(element);
      const kind = isBelieved ? 'busyIndicator' : 'decorativeIndicator';
      const what = describe(element);
      return { id: `${kind} ${what}`, kind, what };
    });
