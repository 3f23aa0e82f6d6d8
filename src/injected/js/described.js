// Finds an element from plain words, such as "the Save button in the Billing form", by the
// accessibility tree alone. Every word must be accounted for.
import { nameOf } from './names.js';
import { roleOf } from './roles.js';
import { isInteractive, ownTextOf } from './state.js';
import { isHiddenFromAria } from './states.js';
import { textOf } from './text.js';
import { closestRendered, is, renderedChildrenOf } from './tree.js';

const FIELDS = ['textbox', 'searchbox', 'spinbutton', 'combobox'];

/** @type {Map<string, string[]>} */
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
const ARTICLES = ['the', 'a', 'an', 'labelled', 'labeled', 'named', 'called'];
const LINKING = ['in', 'inside', 'within', 'of', 'for', 'on', 'under'];
const PLACE_NOUNS = ['row', 'card', 'section', 'form', 'dialog', 'list', 'table', 'panel', 'menu'];

/** @param {string} text @returns {string[]} */
const wordsOf = text => text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];

/** Whether the nearest row, card or section is the one that `place` names. @type {(element: Element, place: string[]) => boolean} */
const isInPlace = (element, place) => {
  const wanted = place.filter(word => ![...ARTICLES, ...LINKING, ...PLACE_NOUNS].includes(word));
  /** @param {Element} holder */
  const isNamed = holder => {
    const isRow = is(holder, 'tr, li, article, [role=row], [role=listitem]');
    const captions = renderedChildrenOf(holder).filter(
      child => child instanceof Element && (isRow || roleOf(child) === 'heading'),
    );
    const said = [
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
        ` ${wordsOf(said.join(' ')).join(' ')} `.includes(` ${wanted.join(' ')} `))
    );
  };
  return (
    closestRendered(
      element,
      holder => holder !== element && !is(holder, 'html, body, main') && isNamed(holder),
    ) !== null
  );
};

/** @type {(element: Element, description: string) => boolean} */
export const isDescribed = (element, description) => {
  const role = roleOf(element);
  if ((!role && !isInteractive(element, role)) || isHiddenFromAria(element)) return false;
  const [said, name] = [wordsOf(description), wordsOf(nameOf(element))];
  /** @param {string} word */
  const namesRole = word =>
    word === role ||
    (ROLES_BY_NOUN.get(word)?.includes(role) ??
      (word === 'button' && role === 'radio' && said.includes(role)));
  /** @param {string[]} rest The description without the name. */
  const fits = rest => {
    const link = rest.findIndex(word => LINKING.includes(word));
    const nouns = rest
      .slice(0, link < 0 ? undefined : link)
      .filter(word => !ARTICLES.includes(word));
    const isOfSort = nouns.length
      ? nouns.every(namesRole)
      : isInteractive(element, role) || role === 'heading';
    return isOfSort && (link < 0 || isInPlace(element, rest.slice(link)));
  };
  /** @type {(word: string, at: number) => boolean} */
  const startsName = (_, at) =>
    name.every((word, offset) => said[at + offset] === word) &&
    fits(said.toSpliced(at, name.length));
  return (name.length > 0 && said.some(startsName)) || (said.some(namesRole) && fits(said));
};
