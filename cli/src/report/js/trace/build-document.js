// Draws a DOM snapshot, which is a copy of a page, in a frame of the report.
//
// The frame's sandbox forbids scripts, and the frame inherits the report's content security policy,
// which forbids all requests. The document is built node by node, so no text of the page is ever
// parsed as HTML. What could send a request is also left out here, since a trace may be untrusted.

import { loadResource, urlOfResource } from './dom-data.js';
import { baseRules, loadSheet, STATE_ATTRIBUTE, withResources } from './styles.js';

/** @typedef {import('./dom-data.js').SnapshotNode} SnapshotNode */
/** @typedef {import('./dom-data.js').DocumentCopy} DocumentCopy */
/** @typedef {import('./dom-data.js').Snapshot} Snapshot */

/**
 * @typedef {object} DrawnDocument
 * @property {DocumentCopy} copy
 * @property {Document} document
 * @property {HTMLIFrameElement} frame The frame that shows the document.
 * @property {DrawnDocument | undefined} parent
 * @property {Node[]} nodes The node that was made of each node of the copy.
 * @property {DrawnDocument[]} frames
 */

const HTML_NAMESPACE = 'http://www.w3.org/1999/xhtml';
const NO_IMAGE = 'data:,';

/** The attributes that would run code, load something or take the focus. */
const UNSAFE_ATTRIBUTE =
  /^(on[a-z]+|srcdoc|srcset|imagesrcset|sizes|poster|background|data|ping|autofocus|autoplay|loading|http-equiv|sandbox|nonce)$/i;

/** @type {(node: SnapshotNode, name: string) => boolean} */
const isSafeAttribute = ({ tag = '', namespace }, name) => {
  // The address of a link, an image or a frame stays, since locators use it. It is never loaded.
  if (name === 'src') return !namespace && (tag === 'img' || tag === 'iframe');
  if (/(^|:)href$/.test(name))
    return (
      tag === 'a' ||
      tag === 'area' ||
      (Boolean(namespace) && !/^(use|image|feImage|script)$/.test(tag))
    );
  return !UNSAFE_ATTRIBUTE.test(name) && !(tag === 'link' && name === 'rel');
};

/**
 * Runs a change of the DOM that the browser may refuse, such as setting an attribute with a name
 * that only its parser accepts.
 * @param {() => void} change
 */
function tryChange(change) {
  try {
    change();
  } catch {
    // The rest of the page is still drawn.
  }
}

/** @type {(document: Document, node: SnapshotNode) => Element} */
const createElement = (document, node) => {
  const { namespace = HTML_NAMESPACE, attributes = [], states, styles } = node;
  // A `<frame>` has no sandbox of its own, and a loaded style sheet is drawn from its text.
  const tag = node.tag === 'link' && styles ? 'style' : node.tag === 'frame' ? 'iframe' : node.tag;
  /** @type {Element} */
  let element = document.createElement('span');
  tryChange(() => void (element = document.createElementNS(namespace, tag ?? '')));
  if (tag === 'img') element.setAttribute('srcset', NO_IMAGE);
  if (tag === 'iframe') element.setAttribute('sandbox', 'allow-same-origin');
  for (const [name, value] of attributes.filter(([name]) =>
    isSafeAttribute(node, name.toLowerCase()),
  ))
    tryChange(() => element.setAttribute(name, value.includes('url("resource:') ? '' : value));
  // `srcdoc` takes the place of `src`.
  if (tag === 'iframe' && element.hasAttribute('src')) element.setAttribute('srcdoc', '');
  if (states) element.setAttribute(STATE_ATTRIBUTE, states.join(' '));
  return element;
};

/** @type {(element: Element, properties: Record<string, string>) => void} */
const forceStyle = (element, properties) => {
  for (const [name, value] of Object.entries(properties))
    /** @type {HTMLElement} */ (element).style?.setProperty(name, value, 'important');
};

/**
 * Makes an element show an image at a fixed size. A canvas draws nothing by itself in a frame that
 * forbids scripts.
 * @type {(element: Element, url: string, size: number[]) => void}
 */
const showAsImage = (element, url, [width, height]) =>
  forceStyle(element, { content: `url("${url}")`, width: `${width}px`, height: `${height}px` });

/**
 * Removes from an icon all that could run code or load something.
 * @param {Element | null} icon
 */
function withoutLoadingParts(icon) {
  for (const part of icon ? [icon, ...Array.from(icon.querySelectorAll('*'))] : []) {
    if (!(part instanceof SVGElement) || /^(script|foreignObject)$/.test(part.localName)) {
      if (part === icon) return null;
      part.remove();
    }
    for (const { name, value } of Array.from(part.attributes))
      if (UNSAFE_ATTRIBUTE.test(name) || (/href$/i.test(name) && !value.startsWith('#')))
        part.removeAttribute(name);
  }
  return icon;
}

/** @type {(element: Element, node: SnapshotNode) => Promise<void>} */
const loadImage = async (element, { tag, image = '', size }) => {
  const resource = image.startsWith('resource:') ? await loadResource(image) : undefined;
  const fragment = image.includes('#') ? image.slice(image.indexOf('#')) : '';
  const url = resource
    ? urlOfResource(resource) + fragment
    : /^(data:|#)/.test(image)
      ? image
      : NO_IMAGE;
  if (tag === 'use' && resource?.text) {
    // A `<use>` cannot refer to a `data:` URL, so the icon is put into the element itself.
    const icons = new DOMParser().parseFromString(resource.text, 'image/svg+xml');
    element.append(withoutLoadingParts(icons.getElementById(fragment.slice(1))) ?? '');
    element.setAttribute('href', fragment);
  } else if (tag === 'img') {
    const picture = /** @type {HTMLImageElement} */ (element);
    const srcset = url.replace(/\s/g, encodeURIComponent);
    picture.srcset = srcset;
    await picture.decode().catch(() => {});
    // The page may have chosen an image that has several pixels for each pixel of the screen.
    const density = size?.[0] ? picture.naturalWidth / size[0] : 1;
    if (density && density !== 1) {
      picture.srcset = `${srcset} ${density}x`;
      await picture.decode().catch(() => {});
    }
  } else {
    element.setAttribute(tag === 'input' ? 'src' : 'href', url);
  }
};

/**
 * Gives an element what it needs from the resources.
 * @type {(element: Element, node: SnapshotNode, sheets: string[]) => Promise<void>}
 */
const loadResourcesOf = async (element, node, sheets) => {
  const style = node.attributes?.find(([name]) => name === 'style')?.[1];
  if (style?.includes('url("resource:')) element.setAttribute('style', await withResources(style));
  if (node.animated) forceStyle(element, node.animated);
  if (node.pixels?.startsWith('data:image/png')) showAsImage(element, node.pixels, node.size ?? []);
  if (node.image !== undefined) await loadImage(element, node);
  const css = node.styles?.map(index => sheets[index]).join('');
  if (!css) return;
  element.textContent = css;
  if (css.includes('@import'))
    await new Promise(resolve =>
      ['load', 'error'].forEach(type => element.addEventListener(type, resolve)),
    );
};

/** @type {(element: any, node: SnapshotNode) => void} */
const restoreState = (element, { tag, value, checked, states }) => {
  if (value !== undefined) element.value = value;
  if (tag === 'option') element.selected = checked;
  else if (checked !== undefined)
    Object.assign(element, { checked: checked === true, indeterminate: checked === 'mixed' });
  if (states?.includes('popover-open')) element.showPopover();
  if (states?.includes('modal')) {
    element.removeAttribute('open');
    element.showModal();
    element.ownerDocument.activeElement?.blur();
  }
};

/**
 * Returns a frame's document, empty and in the mode of the copy.
 * @type {(frame: HTMLIFrameElement, copy: DocumentCopy) => Promise<Document>}
 */
const emptyDocumentIn = async (frame, { view }) => {
  if (frame.hasAttribute('srcdoc') && frame.contentDocument?.URL !== 'about:srcdoc')
    await new Promise(resolve => frame.addEventListener('load', resolve, { once: true }));
  const document = /** @type {Document} */ (frame.contentDocument);
  document.open();
  document.write(view.isQuirks ? '' : '<!doctype html>');
  document.close();
  document.documentElement?.remove();
  return document;
};

/**
 * Builds the nodes of a copy, and returns them in order. The first one is not yet in the document.
 * @type {(document: Document, copies: SnapshotNode[]) => Node[]}
 */
const createNodes = (document, copies) => {
  /** @type {any[]} */
  const ancestors = [];
  return copies.map(copy => {
    const parent = ancestors[copy.depth - 1];
    if (copy.tag === '#shadow')
      return (ancestors[copy.depth] = parent.attachShadow({ mode: 'open' }));
    const node = copy.tag
      ? createElement(document, copy)
      : document.createTextNode(copy.text ?? '');
    if (parent) Node.prototype.appendChild.call(parent, node);
    return (ancestors[copy.depth] = node);
  });
};

/**
 * Draws one document of a snapshot, with the documents of its frames.
 * @param {HTMLIFrameElement} frame
 * @param {DocumentCopy} copy
 * @param {Snapshot} snapshot
 * @param {DrawnDocument} [parent]
 * @returns {Promise<DrawnDocument>}
 */
export async function drawDocument(frame, copy, snapshot, parent) {
  const document = await emptyDocumentIn(frame, copy);
  const window = /** @type {Window & typeof globalThis} */ (document.defaultView);
  const sheets = await Promise.all(copy.sheets.map(loadSheet));
  const copies = copy.chunks.flatMap(id => snapshot.chunks.get(id) ?? []);
  const nodes = createNodes(document, copies);
  if (nodes.length) document.append(nodes[0]);
  const pairs = copies.map(
    (node, index) => /** @type {const} */ ([/** @type {any} */ (nodes[index]), node]),
  );
  const elements = pairs.filter(([, { tag }]) => tag && tag !== '#shadow');
  const roots = pairs.filter(([, { tag }]) => tag === '#shadow');

  const adopted = [...sheets, baseRules(snapshot.has_scroll_bars)].map(css => {
    /** @type {CSSStyleSheet | undefined} */
    let sheet;
    // A sheet is parsed only if something adopts it, and then only once.
    return () => {
      if (!sheet) {
        sheet = new window.CSSStyleSheet();
        sheet.replaceSync(css);
      }
      return sheet;
    };
  });
  /** @type {(indexes: number[]) => CSSStyleSheet[]} */
  const adoptedAt = indexes => [sheets.length, ...indexes].map(index => adopted[index]());
  document.adoptedStyleSheets = adoptedAt(copy.view.adopted);
  for (const [root, { styles }] of roots) root.adoptedStyleSheets = adoptedAt(styles ?? []);
  await Promise.all(elements.map(([element, node]) => loadResourcesOf(element, node, sheets)));
  for (const [element, node] of elements) tryChange(() => restoreState(element, node));
  for (const animation of [document, ...roots.map(([root]) => root)].flatMap(root =>
    root.getAnimations(),
  )) {
    animation.pause();
    tryChange(() => animation.finish());
  }
  // Fonts begin to load when the page is laid out.
  document.documentElement?.getBoundingClientRect();
  await document.fonts.ready;
  for (const [element, { scroll }] of elements) if (scroll) element.scrollTo(...scroll);
  window.scrollTo(copy.view.scroll[0], copy.view.scroll[1]);

  /** @type {DrawnDocument} */
  const drawn = { copy, document, frame, parent, nodes, frames: [] };
  // A damaged trace may name any node as a frame.
  const frames = copy.frames.filter(inner => nodes[inner.node]?.nodeName === 'IFRAME');
  drawn.frames = await Promise.all(
    frames.map(inner =>
      drawDocument(
        /** @type {HTMLIFrameElement} */ (nodes[inner.node]),
        inner.document,
        snapshot,
        drawn,
      ),
    ),
  );
  if (snapshot.screenshot) {
    for (const [element, node] of elements.filter(([, it]) => it.isOnlyInScreenshot))
      await cutFromScreenshot(element, node, drawn, snapshot);
  }
  return drawn;
}

/**
 * Returns an element's box in the viewport of the snapshot's main document.
 * @type {(element: Element, drawn: DrawnDocument) => DOMRect}
 */
export const boxInPage = (element, drawn) => {
  const box = Element.prototype.getBoundingClientRect.call(element);
  const [left, top] = cornerOf(drawn);
  return new DOMRect(box.x + left, box.y + top, box.width, box.height);
};

/**
 * Returns where a document's viewport begins in that of the snapshot's main document.
 * @type {(drawn: DrawnDocument) => number[]}
 */
export const cornerOf = ({ frame, parent }) => {
  if (!parent) return [0, 0];
  const { x, y } = boxInPage(frame, parent);
  const { paddingLeft, paddingTop } = getComputedStyle(frame);
  return [
    x + frame.clientLeft + parseFloat(paddingLeft),
    y + frame.clientTop + parseFloat(paddingTop),
  ];
};

/**
 * Makes an element, such as a video, show its part of the screenshot.
 * @type {(element: Element, node: SnapshotNode, drawn: DrawnDocument, snapshot: Snapshot) => Promise<void>}
 */
const cutFromScreenshot = async (element, { size = [] }, drawn, snapshot) => {
  const screenshot = new Image();
  screenshot.src = urlOfResource(await loadResource(`resource:${snapshot.screenshot}`));
  await screenshot.decode();
  const part = document.createElement('canvas');
  showAsImage(element, part.toDataURL(), size);
  const { x, y, width, height } = boxInPage(element, drawn);
  const scale = screenshot.naturalWidth / snapshot.document.view.size[0];
  Object.assign(part, { width: Math.max(1, width * scale), height: Math.max(1, height * scale) });
  part.getContext('2d')?.drawImage(screenshot, Math.round(-x * scale), Math.round(-y * scale));
  showAsImage(element, part.toDataURL(), size);
};
