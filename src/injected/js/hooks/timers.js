// Hooks timers, animation frame callbacks and scheduled tasks, and reports them to the tracker of
// pending work. If the test has installed a fake clock, timers are scheduled on that clock, except
// those whose code is a string.
//
// A hook wraps a browser API in the page's own JavaScript world. The tracker keeps the list of
// pending work: what the page has started and not finished. Actions and assertions wait for that
// work.
import {
  apply,
  callerStack,
  defineProperty,
  globals,
  hook,
  ownValue,
  report,
  reportCallback,
  reportCallbackWhenSettled,
  reportEnd,
  reportingErrors,
  reportStart,
  slice,
  uncurry,
} from './core.js';

/**
 * The key of the property of `Performance` through which the fake clock in `standalone/clock.js`
 * reaches the hooks. Unlike a global, this property does not show up when a page lists its globals.
 */
export const CLOCK = Symbol.for('mendwright.clock');

const sourceOf = uncurry(Function.prototype.toString);

/**
 * What the fake clock is given when it is created: the browser's original timer functions, and
 * `report`, which sends a message to the tracker.
 */
export const realTimers = {
  setTimeout: setTimeout.bind(globalThis),
  clearTimeout: clearTimeout.bind(globalThis),
  report,
};

/**
 * The fake clock's timer functions, once the clock is installed.
 * @type {Record<string, Function> | undefined}
 */
let clock;

/** @param {unknown} given */
const delayOf = given => (typeof given === 'number' || typeof given === 'string' ? +given : 0);

/**
 * Returns the start of a callback's source code, by which the tracker recognises a repeating timer.
 * @param {unknown} callback
 */
const codeOf = callback => {
  if (typeof callback === 'function') return slice(sourceOf(callback), 0, 160);
  return typeof callback === 'string' ? slice(callback, 0, 160) : '';
};

/**
 * Hooks functions that schedule a callback, and whose handles (the numbers that they return) come
 * from one sequence, as those of `setTimeout` and `setInterval` do.
 * @param {Record<string, string>} sourceByScheduler For each function's name, the kind of work that
 *   it schedules.
 * @param {string[]} cancellers The names of the functions that cancel such a callback.
 */
function hookSchedulers(sourceByScheduler, cancellers) {
  /** @type {Record<string, number>} */
  const idByHandle = Object.create(null);
  /**
   * A timer whose code is a string cannot be wrapped. So it gets a companion: a timer of ours that
   * fires just before the page's timer, and tells the tracker that the page's timer is firing. This
   * object maps the handle of the page's timer to that of its companion.
   * @type {Record<string, number>}
   */
  const companionByHandle = Object.create(null);
  for (const [name, source] of Object.entries(sourceByScheduler)) {
    hook(globalThis, name, function schedule(native, self, args) {
      const callback = args[0];
      const isFunction = typeof callback === 'function';
      if (!isFunction && (source === 'frame' || args.length === 0))
        return apply(native, self, args);
      let id = 0;
      const reportFiring = () => {
        if (source !== 'interval') {
          delete idByHandle[handle];
          delete companionByHandle[handle];
        }
        reportCallback(id);
      };
      /** @type {(this: unknown, ...given: unknown[]) => unknown} */
      const wrappedCallback = function (...given) {
        reportFiring();
        return apply(callback, this, given);
      };
      if (isFunction) args[0] = wrappedCallback;
      const onClock = isFunction ? clock?.[name] : undefined;
      const companion = isFunction ? 0 : apply(native, self, [reportFiring, delayOf(args[1])]);
      let handle = 0;
      try {
        handle = apply(onClock ?? native, self, args);
      } finally {
        // Cancel the companion if the page's timer was not set. That happens when the page's
        // content security policy refuses a string as code.
        if (companion && !handle) realTimers.clearTimeout(companion);
      }
      if (companion) companionByHandle[handle] = companion;
      reportingErrors(() => {
        const stack = source === 'frame' ? '' : callerStack(schedule);
        const label = onClock ? 'clock' : '';
        id = idByHandle[handle] = reportStart(
          source,
          label,
          codeOf(callback),
          stack,
          delayOf(args[1]),
        );
      });
      return handle;
    });
  }
  for (const name of cancellers) {
    hook(globalThis, name, (native, self, args) => {
      const handle = args[0];
      if (typeof handle === 'number' || typeof handle === 'string') {
        reportEnd(idByHandle[handle]);
        if (companionByHandle[handle]) realTimers.clearTimeout(companionByHandle[handle]);
        delete idByHandle[handle];
        delete companionByHandle[handle];
      }
      clock?.cancel(handle);
      return apply(native, self, args);
    });
  }
}

function hookScheduledTasks() {
  hook(globals.Scheduler?.prototype, 'postTask', function postTask(native, self, args) {
    const callback = args[0];
    if (typeof callback !== 'function') return apply(native, self, args);
    let id = 0;
    args[0] = () => {
      reportCallback(id);
      return callback();
    };
    const promise = apply(native, self, args);
    const delay = delayOf(ownValue(args[1], 'delay'));
    reportingErrors(
      () => (id = reportStart('timer', '', codeOf(callback), callerStack(postTask), delay)),
    );
    // An aborted task never runs, so the work must also end when the promise settles.
    return reportCallbackWhenSettled(id, promise);
  });
}

export function hookTimers() {
  /**
   * Returns the fake clock. The first call that passes `make` creates it.
   * @param {(given: typeof realTimers) => Record<string, Function>} [make]
   */
  const useClock = make => (clock ??= make?.(realTimers));
  defineProperty(Performance, CLOCK, { value: useClock });
  hookSchedulers({ setTimeout: 'timer', setInterval: 'interval' }, [
    'clearTimeout',
    'clearInterval',
  ]);
  hookSchedulers({ requestAnimationFrame: 'frame' }, ['cancelAnimationFrame']);
  hookSchedulers({ requestIdleCallback: 'frame' }, ['cancelIdleCallback']);
  hookScheduledTasks();
}
