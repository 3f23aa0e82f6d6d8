// Computes accessible names and descriptions as Playwright does. Playwright's names differ from
// Chromium's (see `names.js`) in their spacing and in which content they include.
import { isContentElement, isInputButton, normalise, splitWords, textOf } from '../dom/text.js';
import {
  childNodesOf,
  hasOnlyText,
  matchesSelector,
  referencedBy,
  renderedChildrenOf,
  tagOf,
} from '../dom/tree.js';
import {
  embeddedValue,
  generatedText,
  isNamedByContent,
  labellingElementsOf,
  labelsOf,
  nameOf,
} from './names.js';
import { isHiddenFromRoleLocators, playwrightRoleOf } from './playwright-roles.js';

/**
 * The state of the recursive walk that computes one name.
 * @typedef {object} NameWalk
 * @property {Set<Element>} visited
 * @property {boolean} includeHidden
 * @property {'self' | 'content' | 'label' | 'reference' | 'description'} place Where the walk is:
 *   on the element being named, in its content, in a label or caption, or in what `aria-labelledby`
 *   or `aria-describedby` points at.
 */

const UNNAMED_ROLES = new Set(
  splitWords(
    'caption code definition deletion emphasis generic insertion mark none paragraph strong',
    'subscript superscript term time',
  ),
);
/**
 * The roles that are not named by their content, but whose content is part of an ancestor's name.
 */
const TRANSPARENT_ROLES = new Set([
  ...[...UNNAMED_ROLES].filter(role => role !== 'generic'),
  ...['', 'contentinfo', 'list', 'listitem', 'region', 'rowgroup', 'table'],
]);
/** The types of field whose placeholder can serve as their name. */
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
 * Returns the separator for each side of an element's text: nothing for an inline element other
 * than `<br>`, and otherwise a space.
 * @param {Element} element
 */
export const spacingAround = element =>
  getComputedStyle(element).display === 'inline' && tagOf(element) !== 'br' ? '' : ' ';

/**
 * Whether the element's own text nodes are rendered. A closed `<details>` and an `<option>` with a
 * label hide theirs, although no CSS property shows that.
 * @param {Element} element
 */
export const drawsOwnText = element =>
  !matchesSelector(element, 'details:not([open]), option[label]:not([label=""])');

/**
 * Returns the text of `::before` or `::after`. Returns an empty string if that pseudo-element is
 * hidden, or belongs to an `<optgroup>` or to an `<option>` with a label.
 * @type {(element: Element, pseudo: string) => string}
 */
export const pseudoText = (element, pseudo) =>
  getComputedStyle(element, pseudo).visibility === 'hidden' ||
  matchesSelector(element, 'option[label], optgroup')
    ? ''
    : generatedText(element, pseudo);

/**
 * Returns the text of a label or a referenced element, which counts even if `source` is hidden.
 * @type {(source: Element, place: NameWalk['place'], walk: NameWalk) => string}
 */
const textFrom = (source, place, walk) =>
  textAlternative(source, {
    ...walk,
    place,
    includeHidden: walk.includeHidden || isHiddenFromRoleLocators(source),
  });

/** @type {(element: Element, walk: NameWalk) => string} */
const textOfChildren = (element, walk) => {
  const inner = walk.place === 'self' ? { ...walk, place: /** @type {const} */ ('content') } : walk;
  // A CSS `content` with an alternative text replaces everything inside the element.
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

/**
 * Returns the value of the first of these attributes that is not blank, or an empty string.
 * @type {(element: Element, ...names: string[]) => string}
 */
const firstAttribute = (element, ...names) =>
  names.map(name => element.getAttribute(name)).find(value => value?.trim()) ?? '';

/**
 * Returns the name that HTML or SVG markup gives, or `undefined` if the element's content should be
 * used.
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
  if (matchesSelector(element, 'fieldset, figure, input, meter, output, progress, select'))
    return firstAttribute(element, 'title');
  return firstAttribute(element, tag === 'table' ? 'summary' : 'xlink:title') || undefined;
};

/**
 * Returns the text that one element contributes to a name.
 * @type {(element: Element, walk: NameWalk) => string}
 */
const textAlternative = (element, walk) => {
  const { visited, includeHidden, place } = walk;
  if (visited.has(element) || !isContentElement(element)) return '';
  if (!includeHidden && isHiddenFromRoleLocators(element)) return '';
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
 * Returns Playwright's name for the element. The name is empty for the roles in `UNNAMED_ROLES`,
 * and for a hidden element unless `includeHidden` is set.
 * @type {(element: Element, includeHidden?: boolean) => string}
 */
export const playwrightNameOf = (element, includeHidden = false) =>
  UNNAMED_ROLES.has(playwrightRoleOf(element))
    ? ''
    : normalise(textAlternative(element, { visited: new Set(), includeHidden, place: 'self' }));

/**
 * Returns the names that a locator or an assertion accepts for the element: Chromium's and
 * Playwright's.
 * @param {Element} element
 */
export function acceptedNamesOf(element) {
  const name = nameOf(element);
  // Most elements are named by their plain text, and for those the two sets of rules agree.
  const isPlain = hasOnlyText(element) && !element.hasAttribute('aria-labelledby');
  if (name && isPlain && name === normalise(textOf(element))) return [name];
  return [name, playwrightNameOf(element, isHiddenFromRoleLocators(element))];
}

/**
 * Returns the text of the elements that an attribute such as `aria-describedby` lists.
 * @type {(element: Element, attribute: string) => string}
 */
const referencedText = (element, attribute) =>
  referencedBy(element, attribute)
    .map(source =>
      textFrom(source, 'description', { visited: new Set(), includeHidden: false, place: 'self' }),
    )
    .join(' ');

/**
 * Returns the element's accessible description.
 * @param {Element} element
 */
export const descriptionOf = element =>
  normalise(
    element.hasAttribute('aria-describedby')
      ? referencedText(element, 'aria-describedby')
      : (element.getAttribute('aria-description') ?? element.getAttribute('title') ?? ''),
  );

/**
 * Returns the text that `aria-errormessage` points at, or an empty string while the element is
 * valid.
 * @param {Element} element
 */
export function errorMessageOf(element) {
  const mark = firstAttribute(element, 'aria-invalid').toLowerCase();
  const isInvalid =
    (mark && mark !== 'false') ||
    /** @type {HTMLInputElement} */ (element).validity?.valid === false;
  return isInvalid ? normalise(referencedText(element, 'aria-errormessage')) : '';
}
