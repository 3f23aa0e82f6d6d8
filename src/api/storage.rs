//! Cookies and local storage, in the JSON that Playwright reads and writes.

use std::fmt;
use std::path::Path;
use std::time::{SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use url::Url;

use crate::driver::{self, Attempt, BrowserContext, Obstacle};
use crate::error::{Error, ErrorKind, Result};
use crate::record::write_private;
use crate::redact::MASK;
use crate::session::StepScope;

/// A cookie. Its `Debug` does not show its value.
///
/// ```no_run
/// # use mendwright::{prelude::*, Cookie};
/// # async fn example(context: mendwright::Context) -> Result {
/// let mut cookie = Cookie::new("consent", "all");
/// cookie.http_only = true;
/// context.add_cookies([cookie]).await?;
/// # Ok(()) }
/// ```
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Cookie {
    /// Its name.
    pub name: String,
    /// Its value.
    pub value: String,
    /// Its host, with a dot in front if subdomains get it too. If empty, that of `base_url`.
    pub domain: String,
    /// The path below which it is sent.
    #[serde(default = "root")]
    pub path: String,
    /// In seconds since 1970, or -1 for one that lasts as long as the context.
    #[serde(default = "never")]
    pub expires: f64,
    /// Whether scripts cannot read it.
    #[serde(default)]
    pub http_only: bool,
    /// Whether it is sent only over https.
    #[serde(default)]
    pub secure: bool,
    /// Whether other sites' requests carry it.
    #[serde(default)]
    pub same_site: SameSite,
    /// The site within which it is kept, if it is partitioned.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    partition_key: Option<String>,
    #[serde(default, rename = "_crHasCrossSiteAncestor", skip_serializing_if = "Option::is_none")]
    has_cross_site_ancestor: Option<bool>,
}

fn root() -> String {
    "/".to_owned()
}

fn never() -> f64 {
    -1.0
}

/// A cookie's `SameSite` attribute.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum SameSite {
    /// Only the site's own requests carry it.
    Strict,
    /// Links from other sites do too.
    #[default]
    Lax,
    /// All requests do. The cookie must be `secure`.
    None,
}

impl Cookie {
    /// A cookie for the whole of `base_url`'s host, which lasts as long as the context.
    pub fn new(name: impl Into<String>, value: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            value: value.into(),
            domain: String::new(),
            path: root(),
            expires: never(),
            http_only: false,
            secure: false,
            same_site: SameSite::Lax,
            partition_key: None,
            has_cross_site_ancestor: None,
        }
    }

    /// The same cookie for another host.
    #[must_use]
    pub fn with_domain(self, domain: impl Into<String>) -> Self {
        Self { domain: domain.into(), ..self }
    }

    fn of_protocol(mut cookie: Value) -> Option<Self> {
        let partition = cookie["partitionKey"].take();
        cookie["partitionKey"] = partition["topLevelSite"].clone();
        cookie["_crHasCrossSiteAncestor"] = partition["hasCrossSiteAncestor"].clone();
        serde_json::from_value(cookie).ok()
    }

    fn to_protocol(&self) -> Value {
        let mut cookie = json!({
            "name": self.name,
            "value": self.value,
            "domain": self.domain,
            "path": self.path,
            "httpOnly": self.http_only,
            "secure": self.secure,
            "sameSite": self.same_site,
        });
        if self.expires >= 0.0 {
            cookie["expires"] = self.expires.into();
        }
        if let Some(site) = &self.partition_key {
            let ancestor = self.has_cross_site_ancestor.unwrap_or(true);
            cookie["partitionKey"] =
                json!({ "topLevelSite": site, "hasCrossSiteAncestor": ancestor });
        }
        cookie
    }

    fn has_expired(&self) -> bool {
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
        (0.0..now.as_secs_f64()).contains(&self.expires)
    }
}

impl fmt::Debug for Cookie {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Cookie({}={MASK} for {}{})", self.name, self.domain, self.path)
    }
}

pub(super) async fn cookies_of(context: &BrowserContext) -> Attempt<Vec<Cookie>> {
    let mut cookies: Vec<_> = driver::context::cookies(context)
        .await?
        .into_iter()
        .filter_map(Cookie::of_protocol)
        .collect();
    cookies.sort_by(|a, b| (&a.domain, &a.path, &a.name).cmp(&(&b.domain, &b.path, &b.name)));
    Ok(cookies)
}

/// The browser drops without a word a cookie that it does not like, so each is looked for.
pub(super) async fn add_cookies(context: &BrowserContext, cookies: &[Cookie]) -> Attempt<()> {
    if cookies.is_empty() {
        return Ok(());
    }
    driver::context::add_cookies(
        context,
        &cookies.iter().map(Cookie::to_protocol).collect::<Vec<_>>(),
    )
    .await?;
    let kept = cookies_of(context).await?;
    let is_kept = |cookie: &Cookie| {
        let host = |cookie: &Cookie| cookie.domain.trim_start_matches('.').to_lowercase();
        kept.iter().any(|it| it.name == cookie.name.trim() && host(it) == host(cookie))
    };
    match cookies.iter().find(|cookie| !cookie.has_expired() && !is_kept(cookie)) {
        Some(cookie) => Err(Obstacle::mistake(format!(
            "the browser did not keep {cookie:?}; a domain has no port, and SameSite::None needs `secure`"
        ))),
        None => Ok(()),
    }
}

/// What keeps a user signed in: a context's cookies and local storage. It serialises as
/// Playwright's storage state does, so either tool reads the other's files.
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
    origins: Vec<Origin>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Origin {
    origin: String,
    #[serde(default)]
    local_storage: Vec<Item>,
    #[serde(default, rename = "indexedDB", skip_serializing_if = "Vec::is_empty")]
    indexed_db: Vec<Value>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Item {
    name: String,
    value: String,
}

impl StorageState {
    /// Reads a file that [`save`](Self::save) or Playwright has written.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let failed = |problem: String| {
            Error::new(
                ErrorKind::Settings,
                format!("the storage state in {} cannot be read: {problem}", path.display()),
            )
        };
        let json = crate::text_file::read(path).map_err(|error| failed(error.to_string()))?;
        serde_json::from_str(&json).map_err(|error| failed(describe(&error)))
    }

    /// Writes it to a file that only its owner can read, and makes the folders on the way.
    pub fn save(&self, path: impl AsRef<Path>) -> Result {
        let path = path.as_ref();
        let write = || write_private(path, &serde_json::to_vec_pretty(self)?);
        write().map_err(|error| {
            Error::new(ErrorKind::Other, format!("{} cannot be written: {error}", path.display()))
        })
    }

    /// Its cookies.
    pub fn cookies(&self) -> &[Cookie] {
        &self.cookies
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.cookies.is_empty() && self.origins.is_empty()
    }

    /// Local storage belongs to a port, and an app on a free port has a new one in each run. So
    /// that app gets the storage of the one other port of its host.
    pub(super) fn for_context(mut self, context: &StepScope) -> Result<Self, String> {
        let Some(app) = context
            .base_url()
            .filter(|url| context.test.servers.is_on_free_port(url, &context.test.settings))
        else {
            return Ok(self);
        };
        let wanted = app.origin().ascii_serialization();
        let is_other_server = |url: &Url| {
            let mut servers =
                context.test.servers.web_servers.iter().map(|(_, server)| server.origin());
            url.origin() != app.origin() && servers.any(|server| server == url.origin())
        };
        let is_on_host = |it: &&Origin| {
            Url::parse(&it.origin)
                .is_ok_and(|url| url.host() == app.host() && !is_other_server(&url))
        };
        let on_host: Vec<_> = self.origins.iter().filter(is_on_host).collect();
        if on_host.is_empty() || on_host.iter().any(|it| it.origin == wanted) {
            return Ok(self);
        }
        let [only] = on_host[..] else {
            return Err(format!(
                "the storage state has local storage for several other ports than {wanted}, and \
                 nothing says which is the app's; give the server a fixed port, or use `sign_in_once`"
            ));
        };
        self.origins.push(Origin { origin: wanted, ..only.clone() });
        Ok(self)
    }

    pub(super) async fn of(context: &BrowserContext) -> Attempt<Self> {
        let origin = |(origin, items): (String, Vec<(String, String)>)| Origin {
            origin,
            local_storage: items.into_iter().map(|(name, value)| Item { name, value }).collect(),
            indexed_db: Vec::new(),
        };
        let origins =
            driver::context::local_storage(context).await?.into_iter().map(origin).collect();
        Ok(Self { cookies: cookies_of(context).await?, origins })
    }

    pub(super) async fn restore(&self, context: &BrowserContext) -> Attempt<()> {
        let stored = |origin: &Origin| {
            let url =
                Url::parse(&origin.origin).ok().filter(|url| url.scheme().starts_with("http"));
            let url = url.ok_or_else(|| {
                Obstacle::mistake(format!("{:?} is not an origin", origin.origin))
            })?;
            if !origin.indexed_db.is_empty() {
                return Err(Obstacle::mistake(
                    "the storage state holds IndexedDB data, which cannot be restored",
                ));
            }
            let items =
                origin.local_storage.iter().map(|item| (item.name.clone(), item.value.clone()));
            Ok((url.origin().ascii_serialization(), items.collect()))
        };
        let stored: Vec<_> = self.origins.iter().map(stored).collect::<Attempt<_>>()?;
        driver::context::clear_cookies(context).await?;
        add_cookies(context, &self.cookies).await?;
        driver::context::set_local_storage(context, &stored).await
    }
}

/// The parser's own message, but for the value that it may quote.
fn describe(error: &serde_json::Error) -> String {
    let message = error.to_string();
    match message.rsplit_once(", expected ").filter(|_| error.is_data()) {
        Some((_, wanted)) => format!("it is not as Playwright writes it: expected {wanted}"),
        None => message,
    }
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
