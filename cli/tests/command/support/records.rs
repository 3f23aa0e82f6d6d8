//! Writes record files by hand, for tests of reports and statistics that need exactly known data. A
//! record is the log of one attempt at a test. These are in format 1, and must stay so, to show
//! that the command still reads that format.

use serde_json::{Value, json};

use crate::support::project::Project;

/// A builder for one record.
pub struct Record {
    begin: Value,
    lines: Vec<Value>,
    /// The time taken by the steps so far, in milliseconds.
    now: u64,
}

/// Returns the JSON object `base` with the fields of `more` added or replaced.
pub fn merged(mut base: Value, more: Value) -> Value {
    base.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    base
}

impl Record {
    /// Starts a record of `test` in the run with this number. Runs are a day apart, and `at` is the
    /// test's start in milliseconds from the start of the run.
    pub fn new(run: u64, test: &str, at: u64) -> Self {
        let begin = json!({
            "line": "begin", "version": 1, "id": format!("{run}-{test}-{at}"), "run": format!("r{run}"),
            "shard": "s", "package": "shop", "test": test, "attempt": 1, "expects_failure": false,
            "started": 1_700_000_000_000 + run * 86_400_000 + at,
        });
        let browser = json!({ "line": "browser", "id": format!("b{run}"), "version": "Chrome/1" });
        Self { begin, lines: vec![browser], now: 0 }
    }

    /// Sets fields of the record's first line, such as `attempt` or `shard`.
    pub fn with(mut self, fields: Value) -> Self {
        self.begin = merged(self.begin, fields);
        self
    }

    /// Adds a click step. `end` has extra fields for the line that ends the step. The step's source
    /// line is the length of `locator`, so that different locators get different lines.
    pub fn click(mut self, locator: &str, duration: u64, end: Value) -> Self {
        let number = self.lines.len();
        self.lines.push(json!({
            "line": "step", "number": number, "at": self.now, "name": "click", "locator": locator,
            "file": "tests/e2e.rs", "source_line": locator.len(), "within": null, "is_group": false,
        }));
        let ended = json!({
            "line": "step_end", "number": number, "duration": duration, "timeout": 5000, "page": "/cart",
        });
        self.lines.push(merged(ended, end));
        self.now += duration;
        self
    }

    pub fn end(mut self, passed: bool, model_calls: Value) -> Self {
        self.lines.push(json!({
            "line": "end", "duration": self.now, "passed": passed, "contexts": 1,
            "message": (!passed).then_some("it broke"), "model_calls": model_calls,
        }));
        self
    }

    pub fn passes(self) -> Self {
        self.end(true, json!([]))
    }

    pub fn fails(self) -> Self {
        self.end(false, json!([]))
    }

    /// Writes the record into the output folder `output`, and returns its path within the project.
    pub fn save(self, project: &Project, output: &str) -> String {
        let text = |field: &str| self.begin[field].as_str().unwrap();
        let path = format!("{output}/runs.d/{}/{}.jsonl", text("run"), text("id"));
        let lines = [&self.begin].into_iter().chain(&self.lines);
        project.write(&path, &lines.map(|line| format!("{line}\n")).collect::<String>());
        path
    }
}

/// Returns a heal (an attempt to repair a locator) for the `heals` field of a step's end.
pub fn heal(strategy: &str, replacement: Option<&str>) -> Value {
    json!({ "strategy": strategy, "replacement": replacement, "confidence": 0.9, "reason": "alike" })
}
