// Builds elements. Strings become text nodes and nothing else, which keeps a page's text as text.

/** @typedef {Node | string | null | undefined | false} Child */

/** Long tables show this many rows at first. */
const FIRST_ROWS = 15;
const SIGNS = { failed: '✕', flaky: '↻', healed: '✚', passed: '✓' };

/**
 * @param {string} kind A tag, and any classes after dots.
 * @param {(Child | Child[])[]} children
 */
export function make(kind, ...children) {
  const [tag, ...classes] = kind.split('.');
  const element = document.createElement(tag);
  element.classList.add(...classes);
  for (const child of children.flat()) if (child) element.append(child);
  return element;
}

/**
 * @param {HTMLElement} element
 * @param {Record<string, string>} attributes
 */
export function having(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

/**
 * @param {HTMLElement} element
 * @param {Partial<CSSStyleDeclaration>} style
 */
export function styled(element, style) {
  Object.assign(element.style, style);
  return element;
}

/** @param {string} id */
export const part = id => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {import('./data.js').Status} status */
export const sign = status =>
  having(make(`span.sign.${status}`, SIGNS[status]), { role: 'img', 'aria-label': status });

/** @param {number} milliseconds */
export function duration(milliseconds) {
  if (milliseconds < 1000) return `${milliseconds} ms`;
  if (milliseconds < 60_000) return `${(milliseconds / 1000).toFixed(1)} s`;
  return `${Math.floor(milliseconds / 60_000)} min ${Math.floor((milliseconds % 60_000) / 1000)} s`;
}

/**
 * One failure in thousands is not 100%, nor 0%.
 * @param {number} share
 */
export function percent(share) {
  if (share <= 0 || share >= 1) return `${share * 100}%`;
  return `${Number(Math.min(99.9, Math.max(0.1, share * 100)).toFixed(1))}%`;
}

/**
 * @param {number} count
 * @param {string} thing
 */
export const counted = (count, thing) =>
  `${count.toLocaleString('en')} ${thing}${count === 1 ? '' : 's'}`;

/** @param {Child[]} facts */
export const facts = (...facts) => make('p.quiet', facts.filter(Boolean).join(' · '));

/**
 * @param {string} name
 * @param {string[]} headings One that starts with # is over numbers.
 * @param {Child[][]} rows
 */
export function table(name, headings, rows) {
  const kinds = headings.map(heading => (heading.startsWith('#') ? '.number' : ''));
  /** @param {Child[]} row */
  const line = row =>
    make(
      'tr',
      row.map((cell, at) => make(`td${kinds[at]}`, cell)),
    );
  const head = headings.map((heading, at) => make(`th${kinds[at]}`, heading.replace(/^#/, '')));
  const body = make('tbody', rows.slice(0, FIRST_ROWS).map(line));
  const more = make('button.more', `Show all ${rows.length}`);
  more.onclick = () => {
    for (const row of rows.slice(FIRST_ROWS)) body.append(line(row));
    more.remove();
  };
  const whole = make('table', make('thead', make('tr', head)), body);
  return make('div.card', having(whole, { 'aria-label': name }), rows.length > FIRST_ROWS && more);
}

/**
 * @param {string} title
 * @param {(Child | Child[])[]} children
 */
export const section = (title, ...children) =>
  having(make('section', make('h3', title), ...children), { 'aria-label': title });
