//! Masks credentials in the URLs within a text, at three levels of strictness: for text that a
//! person reads, for text that is stored, and for text that is sent to an AI model.

use std::sync::LazyLock;

use percent_encoding::percent_decode_str;
use regex::{Captures, Match, Regex};

use super::credentials::looks_like_token;
use super::secret::MASK;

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

/// A parameter whose name is or ends with one of these may be harmless, as in `code=DE` and
/// `sort_key=name`. In text that a person reads, it is masked only if its value looks like a
/// credential. For the name `pass`, any value of six or more bytes counts as one.
const AMBIGUOUS_NAMES: [&str; 10] =
    ["auth", "code", "hmac", "key", "otp", "pass", "session", "sid", "sig", "ticket"];

/// A parameter may hold another URL, as in `?next=…`. Such URLs are searched to this depth.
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

/// Masks the passwords and tokens in the URLs of `text`, for failure messages and snapshots.
///
/// Harmless values such as `author=ada` stay, since a snapshot must notice when they change. A
/// value also stays if it is a placeholder that has already been put in place of the real value: a
/// word in square brackets, such as `[id]`, or a part of one of `replacements`. It stays too if the
/// whole `?name=value` contains one of `replacements`.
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
    // Text that cannot match is returned without using the pattern, because a debug build takes
    // long to compile the pattern, and most tests never need it.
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

/// Masks all that [`mask_url_credentials`] does. It also masks the user of every URL in `text`, and
/// the value of every parameter whose name contains one of the `names` below, however harmless the
/// value looks. This is used for text that is stored, which may be shared or committed.
pub(crate) fn mask_possible_url_credentials(text: &str) -> String {
    static CREDENTIAL: LazyLock<Regex> = LazyLock::new(|| {
        let names = "token|key|secret|pass|pwd|auth|sig|session|sid|code|credential|jwt";
        let pattern =
            format!(r#"(?i)(://)[^/\s"]+(?:(@)|(…))|([?&#;][\w.-]*(?:{names})[\w.-]*=)[^&#\s"]+"#);
        Regex::new(&pattern).expect("a valid pattern")
    });
    // Text that cannot match is returned without using the pattern, because a debug build takes
    // long to compile the pattern, and most tests never need it.
    if !text.contains(['@', '…', '=']) {
        return text.to_owned();
    }
    let text = mask_url_credentials(text, &[]);
    CREDENTIAL.replace_all(&text, format!("${{1}}${{4}}{MASK}${{2}}${{3}}")).into_owned()
}

/// Masks credentials, and the value of every `name=value` in a URL's query or fragment, since a
/// parameter's name cannot prove that its value is harmless. This is used for text that is sent to
/// an AI model.
pub(crate) fn mask_all_url_values(text: &str) -> String {
    static VALUE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"([?&#][\w.%\[\]-]+=)[^&#\s"]+"#).expect("a valid pattern"));
    VALUE.replace_all(&mask_possible_url_credentials(text), format!("${{1}}{MASK}")).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stored_text_hides_all_that_a_message_hides() {
        for url in [
            "/a?otp=123456",
            "/a?ticket=ST-123456",
            "/a?id=eyJhbGc.eyJzdWI",
            "/a?to=%2Fb%3Ftoken%3Dx1",
        ] {
            let in_message = mask_url_credentials(url, &[]);
            assert!(in_message.ends_with(MASK), "{in_message}");
            assert_eq!(mask_possible_url_credentials(url), in_message);
        }
    }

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
