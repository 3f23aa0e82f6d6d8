//! The settings of the vision model.

use std::time::Duration;

use url::Url;

#[derive(Clone, Debug)]
pub(crate) struct Ai {
    /// Only the file and the environment set this, so no code can loosen it.
    pub enabled: bool,
    pub provider: Option<Api>,
    pub model: Option<String>,
    pub base_url: Option<Url>,
    /// The variable that holds the API key, in place of the vendor's usual one.
    pub api_key_env: Option<String>,
    pub timeout: Duration,
    pub retry_limit: u32,
    pub vision_matching: bool,
    pub alternative_plans: bool,
    pub validate_steps: bool,
    pub min_confidence: f64,
    pub max_calls_per_test: u32,
    pub max_calls_per_run: u32,
    pub max_output_tokens: u32,
    /// More fields for each request. A null takes one of ours out.
    pub extra_body: serde_json::Map<String, serde_json::Value>,
    /// CSS selectors of what the model must not see, in any frame. Settings only add to it.
    pub mask: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Api {
    OpenAi,
    Anthropic,
    Gemini,
}

impl Default for Ai {
    fn default() -> Self {
        Self {
            enabled: true,
            provider: None,
            model: None,
            base_url: None,
            api_key_env: None,
            timeout: Duration::from_secs(30),
            retry_limit: 1,
            vision_matching: true,
            alternative_plans: true,
            validate_steps: false,
            min_confidence: 0.7,
            max_calls_per_test: 10,
            max_calls_per_run: 100,
            max_output_tokens: 4096,
            extra_body: serde_json::Map::new(),
            mask: Vec::new(),
        }
    }
}
