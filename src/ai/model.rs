//! A test's access to a vision model. Chooses the provider, which is the code that reaches the
//! model, and enforces the limits on time and on the number of calls.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use tokio::time::{Instant, timeout};

use super::coordinates::CoordinateUnit;
use super::provider::AnyProvider;
use super::{Provider, Question, call_count};
use crate::config::{AiSettings, ModelApi};
use crate::record::{ModelCall, Record};
use crate::sync::lock;

pub(crate) struct Model {
    settings: AiSettings,
    /// The folder in which the processes of one run of the test suite keep their shared count of
    /// calls to the model.
    call_count_folder: PathBuf,
    /// The test's own provider if it has set one. Otherwise the first call stores the built-in
    /// provider here, or the reason why that cannot be created.
    provider: Mutex<Option<Result<Arc<dyn AnyProvider>, String>>>,
    unit: Mutex<CoordinateUnit>,
}

impl Model {
    pub fn new(settings: AiSettings, call_count_folder: PathBuf) -> Self {
        let unit = match settings.provider {
            Some(ModelApi::Gemini) => CoordinateUnit::Thousandths,
            _ => CoordinateUnit::of_model(settings.model.as_deref().unwrap_or_default()),
        };
        Self { settings, call_count_folder, provider: Mutex::default(), unit: Mutex::new(unit) }
    }

    /// Uses the test's own provider instead of the one in the settings.
    pub fn set_provider(&self, provider: impl Provider) {
        *self.provider.lock().unwrap_or_else(PoisonError::into_inner) =
            Some(Ok(Arc::new(provider)));
        // The unit was derived from the model in the settings, which this provider replaces. So the
        // unit goes back to pixels.
        *lock(&self.unit) = CoordinateUnit::Pixels;
    }

    /// Returns the unit in which the model gives positions on a screenshot. The unit may change
    /// after a reply that reveals which model has answered.
    pub fn unit(&self) -> CoordinateUnit {
        *lock(&self.unit)
    }

    /// Returns the reason why no model can be asked, or `None` if one is configured and enabled.
    pub fn disabled_reason(&self) -> Option<&'static str> {
        let has_provider = self.provider.lock().unwrap_or_else(PoisonError::into_inner).is_some();
        match (self.settings.enabled, has_provider || self.settings.provider.is_some()) {
            (false, _) => Some("`ai.enabled` is false"),
            (true, false) => Some("no `ai.provider` is set"),
            (true, true) => None,
        }
    }

    /// Checks that the provider in the settings can be created, without calling the model.
    pub fn check(&self) -> Result<(), String> {
        self.built_in().map(drop)
    }

    /// Asks the model, and adds the call to the test's `record`. Returns the reply's JSON text, or
    /// the reason why there is none. Takes at most `ai.timeout`.
    pub async fn ask(&self, question: &Question, record: &Record) -> Result<String, String> {
        if let Some(why) = self.disabled_reason() {
            return Err(why.to_owned());
        }
        let provider = self
            .provider
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .get_or_insert_with(|| self.built_in())
            .clone()?;
        let AiSettings { max_calls_per_test, max_calls_per_run, timeout: limit, .. } =
            self.settings;
        if record.model_calls.all().len() >= max_calls_per_test as usize {
            return Err(format!(
                "the test has used its `ai.max_calls_per_test` of {max_calls_per_test}"
            ));
        }
        let calls_in_run = call_count::count_call(&self.call_count_folder).map_err(|error| {
            format!("calls cannot be counted in {}: {error}", self.call_count_folder.display())
        })?;
        if calls_in_run > u64::from(max_calls_per_run) {
            return Err(format!(
                "the run has used its `ai.max_calls_per_run` of {max_calls_per_run}"
            ));
        }

        let call = record.model_calls.begin(limit);
        let started = Instant::now();
        let reply = match timeout(limit, provider.ask_boxed(question)).await {
            Ok(reply) => reply.map_err(|error| error.to_string()),
            Err(_) => Err(format!("it did not answer within the `ai.timeout` of {limit:?}")),
        };
        let (input_tokens, output_tokens) = reply.as_ref().map_or((0, 0), |reply| reply.tokens);
        let milliseconds = started.elapsed().as_millis() as u64;
        tracing::info!(milliseconds, input_tokens, output_tokens, "asked the model");
        record.model_calls.end(call, ModelCall { milliseconds, input_tokens, output_tokens });
        // `ai.model` may be a gateway's alias for the model. The reply may give the real name,
        // which decides the unit of coordinates.
        let answered_by = reply.as_ref().ok().and_then(|reply| reply.model.as_deref());
        if answered_by.map(CoordinateUnit::of_model) == Some(CoordinateUnit::Thousandths) {
            *lock(&self.unit) = CoordinateUnit::Thousandths;
        }
        reply.and_then(|reply| reply.json).map_err(|problem| super::answer::one_line(&problem))
    }

    #[cfg(feature = "providers")]
    fn built_in(&self) -> Result<Arc<dyn AnyProvider>, String> {
        Ok(Arc::new(super::hosted::HostedProvider::new(&self.settings)?))
    }

    #[cfg(not(feature = "providers"))]
    fn built_in(&self) -> Result<Arc<dyn AnyProvider>, String> {
        Err("`ai.provider` needs Mendwright's `providers` feature".to_owned())
    }
}
