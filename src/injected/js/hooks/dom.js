// Hooks the DOM APIs whose effects come only when the browser next draws the page, or later: view
// transitions, history navigation, scrolling and layout observers. The hooks report those effects
// to the tracker. One more hook reports each new shadow root.
//
// A hook wraps a browser API in the page's own JavaScript world. The tracker keeps the list of
// pending work: what the page has started and not finished. Actions and assertions wait for that
// work.
import {
  dispatch,
  getter,
  globals,
  observe,
  observeProperty,
  ownValue,
  report,
  reportEnd,
  reportStart,
  then,
} from './core.js';
import { hookUntilEvent } from './tasks.js';

const NativeEvent = Event;
const ownerDocumentOf = getter(Node.prototype, 'ownerDocument');

/**
 * Reports work that lasts until `promise` settles.
 * @type {(label: string, promise: unknown) => void}
 */
const reportUntilSettled = (label, promise) => {
  const id = reportStart('task', label);
  const finish = () => reportEnd(id);
  then(promise, finish, finish);
};

/**
 * Returns a callback for `observe` or `observeProperty` that sends the tracker a report with just
 * this event name.
 * @type {(event: string) => () => void}
 */
const reporterOf = event => () => void report(event);

export function hookDom() {
  // `reportUntilSettled` handles a rejection of the `finished` promises of view transitions and of
  // navigations. That hides no error from the page, since the browser never reports a rejection of
  // these promises as unhandled.
  observe(Document.prototype, 'startViewTransition', transition =>
    reportUntilSettled('a view transition', transition.finished),
  );
  const history = 'a move through history';
  for (const name of ['back', 'forward', 'traverseTo'])
    observe(globals.Navigation?.prototype, name, result =>
      reportUntilSettled(history, ownValue(result, 'finished')),
    );
  const moves = ['back', 'forward', 'go'];
  hookUntilEvent(['brief', history], History.prototype, moves, ['popstate'], () => window);

  // The page gets the `scroll` event for its own scrolling only when the browser next draws the
  // page. A `yield` report makes the tracker count the page as busy until then.
  for (const owner of [window, Element.prototype])
    for (const name of ['scroll', 'scrollBy', 'scrollIntoView', 'scrollTo'])
      observe(owner, name, reporterOf('yield'));
  for (const name of ['scrollLeft', 'scrollTop'])
    observeProperty(Element.prototype, name, 'set', reporterOf('yield'));
  observe(ResizeObserver.prototype, 'observe', reporterOf('observe'));
  observe(IntersectionObserver.prototype, 'observe', reporterOf('observe'));
  observe(Element.prototype, 'attachShadow', (_, host) => {
    // An element that was made in this window keeps this method after a move to another document.
    // The tracker of that document has to be told then.
    const owner = ownerDocumentOf(host);
    if (owner === document) report('shadow');
    else dispatch(owner, new NativeEvent('mendwright:shadow'));
  });
}
