//! A test's access to its vision models: one, or with `ai.second` two, which are asked at once.
//! Enforces the limits on the number of calls, which the two share.

use std::path::PathBuf;

use futures_util::future::join_all;

use super::coordinates::CoordinateUnit;
use super::model::Model;
use super::{Provider, Question, call_count};
use crate::config::AiSettings;
use crate::record::Record;

pub(crate) struct Models {
    settings: AiSettings,
    /// The folder in which the processes of one run of the test suite keep their shared count of
    /// calls to a model.
    call_count_folder: PathBuf,
    /// The first model, and the second if there is one.
    all: Vec<Model>,
}

impl Models {
    pub fn new(settings: AiSettings, call_count_folder: PathBuf) -> Self {
        let of_each = [settings.first.clone()].into_iter().chain(settings.second_model());
        let all = of_each.map(|own| Model::new(own, settings.timeout)).collect();
        Self { settings, call_count_folder, all }
    }

    /// Uses the test's own provider for the first model.
    pub fn set_provider(&self, provider: impl Provider) {
        self.all[0].set_provider(provider);
    }

    /// Whether an answer counts only if a second model agrees with it.
    pub fn needs_agreement(&self) -> bool {
        self.all.len() > 1
    }

    /// Returns the words for the model with this index in a message, such as "the second model".
    pub fn title(&self, index: usize) -> &'static str {
        match index {
            _ if !self.needs_agreement() => "the model",
            0 => "the first model",
            _ => "the second model",
        }
    }

    /// Returns for each model the unit in which it gives positions on a screenshot. A unit may
    /// change after a reply that reveals which model has answered.
    pub fn units(&self) -> Vec<CoordinateUnit> {
        self.all.iter().map(Model::unit).collect()
    }

    /// Returns the reason why no model can be asked, or `None` if one is configured and enabled.
    pub fn disabled_reason(&self) -> Option<&'static str> {
        match (self.settings.enabled, self.all[0].has_provider()) {
            (false, _) => Some("`ai.enabled` is false"),
            (true, false) => Some("no `ai.provider` is set"),
            (true, true) => None,
        }
    }

    /// Checks that each provider can be created, without calling a model.
    pub fn check(&self) -> Result<(), String> {
        self.all_or_first_problem(self.all.iter().map(|model| model.provider().map(drop))).map(drop)
    }

    /// Returns the value for each model, or else the first problem. If there are two models, the
    /// problem says which one it is about.
    pub fn all_or_first_problem<T>(
        &self,
        for_each_model: impl IntoIterator<Item = Result<T, String>>,
    ) -> Result<Vec<T>, String> {
        let with_title = |index: usize, problem: String| match index {
            _ if !self.needs_agreement() => problem,
            0 => format!("{}: {problem}", self.title(index)),
            // A provider names its settings by the keys of the first model.
            _ => {
                let own_keys =
                    ["provider", "model", "base_url", "api_key_env", "max_output_tokens"];
                let problem = own_keys.iter().fold(problem, |problem, key| {
                    problem.replace(&format!("`ai.{key}`"), &format!("`ai.second.{key}`"))
                });
                format!("{}: {problem}", self.title(index))
            }
        };
        let numbered = for_each_model.into_iter().enumerate();
        numbered.map(|(index, it)| it.map_err(|problem| with_title(index, problem))).collect()
    }

    /// Asks each model its question, all at once, and adds the calls to the test's `record`.
    /// Returns the JSON text of each reply, or why one of the models has given none. Takes at most
    /// `ai.timeout`.
    pub async fn ask(
        &self,
        questions: &[Question],
        record: &Record,
    ) -> Result<Vec<String>, String> {
        if let Some(why) = self.disabled_reason() {
            return Err(why.to_owned());
        }
        let providers = self.all_or_first_problem(self.all.iter().map(Model::provider))?;
        self.count_calls(record)?;
        let number = record.model_calls.begin(self.all.len(), self.settings.timeout);
        let each = self.all.iter().zip(&providers).zip(questions);
        let calls = each.map(|((model, provider), question)| model.ask(&**provider, question));
        let (replies, costs): (Vec<_>, _) = join_all(calls).await.into_iter().unzip();
        record.model_calls.end(number, costs);
        self.all_or_first_problem(replies)
    }

    /// Counts one call to each model. Fails unless the limits leave room for all of them, since one
    /// answer alone would be of no use.
    fn count_calls(&self, record: &Record) -> Result<(), String> {
        let AiSettings { max_calls_per_test, max_calls_per_run, .. } = self.settings;
        if record.model_calls.all().len() + self.all.len() > max_calls_per_test as usize {
            return Err(format!(
                "the test has used its `ai.max_calls_per_test` of {max_calls_per_test}"
            ));
        }
        let folder = &self.call_count_folder;
        let calls_in_run = call_count::count_calls(folder, self.all.len())
            .map_err(|error| format!("calls cannot be counted in {}: {error}", folder.display()))?;
        if calls_in_run > u64::from(max_calls_per_run) {
            return Err(format!(
                "the run has used its `ai.max_calls_per_run` of {max_calls_per_run}"
            ));
        }
        Ok(())
    }
}
