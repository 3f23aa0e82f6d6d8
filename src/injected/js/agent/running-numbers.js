// Finds running numbers: those that keep changing by themselves, as in a clock or a countdown.
//
// A number beside a control may be all that tells two records apart, so a reference ends when that
// number changes. Beside a countdown, no reference would then last long enough to be used. The text
// does not show whether a number names a record or is running, so this file watches how it changes.

import { renderedChildrenOf, renderedParentOf } from '../dom/tree.js';
import { countOfInputEvents } from './inputs.js';

const NUMBER_CHECK_INTERVAL_MS = 200;
/** A number is running if it changes twice within this time, with no input or outline between. */
const LONGEST_TICK_MS = 2500;
const MOST_WATCHED_TEXTS = 100;

/**
 * A text with a number. `path` has the index of each node from the root element down to the text,
 * because a redraw may replace the nodes. `text` is the text now. `outlined` is the text in the
 * last outline that was made before its number was known to be running.
 * @typedef {{ path: number[], text: string, outlined: string, isRunning: boolean,
 *   lastChange?: { time: number, inputCount: number } }} WatchedText
 */

/** @type {Map<string, WatchedText>} */
const watchedTexts = new Map();
/** @type {number | undefined} */
let numberCheckTimer;

/** @type {(one: string, other: string) => boolean} */
const differOnlyInNumbers = (one, other) => one.replace(/\d+/g, '0') === other.replace(/\d+/g, '0');

/** @type {(node: Node, parent: Element | null) => number[]} */
const indexPathOf = (node, parent) =>
  parent
    ? [...indexPathOf(parent, renderedParentOf(parent)), renderedChildrenOf(parent).indexOf(node)]
    : [];

/** @param {number[]} path */
function textAtIndexPath(path) {
  /** @type {Node | undefined} */
  let node = document.documentElement;
  for (const index of path)
    node = node instanceof Element ? renderedChildrenOf(node)[index] : undefined;
  return node instanceof Text ? node.wholeText : '';
}

/** @type {(watched: WatchedText, text: string) => void} */
function noteWatchedText(watched, text) {
  if (text === watched.text) return;
  const change = { time: performance.now(), inputCount: countOfInputEvents() };
  const { lastChange } = watched;
  const isSoonAfterLast =
    lastChange?.inputCount === change.inputCount && change.time - lastChange.time < LONGEST_TICK_MS;
  const isNumberChange = differOnlyInNumbers(text, watched.text);
  watched.isRunning = isNumberChange && (watched.isRunning || isSoonAfterLast);
  watched.lastChange = isNumberChange ? change : undefined;
  watched.text = text;
}

function checkWatchedTexts() {
  for (const watched of watchedTexts.values())
    noteWatchedText(watched, textAtIndexPath(watched.path));
}

/**
 * Returns the text of a node, and starts to watch it if it has a number. If that number is running,
 * returns the text as it was last outlined, so that the result stays the same.
 * @type {(node: Text, parent: Element) => string}
 */
export function textApartFromRunningNumbers(node, parent) {
  const text = node.wholeText;
  if (!/\d/.test(text)) return text;
  const path = indexPathOf(node, parent);
  const watched = watchedTexts.get(path.join());
  if (watched) {
    noteWatchedText(watched, text);
    const isSteady = watched.isRunning && differOnlyInNumbers(text, watched.outlined);
    return isSteady ? watched.outlined : text;
  }
  // The text that has been watched longest makes room, since it may be of an earlier screen.
  if (watchedTexts.size >= MOST_WATCHED_TEXTS) watchedTexts.delete([...watchedTexts.keys()][0]);
  watchedTexts.set(path.join(), { path, text, outlined: text, isRunning: false });
  numberCheckTimer ??= setInterval(checkWatchedTexts, NUMBER_CHECK_INTERVAL_MS);
  return text;
}

/** Notes that an outline has just been made, with the texts as they are now. */
export function noteOutlineOfNumbers() {
  for (const watched of watchedTexts.values()) {
    if (watched.isRunning && differOnlyInNumbers(watched.text, watched.outlined)) continue;
    watched.outlined = watched.text;
    watched.lastChange = undefined;
  }
}
