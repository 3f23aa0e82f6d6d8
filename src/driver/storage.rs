//! A context's cookies and local storage.

use std::sync::Arc;

use futures_util::future::join_all;
use serde_json::{Value, json};

use super::console::thrown;
use super::world::text_at;
use super::{Attempt, Group, Obstacle};
use crate::error::ErrorKind;
use crate::protocol::cdp::commands::{fetch, network, page, storage, target};
use crate::protocol::cdp::{CdpError, Listener, Session, runtime};

/// An origin, and the names and values in its local storage.
pub(crate) type Stored = (String, Vec<(String, String)>);

/// Gives every request an empty page, so that an origin can be visited without its server.
struct Blanks;

impl Listener for Blanks {
    fn event(&self, session: &Session, method: &str, params: Value) {
        if method == "Fetch.requestPaused" {
            session.notify(fetch::FulfillRequestParams {
                response_headers: Some(vec![fetch::HeaderEntry::new("content-type", "text/html")]),
                body: Some(String::new().into()),
                ..fetch::FulfillRequestParams::new(text_at(&params, "/requestId"), 200)
            });
        }
    }

    fn ended(&self, _: &Session, _: &CdpError) {}
}

/// A tab that the test never sees. The protocol reaches an origin's storage only through a frame.
struct Aside {
    browser: Session,
    session: Session,
    id: String,
    _blanks: Arc<Blanks>,
}

impl Drop for Aside {
    fn drop(&mut self) {
        self.browser.notify(target::CloseTargetParams::new(self.id.clone()));
    }
}

impl Aside {
    async fn open(group: &Group) -> Attempt<Self> {
        let arrival = group.create_page().await?;
        let (browser, blanks) = (group.grounds.browser.clone(), Arc::new(Blanks));
        let session = browser.child(&text_at(&arrival, "/sessionId"), Arc::downgrade(&blanks) as _);
        session.notify(network::EnableParams::default());
        session.notify(network::SetBypassServiceWorkerParams::new(true));
        session.notify(fetch::EnableParams::default());
        session.notify(runtime::RunIfWaitingForDebuggerParams {});
        let id = text_at(&arrival, "/targetInfo/targetId");
        let aside = Self { browser, session, id, _blanks: blanks };
        aside.session.call(page::GetFrameTreeParams {}).await?;
        Ok(aside)
    }

    /// Calls `function` in a document of `origin`.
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
            Some(details) => Err(failed(thrown(details))),
            None => Ok(reply["result"]["value"].take()),
        }
    }
}

impl Group {
    /// As the protocol gives them.
    pub async fn cookies(&self) -> Attempt<Vec<Value>> {
        let get = storage::GetCookiesParams { browser_context_id: Some(self.grounds.id.clone()) };
        let mut reply = self.grounds.browser.call(get).await?;
        Ok(reply["cookies"].as_array_mut().map(std::mem::take).unwrap_or_default())
    }

    /// One by one, since the browser does not say which it has refused.
    pub async fn add_cookies(&self, cookies: &[Value]) -> Attempt<()> {
        let add = |cookie| {
            let params = json!({ "cookies": [cookie], "browserContextId": self.grounds.id });
            self.grounds.browser.call_by_name(storage::SetCookiesParams::IDENTIFIER, params)
        };
        for (cookie, added) in cookies.iter().zip(join_all(cookies.iter().map(add)).await) {
            if let Err(CdpError::Refused(reason)) = added {
                let (name, domain) = (&cookie["name"], &cookie["domain"]);
                let problem =
                    format!("the browser refused the cookie {name} for {domain}: {reason}");
                return Err(Obstacle::mistake(problem));
            }
            added?;
        }
        Ok(())
    }

    pub async fn clear_cookies(&self) -> Attempt<()> {
        let clear =
            storage::ClearCookiesParams { browser_context_id: Some(self.grounds.id.clone()) };
        Ok(self.grounds.browser.call(clear).await.map(drop)?)
    }

    /// Of every origin that has been visited and holds anything.
    pub async fn local_storage(&self) -> Attempt<Vec<Stored>> {
        const READ: &str = "() => Array.from({ length: localStorage.length }, (_, at) => \
            [localStorage.key(at), localStorage.getItem(localStorage.key(at))])";
        let origins = self.state().origins.clone();
        let mut stored = Vec::new();
        if !origins.is_empty() {
            let aside = Aside::open(self).await?;
            for origin in origins {
                let items = aside.run(&origin, READ, Value::Null).await?;
                let mut items: Vec<_> = serde_json::from_value(items).unwrap_or_default();
                items.sort();
                stored.extend((!items.is_empty()).then_some((origin, items)));
            }
        }
        Ok(stored)
    }

    /// Replaces the local storage of every origin.
    pub async fn set_local_storage(&self, stored: &[Stored]) -> Attempt<()> {
        const WRITE: &str = "items => { localStorage.clear(); \
            for (const [name, value] of items) localStorage.setItem(name, value); }";
        self.state().origins.extend(stored.iter().map(|(origin, _)| origin.clone()));
        let origins = self.state().origins.clone();
        if !origins.is_empty() {
            let aside = Aside::open(self).await?;
            for origin in origins {
                let own = stored.iter().filter(|(known, _)| *known == origin);
                let items: Vec<_> = own.flat_map(|(_, items)| items).collect();
                aside.run(&origin, WRITE, json!(items)).await?;
            }
        }
        Ok(())
    }
}
