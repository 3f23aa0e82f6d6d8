// Writes and reads Rust's string literals, in which locators and recorded steps hold their texts.

/**
 * The characters that must be escaped, besides quotes and backslashes: those that cannot be seen,
 * and those that change the direction of text, which the Rust compiler refuses in a literal.
 */
const UNPRINTABLE = /[\p{Cc}\p{Cf}\p{Zl}\p{Zp}\p{Co}]|(?! )\p{Zs}/gu;

/** @type {Record<string, string>} */
const SHORT_ESCAPES = { '\n': 'n', '\r': 'r', '\t': 't', '\0': '0' };

/**
 * Returns a literal for the text. It is a raw string if that avoids escapes.
 * @param {string} anyText
 */
export function rustLiteral(anyText) {
  const text = anyText.toWellFormed();
  if (/["\\]/.test(text) && !text.includes('"#') && text.search(UNPRINTABLE) < 0)
    return text.includes('"') ? 'r#"' + text + '"#' : 'r"' + text + '"';
  /** @param {string} letter */
  const escape = letter =>
    '\\' + (SHORT_ESCAPES[letter] ?? `u{${letter.codePointAt(0)?.toString(16)}}`);
  return '"' + text.replace(/["\\]/g, '\\$&').replace(UNPRINTABLE, escape) + '"';
}

/** Matches a literal at the start of a text. */
export const RUST_LITERAL = /^(?:r(#*)"[^]*?"\1|"(?:[^"\\]|\\[^])*")/;

/**
 * Returns the text of a literal that `RUST_LITERAL` has matched.
 * @param {string} literal
 */
export function textOfLiteral(literal) {
  const content = literal.slice(literal.indexOf('"') + 1, literal.lastIndexOf('"'));
  if (literal.startsWith('r')) return content;
  return content.replace(
    /\\(?:u\{([\da-f]{1,6})\}|x([\da-f]{2})|([^]))/gi,
    (_, long, short, letter) =>
      letter
        ? (Object.keys(SHORT_ESCAPES).find(it => SHORT_ESCAPES[it] === letter) ?? letter)
        : String.fromCodePoint(Math.min(parseInt(long ?? short, 16), 0x10ffff)),
  );
}
