//! The state that a page, or the shared workers of a browser context, keep about paused requests.
//! The browser pauses a request so that Mendwright can add credentials to it, or pass it to a
//! *route*: a handler that the test has set for some URLs, and that may mock the response.

use std::collections::{HashSet, VecDeque};
use std::sync::{Arc, MutexGuard};

use crate::driver::changes::ChangeNotifier;
use crate::injected::calls::ScriptContext;
use crate::protocol::{Headers, RequestData};
use crate::record::Record;
use crate::web::without_fragment;

/// How many entries each list in `Preflights` keeps before the oldest are dropped. Few are needed,
/// since a request follows its CORS preflight at once.
const PREFLIGHTS_KEPT: usize = 500;

/// What a paused request needs from the page, or the shared workers, that sent it.
///
/// A page holds routes, and routes handle paused requests. This trait keeps the paused request from
/// depending on the page in turn.
pub(in crate::driver) trait RequestOwner: Send + Sync {
    fn interception(&self) -> MutexGuard<'_, Interception>;

    fn changes(&self) -> &ChangeNotifier;

    /// Returns the page's id, or `None` for the workers of a context.
    fn page_id(&self) -> Option<&str>;

    fn record(&self) -> &Arc<Record>;

    /// Returns the test's Tokio runtime, for work that the thread which reads the browser's events
    /// cannot wait for.
    fn runtime(&self) -> &tokio::runtime::Handle;

    /// Returns the realm of Mendwright's scripts in the frame with this id.
    fn isolated_context(&self, frame: &str) -> Option<ScriptContext>;

    /// Removes the extra headers that the test has set and that hold credentials from `headers`,
    /// unless `url` belongs to the app under test.
    fn remove_credentials_unless_for_app(&self, url: &str, headers: &mut Headers);

    /// Notes that the test is about to abort a request, so that the failure which the browser then
    /// reports counts as caused by the test.
    fn expect_abort(&self, request_id: String);
}

#[derive(Default)]
pub(in crate::driver) struct Interception {
    preflights: Preflights,
    /// The error message for a request or a mocked response whose body was too large to handle. The
    /// message is kept until a step (one awaited call of the test, such as a click) has failed with
    /// it.
    size_error: Option<String>,
    /// The requests for which a server has asked for a password.
    challenged_requests: HashSet<String>,
}

impl Interception {
    /// Records that a server has asked for a password for this request. Returns false if the server
    /// has asked before, which means that the password is wrong.
    pub(super) fn record_challenge(&mut self, request_id: String) -> bool {
        self.challenged_requests.insert(request_id)
    }

    pub(super) fn set_size_error(&mut self, reason: String) {
        self.size_error = Some(reason);
    }

    pub fn has_size_error(&self) -> bool {
        self.size_error.is_some()
    }

    pub fn take_size_error(&mut self) -> Option<String> {
        self.size_error.take()
    }

    pub fn preflights(&mut self) -> &mut Preflights {
        &mut self.preflights
    }
}

/// A CORS preflight that Mendwright has granted in the server's place, with what the preflight
/// asked permission for.
pub(super) struct GrantedPreflight {
    pub url: String,
    pub method: String,
    pub header_names: Vec<String>,
    /// The id of the frame that sent the preflight.
    pub frame: String,
}

/// The state for checking CORS preflights. Mendwright grants the preflight of a request that a
/// route may mock. If the request goes to the network after all, the page sends a probe: a similar
/// request that only serves to get the real server's answer to its preflight. `preflight.rs` has
/// the details.
#[derive(Default)]
pub(in crate::driver) struct Preflights {
    /// The granted preflights whose requests have not come yet.
    granted: VecDeque<GrantedPreflight>,
    has_granted_any: bool,
    /// Where the page has lately sent requests with `credentials: 'include'` or `withCredentials`.
    credentialed_urls: RecentUrls,
    /// Where the page has lately sent a synchronous `XMLHttpRequest`.
    synchronous_urls: RecentUrls,
    /// How many probes are under way for synchronous requests that have already been let through.
    late_probes: usize,
}

impl Preflights {
    /// Keeps a granted preflight until its request comes. Returns true for the first preflight ever
    /// granted.
    pub(super) fn add_grant(&mut self, preflight: GrantedPreflight) -> bool {
        self.granted.drain(..self.granted.len().saturating_sub(PREFLIGHTS_KEPT));
        self.granted.push_back(preflight);
        !std::mem::replace(&mut self.has_granted_any, true)
    }

    /// Removes and returns the granted preflight that was sent for this request, if there is one.
    pub(super) fn take_grant_for(&mut self, request: &RequestData) -> Option<GrantedPreflight> {
        let index = self.granted.iter().position(|preflight| {
            preflight.url == request.url
                && preflight.method == request.method
                && preflight.header_names.iter().all(|name| request.header(name).is_some())
        })?;
        self.granted.remove(index)
    }

    pub(super) fn has_granted_any(&self) -> bool {
        self.has_granted_any
    }

    pub fn add_credentialed_url(&mut self, url: &str) {
        self.credentialed_urls.add(url);
    }

    pub(super) fn is_credentialed(&self, url: &str) -> bool {
        self.credentialed_urls.contains(url)
    }

    pub fn add_synchronous_url(&mut self, url: &str) {
        self.synchronous_urls.add(url);
    }

    pub(super) fn is_synchronous(&self, url: &str) -> bool {
        self.synchronous_urls.contains(url)
    }

    pub(super) fn late_probe_began(&mut self) {
        self.late_probes += 1;
    }

    pub(super) fn late_probe_ended(&mut self) {
        // Closing the page resets the count, also while a probe is still running.
        self.late_probes = self.late_probes.saturating_sub(1);
    }

    pub(super) fn has_late_probes(&self) -> bool {
        self.late_probes > 0
    }
}

/// The latest URLs of some kind, without their fragments.
#[derive(Default)]
struct RecentUrls(VecDeque<String>);

impl RecentUrls {
    fn add(&mut self, url: &str) {
        self.0.drain(..self.0.len().saturating_sub(PREFLIGHTS_KEPT));
        self.0.push_back(without_fragment(url).to_owned());
    }

    fn contains(&self, url: &str) -> bool {
        self.0.iter().any(|known| known == url)
    }
}
