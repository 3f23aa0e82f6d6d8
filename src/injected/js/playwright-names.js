// Accessible names and descriptions as Playwright computes them. Its names differ from the
// browser's in their spacing, and in which content they take in.
import {
  embeddedValue,
  generatedText,
  isNamedByContent,
  labellingElementsOf,
  labelsOf,
  nameOf,
} from './names.js';
import { isHiddenFromRoles, playwrightRoleOf } from './playwright-roles.js';
import { holdsContent, isInputButton, normalise, textOf } from './text.js';
import { childNodesOf, hasOnlyText, is, referencedBy, renderedChildrenOf, tagOf } from './tree.js';

/**
 * @typedef {object} NameWalk
 * @property {Set<Element>} visited
 * @property {boolean} includeHidden
 * @property {'self' | 'content' | 'label' | 'reference' | 'description'} place Where the walk is: on
 *   the element being named, in its content, in a label or caption, or in what `aria-labelledby` or
 *   `aria-describedby` points at.
 */

const UNNAMED_ROLES = new Set(
  `caption code definition deletion emphasis generic insertion mark none paragraph strong subscript
  superscript term time`.split(/\s+/),
);
/** Roles that are not named by their content, and yet lend it to the name of an ancestor. */
const TRANSPARENT_ROLES = new Set([
  ...[...UNNAMED_ROLES].filter(role => role !== 'generic'),
  ...['', 'contentinfo', 'list', 'listitem', 'region', 'rowgroup', 'table'],
]);
const TAKES_PLACEHOLDER = [
  'text',
  'password',
  'number',
  'search',
  'tel',
  'email',
  'url',
  'textarea',
];

/**
 * What stands on each side of an element's text: a space, unless the element is inline.
 * @param {Element} element
 */
export const spacingAround = element =>
  getComputedStyle(element).display === 'inline' && tagOf(element) !== 'br' ? '' : ' ';

/**
 * Whether the element's text nodes are drawn, which no style says for these two.
 * @param {Element} element
 */
export const drawsOwnText = element =>
  !is(element, 'details:not([open]), option[label]:not([label=""])');

/** The text of `::before` or `::after`. @type {(element: Element, pseudo: string) => string} */
export const pseudoText = (element, pseudo) =>
  getComputedStyle(element, pseudo).visibility === 'hidden' ||
  is(element, 'option[label], optgroup')
    ? ''
    : generatedText(element, pseudo);

/** @type {(source: Element, place: NameWalk['place'], walk: NameWalk) => string} */
const textFrom = (source, place, walk) =>
  textAlternative(source, {
    ...walk,
    place,
    includeHidden: walk.includeHidden || isHiddenFromRoles(source),
  });

/** @type {(element: Element, walk: NameWalk) => string} */
const textOfChildren = (element, walk) => {
  const inner = walk.place === 'self' ? { ...walk, place: /** @type {const} */ ('content') } : walk;
  // A `content` with an alternative text replaces all that is within the element.
  const isReplaced = getComputedStyle(element).content.includes(' / ');
  const children = [...renderedChildrenOf(element), ...referencedBy(element, 'aria-owns')];
  const pieces = isReplaced
    ? [generatedText(element, null)]
    : children.map(child => {
        if (!(child instanceof Element))
          return child instanceof Text && (walk.includeHidden || drawsOwnText(element))
            ? child.data
            : '';
        return spacingAround(child) + textAlternative(child, inner) + spacingAround(child);
      });
  return pseudoText(element, '::before') + pieces.join('') + pseudoText(element, '::after');
};

/** @type {(element: Element, ...names: string[]) => string} */
const firstAttribute = (element, ...names) =>
  names.map(name => element.getAttribute(name)).find(value => value?.trim()) ?? '';

/**
 * The name that HTML or SVG gives, or `undefined` if that is left to the content.
 * @type {(element: Element, walk: NameWalk) => string | undefined}
 */
const textFromMarkup = (element, walk) => {
  const tag = tagOf(element);
  const type =
    tag === 'input' || tag === 'textarea' ? /** @type {HTMLInputElement} */ (element).type : '';
  if (isInputButton(element)) {
    const usual = { submit: 'Submit', reset: 'Reset' }[type];
    return element.value.trim() ? element.value : (usual ?? firstAttribute(element, 'title'));
  }
  const labels = labelsOf(element);
  if (labels.length) return labels.map(label => textFrom(label, 'label', walk)).join(' ');
  if (type === 'file') return 'Choose File';
  if (type === 'image') return firstAttribute(element, 'alt', 'title') || 'Submit';
  if (TAKES_PLACEHOLDER.includes(type)) return firstAttribute(element, 'title', 'placeholder');
  if (tag === 'img' || tag === 'area') return firstAttribute(element, 'alt', 'title');
  if (tag === 'option' || tag === 'optgroup') return firstAttribute(element, 'label') || undefined;
  const captionTag =
    element instanceof SVGElement
      ? 'title'
      : { fieldset: 'legend', figure: 'figcaption', table: 'caption' }[tag];
  const caption = [...childNodesOf(element)].find(
    child => child instanceof Element && tagOf(child) === captionTag,
  );
  if (caption instanceof Element) return textFrom(caption, 'label', walk);
  if (is(element, 'fieldset, figure, input, meter, output, progress, select'))
    return firstAttribute(element, 'title');
  return firstAttribute(element, tag === 'table' ? 'summary' : 'xlink:title') || undefined;
};

/** @type {(element: Element, walk: NameWalk) => string} */
const textAlternative = (element, walk) => {
  const { visited, includeHidden, place } = walk;
  if (visited.has(element) || !holdsContent(element)) return '';
  if (!includeHidden && isHiddenFromRoles(element)) return '';
  const references = labellingElementsOf(element);
  if (place !== 'reference') {
    const text = references.map(source => textFrom(source, 'reference', walk)).join(' ');
    if (text) return text;
  }
  visited.add(element);
  const role = playwrightRoleOf(element);
  if (place !== 'self' && place !== 'description' && !references.includes(element)) {
    const value = role === 'menu' ? '' : embeddedValue(element, role);
    if (value !== undefined) return value;
  }
  const label = firstAttribute(element, 'aria-label');
  if (label) return label;
  const marked = role === 'none' ? undefined : textFromMarkup(element, walk);
  if (marked !== undefined) return marked;
  const takesContent =
    isNamedByContent(element, role) ||
    (place === 'content' ? TRANSPARENT_ROLES.has(role) : place !== 'self');
  const content = takesContent ? textOfChildren(element, walk) : '';
  if (place === 'self' ? content.trim() : content) return content;
  return role === 'none' ? '' : firstAttribute(element, 'title');
};

/**
 * The name of a hidden element is empty, unless `includeHidden`.
 * @type {(element: Element, includeHidden?: boolean) => string}
 */
export const playwrightNameOf = (element, includeHidden = false) =>
  UNNAMED_ROLES.has(playwrightRoleOf(element))
    ? ''
    : normalise(textAlternative(element, { visited: new Set(), includeHidden, place: 'self' }));

/**
 * The names that a locator or an assertion accepts for the element: the browser's, and
 * Playwright's.
 * @param {Element} element
 */
export function acceptedNamesOf(element) {
  const name = nameOf(element);
  // The two agree on an element that is named by its plain text, as most are.
  const isPlain = hasOnlyText(element) && !element.hasAttribute('aria-labelledby');
  if (name && isPlain && name === normalise(textOf(element))) return [name];
  return [name, playwrightNameOf(element, isHiddenFromRoles(element))];
}

/**
 * The text of the elements that an attribute such as `aria-describedby` lists.
 * @type {(element: Element, attribute: string) => string}
 */
const referencedText = (element, attribute) =>
  referencedBy(element, attribute)
    .map(source =>
      textFrom(source, 'description', { visited: new Set(), includeHidden: false, place: 'self' }),
    )
    .join(' ');

/** @param {Element} element */
export const descriptionOf = element =>
  normalise(
    element.hasAttribute('aria-describedby')
      ? referencedText(element, 'aria-describedby')
      : (element.getAttribute('aria-description') ?? element.getAttribute('title') ?? ''),
  );

/**
 * The text that `aria-errormessage` points at, which counts only while the element is invalid.
 * @param {Element} element
 */
export function errorMessageOf(element) {
  const mark = firstAttribute(element, 'aria-invalid').toLowerCase();
  const isInvalid =
    (mark && mark !== 'false') ||
    /** @type {HTMLInputElement} */ (element).validity?.valid === false;
  return isInvalid ? normalise(referencedText(element, 'aria-errormessage')) : '';
}
