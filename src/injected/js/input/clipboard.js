// Makes copy, cut and paste use a separate clipboard for each browser context, whose content Rust
// keeps. The browser has one clipboard for all contexts, so one test could otherwise paste what
// another has copied.
import { isField, isPassword } from '../dom/controls.js';
import { focusedElement } from '../dom/tree.js';
import { listenFirst, signal } from '../runtime/host.js';

/**
 * The clipboard's data, by media type. Binary data has one character for each byte.
 * @typedef {Record<string, string>} ClipboardContent
 */

/** The context's `ClipboardContent`, as JSON. */
let clipboardJson = '{}';

/**
 * Stores the content of the context's clipboard, which Rust has sent.
 * @param {string} json
 */
export const setClipboard = json => void (clipboardJson = json);

/**
 * Stores what the page has copied, and sends it to Rust.
 * @param {string} json
 */
export function noteCopy(json) {
  clipboardJson = json;
  signal(`copied ${json}`);
}

/**
 * Returns what the browser copies by default: the current selection, or nothing if a password field
 * has the focus.
 * @returns {ClipboardContent}
 */
function selectedContent() {
  const selection = getSelection();
  const focused = focusedElement();
  const text = selection?.toString();
  if (!selection || !text || (focused && isPassword(focused))) return {};
  if ((focused && isField(focused)) || !selection.rangeCount) return { 'text/plain': text };
  // Use a separate, inert document, which does not load the images that are put in it.
  const holder = document.implementation.createHTMLDocument().body;
  holder.append(selection.getRangeAt(0).cloneContents());
  return { 'text/plain': text, 'text/html': holder.innerHTML };
}

/** @type {(data: DataTransfer | null) => ClipboardContent} */
const contentOfTransfer = data =>
  Object.fromEntries(data?.types.map(type => [type, data.getData(type)]) ?? []);

/**
 * Stores what a `copy` or `cut` event copies as the context's clipboard. The page's listeners may
 * change what is copied, so the content is read again after the listeners of each element on the
 * event's path. If nothing is copied, the clipboard keeps its earlier content.
 * @param {ClipboardEvent} event
 */
function trackCopy(event) {
  const before = clipboardJson;
  /** @param {Event} current */
  const recordContent = current => {
    if (current !== event) return;
    const content = event.defaultPrevented
      ? contentOfTransfer(event.clipboardData)
      : selectedContent();
    const json = Object.keys(content).length ? JSON.stringify(content) : before;
    if (json !== clipboardJson) noteCopy(json);
  };
  recordContent(event);
  for (const target of event.composedPath())
    target.addEventListener(event.type, recordContent, { once: true });
}

/**
 * Whether the context's clipboard (`own`) has the same content as the browser's (`real`).
 * @type {(own: ClipboardContent, real: ClipboardContent) => boolean}
 */
function isSameContent(own, real) {
  const types = Object.keys(own);
  if (types.toSorted().join() !== Object.keys(real).sort().join()) return false;
  // The browser writes its own HTML for a selection, which differs from ours. So the HTML is not
  // compared, and counts as the same if there is plain text too, which is compared instead.
  return types.every(type =>
    type === 'text/html' ? Boolean(own['text/plain']) : own[type] === real[type],
  );
}

/**
 * Imitates the browser's paste. Fires a `paste` event at `target`. If a field or an editable
 * element has the focus and the content has text or HTML, also fires `beforeinput` at that element
 * and inserts the content. Stops if the page cancels either event.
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
  insertContent(content, transfer);
}

/**
 * Inserts pasted content into the field or the editable element that has the focus, if any.
 * @param {ClipboardContent} content
 * @param {DataTransfer} [transfer] If given, `beforeinput` is fired first, and may be cancelled.
 */
function insertContent(content, transfer) {
  const init = { bubbles: true, cancelable: true, composed: true };
  const editor = focusedElement();
  const text = content['text/plain'];
  const html = content['text/html'];
  if (!(editor instanceof HTMLElement) || !(text || html)) return;
  const isRich = editor.isContentEditable;
  if (!isRich && !isField(editor)) return;
  const what = isRich ? { dataTransfer: transfer } : { data: text };
  const input = new InputEvent('beforeinput', { ...init, ...what, inputType: 'insertFromPaste' });
  if (transfer && !editor.dispatchEvent(input)) return;
  // A page that requires Trusted Types makes `insertHTML` throw.
  try {
    if (isRich && html) return void document.execCommand('insertHTML', false, html);
  } catch {
    // The plain text is pasted instead.
  }
  document.execCommand('insertText', false, text ?? '');
}

/**
 * The paste that was last left to the browser, until it has had its effect.
 * @type {{ content: ClipboardContent, events: Event[], editor: Element | null } | undefined}
 */
let browsersPaste;

// The browser inserts nothing if another context changes its clipboard during the paste. The
// content is then inserted here, when the key is released.
listenFirst(['beforeinput', 'input', 'keyup'], event => {
  if (!browsersPaste || !event.isTrusted) return;
  const { content, events, editor } = browsersPaste;
  if (event.type === 'beforeinput') return void events.push(event);
  browsersPaste = undefined;
  const isCancelled = events.some(it => it.defaultPrevented);
  if (event.type === 'keyup' && !isCancelled && editor === focusedElement()) insertContent(content);
});

// Store what is copied or cut. Let a paste through if the browser's clipboard has the same content
// as the context's. Otherwise cancel it, and paste the context's content instead.
listenFirst(['copy', 'cut', 'paste'], event => {
  if (!event.isTrusted || !(event instanceof ClipboardEvent)) return;
  if (event.type !== 'paste') return trackCopy(event);
  const own = JSON.parse(clipboardJson);
  if (isSameContent(own, contentOfTransfer(event.clipboardData))) {
    browsersPaste = { content: own, events: [event], editor: focusedElement() };
    return;
  }
  event.preventDefault();
  event.stopImmediatePropagation();
  pasteContent(event.composedPath()[0], own);
});
