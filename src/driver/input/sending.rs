//! Judges the browser's reply to an input, such as a click or a key press.

use crate::driver::Attempt;
use crate::protocol::{ProtocolError, Reply};

/// Waits until the page has handled an input. It is no failure if the page goes away meanwhile,
/// since the input may be the very reason. Whether the input has arrived is checked elsewhere.
pub(in crate::driver) async fn await_handled(reply: Reply<()>) -> Attempt<()> {
    match reply.await {
        Err(error) if !error.is_target_gone() && !matches!(error, ProtocolError::Disconnected) => {
            Err(error.into())
        }
        _ => Ok(()),
    }
}
