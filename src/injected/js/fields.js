// Gets an element ready for the keyboard, and sets the fields that keys cannot.
import { enterInput } from './cause.js';
import { describe } from './describe.js';
import { beginInput, setAim } from './guard.js';
import { isTopFrame, signal } from './host.js';
import { locate } from './locate.js';
import { mistake, unready } from './outcome.js';
import { centreOf, elementAt, pointsOf, receives, scrollPointTo } from './reach.js';
import { reactToKey } from './settle.js';
import { boxesOf, controlOf, isDisabled, isPassword, isReadOnly, isVisible } from './states.js';
import { closest, closestRendered, focusedElement, is, renders } from './tree.js';

/** @typedef {import('./locate.js').Query} Query */

const TYPED_INPUTS = ['text', 'email', 'number', 'password', 'search', 'tel', 'url'];
/** What keys do in these depends on the locale, or they take none. */
const PICKED_INPUTS = ['color', 'date', 'datetime-local', 'month', 'range', 'time', 'week'];

/**
 * The backdrop or loading veil over a field, if there is one. A suggestion list or a floating
 * caption that overlaps the field is none: a person would reach the field with Tab.
 * @param {Element} field
 */
function veilOver(field) {
  const points = pointsOf(field);
  if (!points.length || points.some(point => receives(field, elementAt(point)))) return undefined;
  const form = closest(field, 'form')?.getBoundingClientRect();
  const stack = document.elementsFromPoint(points[0].x, points[0].y);
  const depth = stack.findIndex(element => renders(element, field));
  return stack.slice(0, depth < 0 ? undefined : depth).find(element => {
    const box = element.getBoundingClientRect();
    const coversForm =
      form &&
      box.width >= form.width * 0.9 &&
      box.height >= form.height * 0.9 &&
      form.height > 2 * field.clientHeight;
    return coversForm || box.width * box.height >= (innerWidth * innerHeight) / 2;
  });
}

/** @param {Element} field */
export function requireUsable(field) {
  if (field === document.body || field === document.documentElement) return;
  if (!isVisible(field)) throw unready(`${describe(field)} is not visible`);
  if (isDisabled(field)) throw unready(`${describe(field)} is disabled`);
  const modal = document.querySelector('dialog:modal');
  const isShutOut = modal && !closestRendered(field, element => is(element, 'dialog:modal'));
  if (isShutOut) throw unready(`${describe(field)} is behind ${describe(modal)}`);
  if (closestRendered(field, element => element.hasAttribute('inert')))
    throw unready(`${describe(field)} is inert`);
  const centre = () => boxesOf(field).map(centreOf).at(0);
  if (!pointsOf(field).some(point => receives(field, elementAt(point))))
    scrollPointTo(field, centre, 0.5);
  // A field that has the focus takes keys, whatever it has opened over itself.
  const veil = field === focusedElement() ? undefined : veilOver(field);
  if (veil) throw unready(`${describe(field)} is covered by ${describe(veil)}`);
}

/** @type {(field: Element, text: string) => 'typed' | 'picked'} */
const wayToFill = (field, text) => {
  if (field instanceof HTMLInputElement) {
    const isPicked = PICKED_INPUTS.includes(field.type);
    if (!isPicked && !TYPED_INPUTS.includes(field.type)) {
      const advice = ['checkbox', 'radio'].includes(field.type) ? '; use check()' : '';
      throw mistake(`${describe(field)} takes no text${advice}`);
    }
    if (isPicked || field.type === 'number') {
      const trial = /** @type {HTMLInputElement} */ (field.cloneNode());
      trial.value = text.trim();
      const isKept =
        field.type === 'range'
          ? Number(trial.value) === Number(text)
          : field.type === 'color'
            ? trial.value === text.trim().toLowerCase()
            : trial.value !== '' || text.trim() === '';
      if (!isKept) throw mistake(`${describe(field)} does not accept that text as a ${field.type}`);
    }
    return isPicked ? 'picked' : 'typed';
  }
  if (
    field instanceof HTMLTextAreaElement ||
    (field instanceof HTMLElement && field.isContentEditable)
  )
    return 'typed';
  if (field.hasAttribute('contenteditable')) throw unready(`${describe(field)} is read-only`);
  const advice = field instanceof HTMLSelectElement ? '; use select_option()' : '';
  throw mistake(`${describe(field)} is not an <input>, a <textarea> or editable content${advice}`);
};

/** @type {(query: Query, text: string | null) => { field: Element, way: string }} */
const usableField = (query, text) => {
  const field = controlOf(locate(query));
  const way = text === null ? 'typed' : wayToFill(field, text);
  if (query.force) return { field, way };
  requireUsable(field);
  if (text !== null && isReadOnly(field)) throw unready(`${describe(field)} is read-only`);
  return { field, way };
};

/** Makes every check that `focusField` will, and touches nothing. @param {{ query: Query, text: string | null }} options */
export const checkField = ({ query, text }) => usableField(query, text).way;

/**
 * Where the caret goes in a field that is given the focus. A textarea keeps its own.
 * @typedef {'start' | 'end'} Caret
 */

/**
 * Moves the focus to the field, and returns the element that should now hold it.
 * @type {(field: Element, caret: Caret) => Element}
 */
const takeFocus = (field, caret) => {
  const holder =
    closestRendered(field, element => !element.parentElement?.isContentEditable) ?? field;
  enterInput();
  // A frame's body is its active element even while the keys go to another frame.
  if (!isTopFrame) window.focus();
  if (renders(holder, focusedElement()) && holder !== document.body) return holder;
  const takesCaret =
    field instanceof HTMLTextAreaElement
      ? caret === 'end' && field.selectionEnd === 0
      : field instanceof HTMLInputElement && field.selectionStart !== null;
  // The caret is placed before the focus, so that a mask's own choice wins.
  if (takesCaret) {
    const input = /** @type {HTMLInputElement} */ (field);
    const position = caret === 'end' ? input.value.length : 0;
    input.setSelectionRange(position, position);
  }
  /** @type {HTMLElement} */ (holder).focus?.({ preventScroll: true });
  const hasFocus = renders(holder, focusedElement());
  const isText = is(
    field,
    'input:is([type=email i], [type=number i]), :read-write:not(input, textarea)',
  );
  if (hasFocus && isText && caret === 'end')
    getSelection()?.modify('move', 'forward', 'documentboundary');
  return holder;
};

/**
 * Begins the input, focuses the element, and selects its content if `text` is to replace it.
 * @param {{ query: Query, text: string | null, caret: Caret, cue: import('./guard.js').Cue }} options
 */
export async function focusField({ query, text, caret, cue }) {
  const { field, way } = usableField(query, text);
  if (way === 'picked') return null;
  beginInput(cue);
  // What the change of focus loads is reported before this call has its answer.
  signal(`begun ${cue.input}`);
  const before = focusedElement();
  const holder = takeFocus(field, caret);
  if (before !== field || focusedElement() !== field || !isTopFrame) await reactToKey();
  const hasFocus = renders(holder, focusedElement());
  if (!hasFocus && (text !== null || /** @type {HTMLElement} */ (field).tabIndex >= 0)) {
    throw unready(`${describe(field)} does not keep the focus`);
  }
  if (text !== null) {
    if (field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement) field.select();
    else getSelection()?.selectAllChildren(field);
  }
  const focused = focusedElement();
  setAim({ accepts: hit => hit === focused || renders(field, hit) });
  const focusIsInFrame = focused !== null && is(focused, 'iframe, frame');
  return { focusIsInFrame, isPassword: isPassword(focused ?? field) };
}

/** @param {Element} field */
export function announceChange(field) {
  enterInput();
  field.dispatchEvent(new Event('input', { bubbles: true, composed: true }));
  field.dispatchEvent(new Event('change', { bubbles: true }));
}

/** Our world's setter is the browser's own, so a framework sees a change it did not make. @param {{ query: Query, text: string }} options */
export function pickValue({ query, text }) {
  const field = /** @type {HTMLInputElement} */ (usableField(query, text).field);
  takeFocus(field, 'end');
  field.value = text.trim();
  announceChange(field);
}

/** @param {{ query: Query, hasFocus: boolean }} options */
export function checkFocusable({ query, hasFocus }) {
  const element = controlOf(locate(query));
  if (hasFocus && is(element, ':disabled')) throw unready(`${describe(element)} is disabled`);
  if (hasFocus && !element.checkVisibility({ visibilityProperty: true }))
    throw unready(`${describe(element)} is not visible`);
}

/** @param {{ query: Query, hasFocus: boolean }} options */
export function setFocus({ query, hasFocus }) {
  const element = /** @type {HTMLElement} */ (controlOf(locate(query)));
  const before = focusedElement();
  enterInput();
  if (!hasFocus) return element.blur();
  if (!isTopFrame) window.focus();
  let wasFocused = renders(element, before);
  const note = () => (wasFocused = true);
  // The page may pass the focus on at once, which is its own business.
  element.addEventListener('focus', note, true);
  element.focus();
  element.removeEventListener('focus', note, true);
  if (!wasFocused && focusedElement() === before)
    throw unready(`${describe(element)} takes no focus`);
}

/** @type {Animation | undefined} */
let caretHider;

/** An animation changes no DOM, and no content security policy forbids it. @param {boolean} isHidden */
export function hideCaret(isHidden) {
  caretHider?.cancel();
  const keyframe = { caretColor: 'transparent' };
  caretHider = isHidden
    ? focusedElement()?.animate([keyframe, keyframe], { duration: Infinity })
    : undefined;
}
