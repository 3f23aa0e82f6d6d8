// Finds a point at which the mouse would hit an element, scrolling if need be.
import { noteOwnScroll } from './changes.js';
import { describe } from './describe.js';
import { labelsOf } from './names.js';
import { unready } from './outcome.js';
import { boxesOf, hasArea, isDrawn, widgetAround } from './states.js';
import { closestRendered, hasOnlyText, is, renderedParentOf, renders } from './tree.js';

/** @typedef {{ x: number, y: number }} Point */

/** Where in its scroll area a point is put, in the order tried: sticky bars hug the edges. */
const ALIGNMENTS = [0.5, 0.85, 0.15];
const FRACTIONS = [0.5, 0.25, 0.75, 0.08, 0.92];
const OFF_CENTRE = FRACTIONS.flatMap(y => FRACTIONS.map(x => ({ x, y }))).slice(1);
const CENTRE = [{ x: 0.5, y: 0.5 }];
const INTERACTIVE = 'a[href], button, input, select, textarea';
const PICTURES = 'img, canvas, video, iframe, embed, object, [title], [aria-label]';
const BUTTONS_AND_LINKS = 'a[href], button, [role=button], [role=link]';

/** The innermost element at a point. @param {Point} point */
export function elementAt({ x, y }) {
  let hit = document.elementFromPoint(x, y);
  while (hit?.shadowRoot) {
    const root = hit.shadowRoot;
    const inner = root.elementFromPoint(x, y);
    // Slotted text answers with its host, though it is drawn within the shadow tree.
    const next =
      inner === hit
        ? root.elementsFromPoint(x, y).find(element => element.getRootNode() === root)
        : inner;
    if (!next || next === hit || !renders(hit, next)) break;
    hit = next;
  }
  return hit;
}

/**
 * The button or link that takes the clicks on an element which is not a field.
 * @param {Element} element
 */
export function buttonOrLinkAround(element) {
  const control = widgetAround(element);
  const isEdited = element instanceof HTMLElement && element.isContentEditable;
  return control && !isEdited && is(control, BUTTONS_AND_LINKS) ? control : null;
}

/**
 * Whether the element shows a picture, or text that a style sheet generates, such as an icon font's.
 * @param {Element} element
 */
const showsIcon = element =>
  element instanceof SVGElement ||
  is(element, PICTURES) ||
  [null, '::before', '::after']
    .map(pseudo => getComputedStyle(element, pseudo))
    .some(
      ({ content, backgroundImage, maskImage }) =>
        !['normal', 'none', '""', '" "'].includes(content) ||
        (backgroundImage + maskImage).includes('url('),
    );

/**
 * Whether `element` shows nothing of its own and is no larger than the control, as a ripple is.
 * @type {(control: Element, element: Element) => boolean}
 */
const isDecorationOf = (control, element) => {
  const [outer, inner] = [control, element].map(it => it.getBoundingClientRect());
  const isNoLarger = inner.width <= outer.width + 1 && inner.height <= outer.height + 1;
  return isNoLarger && !showsIcon(element) && hasOnlyText(element) && !element.textContent.trim();
};

/** Whether a click on `hit` is a click on `target`. @type {(target: Element, hit: Element | null) => boolean} */
export const receives = (target, hit) => {
  if (renders(target, hit)) return true;
  // A label passes its clicks on, unless they land on a link or a control within it.
  const handler = closestRendered(hit, element => is(element, `label, ${INTERACTIVE}`));
  if (handler instanceof HTMLLabelElement && handler.control === target) return true;
  // An icon or a caption is clicked through its button, unless something else in that covers it.
  const control = buttonOrLinkAround(target);
  if (!hit || !control || control !== buttonOrLinkAround(hit)) return false;
  return renders(hit, target) || isDecorationOf(control, hit);
};

/** @param {DOMRect} box */
function clipToViewport({ left, top, right, bottom }) {
  const [x, y] = [Math.max(left, 0), Math.max(top, 0)];
  return new DOMRect(x, y, Math.min(right, innerWidth) - x, Math.min(bottom, innerHeight) - y);
}

/** @type {(boxes: DOMRect[], spots: Point[]) => Point[]} */
const pointsIn = (boxes, spots) =>
  boxes
    .map(clipToViewport)
    .filter(hasArea)
    .flatMap(box =>
      spots.map(spot => ({ x: box.x + box.width * spot.x, y: box.y + box.height * spot.y })),
    );

/** The points of an element that are in the viewport, the centres of its boxes first. @param {Element} element */
export const pointsOf = element =>
  [CENTRE, OFF_CENTRE].flatMap(spots => pointsIn(boxesOf(element), spots));

/** The element, and for a styled checkbox the labels that are drawn in its stead. @param {Element} target */
export const surfacesOf = target =>
  [
    target,
    ...(is(target, 'input:is([type=checkbox i], [type=radio i], [type=file i])')
      ? labelsOf(target)
      : []),
  ].filter(isDrawn);

/** A point that would hit `target` with the page scrolled as it is. @param {Element} target */
export function hitPoint(target) {
  const points = surfacesOf(target).flatMap(pointsOf);
  return (
    points.find(point => renders(target, elementAt(point))) ??
    points.find(point => receives(target, elementAt(point)))
  );
}

/**
 * Scrolls everything around `element` to put a point of it at a fraction of each scroll area.
 * `scrollIntoView` cannot aim at a point, and would scroll other processes' frames behind our back.
 * @type {(element: Element, pointOf: () => Point | undefined, fraction: number) => void}
 */
export const scrollPointTo = (element, pointOf, fraction) => {
  for (let area = renderedParentOf(element); area; area = renderedParentOf(area)) {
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
    // A fixed or absolute element does not move with every ancestor.
    if (after?.x === before.x && after.y === before.y)
      scroller.scrollTo({ left: scrollLeft, top: scrollTop, behavior: 'instant' });
    else noteOwnScroll();
  }
};

/** Tries each alignment until `isReached`, and ends centred if none will do. @type {(element: Element, pointOf: () => Point | undefined, isReached: () => boolean) => boolean} */
export const scrollUntil = (element, pointOf, isReached) =>
  isReached() ||
  [...ALIGNMENTS, ALIGNMENTS[0]].some(fraction => {
    scrollPointTo(element, pointOf, fraction);
    return isReached();
  });

/** @param {DOMRect} box */
export const centreOf = box => ({ x: box.x + box.width / 2, y: box.y + box.height / 2 });

/** Scrolls until the mouse could hit the target, at its centre if that can be had. @param {Element} target */
export function bringWithinReach(target) {
  return surfacesOf(target).some(surface => {
    const centre = () => boxesOf(surface).map(centreOf).at(0);
    const isHit = () =>
      pointsIn(boxesOf(surface), CENTRE).some(point => receives(target, elementAt(point)));
    return scrollUntil(surface, centre, isHit) || hitPoint(target) !== undefined;
  });
}

/** Why the mouse cannot hit `target` at `point`. @type {(target: Element, point: Point | undefined) => Error} */
export const outOfReach = (target, point) => {
  const hit = point && elementAt(point);
  if (!hit) return unready(`${describe(target)} is outside the viewport`);
  if (closestRendered(target, element => element.hasAttribute('inert')))
    return unready(`${describe(target)} is inert`);
  if (getComputedStyle(target).pointerEvents === 'none')
    return unready(`${describe(target)} has pointer-events: none`);
  return unready(
    `${describe(target)} is ${renders(hit, target) ? 'clipped or covered within' : 'covered by'} ${describe(hit)}`,
  );
};
