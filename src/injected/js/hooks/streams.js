// Hooks `ReadableStream`, and reports each read to the tracker, with the URL of the response that
// the stream comes from.
//
// A hook wraps a browser API in the page's own JavaScript world. The tracker keeps the list of
// pending work: what the page has started and not finished. Actions and assertions wait for that
// work.
import {
  globals,
  mapGet,
  mapSet,
  newId,
  observe,
  observeProperty,
  ownValue,
  reportCallbackWhenSettled,
  reportStart,
} from './core.js';
import { responseUrl } from './requests.js';
import { sampleOf } from './samples.js';

/**
 * Where each stream comes from. A stream, its readers and the streams piped from it share an entry.
 * @type {WeakMap<object, { id: number, url: string }>}
 */
const origins = new WeakMap();

/**
 * Returns the stream's entry in `origins`, and creates one if the stream is new.
 * @type {(stream: object, url?: string) => { id: number, url: string }}
 */
const originOf = (stream, url = '') => {
  if (!mapGet(origins, stream)) mapSet(origins, stream, { id: newId(), url });
  return mapGet(origins, stream);
};

/**
 * Reports one read, or a whole `pipeTo`, as pending work until `promise` settles. The result that
 * is reported is a short sample of the chunk that was read, or `done` if the stream has ended.
 * @type {import('./core.js').Observer}
 */
const reportRead = (promise, reader) => {
  if (!reader || typeof reader !== 'object') return;
  const { id, url } = originOf(reader);
  return reportCallbackWhenSettled(reportStart('stream', url, `${id}`), promise, result =>
    ownValue(result, 'done') === false ? sampleOf(ownValue(result, 'value')) : 'done',
  );
};

export function hookStreams() {
  const stream = globals.ReadableStream.prototype;
  const iterator = Object.getPrototypeOf(new globals.ReadableStream().values());
  observeProperty(Response.prototype, 'body', 'get', (body, response) => {
    if (body) originOf(body, responseUrl(response));
  });
  for (const name of ['getReader', 'pipeThrough', 'values'])
    observe(stream, name, (derived, source) => void mapSet(origins, derived, originOf(source)));
  stream[Symbol.asyncIterator] = stream.values;
  observe(stream, 'tee', (branches, source) => {
    mapSet(origins, branches[0], originOf(source));
    mapSet(origins, branches[1], originOf(source));
  });
  observe(ReadableStreamDefaultReader.prototype, 'read', reportRead);
  observe(globals.ReadableStreamBYOBReader?.prototype, 'read', reportRead);
  observe(stream, 'pipeTo', reportRead);
  observe(iterator, 'next', reportRead);
}
