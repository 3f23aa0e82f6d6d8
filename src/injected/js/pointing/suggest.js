// Writes the locator for an element that a person points at, in the recorder, the picker or a page
// of the report. Each locator is parsed again and tried, so the code that is shown matches the
// element and no other.
//
// This is done in the page, and not in Rust, because a click may remove its element before Rust
// could look at it, and because no Rust runs in the report.

import { closestWidget, isField } from '../dom/controls.js';
import { isContentElement, normalise } from '../dom/text.js';
import {
  closestRendered,
  descendantsOf,
  matchesSelector,
  parentOf,
  renderedParentOf,
  tagOf,
} from '../dom/tree.js';
import { locateAll, newSearch } from '../locators/locate.js';
import { Obstacle } from '../runtime/obstacle.js';
import { parseLocator } from './parse-locator.js';
import { rustLiteral } from './rust-literal.js';
import {
  COSTS,
  cssCall,
  isChangingText,
  isUsableText,
  simpleLocatorsOf,
} from './simple-locators.js';

/** @typedef {import('./simple-locators.js').CostedLocator} CostedLocator */

export const REPEATED_PART_SELECTOR =
  'tr, li, article, [role=row], [role=listitem], [role=option], [role=treeitem]';

/** What it costs to look for the element within its row, or within another ancestor. */
const ROW_COST = 8;
const ANCESTOR_COST = 9;
/** A locator that picks one of several matches by its position is the last resort but one. */
const POSITION_COST = 45;
const MOST_SCOPES = 4;
const MOST_LOCATORS_TRIED = 150;

/**
 * Returns the element that a person means when the mouse is over `hit`: the link or the control
 * around it, or the whole icon of which it is a part.
 * @param {Element} hit
 */
export const pointedElementAt = hit =>
  closestWidget(hit) ??
  closestRendered(
    hit,
    it => !(it instanceof SVGElement) || !it.ownerSVGElement || tagOf(it) === 'text',
  ) ??
  hit;

/**
 * Whether the element is one of several of the same kind, as a row or a card is.
 * @param {Element} element
 */
function isRepeatedItem(element) {
  if (matchesSelector(element, REPEATED_PART_SELECTOR)) return true;
  const kind = element.classList[0];
  const isAlike = (/** @type {Element | null} */ other) =>
    other !== null && tagOf(other) === tagOf(element) && other.classList[0] === kind;
  const isCell = matchesSelector(element, 'td, th, span');
  return !isCell && [element.previousElementSibling, element.nextElementSibling].some(isAlike);
}

/**
 * Returns locators for `row`, each of which picks it by one of its texts.
 * @type {(row: Element, avoided: Element | undefined) => CostedLocator[]}
 */
const rowLocatorsOf = (row, avoided) => {
  const holders = [row, ...descendantsOf(row).slice(0, 100)].filter(
    it =>
      isContentElement(it) &&
      !isField(it) &&
      !avoided?.contains(it) &&
      !it.closest('button, select'),
  );
  const ownTexts = holders.flatMap(holder =>
    Array.from(holder.childNodes, node => (node instanceof Text ? normalise(node.data) : '')),
  );
  const texts = ownTexts.filter(text => isUsableText(text) && !isChangingText(text));
  const kinds = simpleLocatorsOf(row, false).filter(it => it.cost >= COSTS.testId);
  const anyRow =
    kinds.find(it => it.cost === COSTS.role) ??
    kinds.sort((a, b) => a.cost - b.cost).find(it => it.cost !== COSTS.id);
  return texts.slice(0, MOST_SCOPES).flatMap((text, place) => {
    const cost = ROW_COST + place + (/\p{L}/u.test(text) ? 0 : MOST_SCOPES);
    const exactly = `page.get_by_text(${rustLiteral(text)}).exact()`;
    return [
      { code: `${anyRow?.code}.filter(${rustLiteral(text)})`, cost },
      { code: `${anyRow?.code}.filter(${exactly})`, cost: cost + 0.5 },
    ];
  });
};

/**
 * Returns locators for the ancestors within which the element can be looked for.
 * @type {(element: Element, mayUseText: boolean) => CostedLocator[]}
 */
const scopesOf = (element, mayUseText) => {
  /** @type {CostedLocator[]} */
  const scopes = [];
  let [rowCount, namedCount] = [0, 0];
  for (let outer = parentOf(element); outer && outer !== document.body; outer = parentOf(outer)) {
    if (rowCount < 2 && isRepeatedItem(outer)) {
      const ofRow = rowLocatorsOf(outer, mayUseText ? undefined : element);
      scopes.push(...ofRow.map(({ code, cost }) => ({ code, cost: cost + rowCount * 4 })));
      if (ofRow.length) rowCount++;
    }
    const [best] = simpleLocatorsOf(outer, false).sort((a, b) => a.cost - b.cost);
    if (namedCount < MOST_SCOPES && best.cost <= COSTS.role)
      scopes.push({ code: best.code, cost: ANCESTOR_COST + namedCount++ + best.cost / 2 });
  }
  return scopes;
};

/**
 * Returns a locator that is a path of tags and positions, and so has no text of the page.
 * @param {Element} element
 */
export function pathLocatorOf(element) {
  const links = [];
  for (let at = /** @type {Element | null} */ (element); at; at = parentOf(at)) {
    const tag = tagOf(at);
    const alike = Array.from(at.parentNode?.children ?? []).filter(it => tagOf(it) === tag);
    links.unshift(
      CSS.escape(tag) + (alike.length > 1 ? `:nth-of-type(${alike.indexOf(at) + 1})` : ''),
    );
    if (at === document.body) break;
  }
  const path = cssCall(links.join(' > '));
  const matches = matchesOfCode(path);
  return matches.length > 1 ? `${path}.nth(${matches.indexOf(element)})` : path;
}

/**
 * Returns the elements of this document that a locator without frames matches.
 * @type {(code: string, search?: import('../locators/css.js').Search) => Element[]}
 */
export const matchesOfCode = (code, search) => {
  try {
    return locateAll({ parts: parseLocator(code)[0], aliases: [] }, search);
  } catch (error) {
    if (error instanceof Obstacle) return [];
    throw error;
  }
};

/**
 * Returns the best locators that match the element and no other, as Rust code without `page.`.
 * @param {Element} element
 * @param {boolean} mayUseText If false, no locator depends on the element's own text.
 * @param {number} count How many locators are wanted.
 * @returns {CostedLocator[]}
 */
export function rankLocators(element, mayUseText, count) {
  const own = simpleLocatorsOf(element, mayUseText);
  const scopes = scopesOf(element, mayUseText);
  // Within a row, a class or a bare role is unique only while the list has no other row.
  const isInRow = closestRendered(renderedParentOf(element), it =>
    matchesSelector(it, REPEATED_PART_SELECTOR),
  );
  const alone = own.map(it =>
    isInRow && it.cost > COSTS.address ? { ...it, cost: it.cost + 20 } : it,
  );
  const asRow = mayUseText && isRepeatedItem(element) ? rowLocatorsOf(element, undefined) : [];
  const scoped = scopes.flatMap(scope =>
    own.map(it => ({ code: `${scope.code}.${it.code}`, cost: scope.cost + it.cost })),
  );
  const search = newSearch();
  const [{ code: best, cost: bestCost }] = own.toSorted((a, b) => a.cost - b.cost);
  const position = matchesOfCode(best, search).indexOf(element);
  const byPosition = {
    code: best + (position ? `.nth(${position})` : '.first()'),
    cost: bestCost + POSITION_COST,
  };
  const candidates = [...alone, ...asRow, ...scoped].sort((a, b) => a.cost - b.cost);
  const tried = [
    ...candidates.slice(0, MOST_LOCATORS_TRIED),
    ...(position < 0 ? [] : [byPosition]),
  ];
  const unique = [];
  for (const locator of tried.sort((a, b) => a.cost - b.cost)) {
    const matches = matchesOfCode(locator.code, search);
    if (matches.length === 1 && matches[0] === element) unique.push(locator);
    if (unique.length === count) return unique;
  }
  return [...unique, { code: pathLocatorOf(element), cost: Infinity }];
}

/**
 * Returns the code of the locators that `rankLocators` finds.
 * @type {(element: Element, options?: { mayUseText?: boolean, count?: number }) => string[]}
 */
export const suggestLocators = (element, { mayUseText = true, count = 1 } = {}) =>
  rankLocators(element, mayUseText, count).map(({ code }) => code);

/**
 * Returns the calls that lead into a frame.
 * @param {Element} frame
 */
export function suggestFrameLocator(frame) {
  const [code] = suggestLocators(frame, { mayUseText: false });
  const isOneSelector = code.startsWith('locator(') && parseLocator(code)[0].length === 1;
  return isOneSelector ? `frame_${code}` : `${code}.content_frame()`;
}
