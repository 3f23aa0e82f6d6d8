//! Lets insta's macros run again in a later try of a test.
//!
//! insta refuses to run an inline snapshot twice in a process unless duplicates are allowed, and
//! gives an unnamed one the next number. `SnapshotNames` restores the numbers in the test's body.
//! Where it cannot, as in a helper function, another try would compare with the wrong file, so
//! there is none.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use insta::{Comparator, Settings, Snapshot};

use crate::api::SnapshotNames;
use crate::sync::lock;

/// How much of the source is read for one call of a macro.
const LONGEST_CALL_LINES: usize = 20;

/// insta's state over all the tries of one test.
pub(super) struct Snapshots {
    names: SnapshotNames,
    seen: Arc<Mutex<Seen>>,
    test_path: &'static str,
    package_dir: PathBuf,
}

/// What insta has compared with a stored or an inline snapshot.
#[derive(Default)]
struct Seen {
    has_inline: bool,
    names: Vec<String>,
    /// An unnamed snapshot whose number cannot be restored.
    unreported: Option<String>,
}

impl Snapshots {
    pub fn new(test_path: &'static str, package_dir: PathBuf) -> Self {
        Self { names: SnapshotNames::default(), seen: Arc::default(), test_path, package_dir }
    }

    /// Runs one try of the test.
    pub fn during_try<T>(&mut self, run: impl FnOnce() -> T) -> T {
        let allows_duplicates = lock(&self.seen).has_inline;
        let mut settings = Settings::clone_current();
        settings.set_comparator(Box::new(Observer {
            inner: settings.comparator().dyn_clone().into(),
            seen: Arc::clone(&self.seen),
            package_dir: self.package_dir.clone(),
            allows_duplicates,
        }));
        let run = || settings.bind(|| self.names.during_try(allows_duplicates, run));
        if allows_duplicates { insta::allow_duplicates!(run()) } else { run() }
    }

    /// Why the test cannot be tried again after this failure, if it cannot.
    pub fn why_no_retry(&self, failure: &str) -> Option<String> {
        let seen = lock(&self.seen);
        let failed = failure.split_once("snapshot assertion for '");
        let failed = failed.and_then(|(_, rest)| Some(rest.split_once("' failed")?.0));
        if let Some(name) = &seen.unreported {
            Some(needs_a_name(name))
        } else if SnapshotNames::has_used_another_thread(self.test_path) {
            Some("it takes a snapshot on another thread. Take it on the test's own".to_owned())
        } else {
            let new = failed.filter(|name| !seen.names.iter().any(|it| it == name));
            new.map(|name| format!("the snapshot {name:?} is not stored yet"))
        }
    }
}

fn needs_a_name(name: &str) -> String {
    format!(
        "insta would give the unnamed snapshot {name:?} another file in each try. \
         Give it a name, or assert it in the test's own body"
    )
}

/// Notes each comparison that insta makes, and leaves the answer to `inner`.
#[derive(Clone)]
struct Observer {
    inner: Arc<dyn Comparator>,
    seen: Arc<Mutex<Seen>>,
    package_dir: PathBuf,
    allows_duplicates: bool,
}

impl Observer {
    fn note(&self, stored: &Snapshot, new: &Snapshot) {
        let name = new.snapshot_name().unwrap_or_default();
        let mut seen = lock(&self.seen);
        seen.names.push(name.to_owned());
        if stored.snapshot_name().is_none() {
            seen.has_inline = true;
            return;
        }
        let is_unreported = match SnapshotNames::take_current() {
            Some(reported) => reported != name,
            None => !is_known_to_have_a_name(new, &self.package_dir),
        };
        if is_unreported {
            seen.unreported = Some(name.to_owned());
            drop(seen);
            // While it allows duplicates, insta compares them all with the function's first file.
            assert!(!self.allows_duplicates, "{}", needs_a_name(name));
        }
    }
}

impl Comparator for Observer {
    fn matches(&self, stored: &Snapshot, new: &Snapshot) -> bool {
        self.note(stored, new);
        self.inner.matches(stored, new)
    }

    fn matches_fully(&self, stored: &Snapshot, new: &Snapshot) -> bool {
        self.note(stored, new);
        self.inner.matches_fully(stored, new)
    }

    fn dyn_clone(&self) -> Box<dyn Comparator> {
        Box::new(self.clone())
    }
}

/// insta does not say whether it has chosen a snapshot's name, so the assertion's source is read. A
/// wrong `true` would let a retry compare with the wrong file, so any doubt gives `false`.
fn is_known_to_have_a_name(snapshot: &Snapshot, package_dir: &Path) -> bool {
    let metadata = snapshot.metadata();
    // Our page snapshots and screenshots are named after a test's whole path.
    if snapshot.snapshot_name().is_some_and(|name| name.contains("__")) {
        return true;
    }
    let path = metadata.source().and_then(|file| crate::naming::source_path(package_dir, file));
    let source = path.and_then(|path| std::fs::read_to_string(path).ok()).unwrap_or_default();
    let line = metadata.assertion_line().unwrap_or(1) as usize;
    let call: String =
        source.lines().skip(line.saturating_sub(1)).take(LONGEST_CALL_LINES).collect();
    metadata.expression().is_some_and(|value| has_argument_before(&call, value))
}

/// Whether the first macro in `call` is given a name, and then the expression `value`.
fn has_argument_before(call: &str, value: &str) -> bool {
    let [call, value] = [call, value].map(|text| text.split_whitespace().collect::<String>());
    let Some((_, arguments)) = call.split_once("!(") else { return false };
    let arguments = arguments.split(");").next().unwrap_or_default().to_owned() + ")";
    // The first argument of an unnamed binary snapshot is its extension.
    !arguments.starts_with(&value)
        && !arguments.starts_with("\".")
        && arguments.contains(&format!(",{value}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_argument_before_the_value_is_a_name() {
        let text = r#"page.locator("header").text()"#;
        for (call, expected) in [
            (format!(r#"assert_snapshot!("header", {text});"#), true),
            (format!("assert_snapshot!(\n    name,\n    {text},\n);"), true),
            (format!("assert_snapshot!({text}); other(1, {text});"), false),
            (format!(r#"assert_binary_snapshot!(".png", {text});"#), false),
            (format!("check_header!(page); other(1, {text});"), false),
            (String::new(), false),
        ] {
            assert_eq!(has_argument_before(&call, text), expected, "{call}");
        }
    }
}
