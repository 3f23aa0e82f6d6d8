// Shows screenshots in the report, with a box around the element that the step acted on.

import { goTo } from './address.js';
import { dataUrlOf } from './data.js';
import { button, make, withAttributes, withStyle } from './elements.js';

/** @typedef {import('./data.js').Picture} Picture */
/** @typedef {import('./data.js').Try} Try */
/** @typedef {import('./address.js').Address} Address */

/**
 * The caption for each kind of screenshot, in the order in which they are shown.
 * @type {Record<string, string>}
 */
const CAPTIONS = { expected: 'Expected', actual: 'Actual', diff: 'Difference', screen: 'Screen' };

/** @type {(picture: Picture, attempt: Try) => string} */
const captionOf = (picture, attempt) => {
  if (picture.kind !== 'screen') return CAPTIONS[picture.kind] ?? picture.kind;
  const step = attempt.steps.find(({ number }) => number === picture.step);
  if (!step) return 'Screen at the end';
  if (picture.is_before) return 'Screen before the step';
  if (step.end?.error) return 'Screen when the step failed';
  // A trace that lacks `is_before` has no DOM snapshots either.
  return attempt.dom ? 'Screen after the step' : 'Screen during the step';
};

/** @type {(tag: string, picture: Picture, caption: string) => HTMLElement} */
const markedPicture = (tag, picture, caption) => {
  const [left, top, width, height] = (picture.mark ?? []).map(share => `${share * 100}%`);
  const mark = withAttributes(make('span'), {
    role: 'img',
    'aria-label': 'The element of the step',
  });
  return make(
    `${tag}.picture`,
    withAttributes(make('img'), { src: dataUrlOf(picture), alt: caption }),
    picture.mark && withStyle(mark, { left, top, width, height }),
  );
};

/**
 * Returns the address at which the try's picture with this index is enlarged.
 * @type {(index: number, attempt: Try, address: Address) => Address | undefined}
 */
const addressOfPicture = (index, attempt, address) =>
  attempt.pictures[index] && {
    ...address,
    step: attempt.pictures[index].step?.toString(),
    zoom: String(index + 1),
  };

/**
 * Returns the enlarged view of the picture that the address names, if the try has it.
 * @param {Try} attempt
 * @param {Address} address
 * @returns {import('./zoom.js').ZoomView | undefined}
 */
export function pictureZoom(attempt, address) {
  const index = Number(address.zoom) - 1;
  const picture = attempt.pictures[index];
  if (!picture) return undefined;
  const title = captionOf(picture, attempt);
  const content = markedPicture('div', picture, title);
  /** @param {number} width In pixels. */
  const resize = width =>
    withStyle(content, { width: `${Math.min(8000, Math.max(200, width))}px` });
  const image = /** @type {HTMLImageElement} */ (content.firstChild);
  const fit = () => {
    const { clientWidth, clientHeight } = content.parentElement ?? content;
    resize(Math.min(clientWidth, (clientHeight * image.naturalWidth) / image.naturalHeight) - 4);
  };
  image.onload = fit;
  return {
    title,
    content,
    controls: [
      button('Zoom out', () => resize(content.offsetWidth / 1.5)),
      button('Zoom in', () => resize(content.offsetWidth * 1.5)),
      button('Fit', fit),
    ],
    previous: addressOfPicture(index - 1, attempt, address),
    next: addressOfPicture(index + 1, attempt, address),
  };
}

/**
 * Shows some of a try's screenshots side by side. Returns false if there are none.
 * @param {Picture[]} pictures
 * @param {Try} attempt
 * @param {() => Address} addressOfTry
 * @returns {HTMLElement | false}
 */
export function gallery(pictures, attempt, addressOfTry) {
  /** @param {Picture} picture */
  const place = picture => Object.keys(CAPTIONS).indexOf(picture.kind);
  const figures = pictures
    .toSorted((a, b) => place(a) - place(b))
    .map(picture => {
      const caption = captionOf(picture, attempt);
      const shown = markedPicture('button', picture, caption);
      const index = attempt.pictures.indexOf(picture);
      shown.onclick = () => goTo(addressOfPicture(index, attempt, addressOfTry()) ?? {});
      return make('figure', make('figcaption.quiet', caption), shown);
    });
  const isComparison = pictures.some(picture => picture.kind === 'expected');
  return figures.length > 0 && make(`div.pictures${isComparison ? '.compared' : ''}`, figures);
}
