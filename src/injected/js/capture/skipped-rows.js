// Speeds up the capture of a page with long lists. To repair a broken locator, Rust searches a
// capture (a copy of the page) for the element that the locator found in an earlier run. This file
// finds the rows that cannot contain that element, so that the capture can skip them.
import { matchesSelector, parentOf, shadowRoots } from '../dom/tree.js';

const ROW_SELECTOR = 'tr, li, article, [role=row], [role=listitem]';
/** No row is skipped in a list with fewer rows than this. */
const SHORTEST_LONG_LIST = 30;
/**
 * Rust recognises an element partly by the rows around it, so this many rows are kept on each side
 * of a row that may contain the element.
 */
const ROWS_ON_EACH_SIDE = 6;
/**
 * A row with fewer characters than this besides its heading is only a title for the rows after it.
 * Must agree with the limit in `src/heal/fingerprint/classify.rs`.
 */
const LEAST_BESIDES_HEADING = 30;

/** @param {string} text */
const lettersAndDigitsOf = text =>
  text
    .normalize('NFKC')
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]/gu, '');

/**
 * Whether the row holds little but a heading, which then applies to the rows after it.
 * @param {Element} row
 */
function isTitleOfLaterRows(row) {
  const heading = row.querySelector('h1, h2, h3, h4, h5, h6, [role=heading], summary, legend');
  return (
    heading !== null && row.textContent.length < heading.textContent.length + LEAST_BESIDES_HEADING
  );
}

/**
 * Returns the rows of long lists that neither contain `text` nor are near a row that does, with all
 * their descendants. Some such rows are never returned: the first rows of a list, a row that is a
 * title for later rows, and a row that is or holds an `aria-current` element or holds an `<h1>`.
 * Returns nothing if the page has a shadow root.
 * @param {Element[]} elements The whole document, parents first.
 * @param {string} text A text from the row that the element was in. Only its letters and digits
 *   are compared, and case is ignored.
 * @param {Element[]} needed Elements whose rows must stay.
 */
export function elementsOfRowsWithout(elements, text, needed) {
  /** @type {Set<Element>} */
  const skipped = new Set();
  const wanted = lettersAndDigitsOf(text);
  // With a shadow root on the page, no row is skipped: `textContent` leaves out the text of shadow
  // roots, so any row might contain `text`.
  if (shadowRoots().length) return skipped;
  const lists = Map.groupBy(document.querySelectorAll(ROW_SELECTOR), parentOf);
  for (const rows of [...lists.values()].filter(rows => rows.length >= SHORTEST_LONG_LIST)) {
    const hasText = rows.map(row => lettersAndDigitsOf(row.textContent).includes(wanted));
    rows.forEach((row, index) => {
      const near = hasText.slice(
        Math.max(index - ROWS_ON_EACH_SIDE, 0),
        index + ROWS_ON_EACH_SIDE + 1,
      );
      const isNeeded =
        index < ROWS_ON_EACH_SIDE ||
        near.includes(true) ||
        isTitleOfLaterRows(row) ||
        needed.some(element => row.contains(element)) ||
        matchesSelector(row, '[aria-current], :has(h1, [aria-current])');
      if (!isNeeded) skipped.add(row);
    });
  }
  for (const element of skipped.size ? elements : []) {
    const parent = parentOf(element);
    if (parent && skipped.has(parent)) skipped.add(element);
  }
  return skipped;
}
