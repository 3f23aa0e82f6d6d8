// Runs many tests on busy cores, and kills their browser now and then.
// Arguments: our test program, a folder to write in, and the number of tests.
import { spawn } from 'node:child_process';
import { mkdirSync, readdirSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { createInterface } from 'node:readline';
import { once } from 'node:events';
import { Worker } from 'node:worker_threads';

import { familyOf, median, megabytesOf, read } from './measure.js';
import { address } from './server.js';

const [program, folder, count] = process.argv.slice(2);
const KILL_EVERY = 150;
const THREADS = 2;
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
const [root, closed] = [child.pid ?? 0, once(child, 'close')];

/** @type {string[]} */
const problems = [];
/** @type {{ own: number, all: number }[]} */
const memory = [];
const seen = new Set();
let [done, kills, hit, killedAt] = [0, 0, 0, -Infinity];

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
  const family = familyOf(root);
  family.forEach(id => seen.add(id));
  memory.push({ own: megabytesOf([root]), all: megabytesOf(family) });
  const browser = family.findLast(id =>
    /^(?!.*--type=).*--remote-debugging-pipe/s.test(read(`/proc/${id}/cmdline`)),
  );
  if (browser && done % KILL_EVERY === 0) {
    process.kill(browser, 'SIGKILL');
    [kills, killedAt] = [kills + 1, done];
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
    median(some.map(it => it[part])),
  );
  console.log(
    `${name}: ${first.toFixed(0)} MB in the first quarter, ${last.toFixed(0)} MB in the last.`,
  );
  if (last > first * GROWTH_ALLOWED) problems.push(`${name}: memory has grown`);
}
console.log(problems.join('\n') || 'No other failure, and nothing left behind.');
process.exit(problems.length ? 1 : 0);
