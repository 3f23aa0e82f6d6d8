// The dialog that shows a picture or a page of the trace enlarged. The address says whether it is
// open, so that Back closes it.

import { currentAddress, goTo } from './address.js';
import { button, byId, make } from './elements.js';

/**
 * @typedef {object} ZoomView
 * @property {string} title
 * @property {HTMLElement[]} controls
 * @property {HTMLElement} content
 * @property {import('./address.js').Address} [previous] The address of the view before this one.
 * @property {import('./address.js').Address} [next]
 */

const zoomDialog = /** @type {HTMLDialogElement} */ (byId('zoom'));

const leaveZoom = () => goTo({ ...currentAddress(), zoom: undefined });

/**
 * Opens the dialog with a view, or closes it.
 * @param {ZoomView | undefined} view
 */
export function showZoom(view) {
  if (!view) {
    zoomDialog.close();
    zoomDialog.replaceChildren();
    return;
  }
  /** @type {(label: string, address: import('./address.js').Address | undefined) => HTMLButtonElement} */
  const moveButton = (label, address) =>
    Object.assign(
      button(label, () => address && goTo(address)),
      { disabled: !address },
    );
  const moves = {
    ArrowLeft: moveButton('Previous', view.previous),
    ArrowRight: moveButton('Next', view.next),
  };
  const close = button('Close', leaveZoom);
  zoomDialog.replaceChildren(
    make('div.toolbar', make('b.wide', view.title), view.controls, Object.values(moves), close),
    make('div.content', view.content),
  );
  zoomDialog.onkeydown = ({ key, target }) => {
    if ((key === 'ArrowLeft' || key === 'ArrowRight') && !(target instanceof HTMLInputElement))
      moves[key].click();
  };
  zoomDialog.oncancel = leaveZoom;
  if (!zoomDialog.open) zoomDialog.showModal();
  close.focus();
}
