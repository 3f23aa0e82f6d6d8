//! Masks the secrets in all text that leaves the library.
//!
//! A [`Redactor`] knows the secrets of a test, and is the only way to make a [`Redacted`] text. The
//! functions that print, that write a test's files, and that build a model's prompt take either a
//! `Redacted` text, or a `Redactor` with which they mask the text themselves. `tests/layers` checks
//! that no other code prints, and that only a listed set of files writes to the disk.

use std::fmt;
use std::ops::Deref;
use std::sync::Mutex;

use serde::Serialize;
use serde_json::Value;

use super::escape::escape_commands;
use super::secret_list::SecretList;
use super::urls::{mask_all_url_values, mask_possible_url_credentials, mask_url_credentials};
use crate::sync::lock;

/// A text in a prompt is cut off after this many characters.
const LONGEST_TEXT_FOR_MODEL: usize = 500;

/// A text whose secrets a [`Redactor`] has masked, except in the JSON values that [`JsonMasking`]
/// leaves plain.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Redacted(String);

impl Deref for Redacted {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Redacted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl From<Redacted> for String {
    fn from(text: Redacted) -> Self {
        text.0
    }
}

/// How the texts within a JSON file are masked.
pub(crate) struct JsonMasking {
    /// The keys whose values are Mendwright's own words, or names from the test's source code.
    /// Those values are not masked. If a short secret happened to occur in one, masking it would
    /// change a word that the code which reads the file relies on.
    pub plain_keys: &'static [&'static str],
    /// Whether credentials in URLs are masked too. A text with a whole URL is masked as for
    /// storage, and one with only a query, as in `/reset?token=…`, as for a message.
    pub masks_urls: bool,
}

/// The secrets of one test, and the ways to mask them for each place that text goes to.
///
/// Code that runs for no test in particular, such as the start of a shared server, uses a redactor
/// without secrets. Such a redactor still masks credentials in URLs, and escapes the control
/// characters that a terminal would take for commands.
#[derive(Default)]
pub(crate) struct Redactor {
    secrets: Mutex<SecretList>,
}

impl Redactor {
    /// Masks `secret` from now on, also where it appears in another form, such as in capitals or in
    /// Base64. Returns false if it is blank or was known already.
    pub fn add_secret(&self, secret: &str) -> bool {
        lock(&self.secrets).add_secret(secret)
    }

    /// Masks a cookie's value or a token from now on. Returns false if it was known already.
    pub fn add_token(&self, token: &str) -> bool {
        lock(&self.secrets).add_token(token)
    }

    pub fn has_secrets(&self) -> bool {
        !lock(&self.secrets).is_empty()
    }

    pub fn finds_secret_in(&self, text: &str) -> bool {
        *self.mask_secrets(text) != *text
    }

    /// Masks the secrets and nothing else. This is for text that must otherwise stay exact, such as
    /// a locator by which the source is edited later.
    pub fn mask_secrets(&self, text: &str) -> Redacted {
        Redacted(lock(&self.secrets).mask(text))
    }

    /// Masks the secrets and the credentials in URLs, for text that a person reads.
    pub fn for_message(&self, text: &str) -> Redacted {
        Redacted(mask_url_credentials(&self.mask_secrets(text), &[]))
    }

    /// Like [`Self::for_message`], and also escapes what a terminal would take for a command.
    pub fn for_terminal(&self, text: &str) -> Redacted {
        Redacted(escape_commands(&self.for_message(text)))
    }

    /// Masks the secrets and anything in a URL that might be a credential, for text that is stored.
    pub fn for_storage(&self, text: &str) -> Redacted {
        Redacted(mask_possible_url_credentials(&self.mask_secrets(text)))
    }

    /// Makes one short line for a model's prompt. Besides this redactor's secrets, it masks
    /// credentials and the value of every `name=value` in a URL, and the secrets of
    /// `hidden_on_screen`: the texts that were blanked in the screenshot.
    pub fn for_model(&self, text: &str, hidden_on_screen: &Self) -> Redacted {
        let masked = mask_all_url_values(&hidden_on_screen.mask_secrets(&self.mask_secrets(text)));
        let on_one_line =
            masked.chars().map(|letter| if letter.is_control() { ' ' } else { letter });
        Redacted(on_one_line.take(LONGEST_TEXT_FOR_MODEL).collect())
    }

    /// Returns `data` as one line of JSON, with its string values masked as `masking` says.
    pub fn json_line(&self, data: &impl Serialize, masking: &JsonMasking) -> Redacted {
        self.json_line_of_text(serde_json::to_string(data).unwrap_or_default(), masking)
    }

    /// Like [`Self::json_line`], for data that is JSON text already.
    pub fn json_line_of_text(&self, json: String, masking: &JsonMasking) -> Redacted {
        // Most lines have nothing to mask, and are returned without parsing the JSON.
        let may_have_credentials = masking.masks_urls && (json.contains("://") || has_query(&json));
        if !self.has_secrets() && !may_have_credentials {
            return Redacted(json + "\n");
        }
        self.json_line_of_value(serde_json::from_str(&json).unwrap_or_default(), masking)
    }

    /// Like [`Self::json_line`], for data that is parsed JSON already.
    pub fn json_line_of_value(&self, mut value: Value, masking: &JsonMasking) -> Redacted {
        self.mask_json(&mut value, masking);
        Redacted(value.to_string() + "\n")
    }

    fn mask_json(&self, value: &mut Value, masking: &JsonMasking) {
        match value {
            Value::String(text) if masking.masks_urls && text.contains("://") => {
                *text = self.for_storage(text).0;
            }
            Value::String(text) if masking.masks_urls && has_query(text) => {
                *text = self.for_message(text).0;
            }
            Value::String(text) if text.trim().is_empty() => {}
            Value::String(text) => *text = self.mask_secrets(text).0,
            Value::Array(items) => {
                for item in items {
                    self.mask_json(item, masking);
                }
            }
            Value::Object(fields) => {
                for (key, field) in fields {
                    if !masking.plain_keys.contains(&key.as_str()) {
                        self.mask_json(field, masking);
                    }
                }
            }
            Value::Null | Value::Bool(_) | Value::Number(_) => {}
        }
    }
}

/// Whether `text` has a `?` and a later `=`, as the query of a URL does.
fn has_query(text: &str) -> bool {
    text.split_once('?').is_some_and(|(_, query)| query.contains('='))
}

/// Joining masked texts gives a masked text.
impl FromIterator<Redacted> for Redacted {
    fn from_iter<I: IntoIterator<Item = Redacted>>(texts: I) -> Self {
        Self(texts.into_iter().map(|text| text.0).collect())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn redactor_with(secret: &str) -> Redactor {
        let redactor = Redactor::default();
        redactor.add_secret(secret);
        redactor
    }

    #[test]
    fn each_destination_masks_the_secret_and_as_much_of_a_url_as_it_needs() {
        let redactor = redactor_with("hunter2");
        let text = "hunter2 \x1b/a?token=abc&code=DE&page=2";
        let masked = [
            redactor.mask_secrets(text),
            redactor.for_message(text),
            redactor.for_terminal(text),
            redactor.for_storage(text),
            redactor.for_model(text, &redactor_with("/a")),
        ];
        let expected = [
            "[secret] \x1b/a?token=abc&code=DE&page=2",
            "[secret] \x1b/a?token=[secret]&code=DE&page=2",
            "[secret] \\u{1b}/a?token=[secret]&code=DE&page=2",
            "[secret] \x1b/a?token=[secret]&code=[secret]&page=2",
            "[secret]  [secret]?token=[secret]&code=[secret]&page=[secret]",
        ];
        assert_eq!(masked.map(String::from), expected);
    }

    #[test]
    fn json_is_masked_at_any_depth_but_not_under_its_plain_keys() {
        let masking = JsonMasking { plain_keys: &["line"], masks_urls: true };
        let data = json!({ "a": [{ "b": "step http://u:p@x/" }], "line": "step" });
        assert_eq!(
            &*redactor_with("step").json_line(&data, &masking),
            "{\"a\":[{\"b\":\"[secret] http://[secret]@x/\"}],\"line\":\"step\"}\n"
        );
        assert!(!Redactor::default().json_line(&data, &masking).contains("u:p"));
        assert_eq!(
            &*Redactor::default().json_line(&"/reset?token=abc&page=2", &masking),
            "\"/reset?token=[secret]&page=2\"\n"
        );
    }
}
