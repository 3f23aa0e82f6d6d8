// Selects the options of a `<select>` by script. The browser draws the list of options outside the
// page, where mouse input cannot be sent.
import { controlOf } from '../dom/controls.js';
import { describe } from '../dom/describe.js';
import { normalise } from '../dom/text.js';
import { matchesSelector } from '../dom/tree.js';
import { locate } from '../locators/locate.js';
import { notReady, usageError } from '../runtime/obstacle.js';
import { dispatchInputAndChange, requireUsable } from './fields.js';

/**
 * @typedef {{ by: 'valueOrLabel' | 'value' | 'label', wanted: string } | { by: 'index', wanted: number }} OptionChoice
 * @typedef {{ query: import('../locators/locate.js').Query, choices: OptionChoice[] }} OptionChoices
 */

/** How many options the error about a missing option lists. */
const OPTIONS_LISTED = 10;

/** @type {(option: HTMLOptionElement, choice: OptionChoice) => boolean} */
const isChosenBy = (option, { by, wanted }) =>
  by === 'index'
    ? option.index === wanted
    : (by !== 'label' && option.value === wanted) ||
      (by !== 'value' && normalise(option.label) === normalise(wanted));

/**
 * Returns the first option that fits the choice. Throws if there is none, or if it is disabled.
 * @type {(select: HTMLSelectElement, choice: OptionChoice) => HTMLOptionElement}
 */
const usableOption = (select, choice) => {
  const options = [...select.options];
  const option = options.find(option => isChosenBy(option, choice));
  if (!option) {
    const labels = options
      .slice(0, OPTIONS_LISTED)
      .map(({ label }) => JSON.stringify(normalise(label)));
    if (options.length > OPTIONS_LISTED) labels.push('\u2026');
    throw notReady(`${describe(select)} has no such option, only ${labels.join(', ') || 'none'}`);
  }
  if (matchesSelector(option, ':disabled')) throw notReady(`${describe(option)} is disabled`);
  return option;
};

/**
 * Returns the `<select>` and the options to select. Throws if a person could not select them. With
 * `query.force`, the `<select>` itself may be hidden, disabled or blocked.
 * @param {OptionChoices} options
 */
function usableOptions({ query, choices }) {
  const select = controlOf(locate(query));
  if (!(select instanceof HTMLSelectElement))
    throw usageError(`${describe(select)} is not a <select>; click its options instead`);
  if (choices.length > 1 && !select.multiple)
    throw usageError(`${describe(select)} takes one option, not ${choices.length}`);
  if (!query.force) requireUsable(select);
  return { select, chosen: choices.map(choice => usableOption(select, choice)) };
}

/**
 * Makes the same checks as `chooseOptions`, which may scroll to the `<select>`, but selects
 * nothing.
 * @param {OptionChoices} options
 */
export const checkOptions = options => void usableOptions(options);

/**
 * Selects the options and deselects all others, and fires `input` and `change`. The focus does not
 * move.
 * @param {OptionChoices} options
 */
export function chooseOptions(options) {
  const { select, chosen } = usableOptions(options);
  select.selectedIndex = -1;
  for (const option of chosen) option.selected = true;
  dispatchInputAndChange(select);
}
