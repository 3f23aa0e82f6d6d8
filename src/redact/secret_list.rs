//! Finds known secrets in a text and replaces them with `[secret]`. A secret is also found where it
//! is escaped, encoded as base64, written in capitals, spread out with spaces, or cut short.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use regex::Regex;

use super::secret::MASK;

/// Where a text is cut short with `…` in the middle of a secret, as in `hunt…` for `hunter2`, the
/// start of the secret is masked if it has at least this many characters. Fewer characters could
/// just as well be the start of another word.
const SHORTEST_SECRET_PREFIX: usize = 3;
/// The same limit for the start of a token, such as a cookie's value, or of a base64 form.
const SHORTEST_TOKEN_PREFIX: usize = 8;
/// A secret of at least this many bytes is also looked for with spaces between its characters.
const SHORTEST_SPREAD_SECRET: usize = 4;
/// A secret of at least this many bytes is also looked for within base64.
const SHORTEST_BASE64_SECRET: usize = 6;

/// The secrets and tokens that are to be masked.
#[derive(Default)]
pub(super) struct SecretList {
    /// Each secret, with the pattern that finds its other spellings. The longest comes first, so
    /// that a secret which contains another is masked as a whole.
    secrets: Vec<(String, Option<Regex>)>,
    /// Tokens and encoded forms, which have no pattern for other spellings. The longest is first.
    literals: Vec<String>,
}

impl SecretList {
    /// Adds a secret, without the white space around it. Returns false if it is blank or was in the
    /// list already.
    pub fn add_secret(&mut self, secret: &str) -> bool {
        let known = self.secrets.len();
        // Pages often show a code, such as a voucher, in capitals, so that form is added too.
        for form in [secret.trim().to_owned(), secret.trim().to_uppercase()] {
            if !form.is_empty() && self.secrets.iter().all(|(known, _)| *known != form) {
                let at = self.secrets.partition_point(|(known, _)| known.len() >= form.len());
                self.secrets.insert(at, (form.clone(), pattern_for(&form)));
            }
        }
        self.add_literals(base64_forms(secret.trim()));
        self.secrets.len() > known
    }

    /// Adds a cookie's value or a token. Pages do not reformat such values, so only the token
    /// itself and its URL-encoded, URL-decoded and base64 forms are looked for, without the slow
    /// pattern that a secret gets. Returns false if the token was in the list already.
    pub fn add_token(&mut self, token: &str) -> bool {
        let is_new = !self.literals.iter().any(|known| known == token);
        if is_new {
            let decoded =
                percent_encoding::percent_decode_str(token).decode_utf8_lossy().into_owned();
            let encoded = url::form_urlencoded::byte_serialize(token.as_bytes()).collect();
            self.add_literals(
                [token.to_owned(), decoded, encoded].into_iter().chain(base64_forms(token)),
            );
        }
        is_new
    }

    fn add_literals(&mut self, forms: impl IntoIterator<Item = String>) {
        for form in forms {
            if !self.literals.contains(&form) {
                let at = self.literals.partition_point(|known| known.len() >= form.len());
                self.literals.insert(at, form);
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        self.secrets.is_empty() && self.literals.is_empty()
    }

    /// Returns `text` with `[secret]` in place of each secret and token.
    pub fn mask(&self, text: &str) -> String {
        if self.is_empty() {
            return text.to_owned();
        }
        // The text is split at each secret and joined again with the mask. Any `[secret]` that is
        // already in the text is split off first, or a secret such as "secret" would be found
        // inside it.
        let mut pieces: Vec<String> = text.split(MASK).map(str::to_owned).collect();
        for literal in
            self.literals.iter().filter(|literal| text.contains(*literal) || text.contains('…'))
        {
            pieces = pieces
                .iter()
                .flat_map(|piece| split_at_secret(piece, literal, SHORTEST_TOKEN_PREFIX))
                .collect();
        }
        for pattern in self.secrets.iter().flat_map(|(_, pattern)| pattern) {
            pieces = pieces.iter().flat_map(|p| pattern.split(p)).map(str::to_owned).collect();
        }
        for (secret, _) in &self.secrets {
            // A failure quotes a text that it has cut short, which escapes quotes and backslashes.
            let quoted = format!("{secret:?}");
            let escaped = Some(&quoted[1..quoted.len() - 1]).filter(|escaped| escaped != secret);
            for form in escaped.into_iter().chain([secret.as_str()]) {
                pieces = pieces
                    .iter()
                    .flat_map(|piece| split_at_secret(piece, form, SHORTEST_SECRET_PREFIX))
                    .collect();
            }
        }
        pieces.join(MASK)
    }
}

/// The ways in which `secret` can appear inside a longer base64 text. Base64 encodes groups of
/// three bytes, so there is one form for each offset in a group. Each form has only the characters
/// that do not depend on the bytes around the secret, and also comes percent-encoded and in
/// URL-safe base64. Returns no forms for a secret shorter than `SHORTEST_BASE64_SECRET`.
fn base64_forms(secret: &str) -> Vec<String> {
    let at_offset = |offset: usize| {
        let encoded = STANDARD.encode([&[0; 2][..offset], secret.as_bytes()].concat());
        encoded[(offset * 8).div_ceil(6)..(offset + secret.len()) * 8 / 6].to_owned()
    };
    let forms = (0..3).filter(|_| secret.len() >= SHORTEST_BASE64_SECRET).map(at_offset);
    let escaped = |form: &String| form.replace('+', "%2B").replace('/', "%2F");
    forms
        .flat_map(|form| [escaped(&form), form.replace('+', "-").replace('/', "_"), form])
        .collect()
}

/// A pattern that matches the secret even if characters other than ASCII letters and digits are
/// escaped, as in `%26`, `&amp;`, `&#38;`, `\u0026` or `\"`. From `SHORTEST_SPREAD_SECRET` bytes
/// on, it also allows a space between characters. Returns `None` if the secret is too long to
/// compile; the secret is then found only letter for letter.
fn pattern_for(secret: &str) -> Option<Regex> {
    let spellings = |letter: char| {
        if letter.is_ascii_alphanumeric() {
            return letter.to_string();
        }
        let bytes = letter.to_string().into_bytes();
        let percent: String = bytes.iter().map(|byte| format!("%(?:25)*{byte:02x}")).collect();
        let plain = regex::escape(&letter.to_string());
        let escaped = regex::escape(&letter.escape_debug().to_string());
        let named = match letter {
            '&' => "|&amp;",
            '<' => "|&lt;",
            '>' => "|&gt;",
            '"' => "|&quot;",
            '\'' => "|&apos;",
            _ if letter.is_whitespace() => r"|\s*|\+|&nbsp;",
            _ => "",
        };
        let code = u32::from(letter);
        let mut by_number = format!("&#0*{code};|&#x0*{code:x};|");
        for unit in letter.encode_utf16(&mut [0; 2]) {
            by_number += &format!(r"\\u{unit:04x}");
        }
        format!("(?:(?i:{percent}|{by_number}){named}|{escaped}|{plain})")
    };
    // Allow a space between the characters, since a page may show a code in groups of digits, or
    // with each character in a box of its own.
    let gap = if secret.len() >= SHORTEST_SPREAD_SECRET { " ?" } else { "" };
    Regex::new(&secret.chars().map(spellings).collect::<Vec<_>>().join(gap)).ok()
}

/// Returns the pieces of `text` between the occurrences of `secret`. The first `shortest_start` or
/// more characters of the secret count as an occurrence too if `…` follows them.
fn split_at_secret(text: &str, secret: &str, shortest_start: usize) -> Vec<String> {
    let mut pieces = Vec::new();
    for between in text.split(secret) {
        let mut piece = String::new();
        for stretch in between.split_inclusive('…') {
            let ends = secret.char_indices().map(|(at, _)| at).skip(shortest_start);
            let cut = stretch.strip_suffix('…').and_then(|before| {
                ends.filter_map(|end| before.strip_suffix(&secret[..end])).last()
            });
            piece.push_str(cut.unwrap_or(stretch));
            if cut.is_some() {
                pieces.push(std::mem::take(&mut piece));
            }
        }
        pieces.push(piece);
    }
    pieces
}

#[cfg(test)]
mod tests {
    use super::*;

    fn mask(secrets: &[&str], text: &str) -> String {
        let mut list = SecretList::default();
        for secret in secrets {
            list.add_secret(secret);
        }
        list.mask(text)
    }

    #[test]
    fn every_spelling_of_a_secret_is_masked() {
        let secret = "p&ss \"wörd\"";
        for text in [secret, "p%26ss+%22w%C3%B6rd%22", r#"p&ss \"wörd\""#, "p&amp;ss \"wörd\""] {
            assert_eq!(mask(&[secret], &format!("<{text}>")), "<[secret]>");
        }
    }

    #[test]
    fn a_secret_with_characters_escaped_by_number_is_masked() {
        for text in ["it&#39;s&#246;", "it&#x27;s&#xF6;", "it&#039;sö", r"it\u0027s\u00f6"] {
            assert_eq!(mask(&["it'sö"], text), "[secret]");
        }
    }

    #[test]
    fn a_secret_within_base64_is_masked() {
        for around in ["{}", "a{}", "ada:{}!", "{\"pw\":\"{}\"}"] {
            let encoded = STANDARD.encode(around.replace("{}", "hunter2?>~"));
            let left = mask(&["hunter2?>~"], &encoded);
            assert!(left.contains(MASK) && left.len() - MASK.len() <= encoded.len() - 12, "{left}");
        }
    }

    #[test]
    fn a_secret_that_was_cut_short_is_masked() {
        assert_eq!(mask(&["hunter2"], "key: hunt… and so on…"), "key: [secret] and so on…");
        assert_eq!(mask(&[r#"a"b\cdef"#], r#"key: "a\"b\\cd…""#), r#"key: "[secret]""#);
    }

    #[test]
    fn a_secret_that_is_spread_out_is_masked() {
        assert_eq!(mask(&["481516"], "4 8 1 5 1 6, 481 516"), "[secret], [secret]");
    }

    #[test]
    fn secrets_do_not_spoil_each_other_or_the_mask() {
        assert_eq!(mask(&["secret", "secret-2", ""], "secret-2 [secret]"), "[secret] [secret]");
    }
}
