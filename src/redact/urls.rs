//! Takes credentials out of the URLs in a text. Each function masks more than the one before it.

use std::sync::LazyLock;

use percent_encoding::percent_decode_str;
use regex::{Captures, Match, Regex};

use super::scrubber::looks_like_token;
use crate::redact::MASK;

/// A parameter whose name ends with one of these holds a credential, whatever its value.
const CREDENTIAL_NAMES: [&str; 14] = [
    "accesskey",
    "apikey",
    "authorization",
    "credential",
    "credentials",
    "jwt",
    "passwd",
    "password",
    "pwd",
    "secret",
    "sessid",
    "sessionid",
    "signature",
    "token",
];

/// These also name harmless things, such as `code=DE` and `sort_key=name`, so the value decides.
const AMBIGUOUS_NAMES: [&str; 10] =
    ["auth", "code", "hmac", "key", "otp", "pass", "session", "sid", "sig", "ticket"];

/// How many levels are searched of URLs that are parameters of URLs, as in `?next=…`.
const NESTING_SEARCHED: usize = 3;

fn is_credential_parameter(name: &str, value: &str) -> bool {
    let name = name.to_lowercase().replace(|letter: char| !letter.is_ascii_alphabetic(), "");
    let has_digits = value.len() >= 6 && value.contains(|letter: char| letter.is_ascii_digit());
    let is_json_web_token = value.starts_with("eyJ") && value.contains('.');
    CREDENTIAL_NAMES.iter().any(|it| name.ends_with(it))
        || (has_digits && AMBIGUOUS_NAMES.contains(&name.as_str()))
        || (looks_like_token(value) && AMBIGUOUS_NAMES.iter().any(|it| name.ends_with(it)))
        || (name == "pass" && value.len() >= 6)
        || is_json_web_token
}

/// `text` without the passwords and tokens in its URLs, for failures and snapshots. Harmless values
/// such as `author=ada` stay, since a snapshot must notice when they change. So does a value that
/// has been replaced already: by a word in square brackets, or by one of `replacements`.
pub(crate) fn mask_url_credentials(text: &str, replacements: &[&str]) -> String {
    mask_nested(text, replacements, NESTING_SEARCHED)
}

fn mask_nested(text: &str, replacements: &[&str], levels_left: usize) -> String {
    static CANDIDATE: LazyLock<Regex> = LazyLock::new(|| {
        let user = r#"://(?<user>[^/?#\s"]+)@|://(?<cut>[^/?#\s"@:]+:[^/?#\s"@]*)…"#;
        let value = r#"[^&#\s"<>]*[^&#\s"<>),.:;'\\]"#;
        let pattern = format!(r"{user}|[?&#;](?<name>[0-9A-Za-z_.%\[\]-]+)=(?<value>{value})");
        Regex::new(&pattern).expect("a valid pattern")
    });
    // A debug build takes long to compile the pattern, and most tests never need it.
    let may_have_user = text.contains("://") && text.contains(['@', '…']);
    let may_have_parameter = text.contains('=') && text.contains(['?', '&', '#', ';']);
    if !may_have_user && !may_have_parameter {
        return text.to_owned();
    }
    let mask = |found: &Captures| {
        let whole = found.get(0).expect("a match has a whole");
        let credential = match (found.name("user").or(found.name("cut")), found.name("value")) {
            (Some(user), _) => {
                Some(user).filter(|it| it.as_str().contains(':') || looks_like_token(it.as_str()))
            }
            (_, value) => value.filter(|it| is_credential_parameter(&found["name"], it.as_str())),
        };
        let is_replaced = |value: &str| {
            let is_part_of = |it: &&str| it.contains(value) || whole.as_str().contains(it);
            (value.starts_with('[') && value.ends_with(']'))
                || replacements.iter().filter(|it| !it.is_empty()).any(is_part_of)
        };
        let with_replaced = |part: Match<'_>, new: &str| {
            [&text[whole.start()..part.start()], new, &text[part.end()..whole.end()]].concat()
        };
        if let Some(credential) = credential.filter(|it| !is_replaced(it.as_str())) {
            return with_replaced(credential, MASK);
        }
        // A harmless parameter may hold another URL.
        if let Some(value) = found.name("value").filter(|_| levels_left > 0) {
            let decoded = percent_decode_str(value.as_str()).decode_utf8_lossy();
            let masked = mask_nested(&decoded, replacements, levels_left - 1);
            if masked != decoded {
                return with_replaced(value, &masked);
            }
        }
        whole.as_str().to_owned()
    };
    CANDIDATE.replace_all(text, mask).into_owned()
}

/// `text` without the user and password of any URL, or the value of a parameter named for a
/// credential.
pub(crate) fn without_credentials(text: &str) -> String {
    static CREDENTIAL: LazyLock<Regex> = LazyLock::new(|| {
        let names = "token|key|secret|pass|pwd|auth|sig|session|sid|code|credential|jwt";
        let pattern =
            format!(r#"(?i)(://)[^/\s"]+(?:(@)|(…))|([?&#;][\w.-]*(?:{names})[\w.-]*=)[^&#\s"]+"#);
        Regex::new(&pattern).expect("a valid pattern")
    });
    // A debug build takes long to compile the pattern, and most tests never need it.
    if !text.contains(['@', '…', '=']) {
        return text.to_owned();
    }
    CREDENTIAL.replace_all(text, format!("${{1}}${{4}}{MASK}${{2}}${{3}}")).into_owned()
}

/// `text` without credentials, or any value in a URL's query or fragment: no name says that one is
/// harmless.
pub(crate) fn without_url_secrets(text: &str) -> String {
    static VALUE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"([?&#][\w.%\[\]-]+=)[^&#\s"]+"#).expect("a valid pattern"));
    VALUE.replace_all(&without_credentials(text), format!("${{1}}{MASK}")).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_credentials_are_masked_in_what_a_person_reads() {
        for (text, masked) in [
            ("https://ada:hunter2@a.test/x", "https://[secret]@a.test/x"),
            ("at https://ada:hunt…", "at https://[secret]…"),
            ("/reset?token=abc&page=2", "/reset?token=[secret]&page=2"),
            ("(/a?x=1&amp;apiKey=abc).", "(/a?x=1&amp;apiKey=[secret])."),
            ("/cb#access_token=abc", "/cb#access_token=[secret]"),
            ("/cb?code=4a7b9c&X-Amz-Signature=ff", "/cb?code=[secret]&X-Amz-Signature=[secret]"),
            ("/r?next=%2Fcb%3Ftoken%3Dabc&a=1", "/r?next=/cb?token=[secret]&a=1"),
            ("/r?next=/cb?pass=letmein", "/r?next=/cb?pass=[secret]"),
            ("/a?t=eyJhbGci.eyJzdWIi.c2ln", "/a?t=[secret]"),
        ] {
            assert_eq!(mask_url_credentials(text, &[]), masked);
        }
        for harmless in [
            "/posts?author=ada&keyword=tea&side=left&design=2024-spring",
            "/rates?code=DE&sort_key=name&zip_code=123456",
            "ssh://git@a.test/repo and /a?token=[id]",
            "/a?token=TOKEN",
            "/r?next=%2Fcart%3Fpage%3D2&pass=2",
        ] {
            assert_eq!(mask_url_credentials(harmless, &["token=TOKEN"]), harmless);
        }
    }
}
