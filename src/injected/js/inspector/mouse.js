// Turns a person's use of the mouse into recorded clicks, checks, double clicks and drags.

import {
  checkedState,
  closestWidget,
  controlOf,
  isCheckboxOrRadio,
  isDisabled,
} from '../dom/controls.js';
import { closestRendered, containsRendered, matchesSelector } from '../dom/tree.js';
import { elementAt } from '../input/hit-testing.js';
import { rustLiteral } from '../pointing/rust-literal.js';
import { pointedElementAt } from '../pointing/suggest.js';
import { listenFirst } from '../runtime/host.js';
import { actionTargetOf, lastAction, reportAction, withdrawAction } from './actions.js';
import { isTextField, modifiersOf } from './keyboard.js';
import { whileRecording } from './mode.js';

/** A mouse that moves further than this while its button is down is dragging. */
const LONGEST_CLICK_PX = 8;
/** What a person does to these is recorded from their new value, and not as a click. */
const RECORDED_BY_VALUE = 'select, option, input:is([type=range i], [type=color i])';

/**
 * The press of the button that is down, or that has begun an HTML drag.
 * @type {{ action: import('./actions.js').ReportedAction, event: MouseEvent, box: DOMRect,
 *   position: string, added: Set<Node> } | undefined}
 */
let press;

/** Notes the nodes that appear during a press, such as the picture that follows a drag. */
const pressObserver = new MutationObserver(changes => {
  for (const node of changes.flatMap(change => Array.from(change.addedNodes)))
    press?.added.add(node);
});

/**
 * Returns the arguments of `.position(...)` for the place of an event within an element.
 * @type {(element: Element, event: MouseEvent) => string}
 */
const positionIn = (element, { clientX, clientY }) => {
  const { x, y } = element.getBoundingClientRect();
  return `(${Math.round(clientX - x - element.clientLeft)}, ${Math.round(clientY - y - element.clientTop)})`;
};

/**
 * Whether a click in the middle of the element would do something else than the person's click.
 * @param {Element} element
 */
function dependsOnPosition(element) {
  if (matchesSelector(element, 'canvas, html, body')) return true;
  const { x, y, width, height } = element.getBoundingClientRect();
  const middle = elementAt({ x: x + width / 2, y: y + height / 2 });
  if (!middle || closestWidget(element) === element) return false;
  return closestWidget(middle) !== null || (middle !== element && width * height > 100_000);
}

/** @type {(event: MouseEvent, element: Element) => boolean} */
const isOnScrollBar = (event, element) =>
  element.clientWidth > 0 &&
  (element.scrollHeight > element.clientHeight || element.scrollWidth > element.clientWidth) &&
  (element === document.documentElement
    ? event.clientX >= element.clientWidth || event.clientY >= element.clientHeight
    : event.offsetX >= element.clientWidth || event.offsetY >= element.clientHeight);

/** @type {(element: Element, event: MouseEvent) => string} */
const clickOptionsOf = (element, event) => {
  const modifiers = modifiersOf(event).join('+');
  return [
    event.button
      ? `.button(mendwright::MouseButton::${event.button === 1 ? 'Middle' : 'Right'})`
      : '',
    modifiers && `.modifiers(${rustLiteral(modifiers)})`,
    dependsOnPosition(element) ? `.position${positionIn(element, event)}` : '',
  ].join('');
};

/** @type {(event: PointerEvent, hit: Element) => void} */
const recordPress = (event, hit) => {
  press = undefined;
  const element = controlOf(pointedElementAt(hit));
  if (
    event.button > 2 ||
    isOnScrollBar(event, hit) ||
    matchesSelector(element, RECORDED_BY_VALUE) ||
    isDisabled(element)
  )
    return;
  const options = clickOptionsOf(element, event);
  const isChecked = checkedState(element);
  const isRadio = matchesSelector(element, '[type=radio i], [role*=radio]');
  // A menu closes when one of its items is checked, so `check` could not see its result.
  const isCheckable =
    isCheckboxOrRadio(element) ||
    matchesSelector(element, '[role=checkbox], [role=switch], [role=radio]');
  let kind = 'click';
  if (isCheckable && !options && isChecked !== 'mixed')
    kind = isChecked && !isRadio ? 'uncheck' : 'check';
  const isFileField = matchesSelector(element, 'input[type=file i]');
  const position = positionIn(element, event);
  const action = reportAction(kind, actionTargetOf(element), {
    call: `${kind}()${options}`,
    isFileField,
  });
  press = { action, event, box: element.getBoundingClientRect(), position, added: new Set() };
  pressObserver.observe(document, { subtree: true, childList: true });
};

/**
 * Replaces the press with a drag that ends on `destination`.
 * @type {(event: MouseEvent, destination: Element) => void}
 */
const recordDrag = (event, destination) => {
  const source = press?.action.target;
  if (!press || !source) return;
  const { x, y, width, height } = destination.getBoundingClientRect();
  const isInMiddle =
    Math.abs(event.clientX - x - width / 2) < width / 4 &&
    Math.abs(event.clientY - y - height / 2) < height / 4;
  const isWithinSelf = containsRendered(destination, source.element);
  const call = [
    isWithinSelf || press.box.width * press.box.height > 100_000
      ? `.position${press.position}`
      : '',
    isWithinSelf || !isInMiddle ? `.target_position${positionIn(destination, event)}` : '',
  ].join('');
  const { locators } = actionTargetOf(destination);
  reportAction('drag', source, { call, destination: locators }, [press.action]);
};

/** @type {(event: PointerEvent, hit: Element) => void} */
const recordRelease = (event, hit) => {
  pressObserver.disconnect();
  const source = press?.action.target?.element;
  if (!press || !source || isTextField(source)) return;
  const { added, box, action } = press;
  if (
    Math.hypot(event.clientX - press.event.clientX, event.clientY - press.event.clientY) <
    LONGEST_CLICK_PX
  )
    return;
  const { x, y } = source.getBoundingClientRect();
  const hasMoved = Math.hypot(x - box.x, y - box.y) >= LONGEST_CLICK_PX;
  // The mouse has slipped within a button, which the page takes as a click.
  if (!hasMoved && closestWidget(hit) === source) return;
  if (!hasMoved && !added.size && getSelection()?.isCollapsed === false)
    return withdrawAction(action);
  const under = Array.from(document.elementsFromPoint(event.clientX, event.clientY));
  /** @param {Element} element */
  const isDragged = element =>
    closestRendered(
      element,
      it =>
        added.has(it) ||
        (hasMoved &&
          (it === source || (getComputedStyle(it).position === 'fixed' && it.contains(source)))),
    ) !== null;
  recordDrag(event, pointedElementAt(under.find(it => !isDragged(it)) ?? document.documentElement));
};

/** @type {(event: DragEvent, dragged: Element) => void} */
const recordDragStart = (event, dragged) => {
  if (!press) return;
  press.action.target = actionTargetOf(dragged);
  Object.assign(press, {
    box: dragged.getBoundingClientRect(),
    position: positionIn(dragged, event),
  });
};

/** @type {(event: DragEvent, hit: Element) => void} */
const recordDrop = (event, hit) => {
  recordDrag(
    event,
    closestRendered(hit, it => matchesSelector(it, '[draggable=true]')) ?? pointedElementAt(hit),
  );
  press = undefined;
};

/** Replaces the last two clicks with a double click. In a text field, that only selects a word. */
function recordDoubleClick() {
  const second = lastAction();
  const first = second?.previous;
  if (second?.kind !== 'click' || first?.kind !== 'click' || !first.target || !press) return;
  const { element } = first.target;
  if (isTextField(element)) return withdrawAction(second);
  const call = `dblclick()${element.isConnected ? clickOptionsOf(element, press.event) : ''}`;
  reportAction('dblclick', first.target, { call }, [first, second]);
}

listenFirst(['pointerdown'], whileRecording(recordPress));
listenFirst(['pointerup'], whileRecording(recordRelease));
listenFirst(['dragstart'], whileRecording(recordDragStart));
listenFirst(['drop'], whileRecording(recordDrop));
listenFirst(
  ['dragend'],
  whileRecording(() => press && withdrawAction(press.action)),
);
listenFirst(['dblclick'], whileRecording(recordDoubleClick));
