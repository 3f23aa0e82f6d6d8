// Shows one page of a trace at the size that fits, with marks on its elements. A cover lies over
// the page and takes all input, so that no link of the page is followed or even prepared for.

import { make, withAttributes, withStyle } from '../elements.js';
import { boxInPage, cornerOf, drawDocument } from './build-document.js';

/** @typedef {import('./build-document.js').DrawnDocument} DrawnDocument */
/** @typedef {{ element: Element, drawn: DrawnDocument }} PageElement */
/** @typedef {PageElement & { name: string, label?: string, detail?: string }} Mark */
/** @typedef {'target' | 'candidate' | 'match' | 'pointed'} MarkKind */

const LABEL_SIZE = 26;

/** @type {(drawn: DrawnDocument) => DrawnDocument[]} */
const withInnerDocuments = drawn => [drawn, ...drawn.frames.flatMap(withInnerDocuments)];

/**
 * Returns the innermost element at a point of the main viewport, within frames and shadow roots.
 * @type {(drawn: DrawnDocument, x: number, y: number) => PageElement | undefined}
 */
const elementAtPoint = (drawn, x, y) => {
  const [left, top] = cornerOf(drawn);
  let element = drawn.document.elementFromPoint(x - left, y - top);
  for (;;) {
    const inner = element?.shadowRoot?.elementFromPoint(x - left, y - top);
    if (!inner || inner === element) break;
    element = inner;
  }
  const frame = drawn.frames.find(inner => inner.frame === element);
  return (frame && elementAtPoint(frame, x, y)) ?? (element ? { element, drawn } : undefined);
};

/**
 * Scrolls the innermost thing around an element that can move. Returns false if nothing can.
 * @type {(place: PageElement, x: number, y: number) => boolean}
 */
const scrollAround = ({ element, drawn }, x, y) => {
  const page = drawn.document.scrollingElement;
  /** @type {any} */
  let outer = element;
  for (; outer; outer = outer.assignedSlot ?? outer.parentElement ?? outer.getRootNode().host) {
    const isRoot = outer === drawn.document.documentElement;
    if (!isRoot && !/auto|scroll/.test(getComputedStyle(outer).overflow)) continue;
    const scroller = isRoot && page ? page : outer;
    const { scrollLeft, scrollTop } = scroller;
    scroller.scrollBy(x, y);
    if (scroller.scrollLeft !== scrollLeft || scroller.scrollTop !== scrollTop) return true;
  }
  return (
    drawn.parent !== undefined && scrollAround({ element: drawn.frame, drawn: drawn.parent }, x, y)
  );
};

export class PageView {
  /** @type {Map<MarkKind, Mark[]>} */
  #marks = new Map();
  /**
   * The point of the click, relative to an element so that it moves when the page is scrolled.
   * @type {{ anchor: PageElement, x: number, y: number } | undefined}
   */
  #point;
  #scale = 1;
  /** @type {DrawnDocument | undefined} */
  main;

  /**
   * @param {import('./dom-data.js').Snapshot} snapshot
   * @param {boolean} isEnlarged Whether the page has the window to itself.
   */
  constructor(snapshot, isEnlarged) {
    const { size, isDark } = snapshot.document.view;
    this.snapshot = snapshot;
    this.frame = /** @type {HTMLIFrameElement} */ (make('iframe'));
    withAttributes(this.frame, { sandbox: 'allow-same-origin', title: 'The page', tabindex: '-1' });
    // A frame's `prefers-color-scheme` is the colour scheme of its element.
    this.frame.style.colorScheme = isDark ? 'dark' : 'light';
    this.cover = withAttributes(make('div.page-cover'), { tabindex: '-1' });
    const stage = withStyle(make('div.page-stage', this.frame, this.cover), {
      width: `${size[0]}px`,
      height: `${size[1]}px`,
    });
    const box = make('div.page-frame', stage);
    this.element = make('div', box);
    new ResizeObserver(() => {
      const room = isEnlarged ? innerHeight * 0.94 - 150 : innerHeight * 0.75;
      this.#scale = Math.min(1, this.element.clientWidth / size[0], room / size[1]);
      stage.style.scale = String(this.#scale);
      withStyle(box, { width: `${size[0] * this.#scale}px`, height: `${size[1] * this.#scale}px` });
    }).observe(this.element);
    // Within the report, the wheel moves the report until the reader has clicked the page.
    this.cover.onwheel = event => {
      const place = this.elementUnder(event);
      if (!place || !(isEnlarged || document.activeElement === this.cover)) return;
      if (scrollAround(place, event.deltaX, event.deltaY)) event.preventDefault();
      this.#drawMarks();
    };
  }

  /** Draws the page. The view must be in the report's document by now. */
  async draw() {
    const focused = /** @type {HTMLElement | null} */ (document.activeElement);
    this.main = await drawDocument(this.frame, this.snapshot.document, this.snapshot);
    // Opening a dialog of the page has taken the focus.
    if (document.activeElement === this.frame) {
      this.frame.blur();
      focused?.focus({ preventScroll: true });
    }
  }

  /** @param {MouseEvent} event An event of the cover. */
  elementUnder(event) {
    const { x, y } = this.cover.getBoundingClientRect();
    return (
      this.main &&
      elementAtPoint(
        this.main,
        (event.clientX - x) / this.#scale,
        (event.clientY - y) / this.#scale,
      )
    );
  }

  /**
   * Returns the elements that the snapshot lists as the step's targets, or as its candidates. A
   * candidate that had gone is `undefined`.
   * @param {'targets' | 'candidates'} list
   */
  listed(list) {
    return (this.main ? withInnerDocuments(this.main) : []).flatMap(drawn =>
      drawn.copy.view[list].map(
        index =>
          drawn.nodes[index] && { element: /** @type {Element} */ (drawn.nodes[index]), drawn },
      ),
    );
  }

  /**
   * Scrolls to an element unless its middle can be seen, as a step does before it acts.
   * @param {PageElement} place
   */
  reveal({ element, drawn }) {
    /** @type {PageElement | undefined} */
    let place = { element, drawn };
    for (
      ;
      place;
      place = place.drawn.parent && { element: place.drawn.frame, drawn: place.drawn.parent }
    ) {
      /** @type {any} */
      let outer = place.element;
      const page = place.drawn.document.scrollingElement;
      // `scrollIntoView` would also scroll the report.
      while ((outer = outer.assignedSlot ?? outer.parentElement ?? outer.getRootNode().host)) {
        const isRoot = outer === place.drawn.document.documentElement;
        const [width, height] = place.drawn.copy.view.size;
        const area = isRoot ? new DOMRect(0, 0, width, height) : outer.getBoundingClientRect();
        const box = place.element.getBoundingClientRect();
        const [x, y] = [box.x + box.width / 2 - area.x, box.y + box.height / 2 - area.y];
        /** @type {(middle: number, length: number) => number} */
        const distance = (middle, length) =>
          middle < 0 || middle > length ? middle - length / 2 : 0;
        if (isRoot || outer !== page)
          (isRoot ? page : outer)?.scrollBy(distance(x, area.width), distance(y, area.height));
      }
    }
    this.#drawMarks();
  }

  /**
   * Marks a point of the viewport. If the step has a target, the point is marked only if it is on that
   * element: the step may have scrolled the page after it was copied.
   * @param {number[]} point
   * @param {PageElement | undefined} target
   */
  markPoint([x, y], target) {
    const anchor = target ?? (this.main && elementAtPoint(this.main, x, y));
    if (!anchor) return;
    const box = boxInPage(anchor.element, anchor.drawn);
    if (x < box.left - 1 || x > box.right + 1 || y < box.top - 1 || y > box.bottom + 1) return;
    this.#point = { anchor, x: x - box.x, y: y - box.y };
    this.#drawMarks();
  }

  /**
   * Replaces the marks of one kind.
   * @param {MarkKind} kind
   * @param {Mark[]} marks
   */
  mark(kind, marks) {
    this.#marks.set(kind, marks);
    this.#drawMarks();
  }

  #drawMarks() {
    /** @type {(element: HTMLElement, name: string, x: number, y: number) => HTMLElement} */
    const placed = (element, name, x, y) =>
      withStyle(withAttributes(element, { role: 'img', 'aria-label': name }), {
        left: `${x}px`,
        top: `${y}px`,
      });
    /** @type {number[][]} */
    const corners = [];
    const shapes = [...this.#marks].flatMap(([kind, marks]) =>
      marks.flatMap(({ element, drawn, name, label }) => {
        const { x, y, width, height } = boxInPage(element, drawn);
        const tag = label && make('b', label);
        if (tag) {
          // Labels at the same corner, as of a button and its row, stand side by side.
          const covered = corners.filter(
            it => Math.hypot(it[0] - x - width, it[1] - y) < LABEL_SIZE,
          );
          tag.style.marginLeft = `${covered.length * LABEL_SIZE}px`;
          corners.push([x + width, y]);
        }
        const shape = placed(make(`span.${kind}`, tag), name, x, y);
        return width || height
          ? withStyle(shape, { width: `${width}px`, height: `${height}px` })
          : [];
      }),
    );
    if (this.#point) {
      const { anchor, x, y } = this.#point;
      const box = boxInPage(anchor.element, anchor.drawn);
      shapes.push(placed(make('span.point'), 'The point of the click', box.x + x, box.y + y));
    }
    this.cover.replaceChildren(...shapes);
  }
}
