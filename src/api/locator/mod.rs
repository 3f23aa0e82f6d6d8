//! [`Locator`] and [`FrameLocator`], and the methods that build one locator from another.
//!
//! The steps that use a locator are in `actions.rs` and `reads.rs`.
//!
//! A step is one awaited call of a test, such as a click or an assertion. A locator holds a
//! selector, which is a list of parts. Most calls that build a locator add one part, but `exact`
//! and `include_hidden` change the last part, and `describe` leaves the selector as it is.

mod action_operations;
mod actions;
pub(super) mod filter;
pub(super) mod finders;
pub(super) mod reads;
pub(super) mod select_option;

use std::fmt;
use std::panic::Location;
use std::sync::Arc;

use self::finders::finders;
use super::step::builder::StepBuilder;
use super::{Filter, Page, Pattern};
use crate::dom::{Matcher, Query, Selector, SelectorPart};
use crate::operation::{StepKind, StepLocator};
use crate::session::StepScope;

/// Describes how to find elements. Every step that uses a locator looks for its elements anew.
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
    pub(crate) scope: Arc<StepScope>,
    pub(crate) definition: StepLocator,
}

/// The document within an `<iframe>`, from which locators start.
#[derive(Clone, Debug)]
#[must_use = "a locator does nothing until a step uses it"]
pub struct FrameLocator(Locator);

/// The argument of [`Locator::locator`]: the text of a selector, or another locator.
pub trait SelectorOrLocator: sealed::AsArgument {}

/// Private, so that no other crate can implement [`SelectorOrLocator`].
mod sealed {
    pub enum LocatorArgument<'a> {
        Selector(&'a str),
        Locator(&'a super::Locator),
    }

    pub trait AsArgument {
        fn as_argument(&self) -> LocatorArgument<'_>;
    }
}

impl<T: sealed::AsArgument> SelectorOrLocator for T {}

impl<T: AsRef<str>> sealed::AsArgument for T {
    fn as_argument(&self) -> sealed::LocatorArgument<'_> {
        sealed::LocatorArgument::Selector(self.as_ref())
    }
}

impl sealed::AsArgument for Locator {
    fn as_argument(&self) -> sealed::LocatorArgument<'_> {
        sealed::LocatorArgument::Locator(self)
    }
}

impl sealed::AsArgument for &Locator {
    fn as_argument(&self) -> sealed::LocatorArgument<'_> {
        sealed::LocatorArgument::Locator(self)
    }
}

finders!(Locator);
finders!(FrameLocator);

impl FrameLocator {
    fn root_locator(&self) -> &Locator {
        &self.0
    }
}

impl Locator {
    /// Keeps the elements whose accessible name contains the text `name`, ignoring letter case, or
    /// matches it if it is a regular expression.
    #[track_caller]
    pub fn name(&self, name: impl Into<Pattern>) -> Self {
        self.narrow_by_text(name.into(), SelectorPart::name)
    }

    /// Keeps the elements whose accessible description contains the text `description`, ignoring
    /// letter case, or matches it if it is a regular expression.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// page.get_by_role(Role::Button).name("Delete").description("for ever").click().await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn description(&self, description: impl Into<Pattern>) -> Self {
        self.narrow_by_text(description.into(), SelectorPart::description)
    }

    /// Makes the preceding `get_by_role` find hidden elements too.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// expect(page.get_by_role(Role::Tabpanel).include_hidden(true)).to_have_count(3).await?;
    /// # Ok(()) }
    /// ```
    pub fn include_hidden(&self, include: bool) -> Self {
        self.with_selector(self.selector().include_hidden(include))
    }

    /// Makes the text in the preceding call, such as `get_by_text` or `name`, match only an
    /// element's whole text or name, in the same letter case.
    pub fn exact(&self) -> Self {
        self.with_selector(self.selector().exact())
    }

    /// Keeps the elements that contain a text or another locator's match, or that meet a
    /// [`Filter`].
    ///
    /// ```no_run
    /// # use mendwright::{prelude::*, Filter};
    /// # async fn example(page: Page) -> Result {
    /// let rows = page.get_by_role(Role::Row).filter("Overdue").filter(Filter::visible(true));
    /// let unpaid = rows.filter(Filter::has_not(page.get_by_alt_text("Paid")));
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn filter(&self, filter: impl Into<Filter>) -> Self {
        self.narrow_by_filter(filter.into())
    }

    /// Keeps the elements that `other` matches too.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// page.get_by_role(Role::Button).and(page.get_by_title("Subscribe")).click().await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn and(&self, other: impl Into<Locator>) -> Self {
        self.intersect(other.into())
    }

    /// Adds the elements that `other` matches. A step that needs one element fails if the two
    /// locators match different elements at the same time.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// let inbox = page.get_by_role(Role::Table).or(page.get_by_text("No mail"));
    /// expect(inbox).to_be_visible().await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn or(&self, other: impl Into<Locator>) -> Self {
        self.unite(other.into())
    }

    /// Keeps the headings, or the items of a tree, at this level.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// expect(page.get_by_role(Role::Heading).level(1)).to_have_text("Orders").await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn level(&self, level: u32) -> Self {
        self.in_state("level", level)
    }

    /// Keeps the checkboxes, radio buttons and switches that are checked, or those that are not.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// expect(page.get_by_role(Role::Checkbox).checked(true)).to_have_count(2).await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn checked(&self, checked: bool) -> Self {
        self.in_state("checked", checked)
    }

    /// Keeps the checkboxes that are indeterminate, or have `aria-checked="mixed"`.
    #[track_caller]
    pub fn checked_mixed(&self) -> Self {
        self.narrow(SelectorPart::new(
            "checked_mixed",
            "",
            Query::State("checked", "mixed".to_owned()),
        ))
    }

    /// Keeps the buttons that have `aria-pressed="mixed"`.
    #[track_caller]
    pub fn pressed_mixed(&self) -> Self {
        self.narrow(SelectorPart::new(
            "pressed_mixed",
            "",
            Query::State("pressed", "mixed".to_owned()),
        ))
    }

    /// Keeps the buttons that are pressed, or those that are not.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// expect(page.get_by_role(Role::Button).pressed(true)).to_have_text("Bold").await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn pressed(&self, pressed: bool) -> Self {
        self.in_state("pressed", pressed)
    }

    /// Keeps the elements that are expanded, or those that are collapsed.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// page.get_by_role(Role::Button).expanded(false).first().click().await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn expanded(&self, expanded: bool) -> Self {
        self.in_state("expanded", expanded)
    }

    /// Keeps the tabs, options or rows that are selected, or those that are not.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// expect(page.get_by_role(Role::Tab).selected(true)).to_have_text("Billing").await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn selected(&self, selected: bool) -> Self {
        self.in_state("selected", selected)
    }

    /// Keeps the elements that are disabled, or those that are not.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// page.get_by_role(Role::Button).name("Book").disabled(false).first().click().await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn disabled(&self, disabled: bool) -> Self {
        self.in_state("disabled", disabled)
    }

    /// Returns the document within this `<iframe>`.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// page.get_by_title("Payment").content_frame().get_by_label("Card").fill("4242").await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn content_frame(&self) -> FrameLocator {
        let part = SelectorPart {
            site: Some(Location::caller()),
            ..SelectorPart::new("content_frame", "", Query::EnterFrame)
        };
        FrameLocator(self.with_selector(self.selector().then(part)))
    }

    /// Returns the page that the locator searches.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// page.get_by_label("Search").page().keyboard().press("Escape").await?;
    /// # Ok(()) }
    /// ```
    pub fn page(&self) -> Page {
        Page::new(Arc::clone(&self.scope))
    }

    /// Keeps the first match.
    #[track_caller]
    pub fn first(&self) -> Self {
        self.narrow(SelectorPart::new("first", "", Query::Nth(0)))
    }

    /// Keeps the last match.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// expect(page.get_by_role(Role::Listitem).last()).to_have_text("Milk").await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn last(&self) -> Self {
        self.narrow(SelectorPart::new("last", "", Query::NthFromEnd(0)))
    }

    /// Keeps the match at `index`, counting from zero.
    #[track_caller]
    pub fn nth(&self, index: usize) -> Self {
        self.narrow(SelectorPart::new("nth", index, Query::Nth(index)))
    }

    /// Describes the element in words, such as "the Log in button". Failures show the description,
    /// and healing (the search for an element whose locator no longer matches) uses it to recognise
    /// the element.
    pub fn describe(&self, description: impl AsRef<str>) -> Self {
        self.with_description(description.as_ref())
    }

    fn with_description(&self, description: &str) -> Self {
        let mut described = self.clone();
        described.definition.description = Some(description.to_owned());
        described
    }

    /// Like [`Self::nth`], but records `site` as the source position of the call.
    pub(crate) fn nth_at(&self, index: usize, site: &'static Location<'static>) -> Self {
        let part =
            SelectorPart { site: Some(site), ..SelectorPart::new("nth", index, Query::Nth(index)) };
        self.with_selector(self.selector().then(part))
    }

    pub(crate) fn is_on_page_of(&self, other: &Self) -> bool {
        self.scope.driver.page_id() == other.scope.driver.page_id()
    }

    /// Returns why a step in `scope` cannot use this locator, or `None` if it can.
    pub(crate) fn mistake_on(&self, scope: &StepScope) -> Option<&str> {
        let is_elsewhere = self.scope.driver.page_id() != scope.driver.page_id();
        self.definition
            .selector
            .mistake()
            .or(is_elsewhere.then_some("the locator is on another page"))
    }

    #[track_caller]
    fn in_state(&self, state: &'static str, value: impl fmt::Display) -> Self {
        self.narrow(SelectorPart::new(state, &value, Query::State(state, value.to_string())))
    }

    #[track_caller]
    fn narrow_by_text(&self, text: Pattern, part: fn(Matcher) -> SelectorPart) -> Self {
        self.narrow(part(text.into_matcher(self.scope.record())))
    }

    #[track_caller]
    fn narrow_by_filter(&self, filter: Filter) -> Self {
        self.narrow(filter.into_part(self, self.scope.record()))
    }

    #[track_caller]
    fn intersect(&self, other: Self) -> Self {
        self.narrow(self.combining_part("and", &other, Query::And))
    }

    #[track_caller]
    fn unite(&self, other: Self) -> Self {
        self.find(self.combining_part("or", &other, Query::Or))
    }

    /// Returns the selector part for `.and(other)` or `.or(other)`.
    fn combining_part(
        &self,
        method: &str,
        other: &Self,
        query: fn(Selector) -> Query,
    ) -> SelectorPart {
        let (own, theirs) = (&self.definition.selector, &other.definition.selector);
        let inner = theirs.within_frames_of(own);
        let is_in_same_frame = self.is_on_page_of(other)
            && own.segments().len() == theirs.segments().len()
            && inner.segments().len() == 1;
        let query = match is_in_same_frame {
            true => query(inner),
            false => Query::Invalid(format!(
                "the two sides of .{method}(…) must be in the same page and frame"
            )),
        };
        SelectorPart::new(method, format_args!("page.{theirs}"), query)
    }

    fn root_locator(&self) -> &Self {
        self
    }

    fn selector(&self) -> Selector {
        self.definition.selector.clone()
    }

    fn with_selector(&self, selector: Selector) -> Self {
        let definition = StepLocator { selector, description: self.definition.description.clone() };
        Self { scope: Arc::clone(&self.scope), definition }
    }

    /// Adds a part, such as one that keeps some of the matches, and records the test's line that
    /// has added it. If a locator nested in the part is too deep, too long or invalid, an invalid
    /// part is added instead.
    #[track_caller]
    fn narrow(&self, part: SelectorPart) -> Self {
        let part = SelectorPart { site: Some(Location::caller()), ..part.within_limits() };
        self.with_selector(self.selector().then(part))
    }

    /// Adds a part that leads to other elements. The text from [`Self::describe`] is dropped, since
    /// it does not apply to those elements.
    #[track_caller]
    pub(crate) fn find(&self, part: SelectorPart) -> Self {
        let mut found = self.narrow(part);
        found.definition.description = None;
        found
    }

    #[track_caller]
    pub(crate) fn find_within(&self, argument: &dyn sealed::AsArgument) -> Self {
        let inner = match argument.as_argument() {
            sealed::LocatorArgument::Selector(selector) => {
                return self.find(SelectorPart::locator(selector));
            }
            sealed::LocatorArgument::Locator(inner) => inner,
        };
        let parts = inner.definition.selector.within_frames_of(&self.definition.selector);
        let query = match self.is_on_page_of(inner) {
            true => Query::Within(parts),
            false => Query::Invalid("the locator that it is given is on another page".to_owned()),
        };
        self.find(SelectorPart::new(
            "locator",
            format_args!("page.{}", inner.definition.selector),
            query,
        ))
    }

    #[track_caller]
    pub(crate) fn find_text(&self, text: Pattern, part: fn(Matcher) -> SelectorPart) -> Self {
        self.find(part(text.into_matcher(self.scope.record())))
    }

    #[track_caller]
    pub(crate) fn find_frame(&self, selector: &str) -> FrameLocator {
        FrameLocator(
            self.with_selector(self.selector().then_frame(selector, Some(Location::caller()))),
        )
    }

    /// Returns the locator that searches within the frame element with this pin. `written` is how
    /// messages show that step of the way.
    pub(crate) fn enter_pinned_frame(&self, pin: u64, written: &str) -> Self {
        let part =
            |written: &str, query| SelectorPart { written: written.to_owned(), site: None, query };
        let frame = self.selector().then(part(written, Query::Pinned(pin)));
        self.with_selector(frame.then(part("", Query::EnterFrame)))
    }

    #[track_caller]
    pub(crate) fn step_builder(&self, name: &str, kind: StepKind) -> StepBuilder {
        StepBuilder::new(&self.scope, name, kind, Some(&self.definition))
    }
}

impl From<&Locator> for Locator {
    fn from(locator: &Locator) -> Self {
        locator.clone()
    }
}

/// Shows the calls that built the locator, such as `get_by_role(Role::Button).name("Save")`, with
/// secrets masked.
impl fmt::Display for Locator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(
            &self.scope.record().redactor.for_message(&self.definition.selector.to_string()),
        )
    }
}

impl fmt::Debug for Locator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
