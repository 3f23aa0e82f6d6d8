// Reads the properties of elements for Rust's getters and assertions: text, value, visibility,
// boxes and so on.
import { acceptedNamesOf, descriptionOf, errorMessageOf } from '../aria/playwright-names.js';
import { acceptedRolesOf, isHiddenFromRoleLocators } from '../aria/playwright-roles.js';
import { roleOf } from '../aria/roles.js';
import { isChecked, isIndeterminate } from '../dom/checked.js';
import { controlOf, isDisabled, isField, isPassword, isReadOnly } from '../dom/controls.js';
import { describe } from '../dom/describe.js';
import { framePointToParent, isFrame } from '../dom/frame-geometry.js';
import { imageOfArea } from '../dom/image-maps.js';
import { hasVisibleBoxOrUnclippedOverflow } from '../dom/overflow.js';
import { normalise, splitWords, textOf } from '../dom/text.js';
import { focusedElement, matchesSelector, queryAllRoots } from '../dom/tree.js';
import {
  boundingBoxOf,
  hasVisibleBox,
  hasVisibleBoxOrOverflow,
  isArea,
  isVisibleIgnoringSize,
} from '../dom/visibility.js';
import { locate, locateAll, setPin } from '../locators/locate.js';
import { canRunScripts } from '../runtime/host.js';
import { usageError } from '../runtime/obstacle.js';

/** @typedef {{ query: import('../locators/locate.js').Query }} Target */

/** @param {Target} target */
export const readText = ({ query }) => textOf(locate(query));

/** @param {Target} target */
export function readValue({ query }) {
  const field = controlOf(locate(query));
  if (!isField(field))
    throw usageError(
      `${describe(field)} is not an <input>, a <textarea> or a <select>, so it has no value`,
    );
  return { text: field.value, isPassword: isPassword(field) };
}

/** @param {Target} target */
export const readVisible = ({ query }) => hasVisibleBox(locate(query));

/**
 * Like `readVisible`, but content that visibly overflows the element counts too.
 * @param {Target} target
 */
export const readVisibleWithOverflow = ({ query }) =>
  hasVisibleBoxOrUnclippedOverflow(locate(query));

/** @param {Target} target */
export const readChecked = ({ query }) => isChecked(locate(query));

/** @param {Target} target */
export const readCount = ({ query }) => locateAll(query).length;

/** @param {Target} target */
export function locateFrame({ query }) {
  const frame = locate(query);
  if (!isFrame(frame)) throw usageError(`${describe(frame)} is not an <iframe>`);
  return frame;
}

/** The pins of frame elements start here, above all the numbers that Rust gives out itself. */
const FIRST_FRAME_PIN = 2 ** 32;

/** @type {WeakMap<Element, number>} */
const framePins = new WeakMap();

/** Pins each frame element, and returns its pin and its name. */
export const pinFrames = () =>
  queryAllRoots('iframe, frame').map(frame => {
    // The number is random, so that it means nothing in a later document.
    const pin = framePins.get(frame) ?? FIRST_FRAME_PIN + Math.floor(Math.random() * 2 ** 48);
    framePins.set(frame, pin);
    setPin(pin, frame);
    return [pin, frame.getAttribute('name') || frame.id];
  });

/**
 * Fires an event at each match and then at the window, so that a listener in the page's own world
 * can collect the matches. Returns their number.
 * @param {Target & { type: string }} target
 */
export function fireAtMatches({ query, type }) {
  const matches = locateAll(query);
  for (const target of [...matches, window])
    target.dispatchEvent(new Event(type, { composed: true }));
  return matches.length;
}

/**
 * Scrolls a lazy iframe into view, since it loads only when it is near the viewport.
 * @param {Target} target
 */
export function revealLazyFrame({ query }) {
  const frame = locate(query);
  if (matchesSelector(frame, '[loading=lazy i]'))
    frame.scrollIntoView({ block: 'nearest', behavior: 'instant' });
}

const ROLES_THAT_CAN_BE_READ_ONLY = splitWords(
  'checkbox columnheader combobox grid gridcell listbox radiogroup rowheader searchbox slider',
  'spinbutton switch textbox treegrid',
);

/** @param {Element} element */
function isEditable(element) {
  const field = controlOf(element);
  const isRich = field instanceof HTMLElement && field.isContentEditable;
  if (!isField(field) && !isRich && !ROLES_THAT_CAN_BE_READ_ONLY.includes(roleOf(field))) {
    if (field.hasAttribute('contenteditable')) return false;
    throw usageError(`${describe(field)} is not a field, so it is neither editable nor read-only`);
  }
  return !isDisabled(field) && !isReadOnly(field);
}

/**
 * Returns how much of the element's box lies within `bounds`, from 0 to 1.
 * @type {(element: Element, bounds: DOMRectReadOnly) => number}
 */
function shareWithin(element, bounds) {
  const { left, top, right, bottom, width, height } = boundingBoxOf(element);
  const across = Math.max(Math.min(right, bounds.right) - Math.max(left, bounds.left), 0);
  const down = Math.max(Math.min(bottom, bounds.bottom) - Math.max(top, bounds.top), 0);
  return (across * down) / (width * height) || 0;
}

/**
 * Returns how much of the element is in the page's viewport, from 0 to 1. In a document that cannot
 * run scripts, the element's box is only compared with that document's own viewport.
 * @param {Element} element
 */
function shareInViewport(element) {
  if (!canRunScripts) return shareWithin(element, new DOMRect(0, 0, innerWidth, innerHeight));
  // An `<area>` has no box to observe, so it is compared with the part of its image that shows.
  const image = isArea(element) ? imageOfArea(element) : undefined;
  return new Promise(resolve => {
    const observer = new IntersectionObserver(([entry]) => {
      observer.disconnect();
      resolve(image ? shareWithin(element, entry.intersectionRect) : entry.intersectionRatio);
    });
    observer.observe(image ?? element);
  });
}

/**
 * Returns a computed style. `path` is the property's name, which may follow a pseudo-element and a
 * space, as in `::before color`.
 * @type {(element: Element, path: string) => string}
 */
const styleOf = (element, path) => {
  const [, pseudoElement, name] = /^(?:(:\S+) )?(.*)$/s.exec(path) ?? [];
  if (pseudoElement && !CSS.supports(`selector(${pseudoElement})`))
    throw usageError(`the browser knows no pseudo-element ${JSON.stringify(pseudoElement)}`);
  const value = getComputedStyle(element, pseudoElement).getPropertyValue(name);
  // Reject an unknown property, since a misspelt name would make any negated assertion pass. A
  // custom property, such as `--accent`, may have any name.
  if (!value && !name.startsWith('--') && !CSS.supports(name, 'initial'))
    throw usageError(
      `the browser knows no CSS property ${JSON.stringify(name)}; write it as in a style sheet`,
    );
  return value;
};

/** @param {Element} element */
function selectedValues(element) {
  const select = controlOf(element);
  if (!(select instanceof HTMLSelectElement))
    throw usageError(`${describe(select)} is not a <select>, so it has no values`);
  return [...select.selectedOptions].map(option => option.value);
}

/** @param {Element} element */
const drawnTextOf = element =>
  element instanceof HTMLElement ? element.innerText : textOf(element);

/**
 * The readers for `readProperty`. `name` is the attribute or CSS property, where one is needed.
 * @type {Record<string, (element: Element, name: string) => unknown>}
 */
const PROPERTIES = {
  attribute: (element, name) => element.getAttribute(name),
  css: styleOf,
  description: descriptionOf,
  editable: isEditable,
  empty: element =>
    matchesSelector(element, 'input, textarea')
      ? !(/** @type {HTMLInputElement} */ (element).value)
      : !normalise(textOf(element)),
  enabled: element => !isDisabled(controlOf(element)),
  errorMessage: errorMessageOf,
  focused: element =>
    document.hasFocus() && (element === focusedElement() || matchesSelector(element, ':focus')),
  hasOnlySpilledContent: element =>
    !hasVisibleBox(element) && hasVisibleBoxOrUnclippedOverflow(element),
  html: element => element.innerHTML,
  indeterminate: isIndeterminate,
  innerText: drawnTextOf,
  names: element => (isHiddenFromRoleLocators(element) ? [''] : acceptedNamesOf(element)),
  radio: element => matchesSelector(controlOf(element), 'input[type=radio i]'),
  roles: acceptedRolesOf,
  shareInViewport,
  values: selectedValues,
};

/** @param {Target & { property: string, name: string }} target */
export const readProperty = ({ query, property, name }) =>
  PROPERTIES[property](locate(query), name);

/**
 * Returns the text of every match: the `innerText` of an HTML element if `isAsDrawn` is set, and
 * otherwise the same text as `readText` gives.
 * @param {Target & { isAsDrawn: boolean }} target
 */
export const readTexts = ({ query, isAsDrawn }) =>
  locateAll(query).map(element => (isAsDrawn ? drawnTextOf(element) : textOf(element)));

/** @param {Target} target */
export const readClasses = ({ query }) =>
  locateAll(query).map(element => element.getAttribute('class') ?? '');

/** @param {Element} element */
function boundsOf(element) {
  const { x, y, width, height } = boundingBoxOf(element);
  return [x, y, width, height];
}

/**
 * Returns `[x, y, width, height]` for every visible match.
 * @param {Target} target
 */
export const readBoxes = ({ query }) =>
  locateAll(query).filter(hasVisibleBoxOrOverflow).map(boundsOf);

/**
 * Returns a list that holds the box of the locator's only match, or an empty list if that element
 * is hidden. An element does not count as hidden just because it has no area.
 * @param {Target} target
 */
export const readOwnBox = ({ query }) =>
  [locate(query)].filter(isVisibleIgnoringSize).map(boundsOf);

/**
 * Converts boxes inside the iframe that `query` finds to this document's coordinates. Returns no
 * boxes if the iframe is not visible.
 * @param {Target & { boxes: number[][] }} target
 */
export function frameBoxesToParent({ query, boxes }) {
  const frame = locate(query);
  return (hasVisibleBox(frame) ? boxes : []).map(([x, y, width, height]) => {
    const corners = [x, x + width].flatMap(across =>
      [y, y + height].map(down => framePointToParent(frame, { x: across, y: down })),
    );
    const [xs, ys] = [corners.map(corner => corner.x), corners.map(corner => corner.y)];
    const [left, top] = [Math.min(...xs), Math.min(...ys)];
    return [left, top, Math.max(...xs) - left, Math.max(...ys) - top];
  });
}

export const documentHtml = () =>
  (document.doctype ? new XMLSerializer().serializeToString(document.doctype) : '') +
  (document.documentElement?.outerHTML ?? '');
