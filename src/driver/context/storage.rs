//! Reads and writes the cookies and the local storage of a browser context.

use std::sync::Arc;

use serde_json::{Value, json};

use super::pages::create_paused_page;
use crate::driver::json::text_at;
use crate::driver::{Attempt, BrowserContext, Obstacle};
use crate::error::ErrorKind;
use crate::injected::calls::describe_exception;
use crate::protocol::cdp::commands::{fetch, network, page, storage, target};
use crate::protocol::cdp::{CdpError, Listener, Session, runtime};
use crate::redact::is_credential;
use crate::sync::join_all;

/// An origin, and the names and values in its local storage.
pub(crate) type OriginStorage = (String, Vec<(String, String)>);

/// Answers every request with an empty page, so that an origin can be visited without its server.
struct EmptyPageServer;

impl Listener for EmptyPageServer {
    fn on_event(&self, session: &Session, method: &str, params: Value) {
        if method == "Fetch.requestPaused" {
            session.notify(fetch::FulfillRequestParams {
                response_headers: Some(vec![fetch::HeaderEntry::new("content-type", "text/html")]),
                body: Some(String::new().into()),
                ..fetch::FulfillRequestParams::new(text_at(&params, "/requestId"), 200)
            });
        }
    }

    fn on_session_end(&self, _: &Session, _: &CdpError) {}
}

/// A page that the test never sees. The DevTools protocol can reach an origin's local storage only
/// through a document of that origin, so this page visits each origin. Dropping this value closes
/// the page.
struct HiddenPage {
    browser: Session,
    session: Session,
    id: String,
    /// Kept alive here, since the session holds its listener only weakly.
    _server: Arc<EmptyPageServer>,
}

impl Drop for HiddenPage {
    fn drop(&mut self) {
        self.browser.notify(target::CloseTargetParams::new(self.id.clone()));
    }
}

impl HiddenPage {
    async fn open(context: &BrowserContext) -> Attempt<Self> {
        let attachment = create_paused_page(context).await?;
        let browser = context.info().browser.clone();
        let server = Arc::new(EmptyPageServer);
        let session = browser
            .register_child(&text_at(&attachment, "/sessionId"), Arc::downgrade(&server) as _);
        session.notify(network::EnableParams::default());
        session.notify(network::SetBypassServiceWorkerParams::new(true));
        session.notify(fetch::EnableParams::default());
        session.notify(runtime::RunIfWaitingForDebuggerParams {});
        let id = text_at(&attachment, "/targetInfo/targetId");
        let page = Self { browser, session, id, _server: server };
        page.session.call(page::GetFrameTreeParams {}).await?;
        Ok(page)
    }

    /// Calls the JavaScript `function` in a document of `origin`, and returns its value.
    async fn run(&self, origin: &str, function: &str, argument: Value) -> Attempt<Value> {
        let failed = |why: String| {
            Obstacle::Fatal(
                ErrorKind::Browser,
                format!("the storage of {origin} cannot be used: {why}"),
            )
        };
        let arrived = self.session.call(page::NavigateParams::new(format!("{origin}/"))).await?;
        if let Some(error) = arrived["errorText"].as_str().filter(|error| !error.is_empty()) {
            return Err(failed(error.to_owned()));
        }
        let evaluate = runtime::EvaluateParams {
            return_by_value: Some(true),
            ..runtime::EvaluateParams::new(format!("({function})({argument})"))
        };
        let mut reply = self.session.call(evaluate).await?;
        match reply.get("exceptionDetails") {
            Some(details) => Err(failed(describe_exception(details))),
            None => Ok(reply["result"]["value"].take()),
        }
    }
}

/// Returns the context's cookies in the protocol's form.
pub(crate) async fn cookies(context: &BrowserContext) -> Attempt<Vec<Value>> {
    let get = storage::GetCookiesParams { browser_context_id: Some(context.info().id.clone()) };
    let mut reply = context.info().browser.call(get).await?;
    Ok(reply["cookies"].as_array_mut().map(std::mem::take).unwrap_or_default())
}

/// Adds cookies that are in the protocol's form. Each cookie gets a command of its own, since the
/// browser does not say which cookie of a list it has refused.
pub(crate) async fn add_cookies(context: &BrowserContext, cookies: &[Value]) -> Attempt<()> {
    let add = |cookie| {
        let params = json!({ "cookies": [cookie], "browserContextId": context.info().id });
        context.info().browser.call_by_name(storage::SetCookiesParams::IDENTIFIER, params)
    };
    for (cookie, added) in cookies.iter().zip(join_all(cookies.iter().map(add)).await) {
        if let Err(CdpError::Refused(reason)) = added {
            let (name, domain) = (&cookie["name"], &cookie["domain"]);
            let problem = format!("the browser refused the cookie {name} for {domain}: {reason}");
            return Err(Obstacle::mistake(problem));
        }
        added?;
    }
    Ok(())
}

pub(crate) async fn clear_cookies(context: &BrowserContext) -> Attempt<()> {
    let clear = storage::ClearCookiesParams { browser_context_id: Some(context.info().id.clone()) };
    Ok(context.info().browser.call(clear).await.map(drop)?)
}

/// Returns the local storage of every origin that has been visited and has stored something.
pub(crate) async fn local_storage(context: &BrowserContext) -> Attempt<Vec<OriginStorage>> {
    const READ: &str = "() => Array.from({ length: localStorage.length }, (_, at) => \
            [localStorage.key(at), localStorage.getItem(localStorage.key(at))])";
    let origins = context.storage_origins().as_slice().to_vec();
    let mut stored = Vec::new();
    if !origins.is_empty() {
        let page = HiddenPage::open(context).await?;
        for origin in origins {
            let items = page.run(&origin, READ, Value::Null).await?;
            let mut items: Vec<_> = serde_json::from_value(items).unwrap_or_default();
            crate::sorting::sort(&mut items);
            if !items.is_empty() {
                stored.push((origin, items));
            }
        }
    }
    Ok(stored)
}

/// Replaces the local storage of each origin in `stored`, and empties that of every other origin
/// that the context has visited.
pub(crate) async fn set_local_storage(
    context: &BrowserContext,
    stored: &[OriginStorage],
) -> Attempt<()> {
    const WRITE: &str = "items => { localStorage.clear(); \
            for (const [name, value] of items) localStorage.setItem(name, value); }";
    {
        let mut known = context.storage_origins();
        for (origin, _) in stored {
            known.insert(origin);
        }
    }
    let origins = context.storage_origins().as_slice().to_vec();
    if !origins.is_empty() {
        let page = HiddenPage::open(context).await?;
        for origin in origins {
            let mut items = Vec::new();
            for (stored_origin, stored_items) in stored {
                if *stored_origin == origin {
                    items.extend_from_slice(stored_items);
                }
            }
            page.run(&origin, WRITE, json!(items)).await?;
        }
    }
    Ok(())
}

/// Returns the values of the cookies that look like credentials, whether or not a request has
/// carried them yet. Returns no values if the cookies cannot be read.
pub(crate) async fn credentials_in_cookies(context: &BrowserContext) -> Vec<String> {
    let cookies = cookies(context).await.unwrap_or_default();
    let pairs = cookies.iter().map(|cookie| (text_at(cookie, "/name"), text_at(cookie, "/value")));
    pairs.filter(|(name, value)| is_credential(name, value)).map(|(_, value)| value).collect()
}
