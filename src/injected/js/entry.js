// The entry point of the scripts in our isolated world. Rust calls the global function
// `mendwright(name, argument)`, which runs one of the functions in `CALLS`.
import { ariaTree } from './aria-tree.js';
import {
  areUnique,
  capture,
  capturedPins,
  glance,
  glanceAt,
  capturePartMatches,
  isMatchedByAny,
  pinCanvasAt,
  pinCaptured,
} from './capture.js';
import { observeAllRoots, recentChange } from './changes.js';
import { setClipboard } from './clipboard.js';
import {
  checkField,
  checkFocusable,
  focusField,
  hideCaret,
  pickValue,
  setFocus,
} from './fields.js';
import { addFilePart, checkFileField, filesArrived, setFiles } from './files.js';
import { awaitTapClick, dispatch, hasBegunDrag } from './gestures.js';
import { beginInput, disarmGuard } from './guard.js';
import { nextFrame, signalNextChange } from './host.js';
import {
  boxesOutside,
  documentHtml,
  locateFrame,
  readBoxes,
  readOwnBox,
  readProperty,
  readTexts,
  readChecked,
  readClasses,
  readCount,
  readShowsAnything,
  readText,
  readValue,
  readVisible,
  revealLazyFrame,
} from './inspect.js';
import { lastMatchOf, locate } from './locate.js';
import { Obstacle } from './outcome.js';
import { outline, outlinedFrame } from './outline.js';
import {
  aimPointer,
  aimThroughFrame,
  hasBecomeChecked,
  scrollFrameTo,
  scrollIntoView,
} from './pointer.js';
import { addMasks, clearMasks, drawnParts, maskTextWithin, shownFrame } from './privacy.js';
import { checkOptions, chooseOptions } from './select.js';
import {
  imminentNavigation,
  reactToKey,
  reportWork,
  requireHooks,
  startTracking,
  whyNotLoaded,
} from './settle.js';
import { resumeMotion, stopMotion, view } from './shot.js';
import { controlOf, isPassword } from './states.js';
import { controlNamesNear } from './surroundings.js';
import { focusedElement } from './tree.js';
import { documentState } from './state.js';
import { answerClipboardRead, askForHooks } from './work/connection.js';
import { finishWorkerJobs } from './work/messages.js';
import { hasTimerWithin } from './work/timers.js';

/**
 * Makes the call `name`, which reads an element, and also captures that element. Rust remembers
 * captured elements in order to heal locators later, and this saves it a second call. Returns
 * `[value, capture]`.
 * @param {{ name: string, options: { query: import('./locate.js').Query } }} reading
 */
async function readAndGlance({ name, options }) {
  const value = await CALLS[name](options);
  const element = lastMatchOf(options.query);
  return [value ?? null, element?.isConnected ? glanceAt(element) : null];
}

/**
 * Reports the pending work, and also captures the element that the step is about to act on, unless
 * a render or a request is pending. Returns `[work, capture]`.
 * @param {import('./settle.js').Inspection & { query?: import('./locate.js').Query }} options
 */
async function reportWorkAndGlance(options) {
  const pending = await reportWork(options);
  const mayAct = pending.work.every(({ kind }) => kind !== 'render' && kind !== 'request');
  try {
    return [pending, mayAct && options.query ? glance({ query: options.query }) : null];
  } catch (error) {
    if (error instanceof Obstacle) return [pending, null];
    throw error;
  }
}

/**
 * The functions that Rust can call, by the names that Rust uses.
 * @type {Record<string, (argument: any) => unknown>}
 */
const CALLS = {
  addFilePart,
  addMasks,
  aimPointer,
  aimThroughFrame,
  answerClipboardRead,
  areUnique,
  ariaTree,
  awaitTapClick,
  beginInput,
  boxesOutside,
  capture,
  capturedPins,
  checkField,
  checkFileField,
  checkFocusable,
  checkOptions,
  chooseOptions,
  clearMasks,
  controlNamesNear,
  disarmGuard,
  dispatch,
  documentState,
  drawnParts,
  filesArrived,
  finishWorkerJobs,
  focusField,
  glance,
  capturePartMatches,
  hasBecomeChecked,
  hasBegunDrag,
  hasTimerWithin,
  hideCaret,
  isMatchedByAny,
  locateFrame,
  maskTextWithin,
  nextFrame,
  outline,
  outlinedFrame,
  pickValue,
  pinCanvasAt,
  pinCaptured,
  reactToKey,
  readAndGlance,
  readBoxes,
  readChecked,
  readClasses,
  readOwnBox,
  readProperty,
  readShowsAnything,
  readText,
  readTexts,
  readValue,
  readVisible,
  recentChange,
  reportWorkAndGlance,
  resumeMotion,
  revealLazyFrame,
  scrollFrameTo,
  scrollIntoView,
  setClipboard,
  setFiles,
  setFocus,
  shownFrame,
  stopMotion,
  view,
  whyNotLoaded,
  content: documentHtml,
  control: ({ query }) => controlOf(locate(query)),
  element: ({ query }) => locate(query),
  isOnPassword: () => isPassword(focusedElement() ?? document.documentElement),
  readCount: options => (requireHooks(), readCount(options)),
  readyState: () => document.readyState,
  title: () => document.title,
  url: () => location.href,
};

/**
 * The calls by which positive assertions, such as `to_have_text`, read the page. Their answers wait
 * for timers that may be about to navigate.
 */
const READS = new Set([
  'readAndGlance',
  'readChecked',
  'readProperty',
  'readText',
  'readValue',
  'readVisible',
  'title',
  'url',
]);

/**
 * Runs one call from Rust.
 * @param {string} name
 * @param {unknown} argument
 * @returns {Promise<string | Element>} An element, or the JSON of `{ Ok: value }` or `{ Err:
 *   obstacle }`.
 */
async function call(name, argument) {
  askForHooks();
  signalNextChange();
  observeAllRoots();
  try {
    const value = await CALLS[name](argument);
    const lastTimers = READS.has(name) && imminentNavigation();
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
