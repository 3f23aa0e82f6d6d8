// Prepares an element for keyboard input, and directly sets the fields that cannot be typed in,
// such as date pickers. Rust sends the keys. The guard, our event listener in `guard.js`, then
// stops them if they are about to reach another element. To "arm" the guard is to switch it on for
// one input, which is one mouse or keyboard action of the test. `enterInput` is called before this
// file moves the focus or fires events, so that the page's reaction counts as caused by an input.
import { controlOf, isDisabled, isPassword, isReadOnly } from '../dom/controls.js';
import { describe } from '../dom/describe.js';
import {
  closest,
  closestRendered,
  containsRendered,
  focusedElement,
  matchesSelector,
} from '../dom/tree.js';
import { boxesOf, hasVisibleBox } from '../dom/visibility.js';
import { locate } from '../locators/locate.js';
import { isTopFrame, signal } from '../runtime/host.js';
import { notReady, usageError } from '../runtime/obstacle.js';
import { awaitKeyReaction } from '../settle/report.js';
import { enterInput } from '../work/cause.js';
import { beginInput, setTargetTests } from './guard.js';
import { centreOf, elementAt, pointsOf, receivesClickOn, scrollPointTo } from './hit-testing.js';

/** @typedef {import('../locators/locate.js').Query} Query */

const TYPED_INPUTS = ['text', 'email', 'number', 'password', 'search', 'tel', 'url'];
/**
 * The input types whose value is set directly. They take no keys, or keys whose effect depends on
 * the locale.
 */
const PICKED_INPUTS = ['color', 'date', 'datetime-local', 'month', 'range', 'time', 'week'];

/**
 * Returns the backdrop or loading overlay that covers a field, if there is one. A suggestion list
 * or a floating label over the field does not count, since a person could reach the field with Tab.
 * @param {Element} field
 */
function overlayOver(field) {
  const points = pointsOf(field);
  if (!points.length || points.some(point => receivesClickOn(field, elementAt(point))))
    return undefined;
  const form = closest(field, 'form')?.getBoundingClientRect();
  const stack = document.elementsFromPoint(points[0].x, points[0].y);
  const depth = stack.findIndex(element => containsRendered(element, field));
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

/**
 * Throws unless a person could use the field: it must be visible, enabled, and not inert, behind a
 * modal dialog or covered by an overlay. A field that has the focus may be covered. `<body>` and
 * `<html>` always pass. Scrolls to the field if needed.
 * @param {Element} field
 */
export function requireUsable(field) {
  if (field === document.body || field === document.documentElement) return;
  if (!hasVisibleBox(field)) throw notReady(`${describe(field)} is not visible`);
  if (isDisabled(field)) throw notReady(`${describe(field)} is disabled`);
  const modal = document.querySelector('dialog:modal');
  const isBehindModal =
    modal && !closestRendered(field, element => matchesSelector(element, 'dialog:modal'));
  if (isBehindModal) throw notReady(`${describe(field)} is behind ${describe(modal)}`);
  if (closestRendered(field, element => element.hasAttribute('inert')))
    throw notReady(`${describe(field)} is inert`);
  const centre = () => boxesOf(field).map(centreOf).at(0);
  if (!pointsOf(field).some(point => receivesClickOn(field, elementAt(point))))
    scrollPointTo(field, centre, 0.5);
  // A field that has the focus receives keys, even if it has opened something over itself.
  const overlay = field === focusedElement() ? undefined : overlayOver(field);
  if (overlay) throw notReady(`${describe(field)} is covered by ${describe(overlay)}`);
}

/**
 * Returns whether `text` is to be typed or set directly (`picked`). Throws if the field cannot take
 * the text.
 * @type {(field: Element, text: string) => 'typed' | 'picked'}
 */
const fillMethodOf = (field, text) => {
  if (field instanceof HTMLInputElement) {
    const isPicked = PICKED_INPUTS.includes(field.type);
    if (!isPicked && !TYPED_INPUTS.includes(field.type)) {
      const advice = ['checkbox', 'radio'].includes(field.type) ? '; use check()' : '';
      throw usageError(`${describe(field)} takes no text${advice}`);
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
      if (!isKept)
        throw usageError(`${describe(field)} does not accept that text as a ${field.type}`);
    }
    return isPicked ? 'picked' : 'typed';
  }
  if (
    field instanceof HTMLTextAreaElement ||
    (field instanceof HTMLElement && field.isContentEditable)
  )
    return 'typed';
  if (field.hasAttribute('contenteditable')) throw notReady(`${describe(field)} is read-only`);
  const advice = field instanceof HTMLSelectElement ? '; use select_option()' : '';
  throw usageError(
    `${describe(field)} is not an <input>, a <textarea> or editable content${advice}`,
  );
};

/**
 * Finds the field, and checks that it can take `text`. A null `text` stands for key presses that do
 * not replace the content. With `query.force`, the checks of `requireUsable` are skipped, and so is
 * the check that an `<input>` or a `<textarea>` is not read-only.
 * @type {(query: Query, text: string | null) => { field: Element, way: string }}
 */
const usableField = (query, text) => {
  const field = controlOf(locate(query));
  const way = text === null ? 'typed' : fillMethodOf(field, text);
  if (query.force) return { field, way };
  requireUsable(field);
  if (text !== null && isReadOnly(field)) throw notReady(`${describe(field)} is read-only`);
  return { field, way };
};

/**
 * Makes the checks that `focusField` makes before it moves the focus. Returns `typed` if keys are
 * to be sent to the field, or `picked` if its value must be set directly.
 * @param {{ query: Query, text: string | null }} options
 */
export const checkField = ({ query, text }) => usableField(query, text).way;

/**
 * Where to put the caret in a field that is given the focus. A textarea keeps its own position,
 * unless that is the start and `end` is asked for.
 * @typedef {'start' | 'end'} Caret
 */

/**
 * Moves the focus to the field, and returns the element that should now hold it. For a field inside
 * editable content, that is the outermost editable element.
 * @type {(field: Element, caret: Caret) => Element}
 */
const takeFocus = (field, caret) => {
  const holder =
    closestRendered(field, element => !element.parentElement?.isContentEditable) ?? field;
  enterInput();
  // A frame's body is its active element even while the keys go to another frame.
  if (!isTopFrame) window.focus();
  if (containsRendered(holder, focusedElement()) && holder !== document.body) return holder;
  const takesCaret =
    field instanceof HTMLTextAreaElement
      ? caret === 'end' && field.selectionEnd === 0
      : field instanceof HTMLInputElement && field.selectionStart !== null;
  // Place the caret before focusing, so that an input mask's focus handler can override it.
  if (takesCaret) {
    const input = /** @type {HTMLInputElement} */ (field);
    const position = caret === 'end' ? input.value.length : 0;
    input.setSelectionRange(position, position);
  }
  /** @type {HTMLElement} */ (holder).focus?.({ preventScroll: true });
  const hasFocus = containsRendered(holder, focusedElement());
  const isText = matchesSelector(
    field,
    'input:is([type=email i], [type=number i]), :read-write:not(input, textarea)',
  );
  if (hasFocus && isText && caret === 'end')
    getSelection()?.modify('move', 'forward', 'documentboundary');
  return holder;
};

/**
 * Arms the guard, focuses the element, and selects its content if `text` is to replace it. Returns
 * whether the focus is now in a child frame, and whether it is in a password field. For a field
 * whose value must be set directly, only makes the checks of `usableField`, and returns null.
 * @param {{ query: Query, text: string | null, caret: Caret, inputNotice: import('./guard.js').InputNotice }} options
 */
export async function focusField({ query, text, caret, inputNotice }) {
  const { field, way } = usableField(query, text);
  if (way === 'picked') return null;
  beginInput(inputNotice);
  // Tell Rust now that this input has begun. Moving the focus may start requests, and Rust may hear
  // of those before this call returns. It must count them as caused by this input.
  signal(`begun ${inputNotice.input}`);
  const before = focusedElement();
  const holder = takeFocus(field, caret);
  if (before !== field || focusedElement() !== field || !isTopFrame) await awaitKeyReaction();
  const hasFocus = containsRendered(holder, focusedElement());
  if (!hasFocus && (text !== null || /** @type {HTMLElement} */ (field).tabIndex >= 0)) {
    throw notReady(`${describe(field)} does not keep the focus`);
  }
  if (text !== null) {
    // The page's handler for the focus may have made the field read-only.
    if (!query.force && isReadOnly(field)) throw notReady(`${describe(field)} is read-only`);
    if (field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement) field.select();
    else getSelection()?.selectAllChildren(field);
  }
  const focused = focusedElement();
  setTargetTests({ accepts: hit => hit === focused || containsRendered(field, hit) });
  const focusIsInFrame = focused !== null && matchesSelector(focused, 'iframe, frame');
  return { focusIsInFrame, isPassword: isPassword(focused ?? field) };
}

/**
 * Fires the `input` and `change` events, as the browser does when a person changes a field.
 * @param {Element} field
 */
export function dispatchInputAndChange(field) {
  enterInput();
  field.dispatchEvent(new Event('input', { bubbles: true, composed: true }));
  field.dispatchEvent(new Event('change', { bubbles: true }));
}

/**
 * Sets a field's value directly. Our scripts run in an isolated world, which shares the page's DOM
 * but not its JavaScript objects. So this bypasses any wrapper that a framework such as React has
 * put on the `value` setter, and the framework takes the change for the user's.
 * @param {{ query: Query, text: string }} options
 */
export function setValueDirectly({ query, text }) {
  const field = /** @type {HTMLInputElement} */ (usableField(query, text).field);
  takeFocus(field, 'end');
  field.value = text.trim();
  dispatchInputAndChange(field);
}

/**
 * Throws if the element is to get the focus, but is hidden or natively disabled. `aria-disabled`
 * does not count.
 * @param {{ query: Query, hasFocus: boolean }} options
 */
export function checkFocusable({ query, hasFocus }) {
  const element = controlOf(locate(query));
  if (hasFocus && matchesSelector(element, ':disabled'))
    throw notReady(`${describe(element)} is disabled`);
  if (hasFocus && !element.checkVisibility({ visibilityProperty: true }))
    throw notReady(`${describe(element)} is not visible`);
}

/**
 * Selects all the text of the element, or of the field that it labels, and focuses that.
 * @param {{ query: Query }} options
 */
export function selectText({ query }) {
  const element = /** @type {HTMLInputElement} */ (controlOf(locate(query)));
  enterInput();
  if (!isTopFrame) window.focus();
  element.focus();
  if (matchesSelector(element, 'input, textarea')) element.select();
  else getSelection()?.selectAllChildren(element);
}

/**
 * Focuses or blurs the element. Throws if it does not accept the focus.
 * @param {{ query: Query, hasFocus: boolean }} options
 */
export function setFocus({ query, hasFocus }) {
  const element = /** @type {HTMLElement} */ (controlOf(locate(query)));
  const before = focusedElement();
  enterInput();
  if (!hasFocus) return element.blur();
  if (!isTopFrame) window.focus();
  let wasFocused = containsRendered(element, before);
  const note = () => (wasFocused = true);
  // The page may move the focus elsewhere at once. That still counts as success.
  element.addEventListener('focus', note, true);
  element.focus();
  element.removeEventListener('focus', note, true);
  if (!wasFocused && focusedElement() === before)
    throw notReady(`${describe(element)} takes no focus`);
}

/** @type {Animation | undefined} */
let caretHider;

/**
 * Hides the text caret for a screenshot, or shows it again. An animation is used because it changes
 * no DOM, and no content security policy forbids it.
 * @param {boolean} isHidden
 */
export function hideCaret(isHidden) {
  caretHider?.cancel();
  const keyframe = { caretColor: 'transparent' };
  caretHider = isHidden
    ? focusedElement()?.animate([keyframe, keyframe], { duration: Infinity })
    : undefined;
}
