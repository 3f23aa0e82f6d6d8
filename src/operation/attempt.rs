//! [`Operation`], the part of a step that touches the page.
//!
//! A *step* is one awaited call of a test, such as a click or an assertion. To *heal* is to go on
//! with the element that a broken locator was meant to find. *Pending work* is what a page has not
//! finished, such as requests and timers. A *check of absence* asserts that something is not there,
//! as `to_be_hidden` does. The *step loop* is the code that repeats a step's attempts until one
//! works or the step fails.

use futures_util::future::BoxFuture;

use crate::driver::{Attempt, InputSentMarker, Obstacle, Scope, Target, Work};

/// Makes one attempt at a step. An operation never waits for the page or loops: it returns what is
/// in the way as an [`Obstacle`], and the step loop decides whether to call it again.
pub(crate) trait Operation: Send {
    type Output: Send;

    fn attempt<'a>(
        &'a mut self,
        context: AttemptContext<'a>,
    ) -> BoxFuture<'a, Attempt<Self::Output>>;

    /// Asks the AI model the question that the last attempt has prepared. The step loop calls this
    /// after [`Obstacle::NeedsModel`], and does not count the wait for the model's answer against
    /// the step's timeout.
    fn ask_model(&mut self) -> BoxFuture<'_, ()> {
        do_nothing()
    }
}

fn do_nothing() -> BoxFuture<'static, ()> {
    Box::pin(std::future::ready(()))
}

/// An operation with no output. The step loop runs only this type, so that the loop is compiled
/// once and not once for each operation.
pub(crate) type AnyOperation<'a> = dyn Operation<Output = ()> + 'a;

/// Turns an operation into one with no output, by storing the output of the attempt that works.
pub(crate) struct WithOutput<'a, T> {
    pub operation: &'a mut dyn Operation<Output = T>,
    pub output: Option<T>,
}

impl<T: Send> Operation for WithOutput<'_, T> {
    type Output = ();

    fn attempt<'a>(&'a mut self, context: AttemptContext<'a>) -> BoxFuture<'a, Attempt<()>> {
        Box::pin(async move {
            self.output = Some(self.operation.attempt(context).await?);
            Ok(())
        })
    }

    fn ask_model(&mut self) -> BoxFuture<'_, ()> {
        self.operation.ask_model()
    }
}

/// What the step loop gives an operation for one attempt.
#[derive(Clone, Copy)]
pub(crate) struct AttemptContext<'a> {
    /// The page or the browser context that the step runs in.
    pub scope: &'a Scope,
    /// The step's locator, or the locator that it has been healed to.
    pub target: &'a Target,
    /// The operation sets this when it sends input, such as a click or a key press, so that the
    /// loop does not have that input sent again.
    pub input_sent: &'a InputSentMarker,
    /// Set if the step has stopped waiting for a timer that will probably remove a toast (a brief
    /// notification). A step that counts elements, such as `count()`, stops early because it may be
    /// meant to count the toast. If it finds no element, it must wait for the timer after all (see
    /// `confirm_absence`).
    pub unfinished_work: Option<&'a Work>,
}

impl AttemptContext<'_> {
    /// Call this when a count has found no element. Such a count is really a check of absence, so
    /// it must also wait for `unfinished_work`. Returns `Pending` while there is such work, and
    /// `Ok` otherwise.
    pub fn confirm_absence(&self) -> Attempt<()> {
        match self.unfinished_work {
            Some(work) => Err(Obstacle::Pending(format!("the page is busy with {}", work.what))),
            None => Ok(()),
        }
    }
}
