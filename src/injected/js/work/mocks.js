// Gives a cause to the work that the page starts on a mocked message: one that the test sends on a
// mocked socket or in a streamed response.
//
// The "cause" of work is either an input of the test, such as a click, or the page by itself. Work
// that the page repeats by itself is taken for background activity, which no step waits for. The
// effects of a mocked message must not be taken for that, however often the test sends it.
import { signal } from '../runtime/host.js';
import {
  currentCallback,
  enterCallback,
  guessCause,
  isFromLastInput,
  knownCause,
  renewInput,
} from './cause.js';
import { absoluteUrl, dropOldestIfOver } from './tracker.js';

const CALLS_KEPT = 1000;

/**
 * The cause of each call from a mocked socket to the test's handlers, by the call's number.
 * @type {Map<number, import('./cause.js').CallbackRun>}
 */
const handlerCalls = new Map();

/** @type {Set<string>} */
const mockedStreamUrls = new Set();

/**
 * Notes that a mocked socket is calling one of the test's handlers. `isSent` says that the call is
 * for a message that the page has sent.
 * @type {(number: number, isSent: boolean) => void}
 */
export function noteHandlerCall(number, isSent) {
  const cause = knownCause() ?? guessCause('mocked socket');
  const isBackground = currentCallback()?.isBackground ?? false;
  dropOldestIfOver(handlerCalls.set(number, { cause, isBackground }), CALLS_KEPT);
  if (isSent && !isBackground && isFromLastInput(cause)) signal('messaged server');
}

/**
 * Starts a new cause for a message that answers nothing, and returns it for the page's handlers.
 * @returns {import('./cause.js').CallbackRun}
 */
export const newMockedMessage = () => ({ cause: renewInput(), isBackground: false });

/**
 * Sets the cause of the work that starts in the current task. If the test's message comes from the
 * handler call with this number, that is the call's cause. Otherwise it is a new one.
 * @param {number | null} [handlerCall]
 */
export function enterMockedMessage(handlerCall) {
  const answered = handlerCalls.get(handlerCall ?? 0);
  // The page's regular pings are answered in the background, as a real server would answer them.
  const keepsCause = answered && (answered.isBackground || answered.cause.input !== 0);
  enterCallback(keepsCause ? { ...answered } : newMockedMessage());
}

/** Notes that the test writes the response to a request for this URL. @param {string} url */
export const noteMockedStream = url => void mockedStreamUrls.add(url);

/** @param {string | undefined} url */
export const isMockedStream = url =>
  mockedStreamUrls.size > 0 && mockedStreamUrls.has(absoluteUrl(url ?? '')?.split('#')[0] ?? '');
