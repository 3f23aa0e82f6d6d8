// The script of the inspector's window. It shows the state that Rust sends, and sends back what the
// person asks for. `src/inspector/state.rs` declares the same types.

import { codeLine, createElement, withLineBreaks } from './code-view.js';

/**
 * @typedef {object} PanelState
 * @property {'record' | 'pick' | 'paused' | 'failed'} purpose
 * @property {'off' | 'record' | 'pick' | 'assert'} mode
 * @property {string} subject
 * @property {string} detail
 * @property {string | null} file
 * @property {{ lines: string[], requests: string[] }[]} steps
 * @property {boolean} canUndo
 * @property {string[]} offers
 * @property {string[]} variables
 * @property {string | null} pointed
 * @property {number} pickCount
 * @property {string} picked
 * @property {string} matches
 * @property {string[] | null} files
 * @property {string | null} problem
 */

const TITLES = {
  record: 'Recording is paused',
  pick: 'Pick a locator',
  paused: 'Paused',
  failed: 'The test has failed',
};
const TITLES_OF_MODES = {
  record: 'Recording',
  assert: 'Choose what to assert',
  pick: 'Pick a locator',
  off: '',
};
const FINISH_LABELS = { record: 'Finish', pick: 'Finish', paused: 'Resume', failed: 'Go on' };
const HINTS = {
  record: 'Use the app. Each step is written to the file at once.',
  assert: 'Click the element to check. Escape cancels.',
  pick: 'Point at an element to see its locator, and click to keep it. Escape cancels.',
  off: 'The app is yours to use. Nothing is being recorded.',
};

/** @type {(command: unknown) => void} */
const send = command => void (/** @type {any} */ (globalThis).sendCommand(command));

/** @param {string} id */
const byId = id => /** @type {HTMLInputElement} */ (document.getElementById(id));

/** @type {PanelState | undefined} */
let shown;
/** The locator that was typed or picked, which comes back when the mouse leaves the app. */
let keptLocator = '';

/** @type {(id: string, text: string | null) => void} */
const showText = (id, text) => void Object.assign(byId(id), { textContent: text, hidden: !text });

/** @param {PanelState} state */
function showHeader({ purpose, mode, subject, detail, file, canUndo }) {
  document.body.dataset.light = mode === 'off' ? purpose : mode;
  document.body.dataset.purpose = purpose;
  document.body.classList.toggle('idle', mode === 'off');
  byId('title').textContent = TITLES_OF_MODES[mode] || TITLES[purpose];
  byId('subject').textContent = subject;
  showText('detail', detail);
  byId('finish').textContent = FINISH_LABELS[purpose];
  byId('step').hidden = purpose !== 'paused';
  byId('record').textContent = purpose === 'record' ? 'Record' : 'Record from here';
  byId('record').title = file ? `Writes into ${file}` : '';
  for (const id of ['record', 'assert', 'pick']) byId(id).ariaPressed = String(mode === id);
  for (const id of ['record', 'assert', 'undo']) byId(id).hidden = purpose === 'pick';
  byId('undo').disabled = !canUndo;
  byId('hint').textContent = HINTS[mode];
}

/** @param {PanelState['steps']} steps */
function showSteps(steps) {
  const items = steps.map(({ lines, requests }) => {
    const isAssertion = lines.at(-1)?.startsWith('expect(');
    const caused = requests.map(request => createElement('p', 'quiet', request));
    return createElement('li', isAssertion ? 'assertion' : '', ...lines.map(codeLine), ...caused);
  });
  byId('steps').replaceChildren(...items);
}

/** @param {string[]} offers */
function showOffers(offers) {
  const items = offers.map(code => {
    const button = createElement(
      'button',
      'offer',
      createElement('span', '', ...code.split('\n').map(codeLine)),
    );
    button.onclick = () => send({ takeOffer: code });
    return createElement('li', '', button);
  });
  byId('offers').replaceChildren(...items);
  byId('offers-section').hidden = !offers.length;
}

/** @param {PanelState} state */
function showState(state) {
  /** @param {keyof PanelState} key */
  const hasChanged = key => JSON.stringify(state[key]) !== JSON.stringify(shown?.[key]);
  showHeader(state);
  if (hasChanged('steps')) showSteps(state.steps);
  if (hasChanged('offers')) showOffers(state.offers);
  if (hasChanged('files')) {
    byId('upload').hidden = !state.files;
    byId('files').replaceChildren(...(state.files ?? []).map(file => new Option(file)));
    byId('path').value = '';
    if (state.files) byId('path').focus();
  }
  if (hasChanged('steps') || hasChanged('offers'))
    byId('hint').scrollIntoView({ block: 'nearest' });
  showText('problem', state.problem);
  showText(
    'variables',
    state.variables.length ? `Set ${state.variables.join(' and ')} when you run the test.` : null,
  );
  if (hasChanged('pickCount') && state.pickCount > 0) keptLocator = withLineBreaks(state.picked);
  const pointed = state.pointed && withLineBreaks(state.pointed);
  if (hasChanged('pointed') || hasChanged('pickCount'))
    byId('locator').value = pointed ?? keptLocator;
  const isPreview = pointed !== null && pointed !== keptLocator;
  byId('matches').textContent = isPreview ? 'Click to keep it' : state.matches;
  shown = state;
}

for (const mode of ['record', 'assert', 'pick']) {
  // Leaving the choice of an element goes back to recording, if that is what the window is for.
  const modeAfter = () =>
    mode === 'assert' || (mode === 'pick' && shown?.purpose === 'record') ? 'record' : 'off';
  byId(mode).onclick = () => send({ setMode: shown?.mode === mode ? modeAfter() : mode });
}
for (const command of ['undo', 'step', 'finish']) byId(command).onclick = () => send(command);
byId('locator').oninput = () => send({ tryLocator: (keptLocator = byId('locator').value) });
byId('copy').onclick = () => {
  byId('locator').select();
  // A blank page is no secure context, and so has no `navigator.clipboard`.
  if (document.execCommand('copy')) byId('matches').textContent = 'Copied';
};
byId('upload').onsubmit = event => {
  event.preventDefault();
  const paths = byId('path').value.split(',');
  send({ chooseFiles: paths.map(path => path.trim()).filter(Boolean) });
};
byId('cancel-upload').onclick = () => send({ chooseFiles: [] });
byId('theme').ariaPressed = String(matchMedia('(prefers-color-scheme: dark)').matches);
byId('theme').onclick = () => {
  const isDark = byId('theme').ariaPressed !== 'true';
  byId('theme').ariaPressed = String(isDark);
  document.documentElement.style.colorScheme = isDark ? 'dark' : 'light';
};
Object.assign(globalThis, { showState });
