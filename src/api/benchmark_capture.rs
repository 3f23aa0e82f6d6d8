//! A hook through which the healing benchmark gets a capture: a copy of a page's document.

use std::sync::Arc;

use super::{Locator, Step};
use crate::dom::Capture;
use crate::driver::{self, CaptureExtent};
use crate::operation::StepKind;

/// Copies the document that `locator` looks in, with what it matches. For the benchmarks.
#[track_caller]
pub fn capture(locator: &Locator, is_around_match: bool) -> Step<Capture> {
    let extent = if is_around_match { CaptureExtent::AroundMatch } else { CaptureExtent::Whole };
    locator.step_builder("capture", StepKind::Count).step_with(extent, |attempt, extent| {
        Box::pin(async move {
            Ok(Arc::unwrap_or_clone(
                driver::element::capture_document(
                    attempt.scope.page()?,
                    attempt.target,
                    0,
                    *extent,
                )
                .await?
                .capture,
            ))
        })
    })
}
