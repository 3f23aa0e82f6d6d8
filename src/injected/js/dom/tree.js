// Helpers for walking the DOM, including open shadow roots and slots.
//
// A form's fields hide the form's properties of the same name: with `<input name="matches">`,
// `form.matches` is that field. The first helpers below avoid this for some properties, such as
// `matches` and `parentNode`, by reading them through the prototypes.

/**
 * Returns a function that reads the property `name` of a node through its prototype `owner`.
 * @type {(owner: object, name: string) => (node: Node) => any}
 */
const prototypeGetter = (owner, name) => {
  const get = /** @type {() => unknown} */ (Object.getOwnPropertyDescriptor(owner, name)?.get);
  return node => get.call(node);
};

/** @type {(node: Node) => ParentNode | null} */
export const parentNodeOf = prototypeGetter(Node.prototype, 'parentNode');
/** @type {(node: Node) => NodeListOf<ChildNode>} */
export const childNodesOf = prototypeGetter(Node.prototype, 'childNodes');
/** @type {(node: Node) => ChildNode | null} */
const firstChildOf = prototypeGetter(Node.prototype, 'firstChild');
/** @type {(node: Node) => ChildNode | null} */
const nextSiblingOf = prototypeGetter(Node.prototype, 'nextSibling');
/** @type {(element: Element) => string} */
export const textContentOf = prototypeGetter(Node.prototype, 'textContent');
/** @type {(element: Element) => string} */
export const tagOf = prototypeGetter(Element.prototype, 'localName');

const { closest: nativeClosest, matches: nativeMatches } = Element.prototype;
/** @type {(element: Element, selector: string) => boolean} */
export const matchesSelector = (element, selector) => nativeMatches.call(element, selector);
/** @type {(element: Element, selector: string) => any} */
export const closest = (element, selector) => nativeClosest.call(element, selector);

/**
 * Returns the parent element, or the host for a child of a shadow root.
 * @type {(node: Node) => Element | null}
 */
export const parentOf = node => {
  const parent = parentNodeOf(node);
  if (parent instanceof ShadowRoot) return parent.host;
  return parent instanceof Element ? parent : null;
};

/**
 * Returns the parent in the rendered tree, which for slotted content is the slot.
 * @param {Element} element
 */
export const renderedParentOf = element => element.assignedSlot ?? parentOf(element);

/**
 * Returns the children in the rendered tree: a slot's assigned nodes if it has any, a host's shadow
 * content, or else the element's own child nodes.
 * @type {(element: Element) => Node[]}
 */
export const renderedChildrenOf = element => {
  const children = element instanceof HTMLSlotElement ? element.assignedNodes() : [];
  if (children.length) return children;
  // Following siblings is several times as fast as reading a `NodeList`.
  for (let child = firstChildOf(element.shadowRoot ?? element); child; child = nextSiblingOf(child))
    children.push(child);
  return children;
};

/**
 * Whether the element can show nothing but text: it has no child element and no shadow root, and is
 * not a slot.
 * @param {Element} element
 */
export const hasOnlyText = element =>
  !element.firstElementChild && !element.shadowRoot && !(element instanceof HTMLSlotElement);

/**
 * Returns the nearest of `element` and its rendered ancestors that passes `test`, or null.
 * @type {(element: Element | null, test: (ancestor: Element) => unknown) => Element | null}
 */
export const closestRendered = (element, test) => {
  while (element && !test(element)) element = renderedParentOf(element);
  return element;
};

/**
 * Whether `inner` is `outer` or one of its descendants in the rendered tree.
 * @type {(outer: Element, inner: Element | null) => boolean}
 */
export const containsRendered = (outer, inner) =>
  closestRendered(inner, ancestor => ancestor === outer) !== null;

/**
 * Looks up an id in the document or shadow root that contains `element`.
 * @type {(element: Element, id: string) => Element | null}
 */
export const elementById = (element, id) => {
  const root = element.getRootNode();
  return root instanceof Document || root instanceof ShadowRoot ? root.getElementById(id) : null;
};

/**
 * Returns the elements whose ids are listed in an attribute such as `aria-labelledby`.
 * @type {(element: Element, name: string) => Element[]}
 */
export const referencedBy = (element, name) =>
  element
    .getAttribute(name)
    ?.split(/\s+/)
    .flatMap(id => (id && elementById(element, id)) || []) ?? [];

/**
 * Returns every element below `scope` in document order, with a host's shadow content before its
 * children.
 * @param {ParentNode} scope
 */
export function descendantsOf(scope) {
  /** @type {Element[]} */
  const found = [];
  /** @param {ParentNode} root */
  const collect = root => {
    const elements = root.querySelectorAll('*');
    for (let index = 0; index < elements.length; index++) {
      const element = elements[index];
      found.push(element);
      if (element.shadowRoot) collect(element.shadowRoot);
    }
  };
  if (scope instanceof Element && scope.shadowRoot) collect(scope.shadowRoot);
  collect(scope);
  return found;
}

/**
 * Returns the elements below `scope` that match `selector`, in the order in which a locator lists
 * its matches: first the elements of the scope's own tree, and then those of each shadow root.
 * @type {(scope: ParentNode, selector?: string) => Element[]}
 */
export const lightThenShadowDescendantsOf = (scope, selector = '*') => {
  const light = [...scope.querySelectorAll(selector)];
  if (!shadowRoots().length) return light;
  const below = selector === '*' ? light : [...scope.querySelectorAll('*')];
  const hosts = scope instanceof Element ? [scope, ...below] : below;
  const roots = hosts.flatMap(host => host.shadowRoot ?? []);
  return light.concat(roots.flatMap(root => lightThenShadowDescendantsOf(root, selector)));
};

/**
 * Sorts elements as in the document, with a host's children before its shadow content.
 * @param {Iterable<Element>} elements
 */
export function inDocumentOrder(elements) {
  const wanted = new Set(elements);
  if (wanted.size < 2) return [...wanted];
  /** @type {(node: Node) => Element[]} */
  const walk = node => {
    const host = node instanceof Element ? node : undefined;
    const children = [...childNodesOf(node), ...(host?.shadowRoot?.children ?? [])];
    const below = children.flatMap(child => (child instanceof Element ? walk(child) : []));
    return host && wanted.has(host) ? [host, ...below] : below;
  };
  return shadowRoots().length
    ? walk(document)
    : descendantsOf(document).filter(element => wanted.has(element));
}

/**
 * Returns how many shadow roots enclose the element.
 * @type {(element: Element) => number}
 */
export const shadowDepthOf = element => {
  const root = Node.prototype.getRootNode.call(element);
  return root instanceof ShadowRoot ? 1 + shadowDepthOf(root.host) : 0;
};

/**
 * The cached result of `shadowRoots`.
 * @type {ShadowRoot[] | undefined}
 */
let knownShadowRoots;

/** Clears the cache of `shadowRoots`. Call this when a root may have been added or removed. */
export function forgetShadowRoots() {
  knownShadowRoots = undefined;
}

/** Returns every open shadow root of the document. */
export function shadowRoots() {
  return (knownShadowRoots ??= descendantsOf(document).flatMap(
    element => element.shadowRoot ?? [],
  ));
}

/**
 * Returns the matches of a CSS selector in the document and in all its open shadow roots.
 * @param {string} selector
 */
export const queryAllRoots = selector =>
  [document, ...shadowRoots()].flatMap(root => [...root.querySelectorAll(selector)]);

/** Returns the element that has the focus, looking inside open shadow roots. */
export function focusedElement() {
  let focused = document.activeElement;
  while (focused?.shadowRoot?.activeElement) focused = focused.shadowRoot.activeElement;
  return focused;
}
