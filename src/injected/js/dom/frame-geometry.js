// Converts points inside an iframe to the coordinates of the document that contains the iframe,
// allowing for CSS transforms.
import { centreOf } from '../input/hit-testing.js';
import { matchesSelector, renderedParentOf } from './tree.js';

/** @typedef {import('../input/hit-testing.js').Point} Point */

/** @param {Element} element */
export const isFrame = element => matchesSelector(element, 'iframe, frame');

/**
 * Returns the computed styles of the frame, and of each ancestor whose transform applies to it.
 * @param {Element} frame
 */
function transformingStylesOf(frame) {
  const styles = [getComputedStyle(frame)];
  let element = /** @type {Element | null} */ (frame);
  // A modal dialog and a popover are drawn above the page, where the transforms of their ancestors
  // do not apply. So the walk up the tree stops at such an element.
  while (element && !matchesSelector(element, ':modal, :popover-open')) {
    element = renderedParentOf(element);
    const style = element && getComputedStyle(element);
    if (style && !['inline', 'contents'].includes(style.display)) styles.push(style);
  }
  return styles;
}

/**
 * Whether the frame is tilted in 3D, or follows a motion path. A box in it is then no box outside.
 * @param {Element} frame
 */
export const hasUnknownTransform = frame =>
  transformingStylesOf(frame).some(({ offsetPath, rotate, transform }) => {
    const { m13, m14, m23, m24 } = new DOMMatrix(transform);
    return offsetPath !== 'none' || rotate.includes(' ') || [m13, m14, m23, m24].some(Boolean);
  });

/**
 * Returns the matrix by which CSS transforms rotate, scale and skew the frame.
 * @param {Element} frame
 */
const linearTransformOf = frame =>
  transformingStylesOf(frame).reduce((total, { rotate, scale, transform }) => {
    const [across, down = across] = scale === 'none' ? [1] : scale.split(' ').map(Number);
    const angle = rotate.includes(' ') ? 0 : parseFloat(rotate) || 0;
    const turn = new DOMMatrix().rotate(angle).scale(across, down);
    const { a, b, c, d } = turn.multiply(new DOMMatrix(transform));
    return new DOMMatrix([a, b, c, d, 0, 0]).multiply(total);
  }, new DOMMatrix());

/**
 * Returns where a point of this document's viewport lies in the frame's padding box, whatever
 * transforms the frame has. The browser works that out for the `offsetX` of a pointer event.
 * @type {(frame: Element, point: Point) => Point}
 */
const pointInFrame = (frame, { x, y }) => {
  const probe = new PointerEvent('mendwright:probe', { clientX: x, clientY: y, view: window });
  let inside = { x: NaN, y: NaN };
  const read = () => (inside = { x: probe.offsetX, y: probe.offsetY });
  frame.addEventListener(probe.type, read, { once: true });
  frame.dispatchEvent(probe);
  return inside;
};

/**
 * Finds the point for which `pointInFrame` gives `wanted`, by Newton's method from `guess`. Returns
 * `guess` if there is none, as for a frame that is seen edge on.
 * @type {(frame: Element, wanted: Point, guess: Point) => Point}
 */
const searchPoint = (frame, wanted, guess) => {
  // The browser may round to whole pixels, so slopes are measured over this many.
  const SPAN = 16;
  let { x, y } = guess;
  for (let round = 0; round < 8 && Number.isFinite(x + y); round++) {
    const here = pointInFrame(frame, { x, y });
    const [offX, offY] = [wanted.x - here.x, wanted.y - here.y];
    const [right, below] = [
      { x: x + SPAN, y },
      { x, y: y + SPAN },
    ].map(it => pointInFrame(frame, it));
    const [a, b, c, d] = [right.x - here.x, right.y - here.y, below.x - here.x, below.y - here.y];
    x += (SPAN * (d * offX - c * offY)) / (a * d - b * c);
    y += (SPAN * (a * offY - b * offX)) / (a * d - b * c);
  }
  return Number.isFinite(x + y) ? { x: Math.round(x), y: Math.round(y) } : guess;
};

/**
 * Converts a point in a frame's viewport to this document's viewport.
 * @type {(frame: Element, point: Point) => Point}
 */
export const framePointToParent = (frame, { x, y }) => {
  const box = frame.getBoundingClientRect();
  const { offsetWidth, offsetHeight, clientLeft, clientTop } = /** @type {HTMLElement} */ (frame);
  const { paddingLeft, paddingTop } = getComputedStyle(frame);
  const matrix = linearTransformOf(frame);
  // A transform leaves the centre of the frame at the centre of its bounding box.
  const fromCentre = matrix.transformPoint({
    x: clientLeft + parseFloat(paddingLeft) + x - offsetWidth / 2,
    y: clientTop + parseFloat(paddingTop) + y - offsetHeight / 2,
  });
  // The bounding box also reflects scaling that is not a transform, such as `zoom`. So the point is
  // scaled by the ratio of the box's real size to the size that the transforms alone would give.
  const width = Math.abs(matrix.a) * offsetWidth + Math.abs(matrix.c) * offsetHeight;
  const height = Math.abs(matrix.b) * offsetWidth + Math.abs(matrix.d) * offsetHeight;
  const centre = centreOf(box);
  const flat = {
    x: centre.x + (fromCentre.x * box.width) / width,
    y: centre.y + (fromCentre.y * box.height) / height,
  };
  if (!hasUnknownTransform(frame)) return flat;
  const wanted = { x: parseFloat(paddingLeft) + x, y: parseFloat(paddingTop) + y };
  return searchPoint(frame, wanted, flat);
};
