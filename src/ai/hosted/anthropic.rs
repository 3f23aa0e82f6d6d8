//! Anthropic's Messages API.

use serde_json::{Value, json};

use super::{CUT_SHORT, Dialect, Request, SCHEMA, Vendor, count, refused, stopped};
use crate::ai::Reply;

pub(super) const DIALECT: Dialect = Dialect {
    base_url: "https://api.anthropic.com/v1",
    path: |_| "messages".to_owned(),
    vendors: &[Vendor { domain: "api.anthropic.com", key_variables: &["ANTHROPIC_API_KEY"] }],
    headers: &[("x-api-key", "{key}"), ("anthropic-version", "2026-10-21")],
    body,
    read,
};

fn body(request: &Request<'_>) -> Value {
    json!({
        "model": request.model,
        "max_tokens": request.max_output_tokens,
        "system": request.question.instructions,
        "messages": [{ "role": "user", "content": [
            { "type": "image", "source": { "type": "base64", "media_type": "image/png", "data": request.image } },
            { "type": "text", "text": request.question.text },
        ] }],
        "output_config": { "format": { "type": "json_schema", "schema": SCHEMA } },
    })
}

fn read(reply: &Value) -> Reply {
    let blocks =
        reply["content"].as_array().into_iter().flatten().filter(|block| block["type"] == "text");
    let stop = &reply["stop_reason"];
    let json = match stop.as_str() {
        Some("end_turn") => Ok(blocks.filter_map(|block| block["text"].as_str()).collect()),
        Some("max_tokens" | "model_context_window_exceeded") => Err(CUT_SHORT.to_owned()),
        Some("refusal") => refused(reply["stop_details"].get("category").unwrap_or(stop)),
        _ => stopped(stop),
    };
    let usage = &reply["usage"];
    let tokens = (count(&usage["input_tokens"]), count(&usage["output_tokens"]));
    Reply { json, tokens, model: reply["model"].as_str().map(str::to_owned) }
}
