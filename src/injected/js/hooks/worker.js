// Installs the hooks in a worker, and keeps the list of its pending work. From that list Rust learns
// whether a worker's message to the page was its result, or only progress.
import { hookServerChannels, trackPortPairs } from './channels.js';
import { dateNow, defineProperty, guarded, observe, reportTo, then } from './core.js';
import { hookRequests } from './requests.js';
import { hookStreams } from './streams.js';
import { hookTasks } from './tasks.js';
import { CLOCK, hookTimers, realTimers } from './timers.js';

/**
 * @typedef {object} WorkerWork
 * @property {number} since When the chain of callbacks that led to it began, as `Date.now()`. A
 *   heartbeat keeps the time of its first round, and so is older than any later message.
 * @property {number} [dueAt] When it fires, if it is a timer.
 * @property {number} [period] The same for each later round, if it is an interval.
 * @property {boolean} [isMessage] It is the wait for an answer on a socket.
 * @property {number} [endsAt] When it stops counting, if no event will say so.
 */

/** How many promise reactions in a row still belong to the callback that began them. */
const REACTIONS_FOLLOWED = 40;

/** A socket's first answer may be only an acknowledgement. */
const AFTER_ANSWER_MS = 5000;
/** Work that is sliced into tasks with a pair of ports goes on within this time. */
const NEXT_SLICE_MS = 100;

const NativePromise = Promise;
const resolved = Promise.resolve();

/** @type {Record<string, WorkerWork>} By the id of the work, or of the socket that owes an answer. */
const workerWork = Object.create(null);
/** @type {WorkerWork | undefined} */
let runningWork;
/** @type {string | undefined} */
let workerFault;

/** @param {WorkerWork | undefined} work */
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

/** @param {any[]} fields As `core.js` and `channels.js` report them. */
function noteWorkerReport(fields) {
  const event = fields[0];
  const id = fields[1];
  const since = runningWork?.since ?? dateNow();
  const work = workerWork[id];
  if (event === 'fault') workerFault ??= id;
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

function hookSlices() {
  const isMadeHere = trackPortPairs();
  observe(MessagePort.prototype, 'postMessage', (_, port) => {
    const since = runningWork?.since ?? dateNow();
    if (isMadeHere(port)) workerWork.slice = { since, endsAt: dateNow() + NEXT_SLICE_MS };
  });
}

/** Lets the queued tasks run, then gives the pending work as JSON: pairs of `since` and the time until a timer fires. */
async function listWorkerWork() {
  await new NativePromise(resolve => realTimers.setTimeout(resolve));
  if (workerFault) throw workerFault;
  let pairs = '';
  for (const id in workerWork) {
    const { since, dueAt = 0, endsAt = Infinity } = workerWork[id];
    const pause = dueAt > dateNow() ? (dueAt - dateNow()) | 0 : 0;
    if (dateNow() < endsAt) pairs += `${pairs && ','}[${since},${pause}]`;
  }
  return `[${pairs}]`;
}

if (!(CLOCK in Performance)) {
  reportTo(noteWorkerReport);
  defineProperty(Performance, Symbol.for('mendwright.work'), { value: listWorkerWork });
  guarded(() => {
    hookTimers();
    hookRequests();
    hookStreams();
    hookServerChannels();
    hookTasks();
    hookSlices();
  });
}
