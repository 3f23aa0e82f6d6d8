// Gathers what keeps this document busy, and connects the tracker to the hooks in the page's world.
import { busyAnimations } from './animations.js';
import { currentTurn, inputMark } from './cause.js';
import {
  awaitRendering,
  busyChanges,
  awaitsFrame,
  noteLayoutObserver,
  noteYield,
  observeAllRoots,
  watchScripts,
} from './changes.js';
import { noteAmbientCallback } from './guard.js';
import { changed, listenFirst, nextTask, now, scriptsRun } from './host.js';
import { unready } from './outcome.js';
import { forgetShadowRoots } from './tree.js';
import {
  busyWork,
  endWork,
  hasImminentWork,
  noteClock,
  runWork,
  SHORT_TIMER_MS,
  startWork,
} from './work.js';

const KEY_REACTION_MS = 30;
const KEY_REACTIONS_LIMIT_MS = 250;

/** @param {Event} event */
function onWork(event) {
  const [verb, ...fields] = /** @type {CustomEvent<string>} */ (event).detail.split('\0');
  if (verb === 'start') startWork(fields);
  else if (verb === 'end') endWork(fields[0]);
  else if (verb === 'clock') noteClock(fields[0]);
  else if (verb === 'yield') noteYield();
  else if (verb === 'observe') noteLayoutObserver();
  else if (verb === 'run') {
    runWork(fields[0]);
    if (currentTurn()?.cause.input === 0) noteAmbientCallback();
  } else {
    forgetShadowRoots();
    changed();
  }
}

let isConnected = false;

/** @param {Event} event */
function acceptOffer(event) {
  if (isConnected) return;
  /** @type {FocusEvent} */ (event).relatedTarget?.addEventListener('work', onWork);
  isConnected = true;
  event.preventDefault();
}

const UNSEEN = 'the timers and requests of this document cannot be seen';

export function requireHooks() {
  if (scriptsRun && !isConnected) throw unready(UNSEEN);
}

export function askForHooks() {
  if (scriptsRun && !isConnected) dispatchEvent(new Event('mendwright:ask'));
}

export function startTracking() {
  // Not `once`: an offer that is made while a popup is held uses a listener up without calling it.
  listenFirst(['mendwright:offer'], acceptOffer);
  askForHooks();
  observeAllRoots();
  watchScripts();
}

/** The last input after which a frame has been waited for. */
let drawnInput = 0;

/**
 * @param {import('./work.js').Patience & { flush: boolean, render: boolean, isSure: boolean }} options
 *   `flush` first lets queued tasks run; `render` counts the time until the next frame as busy, and
 *   so does `isSure` after an input, whose effects may come with that frame and show no sign before.
 * @returns {Promise<import('./work.js').Busy[]>}
 */
export async function busy(options) {
  watchScripts();
  if (options.render || (options.isSure && drawnInput !== inputMark())) {
    drawnInput = inputMark();
    awaitRendering();
  }
  if (options.flush || awaitsFrame()) await nextTask().then(nextTask);
  const found = [...busyWork(options), ...busyAnimations(options.inputMs), ...busyChanges()];
  const { readyState } = document;
  if (
    readyState === 'loading' ||
    (readyState === 'interactive' && !hasParsed() && now() < options.longPollMs)
  ) {
    found.push({
      key: 'loading',
      kind: 'request',
      what: `${location.href} to finish loading`,
      url: location.href,
    });
  }
  if (isAboutToRefresh())
    found.push({ key: 'refresh', kind: 'task', what: 'a <meta> refresh to another page' });
  return found;
}

function isAboutToRefresh() {
  const content =
    document.head?.querySelector('meta[http-equiv=refresh i]')?.getAttribute('content') ?? '';
  return /[;,]/.test(content) && parseFloat(content) * 1000 <= SHORT_TIMER_MS;
}

/** Whether `DOMContentLoaded` is over, which deferred and module scripts hold up. */
function hasParsed() {
  const [timing] = /** @type {PerformanceNavigationTiming[]} */ (
    performance.getEntriesByType('navigation')
  );
  return !timing || timing.domContentLoadedEventEnd > 0;
}

/** Input outranks timers, so without this a key would beat a mask that moves the caret. */
export async function reactToKey() {
  const limit = now() + KEY_REACTIONS_LIMIT_MS;
  await nextTask();
  while (hasImminentWork(KEY_REACTION_MS) && now() < limit)
    await new Promise(resolve => setTimeout(resolve, 2));
}

/** Why this document cannot vouch for an absence, if it cannot. @param {{ mayBeBlank: boolean }} options */
export function whyNotLoaded({ mayBeBlank }) {
  if (location.protocol === 'chrome-error:') return 'the page failed to load';
  if (document.readyState === 'loading') return 'the document is still loading';
  if (scriptsRun && !isConnected) return UNSEEN;
  const isUntouched = location.href === 'about:blank' && !document.body?.hasChildNodes();
  return isUntouched && !mayBeBlank ? 'nothing has been loaded' : null;
}
