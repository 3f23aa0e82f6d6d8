//! [`UrlPattern`], which selects URLs for routes, waits and assertions.

use std::fmt;
use std::panic::{AssertUnwindSafe, Location, catch_unwind};
use std::sync::Arc;

use url::Url;

use super::glob;
use crate::api::Regex;
use crate::driver::{UrlMatcher, UrlPredicate};
use crate::session::StepScope;

/// Selects URLs. A pattern is a [`Regex`](crate::Regex), which may match anywhere in a URL; a glob,
/// which must match the whole URL; or a [predicate](Self::predicate).
///
/// In a glob, `*` stands for any characters but `/`, `**` for any at all, and `{a,b}` for `a` or
/// `b`. A `?` is literal, so `**/items` does not match `/items?page=2`, and `**/items*` does. A
/// glob that starts with neither `*` nor a scheme is relative to the `base_url` setting.
#[derive(Clone)]
pub struct UrlPattern(UrlPatternKind);

#[derive(Clone)]
enum UrlPatternKind {
    Glob(String),
    Regex(Regex),
    Predicate(Arc<dyn Fn(&Url) -> bool + Send + Sync>, &'static Location<'static>),
}

macro_rules! pattern_from {
    ($($source:ty => $kind:ident),*) => {$(
        impl From<$source> for UrlPattern {
            fn from(pattern: $source) -> Self {
                Self(UrlPatternKind::$kind(pattern.to_owned()))
            }
        }
    )*};
}

pattern_from!(&str => Glob, String => Glob, &String => Glob, Regex => Regex, &Regex => Regex);

impl fmt::Debug for UrlPattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            UrlPatternKind::Glob(glob) => write!(f, "{glob:?}"),
            UrlPatternKind::Regex(regex) => write!(f, "/{regex}/"),
            UrlPatternKind::Predicate(_, site) => write!(f, "the predicate at {site}"),
        }
    }
}

impl From<&Self> for UrlPattern {
    fn from(pattern: &Self) -> Self {
        pattern.clone()
    }
}

impl UrlPattern {
    /// Matches the URLs for which `predicate` holds. The predicate may be called several times for
    /// one URL, and must return at once, since the browser's events wait for it. If it panics, the
    /// test fails.
    ///
    /// ```no_run
    /// # use mendwright::{prelude::*, UrlPattern};
    /// # async fn example(page: Page) -> Result {
    /// let search = UrlPattern::predicate(|url| url.path() == "/api/search");
    /// page.route(&search, |route| route.abort()).await?;
    /// page.unroute(&search).await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn predicate(predicate: impl Fn(&Url) -> bool + Send + Sync + 'static) -> Self {
        Self(UrlPatternKind::Predicate(Arc::new(predicate), Location::caller()))
    }

    pub(crate) fn glob(&self) -> Option<&str> {
        if let UrlPatternKind::Glob(glob) = &self.0 { Some(glob) } else { None }
    }

    /// Returns a key by which `unroute` finds the routes of this pattern. A predicate is identified
    /// by its address, so only its clones have the same key.
    pub(crate) fn identity(&self) -> String {
        match &self.0 {
            UrlPatternKind::Predicate(predicate, _) => {
                format!("{:p}", Arc::as_ptr(predicate).cast::<()>())
            }
            _ => format!("{self:?}"),
        }
    }

    /// Returns the matcher that the driver, the layer that talks to the browser, uses. The error is
    /// a message for the user.
    pub(crate) fn compile(&self, scope: &StepScope) -> Result<UrlMatcher, String> {
        let regex = self.regex(scope.base_url().as_ref())?;
        let UrlPatternKind::Predicate(predicate, site) = self.0.clone() else {
            return Ok(UrlMatcher { regex, predicate: None });
        };
        let test_state = Arc::downgrade(&scope.test);
        let guarded: UrlPredicate = Arc::new(move |url| {
            let holds = || Url::parse(url).is_ok_and(|url| predicate(&url));
            catch_unwind(AssertUnwindSafe(holds)).unwrap_or_else(|_| {
                let fault = format!("the URL predicate at {site} panicked on {url}");
                if let Some(test_state) = test_state.upgrade() {
                    test_state.add_fault(fault);
                }
                false
            })
        });
        Ok(UrlMatcher { regex, predicate: Some(guarded) })
    }

    /// Returns a regex that matches at least the URLs that the pattern matches. For a predicate,
    /// the regex matches every URL.
    pub(crate) fn regex(&self, base: Option<&Url>) -> Result<regex::Regex, String> {
        match &self.0 {
            UrlPatternKind::Glob(glob) => glob::to_regex(glob, base),
            UrlPatternKind::Regex(regex) => Ok(regex.0.clone()),
            UrlPatternKind::Predicate(..) => glob::to_regex("**", base),
        }
    }
}
