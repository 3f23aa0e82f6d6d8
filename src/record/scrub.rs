//! Takes secrets out of text, in the forms in which pages and our own messages repeat them.

use regex::Regex;

use crate::secret::MASK;

/// A shorter start of a secret than this is as likely to be other text.
const SHORTEST_TELLING_PREFIX: usize = 3;

#[derive(Default)]
pub(super) struct Scrubber {
    /// Longest first, so that a secret that holds another goes as a whole.
    secrets: Vec<String>,
    patterns: Vec<Regex>,
}

impl Scrubber {
    pub fn add(&mut self, secret: &str) {
        let secret = secret.trim();
        if secret.is_empty() || self.secrets.iter().any(|known| known == secret) {
            return;
        }
        // Codes are often shown in capitals.
        self.secrets.extend([secret.to_owned(), secret.to_uppercase()]);
        self.secrets.dedup();
        self.secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
        self.patterns = self.secrets.iter().filter_map(|secret| pattern_for(secret)).collect();
    }

    pub fn scrub(&self, text: &str) -> String {
        // Masks are held apart, or a secret such as "secret" would be found in them.
        let mut pieces: Vec<String> = text.split(MASK).map(str::to_owned).collect();
        for pattern in &self.patterns {
            pieces = pieces.iter().flat_map(|p| pattern.split(p)).map(str::to_owned).collect();
        }
        for secret in &self.secrets {
            pieces = pieces.iter().flat_map(|piece| split_at_secret(piece, secret)).collect();
        }
        pieces.join(MASK)
    }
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
    Regex::new(&secret.chars().map(spellings).collect::<String>()).ok()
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
    fn secrets_do_not_spoil_each_other_or_the_mask() {
        assert_eq!(scrub(&["secret", "secret-2", ""], "secret-2 [secret]"), "[secret] [secret]");
    }
}
