//! Remembers which kinds of work have outlasted a wait, so that endless work is paid for once.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Mutex;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use url::Url;

use crate::driver::{AppIdentity, Cause, Work};
use crate::naming::digest;
use crate::server::RunFolder;
use crate::sync::lock;

/// What the tests of this process have found, by signature.
static OF_PROCESS: Mutex<BTreeMap<String, Finding>> = Mutex::new(BTreeMap::new());

/// That work of some app has outlasted a wait.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Finding {
    wait: Duration,
    app: AppIdentity,
}

/// What one test knows of endless work: what it has found itself, and what other tests of the run
/// have found of the work that pages start by themselves.
#[derive(Default)]
pub(in crate::step) struct EndlessWork {
    of_test: Mutex<BTreeMap<String, Finding>>,
}

impl Finding {
    fn of(work: &Work, wait: Duration) -> Self {
        Self { wait, app: work.app.clone() }
    }

    /// The wait, if it was in the app that has this work.
    fn wait_for(&self, work: &Work) -> Option<Duration> {
        self.app.is_same_as(&work.app).then_some(self.wait)
    }
}

impl EndlessWork {
    /// The longest wait that earlier work like this has outlasted.
    pub fn outlasted_by_like(&self, work: &Work) -> Duration {
        let Some(signature) = &work.signature else { return Duration::ZERO };
        let in_test = lock(&self.of_test).get(signature).cloned();
        let in_run = (work.cause == Cause::Page).then(|| read_for_run(signature)).flatten();
        in_test.iter().chain(&in_run).filter_map(|it| it.wait_for(work)).max().unwrap_or_default()
    }

    pub fn remember_for_test(&self, work: &Work, wait: Duration) {
        let Some(signature) = &work.signature else { return };
        let mut findings = lock(&self.of_test);
        if findings.get(signature).and_then(|known| known.wait_for(work)) < Some(wait) {
            findings.insert(signature.clone(), Finding::of(work, wait));
        }
    }

    pub fn remember_for_run(&self, work: &Work, wait: Duration) {
        let Some(signature) = &work.signature else { return };
        if read_for_run(signature).and_then(|known| known.wait_for(work)) < Some(wait) {
            write_for_run(signature, Finding::of(work, wait));
        }
    }

    /// Work with this signature has been seen to end.
    pub fn forget(&self, signature: &str) {
        lock(&self.of_test).remove(signature);
        match shared_file(signature) {
            Some(file) => drop(std::fs::remove_file(file)),
            None => drop(lock(&OF_PROCESS).remove(signature)),
        }
    }

    /// The `settle.ignore` pattern for `url`, unless a test of this run has been told of it already.
    pub fn new_ignore_pattern(&self, url: &str) -> Option<String> {
        let pattern = ignore_pattern(url)?;
        let key = format!("advice {pattern}");
        let is_new = read_for_run(&key).is_none();
        write_for_run(&key, Finding::default());
        is_new.then_some(pattern)
    }
}

/// nextest has a process for each test, so there the run's findings are kept in files.
fn shared_file(key: &str) -> Option<PathBuf> {
    std::env::var_os("NEXTEST_RUN_ID")?;
    Some(RunFolder::get().ok()?.file(&format!("endless-{}", digest(key.as_bytes()))))
}

fn read_for_run(key: &str) -> Option<Finding> {
    match shared_file(key) {
        Some(file) => serde_json::from_slice(&std::fs::read(file).ok()?).ok(),
        None => lock(&OF_PROCESS).get(key).cloned(),
    }
}

fn write_for_run(key: &str, finding: Finding) {
    match shared_file(key) {
        // If this fails, other tests only wait once more.
        Some(file) => drop(std::fs::write(file, serde_json::to_vec(&finding).unwrap_or_default())),
        None => drop(lock(&OF_PROCESS).insert(key.to_owned(), finding)),
    }
}

/// The URL's path, with `*` for each id in it. A root path would match every URL.
fn ignore_pattern(url: &str) -> Option<String> {
    let url = Url::parse(url).ok()?;
    let is_id = |segment: &str| {
        let digits = segment.bytes().filter(u8::is_ascii_digit).count();
        digits > 0 && (digits == segment.len() || segment.len() >= 16)
    };
    let segments: Vec<_> =
        url.path_segments()?.map(|it| if is_id(it) { "*" } else { it }).collect();
    match segments.iter().all(|segment| matches!(*segment, "" | "*")) {
        false => Some(format!("/{}", segments.join("/"))),
        true if url.scheme().starts_with("ws") => {
            Some(format!("{}://{}", url.scheme(), url.host_str()?))
        }
        true => None,
    }
}

#[cfg(test)]
mod tests {
    use super::ignore_pattern;

    #[test]
    fn a_pattern_names_the_path_and_never_matches_everything() {
        let pattern = |url| ignore_pattern(url).unwrap_or_default();
        assert_eq!(pattern("http://localhost:3000/api/v2/poll?token=abc"), "/api/v2/poll");
        assert_eq!(pattern("https://app.test/jobs/42/events"), "/jobs/*/events");
        assert_eq!(pattern("https://app.test/s/9f86d081884c7d659a2f/feed"), "/s/*/feed");
        assert_eq!(pattern("ws://localhost:5173/?token=abc"), "ws://localhost");
        assert_eq!(pattern("http://localhost:3000/?poll=1"), "");
        assert_eq!(pattern("http://localhost:3000/42"), "");
        assert_eq!(pattern("blob:http://localhost/1234"), "");
    }
}
