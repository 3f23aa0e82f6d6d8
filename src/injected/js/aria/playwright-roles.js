// Computes roles and ARIA states as Playwright does. For a few tags Playwright's role differs from
// Chromium's (see `roles.js`), and locators and snapshots written for Playwright must still match.
import { checkedState, isDisabled } from '../dom/controls.js';
import { isContentElement, splitWords } from '../dom/text.js';
import {
  closest,
  closestRendered,
  matchesSelector,
  renderedChildrenOf,
  tagOf,
} from '../dom/tree.js';
import { isSubtreeUnrendered } from '../dom/visibility.js';
import { usageError } from '../runtime/obstacle.js';
import { roleOf } from './roles.js';

/** @param {string[]} lines */
const setOf = (...lines) => new Set(splitWords(...lines));

/**
 * For each ARIA state, the roles that support it. `disabled` is absent, since it applies to every
 * role.
 */
const ROLES_BY_STATE = new Map([
  ['checked', setOf('checkbox menuitemcheckbox menuitemradio option radio switch treeitem')],
  [
    'expanded',
    setOf(
      'application button checkbox columnheader combobox gridcell group link listbox menuitem',
      'menuitemcheckbox menuitemradio row rowheader switch tab treeitem',
    ),
  ],
  [
    'invalid',
    setOf(
      'application checkbox columnheader combobox gridcell listbox radiogroup rowheader searchbox',
      'slider spinbutton switch textbox tree',
    ),
  ],
  ['level', setOf('heading listitem row treeitem')],
  ['pressed', setOf('button')],
  [
    'required',
    setOf(
      'checkbox columnheader combobox gridcell listbox radiogroup rowheader searchbox spinbutton',
      'switch textbox tree treegrid',
    ),
  ],
  ['selected', setOf('columnheader gridcell option row rowheader tab treeitem')],
]);

/**
 * Returns the role of a `<th>` without a `scope`, which depends on the cells on either side. A
 * `<th>` that is the only cell of its table has no role, and gives an empty string.
 * @param {Element} header
 */
function headerRoleByNeighbours(header) {
  const neighbours = [header.previousElementSibling, header.nextElementSibling];
  if (!neighbours.some(Boolean))
    return closest(header, 'table')?.rows.length <= 1 ? '' : 'columnheader';
  const hasData = neighbours.some(
    cell => cell && tagOf(cell) === 'td' && (cell.textContent.trim() || cell.firstElementChild),
  );
  return hasData ? 'rowheader' : 'columnheader';
}

/**
 * Returns Playwright's role for the element, or an empty string if it has none. `role` is
 * Chromium's role, which a caller may pass to save computing it again. Keep
 * `POSSIBLE_ROLES_BY_TAG` in `roles.js` in step with this function.
 * @type {(element: Element, role?: string) => string}
 */
export const playwrightRoleOf = (element, role = roleOf(element)) => {
  const written = element.getAttribute('role')?.toLowerCase().split(/\s+/);
  if (!role && written?.includes('generic')) return 'generic';
  if (role === 'none' || written?.includes(role)) return role;
  switch (tagOf(element)) {
    case 'address':
    case 'hgroup':
    case 's':
      return '';
    case 'aside':
      return 'complementary';
    case 'form':
    case 'section':
      if (!matchesSelector(element, '[aria-label], [aria-labelledby]')) return '';
      return tagOf(element) === 'form' ? 'form' : 'region';
    case 'th':
      return element.hasAttribute('scope') ? role : headerRoleByNeighbours(element);
    default:
      return role;
  }
};

/**
 * Returns the roles that a locator or an assertion accepts for the element: Chromium's and
 * Playwright's.
 * @param {Element} element
 */
export function acceptedRolesOf(element) {
  const role = roleOf(element);
  return [role, playwrightRoleOf(element, role)];
}

/**
 * Whether role locators and accessible names skip the element as hidden. An inert element is not
 * skipped, since a person still sees it.
 * @type {(element: Element) => boolean}
 */
export const isHiddenFromRoleLocators = element => {
  if (!isContentElement(element) || isSubtreeUnrendered(element)) return true;
  if (closestRendered(element, ancestor => matchesSelector(ancestor, '[aria-hidden=true i]')))
    return true;
  const { display, visibility } = getComputedStyle(element);
  if (display !== 'contents' || element instanceof HTMLSlotElement)
    return visibility !== 'visible' && !matchesSelector(element, 'slot, select option');
  return renderedChildrenOf(element).every(child =>
    child instanceof Element
      ? isHiddenFromRoleLocators(child)
      : !(child instanceof Text && child.data.trim()),
  );
};

/**
 * How to read each ARIA state. `written` is the value of the matching `aria-…` attribute.
 * @type {Record<string, (element: Element, written: string | undefined) => string | undefined>}
 */
const STATE_READERS = {
  checked: element => String(checkedState(element) ?? false),
  expanded: (element, written) =>
    element instanceof HTMLDetailsElement
      ? String(element.open)
      : written && String(written === 'true'),
  invalid: (_, written) =>
    ['false', 'grammar', 'spelling'].find(value => value === written) ?? String(Boolean(written)),
  level: (element, written) =>
    /^h([1-6])$/.exec(tagOf(element))?.[1] ?? /^[1-9]\d*$/.exec(written ?? '')?.[0],
  pressed: (_, written) => (written === 'mixed' ? written : String(written === 'true')),
  required: (element, written) =>
    String(
      written === 'true' || matchesSelector(element, ':is(input, select, textarea)[required]'),
    ),
  selected: (element, written) =>
    String(element instanceof HTMLOptionElement ? element.selected : written === 'true'),
};

/**
 * Returns the value of one ARIA state. Returns `undefined` if `role` does not support the state, or
 * if the element gives no value for `expanded` or `level`, which have no default here.
 * @type {(element: Element, role: string, state: string) => string | undefined}
 */
const ariaStateOf = (element, role, state) => {
  if (state === 'disabled') return String(isDisabled(element));
  const written = element.getAttribute(`aria-${state}`)?.trim().toLowerCase();
  return ROLES_BY_STATE.get(state)?.has(role) ? STATE_READERS[state](element, written) : undefined;
};

/**
 * Whether the element passes a locator's state filter, such as `checked`. If `ariaStateOf` gives no
 * value for any of the element's roles, the raw `aria-…` attribute is compared.
 * @type {(element: Element, roles: string[], state: string, value: string) => boolean}
 */
export const isInState = (element, roles, state, value) => {
  const known = roles.flatMap(role => ariaStateOf(element, role, state) ?? []);
  const written = element.getAttribute(`aria-${state}`)?.trim().toLowerCase();
  return known.length ? known.includes(value) : written === value;
};

/**
 * Returns the value of every ARIA state, by its name.
 * @type {(element: Element, role: string) => Record<string, string | undefined>}
 */
export const ariaStatesOf = (element, role) =>
  Object.fromEntries(
    ['disabled', ...ROLES_BY_STATE.keys()].map(state => [state, ariaStateOf(element, role, state)]),
  );

/**
 * Throws a usage error if the role does not support the state. A locator with that role and state
 * would normally match nothing, so a check that the element is absent would wrongly pass.
 * @type {(role: string, state: string) => void}
 */
export const validateStateOfRole = (role, state) => {
  const roles = ROLES_BY_STATE.get(state);
  if (roles && !roles.has(role))
    throw usageError(
      `the role ${role} has no state "${state}"; these have: ${[...roles].join(', ')}`,
    );
};
