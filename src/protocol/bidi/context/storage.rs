//! Reads and writes a context's cookies, and runs scripts in the origins whose storage is wanted.

use serde_json::{Value, json};

use super::scripts::STORAGE_FRAGMENT;
use super::{pages, rules};
use crate::protocol::bidi::connection::{done, unsupported};
use crate::protocol::bidi::network::text_of;
use crate::protocol::bidi::realm::BidiRealm;
use crate::protocol::bidi::state::BidiContext;
use crate::protocol::interface::json::{items_of, text_at};
use crate::protocol::interface::{CookieData, OriginScript, ProtocolError, Realm, Reply, ready};

/// Sends a command about the context's cookies. Without a `partition`, it would be about those of
/// every context.
fn call_for_cookies(context: &BidiContext, method: &str, mut params: Value) -> Reply<Value> {
    params["partition"] = json!({ "type": "storageKey", "userContext": context.id });
    context.call(method, params)
}

pub(super) fn cookies(context: &BidiContext) -> Reply<Vec<CookieData>> {
    let reply = call_for_cookies(context, "storage.getCookies", json!({}));
    Box::pin(
        async move { Ok(items_of(&reply.await?["cookies"]).iter().map(read_cookie).collect()) },
    )
}

fn read_cookie(cookie: &Value) -> CookieData {
    let same_site = match cookie["sameSite"].as_str() {
        Some("strict") => "Strict",
        Some("lax") => "Lax",
        Some("none") => "None",
        _ => "",
    };
    CookieData {
        name: text_at(cookie, "/name"),
        value: text_of(&cookie["value"]),
        domain: text_at(cookie, "/domain"),
        path: text_at(cookie, "/path"),
        expires: cookie["expiry"].as_f64(),
        http_only: cookie["httpOnly"] == true,
        secure: cookie["secure"] == true,
        same_site: same_site.to_owned(),
        partition_key: None,
        has_cross_site_ancestor: None,
    }
}

pub(super) fn add_cookie(context: &BidiContext, cookie: &CookieData) -> Reply<()> {
    if cookie.partition_key.is_some() {
        return ready(Err(unsupported("adding a partitioned cookie")));
    }
    let mut fields = json!({
        "name": cookie.name,
        "value": { "type": "string", "value": cookie.value },
        "domain": cookie.domain,
        "path": cookie.path,
        "httpOnly": cookie.http_only,
        "secure": cookie.secure,
    });
    if !cookie.same_site.is_empty() {
        fields["sameSite"] = cookie.same_site.to_lowercase().into();
    }
    if let Some(expires) = cookie.expires {
        fields["expiry"] = (expires as u64).into();
    }
    done(call_for_cookies(context, "storage.setCookie", json!({ "cookie": fields })))
}

pub(super) fn clear_cookies(context: &BidiContext) -> Reply<()> {
    done(call_for_cookies(context, "storage.deleteCookies", json!({})))
}

/// Closes the page with this id when it is dropped.
struct ClosePageOnDrop<'a>(&'a BidiContext, String);

impl Drop for ClosePageOnDrop<'_> {
    fn drop(&mut self) {
        drop(self.0.call("browsingContext.close", json!({ "context": self.1 })));
    }
}

/// Visits each origin in a page that the test never sees. `events/requests.rs` answers each request
/// of such a page with an empty document.
pub(super) async fn run_in_origins(
    context: &BidiContext,
    scripts: Vec<OriginScript>,
) -> Result<Vec<Value>, ProtocolError> {
    drop(rules::pause_requests(context));
    let page = ClosePageOnDrop(context, pages::open_page(context, true).await?);
    // This runs in the page's own world. In the isolated world, a database's values would be
    // instances of another world's classes, so `instanceof` would fail.
    let realm = BidiRealm::current(&context.registry.connection, &page.1, &page.1, false);
    let mut values = Vec::new();
    for script in scripts {
        let url = format!("{}/{STORAGE_FRAGMENT}", script.origin);
        let params = json!({ "context": page.1, "url": url, "wait": "complete" });
        context
            .call("browsingContext.navigate", params)
            .await
            .map_err(|error| script.failure(error))?;
        let value = realm.evaluate(&script.expression).await;
        values.push(value.map_err(|error| script.failure(error))?.into_value());
    }
    Ok(values)
}
