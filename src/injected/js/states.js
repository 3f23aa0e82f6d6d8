// Tests the state of an element: visible, disabled, checked, read-only and so on. There are several
// tests of visibility, because assertions, the mouse and accessible names each need a different
// one.
import { roleOf } from './roles.js';
import {
  closest,
  closestRendered,
  matchesSelector,
  renderedChildrenOf,
  renderedParentOf,
  tagOf,
} from './tree.js';

/** @param {{ width: number, height: number }} box */
export const hasArea = box => box.width > 0 && box.height > 0;

/**
 * Returns the boxes with an area that a node occupies. Wrapped text has one for each line. For an
 * element with no area of its own, returns the boxes of the children that overflow it.
 * @type {(node: Node) => DOMRect[]}
 */
export const boxesOf = node => {
  if (node instanceof Text) {
    const range = new Range();
    range.selectNode(node);
    return [...range.getClientRects()].filter(hasArea);
  }
  if (!(node instanceof Element)) return [];
  if (getComputedStyle(node).display === 'contents')
    return renderedChildrenOf(node).flatMap(boxesOf);
  const boxes = [...node.getClientRects()].filter(hasArea);
  if (boxes.length) return boxes;
  const whole = node.getBoundingClientRect();
  if (hasArea(whole)) return [whole];
  // A wrapper around fixed or floating content has no area, but its content can be seen.
  const { overflow, contain } = getComputedStyle(node);
  const showsOverflow = overflow === 'visible' && contain === 'none' && node.checkVisibility();
  return showsOverflow
    ? renderedChildrenOf(node)
        .filter(child => child instanceof Element && hasVisibleBoxOrOverflow(child))
        .flatMap(boxesOf)
    : [];
};

/**
 * Whether CSS does not hide the element, and either the element or content that overflows it has an
 * area.
 * @param {Element} element
 */
export function hasVisibleBoxOrOverflow(element) {
  const style = getComputedStyle(element);
  if (style.visibility !== 'visible') return false;
  return (style.display === 'contents' || element.checkVisibility()) && boxesOf(element).length > 0;
}

/**
 * Whether the element is visible in Playwright's sense: its own box has an area and CSS does not
 * hide it. Opacity does not matter.
 * @type {(element: Element) => boolean}
 */
export const hasVisibleBox = element => {
  if (getComputedStyle(element).display !== 'contents')
    return (
      element.checkVisibility({ visibilityProperty: true }) &&
      hasArea(element.getBoundingClientRect())
    );
  return renderedChildrenOf(element).some(child =>
    child instanceof Element ? hasVisibleBox(child) : boxesOf(child).length > 0,
  );
};

/**
 * Whether the element is visible, or would be if its box had an area.
 * @param {Element} element
 */
export const isVisibleIgnoringSize = element =>
  element.checkVisibility({ visibilityProperty: true }) || hasVisibleBox(element);

/**
 * Whether the element and all its descendants are not rendered, as with `display: none`.
 * @type {(element: Element) => boolean}
 */
export const isSubtreeUnrendered = element => {
  if (element.checkVisibility()) return false;
  const { display } = getComputedStyle(element);
  // These kinds of element have no box of their own, but are rendered if their parent is.
  const isBoxless = display === 'contents' || ['option', 'optgroup'].includes(tagOf(element));
  const isInSvg =
    element instanceof SVGElement &&
    !(element instanceof SVGSVGElement) &&
    element instanceof SVGGraphicsElement;
  if (tagOf(element) === 'area') return false;
  const parent =
    (closest(element, 'select') !== element && closest(element, 'select')) ||
    renderedParentOf(element);
  return display === 'none' || !(isBoxless || isInSvg) || !parent || isSubtreeUnrendered(parent);
};

/**
 * Whether the element itself has `aria-hidden="true"` or `inert`.
 * @param {Element} element
 */
export const hasAriaHiddenOrInert = element =>
  element.getAttribute('aria-hidden')?.toLowerCase() === 'true' || element.hasAttribute('inert');

/**
 * Whether assistive technology, such as a screen reader, is not shown the element.
 * @param {Element} element
 */
export const isHiddenFromAccessibilityTree = element =>
  isSubtreeUnrendered(element) ||
  getComputedStyle(element).visibility !== 'visible' ||
  closestRendered(element, hasAriaHiddenOrInert) !== null;

/** A selector for the controls that a click on any of their descendants operates. */
const CLICKED_CONTROLS = 'button, [role=button], [role=checkbox], [role=radio], [role=switch]';

/**
 * Returns the control that a step on this element means: the enclosing button or checkbox, or the
 * field of the enclosing label, or else the element itself.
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
  ...`button checkbox combobox link menuitem menuitemcheckbox menuitemradio option radio slider
  switch tab textbox treeitem`
    .split(/\s+/)
    .map(role => `[role=${role}]`),
].join();

/**
 * Returns the nearest of the element and its ancestors that is a link or a control, or null.
 * @param {Element} element
 */
export const closestWidget = element =>
  closestRendered(element, it => matchesSelector(it, WIDGETS));

/** The roles to which `aria-disabled` applies, on the element or on an ancestor. */
const ROLES_THAT_CAN_BE_DISABLED = new Set(
  `application button checkbox columnheader combobox grid gridcell group link listbox menu menubar
  menuitem menuitemcheckbox menuitemradio option radio radiogroup row rowheader scrollbar searchbox
  separator slider spinbutton switch tab tablist textbox toolbar tree treegrid treeitem`.split(
    /\s+/,
  ),
);

/** @param {Element} element */
export const isInDisabledButton = element =>
  closestRendered(element, ancestor => matchesSelector(ancestor, 'button:disabled')) !== null;

/**
 * Whether the element is disabled: natively, by a `disabled` attribute on a custom element, or by
 * `aria-disabled` on itself or an ancestor.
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
 * Returns a field's value, or a placeholder in place of a password.
 * @param {HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement} field
 */
export const printableValue = field =>
  isPassword(field) && field.value ? '[secret]' : field.value;
