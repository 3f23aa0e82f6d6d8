//! The `[ai]` settings. They say which vision model (an AI model that is shown screenshots) may be
//! asked for advice when a step is stuck, and what that model may see and do.
//!
//! A *step* is one awaited call of a test, such as a click or an assertion.

use std::time::Duration;

use url::Url;

#[derive(Clone, Debug)]
pub(crate) struct AiSettings {
    /// Whether a model may be called at all. Only a settings file or an environment variable can
    /// set this field, so a test's code cannot turn calls back on.
    pub enabled: bool,
    pub first: ModelSettings,
    /// The `[ai.second]` settings as they are written. [`Self::second_model`] completes them.
    pub second: ModelSettings,
    /// The time limit for one call to the model, including its retries.
    pub timeout: Duration,
    /// How many times the model may give one step more time to wait.
    pub retry_limit: u32,
    /// Whether the model may choose an element, or a point in a canvas, for a step to act on.
    pub vision_matching: bool,
    /// Whether the model may propose moves, such as scrolling, that bring an element within reach.
    pub alternative_plans: bool,
    /// Whether, before each action with the mouse or the keyboard, the model is asked whether that
    /// action can be done.
    pub validate_steps: bool,
    /// Advice is followed only if the model's confidence, from 0 to 1, is at least this number.
    pub min_confidence: f64,
    pub max_calls_per_test: u32,
    pub max_calls_per_run: u32,
    /// CSS selectors for the elements that are hidden from the model, in any frame. Each settings
    /// file and variable adds to this list, and none can remove from it.
    pub mask: Vec<String>,
}

/// Which model is meant, and how it is reached.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct ModelSettings {
    pub provider: Option<ModelApi>,
    pub model: Option<String>,
    pub base_url: Option<Url>,
    /// The name of the environment variable that holds the API key. With `None`, the vendor's usual
    /// variable is read, such as `OPENAI_API_KEY`.
    pub api_key_env: Option<String>,
    pub max_output_tokens: Option<u32>,
    /// JSON that is merged into the body of each request. A null removes the field of that name.
    pub extra_body: serde_json::Map<String, serde_json::Value>,
}

impl ModelSettings {
    fn address(&self) -> (Option<ModelApi>, Option<Url>) {
        (self.provider, self.base_url.clone())
    }
}

impl AiSettings {
    /// The provider and the URL of the second model. Without a provider of its own, it has the
    /// first model's, and also that model's URL unless it names one.
    fn second_address(&self) -> (Option<ModelApi>, Option<Url>) {
        match self.second.address() {
            (None, url) => (self.first.provider, url.or(self.first.base_url.clone())),
            address => address,
        }
    }

    /// Returns the settings of the model that must agree with the first, if any `ai.second` key is
    /// set. It gets the first model's API key only if it is on the same server.
    pub fn second_model(&self) -> Option<ModelSettings> {
        let mut second = Some(self.second.clone()).filter(|it| *it != ModelSettings::default())?;
        (second.provider, second.base_url) = self.second_address();
        if second.address() == self.first.address() {
            second.api_key_env = second.api_key_env.or(self.first.api_key_env.clone());
        }
        Some(second)
    }

    /// Takes over each model's `api_key_env` from the settings of an outer file, unless these name
    /// their own. A key is not taken over if the model's provider or URL has changed, since it
    /// would be sent to a server that it was not meant for.
    pub(super) fn inherit_keys(&mut self, outer: &Self) {
        if self.first.api_key_env.is_none() && self.first.address() == outer.first.address() {
            self.first.api_key_env.clone_from(&outer.first.api_key_env);
        }
        if self.second.api_key_env.is_none() && self.second_address() == outer.second_address() {
            self.second.api_key_env.clone_from(&outer.second.api_key_env);
        }
    }
}

/// The HTTP API through which a built-in provider reaches its model.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ModelApi {
    OpenAi,
    Anthropic,
    Gemini,
}

impl Default for AiSettings {
    fn default() -> Self {
        Self {
            enabled: true,
            first: ModelSettings::default(),
            second: ModelSettings::default(),
            timeout: Duration::from_secs(30),
            retry_limit: 1,
            vision_matching: true,
            alternative_plans: true,
            validate_steps: false,
            min_confidence: 0.7,
            max_calls_per_test: 10,
            max_calls_per_run: 100,
            mask: Vec::new(),
        }
    }
}
