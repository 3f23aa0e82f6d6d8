// A fake clock that the test controls. Rust runs this function among the page's own scripts, where
// it replaces `Date` and `performance.now`. Our wrappers around `setTimeout` and similar functions,
// in `hooks/timers.js`, schedule the page's timers on this clock. The wrappers still report each
// timer as unfinished work, so while this clock runs by itself, a test waits for the timer just as
// for a real one.
/**
 * @typedef {object} Setting
 * @property {number} time The time that the fake clock showed, in milliseconds since 1970.
 * @property {number} at The real time at which the fake clock showed `time`.
 * @property {boolean} isPaused
 * @property {boolean} isFixed The date stands still, although timers run.
 */
/**
 * A timer on the fake clock. `period` is null unless the timer repeats.
 * @typedef {{ due: number, period: number | null, run: () => void }} Timer
 */
(/** @type {Setting} */ setting) => {
  /** @param {{ setTimeout: Function, clearTimeout: Function, report: Function }} real */
  const makeClock = real => {
    const FRAME_MS = 16;
    const RealDate = Date;
    const RealFormat = Intl.DateTimeFormat;
    const realDate = Date.now;
    const realNow = performance.now.bind(performance);
    const report = reportError;

    /** @type {Map<number, Timer>} */
    const timers = new Map();
    // The fake timers' handles start far above the browser's own, so that they cannot be confused
    // with those of real timers that the page set before this clock was installed.
    let lastHandle = 1e9;
    // The handle of the real timer that fires the next fake one.
    let realTimer = 0;
    let isPaused = false;
    // True while the test is advancing the clock.
    let isAdvancing = false;
    /** @type {number | null} */
    let fixedDate = null;
    // The fake `performance.now()` was `base` when the real one was `realBase`.
    let base = 0;
    let realBase = 0;
    // The fake date at which the fake `performance.now()` was zero.
    let origin = 0;

    /** The fake `performance.now()`. */
    const ticks = () => (isPaused || isAdvancing ? base : base + realNow() - realBase);
    const date = () => fixedDate ?? Math.floor(origin + ticks() + 1e-3);
    /** @param {number} to */
    const setTicks = to => {
      base = to;
      realBase = realNow();
    };

    const nextTimer = () => {
      /** @type {[number, Timer] | undefined} */
      let next;
      for (const entry of timers) if (!next || entry[1].due < next[1].due) next = entry;
      return next;
    };

    /** @param {[number, Timer]} entry */
    const fire = ([handle, timer]) => {
      if (timer.period === null) timers.delete(handle);
      else timer.due = Math.max(timer.due + timer.period, ticks() + 1);
      try {
        timer.run();
      } catch (error) {
        report(error);
      }
    };

    /** Sets a real timer for the next fake timer that is due, if the clock is running. */
    const scheduleNext = () => {
      real.clearTimeout(realTimer);
      const next = isPaused || isAdvancing ? undefined : nextTimer();
      if (!next) return;
      const fireNext = () => {
        if (next[1].due <= ticks()) fire(next);
        scheduleNext();
      };
      realTimer = real.setTimeout(fireNext, Math.min(Math.ceil(next[1].due - ticks()), 2 ** 30));
    };

    /** @type {(delay: unknown, repeats: boolean, run: () => void) => number} */
    const add = (delay, repeats, run) => {
      // A timer that repeats, or that is set while the clock is being advanced, takes at least 1
      // ms. Otherwise a timer that keeps firing with no delay would stop time from moving on.
      const wait = Math.max(Number(delay) | 0, repeats || isAdvancing ? 1 : 0);
      timers.set(++lastHandle, { due: ticks() + wait, period: repeats ? wait : null, run });
      scheduleNext();
      return lastHandle;
    };

    /**
     * Waits for a new task, so that the promises of one timer settle before the next timer fires.
     * @returns {Promise<void>}
     */
    const waitForNewTask = () =>
      new Promise(resolve => {
        const { port1, port2 } = new MessageChannel();
        port1.onmessage = () => resolve(port1.close());
        port2.postMessage(null);
      });

    const reportState = () =>
      real.report('clock', isAdvancing ? 'driven' : isPaused ? 'paused' : 'running');

    /**
     * Applies a change to the clock's state, reports the new state, and reschedules the real timer.
     * @type {(change: () => void) => void}
     */
    const adjust = change => {
      setTicks(ticks());
      change();
      reportState();
      scheduleNext();
    };

    /** @param {Setting} setting */
    const set = ({ time, at, isPaused: pauses, isFixed }) =>
      adjust(() => {
        isPaused = pauses;
        fixedDate = isFixed ? time : null;
        origin = (pauses ? time : time + realDate() - at) - base;
      });

    /**
     * Moves the clock forward by `duration`, and fires the timers that fall due. Rust calls this.
     * @type {(duration: number, jumps: boolean) => Promise<void>}
     */
    const advance = async (duration, jumps) => {
      adjust(() => (isAdvancing = true));
      const end = base + duration;
      // With `jumps`, the clock goes to the end at once. Each timer that fell due on the way then
      // fires only once, even if it repeats.
      if (jumps) setTicks(end);
      for (let next; (next = nextTimer()) && next[1].due <= end + 1e-3; await waitForNewTask()) {
        setTicks(Math.max(base, next[1].due));
        if (jumps) next[1].due = end;
        fire(next);
      }
      setTicks(end);
      adjust(() => (isAdvancing = false));
    };

    globalThis.Date = new Proxy(RealDate, {
      construct: (target, given, newTarget) =>
        Reflect.construct(target, given.length ? given : [date()], newTarget),
      apply: () => new RealDate(date()).toString(),
    });
    RealDate.now = date;
    RealDate.prototype.constructor = Date;
    performance.now = ticks;
    const format = Object.getOwnPropertyDescriptor(RealFormat.prototype, 'format')?.get;
    const { formatToParts } = RealFormat.prototype;
    Object.defineProperty(RealFormat.prototype, 'format', {
      get() {
        return (when = date()) => format?.call(this)(when);
      },
    });
    RealFormat.prototype.formatToParts = function (when = date()) {
      return formatToParts.call(this, /** @type {number} */ (when));
    };

    /**
     * @type {(repeats: boolean) => (callback: Function, delay: unknown, ...given: unknown[]) => number}
     */
    const scheduler =
      repeats =>
      (callback, delay, ...given) =>
        add(delay, repeats, () => callback.apply(window, given));
    return {
      set,
      advance,
      setTimeout: scheduler(false),
      setInterval: scheduler(true),
      requestAnimationFrame: (/** @type {Function} */ callback) =>
        add(FRAME_MS, false, () => callback(ticks())),
      requestIdleCallback: (/** @type {Function} */ callback) =>
        add(1, false, () => callback({ didTimeout: false, timeRemaining: () => FRAME_MS })),
      cancel: (/** @type {unknown} */ handle) => timers.delete(Number(handle)) && scheduleNext(),
    };
  };

  /** @type {any} */ (Performance)[Symbol.for('mendwright.clock')](makeClock).set(setting);
};
