// Works out, while a test is being recorded, which elements the mouse has revealed by hovering, as
// with a menu or a row's delete button. A hover is recorded only if the person then uses such an
// element.

import { closestWidget } from '../dom/controls.js';
import { containsRendered, descendantsOf, matchesSelector, queryAllRoots } from '../dom/tree.js';
import { pointedElementAt } from '../pointing/suggest.js';
import { listenFirst, now } from '../runtime/host.js';
import { inspector, offeredLocatorsOf, whileRecording } from './mode.js';

/** On a page with more elements, only its links and controls are watched. */
const MOST_WATCHED_ELEMENTS = 3000;
/** The times after the mouse has come to an element at which to look, for what appears with a delay. */
const REVEAL_DELAYS_MS = [60, 200, 450, 1000];
/** What appears further than this from the element under the mouse has another cause. */
const NEAR_HOVERED_PX = 100;
const DEEPEST_MENU = 4;

/** @type {Set<Element>} */
let shownElements = new Set();
/**
 * The elements of a large page whose visibility is not checked.
 * @type {Set<Element>}
 */
let unwatchedElements = new Set();
/**
 * For each element that a hover has revealed, the element that was hovered over.
 * @type {WeakMap<Element, Element>}
 */
const revealers = new WeakMap();
/**
 * The element that the mouse has come to since the last action, and when.
 * @type {{ element: Element, at: number } | undefined}
 */
let lastHover;
let lastLookAt = 0;

/** @param {Element} element */
function takesUpRoom(element) {
  if (!element.checkVisibility({ visibilityProperty: true })) return false;
  const { width, height } = element.getBoundingClientRect();
  return width > 0 && height > 0;
}

/** @type {(one: Element, other: Element) => boolean} */
const isNearby = (one, other) => {
  const [a, b] = [one.getBoundingClientRect(), other.getBoundingClientRect()];
  return (
    Math.max(a.left - b.right, b.left - a.right, a.top - b.bottom, b.top - a.bottom) <
    NEAR_HOVERED_PX
  );
};

/** Whether a server has answered the page's scripts since the last look. */
const hasHadAnswer = () =>
  Array.from(performance.getEntriesByType('resource')).some(entry => {
    const { initiatorType, responseEnd } = /** @type {PerformanceResourceTiming} */ (entry);
    const wasAskedBeforeHover = entry.startTime < (lastHover?.at ?? 0);
    return (
      /^(fetch|xmlhttprequest)$/.test(initiatorType) &&
      wasAskedBeforeHover &&
      responseEnd > lastLookAt
    );
  });

/**
 * Notes which elements are shown, and takes `hovered` to have revealed the new ones.
 * @param {Element} [hovered]
 */
export function lookForRevealed(hovered) {
  const all = descendantsOf(document);
  const watched =
    all.length > MOST_WATCHED_ELEMENTS ? queryAllRoots('a, button, input, [role]') : all;
  const watchedSet = new Set(watched);
  unwatchedElements = new Set(all.filter(element => !watchedSet.has(element)));
  const shown = new Set(watched.filter(takesUpRoom));
  const appeared = [...shown].filter(element => !shownElements.has(element));
  const isCause =
    hovered &&
    !matchesSelector(hovered, 'html, body, main') &&
    shownElements.has(hovered) === watchedSet.has(hovered) &&
    !hasHadAnswer() &&
    appeared.some(element => containsRendered(hovered, element) || isNearby(hovered, element));
  for (const element of appeared) {
    if (isCause) revealers.set(element, hovered);
    else revealers.delete(element);
  }
  [shownElements, lastLookAt] = [shown, now()];
}

/** Call this at each action. An element that appears after an action was not revealed by a hover. */
export function endHover() {
  lastHover = undefined;
}

/**
 * Returns a function that says whether an element is shown now. For an element of a large page that is
 * not being watched, it says yes.
 * @returns {(element: Element) => boolean}
 */
export function rememberShownElements() {
  const [shown, unwatched] = [shownElements, unwatchedElements];
  return element => shown.has(element) || unwatched.has(element);
}

/**
 * Returns the locators of the elements to hover over, in order, for `element` to be shown.
 * @param {Element} element
 */
export function hoversBefore(element) {
  const hovers = [];
  for (let inner = element; hovers.length < DEEPEST_MENU;) {
    const revealer = revealers.get(inner) ?? revealers.get(closestWidget(inner) ?? inner);
    if (!revealer?.isConnected || !takesUpRoom(revealer)) break;
    hovers.unshift(offeredLocatorsOf(revealer));
    inner = revealer;
  }
  return hovers;
}

let isLookDue = false;
const revealObserver = new MutationObserver(() => {
  if (isLookDue) return;
  isLookDue = true;
  requestAnimationFrame(() => {
    isLookDue = false;
    const isRecent = lastHover && now() - lastHover.at < Math.max(...REVEAL_DELAYS_MS);
    lookForRevealed(isRecent ? lastHover?.element : undefined);
  });
});

/** Starts or stops watching the page, as the inspector's mode requires. */
export function watchForRevealed() {
  revealObserver.disconnect();
  if (inspector.mode !== 'record' && inspector.mode !== 'assert') return;
  revealObserver.observe(document, { subtree: true, childList: true, attributes: true });
  lookForRevealed();
}

/** @param {Element} target The element that the mouse has come to. */
export function beginHover(target) {
  const hover = (lastHover = { element: pointedElementAt(target), at: now() });
  // The browser has applied `:hover` by now.
  lookForRevealed(hover.element);
  for (const delay of REVEAL_DELAYS_MS)
    setTimeout(() => lastHover === hover && lookForRevealed(hover.element), delay);
}

let mousePosition = '';

listenFirst(
  ['pointerover', 'pointermove'],
  whileRecording((event, target) => {
    const earlierPosition = mousePosition;
    mousePosition = `${event.screenX} ${event.screenY}`;
    // An element that the page has moved under the resting mouse is not being hovered over on
    // purpose.
    if (event.type === 'pointerover' && !event.buttons && mousePosition !== earlierPosition)
      beginHover(target);
  }),
);
