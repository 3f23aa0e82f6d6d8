//! Waiting by hand, for the few things that steps cannot see for themselves.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::Instant;

use super::{Page, Step};
use crate::driver::{self, Attempt, Obstacle};
use crate::operation::{AttemptContext, Operation, StepKind};
use crate::session::StepScope;
use futures_util::future::BoxFuture;

/// How long the DOM or the screen must stay the same. It spans the tick of a slow animation.
const QUIET: Duration = Duration::from_millis(250);

impl Page {
    /// Lets this much time pass. Steps wait by themselves, so it is for debugging, and for showing
    /// that something does not happen within a known time.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// page.wait_for_timeout(Duration::from_millis(500)).await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn wait_for_timeout(&self, duration: Duration) -> Step {
        Step::new(self.draft("wait_for_timeout", StepKind::Wait), move |draft| {
            Box::pin(draft.run(false, async move {
                tokio::time::sleep(duration).await;
                Ok(())
            }))
        })
    }

    /// Waits until no request is pending but background ones, such as streams and polls. Unlike the
    /// settling before an action, it fails if time runs out.
    #[track_caller]
    pub fn wait_for_network_idle(&self) -> Step {
        self.draft("wait_for_network_idle", StepKind::Wait)
            .step(Idle { scope: Arc::clone(&self.scope), only_network: true })
    }

    /// Waits until nothing is pending that a navigation would wait for, and fails if time runs out.
    #[track_caller]
    pub fn wait_for_settled(&self) -> Step {
        self.draft("wait_for_settled", StepKind::Wait)
            .step(Idle { scope: Arc::clone(&self.scope), only_network: false })
    }

    /// Waits until the DOM has not changed for 250 ms, but for nodes that change all the time.
    #[track_caller]
    pub fn wait_for_dom_stable(&self) -> Step {
        self.draft("wait_for_dom_stable", StepKind::Wait).step_with((), |turn, ()| {
            Box::pin(async move {
                let change = driver::page::recent_change(turn.scope.page()?, QUIET).await?;
                change
                    .map_or(Ok(()), |node| Err(Obstacle::Pending(format!("{node} keeps changing"))))
            })
        })
    }

    /// Waits until `settle.stable_frames` screenshots in a row, over at least 250 ms, are the
    /// same. It is for what the DOM does not show, such as a canvas.
    #[track_caller]
    pub fn wait_for_screen_stable(&self) -> Step {
        let needed = self.scope.settings().settle.stable_frames;
        self.draft("wait_for_screen_stable", StepKind::Wait).step(StillScreen { needed, run: None })
    }
}

struct Idle {
    scope: Arc<StepScope>,
    only_network: bool,
}

impl Operation for Idle {
    type Output = ();

    fn attempt<'a>(&'a mut self, _: AttemptContext<'a>) -> BoxFuture<'a, Attempt<()>> {
        Box::pin(async move {
            let busy = crate::step::unsettled_work(&self.scope).await?;
            match busy.iter().find(|work| !self.only_network || work.kind.is_loading()) {
                Some(busy) => {
                    Err(Obstacle::Pending(format!("the page is busy with {}", busy.what)))
                }
                None => Ok(()),
            }
        })
    }
}

struct StillScreen {
    needed: u32,
    run: Option<Run>,
}

/// Identical screenshots in a row.
struct Run {
    image: Vec<u8>,
    since: Instant,
    length: u32,
}

impl Operation for StillScreen {
    type Output = ();

    fn attempt<'a>(&'a mut self, turn: AttemptContext<'a>) -> BoxFuture<'a, Attempt<()>> {
        Box::pin(async move {
            driver::page::next_frame(turn.scope.page()?).await?;
            let image = driver::screenshot::viewport_without_caret(turn.scope.page()?).await?;
            let earlier = self.run.take().filter(|run| run.image == image);
            let run =
                self.run.insert(earlier.unwrap_or(Run { image, since: Instant::now(), length: 0 }));
            run.length += 1;
            if run.length >= self.needed && run.since.elapsed() >= QUIET {
                return Ok(());
            }
            Err(Obstacle::Pending("the screen keeps changing".to_owned()))
        })
    }
}
