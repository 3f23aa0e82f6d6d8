// The only script that runs in the page's own world. It reports the timers, requests and other
// work that the page starts to the tracker in our isolated world, and decides nothing itself.
//
// The page may later replace any built-in, so all that is needed is taken now. After start-up the
// code calls no method through a prototype and uses no iterator.
(() => {
  const CLOCK = Symbol.for('mendwright.clock');
  // A second copy would offer a channel on which nothing is ever told.
  if (CLOCK in Performance) return;
  const { apply, getOwnPropertyDescriptor } = Reflect;
  const NativeError = /** @type {any} */ (Error);
  const { captureStackTrace } = NativeError;
  const NativeCustomEvent = CustomEvent;
  const NativeFocusEvent = FocusEvent;
  const BACKLOG_KEPT = 1000;

  /** @type {(method: Function) => (self: unknown, ...args: unknown[]) => any} */
  const uncurry =
    method =>
    (self, ...args) =>
      apply(method, self, args);
  /** @type {(owner: object, name: string) => (self: unknown) => any} */
  const getter = (owner, name) => uncurry(getOwnPropertyDescriptor(owner, name)?.get ?? (() => {}));

  const dispatch = uncurry(EventTarget.prototype.dispatchEvent);
  const listen = uncurry(EventTarget.prototype.addEventListener);
  const then = uncurry(Promise.prototype.then);
  const sourceOf = uncurry(Function.prototype.toString);
  const slice = uncurry(String.prototype.slice);
  const isPrototypeOf = uncurry(Object.prototype.isPrototypeOf);
  const mapGet = uncurry(WeakMap.prototype.get);
  const mapSet = uncurry(WeakMap.prototype.set);
  const currentEvent = getter(window, 'event');
  const targetOf = getter(Event.prototype, 'target');
  const requestUrl = getter(Request.prototype, 'url');
  const requestMethod = getter(Request.prototype, 'method');
  const responseUrl = getter(Response.prototype, 'url');
  const hrefOf = getter(URL.prototype, 'href');
  const readyStateOf = getter(XMLHttpRequest.prototype, 'readyState');
  const requestPrototype = Request.prototype;
  const urlPrototype = URL.prototype;
  const socketPrototype = WebSocket.prototype;
  const eventSourcePrototype = EventSource.prototype;

  // An event target that the page cannot reach, and that `document.open()` does not wipe.
  const channel = new EventTarget();
  let isHeard = false;
  /** @type {string[]} */
  const backlog = [];

  /** @param {string} message */
  const send = message => {
    const init = { __proto__: null, detail: message };
    dispatch(channel, new NativeCustomEvent('work', init));
  };

  // No listener fires while a new popup is held for us, so the offer may have to be made again.
  const offer = () => {
    if (isHeard) return;
    const init = { __proto__: null, relatedTarget: channel, cancelable: true };
    isHeard = !dispatch(window, new NativeFocusEvent('mendwright:offer', init));
    for (let index = 0; isHeard && index < backlog.length; index++) send(backlog[index]);
  };
  // Either world may start first.
  listen(window, 'mendwright:ask', offer);
  offer();

  /** @param {string} message Fields joined by NUL, the first of which is the verb. */
  const tell = message => {
    offer();
    if (isHeard) send(message);
    else if (backlog.length < BACKLOG_KEPT) backlog[backlog.length] = message;
  };

  let lastId = 0;
  /** @type {WeakMap<object, number>} The work that an XHR, a worker or the like is doing. */
  const workOf = new WeakMap();

  /** What the event being handled says about the cause of new work. */
  const causeHint = () => {
    const event = currentEvent(window);
    const target = event && targetOf(event);
    if (!target) return '';
    const isStream =
      isPrototypeOf(socketPrototype, target) || isPrototypeOf(eventSourcePrototype, target);
    return isStream ? 'stream' : (mapGet(workOf, target) ?? '');
  };

  /** @param {Function} trap The frame of ours above which the page's stack begins. */
  const stackAbove = trap => {
    // Reading a stack would call the page's own formatter.
    if (NativeError.prepareStackTrace) return '';
    const holder = { __proto__: null, stack: '' };
    captureStackTrace(holder, trap);
    return holder.stack;
  };

  /** @type {(kind: string, delay: number, label: string, detail: string, stack?: string) => number} */
  const start = (kind, delay, label, detail, stack = '') => {
    const id = ++lastId;
    tell(`start\0${id}\0${kind}\0${delay}\0${causeHint()}\0${stack}\0${label}\0${detail}`);
    return id;
  };
  /** @param {number} id */
  const run = id => tell(`run\0${id}`);
  /** @param {number | undefined} id */
  const end = id => id && tell(`end\0${id}`);

  /**
   * Puts a proxy in place of a method, which keeps its name, its length and its native look.
   * @param {any} owner
   * @param {string} name
   * @param {(native: Function, self: any, args: any[]) => unknown} trap
   */
  const hook = (owner, name, trap) => {
    if (typeof owner?.[name] !== 'function') return;
    const handler = { __proto__: null, apply: trap };
    owner[name] = new Proxy(owner[name], handler);
  };

  /**
   * The page gets the derived promise, so a rejection that it ignores still counts as unhandled.
   * @type {(id: number, promise: unknown) => unknown}
   */
  const runWhenSettled = (id, promise) =>
    then(
      promise,
      (/** @type {unknown} */ value) => (run(id), value),
      (/** @type {unknown} */ error) => {
        run(id);
        throw error;
      },
    );

  const real = {
    setTimeout: setTimeout.bind(window),
    clearTimeout: clearTimeout.bind(window),
    tell,
  };
  /** @type {Record<string, Function> | undefined} */
  let clock;
  /** How `clock.js` comes between the hooks and the browser. @param {(given: typeof real) => Record<string, Function>} [make] */
  const useClock = make => (clock ??= make?.(real));
  // Where no look at the page's globals finds it.
  Object.defineProperty(Performance, CLOCK, { value: useClock });

  /**
   * Hooks functions that schedule a callback and share one range of handles.
   * @param {Record<string, string>} kindByScheduler
   * @param {string[]} cancellers
   */
  const hookSchedulers = (kindByScheduler, cancellers) => {
    /** @type {Record<string, number>} */
    const idByHandle = Object.create(null);
    for (const [name, kind] of Object.entries(kindByScheduler)) {
      hook(window, name, function schedule(native, self, args) {
        const callback = args[0];
        if (typeof callback !== 'function') return apply(native, self, args);
        let id = 0;
        /** @type {(this: unknown, ...given: unknown[]) => unknown} */
        const announced = function (...given) {
          if (kind !== 'interval') delete idByHandle[handle];
          run(id);
          return apply(callback, this, given);
        };
        args[0] = announced;
        const handle = apply(clock?.[name] ?? native, self, args);
        const delay = typeof args[1] === 'number' || typeof args[1] === 'string' ? +args[1] : 0;
        const stack = kind === 'frame' ? '' : stackAbove(schedule);
        id = idByHandle[handle] = start(
          kind,
          delay,
          clock ? 'clock' : '',
          slice(sourceOf(callback), 0, 160),
          stack,
        );
        return handle;
      });
    }
    for (const name of cancellers) {
      hook(window, name, (native, self, args) => {
        const handle = args[0];
        if (typeof handle === 'number' || typeof handle === 'string') {
          end(idByHandle[handle]);
          delete idByHandle[handle];
        }
        clock?.cancel(handle);
        return apply(native, self, args);
      });
    }
  };
  hookSchedulers({ setTimeout: 'timer', setInterval: 'interval' }, [
    'clearTimeout',
    'clearInterval',
  ]);
  hookSchedulers({ requestAnimationFrame: 'frame' }, ['cancelAnimationFrame']);
  hookSchedulers({ requestIdleCallback: 'frame' }, ['cancelIdleCallback']);

  /** Reads a URL without calling the page's own `toString`. @param {unknown} input */
  const urlOf = input => {
    if (typeof input === 'string') return input;
    if (isPrototypeOf(urlPrototype, input)) return hrefOf(input);
    return isPrototypeOf(requestPrototype, input) ? requestUrl(input) : '';
  };
  /** Reads a text option without calling the page's getters. @type {(options: any, name: string) => string} */
  const textOption = (options, name) => {
    const value =
      options && typeof options === 'object' && getOwnPropertyDescriptor(options, name)?.value;
    return typeof value === 'string' ? value : '';
  };

  hook(window, 'fetch', function fetch(native, self, args) {
    const promise = apply(native, self, args);
    const isRequest = isPrototypeOf(requestPrototype, args[0]);
    const method = textOption(args[1], 'method') || (isRequest ? requestMethod(args[0]) : 'GET');
    const body = slice(textOption(args[1], 'body'), 0, 300);
    return runWhenSettled(
      start('request', 0, `${method} ${urlOf(args[0])}`, body, stackAbove(fetch)),
      promise,
    );
  });
  for (const name of ['arrayBuffer', 'blob', 'bytes', 'formData', 'json', 'text']) {
    hook(Response.prototype, name, (native, self, args) => {
      const promise = apply(native, self, args);
      return runWhenSettled(start('body', 0, `GET ${responseUrl(self)}`, ''), promise);
    });
  }

  /** @type {WeakMap<object, string>} */
  const xhrLabels = new WeakMap();
  /** @this {XMLHttpRequest} */
  function endXhr() {
    // A handler of the page may already have opened it again.
    if (readyStateOf(this) !== 1) end(mapGet(workOf, this));
  }
  hook(XMLHttpRequest.prototype, 'open', (native, self, args) => {
    // Opening a request in flight drops it without any event.
    if (readyStateOf(self) !== 4) end(mapGet(workOf, self));
    mapSet(xhrLabels, self, `${typeof args[0] === 'string' ? args[0] : 'GET'} ${urlOf(args[1])}`);
    return apply(native, self, args);
  });
  hook(XMLHttpRequest.prototype, 'send', function send(native, self, args) {
    const result = apply(native, self, args);
    const previous = mapGet(workOf, self);
    // A synchronous request is done by now.
    if (readyStateOf(self) === 1) {
      const body = typeof args[0] === 'string' ? slice(args[0], 0, 300) : '';
      mapSet(
        workOf,
        self,
        start('request', 0, mapGet(xhrLabels, self) ?? 'GET ', body, stackAbove(send)),
      );
      listen(self, 'loadend', endXhr);
    }
    end(previous);
    return result;
  });

  /** @type {(kind: string, label: string, owner: unknown, names: string[]) => void} */
  const hookPromises = (kind, label, owner, names) => {
    for (const name of names) {
      hook(owner, name, (native, self, args) => {
        const promise = apply(native, self, args);
        return runWhenSettled(start(kind, 0, label, name), promise);
      });
    }
  };
  const globals = /** @type {any} */ (window);
  hookPromises('stream', 'a stream being read', ReadableStreamDefaultReader.prototype, ['read']);
  hookPromises('stream', 'a stream being read', ReadableStream.prototype, ['pipeTo']);
  const chunks = Object.getPrototypeOf(new globals.ReadableStream().values());
  hookPromises('stream', 'a stream being read', chunks, ['next']);
  hookPromises('task', 'a file being read', Blob.prototype, ['arrayBuffer', 'text']);
  hookPromises('task', 'the cache', globals.CacheStorage?.prototype, ['match', 'open']);
  hookPromises('task', 'the cache', globals.Cache?.prototype, ['add', 'addAll', 'match', 'put']);
  hookPromises('task', 'a scheduled task', globals.Scheduler?.prototype, ['postTask']);
  hookPromises('task', 'cryptography', globals.SubtleCrypto?.prototype, [
    'decrypt',
    'deriveBits',
    'deriveKey',
    'digest',
    'encrypt',
    'generateKey',
    'importKey',
    'sign',
    'verify',
  ]);
  hookPromises('wasm', 'WebAssembly being compiled', globals.WebAssembly, [
    'compile',
    'compileStreaming',
    'instantiate',
    'instantiateStreaming',
  ]);

  hook(Document.prototype, 'startViewTransition', (native, self, args) => {
    const transition = apply(native, self, args);
    const id = start('task', 0, 'a view transition', '');
    // Of its promises, only this one's rejection is never reported as unhandled.
    then(
      transition.finished,
      () => end(id),
      () => end(id),
    );
    return transition;
  });

  /**
   * Hooks methods whose work ends with an event on their result or, lacking one, on their owner.
   * @type {(kind: string, label: string, owner: unknown, names: string[], endings: string[]) => void}
   */
  const hookUntilEvent = (kind, label, owner, names, endings) => {
    /** @this {object} */
    function finish() {
      end(mapGet(workOf, this));
    }
    for (const name of names) {
      hook(owner, name, (native, self, args) => {
        const result = apply(native, self, args);
        const target = kind === 'traversal' ? window : (result ?? self);
        const previous = mapGet(workOf, target);
        mapSet(workOf, target, start(kind, 0, label, name));
        end(previous);
        for (let index = 0; index < endings.length; index++) listen(target, endings[index], finish);
        return result;
      });
    }
  };
  hookUntilEvent(
    'task',
    'IndexedDB',
    IDBFactory.prototype,
    ['open'],
    ['success', 'error', 'blocked'],
  );
  hookUntilEvent(
    'task',
    'IndexedDB',
    IDBDatabase.prototype,
    ['transaction'],
    ['complete', 'abort'],
  );
  hookUntilEvent(
    'task',
    'a file being read',
    FileReader.prototype,
    ['readAsArrayBuffer', 'readAsDataURL', 'readAsText'],
    ['loadend'],
  );
  hookUntilEvent(
    'stream',
    "a worker's reply",
    Worker.prototype,
    ['postMessage'],
    ['message', 'error'],
  );
  hookUntilEvent(
    'traversal',
    'a move through history',
    History.prototype,
    ['back', 'forward', 'go'],
    ['popstate'],
  );

  /** @type {(owner: unknown, name: string, verb: string) => void} */
  const announce = (owner, name, verb) =>
    hook(owner, name, (native, self, args) => {
      const result = apply(native, self, args);
      tell(verb);
      return result;
    });
  // These wipe the listeners by which the two worlds find each other.
  for (const name of ['open', 'write', 'writeln'])
    hook(Document.prototype, name, (native, self, args) => (offer(), apply(native, self, args)));
  // Frameworks slice their rendering into tasks with a message channel.
  announce(MessagePort.prototype, 'postMessage', 'yield');
  // The page hears of its own scrolling with the next frame.
  for (const owner of [window, Element.prototype])
    for (const name of ['scroll', 'scrollBy', 'scrollIntoView', 'scrollTo'])
      announce(owner, name, 'yield');
  for (const name of ['scrollLeft', 'scrollTop']) {
    const property = { ...getOwnPropertyDescriptor(Element.prototype, name) };
    announce(property, 'set', 'yield');
    Object.defineProperty(Element.prototype, name, property);
  }
  announce(ResizeObserver.prototype, 'observe', 'observe');
  announce(IntersectionObserver.prototype, 'observe', 'observe');
  announce(Element.prototype, 'attachShadow', 'shadow');
})();
