//! Builds requests for OpenAI's Chat Completions API, and parses its replies. Ollama, llama.cpp,
//! vLLM and OpenRouter serve the same API.

use serde_json::{Value, json};

use super::api_format::{
    ApiFormat, CUT_SHORT, RequestInput, SCHEMA_PLACEHOLDER, refused, stopped, token_count,
};
use super::api_key::Vendor;
use crate::ai::Reply;

const OPENROUTER: &str = "openrouter.ai";
/// The old and the new name of the request's limit on output tokens. Servers differ in which they
/// accept.
const LIMIT_NAMES: [&str; 2] = ["max_tokens", "max_completion_tokens"];

pub(super) const FORMAT: ApiFormat = ApiFormat {
    base_url: "https://api.openai.com/v1",
    path: |_| "chat/completions".to_owned(),
    vendors: &[
        Vendor { domain: "api.openai.com", key_variables: &["OPENAI_API_KEY"] },
        Vendor { domain: OPENROUTER, key_variables: &["OPENROUTER_API_KEY"] },
    ],
    headers: &[("authorization", "Bearer {key}")],
    build_body,
    parse_reply,
};

fn build_body(request: &RequestInput<'_>) -> Value {
    let mut body = json!({
        "model": request.model,
        "messages": [
            { "role": "system", "content": request.question.instructions },
            { "role": "user", "content": [
                { "type": "image_url", "image_url": { "url": format!("data:image/png;base64,{}", request.image) } },
                { "type": "text", "text": request.question.text },
            ] },
        ],
        "response_format": {
            "type": "json_schema",
            "json_schema": { "name": "answer", "strict": true, "schema": SCHEMA_PLACEHOLDER },
        },
    });
    // OpenAI refuses the old name of the limit for some models, and Ollama ignores the new one.
    if request.host.ends_with(".openai.com") || request.host.ends_with(".openai.azure.com") {
        body["max_completion_tokens"] = request.max_output_tokens.into();
        body["store"] = false.into();
    } else {
        body["max_tokens"] = request.max_output_tokens.into();
    }
    if request.host == OPENROUTER {
        // Without this field, OpenRouter may pass the request to a provider that ignores the
        // schema.
        body["provider"] = json!({ "require_parameters": true });
    }
    body
}

/// Returns whether the server's `error` says that it does not accept `name` for the limit on output
/// tokens. Any error that mentions both names of the limit is taken to say so. The right name
/// depends on the model and the API version, so it cannot always be told from the host.
pub(super) fn refuses_limit_name(name: &str, error: &str) -> bool {
    let error = error.to_lowercase();
    let signs = ["support", "unrecognized", "unknown", "extra", "not allowed", "not permitted"];
    let names_both = LIMIT_NAMES.iter().all(|name| error.contains(name));
    names_both || (error.contains(name) && signs.iter().any(|sign| error.contains(sign)))
}

/// Returns the name that the limit on output tokens has in a request's body.
pub(super) fn limit_name(body: &Value) -> Option<&'static str> {
    LIMIT_NAMES.into_iter().find(|name| body.get(name).is_some())
}

/// Switches the limit on output tokens in a request's body to its other name.
pub(super) fn rename_limit(body: &mut Value) {
    let Some(name) = limit_name(body) else { return };
    let other = LIMIT_NAMES[usize::from(name == LIMIT_NAMES[0])];
    if let Some(fields) = body.as_object_mut()
        && let Some(limit) = fields.remove(name)
    {
        fields.entry(other).or_insert(limit);
    }
}

fn parse_reply(reply: &Value) -> Reply {
    let message = &reply["choices"][0]["message"];
    let stop = &reply["choices"][0]["finish_reason"];
    let json = match (stop.as_str(), message["content"].as_str()) {
        _ if message["refusal"].as_str().is_some_and(|why| !why.is_empty()) => {
            refused(&message["refusal"])
        }
        (Some("stop"), Some(content)) => Ok(content.to_owned()),
        (Some("length"), _) => Err(CUT_SHORT.to_owned()),
        (Some("content_filter"), _) => refused(stop),
        _ => stopped(stop),
    };
    let usage = &reply["usage"];
    let tokens = (token_count(&usage["prompt_tokens"]), token_count(&usage["completion_tokens"]));
    Reply { json, tokens, model: reply["model"].as_str().map(str::to_owned) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_limit_is_renamed_only_if_its_name_is_refused() {
        let mut body = json!({ "max_completion_tokens": 9 });
        let name = limit_name(&body).unwrap();
        assert!(refuses_limit_name(name, "Unrecognized request argument: max_completion_tokens"));
        assert!(!refuses_limit_name(name, "max_completion_tokens must be at most 8"));
        assert!(!refuses_limit_name(name, "Unsupported parameter: temperature"));
        rename_limit(&mut body);
        assert_eq!(body, json!({ "max_tokens": 9 }));
    }

    #[test]
    fn each_host_gets_the_fields_that_it_supports() {
        let question =
            &crate::ai::appearance_question(&crate::redact::Redacted::default(), Vec::new());
        let to = |host| {
            build_body(&RequestInput {
                question,
                image: String::new(),
                model: "m",
                max_output_tokens: 9,
                host,
            })
        };
        let (openai, router) = (to("api.openai.com"), to(OPENROUTER));
        assert_eq!(
            [&openai["max_completion_tokens"], &openai["max_tokens"], &openai["store"]],
            [&json!(9), &json!(null), &json!(false)]
        );
        assert_eq!(
            [&router["max_tokens"], &router["provider"]["require_parameters"]],
            [&json!(9), &json!(true)]
        );
    }
}
