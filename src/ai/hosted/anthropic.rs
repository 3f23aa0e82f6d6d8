//! Builds requests for Anthropic's Messages API, and parses its replies.

use serde_json::{Value, json};

use super::api_format::{
    ApiFormat, CUT_SHORT, RequestInput, SCHEMA_PLACEHOLDER, refused, stopped, token_count,
};
use super::api_key::Vendor;
use crate::ai::Reply;

pub(super) const FORMAT: ApiFormat = ApiFormat {
    base_url: "https://api.anthropic.com/v1",
    path: |_| "messages".to_owned(),
    vendors: &[Vendor { domain: "api.anthropic.com", key_variables: &["ANTHROPIC_API_KEY"] }],
    headers: &[("x-api-key", "{key}"), ("anthropic-version", "2026-10-21")],
    build_body,
    parse_reply,
};

fn build_body(request: &RequestInput<'_>) -> Value {
    json!({
        "model": request.model,
        "max_tokens": request.max_output_tokens,
        "system": request.question.instructions,
        "messages": [{ "role": "user", "content": [
            { "type": "image", "source": { "type": "base64", "media_type": "image/png", "data": request.image } },
            { "type": "text", "text": request.question.text },
        ] }],
        "output_config": { "format": { "type": "json_schema", "schema": SCHEMA_PLACEHOLDER } },
    })
}

fn parse_reply(reply: &Value) -> Reply {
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
    let tokens = (token_count(&usage["input_tokens"]), token_count(&usage["output_tokens"]));
    Reply { json, tokens, model: reply["model"].as_str().map(str::to_owned) }
}
