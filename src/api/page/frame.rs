//! [`Frame`], one frame of a page, and the steps that find frames. Also [`BindingSource`], which
//! says which frame has called an exposed function.

use std::fmt;
use std::sync::Arc;

use futures_util::future::BoxFuture;
use serde::de::DeserializeOwned;

use crate::api::evaluate::ScriptSubject;
use crate::api::locator::finders::finders;
use crate::api::step::builder::StepBuilder;
use crate::api::{Evaluate, Locator, Page, Step, UrlPattern};
use crate::driver::element::ListedFrame;
use crate::driver::{self, Attempt, ExposedCall, Obstacle, Target};
use crate::error::ErrorKind;
use crate::operation::StepKind;
use crate::session::StepScope;

/// One frame of a page, at any depth. It stays the same frame when it navigates, and is gone once
/// its `<iframe>` is removed. To follow an `<iframe>` that the page draws anew, use
/// [`frame_locator`](Page::frame_locator).
///
/// ```no_run
/// # use mendwright::prelude::*;
/// # async fn example(page: Page) -> Result {
/// let checkout = page.frame_by_url("https://pay.example.com/**").await?;
/// checkout.get_by_label("Card").fill("4242").await?;
/// let total: u32 = checkout.evaluate("window.total").await?;
/// # Ok(()) }
/// ```
#[derive(Clone)]
pub struct Frame {
    /// The locator that leads into the frame's document.
    root: Locator,
    /// The browser's id of the frame.
    id: String,
    name: String,
}

finders!(Frame);

impl Frame {
    /// `written` is how messages show the way to the frame, such as `frame("pay")`.
    fn new(page: &Page, listed: ListedFrame, written: &str) -> Self {
        let mut root = page.root_locator();
        for (index, pin) in listed.pins.iter().enumerate() {
            let is_last = index + 1 == listed.pins.len();
            root = root.enter_pinned_frame(*pin, if is_last { written } else { "" });
        }
        Self { root, id: listed.id, name: listed.name }
    }

    /// Returns the `name` attribute of the frame's element or, if it has none, the `id`. The main
    /// frame's name is empty.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Returns the page that the frame is in.
    pub fn page(&self) -> Page {
        self.root.page()
    }

    /// Reads the URL of the frame's document, once the page has settled.
    #[track_caller]
    pub fn url(&self) -> Step<String> {
        self.reading_step("frame.url", |page, frame| {
            Box::pin(driver::element::frame_url(page, frame))
        })
    }

    /// Like [`Page::title`], for the frame's document.
    #[track_caller]
    pub fn title(&self) -> Step<String> {
        self.reading_step("frame.title", |page, frame| {
            Box::pin(driver::element::frame_title(page, frame))
        })
    }

    /// Like [`Page::content`], for the frame's document.
    #[track_caller]
    pub fn content(&self) -> Step<String> {
        self.reading_step("frame.content", |page, frame| {
            Box::pin(driver::element::frame_content(page, frame))
        })
    }

    /// Builds a step that reads a text from the frame's document.
    #[track_caller]
    fn reading_step(&self, name: &'static str, read: ReadFromFrame) -> Step<String> {
        let builder = self.page().step_builder(name, StepKind::Wait).settling_outside_handlers();
        builder.step_with((self.target(), read), |attempt, (frame, read)| {
            Box::pin(async move { read(attempt.scope.page()?, frame).await })
        })
    }

    /// Gives the frame that this one is in, or `None` for the main frame.
    #[track_caller]
    pub fn parent_frame(&self) -> Step<Option<Self>> {
        self.page().step_builder("frame.parent_frame", StepKind::Wait).step_with(
            self.clone(),
            |_, frame| {
                Box::pin(async move {
                    Ok(frame.related_frames("parent_frame()", is_child_of).await?.pop())
                })
            },
        )
    }

    /// Gives the frames that are directly in this one, once the page has settled.
    #[track_caller]
    pub fn child_frames(&self) -> Step<Vec<Self>> {
        self.page().step_builder("frame.child_frames", StepKind::Count).step_with(
            self.clone(),
            |_, frame| {
                Box::pin(
                    frame.related_frames("child_frames()", |own, other| is_child_of(other, own)),
                )
            },
        )
    }

    /// Returns the frames for which `is_related` holds. It is given the pins that lead to this
    /// frame, and those that lead to the other.
    async fn related_frames(
        &self,
        written: &str,
        is_related: fn(&[u64], &[u64]) -> bool,
    ) -> Attempt<Vec<Self>> {
        let page = self.page();
        let all = driver::element::list_frames(page.browser_page()).await?;
        let gone = || Obstacle::Fatal(ErrorKind::NotFound, "the frame has gone".to_owned());
        let own = all.iter().find(|frame| frame.id == self.id).ok_or_else(gone)?.pins.clone();
        let related = all.into_iter().filter(|other| is_related(&own, &other.pins));
        Ok(related.map(|frame| Self::new(&page, frame, written)).collect())
    }

    /// Like [`Page::evaluate`], in the frame's document.
    #[track_caller]
    pub fn evaluate<T: DeserializeOwned + Send + 'static>(
        &self,
        script: impl AsRef<str>,
    ) -> Evaluate<T> {
        let subject = ScriptSubject::Frame(Box::new(self.target()));
        Evaluate::new(&self.root.scope, subject, None, script.as_ref())
    }

    fn target(&self) -> Target {
        Target { selector: self.root.definition.selector.clone(), ..Target::default() }
    }

    fn root_locator(&self) -> &Locator {
        &self.root
    }
}

type ReadFromFrame =
    for<'a> fn(&'a driver::BrowserPage, &'a Target) -> BoxFuture<'a, Attempt<String>>;

/// Whether one frame is directly inside another. Each frame is given as its pins: the numbers of
/// the `<iframe>` elements from the main document down to that frame.
fn is_child_of(child: &[u64], parent: &[u64]) -> bool {
    child.split_last().is_some_and(|(_, ancestors)| ancestors == parent)
}

impl fmt::Debug for Frame {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Frame({:?} in {:?})", self.name, self.page())
    }
}

/// Builds the step for `page.frames()`.
#[track_caller]
pub(super) fn all(page: &Page) -> Step<Vec<Frame>> {
    page.step_builder("frames", StepKind::Count).step_with(page.clone(), |attempt, page| {
        Box::pin(async move {
            let listed = driver::element::list_frames(attempt.scope.page()?).await?.into_iter();
            let frame = |(index, listed)| Frame::new(page, listed, &format!("frames()[{index}]"));
            Ok(listed.enumerate().map(frame).collect())
        })
    })
}

#[track_caller]
pub(super) fn named(page: &Page, name: &str) -> Step<Frame> {
    let wanted = name.to_owned();
    let is_wanted = move |frame: &ListedFrame| frame.name == wanted && !frame.pins.is_empty();
    wait_for_one(page, format!("frame({name:?})"), Ok(Box::new(is_wanted)))
}

#[track_caller]
pub(super) fn at_url(page: &Page, url: UrlPattern) -> Step<Frame> {
    let is_wanted = url
        .compile(&page.scope)
        .map(|matcher| -> FrameCondition { Box::new(move |frame| matcher.is_match(&frame.url)) });
    wait_for_one(page, format!("frame_by_url({url:?})"), is_wanted)
}

type FrameCondition = Box<dyn Fn(&ListedFrame) -> bool + Send + Sync>;

/// Builds the step that waits until exactly one frame is wanted. `call` is that step as the test
/// wrote it. If `is_wanted` is an error, the step fails with that.
#[track_caller]
fn wait_for_one(
    page: &Page,
    call: String,
    is_wanted: Result<FrameCondition, String>,
) -> Step<Frame> {
    let mut builder = page.step_builder(&call, StepKind::Wait);
    builder.plan.waits_for_outcome = true;
    match is_wanted {
        Ok(is_wanted) => builder.step_with(
            (page.clone(), call, is_wanted),
            |attempt, (page, call, is_wanted)| {
                Box::pin(async move {
                    let all = driver::element::list_frames(attempt.scope.page()?).await?;
                    Ok(Frame::new(page, only_wanted(all, is_wanted)?, call))
                })
            },
        ),
        Err(mistake) => builder.invalid_step(mistake),
    }
}

fn only_wanted(all: Vec<ListedFrame>, is_wanted: &FrameCondition) -> Attempt<ListedFrame> {
    let describe = |frames: &[ListedFrame]| {
        Vec::from_iter(frames.iter().map(|frame| format!("{:?} at {}", frame.name, frame.url)))
    };
    let (mut wanted, others): (Vec<_>, Vec<_>) = all.into_iter().partition(is_wanted);
    match wanted.len() {
        0 => Err(Obstacle::Pending(format!(
            "there is no such frame, only {}",
            describe(&others).join(", ")
        ))),
        1 => Ok(wanted.remove(0)),
        count => Err(Obstacle::Many {
            reason: format!("{count} frames match"),
            matches: describe(&wanted),
        }),
    }
}

/// Builds the step that finds the frame with this id in any page of the builder's context.
pub(crate) fn with_id(builder: StepBuilder, id: String) -> Step<Frame> {
    let scope = Arc::clone(&builder.scope);
    builder.step_with((scope, id), |attempt, (scope, id)| {
        Box::pin(async move {
            let gone = || {
                Obstacle::Fatal(
                    ErrorKind::NotFound,
                    "it has no frame, or its frame has gone".to_owned(),
                )
            };
            let page =
                driver::element::page_with_frame(attempt.scope.context(), id).ok_or_else(gone)?;
            let listed = driver::element::find_frame(&page, id).await?;
            Ok(Frame::new(&Page::new(scope.page_scope(&page)), listed, "frame()"))
        })
    })
}

/// The page and the frame that have called a function of
/// [`expose_binding`](crate::Page::expose_binding).
#[derive(Clone, Debug)]
pub struct BindingSource {
    page: Page,
    frame_id: String,
    frame_url: String,
}

impl BindingSource {
    /// Returns `None` if the call's page has closed.
    pub(crate) fn of(context_scope: &StepScope, call: &ExposedCall) -> Option<Self> {
        let page = Page::new(context_scope.find_page_scope(&call.page_id())?);
        let (frame_id, frame_url) = call.frame().unwrap_or_default();
        Some(Self { page, frame_id, frame_url })
    }

    /// Returns the page. Its steps, other than `evaluate`, wait for the running call unless they
    /// have `.settle(false)`.
    pub fn page(&self) -> &Page {
        &self.page
    }

    /// Returns the URL that the frame had when it made the call.
    pub fn frame_url(&self) -> &str {
        &self.frame_url
    }

    /// Gives the frame.
    #[track_caller]
    pub fn frame(&self) -> Step<Frame> {
        with_id(StepBuilder::for_setup(&self.page.scope, "source.frame"), self.frame_id.clone())
    }
}
