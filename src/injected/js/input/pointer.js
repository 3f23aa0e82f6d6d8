// Prepares an element for a mouse action: checks that it can be clicked, scrolls it into view, and
// chooses the point. Rust sends the mouse events. The guard, our event listener in `guard.js`, then
// stops them if they are about to hit another element. To "arm" the guard is to switch it on for
// one input, such as one click.
import { isChecked } from '../dom/checked.js';
import { checkedState, closestWidget, controlOf, isDisabled } from '../dom/controls.js';
import { describe } from '../dom/describe.js';
import { framePointToParent, isFrame } from '../dom/frame-geometry.js';
import { containsRendered, matchesSelector } from '../dom/tree.js';
import { boundingBoxOf, boxesOf, hasVisibleBox, isVisibleIgnoringSize } from '../dom/visibility.js';
import { locate, locateAtMostOne } from '../locators/locate.js';
import { isTopFrame } from '../runtime/host.js';
import { notReady } from '../runtime/obstacle.js';
import { beginInput, setTargetTests } from './guard.js';
import {
  buttonOrLinkAround,
  centreOf,
  clickableElementsOf,
  elementAt,
  hitPoint,
  pointsOf,
  receivesClickOn,
  scrollPointTo,
  scrollUntil,
  scrollUntilHittable,
  unreachableError,
} from './hit-testing.js';
import { expectHoverOn } from './hover.js';
import { requireStill } from './stability.js';

/**
 * @typedef {import('../locators/locate.js').Query} Query
 * @typedef {import('./hit-testing.js').Point} Point
 */

/**
 * @typedef {object} AimOptions
 * @property {Query} query
 * @property {boolean} needsEnabled The action needs an enabled element.
 * @property {number} stableFrames For how many animation frames a moving element must stay still.
 * @property {number[] | null} offset A point to aim at, from the corner of the element's border
 *   box.
 * @property {number[] | null} position A point to aim at, from the corner of the element's padding
 *   box. It overrides `offset`.
 */

/**
 * The element that the last mouse action was aimed at.
 * @type {Element | undefined}
 */
let aimedAt;

/**
 * Chooses the point for an action with the `force` option: where the element is, even if something
 * covers it.
 * @type {(target: Element, offset: number[] | null) => { point: Point, isFrame: boolean }}
 */
const aimForced = (target, offset) => {
  const surface = clickableElementsOf(target).at(0) ?? target;
  const spot = () => {
    const box = boxesOf(surface).at(0);
    const { x, y } = boundingBoxOf(target);
    return box && (offset ? { x: x + offset[0], y: y + offset[1] } : centreOf(box));
  };
  const isUncovered = () => {
    const point = spot();
    return point !== undefined && receivesClickOn(target, elementAt(point));
  };
  scrollUntil(surface, spot, isUncovered);
  const point = spot();
  if (!point)
    throw notReady(`${describe(target)} is not visible, so even force cannot point at it`);
  if (!elementAt(point)) throw unreachableError(target, point);
  aimedAt = target;
  return { point, isFrame: false };
};

/**
 * Returns the point to send the mouse to, and `isFrame`: whether the element is a frame, an
 * `<embed>` or an `<object>`. With `query.force`, `isFrame` is always false. `inputNotice` is
 * Rust's notice of the input that it is about to send. If the notice is given and `isFrame` is
 * false, also arms the guard.
 * @param {AimOptions & { inputNotice: import('./guard.js').InputNotice | null }} options
 */
export async function aimPointer(options) {
  const aim = await findAim(options);
  if (options.inputNotice && !aim.isFrame) beginInput(options.inputNotice);
  return aim;
}

/**
 * Checks that the element is visible, still, not covered and, with `needsEnabled`, enabled. Returns
 * the point to send the mouse to, and sets the tests by which the guard will recognise the element.
 * With `query.force`, does only what `aimForced` does.
 * @param {AimOptions} options
 */
async function findAim({ query, needsEnabled, stableFrames, offset: corner, position }) {
  let target = locate(query);
  const offset = position
    ? [position[0] + target.clientLeft, position[1] + target.clientTop]
    : corner;
  if (query.force) return aimForced(target, offset);
  const usableTarget = () => {
    if (!target.isConnected) target = locate(query);
    if (!clickableElementsOf(target).some(hasVisibleBox))
      throw notReady(`${describe(target)} is not visible`);
    if (needsEnabled && isDisabled(controlOf(target)))
      throw notReady(`${describe(target)} is disabled`);
    return target;
  };
  const atOffset = () => {
    const { x, y } = boundingBoxOf(usableTarget());
    return { x: x + (offset?.[0] ?? 0), y: y + (offset?.[1] ?? 0) };
  };
  const isHitAtOffset = () => receivesClickOn(target, elementAt(atOffset()));
  if (offset) scrollUntil(usableTarget(), atOffset, isHitAtOffset);
  else scrollUntilHittable(usableTarget());
  // The browser sends mouse events to an iframe by where the iframe was last drawn, which may be
  // out of date after a scroll. So inside an iframe we always wait for a few animation frames.
  const watching = { stableFrames, alwaysWatch: !isTopFrame };
  // If we had to wait to see that the element is still, find it again: in that time, a list may
  // have reused it for another row.
  if (await requireStill(() => clickableElementsOf(usableTarget())[0], watching))
    target = locate(query);
  if (offset && !isHitAtOffset()) throw unreachableError(target, atOffset());
  const point = offset ? atOffset() : hitPoint(usableTarget());
  if (!point) throw unreachableError(target, clickableElementsOf(target).flatMap(pointsOf).at(0));
  aimedAt = target;
  const control = buttonOrLinkAround(target) ?? target;
  expectHoverOn(control);
  setTargetTests({
    accepts: hit => {
      aimedAt = target = locate(query);
      return receivesClickOn(usableTarget(), hit);
    },
    acceptsAfterHover: hit => {
      const match = locateAtMostOne(query);
      if (match && !containsRendered(control, match)) return false;
      if (needsEnabled && isDisabled(control)) return false;
      const isStillSeen = target.checkVisibility({
        visibilityProperty: true,
        opacityProperty: true,
      });
      if (target === control || isStillSeen) return receivesClickOn(target, hit);
      // The target is a part of the button or link `control`, such as its caption, and the hover
      // has hidden it. Accept whatever has replaced it, unless that is a separate control.
      return closestWidget(hit) === control;
    },
    hasLeft: ({ x, y }) => {
      const boxes = clickableElementsOf(target).flatMap(boxesOf);
      return (
        boxes.length > 0 &&
        !boxes.some(
          box => x >= box.left - 1 && x <= box.right + 1 && y >= box.top - 1 && y <= box.bottom + 1,
        )
      );
    },
  });
  return { point, isFrame: isFrame(target) || matchesSelector(target, 'embed, object') };
}

/**
 * Converts a point inside the iframe that `query` finds to this document's coordinates. Also
 * scrolls to the point, and checks that the iframe is visible and still. Without `query.force`, the
 * iframe must not be covered at the point either.
 * @param {{ query: Query, point: Point, stableFrames: number }} options
 */
export async function aimThroughFrame({ query, point, stableFrames }) {
  const frame = locate(query);
  if (!hasVisibleBox(frame)) throw notReady(`${describe(frame)} is not visible`);
  const outside = () => framePointToParent(frame, point);
  const isHit = () => elementAt(outside()) === frame;
  scrollUntil(frame, outside, isHit);
  await requireStill(() => frame, { stableFrames, alwaysWatch: true });
  if (!isHit() && !query.force) throw unreachableError(frame, outside());
  return outside();
}

/**
 * Whether at least one of two checkboxes or radio buttons has the wanted state: the one that the
 * mouse was last aimed at, or the one that `query` finds now. The former is tested first, because
 * the click may have removed it from the page.
 * @param {{ query: Query, wanted: boolean }} options
 */
export function hasBecomeChecked({ query, wanted }) {
  if (aimedAt && checkedState(controlOf(aimedAt)) === wanted) return true;
  return isChecked(locate(query)) === wanted;
}

/**
 * Scrolls the element into view if any part of it is outside the viewport, or if its centre is
 * covered or clipped. Returns its centre.
 * @param {{ query: Query }} options
 */
export function scrollIntoView({ query }) {
  const element = locate(query);
  // An element with no area is allowed: the marker at the end of an infinite list often has none.
  if (!isVisibleIgnoringSize(element)) throw notReady(`${describe(element)} is not visible`);
  const centre = () => centreOf(boxesOf(element).at(0) ?? element.getBoundingClientRect());
  const { left, top, right, bottom } = boundingBoxOf(element);
  const isWhole = left >= 0 && top >= 0 && right <= innerWidth && bottom <= innerHeight;
  // A scrolling container may hide the element although it lies within the viewport.
  if (!isWhole || !receivesClickOn(element, elementAt(centre())))
    scrollPointTo(element, centre, 0.5);
  return centre();
}

/**
 * Scrolls a point inside an iframe into view, and returns it in this document's coordinates.
 * @param {{ query: Query, point: Point }} options
 */
export function scrollFrameTo({ query, point }) {
  const frame = locate(query);
  const outside = () => framePointToParent(frame, point);
  scrollUntil(frame, outside, () => elementAt(outside()) === frame);
  return outside();
}
