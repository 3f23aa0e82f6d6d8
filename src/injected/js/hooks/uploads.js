// Reports a request whose body is too large to be intercepted.
import { report, uncurry } from './core.js';
import { blobSize, bufferLength, viewLength } from './samples.js';

/** The same number as `LARGEST_INTERCEPTED_UPLOAD` in `intercept.rs`. */
const LARGEST_INTERCEPTED_UPLOAD = 64 << 20;

const forEachField = uncurry(FormData.prototype.forEach);
const isFormData = uncurry(Object.prototype.isPrototypeOf).bind(null, FormData.prototype);

/** @type {(body: unknown) => number} About how many bytes it has, or 0 if that is not known. */
function sizeOfBody(body) {
  if (typeof body === 'string') return body.length;
  if (!isFormData(body)) return blobSize(body) ?? bufferLength(body) ?? viewLength(body) ?? 0;
  let size = 0;
  forEachField(body, (/** @type {unknown} */ value) => (size += sizeOfBody(value)));
  return size;
}

/**
 * The browser may never tell Rust of such a request if it intercepts it.
 * @type {(url: string, body: unknown) => void}
 */
export function reportIfLarge(url, body) {
  if (body && sizeOfBody(body) > LARGEST_INTERCEPTED_UPLOAD) report('largeUpload', url);
}
