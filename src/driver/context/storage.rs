//! Reads and writes the cookies and the local storage of a browser context.

use std::sync::Arc;

use serde_json::{Value, json};

use crate::driver::{Attempt, BrowserContext, Obstacle};
use crate::protocol::{CookieData, OriginScript, ProtocolError, call_with_argument};
use crate::redact::is_credential;
use crate::sync::join_all;

/// An origin, and the names and values in its local storage.
pub(crate) type OriginStorage = (String, Vec<(String, String)>);

pub(crate) async fn cookies(context: &BrowserContext) -> Attempt<Vec<CookieData>> {
    Ok(context.in_browser().cookies().await?)
}

pub(crate) async fn add_cookies(context: &BrowserContext, cookies: &[CookieData]) -> Attempt<()> {
    let replies = join_all(cookies.iter().map(|cookie| context.in_browser().add_cookie(cookie)));
    for (CookieData { name, domain, .. }, added) in cookies.iter().zip(replies.await) {
        if let Err(ProtocolError::Refused(reason)) = added {
            let problem =
                format!("the browser refused the cookie {name:?} for {domain:?}: {reason}");
            return Err(Obstacle::mistake(problem));
        }
        added?;
    }
    Ok(())
}

pub(crate) async fn clear_cookies(context: &BrowserContext) -> Attempt<()> {
    Ok(context.in_browser().clear_cookies().await?)
}

/// Calls the JavaScript `function` in a document of each origin, since a browser can reach an
/// origin's local storage only through such a document. Returns the function's values.
async fn call_in_origins(
    context: &BrowserContext,
    function: &str,
    origins: &[String],
    argument_for: &(dyn Fn(&str) -> Value + Sync),
) -> Attempt<Vec<Value>> {
    let mut scripts = Vec::new();
    for origin in origins {
        let expression = call_with_argument(function, &argument_for(origin));
        scripts.push(OriginScript { origin: origin.clone(), expression });
    }
    if scripts.is_empty() {
        return Ok(Vec::new());
    }
    Ok(Arc::clone(context.in_browser()).run_in_origins(scripts).await?)
}

/// Returns the local storage of every origin that has been visited and has stored something.
pub(crate) async fn local_storage(context: &BrowserContext) -> Attempt<Vec<OriginStorage>> {
    const READ: &str = "() => JSON.stringify(Array.from({ length: localStorage.length }, \
            (_, at) => [localStorage.key(at), localStorage.getItem(localStorage.key(at))] \
            .map(text => text.toWellFormed())))";
    let origins = context.storage_origins().as_slice().to_vec();
    let values = call_in_origins(context, READ, &origins, &|_| Value::Null).await?;
    let mut stored = Vec::new();
    for (origin, json) in origins.into_iter().zip(values) {
        let mut items: Vec<_> = serde_json::from_str(json.as_str().unwrap_or_default())
            .map_err(|error| Obstacle::own_script_failed(&error.to_string()))?;
        crate::sorting::sort(&mut items);
        if !items.is_empty() {
            stored.push((origin, items));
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
    let items_of = |origin: &str| {
        let mut items = Vec::new();
        for (stored_origin, stored_items) in stored {
            if stored_origin == origin {
                items.extend_from_slice(stored_items);
            }
        }
        json!(items)
    };
    call_in_origins(context, WRITE, &origins, &items_of).await.map(drop)
}

/// Returns the values of the cookies that look like credentials, whether or not a request has
/// carried them yet. Returns no values if the cookies cannot be read.
pub(crate) async fn credentials_in_cookies(context: &BrowserContext) -> Vec<String> {
    let cookies = cookies(context).await.unwrap_or_default();
    let credentials =
        cookies.into_iter().filter(|cookie| is_credential(&cookie.name, &cookie.value));
    credentials.map(|cookie| cookie.value).collect()
}
