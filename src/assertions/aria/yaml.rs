//! Reads the part of YAML that ARIA snapshots are written in: nested lists of keys and texts.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::error::Result;

/// The deepest nesting that is read. The limit keeps the recursion from overflowing the stack.
const MAX_DEPTH: usize = 100;

/// The markers that stand in place of a text, and say that the text is on the lines below.
const BLOCK_MARKERS: [&str; 6] = ["|", "|-", "|+", ">", ">-", ">+"];

/// The pattern of a comment at the end of a line. Unlike in YAML, a `#` after other text starts a
/// comment only if a space or the end of the line follows. Otherwise the text `Order #1234` would
/// be read as "Order".
const COMMENT: &str = r"\s+#(?:\s.*)?";

/// A line of a snapshot: its indentation, and the text after the indentation.
pub(super) type Line<'a> = (usize, &'a str);

/// An item of a list, such as `- link "Help":` with the items below it.
pub(super) struct ListItem<'a> {
    /// The first line, for an error to quote.
    pub line: &'a str,
    pub key: String,
    pub text: Option<String>,
    pub children: Vec<ListItem<'a>>,
}

/// Returns the lines of `text`, without those that are blank or hold only a comment. A comment at
/// the end of a line is kept.
pub(super) fn lines_of(text: &str) -> Vec<Line<'_>> {
    let mut lines = Vec::new();
    // While reading the lines below one of the `BLOCK_MARKERS`: the indentation of the marker's
    // line. In those lines, a leading `#` is text and does not start a comment.
    let mut block_indent = None;
    for line in text.lines().filter(|line| !line.trim().is_empty()) {
        let (indent, line) = (line.len() - line.trim_start().len(), line.trim());
        block_indent = block_indent.filter(|block| indent > *block);
        if block_indent.is_none() && line.starts_with('#') {
            continue;
        }
        if line.rsplit_once(": ").is_some_and(|(_, text)| BLOCK_MARKERS.contains(&text)) {
            block_indent.get_or_insert(indent);
        }
        lines.push((indent, line));
    }
    lines
}

/// Returns the message `problem`, followed by the `line` in which the problem was found.
pub(super) fn problem_in(line: &str, problem: &str) -> String {
    format!("{problem}, in the line {line:?}")
}

/// Reads `lines` as a list that is nested `depth` levels deep. The error is a message for the user.
pub(super) fn read_list<'a>(
    mut lines: &[Line<'a>],
    depth: usize,
) -> Result<Vec<ListItem<'a>>, String> {
    if depth > MAX_DEPTH {
        return Err(format!("the snapshot is more than {MAX_DEPTH} levels deep"));
    }
    let mut items = Vec::new();
    while let [(indent, line), after @ ..] = lines {
        let within;
        (within, lines) =
            after.split_at(after.iter().take_while(|(inner, _)| inner > indent).count());
        let (key, text) = read_entry(line, within).map_err(|problem| problem_in(line, problem))?;
        let children = read_list(if text.is_some() { &[] } else { within }, depth + 1)?;
        items.push(ListItem { line, key, text, children });
    }
    Ok(items)
}

/// Returns the key of an item, and its text. The text may go on over the lines `within` the item.
fn read_entry(line: &str, within: &[Line<'_>]) -> Result<(String, Option<String>), &'static str> {
    static ENTRY: LazyLock<Regex> = LazyLock::new(|| {
        let quoted = r#""(?:[^"\\]|\\.)*""#;
        // The third alternative accepts a role and a regex, such as `link /5" disk/`, even with an
        // unpaired quote. Playwright's recorder leaves a quote within a regex unescaped.
        let key = format!(r#"'(?:[^']|'')*'|{quoted}|\w+\s+/.*?|(?:{quoted}|[^"])*?"#);
        Regex::new(&format!(r"^({key})(?::(?:{COMMENT}|\s+(.+))?|{COMMENT})?$"))
            .expect("a valid pattern")
    });
    let entry = line.strip_prefix("- ").ok_or("an item starts with \"- \"")?;
    let pieces = ENTRY.captures(entry.trim()).ok_or("a quote is not closed")?;
    let rest = within.iter().map(|(_, line)| *line).collect::<Vec<_>>().join(" ");
    let has_children = rest.starts_with("- ");
    let text = match pieces.get(2).map(|text| without_comment(text.as_str())) {
        Some("[]") => None,
        Some(marker) if BLOCK_MARKERS.contains(&marker) && !rest.is_empty() => Some(rest),
        Some(_) if has_children => return Err("an item has a text or children, not both"),
        Some(start) => Some(unquote(format!("{start} {rest}").trim())?),
        None if has_children || rest.is_empty() || !line.ends_with(':') => None,
        None => Some(unquote(&rest)?),
    };
    Ok((unquote(&pieces[1])?, text))
}

/// Returns `text` up to a comment outside its quotes.
fn without_comment(text: &str) -> &str {
    static VALUE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(&format!(r#"^("(?:[^"\\]|\\.)*"|'(?:[^']|'')*'|[^"'].*?){COMMENT}$"#))
            .expect("a valid pattern")
    });
    VALUE.captures(text).and_then(|pieces| pieces.get(1)).map_or(text, |value| value.as_str())
}

/// Returns the text without YAML's quotes, if it has them.
pub(super) fn unquote(text: &str) -> Result<String, &'static str> {
    static HEX_ESCAPE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\\x([[:xdigit:]]{2})|\\.").expect("a valid pattern"));
    if let Some(inner) = text.strip_prefix('\'').and_then(|rest| rest.strip_suffix('\'')) {
        return Ok(inner.replace("''", "'"));
    }
    if !text.starts_with('"') {
        return Ok(text.to_owned());
    }
    // The text is parsed as a JSON string. JSON has all the escapes that recorded snapshots use
    // except `\xNN`, which is first rewritten as `\u00NN`.
    let as_json = HEX_ESCAPE.replace_all(text, |escape: &Captures| match escape.get(1) {
        Some(digits) => format!("\\u00{}", digits.as_str()),
        None => escape[0].to_owned(),
    });
    serde_json::from_str(&as_json).map_err(|_| "a quoted text is malformed")
}
