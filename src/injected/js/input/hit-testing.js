// Finds a point at which the mouse would hit an element, and scrolls to make one reachable.
import { labelsOf } from '../aria/names.js';
import { closestWidget } from '../dom/controls.js';
import { describe } from '../dom/describe.js';
import { areaAt, imageOfArea } from '../dom/image-maps.js';
import {
  closestRendered,
  containsRendered,
  hasOnlyText,
  matchesSelector,
  renderedParentOf,
} from '../dom/tree.js';
import { boxesOf, hasArea, hasVisibleBoxOrOverflow, isArea } from '../dom/visibility.js';
import { notReady } from '../runtime/obstacle.js';
import { noteOwnScroll } from '../settle/dom-changes.js';

/** @typedef {{ x: number, y: number }} Point */

/**
 * The positions in a scroll area to which a point is scrolled, as fractions, in the order tried.
 * The very edges are avoided because sticky bars cover them.
 */
const ALIGNMENTS = [0.5, 0.85, 0.15];
/** The fractions of a box's width and height at which points are tried, centre first. */
const FRACTIONS = [0.5, 0.25, 0.75, 0.08, 0.92];
const OFF_CENTRE = FRACTIONS.flatMap(y => FRACTIONS.map(x => ({ x, y }))).slice(1);
const CENTRE = [{ x: 0.5, y: 0.5 }];
const INTERACTIVE = 'a[href], button, input, select, textarea';
/** A selector for the elements that show a picture, or have a label as an icon would. */
const PICTURES = 'img, canvas, video, iframe, embed, object, [title], [aria-label]';
const BUTTONS_AND_LINKS = 'a[href], button, [role=button], [role=link]';

/**
 * Returns the innermost element at a point, looking inside open shadow roots.
 * @param {Point} point
 */
export function elementAt({ x, y }) {
  let hit = document.elementFromPoint(x, y);
  while (hit?.shadowRoot) {
    const root = hit.shadowRoot;
    const inner = root.elementFromPoint(x, y);
    // For slotted text the browser returns the host, although the text is drawn inside the shadow
    // tree. In that case, take the topmost element of the shadow tree at the point.
    const next =
      inner === hit
        ? root.elementsFromPoint(x, y).find(element => element.getRootNode() === root)
        : inner;
    if (!next || next === hit || !containsRendered(hit, next)) break;
    hit = next;
  }
  return areaAt(hit, { x, y }) ?? hit;
}

/**
 * Returns the button or link that handles clicks on the element. Returns null if there is none, or
 * if the element is editable or in another kind of control.
 * @param {Element} element
 */
export function buttonOrLinkAround(element) {
  const control = closestWidget(element);
  const isEdited = element instanceof HTMLElement && element.isContentEditable;
  return control && !isEdited && matchesSelector(control, BUTTONS_AND_LINKS) ? control : null;
}

/**
 * Whether the element shows a picture, has a `title` or an `aria-label` as an icon would, or shows
 * text that a style sheet generates, such as an icon font's glyph.
 * @param {Element} element
 */
const showsIcon = element =>
  element instanceof SVGElement ||
  matchesSelector(element, PICTURES) ||
  [null, '::before', '::after']
    .map(pseudo => getComputedStyle(element, pseudo))
    .some(
      ({ content, backgroundImage, maskImage }) =>
        !['normal', 'none', '""', '" "'].includes(content) ||
        (backgroundImage + maskImage).includes('url('),
    );

/**
 * Whether `element` shows nothing of its own and is no larger than the control, like a ripple
 * effect.
 * @type {(control: Element, element: Element) => boolean}
 */
const isDecorationOf = (control, element) => {
  const [outer, inner] = [control, element].map(part => part.getBoundingClientRect());
  const isNoLarger = inner.width <= outer.width + 1 && inner.height <= outer.height + 1;
  return isNoLarger && !showsIcon(element) && hasOnlyText(element) && !element.textContent.trim();
};

/**
 * Whether a click on `hit` is a click on `target`.
 * @type {(target: Element, hit: Element | null) => boolean}
 */
export const receivesClickOn = (target, hit) => {
  if (containsRendered(target, hit)) return true;
  // A label passes its clicks on, unless they land on a link or a control within it.
  const handler = closestRendered(hit, element =>
    matchesSelector(element, `label, ${INTERACTIVE}`),
  );
  if (handler instanceof HTMLLabelElement && handler.control === target) return true;
  // If `target` is part of a button or link, such as its icon or caption, a hit elsewhere in that
  // button or link counts too, but only on an ancestor of `target` or on a mere decoration.
  const control = buttonOrLinkAround(target);
  if (!hit || !control || control !== buttonOrLinkAround(hit)) return false;
  return containsRendered(hit, target) || isDecorationOf(control, hit);
};

/** @param {DOMRect} box */
function clipToViewport({ left, top, right, bottom }) {
  const [x, y] = [Math.max(left, 0), Math.max(top, 0)];
  return new DOMRect(x, y, Math.min(right, innerWidth) - x, Math.min(bottom, innerHeight) - y);
}

/**
 * Returns a point for each of `spots`, given as fractions, in the on-screen part of each box.
 * @type {(boxes: DOMRect[], spots: Point[]) => Point[]}
 */
const pointsIn = (boxes, spots) =>
  boxes
    .map(clipToViewport)
    .filter(hasArea)
    .flatMap(box =>
      spots.map(spot => ({ x: box.x + box.width * spot.x, y: box.y + box.height * spot.y })),
    );

/**
 * Returns points of the element that are in the viewport, starting with the centres of its boxes.
 * @param {Element} element
 */
export const pointsOf = element =>
  [CENTRE, OFF_CENTRE].flatMap(spots => pointsIn(boxesOf(element), spots));

/**
 * Returns the visible elements on which `target` can be clicked: itself, and for a checkbox, radio
 * button or file input its labels, which pages often show in its place.
 * @param {Element} target
 */
export const clickableElementsOf = target =>
  [
    target,
    ...(matchesSelector(target, 'input:is([type=checkbox i], [type=radio i], [type=file i])')
      ? labelsOf(target)
      : []),
  ].filter(hasVisibleBoxOrOverflow);

/**
 * Returns a point at which a click would reach `target` without scrolling, or `undefined`.
 * @param {Element} target
 */
export function hitPoint(target) {
  const points = clickableElementsOf(target).flatMap(pointsOf);
  return (
    points.find(point => containsRendered(target, elementAt(point))) ??
    points.find(point => receivesClickOn(target, elementAt(point)))
  );
}

/**
 * Scrolls each ancestor of `element` so that the point from `pointOf` lies at `fraction` of the
 * scroll area. The built-in `scrollIntoView` cannot aim at a point, and would also scroll frames in
 * other processes without our knowing.
 * @type {(element: Element, pointOf: () => Point | undefined, fraction: number) => void}
 */
export const scrollPointTo = (element, pointOf, fraction) => {
  const drawn = (isArea(element) && imageOfArea(element)) || element;
  for (let area = renderedParentOf(drawn); area; area = renderedParentOf(area)) {
    const isViewport = area === document.documentElement;
    const scroller = isViewport ? (document.scrollingElement ?? area) : area;
    const before = pointOf();
    const overflows =
      scroller.scrollHeight > scroller.clientHeight || scroller.scrollWidth > scroller.clientWidth;
    if (!before || !overflows) continue;
    const box = isViewport
      ? new DOMRect(0, 0, innerWidth, innerHeight)
      : area.getBoundingClientRect();
    const { scrollLeft, scrollTop } = scroller;
    const left = before.x - (box.x + box.width * fraction);
    scroller.scrollBy({
      left,
      top: before.y - (box.y + box.height * fraction),
      behavior: 'instant',
    });
    const after = pointOf();
    // A fixed or absolute element does not move with every ancestor. Undo a scroll that did not
    // help.
    if (after?.x === before.x && after.y === before.y)
      scroller.scrollTo({ left: scrollLeft, top: scrollTop, behavior: 'instant' });
    else noteOwnScroll();
  }
};

/**
 * Scrolls the point to each of `ALIGNMENTS` in turn until `isReached` returns true, and then
 * returns true. Does not scroll if `isReached` is true already. If no position works, leaves the
 * point centred and returns false.
 * @type {(element: Element, pointOf: () => Point | undefined, isReached: () => boolean) => boolean}
 */
export const scrollUntil = (element, pointOf, isReached) =>
  isReached() ||
  [...ALIGNMENTS, ALIGNMENTS[0]].some(fraction => {
    scrollPointTo(element, pointOf, fraction);
    return isReached();
  });

/** @param {DOMRect} box */
export const centreOf = box => ({ x: box.x + box.width / 2, y: box.y + box.height / 2 });

/**
 * Scrolls until the mouse could hit the target, at its centre if possible. Returns false if no
 * point can be hit.
 * @param {Element} target
 */
export function scrollUntilHittable(target) {
  return clickableElementsOf(target).some(surface => {
    const centre = () => boxesOf(surface).map(centreOf).at(0);
    const isHit = () =>
      pointsIn(boxesOf(surface), CENTRE).some(point => receivesClickOn(target, elementAt(point)));
    return scrollUntil(surface, centre, isHit) || hitPoint(target) !== undefined;
  });
}

/**
 * Returns the error that explains why the mouse cannot hit `target` at `point`.
 * @type {(target: Element, point: Point | undefined) => Error}
 */
export const unreachableError = (target, point) => {
  const hit = point && elementAt(point);
  if (!hit) return notReady(`${describe(target)} is outside the viewport`);
  if (closestRendered(target, element => element.hasAttribute('inert')))
    return notReady(`${describe(target)} is inert`);
  if (getComputedStyle(target).pointerEvents === 'none')
    return notReady(`${describe(target)} has pointer-events: none`);
  return notReady(
    `${describe(target)} is ${containsRendered(hit, target) ? 'clipped or covered within' : 'covered by'} ${describe(hit)}`,
  );
};
