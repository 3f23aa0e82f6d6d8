// Tests whether an element is visible. Assertions, the mouse and accessible names each mean
// something different by that, so there are several functions. `hasVisibleBox` is the usual one.
import { boxesOfArea } from './image-maps.js';
import { closest, closestRendered, renderedChildrenOf, renderedParentOf, tagOf } from './tree.js';

/** @param {{ width: number, height: number }} box */
export const hasArea = box => box.width > 0 && box.height > 0;

/** @type {(element: Element) => element is HTMLAreaElement} */
export const isArea = element => tagOf(element) === 'area';

/**
 * Returns the boxes with an area that a node occupies. Wrapped text has one for each line. For an
 * element with no area of its own, returns the boxes of its children if it has `display: contents`
 * or lets them overflow it, and otherwise none.
 * @type {(node: Node) => DOMRect[]}
 */
export const boxesOf = node => {
  if (node instanceof Text) {
    const range = new Range();
    range.selectNode(node);
    return [...range.getClientRects()].filter(hasArea);
  }
  if (!(node instanceof Element)) return [];
  if (isArea(node)) return boxesOfArea(node);
  if (getComputedStyle(node).display === 'contents')
    return renderedChildrenOf(node).flatMap(boxesOf);
  const boxes = [...node.getClientRects()].filter(hasArea);
  if (boxes.length) return boxes;
  const whole = node.getBoundingClientRect();
  if (hasArea(whole)) return [whole];
  // A wrapper around fixed or floating content has no area, but its content can be seen.
  const { overflow, contain } = getComputedStyle(node);
  const showsOverflow = overflow === 'visible' && contain === 'none' && node.checkVisibility();
  return showsOverflow
    ? renderedChildrenOf(node)
        .filter(child => child instanceof Element && hasVisibleBoxOrOverflow(child))
        .flatMap(boxesOf)
    : [];
};

/**
 * Whether CSS does not hide the element, and either the element or content that overflows it has an
 * area.
 * @param {Element} element
 */
export function hasVisibleBoxOrOverflow(element) {
  if (isArea(element)) return boxesOfArea(element).length > 0;
  const style = getComputedStyle(element);
  if (style.visibility !== 'visible') return false;
  return (style.display === 'contents' || element.checkVisibility()) && boxesOf(element).length > 0;
}

/**
 * Whether the element is visible in Playwright's sense: its own box has an area and CSS does not
 * hide it. Opacity does not matter. An element with `display: contents` has no box, and is visible
 * if one of its children is.
 * @type {(element: Element) => boolean}
 */
export const hasVisibleBox = element => {
  if (isArea(element)) return boxesOfArea(element).length > 0;
  if (getComputedStyle(element).display !== 'contents')
    return (
      element.checkVisibility({ visibilityProperty: true }) &&
      hasArea(element.getBoundingClientRect())
    );
  return renderedChildrenOf(element).some(child =>
    child instanceof Element ? hasVisibleBox(child) : boxesOf(child).length > 0,
  );
};

/**
 * Returns the element's bounding box. For an `<area>`, that is the box around its shape.
 * @param {Element} element
 */
export const boundingBoxOf = element =>
  (isArea(element) && boxesOfArea(element)[0]) || element.getBoundingClientRect();

/**
 * Whether the element is visible, or would be if its box had an area.
 * @param {Element} element
 */
export const isVisibleIgnoringSize = element =>
  element.checkVisibility({ visibilityProperty: true }) || hasVisibleBox(element);

/**
 * Whether neither the element nor any of its descendants is rendered, as with `display: none`.
 * Always false for an `<area>`.
 * @type {(element: Element) => boolean}
 */
export const isSubtreeUnrendered = element => {
  if (element.checkVisibility()) return false;
  const { display } = getComputedStyle(element);
  // An element with `display: contents`, an option and a shape in an SVG can fail `checkVisibility`
  // although they are rendered. They count as rendered if their parent is, unless they have
  // `display: none`.
  const isBoxless = display === 'contents' || ['option', 'optgroup'].includes(tagOf(element));
  const isInSvg =
    element instanceof SVGElement &&
    !(element instanceof SVGSVGElement) &&
    element instanceof SVGGraphicsElement;
  if (tagOf(element) === 'area') return false;
  const parent =
    (closest(element, 'select') !== element && closest(element, 'select')) ||
    renderedParentOf(element);
  return display === 'none' || !(isBoxless || isInSvg) || !parent || isSubtreeUnrendered(parent);
};

/**
 * Whether the element itself has `aria-hidden="true"` or `inert`.
 * @param {Element} element
 */
export const hasAriaHiddenOrInert = element =>
  element.getAttribute('aria-hidden')?.toLowerCase() === 'true' || element.hasAttribute('inert');

/**
 * Whether assistive technology, such as a screen reader, is not shown the element.
 * @param {Element} element
 */
export const isHiddenFromAccessibilityTree = element =>
  isSubtreeUnrendered(element) ||
  getComputedStyle(element).visibility !== 'visible' ||
  closestRendered(element, hasAriaHiddenOrInert) !== null;
