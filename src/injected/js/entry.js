// The entry point of the scripts in our isolated world. Rust calls the global function
// `mendwright(name, argument)`, which runs one of the functions in `CALLS`.
//
// An isolated world shares the page's DOM but has its own globals, which the page cannot replace.
// To capture an element is to copy its tag, attributes, name and text as plain data. Pending work
// is what the page has started and not finished, such as timers and requests.
import { outline, outlinedFrame } from './aria/outline.js';
import { playwrightAriaTree } from './aria/playwright-tree.js';
import {
  areUnique,
  capture,
  capturedPins,
  captureElement,
  captureForAbsenceCheck,
  captureLocated,
  isMatchedByAny,
  pinCanvasAt,
  pinCaptured,
} from './capture/capture.js';
import { controlNamesNear } from './capture/surroundings.js';
import { documentUrl } from './dom/address.js';
import { controlOf, isPassword } from './dom/controls.js';
import { focusedElement } from './dom/tree.js';
import { setClipboard } from './input/clipboard.js';
import {
  checkField,
  checkFocusable,
  focusField,
  hideCaret,
  selectText,
  setFocus,
  setValueDirectly,
} from './input/fields.js';
import { addFilePart, awaitFolderRead, checkFileField, setFiles } from './input/files.js';
import { awaitTapClick, dispatchSyntheticEvent, hasBegunDrag } from './input/gestures.js';
import { beginInput, disarmGuard } from './input/guard.js';
import {
  aimPointer,
  aimThroughFrame,
  hasBecomeChecked,
  scrollFrameTo,
  scrollIntoView,
} from './input/pointer.js';
import { checkOptions, chooseOptions } from './input/select.js';
import { lastMatchOf, locate } from './locators/locate.js';
import { documentState } from './read/document-state.js';
import {
  documentHtml,
  fireAtMatches,
  frameBoxesToParent,
  locateFrame,
  pinFrames,
  readBoxes,
  readChecked,
  readClasses,
  readCount,
  readOwnBox,
  readProperty,
  readText,
  readTexts,
  readValue,
  readVisible,
  readVisibleWithOverflow,
  revealLazyFrame,
} from './read/element-properties.js';
import {
  addMasks,
  clearMasks,
  listedFrame,
  listTextsAndFrames,
  maskTextWithin,
} from './read/privacy.js';
import { resumeAnimations, stopAnimations, viewportMetrics } from './read/screenshot.js';
import { nextFrame, signalNextChange } from './runtime/host.js';
import { Obstacle } from './runtime/obstacle.js';
import { observeAllRoots, recentChange } from './settle/dom-changes.js';
import {
  awaitKeyReaction,
  imminentNavigation,
  reportWork,
  requireHooks,
  startTracking,
  whyNotLoaded,
} from './settle/report.js';
import { snapshot, snapshotFrame } from './trace/snapshot.js';
import { answerClipboardRead, askForHooks } from './work/connection.js';
import { finishWorkerJobs } from './work/messages.js';
import { noteMockedStream } from './work/mocks.js';
import { hasTimerWithin } from './work/timers.js';

/**
 * Makes the call `name`, which reads an element, and also captures that element. Rust saves a
 * description of the element in order to repair the locator if it breaks later, and capturing here
 * spares Rust a second call. Returns `[value, capture]`. The capture is null if no element was
 * found, or if the element is no longer in the document.
 * @param {{ name: string, options: { query: import('./locators/locate.js').Query } }} reading
 */
async function readAndCaptureElement({ name, options }) {
  const value = await CALLS[name](options);
  const element = lastMatchOf(options.query);
  return [value ?? null, element?.isConnected ? captureElement(element) : null];
}

/**
 * Reports the pending work, and also captures the element that the test is about to act on, unless
 * a render or a request is pending. Returns `[work, capture]`. The capture is also null if there is
 * no `query`, or if the query does not lead to one element.
 * @param {import('./settle/report.js').WorkReportOptions & { query?: import('./locators/locate.js').Query }} options
 */
async function reportWorkAndCaptureElement(options) {
  const pending = await reportWork(options);
  const mayAct = pending.work.every(({ kind }) => kind !== 'render' && kind !== 'request');
  try {
    return [pending, mayAct && options.query ? captureLocated({ query: options.query }) : null];
  } catch (error) {
    if (error instanceof Obstacle) return [pending, null];
    throw error;
  }
}

/**
 * The functions that Rust can call, by the names that Rust uses.
 * @type {Record<string, (argument: any) => unknown>}
 */
export const CALLS = {
  addFilePart,
  addMasks,
  aimPointer,
  aimThroughFrame,
  answerClipboardRead,
  noteMockedStream,
  areUnique,
  awaitFolderRead,
  awaitKeyReaction,
  awaitTapClick,
  beginInput,
  capture,
  capturedPins,
  captureForAbsenceCheck,
  captureLocated,
  checkField,
  checkFileField,
  checkFocusable,
  checkOptions,
  chooseOptions,
  clearMasks,
  controlNamesNear,
  disarmGuard,
  dispatchSyntheticEvent,
  documentHtml,
  documentState,
  finishWorkerJobs,
  fireAtMatches,
  focusField,
  frameBoxesToParent,
  hasBecomeChecked,
  hasBegunDrag,
  hasTimerWithin,
  hideCaret,
  isMatchedByAny,
  listedFrame,
  listTextsAndFrames,
  locateFrame,
  maskTextWithin,
  nextFrame,
  outline,
  outlinedFrame,
  pinCanvasAt,
  pinCaptured,
  pinFrames,
  playwrightAriaTree,
  readAndCaptureElement,
  readBoxes,
  readChecked,
  readClasses,
  readOwnBox,
  readProperty,
  readText,
  readTexts,
  readValue,
  readVisible,
  readVisibleWithOverflow,
  recentChange,
  reportWorkAndCaptureElement,
  resumeAnimations,
  revealLazyFrame,
  scrollFrameTo,
  scrollIntoView,
  selectText,
  setClipboard,
  setFiles,
  setFocus,
  setValueDirectly,
  snapshot,
  snapshotFrame,
  stopAnimations,
  viewportMetrics,
  whyNotLoaded,
  locateControl: ({ query }) => controlOf(locate(query)),
  locateElement: ({ query }) => locate(query),
  isPasswordFocused: () => isPassword(focusedElement() ?? document.documentElement),
  readCount: options => {
    requireHooks();
    return readCount(options);
  },
  readyState: () => document.readyState,
  title: () => document.title,
  url: documentUrl,
};

/**
 * The calls by which positive assertions about one element or about the page, such as
 * `to_have_text` and `to_have_url`, read it. If the last click or key press has set short timers,
 * the answer to such a call is delayed until they have run. One of the timers may start a
 * navigation, and Rust must learn of that before an assertion passes.
 */
const ASSERTION_READS = new Set([
  'readAndCaptureElement',
  'readChecked',
  'readProperty',
  'readText',
  'readValue',
  'readVisible',
  'title',
  'url',
]);

/**
 * Runs one call from Rust. Before the call, it connects to our scripts in the page's own world if
 * it has not yet, watches any new shadow roots, and arranges for Rust to be told when the page next
 * changes.
 * @param {string} name
 * @param {unknown} argument
 * @returns {Promise<string | Element>} An element, or the JSON of `{ Ok: value }` or
 *   `{ Err: obstacle }`, where an obstacle is the reason why the call cannot succeed.
 */
async function call(name, argument) {
  askForHooks();
  signalNextChange();
  observeAllRoots();
  try {
    const value = await CALLS[name](argument);
    const lastTimers = ASSERTION_READS.has(name) && imminentNavigation();
    if (lastTimers) await lastTimers;
    return value instanceof Element ? value : toJson({ Ok: value ?? null });
  } catch (error) {
    if (error instanceof Obstacle) return toJson({ Err: error.report });
    throw error;
  }
}

/**
 * A JSON replacer that replaces lone surrogates, which a Rust string cannot hold.
 * @type {(key: string, value: unknown) => unknown}
 */
const wellFormed = (_, value) => (typeof value === 'string' ? value.toWellFormed() : value);

/**
 * Serialises a result. The replacer is slow on a whole page, so it is used only if the JSON may
 * hold a lone surrogate.
 * @param {object} value
 */
function toJson(value) {
  const json = JSON.stringify(value);
  return /\\ud[89a-f]/.test(json) ? JSON.stringify(value, wellFormed) : json;
}

Object.assign(globalThis, { mendwright: call });
startTracking();
