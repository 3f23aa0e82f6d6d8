//! Patterns for URLs.

use std::fmt;
use std::panic::{AssertUnwindSafe, Location, catch_unwind};
use std::sync::Arc;

use regex::Regex;
use url::Url;

use crate::driver::{UrlMatcher, UrlPredicate};
use crate::ladder::Scene;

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
    pub(super) fn compile(&self, scene: &Scene) -> Result<UrlMatcher, String> {
        let regex = self.regex(scene.venue.base_url().as_ref())?;
        let Written::Predicate(predicate, site) = self.0.clone() else {
            return Ok(UrlMatcher { regex, predicate: None });
        };
        let stage = Arc::downgrade(&scene.venue.stage);
        let guarded: UrlPredicate = Arc::new(move |url| {
            let holds = || Url::parse(url).is_ok_and(|url| predicate(&url));
            catch_unwind(AssertUnwindSafe(holds)).unwrap_or_else(|_| {
                let fault = format!("the URL predicate at {site} panicked on {url}");
                stage.upgrade().inspect(|stage| stage.fault(fault));
                false
            })
        });
        Ok(UrlMatcher { regex, predicate: Some(guarded) })
    }

    /// A regex for every URL that may match.
    pub(crate) fn regex(&self, base: Option<&Url>) -> Result<Regex, String> {
        let glob = match &self.0 {
            Written::Predicate(..) => "**",
            Written::Regex(regex) => return Ok(regex.0.clone()),
            Written::Glob(glob) => glob,
        };
        let (start, rest) = match (glob.split_once("://"), base) {
            _ if glob.starts_with('*')
                || ["about:", "data:", "blob:"].iter().any(|s| glob.starts_with(s)) =>
            {
                (String::new(), glob.to_owned())
            }
            (Some((scheme, rest)), _) if !scheme.contains(['/', '?']) => {
                let (host, path) = rest.split_at(rest.find(['/', '?']).unwrap_or(rest.len()));
                let usual_port = if scheme.eq_ignore_ascii_case("https") { ":443" } else { ":80" };
                let host = host.strip_suffix(usual_port).unwrap_or(host);
                // As the browser writes it: in lower case, and with a path.
                let slash = if path.starts_with('/') || host.ends_with('*') { "" } else { "/" };
                (String::new(), format!("{scheme}://{host}").to_lowercase() + slash + path)
            }
            (_, Some(base)) => {
                let folder = base
                    .join(if glob.starts_with('/') { "/" } else { "." })
                    .map_err(|error| error.to_string())?;
                let rest = glob.strip_prefix("./").or(glob.strip_prefix('/')).unwrap_or(glob);
                (regex::escape(folder.as_str()), rest.to_owned())
            }
            (_, None) if glob.starts_with('/') => ("[^/]+//[^/]*".to_owned(), glob.to_owned()),
            (_, None) => {
                return Err(format!(
                    "{glob:?} is relative, and no base URL is set; did you mean \"**/{glob}\"?"
                ));
            }
        };
        let pattern =
            translate(&rest).ok_or_else(|| format!("the braces in {glob:?} do not pair up"))?;
        Regex::new(&format!("^{start}{pattern}$")).map_err(|_| format!("{glob:?} is too long"))
    }
}

fn translate(glob: &str) -> Option<String> {
    let (mut pattern, mut depth) = (String::new(), 0usize);
    let mut letters = glob.chars().peekable();
    while let Some(letter) = letters.next() {
        match letter {
            '*' if letters.next_if_eq(&'*').is_none() => pattern.push_str("[^/]*"),
            // Between two slashes it may stand for no folder at all.
            '*' if letters.next_if_eq(&'/').is_some() => pattern.push_str("(?:.*/)?"),
            '*' => pattern.push_str(".*"),
            '{' => {
                depth += 1;
                pattern.push_str("(?:");
            }
            ',' if depth > 0 => pattern.push('|'),
            '}' => {
                depth = depth.checked_sub(1)?;
                pattern.push(')');
            }
            '\\' => pattern.push_str(&literal(letters.next().unwrap_or('\\'))),
            _ => pattern.push_str(&literal(letter)),
        }
    }
    (depth == 0).then_some(pattern)
}

/// The browser escapes a space or an accent in a URL, where a person does not.
fn literal(letter: char) -> String {
    let plain = regex::escape(&letter.to_string());
    if letter.is_ascii_graphic() && !"\"<>`{}'".contains(letter) {
        return plain;
    }
    let escaped: String = letter.to_string().bytes().map(|byte| format!("%{byte:02X}")).collect();
    format!("(?:{plain}|{escaped})")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn globs_match_whole_urls() {
        let base = Url::parse("http://app.test/shop/").unwrap();
        for (glob, url, expected) in [
            ("**/api/items", "http://a.test/api/items", true),
            ("**/api/items", "http://a.test/api/items?page=2", false),
            ("**/api/items", "http://a.test/oldapi/items", false),
            ("**/api/items?page=*", "http://a.test/api/items?page=2", true),
            ("**/api/*", "http://a.test/api/items/3", false),
            ("**/api/**", "http://a.test/api/items/3", true),
            ("**/api/**/x", "http://a.test/api/x", true),
            ("**/*.{png,jpg}", "http://a.test/a/b.jpg", true),
            ("**/*.{png,jpg}", "http://a.test/a/bxjpg", false),
            ("/api/items", "http://app.test/api/items", true),
            ("/api/items", "http://other.test/api/items", false),
            ("cart", "http://app.test/shop/cart", true),
            ("/go?to=http://b.test", "http://app.test/go?to=http://b.test", true),
            ("HTTPS://A.test:443", "https://a.test/", true),
            ("**/café menu", "http://a.test/caf%C3%A9%20menu", true),
            (r"**/a\*", "http://a.test/ab", false),
        ] {
            let regex = UrlPattern::from(glob).regex(Some(&base)).unwrap();
            assert_eq!(regex.is_match(url), expected, "{glob} on {url}");
        }
    }

    #[test]
    fn a_glob_that_can_match_nothing_is_refused() {
        for glob in ["**/{a,b", "**/a}", "api/items"] {
            assert!(UrlPattern::from(glob).regex(None).is_err(), "{glob}");
        }
    }
}
