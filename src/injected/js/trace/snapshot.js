// Makes a DOM snapshot: a copy of the document from which the report draws the page again. Besides
// the markup it has what markup does not show, such as field values, scroll positions, shadow roots
// and style sheets that scripts have made. It has no scripts, no passwords and no hidden fields.

import { capturedElement } from '../capture/capture.js';
import { describe } from '../dom/describe.js';
import { isFrame } from '../dom/frame-geometry.js';
import { childNodesOf, matchesSelector, shadowRoots, tagOf } from '../dom/tree.js';
import { getTestIdAttributes, locateAll } from '../locators/locate.js';
import { Obstacle, usageError } from '../runtime/obstacle.js';
import { fieldStateOf, isPrivateField } from './field-state.js';
import { pictureOf } from './pictures.js';
import { animatedStylesOf, sheetOf } from './styles.js';

/**
 * A text node, a shadow root (with the tag `#shadow`) or an element.
 * @typedef {object} SnapshotNode
 * @property {number} depth The number of ancestors, in which a shadow root counts.
 * @property {string} [text]
 * @property {string} [tag]
 * @property {string} [namespace] Left out for HTML.
 * @property {[string, string][]} [attributes]
 * @property {string[]} [states] The `STATES` that the element is in.
 * @property {number[]} [scroll]
 * @property {number[]} [styles] The indexes of its style sheets among those of the document.
 * @property {Record<string, string>} [animated] The present values of its animated properties.
 * @property {string} [value]
 * @property {boolean | 'mixed'} [checked] For an option, whether it is selected.
 * @property {string} [image] The URL of the image that it shows.
 * @property {string} [pixels] A `data:` URL of what it shows, if that has no URL of its own.
 * @property {boolean} [isOnlyInScreenshot] Whether only a screenshot has what it shows.
 * @property {number[]} [size] The width and height that it has with such a picture.
 */

/**
 * The facts about a document as a whole.
 * @typedef {object} SnapshotView
 * @property {number[]} size The viewport's width and height.
 * @property {number[]} scroll
 * @property {boolean} isQuirks
 * @property {boolean} isDark
 * @property {string} testIdAttribute
 * @property {number[]} adopted The indexes of its adopted style sheets.
 * @property {number[]} targets The nodes that the step's locator matches.
 * @property {number[]} candidates The node of each candidate for a heal, or -1 if that has gone.
 */

const MOST_NODES = 250_000;
const MOST_TARGETS = 50;
/** A longer `data:` URL in an attribute is cut. The image itself is copied in another way. */
const LONGEST_DATA_URL = 200;

/**
 * A chunk has at least this many nodes. It then ends at a node that its content selects, and not
 * after a fixed number, so that an added node changes only the chunks around it.
 */
const SHORTEST_CHUNK = 200;

/** The pseudo-classes whose state the report has to restore or imitate. */
const STATES = [
  'hover',
  'focus',
  'focus-visible',
  'focus-within',
  'target',
  'modal',
  'popover-open',
  'not(:defined)',
];

/** These elements are copied without their attributes and content, so that positions stay right. */
const EMPTIED_TAGS = new Set(['script', 'noscript', 'template', 'base', 'meta']);

/**
 * The frames of the latest snapshot.
 * @type {Element[]}
 */
let snapshotFrames = [];

/**
 * Returns a frame of the latest snapshot, so that Rust can copy its document too.
 * @param {number} index
 */
export const snapshotFrame = index => snapshotFrames[index];

/**
 * @param {Element} element
 * @returns {[string, string][]}
 */
function copyAttributes(element) {
  const hidesValue = isPrivateField(element);
  const { getAttribute, getAttributeNames } = Element.prototype;
  return getAttributeNames
    .call(element)
    .filter(name => !/^(on[a-z]+|srcdoc|nonce)$/.test(name) && !(hidesValue && name === 'value'))
    .map(name => {
      const value = getAttribute.call(element, name) ?? '';
      return [name, value.startsWith('data:') ? value.slice(0, LONGEST_DATA_URL) : value];
    });
}

/** Returns the `STATES` of each element that is in any. */
function statesByElement() {
  /** @type {Map<Element, string[]>} */
  const states = new Map();
  for (const root of [document, ...shadowRoots()]) {
    for (const state of STATES) {
      for (const element of root.querySelectorAll(`:${state}`))
        states.set(element, [...(states.get(element) ?? []), state]);
    }
  }
  return states;
}

/**
 * Splits the nodes into chunks, and returns the JSON of each.
 * @param {SnapshotNode[]} nodes
 */
function chunksOf(nodes) {
  const chunks = [];
  let start = 0;
  for (let end = SHORTEST_CHUNK; end < nodes.length; end++) {
    const json = JSON.stringify(nodes[end]);
    let hash = 0;
    for (let at = 0; at < json.length; at++) hash = (hash * 31 + json.charCodeAt(at)) | 0;
    if (hash % 61 === 0 || end - start >= SHORTEST_CHUNK * 5) {
      chunks.push(nodes.slice(start, end));
      start = end;
      end += SHORTEST_CHUNK;
    }
  }
  /** @type {(key: string, value: unknown) => unknown} */
  const wellFormed = (_, value) => (typeof value === 'string' ? value.toWellFormed() : value);
  return [...chunks, nodes.slice(start)].map(chunk => JSON.stringify(chunk, wellFormed));
}

/**
 * Returns the matches of a step's locator, or none if the locator is malformed.
 * @param {import('../locators/locate.js').Query | null} query
 */
function targetsOf(query) {
  try {
    return query ? locateAll(query).slice(0, MOST_TARGETS) : [];
  } catch (error) {
    if (error instanceof Obstacle) return [];
    throw error;
  }
}

/**
 * Copies the document, without the documents of its frames.
 * @param {object} options
 * @param {import('../locators/locate.js').Query | null} options.query The step's locator.
 * @param {{ nodes: number[], captureSize: number } | null} options.candidates The candidates for a
 *   heal, as indexes into the capture that healing has looked at, and that capture's length.
 */
export function snapshot({ query, candidates }) {
  /** @type {SnapshotNode[]} */
  const nodes = [];
  /** @type {Map<Node | undefined, number>} */
  const indexes = new Map();
  /** @type {Map<CSSStyleSheet, number>} */
  const sheets = new Map();
  const [states, animated] = [statesByElement(), animatedStylesOf([document, ...shadowRoots()])];
  snapshotFrames = [];

  /** @param {CSSStyleSheet[]} own */
  const sheetIndexes = own =>
    Array.from(own)
      .filter(sheet => !sheet.disabled)
      .map(sheet => sheets.get(sheet) ?? sheets.set(sheet, sheets.size).size - 1);

  /** @type {(element: Element, depth: number) => SnapshotNode} */
  const copyElement = (element, depth) => {
    const tag = tagOf(element);
    const namespace = element instanceof HTMLElement ? undefined : (element.namespaceURI ?? '');
    const isForDrawing = tag === 'meta' && matchesSelector(element, '[name=color-scheme]');
    if (EMPTIED_TAGS.has(tag) && !isForDrawing) return { depth, tag, namespace };
    const attributes = copyAttributes(element);
    const { scrollLeft, scrollTop } = element;
    const { sheet } = /** @type {HTMLStyleElement} */ (element);
    return {
      depth,
      tag,
      namespace,
      attributes: attributes.length ? attributes : undefined,
      states: states.get(element),
      scroll: scrollLeft || scrollTop ? [scrollLeft, scrollTop] : undefined,
      styles: (tag === 'style' || tag === 'link') && sheet ? sheetIndexes([sheet]) : undefined,
      animated: animated.get(element),
      ...fieldStateOf(element),
      ...pictureOf(element),
    };
  };

  // A list of nodes to visit takes the place of recursion, which a deep document would overflow.
  /** @type {[Node, number][]} */
  const pending = document.documentElement ? [[document.documentElement, 0]] : [];
  for (let next = pending.pop(); next; next = pending.pop()) {
    const [node, depth] = next;
    if (nodes.length === MOST_NODES) throw usageError(`it has over ${MOST_NODES} nodes`);
    if (node instanceof Text) {
      nodes.push({ depth, text: node.data });
      continue;
    }
    if (node instanceof ShadowRoot) {
      nodes.push({ depth, tag: '#shadow', styles: sheetIndexes(node.adoptedStyleSheets) });
    } else if (node instanceof Element) {
      indexes.set(node, nodes.push(copyElement(node, depth)) - 1);
      if (isFrame(node)) snapshotFrames.push(node);
      if (EMPTIED_TAGS.has(tagOf(node)) || ['style', 'textarea'].includes(tagOf(node))) continue;
    } else {
      continue;
    }
    const children = childNodesOf(node);
    for (let at = children.length - 1; at >= 0; at--) pending.push([children[at], depth + 1]);
    if (node instanceof Element && node.shadowRoot) pending.push([node.shadowRoot, depth + 1]);
  }

  const targets = targetsOf(query);
  /** @param {Element | undefined} element */
  const indexOf = element => indexes.get(element) ?? -1;
  /** @type {SnapshotView} */
  const view = {
    size: [innerWidth, innerHeight],
    scroll: [scrollX, scrollY],
    isQuirks: document.compatMode === 'BackCompat',
    isDark: matchMedia('(prefers-color-scheme: dark)').matches,
    testIdAttribute: getTestIdAttributes().join(),
    adopted: sheetIndexes(document.adoptedStyleSheets),
    targets: targets.map(indexOf),
    candidates:
      candidates?.nodes.map(node => indexOf(capturedElement(node, candidates.captureSize))) ?? [],
  };
  return {
    url: location.href,
    baseUrl: document.baseURI,
    view,
    sheets: [...sheets.keys()].map(sheetOf),
    chunks: chunksOf(nodes),
    frameNodes: snapshotFrames.map(indexOf),
    target: targets.length === 1 ? describe(targets[0]) : null,
    needsScreenshot: nodes.some(node => node.isOnlyInScreenshot),
  };
}
