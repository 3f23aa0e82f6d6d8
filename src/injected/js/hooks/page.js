// Installs the hooks in a document, and delivers their reports to the tracker of pending work in
// our isolated world.
//
// The two worlds share no JavaScript objects, only the DOM. So the hooks "offer" the tracker a
// private `EventTarget`, as the `relatedTarget` of an event on the window. The tracker accepts by
// cancelling that event, and all reports then travel as events on the private target.
//
// A hook wraps a browser API in the page's own JavaScript world. The tracker runs in our isolated
// world, which has the same DOM as the page but its own globals. It keeps the list of work that the
// page has started and not finished, which actions and assertions wait for.
import { hookBrowserChannels, hookServerChannels } from './channels.js';
import { finishClipboardRead, hookClipboard } from './clipboard.js';
import { addListener, apply, dispatch, getter, hook, reportingErrors, reportTo } from './core.js';
import { hookDom } from './dom.js';
import { shareWithMocks } from './mocks.js';
import { hookRequests } from './requests.js';
import { hookServiceWorkers } from './service-workers.js';
import { hookStreams } from './streams.js';
import { hookTasks, onFirstUse } from './tasks.js';
import { CLOCK, hookTimers } from './timers.js';

/** The most reports that are kept until the tracker listens. Any more count as an error. */
const BACKLOG_KEPT = 10_000;

const NativeCustomEvent = CustomEvent;
const NativeFocusEvent = FocusEvent;
const { stringify } = JSON;
const detailOf = getter(CustomEvent.prototype, 'detail');

// The private target. The page cannot reach it, and `document.open()` leaves its listeners alone.
const reports = new EventTarget();
let isTrackerListening = false;
/**
 * The reports that were made before the tracker was listening.
 * @type {string[]}
 */
const backlog = [];

/** @param {string} json */
const sendReport = json => {
  const init = { __proto__: null, detail: json };
  dispatch(reports, new NativeCustomEvent('work', init));
};

// Offers the private target to the tracker, and sends the backlog if the tracker accepts. An offer
// may go unheard and have to be repeated: no listener fires while the browser keeps a new popup
// paused so that Mendwright can set it up.
const offerReports = () => {
  if (isTrackerListening) return;
  const init = { __proto__: null, relatedTarget: reports, cancelable: true };
  isTrackerListening = !dispatch(window, new NativeFocusEvent('mendwright:offer', init));
  for (let index = 0; isTrackerListening && index < backlog.length; index++)
    sendReport(backlog[index]);
};

/** @param {import('./core.js').Field[]} fields */
function deliverToTracker(fields) {
  // Each field is serialised separately, since the page may have given arrays a `toJSON`.
  let json = '';
  for (let index = 0; index < fields.length; index++)
    json += `${index ? ',' : '['}${stringify(fields[index]) ?? 'null'}`;
  offerReports();
  if (isTrackerListening) sendReport(`${json}]`);
  else if (backlog.length < BACKLOG_KEPT) backlog[backlog.length] = `${json}]`;
  else backlog[BACKLOG_KEPT] = '["fault","too much work began before it could be followed"]';
}

// Install the hooks only once. `hookTimers` defines the property `CLOCK`, so its presence shows
// that they are installed. A second copy would offer a target on which nothing is ever reported.
if (!(CLOCK in Performance)) {
  reportTo(deliverToTracker);
  // Either world may start first, so the tracker can also ask for an offer.
  addListener(window, 'mendwright:ask', offerReports);
  addListener(reports, 'clipboard', (/** @type {Event} */ event) =>
    finishClipboardRead(detailOf(event)),
  );
  offerReports();
  reportingErrors(() => {
    hookTimers();
    hookRequests();
    hookStreams();
    hookServerChannels();
    hookBrowserChannels();
    shareWithMocks();
    onFirstUse(navigator, 'serviceWorker', hookServiceWorkers);
    onFirstUse(navigator, 'clipboard', hookClipboard);
    hookTasks();
    hookDom();
    // These methods can remove the window listeners through which the two worlds connect, so
    // connect before they run.
    for (const name of ['open', 'write', 'writeln'])
      hook(Document.prototype, name, (native, self, args) => {
        offerReports();
        return apply(native, self, args);
      });
  });
}
