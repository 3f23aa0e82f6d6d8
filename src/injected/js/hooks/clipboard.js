// Makes `navigator.clipboard` use a clipboard that Rust keeps for the page's browser context, so
// that parallel tests do not share a clipboard. The browser's methods are still called, so that
// they reject whatever the page has no permission for.
import { globals, observe, report, then } from './core.js';

/** @typedef {import('../input/clipboard.js').ClipboardContent} ClipboardContent */

const { parse: parseJson, stringify: toJsonText } = JSON;

/**
 * The reads that are waiting for Rust to send the clipboard's content, oldest first.
 * @type {((json: string) => void)[]}
 */
const clipboardReaders = [];

/**
 * Resolves the oldest waiting read with the content that Rust has sent.
 * @param {string} json
 */
export const finishClipboardRead = json => clipboardReaders.shift()?.(json);

/**
 * Asks Rust for the content of the context's clipboard.
 * @returns {Promise<ClipboardContent>}
 */
async function readOwnClipboard() {
  const answer = new Promise(resolve => clipboardReaders.push(resolve));
  report('readClipboard');
  return parseJson(await answer);
}

/** @param {ClipboardContent} content */
const writeOwnClipboard = content => report('copy', toJsonText(content));

/** @param {Iterable<ClipboardItem>} items */
async function contentOfItems(items) {
  /** @type {ClipboardContent} */
  const content = {};
  for (const item of items) {
    for (const type of item.types) {
      const blob = await item.getType(type);
      content[type] = type.startsWith('text/')
        ? await blob.text()
        : Array.from(new Uint8Array(await blob.arrayBuffer()), byte =>
            String.fromCharCode(byte),
          ).join('');
    }
  }
  return content;
}

/** @param {ClipboardContent} content */
function itemsOfContent(content) {
  const supported = Object.entries(content).filter(([type]) => ClipboardItem.supports(type));
  const blobs = supported.map(([type, data]) => {
    const part = type.startsWith('text/')
      ? data
      : Uint8Array.from(data, letter => letter.charCodeAt(0));
    return [type, new Blob([part], { type })];
  });
  return blobs.length ? [new ClipboardItem(Object.fromEntries(blobs))] : [];
}

export function hookClipboard() {
  const prototype = globals.Clipboard?.prototype;
  observe(prototype, 'writeText', (written, _, args) =>
    then(written, () => writeOwnClipboard({ 'text/plain': `${args[0]}` })),
  );
  observe(prototype, 'write', (written, _, args) =>
    then(written, async () => writeOwnClipboard(await contentOfItems(args[0]))),
  );
  observe(prototype, 'readText', read =>
    then(read, async () => (await readOwnClipboard())['text/plain'] ?? ''),
  );
  observe(prototype, 'read', read =>
    then(read, async () => itemsOfContent(await readOwnClipboard())),
  );
}
