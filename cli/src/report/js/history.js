// The figures of `cargo mendwright stats`, and their trends over the runs.

import { STATUSES, historyTables } from './data.js';
import {
  counted,
  duration,
  facts,
  having,
  make,
  percent,
  section,
  styled,
  table,
} from './elements.js';

/** @typedef {import('./data.js').Table} Table */
/** @typedef {Record<string, string | number | null>} Row */

const CODE_COLUMNS = ['locator', 'steadier', 'page'];
const RATES = {
  success_rate: 'of tests did not fail',
  flake_rate: 'of tests passed only on a retry',
  heal_rate: 'of steps with a locator were healed',
  recovery_rate: 'of steps that needed help got through',
};

/** @param {string} column */
const headingOf = column =>
  column
    .replace(/_ms$|(?<=reliability)_rate/, '')
    .replaceAll('_', ' ')
    .replace(/^./, letter => letter.toUpperCase());

/**
 * @param {string} column
 * @param {Row[string]} value
 */
function cellOf(column, value) {
  if (value === null) return '–';
  if (column === 'at') return make('code.unbroken', String(value));
  if (typeof value === 'string') return CODE_COLUMNS.includes(column) ? make('code', value) : value;
  if (column.endsWith('_ms')) return duration(value);
  return column.endsWith('_rate') ? percent(value) : value.toLocaleString('en');
}

/** @type {(figures: Table | undefined) => Row[]} */
const rowsOf = figures =>
  figures?.rows.map(row =>
    Object.fromEntries(row.map((cell, at) => [figures.columns[at], cell])),
  ) ?? [];

/**
 * A bar for each run, with a part for each column. The table of runs has the same figures.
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
      styled(make(`span.${columns.length > 1 ? column : 'plain'}`), {
        height: `${(Number(row[column]) / most) * 100}%`,
      }),
    );
    const told = present.map(column => `${headingOf(column)}: ${cellOf(column, row[column])}`);
    return having(make('div', parts), { title: [`${row.started_utc} UTC`, ...told].join('\n') });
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
    having(make('div.bars', bars), { role: 'img', 'aria-label': `${title} in each run` }),
    columns.length > 1 ? make('p.quiet', legend) : facts('oldest to latest'),
  );
}

/** @param {Table} figures */
function figureTable({ title, columns, rows }) {
  const headings = columns.map(
    (column, at) => (rows.some(row => typeof row[at] === 'number') ? '#' : '') + headingOf(column),
  );
  const cells = rows.map(row => row.map((value, at) => cellOf(columns[at], value)));
  return section(title, table(title, headings, cells));
}

export function historyView() {
  const tables = historyTables();
  /** @param {string} key */
  const rows = key => rowsOf(tables.find(figures => figures.key === key));
  const [[results], runs] = [rows('results'), rows('runs').reverse()];
  if (!results) return make('p.notice', 'The history could not be read when this report was made.');
  const tiles = Object.entries(RATES).map(([column, meaning]) =>
    make(
      'div.card.padded',
      headingOf(column),
      make('b', cellOf(column, results[column])),
      facts(meaning),
    ),
  );
  return make(
    'div',
    make('h2', 'History'),
    facts(counted(Number(results.runs), 'run'), counted(Number(results.tests), 'result')),
    make('div.tiles', tiles),
    make(
      'div.charts',
      chart('Tests', runs, STATUSES.toReversed()),
      chart('Trouble', runs, ['healed', 'flaky', 'failed']),
      chart('Time in tests', runs, ['total_ms']),
      runs.some(row => row.model_calls) && chart('Model calls', runs, ['model_calls']),
    ),
    tables.filter(({ key, rows }) => key !== 'results' && rows.length).map(figureTable),
  );
}
