// Helpers that all the hooks share. A hook wraps a browser API, such as `setTimeout` or `fetch`, in
// the page's own JavaScript world or in a worker. It reports when work starts, progresses and ends,
// and decides nothing. The reports go to the tracker, which keeps the list of pending work that
// actions and assertions wait for: `work/` for a document, and `worker.js` for a worker.
//
// The page may later replace any built-in, so each module saves the built-ins that it needs as it
// loads. For the same reason, code that runs after loading uses no iterator, and calls no method
// through a prototype except to turn a caught error into text.

export const { apply, construct, defineProperty, getOwnPropertyDescriptor, ownKeys } = Reflect;
export const globals = /** @type {any} */ (globalThis);
const NativeError = /** @type {any} */ (Error);
const NativeProxy = Proxy;
const { captureStackTrace } = NativeError;

/**
 * Turns a method into a function that takes `this` as its first argument.
 * @type {(method: Function) => (self: unknown, ...args: unknown[]) => any}
 */
export const uncurry =
  method =>
  (self, ...args) =>
    apply(method, self, args);

/**
 * Returns a function that reads a built-in property through its original getter. That function
 * returns `undefined` for an object of another class.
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
export const dispatch = uncurry(EventTarget.prototype.dispatchEvent);
export const targetOf = getter(Event.prototype, 'target');
export const currentEvent = getter(globalThis, 'event');
const hrefOf = getter(URL.prototype, 'href');

/**
 * One value in a report.
 * @typedef {string | number | boolean | undefined} Field
 */

/** @type {(fields: Field[]) => void} */
let deliver = () => {};

/**
 * Sets the function that takes reports to the tracker.
 * @param {typeof deliver} recipient
 */
export function reportTo(recipient) {
  deliver = recipient;
}

/**
 * Sends one report to the tracker. The first field names the event.
 * @param {Field[]} fields
 */
export const report = (...fields) => deliver(fields);

/**
 * Runs our own code and returns its result. An exception is reported to the tracker, and never
 * reaches the page.
 * @template T
 * @param {() => T} code
 */
export function reportingErrors(code) {
  try {
    return code();
  } catch (error) {
    report('fault', `${error}`);
  }
}

/**
 * Adds an event listener whose exceptions are reported to the tracker.
 * @type {(target: unknown, type: string, listener: (event: Event) => unknown) => void}
 */
export const listen = (target, type, listener) =>
  addListener(target, type, (/** @type {Event} */ event) => reportingErrors(() => listener(event)));

/**
 * The id of the work that an object such as an XHR or a `FileReader` is doing.
 * @type {WeakMap<object, number>}
 */
export const workOf = new WeakMap();

/** @type {(target: unknown) => void} */
let noteEventTarget = () => {};

/**
 * Sets a function to call with the current event's target whenever an event handler of the page
 * starts new work. The function is called before that work is reported.
 * @param {typeof noteEventTarget} observer
 */
export function beforeWorkInHandler(observer) {
  noteEventTarget = observer;
}

/**
 * Returns the id of the work whose event the page is handling, or 0 if there is none. First passes
 * the event's target to the function that `beforeWorkInHandler` has set.
 */
export const workBeingHandled = () => {
  const target = targetOf(currentEvent(globalThis));
  if (target) noteEventTarget(target);
  return (target && mapGet(workOf, target)) ?? 0;
};

/**
 * Returns the stack of the page's code that has called a hooked function. Returns an empty text if
 * the page has set `Error.prepareStackTrace`.
 * @param {Function} trap Our wrapper. The stack begins with its caller.
 */
export const callerStack = trap => {
  // Reading the stack would call the page's own stack formatter.
  if (NativeError.prepareStackTrace) return '';
  const holder = { __proto__: null, stack: '' };
  captureStackTrace(holder, trap);
  return holder.stack ?? '';
};

let lastId = 0;
export const newId = () => ++lastId;

/**
 * Reports that work has started, and returns its id.
 * @param {string} source The kind of work, which selects the tracker's module for it.
 * @param {string} label What the work is, such as a request's method and URL.
 * @param {string} [detail] What distinguishes this work from other work with the same label.
 * @param {string} [stack]
 * @param {number} [delay]
 */
export function reportStart(source, label, detail = '', stack = '', delay = 0) {
  const id = newId();
  report('start', id, source, workBeingHandled(), label, detail, stack, delay);
  return id;
}

/**
 * Reports that the page's callback for the work is about to run.
 * @type {(id: number, outcome?: Field) => void}
 */
export const reportCallback = (id, outcome) => report('run', id, outcome);

/** Reports that the work is over, with no callback to follow. @param {number | undefined} id */
export const reportEnd = id => id && report('end', id);

/**
 * Replaces a method with a proxy that calls `trap`. A proxy keeps the method's name and length, and
 * still prints as native code. Does nothing if the method does not exist.
 * @param {any} owner
 * @param {string} name
 * @param {(native: Function, self: any, args: any[]) => unknown} trap
 */
export function hook(owner, name, trap) {
  if (typeof owner?.[name] !== 'function') return;
  const handler = { __proto__: null, apply: trap };
  owner[name] = new NativeProxy(owner[name], handler);
}

/**
 * A function that is given a call's result, its `this`, its arguments and our wrapper.
 * @typedef {(result: any, self: any, args: any[], trap: Function) => unknown} Observer
 */

/**
 * Calls `observer` after each call of a method, unless that call throws. If the observer returns a
 * value other than `null` or `undefined`, the page gets that value in place of the method's result.
 * @type {(owner: any, name: string, observer: Observer) => void}
 */
export const observe = (owner, name, observer) =>
  hook(owner, name, function trap(native, self, args) {
    const result = apply(native, self, args);
    return reportingErrors(() => observer(result, self, args, trap)) ?? result;
  });

/**
 * Like `observe`, for the getter or the setter of a property.
 * @type {(owner: any, name: string, part: 'get' | 'set', observer: Observer) => void}
 */
export const observeProperty = (owner, name, part, observer) => {
  const property = owner && getOwnPropertyDescriptor(owner, name);
  if (!property) return;
  observe(property, part, observer);
  defineProperty(owner, name, property);
};

/**
 * Calls `observer` with each new object of a class.
 * @type {(owner: any, name: string, observer: (made: any, args: any[]) => void) => void}
 */
export const observeConstructor = (owner, name, observer) => {
  const native = owner?.[name];
  if (!native) return;
  /** @type {(target: Function, args: any[], newTarget: Function) => object} */
  const trap = (target, args, newTarget) => {
    const made = construct(target, args, newTarget);
    reportingErrors(() => observer(made, args));
    return made;
  };
  const handler = { __proto__: null, construct: trap };
  owner[name] = native.prototype.constructor = new NativeProxy(native, handler);
};

const errorNameOf = getter(DOMException.prototype, 'name');
const syntaxErrorPrototype = SyntaxError.prototype;
const isPrototypeOf = uncurry(Object.prototype.isPrototypeOf);

/**
 * Returns the outcome to report for a rejected promise. Returns `undefined` for a `SyntaxError`,
 * with which `response.json()` rejects when the request has worked but its body is not JSON.
 * @param {unknown} error
 */
const outcomeOfError = error => {
  if (isPrototypeOf(syntaxErrorPrototype, error)) return undefined;
  return errorNameOf(error) === 'AbortError' ? 'aborted' : 'failed';
};

/**
 * Once `promise` settles, reports that the page's callback for the work is about to run. Returns a
 * derived promise to give to the page, so that a rejection which the page ignores still counts as
 * unhandled.
 * @param {number} id
 * @param {unknown} promise
 * @param {(value: any) => Field} [outcomeOf]
 */
export const reportCallbackWhenSettled = (id, promise, outcomeOf) =>
  then(
    promise,
    (/** @type {unknown} */ value) => {
      reportingErrors(() => reportCallback(id, outcomeOf?.(value)));
      return value;
    },
    (/** @type {unknown} */ error) => {
      reportCallback(id, outcomeOfError(error));
      throw error;
    },
  );

/**
 * Returns a string or a `URL` as text, without calling a `toString` that the page has defined.
 * Returns an empty text for any other value.
 * @param {unknown} input
 */
export const urlOf = input => (typeof input === 'string' ? input : (hrefOf(input) ?? ''));

/**
 * Reads an object's own data property, without calling a getter that the page has defined.
 * @type {(object: unknown, name: PropertyKey) => any}
 */
export const ownValue = (object, name) =>
  object && typeof object === 'object' ? getOwnPropertyDescriptor(object, name)?.value : undefined;
