// The accessibility outline of a part of the page.
import { locate, locateAll } from './locate.js';
import { isInlineTag, nameOf } from './names.js';
import { ariaStatesOf } from './playwright-roles.js';
import { isFrame } from './frames.js';
import { roleOf } from './roles.js';
import {
  checkedState,
  isDisabled,
  isInDisabledButton,
  isMarkedHidden,
  isTickBox,
  isUnrendered,
  printableValue,
} from './states.js';
import { holdsContent, normalise } from './text.js';
import { focusedElement, is, referencedBy, renderedChildrenOf, tagOf } from './tree.js';

/**
 * @typedef {import('./locate.js').Query} Query
 * @typedef {{ states: Record<string, string | undefined>, placeholder?: string }} TemplateProperties
 * @typedef {{ role: string, name: string, marks: string[], url?: string, frame?: number,
 *   isPassword?: boolean, children: Item[] } & Partial<TemplateProperties>} Branch
 * @typedef {Branch | string} Item
 * @typedef {Omit<Branch, 'children'> & { depth: number, text?: string }} Line
 */

/** Roles that only format text, and would break a sentence into several lines. */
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
const DISABLEABLE =
  /^(button|checkbox|combobox|group|link|listbox|menuitem.*|option|radio|searchbox|slider|spinbutton|switch|tab|textbox|treeitem)$/;

/** @type {Element[]} */
let outlinedFrames = [];

/** @param {{ index: number }} options */
export const outlinedFrame = ({ index }) => outlinedFrames[index];

/**
 * What a template may ask of an element, though an outline does not show it.
 * @type {(element: Element, role: string) => TemplateProperties}
 */
export const templatePropertiesOf = (element, role) => ({
  states: { ...ariaStatesOf(element, role), active: String(element === focusedElement()) },
  placeholder: element.getAttribute('placeholder') ?? undefined,
});

/**
 * The states that an outline shows. These are part of the stored format.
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

/** Joins neighbouring texts. @param {Item[]} items */
export function tidy(items) {
  /** @type {Item[]} */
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

/** @param {Map<Element, string>} masks @param {boolean} isForTemplate */
function outliner(masks, isForTemplate) {
  /** @type {Set<Node>} */
  const seen = new Set();

  /** @type {(element: Element, isShown: boolean) => Item[]} */
  const contentOf = (element, isShown) => {
    const mask = masks.get(element);
    if (mask !== undefined) return isShown ? [mask] : [];
    if (element instanceof HTMLTextAreaElement) return [element.value];
    if (element instanceof HTMLInputElement)
      return isTickBox(element) || roleOf(element) === 'button' ? [] : [printableValue(element)];
    if (element instanceof HTMLProgressElement || element instanceof HTMLMeterElement)
      return [element.getAttribute('value') ?? ''];
    const amount = element.getAttribute('aria-valuetext') ?? element.getAttribute('aria-valuenow');
    if (amount !== null) return [amount];
    // The loose text of a closed <details> is hidden without any style saying so.
    const showsText = isShown && !is(element, 'details:not([open]), iframe, video, audio');
    return [...renderedChildrenOf(element), ...referencedBy(element, 'aria-owns')].flatMap(
      child => {
        if (child instanceof Text) return showsText ? [child.data] : [];
        return child instanceof Element ? itemsOf(child) : [];
      },
    );
  };

  /** @type {(element: Element) => Item[]} */
  const itemsOf = element => {
    if (
      seen.has(element) ||
      !holdsContent(element) ||
      isMarkedHidden(element) ||
      isUnrendered(element)
    )
      return [];
    seen.add(element);
    const isShown = getComputedStyle(element).visibility === 'visible';
    const role = isFrame(element) ? 'iframe' : roleOf(element);
    const content = contentOf(element, isShown);
    if (!isShown || TEXT_ROLES.has(role))
      return isInlineTag(element) ? content : [' ', ...content, ' '];

    let name = nameOf(element, { unstyled: true, masks });
    let children = tidy(content);
    // An unnamed <svg> is decoration.
    if (role === 'img' && !name && element instanceof SVGElement && !children.length) return [];
    const isLabelled = is(element, '[aria-label], [aria-labelledby]');
    if (children.length === 1 && children[0] === name) children = [];
    else if (TABLE_PARTS.has(role) && !isLabelled) name = '';
    const url =
      role === 'link' && element.hasAttribute('href') && !masks.has(element)
        ? (element.getAttribute('href') ?? '')
        : undefined;
    const frame =
      role === 'iframe' && !masks.has(element) ? outlinedFrames.push(element) - 1 : undefined;
    const properties = isForTemplate ? templatePropertiesOf(element, role) : {};
    return [{ role, name, marks: marksOf(element, role), ...properties, url, frame, children }];
  };
  return itemsOf;
}

/** A flat list, as a deep tree would pass the nesting limit of JSON parsers. @type {(items: Item[], depth: number) => Line[]} */
export const linesOf = (items, depth) =>
  items.flatMap(item => {
    if (typeof item === 'string') return [{ depth, role: 'text', name: '', marks: [], text: item }];
    const { children, ...line } = item;
    const [only] = children;
    if (children.length === 1 && typeof only === 'string' && line.url === undefined)
      return [{ ...line, depth, text: only }];
    return [{ ...line, depth }, ...linesOf(children, depth + 1)];
  });

/**
 * @param {{ query: Query | null, masks: { query: Query, text: string }[], isForTemplate: boolean }} options
 */
export function outline({ query, masks, isForTemplate }) {
  const root = query ? locate(query) : (document.body ?? document.documentElement);
  const masked = masks.flatMap(mask =>
    locateAll(mask.query).map(element => /** @type {const} */ ([element, mask.text])),
  );
  outlinedFrames = [];
  return root ? linesOf(tidy(outliner(new Map(masked), isForTemplate)(root)), 0) : [];
}
