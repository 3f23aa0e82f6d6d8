//! Reads the outline of a page or an element: its accessibility tree as a list of indented lines,
//! which snapshots and `to_match_aria_snapshot` compare. Each document reports its own lines, and
//! this file nests the lines of frames into those of their parents.
//!
//! A target is a locator together with the options of the action or assertion that uses it.

use super::locate::{context_in_frame, resolve};
use super::target::Target;
use crate::driver::{Attempt, BrowserPage, Obstacle};
use crate::injected::calls::outline::{self, OutlineLine, OutlineOptions};
use crate::injected::calls::{ElementQuery, ScriptContext};

/// Returns the outline of the target, or with `None` of the whole page. Each of `masks` is a
/// locator with a text that replaces the content of the locator's matches.
pub(crate) async fn outline(
    page: &BrowserPage,
    target: Option<&Target>,
    masks: &[(Target, String)],
) -> Attempt<Vec<OutlineLine>> {
    let mut resolved_masks = Vec::new();
    for (mask, text) in masks {
        match resolve(page, mask).await {
            Ok(resolved) => resolved_masks.push((resolved.element, text.as_str())),
            // A mask in a frame that is missing has nothing to hide.
            Err(Obstacle::Missing { .. }) => {}
            Err(other) => return Err(other),
        }
    }
    OutlineReader { page, masks: &resolved_masks, is_for_template: false }.read(target).await
}

/// Like `outline`, but without masks, and with every property that an expected ARIA snapshot (a
/// template) can ask about.
pub(crate) async fn outline_for_template(
    page: &BrowserPage,
    target: Option<&Target>,
) -> Attempt<Vec<OutlineLine>> {
    OutlineReader { page, masks: &[], is_for_template: true }.read(target).await
}

/// Returns the accessibility tree as Playwright records it, which leaves out the content of frames.
pub(crate) async fn aria_tree(
    page: &BrowserPage,
    target: Option<&Target>,
) -> Attempt<Vec<OutlineLine>> {
    let call = match target {
        Some(target) => outline::aria_tree_of_element(&resolve(page, target).await?.element),
        None => outline::aria_tree_of_document(&page.main_context()?),
    };
    Ok(call.await?)
}

/// Reads one outline, with the same options in every document.
struct OutlineReader<'a> {
    page: &'a BrowserPage,
    masks: &'a [(ElementQuery, &'a str)],
    is_for_template: bool,
}

impl OutlineReader<'_> {
    fn options_for(&self, document: &ScriptContext) -> OutlineOptions<'_> {
        let in_document = self.masks.iter().filter(|(mask, _)| mask.context.id() == document.id());
        let masks = in_document.map(|(mask, text)| (&mask.query, *text)).collect();
        OutlineOptions { masks, is_for_template: self.is_for_template }
    }

    async fn read(&self, target: Option<&Target>) -> Attempt<Vec<OutlineLine>> {
        let Some(target) = target else {
            return self.read_document(&self.page.main_context()?).await;
        };
        let element = resolve(self.page, target).await?.element;
        let lines = outline::of_element(&element, &self.options_for(&element.context)).await?;
        self.insert_frames(&element.context, lines).await
    }

    async fn read_document(&self, document: &ScriptContext) -> Attempt<Vec<OutlineLine>> {
        let lines = outline::of_document(document, &self.options_for(document)).await?;
        self.insert_frames(document, lines).await
    }

    /// Returns the lines of `document`, with the outline of each frame inserted after that frame's
    /// line.
    async fn insert_frames(
        &self,
        document: &ScriptContext,
        lines: Vec<OutlineLine>,
    ) -> Attempt<Vec<OutlineLine>> {
        let mut all = Vec::new();
        for line in lines {
            let indent = line.depth + 1;
            let frame_index = line.frame;
            all.push(line);
            let Some(index) = frame_index else { continue };
            let frame = outline::frame_element(document, index).await?;
            // A frame without a document adds no lines. An example is an `<iframe loading="lazy">`
            // that is still out of sight.
            let Ok(inner) = context_in_frame(self.page, &frame).await else { continue };
            for line in Box::pin(self.read_document(&inner)).await? {
                all.push(OutlineLine { depth: line.depth + indent, ..line });
            }
        }
        Ok(all)
    }
}
