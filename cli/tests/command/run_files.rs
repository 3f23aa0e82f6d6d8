//! Hand-made `run.json` files, in a project that needs no browser.

use mendwright::__private::digest;
use serde_json::{Value, json};

use crate::project::Project;
use crate::records::merged;

const SOURCE: &str = "tests/e2e.rs";

/// A package with no dependencies, whose `tests/e2e.rs` is `source`.
pub fn project_with(name: &str, source: &str) -> Project {
    let project = Project::empty(name);
    project.write("Cargo.toml", "[package]\nname = 'app'\nedition = '2024'\n[workspace]");
    project.write("mendwright.toml", "output_dir = 'output'");
    project.write(SOURCE, source);
    project
}

/// A fix with one replacement. What it keeps and `for_checks` are set by `replacement`.
pub fn heal(calls: &[Value], new: &str, replacement: Value) -> Value {
    json!({
        "frames": "", "calls": calls, "route": "/", "confidence": 0.9, "detour": null,
        "reasons": ["it has the remembered name"],
        "replacements": [merged(json!({ "kept": 0, "calls": new }), replacement)],
    })
}

pub fn proposal(fix: Value, cause: &str, was_followed: bool) -> Value {
    let proposed = json!({
        "cause": cause, "was_followed": was_followed,
        "remembered": "button \"Save\"", "found": "button \"Store\u{1b}[2J\"",
    });
    merged(fix, json!({ "proposed": proposed, "reasons": ["its name is another"] }))
}

pub fn check(calls: &[Value], route: &str) -> Value {
    json!({ "frames": "", "calls": calls, "route": route })
}

impl Project {
    /// The call that is written as `text` on a line of `tests/e2e.rs`.
    pub fn call(&self, line: usize, text: &str) -> Value {
        self.call_seen_as(line, text, text)
    }

    /// A call whose argument is no literal, so that the run saw another text than is written.
    pub fn call_seen_as(&self, line: usize, written: &str, seen: &str) -> Value {
        let column = self.read(SOURCE).lines().nth(line - 1).unwrap().find(written).unwrap() + 1;
        json!([seen, { "file": SOURCE, "line": line, "column": column }])
    }

    /// Leaves the last run of a test of `tests/e2e.rs`. Its memory file is `memory/TEST.toml`.
    pub fn leave_run(&self, test: &str, fields: Value) {
        let digest = digest(self.read(SOURCE).as_bytes());
        let run = json!({
            "version": 2, "test": format!("e2e::{test}"),
            "memory": self.0.join(format!("memory/{test}.toml")),
            "sources": [{ "file": SOURCE, "path": self.0.join(SOURCE), "digest": digest }],
            "fixes": [], "sound": [], "model_calls": [],
        });
        self.write(&format!("output/app/e2e__{test}/run.json"), &merged(run, fields).to_string());
    }

    /// Gives a test the memory of one locator.
    pub fn remember(&self, test: &str, locator: &str) {
        let memory = format!(
            "version = 1\ntest = 'e2e::{test}'\n[[entry]]\nlocator = '{locator}'\nroute = '/'\n\
             [[entry.found]]\nwritten = '{locator}'\nglance = ['44dd35ff0d7a', '094954d33748']\n\
             [entry.found.likeness]\nelement = {{ name = 'Save', tag = 'button' }}\n"
        );
        self.write(&format!("memory/{test}.toml"), &memory);
    }
}
