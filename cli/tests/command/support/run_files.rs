//! Writes `run.json` files by hand, so that tests of `review` and `accept` need no browser. A
//! `run.json` lists the locator fixes from a test's last run.

use mendwright::__private::digest;
use serde_json::{Value, json};

use crate::support::project::Project;
use crate::support::records::merged;

const SOURCE: &str = "tests/e2e.rs";

/// Creates a package with no dependencies, whose `tests/e2e.rs` is `source`.
pub fn project_with_source(name: &str, source: &str) -> Project {
    let project = Project::empty(name);
    project.write("Cargo.toml", "[package]\nname = 'app'\nedition = '2024'\n[workspace]");
    project.write("mendwright.toml", "output_dir = 'output'");
    project.write(SOURCE, source);
    project
}

/// Returns a fix that replaces `calls` with `new`. `replacement` has extra fields for the
/// replacement, such as `kept`, `kept_after` and `for_checks`.
pub fn heal(calls: &[Value], new: &str, replacement: Value) -> Value {
    json!({
        "frames": "", "calls": calls, "route": "/", "confidence": 0.9, "detour": null,
        "reasons": ["it has the remembered name"],
        "replacements": [merged(json!({ "kept": 0, "calls": new }), replacement)],
    })
}

/// Turns a fix into a proposal, which only a person may accept. `was_followed` says whether the
/// test went on with the proposed element.
pub fn proposal(fix: Value, cause: &str, was_followed: bool) -> Value {
    let proposed = json!({
        "cause": cause, "was_followed": was_followed,
        "remembered": "button \"Save\"", "found": "button \"Store\u{1b}[2J\"",
    });
    merged(fix, json!({ "proposed": proposed, "reasons": ["its name is another"] }))
}

/// Returns a count or an assertion of absence that used `calls` on the page at `route`.
pub fn check(calls: &[Value], route: &str) -> Value {
    json!({ "frames": "", "calls": calls, "route": route })
}

impl Project {
    /// Returns the `run.json` entry for the call that is written as `text` on a line of
    /// `tests/e2e.rs`.
    pub fn call(&self, line: usize, text: &str) -> Value {
        self.call_seen_as(line, text, text)
    }

    /// Like `call`, for a call whose argument is not a literal. The source has the text `written`,
    /// and the run recorded the text `seen`.
    pub fn call_seen_as(&self, line: usize, written: &str, seen: &str) -> Value {
        let column = self.read(SOURCE).lines().nth(line - 1).unwrap().find(written).unwrap() + 1;
        json!([seen, { "file": SOURCE, "line": line, "column": column }])
    }

    /// Writes the `run.json` of a test in `tests/e2e.rs`, with `fields` in place of the defaults.
    /// The test's memory file is `memory/TEST.toml`.
    pub fn write_last_run(&self, test: &str, fields: Value) {
        let digest = digest(self.read(SOURCE).as_bytes());
        let run = json!({
            "version": 2, "test": format!("e2e::{test}"),
            "memory": self.0.join(format!("memory/{test}.toml")),
            "sources": [{ "file": SOURCE, "path": self.0.join(SOURCE), "digest": digest }],
            "fixes": [], "sound": [], "model_calls": [],
        });
        self.write(&format!("output/app/e2e__{test}/run.json"), &merged(run, fields).to_string());
    }

    /// Writes a memory file in which the test remembers a Save button for `locator`.
    pub fn remember(&self, test: &str, locator: &str) {
        let memory = format!(
            "version = 1\ntest = 'e2e::{test}'\n[[entry]]\nlocator = '{locator}'\nroute = '/'\n\
             [[entry.found]]\nwritten = '{locator}'\nglance = ['44dd35ff0d7a', '094954d33748']\n\
             [entry.found.likeness]\nelement = {{ name = 'Save', tag = 'button' }}\n"
        );
        self.write(&format!("memory/{test}.toml"), &memory);
    }
}
