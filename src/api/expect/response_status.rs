//! Checks a response's status for `to_be_ok`.

use crate::api::Response;
use crate::assertions::wording::clip;
use crate::driver::{Attempt, Obstacle};
use crate::error::ErrorKind;
use crate::session::evidence;

/// A status never changes, so a wrong one fails at once.
pub(super) async fn check_status(response: &Response, is_negated: bool) -> Attempt<()> {
    if response.ok() != is_negated {
        return Ok(());
    }
    let scope = &response.request.context_scope;
    let body = response.body.read().await.unwrap_or_default();
    // Secrets are masked before the body is cut, so that the cut cannot go through one.
    evidence::learn_credentials(&scope.test).await;
    let body = scope.record().redactor.mask_secrets(String::from_utf8_lossy(&body).trim());
    let body = if body.is_empty() { String::new() } else { format!(": {}", clip(&body)) };
    let answer = format!("the server answered {}{body}", response.summary());
    Err(Obstacle::Fatal(ErrorKind::Assertion, answer))
}
