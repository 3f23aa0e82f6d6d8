// Tells a control that has changed because the mouse came to it, such as "Following" that turns
// into "Unfollow", from one that has come to stand for something else.
import { domVersion } from './changes.js';
import { closestRendered, parentOf, renders, shadowRoots } from './tree.js';

/**
 * @type {{ control: Element, domVersionAtAim: number, state: 'aimed' | 'hovered' | 'disturbed' } | undefined}
 */
let hover;

/**
 * Whether a change may have given the control another meaning. The control itself may change freely.
 * Around it, even a class may be what the locator went by, so only a tooltip may appear: in a child
 * of the body that does not hold the control.
 * @type {(control: Element, record: MutationRecord) => boolean}
 */
const changesSurroundings = (control, { target, type, attributeName, removedNodes }) => {
  const node = target instanceof ShadowRoot ? target.host : target;
  const element = node instanceof Element ? node : parentOf(node);
  if (renders(control, element)) return false;
  const childOfBody = closestRendered(control, it => parentOf(it) === document.body);
  if (childOfBody && renders(childOfBody, element)) return true;
  if (type !== 'attributes') return type === 'characterData' || removedNodes.length > 0;
  const isAncestor = element !== null && renders(element, control);
  return isAncestor || (attributeName !== 'class' && attributeName !== 'style');
};

const changesSinceHover = new MutationObserver(records => {
  const control = hover?.control;
  if (control && records.some(record => changesSurroundings(control, record))) endHoverAllowance();
});

/** @param {Element} control */
export function expectHoverOn(control) {
  changesSinceHover.disconnect();
  hover = { control, domVersionAtAim: domVersion(), state: 'aimed' };
}

/**
 * The mouse has come to an element. The page's own listeners have not run yet, but `:hover` has
 * already restyled it.
 * @param {() => boolean} isStillTarget Whether the locator finds what the mouse is on.
 */
export function noteHover(isStillTarget) {
  if (hover?.state !== 'aimed') return;
  if (domVersion() !== hover.domVersionAtAim && !isStillTarget()) return;
  hover.state = 'hovered';
  const everything = { subtree: true, childList: true, attributes: true, characterData: true };
  for (const root of [document, ...shadowRoots()]) changesSinceHover.observe(root, everything);
}

/** From here on, the control is clicked only if the locator still finds it. */
export function endHoverAllowance() {
  if (hover?.state === 'hovered') hover.state = 'disturbed';
  changesSinceHover.disconnect();
}

/** Whether the hover, and nothing else, may have changed the control since it was aimed at. */
export const isChangedOnlyByHover = () => hover?.state === 'hovered';
