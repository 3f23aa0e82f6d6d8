// Watches DOM mutations, scrolling and loading scripts, and reports them as pending work. Changes
// that go on all the time, such as a ticking clock, are left out.
//
// Pending work is what the page has started and not finished. A step (one action or assertion of a
// test) waits for it. A "frame" here is an animation frame, and an "input" is a click or a key
// press of the test. A "streak" is a run of changes to one node with no long pause.
import { noteRemovals } from '../capture/removed-elements.js';
import { describe } from '../dom/describe.js';
import { forgetShadowRoots, parentOf, shadowRoots } from '../dom/tree.js';
import {
  canRunScripts,
  isTopFrame,
  listenFirst,
  nextFrame,
  nextTask,
  now,
  restoreListeners,
  signalChange,
  withErrorTracking,
} from '../runtime/host.js';
import { currentCallback, isCausedByLastInput, latestInputId } from '../work/cause.js';
import { LOOP_START_MS } from '../work/tracker.js';
import { runningAnimations } from './animations.js';
import { noteVisibleChanges } from './visible-changes.js';

/** @typedef {import('../work/tracker.js').WorkReport} WorkReport */

/** A pause of this length between two changes to a node ends its streak of changes. */
const STREAK_GAP_MS = 500;
/** For this long after a scroll or an attribute change, elements may still be moving. */
const MOVEMENT_MS = 50;
/** A scroll event this soon after a call of `noteOwnScroll` is taken to be Mendwright's own. */
const OWN_SCROLL_MS = 100;

/** A selector for the elements that the browser loads or focuses when it draws a frame. */
const HANDLED_AT_NEXT_FRAME = 'iframe, frame, object, embed, [autofocus], [loading=lazy i]';

/**
 * For each node, when its current streak of changes began, and when it last changed.
 * @type {WeakMap<object, { since: number, last: number }>}
 */
const changeStreaks = new WeakMap();
/**
 * The documents and shadow roots that the mutation observer is watching.
 * @type {WeakSet<Node>}
 */
const observed = new WeakSet();
/** @type {Set<HTMLScriptElement>} */
const loadingScripts = new Set();

/** How many waits for the next frame are under way. */
let unrenderedChanges = 0;
/** How many of the waits in `unrenderedChanges` are only for changed text or children. */
let unrenderedMutations = 0;
let hasLayoutObservers = false;
let movedAt = -Infinity;
let scrolledAt = -Infinity;
let ownScrollAt = -Infinity;
/**
 * The latest change that was not part of a long streak, or whose batch of mutations added more
 * elements than it removed.
 * @type {{ at: number, node: Node }}
 */
let lastChange = { at: now(), node: document };

/**
 * Adds a change to the streak of `node`, or starts a new streak. Returns true if the streak has
 * lasted so long that the node's changes are background activity, which steps do not wait for.
 * @param {object} node
 */
function noteChangeAndCheckIfConstant(node) {
  const time = now();
  const previous = changeStreaks.get(node);
  const since = previous && time - previous.last < STREAK_GAP_MS ? previous.since : time;
  changeStreaks.set(node, { since, last: time });
  return time - since > LOOP_START_MS;
}

/**
 * Counts the page as busy until the next frame has been drawn. Resize and intersection observers
 * react to a change only then.
 */
export async function awaitRendering() {
  unrenderedChanges++;
  await nextFrame();
  await nextTask();
  if (--unrenderedChanges === 0) signalChange();
}

/** Like `awaitRendering`, for a change that affects only text or children. */
async function awaitPaint() {
  unrenderedMutations++;
  await awaitRendering();
  unrenderedMutations--;
}

/** Notes that the page has started a resize or intersection observer. */
export function noteLayoutObserver() {
  hasLayoutObservers = true;
  // Such an observer calls back once as it starts, so wait for a frame to let that happen.
  noteYield();
}

/** Whether some change is still waiting for the next frame. */
export const awaitsFrame = () => unrenderedChanges > 0;

/**
 * Whether the next frame will only paint the changes, and trigger nothing else, such as an
 * observer's callback. The test's next input need not wait for such a frame.
 */
const isOnlyUnpainted = () =>
  unrenderedChanges === unrenderedMutations &&
  !hasLayoutObservers &&
  // A page with an iframe, and an iframe's own document, must be drawn before an input, because the
  // browser routes input to an iframe by where the iframe was last drawn.
  isTopFrame &&
  [document, ...shadowRoots()].every(root => !root.querySelector(HANDLED_AT_NEXT_FRAME));

/** Whether a call of `noteYield` is waiting for a frame. */
let isYielding = false;
/** Whether `noteYield` has been called since the current wait for a frame began. */
let hasYieldedAgain = false;

/**
 * Notes that the page will continue its work in a later task, as frameworks do when they split up
 * rendering. The page counts as busy until a frame passes without another such call. A call is
 * ignored if it comes from a loop that runs all the time, or is part of a long streak of calls.
 */
export async function noteYield() {
  if (currentCallback()?.isBackground) return;
  // These calls have no node, so `MessageChannel` serves as the key for their streak. The tasks
  // that follow an input must be waited for even if the streak is long, but only the first of them
  // is known to come from the input. So that first task starts a new streak.
  if (isCausedByLastInput()) changeStreaks.delete(MessageChannel);
  if (noteChangeAndCheckIfConstant(MessageChannel)) return;
  hasYieldedAgain = true;
  if (isYielding) return;
  isYielding = true;
  unrenderedChanges++;
  while (hasYieldedAgain) {
    hasYieldedAgain = false;
    await awaitRendering();
  }
  isYielding = false;
  if (--unrenderedChanges === 0) signalChange();
}

// A page can also continue its work by posting a message to itself. That is detected with a
// listener, and not with a wrapper around `postMessage`. If another iframe called such a wrapper,
// the browser would name this window as the source of that iframe's message.
listenFirst(
  ['message'],
  event => /** @type {MessageEvent} */ (event).source === window && noteYield(),
);

/** @param {NodeList} nodes */
const elementsIn = nodes => [...nodes].filter(node => node instanceof Element);

/**
 * Handles a batch of DOM mutations, and counts the page as busy until the next frame. The page does
 * not count as busy if the mutations come from a loop that runs all the time, or if they are all
 * part of long streaks and the last input is not known to have caused them.
 * @param {MutationRecord[]} records
 */
function noteMutations(records) {
  const callback = currentCallback();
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
    if (!noteChangeAndCheckIfConstant(target)) {
      isFresh = true;
      lastChange = { at: now(), node: target };
    }
  }
  if (growth > 0) {
    lastChange = { at: now(), node: records[0].target };
    if (callback?.effects) callback.effects.grewAt = now();
  }
  noteVisibleChanges(records, callback);
  if (!callback?.isBackground && (isFresh || isCausedByLastInput())) {
    // An attribute change may close a dialog, start an animation or remove the focus, and the page
    // gets the events for those only with the next frame. So that frame counts as doing more than
    // painting.
    if (records.some(({ type }) => type === 'attributes')) awaitRendering();
    else awaitPaint();
  }
  signalChange();
}

let mutationBatches = 0;

/** Returns a number that grows whenever the DOM changes. */
export const domVersion = () => mutationBatches;

const observer = new MutationObserver(
  withErrorTracking((/** @type {MutationRecord[]} */ records) => {
    mutationBatches++;
    noteMutations(records);
  }),
);
let wasParsing = false;

/**
 * Watches the document and every open shadow root that is not watched yet, unless the document
 * cannot run scripts. A mutation observer does not see into shadow roots, so each must be added.
 */
export function observeAllRoots() {
  // The cached list of shadow roots is normally dropped when the observer reports added or removed
  // elements. Drop it here in the cases that the observer misses: the document cannot run scripts,
  // the parser may have attached roots, or a reused window has a new document.
  if (!canRunScripts || wasParsing || !observed.has(document)) forgetShadowRoots();
  wasParsing = document.readyState === 'loading';
  for (const root of canRunScripts ? [document, ...shadowRoots()] : []) {
    if (observed.has(root)) continue;
    observed.add(root);
    observer.observe(root, {
      subtree: true,
      childList: true,
      attributes: true,
      characterData: true,
    });
    // Scroll events do not leave a shadow root, so each root needs a listener of its own.
    if (root instanceof ShadowRoot) root.addEventListener('scroll', noteScroll, true);
  }
}

/** @param {Event} event */
function noteScroll({ target }) {
  movedAt = now();
  if (now() - ownScrollAt > OWN_SCROLL_MS && target && !noteChangeAndCheckIfConstant(target))
    scrolledAt = now();
}

/** Notes that Mendwright itself has scrolled, so that steps do not wait for that scrolling. */
export function noteOwnScroll() {
  movedAt = ownScrollAt = now();
}

listenFirst(['scroll'], noteScroll);

/** @param {Event} event */
const noteScriptDone = ({ target }) => {
  if (target instanceof HTMLScriptElement && loadingScripts.delete(target)) signalChange();
};

/**
 * Listens for scripts to finish loading. The listener is on the document, because a script's `load`
 * event never reaches the window.
 */
export function watchScripts() {
  for (const type of canRunScripts ? ['load', 'error'] : [])
    document.addEventListener(type, noteScriptDone, true);
}

/**
 * Whether any element could be in motion, judging by animations and by recent scrolling and
 * attribute changes.
 */
export const mayBeMoving = () => now() - movedAt < MOVEMENT_MS || runningAnimations().length > 0;

/**
 * Reports undrawn changes, scrolling and loading scripts as pending work.
 * @returns {WorkReport[]}
 */
export function reportChanges() {
  /** @type {WorkReport[]} */
  const busy = [];
  if (unrenderedChanges && canRunScripts) {
    const kind = isOnlyUnpainted() ? 'paint' : 'render';
    busy.push({ id: `${latestInputId()} render`, kind, what: 'changes to the DOM' });
  }
  if (now() - scrolledAt < MOVEMENT_MS)
    busy.push({ id: `${latestInputId()} scroll`, kind: 'scroll', what: 'scrolling' });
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

/**
 * Describes the element of `lastChange`, or returns null if that change is at least `quietMs` old.
 * @param {number} quietMs
 */
export function recentChange(quietMs) {
  if (now() - lastChange.at >= quietMs) return null;
  const { node } = lastChange;
  const element =
    node instanceof Element ? node : node instanceof ShadowRoot ? node.host : parentOf(node);
  return element ? describe(element) : 'the document';
}
