// Says which picture an image, a canvas or a video shows, for a DOM snapshot: the copy of a page
// that the report shows.

import { tagOf } from '../dom/tree.js';

/** A picture with more pixels is taken from the screenshot, since reading it would be slow. */
const MOST_PIXELS = 4_000_000;

/**
 * Returns a `data:` URL of what the element shows. Returns `undefined` if that may not be read, as
 * with another origin's content, or reads as empty, as a WebGL canvas does between its frames.
 * @type {(source: HTMLCanvasElement | HTMLImageElement, width: number, height: number) => string | undefined}
 */
const pixelsOf = (source, width, height) => {
  if (!width || !height || width * height > MOST_PIXELS) return undefined;
  const copy = Object.assign(document.createElement('canvas'), { width, height });
  const context = /** @type {CanvasRenderingContext2D} */ (copy.getContext('2d'));
  try {
    const empty = copy.toDataURL();
    context.drawImage(source, 0, 0, width, height);
    const drawn = copy.toDataURL();
    return drawn === empty ? undefined : drawn;
  } catch {
    return undefined;
  }
};

/**
 * @param {Element} element
 * @returns {Partial<import('./snapshot.js').SnapshotNode> | undefined}
 */
export function pictureOf(element) {
  const tag = tagOf(element);
  if (element instanceof SVGElement && (tag === 'use' || tag === 'image'))
    return { image: /** @type {SVGUseElement} */ (element).href.baseVal };
  if (element instanceof HTMLInputElement && element.type === 'image')
    return { image: element.src };
  /** @type {string | undefined} */
  let pixels;
  if (element instanceof HTMLImageElement) {
    const { currentSrc, naturalWidth, naturalHeight } = element;
    if (!currentSrc.startsWith('blob:'))
      return { image: currentSrc, size: [naturalWidth, naturalHeight] };
    pixels = pixelsOf(element, naturalWidth, naturalHeight);
  } else if (element instanceof HTMLCanvasElement) {
    pixels = pixelsOf(element, element.width, element.height);
  } else if (!['video', 'embed', 'object'].includes(tag)) {
    return undefined;
  }
  const { width, height } = getComputedStyle(element);
  const size = [parseFloat(width) || 0, parseFloat(height) || 0];
  return pixels ? { pixels, size } : { isOnlyInScreenshot: element.checkVisibility(), size };
}
