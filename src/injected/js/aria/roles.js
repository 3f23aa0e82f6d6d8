// Computes an element's ARIA role as Chromium does, following WAI-ARIA and HTML-AAM.
//
// These roles are stored in users' snapshots, and in the descriptions of elements that Mendwright
// saves in order to repair broken locators. So the results must not change. `playwright-roles.js`
// has Playwright's slightly different rules.
import { splitWords } from '../dom/text.js';
import {
  closest,
  closestRendered,
  elementById,
  matchesSelector,
  parentOf,
  referencedBy,
  tagOf,
} from '../dom/tree.js';

const ROLES = new Set(
  splitWords(
    'alert alertdialog application article banner blockquote button caption cell checkbox code',
    'columnheader combobox complementary contentinfo definition deletion dialog directory',
    'document emphasis feed figure form generic grid gridcell group heading img insertion link',
    'list listbox listitem log main mark marquee math menu menubar menuitem menuitemcheckbox',
    'menuitemradio meter navigation none note option paragraph presentation progressbar radio',
    'radiogroup region row rowgroup rowheader scrollbar search searchbox separator slider',
    'spinbutton status strong subscript superscript switch tab table tablist tabpanel term',
    'textbox time timer toolbar tooltip tree treegrid treeitem',
  ),
);

const ROLE_BY_TAG = new Map(
  Object.entries({
    address: 'group',
    article: 'article',
    blockquote: 'blockquote',
    button: 'button',
    caption: 'caption',
    code: 'code',
    datalist: 'listbox',
    dd: 'definition',
    del: 'deletion',
    details: 'group',
    dfn: 'term',
    dialog: 'dialog',
    dt: 'term',
    em: 'emphasis',
    fieldset: 'group',
    figure: 'figure',
    form: 'form',
    h1: 'heading',
    h2: 'heading',
    h3: 'heading',
    h4: 'heading',
    h5: 'heading',
    h6: 'heading',
    hgroup: 'group',
    hr: 'separator',
    html: 'document',
    ins: 'insertion',
    li: 'listitem',
    main: 'main',
    mark: 'mark',
    math: 'math',
    menu: 'list',
    meter: 'meter',
    nav: 'navigation',
    ol: 'list',
    optgroup: 'group',
    option: 'option',
    output: 'status',
    p: 'paragraph',
    progress: 'progressbar',
    s: 'deletion',
    search: 'search',
    strong: 'strong',
    sub: 'subscript',
    sup: 'superscript',
    svg: 'img',
    table: 'table',
    tbody: 'rowgroup',
    textarea: 'textbox',
    tfoot: 'rowgroup',
    thead: 'rowgroup',
    time: 'time',
    tr: 'row',
    ul: 'list',
  }),
);

const ROLE_BY_INPUT_TYPE = new Map(
  Object.entries({
    button: 'button',
    checkbox: 'checkbox',
    file: 'button',
    hidden: '',
    image: 'button',
    number: 'spinbutton',
    radio: 'radio',
    range: 'slider',
    reset: 'button',
    search: 'searchbox',
    submit: 'button',
  }),
);

/**
 * The roles that an element may have by its tag, for each tag whose role also depends on the
 * element's attributes or surroundings. The table must cover each case of `implicitRole` and of
 * `playwrightRoleOf` that `ROLE_BY_TAG` does not, or a locator would miss the element.
 */
const POSSIBLE_ROLES_BY_TAG = Object.entries({
  a: ['link'],
  area: ['link'],
  aside: ['complementary'],
  footer: ['contentinfo'],
  header: ['banner'],
  img: ['img'],
  input: [...ROLE_BY_INPUT_TYPE.values(), 'combobox', 'textbox'],
  section: ['region'],
  select: ['combobox', 'listbox'],
  td: ['cell', 'gridcell'],
  th: ['columnheader', 'rowheader'],
});

/** For each tag, the parents from which it inherits `role="presentation"`. */
const PRESENTATION_PARENTS = new Map(
  Object.entries({
    li: 'ul, ol, menu',
    dd: 'dl',
    dt: 'dl',
    tbody: 'table',
    thead: 'table',
    tfoot: 'table',
    tr: 'table, tbody, thead, tfoot',
    td: 'tr',
    th: 'tr',
  }),
);

/** A selector for elements with an ARIA attribute that is allowed on every role. */
const GLOBAL_ARIA = [
  'atomic',
  'busy',
  'controls',
  'current',
  'describedby',
  'details',
  'flowto',
  'keyshortcuts',
  'label',
  'labelledby',
  'live',
  'owns',
  'relevant',
  'roledescription',
]
  .map(name => `[aria-${name}]`)
  .join();
/**
 * A selector for the sections inside which a header, a footer or an unnamed aside is not a
 * landmark.
 */
const SECTIONING =
  'article, aside, nav, section, [role=article], [role=complementary], [role=navigation], [role=region]';

/** @param {string} name */
export const isRoleName = name => ROLES.has(name);

/**
 * Returns a CSS selector that matches every element with this role, and some others.
 * @param {string} role
 */
export function candidateSelectorForRole(role) {
  // An element without a `role` attribute may inherit the role `none` from its parent.
  if (role === 'none') return '*';
  const selectors = ['[role]'];
  for (const [tag, roleOfTag] of ROLE_BY_TAG) if (roleOfTag === role) selectors.push(tag);
  for (const [tag, roles] of POSSIBLE_ROLES_BY_TAG) if (roles.includes(role)) selectors.push(tag);
  return selectors.join(', ');
}

/**
 * Whether the page's author has named the element with an ARIA attribute or a `title`.
 * @param {Element} element
 */
const hasAuthoredName = element =>
  referencedBy(element, 'aria-labelledby').length > 0 ||
  ['aria-label', 'title'].some(name => element.getAttribute(name)?.trim());

/**
 * Whether the element keeps its role even when marked as presentational, which is so if it is
 * focusable or has a global ARIA attribute.
 * @param {Element} element
 */
const ignoresPresentationalRole = element =>
  matchesSelector(
    element,
    `${GLOBAL_ARIA}, [tabindex], a[href], :is(button, input, select, textarea):enabled`,
  );

/** @type {(element: Element, selector: string) => boolean} */
const isWithin = (element, selector) =>
  closestRendered(parentOf(element), ancestor => matchesSelector(ancestor, selector)) !== null;

/** @param {Element} header */
function headerCellRole(header) {
  const scope = header.getAttribute('scope')?.toLowerCase() ?? '';
  if (scope.startsWith('row')) return 'rowheader';
  if (scope.startsWith('col') || closest(header, 'thead')) return 'columnheader';
  const cells = [...(header.parentElement?.children ?? [])];
  return cells.some(cell => tagOf(cell) === 'td' && cell.hasChildNodes())
    ? 'rowheader'
    : 'columnheader';
}

/** @param {HTMLInputElement} input */
function inputRole(input) {
  const list = elementById(input, input.getAttribute('list') ?? '');
  const suggests =
    list instanceof HTMLDataListElement &&
    ['text', 'search', 'email', 'tel', 'url'].includes(input.type);
  return suggests ? 'combobox' : (ROLE_BY_INPUT_TYPE.get(input.type) ?? 'textbox');
}

/**
 * Returns the role that the element has by its tag, without regard to its `role` attribute. Keep
 * `POSSIBLE_ROLES_BY_TAG` in step with this function.
 * @param {Element} element
 */
function implicitRole(element) {
  if (element instanceof HTMLInputElement) return inputRole(element);
  if (element instanceof HTMLSelectElement)
    return element.multiple || element.size > 1 ? 'listbox' : 'combobox';
  const tag = tagOf(element);
  switch (tag) {
    case 'a':
    case 'area':
      return element.hasAttribute('href') ? 'link' : '';
    case 'img':
      return element.getAttribute('alt') === '' &&
        !hasAuthoredName(element) &&
        !ignoresPresentationalRole(element)
        ? 'none'
        : 'img';
    case 'header':
    case 'footer':
      if (isWithin(element, `${SECTIONING}, main, [role=main]`)) return '';
      return tag === 'header' ? 'banner' : 'contentinfo';
    case 'aside':
      return isWithin(element, SECTIONING) && !hasAuthoredName(element) ? '' : 'complementary';
    case 'section':
      return hasAuthoredName(element) ? 'region' : '';
    case 'td':
      return closest(element, 'table')?.matches('[role=grid], [role=treegrid]')
        ? 'gridcell'
        : 'cell';
    case 'th':
      return headerCellRole(element);
    default:
      return ROLE_BY_TAG.get(tag) ?? '';
  }
}

/**
 * Returns the element's role: empty for a generic element, and `none` for a presentational one.
 * @type {(element: Element) => string}
 */
export const roleOf = element => {
  const tokens = element.getAttribute('role')?.toLowerCase().split(/\s+/) ?? [];
  const explicit = tokens
    .map(token => (token === 'image' ? 'img' : token))
    .find(token => ROLES.has(token));
  if (explicit === 'none' || explicit === 'presentation')
    return ignoresPresentationalRole(element) ? implicitRole(element) : 'none';
  if (explicit) return explicit === 'generic' ? '' : explicit;
  const owners = PRESENTATION_PARENTS.get(tagOf(element));
  const parent = owners && parentOf(element);
  if (
    parent &&
    matchesSelector(parent, owners) &&
    roleOf(parent) === 'none' &&
    !ignoresPresentationalRole(element)
  )
    return 'none';
  return implicitRole(element);
};
