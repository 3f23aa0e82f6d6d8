//! [`ApiRequestContext`], the HTTP client with which a test sends requests of its own.

mod body;
mod request;

use std::fmt;
use std::sync::Arc;

pub use request::ApiRequest;

use crate::session::StepScope;

/// An HTTP client that shares a context's cookies, base URL, extra headers, credentials and proxy.
/// A cookie that a response sets is the pages' too.
///
/// Get one from [`Page::request`](crate::Page::request) or
/// [`Context::request`](crate::Context::request), or as an argument of a test that needs no page.
/// The requests go out from the test's process, so routes, throttling and `offline` do not apply to
/// them. An https URL needs the feature `rustls` or `native-tls`.
///
/// ```no_run
/// # use mendwright::{prelude::*, serde_json::{Value, json}};
/// # async fn example(page: Page) -> Result {
/// let created = page.request().post("/api/notes").json(&json!({ "text": "Tea" })).await?;
/// expect(&created).to_be_ok().await?;
/// let note: Value = created.json().await?;
/// page.goto(format!("/notes/{}", note["id"])).await?;
/// # Ok(()) }
/// ```
#[derive(Clone)]
pub struct ApiRequestContext {
    /// The page or the context whose extra headers the requests get.
    pub(crate) scope: Arc<StepScope>,
}

macro_rules! methods {
    ($($name:ident: $method:literal),*) => {$(
        #[doc = concat!("Starts a `", $method, "` request for `url`.")]
        /// The URL may be relative to `base_url`.
        #[track_caller]
        pub fn $name(&self, url: impl AsRef<str>) -> ApiRequest {
            ApiRequest::new(&self.scope, $method, url.as_ref())
        }
    )*};
}

impl ApiRequestContext {
    methods!(get: "GET", post: "POST", put: "PUT", patch: "PATCH", delete: "DELETE", head: "HEAD");

    /// Starts a request with any method, such as `OPTIONS`.
    #[track_caller]
    pub fn fetch(&self, method: impl AsRef<str>, url: impl AsRef<str>) -> ApiRequest {
        ApiRequest::new(&self.scope, &method.as_ref().to_uppercase(), url.as_ref())
    }
}

impl fmt::Debug for ApiRequestContext {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("ApiRequestContext")
    }
}
