//! One request with its response, as a HAR file holds it.

use std::time::{Duration, SystemTime};

/// Names in lower case, each with a value.
pub(super) type Headers = Vec<(String, String)>;

pub(super) const FORM_CONTENT_TYPE: &str = "application/x-www-form-urlencoded";

#[derive(Clone)]
pub(crate) struct HarEntry {
    pub started: SystemTime,
    pub duration: Duration,
    pub request: HarRequest,
    /// The error says why the request got no response.
    pub response: Result<HarResponse, String>,
}

#[derive(Clone)]
pub(crate) struct HarRequest {
    pub method: String,
    pub url: String,
    pub headers: Headers,
    /// `None` if the body is not known. A request without a body has an empty one.
    pub body: Option<Vec<u8>>,
}

#[derive(Clone)]
pub(crate) struct HarResponse {
    pub status: u16,
    pub status_text: String,
    pub headers: Headers,
    /// `None` if the body was not recorded, as when it never ended.
    pub body: Option<Vec<u8>>,
}

pub(super) fn header<'a>(headers: &'a Headers, name: &str) -> &'a str {
    headers.iter().find(|(known, _)| known == name).map_or("", |(_, value)| value)
}

impl HarRequest {
    pub(super) fn is_form(&self) -> bool {
        header(&self.headers, "content-type").starts_with(FORM_CONTENT_TYPE)
    }
}
