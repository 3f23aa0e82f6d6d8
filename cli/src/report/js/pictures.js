// Screenshots, with the step's element marked.

import { addressOf } from './data.js';
import { having, make, part, styled } from './elements.js';

/** @typedef {import('./data.js').Picture} Picture */

/** @type {Record<string, string>} */
const CAPTIONS = { expected: 'Expected', actual: 'Actual', diff: 'Difference', screen: 'Screen' };

/** @param {Picture} picture */
function framed(picture) {
  const [left, top, width, height] = (picture.mark ?? []).map(share => `${share * 100}%`);
  const alt = CAPTIONS[picture.kind] ?? picture.kind;
  const mark = having(make('span'), { role: 'img', 'aria-label': 'The element of the step' });
  return make(
    'button.picture',
    having(make('img'), { src: addressOf(picture), alt }),
    picture.mark && styled(mark, { left, top, width, height }),
  );
}

/** @param {Picture} picture */
function zoom(picture) {
  const dialog = /** @type {HTMLDialogElement} */ (part('zoom'));
  dialog.replaceChildren(framed(picture));
  dialog.onclick = () => dialog.close();
  dialog.showModal();
}

/** @param {Picture[]} pictures */
export function gallery(pictures) {
  /** @param {Picture} picture */
  const place = picture => Object.keys(CAPTIONS).indexOf(picture.kind);
  const figures = pictures
    .toSorted((a, b) => place(a) - place(b))
    .map(picture => {
      const button = framed(picture);
      button.onclick = () => zoom(picture);
      const caption = pictures.length > 1 && make('figcaption.quiet', CAPTIONS[picture.kind]);
      return make('figure', caption, button);
    });
  const isComparison = pictures.some(picture => picture.kind === 'expected');
  return figures.length > 0 && make(`div.pictures${isComparison ? '.compared' : ''}`, figures);
}
