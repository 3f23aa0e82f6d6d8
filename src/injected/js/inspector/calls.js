// Adds the inspector's calls to those that Rust can make, and tells Rust of each new document. The
// inspector is the window with which a person records a test or picks a locator. Only a browser with
// a visible window gets the files of this folder.

import { CALLS } from '../entry.js';
import { pins } from '../locators/locate.js';
import { suggestFrameLocator } from '../pointing/suggest.js';
import { canRunScripts, isTopFrame, listenFirst } from '../runtime/host.js';
import { forgetLastAction } from './actions.js';
import { suggestAssertions } from './assertions.js';
import { watchForRevealed } from './hovers.js';
import { showMarks } from './marks.js';
import { inspector, tellInspector } from './mode.js';
import { matchedFrame, matchLocator, stopPointing } from './picker.js';

/** @type {any} */
const navigationApi = /** @type {any} */ (globalThis).navigation;

/** @param {import('./mode.js').InspectorMode} mode */
function setInspectorMode(mode) {
  inspector.mode = mode;
  forgetLastAction();
  stopPointing();
  watchForRevealed();
}

/** @type {(from: number, to: number) => string} */
const historyMoveOf = (from, to) =>
  to === from - 1 ? 'back' : to === from + 1 ? 'forward' : 'address';

/**
 * Returns how a person may have reached this document with the browser's own controls. Returns null
 * if a page has led to it.
 */
function arrivalOfDocument() {
  const [timing] = /** @type {PerformanceNavigationTiming[]} */ (
    performance.getEntriesByType('navigation')
  );
  const { from, entry } = navigationApi?.activation ?? {};
  if (!isTopFrame || !location.protocol.startsWith('http')) return null;
  if (timing?.type === 'reload') return 'reload';
  if (timing?.type === 'back_forward') return historyMoveOf(from?.index, entry?.index);
  return document.referrer ? null : 'address';
}

/** @type {(arrival: string | null, url: string) => void} */
const tellArrival = (arrival, url) => {
  if (arrival) tellInspector({ kind: 'arrived', arrival, url });
};

Object.assign(CALLS, {
  matchedFrame,
  matchLocator,
  setInspectorMode,
  suggestAssertions,
  clearMatches: () => showMarks('match', []),
  frameLocator: (/** @type {number} */ pin) =>
    suggestFrameLocator(/** @type {Element} */ (pins.get(pin)?.deref())),
});

listenFirst(['pointerover', 'focusin'], event => {
  const comesFromOutside = !(/** @type {PointerEvent} */ (event).relatedTarget);
  if (!isTopFrame && comesFromOutside && inspector.mode !== 'off')
    tellInspector({ kind: 'entered' });
});

if (canRunScripts) {
  tellInspector({ kind: 'ready' });
  // How the document was reached is known only a little later.
  setTimeout(() => tellArrival(arrivalOfDocument(), location.href));
  navigationApi?.addEventListener('navigate', (/** @type {any} */ event) => {
    const { navigationType, userInitiated, destination } = event;
    if (isTopFrame && navigationType === 'traverse' && userInitiated && destination.sameDocument)
      tellArrival(
        historyMoveOf(navigationApi.currentEntry.index, destination.index),
        destination.url,
      );
  });
}
