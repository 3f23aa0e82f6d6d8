//! Runs browser tests within this process, with a scratch project's output folder, and opens their
//! report. This gives real records and traces without building a test crate.

use std::sync::Arc;

use mendwright::__private::{IntoTestResult, TestDefinition, run};
use mendwright::prelude::*;

use crate::support::project::Project;

impl Project {
    /// Runs `body` as the test `e2e::NAME` in the run `run_id`, and returns whether it has passed.
    /// It gets a thread of its own, so the caller may be a browser test itself.
    pub fn run_test(
        &self,
        name: &str,
        run_id: &str,
        settings: &[(&'static str, &str)],
        body: impl AsyncFn(Page) -> Result + Send + Sync,
    ) -> bool {
        let folder = |name: &str| self.0.join(name).display().to_string();
        let mut arguments = vec![
            ("heal", "on".to_owned()),
            ("memory", "update".to_owned()),
            ("memory_dir", folder("memory")),
            ("output_dir", folder("out")),
            ("run_id", run_id.to_owned()),
            // The calling test holds a place in the pool of browsers meanwhile.
            ("pool.concurrency", "64".to_owned()),
        ];
        arguments.extend(settings.iter().map(|(key, value)| (*key, (*value).to_owned())));
        let test = TestDefinition {
            path: "e2e::test",
            package_dir: env!("CARGO_MANIFEST_DIR"),
            arguments,
        };
        let body = Arc::new(body);
        let run_it = || {
            let outcome = run(test, |attempt| {
                let body = Arc::clone(&body);
                Box::pin(async move {
                    let page = attempt.get().await?;
                    attempt.begin();
                    body(page).await.into_result()
                })
            });
            outcome.inspect_err(|report| println!("{name}: {report:?}")).is_ok()
        };
        std::thread::scope(|scope| {
            let thread = std::thread::Builder::new().name(name.to_owned());
            thread.spawn_scoped(scope, run_it).unwrap().join().unwrap()
        })
    }

    /// Writes the report, asserts the command's exit code, and opens the page at `address`.
    pub async fn open_report(
        &self,
        page: &Page,
        arguments: &str,
        code: i32,
        address: &str,
    ) -> Result {
        self.run(format!("report out {arguments}").trim_end(), "", code);
        page.goto("about:blank").await?;
        page.goto(format!("{}{address}", self.url("out/report/index.html"))).await
    }

    /// Returns the text of all the files in the output folder's runs.
    pub fn stored_text(&self) -> String {
        let read = |path| String::from_utf8_lossy(&std::fs::read(path).unwrap()).into_owned();
        self.files("out/runs.d").into_iter().map(read).collect()
    }
}
