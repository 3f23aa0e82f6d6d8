// Watches for the drags and clicks that the browser derives, after a delay, from the test's mouse
// moves and taps. Also dispatches synthetic events for the Rust method `dispatch_event`.
import { locate } from '../locators/locate.js';
import { listenFirst, now } from '../runtime/host.js';
import { usageError } from '../runtime/obstacle.js';
import { enterInput } from '../work/cause.js';

/**
 * How long a tap may take to become a click. On a page that can be zoomed, the browser first waits
 * for a second tap.
 */
const TAP_CLICK_MS = 500;

/**
 * The latest `dragstart` event, until `hasBegunDrag` has read it.
 * @type {Event | undefined}
 */
let dragStart;
/**
 * The `touchend` event that no click has followed yet.
 * @type {Event | undefined}
 */
let unclickedTouch;
/** Whether the page has cancelled the latest `touchstart` event. */
let isTouchCancelled = () => false;

listenFirst(['dragstart', 'touchstart', 'touchend', 'click'], event => {
  if (!event.isTrusted) return;
  if (event.type === 'dragstart') dragStart = event;
  else if (event.type === 'touchstart') isTouchCancelled = () => event.defaultPrevented;
  else unclickedTouch = event.type === 'touchend' ? event : undefined;
});

/** Whether a drag that the page did not cancel has begun since the previous call. */
export function hasBegunDrag() {
  const hasBegun = dragStart?.defaultPrevented === false;
  dragStart = undefined;
  return hasBegun;
}

/**
 * Waits at most `TAP_CLICK_MS` for the click that follows a tap. Does not wait if the page has
 * cancelled the touch, since no click comes then.
 */
export async function awaitTapClick() {
  const limit = now() + TAP_CLICK_MS;
  while (unclickedTouch?.defaultPrevented === false && !isTouchCancelled() && now() < limit)
    await new Promise(resolve => setTimeout(resolve, 2));
}

/**
 * The event class for each pattern of event types. The classes for sensor events exist only on a
 * secure page, and Firefox has `TouchEvent` only on a machine with a touch screen.
 * @type {[RegExp, (new (type: string, init: object) => Event) | undefined][]}
 */
const EVENT_CLASSES = [
  [/^(pointer|(got|lost)pointer)/, PointerEvent],
  [/^(mouse|(dbl|aux)?click$|contextmenu$)/, MouseEvent],
  [/^(drag|drop$)/, DragEvent],
  [/^key/, KeyboardEvent],
  [/^(focus|blur$)/, FocusEvent],
  [/^wheel$/, WheelEvent],
  [/^touch/, globalThis.TouchEvent],
  [/^deviceorientation/, globalThis.DeviceOrientationEvent],
  [/^devicemotion$/, globalThis.DeviceMotionEvent],
];

/**
 * Dispatches a synthetic event on the element. Requests and timers that the event's listeners start
 * count as caused by the test's latest action.
 * @param {{ query: import('../locators/locate.js').Query, type: string, init: object | null }} options
 */
export function dispatchSyntheticEvent({ query, type, init }) {
  const element = locate(query);
  if (init && 'touches' in init && !globalThis.TouchEvent)
    throw usageError(
      'a touch event is not supported in Firefox on a machine without a touch screen',
    );
  const plain = init && 'detail' in init ? CustomEvent : Event;
  const EventClass = EVENT_CLASSES.find(([types]) => types.test(type))?.[1] ?? plain;
  /** @type {Record<string, any>} */
  const properties = { bubbles: true, cancelable: true, composed: true, ...init };
  for (const list of EventClass === globalThis.TouchEvent
    ? ['touches', 'targetTouches', 'changedTouches']
    : [])
    properties[list] = properties[list]?.map(
      (/** @type {TouchInit} */ touch) => new Touch({ ...touch, target: element }),
    );
  enterInput();
  element.dispatchEvent(new EventClass(type, properties));
}
