// CSS that pierces open shadow roots. The browser judges each simple selector; only the
// combinators, `:has-text()` and `:visible` are ours.
import { mistake } from './outcome.js';
import { isVisible } from './states.js';
import { holdsContent, matchesText, textOf } from './text.js';
import { closest, descendantsOf, is, parentNodeOf, parentOf, shadowRoots } from './tree.js';

/**
 * @typedef {{ kind: 'native' | 'scope' | 'visible', source: string }
 *   | { kind: 'hasText', source: string, matcher: import('./text.js').Matcher }
 *   | { kind: 'has' | 'not' | 'is', source: string, list: Css }} Simple
 * @typedef {{ combinator: ' ' | '>' | '+' | '~', simples: Simple[] }} Compound
 * @typedef {{ source: string, isNative: boolean, alternatives: Compound[][] }} Css
 */

/**
 * What one query shares between its parts.
 * @typedef {object} Search
 * @property {Map<Node, string>} texts
 * @property {Map<Element, string>} roles
 * @property {Map<Element, boolean>} hidden
 * @property {Map<Element, string>} names
 * @property {Map<string, (Element | Document)[]>} starts What each start of a chain has found.
 * @property {Map<string, { has(element: Element): boolean }>} aliases What else a clause, as
 *   written, has been found to mean.
 */

/** Refuses what the browser would, even if no element is ever tried against it. @param {Css} css */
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
      throw mistake(`the browser does not accept \`${native}\` as CSS`);
    }
    for (const simple of simples) if ('list' in simple) validateCss(simple.list);
  }
}

/** @type {(element: Element, simple: Simple, scope: Node, search: Search) => boolean} */
const matchesSimple = (element, simple, scope, search) => {
  if (search.aliases.get(simple.source)?.has(element)) return true;
  switch (simple.kind) {
    case 'native':
      return is(element, simple.source);
    case 'scope':
      return element === (scope instanceof Element ? scope : document.documentElement);
    case 'visible':
      return isVisible(element);
    case 'hasText':
      return (
        holdsContent(element) &&
        !closest(element, 'head') &&
        matchesText(simple.matcher, textOf(element, search.texts))
      );
    case 'has':
      return queryCss(element, simple.list, search).length > 0;
    default: {
      const matches = simple.list.alternatives.some(chain =>
        matchesChain(element, chain, chain.length - 1, document, search),
      );
      return matches === (simple.kind === 'is');
    }
  }
};

/** The elements that could stand to the left of `element`. @type {(element: Element, combinator: string) => Generator<Element>} */
const relativesOf = function* (element, combinator) {
  /** @param {Element} from */
  const step = from =>
    combinator === ' ' || combinator === '>' ? parentOf(from) : from.previousElementSibling;
  for (let relative = step(element); relative; relative = step(relative)) {
    yield relative;
    if (combinator === '>' || combinator === '+') return;
  }
};

/** @type {(element: Element, chain: Compound[], index: number, scope: Node, search: Search) => boolean} */
const matchesChain = (element, chain, index, scope, search) => {
  const { combinator, simples } = chain[index];
  if (!simples.every(simple => matchesSimple(element, simple, scope, search))) return false;
  const namesScope = simples.some(simple => simple.kind === 'scope');
  if (index === 0 && (namesScope || (combinator === ' ' && scope === document))) return true;
  // A heal has found a wrapper between a parent and its child.
  const relation = combinator === '>' && search.aliases.has('>') ? ' ' : combinator;
  for (const relative of relativesOf(element, relation)) {
    // The chain as a whole is relative to the scope.
    if (index === 0 ? relative === scope : matchesChain(relative, chain, index - 1, scope, search))
      return true;
  }
  return false;
};

/** The matches within `scope`, in document order. @type {(scope: Element | Document, css: Css, search: Search) => Element[]} */
export const queryCss = (scope, css, search) => {
  const isPlain = css.isNative && !search.aliases.size && !shadowRoots().length;
  const isOneCompound = css.alternatives.every(chain => chain.length === 1);
  if (isPlain && (scope === document || isOneCompound))
    return [...scope.querySelectorAll(css.source)];
  const mayLeaveScope = css.alternatives.some(
    ([first]) =>
      '+~'.includes(first.combinator) || first.simples.some(simple => simple.kind === 'scope'),
  );
  const parent = mayLeaveScope ? parentNodeOf(scope) : null;
  return descendantsOf(parent ?? scope).filter(element =>
    css.alternatives.some(chain => matchesChain(element, chain, chain.length - 1, scope, search)),
  );
};
