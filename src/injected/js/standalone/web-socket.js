// Implements the Rust method `route_web_socket`. Rust runs this once for each route, in the same
// JavaScript world as the app's scripts.
//
// A socket whose URL no route can match is the browser's own. Any other socket is a stand-in: an
// object of the same class, whose properties and methods are answered here. A stand-in reports to
// its route through an exposed function, and follows the route's commands. If no route takes it, it
// connects to the real server and passes everything on.

/**
 * @param {{ name: string, isOfPage: boolean, patterns: string[] }} newRoute `name` is that of the
 *   exposed function. In `patterns`, `*` stands for any text.
 */
newRoute => {
  const globals = /** @type {any} */ (globalThis);
  const KEY = Symbol.for('mendwright.sockets');
  const installed = /** @type {any} */ (Performance)[KEY];
  if (installed) return installed.addRoute(newRoute);

  /** @typedef {string | ArrayBuffer} Data */
  /** @typedef {{ text: string } | { base64: string }} EncodedMessage */

  /**
   * What `hooks/mocks.js` offers, so that a stand-in's messages are traced and held as real ones
   * are.
   * @type {{
   *   isHolding(): boolean,
   *   report(...fields: unknown[]): void,
   *   sendUnlessHeld(send: () => unknown): void,
   * }}
   */
  const hooks = /** @type {any} */ (Performance)[Symbol.for('mendwright.mocks')];
  const NativeSocket = WebSocket;
  const { CONNECTING, OPEN, CLOSING, CLOSED } = NativeSocket;
  const { apply, construct } = Reflect;
  /** The routes in the order in which they are asked: a page's first, and the newest first. */
  const routes = [newRoute];
  /** @type {WeakMap<object, StandIn>} */
  const standIns = new WeakMap();
  /**
   * The stand-ins that have not closed, by their numbers.
   * @type {Map<number, StandIn>}
   */
  const standInsByNumber = new Map();
  let lastNumber = 0;
  let lastHandlerCall = 0;

  /** @type {(data: Data) => EncodedMessage} */
  const encode = data =>
    typeof data === 'string'
      ? { text: data }
      : { base64: btoa(Array.from(new Uint8Array(data), it => String.fromCharCode(it)).join('')) };

  /** @type {(message: EncodedMessage) => Data} */
  const decode = message =>
    'text' in message
      ? message.text
      : Uint8Array.from(atob(message.base64), letter => letter.charCodeAt(0)).buffer;

  /**
   * Copies what the app passes to `send`, which the app may change afterwards.
   * @type {(data: any) => Data | Promise<Data>}
   */
  const copyOf = data => {
    if (data instanceof Blob) return data.arrayBuffer();
    if (data instanceof ArrayBuffer) return data.slice(0);
    if (!ArrayBuffer.isView(data)) return `${data}`;
    return new Uint8Array(data.buffer, data.byteOffset, data.byteLength).slice().buffer;
  };

  /** Whether a script may close a socket with this code. @param {number} code */
  const isCodeForScripts = code => code === 1000 || (code >= 3000 && code <= 4999);

  class StandIn {
    /** The values of the socket's properties. @type {Record<string, any>} */
    properties = {
      readyState: CONNECTING,
      protocol: '',
      extensions: '',
      bufferedAmount: 0,
      binaryType: 'blob',
      onopen: null,
      onmessage: null,
      onerror: null,
      onclose: null,
    };
    number = ++lastNumber;
    /** The name of the route that is being asked, or that has taken the socket. */
    routeName = '';
    reportsPageMessages = false;
    reportsServerMessages = false;
    /** @type {WebSocket | undefined} */
    server;
    /** The messages for a server that is still connecting. @type {Data[]} */
    unsent = [];
    /**
     * Set while the app's messages wait for an earlier `Blob`.
     * @type {Promise<void> | undefined}
     */
    earlierSends;
    /** The numbers of the reports that the route's handlers have yet to finish. @type {number[]} */
    handlerCalls = [];

    /**
     * @param {EventTarget} socket The object that the app holds.
     * @param {string} url
     * @param {string[]} protocols
     */
    constructor(socket, url, protocols) {
      this.socket = socket;
      this.protocols = protocols;
      this.properties.url = url;
      for (const type of ['open', 'message', 'error', 'close'])
        socket.addEventListener(type, event => this.properties[`on${type}`]?.call(socket, event));
      standInsByNumber.set(this.number, this);
    }

    /**
     * Tells the route of an event, and gives the route's answer once its handler has finished.
     * @param {{ event: string } & Record<string, unknown>} report
     */
    async report(report) {
      if (!this.routeName) return undefined;
      const call = ++lastHandlerCall;
      hooks.report('handlerCall', call, report.isFromServer === false);
      this.handlerCalls.push(call);
      const answer = await globals[this.routeName](this.number, report);
      this.handlerCalls = this.handlerCalls.filter(other => other !== call);
      return answer;
    }

    /** @param {string[]} routeNames The routes that may match. */
    async start(routeNames) {
      const { url } = this.properties;
      for (this.routeName of routeNames)
        if (await this.report({ event: 'opening', url, protocols: this.protocols }))
          return this.server || this.open(this.protocols[0] ?? '');
      this.routeName = '';
      if (this.properties.readyState === CONNECTING) this.connect();
    }

    /** @param {string} protocol */
    open(protocol) {
      if (this.properties.readyState !== CONNECTING) return;
      Object.assign(this.properties, { readyState: OPEN, protocol });
      this.socket.dispatchEvent(new Event('open'));
    }

    connect() {
      if (this.server) return;
      const server = (this.server = new NativeSocket(this.properties.url, this.protocols));
      server.binaryType = 'arraybuffer';
      server.onopen = () => {
        for (const data of this.unsent.splice(0)) server.send(data);
        this.open(server.protocol);
      };
      server.onmessage = ({ data }) => {
        if (!this.reportsServerMessages) return this.sendToPage(data);
        this.report({ event: 'message', isFromServer: true, message: encode(data) });
      };
      server.onerror = () => this.socket.dispatchEvent(new Event('error'));
      server.onclose = ({ code, reason, wasClean }) => this.finish(code, reason, wasClean);
    }

    /** @param {Data} message */
    sendToPage(message) {
      this.open(this.protocols[0] ?? '');
      if (this.properties.readyState !== OPEN) return;
      const isBlob = typeof message !== 'string' && this.properties.binaryType === 'blob';
      const data = isBlob ? new Blob([message]) : message;
      const { origin } = new URL(this.properties.url);
      this.socket.dispatchEvent(new MessageEvent('message', { data, origin }));
    }

    /** @param {Data} data */
    sendToServer(data) {
      if (this.server?.readyState === CONNECTING) this.unsent.push(data);
      else this.server?.send(data);
    }

    /**
     * Stands in for the socket's own `send`.
     * @param {unknown} given
     */
    send(given) {
      const { readyState } = this.properties;
      if (readyState === CONNECTING)
        throw new DOMException('The WebSocket is still connecting.', 'InvalidStateError');
      if (readyState !== OPEN) return;
      const copy = copyOf(given);
      /** @param {Data} data */
      const pass = data => {
        if (!this.reportsPageMessages) return this.sendToServer(data);
        this.report({ event: 'message', isFromServer: false, message: encode(data) });
      };
      hooks.sendUnlessHeld(() => {
        if (!this.earlierSends && !(copy instanceof Promise)) return pass(copy);
        const sent = Promise.all([copy, this.earlierSends]).then(([data]) => {
          if (this.earlierSends === sent) this.earlierSends = undefined;
          pass(data);
        });
        this.earlierSends = sent;
      });
    }

    /**
     * Stands in for the socket's own `close`.
     * @param {number} [code]
     * @param {string} [reason]
     */
    close(code, reason = '') {
      if (code !== undefined && !isCodeForScripts(code))
        throw new DOMException(`A WebSocket cannot close with ${code}.`, 'InvalidAccessError');
      if (this.properties.readyState >= CLOSING) return;
      this.properties.readyState = CLOSING;
      Promise.resolve(this.earlierSends).then(() =>
        this.server ? this.server.close(code, reason) : this.finish(code ?? 1005, reason, true),
      );
    }

    /** @type {(code: number, reason: string, wasClean: boolean) => void} */
    finish = (code, reason, wasClean) => {
      if (!standInsByNumber.delete(this.number)) return;
      this.properties.readyState = CLOSED;
      if (isCodeForScripts(code)) this.server?.close(code, reason);
      else this.server?.close();
      this.report({ event: 'closed', code, reason });
      this.socket.dispatchEvent(new CloseEvent('close', { code, reason, wasClean }));
    };
  }

  /**
   * Follows a command of a route. Returns why that is not possible, or null.
   * @type {(number: number, command: [string, any], isFromHandler: boolean) => string | null}
   */
  const run = (number, [command, argument], isFromHandler) => {
    const standIn = standInsByNumber.get(number);
    if (!standIn) return 'closed';
    // The handlers of one socket run in order, so the oldest unfinished call is the running one.
    if (command !== 'reportMessages')
      hooks.report('mockedMessage', isFromHandler ? standIn.handlerCalls[0] : null);
    if (command === 'sendToPage') standIn.sendToPage(decode(argument));
    else if (command === 'connect') standIn.connect();
    else if (command === 'close')
      standIn.finish(argument.code, argument.reason, argument.code !== 1006);
    else if (command === 'reportMessages')
      standIn[argument ? 'reportsServerMessages' : 'reportsPageMessages'] = true;
    else if (standIn.server) standIn.sendToServer(decode(argument));
    else return 'the socket has no server; call connect_to_server() first';
    return null;
  };

  /** @type {(pattern: string, url: string) => boolean} */
  const mayMatch = (pattern, url) => {
    let rest = url;
    return pattern.split('*').every(piece => {
      const at = rest.indexOf(piece);
      rest = rest.slice(at + piece.length);
      return at >= 0;
    });
  };

  /** @type {(target: Function, args: any[], newTarget: Function) => object} */
  const createSocket = (target, args, newTarget) => {
    const url = URL.parse(args[0], document.baseURI)?.href.replace(/^http/, 'ws') ?? '';
    const forms = url.startsWith('ws') ? [url, url.replace('ws', 'http')] : [];
    const candidates = routes.filter(({ patterns }) =>
      patterns.some(pattern => forms.some(form => mayMatch(pattern, form))),
    );
    // During a hold, the hooks refuse to make a socket.
    if (!candidates.length || hooks.isHolding()) return construct(target, args, newTarget);
    const socket = construct(EventTarget, [], newTarget);
    const standIn = new StandIn(socket, url, [args[1] ?? []].flat().map(String));
    standIns.set(socket, standIn);
    standIn.start(candidates.map(route => route.name));
    return socket;
  };

  // The class's own members answer for a stand-in too, so that subclasses and wrappers work.
  const { prototype } = NativeSocket;
  for (const [name, member] of Object.entries(Object.getOwnPropertyDescriptors(prototype))) {
    /** @type {(native: Function, answer: (standIn: any, args: any[]) => unknown) => any} */
    const wrap = (native, answer) =>
      new Proxy(native, {
        apply: (_, self, args) =>
          standIns.has(self) ? answer(standIns.get(self), args) : apply(native, self, args),
      });
    if (member.get) member.get = wrap(member.get, standIn => standIn.properties[name]);
    if (member.set)
      member.set = wrap(member.set, (standIn, [value]) => (standIn.properties[name] = value));
    if (name === 'send' || name === 'close')
      member.value = wrap(member.value, (standIn, args) => standIn[name](...args));
    if (member.configurable) Object.defineProperty(prototype, name, member);
  }
  globals.WebSocket = prototype.constructor = new Proxy(NativeSocket, { construct: createSocket });

  /** @param {typeof newRoute} route */
  const addRoute = route => {
    routes.unshift(route);
    routes.sort((first, second) => Number(second.isOfPage) - Number(first.isOfPage));
  };
  Object.defineProperty(Performance, KEY, { value: { addRoute, run } });
};
