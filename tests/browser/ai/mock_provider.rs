//! A model's server that checks the shape of each request, and answers from a script.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, State};
use axum::http::{HeaderMap, Uri};
use axum::response::Response;
use base64::Engine;
use serde_json::{Value, json};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Wire {
    OpenAi,
    Anthropic,
    Gemini,
}

#[derive(Clone)]
pub struct Asked {
    pub body: String,
    pub instructions: String,
    pub text: String,
    pub png: Vec<u8>,
}

pub enum Line {
    /// An answer, in which an `element` may be words from that element's line.
    Say(Value),
    /// Any text, with the stop reason for a whole, a cut or a refused reply.
    Stop(String, Ending),
    Http(u16, &'static [(&'static str, &'static str)], String),
    Silence,
}

#[derive(Clone, Copy)]
pub enum Ending {
    Whole,
    Cut,
    Refused,
    Unknown,
}

struct Script {
    /// The model that a request must name, and the one that a reply names.
    models: [&'static str; 2],
    /// The name by which an OpenAI request must give its output limit.
    limit_name: &'static str,
    lines: VecDeque<Line>,
    asked: Vec<Asked>,
    complaints: Vec<String>,
    refusals: usize,
}

#[derive(Clone)]
pub struct Server {
    pub wire: Wire,
    pub url: String,
    script: Arc<Mutex<Script>>,
}

pub fn verdict(verdict: &str, more: Value) -> Value {
    let mut answer = json!({
        "reason": "I looked.", "failure": "element_not_found", "verdict": verdict,
        "element": null, "x": null, "y": null, "moves": [], "confidence": 0.9,
    });
    answer.as_object_mut().unwrap().extend(more.as_object().cloned().unwrap_or_default());
    answer
}

pub fn just(word: &str) -> Value {
    verdict(word, Value::Null)
}

pub fn element(which: impl Into<Value>) -> Value {
    verdict("element", json!({ "element": which.into() }))
}

/// A move with no words has no element.
pub fn way(moves: &[(&str, &str)]) -> Value {
    let one = |(kind, words): &(&str, &str)| json!({ "move": kind, "element": Some(words).filter(|words| !words.is_empty()) });
    verdict("way", json!({ "moves": moves.iter().map(one).collect::<Value>() }))
}

impl Server {
    pub fn start(wire: Wire) -> Self {
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        let server = Self {
            wire,
            url: format!("http://{}", listener.local_addr().unwrap()),
            script: Arc::new(Mutex::new(Script {
                models: ["seer"; 2],
                limit_name: "max_tokens",
                lines: VecDeque::new(),
                asked: Vec::new(),
                complaints: Vec::new(),
                refusals: 0,
            })),
        };
        let app = axum::Router::new()
            .fallback(respond)
            .layer(DefaultBodyLimit::disable())
            .with_state(server.clone());
        std::thread::spawn(move || {
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
            runtime.block_on(async {
                axum::serve(tokio::net::TcpListener::from_std(listener)?, app).await
            })
        });
        server
    }

    pub fn will(&self, line: Line) {
        self.script.lock().unwrap().lines.push_back(line);
    }

    pub fn will_say(&self, answer: Value) {
        self.will(Line::Say(answer));
    }

    pub fn serve_model(&self, asked_for: &'static str, answering: &'static str) {
        self.script.lock().unwrap().models = [asked_for, answering];
    }

    /// From now on it refuses `max_tokens`, as Azure does for a reasoning model.
    pub fn refuse_max_tokens(&self) {
        self.script.lock().unwrap().limit_name = "max_completion_tokens";
    }

    /// How many requests it has refused for their `max_tokens`.
    pub fn refusals(&self) -> usize {
        self.script.lock().unwrap().refusals
    }

    pub fn forget_script(&self) {
        self.script.lock().unwrap().lines.clear();
    }

    pub fn asked(&self) -> Vec<Asked> {
        self.script.lock().unwrap().asked.clone()
    }

    #[track_caller]
    pub fn check(&self) {
        assert_eq!(self.script.lock().unwrap().complaints, [""; 0]);
    }
}

async fn respond(
    State(server): State<Server>,
    uri: Uri,
    headers: HeaderMap,
    body: Bytes,
) -> Response {
    let line = {
        let mut script = server.script.lock().unwrap();
        let body = String::from_utf8_lossy(&body);
        if script.limit_name != "max_tokens" && body.contains(r#""max_tokens":"#) {
            script.refusals += 1;
            let error =
                json!({ "error": { "code": "unsupported_parameter", "param": "max_tokens" } });
            return Response::builder().status(400).body(error.to_string().into()).unwrap();
        }
        let read = server.wire.read(uri.path(), &headers, &body, &script);
        let line = read.and_then(|asked| {
            script.asked.push(asked.clone());
            match script.lines.pop_front().unwrap_or(Line::Say(just("fail"))) {
                Line::Say(answer) => {
                    Ok(Line::Stop(numbered(answer, &asked.text)?.to_string(), Ending::Whole))
                }
                other => Ok(other),
            }
        });
        line.unwrap_or_else(|complaint| {
            script.complaints.push(complaint);
            Line::Http(400, &[], String::new())
        })
    };
    let response = Response::builder();
    match line {
        Line::Stop(text, ending) => {
            let mut reply = server.wire.reply(&text, ending);
            let field = if server.wire == Wire::Gemini { "modelVersion" } else { "model" };
            reply[field] = server.script.lock().unwrap().models[1].into();
            response.body(reply.to_string().into()).unwrap()
        }
        Line::Http(status, headers, body) => headers
            .iter()
            .fold(response.status(status), |response, (name, value)| response.header(*name, *value))
            .body(body.into())
            .unwrap(),
        _ => std::future::pending().await,
    }
}

fn numbered(mut answer: Value, prompt: &str) -> Result<Value, String> {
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
        *one = numbered(one.take(), prompt)?;
    }
    Ok(answer)
}

/// Only what all three APIs take: closed objects whose properties are all required.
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

impl Wire {
    pub fn name(self) -> &'static str {
        ["openai", "anthropic", "gemini"][self as usize]
    }

    fn read(
        self,
        path: &str,
        headers: &HeaderMap,
        body: &str,
        script: &Script,
    ) -> Result<Asked, String> {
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
        Ok(Asked {
            body: body.replace(encoded, ""),
            instructions: words(instructions)?,
            text: words(text)?,
            png,
        })
    }

    fn reply(self, text: &str, ending: Ending) -> Value {
        let stop = |reasons: [&'static str; 4]| reasons[ending as usize];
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
