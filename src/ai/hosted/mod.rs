//! The built-in providers: one HTTP client, and a dialect for each API.

mod anthropic;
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
use crate::config::{Ai, Api};
use crate::redact::MASK;
use crate::web::{client_for, merge};
use api_key::Vendor;

const LARGEST_REPLY: usize = 4 << 20;

/// Goes before the server's own words, which may be cut short.
const NO_KEY_SENT: &str =
    "no API key was sent to `ai.base_url`; name the variable that holds one in `ai.api_key_env`: ";

/// Stands for the schema in a body, since a `Value` would sort its keys.
const SCHEMA: &str = "\0schema";

struct Dialect {
    base_url: &'static str,
    path: fn(model: &str) -> String,
    vendors: &'static [Vendor],
    /// `{key}` stands for the key.
    headers: &'static [(&'static str, &'static str)],
    body: fn(&Request<'_>) -> Value,
    read: fn(&Value) -> Reply,
}

struct Request<'a> {
    question: &'a Question,
    /// The screenshot in base64.
    image: String,
    model: &'a str,
    max_output_tokens: u32,
    host: &'a str,
}

pub(super) struct Hosted {
    dialect: &'static Dialect,
    settings: Ai,
    model: String,
    url: Url,
    key: Option<String>,
    client: reqwest::Client,
    /// The server has refused the first name that was tried for the output limit.
    renames_limit: AtomicBool,
}

impl Hosted {
    pub fn new(settings: &Ai) -> Result<Self, String> {
        let dialect = match settings.provider {
            Some(Api::Anthropic) => &anthropic::DIALECT,
            Some(Api::Gemini) => &gemini::DIALECT,
            _ => &openai::DIALECT,
        };
        let model = settings.model.clone().ok_or("`ai.model` is not set")?;
        let usual = Url::parse(dialect.base_url).map_err(|error| error.to_string())?;
        let mut url = settings.base_url.clone().unwrap_or(usual.clone());
        // Servers' manuals give the address with its version and without.
        let base = [url.path(), usual.path()]
            .map(|path| path.trim_end_matches('/'))
            .into_iter()
            .find(|path| !path.is_empty());
        url.set_path(&format!("{}/{}", base.unwrap_or_default(), (dialect.path)(&model)));

        let named = settings.api_key_env.as_deref();
        let key = api_key::find(&url, named, dialect.vendors, |name| std::env::var(name).ok())?;
        if url.scheme() == "https" && !cfg!(any(feature = "rustls", feature = "native-tls")) {
            return Err(
                "an https address needs Mendwright's `rustls` or `native-tls` feature".to_owned()
            );
        }
        let client = client_for(&url)
            .default_headers(headers(dialect, key.as_deref())?)
            .build()
            .map_err(|error| error.to_string())?;
        let renames_limit = AtomicBool::new(false);
        Ok(Self { dialect, settings: settings.clone(), model, url, key, client, renames_limit })
    }

    fn body(&self, question: &Question) -> Value {
        let mut body = (self.dialect.body)(&Request {
            question,
            image: base64::engine::general_purpose::STANDARD.encode(&question.screenshot),
            model: &self.model,
            max_output_tokens: self.settings.max_output_tokens,
            host: self.url.host_str().unwrap_or_default(),
        });
        merge(&mut body, &Value::Object(self.settings.extra_body.clone()));
        if self.renames_limit.load(Ordering::Relaxed) {
            openai::rename_limit(&mut body);
        }
        body
    }

    fn is_limit_name_refused(&self, body: &Value, fault: &retries::Fault) -> bool {
        self.settings.provider == Some(Api::OpenAi)
            && openai::limit_name(body)
                .is_some_and(|it| openai::refuses_limit_name(it, &fault.body))
    }

    async fn post(&self, body: &Value, schema: &str) -> Result<Reply, retries::Fault> {
        let body = body.to_string().replacen(&Value::from(SCHEMA).to_string(), schema, 1);
        let request = self.client.post(self.url.clone()).body(body);
        let mut response = request.send().await.map_err(retries::Fault::of_connection)?;
        let mut bytes = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(retries::Fault::of_connection)? {
            bytes.extend_from_slice(&chunk);
            if bytes.len() > LARGEST_REPLY {
                return Err(retries::Fault::lasting(format!(
                    "its reply is over {} MB",
                    LARGEST_REPLY >> 20
                )));
            }
        }
        let reply = serde_json::from_slice::<Value>(&bytes);
        match retries::Fault::of_reply(
            response.status(),
            response.headers(),
            reply.as_ref().unwrap_or(&Value::Null),
        ) {
            Some(mut fault) => {
                if self.key.is_none() && matches!(response.status().as_u16(), 401 | 403) {
                    fault.message.insert_str(0, NO_KEY_SENT);
                }
                Err(fault)
            }
            None => reply
                .map(|reply| (self.dialect.read)(&reply))
                .map_err(|_| retries::Fault::lasting("its reply is not JSON".to_owned())),
        }
    }

    /// Some servers repeat a key that they refuse.
    fn without_key(&self, text: String) -> String {
        self.key.iter().fold(text, |text, key| text.replace(key, MASK))
    }
}

impl Provider for Hosted {
    async fn ask(&self, question: &Question) -> Result<Reply, ProviderError> {
        let (mut body, started) = (self.body(question), Instant::now());
        let (mut failures, mut may_rename) = (0, !self.renames_limit.load(Ordering::Relaxed));
        loop {
            let fault = match self.post(&body, &question.schema).await {
                Ok(Reply { json, tokens, model }) => {
                    let json = json
                        .map(|text| self.without_key(text))
                        .map_err(|text| self.without_key(text));
                    return Ok(Reply { json, tokens, model });
                }
                Err(fault) => fault,
            };
            if may_rename && self.is_limit_name_refused(&body, &fault) {
                may_rename = false;
                self.renames_limit.store(true, Ordering::Relaxed);
                openai::rename_limit(&mut body);
                continue;
            }
            failures += 1;
            let is_in_time =
                |pause: &Duration| started.elapsed().saturating_add(*pause) < self.settings.timeout;
            match fault.pause_after(failures).filter(is_in_time) {
                Some(pause) => sleep(pause).await,
                None => return Err(self.without_key(fault.message).into()),
            }
        }
    }
}

fn headers(dialect: &Dialect, key: Option<&str>) -> Result<HeaderMap, String> {
    let mut headers =
        HeaderMap::from_iter([(CONTENT_TYPE, HeaderValue::from_static("application/json"))]);
    for (name, value) in
        dialect.headers.iter().filter(|(_, value)| key.is_some() || !value.contains("{key}"))
    {
        let mut value = HeaderValue::from_str(&value.replace("{key}", key.unwrap_or_default()))
            .map_err(|_| "the API key has a character that no header can hold")?;
        value.set_sensitive(true);
        headers.insert(*name, value);
    }
    Ok(headers)
}

fn count(value: &Value) -> u64 {
    value.as_u64().unwrap_or(0)
}

const CUT_SHORT: &str = "its reply was cut short; raise `ai.max_output_tokens`";

fn refused(why: &Value) -> Result<String, String> {
    Err(format!("it refused to answer: {why}"))
}

fn stopped(why: &Value) -> Result<String, String> {
    Err(format!("it stopped without an answer: {why}"))
}
