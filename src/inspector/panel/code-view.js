// Shows Rust code in the inspector's window, with colours. The code only ever becomes text nodes.

/** Matches a string, the name of a call, or the words that every statement has. */
const TOKEN = /(r#".*?"#|r"[^"]*"|"(?:[^"\\]|\\.)*")|(\.await\?;?|\blet\b)|(\w+!?)(?=\()/g;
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
