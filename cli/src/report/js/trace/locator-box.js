// The box under a page of the trace. It shows the locator of the element that the reader points at,
// and marks the matches of a locator that the reader types. Both use the scripts that find elements
// in a test, which `page.html` loads.

import { button, counted, make, withAttributes } from '../elements.js';

/** @typedef {import('./build-document.js').DrawnDocument} DrawnDocument */
/** @typedef {import('./page-view.js').PageElement} PageElement */

/**
 * @typedef {typeof import('../../../../../src/injected/js/locators/locate.js') &
 *   typeof import('../../../../../src/injected/js/pointing/parse-locator.js') &
 *   typeof import('../../../../../src/injected/js/pointing/suggest.js')} LocatorScripts
 */

const MOST_MARKED_MATCHES = 200;

/** @type {WeakMap<DrawnDocument, LocatorScripts>} */
const scriptsByDocument = new WeakMap();

/** @param {DrawnDocument} drawn */
function scriptsOf(drawn) {
  /** @type {LocatorScripts} */
  const scripts =
    scriptsByDocument.get(drawn) ??
    /** @type {any} */ (globalThis).loadLocatorScripts(drawn.document.defaultView);
  scripts.setTestIdAttribute(drawn.copy.view.testIdAttribute);
  scriptsByDocument.set(drawn, scripts);
  return scripts;
}

/** @type {(drawn: DrawnDocument) => string} */
const callsIntoDocument = ({ parent, frame }) =>
  parent ? `${callsIntoDocument(parent)}${scriptsOf(parent).suggestFrameLocator(frame)}.` : 'page.';

/** @param {PageElement} place */
const locatorFor = ({ element, drawn }) =>
  callsIntoDocument(drawn) + scriptsOf(drawn).suggestLocators(element)[0];

/**
 * Returns the matches of a locator. Throws if it is malformed, or a frame on its way is ambiguous.
 * @type {(text: string, main: DrawnDocument) => PageElement[]}
 */
const matchesOf = (text, main) => {
  const segments = scriptsOf(main).parseLocator(text);
  let drawn = main;
  for (const parts of segments.slice(0, -1)) {
    const frames = scriptsOf(drawn).locateAll({ parts, aliases: [] });
    if (frames.length > 1) throw new Error(`${frames.length} frames match, and one is needed`);
    const inner = drawn.frames.find(({ frame }) => frame === frames[0]);
    if (!inner) return [];
    drawn = inner;
  }
  const parts = segments[segments.length - 1];
  return Array.from(scriptsOf(drawn).locateAll({ parts, aliases: [] }), element => ({
    element,
    drawn,
  }));
};

/**
 * Creates the box for a page that has been drawn.
 * @param {import('./page-view.js').PageView} view
 * @param {string} text The locator to start with.
 */
export function locatorBox(view, text) {
  const main = /** @type {DrawnDocument} */ (view.main);
  const hint = 'Point at an element, or type a locator';
  const field = /** @type {HTMLInputElement} */ (make('input'));
  withAttributes(field, {
    type: 'text',
    'aria-label': 'Locator',
    placeholder: hint,
    spellcheck: 'false',
  });
  const result = withAttributes(make('output.quiet'), { role: 'note', 'aria-live': 'polite' });
  /** The locator that was typed or clicked, which comes back when the mouse leaves the page. */
  let kept = text;
  const showKept = () => {
    if (field.value !== kept) field.value = kept;
    /** @type {PageElement[]} */
    let matches = [];
    try {
      matches = kept.trim() ? matchesOf(kept, main) : [];
      result.textContent = kept.trim() && counted(matches.length, 'element');
    } catch (error) {
      result.textContent = /** @type {Error} */ (error).message;
    }
    view.mark(
      'match',
      matches.slice(0, MOST_MARKED_MATCHES).map(it => ({ ...it, name: 'A match' })),
    );
    return matches;
  };
  field.oninput = () => {
    kept = field.value;
    const [first] = showKept();
    if (first) view.reveal(first);
  };
  /** @type {Element | undefined} */
  let pointed;
  /** @param {MouseEvent} event */
  const showPointed = event => {
    const hit = view.elementUnder(event);
    const place = hit && { ...hit, element: scriptsOf(hit.drawn).pointedElementAt(hit.element) };
    if (!place || place.element === pointed) return;
    pointed = place.element;
    view.mark('pointed', [{ ...place, name: 'The element under the mouse' }]);
    field.value = locatorFor(place);
    result.textContent = 'Click to keep it';
  };
  view.cover.onpointermove = showPointed;
  view.cover.onclick = event => {
    showPointed(event);
    kept = field.value;
    showKept();
  };
  view.cover.onpointerleave = () => {
    pointed = undefined;
    view.mark('pointed', []);
    showKept();
  };
  showKept();
  const copy = button('Copy', () => {
    field.select();
    navigator.clipboard?.writeText(field.value).then(
      () => (result.textContent = 'Copied'),
      () => {},
    );
  });
  return { element: make('div.toolbar.locator-box', field, result, copy), kept: () => kept };
}
