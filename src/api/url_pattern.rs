//! Patterns for URLs.

use std::fmt;
use std::panic::{AssertUnwindSafe, Location, catch_unwind};
use std::sync::Arc;

use regex::Regex;
use url::Url;

use super::glob;
use crate::driver::{UrlMatcher, UrlPredicate};
use crate::session::StepScope;

/// A [`Regex`](crate::Regex), which may match anywhere in a URL; a glob, which must match all of
/// it; or a [predicate](Self::predicate).
///
/// In a glob, `*` stands for any characters but `/`, `**` for any at all, and `{a,b}` for either.
/// A `?` is itself, so `**/items` does not match `/items?page=2`, and `**/items*` does. A glob
/// that starts with neither `*` nor a scheme is relative to `base_url`.
#[derive(Clone)]
pub struct UrlPattern(Written);

#[derive(Clone)]
enum Written {
    Glob(String),
    Regex(super::Regex),
    Predicate(Arc<dyn Fn(&Url) -> bool + Send + Sync>, &'static Location<'static>),
}

macro_rules! pattern_from {
    ($($source:ty => $kind:ident),*) => {$(
        impl From<$source> for UrlPattern {
            fn from(pattern: $source) -> Self {
                Self(Written::$kind(pattern.to_owned()))
            }
        }
    )*};
}

pattern_from!(&str => Glob, String => Glob, &String => Glob, super::Regex => Regex, &super::Regex => Regex);

impl fmt::Debug for UrlPattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Written::Glob(glob) => write!(f, "{glob:?}"),
            Written::Regex(regex) => write!(f, "/{regex}/"),
            Written::Predicate(_, site) => write!(f, "the predicate at {site}"),
        }
    }
}

impl From<&Self> for UrlPattern {
    fn from(pattern: &Self) -> Self {
        pattern.clone()
    }
}

impl UrlPattern {
    /// The URLs for which `predicate` holds. It may be called several times for one URL, and must
    /// return at once, since the browser's events wait for it. If it panics, the test fails.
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
        Self(Written::Predicate(Arc::new(predicate), Location::caller()))
    }

    /// What tells this pattern from others, so that `unroute` can name it.
    pub(super) fn identity(&self) -> String {
        match &self.0 {
            Written::Predicate(predicate, _) => {
                format!("{:p}", Arc::as_ptr(predicate).cast::<()>())
            }
            _ => format!("{self:?}"),
        }
    }

    /// Fails with a reason for the user.
    pub(super) fn compile(&self, scope: &StepScope) -> Result<UrlMatcher, String> {
        let regex = self.regex(scope.base_url().as_ref())?;
        let Written::Predicate(predicate, site) = self.0.clone() else {
            return Ok(UrlMatcher { regex, predicate: None });
        };
        let test_state = Arc::downgrade(&scope.test);
        let guarded: UrlPredicate = Arc::new(move |url| {
            let holds = || Url::parse(url).is_ok_and(|url| predicate(&url));
            catch_unwind(AssertUnwindSafe(holds)).unwrap_or_else(|_| {
                let fault = format!("the URL predicate at {site} panicked on {url}");
                test_state.upgrade().inspect(|test_state| test_state.add_fault(fault));
                false
            })
        });
        Ok(UrlMatcher { regex, predicate: Some(guarded) })
    }

    /// A regex for every URL that may match.
    pub(crate) fn regex(&self, base: Option<&Url>) -> Result<Regex, String> {
        match &self.0 {
            Written::Glob(glob) => glob::to_regex(glob, base),
            Written::Regex(regex) => Ok(regex.0.clone()),
            Written::Predicate(..) => glob::to_regex("**", base),
        }
    }
}
