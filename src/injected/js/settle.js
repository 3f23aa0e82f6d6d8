// Gathers all the work that is pending in this document, for Rust to judge.
import { reportAnimations } from './animations.js';
import { inputMark } from './cause.js';
import {
  awaitRendering,
  awaitsFrame,
  observeAllRoots,
  reportChanges,
  watchScripts,
} from './changes.js';
import { nextTask, now, requireSoundTracking } from './host.js';
import { unready } from './outcome.js';
import { connectToHooks, lacksHooks } from './work/connection.js';
import { openChannelUrls, reportAwaitedAnswers } from './work/messages.js';
import { reportBusyIndicators } from './work/progress.js';
import { hasImminentWork } from './work/timers.js';
import { cameWithToast } from './work/toasts.js';
import { noteEnded, pendingWork, signatureOf, takeEndedSignatures } from './work/tracker.js';

/** @typedef {import('./work/tracker.js').Report} Report */

const KEY_REACTION_MS = 30;
const IMMINENT_NAVIGATION_MS = 100;
const IMMINENT_WORK_LIMIT_MS = 250;
/** No toast is shown for less, so a shorter timer is not looked at. */
const SHORTEST_TOAST_MS = 1000;

const UNSEEN = 'the timers and requests of this document cannot be seen';

export function requireHooks() {
  if (lacksHooks()) throw unready(UNSEEN);
}

export function startTracking() {
  connectToHooks();
  observeAllRoots();
  watchScripts();
}

/** The last input after which a frame has been waited for. */
let drawnInput = 0;

/**
 * @typedef {object} Inspection
 * @property {boolean} flush First let the queued tasks run.
 * @property {boolean} render Count the time until the next frame as work.
 * @property {boolean} rendersAfterInput Do so after an input too, whose effects may come with that
 *   frame and show no sign before.
 * @property {boolean} readsSigns Also look for toasts, and for elements that say that the page is busy.
 */

/** @type {(inspection: Inspection) => Promise<{ work: Report[], ended: string[] }>} */
export async function reportWork({ flush, render, rendersAfterInput, readsSigns }) {
  watchScripts();
  if (render || (rendersAfterInput && drawnInput !== inputMark())) {
    drawnInput = inputMark();
    awaitRendering();
  }
  if (flush || awaitsFrame()) await nextTask().then(nextTask);
  requireSoundTracking();
  const all = [
    ...[...pendingWork.values()].flatMap(work => work.report()),
    ...reportAwaitedAnswers(),
    ...reportAnimations(),
    ...reportChanges(),
    ...reportDocument(),
    ...(readsSigns ? reportBusyIndicators(openChannelUrls().length > 0) : []),
  ];
  const work = withoutRepeats(all);
  if (readsSigns) markToastTimers(work);
  for (const report of work.filter(({ signature }) => signature))
    report.app = { origin: location.origin, title: signatureOf(document.title) };
  noteEndedLoops(work);
  return { work, ended: takeEndedSignatures() };
}

/** A page may have thousands of like timers, for which the newest can stand. @param {Report[]} work */
function withoutRepeats(work) {
  if (work.length < 2) return work;
  /** @param {Report} report */
  const keyOf = ({ id, kind, duration }) => `${id} ${kind} ${kind === 'timer' && duration}`;
  return [...new Map(work.map(report => [keyOf(report), report])).values()];
}

/** @param {Report[]} work */
function markToastTimers(work) {
  for (const report of work) {
    const { kind, duration = 0, startedAt } = report;
    if (kind === 'timer' && duration > SHORTEST_TOAST_MS && startedAt && cameWithToast(startedAt))
      report.kind = 'toast';
  }
}

/** @type {Report[]} The loops and polls of the last report. */
let reportedLoops = [];

/** No hook reports that a loop has ended: its next round just never starts. @param {Report[]} work */
function noteEndedLoops(work) {
  for (const { signature, url } of reportedLoops)
    if (!work.some(other => other.signature === signature || (url && other.url === url)))
      noteEnded(signature);
  reportedLoops = work.filter(({ kind }) => kind === 'loop' || kind === 'poll');
}

/** @returns {Report[]} */
function reportDocument() {
  const reports = [];
  const { readyState } = document;
  if (readyState === 'loading' || (readyState === 'interactive' && !hasParsed())) {
    const kind = readyState === 'loading' ? 'code' : 'resource';
    const what = `${location.href} to finish loading`;
    reports.push({ id: 'loading', kind, what, url: location.href, duration: now() });
  }
  const refresh =
    document.head?.querySelector('meta[http-equiv=refresh i]')?.getAttribute('content') ?? '';
  const duration = parseFloat(refresh) * 1000;
  if (/[;,]/.test(refresh) && duration >= 0) {
    const what = 'a <meta> refresh to another page';
    reports.push({ id: 'refresh', kind: 'timer', what, duration, pause: duration - now() });
  }
  return reports;
}

/** Whether `DOMContentLoaded` is over, which deferred and module scripts hold up. */
function hasParsed() {
  const [timing] = /** @type {PerformanceNavigationTiming[]} */ (
    performance.getEntriesByType('navigation')
  );
  return !timing || timing.domContentLoadedEventEnd > 0;
}

/** Waits until the last input has no timer of at most `ms` left. @param {number} ms */
async function awaitImminentWork(ms) {
  const limit = now() + IMMINENT_WORK_LIMIT_MS;
  while (hasImminentWork(ms) && now() < limit) await new Promise(resolve => setTimeout(resolve, 2));
}

/** Input outranks timers, so without this a key would beat a mask that moves the caret. */
export async function reactToKey() {
  await nextTask();
  await awaitImminentWork(KEY_REACTION_MS);
}

/** A page may leave from a short timer. An assertion's answer waits for that, so that Rust hears of it first. */
export const imminentNavigation = () =>
  hasImminentWork(IMMINENT_NAVIGATION_MS) && awaitImminentWork(IMMINENT_NAVIGATION_MS);

/** Why this document cannot vouch for an absence, if it cannot. @param {{ mayBeBlank: boolean }} options */
export function whyNotLoaded({ mayBeBlank }) {
  if (location.protocol === 'chrome-error:') return 'the page failed to load';
  if (document.readyState === 'loading') return 'the document is still loading';
  if (lacksHooks()) return UNSEEN;
  const isUntouched = location.href === 'about:blank' && !document.body?.hasChildNodes();
  return isUntouched && !mayBeBlank ? 'nothing has been loaded' : null;
}
