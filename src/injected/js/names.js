// An element's accessible name as the browser has it, by the Accessible Name computation and
// HTML-AAM.
import { roleOf } from './roles.js';
import { isHiddenFromAria, isMarkedHidden, isUnrendered, printableValue } from './states.js';
import { holdsContent, isInputButton, normalise, textOf } from './text.js';
import { childNodesOf, is, referencedBy, renderedChildrenOf, tagOf } from './tree.js';

/**
 * @typedef {object} NameOptions
 * @property {boolean} [unstyled] Ignore what only style decides: generated content and spacing.
 * @property {boolean} [withoutValues] Leave out the values of fields within a label.
 * @property {Map<Element, string>} [masks] Text that stands in for these elements.
 */

/**
 * @typedef {object} Walk
 * @property {NameOptions} options
 * @property {Set<Element>} visited
 * @property {Element} root The element being named.
 * @property {boolean} inReference Within something that `aria-labelledby` points at.
 * @property {boolean} includeHidden
 */

const NAMED_BY_CONTENT = new Set(
  `button cell checkbox columnheader gridcell heading link menuitem menuitemcheckbox menuitemradio option radio
  row rowheader switch tab tooltip treeitem`.split(/\s+/),
);
const NEVER_NAMED = new Set(
  'caption code definition deletion emphasis insertion mark none paragraph strong subscript superscript term time'.split(
    ' ',
  ),
);
/** Containers whose content is no part of an ancestor's name, such as a tree item's children. */
const OPAQUE = new Set(
  'group menu menubar tree treegrid grid listbox tablist toolbar dialog alertdialog'.split(' '),
);
const RANGES = new Set('meter progressbar scrollbar slider spinbutton'.split(' '));
const CAPTIONS = new Map(
  Object.entries({ fieldset: 'legend', table: 'caption', figure: 'figcaption' }),
);
const INLINE_TAGS = new Set(
  `a abbr b bdi bdo cite code data del dfn em font i ins kbd label mark q s samp slot small span strong sub sup
  time u var wbr`.split(/\s+/),
);

/** Whether the element runs on in its line of text, going by its tag alone. @param {Element} element */
export const isInlineTag = element => INLINE_TAGS.has(tagOf(element));

/** @type {Map<Node, Map<Element | null, HTMLLabelElement[]>>} */
const labelsByRoot = new Map();

/**
 * `element.labels` walks the whole tree for each element, so each tree is indexed once, until our
 * script next yields.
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

/** What `aria-labelledby` lists, or what a script has set in its place. @param {Element} element */
export const labellingElementsOf = element =>
  element.getAttribute('aria-labelledby') === ''
    ? [...(element.ariaLabelledByElements ?? [])]
    : referencedBy(element, 'aria-labelledby');

/** @type {(element: Element, role: string) => boolean} */
export const isNamedByContent = (element, role) =>
  NAMED_BY_CONTENT.has(role) || tagOf(element) === 'summary';

/**
 * The text of the `content` of a pseudo-element, or of the element itself.
 * @type {(element: Element, pseudo: string | null) => string}
 */
export const generatedText = (element, pseudo) => {
  const { content, display } = getComputedStyle(element, pseudo);
  if (display === 'none' || !content.includes('"')) return '';
  /** @type {string[]} */
  const tokens = content.match(/[\w-]+\((?:"(?:\\.|[^"\\])*"|[^)])*\)|"(?:\\.|[^"\\])*"|\//g) ?? [];
  // What follows a slash is the alternative text.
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

/** @type {(element: Element, walk: Walk) => string} */
const contentText = (element, walk) => {
  const showsText = walk.includeHidden || getComputedStyle(element).visibility === 'visible';
  const pieces = [...renderedChildrenOf(element), ...referencedBy(element, 'aria-owns')].map(
    child => {
      if (child instanceof Text) return showsText ? child.data : '';
      if (!(child instanceof Element) || !holdsContent(child)) return '';
      if (!walk.includeHidden && (isMarkedHidden(child) || isUnrendered(child))) return '';
      const isInline = walk.options.unstyled
        ? isInlineTag(child)
        : ['inline', 'contents'].includes(getComputedStyle(child).display) &&
          !is(child, 'br, img, svg');
      const text = alternativeText(child, walk);
      return isInline ? text : ` ${text} `;
    },
  );
  if (walk.options.unstyled) return pieces.join('');
  return generatedText(element, '::before') + pieces.join('') + generatedText(element, '::after');
};

/** The value of a control that sits within another element's label. @type {(element: Element, role: string) => string | undefined} */
export const embeddedValue = (element, role) => {
  if (element instanceof HTMLSelectElement)
    return [...element.selectedOptions].map(option => option.label).join(' ');
  if (RANGES.has(role)) {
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

/** The name that HTML and SVG themselves give. @type {(element: Element, walk: Walk) => string} */
const nativeText = (element, walk) => {
  const tag = tagOf(element);
  const labels = labelsOf(element).map(label =>
    alternativeText(label, { ...walk, includeHidden: isHiddenFromAria(label) }),
  );
  if (labels.join('').trim()) return labels.join(' ');
  if (isInputButton(element))
    return element.value || { submit: 'Submit', reset: 'Reset' }[element.type] || '';
  if (is(element, 'input[type=image i]')) {
    return (
      ['alt', 'value', 'title'].map(name => element.getAttribute(name)).find(Boolean) ?? 'Submit'
    );
  }
  if (is(element, 'input[type=file i]')) return 'Choose File';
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

/** @type {(element: Element, walk: Walk) => string} */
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
          includeHidden: isHiddenFromAria(target),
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
    : walk.inReference || !OPAQUE.has(role);
  const content = takesContent ? (mask ?? contentText(element, walk)) : '';
  if (content.trim()) return content;
  const hints = role === 'none' ? [] : ['title', 'placeholder', 'aria-placeholder'];
  return hints.map(name => element.getAttribute(name)).find(hint => hint?.trim()) ?? content;
};

/** @type {(element: Element, options?: NameOptions) => string} */
export const nameOf = (element, options = {}) => {
  if (NEVER_NAMED.has(roleOf(element))) return '';
  /** @type {boolean | undefined} */
  let isHidden;
  const walk = {
    options,
    visited: new Set(),
    root: element,
    inReference: false,
    // Costly, and needed only for a name from content.
    get includeHidden() {
      return (isHidden ??= isHiddenFromAria(element));
    },
  };
  return normalise(alternativeText(element, walk));
};

/**
 * The texts that label an element, as `get_by_label` sees them.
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
