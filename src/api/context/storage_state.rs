//! [`StorageState`], a context's cookies and storage, in the JSON that Playwright reads and
//! writes.

use std::fmt;
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use url::Url;

use super::cookie::{add_cookies, read_cookies};
use crate::api::Cookie;
use crate::driver::context::{StoredData, session_storage};
use crate::driver::{self, Attempt, Obstacle, OperationOptions};
use crate::error::{Error, ErrorKind, Result};
use crate::record::{Record, write_private};
use crate::redact::find_tokens_in_field;
use crate::session::StepScope;
use crate::text_file;

/// Each masked token slows down all masking, and a database may hold thousands of records.
const MOST_MASKED_TOKENS: usize = 200;

/// A context's cookies, local and session storage, and IndexedDB databases, which keep a user
/// signed in. The state serialises as Playwright's storage state does, so either tool reads the
/// other's files.
///
/// Session storage belongs to one tab. It is restored in the pages that are open or, if there are
/// none, in the next page.
///
/// ```no_run
/// # use mendwright::prelude::*;
/// # async fn example(context: mendwright::Context) -> Result {
/// context.storage_state().await?.save("target/ada.json")?;
/// let again = context.browser().new_context().storage_state("target/ada.json").await?;
/// # Ok(()) }
/// ```
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct StorageState {
    #[serde(default)]
    cookies: Vec<Cookie>,
    #[serde(default)]
    origins: Vec<OriginState>,
}

/// What one origin has stored. Playwright does not write the session storage, and ignores it.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct OriginState {
    origin: String,
    #[serde(default)]
    local_storage: Vec<StorageItem>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    session_storage: Vec<StorageItem>,
    #[serde(default, rename = "indexedDB", skip_serializing_if = "Vec::is_empty")]
    indexed_db: Vec<Value>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct StorageItem {
    name: String,
    value: String,
}

impl StorageState {
    /// Reads a file that [`save`](Self::save) or Playwright has written.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::load_from(path.as_ref())
    }

    /// Writes the state to a file that only its owner can read, and creates missing folders.
    pub fn save(&self, path: impl AsRef<Path>) -> Result {
        self.save_to(path.as_ref())
    }

    /// Returns the cookies.
    pub fn cookies(&self) -> &[Cookie] {
        &self.cookies
    }

    /// Whether the state holds no data. A database without records does not count, since an app may
    /// create one whether or not a user signs in.
    pub(crate) fn is_empty(&self) -> bool {
        let has_records = |database: &Value| {
            let mut stores = database["stores"].as_array().into_iter().flatten();
            stores.any(|store| store["records"].get(0).is_some())
        };
        let has_data = |origin: &OriginState| {
            !origin.local_storage.is_empty()
                || !origin.session_storage.is_empty()
                || origin.indexed_db.iter().any(has_records)
        };
        self.cookies.is_empty() && !self.origins.iter().any(has_data)
    }

    fn load_from(path: &Path) -> Result<Self> {
        let failed = |problem: String| {
            Error::new(
                ErrorKind::Settings,
                format!("the storage state in {} cannot be read: {problem}", path.display()),
            )
        };
        let json = text_file::read(path).map_err(|error| failed(error.to_string()))?;
        serde_json::from_str(&json).map_err(|error| {
            failed(text_file::describe_json_error(&error, "as Playwright writes it"))
        })
    }

    fn save_to(&self, path: &Path) -> Result {
        let write = || write_private(path, &serde_json::to_vec_pretty(self)?);
        write().map_err(|error| {
            Error::new(ErrorKind::Other, format!("{} cannot be written: {error}", path.display()))
        })
    }

    /// Copies stored local storage to the app's origin, if the app runs on a port that is picked
    /// anew in each run. Local storage belongs to a port, so the app would otherwise never see it.
    ///
    /// The copy is made from the one stored origin that has the app's host and is not that of
    /// another `[web_server]` in the settings. Nothing is copied if there is no such origin, or if
    /// the state has the app's own origin already. Otherwise, if there are several such origins,
    /// returns an error with a message for the user.
    pub(crate) fn adapt_to_app_port(mut self, context: &StepScope) -> Result<Self, String> {
        let Some(app) = context
            .base_url()
            .filter(|url| context.test.servers.is_on_free_port(url, &context.test.settings))
        else {
            return Ok(self);
        };
        let app_origin = app.origin().ascii_serialization();
        let is_other_server = |url: &Url| {
            let mut servers =
                context.test.servers.web_servers.iter().map(|(_, server)| server.origin());
            url.origin() != app.origin() && servers.any(|server| server == url.origin())
        };
        let is_on_host = |stored: &&OriginState| {
            Url::parse(&stored.origin)
                .is_ok_and(|url| url.host() == app.host() && !is_other_server(&url))
        };
        let on_host: Vec<_> = self.origins.iter().filter(is_on_host).collect();
        if on_host.is_empty() || on_host.iter().any(|stored| stored.origin == app_origin) {
            return Ok(self);
        }
        let [only] = on_host[..] else {
            return Err(format!(
                "the storage state has local storage for several other ports than {app_origin}, and \
                 nothing says which is the app's; give the server a fixed port, or use `sign_in_once`"
            ));
        };
        self.origins.push(OriginState { origin: app_origin, ..only.clone() });
        Ok(self)
    }

    pub(crate) async fn read_from(scope: &StepScope, options: &OperationOptions) -> Attempt<Self> {
        let context = scope.driver.context();
        let in_sessions = match options.omits_session_storage {
            true => Vec::new(),
            false => session_storage::read(context).await?,
        };
        let mut origins = Vec::new();
        for data in
            driver::context::stored_data(context, options.saves_indexed_db != Some(false)).await?
        {
            for problem in &data.unreadable_databases {
                if options.saves_indexed_db == Some(true) {
                    return Err(Obstacle::Fatal(ErrorKind::Script, problem.clone()));
                }
                scope.test.notice(&format!("the storage state leaves out {problem}"));
            }
            let in_session = in_sessions.iter().find(|(origin, _)| *origin == data.origin);
            let stored = OriginState {
                origin: data.origin,
                local_storage: to_items(&data.local_storage),
                session_storage: in_session.map(|(_, pairs)| to_items(pairs)).unwrap_or_default(),
                indexed_db: data.databases,
            };
            if stored != (OriginState { origin: stored.origin.clone(), ..OriginState::default() }) {
                origins.push(stored);
            }
        }
        let state = Self { cookies: read_cookies(context).await?, origins };
        state.mask_tokens_in(scope.record());
        Ok(state)
    }

    /// Has `record` mask the tokens in this state's storage, as it masks those in cookies.
    fn mask_tokens_in(&self, record: &Record) {
        let mut tokens = Vec::new();
        for origin in &self.origins {
            for item in origin.local_storage.iter().chain(&origin.session_storage) {
                find_tokens_in_field(&item.name, &item.value.as_str().into(), &mut tokens);
            }
        }
        for database in self.origins.iter().flat_map(|origin| &origin.indexed_db) {
            find_tokens_in_field("", database, &mut tokens);
        }
        record.add_tokens(tokens.into_iter().take(MOST_MASKED_TOKENS));
    }

    /// Replaces the cookies and the storage of the scope's context with those of this state.
    pub(crate) async fn restore(&self, scope: &StepScope) -> Attempt<()> {
        self.mask_tokens_in(scope.record());
        let context = scope.driver.context();
        let (mut stored, mut in_sessions) = (Vec::new(), Vec::new());
        for saved in &self.origins {
            let url = Url::parse(&saved.origin).ok().filter(|url| url.scheme().starts_with("http"));
            let url = url
                .ok_or_else(|| Obstacle::mistake(format!("{:?} is not an origin", saved.origin)))?;
            let origin = url.origin().ascii_serialization();
            if !saved.session_storage.is_empty() {
                in_sessions.push((origin.clone(), to_pairs(&saved.session_storage)));
            }
            stored.push(StoredData {
                origin,
                local_storage: to_pairs(&saved.local_storage),
                databases: saved.indexed_db.clone(),
                ..StoredData::default()
            });
        }
        driver::context::clear_cookies(context).await?;
        add_cookies(context, &self.cookies).await?;
        // This comes first, since `set_stored_data` counts the state's origins as visited.
        session_storage::restore(context, &in_sessions).await?;
        driver::context::set_stored_data(context, &stored).await
    }
}

fn to_items(pairs: &[(String, String)]) -> Vec<StorageItem> {
    pairs.iter().cloned().map(|(name, value)| StorageItem { name, value }).collect()
}

fn to_pairs(items: &[StorageItem]) -> Vec<(String, String)> {
    items.iter().cloned().map(|item| (item.name, item.value)).collect()
}

impl fmt::Debug for StorageState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let origins: Vec<_> = self.origins.iter().map(|origin| &origin.origin).collect();
        f.debug_struct("StorageState")
            .field("cookies", &self.cookies)
            .field("origins", &origins)
            .finish()
    }
}
