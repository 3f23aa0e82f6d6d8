// Runs each job in both tools by turns, and prints medians and ratios.
// Arguments: our test program, a folder to write in, the number of rounds, and words to pick jobs by.
import { measure, median } from './measure.js';
import { address } from './server.js';
import { serveStreamlit } from './streamlit.js';

const [program, folder, rounds, ...wanted] = process.argv.slice(2);

/** @param {string} filter @param {number} workers */
const ours = (filter, workers) => [program, filter, '--nocapture', `--test-threads=${workers}`];

/** @param {string} filter @param {number} workers */
const theirs = (filter, workers) => [
  process.execPath,
  ...['node_modules/@playwright/test/cli.js', 'test', '-c', 'benches/speed', '--reporter=dot'],
  ...[`--output=${folder}/playwright`, `--workers=${workers}`, '-g', filter],
];

/** @param {string} filter @param {number} workers */
const both = (filter, workers) => [ours(filter, workers), theirs(filter, workers)];

const NEXTEST = 'cargo nextest run --workspace --test speed --test-threads 2 todo'.split(' ');
const STEPS = { click: 'click, ms', fill: 'fill, ms', text: 'text assertion, ms' };

/** @type {{ name: string, commands: string[][], figures: Record<string, string>, elements?: number, serve?: () => Promise<string> }[]} */
const JOBS = [
  {
    name: '30 tests, one worker',
    commands: both('todo', 1),
    figures: { wall: 'wall, s', cpu: 'CPU, s' },
  },
  {
    name: '30 tests, two workers',
    commands: both('todo', 2),
    figures: { memory: 'peak memory, MB' },
  },
  {
    name: '30 tests, two workers, nextest',
    commands: [NEXTEST, theirs('todo', 2)],
    figures: { wall: 'wall, s' },
  },
  { name: 'One test, cold', commands: both('cold_start', 1), figures: { wall: 'wall, s' } },
  { name: 'Still page', commands: both('steps', 1), figures: STEPS },
  {
    name: 'Element appears',
    commands: both('appearing', 1),
    figures: { appearing: 'until clicked, ms' },
  },
  { name: '5,000 elements', commands: both('steps', 1), figures: STEPS, elements: 5000 },
  { name: '50,000 elements', commands: both('steps', 1), figures: STEPS, elements: 50_000 },
  {
    name: 'Streamlit',
    commands: both('socket_app', 1),
    figures: {
      first_click: 'first click, ms',
      click: 'later click, ms',
      first_absence: 'first check of absence, ms',
      absence: 'later check of absence, ms',
    },
    serve: serveStreamlit,
  },
];

console.log('| Job | Mendwright | Playwright | Ratio |\n|---|---|---|---|');
const hasMemory = new Set();
for (const { name, commands, figures, elements, serve } of JOBS) {
  if (wanted.length && !wanted.some(word => name.includes(word))) continue;
  const env = {
    ...process.env,
    MENDWRIGHT_BASE_URL: await (serve?.() ?? address),
    ELEMENTS: String(elements ?? 0),
  };
  // A first run of ours leaves the memory that a user would have committed.
  const subject = `${commands[1].at(-1)} ${elements}`;
  if (!hasMemory.has(subject)) await measure(commands[0], env, false);
  hasMemory.add(subject);
  /** @type {Record<string, number>[][]} */
  const results = [[], []];
  for (let round = 0; round < Number(rounds); round++)
    for (const side of round % 2 ? [1, 0] : [0, 1])
      results[side].push(await measure(commands[side], env, 'memory' in figures));
  for (const [figure, label] of Object.entries(figures)) {
    const [mine, peer] = results.map(runs => median(runs.map(run => run[figure])));
    const [left, right] = [mine, peer].map(value => Number(value.toPrecision(3)));
    console.log(`| ${name}: ${label} | ${left} | ${right} | ${(mine / peer).toFixed(2)} |`);
  }
}
