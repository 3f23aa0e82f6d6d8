// Warns Rust of a request whose body is too large to be intercepted, that is, paused so that the
// test's mocks can answer it. The wrappers around `fetch` and XHR in `requests.js` call this.
import { report, uncurry } from './core.js';
import { blobSize, bufferLength, viewLength } from './samples.js';

/** In bytes. Must equal the constant of the same name in `src/driver/network/routing.rs`. */
const LARGEST_INTERCEPTED_UPLOAD = 64 << 20;

const forEachField = uncurry(FormData.prototype.forEach);
const isFormData = uncurry(Object.prototype.isPrototypeOf).bind(null, FormData.prototype);

/**
 * Returns roughly how many bytes a request body has, or 0 if that is not known.
 * @type {(body: unknown) => number}
 */
function sizeOfBody(body) {
  if (typeof body === 'string') return body.length;
  if (!isFormData(body)) return blobSize(body) ?? bufferLength(body) ?? viewLength(body) ?? 0;
  let size = 0;
  forEachField(body, (/** @type {unknown} */ value) => (size += sizeOfBody(value)));
  return size;
}

/**
 * Reports the request to Rust if its body is over the limit. If the browser pauses such a request
 * for interception, the browser may never notify Rust, and the request would hang. The report lets
 * Rust fail the test's current action with an explanation instead.
 * @type {(url: string, body: unknown) => void}
 */
export function reportIfLarge(url, body) {
  if (body && sizeOfBody(body) > LARGEST_INTERCEPTED_UPLOAD) report('largeUpload', url);
}
