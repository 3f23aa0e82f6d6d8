//! Gemini's `generateContent`.

use serde_json::{Value, json};

use super::{CUT_SHORT, Dialect, Request, SCHEMA, Vendor, count, refused, stopped};
use crate::ai::Reply;

pub(super) const DIALECT: Dialect = Dialect {
    base_url: "https://generativelanguage.googleapis.com/v1beta",
    path: |model| format!("models/{}:generateContent", model.trim_start_matches("models/")),
    vendors: &[Vendor {
        domain: "generativelanguage.googleapis.com",
        key_variables: &["GEMINI_API_KEY", "GOOGLE_API_KEY"],
    }],
    headers: &[("x-goog-api-key", "{key}")],
    body,
    read,
};

fn body(request: &Request<'_>) -> Value {
    json!({
        "systemInstruction": { "parts": [{ "text": request.question.instructions }] },
        "contents": [{ "role": "user", "parts": [
            { "inlineData": { "mimeType": "image/png", "data": request.image } },
            { "text": request.question.text },
        ] }],
        "generationConfig": {
            "responseMimeType": "application/json",
            "responseJsonSchema": SCHEMA,
            "maxOutputTokens": request.max_output_tokens,
        },
    })
}

fn read(reply: &Value) -> Reply {
    let (candidate, block) = (&reply["candidates"][0], &reply["promptFeedback"]["blockReason"]);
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
    let output =
        count(&usage["candidatesTokenCount"]).saturating_add(count(&usage["thoughtsTokenCount"]));
    Reply { json, tokens: (count(&usage["promptTokenCount"]), output), model: None }
}
