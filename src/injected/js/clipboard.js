// Gives the page the clipboard of its own context, which Rust keeps. The browser has one clipboard
// for all contexts, where a test could find what another has copied.
import { listenFirst, signal } from './host.js';
import { isField, isPassword } from './states.js';
import { focusedElement } from './tree.js';

/**
 * By media type. Data that is not text has one character for each byte.
 * @typedef {Record<string, string>} ClipboardContent
 */

/** The context's `ClipboardContent`, as JSON. */
let clipboardJson = '{}';

/** @param {string} json */
export const setClipboard = json => void (clipboardJson = json);

/** @param {string} json */
export function noteCopy(json) {
  clipboardJson = json;
  signal(`copied ${json}`);
}

/** @returns {ClipboardContent} What the browser copies by default. */
function selectedContent() {
  const [selection, focused] = [getSelection(), focusedElement()];
  const text = selection?.toString();
  if (!selection || !text || (focused && isPassword(focused))) return {};
  if ((focused && isField(focused)) || !selection.rangeCount) return { 'text/plain': text };
  // An inert document loads none of the images that are put in it.
  const holder = document.implementation.createHTMLDocument().body;
  holder.append(selection.getRangeAt(0).cloneContents());
  return { 'text/plain': text, 'text/html': holder.innerHTML };
}

/** @type {(data: DataTransfer | null) => ClipboardContent} */
const contentOfTransfer = data =>
  Object.fromEntries(data?.types.map(type => [type, data.getData(type)]) ?? []);

/**
 * Looks again after each of the page's listeners that may change what is copied.
 * @param {ClipboardEvent} event
 */
function followCopy(event) {
  const before = clipboardJson;
  /** @param {Event} current */
  const look = current => {
    if (current !== event) return;
    const content = event.defaultPrevented
      ? contentOfTransfer(event.clipboardData)
      : selectedContent();
    const json = Object.keys(content).length ? JSON.stringify(content) : before;
    if (json !== clipboardJson) noteCopy(json);
  };
  look(event);
  for (const target of event.composedPath())
    target.addEventListener(event.type, look, { once: true });
}

/** @type {(own: ClipboardContent, real: ClipboardContent) => boolean} */
function isSameContent(own, real) {
  const types = Object.keys(own);
  if (types.toSorted().join() !== Object.keys(real).sort().join()) return false;
  // The browser writes its own markup for a selection, so there the text has to tell.
  return types.every(type =>
    type === 'text/html' ? Boolean(own['text/plain']) : own[type] === real[type],
  );
}

/**
 * Does what the browser does for a paste.
 * @type {(target: EventTarget, content: ClipboardContent) => void}
 */
function pasteContent(target, content) {
  const transfer = new DataTransfer();
  for (const [type, data] of Object.entries(content)) {
    const bytes = () => Uint8Array.from(data, letter => letter.charCodeAt(0));
    if (type.startsWith('image/')) transfer.items.add(new File([bytes()], 'image', { type }));
    else transfer.setData(type, data);
  }
  const init = { bubbles: true, cancelable: true, composed: true };
  if (!target.dispatchEvent(new ClipboardEvent('paste', { ...init, clipboardData: transfer })))
    return;
  const [editor, text, html] = [focusedElement(), content['text/plain'], content['text/html']];
  if (!(editor instanceof HTMLElement) || !(text || html)) return;
  const isRich = editor.isContentEditable;
  if (!isRich && !isField(editor)) return;
  const what = isRich ? { dataTransfer: transfer } : { data: text };
  const input = new InputEvent('beforeinput', { ...init, ...what, inputType: 'insertFromPaste' });
  if (!editor.dispatchEvent(input)) return;
  // A page that demands trusted types refuses markup.
  try {
    if (isRich && html) return void document.execCommand('insertHTML', false, html);
  } catch {
    // Its text is pasted instead.
  }
  document.execCommand('insertText', false, text ?? '');
}

listenFirst(['copy', 'cut', 'paste'], event => {
  if (!event.isTrusted || !(event instanceof ClipboardEvent)) return;
  if (event.type !== 'paste') return followCopy(event);
  const own = JSON.parse(clipboardJson);
  if (isSameContent(own, contentOfTransfer(event.clipboardData))) return;
  event.preventDefault();
  event.stopImmediatePropagation();
  pasteContent(event.composedPath()[0], own);
});
