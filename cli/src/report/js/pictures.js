// Shows screenshots in the report, with a box around the element that the step acted on.

import { dataUrlOf } from './data.js';
import { withAttributes, make, byId, withStyle } from './elements.js';

/** @typedef {import('./data.js').Picture} Picture */

/**
 * The caption for each kind of screenshot, in the order in which they are shown.
 * @type {Record<string, string>}
 */
const CAPTIONS = { expected: 'Expected', actual: 'Actual', diff: 'Difference', screen: 'Screen' };

/** @param {Picture} picture */
function pictureButton(picture) {
  const [left, top, width, height] = (picture.mark ?? []).map(share => `${share * 100}%`);
  const alt = CAPTIONS[picture.kind] ?? picture.kind;
  const mark = withAttributes(make('span'), {
    role: 'img',
    'aria-label': 'The element of the step',
  });
  return make(
    'button.picture',
    withAttributes(make('img'), { src: dataUrlOf(picture), alt }),
    picture.mark && withStyle(mark, { left, top, width, height }),
  );
}

/**
 * Shows a screenshot enlarged in a dialog, which a click closes.
 * @param {Picture} picture
 */
function zoom(picture) {
  const dialog = /** @type {HTMLDialogElement} */ (byId('zoom'));
  dialog.replaceChildren(pictureButton(picture));
  dialog.onclick = () => dialog.close();
  dialog.showModal();
}

/**
 * Shows screenshots side by side. Returns false if there are none.
 * @param {Picture[]} pictures
 */
export function gallery(pictures) {
  /** @param {Picture} picture */
  const place = picture => Object.keys(CAPTIONS).indexOf(picture.kind);
  const figures = pictures
    .toSorted((a, b) => place(a) - place(b))
    .map(picture => {
      const button = pictureButton(picture);
      button.onclick = () => zoom(picture);
      const caption = pictures.length > 1 && make('figcaption.quiet', CAPTIONS[picture.kind]);
      return make('figure', caption, button);
    });
  const isComparison = pictures.some(picture => picture.kind === 'expected');
  return figures.length > 0 && make(`div.pictures${isComparison ? '.compared' : ''}`, figures);
}
