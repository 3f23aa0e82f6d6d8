// Adds the inspector's calls to those that Rust can make, and tells Rust of each new document. The
// inspector is the window with which a person records a test or picks a locator. Only a browser
// with a visible window gets the files of this folder.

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
 * Returns how a person may have reached this document with the browser's own controls, or `link` if
 * a page has certainly led to it.
 */
function arrivalOfDocument() {
  const [timing] = /** @type {PerformanceNavigationTiming[]} */ (
    performance.getEntriesByType('navigation')
  );
  const { from, entry } = navigationApi?.activation ?? {};
  if (!location.protocol.startsWith('http')) return 'link';
  if (timing?.type === 'reload') return 'reload';
  if (timing?.type === 'back_forward') return historyMoveOf(from?.index, entry?.index);
  return document.referrer ? 'link' : 'address';
}

/** @type {(arrival: string, url: string) => void} */
const tellArrival = (arrival, url) => tellInspector({ kind: 'arrived', arrival, url });

/**
 * The browser fires `navigate` when the page starts a navigation, and for Back and Forward. It does
 * not fire it for the address bar or the Reload button.
 * @param {any} event
 */
function reportNavigation({ navigationType, userInitiated, destination, downloadRequest }) {
  const isByBrowser = navigationType === 'traverse' && userInitiated;
  if (isByBrowser && destination.sameDocument) {
    const move = historyMoveOf(navigationApi.currentEntry.index, destination.index);
    tellArrival(move, destination.url);
  } else if (!isByBrowser && !destination.sameDocument && downloadRequest === null) {
    tellInspector({ kind: 'leaving' });
  }
}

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

if (canRunScripts) tellInspector({ kind: 'ready' });
if (canRunScripts && isTopFrame) {
  // How the document was reached is known only a little later.
  setTimeout(() => tellArrival(arrivalOfDocument(), location.href));
  navigationApi?.addEventListener('navigate', reportNavigation);
  // A router has handled the navigation within this document.
  navigationApi?.addEventListener('navigatesuccess', () => {
    if (navigationApi.transition) tellArrival('link', location.href);
  });
}
