// Tells a control that has changed because the mouse came to it, such as "Following" that turns
// into "Unfollow", from one that has come to stand for something else.
import { domVersion } from './changes.js';
import { renders } from './tree.js';

/**
 * @type {{ control: Element, domVersionAtAim: number, state: 'aimed' | 'hovered' | 'disturbed' } | undefined}
 */
let hover;

/**
 * A hover may restyle what is around the control, and add to it, as a tooltip does.
 * @param {MutationRecord} record
 */
function rewritesSurroundings({ target, type, attributeName, removedNodes }) {
  const element = target instanceof Element ? target : target.parentElement;
  if (hover && renders(hover.control, element)) return false;
  if (type === 'attributes') return attributeName !== 'class' && attributeName !== 'style';
  return type === 'characterData' || removedNodes.length > 0;
}

const changesSinceHover = new MutationObserver(records => {
  if (records.some(rewritesSurroundings)) distrustHover();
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
  for (const root of [document, hover.control.getRootNode()])
    changesSinceHover.observe(root, everything);
}

/** From here on, a change to the control is not put down to the hover. */
export function distrustHover() {
  if (hover?.state === 'hovered') hover.state = 'disturbed';
  changesSinceHover.disconnect();
}

/** Whether the hover, and nothing else, may have changed the control since it was aimed at. */
export const isChangedOnlyByHover = () => hover?.state === 'hovered';
