// Makes a capture: a copy of the document as plain data, without what has been typed into fields.
// Rust uses captures to remember the elements that a test has used, and to heal a locator that has
// stopped matching by finding the remembered element again.
//
// To remember an element is to save a description of it. To heal a locator is to repair it after
// the page has changed. A "check of absence" is an assertion that an element is hidden or gone. In
// the arguments, `node` is the index of an element in the latest capture.
import { labelTextsOf, nameOf } from '../aria/names.js';
import { roleOf } from '../aria/roles.js';
import { isCheckboxOrRadio, isDisabled, isField } from '../dom/controls.js';
import { isContentElement, isInputButton, normalise, textOf, truncate } from '../dom/text.js';
import {
  closest,
  descendantsOf,
  hasOnlyText,
  matchesSelector,
  parentOf,
  shadowDepthOf,
  tagOf,
} from '../dom/tree.js';
import { clickableElementsOf, elementAt } from '../input/hit-testing.js';
import {
  getTestIdAttributes,
  locate,
  locateAll,
  locatorsUsedFor,
  newSearch,
  noteVerified,
  pins,
  setPin,
} from '../locators/locate.js';
import { isInteractive, ownTextOf } from '../read/document-state.js';
import { isMasked } from '../read/privacy.js';
import { usageError } from '../runtime/obstacle.js';
import { pictureIdOf } from './picture-ids.js';
import { lastRemovedMatch } from './removed-elements.js';
import { elementsOfRowsWithout } from './skipped-rows.js';
import { surroundingsOf } from './surroundings.js';

/** Texts, names and attribute values in a capture are cut to this many characters. */
const LONGEST_TEXT = 300;
/** A longer text beside a field is not taken as its label. */
const LONGEST_CAPTION = 60;
const MOST_ELEMENTS = 100_000;
/** The HTML parser stops nesting at 512 levels, so only a script can exceed this limit. */
const DEEPEST_ELEMENT = 1000;

/**
 * Attributes that are left out of a capture, because they are long and healing does not use them.
 */
const UNREAD_ATTRIBUTES = ['style', 'srcdoc', 'd', 'points'];

/**
 * The elements of the latest capture. Rust refers to each by its index, as `node`.
 * @type {Element[]}
 */
let captured = [];

/**
 * Returns the element's attributes as `[name, value]` pairs, without a text field's `value`.
 * @param {Element} element
 */
function attributesOf(element) {
  const valueIsTyped = isField(element) && !isCheckboxOrRadio(element) && !isInputButton(element);
  return element
    .getAttributeNames()
    .filter(name => !UNREAD_ATTRIBUTES.includes(name) && !(name === 'value' && valueIsTyped))
    .map(name => [name, truncate(element.getAttribute(name) ?? '', LONGEST_TEXT)]);
}

const NO_VALUES = { withoutValues: true };

/** @param {Element} element */
const holdsTypedText = element => element instanceof HTMLElement && element.isContentEditable;

/**
 * Returns the text that a person would take as the label of a field without one: the words after a
 * checkbox or radio button, or before any other field. Returns an empty text if another control
 * comes first, or if the words are too long.
 * @param {Element} element
 */
function captionOf(element) {
  const side = isCheckboxOrRadio(element) ? 'nextSibling' : 'previousSibling';
  for (let beside = element[side]; beside; beside = beside[side]) {
    const controls = 'a, button, input, select, textarea, [contenteditable], script, style';
    if (
      beside instanceof Element &&
      (matchesSelector(beside, controls) || matchesSelector(beside, `:has(${controls})`))
    )
      break;
    const text = beside instanceof Comment ? '' : normalise(beside.textContent ?? '');
    if (text) return text.length <= LONGEST_CAPTION ? text : '';
  }
  return '';
}

/** @param {Element | null} element */
const hasPointerCursor = element =>
  element !== null && getComputedStyle(element).cursor === 'pointer';

/**
 * Whether the element is a count inside a control, such as a number of unread messages, that stands
 * out by having a background colour or an absolute position.
 * @type {(element: Element, text: string) => boolean}
 */
const looksLikeBadge = (element, text) => {
  if (!/^\(?\d+\+?\)?$/.test(text) || !parentOf(element)?.closest('a, button, [role]'))
    return false;
  const { position, backgroundColor } = getComputedStyle(element);
  return position === 'absolute' || backgroundColor !== 'rgba(0, 0, 0, 0)';
};

/**
 * Returns the element's box. For a hidden checkbox, radio button or file input, returns the box of
 * its visible label. Returns `undefined` if nothing is visible. For speed, an element that has a
 * size and is not hidden by CSS skips the slower search in `clickableElementsOf`.
 * @param {Element} element
 */
function shownBoxOf(element) {
  const box = element.getBoundingClientRect();
  const isPlainlyVisible =
    box.width > 0 && box.height > 0 && element.checkVisibility({ visibilityProperty: true });
  return isPlainlyVisible ? box : clickableElementsOf(element).at(0)?.getBoundingClientRect();
}

/**
 * Returns the captured facts about one element. Most empty or false values are left out, since a
 * debug build of Rust parses JSON slowly.
 * @type {(element: Element, texts: Map<Node, string>, scroll: number[]) => Record<string, unknown>}
 */
const factsOf = (element, texts, [left, top]) => {
  const role = roleOf(element);
  const interactive = isInteractive(element, role);
  const takesInput = isField(element) && !isInputButton(element);
  const isTyped = takesInput || holdsTypedText(element);
  const wholeText = isTyped ? '' : textOf(element, texts).slice(0, LONGEST_TEXT * 20);
  const text = truncate(normalise(wholeText), LONGEST_TEXT);
  const box = shownBoxOf(element);
  const ownText =
    text &&
    (hasOnlyText(element) && !isField(element) ? text : truncate(ownTextOf(element), LONGEST_TEXT));
  const isNamed = (role || interactive) && !(isTyped && role === 'heading');
  const attributes = attributesOf(element);
  const labels = labelTextsOf(element, NO_VALUES);
  const isEditable =
    isTyped &&
    matchesSelector(element, ':read-write, textarea, input:is([readonly], :disabled)') &&
    !isCheckboxOrRadio(element);
  return {
    tag: tagOf(element),
    attributes: attributes.length ? attributes : undefined,
    role: role || undefined,
    name: (isNamed && truncate(nameOf(element, NO_VALUES), LONGEST_TEXT)) || undefined,
    caption: (takesInput && captionOf(element)) || undefined,
    labels: labels.length
      ? labels.map(label => truncate(normalise(label), LONGEST_TEXT))
      : undefined,
    text: text || undefined,
    ownText: ownText || undefined,
    picture: (box && pictureIdOf(element, text !== '')) || undefined,
    visible: box !== undefined,
    looksLikeBadge: (box && looksLikeBadge(element, text)) || undefined,
    interactive: interactive || undefined,
    editable: isEditable || undefined,
    disabled: (interactive && isDisabled(element)) || undefined,
    looksClickable:
      (box && !interactive && hasPointerCursor(element) && !hasPointerCursor(parentOf(element))) ||
      undefined,
    masked: isMasked(element) || undefined,
    shadowDepth: shadowDepthOf(element) || undefined,
    usedAs: locatorsUsedFor(element),
    bounds: box && [box.x + left, box.y + top, box.width, box.height].map(Math.round),
  };
};

/**
 * Throws if the document is too large or too deep to capture.
 * @param {Element[]} elements Parents come first.
 */
function checkSize(elements) {
  if (elements.length > MOST_ELEMENTS)
    throw usageError(`the document is over the limit of ${MOST_ELEMENTS} elements`);
  const depths = new Map();
  for (const element of elements) {
    const depth = (depths.get(parentOf(element)) ?? 0) + 1;
    if (depth > DEEPEST_ELEMENT)
      throw usageError(`the document is over the limit of ${DEEPEST_ELEMENT} levels`);
    depths.set(element, depth);
  }
}

/**
 * Returns the names in `classes` that a style sheet or an inline script mentions.
 * @param {string[]} classes
 */
function classesInCode(classes) {
  if (!classes.length) return [];
  /** @param {CSSStyleSheet} sheet */
  const rulesOf = sheet => {
    try {
      return [...sheet.cssRules].map(rule => rule.cssText);
    } catch {
      // Another origin's style sheet may not be read.
      return [];
    }
  };
  const styles = [...document.styleSheets, ...document.adoptedStyleSheets].flatMap(rulesOf);
  const code = [...styles, ...[...document.scripts].map(script => script.text)].join('\n');
  const mentioned = new Set(code.match(/(?<=[.'"`])[\p{L}_][\p{L}\p{N}_-]*(?![\w(-])/gu));
  return classes.filter(name => mentioned.has(name));
}

/**
 * Captures the document, or a part of it.
 * @param {object} options
 * @param {import('../locators/locate.js').Query[]} options.queries Locators whose matches to list.
 * @param {string[]} options.classes Classes to look for in the page's code.
 * @param {boolean} options.isAroundMatch Capture only what surrounds the last locator's first
 *   match.
 * @param {string | null} options.rowText Leave out the rows of long lists that lack this text.
 */
export function capture({ queries, classes, isAroundMatch, rowText }) {
  const all = descendantsOf(document);
  checkSize(all);
  const search = newSearch();
  const found = queries.map(query => locateAll(query, search));
  const centre = isAroundMatch ? found.at(-1)?.at(0) : undefined;
  const surroundings = centre && surroundingsOf(centre);
  // When healing, `queries` are the broken locator's first part, its first two parts and so on, and
  // `classes` are the classes that it names. Healing needs to know whether each of those still
  // matches something. So one match of each is kept even when rows of long lists are left out.
  const ofClasses = classes.map(name => document.querySelector(`.${CSS.escape(name)}`));
  const needed = [...found.map(matches => matches.at(0)), ...ofClasses].flatMap(
    element => element ?? [],
  );
  const skipped = rowText ? elementsOfRowsWithout(all, rowText, needed) : new Set();
  /** @param {Element} element */
  const isWanted = element =>
    isAroundMatch ? surroundings?.chosen.has(element) : !skipped.has(element);
  captured = all.filter(
    element => isWanted(element) && isContentElement(element) && !closest(element, 'head'),
  );
  const indexOf = new Map(captured.map((element, index) => [element, index]));
  // Give editable elements an empty text, so that what was typed stays out of their ancestors'
  // text.
  const typedInto = all.filter(element =>
    matchesSelector(element, 'textarea, [contenteditable]:read-write'),
  );
  const texts = new Map(typedInto.map(element => [element, '']));
  const scroll = [scrollX, scrollY];
  const positions = new Map();
  const childCounts = new Map();
  for (const element of all) {
    const parent = parentOf(element);
    if (!parent || !indexOf.has(parent) || !isContentElement(element)) continue;
    positions.set(element, childCounts.get(parent) ?? 0);
    childCounts.set(parent, positions.get(element) + 1);
  }
  const nodes = captured.map(element => {
    const parent = parentOf(element);
    const position = positions.get(element) || undefined;
    return Object.assign(factsOf(element, texts, scroll), {
      parent: parent && indexOf.get(parent),
      position,
    });
  });
  return {
    url: location.href,
    baseUrl: document.baseURI,
    title: document.title,
    viewport: [...scroll, innerWidth, innerHeight].map(Math.round),
    nodes,
    matches: found.map(elements => elements.flatMap(element => indexOf.get(element) ?? [])),
    testIdAttribute: getTestIdAttributes().join(),
    lacksTwins: surroundings?.lacksTwins,
    lacksRows: skipped.size > 0,
    classesInCode: classesInCode(classes),
  };
}

/**
 * Captures the elements that a check of absence may be about: the element that has just been
 * removed, and the first match of the first of `queries` that has one, with that query's index.
 * @param {{ removed: Parameters<typeof lastRemovedMatch>[0] | null, queries: import('../locators/locate.js').Query[] }} options
 */
export function captureForAbsenceCheck({ removed, queries }) {
  const gone = removed && lastRemovedMatch(removed);
  const search = newSearch();
  const matches = queries.map(query => locateAll(query, search).at(0));
  const index = matches.findIndex(Boolean);
  const present = matches[index];
  return {
    removed: gone ? captureElement(gone) : null,
    present: present ? [index, captureElement(present)] : null,
  };
}

/**
 * A random id for each captured element, by which Rust sees whether two captures are of the same
 * DOM node.
 * @type {WeakMap<Element, number>}
 */
const serials = new WeakMap();

/**
 * Captures the locator's only match.
 * @param {{ query: import('../locators/locate.js').Query }} options
 */
export const captureLocated = ({ query }) => captureElement(locate(query));

/**
 * Captures one element and the text of its row, or of its parent if it is in no row. That text is
 * left out if it is long, or is that of a `<body>`, `<main>` or `<form>`. The result is enough for
 * Rust to check whether its remembered description of the element is still up to date.
 * @param {Element} element
 */
export function captureElement(element) {
  const row = closest(element, 'tr, li, article, [role=row], [role=listitem]') ?? parentOf(element);
  const isRow = row !== null && row.textContent.length < 2 * LONGEST_TEXT;
  if (!serials.has(element)) serials.set(element, Math.random());
  const rowText = isRow && !matchesSelector(row, 'body, main, form') ? normalise(textOf(row)) : '';
  return {
    node: factsOf(element, new Map(), [scrollX, scrollY]),
    row: rowText,
    serial: serials.get(element),
  };
}

/**
 * Whether any of `queries` matches the element at index `node` of the latest capture.
 * @param {{ node: number, queries: import('../locators/locate.js').Query[] }} options
 */
export function isMatchedByAny({ node, queries }) {
  const search = newSearch();
  return queries.some(query => locateAll(query, search).includes(captured[node]));
}

/**
 * Returns for each of `queries` whether it matches the captured element `node` and no other. Once
 * `enough` queries do, the rest are not tried and count as false. Also passes the first query that
 * does to `noteVerified`, so that an action with that query may skip searching the page again.
 * @param {{ node: number, queries: import('../locators/locate.js').Query[], enough: number }} options
 */
export function areUnique({ node, queries, enough }) {
  const search = newSearch();
  const verdicts = [];
  let stillNeeded = enough;
  for (const query of queries) {
    const found = stillNeeded > 0 ? locateAll(query, search) : [];
    const isUnique = found.length === 1 && found[0] === captured[node];
    if (isUnique) stillNeeded--;
    verdicts.push(isUnique);
  }
  const best = queries[verdicts.indexOf(true)];
  if (best) noteVerified(best, captured[node]);
  return verdicts;
}

/**
 * Pins a captured element: gives it the number `pin`, by which later locators can refer to it.
 * @param {{ node: number, pin: number }} options
 */
export const pinCaptured = ({ node, pin }) => setPin(pin, captured[node]);

/**
 * Returns an element of the latest capture, unless that capture has another size than the one that
 * Rust means, and so must be a later one.
 * @type {(node: number, captureSize: number) => Element | undefined}
 */
export const capturedElement = (node, captureSize) =>
  captured.length === captureSize ? captured[node] : undefined;

/** Returns `[pin, node]` for each pinned element that is in the latest capture. */
export const capturedPins = () =>
  [...pins]
    .map(([pin, element]) => [pin, captured.indexOf(/** @type {Element} */ (element.deref()))])
    .filter(([, node]) => node >= 0);

/**
 * Pins the canvas at a point of the viewport, and returns the point relative to the canvas. Returns
 * null if no canvas is there.
 * @param {{ x: number, y: number, pin: number }} options
 */
export function pinCanvasAt({ x, y, pin }) {
  const hit = elementAt({ x, y });
  if (!(hit instanceof HTMLCanvasElement)) return null;
  setPin(pin, hit);
  const box = hit.getBoundingClientRect();
  return [x - box.x, y - box.y].map(Math.round);
}
