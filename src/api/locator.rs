//! Locators, and ways to narrow them.

use std::fmt;
use std::panic::Location;
use std::sync::Arc;

use super::find::finders;
use super::step::Draft;
use super::{Filter, Pattern};
use crate::dom::{Matcher, Part, Query, Selector};
use crate::ladder::{Intent, Scene, Subject};

/// A way to find elements, which is followed anew by every step that uses it.
///
/// A step that needs one element fails if several match.
///
/// ```no_run
/// # use mendwright::prelude::*;
/// # async fn example(page: Page) -> Result {
/// let order = page.get_by_role(Role::Row).filter("Order 1042");
/// order.get_by_role(Role::Button).name("Cancel").exact().click().await?;
/// # Ok(()) }
/// ```
#[derive(Clone)]
#[must_use = "a locator does nothing until a step uses it"]
pub struct Locator {
    pub(super) scene: Arc<Scene>,
    pub(super) subject: Subject,
}

/// The document within an `<iframe>`, from which locators start.
#[derive(Clone, Debug)]
#[must_use = "a locator does nothing until a step uses it"]
pub struct FrameLocator(Locator);

finders!(Locator);
finders!(FrameLocator);

impl FrameLocator {
    fn scope(&self) -> &Locator {
        &self.0
    }
}

impl Locator {
    /// Keeps the elements whose accessible name contains `name`, in any case.
    #[track_caller]
    pub fn name(&self, name: impl Into<Pattern>) -> Self {
        self.narrow(Part::name(name.into().reveal(&self.scene.record)))
    }

    /// Makes the text matcher just before it match the whole text, with its case.
    pub fn exact(&self) -> Self {
        self.with_selector(self.selector().exact())
    }

    /// Keeps the elements that contain a text or another locator's match, or that meet a
    /// [`Filter`].
    #[track_caller]
    pub fn filter(&self, filter: impl Into<Filter>) -> Self {
        self.narrow(filter.into().into_part(self, &self.scene.record))
    }

    /// The first match.
    #[track_caller]
    pub fn first(&self) -> Self {
        self.narrow(Part::new("first", "", Query::Nth(0)))
    }

    /// The last match.
    #[track_caller]
    pub fn last(&self) -> Self {
        self.narrow(Part::new("last", "", Query::Last))
    }

    /// The match at `index`, counting from zero.
    #[track_caller]
    pub fn nth(&self, index: usize) -> Self {
        self.narrow(Part::new("nth", index, Query::Nth(index)))
    }

    /// Says in words what the element is, such as "the Log in button". Failures show it, and
    /// healing takes it as evidence.
    pub fn describe(&self, description: impl AsRef<str>) -> Self {
        let mut described = self.clone();
        described.subject.description = Some(description.as_ref().to_owned());
        described
    }

    fn scope(&self) -> &Self {
        self
    }

    fn selector(&self) -> Selector {
        self.subject.selector.clone()
    }

    fn with_selector(&self, selector: Selector) -> Self {
        let subject = Subject { selector, description: self.subject.description.clone() };
        Self { scene: Arc::clone(&self.scene), subject }
    }

    #[track_caller]
    fn narrow(&self, part: Part) -> Self {
        self.with_selector(self.selector().then(Part { site: Some(Location::caller()), ..part }))
    }

    /// Goes on to other elements, to which the description does not apply.
    #[track_caller]
    pub(super) fn find(&self, part: Part) -> Self {
        let mut found = self.narrow(part);
        found.subject.description = None;
        found
    }

    #[track_caller]
    pub(super) fn find_text(&self, text: Pattern, part: fn(Matcher) -> Part) -> Self {
        self.find(part(text.reveal(&self.scene.record)))
    }

    #[track_caller]
    pub(super) fn find_frame(&self, selector: &str) -> FrameLocator {
        FrameLocator(
            self.with_selector(self.selector().then_frame(selector, Some(Location::caller()))),
        )
    }

    #[track_caller]
    pub(super) fn draft(&self, name: &str, intent: Intent) -> Draft {
        Draft::new(&self.scene, name, intent, Some(&self.subject))
    }
}

impl From<&Locator> for Locator {
    fn from(locator: &Locator) -> Self {
        locator.clone()
    }
}

/// The calls that built it, such as `get_by_role(Role::Button).name("Save")`.
impl fmt::Display for Locator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.scene.record.scrub(&self.subject.selector.to_string()))
    }
}

impl fmt::Debug for Locator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
