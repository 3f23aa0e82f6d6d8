// Reads one property of an element.
import { describe } from './describe.js';
import { scriptsRun } from './host.js';
import { locate, locateAll } from './locate.js';
import { mistake } from './outcome.js';
import { nameOf } from './names.js';
import { isFrame, outsideOf, requireCheckedState } from './pointer.js';
import { roleOf } from './roles.js';
import { controlOf, isDisabled, isField, isPassword, isVisible } from './states.js';
import { normalise, textOf } from './text.js';
import { focusedElement, is } from './tree.js';

/** @typedef {{ query: import('./locate.js').Query }} Target */

/** @param {Target} target */
export const readText = ({ query }) => textOf(locate(query));

/** @param {Target} target */
export function readValue({ query }) {
  const field = controlOf(locate(query));
  if (!isField(field))
    throw mistake(
      `${describe(field)} is not an <input>, a <textarea> or a <select>, so it has no value`,
    );
  return { text: field.value, isPassword: isPassword(field) };
}

/** @param {Target} target */
export const readVisible = ({ query }) => isVisible(locate(query));

/** @param {Target} target */
export const readChecked = ({ query }) => requireCheckedState(locate(query));

/** @param {Target} target */
export const readCount = ({ query }) => locateAll(query).length;

/** @param {Target} target */
export function locateFrame({ query }) {
  const frame = locate(query);
  if (!isFrame(frame)) throw mistake(`${describe(frame)} is not an <iframe>`);
  return frame;
}

/** A lazy frame loads only when it comes near the viewport. @param {Target} target */
export function revealLazyFrame({ query }) {
  const frame = locate(query);
  if (is(frame, '[loading=lazy i]'))
    frame.scrollIntoView({ block: 'nearest', behavior: 'instant' });
}

/** @param {Element} element */
function isEditable(element) {
  const field = controlOf(element);
  const roles = [
    'textbox',
    'searchbox',
    'combobox',
    'spinbutton',
    'slider',
    'checkbox',
    'radiogroup',
    'listbox',
    'grid',
    'gridcell',
  ];
  const isRich = field instanceof HTMLElement && field.isContentEditable;
  if (!isField(field) && !isRich && !roles.includes(roleOf(field))) {
    if (field.hasAttribute('contenteditable')) return false;
    throw mistake(`${describe(field)} is not a field, so it is neither editable nor read-only`);
  }
  return !isDisabled(field) && !is(field, '[readonly], [aria-readonly=true i]');
}

/** How much of the element is in the tab's viewport, from 0 to 1. @param {Element} element */
function shareInViewport(element) {
  if (!scriptsRun) {
    const { left, top, right, bottom, width, height } = element.getBoundingClientRect();
    const across = Math.max(Math.min(right, innerWidth) - Math.max(left, 0), 0);
    const down = Math.max(Math.min(bottom, innerHeight) - Math.max(top, 0), 0);
    return (across * down) / (width * height) || 0;
  }
  return new Promise(resolve => {
    const observer = new IntersectionObserver(([entry]) => {
      observer.disconnect();
      resolve(entry.intersectionRatio);
    });
    observer.observe(element);
  });
}

/** @type {(element: Element, name: string) => string} */
const styleOf = (element, name) => {
  const value = getComputedStyle(element).getPropertyValue(name);
  // A misspelt name would make any negated check pass.
  if (!value && !name.startsWith('--') && !CSS.supports(name, 'initial'))
    throw mistake(
      `the browser knows no CSS property ${JSON.stringify(name)}; write it as in a style sheet`,
    );
  return value;
};

/** @param {Element} element */
function selectedValues(element) {
  const select = controlOf(element);
  if (!(select instanceof HTMLSelectElement))
    throw mistake(`${describe(select)} is not a <select>, so it has no values`);
  return [...select.selectedOptions].map(option => option.value);
}

/** @param {Element} element */
const drawnTextOf = element =>
  element instanceof HTMLElement ? element.innerText : textOf(element);

/** @type {Record<string, (element: Element, name: string) => unknown>} */
const PROPERTIES = {
  attribute: (element, name) => element.getAttribute(name),
  css: styleOf,
  editable: isEditable,
  empty: element =>
    is(element, 'input, textarea')
      ? !(/** @type {HTMLInputElement} */ (element).value)
      : !normalise(textOf(element)),
  enabled: element => !isDisabled(controlOf(element)),
  focused: element =>
    document.hasFocus() && (element === focusedElement() || is(element, ':focus')),
  html: element => element.innerHTML,
  innerText: drawnTextOf,
  name: element => nameOf(element),
  radio: element => is(controlOf(element), 'input[type=radio i], [role=radio]'),
  role: roleOf,
  shareInViewport,
  values: selectedValues,
};

/** @param {Target & { property: string, name: string }} target */
export const readProperty = ({ query, property, name }) =>
  PROPERTIES[property](locate(query), name);

/** @param {Target & { isAsDrawn: boolean }} target */
export const readTexts = ({ query, isAsDrawn }) =>
  locateAll(query).map(element => (isAsDrawn ? drawnTextOf(element) : textOf(element)));

/** @param {Target} target */
export const readBoxes = ({ query }) =>
  locateAll(query)
    .filter(isVisible)
    .map(element => element.getBoundingClientRect())
    .map(({ x, y, width, height }) => [x, y, width, height]);

/** Carries boxes from within a frame out to this document. @param {Target & { boxes: number[][] }} target */
export function boxesOutside({ query, boxes }) {
  const frame = locate(query);
  return (isVisible(frame) ? boxes : []).map(([x, y, width, height]) => {
    const from = outsideOf(frame, { x, y });
    const to = outsideOf(frame, { x: x + width, y: y + height });
    return [from.x, from.y, to.x - from.x, to.y - from.y];
  });
}

export const documentHtml = () =>
  (document.doctype ? new XMLSerializer().serializeToString(document.doctype) : '') +
  (document.documentElement?.outerHTML ?? '');
