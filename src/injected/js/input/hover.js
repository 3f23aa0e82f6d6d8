// Decides whether a control has changed only because the mouse moved onto it, such as "Following"
// turning into "Unfollow". The click may then go ahead although the locator has stopped matching.
// If anything else has changed, the control may stand for something else, and our event listener in
// `guard.js` blocks the click.
import { closestRendered, containsRendered, parentOf, shadowRoots } from '../dom/tree.js';
import { domVersion } from '../settle/dom-changes.js';

/**
 * The control that the mouse is being moved to. `state` is `aimed` until the mouse arrives, then
 * `hovered`, and `disturbed` once something other than the hover may have changed the control.
 * @type {{ control: Element, domVersionAtAim: number, state: 'aimed' | 'hovered' | 'disturbed' } | undefined}
 */
let hover;

/**
 * Whether a DOM mutation may have given the control another meaning. The control itself may change
 * freely. Around it, even a class may be what the locator matched on, so no change is allowed in
 * the child of the body that contains the control. Elsewhere, only what a tooltip does to appear is
 * allowed: nodes may be added, and `class` or `style` may change on an element that is not an
 * ancestor of the control.
 * @type {(control: Element, record: MutationRecord) => boolean}
 */
const changesSurroundings = (control, { target, type, attributeName, removedNodes }) => {
  const node = target instanceof ShadowRoot ? target.host : target;
  const element = node instanceof Element ? node : parentOf(node);
  if (containsRendered(control, element)) return false;
  const childOfBody = closestRendered(control, ancestor => parentOf(ancestor) === document.body);
  if (childOfBody && containsRendered(childOfBody, element)) return true;
  if (type !== 'attributes') return type === 'characterData' || removedNodes.length > 0;
  const isAncestor = element !== null && containsRendered(element, control);
  return isAncestor || (attributeName !== 'class' && attributeName !== 'style');
};

const changesSinceHover = new MutationObserver(records => {
  const control = hover?.control;
  if (control && records.some(record => changesSurroundings(control, record))) endHoverAllowance();
});

/**
 * Notes that the mouse is about to move to this control.
 * @param {Element} control
 */
export function expectHoverOn(control) {
  changesSinceHover.disconnect();
  hover = { control, domVersionAtAim: domVersion(), state: 'aimed' };
}

/**
 * Notes that the mouse has reached the control, and starts to watch for other changes. The page's
 * own listeners have not run yet, but `:hover` styles already apply. Does nothing unless the state
 * is `aimed`. Also does nothing if the DOM has changed since `expectHoverOn` and `isStillTarget`
 * returns false, because the hover cannot have caused that change.
 * @param {() => boolean} isStillTarget Whether the locator still finds the element under the mouse.
 */
export function noteHover(isStillTarget) {
  if (hover?.state !== 'aimed') return;
  if (domVersion() !== hover.domVersionAtAim && !isStillTarget()) return;
  hover.state = 'hovered';
  const everything = { subtree: true, childList: true, attributes: true, characterData: true };
  for (const root of [document, ...shadowRoots()]) changesSinceHover.observe(root, everything);
}

/**
 * Stops allowing for hover changes: the control is then clicked only if the locator still finds it.
 * Has no effect while the state is still `aimed`.
 */
export function endHoverAllowance() {
  if (hover?.state === 'hovered') hover.state = 'disturbed';
  changesSinceHover.disconnect();
}

/** Whether the hover, and nothing else, may have changed the control since the action chose it. */
export const isChangedOnlyByHover = () => hover?.state === 'hovered';
