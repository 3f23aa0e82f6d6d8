// What the page shows of its own work: that something has changed, that it is busy, or a toast.
import { runningAnimations, durationOf } from '../animations.js';
import { isAfterLastInput } from '../cause.js';
import { describe } from '../describe.js';
import { now } from '../host.js';
import { isVisible } from '../states.js';
import { closestRendered, is, parentOf, shadowRoots } from '../tree.js';

const BUSY_REGION = '[aria-busy=true i]';
const ENDLESS_PROGRESS =
  'progress:indeterminate, [role=progressbar i]:not(progress, [aria-valuenow], [aria-valuetext])';
const TOAST =
  '[role=alert i], [role=status i], [aria-live], [aria-live] > *, [popover], ' +
  '[class*=toast i], [id*=toast i], [class*=snackbar i], [id*=snackbar i]';
/** "Saving…" and "40%" say that more is to come, in any language. */
const PROGRESS_TEXT = /(…|\.\.\.|\d ?%)\s*$/;

/** A toast and the timer that takes it away are set up within this time of each other. */
const TOAST_SETUP_MS = 200;
const RECENT_NODES_KEPT = 40;

/** @type {WeakMap<Node, number>} When an element was added, or one of its attributes changed. */
const shownAt = new WeakMap();
/** @type {WeakMap<Node, number>} When an element's text or children changed. */
const filledAt = new WeakMap();
/** @type {{ node: Node, at: number }[]} */
let recentNodes = [];
let visiblyChangedAt = -Infinity;
let hasRequestFailed = false;

/** @type {(records: MutationRecord[], turn: import('../cause.js').Turn | undefined) => void} */
export function noteVisibleChanges(records, turn) {
  const at = now();
  const visible = records.filter(({ attributeName }) => !attributeName?.startsWith('data-'));
  if (visible.length === 0) return;
  if (turn?.effects) turn.effects.drewAt = at;
  if (turn?.isBackground) return;
  visiblyChangedAt = at;
  for (const { type, target, addedNodes } of visible) {
    if (type === 'attributes') shownAt.set(target, at);
    else filledAt.set(type === 'childList' ? target : (parentOf(target) ?? target), at);
    for (let index = 0; index < addedNodes.length; index++) shownAt.set(addedNodes[index], at);
  }
  const newest = visible.slice(-RECENT_NODES_KEPT);
  const nodes = newest.map(({ target, addedNodes }) => ({ node: addedNodes[0] ?? target, at }));
  recentNodes = [...recentNodes, ...nodes].slice(-RECENT_NODES_KEPT);
}

/** Changes that a clock or a heartbeat makes do not count. @param {number} time */
export const hasVisiblyChangedSince = time => visiblyChangedAt >= time;

export function noteFailedRequest() {
  hasRequestFailed = true;
}

/** @param {string} selector */
const everyElement = selector =>
  [document, ...shadowRoots()].flatMap(root => [...root.querySelectorAll(selector)]);

/** @param {Node} node */
const showsProgressText = node => {
  const element = node instanceof Element ? node : parentOf(node);
  return !!element && PROGRESS_TEXT.test(node.textContent?.slice(-20) ?? '') && isVisible(element);
};

/** Whether a spinner or a text of progress has come since `time`, and is still there. @param {number} time */
export const showsProgressSince = time =>
  recentNodes.some(({ node, at }) => at >= time && showsProgressText(node)) ||
  runningAnimations().some(
    animation => durationOf(animation) === Infinity && Number(animation.startTime ?? now()) >= time,
  );

/** Whether the element or one around it was shown at a time that passes `test`. @type {(element: Element, test: (time: number) => boolean) => boolean} */
const wasShown = (element, test) =>
  closestRendered(element, outer => test(shownAt.get(outer) ?? -Infinity)) !== null;

/** Whether a toast that is on the screen came along with a timer that started at `time`. @param {number} time */
export function cameWithToast(time) {
  /** @param {number} at */
  const isClose = at => Math.abs(at - time) < TOAST_SETUP_MS;
  return everyElement(TOAST).some(
    element =>
      (isClose(filledAt.get(element) ?? -Infinity) || wasShown(element, isClose)) &&
      element.textContent?.trim() &&
      isVisible(element) &&
      !showsProgressText(element),
  );
}

/** An empty list that is marked busy has no area, and counts all the same. @param {Element} element */
const isShownAsBusy = element =>
  element.checkVisibility({ opacityProperty: true, visibilityProperty: true }) &&
  (is(element, BUSY_REGION) ||
    (isVisible(element) && !closestRendered(element, outer => is(outer, '[aria-hidden=true i]'))));

/** @param {Element} element */
const isScrolledIntoView = element => {
  const { top, bottom } = element.getBoundingClientRect();
  return top < innerHeight && bottom >= 0;
};

/**
 * The elements that say that the page is busy. A page may also show such an element for good, so
 * each is either a `busySign`, with a reason to expect more, or an `idleSign` with none.
 * @param {boolean} mayGetPush A server could send more at any time.
 * @returns {import('./tracker.js').Report[]}
 */
export const reportBusySigns = mayGetPush =>
  everyElement(`${BUSY_REGION}, ${ENDLESS_PROGRESS}`)
    .filter(isShownAsBusy)
    .slice(0, RECENT_NODES_KEPT)
    .map(element => {
      const hasReason = mayGetPush || hasRequestFailed || wasShown(element, isAfterLastInput);
      const kind = hasReason && isScrolledIntoView(element) ? 'busySign' : 'idleSign';
      const what = describe(element);
      return { id: `${kind} ${what}`, kind, what };
    });
