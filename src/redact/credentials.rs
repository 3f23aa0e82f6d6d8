//! Guesses from names and values whether a cookie, a header or a typed text is a credential. The
//! test has not marked these as secrets, but they must be masked all the same.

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
