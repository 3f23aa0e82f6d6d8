// Computes an element's accessible name as Chromium does, following the Accessible Name
// specification and HTML-AAM.
//
// These names are stored in users' snapshots, and in the descriptions of elements that Mendwright
// saves in order to repair broken locators. A change to the rules here would make those stored
// names wrong, so the results must not change. `playwright-names.js` has Playwright's slightly
// different rules.
import { printableValue } from '../dom/controls.js';
import { isContentElement, isInputButton, normalise, splitWords, textOf } from '../dom/text.js';
import {
  childNodesOf,
  matchesSelector,
  queryAllRoots,
  referencedBy,
  renderedChildrenOf,
  tagOf,
} from '../dom/tree.js';
import {
  hasAriaHiddenOrInert,
  isHiddenFromAccessibilityTree,
  isSubtreeUnrendered,
} from '../dom/visibility.js';
import { roleOf } from './roles.js';

/**
 * @typedef {object} NameOptions
 * @property {boolean} [unstyled] Ignore what only CSS decides: generated content and spacing.
 * @property {boolean} [withoutValues] Leave out the values of fields that are inside a label.
 * @property {Map<Element, string>} [masks] Text to use in place of the content of these elements.
 */

/**
 * The state of the recursive walk that computes one name.
 * @typedef {object} Walk
 * @property {NameOptions} options
 * @property {Set<Element>} visited
 * @property {Element} root The element being named.
 * @property {boolean} inReference The walk is inside an element that `aria-labelledby` points at.
 * @property {boolean} includeHidden Hidden elements contribute their text too.
 */

/** The roles that take their name from their content when nothing else names them. */
const NAMED_BY_CONTENT = new Set(
  splitWords(
    'button cell checkbox columnheader gridcell heading link menuitem menuitemcheckbox',
    'menuitemradio option radio row rowheader switch tab tooltip treeitem',
  ),
);
const NEVER_NAMED = new Set(
  splitWords(
    'caption code definition deletion emphasis insertion mark none paragraph strong subscript',
    'superscript term time',
  ),
);
/**
 * The roles whose content is left out of an ancestor's name, such as the group that holds a tree
 * item's children. Their content does count in a name that comes from `aria-labelledby`, and in the
 * texts that `labelTextsOf` reads from a `<label>`.
 */
const ROLES_LEFT_OUT_OF_NAMES = new Set(
  'group menu menubar tree treegrid grid listbox tablist toolbar dialog alertdialog'.split(' '),
);
const RANGE_ROLES = new Set('meter progressbar scrollbar slider spinbutton'.split(' '));
/** For each tag, the child element that names it. */
const CAPTIONS = new Map(
  Object.entries({ fieldset: 'legend', table: 'caption', figure: 'figcaption' }),
);
const INLINE_TAGS = new Set(
  splitWords(
    'a abbr b bdi bdo cite code data del dfn em font i ins kbd label mark q s samp slot small',
    'span strong sub sup time u var wbr',
  ),
);

/**
 * Whether the element continues a line of text, judging by its tag alone and not by CSS.
 * @param {Element} element
 */
export const isInlineTag = element => INLINE_TAGS.has(tagOf(element));

/**
 * The cache of `labelsOf`: for each document or shadow root, its labels grouped by their field.
 * @type {Map<Node, Map<Element | null, HTMLLabelElement[]>>}
 */
const labelsByRoot = new Map();

/**
 * Returns the `<label>` elements of a field. The built-in `element.labels` walks the whole tree on
 * each call, so this indexes each tree once, and keeps the index until the next microtask.
 * @type {(element: Element) => HTMLLabelElement[]}
 */
export const labelsOf = element => {
  const root = /** @type {ParentNode} */ (Node.prototype.getRootNode.call(element));
  let index = labelsByRoot.get(root);
  if (!index) {
    const labels = [...root.querySelectorAll('label')];
    index = Map.groupBy(labels, label => label.control);
    labelsByRoot.set(root, index);
    queueMicrotask(() => labelsByRoot.delete(root));
  }
  return index.get(element) ?? [];
};

/**
 * Returns a CSS selector that matches every element that has a `<label>` or an ARIA label, and some
 * others. The tags are read from the page, since a custom element may have a `<label>` too.
 */
export function candidateSelectorForLabels() {
  const selectors = new Set(['[aria-label]', '[aria-labelledby]']);
  for (const label of queryAllRoots('label'))
    if (label instanceof HTMLLabelElement && label.control)
      selectors.add(CSS.escape(tagOf(label.control)));
  return [...selectors].join(', ');
}

/**
 * Returns the elements that `aria-labelledby` lists, or that a script has assigned to
 * `ariaLabelledByElements`, which leaves the attribute empty.
 * @param {Element} element
 */
export const labellingElementsOf = element =>
  element.getAttribute('aria-labelledby') === ''
    ? [...(element.ariaLabelledByElements ?? [])]
    : referencedBy(element, 'aria-labelledby');

/** @type {(element: Element, role: string) => boolean} */
export const isNamedByContent = (element, role) =>
  NAMED_BY_CONTENT.has(role) || tagOf(element) === 'summary';

/**
 * Returns the text in the CSS `content` property of a pseudo-element, or of the element itself if
 * `pseudo` is null.
 * @type {(element: Element, pseudo: string | null) => string}
 */
export const generatedText = (element, pseudo) => {
  const { content, display } = getComputedStyle(element, pseudo);
  if (display === 'none' || !content.includes('"')) return '';
  /** @type {string[]} */
  const tokens = content.match(/[\w-]+\((?:"(?:\\.|[^"\\])*"|[^)])*\)|"(?:\\.|[^"\\])*"|\//g) ?? [];
  // If the value has a slash, only the alternative text after the slash counts.
  const strings = tokens.slice(tokens.indexOf('/') + 1).filter(token => token.startsWith('"'));
  const text = strings
    .map(token => token.slice(1, -1))
    .join('')
    .replace(
      /\\([0-9a-f]{1,6}) ?|\\(.)/gi,
      (_, hex, letter) => letter ?? String.fromCodePoint(parseInt(hex, 16)),
    );
  return display === 'inline' ? text : ` ${text} `;
};

/**
 * Returns the text that the element's children and pseudo-elements contribute to a name.
 * @type {(element: Element, walk: Walk) => string}
 */
const contentText = (element, walk) => {
  // `includeHidden` is costly to work out, so the conditions here read it last.
  const showsText = getComputedStyle(element).visibility === 'visible' || walk.includeHidden;
  const pieces = [...renderedChildrenOf(element), ...referencedBy(element, 'aria-owns')].map(
    child => {
      if (child instanceof Text) return showsText ? child.data : '';
      if (!(child instanceof Element) || !isContentElement(child)) return '';
      if ((hasAriaHiddenOrInert(child) || isSubtreeUnrendered(child)) && !walk.includeHidden)
        return '';
      const isInline = walk.options.unstyled
        ? isInlineTag(child)
        : ['inline', 'contents'].includes(getComputedStyle(child).display) &&
          !matchesSelector(child, 'br, img, svg');
      const text = alternativeText(child, walk);
      return isInline ? text : ` ${text} `;
    },
  );
  if (walk.options.unstyled) return pieces.join('');
  return generatedText(element, '::before') + pieces.join('') + generatedText(element, '::after');
};

/**
 * Returns the value that a control contributes when it is inside another element's label, or
 * `undefined` if its role has no value.
 * @type {(element: Element, role: string) => string | undefined}
 */
export const embeddedValue = (element, role) => {
  if (element instanceof HTMLSelectElement)
    return [...element.selectedOptions].map(option => option.label).join(' ');
  if (RANGE_ROLES.has(role)) {
    return (
      element.getAttribute('aria-valuetext') ??
      element.getAttribute('aria-valuenow') ??
      `${'value' in element ? element.value : ''}`
    );
  }
  if (!['textbox', 'searchbox', 'combobox', 'listbox'].includes(role)) return undefined;
  if (element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement)
    return printableValue(element);
  const chosen = [...element.querySelectorAll('[aria-selected=true]')];
  return chosen.length || role === 'listbox'
    ? chosen.map(option => textOf(option)).join(' ')
    : textOf(element);
};

/**
 * Returns the name that HTML or SVG markup gives: a `<label>`, `alt`, a caption and so on.
 * @type {(element: Element, walk: Walk) => string}
 */
const nativeText = (element, walk) => {
  const tag = tagOf(element);
  const labels = labelsOf(element).map(label =>
    alternativeText(label, { ...walk, includeHidden: isHiddenFromAccessibilityTree(label) }),
  );
  if (labels.join('').trim()) return labels.join(' ');
  if (isInputButton(element))
    return element.value || { submit: 'Submit', reset: 'Reset' }[element.type] || '';
  if (matchesSelector(element, 'input[type=image i]')) {
    return (
      ['alt', 'value', 'title'].map(name => element.getAttribute(name)).find(Boolean) ?? 'Submit'
    );
  }
  if (matchesSelector(element, 'input[type=file i]')) return 'Choose File';
  if (tag === 'img' || tag === 'area') return element.getAttribute('alt') ?? '';
  if (tag === 'optgroup' || tag === 'option') return element.getAttribute('label') ?? '';
  const captionTag = element instanceof SVGElement ? 'title' : CAPTIONS.get(tag);
  const caption =
    captionTag &&
    [...childNodesOf(element)].find(
      child => child instanceof Element && tagOf(child) === captionTag,
    );
  if (!(caption instanceof Element)) return '';
  return captionTag === 'title' ? textOf(caption) : alternativeText(caption, walk);
};

/**
 * Returns the text that one element contributes to a name. The specification calls this the
 * element's text alternative.
 * @type {(element: Element, walk: Walk) => string}
 */
const alternativeText = (element, walk) => {
  if (walk.visited.has(element)) return '';
  const mask = walk.options.masks?.get(element);
  const isRoot = element === walk.root && !walk.inReference;
  if (mask !== undefined && !isRoot) return mask;
  if (!walk.inReference) {
    const references = referencedBy(element, 'aria-labelledby');
    const text = references
      .map(target =>
        alternativeText(target, {
          ...walk,
          inReference: true,
          includeHidden: isHiddenFromAccessibilityTree(target),
        }),
      )
      .join(' ');
    if (text.trim()) return text;
  }
  walk.visited.add(element);
  const role = roleOf(element);
  const value = element === walk.root ? undefined : embeddedValue(element, role);
  if (value !== undefined) return walk.options.withoutValues ? '' : value;
  const authored =
    element.getAttribute('aria-label')?.trim() ||
    (role === 'none' ? '' : nativeText(element, walk));
  if (authored.trim()) return authored;
  const takesContent = isRoot
    ? isNamedByContent(element, role)
    : walk.inReference || !ROLES_LEFT_OUT_OF_NAMES.has(role);
  const content = takesContent ? (mask ?? contentText(element, walk)) : '';
  if (content.trim()) return content;
  const hints = role === 'none' ? [] : ['title', 'placeholder', 'aria-placeholder'];
  return hints.map(name => element.getAttribute(name)).find(hint => hint?.trim()) ?? content;
};

/**
 * Returns the element's accessible name, with its white space normalised.
 * @type {(element: Element, options?: NameOptions) => string}
 */
export const nameOf = (element, options = {}) => {
  if (NEVER_NAMED.has(roleOf(element))) return '';
  /** @type {boolean | undefined} */
  let isHidden;
  const walk = {
    options,
    visited: new Set(),
    root: element,
    inReference: false,
    // Computed on demand, because it is costly and only hidden content needs it.
    get includeHidden() {
      return (isHidden ??= isHiddenFromAccessibilityTree(element));
    },
  };
  return normalise(alternativeText(element, walk));
};

/**
 * Returns the texts that label an element, which `get_by_label` matches against. If
 * `aria-labelledby` points at elements, only their texts count, both joined and one by one.
 * Otherwise the texts are those of `aria-label` and of each `<label>`.
 * @param {Element} element
 * @param {NameOptions} [options]
 */
export function labelTextsOf(element, options) {
  const references = labellingElementsOf(element).map(target => textOf(target));
  if (references.length)
    return references.length > 1 ? [references.join(' '), ...references] : references;
  const walk = () => ({
    options: { ...options, unstyled: true },
    visited: new Set([element]),
    root: element,
    inReference: true,
    includeHidden: true,
  });
  const labels = labelsOf(element).map(label => contentText(label, walk()));
  const authored = element.getAttribute('aria-label');
  return authored?.trim() ? [authored, ...labels] : labels;
}
