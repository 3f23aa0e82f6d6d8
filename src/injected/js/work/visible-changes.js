// Keeps the times at which the page has changed what it shows. Other modules use them as evidence of
// whether an answer has been drawn, and of when an element came.
import { signal, now } from '../host.js';
import { closestRendered, parentOf } from '../tree.js';

const RECENT_NODES_KEPT = 40;

/** @type {WeakMap<Node, number>} When an element was added, or one of its attributes changed. */
const shownAt = new WeakMap();
/** @type {WeakMap<Node, number>} When an element's text or children changed. */
const filledAt = new WeakMap();
/** @type {{ node: Node, at: number }[]} */
let recentNodes = [];
let visiblyChangedAt = -Infinity;
let isReactionAwaited = false;

/** @type {(records: MutationRecord[], turn: import('../cause.js').Turn | undefined) => void} */
export function noteVisibleChanges(records, turn) {
  const at = now();
  const visible = records.filter(({ attributeName }) => !attributeName?.startsWith('data-'));
  if (visible.length === 0) return;
  if (turn?.effects) turn.effects.drewAt = at;
  if (turn?.isBackground) return;
  visiblyChangedAt = at;
  if (isReactionAwaited) signal('reacted to failure');
  isReactionAwaited = false;
  for (const { type, target, addedNodes } of visible) {
    if (type === 'attributes') shownAt.set(target, at);
    else filledAt.set(type === 'childList' ? target : (parentOf(target) ?? target), at);
    for (let index = 0; index < addedNodes.length; index++) shownAt.set(addedNodes[index], at);
  }
  const newest = visible.slice(-RECENT_NODES_KEPT);
  const nodes = newest.map(({ target, addedNodes }) => ({ node: addedNodes[0] ?? target, at }));
  recentNodes = [...recentNodes, ...nodes].slice(-RECENT_NODES_KEPT);
}

/** Has Rust told of the page's next visible change, which is its reaction to a failed request. */
export function signalReactionToFailure() {
  isReactionAwaited = true;
}

/** Changes that a clock or a heartbeat makes do not count. @param {number} time */
export const hasVisiblyChangedSince = time => visiblyChangedAt >= time;

/** The last few nodes that have changed since `time`. @param {number} time */
export const nodesChangedSince = time =>
  recentNodes.filter(({ at }) => at >= time).map(({ node }) => node);

/** Whether the element or one around it was shown at a time that passes `test`. @type {(element: Element, test: (time: number) => boolean) => boolean} */
export const wasShown = (element, test) =>
  closestRendered(element, outer => test(shownAt.get(outer) ?? -Infinity)) !== null;

/** When the element's text or children last changed. @param {Element} element */
export const lastFilledAt = element => filledAt.get(element) ?? -Infinity;
