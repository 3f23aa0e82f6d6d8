// Changes to the DOM, and scrolling: which are fresh, and which go on all the time.
import { runningAnimations } from './animations.js';
import { currentTurn, inputMark, isLastInputsDoing } from './cause.js';
import { describe } from './describe.js';
import {
  changed,
  isTopFrame,
  listenFirst,
  nextFrame,
  nextTask,
  now,
  restoreListeners,
  scriptsRun,
  trackingFaults,
} from './host.js';
import { noteRemovals } from './removed.js';
import { forgetShadowRoots, parentOf, shadowRoots } from './tree.js';
import { noteVisibleChanges } from './work/visible-changes.js';
import { LOOP_START_MS } from './work/tracker.js';

/** @typedef {import('./work/tracker.js').Report} Report */

/** A node that rests this long between changes starts a new run of them. */
const REST_MS = 500;
const MOVEMENT_MS = 50;
const OWN_SCROLL_MS = 100;

/** The browser acts on these when it draws a frame. */
const FRAME_BOUND = 'iframe, frame, object, embed, [autofocus], [loading=lazy i]';

/** @type {WeakMap<object, { since: number, last: number }>} */
const runs = new WeakMap();
/** @type {WeakSet<Node>} */
const observed = new WeakSet();
/** @type {Set<HTMLScriptElement>} */
const loadingScripts = new Set();

let unrenderedChanges = 0;
/** How many of those are changes to text or children, and no sign of other work. */
let unrenderedMutations = 0;
let hasLayoutObservers = false;
let movedAt = -Infinity;
let scrolledAt = -Infinity;
let ownScrollAt = -Infinity;
/** @type {{ at: number, node: Node }} */
let lastChange = { at: now(), node: document };

/** Notes a change to `node`, and says whether it has been changing for long. @param {object} node */
function isRestless(node) {
  const time = now();
  const previous = runs.get(node);
  const since = previous && time - previous.last < REST_MS ? previous.since : time;
  runs.set(node, { since, last: time });
  return time - since > LOOP_START_MS;
}

/** Observers of size and intersection answer a change only when the next frame is drawn. */
export async function awaitRendering() {
  unrenderedChanges++;
  await nextFrame();
  await nextTask();
  if (--unrenderedChanges === 0) changed();
}

async function awaitPaint() {
  unrenderedMutations++;
  await awaitRendering();
  unrenderedMutations--;
}

export function noteLayoutObserver() {
  hasLayoutObservers = true;
  // An observer reports once as it begins.
  noteYield();
}

export const awaitsFrame = () => unrenderedChanges > 0;

/** Whether the next frame will show what has changed, and set off nothing that input must wait for. */
const isOnlyUnpainted = () =>
  unrenderedChanges === unrenderedMutations &&
  !hasLayoutObservers &&
  // Input is routed to frames by where they were last drawn.
  isTopFrame &&
  [document, ...shadowRoots()].every(root => !root.querySelector(FRAME_BOUND));

let isYielding = false;
let hasYieldedAgain = false;

/** The page goes on with its work in a later task. It is busy until a frame passes without that. */
export async function noteYield() {
  if (currentTurn()?.isBackground) return;
  // Only the first of an input's slices has a known cause, so the rest get a fresh allowance.
  if (isLastInputsDoing()) runs.delete(MessageChannel);
  if (isRestless(MessageChannel)) return;
  hasYieldedAgain = true;
  if (isYielding) return;
  isYielding = true;
  unrenderedChanges++;
  while (hasYieldedAgain) {
    hasYieldedAgain = false;
    await awaitRendering();
  }
  isYielding = false;
  if (--unrenderedChanges === 0) changed();
}

// A hook on `postMessage` would make every frame's message seem to come from this window.
listenFirst(
  ['message'],
  event => /** @type {MessageEvent} */ (event).source === window && noteYield(),
);

/** @param {NodeList} nodes */
const elementsIn = nodes => [...nodes].filter(node => node instanceof Element);

/** @param {MutationRecord[]} records */
function noteMutations(records) {
  const turn = currentTurn();
  let growth = 0;
  let isFresh = false;
  for (const { type, target, addedNodes, removedNodes } of records) {
    if (type === 'attributes') movedAt = now();
    if (target === document) restoreListeners();
    const added = elementsIn(addedNodes);
    const removed = elementsIn(removedNodes);
    if (added.length || removed.length) forgetShadowRoots();
    if (removed.length) noteRemovals(removed);
    for (const element of added)
      if (element instanceof HTMLScriptElement && element.src) loadingScripts.add(element);
    growth += added.length - removed.length;
    if (!isRestless(target)) {
      isFresh = true;
      lastChange = { at: now(), node: target };
    }
  }
  if (growth > 0) {
    lastChange = { at: now(), node: records[0].target };
    if (turn?.effects) turn.effects.grewAt = now();
  }
  noteVisibleChanges(records, turn);
  if (!turn?.isBackground && (isFresh || isLastInputsDoing())) {
    // An attribute may close a dialog, start an animation or take the focus away, and the page
    // hears of each with the next frame.
    if (records.some(({ type }) => type === 'attributes')) awaitRendering();
    else awaitPaint();
  }
  changed();
}

let mutationBatches = 0;

/** A number that grows whenever the DOM changes. */
export const domVersion = () => mutationBatches;

const observer = new MutationObserver(
  trackingFaults((/** @type {MutationRecord[]} */ records) => {
    mutationBatches++;
    noteMutations(records);
  }),
);
let wasParsing = false;

/** A mutation observer does not see into shadow roots, so each new one needs watching too. */
export function observeAllRoots() {
  // No observer tells of the roots that the parser attaches, or of a new document in a kept window.
  if (!scriptsRun || wasParsing || !observed.has(document)) forgetShadowRoots();
  wasParsing = document.readyState === 'loading';
  for (const root of scriptsRun ? [document, ...shadowRoots()] : []) {
    if (observed.has(root)) continue;
    observed.add(root);
    observer.observe(root, {
      subtree: true,
      childList: true,
      attributes: true,
      characterData: true,
    });
    // Scroll events do not leave a shadow root.
    if (root instanceof ShadowRoot) root.addEventListener('scroll', noteScroll, true);
  }
}

/** @param {Event} event */
function noteScroll({ target }) {
  movedAt = now();
  if (now() - ownScrollAt > OWN_SCROLL_MS && target && !isRestless(target)) scrolledAt = now();
}

export function noteOwnScroll() {
  movedAt = ownScrollAt = now();
}

listenFirst(['scroll'], noteScroll);

/** @param {Event} event */
const noteScriptDone = ({ target }) => {
  if (target instanceof HTMLScriptElement && loadingScripts.delete(target)) changed();
};

/** A script's `load` event never reaches the window. */
export function watchScripts() {
  for (const type of scriptsRun ? ['load', 'error'] : [])
    document.addEventListener(type, noteScriptDone, true);
}

/** Whether anything could be in motion, going by what has lately happened. */
export const mayBeMoving = () => now() - movedAt < MOVEMENT_MS || runningAnimations().length > 0;

/** @returns {Report[]} */
export function reportChanges() {
  /** @type {Report[]} */
  const busy = [];
  if (unrenderedChanges && scriptsRun) {
    const kind = isOnlyUnpainted() ? 'paint' : 'render';
    busy.push({ id: `${inputMark()} render`, kind, what: 'changes to the DOM' });
  }
  if (now() - scrolledAt < MOVEMENT_MS)
    busy.push({ id: `${inputMark()} scroll`, kind: 'scroll', what: 'scrolling' });
  for (const script of loadingScripts) {
    if (!script.isConnected) loadingScripts.delete(script);
    else
      busy.push({
        id: script.src,
        kind: 'scriptStart',
        what: `the script ${script.src}`,
        url: script.src,
      });
  }
  return busy;
}

/** What changed within the last `quietMs`, if anything. @param {number} quietMs */
export function recentChange(quietMs) {
  if (now() - lastChange.at >= quietMs) return null;
  const { node } = lastChange;
  const element =
    node instanceof Element ? node : node instanceof ShadowRoot ? node.host : parentOf(node);
  return element ? describe(element) : 'the document';
}
