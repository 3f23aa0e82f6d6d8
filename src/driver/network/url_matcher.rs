//! Decides which URLs a route, or a wait for a request, applies to. A route is a handler that a
//! test sets for some requests, for example to mock their responses.

use std::sync::Arc;

use regex::Regex;

/// A condition on URLs that the user has written. The function runs on the thread that reads the
/// browser's events, and must not panic.
pub(crate) type UrlPredicate = Arc<dyn Fn(&str) -> bool + Send + Sync>;

#[derive(Clone)]
pub(crate) struct UrlMatcher {
    /// Matches every URL that is meant. If there is a `predicate`, the regex may match other URLs
    /// too.
    pub regex: Regex,
    pub predicate: Option<UrlPredicate>,
}

impl UrlMatcher {
    pub fn is_match(&self, url: &str) -> bool {
        self.regex.is_match(url) && self.predicate.as_ref().is_none_or(|holds| holds(url))
    }
}
