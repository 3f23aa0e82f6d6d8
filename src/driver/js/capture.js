// A copy of the document for the healer, which has no browser. It holds no field's value.
import { locateAll, setPin } from './locate.js';
import { labelTextsOf, nameOf } from './names.js';
import { surfacesOf } from './reach.js';
import { roleOf } from './roles.js';
import { isInteractive, ownTextOf } from './state.js';
import { isField, isTickBox } from './states.js';
import { clip, holdsContent, isInputButton, normalise, textOf } from './text.js';
import { closest, descendantsOf, is, parentOf, tagOf } from './tree.js';

const LONGEST_TEXT = 300;

/** @type {Element[]} */
let captured = [];

/** @param {Element} element */
function attributesOf(element) {
  const valueIsTyped = isField(element) && !isTickBox(element) && !isInputButton(element);
  return element
    .getAttributeNames()
    .filter(name => !['style', 'srcdoc'].includes(name) && !(name === 'value' && valueIsTyped))
    .map(name => [name, clip(element.getAttribute(name) ?? '', LONGEST_TEXT)]);
}

export function capture() {
  captured = descendantsOf(document).filter(
    element => holdsContent(element) && !closest(element, 'head'),
  );
  const indexOf = new Map(captured.map((element, index) => [element, index]));
  const texts = new Map();
  const nodes = captured.map(element => {
    const role = roleOf(element);
    const interactive = isInteractive(element, role);
    const parent = parentOf(element);
    const text = isField(element) && !isInputButton(element) ? '' : textOf(element, texts);
    return {
      parent: (parent && indexOf.get(parent)) ?? null,
      tag: tagOf(element),
      attributes: attributesOf(element),
      role,
      name: role || interactive ? clip(nameOf(element), LONGEST_TEXT) : '',
      labels: labelTextsOf(element).map(label => clip(normalise(label), LONGEST_TEXT)),
      text: clip(normalise(text.slice(0, LONGEST_TEXT * 20)), LONGEST_TEXT),
      ownText: ownTextOf(element),
      visible: surfacesOf(element).length > 0,
      interactive,
      editable: is(
        element,
        ':read-write, input[readonly], textarea[readonly], input:disabled, textarea:disabled',
      ),
    };
  });
  return { url: location.href, title: document.title, nodes };
}

/**
 * The first of `queries` that finds the captured element and no other; -1 if none does.
 * @param {{ node: number, queries: import('./locate.js').Query[] }} options
 */
export const firstUnique = ({ node, queries }) =>
  queries.findIndex(query => {
    const found = locateAll(query);
    return found.length === 1 && found[0] === captured[node];
  });

/** @param {{ node: number, pin: number }} options */
export const pinCaptured = ({ node, pin }) => setPin(pin, captured[node]);
