// Reports work that the browser does for the page: storage, files, images, locks and WebAssembly.
import {
  apply,
  globals,
  guarded,
  hook,
  listen,
  mapGet,
  mapSet,
  observe,
  observeConstructor,
  reportCallback,
  reportCallbackWhenSettled,
  reportEnd,
  reportStart,
  workOf,
} from './core.js';

/** Methods that return a promise, by what they work on and then by their class. */
const PROMISE_METHODS = {
  'a file': {
    Blob: ['arrayBuffer', 'bytes', 'text'],
    FileSystemDirectoryHandle: ['getDirectoryHandle', 'getFileHandle', 'removeEntry'],
    FileSystemFileHandle: ['createWritable', 'getFile'],
    FileSystemWritableFileStream: ['write'],
    WritableStream: ['close'],
  },
  'the cache': {
    Cache: ['add', 'addAll', 'delete', 'keys', 'match', 'matchAll', 'put'],
    CacheStorage: ['delete', 'has', 'keys', 'match', 'open'],
  },
  storage: {
    CookieStore: ['delete', 'get', 'getAll', 'set'],
    IDBFactory: ['databases'],
    StorageManager: ['estimate', 'getDirectory', 'persist', 'persisted'],
  },
  cryptography: {
    SubtleCrypto: [
      'decrypt',
      'deriveBits',
      'deriveKey',
      'digest',
      'encrypt',
      'exportKey',
      'generateKey',
      'importKey',
      'sign',
      'unwrapKey',
      'verify',
      'wrapKey',
    ],
  },
  'the clipboard': { Clipboard: ['read', 'readText', 'write', 'writeText'] },
  'a permission': { MediaDevices: ['enumerateDevices', 'getUserMedia'], Permissions: ['query'] },
  'an image': { HTMLImageElement: ['decode'], OffscreenCanvas: ['convertToBlob'] },
  'a style sheet or a font': { CSSStyleSheet: ['replace'], FontFace: ['load'] },
  'a service worker': {
    ServiceWorkerContainer: ['getRegistration', 'getRegistrations'],
    ServiceWorkerRegistration: ['unregister'],
  },
  'a scheduled task': { Scheduler: ['yield'] },
};

/** @type {(source: string, label: string, owner: unknown, names: string[]) => void} */
const hookPromises = (source, label, owner, names) => {
  for (const name of names)
    observe(owner, name, promise =>
      reportCallbackWhenSettled(reportStart(source, label, name), promise),
    );
};

/**
 * Hooks methods whose work ends with an event on the object that `targetOf` picks.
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

/** Hooks a method whose work ends when it calls one of its first `count` arguments. @type {(label: string, owner: unknown, name: string, count: number) => void} */
const hookUntilCallback = (label, owner, name, count) =>
  hook(owner, name, (native, self, args) => {
    if (typeof args[0] !== 'function') return apply(native, self, args);
    let id = 0;
    for (let index = 0; index < count; index++) {
      const callback = args[index];
      args[index] = (/** @type {unknown} */ value) => (reportCallback(id), callback?.(value));
    }
    const result = apply(native, self, args);
    guarded(() => (id = reportStart('task', label, name)));
    return result;
  });

/** The wait for a lock is work. What the page does while it holds the lock is reported by the other hooks. */
function hookLocks() {
  hook(globals.LockManager?.prototype, 'request', (native, self, args) => {
    const callback = args[args.length - 1];
    if (typeof callback !== 'function') return apply(native, self, args);
    const id = guarded(() => reportStart('lock', typeof args[0] === 'string' ? args[0] : '')) ?? 0;
    args[args.length - 1] = (/** @type {unknown} */ lock) => (reportCallback(id), callback(lock));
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
  for (const [label, methodsByClass] of Object.entries(PROMISE_METHODS))
    for (const [name, methods] of Object.entries(methodsByClass))
      hookPromises('task', label, globals[name]?.prototype, methods);
  hookPromises('task', 'an image', globalThis, ['createImageBitmap']);
  hookUntilCallback('an image', globals.HTMLCanvasElement?.prototype, 'toBlob', 1);
  hookUntilCallback('the position', globals.Geolocation?.prototype, 'getCurrentPosition', 2);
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
  hookLocks();
  hookWebAssembly();
}
