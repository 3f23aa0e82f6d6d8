//! Turns a glob for URLs, such as `**/api/*`, into a regex.

use regex::Regex;
use url::Url;

/// Returns a regex for the whole URLs that `glob` matches. A glob that starts with neither a scheme
/// nor `*` is relative to `base`. If there is no `base`, such a glob must start with `/`, and
/// matches that path on any host. The error is a message for the user.
pub(super) fn to_regex(glob: &str, base: Option<&Url>) -> Result<Regex, String> {
    // `start` is a regex for the beginning of the URL, and `rest` is the glob for what follows.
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
            // Write the glob as the browser writes URLs: with the scheme and the host in lower
            // case, and with a `/` after the host. A host that ends in `*` gets no `/`.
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

/// Translates a glob's wildcards into regex syntax. Returns `None` if its braces do not pair up.
fn translate(glob: &str) -> Option<String> {
    let mut pattern = String::new();
    let mut depth = 0usize;
    let mut letters = glob.chars().peekable();
    while let Some(letter) = letters.next() {
        match letter {
            '*' => {
                let is_double = letters.next_if_eq(&'*').is_some();
                if !is_double {
                    pattern.push_str("[^/]*");
                } else if letters.next_if_eq(&'/').is_some() {
                    // `**/` may stand for no folder at all.
                    pattern.push_str("(?:.*/)?");
                } else {
                    pattern.push_str(".*");
                }
            }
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

/// Returns a regex for one character. A character that the browser may percent-encode in URLs, such
/// as a space, a quote or `é`, also matches its encoded form, so that a glob can have the plain
/// character.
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
            let regex = to_regex(glob, Some(&base)).unwrap();
            assert_eq!(regex.is_match(url), expected, "{glob} on {url}");
        }
    }

    #[test]
    fn a_glob_that_can_match_nothing_is_refused() {
        for glob in ["**/{a,b", "**/a}", "api/items"] {
            assert!(to_regex(glob, None).is_err(), "{glob}");
        }
    }
}
