//! Takes secrets out of text, in the forms in which pages and our own messages repeat them.

use std::sync::LazyLock;

use regex::Regex;

use crate::secret::MASK;

/// A shorter start of a secret than this is as likely to be other text.
const SHORTEST_TELLING_PREFIX: usize = 3;
const SHORTEST_SPREAD: usize = 4;

#[derive(Default)]
pub(crate) struct Scrubber {
    /// Each with its pattern. Longest first, so that a secret that holds another goes as a whole.
    secrets: Vec<(String, Option<Regex>)>,
}

impl Scrubber {
    pub fn add(&mut self, secret: &str) {
        // Codes are often shown in capitals.
        for form in [secret.trim().to_owned(), secret.trim().to_uppercase()] {
            if !form.is_empty() && self.secrets.iter().all(|(known, _)| *known != form) {
                let at = self.secrets.partition_point(|(known, _)| known.len() >= form.len());
                self.secrets.insert(at, (form.clone(), pattern_for(&form)));
            }
        }
    }

    pub fn scrub(&self, text: &str) -> String {
        // Masks are held apart, or a secret such as "secret" would be found in them.
        let mut pieces: Vec<String> = text.split(MASK).map(str::to_owned).collect();
        for pattern in self.secrets.iter().flat_map(|(_, pattern)| pattern) {
            pieces = pieces.iter().flat_map(|p| pattern.split(p)).map(str::to_owned).collect();
        }
        for (secret, _) in &self.secrets {
            pieces = pieces.iter().flat_map(|piece| split_at_secret(piece, secret)).collect();
        }
        pieces.join(MASK)
    }
}

/// `text` without the user and password of any URL, or the value of a parameter named for a credential.
pub(crate) fn without_credentials(text: &str) -> String {
    static CREDENTIAL: LazyLock<Regex> = LazyLock::new(|| {
        let names = "token|key|secret|pass|pwd|auth|sig|session|sid|code|credential|jwt";
        let pattern =
            format!(r#"(?i)(://)[^/\s"]+(?:(@)|(…))|([?&#;][\w.-]*(?:{names})[\w.-]*=)[^&#\s"]+"#);
        Regex::new(&pattern).expect("a valid pattern")
    });
    CREDENTIAL.replace_all(text, format!("${{1}}${{4}}{MASK}${{2}}${{3}}")).into_owned()
}

/// `text` without credentials, or any value in a URL's query or fragment: no name says that one is harmless.
pub(crate) fn without_url_secrets(text: &str) -> String {
    static VALUE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"([?&#][\w.%\[\]-]+=)[^&#\s"]+"#).expect("a valid pattern"));
    VALUE.replace_all(&without_credentials(text), format!("${{1}}{MASK}")).into_owned()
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
fn split_at_secret(text: &str, secret: &str) -> Vec<String> {
    let mut pieces = Vec::new();
    for between in text.split(secret) {
        let mut piece = String::new();
        for stretch in between.split_inclusive('…') {
            let ends = secret.char_indices().map(|(at, _)| at).skip(SHORTEST_TELLING_PREFIX);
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
        secrets.iter().for_each(|secret| scrubber.add(secret));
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
