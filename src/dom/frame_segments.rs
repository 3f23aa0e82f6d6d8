//! Builds and edits locators that lead into frames.
//!
//! Such a locator is divided into segments, one for each document on the way to the element. In
//! `frame_locator("#pay").get_by_text("OK")`, segment 0 finds the `<iframe>` and segment 1 finds
//! the text inside it. A [`Query::EnterFrame`] part separates two segments.

use std::panic::Location;

use super::selector_syntax::parse;
use super::{Query, Selector, SelectorPart, rust_literal};

impl Selector {
    /// Appends a call of `frame_locator(selector)`, so that later parts search inside that frame.
    /// `site` is where the user's code made the call.
    #[must_use]
    pub fn then_frame(self, selector: &str, site: Option<&'static Location<'static>>) -> Self {
        self.then(SelectorPart {
            site,
            ..SelectorPart::new("frame_locator", rust_literal(selector), parse(selector))
        })
        .then(SelectorPart {
            written: String::new(),
            site: None,
            query: Query::EnterFrame,
        })
    }

    /// Returns the locator from its start to the end of the segment `index`.
    #[must_use]
    pub fn up_to_segment(&self, index: usize) -> Self {
        let length: usize =
            self.segments().iter().take(index + 1).map(|parts| parts.len() + 1).sum();
        Self(self.0[..length - 1].to_vec())
    }

    /// Returns this locator with `replacement` in place of the segment `index`.
    #[must_use]
    pub fn with_segment(&self, index: usize, replacement: &Self) -> Self {
        let mut result = Self::default();
        let mut separators = self.0.iter().filter(|part| matches!(part.query, Query::EnterFrame));
        for (at, segment) in self.segments().into_iter().enumerate() {
            let separator = separators.next();
            if at != index {
                result.0.extend_from_slice(segment);
                if let Some(separator) = separator {
                    result.0.push(separator.clone());
                }
                continue;
            }
            match (separator, replacement.parts()) {
                // The last segment leads into no frame.
                (None, parts) => result.0.extend_from_slice(parts),
                // The separator is a written call, `content_frame()`, which can follow any locator
                // and so is kept.
                (Some(separator), parts) if !separator.written.is_empty() => {
                    result.0.extend_from_slice(parts);
                    result.0.push(separator.clone());
                }
                // Otherwise the replaced segment ended in `frame_locator(…)`, and the new segment
                // needs such a call too.
                (Some(_), [SelectorPart { query: Query::Css(css), .. }]) => {
                    result = result.then_frame(&css.source, None);
                }
                (Some(_), parts) => {
                    result.0.extend_from_slice(parts);
                    result = result.then_frame(":scope", None);
                }
            }
        }
        result
    }

    /// If this locator starts with the same path through frames as `outer`, and goes on after that
    /// path, returns it without the path. The result can be used inside the document that holds the
    /// elements of `outer`. Otherwise returns the locator unchanged.
    #[must_use]
    pub fn within_frames_of(&self, outer: &Self) -> Self {
        let last_separator =
            outer.0.iter().rposition(|part| matches!(part.query, Query::EnterFrame));
        let path = &outer.0[..last_separator.map_or(0, |at| at + 1)];
        let is_shared = path.len() < self.0.len()
            && path.iter().zip(&self.0).all(|(a, b)| a.written == b.written);
        Self(self.0[if is_shared { path.len() } else { 0 }..].to_vec())
    }
}
