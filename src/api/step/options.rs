//! The options of steps: the four that every step has, and those that only some steps accept.
//!
//! A step is one awaited call of a test, such as a click or an assertion. Setting `plan.mistake`
//! makes a step fail with that message when it is awaited. The vision model is an optional AI model
//! that is shown screenshots.

use std::sync::Arc;
use std::time::Duration;

use super::builder::StepBuilder;
use crate::api::{Response, Step, StorageState};
use crate::config::parse_origin;
use crate::driver::{Chord, MouseButton, WaitUntil};
use crate::error::ErrorKind;
use crate::heal::Purpose;
use crate::operation::{StepKind, StepPlan};

/// Adds `timeout`, `heal`, `ai`, `settle` and `Debug` to a type with a `builder: StepBuilder`
/// field.
macro_rules! step_options {
    ($name:ident $(<$generic:tt>)?) => {
        impl$(<$generic>)? $name$(<$generic>)? {
            /// Sets how long this step waits, in place of the `timeout` or `navigation_timeout`
            /// setting. With zero, the step checks the page once.
            pub fn timeout(mut self, timeout: std::time::Duration) -> Self {
                self.builder.plan.options.timeout = Some(timeout);
                self
            }

            /// Sets whether this step may heal a locator that matches nothing, by finding its
            /// element in another way. `true` does not turn healing on if the environment variable
            /// `MENDWRIGHT_HEAL` forbids it. A step that never heals, such as a count or a step
            /// without a locator, fails if it is given `true`.
            pub fn heal(mut self, heal: bool) -> Self {
                self.builder.set_heal(heal);
                self
            }

            /// Sets whether this step may ask the vision model, or use decisions that the model has
            /// made in earlier runs. `true` does not turn the model on if the `ai.enabled` setting
            /// forbids it. A step that never asks the model fails if it is given `true`.
            pub fn ai(mut self, ai: bool) -> Self {
                self.builder.set_ai(ai);
                self
            }

            /// Sets whether this step first waits for the page's pending work, such as requests.
            /// Turn it off to catch a brief state, such as a "Cancel upload" button. An assertion
            /// such as `to_be_visible` normally passes as soon as it holds. Turn this on to make
            /// such an assertion wait for the pending work too.
            pub fn settle(mut self, settle: bool) -> Self {
                self.builder.plan.options.settle = Some(settle);
                self
            }
        }

        impl$(<$generic>)? std::fmt::Debug for $name$(<$generic>)? {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                std::fmt::Debug::fmt(&self.builder, f)
            }
        }
    };
}
pub(crate) use step_options;

/// An option that only some steps accept. Each is set by the method of the same name on [`Step`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum StepOption {
    Button,
    ClickCount,
    Delay,
    Force,
    Holds,
    Label,
    Modifiers,
    Origin,
    Position,
    Pseudo,
    Referer,
    Response,
    Steps,
    TargetPosition,
    Times,
    Trial,
    UseInnerText,
    WaitUntil,
}

impl StepOption {
    fn method_name(self) -> &'static str {
        match self {
            Self::Button => "button",
            Self::ClickCount => "click_count",
            Self::Delay => "delay",
            Self::Force => "force",
            Self::Holds => "holds",
            Self::Label => "label",
            Self::Modifiers => "modifiers",
            Self::Origin => "origin",
            Self::Position => "position",
            Self::Pseudo => "pseudo",
            Self::Referer => "referer",
            Self::Response => "response",
            Self::Steps => "steps",
            Self::TargetPosition => "target_position",
            Self::Times => "times",
            Self::Trial => "trial",
            Self::UseInnerText => "use_inner_text",
            Self::WaitUntil => "wait_until",
        }
    }
}

/// Options that only some steps accept. A step fails if it is given an option that it cannot use.
///
/// ```no_run
/// # use mendwright::{prelude::*, MouseButton};
/// # async fn example(page: Page) -> Result {
/// let row = page.get_by_role(Role::Row).first();
/// row.click().button(MouseButton::Right).await?;
/// row.click().modifiers("Control+Shift").position(10, 4).await?;
/// row.click().click_count(3).force(true).await?;
/// # Ok(()) }
/// ```
impl Step {
    /// Sets which button a click, or `mouse().down()` and `up()`, uses.
    pub fn button(self, button: MouseButton) -> Self {
        self.set(StepOption::Button, &|plan| plan.operation_options.button = button)
    }

    /// Sets how often to click: three clicks select a paragraph. For `mouse().down()` and `up()`,
    /// this is the count that the event carries.
    pub fn click_count(self, count: u32) -> Self {
        self.set(StepOption::ClickCount, &|plan| match count {
            1..=100 => plan.operation_options.click_count = Some(count),
            _ => plan.mistake = Some("a click_count is from 1 to 100".to_owned()),
        })
    }

    /// Sets how long the button or the key stays down in a click or a key press. When text is
    /// typed, each character takes that long.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// page.get_by_label("Search").press_sequentially("tea").delay(Duration::from_millis(50)).await?;
    /// page.get_by_text("Hold to delete").click().delay(Duration::from_secs(1)).await?;
    /// # Ok(()) }
    /// ```
    pub fn delay(self, delay: Duration) -> Self {
        self.set(StepOption::Delay, &|plan| plan.operation_options.delay = Some(delay))
    }

    /// Makes a click, a hover, a tap, a check or a drag only wait until it could be done. The
    /// element is scrolled into view, and gets no input.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// page.get_by_role(Role::Button).name("Pay").click().trial().await?;
    /// # Ok(()) }
    /// ```
    pub fn trial(self) -> Self {
        self.set(StepOption::Trial, &|plan| {
            plan.operation_options.is_trial = true;
            plan.kind = StepKind::Act(None, Purpose::Act);
        })
    }

    /// Sets how far the page must have loaded before a navigation, or `wait_for_url`, ends. The
    /// next step still waits for the page's pending work.
    ///
    /// ```no_run
    /// # use mendwright::{prelude::*, WaitUntil};
    /// # async fn example(page: Page) -> Result {
    /// page.goto("/gallery").wait_until(WaitUntil::DomContentLoaded).await?;
    /// # Ok(()) }
    /// ```
    pub fn wait_until(self, until: WaitUntil) -> Self {
        self.set(StepOption::WaitUntil, &|plan| plan.operation_options.wait_until = until)
    }

    /// Makes `goto`, `reload`, `go_back` or `go_forward` give the response that has brought the new
    /// document. After redirects, that is the last response. The step fails if there is none, as
    /// when only the URL's fragment changes. Call this after the step's other options.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// assert_eq!(page.goto("/nowhere").response().await?.status(), 404);
    /// # Ok(()) }
    /// ```
    pub fn response(self) -> Step<Response> {
        let scope = Arc::clone(&self.builder.scope);
        let step =
            self.set(StepOption::Response, &|plan| plan.operation_options.needs_response = true);
        step.map(Box::new(move |outcome| {
            outcome.and_then(|()| Response::of_last_navigation(&scope))
        }))
    }

    /// Makes `to_have_css` read the style of a pseudo-element, such as `::before`.
    pub fn pseudo(self, pseudo_element: impl AsRef<str>) -> Self {
        let name = format!("::{}", pseudo_element.as_ref().trim_start_matches(':'));
        self.set(StepOption::Pseudo, &|plan| {
            plan.operation_options.pseudo_element = Some(name.clone())
        })
    }

    /// Limits `grant_permissions` or `set_http_credentials` to one origin, such as
    /// `https://maps.example.com`. The origin need not be the app's.
    pub fn origin(self, origin: impl AsRef<str>) -> Self {
        self.set(StepOption::Origin, &|plan| match parse_origin(origin.as_ref()) {
            Ok(url) => plan.operation_options.origin = Some(url.origin().ascii_serialization()),
            Err(mistake) => plan.mistake = Some(mistake),
        })
    }

    /// Sets the keys to hold during a click, a hover or a tap, such as `Shift` or
    /// `ControlOrMeta+Alt`. Any other modifier that is down is released meanwhile, so `""` means
    /// no modifiers.
    pub fn modifiers(self, keys: impl AsRef<str>) -> Self {
        self.set_modifiers(keys.as_ref())
    }

    /// Sets where to point, in CSS pixels from the top left corner of the element's padding.
    pub fn position(self, x: impl Into<f64>, y: impl Into<f64>) -> Self {
        self.set_position([x.into(), y.into()])
    }

    /// Sets where in its target [`drag_to`](crate::Locator::drag_to) drops the element, measured as
    /// for [`position`](Self::position).
    pub fn target_position(self, x: impl Into<f64>, y: impl Into<f64>) -> Self {
        self.set_target_position([x.into(), y.into()])
    }

    /// Acts without waiting until the element is enabled, not moving and not covered. A click goes
    /// to whatever is on top, so this step can pass without reaching the element. Check the result
    /// with a later step.
    pub fn force(self, force: bool) -> Self {
        self.set(StepOption::Force, &|plan| plan.operation_options.force = force)
    }

    /// Sets in how many moves the mouse or a finger reaches its target, for a click, a swipe, a
    /// pinch, [`drag_to`](crate::Locator::drag_to) or [`Mouse::move_to`](crate::Mouse::move_to).
    pub fn steps(self, steps: u32) -> Self {
        self.set(StepOption::Steps, &|plan| plan.operation_options.steps = Some(steps.max(1)))
    }

    /// Makes a text assertion read the text as it is drawn, without hidden parts.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// expect(page.locator("#total")).to_have_text("TOTAL 9").use_inner_text(true).await?;
    /// # Ok(()) }
    /// ```
    pub fn use_inner_text(self, use_inner_text: bool) -> Self {
        self.set(StepOption::UseInnerText, &|plan| {
            plan.operation_options.uses_inner_text = use_inner_text
        })
    }

    /// Sets the whole URL that [`goto`](crate::Page::goto) sends as its `Referer`.
    pub fn referer(self, url: impl AsRef<str>) -> Self {
        self.set_referer(url.as_ref())
    }

    /// Names a route (a handler for requests, added with `route`), so that `unroute` can remove it
    /// and keep other routes that have the same URL pattern.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// page.route("**/api/**", |route| route.fulfill().status(503)).label("outage").await?;
    /// page.unroute("**/api/**").label("outage").await?;
    /// # Ok(()) }
    /// ```
    pub fn label(self, label: impl AsRef<str>) -> Self {
        self.set_label(label.as_ref())
    }

    /// Sets how often a route's or a locator's handler runs before it is removed.
    pub fn times(self, times: u32) -> Self {
        self.set(StepOption::Times, &|plan| plan.options.times = Some(times))
    }

    /// Makes an assertion give a `bool`. The step waits as the assertion would, and gives `true`
    /// where the assertion would pass and `false` where it would fail. A mistake in the test,
    /// several matches and a page that stays busy are still errors.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// let tour = page.get_by_role(Role::Dialog).name("Tour");
    /// if expect(&tour).to_be_visible().timeout(Duration::from_secs(1)).holds().await? {
    ///     tour.get_by_text("Skip").click().await?;
    /// }
    /// # Ok(()) }
    /// ```
    pub fn holds(self) -> Step<bool> {
        let question = self.set(StepOption::Holds, &|plan| {
            plan.is_question = true;
            plan.can_check_again = false;
        });
        question.map(Box::new(|outcome| match outcome {
            Ok(()) => Ok(true),
            Err(error) => match error.kind_without_reading() {
                ErrorKind::Assertion | ErrorKind::NotFound => Ok(false),
                _ => Err(error),
            },
        }))
    }

    fn set_modifiers(self, keys: &str) -> Self {
        self.set(StepOption::Modifiers, &|plan| match Chord::parse_modifiers(keys) {
            Ok(keys) => plan.operation_options.modifiers = Some(keys),
            Err(mistake) => plan.mistake = Some(mistake),
        })
    }

    fn set_position(self, position: [f64; 2]) -> Self {
        self.set(StepOption::Position, &|plan| match position.iter().all(|side| side.is_finite()) {
            true => plan.operation_options.position = Some(position),
            false => plan.mistake = Some("the position is not a number".to_owned()),
        })
    }

    fn set_target_position(self, position: [f64; 2]) -> Self {
        self.set(StepOption::TargetPosition, &|plan| match position
            .iter()
            .all(|side| side.is_finite())
        {
            true => plan.operation_options.drop_position = Some(position),
            false => plan.mistake = Some("the target position is not a number".to_owned()),
        })
    }

    fn set_referer(self, url: &str) -> Self {
        self.builder.scope.record().reject_formatted_secret(&url);
        self.set(StepOption::Referer, &|plan| match url::Url::parse(url) {
            Ok(parsed) if ["http", "https"].contains(&parsed.scheme()) => {
                plan.operation_options.referer = Some(parsed.into());
            }
            _ => plan.mistake = Some(format!("the referer {url:?} is not a whole http(s) URL")),
        })
    }

    fn set_label(self, label: &str) -> Self {
        self.set(StepOption::Label, &|plan| plan.label = Some(label.to_owned()))
    }

    /// Applies `change` to the plan if the step accepts `option`, and else makes the step fail.
    fn set(mut self, option: StepOption, change: &dyn Fn(&mut StepPlan)) -> Self {
        let StepBuilder { plan, accepted_options, can_be_question, .. } = &mut self.builder;
        if accepted_options.contains(&option) || (option == StepOption::Holds && *can_be_question) {
            change(plan);
        } else {
            plan.mistake =
                Some(format!("{} takes no .{}(…)", plan.call.name, option.method_name()));
        }
        self
    }
}

/// The options of [`Context::storage_state`](crate::Context::storage_state).
impl Step<StorageState> {
    /// Sets whether IndexedDB databases are saved. Without this option they are, but one that
    /// cannot be saved is left out with a notice. With `true`, such a database fails the step.
    pub fn indexed_db(mut self, is_saved: bool) -> Self {
        self.builder.plan.operation_options.saves_indexed_db = Some(is_saved);
        self
    }

    /// Sets whether the session storage of the open pages is saved, as it is by default.
    pub fn session_storage(mut self, is_saved: bool) -> Self {
        self.builder.plan.operation_options.omits_session_storage = !is_saved;
        self
    }
}
