// The inspector's mode in this document, and its messages to Rust. The inspector is the window with
// which a person records a test or picks a locator. Its controls are in that other window, so
// nothing of them is in the page.

import { pathLocatorOf, suggestLocators } from '../pointing/suggest.js';
import { signal } from '../runtime/host.js';

/**
 * In the modes `pick` and `assert`, a click chooses an element and does not reach the page.
 * @typedef {'off' | 'record' | 'pick' | 'assert'} InspectorMode
 */

export const inspector = { mode: /** @type {InspectorMode} */ ('off') };

/** Rust takes the first of an element's locators that holds no secret. */
const LOCATORS_OFFERED = 3;

/**
 * Sends a message. `src/injected/calls/tools/inspector.rs` lists the kinds.
 * @param {Record<string, unknown>} message
 */
export function tellInspector(message) {
  /** @type {(key: string, value: unknown) => unknown} */
  const wellFormed = (_, value) => (typeof value === 'string' ? value.toWellFormed() : value);
  signal(`inspector ${JSON.stringify(message, wellFormed)}`);
}

/** @type {(element: Element, mayUseText?: boolean) => string[]} */
export const offeredLocatorsOf = (element, mayUseText = true) => [
  ...suggestLocators(element, { mayUseText, count: LOCATORS_OFFERED }),
  pathLocatorOf(element),
];

/**
 * Returns the element that an event is for, within open shadow roots.
 * @param {Event} event
 */
export function innermostTargetOf(event) {
  const [target] = event.composedPath();
  return target instanceof Element ? target : document.documentElement;
}

/**
 * Returns a listener that hears only a person's input, and only while a test is being recorded.
 * @type {(listener: (event: any, target: Element) => void) => (event: Event) => void}
 */
export const whileRecording = listener => event => {
  if (inspector.mode === 'record' && event.isTrusted) listener(event, innermostTargetOf(event));
};
