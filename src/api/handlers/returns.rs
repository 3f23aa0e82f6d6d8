//! What the closures of a test may return: [`HandlerReturn`] for a handler, which answers
//! something, and [`ListenerReturn`] for a listener, which is only told of something.
//!
//! Each trait has a type parameter that the compiler infers. It only keeps the implementations for
//! futures apart from the others, which Rust would otherwise refuse as overlapping.

use std::path::PathBuf;

use serde_json::Value;

use crate::api::{
    BoundingBox, Frame, Page, Pdf, Response, Screenshot, State, Step, StorageState, Wait,
};
use crate::error::Result;

/// What a handler, such as that of a route or a dialog, may return: a step, or a future that gives
/// `Result<()>`. A step's value is dropped. An error fails the test. A handler may also do
/// nothing but panic.
#[diagnostic::on_unimplemented(
    message = "a handler cannot return `{Self}`",
    label = "return a step with no `;` after it, or an `async` block that ends in `Ok(())`"
)]
pub trait HandlerReturn<Kind> {
    #[doc(hidden)]
    fn finish(self) -> impl Future<Output = Result> + Send;
}

/// What a listener, such as that of `on_request`, may return: nothing, a `Result`, a step, or a
/// future that gives nothing or a `Result`. An error fails the test.
#[diagnostic::on_unimplemented(
    message = "a listener cannot return `{Self}`",
    label = "end it with a `;`, or return a `mendwright::Result`, a step or a future"
)]
pub trait ListenerReturn<Kind> {
    #[doc(hidden)]
    fn finish(self) -> impl Future<Output = Result> + Send;
}

/// Private, so that no program comes to depend on these names.
mod kinds {
    pub struct Awaited;
    pub struct AwaitedForValue;
    pub struct Immediate;

    /// The result of a listener.
    pub trait Outcome {
        fn into_result(self) -> crate::Result;
    }

    /// The value of a step that gives more than `()`.
    pub trait StepValue: Send + 'static {}

    /// Gives a name to the type `!`, which a closure that always panics returns.
    pub trait Returns {
        type Output;
    }

    impl<T> Returns for fn() -> T {
        type Output = T;
    }

    pub type Never = <fn() -> ! as Returns>::Output;
}

use kinds::{Awaited, AwaitedForValue, Immediate, Never, Outcome, StepValue};

impl<F: IntoFuture<Output = Result, IntoFuture: Send>> HandlerReturn<Awaited> for F {
    fn finish(self) -> impl Future<Output = Result> + Send {
        self.into_future()
    }
}

impl HandlerReturn<Immediate> for Never {
    async fn finish(self) -> Result {
        self
    }
}

macro_rules! steps_with_values {
    ($($(<$generic:ident: $bound:path>)? for $step:ty),*) => {$(
        impl$(<$generic: $bound + 'static>)? HandlerReturn<AwaitedForValue> for $step {
            async fn finish(self) -> Result {
                self.await.map(drop)
            }
        }
    )*};
}

steps_with_values!(<T: StepValue> for Step<T>, <T: Send> for Wait<T>, for Pdf, for Screenshot, for State);

#[cfg(feature = "request")]
steps_with_values!(for crate::api::ApiRequest);

macro_rules! step_values {
    ($($value:ty),*) => {$( impl StepValue for $value {} )*};
}

step_values!(bool, usize, String, PathBuf, Value, BoundingBox, Frame, Page, Response, StorageState);

impl<T: Send + 'static> StepValue for Option<T> {}
impl<T: Send + 'static> StepValue for Vec<T> {}

impl Outcome for () {
    fn into_result(self) -> Result {
        Ok(())
    }
}

impl Outcome for Never {
    fn into_result(self) -> Result {
        self
    }
}

impl<T> Outcome for Result<T> {
    fn into_result(self) -> Result {
        self.map(drop)
    }
}

impl<F: IntoFuture<Output: Outcome, IntoFuture: Send>> ListenerReturn<Awaited> for F {
    fn finish(self) -> impl Future<Output = Result> + Send {
        futures_util::FutureExt::map(self.into_future(), Outcome::into_result)
    }
}

impl<O: Outcome> ListenerReturn<Immediate> for O {
    fn finish(self) -> impl Future<Output = Result> + Send {
        std::future::ready(self.into_result())
    }
}
