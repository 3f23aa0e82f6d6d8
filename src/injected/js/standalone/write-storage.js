// Replaces the local storage and the IndexedDB databases of the document's origin with those of a
// storage state. `read-storage.js` describes how the databases are written.

/** @param {string} json The `items` for local storage, and the `databases`. */
async json => {
  /** @type {Record<string, new (buffer: ArrayBuffer) => object>} */
  const TYPED_ARRAYS = {
    i8: Int8Array,
    ui8: Uint8Array,
    ui8c: Uint8ClampedArray,
    i16: Int16Array,
    ui16: Uint16Array,
    i32: Int32Array,
    ui32: Uint32Array,
    f32: Float32Array,
    f64: Float64Array,
    bi64: BigInt64Array,
    bui64: BigUint64Array,
  };

  /** @type {(request: IDBOpenDBRequest) => Promise<IDBDatabase>} */
  const resultOf = request =>
    new Promise((resolve, reject) => {
      request.onsuccess = () => resolve(request.result);
      request.onerror = () => reject(request.error);
      request.onblocked = () =>
        reject(new Error('a page has another version of it open; close that page first'));
    });

  /** @param {string} text */
  const bufferOf = text => Uint8Array.from(atob(text), letter => letter.charCodeAt(0)).buffer;

  /**
   * Returns the value that `stored` stands for.
   * @param {any} stored
   * @param {Map<number, unknown>} objects The objects that have been made, by their ids.
   * @returns {any}
   */
  const decode = (stored, objects) => {
    if (typeof stored !== 'object' || stored === null) return stored;
    /** @type {<T>(made: T) => T} */
    const kept = made => (objects.set(stored.id, made), made);
    if ('ref' in stored) return objects.get(stored.ref);
    if (stored.v === 'undefined') return undefined;
    if ('v' in stored) return stored.v === 'null' ? null : Number(stored.v);
    if ('bi' in stored) return BigInt(stored.bi);
    if ('d' in stored) return new Date(stored.d ?? NaN);
    if ('r' in stored) return new RegExp(stored.r.p, stored.r.f);
    if ('ab' in stored) return bufferOf(stored.ab.b);
    if ('ta' in stored) return new TYPED_ARRAYS[stored.ta.k](bufferOf(stored.ta.b));
    /** @type {any} */
    const made = kept(stored.a ? [] : stored.set ? new Set() : stored.map ? new Map() : {});
    if (stored.a) for (const item of stored.a) made.push(decode(item, objects));
    else if (stored.set) for (const item of stored.set) made.add(decode(item, objects));
    else if (stored.map)
      for (const [key, item] of stored.map) made.set(decode(key, objects), decode(item, objects));
    else if (stored.o)
      for (const { k, v } of stored.o)
        Object.defineProperty(made, k, { value: decode(v, objects), enumerable: true });
    else throw new Error('it has a value in a form that is not known');
    return made;
  };

  /** @type {(record: any, name: string) => any} */
  const fieldOf = (record, name) =>
    name in record ? record[name] : decode(record[`${name}Encoded`], new Map());

  /**
   * Empties all stores of the database, puts the records of `stores` in, and closes the database.
   * @type {(database: IDBDatabase, stores: any[]) => Promise<unknown>}
   */
  const replaceRecords = (database, stores) =>
    new Promise((resolve, reject) => {
      const names = [...database.objectStoreNames];
      if (!names.length) return resolve(undefined);
      const transaction = database.transaction(names, 'readwrite');
      transaction.oncomplete = resolve;
      transaction.onabort = () => reject(transaction.error);
      for (const name of names) transaction.objectStore(name).clear();
      for (const { name, records } of stores)
        for (const record of records)
          transaction.objectStore(name).put(fieldOf(record, 'value'), fieldOf(record, 'key'));
    }).finally(() => database.close());

  /** @param {{ name: string, version: number, stores: any[] }} saved */
  async function create({ name, version, stores }) {
    await resultOf(indexedDB.deleteDatabase(name));
    const request = indexedDB.open(name, version);
    request.onupgradeneeded = () => {
      for (const { name, autoIncrement, keyPath, keyPathArray, indexes = [] } of stores) {
        const options = { autoIncrement, keyPath: keyPathArray ?? keyPath };
        const store = request.result.createObjectStore(name, options);
        for (const { name, keyPath, keyPathArray, multiEntry, unique } of indexes)
          store.createIndex(name, keyPathArray ?? keyPath, { multiEntry, unique });
      }
    };
    return resultOf(request);
  }

  const { items, databases } = JSON.parse(json);
  localStorage.clear();
  for (const [name, value] of items) localStorage.setItem(name, value);

  // A database that exists is emptied and not deleted, since an open page would block a deletion.
  const present = await indexedDB.databases();
  for (const { name = '' } of present)
    await replaceRecords(await resultOf(indexedDB.open(name)), []);
  for (const saved of databases)
    try {
      const exists = present.some(it => it.name === saved.name && it.version === saved.version);
      const database = await (exists ? resultOf(indexedDB.open(saved.name)) : create(saved));
      await replaceRecords(database, saved.stores);
    } catch (error) {
      const { message } = /** @type {Error} */ (error);
      throw new Error(`the database ${JSON.stringify(saved.name)} cannot be restored: ${message}`, {
        cause: error,
      });
    }
};
