// Writes the assertions that the recorder offers: for an element that a person has pointed at, and
// for what an action has changed in the page's outline of roles, names and texts.
//
// An assertion for a change must have been false before the action, or it would prove nothing.

import { checkedState, isDisabled, isField } from '../dom/controls.js';
import { normalise, textOf } from '../dom/text.js';
import { matchesSelector } from '../dom/tree.js';
import { hasVisibleBox } from '../dom/visibility.js';
import { rustLiteral } from '../pointing/rust-literal.js';
import { COSTS, isChangingText, isUsableText, roleCall } from '../pointing/simple-locators.js';
import { matchesOfCode, rankLocators } from '../pointing/suggest.js';
import { textBeforeLastAction, wasShownBeforeLastAction } from './actions.js';
import { isOrWasPasswordField } from './keyboard.js';
import { offeredLocatorsOf } from './mode.js';

/** @typedef {{ locators: string[], call: string }} OfferedAssertion */
/** @typedef {{ role: string, name: string, states: string[], text: string }} ChangedEntry */

const LONGEST_ASSERTED_TEXT = 200;
const MOST_SUGGESTIONS = 3;

/** The roles that say most about an action's result come first. */
const ROLES_BY_INTEREST =
  'alert status alertdialog dialog heading listitem cell paragraph text'.split(' ');

/**
 * Returns what can be asserted about an element as it is now.
 * @param {Element} element
 * @returns {OfferedAssertion[]}
 */
export function assertionsAbout(element) {
  const locators = offeredLocatorsOf(element);
  const calls = ['to_be_visible()'];
  const checked = checkedState(element);
  const text = isField(element) ? '' : normalise(textOf(element));
  if (typeof checked === 'boolean')
    calls.unshift(checked ? 'to_be_checked()' : 'not().to_be_checked()');
  else if (
    isField(element) &&
    !isOrWasPasswordField(element) &&
    !matchesSelector(element, '[type=file i]')
  )
    calls.unshift(`to_have_value(${rustLiteral(element.value)})`);
  if (matchesSelector(element, 'button, input, select, textarea, [role=button]'))
    calls.push(isDisabled(element) ? 'to_be_disabled()' : 'to_be_enabled()');
  const assertions = calls.map(call => ({ locators, call }));
  if (!text || text.length > LONGEST_ASSERTED_TEXT) return assertions;
  return [
    { locators: offeredLocatorsOf(element, false), call: `to_have_text(${rustLiteral(text)})` },
    ...assertions,
  ];
}

/** @param {ChangedEntry} entry */
const byRoleAndName = ({ role, name }) => `${roleCall(role)}.name(${rustLiteral(name)}).exact()`;

/** @param {string} text */
const canBeAsserted = text =>
  isUsableText(text) && !isChangingText(text) && /[\p{L}\p{N}]/u.test(text);

/**
 * Asserts that the matches of a locator, which has `text`, are shown.
 * @type {(code: string, text: string) => OfferedAssertion | undefined}
 */
const presenceOf = (code, text) => {
  const matches = matchesOfCode(code);
  if (!matches.length || !matches.every(hasVisibleBox)) return undefined;
  // The outline also gains what was on the screen all along, as when a dialog stops covering it.
  const isNewText =
    !textBeforeLastAction().includes(text) && matches.every(it => normalise(textOf(it)) === text);
  if (!isNewText && matches.every(wasShownBeforeLastAction)) return undefined;
  return {
    locators: [code],
    call: matches.length > 1 ? `to_have_count(${matches.length})` : 'to_be_visible()',
  };
};

/**
 * Asserts a text that shares its element with a control, as in a row with a button. The element's
 * whole text is used, since a part such as "Saved" would also match "Not saved".
 * @param {string} text
 */
function presenceOfHolder(text) {
  const holders = matchesOfCode(`get_by_text(${rustLiteral(text)})`);
  const whole = holders.map(it => normalise(textOf(it))).find(it => it.includes(text)) ?? '';
  const code = `get_by_text(${rustLiteral(whole)}).exact()`;
  return canBeAsserted(whole) ? presenceOf(code, whole) : undefined;
}

/** @type {(entry: ChangedEntry, removed: ChangedEntry[]) => OfferedAssertion | undefined} */
const assertionForAdded = (entry, removed) => {
  const { role, name, text, states } = entry;
  if (canBeAsserted(text)) {
    const code = `get_by_text(${rustLiteral(text)}).exact()`;
    const matches = matchesOfCode(code);
    // The text has only moved to an element with another role.
    if (removed.some(other => other.text === text || other.name === text)) return undefined;
    const [steady] = matches.length === 1 ? rankLocators(matches[0], false, 1) : [];
    // `to_have_text` would also have passed while the element was hidden.
    const isNewText = !textBeforeLastAction().includes(text);
    if (!matches.length && isNewText) return presenceOfHolder(text);
    return steady && steady.cost <= COSTS.id && isNewText
      ? { locators: [steady.code], call: `to_have_text(${rustLiteral(text)})` }
      : presenceOf(code, text);
  }
  if (!canBeAsserted(name) || !/^[a-z]+$/.test(role)) return undefined;
  const code = byRoleAndName(entry);
  const matches = matchesOfCode(code);
  const before = removed.find(other => other.role === role && other.name === name);
  if (!before) return presenceOf(code, name);
  const isDisabledNow = states.includes('disabled');
  if (matches.length !== 1 || before.states.includes('disabled') === isDisabledNow)
    return undefined;
  return { locators: [code], call: isDisabledNow ? 'to_be_disabled()' : 'to_be_enabled()' };
};

/** @type {(entry: ChangedEntry) => OfferedAssertion | undefined} */
const assertionForRemoved = entry => {
  // An outline joins texts in its own way, so a text is used only if a locator would have found it.
  const hasText = canBeAsserted(entry.text) && textBeforeLastAction().includes(entry.text);
  const hasName =
    canBeAsserted(entry.name) && /^[a-z]+$/.test(entry.role) && entry.role !== 'iframe';
  if (!hasText && !hasName) return undefined;
  const code = hasText ? `get_by_text(${rustLiteral(entry.text)})` : byRoleAndName(entry);
  const matches = matchesOfCode(code);
  return matches.length <= 1 && !matches.some(hasVisibleBox)
    ? { locators: [code], call: 'to_be_hidden()' }
    : undefined;
};

/**
 * Returns the assertions that a change of the outline suggests, best first.
 * @param {{ added: ChangedEntry[], removed: ChangedEntry[], mayAssertAbsence: boolean }} change
 *   `mayAssertAbsence` says that the removed entries were in this very document.
 */
export function suggestAssertions({ added, removed, mayAssertAbsence }) {
  /** @param {ChangedEntry} entry */
  const rankOf = ({ role }) => ROLES_BY_INTEREST.indexOf(role) + 1 || ROLES_BY_INTEREST.length + 1;
  /** @param {ChangedEntry[]} entries */
  const ranked = entries => entries.toSorted((a, b) => rankOf(a) - rankOf(b));
  const forAdded = ranked(added).flatMap(entry => assertionForAdded(entry, removed) ?? []);
  // A text that was only reworded, such as a count, is covered by the assertion of its new wording.
  const gone = removed.filter(
    entry => !added.some(({ role }) => role === entry.role && !/^(listitem|dialog)$/.test(role)),
  );
  const forRemoved = mayAssertAbsence
    ? ranked(gone).flatMap(entry => assertionForRemoved(entry) ?? [])
    : [];
  const all = [...forAdded.slice(0, forRemoved.length ? 2 : undefined), ...forRemoved];
  return [...new Map(all.map(it => [it.locators[0], it])).values()].slice(0, MOST_SUGGESTIONS);
}
