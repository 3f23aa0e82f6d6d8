// A copy of the document for the healer, which has no browser. It holds no field's value.
import { getTestIdAttribute, locate, locateAll, newSearch, pins, setPin } from './locate.js';
import { labelTextsOf, nameOf } from './names.js';
import { mistake } from './outcome.js';
import { isMasked } from './privacy.js';
import { elementAt, surfacesOf } from './reach.js';
import { roleOf } from './roles.js';
import { isInteractive, ownTextOf } from './state.js';
import { isDisabled, isField, isTickBox } from './states.js';
import { clip, holdsContent, isInputButton, normalise, textOf } from './text.js';
import { closest, descendantsOf, is, parentOf, tagOf } from './tree.js';

const LONGEST_TEXT = 300;
const LONGEST_CAPTION = 60;
const MOST_ELEMENTS = 100_000;
/** The parser of HTML stops at 512, so only a script can get here. */
const DEEPEST_ELEMENT = 1000;

/** @type {Element[]} */
let captured = [];

/** @param {Element} element */
function attributesOf(element) {
  const valueIsTyped = isField(element) && !isTickBox(element) && !isInputButton(element);
  return element
    .getAttributeNames()
    .filter(name => !['style', 'srcdoc'].includes(name) && !(name === 'value' && valueIsTyped))
    .map(name => [name, clip(element.getAttribute(name) ?? '', LONGEST_TEXT)]);
}

const NO_VALUES = { withoutValues: true };

/** @param {Element} element */
const holdsTypedText = element => element instanceof HTMLElement && element.isContentEditable;

/**
 * What a person takes for the label of a field that has none: the words after a tick box, or before
 * any other field.
 * @param {Element} element
 */
function captionOf(element) {
  const side = isTickBox(element) ? 'nextSibling' : 'previousSibling';
  for (let beside = element[side]; beside; beside = beside[side]) {
    const controls = 'a, button, input, select, textarea, [contenteditable], script, style';
    if (beside instanceof Element && (is(beside, controls) || is(beside, `:has(${controls})`)))
      break;
    const text = beside instanceof Comment ? '' : normalise(beside.textContent ?? '');
    if (text) return text.length <= LONGEST_CAPTION ? text : '';
  }
  return '';
}

/** @param {Element | null} element */
const showsHand = element => element !== null && getComputedStyle(element).cursor === 'pointer';

/** @type {(element: Element, texts: Map<Node, string>) => object} */
const factsOf = (element, texts) => {
  const role = roleOf(element);
  const interactive = isInteractive(element, role);
  const isTyped = holdsTypedText(element) || (isField(element) && !isInputButton(element));
  const text = isTyped ? '' : textOf(element, texts);
  const surface = surfacesOf(element).at(0);
  const box = surface?.getBoundingClientRect();
  const isNamed = (role || interactive) && !(isTyped && role === 'heading');
  return {
    tag: tagOf(element),
    attributes: attributesOf(element),
    role,
    name: isNamed ? clip(nameOf(element, NO_VALUES), LONGEST_TEXT) : '',
    caption: isField(element) && !isInputButton(element) ? captionOf(element) : '',
    labels: labelTextsOf(element, NO_VALUES).map(label => clip(normalise(label), LONGEST_TEXT)),
    text: clip(normalise(text.slice(0, LONGEST_TEXT * 20)), LONGEST_TEXT),
    ownText: isTyped ? '' : ownTextOf(element),
    visible: surface !== undefined,
    interactive,
    editable:
      is(element, ':read-write, textarea') ||
      (is(element, 'input:is([readonly], :disabled)') &&
        !isInputButton(element) &&
        !isTickBox(element)),
    disabled: interactive && isDisabled(element),
    looksClickable: !interactive && showsHand(element) && !showsHand(parentOf(element)),
    masked: isMasked(element),
    bounds: box && [box.x + scrollX, box.y + scrollY, box.width, box.height].map(Math.round),
  };
};

/** @param {Element[]} elements Parents come first. */
function checkSize(elements) {
  if (elements.length > MOST_ELEMENTS)
    throw mistake(`the document is over the limit of ${MOST_ELEMENTS} elements`);
  const depths = new Map();
  for (const element of elements) {
    const depth = (depths.get(parentOf(element)) ?? 0) + 1;
    if (depth > DEEPEST_ELEMENT)
      throw mistake(`the document is over the limit of ${DEEPEST_ELEMENT} levels`);
    depths.set(element, depth);
  }
}

/** @param {{ queries: import('./locate.js').Query[] }} options Locators whose matches to list. */
export function capture({ queries }) {
  const all = descendantsOf(document);
  checkSize(all);
  captured = all.filter(element => holdsContent(element) && !closest(element, 'head'));
  const indexOf = new Map(captured.map((element, index) => [element, index]));
  const texts = new Map();
  const nodes = captured.map(element => {
    const parent = parentOf(element);
    return Object.assign(factsOf(element, texts), { parent: parent && indexOf.get(parent) });
  });
  const matches = queries.map(query =>
    locateAll(query).flatMap(element => indexOf.get(element) ?? []),
  );
  const viewport = [scrollX, scrollY, innerWidth, innerHeight].map(Math.round);
  return {
    url: location.href,
    title: document.title,
    viewport,
    nodes,
    matches,
    testIdAttribute: getTestIdAttribute(),
  };
}

/** @type {WeakMap<Element, number>} */
const serials = new WeakMap();

/** @param {{ query: import('./locate.js').Query }} options */
export const glance = ({ query }) => glanceAt(locate(query));

/** Just enough of one element to tell whether memory still has it. @param {Element} element */
export function glanceAt(element) {
  const row = closest(element, 'tr, li, article, [role=row], [role=listitem]') ?? parentOf(element);
  const isRow = row !== null && row.textContent.length < 2 * LONGEST_TEXT;
  if (!serials.has(element)) serials.set(element, Math.random());
  const rowText = isRow && !is(row, 'body, main, form') ? normalise(textOf(row)) : '';
  return { node: factsOf(element, new Map()), row: rowText, serial: serials.get(element) };
}

/**
 * For each of `queries`, whether it finds the captured element and no other. Once `enough` do, the
 * rest are not tried.
 * @param {{ node: number, queries: import('./locate.js').Query[], enough: number }} options
 */
export function areUnique({ node, queries, enough }) {
  const search = newSearch();
  return queries.map(query => {
    const found = enough > 0 ? locateAll(query, search) : [];
    return found.length === 1 && found[0] === captured[node] && enough-- > 0;
  });
}

/** @param {{ node: number, pin: number }} options */
export const pinCaptured = ({ node, pin }) => setPin(pin, captured[node]);

export const capturedPins = () =>
  [...pins]
    .map(([pin, element]) => [pin, captured.indexOf(/** @type {Element} */ (element.deref()))])
    .filter(([, node]) => node >= 0);

/** @param {{ x: number, y: number, pin: number }} options */
export function pinCanvasAt({ x, y, pin }) {
  const hit = elementAt({ x, y });
  if (!(hit instanceof HTMLCanvasElement)) return null;
  setPin(pin, hit);
  const box = hit.getBoundingClientRect();
  return [x - box.x, y - box.y].map(Math.round);
}
