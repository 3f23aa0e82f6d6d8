// The report's tables. A long table shows only its first rows until the reader asks for the rest.

import { make, withAttributes } from './elements.js';

/** @typedef {import('./elements.js').Child} Child */

const FIRST_ROWS = 15;
/** A cell with a longer text keeps some width in a narrow table. */
const LONGEST_SHORT_TEXT = 24;

/** @type {(a: string | number | null, b: string | number | null) => number} */
const compareValues = (a, b) =>
  typeof a === 'string' || typeof b === 'string'
    ? String(a ?? '').localeCompare(String(b ?? ''), 'en', { numeric: true })
    : (a ?? -1) - (b ?? -1);

/**
 * Creates a table.
 * @param {string} name The table's accessible name.
 * @param {string[]} headings A leading `#` marks a column of numbers, and is not shown.
 * @param {Child[][]} rows
 * @param {(string | number | null)[][]} [values] The values that the rows show. With these, a click
 *   on a heading sorts the table by its column.
 */
export function table(name, headings, rows, values) {
  const kinds = headings.map(heading => (heading.startsWith('#') ? '.number' : ''));
  /** @type {(cell: Child, column: number) => HTMLElement} */
  const cellOf = (cell, column) => {
    const isLong = typeof cell === 'string' && cell.length > LONGEST_SHORT_TEXT;
    return make(`td${isLong ? '.words' : kinds[column]}`, cell);
  };
  const order = rows.map((_, index) => index);
  const body = make('tbody');
  const more = make('button.more', `Show all ${rows.length}`);
  more.hidden = rows.length <= FIRST_ROWS;
  const showRows = () => {
    body.replaceChildren();
    for (const index of more.hidden ? order : order.slice(0, FIRST_ROWS))
      body.append(make('tr', rows[index].map(cellOf)));
  };
  more.onclick = () => {
    more.hidden = true;
    showRows();
  };
  const head = headings.map((heading, column) => {
    const label = heading.replace(/^#/, '');
    const cell = make(`th${kinds[column]}`, values ? make('button', label) : label);
    if (values) cell.onclick = () => sortBy(values, column);
    return cell;
  });
  /** @type {(values: (string | number | null)[][], column: number) => void} */
  const sortBy = (values, column) => {
    const present = head[column].ariaSort;
    const isDescending = present ? present === 'ascending' : kinds[column] !== '';
    for (const cell of head) cell.ariaSort = null;
    head[column].ariaSort = isDescending ? 'descending' : 'ascending';
    order.sort(
      (a, b) => compareValues(values[a][column], values[b][column]) * (isDescending ? -1 : 1),
    );
    showRows();
  };
  showRows();
  const whole = make('table', make('thead', make('tr', head)), body);
  return make('div.card', withAttributes(whole, { 'aria-label': name }), more);
}
