// Finds what a model must not see: passwords, what the user masks, and any text that may hold a secret.
import { locateAll } from './locate.js';
import { hasUnknownTransform, isFrame, outsideOf } from './frames.js';
import { boxesOf, isField, isTickBox } from './states.js';
import { holdsContent } from './text.js';
import { closestRendered, descendantsOf, is, renderedChildrenOf } from './tree.js';

const PASSWORDS =
  'input:is([type=password i], [autocomplete*=password i], [autocomplete=one-time-code i])';
const SPOKEN = ['alt', 'aria-label', 'placeholder', 'title'];

/** Text that is spread over more than this is searched piece by piece. */
const LONGEST_RUN = 2000;

/** @type {Set<Element>} */
let masked = new Set();

/** @type {Element[]} */
let drawn = [];

/** @type {Element[]} */
let shownFrames = [];

/** @param {Element} element */
export const isMasked = element =>
  masked.size > 0 && closestRendered(element, outer => masked.has(outer)) !== null;

/** @param {Element} element */
const isPrivate = element => is(element, PASSWORDS) || isMasked(element);

export const clearMasks = () => void (masked = new Set());

/** @param {{ query: import('./locate.js').Query }} options */
export const addMasks = ({ query }) => locateAll(query).forEach(element => masked.add(element));

/** @param {DOMRect} box */
const isOnScreen = box =>
  box.right > 0 && box.bottom > 0 && box.left < innerWidth && box.top < innerHeight;

/**
 * Where an element and its own text are drawn, which may be beyond its box.
 * @type {(element: Element, includesOffScreen: boolean) => number[][]}
 */
const placesOf = (element, includesOffScreen) =>
  [element, ...renderedChildrenOf(element).filter(child => child instanceof Text)]
    .flatMap(boxesOf)
    .filter(box => includesOffScreen || isOnScreen(box))
    .map(box => [box.left, box.top, box.right, box.bottom]);

/** Its text and the values of its fields, as they are drawn. @type {(element: Element, known: Map<Element, string>) => string} */
const drawnText = (element, known) => {
  if (isField(element) && !(element instanceof HTMLSelectElement))
    return isTickBox(element) ? '' : element.value;
  /** @param {Node} child */
  const part = child =>
    child instanceof Text
      ? child.data
      : child instanceof Element && !isPrivate(child)
        ? (known.get(child) ?? '')
        : '';
  return holdsContent(element) ? renderedChildrenOf(element).map(part).join('') : '';
};

/**
 * Each element that is private or has text, and each frame. A model sees only the viewport, but is
 * also told of texts that are not drawn. Any other screenshot may be of the whole page.
 * @param {boolean} isForModel
 */
export function drawnParts(isForModel) {
  const all = (drawn = descendantsOf(document));
  /** @type {Map<Element, string>} */
  const texts = new Map();
  for (const element of all.toReversed()) texts.set(element, drawnText(element, texts));
  const indexOf = new Map(all.map((element, index) => [element, index]));
  const parts = all.map(element => {
    const children = renderedChildrenOf(element);
    const own = children.map(child => (child instanceof Text ? child.data : ' ')).join('');
    const whole = texts.get(element) ?? '';
    const spoken =
      !isForModel || is(element, PASSWORDS)
        ? []
        : SPOKEN.flatMap(name => element.getAttribute(name) ?? []);
    const text = !isField(element) && whole.length > LONGEST_RUN ? own : whole;
    const isDrawnAsDots = !isForModel && is(element, 'input[type=password i]');
    const isShown = holdsContent(element) && !isDrawnAsDots;
    return {
      texts: [isShown ? text : '', ...spoken].filter(text => text.trim()),
      isPrivate: isForModel && isPrivate(element),
      places: placesOf(element, !isForModel),
      children: children.flatMap(child => (child instanceof Element && indexOf.get(child)) || []),
    };
  });
  shownFrames = all.filter(
    element =>
      (isFrame(element) || is(element, 'embed, object')) && placesOf(element, !isForModel).length,
  );
  const frames = shownFrames.map(frame => {
    const [origin, right, below] = [
      [0, 0],
      [1, 0],
      [0, 1],
    ].map(([x, y]) => outsideOf(frame, { x, y }));
    return {
      places: placesOf(frame, !isForModel),
      origin: [origin.x, origin.y],
      axes: [right, below].map(({ x, y }) => [x - origin.x, y - origin.y]),
      hasUnknownTransform: hasUnknownTransform(frame),
      isMasked: isForModel && isMasked(frame),
    };
  });
  return { parts, frames };
}

/** @param {number} index */
export const shownFrame = index => shownFrames[index];

/** Masks the pieces that a secret may be spread over, but no control. @param {number[]} holders */
export function maskTextWithin(holders) {
  const controls = 'a, button, input, select, textarea';
  for (const child of holders.flatMap(index => renderedChildrenOf(drawn[index]))) {
    if (child instanceof Element && !is(child, `${controls}, :has(${controls})`)) masked.add(child);
  }
}
