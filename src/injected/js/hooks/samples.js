// Turns a message into a "sample": a short text that stands for its content. The tracker of pending
// work compares samples to distinguish a repeating heartbeat from a real answer.
//
// The tracker lets a test wait for the answer to a message that the page has sent. A heartbeat is a
// message that keeps arriving unasked.
import { getter, ownKeys, ownValue, slice } from './core.js';

/** The most characters or bytes of a message that its sample holds. */
const SAMPLE_LENGTH = 300;
/** How many entries of an object or array a sample holds, at each level. */
const ITEMS_SAMPLED = 12;

const NativeBytes = Uint8Array;
const { isView } = ArrayBuffer;
const { isArray } = Array;
const { fromCharCode } = String;
const typedArray = Object.getPrototypeOf(Uint8Array.prototype);
export const bufferLength = getter(ArrayBuffer.prototype, 'byteLength');
const viewBuffer = getter(typedArray, 'buffer');
const viewOffset = getter(typedArray, 'byteOffset');
export const viewLength = getter(typedArray, 'byteLength');
export const blobSize = getter(Blob.prototype, 'size');

/** @type {(buffer: ArrayBuffer, offset: number, length: number) => string} */
const sampleOfBytes = (buffer, offset, length) => {
  const count = length < SAMPLE_LENGTH ? length : SAMPLE_LENGTH;
  let text = `binary ${length} `;
  // Return before making a view: a buffer that has been transferred, as to a worker, has the length
  // 0, and making a view of it throws.
  if (count === 0) return text;
  const bytes = new NativeBytes(buffer, offset, count);
  for (let index = 0; index < count; index++) text += fromCharCode(bytes[index]);
  return text;
};

/**
 * Returns a short text for a value. For an object or an array, the text has the first keys and
 * values, down to `depth` levels.
 * @type {(value: any, depth: number) => string}
 */
const summaryOf = (value, depth) => {
  if (typeof value === 'string') return slice(value, 0, 60);
  if (typeof value === 'number' || typeof value === 'boolean') return `${value}`;
  if (!value || typeof value !== 'object' || depth === 0 || isView(value)) return '';
  const keys = isArray(value) ? undefined : ownKeys(value);
  let text = '';
  for (let index = 0; index < (keys ?? value).length && index < ITEMS_SAMPLED; index++) {
    const key = keys ? keys[index] : index;
    text += `${typeof key === 'string' ? key : ''}:${summaryOf(ownValue(value, key), depth - 1)},`;
  }
  return `{${text}}`;
};

/**
 * Returns the sample of a message, which begins with `text`, `binary` or `blob`. A blob cannot be
 * read synchronously, so its sample has only its size.
 * @param {unknown} data
 */
export function sampleOf(data) {
  if (typeof data === 'string') return `text ${slice(data, 0, SAMPLE_LENGTH)}`;
  if (isView(data)) return sampleOfBytes(viewBuffer(data), viewOffset(data), viewLength(data) ?? 0);
  const length = bufferLength(data);
  if (length !== undefined) return sampleOfBytes(/** @type {ArrayBuffer} */ (data), 0, length);
  const size = blobSize(data);
  return size === undefined
    ? `text ${slice(summaryOf(data, 3), 0, SAMPLE_LENGTH)}`
    : `blob ${size}`;
}
