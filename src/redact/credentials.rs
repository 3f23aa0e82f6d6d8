//! Guesses from names and values whether a cookie, a header or a typed text is a credential. The
//! test has not marked these as secrets, but they must be masked all the same.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

/// A pattern for the endings of the names of fields that hold credentials. It is narrower than
/// [`has_credential_name`], since masking a field such as `author` would hide ordinary content.
/// A form that asks for a password twice has names such as `password_confirmation` or `password2`.
pub(crate) const CREDENTIAL_FIELD: &str = "(?i:\
    (?:pass(?:word|wd|phrase)|pwd|(?-u:\\b)pass)(?:[-_]?(?:confirm(?:ation)?|repeat|again|[0-9]))?|\
    secret|token|jwt|authorization|credentials?|(?:api|access|private|secret)[-_]?key|\
    session(?:[-_]?id)?)";

/// Whether `password` is unusual enough to be masked wherever it appears. A short or common word,
/// such as "admin", would also be masked in the page's ordinary text.
pub(crate) fn is_distinctive(password: &str) -> bool {
    let is_word = password.chars().all(char::is_alphabetic);
    let least_length = if is_word { 8 } else { 6 };
    password.chars().count() >= least_length && !password.eq_ignore_ascii_case("password")
}

/// Whether a cookie may sign a user in, as opposed to holding a preference such as `theme=dark`.
pub(crate) fn is_credential(name: &str, value: &str) -> bool {
    looks_like_token(value) || (has_credential_name(name) && is_distinctive(value))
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

/// Whether `value` is long and mixes letters and digits, as a generated token does. A value with a
/// space or an `@`, such as an email address, does not count.
pub(crate) fn looks_like_token(value: &str) -> bool {
    value.len() >= 12
        && value.contains(|letter: char| letter.is_ascii_digit())
        && value.contains(|letter: char| letter.is_ascii_alphabetic())
        && !value.contains(['@', ' '])
}

/// Adds to `tokens` the texts at any depth of the field `name` that look like tokens, and whose own
/// field is named like a credential. A text that holds JSON is searched too.
pub(crate) fn find_tokens_in_field(name: &str, value: &Value, tokens: &mut Vec<String>) {
    static CREDENTIAL_NAME: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(&format!("{CREDENTIAL_FIELD}$")).expect("the pattern is valid")
    });
    match value {
        Value::String(text) => match serde_json::from_str(text) {
            Ok(inner) => find_tokens_in_field(name, &inner, tokens),
            Err(_) if looks_like_token(text) && CREDENTIAL_NAME.is_match(name) => {
                tokens.push(text.clone());
            }
            Err(_) => {}
        },
        Value::Array(items) => {
            items.iter().for_each(|item| find_tokens_in_field(name, item, tokens));
        }
        Value::Object(fields) => {
            // A storage state writes a record of IndexedDB as `key` and `value`, and each field of
            // an object as `k` and `v`.
            let given_name = fields.get("k").or(fields.get("key")).and_then(Value::as_str);
            for (field, inner) in fields {
                let name = given_name.filter(|_| matches!(field.as_str(), "v" | "value"));
                find_tokens_in_field(name.unwrap_or(field), inner, tokens);
            }
        }
        _ => {}
    }
}
