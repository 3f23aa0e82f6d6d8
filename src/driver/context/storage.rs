//! Reads and writes the cookies, the local storage and the IndexedDB databases of a browser
//! context.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::driver::{Attempt, BrowserContext, Obstacle};
use crate::injected::bundle;
use crate::protocol::{CookieData, OriginScript, ProtocolError, call_with_argument};
use crate::redact::is_credential;
use crate::sync::join_all;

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

/// What one origin has stored.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct StoredData {
    pub origin: String,
    pub local_storage: Vec<(String, String)>,
    /// The IndexedDB databases, in the JSON of Playwright's storage state.
    pub databases: Vec<Value>,
    /// For each database that could not be read, a sentence that says why.
    pub unreadable_databases: Vec<String>,
}

/// Returns what each origin that has been visited has stored.
pub(crate) async fn stored_data(
    context: &BrowserContext,
    reads_databases: bool,
) -> Attempt<Vec<StoredData>> {
    let origins = context.storage_origins().as_slice().to_vec();
    let argument = |_: &str| json!({ "readsDatabases": reads_databases });
    let values = call_in_origins(context, bundle::READ_STORAGE_SCRIPT, &origins, &argument).await?;
    let mut stored = Vec::new();
    for (origin, json) in origins.into_iter().zip(values) {
        let mut data: StoredData = serde_json::from_str(json.as_str().unwrap_or_default())
            .map_err(|error| Obstacle::own_script_failed(&error.to_string()))?;
        crate::sorting::sort(&mut data.local_storage);
        stored.push(StoredData { origin, ..data });
    }
    Ok(stored)
}

/// Replaces what each origin in `stored` has stored, and empties the storage of every other origin
/// that the context has visited.
pub(crate) async fn set_stored_data(
    context: &BrowserContext,
    stored: &[StoredData],
) -> Attempt<()> {
    {
        let mut known = context.storage_origins();
        for data in stored {
            known.insert(&data.origin);
        }
    }
    let origins = context.storage_origins().as_slice().to_vec();
    let data_of = |origin: &str| {
        let (mut items, mut databases) = (Vec::new(), Vec::new());
        for data in stored.iter().filter(|data| data.origin == origin) {
            items.extend_from_slice(&data.local_storage);
            databases.extend_from_slice(&data.databases);
        }
        // The data is passed as a string for `JSON.parse`. In an object literal, a key `__proto__`
        // would set the prototype.
        json!({ "items": items, "databases": databases }).to_string().into()
    };
    call_in_origins(context, bundle::WRITE_STORAGE_SCRIPT, &origins, &data_of).await.map(drop)
}

/// Returns the values of the cookies that look like credentials, whether or not a request has
/// carried them yet. Returns no values if the cookies cannot be read.
pub(crate) async fn credentials_in_cookies(context: &BrowserContext) -> Vec<String> {
    let cookies = cookies(context).await.unwrap_or_default();
    let credentials =
        cookies.into_iter().filter(|cookie| is_credential(&cookie.name, &cookie.value));
    credentials.map(|cookie| cookie.value).collect()
}
