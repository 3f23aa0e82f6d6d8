// Builds the outline of a part of the page: a tree of its roles, accessible names and texts. Users'
// snapshot tests store outlines, so a change to this file must not change the outline of the same
// page. A "template" is a pattern in the syntax of Playwright's ARIA snapshots, which an assertion
// matches against an outline.
import {
  checkedState,
  isCheckboxOrRadio,
  isDisabled,
  isInDisabledButton,
  printableValue,
} from '../dom/controls.js';
import { isFrame } from '../dom/frame-geometry.js';
import { isContentElement, normalise } from '../dom/text.js';
import {
  focusedElement,
  matchesSelector,
  referencedBy,
  renderedChildrenOf,
  tagOf,
} from '../dom/tree.js';
import { hasAriaHiddenOrInert, isSubtreeUnrendered } from '../dom/visibility.js';
import { locate, locateAll } from '../locators/locate.js';
import { isInlineTag, nameOf } from './names.js';
import { ariaStatesOf } from './playwright-roles.js';
import { roleOf } from './roles.js';

/**
 * @typedef {import('../locators/locate.js').Query} Query
 * @typedef {{ states: Record<string, string | undefined>, placeholder?: string }} TemplateProperties
 */

/**
 * An element of the outline. `marks` are its states, such as `checked`. For an iframe, `frame` is
 * the index to pass to `outlinedFrame`.
 * @typedef {{ role: string, name: string, marks: string[], url?: string, frame?: number,
 *   isPassword?: boolean, children: OutlineItem[] } & Partial<TemplateProperties>} OutlineElement
 */

/**
 * An element or a piece of text.
 * @typedef {OutlineElement | string} OutlineItem
 */

/**
 * One line of the flattened outline that is sent to Rust.
 * @typedef {Omit<OutlineElement, 'children'> & { depth: number, text?: string }} OutlineLine
 */

/**
 * The roles that only format text, together with `none` and `''` for an element without a role.
 * Such elements get no line of their own, since that line would split a sentence.
 */
const TEXT_ROLES = new Set([
  'none',
  '',
  'emphasis',
  'strong',
  'code',
  'mark',
  'subscript',
  'superscript',
  'time',
]);
const TABLE_PARTS = new Set(['row', 'cell', 'gridcell', 'columnheader', 'rowheader']);
/** Matches the roles for which an outline shows the state `disabled`. */
const DISABLEABLE =
  /^(button|checkbox|combobox|group|link|listbox|menuitem.*|option|radio|searchbox|slider|spinbutton|switch|tab|textbox|treeitem)$/;

/**
 * The iframes in the latest outline.
 * @type {Element[]}
 */
let outlinedFrames = [];

/**
 * Returns an iframe of the latest outline, so that Rust can outline its content too.
 * @param {{ index: number }} options
 */
export const outlinedFrame = ({ index }) => outlinedFrames[index];

/**
 * Returns the properties that a template may test, although an outline does not show them.
 * @type {(element: Element, role: string) => TemplateProperties}
 */
export const templatePropertiesOf = (element, role) => ({
  states: { ...ariaStatesOf(element, role), active: String(element === focusedElement()) },
  placeholder: element.getAttribute('placeholder') ?? undefined,
});

/**
 * Returns the states that an outline shows. They are part of the stored format.
 * @type {(element: Element, role: string) => string[]}
 */
const marksOf = (element, role) => {
  const aria = (/** @type {string} */ name) => element.getAttribute(`aria-${name}`)?.toLowerCase();
  const level =
    Number(aria('level')) ||
    (role === 'heading' ? Number(/^h(\d)$/.exec(tagOf(element))?.[1] ?? 2) : 0);
  const states = {
    checked: checkedState(element)?.toString(),
    disabled: String(
      DISABLEABLE.test(role) && (isDisabled(element) || isInDisabledButton(element)),
    ),
    expanded: element instanceof HTMLDetailsElement ? String(element.open) : aria('expanded'),
    level: level ? String(level) : undefined,
    pressed: aria('pressed'),
    selected: element instanceof HTMLOptionElement ? String(element.selected) : aria('selected'),
  };
  return Object.entries(states).flatMap(([name, value]) => {
    if (value === 'true') return [name];
    return value === 'mixed' || (name === 'level' && value) ? [`${name}=${value}`] : [];
  });
};

/**
 * Joins neighbouring texts, normalises their white space, and drops empty ones.
 * @param {OutlineItem[]} items
 */
export function mergeTexts(items) {
  /** @type {OutlineItem[]} */
  const joined = [];
  for (const item of items) {
    if (typeof item === 'string' && typeof joined.at(-1) === 'string')
      joined[joined.length - 1] += item;
    else joined.push(item);
  }
  return joined
    .map(item => (typeof item === 'string' ? normalise(item) : item))
    .filter(item => item !== '');
}

/** @type {(element: Element, masks: Map<Element, string>) => string} */
export const outlineNameOf = (element, masks) => nameOf(element, { unstyled: true, masks });

/**
 * What an outline has besides the stored format. `propertiesOf` adds properties to each element's
 * line. `roleOfPlain` may give a role, and so a line, to an element that would have neither.
 * @typedef {{ propertiesOf?: (element: Element, role: string, name: string) => object,
 *   roleOfPlain?: (element: Element) => string }} OutlineAdditions
 */

/**
 * Returns a function that outlines one element.
 * @param {Map<Element, string>} masks Text to show in place of the content of these elements.
 * @param {OutlineAdditions} additions
 */
function outliner(masks, { propertiesOf, roleOfPlain }) {
  /** @type {Set<Node>} */
  const seen = new Set();

  /** @type {(element: Element, isShown: boolean) => OutlineItem[]} */
  const contentOf = (element, isShown) => {
    const mask = masks.get(element);
    if (mask !== undefined) return isShown ? [mask] : [];
    if (element instanceof HTMLTextAreaElement) return [element.value];
    if (element instanceof HTMLInputElement)
      return isCheckboxOrRadio(element) || roleOf(element) === 'button'
        ? []
        : [printableValue(element)];
    if (element instanceof HTMLProgressElement || element instanceof HTMLMeterElement)
      return [element.getAttribute('value') ?? ''];
    const amount = element.getAttribute('aria-valuetext') ?? element.getAttribute('aria-valuenow');
    if (amount !== null) return [amount];
    // Text directly inside these elements is hidden, although their computed style does not say so.
    const showsText =
      isShown && !matchesSelector(element, 'details:not([open]), iframe, video, audio');
    return [...renderedChildrenOf(element), ...referencedBy(element, 'aria-owns')].flatMap(
      child => {
        if (child instanceof Text) return showsText ? [child.data] : [];
        return child instanceof Element ? itemsOf(child) : [];
      },
    );
  };

  /** @type {(element: Element) => OutlineItem[]} */
  const itemsOf = element => {
    if (
      seen.has(element) ||
      !isContentElement(element) ||
      hasAriaHiddenOrInert(element) ||
      isSubtreeUnrendered(element)
    )
      return [];
    seen.add(element);
    const isShown = getComputedStyle(element).visibility === 'visible';
    const ownRole = isFrame(element) ? 'iframe' : roleOf(element);
    const role = (TEXT_ROLES.has(ownRole) && roleOfPlain?.(element)) || ownRole;
    const content = contentOf(element, isShown);
    if (!isShown || TEXT_ROLES.has(role))
      return isInlineTag(element) ? content : [' ', ...content, ' '];

    let children = mergeTexts(content);
    // A part of a table is named by its content only if that is one text. Working out a name that
    // would be dropped takes most of the time on a large table.
    const isNamedByContent =
      TABLE_PARTS.has(role) && !matchesSelector(element, '[aria-label], [aria-labelledby]');
    const hasOneText = children.length === 1 && typeof children[0] === 'string';
    let name = isNamedByContent && !hasOneText ? '' : outlineNameOf(element, masks);
    // An unnamed <svg> is decoration.
    if (role === 'img' && !name && element instanceof SVGElement && !children.length) return [];
    if (children.length === 1 && children[0] === name) children = [];
    else if (isNamedByContent) name = '';
    const url =
      role === 'link' && element.hasAttribute('href') && !masks.has(element)
        ? (element.getAttribute('href') ?? '')
        : undefined;
    const frame =
      role === 'iframe' && !masks.has(element) ? outlinedFrames.push(element) - 1 : undefined;
    const properties = propertiesOf?.(element, role, name);
    return [{ role, name, marks: marksOf(element, role), ...properties, url, frame, children }];
  };
  return itemsOf;
}

/**
 * Flattens the tree into lines, since a deep tree would exceed the nesting limit of JSON parsers.
 * @type {(items: OutlineItem[], depth: number) => OutlineLine[]}
 */
export const linesOf = (items, depth) =>
  items.flatMap(item => {
    if (typeof item === 'string') return [{ depth, role: 'text', name: '', marks: [], text: item }];
    const { children, ...line } = item;
    const [only] = children;
    if (children.length === 1 && typeof only === 'string' && line.url === undefined)
      return [{ ...line, depth, text: only }];
    return [{ ...line, depth }, ...linesOf(children, depth + 1)];
  });

/** @type {(root: Element | null, masks: Map<Element, string>, additions: OutlineAdditions) => OutlineLine[]} */
export const outlineOf = (root, masks, additions) => {
  outlinedFrames = [];
  return root ? linesOf(mergeTexts(outliner(masks, additions)(root)), 0) : [];
};

/**
 * Returns the outline of the locator's element, or of the whole body if `query` is null.
 * @param {{ query: Query | null, masks: { query: Query, text: string }[], isForTemplate: boolean }} options
 */
export function outline({ query, masks, isForTemplate }) {
  const root = query ? locate(query) : (document.body ?? document.documentElement);
  const masked = masks.flatMap(mask =>
    locateAll(mask.query).map(element => /** @type {const} */ ([element, mask.text])),
  );
  const additions = isForTemplate ? { propertiesOf: templatePropertiesOf } : {};
  return outlineOf(root, new Map(masked), additions);
}
