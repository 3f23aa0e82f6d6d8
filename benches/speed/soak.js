// The stress test that `scripts/soak` starts. Runs many tests while all cores are kept busy, and
// kills their browser now and then. Fails if any test fails other than those that a kill hit, if
// processes or files are left behind, or if memory grows.
//
// Arguments: the executable of Mendwright's tests, a folder to write in, and the number of tests.
import { spawn } from 'node:child_process';
import { mkdirSync, readdirSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { createInterface } from 'node:readline';
import { once } from 'node:events';
import { Worker } from 'node:worker_threads';

import { processTreeOf, median, megabytesOf, read } from './measure.js';
import { address } from './server.js';

const [program, folder, count] = process.argv.slice(2);
/** The browser is killed each time that this many tests have ended. */
const KILL_EVERY = 150;
const THREADS = 2;
/** By what factor memory may grow from the first quarter of the run to the last. */
const GROWTH_ALLOWED = 1.2;

for (let core = 0; core < availableParallelism(); core++)
  new Worker('for (;;);', { eval: true }).unref();

const temp = `${folder}/tmp`;
mkdirSync(temp);
const env = { ...process.env, MENDWRIGHT_BASE_URL: await address, TESTS: count, TMPDIR: temp };
const child = spawn(program, ['soak', '--ignored', '--nocapture'], {
  env,
  stdio: ['ignore', 'pipe', 'inherit'],
});
const root = child.pid ?? 0;
const closed = once(child, 'close');

/** @type {string[]} */
const problems = [];
/** @type {{ own: number, all: number }[]} */
const memory = [];
const seen = new Set();
let done = 0;
let kills = 0;
/** How many tests have failed because their browser was killed. */
let hit = 0;
/** The value of `done` at the latest kill. */
let killedAt = -Infinity;

for await (const line of createInterface(child.stdout)) {
  const outcome = /^soaked \d+ (.*)/.exec(line)?.[1];
  if (!outcome) continue;
  done++;
  if (
    outcome !== 'ok' &&
    done - killedAt <= 2 * THREADS &&
    /browser has exited|closed|crashed/.test(outcome)
  )
    hit++;
  else if (outcome !== 'ok') problems.push(`test ${done} failed: ${outcome}`);
  if (done % 10) continue;
  const family = processTreeOf(root);
  family.forEach(id => seen.add(id));
  memory.push({ own: megabytesOf([root]), all: megabytesOf(family) });
  const browser = family.findLast(id =>
    /^(?!.*--type=).*--remote-debugging-pipe/s.test(read(`/proc/${id}/cmdline`)),
  );
  if (browser && done % KILL_EVERY === 0) {
    process.kill(browser, 'SIGKILL');
    kills++;
    killedAt = done;
  }
}
await closed;

const left = [...seen].filter(id => read(`/proc/${id}/cmdline`).includes(temp));
if (done !== Number(count)) problems.push(`only ${done} tests ended`);
if (hit > kills * THREADS) problems.push('more tests failed than were hit');
if (left.length) problems.push(`processes are left: ${left}`);
if (readdirSync(temp).length) problems.push(`files are left: ${readdirSync(temp)}`);
console.log(`${done} tests, ${kills} browsers killed, ${hit} tests hit.`);
const quarter = Math.ceil(memory.length / 4);
for (const [part, name] of /** @type {const} */ ([
  ['own', 'The test process'],
  ['all', 'With its browser'],
])) {
  const [first, last] = [memory.slice(0, quarter), memory.slice(-quarter)].map(some =>
    median(some.map(sample => sample[part])),
  );
  console.log(
    `${name}: ${first.toFixed(0)} MB in the first quarter, ${last.toFixed(0)} MB in the last.`,
  );
  if (last > first * GROWTH_ALLOWED) problems.push(`${name}: memory has grown`);
}
console.log(problems.join('\n') || 'No other failure, and nothing left behind.');
process.exit(problems.length ? 1 : 0);
