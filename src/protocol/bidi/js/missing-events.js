// Reports what a document does that Firefox has no event for, or reports too late. Firefox runs this
// in Mendwright's isolated world of each new document. `events/messages.rs` reads the messages.

/** @param {(message: string) => void} send */
send => {
  /**
   * The number of each rejected promise that the page has not handled.
   * @type {WeakMap<Promise<unknown>, number>}
   */
  const rejections = new WeakMap();
  let lastRejection = 0;

  /**
   * Returns the text by which the browser's log entry for a rejection can be recognised.
   * @param {any} reason
   */
  const messageOf = reason => {
    try {
      return Object(reason) === reason ? `${reason.message ?? ''}` : String(reason);
    } catch {
      return '';
    }
  };

  /** @type {Record<string, (event: any) => void>} */
  const listeners = {
    // The browser logs a rejection just as it logs an exception, and does not say if the page
    // handles the rejection later.
    unhandledrejection(event) {
      rejections.set(event.promise, ++lastRejection);
      send(`rejected ${lastRejection} ${messageOf(event.reason)}`);
    },
    rejectionhandled(event) {
      if (rejections.has(event.promise)) send(`handled ${rejections.get(event.promise)}`);
    },
    // A document whose loading is stopped fires no `load` event.
    readystatechange(event) {
      if (event.target === document && document.readyState === 'complete') send('complete');
    },
  };
  const listen = () => {
    for (const [type, listener] of Object.entries(listeners)) addEventListener(type, listener, true);
  };
  if (matchMedia('(scripting: none)')?.matches) return;
  listen();
  // `document.open()` removes the window's listeners, and then the document's children.
  new MutationObserver(listen).observe(document, { childList: true });

  // The browser's own event for a navigation comes from another process, and may come after the
  // answer to a later call into this document.
  /** @type {any} */ (window).navigation?.addEventListener('navigate', (/** @type {any} */ event) => {
    const { sameDocument, url } = event.destination;
    if (!sameDocument && event.downloadRequest === null) send(`leaving ${url}`);
  });

  // A service worker answers requests before they can be paused for a route.
  if (isSecureContext && origin !== 'null') {
    const reportController = () => navigator.serviceWorker?.controller && send('controlled');
    navigator.serviceWorker?.addEventListener('controllerchange', reportController);
    reportController();
  }
};
