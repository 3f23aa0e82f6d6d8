// What all hooks share. The hooks run in the page's own world, or in a worker. They report the
// start, progress and end of work, and decide nothing themselves.
//
// The page may later replace any built-in, so each module takes what it needs as it starts. After
// that, the code calls no method through a prototype and uses no iterator.

export const { apply, construct, defineProperty, getOwnPropertyDescriptor, ownKeys } = Reflect;
export const globals = /** @type {any} */ (globalThis);
const NativeError = /** @type {any} */ (Error);
const NativeProxy = Proxy;
const { captureStackTrace } = NativeError;

/** @type {(method: Function) => (self: unknown, ...args: unknown[]) => any} */
export const uncurry =
  method =>
  (self, ...args) =>
    apply(method, self, args);

/**
 * Reads a built-in property. The result is `undefined` for an object of another class.
 * @type {(owner: object | undefined, name: string) => (self: unknown) => any}
 */
export const getter = (owner, name) => {
  const get = owner && getOwnPropertyDescriptor(owner, name)?.get;
  return self => {
    try {
      return get && apply(get, self, []);
    } catch {
      return undefined;
    }
  };
};

export const dateNow = Date.now;
export const then = uncurry(Promise.prototype.then);
export const slice = uncurry(String.prototype.slice);
export const mapGet = uncurry(WeakMap.prototype.get);
export const mapSet = uncurry(WeakMap.prototype.set);
export const addListener = uncurry(EventTarget.prototype.addEventListener);
export const targetOf = getter(Event.prototype, 'target');
export const currentEvent = getter(globalThis, 'event');
const hrefOf = getter(URL.prototype, 'href');

/** @typedef {string | number | boolean | undefined} Field */

/** @type {(fields: Field[]) => void} */
let deliver = () => {};

/** Names the function that takes the reports to the tracker. @param {typeof deliver} recipient */
export function reportTo(recipient) {
  deliver = recipient;
}

/** Sends one report. Its first field says what has happened. @param {Field[]} fields */
export const report = (...fields) => deliver(fields);

/**
 * Runs code of ours. An exception is reported to the tracker, and never reaches the page.
 * @template T
 * @param {() => T} code
 */
export function guarded(code) {
  try {
    return code();
  } catch (error) {
    report('fault', `${error}`);
  }
}

/** @type {(target: unknown, type: string, listener: (event: Event) => unknown) => void} */
export const listen = (target, type, listener) =>
  addListener(target, type, (/** @type {Event} */ event) => guarded(() => listener(event)));

/** @type {WeakMap<object, number>} The id of the work that an XHR, a file reader or the like is doing. */
export const workOf = new WeakMap();

/** @type {(target: unknown) => void} */
let noteEventTarget = () => {};

/** Lets a module look at the target whose event handler is starting new work. @param {typeof noteEventTarget} observer */
export function beforeWorkInHandler(observer) {
  noteEventTarget = observer;
}

/** The id of the work whose event the page is handling, or 0. */
export const workBeingHandled = () => {
  const target = targetOf(currentEvent(globalThis));
  if (target) noteEventTarget(target);
  return (target && mapGet(workOf, target)) ?? 0;
};

/** @param {Function} trap The frame of ours above which the page's stack begins. */
export const stackAbove = trap => {
  // Reading a stack would call the page's own formatter.
  if (NativeError.prepareStackTrace) return '';
  const holder = { __proto__: null, stack: '' };
  captureStackTrace(holder, trap);
  return holder.stack ?? '';
};

let lastId = 0;
export const newId = () => ++lastId;

/**
 * Reports that work has started, and returns its id.
 * @param {string} source Which module of the tracker follows it.
 * @param {string} label What the work is, such as a request's method and URL.
 * @param {string} [detail] What tells it from other work with that label.
 * @param {string} [stack]
 * @param {number} [delay]
 */
export function reportStart(source, label, detail = '', stack = '', delay = 0) {
  const id = newId();
  report('start', id, source, workBeingHandled(), label, detail, stack, delay);
  return id;
}

/** Reports that the page's callback for the work is about to run. @type {(id: number, outcome?: Field) => void} */
export const reportCallback = (id, outcome) => report('run', id, outcome);

/** Reports that the work is over, with no callback to follow. @param {number | undefined} id */
export const reportEnd = id => id && report('end', id);

/**
 * Puts a proxy in place of a method, which keeps its name, its length and its native look.
 * @param {any} owner
 * @param {string} name
 * @param {(native: Function, self: any, args: any[]) => unknown} trap
 */
export function hook(owner, name, trap) {
  if (typeof owner?.[name] !== 'function') return;
  const handler = { __proto__: null, apply: trap };
  owner[name] = new NativeProxy(owner[name], handler);
}

/** @typedef {(result: any, self: any, args: any[], trap: Function) => unknown} Observer */

/**
 * Calls `observer` after each call of a method. If it returns a value, the page gets that in place
 * of the method's result.
 * @type {(owner: any, name: string, observer: Observer) => void}
 */
export const observe = (owner, name, observer) =>
  hook(owner, name, function trap(native, self, args) {
    const result = apply(native, self, args);
    return guarded(() => observer(result, self, args, trap)) ?? result;
  });

/** The same for the getter or the setter of a property. @type {(owner: any, name: string, part: 'get' | 'set', observer: Observer) => void} */
export const observeProperty = (owner, name, part, observer) => {
  const property = owner && getOwnPropertyDescriptor(owner, name);
  if (!property) return;
  observe(property, part, observer);
  defineProperty(owner, name, property);
};

/** Calls `observer` with each new object of a class. @type {(owner: any, name: string, observer: (made: any, args: any[]) => void) => void} */
export const observeConstructor = (owner, name, observer) => {
  const native = owner?.[name];
  if (!native) return;
  /** @type {(target: Function, args: any[], newTarget: Function) => object} */
  const trap = (target, args, newTarget) => {
    const made = construct(target, args, newTarget);
    guarded(() => observer(made, args));
    return made;
  };
  const handler = { __proto__: null, construct: trap };
  owner[name] = native.prototype.constructor = new NativeProxy(native, handler);
};

const errorNameOf = getter(DOMException.prototype, 'name');
const syntaxErrorPrototype = SyntaxError.prototype;
const isPrototypeOf = uncurry(Object.prototype.isPrototypeOf);

/** A body that is not JSON has arrived all the same. @param {unknown} error */
const outcomeOfError = error => {
  if (isPrototypeOf(syntaxErrorPrototype, error)) return undefined;
  return errorNameOf(error) === 'AbortError' ? 'aborted' : 'failed';
};

/**
 * Reports the work's callback as running when `promise` settles. The page gets the derived promise,
 * so a rejection that it ignores still counts as unhandled.
 * @param {number} id
 * @param {unknown} promise
 * @param {(value: any) => Field} [outcomeOf]
 */
export const reportCallbackWhenSettled = (id, promise, outcomeOf) =>
  then(
    promise,
    (/** @type {unknown} */ value) => {
      guarded(() => reportCallback(id, outcomeOf?.(value)));
      return value;
    },
    (/** @type {unknown} */ error) => {
      reportCallback(id, outcomeOfError(error));
      throw error;
    },
  );

/** Reads a URL without calling the page's own `toString`. @param {unknown} input */
export const urlOf = input => (typeof input === 'string' ? input : (hrefOf(input) ?? ''));

/** Reads a property without calling the page's getters. @type {(object: unknown, name: PropertyKey) => any} */
export const ownValue = (object, name) =>
  object && typeof object === 'object' ? getOwnPropertyDescriptor(object, name)?.value : undefined;
