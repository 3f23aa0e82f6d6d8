//! HTTP requests to a remote browser or to a WebDriver server.
//!
//! An error is a phrase that follows "could not use the remote browser at ADDRESS:", so "it" in
//! such a phrase is the remote server.

use std::time::Duration;

use reqwest::{Client, RequestBuilder, StatusCode};
use serde_json::Value;
use url::Url;

use crate::web::{client_builder_for, root_cause};

pub(super) const NO_ANSWER: &str = "it did not answer in time";

/// Builds a client for `url`. It speaks only HTTP/1, which an upgrade to a WebSocket needs.
pub(super) fn client(url: &Url) -> Result<Client, String> {
    if matches!(url.scheme(), "https" | "wss")
        && !cfg!(any(feature = "rustls", feature = "native-tls"))
    {
        return Err("TLS needs Mendwright's `rustls` or `native-tls` feature".to_owned());
    }
    client_builder_for(url).http1_only().build().map_err(describe_error)
}

/// Says why a request failed, without its URL, which may hold credentials.
pub(super) fn describe_error(error: reqwest::Error) -> String {
    if error.is_timeout() {
        return NO_ANSWER.to_owned();
    }
    root_cause(error)
}

/// Appends `segments` to the path of `base`. Unlike `Url::join`, this keeps the query.
pub(super) fn append_path(base: &Url, segments: &[&str]) -> Url {
    let mut url = base.clone();
    if let Ok(mut path) = url.path_segments_mut() {
        path.pop_if_empty().extend(segments);
    }
    url
}

/// Sends `request`, and returns the response's status and body. A body that is not valid JSON is
/// returned as a JSON string.
pub(super) async fn fetch_json(
    request: RequestBuilder,
    timeout: Duration,
) -> Result<(StatusCode, Value), String> {
    let response = request.timeout(timeout).send().await.map_err(describe_error)?;
    let status = response.status();
    let text = response.text().await.map_err(describe_error)?;
    Ok((status, serde_json::from_str(&text).unwrap_or(Value::String(text))))
}
