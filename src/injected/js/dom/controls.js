// Finds the control that an element belongs to, and reads its state: disabled, checked, read-only
// and so on.
import { roleOf } from '../aria/roles.js';
import { splitWords } from './text.js';
import { closest, closestRendered, matchesSelector, tagOf } from './tree.js';

/** A selector for buttons, by tag or by role. */
export const ANY_BUTTON = 'button, [role=button]';

/** A selector for the controls that a click on any of their descendants operates. */
const CLICKED_CONTROLS = 'button, [role=button], [role=checkbox], [role=radio], [role=switch]';

/**
 * Returns the control that an action or assertion on this element applies to. For a field, an
 * editable element or one of the `CLICKED_CONTROLS`, that is the element itself. For any other
 * element, the nearer of two ancestors decides: one of the `CLICKED_CONTROLS`, which is returned,
 * or a label, whose field is returned. If the element is a link or an option, labels are ignored.
 * Without such an ancestor, returns the element itself.
 * @param {Element} element
 */
export function controlOf(element) {
  const isOwnControl = isField(element) || matchesSelector(element, CLICKED_CONTROLS);
  if (isOwnControl || (element instanceof HTMLElement && element.isContentEditable)) return element;
  const around = closest(element, CLICKED_CONTROLS);
  const label = matchesSelector(element, 'a[href], [role=link], option, optgroup')
    ? null
    : closest(element, 'label');
  return (
    (label?.control && (!around || !label.contains(around)) ? label.control : around) ?? element
  );
}

const WIDGETS = [
  'a[href], button, input, select, textarea',
  ...splitWords(
    'button checkbox combobox link menuitem menuitemcheckbox menuitemradio option radio slider',
    'switch tab textbox treeitem',
  ).map(role => `[role=${role}]`),
].join();

/**
 * Whether the element is a link or a control.
 * @param {Element} element
 */
export const isWidget = element => matchesSelector(element, WIDGETS);

/**
 * Returns the nearest of the element and its ancestors that is a link or a control, or null.
 * @param {Element} element
 */
export const closestWidget = element => closestRendered(element, isWidget);

/** The roles to which `aria-disabled` applies, on the element or on an ancestor. */
const ROLES_THAT_CAN_BE_DISABLED = new Set(
  splitWords(
    'application button checkbox columnheader combobox grid gridcell group link listbox menu',
    'menubar menuitem menuitemcheckbox menuitemradio option radio radiogroup row rowheader',
    'scrollbar searchbox separator slider spinbutton switch tab tablist textbox toolbar tree',
    'treegrid treeitem',
  ),
);

/** @param {Element} element */
export const isInDisabledButton = element =>
  closestRendered(element, ancestor => matchesSelector(ancestor, 'button:disabled')) !== null;

/**
 * Whether the element is disabled: natively, by lying in a disabled button (unless it is a field),
 * by a `disabled` attribute on a custom element, or by `aria-disabled`. The nearest `aria-disabled`
 * on the element or an ancestor decides, and counts only if the element has one of the
 * `ROLES_THAT_CAN_BE_DISABLED`, or is or lies in a link or a control.
 * @param {Element} element
 */
export function isDisabled(element) {
  if (matchesSelector(element, ':disabled') || (!isField(element) && isInDisabledButton(element)))
    return true;
  if (tagOf(element).includes('-') && element.hasAttribute('disabled')) return true;
  const marked = closestRendered(element, ancestor =>
    matchesSelector(ancestor, '[aria-disabled=true i], [aria-disabled=false i]'),
  );
  const isMarked = marked?.getAttribute('aria-disabled')?.toLowerCase() === 'true';
  return (
    isMarked && (ROLES_THAT_CAN_BE_DISABLED.has(roleOf(element)) || closestWidget(element) !== null)
  );
}

/**
 * Whether the element is a native checkbox or radio button.
 * @type {(element: Element) => element is HTMLInputElement}
 */
export const isCheckboxOrRadio = /** @type {any} */ (
  (/** @type {Element} */ element) =>
    element instanceof HTMLInputElement && ['checkbox', 'radio'].includes(element.type)
);

/**
 * Returns true, false or `'mixed'`, or `undefined` for an element that cannot be checked.
 * @param {Element} element
 */
export function checkedState(element) {
  if (isCheckboxOrRadio(element)) return element.indeterminate ? 'mixed' : element.checked;
  const roles = ['checkbox', 'radio', 'switch', 'menuitemcheckbox', 'menuitemradio'];
  const mark = element.getAttribute('aria-checked')?.toLowerCase();
  if (mark === undefined && !roles.some(role => matchesSelector(element, `[role~=${role} i]`)))
    return undefined;
  return mark === 'mixed' ? 'mixed' : mark === 'true';
}

/**
 * Whether a field is read-only. `aria-readonly` is ignored on a native field, because it does not
 * stop a person from typing there.
 * @param {Element} field
 */
export const isReadOnly = field =>
  matchesSelector(field, isField(field) ? '[readonly]' : '[aria-readonly=true i]');

/** @param {Element} element */
export const isPassword = element =>
  element instanceof HTMLInputElement && element.type === 'password';

/**
 * @type {(element: Element) => element is HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement}
 */
export const isField = /** @type {any} */ (
  (/** @type {Element} */ element) => ['input', 'textarea', 'select'].includes(tagOf(element))
);

/**
 * Returns a field's value, or `[secret]` in place of a password that is not empty.
 * @param {HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement} field
 */
export const printableValue = field =>
  isPassword(field) && field.value ? '[secret]' : field.value;
