// Chooses which elements to capture (copy as plain data for Rust) around a target element. From
// that partial capture Rust builds the target's fingerprint: the description by which it can find
// the element again after the page has changed. Capturing only these elements keeps the capture
// small even on a large page.
//
// A "twin" is another element with the same name as the target, such as the Delete button of
// another row. The fingerprint has to distinguish the target from its twins.
import { labelsOf } from '../aria/names.js';
import { isInputButton } from '../dom/text.js';
import { closest, matchesSelector, parentOf, queryAllRoots, tagOf } from '../dom/tree.js';
import { hasVisibleBoxOrOverflow } from '../dom/visibility.js';
import { getTestIdAttributes } from '../locators/locate.js';

const PRESSABLE =
  'a, button, summary, input:is([type=submit i], [type=button i], [type=reset i], [type=image i]),' +
  '[onclick], [role=button], [role=link], [role=tab], [role^=menuitem]';
const CONTROLS = `${PRESSABLE}, input, select, textarea, [contenteditable], [role], [tabindex]`;
const HEADINGS = 'h1, h2, h3, h4, h5, h6, [role=heading], legend, caption, summary';
const CURRENT_STEP_AND_TITLE = 'h1, [aria-current=step]';

/**
 * How many siblings are captured on each side of an element. This limit and the next two must be at
 * least as large as those of the same names in `src/heal/fingerprint/search_limits.rs`.
 */
const SIBLINGS_ON_EACH_SIDE = 6;
/** How many descendants of a sibling or a heading are captured. */
const ELEMENTS_OF_A_SIBLING = 30;
/** How many descendants of the target, of its row and of a table's header row are captured. */
const ELEMENTS_OF_A_ROW = 80;
/**
 * Once this many elements have been chosen around the target, each further ancestor adds only its
 * first child and the nearest heading.
 */
const SURROUNDING_ELEMENTS = 200;
/** Like `SURROUNDING_ELEMENTS`, for the elements around each twin. */
const TWIN_SURROUNDING_ELEMENTS = 60;
const TWINS_CAPTURED = 16;
/** The most names that `controlNamesNear` returns. */
const CONTROL_NAMES_LISTED = 24;
/** The most controls that `controlNamesNear` looks at. */
const CONTROLS_READ = 60;

/**
 * The cache of `childElementsOf` for one capture. Twins share ancestors, whose children would
 * otherwise be listed again for each twin.
 * @type {Map<Element, Element[]>}
 */
const childrenListed = new Map();

/** @param {Element} element */
const childElementsOf = element => {
  const children = childrenListed.get(element) ?? [
    ...(element.shadowRoot?.querySelectorAll(':host > *') ?? []),
    ...element.querySelectorAll(':scope > *'),
  ];
  childrenListed.set(element, children);
  return children;
};

/**
 * Adds to `chosen` an element, its ancestors, and its first `count` descendants. The content of an
 * `<svg>` is left out.
 * @type {(chosen: Set<Element>, element: Element, count: number) => void}
 */
const chooseWithDescendants = (chosen, element, count) => {
  /** @type {Element | null} */
  let above = element;
  for (; above && !chosen.has(above); above = parentOf(above)) chosen.add(above);
  /** @param {Element} parent */
  const descend = parent => {
    for (const child of tagOf(parent) === 'svg' ? [] : childElementsOf(parent)) {
      if (count-- <= 0) return;
      chosen.add(child);
      descend(child);
    }
  };
  descend(element);
};

/**
 * Adds to `chosen` an element, its row and table header, and, at each level above it, the first
 * sibling, the nearby siblings and the nearest heading before it. Once `budget` elements have been
 * added, the nearby siblings are left out.
 * @type {(chosen: Set<Element>, element: Element, budget: number) => void}
 */
const chooseSurroundings = (chosen, element, budget) => {
  const limit = chosen.size + budget;
  chooseWithDescendants(chosen, element, ELEMENTS_OF_A_ROW);
  const row = closest(element, 'tr, li, article, [role=row], [role=listitem]');
  if (row) chooseWithDescendants(chosen, row, ELEMENTS_OF_A_ROW);
  const header = closest(element, 'table, [role=table], [role=grid]')?.querySelector(
    'tr, [role=row]',
  );
  if (header) chooseWithDescendants(chosen, header, ELEMENTS_OF_A_ROW);
  for (let holder = element, parent; (parent = parentOf(holder)); holder = parent) {
    const siblings = childElementsOf(parent);
    const place = siblings.indexOf(holder);
    const reach = chosen.size < limit ? SIBLINGS_ON_EACH_SIDE : 0;
    const near = siblings.slice(Math.max(place - reach, 0), place + reach + 1);
    const hasHeadings = parent.shadowRoot !== null || parent.querySelector(HEADINGS) !== null;
    const heading = siblings
      .slice(0, hasHeadings ? place : 0)
      .findLast(sibling => matchesSelector(sibling, HEADINGS) || sibling.querySelector(HEADINGS));
    for (const sibling of [siblings[0], ...near, heading ?? holder])
      if (sibling !== holder) chooseWithDescendants(chosen, sibling, ELEMENTS_OF_A_SIBLING);
  }
};

/** @param {Element} element */
const shownTextOf = element => {
  if (isInputButton(element)) return element.value;
  return element instanceof HTMLElement ? element.innerText : element.textContent;
};

/**
 * Returns the texts that may be the element's name, as a rough filter. Rust decides which elements
 * really are twins.
 * @param {Element} element
 */
function roughNamesOf(element) {
  const texts = matchesSelector(element, CONTROLS)
    ? [
        matchesSelector(element, 'select, textarea') ? '' : shownTextOf(element),
        ...['aria-label', 'title', 'placeholder'].map(name => element.getAttribute(name)),
        ...labelsOf(element).map(label => label.textContent),
      ]
    : [element.textContent.slice(0, 1000)];
  const names = texts.map(text => text?.toLowerCase().replace(/\(\d+\)|[^\p{L}\p{N}]/gu, ''));
  return names.filter(Boolean);
}

/**
 * Sorts elements by their distance from a point in page coordinates.
 * @type {(elements: Element[], point: number[]) => Element[]}
 */
const nearestFirst = (elements, [left, top]) => {
  const [across, down] = [left - scrollX, top - scrollY];
  const measured = elements.map(element => {
    const { x, y } = element.getBoundingClientRect();
    return { element, distance: Math.hypot(x - across, y - down) };
  });
  return measured.sort((a, b) => a.distance - b.distance).map(({ element }) => element);
};

/**
 * Returns the nearest visible elements that may have the same name as the target. If the target is
 * in a button or a link, that control is compared instead of the target. If the compared element
 * has no name, returns nameless elements with its tag. Returns at most one more than
 * `TWINS_CAPTURED`, so that the caller can see that there were too many.
 * @param {Element} target
 */
function possibleTwinsOf(target) {
  const control = closest(target, PRESSABLE) ?? target;
  const names = roughNamesOf(control);
  /** @param {Element} other */
  const mayBeTwin = other => {
    const others = roughNamesOf(other);
    return names.length
      ? others.some(name => names.includes(name))
      : !others.length && tagOf(other) === tagOf(control);
  };
  const candidates = queryAllRoots(
    matchesSelector(control, CONTROLS) ? CONTROLS : CSS.escape(tagOf(control)),
  );
  const { x, y } = control.getBoundingClientRect();
  /** @type {Element[]} */
  const twins = [];
  for (const other of nearestFirst(candidates, [x + scrollX, y + scrollY])) {
    if (other !== control && other.checkVisibility() && mayBeTwin(other)) twins.push(other);
    if (twins.length > TWINS_CAPTURED) break;
  }
  return twins;
}

/**
 * Returns a few elements that have the same id, name, `href` or test id as the target, or as its
 * nearest ancestor with that attribute if the target lacks it. They show Rust that the attribute is
 * not unique.
 * @param {Element} target
 */
const elementsSharingIdentifiers = target =>
  ['id', 'name', 'href', ...getTestIdAttributes()].flatMap(name => {
    const value = closest(target, `[${CSS.escape(name)}]`)?.getAttribute(name);
    return value ? queryAllRoots(`[${CSS.escape(name)}="${CSS.escape(value)}"]`).slice(0, 3) : [];
  });

/**
 * Returns the elements to capture, and whether some twins had to be left out.
 * @param {Element} target
 */
export function surroundingsOf(target) {
  /** @type {Set<Element>} */
  const chosen = new Set();
  chooseSurroundings(chosen, target, SURROUNDING_ELEMENTS);
  const twins = possibleTwinsOf(target);
  for (const twin of twins.slice(0, TWINS_CAPTURED))
    chooseSurroundings(chosen, twin, TWIN_SURROUNDING_ELEMENTS);
  const titles = queryAllRoots(CURRENT_STEP_AND_TITLE).slice(0, 5);
  for (const element of [...titles, ...elementsSharingIdentifiers(target)])
    chooseWithDescendants(chosen, element, ELEMENTS_OF_A_SIBLING);
  childrenListed.clear();
  return { chosen, lacksTwins: twins.length > TWINS_CAPTURED };
}

/**
 * Returns the names of the buttons and links that are nearest to a point in page coordinates.
 * @param {number[]} point
 */
export function controlNamesNear(point) {
  const names = new Set();
  const shown = queryAllRoots(PRESSABLE).filter(control => control.checkVisibility());
  for (const control of nearestFirst(shown, point).slice(0, CONTROLS_READ)) {
    if (names.size === CONTROL_NAMES_LISTED) break;
    const label = control.getAttribute('aria-label') ?? control.getAttribute('title');
    if (hasVisibleBoxOrOverflow(control)) names.add(shownTextOf(control).trim() || (label ?? ''));
  }
  return [...names];
}
