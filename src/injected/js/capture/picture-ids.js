// Computes a short id for the picture that an element shows, so that a control with no name can be
// recognised by its icon. The ids are stored in the descriptions of elements that Mendwright saves
// in order to repair broken locators, so later versions must give a picture the same id.
import { tagOf } from '../dom/tree.js';
import { digestOf } from '../work/tracker.js';
import { parametersOf } from '../runtime/host.js';

/** The attributes that define the shapes in an SVG. */
const GEOMETRY = 'd points x y x1 y1 x2 y2 cx cy r rx ry width height transform'.split(' ');
/** Only this many elements of an SVG contribute to its id. */
const SHAPES_READ = 30;
/** URL parameters that change with each build of an app, and so are left out of an id. */
const VERSION_PARAMETERS = ['v', 'ver', 'version', 't', 'hash'];

/** @param {string} text */
const shortDigestOf = text => digestOf(text).split('-')[1];

/**
 * Returns an id from an image URL's last folder, file name, parameters and fragment. The file's
 * extension, and the hash or version that a build adds, are left out. The id of a `data:` URL is
 * made from the whole URL.
 * @param {string} url
 */
function imageIdOf(url) {
  if (url.startsWith('data:')) return `image:${shortDigestOf(url)}`;
  const { pathname, searchParams, hash } =
    URL.parse(url, document.baseURI) ?? new URL('about:blank');
  const file = pathname
    .split('/')
    .slice(-2)
    .join('/')
    .replace(/[.-](?=[a-z]*\d)\w{8,}(?=\.)|\.\w+$/gi, '');
  const parameters = parametersOf({ searchParams }).filter(
    ([name, value]) => value && !VERSION_PARAMETERS.includes(name),
  );
  return `image:${shortDigestOf([file, parameters, hash].join())}`;
}

/**
 * Returns an id from the shapes of an inline SVG, or an empty string if it has none.
 * @param {Element} svg
 */
function svgIdOf(svg) {
  const shapes = [...svg.querySelectorAll(':not(title, desc)')].slice(0, SHAPES_READ);
  const geometry = shapes.flatMap(shape => [
    ...GEOMETRY.map(name => shape.getAttribute(name)),
    (shape.getAttribute('href') ?? shape.getAttribute('xlink:href'))?.split('#').at(-1),
  ]);
  const drawing = geometry.filter(Boolean).join(' ');
  return drawing && `drawing:${shortDigestOf(drawing)}`;
}

/**
 * Returns an id for the glyph or image that CSS gives an empty element, or an empty string.
 * @param {Element} element
 */
function cssPictureIdOf(element) {
  for (const pseudo of ['::before', '::after', null]) {
    const style = getComputedStyle(element, pseudo);
    if (pseudo && style.content === 'none') continue;
    const glyph = pseudo && /^"(\S+?)"/.exec(style.content)?.[1];
    if (glyph) return `glyph:${shortDigestOf(glyph)}`;
    const url = /url\("(.+?)"\)/.exec(style.maskImage + style.backgroundImage + style.content)?.[1];
    // The icons of a sprite sheet differ only in their position, so that is part of the id.
    if (url) return `${imageIdOf(url)}${style.backgroundPosition.replace(/^0% 0%$| /g, '')}`;
  }
  return '';
}

/**
 * Returns a suffix for how CSS rotates or mirrors a picture, since one arrow may serve for both up
 * and down. The suffix is empty for an untransformed picture.
 * @param {Element} element
 */
function transformSuffixOf(element) {
  const { transform, rotate, scale } = getComputedStyle(element);
  const { a, b, c, d } = new DOMMatrix(transform);
  const turn = `${[a, b, c, d].map(Math.round)} ${rotate} ${scale.includes('-')}`;
  return turn === '1,0,0,1 none false' ? '' : `@${shortDigestOf(turn)}`;
}

/**
 * Returns the id of the element's picture, or an empty string if the element itself shows none.
 * @type {(element: Element, hasText: boolean) => string}
 */
export const pictureIdOf = (element, hasText) => {
  const id = untransformedPictureIdOf(element, hasText);
  return id && id + transformSuffixOf(element);
};

/** @type {(element: Element, hasText: boolean) => string} */
const untransformedPictureIdOf = (element, hasText) => {
  const tag = tagOf(element);
  if (tag === 'svg') return svgIdOf(element);
  if (element.hasAttribute('src') && (tag === 'img' || tag === 'input'))
    return imageIdOf(element.getAttribute('src') ?? '');
  const isEmpty = !hasText && !element.firstElementChild && element instanceof HTMLElement;
  return isEmpty && !['input', 'textarea', 'br', 'hr'].includes(tag) ? cssPictureIdOf(element) : '';
};
