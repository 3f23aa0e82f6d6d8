// What the Rust side may call in our isolated world.
import { areUnique, capture, capturedPins, glance, pinCanvasAt, pinCaptured } from './capture.js';
import { startInput } from './cause.js';
import { observeAllRoots, recentChange } from './changes.js';
import {
  checkField,
  checkOption,
  chooseOption,
  focusField,
  hideCaret,
  pickValue,
} from './fields.js';
import { armGuard, disarmGuard } from './guard.js';
import { nextFrame, restoreListeners, signalNextChange } from './host.js';
import {
  locateFrame,
  readChecked,
  readCount,
  readText,
  readValue,
  readVisible,
  revealLazyFrame,
} from './inspect.js';
import { locate } from './locate.js';
import { Obstacle } from './outcome.js';
import { outline, outlinedFrame } from './outline.js';
import { aimPointer, aimThroughFrame, isClickedChecked } from './pointer.js';
import { addMasks, clearMasks, drawnParts, maskTextWithin, shownFrame } from './privacy.js';
import { busy, reactToKey, startTracking, whyNotLoaded } from './settle.js';
import { documentState } from './state.js';
import { hasTimerWithin } from './work.js';

/** @param {{ input: number, device: import('./guard.js').Device | null, isTarget: boolean }} options */
function beginInput({ input, device, isTarget }) {
  restoreListeners();
  startInput(input);
  if (device) armGuard(input, device, isTarget);
}

/** @type {Record<string, (argument: any) => unknown>} */
const CALLS = {
  addMasks,
  aimPointer,
  aimThroughFrame,
  areUnique,
  beginInput,
  busy,
  capture,
  capturedPins,
  checkField,
  checkOption,
  chooseOption,
  clearMasks,
  disarmGuard,
  documentState,
  drawnParts,
  focusField,
  glance,
  hasTimerWithin,
  hideCaret,
  isClickedChecked,
  locateFrame,
  maskTextWithin,
  nextFrame,
  outline,
  outlinedFrame,
  pickValue,
  pinCanvasAt,
  pinCaptured,
  reactToKey,
  readChecked,
  readCount,
  readText,
  readValue,
  readVisible,
  recentChange,
  revealLazyFrame,
  shownFrame,
  whyNotLoaded,
  element: ({ query }) => locate(query),
  readyState: () => document.readyState,
  title: () => document.title,
  url: () => location.href,
};

/**
 * @param {string} name
 * @param {unknown} argument
 * @returns {Promise<string | Element>} An element, or JSON with a value or an obstacle.
 */
async function call(name, argument) {
  signalNextChange();
  observeAllRoots();
  try {
    const value = await CALLS[name](argument);
    return value instanceof Element ? value : toJson({ Ok: value ?? null });
  } catch (error) {
    if (error instanceof Obstacle) return toJson({ Err: error.report });
    throw error;
  }
}

/** Half a surrogate pair is no text to Rust. @type {(key: string, value: unknown) => unknown} */
const wellFormed = (_, value) => (typeof value === 'string' ? value.toWellFormed() : value);

/** A replacer is slow on a whole page, and seldom needed. @param {object} value */
function toJson(value) {
  const json = JSON.stringify(value);
  return /\\ud[89a-f]/.test(json) ? JSON.stringify(value, wellFormed) : json;
}

Object.assign(globalThis, { mendwright: call });
startTracking();
