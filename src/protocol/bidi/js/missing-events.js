// Reports what a document does that Firefox has no event for, or reports too late. Firefox runs
// this in Mendwright's isolated world of each new document. `events/messages.rs` reads the
// messages.

/** @param {(message: string) => void} send */
send => {
  /**
   * The number of each rejected promise that the page has not handled.
   * @type {WeakMap<Promise<unknown>, number>}
   */
  const rejections = new WeakMap();
  let lastRejection = 0;

  /**
   * Returns the text by which the browser's log entry for a rejection can be recognised, and the
   * stack that the entry lacks.
   * @param {any} reason
   */
  const messageAndStackOf = reason => {
    try {
      if (Object(reason) !== reason) return [String(reason), ''];
      return [`${reason.message ?? ''}`, `${reason.stack ?? ''}`];
    } catch {
      return ['', ''];
    }
  };

  /** @type {(word: string, texts: string[]) => void} */
  const sendTexts = (word, texts) =>
    send(`${word} ${JSON.stringify(texts.map(text => text.toWellFormed()))}`);

  /**
   * Calls `callback` once the page's own listeners on the window have had the event.
   * @type {(event: Event, callback: () => void) => void}
   */
  const afterPageListeners = (event, callback) =>
    addEventListener(event.type, later => later === event && callback(), { once: true });

  /** @type {Record<string, (event: any) => void>} */
  const listeners = {
    // The browser does not log an exception if its frame or its popup closes just afterwards. An
    // event without a file name is for a script from another origin, and has no details.
    error(event) {
      if (!(event instanceof ErrorEvent && event.isTrusted && event.filename)) return;
      afterPageListeners(event, () => {
        const stack = messageAndStackOf(event.error)[1];
        const place = `@${event.filename}:${event.lineno}:${event.colno}`;
        if (!event.defaultPrevented) sendTexts('threw', [event.message, stack || place]);
      });
    },
    // The browser logs a rejection just as it logs an exception, and does not say if the page
    // handles the rejection later.
    unhandledrejection(event) {
      rejections.set(event.promise, ++lastRejection);
      sendTexts('rejected', [`${lastRejection}`, ...messageAndStackOf(event.reason)]);
      // The browser may log the rejection even though the page cancels the event.
      afterPageListeners(event, () => event.defaultPrevented && listeners.rejectionhandled(event));
    },
    rejectionhandled(event) {
      if (rejections.has(event.promise)) send(`handled ${rejections.get(event.promise)}`);
    },
    // The browser reports no move through the history to a URL that only lacks the fragment.
    hashchange(event) {
      if (event.isTrusted && !event.newURL.includes('#')) send(`moved ${event.newURL}`);
    },
    // `drag.js` reads the dragged data from this event, and fires the later events of the drag.
    dragstart(event) {
      const htmlDrag = { start: event, source: event.composedPath()[0] };
      if (event.isTrusted) Object.assign(globalThis, { htmlDrag });
    },
    // A document whose loading is stopped fires no `load` event.
    readystatechange(event) {
      if (event.target === document && document.readyState === 'complete') send('complete');
    },
  };
  const listen = () => {
    for (const [type, listener] of Object.entries(listeners))
      addEventListener(type, listener, true);
  };
  if (matchMedia('(scripting: none)')?.matches) return;
  listen();
  // `document.open()` removes the window's listeners, and then the document's children.
  new MutationObserver(listen).observe(document, { childList: true });

  // The browser's own event for a navigation comes from another process, and may come after the
  // answer to a later call into this document.
  /** @type {any} */ (window).navigation?.addEventListener(
    'navigate',
    (/** @type {any} */ event) => {
      const { sameDocument, url } = event.destination;
      if (!sameDocument && event.downloadRequest === null) send(`leaving ${url}`);
    },
  );
};
