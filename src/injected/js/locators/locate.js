// Finds the elements that a locator matches. Rust sends a locator as a `Query`: a list of parsed
// parts, each of which searches within, or filters, the matches of the parts before it.
//
// Healing is Mendwright's repair of a locator that has stopped matching because the page changed.
// Rust decides on a heal, and passes it here as a replacement locator, or as aliases: extra
// elements that count as matches of one piece of the locator. A "check of absence" is an assertion
// that an element is hidden or gone.
import { candidateSelectorForLabels, labelsOf, labelTextsOf } from '../aria/names.js';
import { acceptedNamesOf, descriptionOf } from '../aria/playwright-names.js';
import {
  acceptedRolesOf,
  isHiddenFromRoleLocators,
  isInState,
  validateStateOfRole,
} from '../aria/playwright-roles.js';
import { candidateSelectorForRole, isRoleName } from '../aria/roles.js';
import { describe } from '../dom/describe.js';
import { matchesAttribute, matchesText, textOf, validateMatcher } from '../dom/text.js';
import { inDocumentOrder, lightThenShadowDescendantsOf, shadowRoots } from '../dom/tree.js';
import { hasVisibleBox } from '../dom/visibility.js';
import { Obstacle, usageError } from '../runtime/obstacle.js';
import { queryCss, validateCss } from './css.js';
import { fitsDescription } from './plain-words.js';
import { isFoundByText, textCandidatesBelow } from './text-queries.js';

/**
 * @typedef {import('./css.js').Search} Search
 * @typedef {import('../dom/text.js').Matcher} Matcher
 */

/**
 * One part of a locator, such as a `get_by_role` or a `filter`. `written` is its source text.
 * @typedef {{ written: string } & ({ kind: 'css', value: import('./css.js').Css }
 *   | { kind: 'xpath' | 'role' | 'roleEvenIfHidden' | 'described', value: string }
 *   | { kind: 'text' | 'label' | 'name' | 'description' | 'hasText' | 'hasNotText', value: Matcher }
 *   | { kind: 'attribute', value: [string, Matcher] }
 *   | { kind: 'has' | 'hasNot' | 'within' | 'chain' | 'and', value: Part[] }
 *   | { kind: 'or', value: Part[] }
 *   | { kind: 'state', value: [string, string] }
 *   | { kind: 'visible', value: boolean }
 *   | { kind: 'nth' | 'nthFromEnd' | 'pinned', value: number })} Part
 */

/**
 * The result of an earlier heal: the piece of a locator whose text is `clause` also matches
 * whatever `meaning` matches, and the element that has the number `pin` in `pins`.
 * @typedef {{ clause: string, meaning: Part[], pin: number | null }} Alias
 */

/**
 * A locator. `force` skips the checks before an action, such as that the element is not covered.
 * `written` is the locator as the test wrote it, which differs from `parts` after a heal.
 * @typedef {{ parts: Part[], aliases: Alias[], force?: boolean, written?: string }} Query
 */

/** How many matches an error about an ambiguous locator lists. */
const MATCHES_LISTED = 8;

/**
 * The kinds of part that search within the matches so far, by testing each element there with
 * `matchesPart`. `css`, `xpath` and `within` search too, but `applyPart` handles them separately.
 */
const SEARCHING_KINDS = [
  'role',
  'roleEvenIfHidden',
  'described',
  'pinned',
  'text',
  'label',
  'attribute',
];

/**
 * The attribute name by which a locator refers to the test id, whichever attribute is configured.
 */
const TEST_ID = 'data-testid';
let testIdAttributes = [TEST_ID];

/**
 * Sets the attributes that hold test ids. `src/injected/bundle.rs` ends the script with a call to
 * this function.
 * @param {string} names The names, joined by commas.
 */
export const setTestIdAttribute = names => void (testIdAttributes = names.split(','));
export const getTestIdAttributes = () => testIdAttributes;

/**
 * Returns the attributes that a locator means by `name`.
 * @param {string} name
 */
const attributesNamed = name => (name === TEST_ID ? testIdAttributes : [name]);

/**
 * The pinned elements: those that Rust has given a number, so that a locator can refer to them
 * directly. The key is that number.
 * @type {Map<number, { deref: () => Element | undefined }>}
 */
export const pins = new Map();

/**
 * Pins an element: gives it a number by which Rust can refer to it, in this document only.
 * @type {(pin: number, element: Element) => void}
 */
export const setPin = (pin, element) => void pins.set(pin, new WeakRef(element));

/** @type {(scope: Element | Document, path: string) => Element[]} */
const queryXPath = (scope, path) => {
  // In a chained locator, an absolute path is relative to the previous part's match.
  const relative = scope instanceof Element && path.startsWith('/') ? `.${path}` : path;
  try {
    const result = document.evaluate(relative, scope, null, XPathResult.ORDERED_NODE_SNAPSHOT_TYPE);
    const nodes = Array.from({ length: result.snapshotLength }, (_, index) =>
      result.snapshotItem(index),
    );
    // A text or attribute node counts as its element. Dropping it would let a check of absence pass
    // although the text is there.
    const elements = nodes.map(node =>
      node instanceof Attr ? node.ownerElement : node instanceof Text ? node.parentElement : node,
    );
    return [...new Set(elements)].filter(node => node instanceof Element);
  } catch {
    throw usageError(`the browser does not accept \`${path}\` as an XPath to elements`);
  }
};

/**
 * Returns the cached value for `key`, computing and storing it on first use.
 * @type {<K, T>(known: Map<K, T>, key: K, compute: (key: K) => T) => T}
 */
const cached = (known, key, compute) => {
  const value = known.get(key) ?? compute(key);
  known.set(key, value);
  return value;
};

/** @type {(field: Element, matcher: import('../dom/text.js').Matcher, search: Search) => boolean} */
const hasLabel = (field, matcher, { texts }) =>
  labelTextsOf(field).some(label => matchesText(matcher, label)) ||
  // Playwright's recorder writes locators with the whole text of a label, including the options of
  // a `<select>` inside it. So that whole text counts too, unless the field's own text, such as an
  // option, matches by itself.
  (labelsOf(field).some(label => matchesText(matcher, textOf(label, texts))) &&
    !matchesText(matcher, textOf(field, texts)));

/**
 * Whether one element satisfies a part that tests elements one at a time.
 * @type {(element: Element, part: Part, search: Search) => boolean}
 */
const matchesPart = (element, part, search) => {
  if (search.aliases.get(part.written)?.has(element)) return true;
  switch (part.kind) {
    case 'role':
    case 'roleEvenIfHidden':
      return (
        cached(search.roles, element, acceptedRolesOf).includes(part.value) &&
        (part.kind !== 'role' || !cached(search.hidden, element, isHiddenFromRoleLocators))
      );
    case 'described':
      return fitsDescription(element, part.value);
    case 'pinned':
      return pins.get(part.value)?.deref() === element;
    case 'text':
      return isFoundByText(element, part.value, search.texts);
    case 'label':
      return hasLabel(element, part.value, search);
    case 'attribute': {
      const [name, matcher] = part.value;
      return attributesNamed(name).some(it => matchesAttribute(matcher, element.getAttribute(it)));
    }
    case 'state':
      return isInState(element, cached(search.roles, element, acceptedRolesOf), ...part.value);
    case 'name':
      return cached(search.names, element, acceptedNamesOf).some(name =>
        matchesText(part.value, name),
      );
    case 'description':
      return matchesText(part.value, descriptionOf(element));
    case 'hasText':
    case 'hasNotText':
      return matchesText(part.value, textOf(element, search.texts)) === (part.kind === 'hasText');
    case 'has':
    case 'hasNot':
      return queryParts(element, part.value, search).length > 0 === (part.kind === 'has');
    case 'visible':
      return hasVisibleBox(element) === part.value;
    default:
      return false;
  }
};

/**
 * Returns a CSS selector that matches every element which satisfies a searching part, and usually
 * few others. The browser evaluates it far faster than `matchesPart` could test every element.
 * @type {(part: Part, search: Search) => string}
 */
const candidateSelectorOf = (part, search) => {
  switch (part.kind) {
    case 'role':
    case 'roleEvenIfHidden':
      return cached(search.roleSelectors, part.value, candidateSelectorForRole);
    case 'label':
      return (search.labelSelector ??= candidateSelectorForLabels());
    case 'attribute': {
      // A name with a colon may have a namespace, and a CSS selector would then not match.
      const names = attributesNamed(part.value[0]);
      return names.map(name => (name.includes(':') ? '*' : `[${CSS.escape(name)}]`)).join();
    }
    default:
      return '*';
  }
};

/**
 * Returns the elements in `scope` that a searching part has to test with `matchesPart`.
 * @type {(scope: Element | Document, part: Part, search: Search) => Element[]}
 */
const candidatesIn = (scope, part, search) => {
  let below;
  // A heal may have made any element count as a match of this part, so none can be left out.
  if (search.aliases.has(part.written)) below = lightThenShadowDescendantsOf(scope);
  else if (part.kind === 'text') below = textCandidatesBelow(scope, part.value, search.texts);
  else below = lightThenShadowDescendantsOf(scope, candidateSelectorOf(part, search));
  // Text is also looked for in the element that the search starts from.
  return part.kind === 'text' && scope instanceof Element ? [scope, ...below] : below;
};

/**
 * Runs `find` in each scope, and returns all the results without duplicates.
 * @type {(scopes: (Element | Document)[], find: (scope: Element | Document) => Element[]) => Element[]}
 */
const findWithin = (scopes, find) =>
  scopes.length === 1 ? find(scopes[0]) : [...new Set(scopes.flatMap(find))];

/**
 * Applies one part of a locator to `found`, the matches of the parts before it.
 * @type {(found: (Element | Document)[], part: Part, search: Search) => (Element | Document)[]}
 */
const applyPart = (found, part, search) => {
  const aliased = search.aliases.get(part.written);
  /**
   * Runs `query` in each match so far, and adds the elements that an alias allows.
   * @param {(scope: Element | Document) => Element[]} query
   */
  const queryWithAliases = query =>
    findWithin(found, scope => {
      const matches = query(scope);
      return aliased
        ? lightThenShadowDescendantsOf(scope).filter(
            element => aliased.has(element) || matches.includes(element),
          )
        : matches;
    });
  if (part.kind === 'css') return queryWithAliases(scope => queryCss(scope, part.value, search));
  if (part.kind === 'xpath') return queryWithAliases(scope => queryXPath(scope, part.value));
  if (part.kind === 'within')
    return findWithin(found, scope => queryParts(scope, part.value, search));
  if (found[0] === document && !SEARCHING_KINDS.includes(part.kind))
    throw usageError(
      'a locator cannot start with `nth=` or `visible=`, which narrow other matches',
    );
  if (part.kind === 'nth') return found.slice(part.value, part.value + 1);
  if (part.kind === 'nthFromEnd') return found.toReversed().slice(part.value, part.value + 1);
  /** @param {Node} node */
  const isMatch = node => node instanceof Element && matchesPart(node, part, search);
  return SEARCHING_KINDS.includes(part.kind)
    ? findWithin(found, scope => candidatesIn(scope, part, search).filter(isMatch))
    : found.filter(isMatch);
};

/**
 * Returns the intersection (`and`) or the union (`or`) of two lists of matches.
 * @type {(found: (Element | Document)[], kind: 'and' | 'or', others: Element[]) => Element[]}
 */
const combine = (found, kind, others) => {
  const own = new Set(found.filter(node => node instanceof Element));
  return kind === 'and'
    ? others.filter(other => own.has(other))
    : inDocumentOrder([...own, ...others]);
};

/**
 * Replaces each selector such as `a >> b` with one part for each of its pieces.
 * @type {(parts: Part[]) => Part[]}
 */
const flattenChains = parts =>
  parts.flatMap(part =>
    part.kind === 'chain'
      ? part.value.map((piece, index) => ({ ...piece, written: `${part.written}[${index}]` }))
      : part,
  );

/**
 * Returns the elements that the parts match in a search that starts from `root`.
 * @type {(root: Element | Document, parts: Part[], search: Search) => Element[]}
 */
const queryParts = (root, parts, search) => {
  /** @type {(Element | Document)[]} */
  let found = [root];
  let written = '';
  for (const part of flattenChains(parts)) {
    written += `.${part.written}`;
    const follow = () =>
      part.kind === 'and' || part.kind === 'or'
        ? combine(found, part.kind, queryParts(root, part.value, search))
        : applyPart(found, part, search);
    found = root === document ? cached(search.starts, written, follow) : follow();
  }
  return found.filter(node => node instanceof Element);
};

/**
 * Throws a usage error for a malformed part. The search itself may never reach that part, and a
 * check of absence would then wrongly pass.
 * @param {Part[]} parts
 */
function validateParts(parts) {
  /** The role that the elements found so far have, if the locator names it. */
  let role = '';
  for (const part of flattenChains(parts)) {
    if (part.kind === 'role' || part.kind === 'roleEvenIfHidden') {
      role = part.value;
      if (!isRoleName(role)) throw usageError(`there is no role "${role}"`);
    } else if (['css', 'xpath', 'within', 'or', ...SEARCHING_KINDS].includes(part.kind)) role = '';
    if (part.kind === 'css') validateCss(part.value);
    else if (part.kind === 'xpath') queryXPath(document.createElement('p'), part.value);
    else if (['has', 'hasNot', 'within', 'and', 'or'].includes(part.kind))
      validateParts(/** @type {{ value: Part[] }} */ (part).value);
    else if (part.kind === 'text' || part.kind === 'name' || part.kind === 'description')
      validateMatcher(part.value);
    else if (part.kind === 'state' && role) validateStateOfRole(role, part.value[0]);
  }
}

/**
 * Returns empty caches. Several queries may share them if the page cannot change in between.
 * @returns {Search}
 */
export const newSearch = () => ({
  texts: new Map(),
  roles: new Map(),
  hidden: new Map(),
  names: new Map(),
  roleSelectors: new Map(),
  starts: new Map(),
  aliases: new Map(),
});

/**
 * Returns all the matches of a locator. Aliases are used only if the locator as written matches
 * nothing, or if it has an `or`.
 * @type {(query: Query, search?: Search) => Element[]}
 */
export const locateAll = ({ parts, aliases }, search = newSearch()) => {
  validateParts(parts);
  const asWritten = queryParts(document, parts, search);
  // One side of an `or` may match as written while the other has been healed.
  const needsNoAlias = asWritten.length > 0 && !parts.some(part => part.kind === 'or');
  if (needsNoAlias || !aliases.length) return asWritten;
  /** @type {Map<string, Set<Element | undefined>>} */
  const meanings = new Map();
  for (const { clause, meaning, pin } of aliases) {
    const pinned = pin === null ? undefined : pins.get(pin)?.deref();
    meanings.set(
      clause,
      new Set([...(meanings.get(clause) ?? []), ...queryParts(document, meaning, search), pinned]),
    );
  }
  return queryParts(document, parts, { ...search, starts: new Map(), aliases: meanings });
};

/** @type {WeakMap<Query, Element | undefined>} */
const lastMatches = new WeakMap();

/**
 * Returns the element that `locateAtMostOne` last found for this same `Query` object.
 * @param {Query} query
 */
export const lastMatchOf = query => lastMatches.get(query);

/** @type {WeakMap<Element, string[]>} */
const locatorsUsed = new WeakMap();

/**
 * Returns the locators, as the test wrote them, through which the test has used the element, or
 * `undefined` if there are none.
 * @param {Element} element
 */
export const locatorsUsedFor = element => locatorsUsed.get(element);

/** How long the match of a healed locator is reused, provided that the document does not change. */
const VERIFIED_FOR_MS = 1000;

/**
 * The match that `noteVerified` has stored. Any change to the DOM clears it.
 * @type {{ locator: string, element: Element, until: number } | undefined}
 */
let verified;
const changesSinceVerified = new MutationObserver(() => {
  verified = undefined;
  changesSinceVerified.disconnect();
});

/** @param {Query} query */
const locatorOf = query => query.parts.map(part => part.written).join('.');

/**
 * Stores that a healed locator has just matched this element and no other, so that the action which
 * continues with that locator need not search a large page again. Stores nothing on a page with
 * shadow roots, since the observer that clears the match would not see changes inside them.
 * @type {(query: Query, element: Element) => void}
 */
export const noteVerified = (query, element) => {
  if (shadowRoots().length) return;
  verified = { locator: locatorOf(query), element, until: performance.now() + VERIFIED_FOR_MS };
  const everything = { subtree: true, childList: true, attributes: true, characterData: true };
  changesSinceVerified.observe(document, everything);
};

/**
 * Returns a list of just the match that `noteVerified` has stored, if `query` is a healed locator,
 * the match was stored for that locator, and it has not expired. Otherwise returns `undefined`.
 * @param {Query} query
 */
const verifiedMatchOf = query => {
  const isHealed = query.written && !query.written.endsWith(locatorOf(query));
  const isFresh = verified?.locator === locatorOf(query) && performance.now() < verified.until;
  return isHealed && isFresh && verified ? [verified.element] : undefined;
};

/**
 * Returns the locator's match, or `undefined` if it has none. Throws if it has several. Also stores
 * the match for `lastMatchOf`, and the locator for `locatorsUsedFor`.
 * @param {Query} query
 */
export function locateAtMostOne(query) {
  const found = (verified && verifiedMatchOf(query)) ?? locateAll(query);
  if (found.length > 1) {
    throw new Obstacle(
      'many',
      `${found.length} elements match`,
      found.slice(0, MATCHES_LISTED).map(describe),
    );
  }
  lastMatches.set(query, found.at(0));
  const used = locatorsUsed.get(found[0]) ?? [];
  if (found.length && query.written && !used.includes(query.written))
    locatorsUsed.set(found[0], [...used, query.written]);
  return found.at(0);
}

/**
 * Returns the locator's only match. Throws if it has none or several.
 * @param {Query} query
 */
export function locate(query) {
  const element = locateAtMostOne(query);
  if (!element) throw new Obstacle('missing');
  return element;
}
