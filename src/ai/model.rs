//! One test's line to a model: which provider, and how much it may be asked.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use tokio::time::{Instant, timeout};

use super::provider::AnyProvider;
use super::{Provider, Question, Unit, budget};
use crate::config::{Ai, Api};
use crate::record::{ModelCall, Record};
use crate::sync::lock;

pub(crate) struct Model {
    settings: Ai,
    /// Where processes count the calls of a run.
    tally_folder: PathBuf,
    provider: Mutex<Option<Result<Arc<dyn AnyProvider>, String>>>,
    unit: Mutex<Unit>,
}

impl Model {
    pub fn new(settings: Ai, tally_folder: PathBuf) -> Self {
        let unit = match settings.provider {
            Some(Api::Gemini) => Unit::Thousandths,
            _ => Unit::of_model(settings.model.as_deref().unwrap_or_default()),
        };
        Self { settings, tally_folder, provider: Mutex::default(), unit: Mutex::new(unit) }
    }

    pub fn set_provider(&self, provider: impl Provider) {
        *self.provider.lock().unwrap_or_else(PoisonError::into_inner) =
            Some(Ok(Arc::new(provider)));
        // The settings describe another model.
        *lock(&self.unit) = Unit::Pixels;
    }

    /// What the model's coordinates count, as far as is known by now.
    pub fn unit(&self) -> Unit {
        *lock(&self.unit)
    }

    /// Why no model is to be asked at all, if none is.
    pub fn why_off(&self) -> Option<&'static str> {
        let has_own = self.provider.lock().unwrap_or_else(PoisonError::into_inner).is_some();
        match (self.settings.enabled, has_own || self.settings.provider.is_some()) {
            (false, _) => Some("`ai.enabled` is false"),
            (true, false) => Some("no `ai.provider` is set"),
            (true, true) => None,
        }
    }

    /// What keeps the provider in the settings from being used, if anything.
    pub fn check(&self) -> Result<(), String> {
        self.built_in().map(drop)
    }

    /// The reply's text, or why there is none. It takes `ai.timeout` at most.
    pub async fn ask(&self, question: &Question, record: &Record) -> Result<String, String> {
        if let Some(why) = self.why_off() {
            return Err(why.to_owned());
        }
        let provider = self
            .provider
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .get_or_insert_with(|| self.built_in())
            .clone()?;
        let Ai { max_calls_per_test, max_calls_per_run, timeout: limit, .. } = self.settings;
        if record.model_calls().len() >= max_calls_per_test as usize {
            return Err(format!(
                "the test has used its `ai.max_calls_per_test` of {max_calls_per_test}"
            ));
        }
        let in_run = budget::count_call(&self.tally_folder).map_err(|error| {
            format!("calls cannot be counted in {}: {error}", self.tally_folder.display())
        })?;
        if in_run > u64::from(max_calls_per_run) {
            return Err(format!(
                "the run has used its `ai.max_calls_per_run` of {max_calls_per_run}"
            ));
        }

        let (call, started) = (record.model_call_began(limit), Instant::now());
        let reply = match timeout(limit, provider.ask_boxed(question)).await {
            Ok(reply) => reply.map_err(|error| error.to_string()),
            Err(_) => Err(format!("it did not answer within the `ai.timeout` of {limit:?}")),
        };
        let (input_tokens, output_tokens) = reply.as_ref().map_or((0, 0), |reply| reply.tokens);
        let milliseconds = started.elapsed().as_millis() as u64;
        tracing::info!(milliseconds, input_tokens, output_tokens, "asked the model");
        record.model_call_ended(call, ModelCall { milliseconds, input_tokens, output_tokens });
        // `ai.model` may be a gateway's own name for the model.
        let answered_by = reply.as_ref().ok().and_then(|reply| reply.model.as_deref());
        if answered_by.map(Unit::of_model) == Some(Unit::Thousandths) {
            *lock(&self.unit) = Unit::Thousandths;
        }
        reply.and_then(|reply| reply.json).map_err(|problem| super::answer::one_line(&problem))
    }

    #[cfg(feature = "providers")]
    fn built_in(&self) -> Result<Arc<dyn AnyProvider>, String> {
        Ok(Arc::new(super::hosted::Hosted::new(&self.settings)?))
    }

    #[cfg(not(feature = "providers"))]
    fn built_in(&self) -> Result<Arc<dyn AnyProvider>, String> {
        Err("`ai.provider` needs Mendwright's `providers` feature".to_owned())
    }
}
