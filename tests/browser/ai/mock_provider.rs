//! A mock of a model provider's HTTP API. It checks that each request has the form that the real
//! API needs, and replies from a queue that the test fills.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, State};
use axum::http::{HeaderMap, Uri};
use axum::response::Response;
use base64::Engine;
use serde_json::{Value, json};

/// The API that the mock speaks.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ProviderApi {
    OpenAi,
    Anthropic,
    Gemini,
}

/// The parts of a well-formed request.
#[derive(Clone)]
pub struct ReceivedRequest {
    /// The whole body, without the encoded screenshot.
    pub body: String,
    /// The system prompt.
    pub instructions: String,
    /// The user prompt, which describes the step and the page.
    pub text: String,
    /// The screenshot.
    pub png: Vec<u8>,
}

/// How the mock responds to one request.
pub enum ScriptedReply {
    /// The model's answer as JSON. An `element` in it may be a string, which is replaced by the
    /// number of the first element in the prompt whose line contains that string.
    Answer(Value),
    /// Any text as the model's output, with the reason why the model stopped.
    Text(String, StopReason),
    /// A raw HTTP response: status, headers and body.
    Http(u16, &'static [(&'static str, &'static str)], String),
    /// The request is never answered.
    NoResponse,
}

/// Why the model stopped. `ProviderApi::reply` relies on the order of the variants.
#[derive(Clone, Copy)]
pub enum StopReason {
    Complete,
    CutShort,
    Refused,
    Unknown,
}

/// What the mock is to do, and what it has received.
struct Script {
    /// The model that a request must name, and the model that a reply names.
    models: [&'static str; 2],
    /// The name of the field in which an OpenAI request must give its output limit.
    limit_name: &'static str,
    replies: VecDeque<ScriptedReply>,
    requests: Vec<ReceivedRequest>,
    /// What was wrong with each request that the mock could not answer.
    request_problems: Vec<String>,
    refusals: usize,
}

#[derive(Clone)]
pub struct MockProvider {
    pub api: ProviderApi,
    pub url: String,
    script: Arc<Mutex<Script>>,
}

/// Returns a model's answer with this verdict and a confidence of 90%. The fields of `more` replace
/// the defaults.
pub fn verdict(verdict: &str, more: Value) -> Value {
    let mut answer = json!({
        "reason": "I looked.", "failure": "element_not_found", "verdict": verdict,
        "element": null, "x": null, "y": null, "moves": [], "confidence": 0.9,
    });
    answer.as_object_mut().unwrap().extend(more.as_object().cloned().unwrap_or_default());
    answer
}

/// Returns an answer that has only a verdict, such as `retry` or `fail`.
pub fn plain_verdict(word: &str) -> Value {
    verdict(word, Value::Null)
}

/// Returns an answer that chooses an element, by its number or by words from its line in the
/// prompt.
pub fn element(which: impl Into<Value>) -> Value {
    verdict("element", json!({ "element": which.into() }))
}

/// Returns an answer that plans moves to make before the step. Each move is its kind and words from
/// its element's line in the prompt, or an empty string if the move needs no element.
pub fn plan_of(moves: &[(&str, &str)]) -> Value {
    let one = |(kind, words): &(&str, &str)| json!({ "move": kind, "element": Some(words).filter(|words| !words.is_empty()) });
    verdict("way", json!({ "moves": moves.iter().map(one).collect::<Value>() }))
}

impl MockProvider {
    pub fn start(api: ProviderApi) -> Self {
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        let provider = Self {
            api,
            url: format!("http://{}", listener.local_addr().unwrap()),
            script: Arc::new(Mutex::new(Script {
                models: ["seer"; 2],
                limit_name: "max_tokens",
                replies: VecDeque::new(),
                requests: Vec::new(),
                request_problems: Vec::new(),
                refusals: 0,
            })),
        };
        let app = axum::Router::new()
            .fallback(respond)
            .layer(DefaultBodyLimit::disable())
            .with_state(provider.clone());
        std::thread::spawn(move || {
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
            runtime.block_on(async {
                axum::serve(tokio::net::TcpListener::from_std(listener)?, app).await
            })
        });
        provider
    }

    /// Adds a reply to the queue. When the queue is empty, the mock gives the verdict `fail`.
    pub fn queue(&self, reply: ScriptedReply) {
        self.script.lock().unwrap().replies.push_back(reply);
    }

    pub fn queue_answer(&self, answer: Value) {
        self.queue(ScriptedReply::Answer(answer));
    }

    /// Sets the model that requests must name, and the model that replies name.
    pub fn serve_model(&self, asked_for: &'static str, answering: &'static str) {
        self.script.lock().unwrap().models = [asked_for, answering];
    }

    /// Makes the mock refuse requests that have `max_tokens`, as Azure does for a reasoning model.
    pub fn refuse_max_tokens(&self) {
        self.script.lock().unwrap().limit_name = "max_completion_tokens";
    }

    /// Returns how many requests were refused because they had `max_tokens`.
    pub fn refusals(&self) -> usize {
        self.script.lock().unwrap().refusals
    }

    pub fn clear_queue(&self) {
        self.script.lock().unwrap().replies.clear();
    }

    pub fn requests(&self) -> Vec<ReceivedRequest> {
        self.script.lock().unwrap().requests.clone()
    }

    #[track_caller]
    pub fn assert_requests_were_valid(&self) {
        assert_eq!(self.script.lock().unwrap().request_problems, [""; 0]);
    }
}

async fn respond(
    State(provider): State<MockProvider>,
    uri: Uri,
    headers: HeaderMap,
    body: Bytes,
) -> Response {
    let reply = {
        let mut script = provider.script.lock().unwrap();
        let body = String::from_utf8_lossy(&body);
        if script.limit_name != "max_tokens" && body.contains(r#""max_tokens":"#) {
            script.refusals += 1;
            let error =
                json!({ "error": { "code": "unsupported_parameter", "param": "max_tokens" } });
            return Response::builder().status(400).body(error.to_string().into()).unwrap();
        }
        let parsed = provider.api.parse_request(uri.path(), &headers, &body, &script);
        let reply = parsed.and_then(|request| {
            script.requests.push(request.clone());
            match script.replies.pop_front().unwrap_or(ScriptedReply::Answer(plain_verdict("fail")))
            {
                ScriptedReply::Answer(answer) => Ok(ScriptedReply::Text(
                    resolve_element_numbers(answer, &request.text)?.to_string(),
                    StopReason::Complete,
                )),
                other => Ok(other),
            }
        });
        reply.unwrap_or_else(|problem| {
            script.request_problems.push(problem);
            ScriptedReply::Http(400, &[], String::new())
        })
    };
    let response = Response::builder();
    match reply {
        ScriptedReply::Text(text, stop_reason) => {
            let mut reply = provider.api.reply(&text, stop_reason);
            let field = if provider.api == ProviderApi::Gemini { "modelVersion" } else { "model" };
            reply[field] = provider.script.lock().unwrap().models[1].into();
            response.body(reply.to_string().into()).unwrap()
        }
        ScriptedReply::Http(status, headers, body) => headers
            .iter()
            .fold(response.status(status), |response, (name, value)| response.header(*name, *value))
            .body(body.into())
            .unwrap(),
        _ => std::future::pending().await,
    }
}

/// Replaces each `element` in the answer that is a string by that element's number in the prompt,
/// which lists elements as `1. button "Save"`.
fn resolve_element_numbers(mut answer: Value, prompt: &str) -> Result<Value, String> {
    if let Some(words) = answer.get("element").and_then(Value::as_str) {
        let mut lines = prompt
            .lines()
            .filter_map(|line| line.split_once(". "))
            .filter(|(_, rest)| rest.contains(words));
        answer["element"] = lines
            .find_map(|(number, _)| number.parse::<u32>().ok())
            .ok_or(format!("no {words} in {prompt}"))?
            .into();
    }
    for one in answer.get_mut("moves").and_then(Value::as_array_mut).into_iter().flatten() {
        *one = resolve_element_numbers(one.take(), prompt)?;
    }
    Ok(answer)
}

/// Returns whether a JSON schema uses only what all three APIs accept: a few keywords, and objects
/// whose properties are all required and which allow no others.
fn is_portable(schema: &Value) -> bool {
    let Some(fields) = schema.as_object() else { return false };
    let is_known = |key: &String| {
        ["type", "enum", "anyOf", "items", "properties", "required", "additionalProperties"]
            .contains(&key.as_str())
    };
    let properties = schema["properties"].as_object().into_iter().flatten();
    let is_closed = schema["additionalProperties"] == false
        && properties.clone().all(|(name, _)| {
            schema["required"].as_array().is_some_and(|required| required.contains(&json!(name)))
        });
    let mut inner = properties
        .map(|(_, inner)| inner)
        .chain(fields.get("items"))
        .chain(schema["anyOf"].as_array().into_iter().flatten());
    fields.keys().all(is_known)
        && (schema["type"] != "object" || is_closed)
        && fields.contains_key("type") != fields.contains_key("anyOf")
        && inner.all(is_portable)
}

impl ProviderApi {
    pub fn name(self) -> &'static str {
        ["openai", "anthropic", "gemini"][self as usize]
    }

    /// Extracts the prompts and the screenshot from a request. Returns what is wrong if the request
    /// does not have exactly the form of this API.
    fn parse_request(
        self,
        path: &str,
        headers: &HeaderMap,
        body: &str,
        script: &Script,
    ) -> Result<ReceivedRequest, String> {
        let Script { models: [model, _], limit_name, .. } = *script;
        let given: Value = serde_json::from_str(body).map_err(|error| error.to_string())?;
        let pointers = match self {
            Self::OpenAi => [
                "/messages/0/content",
                "/messages/1/content/1/text",
                "/messages/1/content/0/image_url/url",
                "/response_format/json_schema/schema",
            ],
            Self::Anthropic => [
                "/system",
                "/messages/0/content/1/text",
                "/messages/0/content/0/source/data",
                "/output_config/format/schema",
            ],
            Self::Gemini => [
                "/systemInstruction/parts/0/text",
                "/contents/0/parts/1/text",
                "/contents/0/parts/0/inlineData/data",
                "/generationConfig/responseJsonSchema",
            ],
        };
        let [instructions, text, image, schema] =
            pointers.map(|pointer| given.pointer(pointer).unwrap_or(&Value::Null));
        let (right_path, right_body) = match self {
            Self::OpenAi => (
                "/v1/chat/completions",
                json!({
                    "model": model, limit_name: 4096,
                    "messages": [
                        { "role": "system", "content": instructions },
                        { "role": "user", "content": [{ "type": "image_url", "image_url": { "url": image } }, { "type": "text", "text": text }] },
                    ],
                    "response_format": { "type": "json_schema", "json_schema": { "name": "answer", "strict": true, "schema": schema } },
                }),
            ),
            Self::Anthropic => (
                "/v1/messages",
                json!({
                    "model": model, "max_tokens": 4096, "system": instructions,
                    "messages": [{ "role": "user", "content": [
                        { "type": "image", "source": { "type": "base64", "media_type": "image/png", "data": image } },
                        { "type": "text", "text": text },
                    ] }],
                    "output_config": { "format": { "type": "json_schema", "schema": schema } },
                }),
            ),
            Self::Gemini => (
                "/v1beta/models/seer:generateContent",
                json!({
                    "systemInstruction": { "parts": [{ "text": instructions }] },
                    "contents": [{ "role": "user", "parts": [{ "inlineData": { "mimeType": "image/png", "data": image } }, { "text": text }] }],
                    "generationConfig": { "responseMimeType": "application/json", "responseJsonSchema": schema, "maxOutputTokens": 4096 },
                }),
            ),
        };
        let prefix = if self == Self::OpenAi { "data:image/png;base64," } else { "" };
        let encoded =
            image.as_str().and_then(|image| image.strip_prefix(prefix)).unwrap_or_default();
        let png = base64::engine::general_purpose::STANDARD.decode(encoded).unwrap_or_default();
        let checks = [
            (path == right_path, "path"),
            (given == right_body, "body"),
            (
                headers.get("content-type").is_some_and(|kind| kind == "application/json"),
                "content type",
            ),
            (headers.contains_key("anthropic-version") == (self == Self::Anthropic), "version"),
            (is_portable(schema) && body.contains(r#""properties":{"reason""#), "schema"),
            (png.starts_with(b"\x89PNG"), "image"),
        ];
        checks
            .iter()
            .find(|(holds, _)| !holds)
            .map_or(Ok(()), |(_, what)| Err(format!("a request has the wrong {what}")))?;
        let words =
            |value: &Value| value.as_str().map(str::to_owned).ok_or("a request lacks a text");
        Ok(ReceivedRequest {
            body: body.replace(encoded, ""),
            instructions: words(instructions)?,
            text: words(text)?,
            png,
        })
    }

    /// Returns the body of a response in this API's format, with `text` as the model's output.
    fn reply(self, text: &str, stop_reason: StopReason) -> Value {
        let stop = |reasons: [&'static str; 4]| reasons[stop_reason as usize];
        match self {
            Self::OpenAi => json!({
                "choices": [{ "message": { "content": text, "refusal": null }, "finish_reason": stop(["stop", "length", "content_filter", "tool_calls"]) }],
                "usage": { "prompt_tokens": 700, "completion_tokens": 30 },
            }),
            Self::Anthropic => json!({
                "content": [{ "type": "thinking", "thinking": "Hm." }, { "type": "text", "text": text }],
                "stop_reason": stop(["end_turn", "max_tokens", "refusal", "schema_enforcement_failed"]),
                "usage": { "input_tokens": 700, "output_tokens": 30 },
            }),
            Self::Gemini => json!({
                "candidates": [{ "content": { "parts": [{ "text": "Hm.", "thought": true }, { "text": text }] }, "finishReason": stop(["STOP", "MAX_TOKENS", "SAFETY", "OTHER"]) }],
                "usageMetadata": { "promptTokenCount": 700, "candidatesTokenCount": 20, "thoughtsTokenCount": 10 },
            }),
        }
    }
}
