// Finds the parts of the page that must be hidden from an AI model or painted over in a screenshot:
// passwords, elements that the user has masked, and text that may hold a secret. Rust knows the
// secrets, and searches the texts that this file returns.
import { isCheckboxOrRadio, isField } from '../dom/controls.js';
import { framePointToParent, hasUnknownTransform, isFrame } from '../dom/frame-geometry.js';
import { isContentElement } from '../dom/text.js';
import {
  closestRendered,
  descendantsOf,
  matchesSelector,
  renderedChildrenOf,
} from '../dom/tree.js';
import { boxesOf } from '../dom/visibility.js';
import { locateAll } from '../locators/locate.js';

const PASSWORDS =
  'input:is([type=password i], [autocomplete*=password i], [autocomplete=one-time-code i])';
/**
 * The attributes whose text is sent to a model, whether or not it is drawn. They are searched for
 * secrets only if the screenshot is for a model.
 */
const TEXT_ATTRIBUTES = ['alt', 'aria-label', 'placeholder', 'title'];

/**
 * For an element with more text than this, only its own text nodes are returned to be searched for
 * secrets. Its children's text is still returned with those children. A form field's text is always
 * returned whole.
 */
const LONGEST_JOINED_TEXT = 2000;

/**
 * The elements that are masked, each with all its descendants.
 * @type {Set<Element>}
 */
let masked = new Set();

/**
 * The elements of the latest `listTextsAndFrames`, which Rust refers to by index.
 * @type {Element[]}
 */
let listedElements = [];

/**
 * The frames of the latest `listTextsAndFrames`, which Rust refers to by index.
 * @type {Element[]}
 */
let listedFrames = [];

/** @param {Element} element */
export const isMasked = element =>
  masked.size > 0 && closestRendered(element, outer => masked.has(outer)) !== null;

/**
 * Whether the element must be hidden from a model: it is a password field, or is masked.
 * @param {Element} element
 */
const isPrivate = element => matchesSelector(element, PASSWORDS) || isMasked(element);

export const maskedElements = () => [...masked];

export const clearMasks = () => void (masked = new Set());

/**
 * Masks every match of a locator, until `clearMasks` is called.
 * @param {{ query: import('../locators/locate.js').Query }} options
 */
export const addMasks = ({ query }) => locateAll(query).forEach(element => masked.add(element));

/** @param {DOMRect} box */
const isOnScreen = box =>
  box.right > 0 && box.bottom > 0 && box.left < innerWidth && box.top < innerHeight;

/**
 * Returns the edges of the boxes where an element and its own text are drawn. The text's boxes are
 * included because the text may overflow the element.
 * @type {(element: Element, includesOffScreen: boolean) => number[][]}
 */
const placesOf = (element, includesOffScreen) =>
  [element, ...renderedChildrenOf(element).filter(child => child instanceof Text)]
    .flatMap(boxesOf)
    .filter(box => includesOffScreen || isOnScreen(box))
    .map(box => [box.left, box.top, box.right, box.bottom]);

/**
 * Returns the element's text and the values of its fields, without descendants that are password
 * fields or masked. `known` must already hold the result for each child.
 * @type {(element: Element, known: Map<Element, string>) => string}
 */
const drawnText = (element, known) => {
  if (isField(element) && !(element instanceof HTMLSelectElement))
    return isCheckboxOrRadio(element) ? '' : element.value;
  /** @param {Node} child */
  const part = child =>
    child instanceof Text
      ? child.data
      : child instanceof Element && !isPrivate(child)
        ? (known.get(child) ?? '')
        : '';
  return isContentElement(element) ? renderedChildrenOf(element).map(part).join('') : '';
};

/**
 * Returns the texts that the element's styles draw before and after it.
 * @param {Element} element
 */
const generatedTextsOf = element =>
  ['::before', '::after']
    .map(part => getComputedStyle(element, part).content)
    .filter(content => content.includes('"'));

/**
 * Returns `parts`, which has each element's texts, its boxes and whether it must be hidden from a
 * model (always false unless `isForModel`), and `frames`, which has the position of each drawn
 * frame.
 * @param {boolean} isForModel Whether the screenshot is for an AI model. If so, boxes outside the
 *   viewport are left out, and texts that are not drawn, such as `aria-label`, are included,
 *   because the model is sent those too. If not, all boxes are included, because the screenshot may
 *   be of the whole page.
 */
export function listTextsAndFrames(isForModel) {
  const all = (listedElements = descendantsOf(document));
  /** @type {Map<Element, string>} */
  const texts = new Map();
  for (const element of all.toReversed()) texts.set(element, drawnText(element, texts));
  const indexOf = new Map(all.map((element, index) => [element, index]));
  const parts = all.map(element => {
    const children = renderedChildrenOf(element);
    const own = children.map(child => (child instanceof Text ? child.data : ' ')).join('');
    const whole = texts.get(element) ?? '';
    const attributeTexts =
      !isForModel || matchesSelector(element, PASSWORDS)
        ? []
        : TEXT_ATTRIBUTES.flatMap(name => element.getAttribute(name) ?? []);
    const text = !isField(element) && whole.length > LONGEST_JOINED_TEXT ? own : whole;
    const isDrawnAsDots = !isForModel && matchesSelector(element, 'input[type=password i]');
    const isShown = isContentElement(element) && !isDrawnAsDots;
    return {
      texts: [isShown ? text : '', ...attributeTexts, ...generatedTextsOf(element)].filter(text =>
        text.trim(),
      ),
      isPrivate: isForModel && isPrivate(element),
      places: placesOf(element, !isForModel),
      // The options of a closed `<select>` have no boxes, so the field is painted over as a whole.
      children:
        element instanceof HTMLSelectElement
          ? []
          : children.flatMap(child => (child instanceof Element && indexOf.get(child)) || []),
    };
  });
  listedFrames = all.filter(
    element =>
      (isFrame(element) || matchesSelector(element, 'embed, object')) &&
      placesOf(element, !isForModel).length,
  );
  const frames = listedFrames.map(frame => {
    const [origin, right, below] = [
      [0, 0],
      [1, 0],
      [0, 1],
    ].map(([x, y]) => framePointToParent(frame, { x, y }));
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

/**
 * Returns a frame of the latest `listTextsAndFrames`.
 * @param {number} index
 */
export const listedFrame = index => listedFrames[index];

/**
 * Masks the child elements of the elements at these indices of the latest `listTextsAndFrames`.
 * Rust passes the elements that are private or hold a secret, and a secret may be spread over
 * several children. Children that are or contain controls stay unmasked.
 * @param {number[]} holders
 */
export function maskTextWithin(holders) {
  const controls = 'a, button, input, select, textarea';
  for (const child of holders.flatMap(index => renderedChildrenOf(listedElements[index]))) {
    if (child instanceof Element && !matchesSelector(child, `${controls}, :has(${controls})`))
      masked.add(child);
  }
}
