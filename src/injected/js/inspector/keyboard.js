// Turns a person's typing, key presses and choices in fields into recorded actions. All the typing
// in one field becomes one `fill`.

import { labelTextsOf } from '../aria/names.js';
import { matchesSelector } from '../dom/tree.js';
import { rustLiteral } from '../pointing/rust-literal.js';
import { listenFirst } from '../runtime/host.js';
import { isPasswordField } from '../trace/field-state.js';
import { actionTargetOf, lastAction, reportAction } from './actions.js';
import { whileRecording } from './mode.js';

const NOT_FILLED = /^(button|checkbox|file|image|radio|reset|submit)$/;
const MODIFIER_KEY =
  /^(Alt|AltGraph|CapsLock|Control|Dead|Meta|NumLock|Process|Shift|Unidentified)$/;
/** These keys work the browser. Where they lead the page is recorded as a navigation. */
const BROWSER_SHORTCUT = /^(F5|F12|Alt\+Arrow(Left|Right)|ControlOrMeta\+[lnrtw])$/;
/** In a text field, these keys only edit its text or move its caret. */
const EDITING_KEY = /^(ArrowLeft|ArrowRight|Backspace|Delete|End|Home|Insert)$/;

/**
 * The fields that have been seen as password fields. A "show password" button changes their type,
 * and `isPasswordField` does not notice that within a shadow root.
 * @type {WeakSet<Element>}
 */
const passwordFields = new WeakSet();

/** @param {Element} element */
export function isOrWasPasswordField(element) {
  if (isPasswordField(element)) passwordFields.add(element);
  return passwordFields.has(element);
}

/** @param {Element} element */
export const isTextField = element =>
  element instanceof HTMLInputElement
    ? !NOT_FILLED.test(element.type)
    : element instanceof HTMLTextAreaElement ||
      /** @type {HTMLElement} */ (element).isContentEditable === true;

/**
 * Returns the modifier keys that are down. The key for shortcuts gets the name that works on any
 * system.
 * @param {MouseEvent | KeyboardEvent} event
 */
export function modifiersOf({ ctrlKey, metaKey, altKey, shiftKey }) {
  const isMac = navigator.platform.startsWith('Mac');
  const names = [
    ctrlKey && (isMac ? 'Control' : 'ControlOrMeta'),
    metaKey && (isMac ? 'ControlOrMeta' : 'Meta'),
    altKey && 'Alt',
    shiftKey && 'Shift',
  ];
  return names.filter(name => name !== false);
}

/**
 * Whether the key's effect is recorded as the field's new value, so that the press itself is not.
 * @type {(event: KeyboardEvent, field: Element) => boolean}
 */
const onlyChangesValue = (event, field) => {
  const { key, ctrlKey, metaKey } = event;
  if (
    matchesSelector(
      field,
      'select, input:is([type=range i], [type=number i], [type*=date i], [type=time i])',
    )
  )
    return (
      !/^(Enter|Escape|Tab)$/.test(key) || (field instanceof HTMLSelectElement && key !== 'Tab')
    );
  if (!isTextField(field)) return false;
  const isShortcut = (ctrlKey || metaKey) && !event.altKey && !/^[acvxyz]$/i.test(key);
  return (
    EDITING_KEY.test(key) || ([...key].length === 1 && (!isShortcut || isOrWasPasswordField(field)))
  );
};

/** @type {(event: KeyboardEvent, focused: Element) => void} */
const recordKey = (event, focused) => {
  if (MODIFIER_KEY.test(event.key) || event.isComposing) return;
  if (!onlyChangesValue(event, focused)) return reportKey(event, focused);
  // The page may take the key for itself, as a field for tags does with a comma.
  if (!isOrWasPasswordField(focused))
    setTimeout(() => event.defaultPrevented && reportKey(event, focused));
};

/** @type {(event: KeyboardEvent, focused: Element) => void} */
const reportKey = (event, focused) => {
  const { key } = event;
  // A character already shows whether Shift was down.
  const modifiers = modifiersOf(event).filter(
    (name, _, all) => name !== 'Shift' || key.length > 1 || all.length > 1,
  );
  const keys = [...modifiers, key === ' ' ? 'Space' : key].join('+');
  if (BROWSER_SHORTCUT.test(keys)) return;
  const call = `press(${rustLiteral(keys)})`;
  const last = lastAction();
  const isOnPage = matchesSelector(focused, 'html, body') && !isTextField(focused);
  // What was typed may have changed the locators that the field would get now.
  const known =
    last?.kind === 'fill' && last.target?.element === focused
      ? { ...last.target, hovers: [] }
      : undefined;
  const target = isOnPage
    ? undefined
    : (known ?? { ...actionTargetOf(focused, !isTextField(focused)), hovers: [] });
  reportAction(`press ${key}`, target, { call, hasPageReacted: event.eventPhase === Event.NONE });
};

/** @param {HTMLSelectElement} select */
function selectCallOf(select) {
  const labels = Array.from(select.selectedOptions, option => option.label);
  // Rust cannot infer the type of an empty array, so that is written as `[""; 0]`.
  if (select.multiple) return `select_options([${labels.map(rustLiteral).join(', ') || '""; 0'}])`;
  const isAmbiguous = Array.from(select.options).some(
    it => !it.selected && [it.value, it.label].includes(labels[0]),
  );
  return `select_option(${isAmbiguous ? `mendwright::SelectOption::index(${select.selectedIndex})` : rustLiteral(labels[0] ?? '')})`;
}

/**
 * Returns the actions that a new value of `field` makes needless: earlier typing in it, and a click
 * or a Tab that has only moved the focus there.
 * @type {(field: Element, event: InputEvent) => import('./actions.js').ReportedAction[]}
 */
const actionsReplacedBy = (field, event) => {
  const last = lastAction();
  if (!last) return [];
  const isOnField = last.target?.element === field;
  if (last.kind === 'fill' && isOnField) return [last];
  // Enter has only begun a new line.
  if (
    last.kind === 'press Enter' &&
    isOnField &&
    /^insert(LineBreak|Paragraph)$/.test(event.inputType)
  )
    return last.previous?.kind === 'fill' && last.previous.target?.element === field
      ? [last.previous, last]
      : [last];
  const hasMovedFocus = (last.kind === 'click' && isOnField) || last.kind === 'press Tab';
  return hasMovedFocus && !last.hasChangedDom ? [last] : [];
};

/** @type {(event: InputEvent, field: Element) => void} */
const recordValue = (event, field) => {
  if (!isTextField(field) && !(field instanceof HTMLSelectElement)) return;
  // A date that is half typed has no value yet.
  if (field instanceof HTMLInputElement && field.validity.badInput) return;
  const replaced = actionsReplacedBy(field, event);
  const earlier = replaced.find(action => action.target?.element === field)?.target;
  const target = earlier ?? actionTargetOf(field, false);
  if (field instanceof HTMLSelectElement) {
    reportAction('fill', target, { call: selectCallOf(field) }, replaced);
    return;
  }
  const text =
    'value' in field
      ? String(field.value)
      : /** @type {HTMLElement} */ (field).innerText.replace(/\n$/, '');
  const secretName = isOrWasPasswordField(field)
    ? (labelTextsOf(field)[0] ?? field.getAttribute('name') ?? '')
    : null;
  reportAction('fill', target, { call: '', typed: { text, secretName } }, replaced);
};

listenFirst(['keydown'], whileRecording(recordKey));
listenFirst(['input'], whileRecording(recordValue));
