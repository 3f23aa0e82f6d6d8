// Finds where an `<area>` of an image map is on the screen. An area has no box of its own: it is a
// shape on the image that uses its map.

/**
 * Returns the rendered image that uses the map of `area`.
 * @param {HTMLAreaElement} area
 */
export function imageOfArea(area) {
  const map = area.closest('map');
  const names = [map?.name, map?.id].filter(Boolean).map(name => `#${name}`);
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
  const numbers = area.coords
    .split(/[\s,;]+/)
    .filter(Boolean)
    .map(text => parseFloat(text) || 0);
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
