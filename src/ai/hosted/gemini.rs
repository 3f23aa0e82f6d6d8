//! Builds requests for the `generateContent` method of Google's Gemini API, and parses its replies.

use serde_json::{Value, json};

use super::api_format::{
    ApiFormat, CUT_SHORT, RequestInput, SCHEMA_PLACEHOLDER, refused, stopped, token_count,
};
use super::api_key::Vendor;
use crate::ai::Reply;

pub(super) const FORMAT: ApiFormat = ApiFormat {
    base_url: "https://generativelanguage.googleapis.com/v1beta",
    path: |model| format!("models/{}:generateContent", model.trim_start_matches("models/")),
    vendors: &[Vendor {
        domain: "generativelanguage.googleapis.com",
        key_variables: &["GEMINI_API_KEY", "GOOGLE_API_KEY"],
    }],
    headers: &[("x-goog-api-key", "{key}")],
    build_body,
    parse_reply,
};

fn build_body(request: &RequestInput<'_>) -> Value {
    json!({
        "systemInstruction": { "parts": [{ "text": request.question.instructions }] },
        "contents": [{ "role": "user", "parts": [
            { "inlineData": { "mimeType": "image/png", "data": request.image } },
            { "text": request.question.text },
        ] }],
        "generationConfig": {
            "responseMimeType": "application/json",
            "responseJsonSchema": SCHEMA_PLACEHOLDER,
            "maxOutputTokens": request.max_output_tokens,
        },
    })
}

fn parse_reply(reply: &Value) -> Reply {
    let candidate = &reply["candidates"][0];
    let block = &reply["promptFeedback"]["blockReason"];
    let parts = candidate["content"]["parts"]
        .as_array()
        .into_iter()
        .flatten()
        .filter(|part| part["thought"] != true);
    let stop = &candidate["finishReason"];
    let json = match stop.as_str() {
        _ if !block.is_null() => refused(block),
        Some("STOP") => Ok(parts.filter_map(|part| part["text"].as_str()).collect()),
        Some("MAX_TOKENS") => Err(CUT_SHORT.to_owned()),
        Some(
            "SAFETY" | "SPII" | "RECITATION" | "PROHIBITED_CONTENT" | "IMAGE_SAFETY" | "BLOCKLIST",
        ) => refused(stop),
        _ => stopped(stop),
    };
    let usage = &reply["usageMetadata"];
    let output = token_count(&usage["candidatesTokenCount"])
        .saturating_add(token_count(&usage["thoughtsTokenCount"]));
    Reply { json, tokens: (token_count(&usage["promptTokenCount"]), output), model: None }
}
