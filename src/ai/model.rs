//! One vision model: its provider, which is the code that reaches it, and the unit in which it
//! gives positions.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::time::{Instant, timeout};

use super::coordinates::CoordinateUnit;
use super::provider::AnyProvider;
use super::{Provider, Question};
use crate::config::{ModelApi, ModelSettings};
use crate::record::ModelCall;
use crate::sync::lock;

pub(super) struct Model {
    settings: ModelSettings,
    /// The time limit for one call.
    timeout: Duration,
    /// The test's own provider if it has set one. Otherwise the first call stores the built-in
    /// provider here, or the reason why that cannot be created.
    provider: Mutex<Option<Result<Arc<dyn AnyProvider>, String>>>,
    unit: Mutex<CoordinateUnit>,
}

impl Model {
    pub fn new(settings: ModelSettings, timeout: Duration) -> Self {
        let unit = match settings.provider {
            Some(ModelApi::Gemini) => CoordinateUnit::Thousandths,
            _ => CoordinateUnit::of_model(settings.model.as_deref().unwrap_or_default()),
        };
        Self { settings, timeout, provider: Mutex::default(), unit: Mutex::new(unit) }
    }

    /// Uses the test's own provider instead of the one in the settings.
    pub fn set_provider(&self, provider: impl Provider) {
        *lock(&self.provider) = Some(Ok(Arc::new(provider)));
        // The unit was derived from the model in the settings, which this provider replaces. So the
        // unit goes back to pixels.
        *lock(&self.unit) = CoordinateUnit::Pixels;
    }

    pub fn has_provider(&self) -> bool {
        lock(&self.provider).is_some() || self.settings.provider.is_some()
    }

    /// Returns the unit in which the model gives positions on a screenshot. The unit may change
    /// after a reply that reveals which model has answered.
    pub fn unit(&self) -> CoordinateUnit {
        *lock(&self.unit)
    }

    /// Returns the provider, or the reason why it cannot be created.
    pub fn provider(&self) -> Result<Arc<dyn AnyProvider>, String> {
        lock(&self.provider).get_or_insert_with(|| self.built_in()).clone()
    }

    /// Makes one call through `provider`. Returns the reply's JSON text or the reason why there is
    /// none, and what the call has cost.
    pub async fn ask(
        &self,
        provider: &dyn AnyProvider,
        question: &Question,
    ) -> (Result<String, String>, ModelCall) {
        let (started, limit) = (Instant::now(), self.timeout);
        let reply = match timeout(limit, provider.ask_boxed(question)).await {
            Ok(reply) => reply.map_err(|error| error.to_string()),
            Err(_) => Err(format!("it did not answer within the `ai.timeout` of {limit:?}")),
        };
        let (input_tokens, output_tokens) = reply.as_ref().map_or((0, 0), |reply| reply.tokens);
        let milliseconds = started.elapsed().as_millis() as u64;
        tracing::info!(milliseconds, input_tokens, output_tokens, "asked the model");
        // `ai.model` may be a gateway's alias for the model. The reply may give the real name,
        // which decides the unit of coordinates.
        let answered_by = reply.as_ref().ok().and_then(|reply| reply.model.as_deref());
        if answered_by.map(CoordinateUnit::of_model) == Some(CoordinateUnit::Thousandths) {
            *lock(&self.unit) = CoordinateUnit::Thousandths;
        }
        let json = reply.and_then(|reply| reply.json);
        let cost = ModelCall { milliseconds, input_tokens, output_tokens };
        (json.map_err(|problem| super::answer::one_line(&problem)), cost)
    }

    #[cfg(feature = "providers")]
    fn built_in(&self) -> Result<Arc<dyn AnyProvider>, String> {
        if self.settings.provider.is_none() {
            return Err("`ai.provider` is not set".to_owned());
        }
        Ok(Arc::new(super::hosted::HostedProvider::new(&self.settings, self.timeout)?))
    }

    #[cfg(not(feature = "providers"))]
    fn built_in(&self) -> Result<Arc<dyn AnyProvider>, String> {
        Err("`ai.provider` needs Mendwright's `providers` feature".to_owned())
    }
}
