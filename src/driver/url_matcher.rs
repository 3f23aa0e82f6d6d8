//! Which URLs a route or a wait is for.

use std::sync::Arc;

use regex::Regex;

/// A test of the user's own. It runs on the connection's thread, and must not panic.
pub(crate) type UrlPredicate = Arc<dyn Fn(&str) -> bool + Send + Sync>;

#[derive(Clone)]
pub(crate) struct UrlMatcher {
    /// It matches every URL that is meant, and with a `predicate`, others too.
    pub regex: Regex,
    pub predicate: Option<UrlPredicate>,
}

impl UrlMatcher {
    pub fn is_match(&self, url: &str) -> bool {
        self.regex.is_match(url) && self.predicate.as_ref().is_none_or(|holds| holds(url))
    }
}
