// The calls with which `cargo mendwright mcp` shows a page to a coding agent, and finds the element
// that the agent has chosen. Only that command's browser gets the files of this folder.
//
// To pin an element is to keep it under a number, by which a locator can refer to it. An element's
// identity is described in `identity.js`.

import { outlineNameOf, outlineOf } from '../aria/outline.js';
import { isField } from '../dom/controls.js';
import { normalise } from '../dom/text.js';
import { descendantsOf, matchesSelector, renderedParentOf } from '../dom/tree.js';
import { CALLS } from '../entry.js';
import { pins, setPin } from '../locators/locate.js';
import { pathLocatorOf, suggestFrameLocator, suggestLocators } from '../pointing/suggest.js';
import { maskedElements } from '../read/privacy.js';
import { Obstacle } from '../runtime/obstacle.js';
import { newLocatorWordsReader } from './absence.js';
import { CLICKABLE_ROLE, newIdentityReader, shortHashOf } from './identity.js';
import { countOfInputEvents } from './inputs.js';
import { noteOutlineOfNumbers } from './running-numbers.js';

/**
 * A line of the outline. `place` is the identity together with the page's address, the heading
 * above the element and the element's text. A new node in the same place is the same element.
 * @typedef {import('../aria/outline.js').OutlineLine & { element?: Element, identity?: string,
 *   isControl?: boolean, nearbyWords?: string, place?: string }} IdentifiedLine
 */

/** @type {WeakMap<Element, number>} */
const pinsOfOutlined = new WeakMap();

/**
 * The lines of the last outline that Rust has asked for.
 * @type {IdentifiedLine[]}
 */
let lastAgentLines = [];

/** @param {Element | null} element */
const showsHandCursor = element => !!element && getComputedStyle(element).cursor === 'pointer';

/** @param {Element} element */
function roleOfPlainControl(element) {
  if (
    isField(element) ||
    matchesSelector(element, '[contenteditable]:not([contenteditable=false])')
  )
    return 'field';
  const isClickable =
    matchesSelector(element, 'summary, [onclick], [draggable=true], [tabindex="0"]') ||
    (showsHandCursor(element) && !showsHandCursor(renderedParentOf(element)));
  return isClickable && !matchesSelector(element, 'label, body') ? CLICKABLE_ROLE : '';
}

const masksForAgent = () => new Map(maskedElements().map(element => [element, '[masked]']));

/** @returns {IdentifiedLine[]} */
function identifiedLines() {
  const identityOf = newIdentityReader();
  /** @type {IdentifiedLine[]} */
  const lines = outlineOf(document.body ?? document.documentElement, masksForAgent(), {
    roleOfPlain: roleOfPlainControl,
    propertiesOf: (element, role, name) => ({ element, ...identityOf(element, role, name) }),
  });
  const address = shortHashOf(location.href);
  let heading = '';
  for (const line of lines) {
    if (/^(heading|dialog|alertdialog)$/.test(line.role)) heading = line.name;
    // The value of a field and the text of a live region are what changes about the same element.
    const isContentFree = line.isControl || /^(status|alert)$/.test(line.role);
    const content = isContentFree ? line.url : [line.name, line.text];
    line.place = shortHashOf([line.identity, address, heading, content]);
  }
  return lines;
}

/** Returns the texts and the values within the elements that the user has masked. */
const textsOfMasked = () =>
  maskedElements()
    .flatMap(element => [element, ...descendantsOf(element)])
    .flatMap(element =>
      isField(element)
        ? [element.value]
        : Array.from(element.childNodes, node => (node instanceof Text ? node.data : '')),
    )
    .map(normalise);

/**
 * Returns the document's outline. Each element is pinned, from `firstPin` on if it is new.
 * @param {{ firstPin: number }} options
 */
function outlineForAgent({ firstPin }) {
  let nextPin = firstPin;
  lastAgentLines = identifiedLines();
  noteOutlineOfNumbers();
  const locatorWordsOf = newLocatorWordsReader();
  const lines = lastAgentLines.map(({ element, ...line }) => {
    if (!element) return line;
    const pin = pinsOfOutlined.get(element) ?? nextPin++;
    pinsOfOutlined.set(element, pin);
    setPin(pin, element);
    return { ...line, ...locatorWordsOf({ ...line, element }), pin };
  });
  const values = descendantsOf(document).flatMap(it => (isField(it) ? [it.value] : []));
  const hasMasked = maskedElements().length > 0;
  return { lines, nextPin, title: document.title, hasMasked, maskedTexts: textsOfMasked(), values };
}

/**
 * Returns the node that stands for the element of an earlier outline now, if any.
 * @param {IdentifiedLine} line
 * @param {boolean} wasAlone Whether no other element had the same place.
 * @param {boolean} hasHadInput Whether the step has begun its input, which may change the words
 *   around the element.
 */
function currentNodeOf({ element, role, identity, place, nearbyWords }, wasAlone, hasHadInput) {
  const isInSameCard = (/** @type {{ nearbyWords?: string }} */ now) =>
    hasHadInput || now.nearbyWords === nearbyWords;
  if (element?.isConnected) {
    const now = newIdentityReader()(element, role, outlineNameOf(element, masksForAgent()));
    if (now.identity === identity) return isInSameCard(now) ? element : undefined;
  }
  const successors = wasAlone ? identifiedLines().filter(line => line.place === place) : [];
  return successors.length === 1 && isInSameCard(successors[0]) ? successors[0].element : undefined;
}

/**
 * Makes `followingPin` stand for the element that the last outline has pinned as `pin`, even if the
 * page is drawn again while a step waits. Returns locators for the element as Rust code, best
 * first.
 * @param {{ pin: number, followingPin: number, mayUseText: boolean, isFrame: boolean }} options
 */
function followElement({ pin, followingPin, mayUseText, isFrame }) {
  const line = lastAgentLines.find(it => it.element && pinsOfOutlined.get(it.element) === pin);
  if (!line) throw new Obstacle('missing');
  const wasAlone = lastAgentLines.filter(other => other.place === line.place).length === 1;
  /** @type {{ node: Element | undefined } | undefined} */
  let current;
  const inputCount = countOfInputEvents();
  // A search asks once for every element of the page, so the answer is kept until it has ended.
  const deref = () => {
    if (!current) queueMicrotask(() => (current = undefined));
    current ??= { node: currentNodeOf(line, wasAlone, countOfInputEvents() !== inputCount) };
    return current.node;
  };
  pins.set(followingPin, { deref });
  const element = deref();
  if (!element) throw new Obstacle('missing');
  if (isFrame) return [suggestFrameLocator(element)];
  return [...suggestLocators(element, { mayUseText, count: 3 }), pathLocatorOf(element)];
}

Object.assign(CALLS, {
  outlineForAgent,
  followElement,
});
