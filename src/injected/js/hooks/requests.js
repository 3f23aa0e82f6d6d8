// Hooks `fetch`, XHR and the methods that read a whole response body, and reports each request to
// the tracker of pending work.
//
// A hook wraps a browser API in the page's own JavaScript world. The tracker keeps the list of
// pending work: what the page has started and not finished. Actions and assertions wait for that
// work.
import {
  apply,
  beforeWorkInHandler,
  callerStack,
  getter,
  globals,
  hook,
  listen,
  mapGet,
  mapSet,
  observe,
  ownValue,
  report,
  reportCallbackWhenSettled,
  reportEnd,
  reportStart,
  slice,
  uncurry,
  urlOf,
  workOf,
} from './core.js';
import { reportIfLarge } from './uploads.js';

const XHR_OPENED = 1;
const XHR_DONE = 4;

const indexOfText = uncurry(String.prototype.indexOf);
const requestUrl = getter(Request.prototype, 'url');
const requestMethod = getter(Request.prototype, 'method');
const requestCredentials = getter(Request.prototype, 'credentials');
export const responseUrl = getter(Response.prototype, 'url');
const responseStatus = getter(Response.prototype, 'status');
const xhrState = getter(globals.XMLHttpRequest?.prototype, 'readyState');
const xhrWithCredentials = getter(globals.XMLHttpRequest?.prototype, 'withCredentials');
const xhrStatus = getter(globals.XMLHttpRequest?.prototype, 'status');

/**
 * Returns the start of a text body, which distinguishes two requests to the same URL. Returns
 * `[not text]` for any other body, and an empty string if there is no body.
 * @param {unknown} body
 */
const startOfBody = body => {
  if (typeof body === 'string') return slice(body, 0, 300);
  return body ? '[not text]' : '';
};

/**
 * Returns a response's status. An opaque response hides its status, and counts as 200.
 * @param {Response} response
 */
const statusOf = response => responseStatus(response) || 200;

function hookFetch() {
  observe(globalThis, 'fetch', (promise, _, args, trap) => {
    const given = ownValue(args[1], 'method');
    const method = typeof given === 'string' ? given : (requestMethod(args[0]) ?? 'GET');
    const url = urlOf(args[0]) || (requestUrl(args[0]) ?? '');
    reportIfLarge(url, ownValue(args[1], 'body'));
    // To answer the request's CORS preflight, Rust needs to know whether the request includes
    // credentials, and the browser does not report that.
    if ((ownValue(args[1], 'credentials') ?? requestCredentials(args[0])) === 'include')
      report('withCredentials', url);
    const body = startOfBody(ownValue(args[1], 'body'));
    const id = reportStart('request', `${method} ${url}`, body, callerStack(trap));
    return reportCallbackWhenSettled(id, promise, statusOf);
  });
  for (const name of ['arrayBuffer', 'blob', 'bytes', 'formData', 'json', 'text']) {
    observe(Response.prototype, name, (promise, response) =>
      reportCallbackWhenSettled(reportStart('body', `GET ${responseUrl(response) ?? ''}`), promise),
    );
  }
}

/**
 * Reports the status of an XHR if it is done. The status is 0 if no response came.
 * @param {unknown} xhr
 */
function reportXhrStatus(xhr) {
  const id = mapGet(workOf, xhr);
  if (id && xhrState(xhr) === XHR_DONE) report('status', id, xhrStatus(xhr));
}

function hookXhr() {
  const prototype = globals.XMLHttpRequest?.prototype;
  /** @type {WeakMap<object, string>} */
  const labels = new WeakMap();
  // Report an XHR's status as soon as one of the page's handlers for that XHR starts new work. Such
  // a handler may run before our `loadend` listener and set a timer for a retry. To recognise that
  // timer as a retry, the tracker must already know that the request has failed.
  beforeWorkInHandler(reportXhrStatus);
  /**
   * Reports an XHR's unfinished request as aborted, since both `open` and `abort` cancel such a
   * request. If the request is already done, reports its real status instead.
   * @param {unknown} xhr
   */
  const drop = xhr => {
    reportXhrStatus(xhr);
    const id = mapGet(workOf, xhr);
    if (!id || xhrState(xhr) === XHR_DONE) return;
    report('status', id, 'aborted');
    reportEnd(id);
  };
  hook(prototype, 'abort', (native, xhr, args) => {
    drop(xhr);
    return apply(native, xhr, args);
  });
  hook(prototype, 'open', (native, xhr, args) => {
    drop(xhr);
    const result = apply(native, xhr, args);
    mapSet(labels, xhr, `${typeof args[0] === 'string' ? args[0] : 'GET'} ${urlOf(args[1])}`);
    if (args.length > 2 && !args[2]) report('synchronous', urlOf(args[1]));
    return result;
  });
  observe(prototype, 'send', (_, xhr, args, trap) => {
    const previous = mapGet(workOf, xhr);
    const label = mapGet(labels, xhr) ?? 'GET ';
    const url = slice(label, indexOfText(label, ' ') + 1);
    if (xhrWithCredentials(xhr)) report('withCredentials', url);
    // Only an asynchronous request is still open here. A synchronous one is already done.
    if (xhrState(xhr) === XHR_OPENED) {
      reportIfLarge(url, args[0]);
      mapSet(workOf, xhr, reportStart('request', label, startOfBody(args[0]), callerStack(trap)));
      if (!previous)
        listen(xhr, 'loadend', () => {
          reportXhrStatus(xhr);
          // A handler of the page may already have reopened the XHR for another request.
          if (xhrState(xhr) !== XHR_OPENED) reportEnd(mapGet(workOf, xhr));
        });
    }
    reportEnd(previous);
  });
}

export function hookRequests() {
  hookFetch();
  hookXhr();
}
