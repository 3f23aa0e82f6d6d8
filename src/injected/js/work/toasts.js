// Recognises the timer that takes a toast away, by the toast that appeared as the timer was set.
import { isDrawn } from '../states.js';
import { everyElement } from '../tree.js';
import { showsProgressText } from './progress.js';
import { lastFilledAt, wasShown } from './visible-changes.js';

const TOAST = [
  '[role=alert i], [role=status i], [aria-live], [aria-live] > *, [popover]',
  ...['toast', 'snackbar', 'notif', 'flash', 'alert'].map(it => `[class*=${it} i], [id*=${it} i]`),
].join();

/** A toast and its timer are set up within this time of each other. */
const TOAST_SETUP_MS = 200;

/** Whether a toast that is on the screen came along with a timer that started at `time`. @param {number} time */
export function cameWithToast(time) {
  /** @param {number} at */
  const isClose = at => Math.abs(at - time) < TOAST_SETUP_MS;
  return everyElement(TOAST).some(
    element =>
      (isClose(lastFilledAt(element)) || wasShown(element, isClose)) &&
      element.textContent?.trim() &&
      isDrawn(element) &&
      !showsProgressText(element),
  );
}
