// Hooks service workers, and reports their registration, installation and activation to the
// tracker, each as a separate piece of pending work.
//
// A hook wraps a browser API in the page's own JavaScript world. The tracker keeps the list of
// pending work: what the page has started and not finished. Actions and assertions wait for that
// work.
import {
  getter,
  globals,
  listen,
  observe,
  observeProperty,
  reportCallback,
  reportCallbackWhenSettled,
  reportEnd,
  reportStart,
  then,
  urlOf,
} from './core.js';

export function hookServiceWorkers() {
  const container = globals.ServiceWorkerContainer?.prototype;
  if (!container) return;
  const registration = globals.ServiceWorkerRegistration.prototype;
  const installingOf = getter(registration, 'installing');
  const waitingOf = getter(registration, 'waiting');
  const activeOf = getter(registration, 'active');
  const stateOf = getter(globals.ServiceWorker.prototype, 'state');
  const scriptOf = getter(globals.ServiceWorker.prototype, 'scriptURL');

  /**
   * Reports each stage that the registration's newest worker goes through.
   * @param {unknown} registered
   */
  const followNewestWorker = registered => {
    const worker = installingOf(registered) ?? waitingOf(registered) ?? activeOf(registered);
    if (!worker || stateOf(worker) === 'activated') return;
    let stage = 0;
    const noteState = () => {
      const previous = stage;
      const state = stateOf(worker);
      const isWaitingForOlder = state === 'installed' && activeOf(registered);
      // A worker that is activated, or is installed and waiting for an older one, may take control
      // of the page at once, and the page may then reload. `brief` work counts as pending for a
      // short time only, so this waits a moment for such a reload.
      if (state === 'activated' || isWaitingForOlder)
        stage = reportStart('brief', 'a service worker taking control');
      else if (state !== 'redundant') stage = reportStart('serviceWorker', scriptOf(worker), state);
      reportEnd(previous);
    };
    listen(worker, 'statechange', noteState);
    noteState();
  };

  observe(container, 'register', (promise, _, args) =>
    reportCallbackWhenSettled(
      reportStart('serviceWorker', urlOf(args[0]), 'registering'),
      promise,
      registered => {
        followNewestWorker(registered);
        return undefined;
      },
    ),
  );
  observe(registration, 'update', (promise, registered) =>
    reportCallbackWhenSettled(reportStart('serviceWorker', '', 'updating'), promise, () => {
      followNewestWorker(registered);
      return undefined;
    }),
  );
  let isReadyAwaited = false;
  observeProperty(container, 'ready', 'get', promise => {
    if (isReadyAwaited) return;
    isReadyAwaited = true;
    const id = reportStart('serviceWorker', '', 'becoming ready');
    const finish = () => reportCallback(id);
    then(promise, finish, finish);
  });
}
