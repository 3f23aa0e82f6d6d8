// Installs the hooks in a worker, and keeps the list of its pending work. From that list Rust learns
// whether a worker's message to the page was its result, or only progress.
import { hookServerChannels } from './channels.js';
import { dateNow, defineProperty, guarded, reportTo, then } from './core.js';
import { hookRequests } from './requests.js';
import { hookStreams } from './streams.js';
import { hookTasks } from './tasks.js';
import { CLOCK, hookTimers, realTimers } from './timers.js';

/**
 * @typedef {object} WorkerWork
 * @property {number} since When the chain of callbacks that led to it began, as `Date.now()`. A
 *   heartbeat keeps the time of its first round, and so is older than any later message.
 * @property {number} pause The length of a timer.
 * @property {boolean} [repeats]
 */

/** How many promise reactions in a row still belong to the callback that began them. */
const REACTIONS_FOLLOWED = 40;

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
  if (event === 'fault') workerFault ??= id;
  else if (event === 'start')
    workerWork[id] = { since, pause: fields[7] || 0, repeats: fields[2] === 'interval' };
  else if (event === 'open' || event === 'send') workerWork[id] = { since, pause: 0 };
  else if (event === 'run' && workerWork[id]) {
    enterCallbackOf(workerWork[id]);
    if (!workerWork[id].repeats) delete workerWork[id];
  } else if (event === 'end' || event === 'receive' || event === 'disconnect' || event === 'close')
    delete workerWork[id];
}

/** Lets the queued tasks run, then gives the pending work as JSON: pairs of `since` and `pause`. */
async function listWorkerWork() {
  await new NativePromise(resolve => realTimers.setTimeout(resolve));
  if (workerFault) throw workerFault;
  let pairs = '';
  for (const id in workerWork)
    pairs += `${pairs && ','}[${workerWork[id].since},${workerWork[id].pause | 0}]`;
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
  });
}
