//! Makes sure that Firefox has reported every request that its pages have begun.
//!
//! Firefox reports a request from its main process, some milliseconds after the page has begun it.
//! By then the page may have said that it has no pending work, because our scripts cannot see that
//! an `import()` has begun. So the browser's first tab, which no test uses, sends a request of its
//! own, called a marker request. That request passes through the same queues as the page's
//! requests. Once Firefox has reported it, Firefox has reported those too.

use serde_json::{Value, json};

use super::connection::done;
use super::state::Registry;
use crate::protocol::interface::Reply;

/// The marker never leaves the browser: it is paused, and then failed like any other request that
/// belongs to no test. Firefox knows the address of this host without asking a name server.
const MARKER_HOST: &str = "mendwright-marker.localhost";

/// Returns the parameters of the command that has Firefox pause marker requests.
pub(super) fn interception() -> Value {
    let pattern = json!({ "type": "pattern", "hostname": MARKER_HOST });
    json!({ "phases": ["beforeRequestSent"], "urlPatterns": [pattern] })
}

/// Sends a marker request, and replies once it has been reported.
pub(super) fn send(registry: &Registry) -> Reply<()> {
    let expression =
        format!("fetch('http://{MARKER_HOST}/', {{ mode: 'no-cors' }}).catch(() => {{}})");
    let target = json!({ "context": registry.first_tab });
    let params = json!({ "expression": expression, "target": target, "awaitPromise": true });
    done(registry.connection.call_for_page(&registry.first_tab, "script.evaluate", params))
}
