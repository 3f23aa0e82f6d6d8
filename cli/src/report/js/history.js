// The report's History view: the tables of `cargo mendwright stats`, and charts of the recent runs.

import { addressOfTest, linkTo } from './address.js';
import { historyTables, run, titleOf } from './data.js';
import {
  counted,
  duration,
  factsLine,
  withAttributes,
  make,
  percent,
  section,
  withStyle,
} from './elements.js';
import { table } from './tables.js';

/** @typedef {import('./data.js').Table} Table */
/** @typedef {Record<string, string | number | null>} Row */

const CODE_COLUMNS = ['locator', 'steadier', 'page'];
/** The rates that are shown as tiles at the top, each with the words that follow its percentage. */
const RATES = {
  success_rate: 'of tests did not fail',
  flake_rate: 'of tests passed only on a retry',
  heal_rate: 'of steps with a locator were healed',
  recovery_rate: 'of steps that needed help got through',
};

/** The index of each test of this report, by the name that the history has for it. */
const indexesByTitle = new Map(run.tests.map((test, index) => [titleOf(test), index]));

/** A chart labels at most this many of its runs. */
const MOST_RUN_LABELS = 4;

/**
 * Turns a column's name in SQL into a heading.
 * @param {string} column
 */
const headingOf = column =>
  column
    .replace(/_ms$|(?<=reliability)_rate/, '')
    .replace(/_utc$/, ' (UTC)')
    .replaceAll('_', ' ')
    .replace(/^./, letter => letter.toUpperCase());

/**
 * Formats a value. The column's name shows whether a number is a duration or a rate.
 * @param {string} column
 * @param {Row[string]} value
 */
function cellOf(column, value) {
  if (value === null) return '–';
  const testIndex = column === 'test' ? indexesByTitle.get(String(value)) : undefined;
  if (testIndex !== undefined) return linkTo(addressOfTest(testIndex), String(value));
  if (column === 'at')
    return linkTo({ search: String(value) }, make('code.unbroken', String(value)));
  if (column === 'failure') return make('span.badge.failed', String(value));
  if (column.endsWith('_utc') || column === 'run') return make('span.unbroken', String(value));
  if (typeof value === 'string') return CODE_COLUMNS.includes(column) ? make('code', value) : value;
  if (column.endsWith('_ms')) return duration(value);
  return column.endsWith('_rate') ? percent(value) : value.toLocaleString('en');
}

/**
 * Returns a table's rows as objects whose keys are the column names.
 * @type {(figures: Table | undefined) => Row[]}
 */
const rowsOf = figures =>
  figures?.rows.map(row =>
    Object.fromEntries(row.map((cell, at) => [figures.columns[at], cell])),
  ) ?? [];

/**
 * Creates a bar chart with one bar for each run, in which the values of `columns` are stacked. The
 * table of runs shows the same numbers as text.
 * @param {string} title
 * @param {Row[]} runs The oldest first.
 * @param {string[]} columns
 */
function chart(title, runs, columns) {
  const totals = runs.map(row => columns.reduce((sum, column) => sum + Number(row[column]), 0));
  const most = totals.reduce((most, total) => Math.max(most, total), 0);
  const bars = runs.map(row => {
    const present = columns.filter(column => row[column]);
    const parts = present.map(column =>
      withStyle(make(`span.${columns.length > 1 ? column : 'plain'}`), {
        height: `${(Number(row[column]) / most) * 100}%`,
      }),
    );
    const values = present.map(column => `${headingOf(column)}: ${cellOf(column, row[column])}`);
    return withAttributes(make('div', parts), {
      title: [`Run ${row.run}`, `${row.started_utc} UTC`, ...values].join('\n'),
    });
  });
  // The labels are counted from the latest run, so that this always has one.
  const gap = Math.ceil(runs.length / MOST_RUN_LABELS);
  const labels = runs.map((row, at) => {
    const hasLabel = (runs.length - 1 - at) % gap === 0 && at >= gap - 1;
    const label = hasLabel && String(row.started_utc).slice(5).replace(' ', '\n');
    return make(gap > 1 ? 'span.last' : 'span', label);
  });
  const legend = columns.map(column =>
    make('span', make(`span.toned.${column}`, '■'), ` ${column} `),
  );
  return make(
    'figure.card.padded',
    make(
      'figcaption',
      make('b', title),
      make('span.quiet', ` up to ${cellOf(columns[0], most)} a run`),
    ),
    withAttributes(make('div.bars', bars), { role: 'img', 'aria-label': `${title} in each run` }),
    make('div.run-labels', labels),
    columns.length > 1 && make('p.quiet', legend),
  );
}

/** @param {Table} figures */
function figureTable({ title, columns, rows }) {
  const headings = columns.map(
    (column, at) => (rows.some(row => typeof row[at] === 'number') ? '#' : '') + headingOf(column),
  );
  const cells = rows.map(row => row.map((value, at) => cellOf(columns[at], value)));
  return section(title, table(title, headings, cells, rows));
}

export function historyView() {
  const tables = historyTables();
  /** @param {string} key */
  const rows = key => rowsOf(tables.find(figures => figures.key === key));
  const [results] = rows('results');
  const runs = rows('runs').reverse();
  if (!results) return make('p.notice', 'The history could not be read when this report was made.');
  const tiles = Object.entries(RATES).map(([column, meaning]) =>
    make(
      'div.card.padded',
      headingOf(column),
      make('b', cellOf(column, results[column])),
      factsLine(meaning),
    ),
  );
  return make(
    'div',
    make('h2', 'History'),
    factsLine(counted(Number(results.runs), 'run'), counted(Number(results.tests), 'result')),
    make('div.tiles', tiles),
    make(
      'div.charts',
      chart('Tests', runs, ['passed', 'healed', 'flaky', 'failed']),
      chart('Trouble', runs, ['healed', 'flaky', 'failed']),
      chart('Time in tests', runs, ['total_ms']),
      runs.some(row => row.model_calls) && chart('Model calls', runs, ['model_calls']),
    ),
    tables.filter(({ key, rows }) => key !== 'results' && rows.length).map(figureTable),
  );
}
