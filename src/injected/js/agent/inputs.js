// Counts the inputs that the page receives, so that a change which the page has made by itself can
// be told from one that a step may have caused.

import { listenFirst } from '../runtime/host.js';

let inputEventCount = 0;

listenFirst(['pointermove', 'pointerdown', 'focusin', 'keydown', 'input'], () => {
  inputEventCount++;
});

/** Returns a number that changes with each movement of the pointer or the focus, and each key. */
export const countOfInputEvents = () => inputEventCount;
