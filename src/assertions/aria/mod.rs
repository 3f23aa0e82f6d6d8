//! `to_match_aria_snapshot`, which compares a page's accessibility tree with a template: a part of
//! such a tree, written by hand or recorded by Playwright.

mod matching;
pub(crate) mod template;
mod yaml;

use self::template::Template;
use super::outline::{self, OutlineNormaliser};
use crate::driver::{self, Attempt, BrowserPage, OutlineLine, Target};
use crate::record::Record;
use crate::redact::MASK;

pub(super) struct TemplateMatch {
    pub fits: bool,
    /// The page's tree as text, for the failure message.
    pub tree: String,
}

/// Compares the tree of `element`, or with `None` of the whole page, with `template`.
///
/// A template may have been recorded by Playwright, or copied from an outline. An outline is
/// Mendwright's own form of the tree, which `assert_page_snapshot!` stores. It differs from
/// Playwright's form in details, so the template may fit either form.
pub(super) async fn match_template(
    template: &Template,
    page: &BrowserPage,
    element: Option<&Target>,
    record: &Record,
) -> Attempt<TemplateMatch> {
    let mut lines = driver::element::aria_tree(page, element).await?;
    let mut fits = matching::is_found_in(&template.root, &lines);
    if !fits {
        let outline = driver::element::outline_for_template(page, element).await?;
        fits = matching::is_found_in(&template.root, &outline);
        // The outline is returned as the tree if it fits, or if the template names an `iframe`,
        // since only an outline has the content of frames.
        if fits || template.root.with_descendants().iter().any(|node| node.role == "iframe") {
            lines = outline;
        }
    }
    Ok(TemplateMatch { fits, tree: write_tree(lines, record) })
}

/// Returns a tree as text, with its passwords and secrets masked.
pub(crate) fn write_tree(mut lines: Vec<OutlineLine>, record: &Record) -> String {
    for line in lines.iter_mut().filter(|line| line.is_password) {
        line.text = line.text.take().map(|_| MASK.to_owned());
    }
    let normaliser = OutlineNormaliser { record, origin: String::new(), redactions: &[] };
    outline::write(&lines, &normaliser).trim_end().to_owned()
}
