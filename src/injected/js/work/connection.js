// Receives the reports of the hooks, and passes each to the module for its kind of work. The hooks
// wrap timers, requests and other APIs in the page's own world; `hooks/page.js` describes how they
// connect to this isolated world.
//
// An isolated world shares the page's DOM but has its own globals. The reports keep the list of
// pending work up to date: what the page has started and not finished, which actions and assertions
// wait for.
import { forgetShadowRoots } from '../dom/tree.js';
import { noteCopy } from '../input/clipboard.js';
import { notePageCallback } from '../input/guard.js';
import {
  canRunScripts,
  listenFirst,
  noteTrackingError,
  signal,
  signalChange,
  withErrorTracking,
} from '../runtime/host.js';
import { noteLayoutObserver, noteYield } from '../settle/dom-changes.js';
import { currentCallback } from './cause.js';
import { noteChannel, noteChannelState, noteReceive, noteSend } from './messages.js';
import { enterMockedMessage, noteHandlerCall } from './mocks.js';
import { noteRequestStatus, startReadingBody, TrackedRequest } from './requests.js';
import { StreamRead } from './streams.js';
import { Task } from './tasks.js';
import { noteClock, Timer } from './timers.js';
import { endWork, parentWork, pendingWork, runWork } from './tracker.js';
import { Compilation } from './webassembly.js';

/**
 * Creates the object that tracks new work, by the `source` in the hook's report.
 * @type {Record<string, (start: import('./tracker.js').WorkStart) => import('./tracker.js').Work>}
 */
const SOURCES = {
  timer: start => new Timer(start),
  interval: start => new Timer(start),
  frame: start => new Timer(start),
  request: start => new TrackedRequest(start),
  body: startReadingBody,
  stream: start => new StreamRead(start),
  wasm: start => new Compilation(start),
  task: start => new Task(start),
  brief: start => new Task(start),
  lock: start => new Task(start),
  serviceWorker: start => new Task(start),
};

/** How many frames of a stack are used. Chromium records no more than this by default. */
const FRAMES_USED = 10;

/**
 * Splits a stack into its frames, innermost first.
 * @param {string} stack
 */
function framesOf(stack) {
  const lines = stack.split('\n');
  // Chromium's stack begins with a heading. Firefox's has none, and has an `@` in every frame.
  if (!lines[0].includes('@')) return lines.slice(1);
  // Firefox goes on with the stacks of the earlier tasks that have led to this one, beginning with
  // a frame such as `setTimeout handler*tick@…`. Those differ in each round of a loop.
  const end = lines.findIndex(line => line === '' || /^[^@]*\*/.test(line));
  return lines.slice(0, end < 0 ? undefined : Math.max(end, 1)).slice(0, FRAMES_USED);
}

function noteNewShadowRoot() {
  forgetShadowRoots();
  signalChange();
}

/**
 * The handler for each report, by the report's first field.
 * @type {Record<string, (...fields: any[]) => void>}
 */
const HOOK_EVENTS = {
  start(id, source, handledId, label, detail, stack, delay) {
    const frames = framesOf(stack);
    const parent = parentWork(handledId);
    pendingWork.set(id, SOURCES[source]({ source, label, detail, frames, delay, parent }));
  },
  run(id, outcome) {
    runWork(id, outcome);
    if (currentCallback()?.cause.input === 0) notePageCallback();
  },
  end: endWork,
  status: noteRequestStatus,
  open: noteChannel,
  send: noteSend,
  receive: noteReceive,
  connect: id => noteChannelState(id, 'connect'),
  disconnect: id => noteChannelState(id, 'disconnect'),
  close: id => noteChannelState(id, 'close'),
  handlerCall: noteHandlerCall,
  mockedMessage: enterMockedMessage,
  clock: noteClock,
  yield: () => void noteYield().catch(noteTrackingError),
  observe: noteLayoutObserver,
  shadow: noteNewShadowRoot,
  copy: noteCopy,
  readClipboard: () => signal('reading clipboard'),
  largeUpload: url => signal(`uploading ${URL.parse(url, document.baseURI)}`),
  withCredentials: url => signal(`sending with credentials ${URL.parse(url, document.baseURI)}`),
  synchronous: url => signal(`sending synchronously ${URL.parse(url, document.baseURI)}`),
  workerNotStarted: url => signal(`worker not started ${URL.parse(url, document.baseURI)}`),
  workerTerminated: url => signal(`worker terminated ${URL.parse(url, document.baseURI)}`),
  fault: noteTrackingError,
};

/** @param {Event} event */
function onHookReport(event) {
  const [name, ...fields] = JSON.parse(/** @type {CustomEvent<string>} */ (event).detail);
  HOOK_EVENTS[name](...fields);
}

let isConnected = false;
/**
 * The `EventTarget` on which the hooks send their reports. The page's own scripts are not given it.
 * @type {EventTarget | null}
 */
let hookTarget = null;

/**
 * Passes the clipboard's content, which Mendwright's Rust side keeps, to a page that is waiting in
 * `navigator.clipboard.read()` or `readText()`.
 * @param {string | null} json The content of the browser context's own clipboard, if it has any.
 */
export const answerClipboardRead = json =>
  void hookTarget?.dispatchEvent(new CustomEvent('clipboard', { detail: json ?? '{}' }));

/**
 * Whether the page can run scripts while the hooks are not connected, so that work would be missed.
 */
export const lacksHooks = () => canRunScripts && !isConnected;

/**
 * Handles the event in which the hooks offer the `EventTarget` for their reports. Cancelling the
 * event tells the hooks that the target has been received.
 * @param {Event} event
 */
function acceptOffer(event) {
  if (isConnected) return;
  hookTarget = /** @type {FocusEvent} */ (event).relatedTarget;
  hookTarget?.addEventListener('work', withErrorTracking(onHookReport));
  isConnected = true;
  event.preventDefault();
}

/**
 * Asks the hooks to offer their target again, if we are not connected yet and the page can run
 * scripts.
 */
export function askForHooks() {
  if (lacksHooks()) dispatchEvent(new Event('mendwright:ask'));
}

export function connectToHooks() {
  // The listener must not be `once`. No listener fires while the browser keeps a new popup paused
  // so that Mendwright can set it up. If the hooks made their offer during that pause, the browser
  // would remove a `once` listener without calling it.
  listenFirst(['mendwright:offer'], acceptOffer);
  // The hooks of another window send this event, for an element that has come from there.
  listenFirst(['mendwright:shadow'], noteNewShadowRoot);
  askForHooks();
}
