//! Recognises the selector of a replaced locator call in other string literals, so that a review
//! can point out the places that still use it.

use mendwright::__private::Site;

use crate::source::{SourceFile, StringLiteral};

/// A string by which a replaced call found its element, such as a CSS selector or a label.
pub struct StaleSelector {
    pub text: String,
    /// The method that the string was passed to, such as `locator` or `get_by_text`.
    method: String,
}

impl StaleSelector {
    /// Returns the strings in the `old` calls that the `new` calls no longer have. A string within
    /// `filter(…)` is left out: it is the test's own data, not a selector.
    pub fn all_in(old: &[(String, Site)], new: &str) -> Vec<Self> {
        let literals = |calls: &str| SourceFile::new(format!("page.{calls}")).string_literals();
        let still_used = literals(new);
        let selector = |literal: StringLiteral| {
            let is_stale = !literal.value.trim().is_empty()
                && literal.methods.iter().all(|(method, _)| method != "filter")
                && still_used.iter().all(|other| other.value != literal.value);
            let method = literal.method().filter(|_| is_stale)?.to_owned();
            Some(Self { text: literal.value, method })
        };
        old.iter().flat_map(|(call, _)| literals(call)).filter_map(selector).collect()
    }

    /// Returns whether `literal` uses this selector. A selector with an id, a class or an attribute
    /// is found within any string. A tag name or a label is also an ordinary word, so it counts
    /// only if it is passed to the same method, or is a whole string that no method takes.
    pub fn is_in(&self, literal: &StringLiteral) -> bool {
        let (text, value) = (self.text.as_str(), literal.value.as_str());
        let is_same_method = literal.method() == Some(&self.method);
        let is_whole = value == text && (is_same_method || literal.method().is_none());
        if self.method.ends_with("locator") {
            is_whole || (is_same_method || text.contains(['#', '.', '['])) && has_token(value, text)
        } else if self.method == "get_by_test_id" {
            is_whole || value.replace(['"', '\''], "").contains(&format!("={text}]"))
        } else {
            is_whole
        }
    }
}

/// Returns whether `selector` occurs in `text`, other than as a part of a longer CSS name.
fn has_token(text: &str, selector: &str) -> bool {
    let is_in_name =
        |character: char| character.is_alphanumeric() || matches!(character, '-' | '_' | '\\');
    text.match_indices(selector).any(|(at, _)| {
        let (before, after) = (&text[..at], &text[at + selector.len()..]);
        let starts_earlier = selector.starts_with(is_in_name)
            && (before.ends_with(is_in_name) || before.ends_with(['#', '.']));
        let ends_later = selector.ends_with(is_in_name) && after.starts_with(is_in_name);
        !starts_earlier && !ends_later
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_selector_matches_as_a_whole_token_and_a_plain_word_only_where_used_as_a_selector() {
        let (id, tag) = (r##"locator("#banner")"##, r#"locator("li")"#);
        let (text, test_id) = (r#"get_by_text("Save").exact()"#, r#"get_by_test_id("bar")"#);
        for (call, source, expected) in [
            (id, r##"p.locator("div#banner > b")"##, true),
            (id, r##"format!("#banner-2, #banner:{state}")"##, true),
            (id, r##"p.evaluate("document.querySelector('#banner')")"##, true),
            (id, r##"p.locator("#banner-2, #banner_b, #banners")"##, false),
            (id, "/// Shows #banner\n// \"#banner\"\nfn f() {}", false),
            (tag, r#"p.locator("ul > li")"#, true),
            (tag, r#"p.locator(".li, link"); p.fill("li"); panic!("no li here")"#, false),
            (text, r#"const SAVE: &str = "Save";"#, true),
            (text, r#"e.to_have_text("Save"); p.get_by_text("Save all")"#, false),
            (test_id, r#"p.locator("[data-testid='bar'] b")"#, true),
            (r#"filter("Tea")"#, r#"p.filter("Tea")"#, false),
        ] {
            let site = Site { file: String::new(), line: 1, column: 1 };
            let selectors = StaleSelector::all_in(&[(call.to_owned(), site)], "first()");
            let literals = SourceFile::new(source.to_owned()).string_literals();
            let is_found =
                literals.iter().any(|literal| selectors.iter().any(|stale| stale.is_in(literal)));
            assert_eq!(is_found, expected, "{call} in {source}");
        }
    }
}
