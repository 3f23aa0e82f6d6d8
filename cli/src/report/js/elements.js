// Helpers that build the report's DOM elements and format numbers. A string always becomes a text
// node and is never parsed as HTML, so text from a tested page cannot inject markup.

/** @typedef {Node | string | null | undefined | false} Child */

const STATUS_ICONS = { failed: '✕', flaky: '↻', healed: '✚', skipped: '–', passed: '✓' };

/**
 * Creates an element. Children that are empty, null or false are skipped.
 * @param {string} kind A tag name, followed by any classes, as in `div.card.padded`.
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
export function withAttributes(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

/**
 * @param {HTMLElement} element
 * @param {Partial<CSSStyleDeclaration>} style
 */
export function withStyle(element, style) {
  Object.assign(element.style, style);
  return element;
}

/** @param {string} id */
export const byId = id => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {import('./data.js').Status} status */
export const statusIcon = status =>
  withAttributes(make(`span.sign.${status}`, STATUS_ICONS[status]), {
    role: 'img',
    'aria-label': status,
  });

/** @param {number} milliseconds */
export function duration(milliseconds) {
  if (milliseconds < 1000) return `${milliseconds} ms`;
  if (milliseconds < 60_000) return `${(milliseconds / 1000).toFixed(1)} s`;
  return `${Math.floor(milliseconds / 60_000)} min ${Math.floor((milliseconds % 60_000) / 1000)} s`;
}

/**
 * Formats a fraction as a percentage. Only exactly 0 and 1 are shown as 0% and 100%, so that
 * rounding does not hide one failure in thousands.
 * @param {number} share
 */
export function percent(share) {
  if (share <= 0 || share >= 1) return `${share * 100}%`;
  return `${Number(Math.min(99.9, Math.max(0.1, share * 100)).toFixed(1))}%`;
}
/** Returns a count with its noun, such as "1 test" or "2 tests". */

/**
 * @param {number} count
 * @param {string} thing
 */
export const counted = (count, thing) =>
  `${count.toLocaleString('en')} ${thing}${count === 1 ? '' : 's'}`;

/**
 * Creates a muted line that lists the given facts, without the empty ones.
 * @param {Child[]} facts
 */
export const factsLine = (...facts) => make('p.quiet', facts.filter(Boolean).join(' · '));

/**
 * @param {string} label
 * @param {() => void} onClick
 */
export function button(label, onClick) {
  const element = /** @type {HTMLButtonElement} */ (make('button.button', label));
  element.onclick = onClick;
  return element;
}

/** @param {number} time In milliseconds since 1970. */
export const dateAndTime = time =>
  new Date(time).toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'short' });

/**
 * @param {string} title
 * @param {(Child | Child[])[]} children
 */
export const section = (title, ...children) =>
  withAttributes(make('section', make('h3', title), ...children), { 'aria-label': title });
