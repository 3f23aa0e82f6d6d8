// Collects the facts about a document that `page.state()` reports: its visible elements, its forms
// and its HTML.
import { nameOf } from '../aria/names.js';
import { roleOf } from '../aria/roles.js';
import { documentUrl } from '../dom/address.js';
import { checkedState, isDisabled, isField, isPassword, printableValue } from '../dom/controls.js';
import { isContentElement, normalise } from '../dom/text.js';
import { childNodesOf, descendantsOf, matchesSelector, tagOf } from '../dom/tree.js';
import { hasVisibleBoxOrOverflow } from '../dom/visibility.js';

/** Matches the roles of the controls that a person can operate. */
const WIDGET =
  /^(button|checkbox|combobox|link|listbox|menuitem.*|option|radio|searchbox|slider|spinbutton|switch|tab|textbox|treeitem)$/;

/**
 * Returns the text that lies directly in an element, without the text of its child elements. Empty
 * for a form field, and for an element such as `<script>` whose text is never shown.
 * @param {Element} element
 */
export const ownTextOf = element =>
  isContentElement(element) && !isField(element)
    ? normalise(
        [...childNodesOf(element), ...(element.shadowRoot?.childNodes ?? [])]
          .map(child => (child instanceof Text ? child.data : ' '))
          .join(''),
      )
    : '';

/**
 * Whether a person can operate the element, judging by its role and attributes.
 * @type {(element: Element, role: string) => boolean}
 */
export const isInteractive = (element, role) =>
  WIDGET.test(role) ||
  matchesSelector(
    element,
    'summary, [contenteditable]:read-write, [onclick], [tabindex]:not([tabindex^="-"])',
  );

/**
 * Returns a list whose only item is the element's facts. The list is empty if the element is
 * hidden, or if it has no text of its own, has no role and is not interactive.
 * @param {Element} element
 */
function elementState(element) {
  const role = roleOf(element);
  const text = ownTextOf(element);
  const interactive = isInteractive(element, role);
  if (!(text || interactive || (role && role !== 'none')) || !hasVisibleBoxOrOverflow(element))
    return [];
  const { x, y, width, height } = element.getBoundingClientRect();
  const bounds = {
    x: Math.round(x),
    y: Math.round(y),
    width: Math.round(width),
    height: Math.round(height),
  };
  return [
    {
      tag: tagOf(element),
      role,
      name: nameOf(element),
      text,
      interactive,
      enabled: !isDisabled(element),
      bounds,
    },
  ];
}

/** @type {(form: HTMLFormElement, all: Element[]) => object} */
const formState = (form, all) => ({
  name: nameOf(form) || (form.getAttribute('name') ?? ''),
  method: (form.getAttribute('method') ?? 'get').toLowerCase(),
  action: form.getAttribute('action') ?? '',
  fields: all
    .filter(isField)
    // Hidden fields are left out, because they often hold secret tokens.
    .filter(field => field.form === form && field.type !== 'hidden')
    .map(field => ({
      name: field.name,
      label: nameOf(field),
      kind: field.type,
      value: printableValue(field),
      checked: checkedState(field) === undefined ? null : checkedState(field) === true,
      required: field.required,
      valid: field.validity.valid,
    })),
});

/** Returns the document's HTML, with the values of password fields masked. */
function serialise() {
  let html = document.documentElement?.outerHTML ?? '';
  // Some frameworks mirror what is typed into the `value` attribute.
  for (const field of [...document.querySelectorAll('input[value]')].filter(isPassword)) {
    html = html.replace(field.outerHTML, () =>
      field.outerHTML.replace(/ value="[^"]*"/, ' value="[secret]"'),
    );
  }
  return (document.doctype ? `<!DOCTYPE ${document.doctype.name}>` : '') + html;
}

/** @param {{ html: boolean }} options */
export function documentState({ html }) {
  const all = document.body ? descendantsOf(document.body) : [];
  return {
    url: documentUrl(),
    title: document.title,
    ready_state: document.readyState,
    viewport: { width: innerWidth, height: innerHeight },
    elements: all.flatMap(elementState),
    forms: all
      .filter(element => element instanceof HTMLFormElement)
      .map(form => formState(form, all)),
    html: html ? serialise() : null,
  };
}
