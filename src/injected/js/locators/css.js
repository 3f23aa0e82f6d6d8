// Matches CSS selectors across open shadow roots. Rust parses the selector. The browser tests each
// standard simple selector, and this file implements the combinators and Playwright's
// pseudo-classes, such as `:has-text()`.
import { isContentElement, matchesText, textOf, validateMatcher } from '../dom/text.js';
import {
  closest,
  inDocumentOrder,
  lightThenShadowDescendantsOf,
  matchesSelector,
  parentNodeOf,
  parentOf,
  shadowRoots,
} from '../dom/tree.js';
import { hasVisibleBox } from '../dom/visibility.js';
import { usageError } from '../runtime/obstacle.js';
import { distanceToNearest } from './layout.js';
import { isFoundByText } from './text-queries.js';

/**
 * One condition on an element, such as `.row` or `:visible`. `source` is its text in the selector.
 * The browser can test a `native` condition by itself.
 * @typedef {{ source: string } & ({ kind: 'native' | 'scope' | 'visible' }
 *   | { kind: 'hasText' | 'text', matcher: import('../dom/text.js').Matcher }
 *   | { kind: 'has' | 'not' | 'is' | 'light', list: Css }
 *   | { kind: 'nthMatch', list: Css, position: number }
 *   | { kind: 'layout', list: Css, relation: import('./layout.js').Relation, limit: number | null }
 * )} SimpleSelector
 */

/**
 * All the conditions on one element, with the combinator to their left. A "chain" is an array of
 * these, such as `ul > li.done`.
 * @typedef {{ combinator: ' ' | '>' | '+' | '~', simples: SimpleSelector[] }} CompoundSelector
 */

/**
 * A whole selector. `alternatives` are its comma-separated chains, and `isNative` says that it uses
 * only standard CSS.
 * @typedef {{ source: string, isNative: boolean, alternatives: CompoundSelector[][] }} Css
 */

/**
 * The caches and aliases that the parts of a locator share during one search. An alias lets extra
 * elements count as matches of one piece of the locator. It is the result of healing, which is the
 * repair of a locator that has stopped matching because the page changed.
 * @typedef {object} Search
 * @property {Map<Node, string>} texts
 * @property {Map<Element, string[]>} roles
 * @property {Map<Element, boolean>} hidden
 * @property {Map<Element, string[]>} names
 * @property {Map<string, string>} roleSelectors For each role, a CSS selector for the elements that
 *   may have it.
 * @property {string} [labelSelector] A CSS selector for the elements that may have a label.
 * @property {Map<string, (Element | Document)[]>} starts The matches of each prefix of a locator,
 *   by the prefix's text.
 * @property {Map<string, { has(element: Element): boolean }>} aliases For a healed clause of the
 *   locator, such as `.save`, the extra elements that count as its matches. The key is the clause's
 *   text.
 */

/**
 * The state of matching one selector within one scope, which is the element or document that the
 * search starts from.
 * @typedef {object} CssMatching
 * @property {Element | Document} scope
 * @property {boolean} isWithinScope Whether the chain's first compound must match below the scope.
 * @property {boolean} [hasScopeInArgument] The chain has an `:is()` that contains `:scope`, as in
 *   `:is(:scope + p).x`. Only that `:is()` then restricts where a match may be.
 * @property {Search} search
 * @property {Map<Css, Element[]>} argumentMatches The cached matches of the selectors that are
 *   arguments of pseudo-classes.
 * @property {Map<Element, number>} distances The distances that layout pseudo-classes have
 *   measured, for sorting the matches.
 */

/**
 * Throws a usage error for a selector that the browser would reject, even if no element is ever
 * tested against the faulty part.
 * @param {Css} css
 */
export function validateCss(css) {
  const nothing = new DocumentFragment();
  for (const { simples } of css.alternatives.flat()) {
    const native = simples
      .filter(simple => simple.kind === 'native')
      .map(simple => simple.source)
      .join('');
    try {
      if (native) nothing.querySelector(native);
    } catch {
      throw usageError(`the browser does not accept \`${native}\` as CSS`);
    }
    for (const simple of simples) {
      if ('list' in simple) validateCss(simple.list);
      if ('matcher' in simple) validateMatcher(simple.matcher);
    }
  }
}

/**
 * Returns the matches of a pseudo-class's argument. They are computed only once for each call of
 * `queryCss`.
 * @type {(list: Css, matching: CssMatching) => Element[]}
 */
const matchesOfArgument = (list, { scope, search, argumentMatches }) => {
  const matches = argumentMatches.get(list) ?? queryCss(scope, list, search);
  argumentMatches.set(list, matches);
  return matches;
};

/** @type {(element: Element, simple: SimpleSelector, matching: CssMatching) => boolean} */
const matchesSimple = (element, simple, matching) => {
  const { scope, search } = matching;
  if (search.aliases.get(simple.source)?.has(element)) return true;
  switch (simple.kind) {
    case 'native':
      return matchesSelector(element, simple.source);
    case 'scope':
      return element === (scope instanceof Element ? scope : document.documentElement);
    case 'visible':
      return hasVisibleBox(element);
    case 'text':
      return isFoundByText(element, simple.matcher, search.texts);
    case 'hasText':
      return (
        isContentElement(element) &&
        !closest(element, 'head') &&
        matchesText(simple.matcher, textOf(element, search.texts))
      );
    case 'has':
      return queryCss(element, simple.list, search).length > 0;
    case 'nthMatch':
      return matchesOfArgument(simple.list, matching)[simple.position - 1] === element;
    case 'layout': {
      const anchors = matchesOfArgument(simple.list, matching);
      const distance = distanceToNearest(element, anchors, simple.relation, simple.limit);
      if (distance < Infinity) matching.distances.set(element, distance);
      return distance < Infinity;
    }
    case 'light':
      return (
        element.getRootNode() === scope.getRootNode() && matchesCss(element, simple.list, matching)
      );
    default: {
      // The remaining kinds are `:is()` and `:not()`.
      const mayBeAnywhere = matching.hasScopeInArgument && !isArgumentWithScope(simple);
      const inner = mayBeAnywhere ? { ...matching, isWithinScope: false } : matching;
      return matchesCss(element, simple.list, inner) === (simple.kind === 'is');
    }
  }
};

/**
 * Yields the elements that could match the compound to the left of `combinator`, nearest first.
 * @type {(element: Element, combinator: string) => Generator<Element>}
 */
const relativesOf = function* (element, combinator) {
  /** @param {Element} from */
  const step = from =>
    combinator === ' ' || combinator === '>' ? parentOf(from) : from.previousElementSibling;
  for (let relative = step(element); relative; relative = step(relative)) {
    yield relative;
    if (combinator === '>' || combinator === '+') return;
  }
};

/**
 * Whether the element matches `chain[index]`, and its relatives match the compounds before that.
 * @type {(element: Element, chain: CompoundSelector[], index: number, matching: CssMatching) => boolean}
 */
const matchesChain = (element, chain, index, matching) => {
  const { combinator, simples } = chain[index];
  if (!simples.every(simple => matchesSimple(element, simple, matching))) return false;
  const { scope, isWithinScope, hasScopeInArgument, search } = matching;
  const mayBeAnywhere = scope === document || !isWithinScope || hasScopeInArgument;
  if (index === 0 && combinator === ' ' && mayBeAnywhere) return true;
  // Healing, the repair of a broken locator, adds an alias for `>` when a wrapper was put between a
  // parent and its child. `>` then matches any descendant.
  const relation = combinator === '>' && search.aliases.has('>') ? ' ' : combinator;
  const start = scope instanceof Element ? scope : document.documentElement;
  for (const relative of relativesOf(element, relation)) {
    // No compound stands to the left of the first one, so there the relative must be the scope
    // itself, or `<html>` if the scope is the document.
    if (index === 0 ? relative === start : matchesChain(relative, chain, index - 1, matching))
      return true;
  }
  return false;
};

/**
 * Whether the chain has `:scope` or starts with a combinator. Such a chain states its own relation
 * to the scope, and that relation may lead outside the scope, as in `:scope + p`.
 * @type {(chain: CompoundSelector[]) => boolean}
 */
const refersToScope = chain =>
  chain[0].combinator !== ' ' ||
  chain.some(({ simples }) => simples.some(simple => simple.kind === 'scope'));

/**
 * Whether the condition is an `:is()` that refers to the scope, such as `:is(:scope, b)`.
 * @type {(simple: SimpleSelector) => boolean}
 */
const isArgumentWithScope = simple =>
  simple.kind === 'is' &&
  simple.list.alternatives.some(inner => refersToScope(inner) || refersToScopeInArgument(inner));

/** @type {(chain: CompoundSelector[]) => boolean} */
const refersToScopeInArgument = chain =>
  chain.some(({ simples }) => simples.some(isArgumentWithScope));

/** @type {(element: Element, css: Css, matching: CssMatching) => boolean} */
const matchesCss = (element, css, matching) =>
  css.alternatives.some(chain => {
    if (matching.scope === document)
      return matchesChain(element, chain, chain.length - 1, matching);
    const isWithinScope = matching.isWithinScope && !refersToScope(chain);
    const own = { ...matching, isWithinScope, hasScopeInArgument: refersToScopeInArgument(chain) };
    return matchesChain(element, chain, chain.length - 1, own);
  });

/**
 * Whether no chain of the selector, or of a pseudo-class's argument in it, has a combinator between
 * two compounds, as `ul > li` has.
 * @type {(css: Css) => boolean}
 */
const hasNoCombinator = css =>
  css.alternatives.every(
    ([first, ...rest]) =>
      !rest.length &&
      first.simples.every(simple => !('list' in simple) || hasNoCombinator(simple.list)),
  );

/**
 * Returns the selector's matches within `scope`. A selector such as `:scope + p` may also match
 * outside it. With a layout pseudo-class such as `:near()`, the nearest match comes first, unless
 * the selector is a comma-separated list, whose matches are in document order.
 * @type {(scope: Element | Document, css: Css, search: Search) => Element[]}
 */
export const queryCss = (scope, css, search) => {
  const isPlain = css.isNative && !search.aliases.size && !shadowRoots().length;
  if (isPlain && (scope === document || hasNoCombinator(css)))
    return [...scope.querySelectorAll(css.source)];
  /** @type {Map<Element, number>} */
  const distances = new Map();
  const matching = { scope, isWithinScope: true, search, argumentMatches: new Map(), distances };
  const mayLeaveScope = css.alternatives.some(
    chain =>
      (chain[0].combinator !== '>' && refersToScope(chain)) || refersToScopeInArgument(chain),
  );
  const parent = mayLeaveScope ? parentNodeOf(scope) : null;
  const matches = lightThenShadowDescendantsOf(parent ?? scope).filter(element =>
    matchesCss(element, css, matching),
  );
  if (css.alternatives.length > 1) return inDocumentOrder(matches);
  const distanceOf = (/** @type {Element} */ element) => distances.get(element) ?? Number.MAX_VALUE;
  return distances.size ? matches.sort((a, b) => distanceOf(a) - distanceOf(b)) : matches;
};
