// Recognises the timer that will remove a toast, which is a message that the page shows for a few
// seconds. A timer is taken for such a timer if a toast appeared at about the time when it was set.
// Actions and assertions usually wait for pending timers, but if they waited for this timer, the
// toast would be gone before they looked for it.
import { queryAllRoots } from '../dom/tree.js';
import { hasVisibleBoxOrOverflow } from '../dom/visibility.js';
import { showsProgressText } from './progress.js';
import { lastContentChangeOf, wasShown } from './visible-changes.js';

/** A selector for the elements that may be a toast. */
const TOAST = [
  '[role=alert i], [role=status i], [aria-live], [aria-live] > *, [popover]',
  ...['toast', 'snackbar', 'notif', 'flash', 'alert'].map(
    word => `[class*=${word} i], [id*=${word} i]`,
  ),
].join();

/** A toast and its timer are set up within this time of each other. */
const TOAST_SETUP_MS = 200;

/**
 * Whether a toast that is still showing appeared or changed its content at about `time`, when a
 * timer started. An element with no text, or with a progress text such as "Saving…", is no toast.
 * @param {number} time
 */
export function startedWithToast(time) {
  /** @param {number} at */
  const isClose = at => Math.abs(at - time) < TOAST_SETUP_MS;
  return queryAllRoots(TOAST).some(
    element =>
      (isClose(lastContentChangeOf(element)) || wasShown(element, isClose)) &&
      element.textContent?.trim() &&
      hasVisibleBoxOrOverflow(element) &&
      !showsProgressText(element),
  );
}
