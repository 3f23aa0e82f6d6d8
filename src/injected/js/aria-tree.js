// The tree that Playwright records in an ARIA snapshot, for matching the templates that it has
// written. `outline.js` builds the one that we store.
import { locate } from './locate.js';
import { linesOf, templatePropertiesOf, tidy } from './outline.js';
import { drawsOwnText, playwrightNameOf, pseudoText, spacingAround } from './playwright-names.js';
import { isHiddenFromRoles, playwrightRoleOf } from './playwright-roles.js';
import { isFrame } from './frames.js';
import { isPassword } from './states.js';
import { is, referencedBy, renderedChildrenOf } from './tree.js';

/** @typedef {import('./outline.js').Item} Item */

/**
 * A link's address as it is recorded: a data URL is cut short before its data.
 * @param {Element} link
 */
const recordedUrlOf = link => link.getAttribute('href')?.replace(/^(data:[^,]*,).*/s, '$1…');

/** @type {(node: Node, parentRole: string, seen: Set<Node>) => Item[]} */
const recordedItemsOf = (node, parentRole, seen) => {
  // The text within a text box is not its value.
  if (node instanceof Text)
    return parentRole === 'textbox' || (node.parentElement && !drawsOwnText(node.parentElement))
      ? []
      : [node.data];
  if (!(node instanceof Element) || seen.has(node) || isHiddenFromRoles(node)) return [];
  // These have no box while their list is closed, or their image is missing.
  if (is(node, 'optgroup, area') && !node.checkVisibility()) return [];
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

  const hasValue = is(
    node,
    'textarea, input:not([type=checkbox i], [type=radio i], [type=file i])',
  );
  const children = tidy(hasValue ? [/** @type {HTMLInputElement} */ (node).value] : content);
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

/** @param {{ query: import('./locate.js').Query | null }} options */
export function ariaTree({ query }) {
  const root = query ? locate(query) : (document.body ?? document.documentElement);
  return root ? linesOf(tidy(recordedItemsOf(root, '', new Set())), 0) : [];
}
