//! Runs of one test, one after another, that share their memory as they would in a user's package.

use std::path::PathBuf;

use mendwright::__private::{Fix, MemoryFile, Outcome, Run, Test, run};
use mendwright::prelude::*;
use tempfile::TempDir;

pub struct TestRuns(TempDir);

impl TestRuns {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// A run with `settings` on top of the defaults. Its error is what the harness would print.
    pub fn run_with(
        &self,
        settings: &[(&'static str, &str)],
        body: impl AsyncFnOnce(Page) -> Result,
    ) -> Result<(), String> {
        let folder = |name: &str| self.0.path().join(name).display().to_string();
        let mut arguments = vec![
            ("memory", "update".to_owned()),
            ("memory_dir", folder("memory")),
            ("output_dir", folder("output")),
        ];
        arguments.extend(settings.iter().map(|(key, value)| (*key, (*value).to_owned())));
        let test =
            Test { path: "browser::run", package_dir: env!("CARGO_MANIFEST_DIR"), arguments };
        let mut body = Some(body);
        run(test, |attempt| {
            let body = body.take().expect("it has one try");
            Box::pin(async move {
                let page = attempt.get().await?;
                attempt.begin();
                body(page).await.into_result()
            })
        })
        .map_err(|report| format!("{report:?}"))
    }

    #[track_caller]
    pub fn pass(&self, body: impl AsyncFnOnce(Page) -> Result) {
        self.run_with(&[], body).unwrap_or_else(|report| panic!("{report}"));
    }

    /// A run that must fail and say `words`, without a long wait for that. Returns all that it
    /// says.
    #[track_caller]
    pub fn fail(&self, words: &str, body: impl AsyncFnOnce(Page) -> Result) -> String {
        let report = self.run_with(&[("timeout", "700ms")], body).expect_err("it should fail");
        assert!(report.contains(words), "no {words:?} in:\n{report}");
        report
    }

    pub fn memory_path(&self) -> PathBuf {
        let thread = std::thread::current();
        let test = format!("browser::{}", thread.name().unwrap());
        MemoryFile::path_in(&self.0.path().join("memory"), &test)
    }

    /// The memory file's text, which is empty if there is none.
    pub fn memory(&self) -> String {
        std::fs::read_to_string(self.memory_path()).unwrap_or_default()
    }

    /// Empty if the run had nothing to leave.
    pub fn last_run(&self) -> Run {
        let inside = |folder: PathBuf| {
            folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path())
        };
        let mut folders = inside(self.0.path().join("output")).flat_map(inside);
        let bytes = folders.find_map(|folder| std::fs::read(folder.join(Run::FILE_NAME)).ok());
        bytes.map(|bytes| serde_json::from_slice(&bytes).unwrap()).unwrap_or_default()
    }

    /// What each heal in the last run came to.
    pub fn fixes(&self) -> Vec<String> {
        self.last_run().fixes.iter().map(Fix::proposal).collect()
    }

    /// What each proposal in the last run came to.
    pub fn proposals(&self) -> Vec<String> {
        self.last_run().proposals.iter().map(Fix::proposal).collect()
    }

    /// Rejects the last run's heals and proposals, as a review would.
    pub fn reject_fixes(&self) {
        let mut file = MemoryFile::read(&self.memory_path()).unwrap().unwrap();
        let Run { fixes, proposals, .. } = self.last_run();
        fixes.iter().chain(&proposals).for_each(|fix| file.reject(fix));
        file.write(&self.memory_path()).unwrap();
    }
}
