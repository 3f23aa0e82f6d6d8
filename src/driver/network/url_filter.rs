//! Turns the URL regex of a `page.route(…)` into the wildcard patterns that say which requests the
//! browser should pause, so that the route's handler can answer them. The patterns should match as
//! few other requests as possible, since the browser takes seconds to report a large upload that it
//! has paused.

use regex::Regex;
use regex_syntax::hir::{Hir, HirKind};

/// The limit on the number of patterns for one regex. A part of the regex whose alternatives would
/// lead to more patterns is replaced by `*`.
const MOST_ALTERNATIVES: usize = 16;

/// Returns patterns in which `*` stands for any text. Each URL
/// that `regex` matches is matched by at least one of the patterns.
pub(in crate::driver) fn fetch_patterns(regex: &Regex) -> Vec<String> {
    let hir = regex_syntax::parse(regex.as_str()).expect("the pattern has been compiled before");
    wildcards_for(&hir).iter().map(|pattern| format!("*{pattern}*")).collect()
}

/// Returns whether the browser would pause a request for `url`, given a pattern from
/// [`fetch_patterns`].
pub(super) fn matches(pattern: &str, url: &str) -> bool {
    let after = |rest, piece: &str| Some(str::split_once(rest, piece)?.1);
    pattern.split('*').try_fold(url, after).is_some()
}

fn wildcards_for(hir: &Hir) -> Vec<String> {
    let anything = || vec!["*".to_owned()];
    let patterns = match hir.kind() {
        HirKind::Empty | HirKind::Look(_) => vec![String::new()],
        // `?` and `\` are special characters in the browser's patterns, so `*` replaces them.
        HirKind::Literal(text) => vec![String::from_utf8_lossy(&text.0).replace(['?', '\\'], "*")],
        HirKind::Class(_) | HirKind::Repetition(_) => anything(),
        HirKind::Capture(group) => wildcards_for(&group.sub),
        HirKind::Alternation(choices) => {
            let mut patterns = Vec::new();
            for choice in choices {
                patterns.extend(wildcards_for(choice));
            }
            patterns
        }
        HirKind::Concat(pieces) => {
            let mut starts = vec![String::new()];
            for piece in pieces {
                let mut ends = wildcards_for(piece);
                if ends.len() * starts.len() > MOST_ALTERNATIVES {
                    ends = anything();
                }
                let mut joined = Vec::new();
                for start in &starts {
                    for end in &ends {
                        joined.push(format!("{start}{end}"));
                    }
                }
                starts = joined;
            }
            starts
        }
    };
    if patterns.len() <= MOST_ALTERNATIVES { patterns } else { anything() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_patterns_match_what_the_regex_does_and_little_else() {
        for (regex, url, expected) in [
            (r"^(?:.*/)?api/items\?page=[^/]*$", "http://a.test/api/items?page=2", true),
            (r"^(?:.*/)?api/items$", "http://a.test/upload", false),
            (r"^(?:.*/)?[^/]*\.(?:png|jpg)$", "http://a.test/a.jpg", true),
            (r"^(?:.*/)?[^/]*\.(?:png|jpg)$", "http://a.test/upload", false),
            (r"(?i)/API/", "http://a.test/api/", true),
            (r"", "http://a.test/", true),
        ] {
            let patterns = fetch_patterns(&Regex::new(regex).unwrap());
            assert_eq!(
                patterns.iter().any(|pattern| matches(pattern, url)),
                expected,
                "{patterns:?} on {url}"
            );
        }
    }
}
