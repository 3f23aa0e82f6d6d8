// Records when the page has changed what it shows. The modules that track the page's unfinished
// work, such as requests and messages, use these times as evidence of whether a server's answer has
// been drawn, and of when an element appeared.
import { closestRendered, parentOf } from '../dom/tree.js';
import { now, signal } from '../runtime/host.js';

const RECENT_NODES_KEPT = 40;

/**
 * When each node was added, or one of its attributes last changed.
 * @type {WeakMap<Node, number>}
 */
const shownAt = new WeakMap();
/**
 * When each element's text or children last changed.
 * @type {WeakMap<Node, number>}
 */
const contentChangedAt = new WeakMap();
/**
 * The nodes that changed most recently, oldest first.
 * @type {{ node: Node, at: number }[]}
 */
let recentNodes = [];
let visiblyChangedAt = -Infinity;
/** Whether Rust is to be notified of the next visible change. */
let isReactionAwaited = false;

/**
 * Records a batch of DOM mutations. `callback` is the page's callback that made them, if known.
 * Changes to `data-` attributes do not count as visible. If the callback is background work, such
 * as a loop that runs all the time, the time is stored only in its `effects`, and the page does not
 * count as changed.
 * @type {(records: MutationRecord[], callback: import('../work/cause.js').CallbackRun | undefined) => void}
 */
export function noteVisibleChanges(records, callback) {
  const at = now();
  const visible = records.filter(({ attributeName }) => !attributeName?.startsWith('data-'));
  if (visible.length === 0) return;
  if (callback?.effects) callback.effects.drewAt = at;
  if (callback?.isBackground) return;
  visiblyChangedAt = at;
  if (isReactionAwaited) signal('reacted to failure');
  isReactionAwaited = false;
  for (const { type, target, addedNodes } of visible) {
    if (type === 'attributes') shownAt.set(target, at);
    else contentChangedAt.set(type === 'childList' ? target : (parentOf(target) ?? target), at);
    for (let index = 0; index < addedNodes.length; index++) shownAt.set(addedNodes[index], at);
  }
  const newest = visible.slice(-RECENT_NODES_KEPT);
  const nodes = newest.map(({ target, addedNodes }) => ({ node: addedNodes[0] ?? target, at }));
  recentNodes = [...recentNodes, ...nodes].slice(-RECENT_NODES_KEPT);
}

/**
 * Makes the page's next visible change send a signal to Rust. Called when a request has failed:
 * Rust takes that change as the page's reaction to the failure.
 */
export function signalReactionToFailure() {
  isReactionAwaited = true;
}

/**
 * Whether the page has visibly changed since `time`. Changes do not count if they were made by a
 * loop that runs all the time, or in reaction to a message that a server keeps sending unasked.
 * @param {number} time
 */
export const hasVisiblyChangedSince = time => visiblyChangedAt >= time;

/**
 * Returns the last few nodes that have changed since `time`.
 * @param {number} time
 */
export const nodesChangedSince = time =>
  recentNodes.filter(({ at }) => at >= time).map(({ node }) => node);

/**
 * Whether the element or an ancestor was added, or had an attribute changed, at a time that passes
 * `test`.
 * @type {(element: Element, test: (time: number) => boolean) => boolean}
 */
export const wasShown = (element, test) =>
  closestRendered(element, outer => test(shownAt.get(outer) ?? -Infinity)) !== null;

/**
 * Returns when the element's text or children last changed.
 * @param {Element} element
 */
export const lastContentChangeOf = element => contentChangedAt.get(element) ?? -Infinity;
