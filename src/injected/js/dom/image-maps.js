// Finds where an `<area>` of an image map is on the screen. An area has no box of its own: it is a
// shape on the image that uses its map.

/**
 * Returns the values of `usemap` that refer to a map.
 * @param {HTMLMapElement | null} map
 */
const namesOf = map => [map?.name, map?.id].filter(Boolean).map(name => `#${name}`);

/** @param {HTMLAreaElement} area */
const coordinatesOf = area =>
  area.coords
    .split(/[\s,;]+/)
    .filter(Boolean)
    .map(text => parseFloat(text) || 0);

/**
 * Returns the rendered image that uses the map of `area`.
 * @param {HTMLAreaElement} area
 */
export function imageOfArea(area) {
  const names = namesOf(area.closest('map'));
  const root = /** @type {Document | ShadowRoot} */ (area.getRootNode());
  return [...root.querySelectorAll('img')].find(
    image => names.includes(image.useMap) && image.checkVisibility({ visibilityProperty: true }),
  );
}

/**
 * Returns the left, top, right and bottom of the area's shape, in pixels of its image.
 * @param {HTMLAreaElement} area
 */
function edgesOf(area) {
  const shape = area.shape.toLowerCase();
  if (shape === 'default') return [0, 0, Infinity, Infinity];
  const numbers = coordinatesOf(area);
  if (shape.startsWith('circ')) {
    const [x, y, radius] = numbers;
    return [x - radius, y - radius, x + radius, y + radius];
  }
  const corners = shape.startsWith('poly') ? numbers : numbers.slice(0, 4);
  const [xs, ys] = [0, 1].map(axis => corners.filter((_, index) => index % 2 === axis));
  return [Math.min(...xs), Math.min(...ys), Math.max(...xs), Math.max(...ys)];
}

/**
 * Returns a list with the box around the area's shape, or an empty list if it is on no image.
 * @param {HTMLAreaElement} area
 */
export function boxesOfArea(area) {
  const image = imageOfArea(area);
  if (!image) return [];
  const { offsetWidth, offsetHeight } = image;
  const [left, top, right, bottom] = edgesOf(area).map((edge, index) =>
    Math.min(Math.max(edge, 0), index % 2 ? offsetHeight : offsetWidth),
  );
  if (!(right > left && bottom > top)) return [];
  const { x, y, width, height } = image.getBoundingClientRect();
  const [across, down] = [width / offsetWidth, height / offsetHeight];
  return [
    new DOMRect(x + left * across, y + top * down, (right - left) * across, (bottom - top) * down),
  ];
}

/**
 * Whether a point, in pixels of the image, lies within the area's shape.
 * @type {(area: HTMLAreaElement, x: number, y: number) => boolean}
 */
function shapeContains(area, x, y) {
  const [left, top, right, bottom] = edgesOf(area);
  if (!(x >= left && x <= right && y >= top && y <= bottom)) return false;
  const shape = area.shape.toLowerCase();
  const numbers = coordinatesOf(area);
  if (shape.startsWith('circ')) return Math.hypot(x - numbers[0], y - numbers[1]) <= numbers[2];
  if (!shape.startsWith('poly')) return true;
  // A point is inside a polygon if a line from it to the right crosses an odd number of edges.
  const count = numbers.length - (numbers.length % 2);
  let isInside = false;
  for (let at = 0; at < count; at += 2) {
    const [x1, y1, x2, y2] = [0, 1, 2, 3].map(offset => numbers[(at + offset) % count]);
    if (y1 > y !== y2 > y && x < x1 + ((x2 - x1) * (y - y1)) / (y2 - y1)) isInside = !isInside;
  }
  return isInside;
}

/**
 * Returns the area that takes a click at a point of the viewport, if `hit` is an image with a map.
 * Firefox's `elementFromPoint` gives the image in that case, although its events go to the area.
 * @type {(hit: Element | null, point: { x: number, y: number }) => Element | undefined}
 */
export function areaAt(hit, point) {
  if (!(hit instanceof HTMLImageElement && hit.useMap)) return undefined;
  const root = /** @type {Document | ShadowRoot} */ (hit.getRootNode());
  const map = [...root.querySelectorAll('map')].find(it => namesOf(it).includes(hit.useMap));
  const { x, y, width, height } = hit.getBoundingClientRect();
  const across = ((point.x - x) * hit.offsetWidth) / width;
  const down = ((point.y - y) * hit.offsetHeight) / height;
  return [...(map?.querySelectorAll('area') ?? [])].find(area => shapeContains(area, across, down));
}
