// Checks and fills an `<input type="file">`. For files that are given as bytes, Rust calls
// `checkFileField`, then `addFilePart` for each chunk, and then `setFiles`.
import { isDisabled } from '../dom/controls.js';
import { describe } from '../dom/describe.js';
import { notReady, usageError } from '../runtime/obstacle.js';
import { dispatchInputAndChange } from './fields.js';

/** The longest wait for the browser to read a folder. */
const FOLDER_READ_MS = 5000;

/**
 * Resolves when the browser has read the folder that is being uploaded, or after `FOLDER_READ_MS`.
 * @type {Promise<unknown> | undefined}
 */
let folderRead;

/**
 * Throws unless the element is an enabled file input that accepts `count` paths, of which `folders`
 * are folders. The input may be hidden, as most are behind a styled button. If the check passes,
 * this also drops the chunks of any earlier upload, and sets up `folderRead`.
 * @param {{ element: Element, count: number, folders: number }} options
 */
export function checkFileField({ element, count, folders }) {
  const field = describe(element);
  if (!(element instanceof HTMLInputElement) || element.type !== 'file')
    throw usageError(
      `${field} is not an <input type="file">; click it, and use wait_for_file_chooser()`,
    );
  if (isDisabled(element)) throw notReady(`${field} is disabled`);
  if (element.webkitdirectory ? count > 1 || count !== folders : folders > 0)
    throw usageError(
      `${field} takes ${element.webkitdirectory ? 'one folder' : 'files, not a folder'}`,
    );
  if (count > 1 && !element.multiple) throw usageError(`${field} takes one file, not ${count}`);
  fileParts = [];
  folderRead = folders
    ? new Promise(resolve => {
        for (const type of ['input', 'cancel'])
          element.addEventListener(type, resolve, { once: true });
        setTimeout(resolve, FOLDER_READ_MS);
      })
    : undefined;
}

/** Waits until the browser has read the folder, if one is being uploaded. */
export const awaitFolderRead = async () => void (await folderRead);

/**
 * For each file, the chunks that Rust has sent since the field was checked.
 * @type {Blob[][]}
 */
let fileParts = [];

/**
 * Appends one chunk to the file with the index `file`.
 * @param {{ file: number, base64: string }} options
 */
export function addFilePart({ file, base64 }) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
  (fileParts[file] ??= []).push(new Blob([bytes]));
}

/**
 * Builds the files from their chunks, and puts them in the field.
 * @param {{ element: HTMLInputElement, files: { name: string, type: string }[] }} options
 */
export function setFiles({ element, files }) {
  const transfer = new DataTransfer();
  for (const [index, { name, type }] of files.entries())
    transfer.items.add(new File(fileParts[index] ?? [], name, { type }));
  fileParts = [];
  element.files = transfer.files;
  dispatchInputAndChange(element);
}
