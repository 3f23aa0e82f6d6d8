// Whether a person sees content that spills out of an element with no area of its own.
import { isVisible } from './states.js';
import { is, renderedChildrenOf } from './tree.js';

/**
 * @typedef {{ left: number, top: number, right: number, bottom: number }} Edges
 * @typedef {{ inFlow: Edges, absolute: Edges }} Clips Where the children of an element can be seen,
 *   by how they are positioned.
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

/**
 * The edges at which an element cuts off its content.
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
 * An absolute element escapes the clips of its ancestors, up to the one that it is placed in.
 * @param {CSSStyleDeclaration} style
 */
const placesAbsoluteChildren = ({ contain, position, transform }) =>
  position !== 'static' || transform !== 'none' || /layout|paint|strict|content/.test(contain);

/**
 * Where `element` can be seen, given the clips of its parent.
 * @type {(element: Element, position: string, clips: Clips) => Edges}
 */
const clipOn = (element, position, clips) => {
  if (position === 'fixed' || is(element, ':modal, :popover-open')) return UNCLIPPED;
  return position === 'absolute' ? clips.absolute : clips.inFlow;
};

/**
 * Whether the element, or one within it, has a visible part that is not clipped away.
 * @type {(element: Element, clips: Clips) => boolean}
 */
const isSeenWithin = (element, clips) => {
  const style = getComputedStyle(element);
  let childClips = clips;
  if (style.display !== 'contents') {
    if (!element.checkVisibility({ opacityProperty: true })) return false;
    const clip = clipOn(element, style.position, clips);
    const seen = overlapOf(clip, element.getBoundingClientRect());
    if (isVisible(element) && seen.right > seen.left && seen.bottom > seen.top) return true;
    const inFlow = overlapOf(clip, clipEdgesOf(element, style));
    childClips = { inFlow, absolute: placesAbsoluteChildren(style) ? inFlow : clips.absolute };
  }
  return renderedChildrenOf(element).some(
    child => child instanceof Element && isSeenWithin(child, childClips),
  );
};

/**
 * Whether the element is visible, or a person sees an element that spills out of it. A dialog's
 * wrapper often has no area, and must not pass as hidden while the dialog is open.
 * @param {Element} element
 */
export const showsAnything = element =>
  isVisible(element) ||
  (getComputedStyle(element).visibility === 'visible' &&
    isSeenWithin(element, { inFlow: UNCLIPPED, absolute: UNCLIPPED }));
