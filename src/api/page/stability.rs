//! The checks behind `wait_for_network_idle`, `wait_for_dom_stable` and the other explicit waits
//! for a page to come to rest.
//!
//! A wait repeats its check, which is called an attempt, until the check passes or time is up. A
//! check returns `Obstacle::Pending` to say "not yet".

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
use tokio::time::Instant;

use crate::api::{Page, Step};
use crate::driver::{self, Attempt, Obstacle};
use crate::operation::{AttemptContext, Operation, StepKind};
use crate::session::StepScope;
use crate::step::unsettled_work;

/// How long the DOM or the screen must stay the same. The time is long enough that the pause
/// between two changes of a slow animation is not mistaken for the animation's end.
const STABLE_TIME: Duration = Duration::from_millis(250);

/// Which of a page's pending work, such as requests and timers, a wait is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum PendingWorkFilter {
    Network,
    All,
}

/// Builds the wait for the method called `name`. The wait passes once the page has no pending work
/// that `filter` selects.
#[track_caller]
pub(super) fn wait_until_idle(page: &Page, name: &str, filter: PendingWorkFilter) -> Step {
    let data = (Arc::clone(&page.scope), filter);
    page.step_builder(name, StepKind::Wait)
        .step_with(data, |_, (scope, filter)| Box::pin(check_is_idle(scope, *filter)))
}

pub(super) async fn check_is_idle(scope: &StepScope, filter: PendingWorkFilter) -> Attempt<()> {
    let pending = unsettled_work(scope).await?;
    match pending.iter().find(|work| filter == PendingWorkFilter::All || work.kind.is_loading()) {
        Some(work) => Err(Obstacle::Pending(format!("the page is busy with {}", work.what))),
        None => Ok(()),
    }
}

pub(super) async fn check_dom_is_stable(attempt: AttemptContext<'_>) -> Attempt<()> {
    match driver::page::recent_change(attempt.scope.page()?, STABLE_TIME).await? {
        Some(node) => Err(Obstacle::Pending(format!("{node} keeps changing"))),
        None => Ok(()),
    }
}

/// Takes one screenshot in each attempt. Passes once at least `frames_needed` screenshots in a row
/// are the same, and `STABLE_TIME` has gone by since the first of those screenshots.
pub(super) struct StableScreenCheck {
    frames_needed: u32,
    streak: Option<FrameStreak>,
}

/// Identical screenshots in a row.
struct FrameStreak {
    image: Vec<u8>,
    since: Instant,
    length: u32,
}

impl StableScreenCheck {
    pub fn new(frames_needed: u32) -> Self {
        Self { frames_needed, streak: None }
    }
}

impl Operation for StableScreenCheck {
    type Output = ();

    fn attempt<'a>(&'a mut self, attempt: AttemptContext<'a>) -> BoxFuture<'a, Attempt<()>> {
        Box::pin(async move {
            driver::page::next_frame(attempt.scope.page()?).await?;
            let image = driver::screenshot::viewport_without_caret(attempt.scope.page()?).await?;
            let earlier = self.streak.take().filter(|streak| streak.image == image);
            let streak = self.streak.insert(earlier.unwrap_or(FrameStreak {
                image,
                since: Instant::now(),
                length: 0,
            }));
            streak.length += 1;
            if streak.length >= self.frames_needed && streak.since.elapsed() >= STABLE_TIME {
                return Ok(());
            }
            Err(Obstacle::Pending("the screen keeps changing".to_owned()))
        })
    }
}
