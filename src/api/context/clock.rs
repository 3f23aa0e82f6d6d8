//! [`Clock`], through which a test controls the time that its pages see.
//!
//! Each method returns a [`Step`], a call that runs when the test awaits it.

use std::sync::LazyLock;
use std::time::{Duration, SystemTime};

use regex::Regex;

use crate::api::{Context, Step};
use crate::config::{ActionKind, LONGEST_WAIT};
use crate::driver::ClockMove;
use crate::driver::context::move_clock;
use crate::heal::Purpose;
use crate::operation::StepKind;

/// A point in time: a [`SystemTime`], or text such as `2031-03-09T10:00:00+01:00`. Text without an
/// offset is in UTC, and a bare date means its midnight.
#[derive(Clone, Debug)]
pub struct Time(Result<SystemTime, String>);

impl From<SystemTime> for Time {
    fn from(time: SystemTime) -> Self {
        Self(Ok(time))
    }
}

impl From<&str> for Time {
    fn from(text: &str) -> Self {
        Self(parse_time(text).ok_or_else(|| {
            format!("{text:?} is not a time from 1970 on, such as \"2031-03-09T10:00:00Z\"")
        }))
    }
}

impl From<String> for Time {
    fn from(text: String) -> Self {
        text.as_str().into()
    }
}

/// Parses a date with an optional time and offset. Returns `None` if the text is not one.
fn parse_time(text: &str) -> Option<SystemTime> {
    static TIME: LazyLock<Regex> = LazyLock::new(|| {
        let pattern =
            r"^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d)(:\d\d(?:\.\d+)?)?(?:Z|([+-])(\d\d):?(\d\d))?)?$";
        Regex::new(pattern).expect("a valid pattern")
    });
    let parts = TIME.captures(text.trim())?;
    let part = |index: usize, default: &'static str| {
        parts.get(index).map_or(default, |part| part.as_str())
    };
    let local =
        humantime::parse_rfc3339(&format!("{}T{}{}Z", &parts[1], part(2, "00:00"), part(3, ":00")))
            .ok()?;
    let minutes = part(5, "0").parse::<u64>().ok()? * 60 + part(6, "0").parse::<u64>().ok()?;
    let offset = Duration::from_secs(minutes * 60);
    if part(4, "+") == "+" { local.checked_sub(offset) } else { local.checked_add(offset) }
}

/// The clock of a context's pages and frames: `Date`, timers, animation frames and
/// `performance.now()`. Workers and CSS animations keep the real one.
///
/// Steps do not wait for a timer while the clock is paused, and do wait for the work that a timer
/// starts when the test moves the clock past it.
///
/// ```no_run
/// # use mendwright::prelude::*;
/// # async fn example(page: Page) -> Result {
/// page.clock().install("2031-03-09T10:00:00Z").await?;
/// page.goto("/editor").await?;
/// page.clock().fast_forward(Duration::from_secs(30 * 60)).await?;
/// expect(page.get_by_role(Role::Alert)).to_have_text("You have been signed out").await?;
/// # Ok(()) }
/// ```
#[derive(Clone, Debug)]
pub struct Clock(pub(crate) Context);

impl Clock {
    /// Sets the clock to `time`, from which it runs on. Call this before `goto`: a timer that a
    /// page has already set stays on the real clock.
    #[track_caller]
    pub fn install(&self, time: impl Into<Time>) -> Step {
        self.step_to("clock.install", time.into(), ClockMove::Set)
    }

    /// Sets the date, as a user could in the system's settings. This fires no timer.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// page.clock().set_system_time("2031-12-31T23:59:55Z").await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn set_system_time(&self, time: impl Into<Time>) -> Step {
        self.step_to("clock.set_system_time", time.into(), ClockMove::Set)
    }

    /// Makes the date stand still at `time`, while timers run as usual.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// page.clock().set_fixed_time("2031-03-09").await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn set_fixed_time(&self, time: impl Into<Time>) -> Step {
        self.step_to("clock.set_fixed_time", time.into(), ClockMove::Fix)
    }

    /// Moves the clock ahead by `duration` in one jump. Each timer that has fallen due fires once,
    /// even an interval that would have fired many times.
    #[track_caller]
    pub fn fast_forward(&self, duration: Duration) -> Step {
        self.step("clock.fast_forward", Ok(ClockMove::Jump(duration.min(LONGEST_WAIT * 1000))))
    }

    /// Moves the clock ahead by `duration`, and fires each timer as often as it falls due.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// page.clock().run_for(Duration::from_secs(10)).await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn run_for(&self, duration: Duration) -> Step {
        self.step("clock.run_for", Ok(ClockMove::Run(duration.min(LONGEST_WAIT * 1000))))
    }

    /// Jumps ahead to `time`, and pauses there.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// page.clock().pause_at("2031-03-09T10:05:00Z").await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn pause_at(&self, time: impl Into<Time>) -> Step {
        self.step_to("clock.pause_at", time.into(), ClockMove::PauseAt)
    }

    /// Stops the clock: no timer fires until the test moves the clock ahead or resumes it.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// page.clock().pause().await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn pause(&self) -> Step {
        self.step("clock.pause", Ok(ClockMove::Pause))
    }

    /// Lets a paused clock run again.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// page.clock().resume().await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn resume(&self) -> Step {
        self.step("clock.resume", Ok(ClockMove::Resume))
    }

    /// Builds a step that changes the clock to `time`, or that fails if `time` could not be parsed.
    #[track_caller]
    fn step_to(&self, name: &str, time: Time, change: fn(SystemTime) -> ClockMove) -> Step {
        self.step(name, time.0.map(change))
    }

    /// Builds a step that changes the clock. If `change` is an error, the step fails with it.
    #[track_caller]
    fn step(&self, name: &str, change: Result<ClockMove, String>) -> Step {
        let builder =
            self.0.step_builder(name, StepKind::Act(Some(ActionKind::Press), Purpose::Act));
        match change {
            Ok(change) => builder.step_with(change, |attempt, change| {
                Box::pin(move_clock(attempt.scope.context(), *change, attempt.input_sent))
            }),
            Err(mistake) => builder.invalid_step(mistake),
        }
    }
}
