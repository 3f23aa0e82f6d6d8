//! Writes an outline, the list of a page's roles, names and texts, in the grammar of ARIA
//! snapshots.
//!
//! This is a stored format: `docs/snapshots.md` defines it, and a change here changes the snapshots
//! that users have committed.

use std::fmt::Write;
use std::sync::LazyLock;

use regex::{Captures, NoExpand, Regex};

use crate::dom::Matcher;
use crate::driver::OutlineLine;
use crate::record::Record;
use crate::redact::mask_url_credentials;

/// Replaces secrets in a page's texts, and whatever varies between runs, such as ports and ids.
pub(crate) struct OutlineNormaliser<'a> {
    pub record: &'a Record,
    /// The page's origin, such as `http://127.0.0.1:40123`. URLs within it are written as paths.
    pub origin: String,
    /// The texts that the test wants replaced, each with its replacement.
    pub redactions: &'a [(Matcher, String)],
}

impl OutlineNormaliser<'_> {
    fn text(&self, text: &str) -> String {
        self.without_credentials(&self.redacted(text))
    }

    /// Masks the credentials in URLs. This is done last, so that a value which a redaction has
    /// replaced keeps that replacement.
    fn without_credentials(&self, text: &str) -> String {
        let replacements: Vec<_> =
            self.redactions.iter().map(|(_, replacement)| replacement.as_str()).collect();
        mask_url_credentials(text, &replacements)
    }

    /// Masks secrets, applies the test's redactions, and replaces the ports of local servers.
    fn redacted(&self, text: &str) -> String {
        static LOCAL_PORT: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"(?i)(localhost|127(?:\.\d+){3}|0\.0\.0\.0|\[::1\])(:|%3A)\d+")
                .expect("a valid pattern")
        });
        let mut text = String::from(self.record.redactor.mask_secrets(text));
        for (matcher, replacement) in self.redactions {
            text = match matcher {
                Matcher::Regex(regex) => {
                    regex.replace_all(&text, NoExpand(replacement)).into_owned()
                }
                other => match other.text().filter(|literal| !literal.is_empty()) {
                    Some(literal) => text.replace(literal, replacement),
                    None => text,
                },
            };
        }
        LOCAL_PORT.replace_all(&text, "$1$2[port]").into_owned()
    }

    /// Returns a link's URL as the outline shows it. Masks and replaces what [`Self::text`] does,
    /// and also drops the page's own origin and replaces generated ids with `[id]`.
    fn url(&self, url: &str) -> String {
        static GENERATED: LazyLock<Regex> = LazyLock::new(|| {
            let uuid = "[[:xdigit:]]{8}(?:-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}";
            let react = "[:«][rR][0-9a-zA-Z]+[:»]|_[rR]_[0-9a-z]+_";
            Regex::new(&format!("{uuid}|{react}|[[:alnum:]]+")).expect("a valid pattern")
        });
        let own_path = url
            .strip_prefix(&self.origin)
            .filter(|path| path.is_empty() || path.starts_with(['/', '?', '#']));
        let url =
            self.redacted(own_path.map_or(url, |path| if path.is_empty() { "/" } else { path }));
        // A link within the page, such as `#x7f3k`, names an element's id. Ids are often generated,
        // so there a short mix of letters and digits counts as generated too.
        let is_anchor = url.starts_with('#') && !url.starts_with("#/");
        let replace_if_generated = |piece: &Captures| {
            let piece = &piece[0];
            let digits = piece.bytes().filter(u8::is_ascii_digit).count();
            let is_hash = digits > 0
                && piece.len() >= 16
                && piece.bytes().all(|byte| byte.is_ascii_hexdigit());
            let looks_random = digits >= 3
                || (digits > 0 && piece.len() >= 6 && !piece.ends_with(char::is_numeric));
            let is_generated =
                !piece.chars().all(char::is_alphanumeric) || is_hash || (is_anchor && looks_random);
            if is_generated { "[id]" } else { piece }.to_owned()
        };
        self.without_credentials(&GENERATED.replace_all(&url, replace_if_generated))
    }
}

/// Returns the outline as YAML text, with one list item for each of `lines`.
pub(crate) fn write(lines: &[OutlineLine], normaliser: &OutlineNormaliser<'_>) -> String {
    let mut outline = String::new();
    for (index, line) in lines.iter().enumerate() {
        let indent = "  ".repeat(line.depth);
        let _ = write!(outline, "{indent}- {}", key(line, normaliser));
        let has_children = lines.get(index + 1).is_some_and(|next| next.depth > line.depth);
        let _ = match (&line.text, &line.url) {
            (Some(text), _) => writeln!(outline, ": {}", value(&normaliser.text(text))),
            (_, Some(url)) => {
                writeln!(outline, ":\n{indent}  - /url: {}", value(&normaliser.url(url)))
            }
            _ => writeln!(outline, "{}", if has_children { ":" } else { "" }),
        };
    }
    outline
}

/// Returns the part of a line before the colon, such as `heading "Orders" [level=1]`.
fn key(line: &OutlineLine, normaliser: &OutlineNormaliser<'_>) -> String {
    let mut key = line.role.clone();
    if !line.name.is_empty() {
        let _ = write!(key, " {}", quoted(&normaliser.text(&line.name)));
    }
    for mark in &line.marks {
        let _ = write!(key, " [{mark}]");
    }
    if needs_quotes(&key) { format!("'{}'", key.replace('\'', "''")) } else { key }
}

fn value(text: &str) -> String {
    if needs_quotes(text) { quoted(text) } else { text.to_owned() }
}

fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// Whether YAML would read the bare text as something else.
fn needs_quotes(text: &str) -> bool {
    const KEYWORDS: [&str; 10] = ["y", "n", "yes", "no", "true", "false", "on", "off", "null", "~"];
    text.is_empty()
        || text.trim() != text
        || text.starts_with(|first| "-?:,[]{}#&*!|>'\"%@`".contains(first))
        || text.ends_with(':')
        || [": ", " #"].iter().any(|sign| text.contains(sign))
        || text.contains(|letter: char| letter.is_control() || "{}`".contains(letter))
        || text.parse::<f64>().is_ok()
        || KEYWORDS.contains(&text.to_lowercase().as_str())
}
