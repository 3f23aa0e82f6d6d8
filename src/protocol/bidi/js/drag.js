// Carries out one step of an HTML drag in one frame of a page in Firefox. Rust runs this in
// Mendwright's isolated world; see `drag.rs`.
//
// Firefox fires a real `dragstart`, but never a `drop` or a `dragend` for a drag that a test has
// begun. So this script fires all the later events. The page sees that they are not `isTrusted`.

/**
 * What is being dragged.
 * @typedef {object} DraggedData
 * @property {[string, string][]} items The text of each type.
 * @property {DataTransfer['effectAllowed']} effectAllowed
 */

/**
 * What a frame remembers between steps. `missing-events.js` stores `start` and `source`.
 * @typedef {object} DragState
 * @property {DragEvent} [start] The `dragstart` event, until the step `read` has read it.
 * @property {EventTarget} [source] The element that is being dragged.
 * @property {Element} [target] The element that the drag is over.
 * @property {DataTransfer['dropEffect']} [effect] What a drop on `target` would do.
 */

/**
 * @param {object} step
 * @param {'read' | 'drag' | 'over' | 'drop' | 'leave' | 'end'} step.name
 * @param {DraggedData} step.data
 * @param {DataTransfer['dropEffect']} step.effect What the drop has done, for the step `end`.
 * @param {DragEventInit & { clientX: number, clientY: number }} step.mouse
 * @returns {unknown} For `read`, the data as JSON if the drag began in this frame. For `over`, the
 *   window of a child frame under the mouse, and the point in it. For `drop`, its effect.
 */
({ name, data, effect, mouse }) => {
  const globals = /** @type {{ htmlDrag?: DragState }} */ (globalThis);
  globals.htmlDrag ??= {};
  const state = globals.htmlDrag;

  /**
   * Fires an event, and returns the drop effect that the page has accepted by cancelling it.
   * @param {EventTarget | undefined} target
   * @param {string} type
   * @param {DataTransfer['dropEffect']} dropEffect
   * @param {Element} [relatedTarget]
   */
  const fire = (target, type, dropEffect, relatedTarget) => {
    const dataTransfer = new DataTransfer();
    // A browser shows the data's types in every event, and the data itself only in `drop`.
    for (const [format, text] of data.items)
      dataTransfer.setData(format, type === 'drop' ? text : '');
    Object.assign(dataTransfer, { effectAllowed: data.effectAllowed, dropEffect });
    const init = { ...mouse, bubbles: true, cancelable: true, composed: true, view: window };
    const event = new DragEvent(type, { ...init, dataTransfer, relatedTarget });
    // Our own listeners recognise the event by a property that the page's scripts cannot see.
    target?.dispatchEvent(Object.assign(event, { isFromTest: true }));
    return event.defaultPrevented ? dataTransfer.dropEffect : 'none';
  };

  /** @param {string} wanted */
  const isAllowed = wanted =>
    /^(all|uninitialized)$/.test(data.effectAllowed) ||
    data.effectAllowed.toLowerCase().includes(wanted);

  /** @param {Element} [next] */
  const leaveTarget = next => {
    fire(state.target, 'dragleave', 'none', next);
    state.target = state.effect = undefined;
  };

  const elementUnderMouse = () => {
    let hit = document.elementFromPoint(mouse.clientX, mouse.clientY);
    for (;;) {
      const inner = hit?.shadowRoot?.elementFromPoint(mouse.clientX, mouse.clientY);
      if (!inner || inner === hit) return hit ?? undefined;
      hit = inner;
    }
  };

  /** @param {HTMLIFrameElement} frame */
  const pointInFrame = frame => {
    const [box, style] = [frame.getBoundingClientRect(), getComputedStyle(frame)];
    const x = ((mouse.clientX - box.left) * frame.offsetWidth) / box.width;
    const y = ((mouse.clientY - box.top) * frame.offsetHeight) / box.height;
    return [
      x - frame.clientLeft - parseFloat(style.paddingLeft),
      y - frame.clientTop - parseFloat(style.paddingTop),
    ];
  };

  const steps = {
    read() {
      const transfer = state.start?.defaultPrevented ? undefined : state.start?.dataTransfer;
      state.start = undefined;
      if (!transfer) return null;
      const items = transfer.types.map(format => [format, transfer.getData(format)]);
      return JSON.stringify({ items, effectAllowed: transfer.effectAllowed });
    },
    drag: () => fire(state.source, 'drag', 'none'),
    over() {
      const hit = elementUnderMouse();
      if (hit instanceof HTMLIFrameElement) return [hit.contentWindow, ...pointInFrame(hit)];
      /** @type {DataTransfer['dropEffect'][]} */
      const effects = mouse.ctrlKey ? ['copy', 'move', 'link'] : ['move', 'copy', 'link'];
      const usual = effects.find(isAllowed) ?? 'none';
      if (hit !== state.target) {
        fire(hit, 'dragenter', usual, state.target);
        leaveTarget(hit);
        state.target = hit;
      }
      const chosen = fire(hit, 'dragover', usual);
      state.effect = isAllowed(chosen) ? chosen : 'none';
      return null;
    },
    drop() {
      const accepted = state.effect ?? 'none';
      if (accepted !== 'none') {
        fire(state.target, 'drop', accepted);
        state.target = undefined;
      }
      leaveTarget();
      return accepted;
    },
    leave: () => leaveTarget(),
    end: () => fire(state.source, 'dragend', effect),
  };
  return steps[name]();
};
