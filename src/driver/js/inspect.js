// Reads one property of an element.
import { describe } from './describe.js';
import { locate, locateAll } from './locate.js';
import { mistake } from './outcome.js';
import { isFrame, requireCheckedState } from './pointer.js';
import { controlOf, isField, isPassword, isVisible } from './states.js';
import { textOf } from './text.js';
import { is } from './tree.js';

/** @typedef {{ query: import('./locate.js').Query }} Target */

/** @param {Target} target */
export const readText = ({ query }) => textOf(locate(query));

/** @param {Target} target */
export function readValue({ query }) {
  const field = controlOf(locate(query));
  if (!isField(field))
    throw mistake(
      `${describe(field)} is not an <input>, a <textarea> or a <select>, so it has no value`,
    );
  return { text: field.value, isPassword: isPassword(field) };
}

/** @param {Target} target */
export const readVisible = ({ query }) => isVisible(locate(query));

/** @param {Target} target */
export const readChecked = ({ query }) => requireCheckedState(locate(query));

/** @param {Target} target */
export const readCount = ({ query }) => locateAll(query).length;

/** @param {Target} target */
export function locateFrame({ query }) {
  const frame = locate(query);
  if (!isFrame(frame)) throw mistake(`${describe(frame)} is not an <iframe>`);
  return frame;
}

/** A lazy frame loads only when it comes near the viewport. @param {Target} target */
export function revealLazyFrame({ query }) {
  const frame = locate(query);
  if (is(frame, '[loading=lazy i]'))
    frame.scrollIntoView({ block: 'nearest', behavior: 'instant' });
}
