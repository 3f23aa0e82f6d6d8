// Installs the hooks (the wrappers around timers, requests and so on) in a worker, and keeps the
// list of the worker's pending work: the timers, requests and so on that have not ended. Rust reads
// that list to learn whether the worker's message to the page was its final result, or only
// progress.
import { hookServerChannels, trackPortPairs } from './channels.js';
import { dateNow, defineProperty, observe, reportingErrors, reportTo, then } from './core.js';
import { hookRequests } from './requests.js';
import { hookStreams } from './streams.js';
import { hookTasks } from './tasks.js';
import { CLOCK, hookTimers, realTimers } from './timers.js';

/**
 * @typedef {object} WorkerWork
 * @property {number} since When the chain of callbacks that led to this work began, as
 *   `Date.now()`. A timer that keeps setting itself retains the time of its first round, and so is
 *   not taken for work on a later message from the page.
 * @property {number} [dueAt] For a timer, when it fires.
 * @property {number} [period] For an interval, the time between its rounds.
 * @property {boolean} [isMessage] The work is the wait for an answer on a socket.
 * @property {number} [endsAt] When the work stops counting as pending, if no event will end it.
 */

/** How many promise reactions in a row still belong to the callback that began them. */
const REACTIONS_FOLLOWED = 40;

/**
 * How long a socket still counts as busy after its first answer, which may be only an
 * acknowledgement.
 */
const AFTER_ANSWER_MS = 5000;
/**
 * After a worker posts a message to itself on a `MessageChannel`, it counts as busy for this long.
 * Such a message usually starts the next part of a long job.
 */
const NEXT_SLICE_MS = 100;

const NativePromise = Promise;
const resolved = Promise.resolve();

/**
 * The pending work, by its id or by the id of the socket on which an answer is awaited. The key
 * `slice` stands for the latest message that the worker has posted to itself.
 * @type {Record<string, WorkerWork>}
 */
const workerWork = Object.create(null);
/**
 * The work whose callback is running.
 * @type {WorkerWork | undefined}
 */
let runningWork;
/**
 * The first exception thrown by a hook. `listWorkerWork` throws it to Rust.
 * @type {string | undefined}
 */
let workerError;

/**
 * Sets `runningWork` for the rest of the current task. No event marks the end of a task, so
 * `runningWork` is cleared after `REACTIONS_FOLLOWED` microtasks in a row.
 * @param {WorkerWork | undefined} work
 */
function enterCallbackOf(work) {
  runningWork = work;
  let reactionsLeft = REACTIONS_FOLLOWED;
  const leave = () => {
    if (runningWork !== work) return;
    if (reactionsLeft-- > 0) then(resolved, leave);
    else runningWork = undefined;
  };
  leave();
}

/**
 * Updates the list of pending work from one report of a hook.
 * @param {any[]} fields The event's name, the id of the work or socket, and details. For `start`,
 *   `reportStart` in `core.js` shows their order.
 */
function noteWorkerReport(fields) {
  const event = fields[0];
  const id = fields[1];
  const since = runningWork?.since ?? dateNow();
  const work = workerWork[id];
  if (event === 'fault') workerError ??= id;
  else if (event === 'start') {
    const delay = fields[7] || 0;
    const period = fields[2] === 'interval' ? delay : undefined;
    workerWork[id] = { since, dueAt: dateNow() + delay, period };
  } else if (event === 'open' || event === 'send')
    workerWork[id] = { since, isMessage: event === 'send' };
  else if (event === 'receive' && work)
    work.endsAt ??= dateNow() + (work.isMessage ? AFTER_ANSWER_MS : 0);
  else if (event === 'run' && work) {
    enterCallbackOf(work);
    if (work.period === undefined) delete workerWork[id];
    else work.dueAt = dateNow() + work.period;
  } else if (event === 'end' || event === 'disconnect' || event === 'close') delete workerWork[id];
}

/**
 * Counts a message on one of the worker's own `MessageChannel`s as a sign that the worker has more
 * to do. Schedulers post such messages to split a long job into short tasks, or slices.
 */
function hookSlices() {
  const isLocalPort = trackPortPairs();
  observe(MessagePort.prototype, 'postMessage', (_, port) => {
    const since = runningWork?.since ?? dateNow();
    if (isLocalPort(port)) workerWork.slice = { since, endsAt: dateNow() + NEXT_SLICE_MS };
  });
}

/**
 * Lets the queued tasks run, then returns the pending work as JSON: for each piece of work, its
 * `since` and the time until its timer fires, or 0 if it is not a timer. Rust calls this.
 */
async function listWorkerWork() {
  await new NativePromise(resolve => realTimers.setTimeout(resolve));
  if (workerError) throw workerError;
  let pairs = '';
  for (const id in workerWork) {
    const { since, dueAt = 0, endsAt = Infinity } = workerWork[id];
    const pause = dueAt > dateNow() ? (dueAt - dateNow()) | 0 : 0;
    if (dateNow() < endsAt) pairs += `${pairs && ','}[${since},${pause}]`;
  }
  return `[${pairs}]`;
}

// The hooks are installed only once. `hookTimers` defines the `CLOCK` property, so its presence
// shows that they are installed already.
if (!(CLOCK in Performance)) {
  reportTo(noteWorkerReport);
  defineProperty(Performance, Symbol.for('mendwright.work'), { value: listWorkerWork });
  reportingErrors(() => {
    hookTimers();
    hookRequests();
    hookStreams();
    hookServerChannels();
    hookTasks();
    hookSlices();
  });
}
