//! The built-in providers, which reach a vision model through the HTTP API of OpenAI, Anthropic or
//! Gemini.
//!
//! This file sends the requests and retries them. Each API has its own file, which builds the
//! request's body and parses the reply.

mod anthropic;
mod api_format;
mod api_key;
mod gemini;
mod openai;
mod retries;

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use base64::Engine;
use reqwest::header::{CONTENT_TYPE, HeaderMap, HeaderValue};
use serde_json::Value;
use tokio::time::{Instant, sleep};
use url::Url;

use super::{Provider, ProviderError, Question, Reply};
use crate::config::{ModelApi, ModelSettings};
use crate::redact::MASK;
use crate::web::{client_builder_for, merge_json};
use api_format::{ApiFormat, RequestInput, SCHEMA_PLACEHOLDER};
use retries::RequestFailure;

/// The largest reply that is read, in bytes.
const LARGEST_REPLY: usize = 4 << 20;

const DEFAULT_OUTPUT_TOKENS: u32 = 4096;

/// Advice for a 401 or 403 when no key was sent. It is put before the server's own message, since a
/// long error is cut at its end.
const NO_KEY_SENT: &str =
    "no API key was sent to `ai.base_url`; name the variable that holds one in `ai.api_key_env`: ";

pub(super) struct HostedProvider {
    api: &'static ApiFormat,
    settings: ModelSettings,
    /// The time limit for one call, including its retries.
    timeout: Duration,
    model: String,
    url: Url,
    key: Option<String>,
    client: reqwest::Client,
    /// OpenAI's API has two names for the limit on output tokens. This flag is set once the server
    /// has refused the name that was tried first, so that later requests use the other name.
    uses_other_limit_name: AtomicBool,
}

impl HostedProvider {
    /// Creates the provider that `settings` describe. The error says which setting, API key or
    /// Cargo feature is missing, or why the HTTP client could not be built.
    pub fn new(settings: &ModelSettings, timeout: Duration) -> Result<Self, String> {
        let api = match settings.provider {
            Some(ModelApi::Anthropic) => &anthropic::FORMAT,
            Some(ModelApi::Gemini) => &gemini::FORMAT,
            _ => &openai::FORMAT,
        };
        let model = settings.model.clone().ok_or("`ai.model` is not set")?;
        let default_url = Url::parse(api.base_url).map_err(|error| error.to_string())?;
        let mut url = settings.base_url.clone().unwrap_or(default_url.clone());
        // Users give `ai.base_url` both with and without a version path such as `/v1`. If it has no
        // path, the default URL's path is used.
        let base = [url.path(), default_url.path()]
            .map(|path| path.trim_end_matches('/'))
            .into_iter()
            .find(|path| !path.is_empty());
        url.set_path(&format!("{}/{}", base.unwrap_or_default(), (api.path)(&model)));

        let named = settings.api_key_env.as_deref();
        let key = api_key::find(&url, named, api.vendors, |name| std::env::var(name).ok())?;
        if url.scheme() == "https" && !cfg!(any(feature = "rustls", feature = "native-tls")) {
            return Err(
                "an https address needs Mendwright's `rustls` or `native-tls` feature".to_owned()
            );
        }
        let client = client_builder_for(&url)
            .default_headers(headers(api, key.as_deref())?)
            .build()
            .map_err(|error| error.to_string())?;
        let uses_other_limit_name = AtomicBool::new(false);
        Ok(Self {
            api,
            settings: settings.clone(),
            timeout,
            model,
            url,
            key,
            client,
            uses_other_limit_name,
        })
    }

    /// Builds the request's body, with the user's `ai.extra_body` merged in.
    fn body(&self, question: &Question) -> Value {
        let mut body = (self.api.build_body)(&RequestInput {
            question,
            image: base64::engine::general_purpose::STANDARD.encode(&question.screenshot),
            model: &self.model,
            max_output_tokens: self.settings.max_output_tokens.unwrap_or(DEFAULT_OUTPUT_TOKENS),
            host: self.url.host_str().unwrap_or_default(),
        });
        merge_json(&mut body, &Value::Object(self.settings.extra_body.clone()));
        if self.uses_other_limit_name.load(Ordering::Relaxed) {
            openai::rename_limit(&mut body);
        }
        body
    }

    /// Returns whether the provider is OpenAI, and the server has refused the name that `body` uses
    /// for the limit on output tokens (see `uses_other_limit_name`).
    fn is_limit_name_refused(&self, body: &Value, failure: &RequestFailure) -> bool {
        self.settings.provider == Some(ModelApi::OpenAi)
            && openai::limit_name(body)
                .is_some_and(|name| openai::refuses_limit_name(name, &failure.body))
    }

    /// Sends one request. `schema` is the JSON Schema that the model's answer must follow. Its text
    /// replaces `SCHEMA_PLACEHOLDER` in the serialized `body`.
    async fn post(&self, body: &Value, schema: &str) -> Result<Reply, RequestFailure> {
        let body =
            body.to_string().replacen(&Value::from(SCHEMA_PLACEHOLDER).to_string(), schema, 1);
        let request = self.client.post(self.url.clone()).body(body);
        let mut response = request.send().await.map_err(RequestFailure::of_connection)?;
        let mut bytes = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(RequestFailure::of_connection)? {
            bytes.extend_from_slice(&chunk);
            if bytes.len() > LARGEST_REPLY {
                return Err(RequestFailure::permanent(format!(
                    "its reply is over {} MB",
                    LARGEST_REPLY >> 20
                )));
            }
        }
        let reply = serde_json::from_slice::<Value>(&bytes);
        match RequestFailure::of_reply(
            response.status(),
            response.headers(),
            reply.as_ref().unwrap_or(&Value::Null),
        ) {
            Some(mut failure) => {
                if self.key.is_none() && matches!(response.status().as_u16(), 401 | 403) {
                    failure.message.insert_str(0, NO_KEY_SENT);
                }
                Err(failure)
            }
            None => reply
                .map(|reply| (self.api.parse_reply)(&reply))
                .map_err(|_| RequestFailure::permanent("its reply is not JSON".to_owned())),
        }
    }

    /// Masks the API key in `text`. Some servers quote a key that they refuse in their error.
    fn without_key(&self, text: String) -> String {
        match &self.key {
            Some(key) => text.replace(key, MASK),
            None => text,
        }
    }
}

impl Provider for HostedProvider {
    async fn ask(&self, question: &Question) -> Result<Reply, ProviderError> {
        let mut body = self.body(question);
        let started = Instant::now();
        let mut failures = 0;
        let mut may_rename = !self.uses_other_limit_name.load(Ordering::Relaxed);
        loop {
            let failure = match self.post(&body, &question.schema).await {
                Ok(Reply { json, tokens, model }) => {
                    let json = json
                        .map(|text| self.without_key(text))
                        .map_err(|text| self.without_key(text));
                    return Ok(Reply { json, tokens, model });
                }
                Err(failure) => failure,
            };
            if may_rename && self.is_limit_name_refused(&body, &failure) {
                may_rename = false;
                self.uses_other_limit_name.store(true, Ordering::Relaxed);
                openai::rename_limit(&mut body);
                continue;
            }
            failures += 1;
            let is_in_time =
                |pause: &Duration| started.elapsed().saturating_add(*pause) < self.timeout;
            match failure.pause_after(failures).filter(is_in_time) {
                Some(pause) => sleep(pause).await,
                None => return Err(self.without_key(failure.message).into()),
            }
        }
    }
}

/// Returns the headers for every request. Without a key, the header that would hold it is left out.
fn headers(api: &ApiFormat, key: Option<&str>) -> Result<HeaderMap, String> {
    let mut headers =
        HeaderMap::from_iter([(CONTENT_TYPE, HeaderValue::from_static("application/json"))]);
    for (name, value) in
        api.headers.iter().filter(|(_, value)| key.is_some() || !value.contains("{key}"))
    {
        let mut value = HeaderValue::from_str(&value.replace("{key}", key.unwrap_or_default()))
            .map_err(|_| "the API key has a character that no header can hold")?;
        value.set_sensitive(true);
        headers.insert(*name, value);
    }
    Ok(headers)
}
