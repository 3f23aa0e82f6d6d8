// Inserts text at the caret in Firefox, which has no command for that. Rust runs this in
// Mendwright's isolated world.
//
// `execCommand` edits as typing does, with a real `input` event and a step for undo, but fires no
// `beforeinput`. So this script fires that event itself. Editors rely on it, and so does the guard
// that keeps text from reaching the wrong element. The page sees that it is not `isTrusted`.

/**
 * @param {string} text
 * @returns {Window | null} The window of a child frame that has the focus. The caller must then run
 *   this script again in that frame.
 */
text => {
  let focused = document.activeElement;
  while (focused?.shadowRoot?.activeElement) focused = focused.shadowRoot.activeElement;
  if (focused?.matches('iframe, frame'))
    return /** @type {HTMLIFrameElement} */ (focused).contentWindow;
  if (!focused?.matches(':read-write')) return null;

  const init = {
    inputType: 'insertText',
    data: text,
    bubbles: true,
    cancelable: true,
    composed: true,
  };
  // Our own listeners recognise the event by a property that the page's scripts cannot see.
  const event = Object.assign(new InputEvent('beforeinput', init), { isFromTest: true });
  if (focused.dispatchEvent(event) && !document.execCommand('insertText', false, text))
    throw new Error('Firefox has refused to insert the text');
  return null;
};
