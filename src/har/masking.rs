//! Takes the credentials out of what a HAR file is to hold, since such files are committed and
//! shared.
//!
//! Headers that hold credentials are left out. The test's secrets, and the tokens that its pages
//! have sent, are masked wherever they occur. So are the values of fields whose names say that they
//! hold a credential.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::entry::{HarEntry, HarRequest, HarResponse, Headers};
use crate::redact::{
    CREDENTIAL_FIELD, MASK, Redactor, has_credential_name, looks_like_token, mask_url_credentials,
};

/// The beginnings of the names of standard headers that hold no credential, whatever else their
/// names or values suggest.
const HARMLESS_HEADERS: [&str; 12] = [
    "accept",
    "access-control-",
    "cache-control",
    "content-",
    "etag",
    "host",
    "if-",
    "location",
    "origin",
    "referer",
    "sec-",
    "user-agent",
];

/// Returns the tokens that a request has in its headers and its URL under names that suggest a
/// credential. The app has got them from somewhere, such as a script that is recorded too.
pub(crate) fn tokens_sent_with(request: &HarRequest) -> Vec<String> {
    let mut tokens = Vec::new();
    for (name, value) in &request.headers {
        if !is_harmless_header(name) && has_credential_name(name) {
            tokens.extend(value.rsplit(' ').next());
        }
    }
    let masked_url = mask_parameters(&mask_url_credentials(&request.url, &[]));
    let query = request.url.split_once('?').map_or("", |(_, query)| query);
    let values = query.split('&').filter_map(|parameter| Some(parameter.split_once('=')?.1));
    tokens.extend(values.filter(|value| !masked_url.contains(value)));
    tokens.into_iter().filter(|token| looks_like_token(token)).map(str::to_owned).collect()
}

fn is_harmless_header(name: &str) -> bool {
    HARMLESS_HEADERS.iter().any(|start| name.starts_with(start))
}

pub(crate) fn without_credentials(entry: &HarEntry, redactor: &Redactor) -> HarEntry {
    let mask_response = |response: &HarResponse| HarResponse {
        headers: mask_headers(&response.headers, redactor),
        // A response may have labels under such names, as in a file of translations. So only a
        // value that looks like a token is masked.
        body: response.body.as_ref().and_then(|body| mask_body(body, redactor, looks_like_token)),
        ..response.clone()
    };
    HarEntry {
        request: mask_request(&entry.request, redactor),
        response: entry.response.as_ref().map(mask_response).map_err(String::clone),
        ..*entry
    }
}

pub(super) fn mask_request(request: &HarRequest, redactor: &Redactor) -> HarRequest {
    let mut body = request.body.as_ref().and_then(|body| mask_body(body, redactor, |_| true));
    if let Some(form) = body.as_mut().filter(|_| request.is_form()) {
        *form = mask_parameters(&String::from_utf8_lossy(form)).into();
    }
    HarRequest {
        method: request.method.clone(),
        url: mask_parameters(&redactor.for_message(&request.url)),
        headers: mask_headers(&request.headers, redactor),
        body,
    }
}

fn mask_headers(headers: &Headers, redactor: &Redactor) -> Headers {
    let holds_credential = |name: &str, value: &str| {
        let last_word = value.rsplit(' ').next().unwrap_or_default();
        !is_harmless_header(name)
            && (name.contains("cookie") || has_credential_name(name) || looks_like_token(last_word))
    };
    let kept = headers.iter().filter(|(name, value)| !holds_credential(name, value));
    kept.map(|(name, value)| (name.clone(), redactor.for_message(value).into())).collect()
}

/// Masks the credentials in a URL's query, or in the body of a form.
fn mask_parameters(text: &str) -> String {
    static PARAMETER: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = format!(r"((?:^|[?&])[^=&?]*{CREDENTIAL_FIELD}(?i:%5D|\])?=)[^&]+");
        Regex::new(&pattern).expect("a valid pattern")
    });
    PARAMETER.replace_all(text, |found: &Captures| format!("{}{MASK}", &found[1])).into_owned()
}

/// Masks the secrets in a body, and each credential field of its JSON, its form or its URLs whose
/// value passes `is_masked`. Returns `None` for a binary body that has something to mask.
fn mask_body(body: &[u8], redactor: &Redactor, is_masked: fn(&str) -> bool) -> Option<Vec<u8>> {
    static FIELD: LazyLock<Regex> = LazyLock::new(|| {
        let in_json = format!(r#"({CREDENTIAL_FIELD}"\s*:\s*")((?:[^"\\]|\\.)+)"#);
        // A string of the JSON may itself hold JSON or a GraphQL query, with its quotes escaped.
        let escaped_value = r#"(?:[^"\\]|\\\\(?:\\.|[^"\\])|\\[^"\\])+"#;
        let in_string = format!(r#"({CREDENTIAL_FIELD}(?:\\")?\s*:\s*\\")({escaped_value})"#);
        let in_multipart = format!(r#"({CREDENTIAL_FIELD}\]?"\r\n\r\n)([^\r]+)"#);
        let in_query = format!(r"((?:^|[?&#]|&amp;)[\w-]*{CREDENTIAL_FIELD}=)([\w.~%+/-]+)");
        let pattern = format!("{in_json}|{in_string}|{in_multipart}|{in_query}");
        Regex::new(&pattern).expect("a valid pattern")
    });
    let text = String::from_utf8_lossy(body);
    let without_secrets = redactor.mask_secrets(&text);
    let masked = FIELD.replace_all(&without_secrets, |found: &Captures| {
        let (whole, [name, value]) = found.extract();
        if is_masked(value) { format!("{name}{MASK}") } else { whole.to_owned() }
    });
    match (masked == text, text.as_bytes() == body) {
        (true, _) => Some(body.to_vec()),
        (false, true) => Some(masked.into_owned().into()),
        (false, false) => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_password_is_masked_when_it_is_repeated_or_within_a_string() {
        for body in [
            r#"{"password_confirmation":"VALUE","passwordConfirm":"VALUE","bypass":"kept"}"#,
            r#"{"pass":"VALUE","secret_key":"VALUE","password_hint":"kept"}"#,
            r#"{"query":"mutation { login(password: \"VALUE\", name: \"kept\") }"}"#,
            r#"{"variables":"{\"password\":\"VALUE\",\"name\":\"kept\"}"}"#,
            "password1=VALUE&password2=VALUE&name=kept",
        ] {
            let sent = body.replace("VALUE", "hunter");
            let masked = mask_body(sent.as_bytes(), &Redactor::default(), |_| true).unwrap();
            assert_eq!(String::from_utf8(masked).unwrap(), body.replace("VALUE", MASK));
        }
    }
}
