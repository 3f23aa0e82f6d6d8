// Whether an element is visible, enabled, checked and so on.
import {
  closest,
  closestRendered,
  is,
  renderedChildrenOf,
  renderedParentOf,
  tagOf,
} from './tree.js';

/** @param {{ width: number, height: number }} box */
export const hasArea = box => box.width > 0 && box.height > 0;

/** The boxes that an element draws: several for wrapped text. @type {(node: Node) => DOMRect[]} */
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
  // A wrapper of fixed or floating content has no area of its own, and yet is seen.
  const { overflow, contain } = getComputedStyle(node);
  const showsOverflow = overflow === 'visible' && contain === 'none' && node.checkVisibility();
  return showsOverflow
    ? renderedChildrenOf(node)
        .filter(child => child instanceof Element && isVisible(child))
        .flatMap(boxesOf)
    : [];
};

/** It has an area and is not hidden by style. Opacity does not matter. @param {Element} element */
export function isVisible(element) {
  const style = getComputedStyle(element);
  if (style.visibility !== 'visible') return false;
  return (style.display === 'contents' || element.checkVisibility()) && boxesOf(element).length > 0;
}

/** Whether the element and all within it is not drawn. @type {(element: Element) => boolean} */
export const isUnrendered = element => {
  if (element.checkVisibility()) return false;
  const { display } = getComputedStyle(element);
  // These have no box of their own and yet are there.
  const isBoxless = display === 'contents' || ['option', 'optgroup'].includes(tagOf(element));
  const isInSvg =
    element instanceof SVGElement &&
    !(element instanceof SVGSVGElement) &&
    element instanceof SVGGraphicsElement;
  if (tagOf(element) === 'area') return false;
  const parent =
    (closest(element, 'select') !== element && closest(element, 'select')) ||
    renderedParentOf(element);
  return display === 'none' || !(isBoxless || isInSvg) || !parent || isUnrendered(parent);
};

/** @param {Element} element */
export const isMarkedHidden = element =>
  element.getAttribute('aria-hidden')?.toLowerCase() === 'true' || element.hasAttribute('inert');

/** Whether assistive technology is not shown the element. @param {Element} element */
export const isHiddenFromAria = element =>
  isUnrendered(element) ||
  getComputedStyle(element).visibility !== 'visible' ||
  closestRendered(element, isMarkedHidden) !== null;

/** The field that a label, or something within one, stands for; else the element itself. @param {Element} element */
export function controlOf(element) {
  const isControl = is(
    element,
    'a[href], button, input, select, textarea, [role=checkbox], [role=radio], [role=switch]',
  );
  if (isControl || (element instanceof HTMLElement && element.isContentEditable)) return element;
  return closest(element, 'label')?.control ?? element;
}

/** @param {Element} element */
export function isDisabled(element) {
  if (
    is(element, ':disabled') ||
    closestRendered(element, ancestor => is(ancestor, 'button:disabled'))
  )
    return true;
  if (tagOf(element).includes('-') && element.hasAttribute('disabled')) return true;
  const marked = closestRendered(element, ancestor =>
    is(ancestor, '[aria-disabled=true i], [aria-disabled=false i]'),
  );
  return marked?.getAttribute('aria-disabled')?.toLowerCase() === 'true';
}

/** @type {(element: Element) => element is HTMLInputElement} */
export const isTickBox = /** @type {any} */ (
  (/** @type {Element} */ element) =>
    element instanceof HTMLInputElement && ['checkbox', 'radio'].includes(element.type)
);

/** `undefined` for an element that cannot be checked. @param {Element} element */
export function checkedState(element) {
  if (isTickBox(element)) return element.indeterminate ? 'mixed' : element.checked;
  const roles = ['checkbox', 'radio', 'switch', 'menuitemcheckbox', 'menuitemradio'];
  const mark = element.getAttribute('aria-checked')?.toLowerCase();
  if (mark === undefined && !roles.some(role => is(element, `[role~=${role} i]`))) return undefined;
  return mark === 'mixed' ? 'mixed' : mark === 'true';
}

/** @param {Element} element */
export const isPassword = element =>
  element instanceof HTMLInputElement && element.type === 'password';

/** @type {(element: Element) => element is HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement} */
export const isField = /** @type {any} */ (
  (/** @type {Element} */ element) => ['input', 'textarea', 'select'].includes(tagOf(element))
);

/** What may be shown of a field's value. @param {HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement} field */
export const printableValue = field =>
  isPassword(field) && field.value ? '[secret]' : field.value;

/**
 * An element's ARIA states. One that it cannot have is `undefined`.
 * @type {(element: Element, role: string) => Record<string, string | undefined>}
 */
export const ariaStatesOf = (element, role) => {
  const aria = (/** @type {string} */ name) => element.getAttribute(`aria-${name}`)?.toLowerCase();
  const level =
    Number(aria('level')) ||
    (role === 'heading' ? Number(/^h(\d)$/.exec(tagOf(element))?.[1] ?? 2) : 0);
  const isSelectable = /^(gridcell|option|row|tab|rowheader|columnheader|treeitem)$/.test(role);
  return {
    checked: checkedState(element)?.toString(),
    disabled: String(isDisabled(element)),
    expanded: element instanceof HTMLDetailsElement ? String(element.open) : aria('expanded'),
    level: level ? String(level) : undefined,
    pressed: aria('pressed') ?? (role === 'button' ? 'false' : undefined),
    selected:
      element instanceof HTMLOptionElement
        ? String(element.selected)
        : (aria('selected') ?? (isSelectable ? 'false' : undefined)),
  };
};
