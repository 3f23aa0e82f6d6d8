//! Small helpers for locks and futures.

use std::pin::Pin;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll};

use futures_util::future::{MaybeDone, maybe_done};

/// Locks `mutex`, even if a thread has panicked while holding it.
pub(crate) fn lock<T: ?Sized>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Runs the futures at the same time, and returns their outputs in order.
///
/// `futures_util::future::join_all` does the same, but includes a scheduler for long lists that
/// adds about 4,000 lines of LLVM code for each type of future. Our lists are too short to need it:
/// they have, for example, one future for each frame or page.
///
/// The iterator is used up before this function returns. So if making each future sends a command
/// to the browser, all the commands are sent even before the result is awaited.
pub(crate) fn join_all<F: Future>(futures: impl IntoIterator<Item = F>) -> JoinAll<F> {
    let mut running = Vec::new();
    for future in futures {
        running.push(Box::pin(maybe_done(future)));
    }
    JoinAll(running)
}

/// The future that [`join_all`] returns.
pub(crate) struct JoinAll<F: Future>(Vec<Pin<Box<MaybeDone<F>>>>);

impl<F: Future> Future for JoinAll<F> {
    type Output = Vec<F::Output>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        let mut are_all_done = true;
        for future in &mut self.0 {
            are_all_done &= future.as_mut().poll(context).is_ready();
        }
        if !are_all_done {
            return Poll::Pending;
        }
        let mut outputs = Vec::new();
        for future in &mut self.0 {
            outputs.push(future.as_mut().take_output().expect("every future has ended"));
        }
        Poll::Ready(outputs)
    }
}
