// Hooks the asynchronous work that the browser does for the page, such as storage, files, images,
// locks and WebAssembly, and reports it to the tracker.
//
// A hook wraps a browser API in the page's own JavaScript world. The tracker keeps the list of
// pending work: what the page has started and not finished. Actions and assertions wait for that
// work.
import {
  apply,
  getOwnPropertyDescriptor,
  globals,
  hook,
  listen,
  mapGet,
  mapSet,
  observe,
  observeConstructor,
  observeProperty,
  reportCallback,
  reportCallbackWhenSettled,
  reportEnd,
  reportingErrors,
  reportStart,
  workOf,
} from './core.js';

/**
 * Methods of one class that return promises. `label` is what messages to the user call the work of
 * these methods, such as "a file".
 * @typedef {[label: string, className: string, methods: string[]]} PromiseMethods
 */

/**
 * The methods that are hooked as soon as the page starts.
 * @type {PromiseMethods[]}
 */
const COMMON_METHODS = [
  ['a file', 'Blob', ['arrayBuffer', 'bytes', 'text']],
  ['storage', 'IDBFactory', ['databases']],
  ['an image', 'HTMLImageElement', ['decode']],
  ['an image', 'OffscreenCanvas', ['convertToBlob']],
  ['a style sheet', 'CSSStyleSheet', ['replace']],
  ['a font', 'FontFace', ['load']],
  ['a scheduled task', 'Scheduler', ['yield']],
];

/**
 * The methods that are hooked only when the page first reads a property of `navigator`. Each key is
 * the name of such a property.
 * @type {Record<string, PromiseMethods[]>}
 */
const NAVIGATOR_METHODS = {
  clipboard: [['the clipboard', 'Clipboard', ['read', 'readText', 'write', 'writeText']]],
  mediaDevices: [['a device', 'MediaDevices', ['enumerateDevices', 'getUserMedia']]],
  permissions: [['a permission', 'Permissions', ['query']]],
  serviceWorker: [
    ['a service worker', 'ServiceWorkerContainer', ['getRegistration', 'getRegistrations']],
    ['a service worker', 'ServiceWorkerRegistration', ['unregister']],
  ],
  storage: [
    ['storage', 'StorageManager', ['estimate', 'getDirectory', 'persist', 'persisted']],
    ['a file', 'FileSystemDirectoryHandle', ['getDirectoryHandle', 'getFileHandle', 'removeEntry']],
    ['a file', 'FileSystemFileHandle', ['createWritable', 'getFile']],
    ['a file', 'FileSystemWritableFileStream', ['write']],
    ['a file', 'WritableStream', ['close']],
  ],
};

/**
 * The methods that are hooked only when the page first reads a global. Each key is the name of such
 * a global.
 * @type {Record<string, PromiseMethods[]>}
 */
const GLOBAL_METHODS = {
  caches: [
    ['the cache', 'Cache', ['add', 'addAll', 'delete', 'keys', 'match', 'matchAll', 'put']],
    ['the cache', 'CacheStorage', ['delete', 'has', 'keys', 'match', 'open']],
  ],
  cookieStore: [['a cookie', 'CookieStore', ['delete', 'get', 'getAll', 'set']]],
  crypto: [
    ['cryptography', 'SubtleCrypto', ['decrypt', 'digest', 'encrypt', 'sign', 'verify']],
    ['a key', 'SubtleCrypto', ['deriveBits', 'deriveKey', 'generateKey', 'importKey']],
    ['a key', 'SubtleCrypto', ['exportKey', 'unwrapKey', 'wrapKey']],
  ],
};

/**
 * Reports each call of these methods as work that lasts until its promise settles.
 * @type {(source: string, label: string, owner: unknown, names: string[]) => void}
 */
const hookPromises = (source, label, owner, names) => {
  for (let index = 0; index < names.length; index++)
    observe(owner, names[index], promise =>
      reportCallbackWhenSettled(reportStart(source, label, names[index]), promise),
    );
};

/** @param {PromiseMethods[]} table */
const hookPromiseMethods = table => {
  for (let row = 0; row < table.length; row++)
    hookPromises('task', table[row][0], globals[table[row][1]]?.prototype, table[row][2]);
};

/**
 * Calls `install` when the page first reads the property `name` of `object`. Hooking late saves
 * time. The browser builds each of its classes only when a script first uses the class, and hooking
 * a class counts as using it. Most pages use none of these APIs, so their classes need never be
 * built.
 * @type {(object: any, name: string, install: () => void) => void}
 */
export const onFirstUse = (object, name, install) => {
  while (object && !getOwnPropertyDescriptor(object, name)) object = Object.getPrototypeOf(object);
  let isInstalled = false;
  observeProperty(object, name, 'get', () => {
    if (isInstalled) return;
    isInstalled = true;
    install();
  });
};

/**
 * Hooks methods whose work ends when one of the events `endings` fires on the object that
 * `targetOf` returns.
 * @param {[source: string, label: string]} work
 * @param {unknown} owner
 * @param {string[]} names
 * @param {string[]} endings
 * @param {(result: any, self: any) => object} [targetOf]
 */
export function hookUntilEvent(
  [source, label],
  owner,
  names,
  endings,
  targetOf = (result, self) => result ?? self,
) {
  for (const name of names) {
    observe(owner, name, (result, self) => {
      const target = targetOf(result, self);
      const previous = mapGet(workOf, target);
      mapSet(workOf, target, reportStart(source, label, name));
      reportEnd(previous);
      for (let index = 0; !previous && index < endings.length; index++)
        listen(target, endings[index], () => reportEnd(mapGet(workOf, target)));
    });
  }
}

/**
 * Hooks a method whose first `count` arguments are callbacks, and whose work ends when it calls one
 * of them. A call whose first argument is not a function is not reported.
 * @type {(label: string, owner: unknown, name: string, count: number) => void}
 */
const hookUntilCallback = (label, owner, name, count) =>
  hook(owner, name, (native, self, args) => {
    if (typeof args[0] !== 'function') return apply(native, self, args);
    let id = 0;
    for (let index = 0; index < count; index++) {
      const callback = args[index];
      args[index] = (/** @type {unknown} */ value) => {
        reportCallback(id);
        return callback?.(value);
      };
    }
    const result = apply(native, self, args);
    reportingErrors(() => (id = reportStart('task', label, name)));
    return result;
  });

/**
 * Reports the wait for a Web Lock as work. The other hooks report what the page does while it holds
 * the lock.
 */
function hookLocks() {
  hook(globals.LockManager?.prototype, 'request', (native, self, args) => {
    const callback = args[args.length - 1];
    if (typeof callback !== 'function') return apply(native, self, args);
    const id =
      reportingErrors(() => reportStart('lock', typeof args[0] === 'string' ? args[0] : '')) ?? 0;
    args[args.length - 1] = (/** @type {unknown} */ lock) => {
      reportCallback(id);
      return callback(lock);
    };
    return reportCallbackWhenSettled(id, apply(native, self, args));
  });
}

function hookWebAssembly() {
  const label = 'WebAssembly being compiled';
  const names = ['compile', 'compileStreaming', 'instantiate', 'instantiateStreaming'];
  hookPromises('wasm', label, globals.WebAssembly, names);
  observeConstructor(globals.WebAssembly, 'Instance', () =>
    reportEnd(reportStart('wasm', label, 'Instance')),
  );
}

export function hookTasks() {
  hookPromiseMethods(COMMON_METHODS);
  for (const [name, table] of Object.entries(NAVIGATOR_METHODS))
    onFirstUse(navigator, name, () => hookPromiseMethods(table));
  for (const [name, table] of Object.entries(GLOBAL_METHODS))
    onFirstUse(globalThis, name, () => hookPromiseMethods(table));
  onFirstUse(navigator, 'locks', hookLocks);
  onFirstUse(navigator, 'geolocation', () =>
    hookUntilCallback('the position', globals.Geolocation?.prototype, 'getCurrentPosition', 2),
  );
  hookPromises('task', 'an image', globalThis, ['createImageBitmap']);
  hookUntilCallback('an image', globals.HTMLCanvasElement?.prototype, 'toBlob', 1);
  hookUntilEvent(
    ['task', 'IndexedDB'],
    IDBFactory.prototype,
    ['deleteDatabase', 'open'],
    ['success', 'error', 'blocked'],
  );
  hookUntilEvent(
    ['task', 'IndexedDB'],
    IDBDatabase.prototype,
    ['transaction'],
    ['complete', 'abort'],
  );
  hookUntilEvent(
    ['task', 'a file'],
    FileReader.prototype,
    ['readAsArrayBuffer', 'readAsBinaryString', 'readAsDataURL', 'readAsText'],
    ['loadend'],
  );
  hookWebAssembly();
}
