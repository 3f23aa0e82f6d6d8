// Gets an element ready for the mouse.
import { isChecked } from './checked.js';
import { describe } from './describe.js';
import { isFrame, outsideOf } from './frames.js';
import { beginInput, setAim } from './guard.js';
import { isTopFrame } from './host.js';
import { expectHoverOn } from './hover.js';
import { locate, locateAtMostOne } from './locate.js';
import { unready } from './outcome.js';
import {
  bringWithinReach,
  buttonOrLinkAround,
  centreOf,
  elementAt,
  hitPoint,
  outOfReach,
  pointsOf,
  receives,
  scrollPointTo,
  scrollUntil,
  surfacesOf,
} from './reach.js';
import {
  boxesOf,
  checkedState,
  controlOf,
  isDisabled,
  isLaidOut,
  isVisible,
  widgetAround,
} from './states.js';
import { holdStill } from './steady.js';
import { is, renders } from './tree.js';

/**
 * @typedef {import('./locate.js').Query} Query
 * @typedef {import('./reach.js').Point} Point
 * @typedef {{ query: Query, needsEnabled: boolean, stableFrames: number, offset: number[] | null, position: number[] | null }} Aiming
 */

/** @type {Element | undefined} */
let aimedAt;

/** Where the element is, whatever may be on top of it. @type {(target: Element, offset: number[] | null) => { point: Point, isFrame: boolean }} */
const aimBlindly = (target, offset) => {
  const surface = surfacesOf(target).at(0) ?? target;
  const spot = () => {
    const box = boxesOf(surface).at(0);
    const { x, y } = target.getBoundingClientRect();
    return box && (offset ? { x: x + offset[0], y: y + offset[1] } : centreOf(box));
  };
  const isUncovered = () => {
    const point = spot();
    return point !== undefined && receives(target, elementAt(point));
  };
  scrollUntil(surface, spot, isUncovered);
  const point = spot();
  if (!point) throw unready(`${describe(target)} is not visible, so even force cannot point at it`);
  if (!elementAt(point)) throw outOfReach(target, point);
  aimedAt = target;
  return { point, isFrame: false };
};

/** Aims, and with a `cue` begins the input too, unless that goes to a frame. @param {Aiming & { cue: import('./guard.js').Cue | null }} options */
export async function aimPointer(options) {
  const aim = await findAim(options);
  if (options.cue && !aim.isFrame) beginInput(options.cue);
  return aim;
}

/** Checks that the element is visible, enabled, still and not covered, and says where to point. @param {Aiming} options */
async function findAim({ query, needsEnabled, stableFrames, offset: corner, position }) {
  let target = locate(query);
  const offset = position
    ? [position[0] + target.clientLeft, position[1] + target.clientTop]
    : corner;
  if (query.force) return aimBlindly(target, offset);
  const ready = () => {
    if (!target.isConnected) target = locate(query);
    if (!surfacesOf(target).some(isVisible)) throw unready(`${describe(target)} is not visible`);
    if (needsEnabled && isDisabled(controlOf(target)))
      throw unready(`${describe(target)} is disabled`);
    return target;
  };
  const atOffset = () => {
    const { x, y } = ready().getBoundingClientRect();
    return { x: x + (offset?.[0] ?? 0), y: y + (offset?.[1] ?? 0) };
  };
  const isHitAtOffset = () => receives(target, elementAt(atOffset()));
  if (offset) scrollUntil(ready(), atOffset, isHitAtOffset);
  else bringWithinReach(ready());
  // Input is routed to a frame by where the frame was last drawn.
  const watching = { stableFrames, alwaysWatch: !isTopFrame };
  // A list may have given the element to another row while we watched.
  if (await holdStill(() => surfacesOf(ready())[0], watching)) target = locate(query);
  if (offset && !isHitAtOffset()) throw outOfReach(target, atOffset());
  const point = offset ? atOffset() : hitPoint(ready());
  if (!point) throw outOfReach(target, surfacesOf(target).flatMap(pointsOf).at(0));
  aimedAt = target;
  const control = buttonOrLinkAround(target) ?? target;
  expectHoverOn(control);
  setAim({
    accepts: hit => {
      aimedAt = target = locate(query);
      return receives(ready(), hit);
    },
    acceptsAfterHover: hit => {
      const match = locateAtMostOne(query);
      if (match && !renders(control, match)) return false;
      if (needsEnabled && isDisabled(control)) return false;
      const isStillSeen = target.checkVisibility({
        visibilityProperty: true,
        opacityProperty: true,
      });
      if (target === control || isStillSeen) return receives(target, hit);
      // The hover has replaced the caption, but not with a control of its own.
      return widgetAround(hit) === control;
    },
    hasLeft: ({ x, y }) => {
      const boxes = surfacesOf(target).flatMap(boxesOf);
      return (
        boxes.length > 0 &&
        !boxes.some(
          box => x >= box.left - 1 && x <= box.right + 1 && y >= box.top - 1 && y <= box.bottom + 1,
        )
      );
    },
  });
  return { point, isFrame: isFrame(target) || is(target, 'embed, object') };
}

/**
 * Carries an aim from within a frame out to this document.
 * @param {{ query: Query, point: Point, stableFrames: number }} options
 */
export async function aimThroughFrame({ query, point, stableFrames }) {
  const frame = locate(query);
  if (!isVisible(frame)) throw unready(`${describe(frame)} is not visible`);
  const outside = () => outsideOf(frame, point);
  const isHit = () => elementAt(outside()) === frame;
  scrollUntil(frame, outside, isHit);
  await holdStill(() => frame, { stableFrames, alwaysWatch: true });
  if (!isHit() && !query.force) throw outOfReach(frame, outside());
  return outside();
}

/** Whether what was last clicked is now as wanted. Ticking may well take it off the page. @param {{ query: Query, wanted: boolean }} options */
export function hasBecomeChecked({ query, wanted }) {
  if (aimedAt && checkedState(controlOf(aimedAt)) === wanted) return true;
  return isChecked(locate(query)) === wanted;
}

/** Scrolls only if a part of the element is out of sight, and says where its centre is. @param {{ query: Query }} options */
export function scrollIntoView({ query }) {
  const element = locate(query);
  // The marker at the end of a list that loads more as it is scrolled often has no area.
  if (!isLaidOut(element)) throw unready(`${describe(element)} is not visible`);
  const centre = () => centreOf(boxesOf(element).at(0) ?? element.getBoundingClientRect());
  const { left, top, right, bottom } = element.getBoundingClientRect();
  const isWhole = left >= 0 && top >= 0 && right <= innerWidth && bottom <= innerHeight;
  // An area that scrolls may hide it, though it lies within the viewport.
  if (!isWhole || !receives(element, elementAt(centre()))) scrollPointTo(element, centre, 0.5);
  return centre();
}

/** Brings a point within a frame into sight. @param {{ query: Query, point: Point }} options */
export function scrollFrameTo({ query, point }) {
  const frame = locate(query);
  const outside = () => outsideOf(frame, point);
  scrollUntil(frame, outside, () => elementAt(outside()) === frame);
  return outside();
}
