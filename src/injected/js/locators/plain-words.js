// Finds an element from plain words, such as "the Save button in the Billing form", using only
// roles, names and text, and no AI model. Apart from words such as "the" and "in", each word of the
// description must belong to the element's name, name its role, or describe its container.
import { nameOf } from '../aria/names.js';
import { roleOf } from '../aria/roles.js';
import { textOf } from '../dom/text.js';
import { closestRendered, matchesSelector, renderedChildrenOf } from '../dom/tree.js';
import { isHiddenFromAccessibilityTree } from '../dom/visibility.js';
import { isInteractive, ownTextOf } from '../read/document-state.js';

const FIELDS = ['textbox', 'searchbox', 'spinbutton', 'combobox'];

/**
 * Everyday nouns, with the roles that each can mean.
 * @type {Map<string, string[]>}
 */
const ROLES_BY_NOUN = new Map(
  Object.entries({
    field: FIELDS,
    input: FIELDS,
    box: [...FIELDS, 'checkbox'],
    dropdown: ['combobox', 'listbox'],
    select: ['combobox', 'listbox'],
    image: ['img'],
    item: ['menuitem', 'listitem', 'treeitem', 'option'],
    title: ['heading'],
    toggle: ['switch', 'checkbox'],
  }),
);
/** Words that carry no meaning in a description. */
const ARTICLES = ['the', 'a', 'an', 'labelled', 'labeled', 'named', 'called'];
/** Words that introduce the container, as in "in the Billing form". */
const LINKING = ['in', 'inside', 'within', 'of', 'for', 'on', 'under'];
/** Nouns for kinds of container. */
const PLACE_NOUNS = ['row', 'card', 'section', 'form', 'dialog', 'list', 'table', 'panel', 'menu'];

/** @param {string} text @returns {string[]} */
const wordsOf = text => text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];

/**
 * Whether an ancestor of the element, such as a row, card or section, fits the words in `place`.
 * For "in the Billing form", the ancestor's name, own text or heading must contain "Billing"; in a
 * row, list item or article, any child's text counts. For "in the dialog", which gives no name, the
 * ancestor's role, or else its tag, must be that noun. `html`, `body` and `main` never fit.
 * @type {(element: Element, place: string[]) => boolean}
 */
const isInPlace = (element, place) => {
  const wanted = place.filter(word => ![...ARTICLES, ...LINKING, ...PLACE_NOUNS].includes(word));
  /** @param {Element} holder */
  const isNamed = holder => {
    const isRow = matchesSelector(holder, 'tr, li, article, [role=row], [role=listitem]');
    const captions = renderedChildrenOf(holder).filter(
      child => child instanceof Element && (isRow || roleOf(child) === 'heading'),
    );
    const holderTexts = [
      nameOf(holder),
      ownTextOf(holder),
      ...captions
        .slice(0, isRow ? undefined : 1)
        .map(child => textOf(/** @type {Element} */ (child))),
    ];
    const isKind = !wanted.length && place.includes(roleOf(holder) || holder.localName);
    return (
      isKind ||
      (wanted.length > 0 &&
        ` ${wordsOf(holderTexts.join(' ')).join(' ')} `.includes(` ${wanted.join(' ')} `))
    );
  };
  return (
    closestRendered(
      element,
      holder =>
        holder !== element && !matchesSelector(holder, 'html, body, main') && isNamed(holder),
    ) !== null
  );
};

/**
 * Whether the description fits the element.
 * @type {(element: Element, description: string) => boolean}
 */
export const fitsDescription = (element, description) => {
  const role = roleOf(element);
  if ((!role && !isInteractive(element, role)) || isHiddenFromAccessibilityTree(element))
    return false;
  const words = wordsOf(description);
  const name = wordsOf(nameOf(element));
  /** @param {string} word */
  const namesRole = word =>
    word === role ||
    (ROLES_BY_NOUN.get(word)?.includes(role) ??
      (word === 'button' && role === 'radio' && words.includes(role)));
  /**
   * Whether the words name the element's role and, if they mention a container, fit an ancestor of
   * the element. If there are none but words such as "the", any interactive element or heading will
   * do.
   * @param {string[]} rest The description without the element's name.
   */
  const fits = rest => {
    const link = rest.findIndex(word => LINKING.includes(word));
    const nouns = rest
      .slice(0, link < 0 ? undefined : link)
      .filter(word => !ARTICLES.includes(word));
    const isOfKind = nouns.length
      ? nouns.every(namesRole)
      : isInteractive(element, role) || role === 'heading';
    return isOfKind && (link < 0 || isInPlace(element, rest.slice(link)));
  };
  /**
   * Whether the element's name starts at word `at`, and the remaining words fit too.
   * @type {(word: string, at: number) => boolean}
   */
  const startsName = (_, at) =>
    name.every((word, offset) => words[at + offset] === word) &&
    fits(words.toSpliced(at, name.length));
  return (name.length > 0 && words.some(startsName)) || (words.some(namesRole) && fits(words));
};
