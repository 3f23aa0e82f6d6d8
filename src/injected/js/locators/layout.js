// Measures distances between elements, for Playwright's layout pseudo-classes such as `:right-of()`
// and `:near()`. The "anchor" is the element that the pseudo-class's argument finds.

/** @typedef {'right-of' | 'left-of' | 'above' | 'below' | 'near'} Relation */

/** How far `:near()` looks unless it is given a distance, in CSS pixels. */
const NEAR_PIXELS = 50;

/**
 * Returns the gap from `anchor` to `box` in each direction. A gap is negative unless all of `box`
 * lies beyond the anchor's edge in that direction.
 * @type {(box: DOMRect, anchor: DOMRect) => Record<string, number>}
 */
const gapsBetween = (box, anchor) => ({
  'right-of': box.left - anchor.right,
  'left-of': anchor.left - box.right,
  above: anchor.top - box.bottom,
  below: box.top - anchor.bottom,
});

/**
 * Returns how far `box` is from `anchor`, or `Infinity` if `box` does not have this relation to
 * `anchor` within `limit` pixels.
 * @type {(box: DOMRect, anchor: DOMRect, relation: Relation, limit: number | null) => number}
 */
const distanceBetween = (box, anchor, relation, limit) => {
  const sumOfPositive = (/** @type {number[]} */ lengths) =>
    lengths.reduce((sum, length) => sum + Math.max(length, 0), 0);
  const gaps = gapsBetween(box, anchor);
  if (relation === 'near') {
    const distance = sumOfPositive(Object.values(gaps));
    return distance <= (limit ?? NEAR_PIXELS) ? distance : Infinity;
  }
  if (gaps[relation] < 0 || gaps[relation] > (limit ?? Infinity)) return Infinity;
  // Being out of line with the anchor adds to the distance. To the left or right, that is how much
  // lower the element's top is than the anchor's, plus how much higher its bottom is. Above or
  // below, the left and right edges are compared in the same way.
  const offsets = relation.endsWith('-of')
    ? [box.top - anchor.top, anchor.bottom - box.bottom]
    : [box.left - anchor.left, anchor.right - box.right];
  return gaps[relation] + sumOfPositive(offsets);
};

/**
 * Returns the distance to the nearest anchor to which the element has this relation, or `Infinity`
 * if there is none. The element never counts as its own anchor.
 * @type {(element: Element, anchors: Element[], relation: Relation, limit: number | null) => number}
 */
export const distanceToNearest = (element, anchors, relation, limit) => {
  const box = element.getBoundingClientRect();
  return anchors
    .filter(anchor => anchor !== element)
    .map(anchor => distanceBetween(box, anchor.getBoundingClientRect(), relation, limit))
    .reduce((nearest, distance) => Math.min(nearest, distance), Infinity);
};
