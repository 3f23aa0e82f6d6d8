//! Runs a test body through Mendwright's runner from inside an ordinary `#[test]`. This lets a test
//! check how a whole test ends, and run a body several times with the same memory: the file in
//! which a passing run stores what each locator found, for later runs to heal from.
//!
//! `tests/live` and `benches/healing` include this file too.

use std::path::PathBuf;

use mendwright::__private::{Fix, IntoTestResult, MemoryFile, RunFile, TestDefinition, run};
use mendwright::prelude::*;
use tempfile::TempDir;

/// Successive runs of one test. The temporary folder holds their memory and their output.
pub struct TestRuns(TempDir);

/// Returns the name that the runner gives to a test on this thread.
fn own_test_name() -> String {
    let thread = std::thread::current();
    format!("browser::{}", thread.name().filter(|name| *name != "main").unwrap_or("run"))
}

impl TestRuns {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// Runs `body` once, with `settings` on top of the defaults. If the run fails, returns the
    /// report that the test harness would print.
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
        let test = TestDefinition {
            path: "browser::run",
            package_dir: env!("CARGO_MANIFEST_DIR"),
            arguments,
        };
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

    /// Runs `body` once as another test of the same package, called `name`.
    pub fn run_other_test(
        &self,
        name: &str,
        settings: &[(&'static str, &str)],
        body: impl AsyncFnOnce(Page) -> Result + Send,
    ) -> Result<(), String> {
        std::thread::scope(|scope| {
            let thread = std::thread::Builder::new().name(name.to_owned());
            thread.spawn_scoped(scope, || self.run_with(settings, body)).unwrap().join().unwrap()
        })
    }

    /// Runs `body` with the default settings, and panics if the run fails.
    #[track_caller]
    pub fn assert_passes(&self, body: impl AsyncFnOnce(Page) -> Result) {
        self.run_with(&[], body).unwrap_or_else(|report| panic!("{report}"));
    }

    /// Runs `body` with a short step timeout, and asserts that the run fails with a report that
    /// contains `words`. Returns the report.
    #[track_caller]
    pub fn assert_fails(&self, words: &str, body: impl AsyncFnOnce(Page) -> Result) -> String {
        let report = self.run_with(&[("timeout", "700ms")], body).expect_err("it should fail");
        assert!(report.contains(words), "no {words:?} in:\n{report}");
        report
    }

    /// Returns the path of the memory file, which is named after the current test's thread.
    pub fn memory_path(&self) -> PathBuf {
        MemoryFile::path_in(&self.0.path().join("memory"), &own_test_name())
    }

    /// Returns the memory file's text, or an empty string if there is no file.
    pub fn memory(&self) -> String {
        std::fs::read_to_string(self.memory_path()).unwrap_or_default()
    }

    /// Reads the `run.json` of the last run. Returns an empty `Run` if that run wrote none.
    pub fn last_run(&self) -> RunFile {
        let inside = |folder: PathBuf| {
            folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path())
        };
        let folders = inside(self.0.path().join("output")).flat_map(inside);
        let files =
            folders.filter_map(|folder| std::fs::read(folder.join(RunFile::FILE_NAME)).ok());
        let mut runs = files.map(|bytes| serde_json::from_slice::<RunFile>(&bytes).unwrap());
        let test = own_test_name();
        runs.find(|run| run.test == test || !run.test.starts_with("browser::")).unwrap_or_default()
    }

    /// Returns the text of all files that the runs have written to their output folder.
    pub fn output(&self) -> String {
        let (mut paths, mut text) = (vec![self.0.path().join("output")], String::new());
        while let Some(path) = paths.pop() {
            paths.extend(path.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()));
            text += &String::from_utf8_lossy(&std::fs::read(path).unwrap_or_default());
        }
        text
    }

    /// Returns the fix, usually a new locator, for each step that healed in the last run.
    pub fn fixes(&self) -> Vec<String> {
        self.last_run().fixes.iter().map(Fix::proposal).collect()
    }

    /// Returns the new locator of each proposal in the last run. A proposal is a likely replacement
    /// that was too uncertain to heal to.
    pub fn proposals(&self) -> Vec<String> {
        self.last_run().proposals.iter().map(Fix::proposal).collect()
    }

    /// Marks the last run's heals and proposals as rejected, as `cargo mendwright review` would.
    pub fn reject_fixes(&self) {
        let mut file = MemoryFile::read(&self.memory_path()).unwrap().unwrap();
        let RunFile { fixes, proposals, .. } = self.last_run();
        fixes.iter().chain(&proposals).for_each(|fix| file.reject(fix));
        file.write(&self.memory_path()).unwrap();
    }
}
