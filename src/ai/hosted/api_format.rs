//! Defines [`ApiFormat`], which describes how to talk to one vendor's HTTP API for models, and the
//! helpers that the formats share.

use serde_json::Value;

use super::api_key::Vendor;
use crate::ai::{Question, Reply};

/// Marks the place in a request's body for the JSON Schema that the model's answer must follow. The
/// schema's text is put in only after the body has been serialized, since a `Value` would sort its
/// keys, and their order guides the model.
pub(super) const SCHEMA_PLACEHOLDER: &str = "\0schema";

/// The details in which one vendor's API differs from the others.
pub(super) struct ApiFormat {
    /// The URL that is used unless `ai.base_url` is set.
    pub base_url: &'static str,
    /// Returns the endpoint's path below the base URL.
    pub path: fn(model: &str) -> String,
    /// The companies that serve this API, and whose API keys are looked up automatically.
    pub vendors: &'static [Vendor],
    /// The request's headers. `{key}` in a value is a placeholder for the API key.
    pub headers: &'static [(&'static str, &'static str)],
    pub build_body: fn(&RequestInput<'_>) -> Value,
    pub parse_reply: fn(&Value) -> Reply,
}

/// The data from which a request's body is built.
pub(super) struct RequestInput<'a> {
    pub question: &'a Question,
    /// The screenshot in base64.
    pub image: String,
    pub model: &'a str,
    pub max_output_tokens: u32,
    /// The host that the request goes to.
    pub host: &'a str,
}

/// Reads a number of tokens from a reply. A missing number counts as 0.
pub(super) fn token_count(value: &Value) -> u64 {
    value.as_u64().unwrap_or(0)
}

/// The error for a reply that has reached the limit on output tokens.
pub(super) const CUT_SHORT: &str = "its reply was cut short; raise `ai.max_output_tokens`";

/// Returns the error for a model that declined to answer. `why` is the reason that the API gave.
pub(super) fn refused(why: &Value) -> Result<String, String> {
    Err(format!("it refused to answer: {why}"))
}

/// Returns the error for a model that stopped without an answer, and neither declined nor reached
/// the limit on output tokens. `why` is the reason that the API gave.
pub(super) fn stopped(why: &Value) -> Result<String, String> {
    Err(format!("it stopped without an answer: {why}"))
}
