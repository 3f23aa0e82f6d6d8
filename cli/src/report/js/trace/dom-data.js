// Unpacks the DOM snapshots of a try, and their resources, from the report. A DOM snapshot is a
// copy of a page at one moment. A resource is a style sheet, a font or an image.

import { embeddedFile } from '../data.js';

/** @typedef {import('../../../../../src/injected/js/trace/snapshot.js').SnapshotNode} SnapshotNode */

/**
 * @typedef {object} DocumentCopy
 * @property {string} url
 * @property {import('../../../../../src/injected/js/trace/snapshot.js').SnapshotView} view
 * @property {(string | null)[]} sheets References to resources. Null for a sheet that is not known.
 * @property {number[]} chunks The ids of the runs of nodes that make up the document.
 * @property {{ node: number, document: DocumentCopy }[]} frames
 */

/**
 * @typedef {object} Snapshot
 * @property {DocumentCopy} document
 * @property {string | null} screenshot The id of a resource, if some content is only in that.
 * @property {boolean} has_scroll_bars
 * @property {Map<number, SnapshotNode[]>} chunks All the runs of nodes of the try, by their ids.
 */

/** @typedef {{ type: string, text?: string, base64?: string }} Resource */

/** @param {string} name */
const unpackedText = name =>
  new Response(embeddedFile(name).stream().pipeThrough(new DecompressionStream('deflate'))).text();

/**
 * The lines of the tries that were unpacked last. Two are kept, for a try and its last good try.
 * @type {Map<string, Promise<any[]>>}
 */
const unpackedTries = new Map();

/**
 * Returns a snapshot, or `undefined` if the try had too many and has dropped this one.
 * @param {string} dom The digest of a try's snapshots.
 * @param {number} id
 * @returns {Promise<Snapshot | undefined>}
 */
export async function loadSnapshot(dom, id) {
  if (!unpackedTries.has(dom)) {
    for (const older of [...unpackedTries.keys()].slice(0, -1)) unpackedTries.delete(older);
    const parse = (/** @type {string} */ text) =>
      text
        .trim()
        .split('\n')
        .map(line => JSON.parse(line));
    unpackedTries.set(dom, unpackedText(`dom-${dom}`).then(parse));
  }
  const lines = (await unpackedTries.get(dom)) ?? [];
  const chunks = new Map(lines.filter(it => it.line === 'chunk').map(it => [it.id, it.nodes]));
  const snapshot = lines.find(it => it.line === 'snapshot' && it.id === id);
  return snapshot && { ...snapshot, chunks };
}

/**
 * Returns the resource that a reference such as `resource:1f3a#icon` names.
 * @param {string} reference
 * @returns {Promise<Resource>}
 */
export const loadResource = async reference =>
  JSON.parse(await unpackedText(reference.replace(':', '-').split('#')[0]));

/** @param {Resource} resource */
export function urlOfResource({ type, text, base64 }) {
  const mediaType = /^[\w.+/-]+$/.test(type) ? type : 'application/octet-stream';
  return base64 === undefined
    ? `data:${mediaType};charset=utf-8,${encodeURIComponent(text ?? '')}`
    : `data:${mediaType};base64,${base64}`;
}
