//! Locators, and ways to narrow them.

use std::fmt;
use std::panic::Location;
use std::sync::Arc;

use super::find::finders;
use super::step::Draft;
use super::{Filter, Page, Pattern};
use crate::dom::{Matcher, Query, Selector, SelectorPart};
use crate::operation::{StepKind, StepLocator};
use crate::session::StepScope;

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
    pub(super) scope: Arc<StepScope>,
    pub(super) subject: StepLocator,
}

/// The document within an `<iframe>`, from which locators start.
#[derive(Clone, Debug)]
#[must_use = "a locator does nothing until a step uses it"]
pub struct FrameLocator(Locator);

/// What [`Locator::locator`] takes: the text of a selector, or another locator.
pub trait SelectorOrLocator: sealed::AsTarget {}

mod sealed {
    pub enum Target<'a> {
        Selector(&'a str),
        Locator(&'a super::Locator),
    }

    pub trait AsTarget {
        fn as_target(&self) -> Target<'_>;
    }
}

impl<T: sealed::AsTarget> SelectorOrLocator for T {}

impl<T: AsRef<str>> sealed::AsTarget for T {
    fn as_target(&self) -> sealed::Target<'_> {
        sealed::Target::Selector(self.as_ref())
    }
}

impl sealed::AsTarget for Locator {
    fn as_target(&self) -> sealed::Target<'_> {
        sealed::Target::Locator(self)
    }
}

impl sealed::AsTarget for &Locator {
    fn as_target(&self) -> sealed::Target<'_> {
        sealed::Target::Locator(self)
    }
}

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
        self.narrow(SelectorPart::name(name.into().reveal(&self.scope.record())))
    }

    /// Keeps the elements whose accessible description contains `description`, in any case.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// page.get_by_role(Role::Button).name("Delete").description("for ever").click().await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn description(&self, description: impl Into<Pattern>) -> Self {
        self.narrow(SelectorPart::description(description.into().reveal(&self.scope.record())))
    }

    /// Makes the `get_by_role` just before it find hidden elements too.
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

    /// Makes the text matcher just before it match the whole text, with its case.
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
        self.narrow(filter.into().into_part(self, &self.scope.record()))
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
        self.narrow(self.part_with("and", &other.into(), Query::And))
    }

    /// Adds the elements that `other` matches. A step that needs one element fails if both are there.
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
        self.find(self.part_with("or", &other.into(), Query::Or))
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

    /// The document within this `<iframe>`.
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

    /// The page that it looks in.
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

    /// The first match.
    #[track_caller]
    pub fn first(&self) -> Self {
        self.narrow(SelectorPart::new("first", "", Query::Nth(0)))
    }

    /// The last match.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// expect(page.get_by_role(Role::Listitem).last()).to_have_text("Milk").await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn last(&self) -> Self {
        self.narrow(SelectorPart::new("last", "", Query::Last))
    }

    /// The match at `index`, counting from zero.
    #[track_caller]
    pub fn nth(&self, index: usize) -> Self {
        self.narrow(SelectorPart::new("nth", index, Query::Nth(index)))
    }

    /// Says in words what the element is, such as "the Log in button". Failures show it, and
    /// healing takes it as evidence.
    pub fn describe(&self, description: impl AsRef<str>) -> Self {
        let mut described = self.clone();
        described.subject.description = Some(description.as_ref().to_owned());
        described
    }

    pub(super) fn nth_at(&self, index: usize, site: &'static Location<'static>) -> Self {
        let part =
            SelectorPart { site: Some(site), ..SelectorPart::new("nth", index, Query::Nth(index)) };
        self.with_selector(self.selector().then(part))
    }

    pub(super) fn is_on_page_of(&self, other: &Self) -> bool {
        self.scope.driver.page_id() == other.scope.driver.page_id()
    }

    /// Why a step on the page of `scene` cannot use this locator, if it cannot.
    pub(super) fn mistake_on(&self, scope: &StepScope) -> Option<&str> {
        let is_elsewhere = self.scope.driver.page_id() != scope.driver.page_id();
        self.subject.selector.mistake().or(is_elsewhere.then_some("the locator is on another page"))
    }

    #[track_caller]
    fn in_state(&self, state: &'static str, value: impl fmt::Display) -> Self {
        self.narrow(SelectorPart::new(state, &value, Query::State(state, value.to_string())))
    }

    fn part_with(&self, method: &str, other: &Self, query: fn(Selector) -> Query) -> SelectorPart {
        let (own, theirs) = (&self.subject.selector, &other.subject.selector);
        let inner = theirs.within_frames_of(own);
        let is_beside = self.is_on_page_of(other)
            && own.segments().len() == theirs.segments().len()
            && inner.segments().len() == 1;
        let query = match is_beside {
            true => query(inner),
            false => Query::Invalid(format!(
                "the two sides of .{method}(…) must be in the same page and frame"
            )),
        };
        SelectorPart::new(method, format_args!("page.{theirs}"), query)
    }

    fn scope(&self) -> &Self {
        self
    }

    fn selector(&self) -> Selector {
        self.subject.selector.clone()
    }

    fn with_selector(&self, selector: Selector) -> Self {
        let subject = StepLocator { selector, description: self.subject.description.clone() };
        Self { scope: Arc::clone(&self.scope), subject }
    }

    #[track_caller]
    fn narrow(&self, part: SelectorPart) -> Self {
        let part = SelectorPart { site: Some(Location::caller()), ..part.within_limits() };
        self.with_selector(self.selector().then(part))
    }

    /// Goes on to other elements, to which the description does not apply.
    #[track_caller]
    pub(super) fn find(&self, part: SelectorPart) -> Self {
        let mut found = self.narrow(part);
        found.subject.description = None;
        found
    }

    #[track_caller]
    pub(super) fn find_within(&self, target: impl SelectorOrLocator) -> Self {
        let inner = match target.as_target() {
            sealed::Target::Selector(selector) => {
                return self.find(SelectorPart::locator(selector));
            }
            sealed::Target::Locator(inner) => inner,
        };
        let parts = inner.subject.selector.within_frames_of(&self.subject.selector);
        let query = match self.is_on_page_of(inner) {
            true => Query::Within(parts),
            false => Query::Invalid("the locator that it is given is on another page".to_owned()),
        };
        self.find(SelectorPart::new(
            "locator",
            format_args!("page.{}", inner.subject.selector),
            query,
        ))
    }

    #[track_caller]
    pub(super) fn find_text(&self, text: Pattern, part: fn(Matcher) -> SelectorPart) -> Self {
        self.find(part(text.reveal(&self.scope.record())))
    }

    #[track_caller]
    pub(super) fn find_frame(&self, selector: &str) -> FrameLocator {
        FrameLocator(
            self.with_selector(self.selector().then_frame(selector, Some(Location::caller()))),
        )
    }

    #[track_caller]
    pub(super) fn draft(&self, name: &str, kind: StepKind) -> Draft {
        Draft::new(&self.scope, name, kind, Some(&self.subject))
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
        f.write_str(&self.scope.record().redactor.for_message(&self.subject.selector.to_string()))
    }
}

impl fmt::Debug for Locator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
