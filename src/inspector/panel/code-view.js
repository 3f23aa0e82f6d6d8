// Shows Rust code in the inspector's window, with colours. The code only ever becomes text nodes.

const LONGEST_LINE = 56;
const STRING = /r#".*?"#|r"[^"]*"|"(?:[^"\\]|\\.)*"/;
/** Matches a string, the name of a call, or the words that every statement has. */
const TOKEN = new RegExp(`(${STRING.source})|${/(\.await\?;?|\blet\b)|(\w+!?)(?=\()/.source}`, 'g');
const TOKEN_CLASSES = ['string', 'keyword', 'call'];

/**
 * @param {string} tag
 * @param {string} className
 * @param {(Node | string)[]} children
 */
export function createElement(tag, className, ...children) {
  const element = Object.assign(document.createElement(tag), { className });
  element.append(...children);
  return element;
}

/** @param {string} line */
export function codeLine(line) {
  const code = createElement('code', '');
  /** @param {string} text A line may break before each dot of this. */
  const addPlain = text => {
    for (const piece of text.split(/(?=\.)/))
      code.append(...(piece.startsWith('.') ? [document.createElement('wbr')] : []), piece);
  };
  let end = 0;
  for (const match of line.matchAll(TOKEN)) {
    addPlain(line.slice(end, match.index));
    if (match[2]) code.append(document.createElement('wbr'));
    code.append(createElement('span', TOKEN_CLASSES[match.slice(1).findIndex(Boolean)], match[0]));
    end = match.index + match[0].length;
  }
  addPlain(line.slice(end));
  return code;
}

/**
 * Puts each call of a long locator on a line of its own, as rustfmt would.
 * @param {string} locator
 */
export function withLineBreaks(locator) {
  if (locator.length <= LONGEST_LINE) return locator;
  const stringOrDot = new RegExp(
    `${STRING.source}|(?<=\\))\\.(?=get_by|locator|filter|frame)`,
    'g',
  );
  return locator.replace(stringOrDot, match => (match === '.' ? '\n    .' : match));
}
