// Lets a person choose an element with the mouse, and shows the matches of a locator that the
// person has typed. While an element is being chosen, the page gets no click.

import { forgetShadowRoots } from '../dom/tree.js';
import { locateAll } from '../locators/locate.js';
import { parseLocator } from '../pointing/parse-locator.js';
import { pointedElementAt } from '../pointing/suggest.js';
import { listenFirst } from '../runtime/host.js';
import { usageError } from '../runtime/obstacle.js';
import { assertionsAbout } from './assertions.js';
import { hoversBefore, beginHover } from './hovers.js';
import { showMarks } from './marks.js';
import { innermostTargetOf, inspector, offeredLocatorsOf, tellInspector } from './mode.js';

/** @type {Element | undefined} */
let pointedElement;
/**
 * The matches of the latest `matchLocator`.
 * @type {Element[]}
 */
let latestMatches = [];
/** Whether the press that has chosen an element is not over. Its release must not reach the page. */
let isChoosingPress = false;

const isChoosing = () => inspector.mode === 'pick' || inspector.mode === 'assert';

export function stopPointing() {
  pointedElement = undefined;
  showMarks('pointed', []);
}

listenFirst(['pointerover', 'pointermove'], event => {
  if (!isChoosing() || !event.isTrusted) return;
  const element = pointedElementAt(innermostTargetOf(event));
  if (element === pointedElement) return;
  pointedElement = element;
  forgetShadowRoots();
  if (inspector.mode === 'assert') beginHover(element);
  showMarks('pointed', [element]);
  tellInspector({ kind: 'pointed', locators: offeredLocatorsOf(element) });
});

listenFirst(['pointerout'], event => {
  if (/** @type {PointerEvent} */ (event).relatedTarget || !pointedElement) return;
  stopPointing();
  tellInspector({ kind: 'pointed', locators: [] });
});

listenFirst(
  [
    'pointerdown',
    'mousedown',
    'pointerup',
    'mouseup',
    'click',
    'auxclick',
    'dblclick',
    'contextmenu',
  ],
  event => {
    if (!event.isTrusted) return;
    if (event.type === 'pointerdown') isChoosingPress = isChoosing();
    if (!isChoosingPress) return;
    event.preventDefault();
    event.stopImmediatePropagation();
    if (event.type === 'click' || event.type === 'auxclick') isChoosingPress = false;
    if (event.type !== 'pointerdown') return;
    const element = pointedElementAt(innermostTargetOf(event));
    const [locators, hovers] = [offeredLocatorsOf(element), hoversBefore(element)];
    tellInspector({ kind: 'picked', locators, hovers, assertions: assertionsAbout(element) });
  },
);

listenFirst(['keydown'], event => {
  if (!isChoosing() || !event.isTrusted || /** @type {KeyboardEvent} */ (event).key !== 'Escape')
    return;
  event.preventDefault();
  event.stopImmediatePropagation();
  tellInspector({ kind: 'cancelled' });
});

/**
 * Looks up one segment of a locator in this document, and marks the matches if it is the last. A
 * locator has one segment for each frame that it enters, and a last one for its elements.
 * @param {{ text: string, segment: number }} options
 */
export function matchLocator({ text, segment }) {
  const segments = parseLocator(text);
  const isLast = segment === segments.length - 1;
  latestMatches = locateAll({ parts: segments[segment], aliases: [] });
  if (!isLast && latestMatches.length > 1)
    throw usageError(`${latestMatches.length} frames match, and one is needed`);
  if (isLast) {
    showMarks('match', latestMatches);
    latestMatches.at(0)?.scrollIntoView({ block: 'nearest', inline: 'nearest' });
  }
  return { count: latestMatches.length, isLast };
}

/** Returns the frame that the latest `matchLocator` has found. */
export const matchedFrame = () => latestMatches[0];
