// Shows the pages of a step as real DOM: before it, after it, and after it in the test's last good
// run. The step's element, the point of its click and the candidates for its heal are marked.

import { goTo } from '../address.js';
import { button, make, withAttributes } from '../elements.js';
import { candidateTable } from '../test/heals.js';
import { loadSnapshot } from './dom-data.js';
import { locatorBox } from './locator-box.js';
import { PageView } from './page-view.js';

/** @typedef {import('../data.js').Try} Try */

/**
 * A page that can be shown.
 * @typedef {object} TracedPage
 * @property {'before' | 'after' | 'good' | 'end'} key Its name in an address.
 * @property {string} label
 * @property {string} dom The digest of its try's DOM snapshots.
 * @property {number} snapshot
 * @property {import('../data.js').StepTrace} [marksOf] Set if the page has this step's marks.
 * @property {boolean} [isShownFirst]
 */

/**
 * @param {import('../data.js').Step} step
 * @param {Try} attempt
 * @returns {TracedPage[]}
 */
export function pagesOfStep({ trace, end, number }, { dom, comparison }) {
  /** @type {TracedPage[]} */
  const pages = [];
  const hasFailed = Boolean(end?.error);
  for (const key of /** @type {const} */ (['before', 'after'])) {
    const snapshot = trace?.[key] ?? null;
    if (!trace || !dom || snapshot === null) continue;
    let label = key === 'before' ? 'Before' : hasFailed ? 'When it failed' : 'After';
    // A check that passes at once has seen the page only once.
    if (key === 'after' && !hasFailed && trace.before === null) label = 'Before and after';
    const marksOf = trace.marked.includes(snapshot) ? trace : undefined;
    pages.push({
      key,
      label,
      dom,
      snapshot,
      marksOf,
      isShownFirst: key === 'after' && Boolean(marksOf),
    });
  }
  if (comparison?.good_page && comparison.step === number)
    pages.push({ key: 'good', label: 'Last good run', ...comparison.good_page });
  return pages;
}

/** @type {(attempt: Try) => TracedPage[]} */
export const pageAtEnd = ({ dom, last_snapshot: snapshot }) =>
  dom && snapshot !== null ? [{ key: 'end', label: 'At the end', dom, snapshot }] : [];

/** @type {(view: PageView, trace: import('../data.js').StepTrace, isBefore: boolean) => void} */
const markStep = (view, trace, isBefore) => {
  const targets = view.listed('targets').filter(it => it !== undefined);
  const candidates = view.listed('candidates');
  /** @param {Element} element */
  const numberOf = element => candidates.findIndex(it => it?.element === element) + 1;
  const others = candidates
    .filter(it => it !== undefined)
    .filter(it => !targets.some(({ element }) => element === it.element));
  const [first] = [...targets, ...others];
  if (first && (isBefore || !targets.length)) view.reveal(first);
  view.mark(
    'candidate',
    others.map(it => {
      const number = numberOf(it.element);
      return {
        ...it,
        label: String(number),
        name: `Candidate ${number}: ${trace.candidates[number - 1]?.reason}`,
      };
    }),
  );
  view.mark(
    'target',
    targets.map(it => ({
      ...it,
      label: String(numberOf(it.element) || ''),
      name: 'The target of the step',
    })),
  );
  if (trace.point && isBefore) view.markPoint(trace.point, targets[0]);
};

/**
 * Draws a page with its locator box in `holder`, and its URL in `caption`. Returns the box.
 * @param {TracedPage} page
 * @param {{ holder: HTMLElement, caption: HTMLElement, isEnlarged: boolean, locator: string }} place
 */
async function drawPage(page, { holder, caption, isEnlarged, locator }) {
  holder.ariaBusy = 'true';
  try {
    const snapshot = await loadSnapshot(page.dom, page.snapshot);
    if (!snapshot) throw new Error('the test had too many pages to keep them all');
    if (!holder.isConnected) return undefined;
    const view = new PageView(snapshot, isEnlarged);
    caption.textContent = caption.title = snapshot.document.url;
    holder.replaceChildren(view.element);
    await view.draw();
    if (page.marksOf) markStep(view, page.marksOf, page.key === 'before');
    const box = locatorBox(view, locator);
    holder.append(box.element);
    return box;
  } catch (error) {
    holder.replaceChildren(
      make('p.notice', `This page cannot be shown: ${/** @type {Error} */ (error).message}.`),
    );
    return undefined;
  } finally {
    holder.ariaBusy = null;
  }
}

/**
 * Creates the viewer for a row of the timeline, with a button for each page. Returns false if there
 * is no page.
 * @param {TracedPage[]} pages
 * @param {() => import('../address.js').Address} address Returns the address of the row.
 * @returns {HTMLElement | false}
 */
export function inlineViewer(pages, address) {
  if (!pages.length) return false;
  let shown = pages.find(page => page.isShownFirst) ?? pages[0];
  let holder = make('div');
  /** @type {{ kept: () => string } | undefined} */
  let box;
  const caption = make('span.wide.quiet');
  /** @param {TracedPage} page */
  const show = async page => {
    shown = page;
    choices.forEach((choice, at) => (choice.ariaPressed = String(pages[at] === page)));
    const previous = holder;
    holder = make('div.stack');
    previous.replaceWith(holder);
    box =
      (await drawPage(page, { holder, caption, isEnlarged: false, locator: box?.kept() ?? '' })) ??
      box;
  };
  const choices = pages.map(page => button(page.label, () => show(page)));
  const enlarge = button('Enlarge', () => goTo({ ...address(), zoom: shown.key }));
  const viewer = make('div.stack.plain', make('div.toolbar', choices, caption, enlarge), holder);
  show(shown);
  return withAttributes(viewer, { role: 'group', 'aria-label': 'Page viewer' });
}

/**
 * Returns the enlarged view of a page.
 * @param {TracedPage} page
 * @param {string} title
 */
export function pageZoom(page, title) {
  const [holder, caption] = [make('div.stack'), make('span.quiet')];
  drawPage(page, { holder, caption, isEnlarged: true, locator: '' });
  const candidates = page.marksOf?.candidates ?? [];
  return {
    title: `${title} · ${page.label}`,
    controls: [],
    content: make(
      'div.stack',
      caption,
      holder,
      candidates.length > 0 && candidateTable(candidates),
    ),
  };
}
