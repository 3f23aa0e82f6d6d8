// Decides whether a person can see content that overflows an element with no area of its own. An
// assertion such as `to_be_hidden` uses this file, so that it does not pass while such content
// shows.
import { matchesSelector, renderedChildrenOf } from './tree.js';
import { boxesOf, hasVisibleBox } from './visibility.js';

/**
 * The sides of a rectangle, in the viewport's coordinates.
 * @typedef {{ left: number, top: number, right: number, bottom: number }} Edges
 */

/**
 * The rectangles to which an element's children are clipped: one for children in the normal flow,
 * and one for absolutely positioned children.
 * @typedef {{ inFlow: Edges, absolute: Edges }} Clips
 */

/** @type {Edges} */
const UNCLIPPED = { left: -Infinity, top: -Infinity, right: Infinity, bottom: Infinity };

/** @type {(a: Edges, b: Edges) => Edges} */
const overlapOf = (a, b) => ({
  left: Math.max(a.left, b.left),
  top: Math.max(a.top, b.top),
  right: Math.min(a.right, b.right),
  bottom: Math.min(a.bottom, b.bottom),
});

/** @type {(clip: Edges, box: Edges) => boolean} */
const isPartlyWithin = (clip, box) => {
  const seen = overlapOf(clip, box);
  return seen.right > seen.left && seen.bottom > seen.top;
};

/**
 * Returns the edges at which an element cuts off its content.
 * @type {(element: Element, style: CSSStyleDeclaration) => Edges}
 */
const clipEdgesOf = (element, { contain, display, overflowX, overflowY }) => {
  if (display === 'inline') return UNCLIPPED;
  const containsPaint = /paint|strict|content/.test(contain);
  const box = element.getBoundingClientRect();
  const { left, right } = containsPaint || overflowX !== 'visible' ? box : UNCLIPPED;
  const { top, bottom } = containsPaint || overflowY !== 'visible' ? box : UNCLIPPED;
  return { left, top, right, bottom };
};

/**
 * Whether an element with this style is the containing block of its absolutely positioned
 * descendants. Such descendants are not clipped by any ancestor inside their containing block.
 * @param {CSSStyleDeclaration} style
 */
const isAbsoluteContainingBlock = ({ contain, position, transform }) =>
  position !== 'static' || transform !== 'none' || /layout|paint|strict|content/.test(contain);

/**
 * Returns the rectangle to which `element` is clipped, given its CSS `position` and the clips of
 * its parent.
 * @type {(element: Element, position: string, clips: Clips) => Edges}
 */
const clipOn = (element, position, clips) => {
  if (position === 'fixed' || matchesSelector(element, ':modal, :popover-open')) return UNCLIPPED;
  return position === 'absolute' ? clips.absolute : clips.inFlow;
};

/**
 * Whether the element or one of its descendants has a visible part that is not clipped away.
 * @type {(element: Element, clips: Clips) => boolean}
 */
const hasUnclippedVisiblePart = (element, clips) => {
  const style = getComputedStyle(element);
  let childClips = clips;
  if (style.display !== 'contents') {
    if (!element.checkVisibility({ opacityProperty: true })) return false;
    const clip = clipOn(element, style.position, clips);
    if (hasVisibleBox(element) && isPartlyWithin(clip, element.getBoundingClientRect()))
      return true;
    const inFlow = overlapOf(clip, clipEdgesOf(element, style));
    childClips = { inFlow, absolute: isAbsoluteContainingBlock(style) ? inFlow : clips.absolute };
  }
  /** @param {Node} text */
  const isTextSeen = text =>
    style.visibility === 'visible' &&
    boxesOf(text).some(box => isPartlyWithin(childClips.inFlow, box));
  return renderedChildrenOf(element).some(child =>
    child instanceof Element ? hasUnclippedVisiblePart(child, childClips) : isTextSeen(child),
  );
};

/**
 * Whether the element is visible, or a person can see text or a descendant that overflows it. For
 * example, a dialog's wrapper often has no area, and must not count as hidden while the dialog is
 * open. What overflows counts only if the element's own CSS `visibility` is `visible`.
 * @param {Element} element
 */
export const hasVisibleBoxOrUnclippedOverflow = element =>
  hasVisibleBox(element) ||
  (getComputedStyle(element).visibility === 'visible' &&
    hasUnclippedVisiblePart(element, { inFlow: UNCLIPPED, absolute: UNCLIPPED }));
