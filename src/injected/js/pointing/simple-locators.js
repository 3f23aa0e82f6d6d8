// Lists the ways to name an element by itself, such as by its label or its id, each as Rust code
// and with a cost. A locator with a lower cost is one that a reviewer would sooner have written.
//
// The order of preference is that of `src/heal/replacement`, which writes the locators of heals.

import { labelTextsOf, nameOf } from '../aria/names.js';
import { isRoleName, roleOf } from '../aria/roles.js';
import { isField } from '../dom/controls.js';
import { normalise, textOf } from '../dom/text.js';
import { tagOf } from '../dom/tree.js';
import { getTestIdAttributes } from '../locators/locate.js';
import { rustLiteral } from './rust-literal.js';

/** @typedef {{ code: string, cost: number }} CostedLocator */

export const COSTS = {
  label: 0,
  roleAndName: 1,
  placeholder: 2,
  testId: 3,
  alt: 4,
  rareRole: 5,
  text: 6,
  title: 7,
  id: 12,
  attribute: 13,
  /** The texts of several children, which run together. */
  joinedText: 15,
  address: 16,
  className: 22,
  role: 25,
  tag: 32,
  /** Added for a text that will probably be different in the next run. */
  changingText: 40,
};

const LONGEST_TEXT_IN_LOCATOR = 80;

/** A page has few elements with these roles, so the role alone makes a good locator. */
const RARE_ROLE = /^(alert|alertdialog|dialog|status|main|progressbar|tooltip)$/;

/** Matches the classes of Tailwind and Bootstrap, which say how an element looks, and of states. */
const UTILITY_CLASS =
  /[:[/!]|^-?(absolute|active|align|bg|block|border|bottom|col|container|cursor|d|fixed|flex|float|focus\w*|font|fs|fw|gap|grid|grow|h|hidden|hover\w*|inline|inset|is|items|justify|leading|left|[mp][blrtxyse]?|max|min|ng|opacity|open|outline|overflow|relative|right|ring|rounded|selected|shadow|shrink|size|space|sticky|text|top|transition|truncate|w|z)(-|$)/;

/**
 * Whether an id or a class has a number or a hash that the app's next build may change.
 * @param {string} identifier
 */
const looksGenerated = identifier =>
  /\d{2}|\d[a-z]+\d|^\d|[:\u00ab]r|_r_|^(css|sc|svelte|jsx|mui|radix|headlessui|ember|cdk)-?\w*[\dA-Z]/.test(
    identifier,
  ) ||
  /[-_](?=[a-z]*[A-Z])(?=[A-Z]*[a-z])(?![A-Z]?[a-z]{2,}([A-Z][a-z]{2,})*$)\w{5,}$/.test(identifier);

/**
 * Whether a text has a time, a date or a long code, and so will probably differ in the next run.
 * @param {string} text
 */
export const isChangingText = text =>
  /\d:\d\d|\d{4}-\d\d|\d[./]\d\d?[./]\d|\d{6}|\b(?=[\w-]*\d)(?=[\w-]*[a-z])[\w-]{12,}|\d \w+ ago/i.test(
    text,
  );

/** @param {string} text */
export const isUsableText = text => text !== '' && text.length <= LONGEST_TEXT_IN_LOCATOR;

/** @param {string} role */
export const roleCall = role => `get_by_role(Role::${role[0].toUpperCase()}${role.slice(1)})`;

/** @param {string} selector */
export const cssCall = selector => `locator(${rustLiteral(selector)})`;

/**
 * Returns the element's role if `get_by_role` can name it, and otherwise an empty text.
 * @param {Element} element
 */
export function locatorRoleOf(element) {
  const role = roleOf(element);
  return /^[a-z]+$/.test(role) && !/^(none|generic)$/.test(role) && isRoleName(role) ? role : '';
}

/**
 * Returns the locators that use the element's markup. They may match other elements too.
 * @type {(element: Element) => CostedLocator[]}
 */
const markupLocatorsOf = element => {
  const tag = CSS.escape(tagOf(element));
  /** @type {(name: string) => string | undefined} */
  const stableValue = name => {
    const value = element.getAttribute(name) ?? '';
    return isUsableText(value) && !looksGenerated(value) ? value : undefined;
  };
  /** @type {CostedLocator[]} */
  const locators = [];
  for (const value of getTestIdAttributes().flatMap(name => stableValue(name) ?? []))
    locators.push({ code: `get_by_test_id(${rustLiteral(value)})`, cost: COSTS.testId });
  const id = stableValue('id');
  if (id) locators.push({ code: cssCall(`#${CSS.escape(id)}`), cost: COSTS.id });
  for (const name of ['name', 'data-test', 'data-test-id', 'data-cy', 'data-qa', 'href']) {
    const value = stableValue(name);
    const cost = name === 'href' ? COSTS.address : COSTS.attribute;
    if (value) locators.push({ code: cssCall(`${tag}[${name}=${JSON.stringify(value)}]`), cost });
  }
  const classes = Array.from(element.classList);
  for (const name of classes
    .filter(it => !looksGenerated(it) && !UTILITY_CLASS.test(it))
    .slice(0, 3))
    locators.push({ code: cssCall(`${tag}.${CSS.escape(name)}`), cost: COSTS.className });
  return [...locators, { code: cssCall(tag), cost: COSTS.tag }];
};

/**
 * Returns the locators that name the element by itself. They may match other elements too.
 * @param {Element} element
 * @param {boolean} mayUseText False if the element's text is to be checked, or is about to change.
 */
export function simpleLocatorsOf(element, mayUseText) {
  const locators = markupLocatorsOf(element);
  /** @type {(start: string, text: string | null | undefined, cost: number) => void} */
  const addByText = (start, text, cost) => {
    if (!text || !isUsableText(text)) return;
    const code = `${start}(${rustLiteral(text)}).exact()`;
    locators.push({ code, cost: cost + (isChangingText(text) ? COSTS.changingText : 0) });
  };
  const role = locatorRoleOf(element);
  const isTypedInto = isField(element) || /** @type {HTMLElement} */ (element).isContentEditable;
  const text = isTypedInto ? '' : normalise(textOf(element));
  const name = nameOf(element);
  if (isField(element))
    addByText('get_by_label', normalise(labelTextsOf(element)[0] ?? ''), COSTS.label);
  if (role && (mayUseText || !text || !name.includes(text)))
    addByText(`${roleCall(role)}.name`, name, COSTS.roleAndName);
  addByText('get_by_placeholder', element.getAttribute('placeholder'), COSTS.placeholder);
  addByText('get_by_alt_text', element.getAttribute('alt'), COSTS.alt);
  addByText('get_by_title', element.getAttribute('title'), COSTS.title);
  const partsWithText = Array.from(element.children).filter(child => child.textContent?.trim());
  if (mayUseText && !/^(html|body)$/.test(tagOf(element)))
    addByText('get_by_text', text, partsWithText.length > 1 ? COSTS.joinedText : COSTS.text);
  if (role)
    locators.push({
      code: roleCall(role),
      cost: RARE_ROLE.test(role) ? COSTS.rareRole : COSTS.role,
    });
  return locators;
}
