// Tracks the work that the browser does for the page, such as storage and file access, Web Locks,
// service workers and history navigation. Actions and assertions wait for that work.
//
// A "series" is the work that the same code starts again and again. A "signature" is a key by which
// Mendwright's Rust code remembers that a kind of work never ends, so as not to wait for it again.
import { now } from '../runtime/host.js';
import { absoluteUrl, isLongRunningSeries, noteEnded, signatureOf, Work } from './tracker.js';

/** How long to wait for work whose end may never be reported, such as a history navigation. */
const BRIEF_MS = 300;

/**
 * One piece of such work. Its `source` is `lock`, `serviceWorker`, `brief` (see `BRIEF_MS`), or
 * `task` for all the rest.
 */
export class Task extends Work {
  /** @param {import('./tracker.js').WorkStart} start */
  constructor(start) {
    super(start, `${start.source} ${start.label} ${start.detail}`);
    this.detail = start.detail;
    this.isRepeat = this.isStartedByPage && isLongRunningSeries(this.series);
  }

  /**
   * The key by which Rust remembers that this work never ends. Only a wait for a lock or a service
   * worker has one, and only if the page began it by itself, not because of a click or a key press
   * of the test. Only such a wait may last for ever.
   */
  get signature() {
    const mayBeEndless = this.source === 'lock' || this.source === 'serviceWorker';
    return this.isStartedByPage && mayBeEndless ? signatureOf(this.seriesKey) : undefined;
  }

  end() {
    // Tell Rust that work with this signature does end, so that it waits for such work again. A
    // lock that was granted within `BRIEF_MS` is left out: it does not prove that a real wait for
    // that lock can end.
    if (this.source !== 'lock' || now() - this.startedAt > BRIEF_MS) noteEnded(this.signature);
  }

  report() {
    const facts = { ...this.facts, signature: this.signature };
    const id = `${facts.id} ${this.startedAt}`;
    if (this.isRepeat) return [];
    if (this.source === 'lock')
      return [{ ...facts, id, kind: 'lock', what: `the lock ${JSON.stringify(this.label)}` }];
    if (this.source === 'serviceWorker') {
      const what = `a service worker (${this.detail})`;
      return [{ ...facts, id, kind: 'serviceWorker', what, url: absoluteUrl(this.label) }];
    }
    const isOver = this.source === 'brief' && now() - this.startedAt > BRIEF_MS;
    return isOver ? [] : [{ ...facts, kind: 'task' }];
  }
}
