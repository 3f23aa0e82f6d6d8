// The speed benchmark, which `scripts/bench` starts. Runs each job alternately in Mendwright and in
// Playwright Test, and prints a table of medians and their ratios.
//
// Arguments: the executable of Mendwright's tests, a folder to write in, the number of rounds, and
// optionally words that select jobs by name.
import { measure, median } from './measure.js';
import { address } from './server.js';
import { serveStreamlit } from './streamlit.js';

const [program, folder, rounds, ...wanted] = process.argv.slice(2);

/** @param {string} filter @param {number} workers */
const mendwrightCommand = (filter, workers) => [
  program,
  filter,
  '--nocapture',
  `--test-threads=${workers}`,
];

/** @param {string} filter @param {number} workers */
const playwrightCommand = (filter, workers) => [
  process.execPath,
  ...[
    'scripts/node/node_modules/@playwright/test/cli.js',
    'test',
    '-c',
    'benches/speed',
    '--reporter=dot',
  ],
  ...[`--output=${folder}/playwright`, `--workers=${workers}`, '-g', filter],
];

/** @param {string} filter @param {number} workers */
const bothCommands = (filter, workers) => [
  mendwrightCommand(filter, workers),
  playwrightCommand(filter, workers),
];

const NEXTEST = 'cargo nextest run --workspace --test speed --test-threads 2 todo'.split(' ');
const STEPS = {
  click: 'click, ms',
  fill: 'fill, ms',
  text: 'text assertion, ms',
  by_role: 'click by role, ms',
  by_text: 'click by text, ms',
  by_label: 'fill by label, ms',
};

/**
 * @typedef {object} Job
 * @property {string} name
 * @property {string[][]} commands The command for Mendwright, and the one for Playwright.
 * @property {Record<string, string>} figures The measurements to print, with their labels.
 * @property {number} [elements] How many extra elements the page has.
 * @property {() => Promise<string>} [serve] Starts another app to test, and returns its URL.
 */

/** @type {Job[]} */
const JOBS = [
  {
    name: '30 tests, one worker',
    commands: bothCommands('todo', 1),
    figures: { wall: 'wall, s', cpu: 'CPU, s' },
  },
  {
    name: '30 tests, with Mendwright without a trace in place of Playwright',
    commands: [
      mendwrightCommand('todo', 1),
      ['env', 'MENDWRIGHT_TRACE=never', ...mendwrightCommand('todo', 1)],
    ],
    figures: { wall: 'wall, s', cpu: 'CPU, s' },
  },
  {
    name: '30 tests, a trace of every step',
    commands: [
      ['env', 'MENDWRIGHT_TRACE=always', ...mendwrightCommand('todo', 1)],
      [...playwrightCommand('todo', 1), '--trace=on'],
    ],
    figures: { wall: 'wall, s', cpu: 'CPU, s' },
  },
  {
    // Playwright cannot drive a stock Firefox, so its side still runs in Chromium.
    name: '30 tests, one worker, Mendwright in Firefox',
    commands: [
      ['env', 'MENDWRIGHT_ENGINE=firefox', ...mendwrightCommand('todo', 1)],
      playwrightCommand('todo', 1),
    ],
    figures: { wall: 'wall, s', cpu: 'CPU, s' },
  },
  {
    name: '30 tests, two workers',
    commands: bothCommands('todo', 2),
    figures: { memory: 'peak memory, MB' },
  },
  {
    name: '30 tests, two workers, nextest',
    commands: [NEXTEST, playwrightCommand('todo', 2)],
    figures: { wall: 'wall, s' },
  },
  { name: 'One test, cold', commands: bothCommands('cold_start', 1), figures: { wall: 'wall, s' } },
  { name: 'Still page', commands: bothCommands('steps', 1), figures: STEPS },
  {
    name: 'Element appears',
    commands: bothCommands('appearing', 1),
    figures: { appearing: 'until clicked, ms' },
  },
  { name: '5,000 elements', commands: bothCommands('steps', 1), figures: STEPS, elements: 5000 },
  { name: '50,000 elements', commands: bothCommands('steps', 1), figures: STEPS, elements: 50_000 },
  {
    name: 'Streamlit',
    commands: bothCommands('socket_app', 1),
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
const warmedUp = new Set();
for (const { name, commands, figures, elements, serve } of JOBS) {
  if (wanted.length && !wanted.some(word => name.includes(word))) continue;
  const env = {
    ...process.env,
    MENDWRIGHT_BASE_URL: await (serve?.() ?? address),
    ELEMENTS: String(elements ?? 0),
  };
  // Run Mendwright once before measuring. That writes the files of remembered elements, which a
  // user would have committed.
  const subject = `${commands[1].at(-1)} ${elements}`;
  if (!warmedUp.has(subject)) await measure(commands[0], env, false);
  warmedUp.add(subject);
  /** @type {Record<string, number>[][]} */
  const results = [[], []];
  for (let round = 0; round < Number(rounds); round++)
    for (const side of round % 2 ? [1, 0] : [0, 1])
      results[side].push(await measure(commands[side], env, 'memory' in figures));
  for (const [figure, label] of Object.entries(figures)) {
    const [mendwright, playwright] = results.map(runs => median(runs.map(run => run[figure])));
    const [left, right] = [mendwright, playwright].map(value => Number(value.toPrecision(3)));
    console.log(
      `| ${name}: ${label} | ${left} | ${right} | ${(mendwright / playwright).toFixed(2)} |`,
    );
  }
}
