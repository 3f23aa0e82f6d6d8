//! Reads and writes a context's cookies, and runs scripts in the origins whose storage is wanted.

use std::sync::Arc;

use serde_json::{Value, json};

use super::pages::create_paused_page;
use super::state::CdpContext;
use crate::protocol::cdp::commands::{fetch, network, page, storage, target};
use crate::protocol::cdp::realm::CdpRealm;
use crate::protocol::cdp::{Session, SessionListener, runtime};
use crate::protocol::interface::json::{items_of, text_at};
use crate::protocol::interface::{CookieData, OriginScript, ProtocolError, Realm, Reply};

pub(super) fn cookies(context: &CdpContext) -> Reply<Vec<CookieData>> {
    let get = storage::GetCookiesParams { browser_context_id: Some(context.id.clone().into()) };
    let reply = context.browser_session.call(get);
    reply.read(|reply| Ok(items_of(&reply["cookies"]).iter().map(read_cookie).collect()))
}

fn read_cookie(cookie: &Value) -> CookieData {
    let partition = &cookie["partitionKey"];
    CookieData {
        name: text_at(cookie, "/name"),
        value: text_at(cookie, "/value"),
        domain: text_at(cookie, "/domain"),
        path: text_at(cookie, "/path"),
        expires: cookie["expires"].as_f64().filter(|seconds| *seconds >= 0.0),
        http_only: cookie["httpOnly"] == true,
        secure: cookie["secure"] == true,
        same_site: text_at(cookie, "/sameSite"),
        partition_key: partition["topLevelSite"].as_str().map(str::to_owned),
        has_cross_site_ancestor: partition["hasCrossSiteAncestor"].as_bool(),
    }
}

pub(super) fn add_cookie(context: &CdpContext, cookie: &CookieData) -> Reply<()> {
    let mut fields = json!({
        "name": cookie.name,
        "value": cookie.value,
        "domain": cookie.domain,
        "path": cookie.path,
        "httpOnly": cookie.http_only,
        "secure": cookie.secure,
    });
    if !cookie.same_site.is_empty() {
        fields["sameSite"] = cookie.same_site.as_str().into();
    }
    if let Some(expires) = cookie.expires {
        fields["expires"] = expires.into();
    }
    if let Some(site) = &cookie.partition_key {
        let ancestor = cookie.has_cross_site_ancestor.unwrap_or(true);
        fields["partitionKey"] = json!({ "topLevelSite": site, "hasCrossSiteAncestor": ancestor });
    }
    let params = json!({ "cookies": [fields], "browserContextId": context.id });
    context.browser_session.call_by_name(storage::SetCookiesParams::IDENTIFIER, params).done()
}

pub(super) fn clear_cookies(context: &CdpContext) -> Reply<()> {
    let clear = storage::ClearCookiesParams { browser_context_id: Some(context.id.clone().into()) };
    context.browser_session.call(clear).done()
}

/// Answers every request with an empty page, so that an origin can be visited without its server.
struct EmptyPageServer;

impl SessionListener for EmptyPageServer {
    fn on_event(&self, session: &Session, method: &str, params: Value) {
        if method == "Fetch.requestPaused" {
            session.notify(fetch::FulfillRequestParams {
                response_headers: Some(vec![fetch::HeaderEntry::new("content-type", "text/html")]),
                body: Some(String::new().into()),
                ..fetch::FulfillRequestParams::new(text_at(&params, "/requestId"), 200)
            });
        }
    }
}

/// Closes the page with this id when it is dropped.
struct ClosePageOnDrop<'a>(&'a CdpContext, String);

impl Drop for ClosePageOnDrop<'_> {
    fn drop(&mut self) {
        self.0.browser_session.notify(target::CloseTargetParams::new(self.1.clone()));
    }
}

/// Visits each origin in a page that the test never sees.
pub(super) async fn run_in_origins(
    context: &CdpContext,
    scripts: Vec<OriginScript>,
) -> Result<Vec<Value>, ProtocolError> {
    let attachment = create_paused_page(context).await?;
    let _close = ClosePageOnDrop(context, text_at(&attachment, "/targetInfo/targetId"));
    let server = Arc::new(EmptyPageServer);
    let session_id = text_at(&attachment, "/sessionId");
    let session = context.browser_session.register_child(&session_id, Arc::downgrade(&server) as _);
    session.notify(network::EnableParams::default());
    session.notify(network::SetBypassServiceWorkerParams::new(true));
    session.notify(fetch::EnableParams::default());
    session.notify(runtime::RunIfWaitingForDebuggerParams {});
    session.call(page::GetFrameTreeParams {}).await?;

    let mut values = Vec::new();
    for script in scripts {
        let arrived =
            session.call(page::NavigateParams::new(format!("{}/", script.origin))).await?;
        if let Some(error) = arrived["errorText"].as_str().filter(|error| !error.is_empty()) {
            return Err(script.failure(ProtocolError::Refused(error.to_owned())));
        }
        let value = CdpRealm::default_of(&session).evaluate(&script.expression).await;
        values.push(value.map_err(|error| script.failure(error))?.into_value());
    }
    Ok(values)
}
