//! Takes secrets out of text, in the forms in which pages and our own messages repeat them.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use regex::Regex;

use super::urls::mask_url_credentials;
use crate::redact::MASK;

/// A shorter start of a secret than this is as likely to be other text.
const SHORTEST_TELLING_PREFIX: usize = 3;
const SHORTEST_TOKEN_PREFIX: usize = 8;
const SHORTEST_SPREAD: usize = 4;

#[derive(Default)]
pub(crate) struct Scrubber {
    /// Each with its pattern. Longest first, so that a secret that holds another goes as a whole.
    secrets: Vec<(String, Option<Regex>)>,
    /// Texts that are looked for only as they stand. Longest first too.
    literals: Vec<String>,
}

impl Scrubber {
    /// Says whether it was new.
    pub fn add(&mut self, secret: &str) -> bool {
        let known = self.secrets.len();
        // Codes are often shown in capitals.
        for form in [secret.trim().to_owned(), secret.trim().to_uppercase()] {
            if !form.is_empty() && self.secrets.iter().all(|(known, _)| *known != form) {
                let at = self.secrets.partition_point(|(known, _)| known.len() >= form.len());
                self.secrets.insert(at, (form.clone(), pattern_for(&form)));
            }
        }
        self.add_literals(base64_forms(secret.trim()));
        self.secrets.len() > known
    }

    /// For a cookie or a token, which no page spells out in its own way. Says whether it was new.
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

    /// `text` without the secrets, and without the credentials in any URL.
    pub fn mask(&self, text: &str) -> String {
        mask_url_credentials(&self.scrub(text), &[])
    }

    pub fn scrub(&self, text: &str) -> String {
        if self.is_empty() {
            return text.to_owned();
        }
        // Masks are held apart, or a secret such as "secret" would be found in them.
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
            pieces = pieces
                .iter()
                .flat_map(|piece| split_at_secret(piece, secret, SHORTEST_TELLING_PREFIX))
                .collect();
        }
        pieces.join(MASK)
    }
}

/// Whether a password that was not given as a secret can be told from a page's own words.
pub(crate) fn is_telling(password: &str) -> bool {
    let is_word = password.chars().all(char::is_alphabetic);
    password.chars().count() >= if is_word { 8 } else { 6 }
        && !password.eq_ignore_ascii_case("password")
}

/// Whether a cookie may sign a user in. A preference, such as `theme=dark`, is a page's own word.
pub(crate) fn is_credential(name: &str, value: &str) -> bool {
    looks_like_token(value) || (has_credential_name(name) && is_telling(value))
}

/// Whether the name of a cookie, a header or a variable says that it holds a credential.
pub(crate) fn has_credential_name(name: &str) -> bool {
    const WORDS: [&str; 13] = [
        "auth",
        "bypass",
        "credential",
        "jwt",
        "key",
        "login",
        "password",
        "secret",
        "sess",
        "sid",
        "signature",
        "srf",
        "token",
    ];
    let name = name.to_lowercase();
    WORDS.iter().any(|word| name.contains(word))
}

/// Whether `value` is long and mixes letters and digits, as a generated token does.
pub(crate) fn looks_like_token(value: &str) -> bool {
    value.len() >= 12
        && value.contains(|letter: char| letter.is_ascii_digit())
        && value.contains(|letter: char| letter.is_ascii_alphabetic())
        && !value.contains(['@', ' '])
}

/// The letters of base64 that a secret alone decides, wherever it starts in what is encoded.
fn base64_forms(secret: &str) -> Vec<String> {
    let at_offset = |offset: usize| {
        let encoded = STANDARD.encode([&[0; 2][..offset], secret.as_bytes()].concat());
        encoded[(offset * 8).div_ceil(6)..(offset + secret.len()) * 8 / 6].to_owned()
    };
    let forms = (0..3).filter(|_| secret.len() >= SHORTEST_SPREAD + 2).map(at_offset);
    let escaped = |form: &String| form.replace('+', "%2B").replace('/', "%2F");
    forms
        .flat_map(|form| [escaped(&form), form.replace('+', "-").replace('/', "_"), form])
        .collect()
}

/// Matches the secret with any of its characters escaped for a URL, HTML, JSON or Rust. `None`
/// for one too long to compile, which is then found only as it stands.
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
            _ if letter.is_whitespace() => r"|\s*|\+|&nbsp;",
            _ => "",
        };
        format!("(?:(?i:{percent}){named}|{escaped}|{plain})")
    };
    // A code may be shown in groups, or one character to a box.
    let gap = if secret.len() >= SHORTEST_SPREAD { " ?" } else { "" };
    Regex::new(&secret.chars().map(spellings).collect::<Vec<_>>().join(gap)).ok()
}

/// Splits at the secret, and at a start of it that was cut off with `…`.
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

    fn scrub(secrets: &[&str], text: &str) -> String {
        let mut scrubber = Scrubber::default();
        secrets.iter().for_each(|secret| _ = scrubber.add(secret));
        scrubber.scrub(text)
    }

    #[test]
    fn every_spelling_of_a_secret_goes() {
        let secret = "p&ss \"wörd\"";
        for text in [secret, "p%26ss+%22w%C3%B6rd%22", r#"p&ss \"wörd\""#, "p&amp;ss \"wörd\""] {
            assert_eq!(scrub(&[secret], &format!("<{text}>")), "<[secret]>");
        }
    }

    #[test]
    fn a_secret_within_base64_goes() {
        for around in ["{}", "a{}", "ada:{}!", "{\"pw\":\"{}\"}"] {
            let encoded = STANDARD.encode(around.replace("{}", "hunter2?>~"));
            let left = scrub(&["hunter2?>~"], &encoded);
            assert!(left.contains(MASK) && left.len() - MASK.len() <= encoded.len() - 12, "{left}");
        }
    }

    #[test]
    fn a_secret_that_was_cut_short_goes() {
        assert_eq!(scrub(&["hunter2"], "key: hunt… and so on…"), "key: [secret] and so on…");
    }

    #[test]
    fn a_secret_that_is_spread_out_goes() {
        assert_eq!(scrub(&["481516"], "4 8 1 5 1 6, 481 516"), "[secret], [secret]");
    }

    #[test]
    fn secrets_do_not_spoil_each_other_or_the_mask() {
        assert_eq!(scrub(&["secret", "secret-2", ""], "secret-2 [secret]"), "[secret] [secret]");
    }
}
