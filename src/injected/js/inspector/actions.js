// Reports the actions of a person who is recording a test. An action is reported as soon as it
// begins, since the page may then navigate or open a dialog. When it turns out to be part of
// another action, as a click is of a drag, that other action replaces it.

import { normalise, textOf } from '../dom/text.js';
import { forgetShadowRoots } from '../dom/tree.js';
import { endHover, hoversBefore, rememberShownElements } from './hovers.js';
import { offeredLocatorsOf, tellInspector } from './mode.js';

/**
 * An element with its locators, and those of the elements to hover over for it to be shown.
 * @typedef {{ element: Element, locators: string[], hovers: string[][] }} ActionTarget
 */

/**
 * @typedef {object} ReportedAction
 * @property {string} id
 * @property {string} kind Such as `click` or `fill`.
 * @property {ActionTarget | undefined} target
 * @property {ReportedAction | undefined} previous
 * @property {boolean} hasChangedDom Whether elements have been added or removed since the action.
 */

/** @type {ReportedAction | undefined} */
let latestAction;
let textBeforeLatestAction = '';
/** @type {(element: Element) => boolean} */
let shownBeforeLatestAction = () => false;

export const lastAction = () => latestAction;

/** Returns the page's text as it was when the last action began. */
export const textBeforeLastAction = () => textBeforeLatestAction;

/** @param {Element} element */
export const wasShownBeforeLastAction = element => shownBeforeLatestAction(element);

/** Call this when Rust has added or removed a step, so that no later action continues the last one. */
export function forgetLastAction() {
  latestAction = undefined;
}

const actionObserver = new MutationObserver(() => {
  if (latestAction) latestAction.hasChangedDom = true;
  actionObserver.disconnect();
});

/**
 * @param {Element} element
 * @param {boolean} [mayUseText]
 * @returns {ActionTarget}
 */
export function actionTargetOf(element, mayUseText) {
  forgetShadowRoots();
  return {
    element,
    locators: offeredLocatorsOf(element, mayUseText),
    hovers: hoversBefore(element),
  };
}

/**
 * @param {string} kind
 * @param {ActionTarget | undefined} target Left out for the keyboard as a whole.
 * @param {Record<string, unknown>} details The `call` as Rust code, and any other fields of the message.
 *   With `hasPageReacted`, the page is compared with its state before the previous action.
 * @param {(ReportedAction | undefined)[]} [replaced]
 */
export function reportAction(kind, target, details, replaced = []) {
  const id = String(Math.random());
  const replaces = replaced.flatMap(action => action?.id ?? []);
  if (!replaces.length && !details.hasPageReacted) {
    textBeforeLatestAction = normalise(textOf(document.documentElement));
    shownBeforeLatestAction = rememberShownElements();
  }
  latestAction = {
    id,
    kind,
    target,
    previous: latestAction && { ...latestAction, previous: undefined },
    hasChangedDom: false,
  };
  actionObserver.observe(document, { subtree: true, childList: true });
  endHover();
  const { locators = [], hovers = [] } = target ?? {};
  tellInspector({ kind: 'action', id, replaces, locators, hovers, ...details });
  return latestAction;
}

/**
 * Takes back an action that has turned out to do nothing, such as a click that only selected text.
 * @param {ReportedAction} action
 */
export function withdrawAction({ id }) {
  forgetLastAction();
  tellInspector({ kind: 'withdrawn', id });
}
