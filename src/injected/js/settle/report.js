// Gathers all the work that is pending in this document: timers, requests, messages, animations and
// so on. Before a step (one action or assertion of a test) acts or reads, Rust waits for the page
// to "settle", which means that no pending work could change the step's result.
//
// A "signature" is a key by which Rust remembers that a kind of work never ends. An "input" is a
// click or a key press of the test. A "toast" is a message that the page shows for a few seconds.
// The "hooks" are our wrappers around the page's timers, requests and other APIs.
import { isErrorPage } from '../dom/address.js';
import { nextTask, now, throwIfTrackingFailed } from '../runtime/host.js';
import { notReady } from '../runtime/obstacle.js';
import { latestInputId } from '../work/cause.js';
import { connectToHooks, lacksHooks } from '../work/connection.js';
import { openChannelUrls, reportAwaitedAnswers } from '../work/messages.js';
import { hasImminentWork } from '../work/timers.js';
import { noteEnded, pendingWork, signatureOf, takeEndedSignatures } from '../work/tracker.js';
import { reportAnimations } from './animations.js';
import {
  awaitRendering,
  awaitsFrame,
  observeAllRoots,
  reportChanges,
  watchScripts,
} from './dom-changes.js';
import { reportBusyIndicators } from './progress.js';
import { startedWithToast } from './toasts.js';

/** @typedef {import('../work/tracker.js').WorkReport} WorkReport */

/**
 * Timers of up to this length that the page sets in reaction to a key press are awaited before the
 * next key is sent.
 */
const KEY_REACTION_MS = 30;
/**
 * Timers of up to this length that the last input has set are awaited before an assertion passes,
 * since their callbacks may navigate to another page.
 */
const IMMINENT_NAVIGATION_MS = 100;
/** The longest total wait for the short timers of the two constants above. */
const IMMINENT_WORK_LIMIT_MS = 250;
/**
 * No toast is shown for less than this, so a shorter timer cannot be the one that removes a toast.
 */
const SHORTEST_TOAST_MS = 1000;

const HOOKS_MISSING = 'the timers and requests of this document cannot be seen';

/** Throws unless the hooks, which report the page's timers and requests, are connected. */
export function requireHooks() {
  if (lacksHooks()) throw notReady(HOOKS_MISSING);
}

export function startTracking() {
  connectToHooks();
  observeAllRoots();
  watchScripts();
}

/**
 * The id of the latest input after which `reportWork` has begun to wait for the browser to draw the
 * page.
 */
let drawnInput = 0;

/**
 * What Rust asks of `reportWork`.
 * @typedef {object} WorkReportOptions
 * @property {boolean} flush First let the queued tasks run. They are also run without this option
 *   while a change to the page is waiting to be drawn.
 * @property {boolean} render Count the time until the browser next draws the page as pending work.
 * @property {boolean} rendersAfterInput Do as for `render`, but only in the first call after each
 *   input. An input's effects may appear only when the page is next drawn, with no pending work to
 *   announce them.
 * @property {boolean} readsSigns Also look for toasts, and for elements that mark the page as busy.
 */

/**
 * Returns the pending work, and the signatures of the work that has ended since the last call.
 * @type {(inspection: WorkReportOptions) => Promise<{ work: WorkReport[], ended: string[] }>}
 */
export async function reportWork({ flush, render, rendersAfterInput, readsSigns }) {
  watchScripts();
  if (render || (rendersAfterInput && drawnInput !== latestInputId())) {
    drawnInput = latestInputId();
    awaitRendering();
  }
  if (flush || awaitsFrame()) await nextTask().then(nextTask);
  throwIfTrackingFailed();
  const all = [
    ...[...pendingWork.values()].flatMap(work => work.report()),
    ...reportAwaitedAnswers(),
    ...reportAnimations(),
    ...reportChanges(),
    ...reportDocument(),
    ...(readsSigns ? reportBusyIndicators(openChannelUrls().length > 0) : []),
  ];
  const work = withoutDuplicates(all);
  if (readsSigns) markToastTimers(work);
  for (const report of work.filter(({ signature }) => signature))
    report.app = { origin: location.origin, title: signatureOf(document.title) };
  noteEndedLoops(work);
  return { work, ended: takeEndedSignatures() };
}

/**
 * Keeps only the newest of equivalent reports, since a page may have thousands of similar timers.
 * @param {WorkReport[]} work
 */
function withoutDuplicates(work) {
  if (work.length < 2) return work;
  /** @param {WorkReport} report */
  const keyOf = ({ id, kind, duration }) => `${id} ${kind} ${kind === 'timer' && duration}`;
  return [...new Map(work.map(report => [keyOf(report), report])).values()];
}

/**
 * Changes the kind of each timer that will probably remove a toast to `toast`.
 * @param {WorkReport[]} work
 */
function markToastTimers(work) {
  for (const report of work) {
    const { kind, duration = 0, startedAt } = report;
    if (
      kind === 'timer' &&
      duration > SHORTEST_TOAST_MS &&
      startedAt &&
      startedWithToast(startedAt)
    )
      report.kind = 'toast';
  }
}

/**
 * The repeating timers and repeated requests in the previous report.
 * @type {WorkReport[]}
 */
let reportedLoops = [];

/**
 * Marks as ended the loops (repeating timers and repeated requests) that were in the previous
 * report, unless `work` still has an entry with the same signature or URL. No hook reports the end
 * of a loop: its next round just never starts.
 * @param {WorkReport[]} work
 */
function noteEndedLoops(work) {
  for (const { signature, url } of reportedLoops)
    if (!work.some(other => other.signature === signature || (url && other.url === url)))
      noteEnded(signature);
  reportedLoops = work.filter(({ kind }) => kind === 'loop' || kind === 'poll');
}

/**
 * Reports a document that is still loading, a window that is closing, and a `<meta>` refresh that
 * will navigate away.
 * @returns {WorkReport[]}
 */
function reportDocument() {
  const reports = [];
  const { readyState } = document;
  if (readyState === 'loading' || (readyState === 'interactive' && !hasParsed())) {
    const kind = readyState === 'loading' ? 'code' : 'resource';
    const what = `${location.href} to finish loading`;
    reports.push({ id: 'loading', kind, what, url: location.href, duration: now() });
  }
  if (window.closed) reports.push({ id: 'closing', kind: 'render', what: 'the page to close' });
  const refresh =
    document.head?.querySelector('meta[http-equiv=refresh i]')?.getAttribute('content') ?? '';
  const duration = parseFloat(refresh) * 1000;
  if (/[;,]/.test(refresh) && duration >= 0) {
    const what = 'a <meta> refresh to another page';
    reports.push({ id: 'refresh', kind: 'timer', what, duration, pause: duration - now() });
  }
  return reports;
}

/** Whether `DOMContentLoaded` has finished. Deferred and module scripts delay that event. */
function hasParsed() {
  const [timing] = /** @type {PerformanceNavigationTiming[]} */ (
    performance.getEntriesByType('navigation')
  );
  return !timing || timing.domContentLoadedEventEnd > 0;
}

/**
 * Waits, up to a limit, until the last input's animation frame callbacks, and its one-off timers of
 * at most `ms`, have run.
 * @param {number} ms
 */
async function awaitImminentWork(ms) {
  const limit = now() + IMMINENT_WORK_LIMIT_MS;
  while (hasImminentWork(ms) && now() < limit) await new Promise(resolve => setTimeout(resolve, 2));
}

/**
 * Waits for the page's immediate reaction to a key or a change of focus. The browser handles key
 * events ahead of timers. Without this wait, the next key could arrive before a script that formats
 * the field's text, such as a phone number, has moved the caret.
 */
export async function awaitKeyReaction() {
  await nextTask();
  await awaitImminentWork(KEY_REACTION_MS);
}

/**
 * Returns a promise for the end of the last input's short timers and animation frame callbacks, or
 * false if there are none. A page may navigate from such a callback, and Rust must learn of that
 * before an assertion passes.
 */
export const imminentNavigation = () =>
  hasImminentWork(IMMINENT_NAVIGATION_MS) && awaitImminentWork(IMMINENT_NAVIGATION_MS);

/**
 * Returns the reason why an assertion that an element is absent must not pass on this document, or
 * null if there is none.
 * @param {{ mayBeBlank: boolean }} options
 */
export function whyNotLoaded({ mayBeBlank }) {
  if (isErrorPage()) return 'the page failed to load';
  if (document.readyState === 'loading') return 'the document is still loading';
  if (lacksHooks()) return HOOKS_MISSING;
  const isUntouched = location.href === 'about:blank' && !document.body?.hasChildNodes();
  return isUntouched && !mayBeBlank ? 'nothing has been loaded' : null;
}
