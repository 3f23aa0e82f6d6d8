// Reads the local storage and the IndexedDB databases of the document's origin, for a storage
// state. The databases are written as Playwright writes them, so that each tool reads the other's
// files. `write-storage.js` does the reverse.

/** @param {{ readsDatabases: boolean }} options */
async ({ readsDatabases }) => {
  /** The most characters of JSON that one database may take. */
  const LARGEST_DATABASE = 16 * 1024 * 1024;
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

  /** @type {(request: IDBRequest) => Promise<any>} */
  const resultOf = request =>
    new Promise((resolve, reject) => {
      request.onsuccess = () => resolve(request.result);
      request.onerror = () => reject(request.error);
    });

  /** @param {Uint8Array} bytes */
  const base64Of = bytes => btoa(Array.from(bytes, byte => String.fromCharCode(byte)).join(''));

  /**
   * Returns the form in which a value is stored. Playwright has no form for a `Map` or a `Set`.
   * @param {any} value
   * @param {Map<object, number>} ids The objects that have been met, for repeated references.
   * @returns {unknown}
   */
  const encode = (value, ids) => {
    if (value === undefined || value === null) return { v: `${value}` };
    if (Object.is(value, -0)) return { v: '-0' };
    if (typeof value === 'number' && !Number.isFinite(value)) return { v: `${value}` };
    if (typeof value === 'bigint') return { bi: `${value}` };
    if (typeof value === 'string') return value.toWellFormed();
    if (typeof value !== 'object') return value;
    if (value instanceof Date) return { d: value.toJSON() };
    if (value instanceof RegExp) return { r: { p: value.source, f: value.flags } };
    if (value instanceof ArrayBuffer) return { ab: { b: base64Of(new Uint8Array(value)) } };
    for (const [k, type] of Object.entries(TYPED_ARRAYS))
      if (value instanceof type) {
        const bytes = new Uint8Array(value.buffer, value.byteOffset, value.byteLength);
        return { ta: { b: base64Of(bytes), k } };
      }
    if (ids.has(value)) return { ref: ids.get(value) };
    const id = ids.set(value, ids.size + 1).size;
    if (Array.isArray(value)) return { a: Array.from(value, item => encode(item, ids)), id };
    if (value instanceof Set) return { set: Array.from(value, item => encode(item, ids)), id };
    if (value instanceof Map)
      return { map: Array.from(value, pair => pair.map(item => encode(item, ids))), id };
    if (Object.getPrototypeOf(value) !== Object.prototype)
      throw new Error(
        `it holds a value of the class ${value.constructor.name}, which cannot be saved`,
      );
    return { o: Object.entries(value).map(([k, item]) => ({ k, v: encode(item, ids) })), id };
  };

  /**
   * Returns the field `name` of a record. A string or a number needs no special form.
   * @type {(name: string, value: unknown) => object}
   */
  const fieldOf = (name, value) => {
    const encoded = encode(value, new Map());
    return { [typeof encoded === 'object' ? `${name}Encoded` : name]: encoded };
  };

  /** @param {{ keyPath: string | string[] | null }} owner */
  const keyPathOf = ({ keyPath }) =>
    Array.isArray(keyPath) ? { keyPathArray: keyPath } : { keyPath: keyPath ?? undefined };

  /** @param {IDBObjectStore} store */
  async function readStore(store) {
    const indexes = Array.from(store.indexNames, name => {
      const index = store.index(name);
      return { name, ...keyPathOf(index), multiEntry: index.multiEntry, unique: index.unique };
    });
    const [keys, values] = await Promise.all([store.getAllKeys(), store.getAll()].map(resultOf));
    const records = values.map((/** @type {unknown} */ value, /** @type {number} */ at) => ({
      ...(store.keyPath === null && fieldOf('key', keys[at])),
      ...fieldOf('value', value),
    }));
    const { name, autoIncrement } = store;
    return { name, autoIncrement, ...keyPathOf(store), records, indexes };
  }

  /** @param {string} name */
  async function readDatabase(name) {
    /** @type {IDBDatabase} */
    const database = await resultOf(indexedDB.open(name));
    try {
      const stores = await Promise.all(
        Array.from(database.objectStoreNames, store =>
          readStore(database.transaction(store).objectStore(store)),
        ),
      );
      if (JSON.stringify(stores).length > LARGEST_DATABASE)
        throw new Error(`it is over the limit of ${LARGEST_DATABASE >> 20} MiB`);
      return { name, version: database.version, stores };
    } finally {
      database.close();
    }
  }

  const items = Array.from({ length: localStorage.length }, (_, at) => {
    const name = localStorage.key(at) ?? '';
    return [name.toWellFormed(), localStorage.getItem(name)?.toWellFormed()];
  });
  const databases = [];
  const unreadableDatabases = [];
  for (const { name = '' } of readsDatabases ? await indexedDB.databases() : [])
    try {
      databases.push(await readDatabase(name));
    } catch (error) {
      const { message } = /** @type {Error} */ (error);
      unreadableDatabases.push(`the database ${JSON.stringify(name)} of ${origin}: ${message}`);
    }
  return JSON.stringify({ localStorage: items, databases, unreadableDatabases });
};
