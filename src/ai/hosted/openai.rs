//! OpenAI's chat completions, which Ollama, llama.cpp, vLLM and OpenRouter speak too.

use serde_json::{Value, json};

use super::{CUT_SHORT, Dialect, Request, SCHEMA, Vendor, count, refused, stopped};
use crate::ai::Reply;

const OPENROUTER: &str = "openrouter.ai";
const LIMIT_NAMES: [&str; 2] = ["max_tokens", "max_completion_tokens"];

pub(super) const DIALECT: Dialect = Dialect {
    base_url: "https://api.openai.com/v1",
    path: |_| "chat/completions".to_owned(),
    vendors: &[
        Vendor { domain: "api.openai.com", key_variables: &["OPENAI_API_KEY"] },
        Vendor { domain: OPENROUTER, key_variables: &["OPENROUTER_API_KEY"] },
    ],
    headers: &[("authorization", "Bearer {key}")],
    body,
    read,
};

fn body(request: &Request<'_>) -> Value {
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
            "json_schema": { "name": "answer", "strict": true, "schema": SCHEMA },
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
        // Or it may pick an upstream that ignores the schema.
        body["provider"] = json!({ "require_parameters": true });
    }
    body
}

/// Whether the text of an error says that the server does not take the output limit by this name.
/// That depends on the model and the API version behind a host, so the host alone cannot tell.
pub(super) fn refuses_limit_name(name: &str, error: &str) -> bool {
    let error = error.to_lowercase();
    let signs = ["support", "unrecognized", "unknown", "extra", "not allowed", "not permitted"];
    let names_both = LIMIT_NAMES.iter().all(|name| error.contains(name));
    names_both || (error.contains(name) && signs.iter().any(|sign| error.contains(sign)))
}

/// The name of the output limit in a request's body.
pub(super) fn limit_name(body: &Value) -> Option<&'static str> {
    LIMIT_NAMES.into_iter().find(|name| body.get(name).is_some())
}

/// Gives the output limit in a request's body its other name.
pub(super) fn rename_limit(body: &mut Value) {
    let Some(name) = limit_name(body) else { return };
    let other = LIMIT_NAMES[usize::from(name == LIMIT_NAMES[0])];
    if let Some(fields) = body.as_object_mut()
        && let Some(limit) = fields.remove(name)
    {
        fields.entry(other).or_insert(limit);
    }
}

fn read(reply: &Value) -> Reply {
    let (message, stop) = (&reply["choices"][0]["message"], &reply["choices"][0]["finish_reason"]);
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
    let tokens = (count(&usage["prompt_tokens"]), count(&usage["completion_tokens"]));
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
    fn each_host_gets_the_fields_that_it_heeds() {
        let question = &crate::ai::about_looks("", Vec::new());
        let to = |host| {
            body(&Request {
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
