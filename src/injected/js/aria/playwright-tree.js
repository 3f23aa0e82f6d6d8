// Builds the tree that Playwright records in an ARIA snapshot, so that snapshots written by
// Playwright can be matched. `outline.js` builds the slightly different tree that Mendwright
// stores, which is called an outline.
import { isPassword } from '../dom/controls.js';
import { isFrame } from '../dom/frame-geometry.js';
import { matchesSelector, referencedBy, renderedChildrenOf } from '../dom/tree.js';
import { locate } from '../locators/locate.js';
import { linesOf, mergeTexts, templatePropertiesOf } from './outline.js';
import { drawsOwnText, playwrightNameOf, pseudoText, spacingAround } from './playwright-names.js';
import { isHiddenFromRoleLocators, playwrightRoleOf } from './playwright-roles.js';

/** @typedef {import('./outline.js').OutlineItem} OutlineItem */

/**
 * Returns a link's URL as Playwright records it: a data URL is cut off before its data.
 * @param {Element} link
 */
const recordedUrlOf = link => link.getAttribute('href')?.replace(/^(data:[^,]*,).*/s, '$1\u2026');

/**
 * Returns the items that one node adds to the tree. A hidden element adds none. An element with no
 * role, or an inline one with the role `generic`, adds only its content.
 * @type {(node: Node, parentRole: string, seen: Set<Node>) => OutlineItem[]}
 */
const recordedItemsOf = (node, parentRole, seen) => {
  // The text nodes inside a text box are not its value, so they are left out. Text that is not
  // rendered, as in a closed `<details>`, is left out too.
  if (node instanceof Text)
    return parentRole === 'textbox' || (node.parentElement && !drawsOwnText(node.parentElement))
      ? []
      : [node.data];
  if (!(node instanceof Element) || seen.has(node) || isHiddenFromRoleLocators(node)) return [];
  // Leave out an `<optgroup>` whose list is closed, and an `<area>` whose image is missing. Neither
  // has a box.
  if (matchesSelector(node, 'optgroup, area') && !node.checkVisibility()) return [];
  seen.add(node);
  const role = isFrame(node) ? 'iframe' : playwrightRoleOf(node);
  const isWrapper = role === '' || role === 'none' || (role === 'generic' && !spacingAround(node));
  const content = [
    pseudoText(node, '::before'),
    ...[...renderedChildrenOf(node), ...referencedBy(node, 'aria-owns')].flatMap(child =>
      recordedItemsOf(child, isWrapper ? parentRole : role, seen),
    ),
    pseudoText(node, '::after'),
  ];
  if (isWrapper) return [spacingAround(node), ...content, spacingAround(node)];

  const hasValue = matchesSelector(
    node,
    'textarea, input:not([type=checkbox i], [type=radio i], [type=file i])',
  );
  const children = mergeTexts(hasValue ? [/** @type {HTMLInputElement} */ (node).value] : content);
  const name = role === 'iframe' ? '' : playwrightNameOf(node);
  if (role === 'generic' && !children.length) return [];
  const properties = templatePropertiesOf(node, role);
  const marks = Object.entries(properties.states).flatMap(([state, value]) => {
    if (!value || value === 'false' || state === 'active') return [];
    return value === 'true' ? state : `${state}=${value}`;
  });
  return [
    {
      role,
      name,
      marks: marks.sort(),
      ...properties,
      url: role === 'link' ? recordedUrlOf(node) : undefined,
      isPassword: isPassword(node),
      children: children.length === 1 && children[0] === name ? [] : children,
    },
  ];
};

/**
 * Returns the tree of the locator's element, or of the whole body, flattened into lines.
 * @param {{ query: import('../locators/locate.js').Query | null }} options
 */
export function playwrightAriaTree({ query }) {
  const root = query ? locate(query) : (document.body ?? document.documentElement);
  return root ? linesOf(mergeTexts(recordedItemsOf(root, '', new Set())), 0) : [];
}
