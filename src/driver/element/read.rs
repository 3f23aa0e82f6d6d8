//! Reads elements without changing the page.
//!
//! `texts`, `class_lists`, `count`, `is_attached` and `is_hidden_or_absent` check that the document
//! has really loaded before they answer that there is nothing. Otherwise a blank page or an error
//! page would pass a check such as `to_be_hidden`.
//!
//! The page scripts are Mendwright's own JavaScript, which runs in every document. A step is one
//! awaited call of a test, and a target is a step's locator together with the step's options. An
//! obstacle is the error of one attempt, after which the step may wait and try again.

use serde::de::DeserializeOwned;

use super::locate::{ResolvedLocator, resolve};
use super::target::Target;
use crate::driver::page::document::require_loaded;
use crate::driver::{Attempt, BrowserPage, Obstacle};
use crate::injected::calls::CallError;
use crate::injected::calls::read::{self, BoxBounds, FieldValue, Visibility};

/// Returns the element's text, including hidden parts.
pub(crate) async fn text(page: &BrowserPage, target: &Target) -> Attempt<String> {
    Ok(read::text(&resolve(page, target).await?.element).await?)
}

/// Returns the value of a form field.
pub(crate) async fn value(page: &BrowserPage, target: &Target) -> Attempt<FieldValue> {
    Ok(read::value(&resolve(page, target).await?.element).await?)
}

pub(crate) async fn is_checked(page: &BrowserPage, target: &Target) -> Attempt<bool> {
    Ok(read::is_checked(&resolve(page, target).await?.element).await?)
}

/// Returns one of the properties that the page scripts can compute, such as `enabled`. For the
/// properties `attribute` and `css`, `name` says which attribute or style to read.
pub(crate) async fn property<T: DeserializeOwned>(
    page: &BrowserPage,
    target: &Target,
    property: &str,
    name: &str,
) -> Attempt<T> {
    Ok(read::property(&resolve(page, target).await?.element, property, name).await?)
}

/// Returns the text of every match: only what is drawn if `is_as_drawn`, or else hidden parts too.
pub(crate) async fn texts(
    page: &BrowserPage,
    target: &Target,
    is_as_drawn: bool,
) -> Attempt<Vec<String>> {
    let elements = resolve(page, target).await?.element;
    let texts = read::texts(&elements, is_as_drawn).await?;
    require_loaded(page, &elements.context).await?;
    Ok(texts)
}

/// Returns the `class` attribute of every match.
pub(crate) async fn class_lists(page: &BrowserPage, target: &Target) -> Attempt<Vec<String>> {
    let elements = resolve(page, target).await?.element;
    let lists = read::class_lists(&elements).await?;
    require_loaded(page, &elements.context).await?;
    Ok(lists)
}

pub(crate) async fn count(page: &BrowserPage, target: &Target) -> Attempt<usize> {
    let elements = resolve(page, target).await?.element;
    let count = read::count(&elements).await?;
    if count == 0 {
        require_loaded(page, &elements.context).await?;
    }
    Ok(count)
}

/// Returns whether the element is in its document. A missing element gives false, and is no
/// obstacle. A missing frame around the element is still an obstacle.
pub(crate) async fn is_attached(page: &BrowserPage, target: &Target) -> Attempt<bool> {
    let element = resolve(page, target).await?.element;
    match read::is_visible(&element, Visibility::OwnBox).await {
        Ok(_) => Ok(true),
        Err(CallError::Missing { .. }) => {
            require_loaded(page, &element.context).await?;
            Ok(false)
        }
        Err(other) => Err(other.into()),
    }
}

/// Returns whether the element, and every frame around it, is visible. A missing element is an
/// obstacle.
pub(crate) async fn is_visible(
    page: &BrowserPage,
    target: &Target,
    visibility: Visibility,
) -> Attempt<bool> {
    let resolved = resolve(page, target).await?;
    Ok(read::is_visible(&resolved.element, visibility).await?
        && resolved.are_frames_visible().await?)
}

/// Returns the opposite of [`is_visible`], except that a missing element gives true.
pub(crate) async fn is_hidden_or_absent(
    page: &BrowserPage,
    target: &Target,
    visibility: Visibility,
) -> Attempt<bool> {
    let resolved = resolve(page, target).await?;
    let is_hidden = match read::is_visible(&resolved.element, visibility).await {
        Ok(is_visible) => !is_visible || !resolved.are_frames_visible().await?,
        Err(CallError::Missing { .. }) => true,
        Err(other) => return Err(other.into()),
    };
    require_loaded(page, &resolved.element.context).await?;
    Ok(is_hidden)
}

/// Returns true if the element's own box is not visible but some of its content is. Whether the
/// element counts as visible then depends on the kind of [`Visibility`] that is asked for, which a
/// failure message should explain. Returns false if the element cannot be read.
pub(crate) async fn has_only_overflowing_content(page: &BrowserPage, target: &Target) -> bool {
    matches!(property(page, target, "hasOnlySpilledContent", "").await, Ok(true))
}

/// Returns the element's box in the page's viewport, or `None` if a style hides the element.
pub(crate) async fn bounding_box(
    page: &BrowserPage,
    target: &Target,
) -> Attempt<Option<BoxBounds>> {
    let resolved = resolve(page, target).await?;
    let boxes = read::own_box(&resolved.element).await?;
    Ok(to_page_viewport(&resolved, boxes).await?.pop())
}

/// Returns the boxes of all visible matches, in the coordinates of the page's viewport. Returns no
/// boxes if the locator looks inside a frame that is missing.
pub(in crate::driver) async fn boxes(
    page: &BrowserPage,
    target: &Target,
) -> Attempt<Vec<BoxBounds>> {
    let resolved = match resolve(page, target).await {
        Err(Obstacle::Missing { .. }) => return Ok(Vec::new()),
        resolved => resolved?,
    };
    let boxes = read::boxes(&resolved.element).await?;
    to_page_viewport(&resolved, boxes).await
}

/// Converts boxes in the element's document to the coordinates of the main frame.
async fn to_page_viewport(
    resolved: &ResolvedLocator,
    mut boxes: Vec<BoxBounds>,
) -> Attempt<Vec<BoxBounds>> {
    for frame in resolved.frames.iter().rev() {
        boxes = read::boxes_outside(frame, &boxes).await?;
    }
    Ok(boxes)
}
