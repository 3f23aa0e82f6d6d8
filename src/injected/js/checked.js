// Whether a checkbox, a radio button or a switch is checked, for the steps that need one.
import { describe } from './describe.js';
import { mistake } from './outcome.js';
import { roleOf } from './roles.js';
import { checkedState, controlOf, isTickBox } from './states.js';

/** It is a mistake to ask this of an element that cannot be checked. @param {Element} element */
function checkedOrMixed(element) {
  const control = controlOf(element);
  const state = checkedState(control);
  if (state === undefined && !['option', 'treeitem'].includes(roleOf(control)))
    throw mistake(`${describe(element)} is not a checkbox, a radio button or a switch`);
  return state ?? false;
}

/**
 * A checkbox that is drawn as indeterminate is still either checked or not.
 * @param {Element} element
 */
export function isChecked(element) {
  const control = controlOf(element);
  return isTickBox(control) ? control.checked : checkedOrMixed(element) === true;
}

/** @param {Element} element */
export const isIndeterminate = element => checkedOrMixed(element) === 'mixed';
