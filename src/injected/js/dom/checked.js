// Reads whether a checkbox, a radio button or a switch is checked, for the actions and assertions
// that require such a control.
import { roleOf } from '../aria/roles.js';
import { usageError } from '../runtime/obstacle.js';
import { checkedState, controlOf, isCheckboxOrRadio } from './controls.js';
import { describe } from './describe.js';

/**
 * Returns true, false or `'mixed'`. Throws a usage error for an element that cannot be checked,
 * except that an `option` or a `treeitem` with no checked state gives false.
 * @param {Element} element
 */
function checkedOrMixed(element) {
  const control = controlOf(element);
  const state = checkedState(control);
  if (state === undefined && !['option', 'treeitem'].includes(roleOf(control)))
    throw usageError(`${describe(element)} is not a checkbox, a radio button or a switch`);
  return state ?? false;
}

/**
 * Whether the element's control is checked: the element itself, or the control that it labels or is
 * inside. A native checkbox that is drawn as indeterminate is still either checked or not.
 * @param {Element} element
 */
export function isChecked(element) {
  const control = controlOf(element);
  return isCheckboxOrRadio(control) ? control.checked : checkedOrMixed(element) === true;
}

/** @param {Element} element */
export const isIndeterminate = element => checkedOrMixed(element) === 'mixed';
