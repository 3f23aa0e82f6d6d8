//! Remembers which pending work never ends, so that only the first step waits for it.
//!
//! A long poll, for example, is a request that stays open. When a piece of work outlasts a step's
//! wait, its *signature* is stored here. The signature is the same for similar work, such as the
//! next request to the same path, and later steps do not wait as long for such work again.
//!
//! A *step* is one awaited call of a test, such as a click or an assertion. *Pending work* is what
//! a page has not finished, such as requests and timers.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{LazyLock, Mutex};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use url::Url;

use crate::driver::{AppIdentity, Cause, Work};
use crate::naming::digest;
use crate::server::RunFolder;
use crate::sync::lock;

/// What the tests in this process share: endless work by its signature, and the patterns for the
/// `settle.ignore` setting that have been suggested to the user. Under nextest, files are used
/// instead (see `shared_file`).
static OF_PROCESS: LazyLock<Mutex<HashMap<String, OutlastedWait>>> = LazyLock::new(Mutex::default);

/// Says that some work has outlasted a wait of this length, in this app.
#[derive(Clone, Default, Serialize, Deserialize)]
struct OutlastedWait {
    wait: Duration,
    app: AppIdentity,
}

/// The endless work that one test knows of. Work that a page starts by itself can be shared with
/// the other tests of the run (one call of `cargo test` or nextest). Work that the test's mouse or
/// keyboard input has started counts for this test alone.
#[derive(Default)]
pub(crate) struct EndlessWork {
    of_test: Mutex<HashMap<String, OutlastedWait>>,
}

impl OutlastedWait {
    fn of(work: &Work, wait: Duration) -> Self {
        Self { wait, app: work.app.clone() }
    }

    /// The length of the wait, if `work` belongs to the same app. Two apps may use the same paths.
    fn wait_for(&self, work: &Work) -> Option<Duration> {
        self.app.is_same_as(&work.app).then_some(self.wait)
    }
}

impl EndlessWork {
    /// The longest wait that earlier work of the same app and with the same signature has
    /// outlasted, or zero if there is none. What other tests have stored counts only if the page
    /// has started `work` by itself.
    pub fn outlasted_by_similar(&self, work: &Work) -> Duration {
        let Some(signature) = &work.signature else { return Duration::ZERO };
        let in_test = lock(&self.of_test).get(signature).cloned();
        let in_run = (work.cause == Cause::Page).then(|| read_for_run(signature)).flatten();
        in_test
            .iter()
            .chain(&in_run)
            .filter_map(|known| known.wait_for(work))
            .max()
            .unwrap_or_default()
    }

    /// Notes for this test that `work` has outlasted a wait of this length.
    pub fn remember_for_test(&self, work: &Work, wait: Duration) {
        let Some(signature) = &work.signature else { return };
        let mut known_waits = lock(&self.of_test);
        if known_waits.get(signature).and_then(|known| known.wait_for(work)) < Some(wait) {
            known_waits.insert(signature.clone(), OutlastedWait::of(work, wait));
        }
    }

    /// Notes for all tests of the run that `work` has outlasted a wait of this length.
    pub fn remember_for_run(&self, work: &Work, wait: Duration) {
        let Some(signature) = &work.signature else { return };
        if read_for_run(signature).and_then(|known| known.wait_for(work)) < Some(wait) {
            write_for_run(signature, OutlastedWait::of(work, wait));
        }
    }

    /// Forgets a signature, because work with it has now been seen to end.
    pub fn forget(&self, signature: &str) {
        lock(&self.of_test).remove(signature);
        match shared_file(signature) {
            Some(file) => drop(std::fs::remove_file(file)),
            None => drop(lock(&OF_PROCESS).remove(signature)),
        }
    }

    /// A pattern for the `settle.ignore` setting that matches `url`, to suggest to the user.
    /// Returns `None` if `url` has no suitable pattern, or if a test of this run has suggested the
    /// pattern already.
    pub fn new_ignore_pattern(&self, url: &str) -> Option<String> {
        let pattern = ignore_pattern(url)?;
        let key = format!("advice {pattern}");
        let is_new = read_for_run(&key).is_none();
        write_for_run(&key, OutlastedWait::default());
        is_new.then_some(pattern)
    }
}

/// Returns the file through which the tests share what they know under `key`. Files are needed
/// under nextest, which runs each test in its own process. Returns `None` under `cargo test`, or if
/// the folder for the files is not available.
fn shared_file(key: &str) -> Option<PathBuf> {
    std::env::var_os("NEXTEST_RUN_ID")?;
    Some(RunFolder::get().ok()?.file(&format!("endless-{}", digest(key.as_bytes()))))
}

fn read_for_run(key: &str) -> Option<OutlastedWait> {
    match shared_file(key) {
        Some(file) => serde_json::from_str(&std::fs::read_to_string(file).ok()?).ok(),
        None => lock(&OF_PROCESS).get(key).cloned(),
    }
}

fn write_for_run(key: &str, outlasted: OutlastedWait) {
    match shared_file(key) {
        // A failed write does no harm: the next test only has to wait for the work once more.
        Some(file) => {
            drop(std::fs::write(file, serde_json::to_vec(&outlasted).unwrap_or_default()))
        }
        None => drop(lock(&OF_PROCESS).insert(key.to_owned(), outlasted)),
    }
}

/// The URL's path, with `*` for each id in it. A path that is only `/`, or only ids, would match
/// unrelated URLs too. For such a path, a WebSocket gets its scheme and host as the pattern, and a
/// request gets none.
fn ignore_pattern(url: &str) -> Option<String> {
    let url = Url::parse(url).ok()?;
    let is_id = |segment: &str| {
        let digits = segment.bytes().filter(u8::is_ascii_digit).count();
        digits > 0 && (digits == segment.len() || segment.len() >= 16)
    };
    let segments: Vec<_> =
        url.path_segments()?.map(|segment| if is_id(segment) { "*" } else { segment }).collect();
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
