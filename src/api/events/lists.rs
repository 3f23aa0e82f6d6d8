//! The steps that list what has happened in a page or a context, and that clear those lists.
//!
//! Each list is read once the pages have settled, as a count is. It fails if entries are known to
//! be missing from it, since a test may conclude from it that something has not happened.

use std::sync::Arc;

use crate::api::handlers::task::is_in_handler;
use crate::api::step::builder::StepBuilder;
use crate::api::{ConsoleMessage, PageError, Request, Response, Step, WebSocket, Worker};
use crate::driver::{Attempt, NetworkRequest, Reported};
use crate::operation::StepKind;
use crate::session::StepScope;
use crate::step::test_end;

pub(crate) const CLEAR_REQUESTS: &str = "call `clear_requests()` on the way, or use `on_request`";

#[track_caller]
pub(super) fn list_builder(scope: &Arc<StepScope>, name: &str) -> StepBuilder {
    let mut builder =
        StepBuilder::new(scope, name, StepKind::Count, None).settling_outside_handlers();
    builder.plan.options.ai = Some(false);
    // What has happened can be listed while the page shows a spinner.
    builder.plan.allows_busy_page = true;
    builder
}

#[track_caller]
fn list_step<T: Send + 'static>(
    scope: &Arc<StepScope>,
    name: &str,
    read: fn(&Arc<StepScope>) -> Attempt<T>,
) -> Step<T> {
    list_builder(scope, name).step_with((Arc::clone(scope), read), |_, (scope, read)| {
        Box::pin(std::future::ready(read(scope)))
    })
}

fn all_requests(scope: &StepScope) -> Attempt<Vec<Arc<NetworkRequest>>> {
    scope.driver.check_reports(Reported::Requests)?;
    scope
        .driver
        .context()
        .history()
        .requests
        .all_if_complete(scope.driver.page_id(), CLEAR_REQUESTS)
}

#[track_caller]
pub(crate) fn requests(scope: &Arc<StepScope>) -> Step<Vec<Request>> {
    list_step(scope, "requests", |scope| {
        Ok(all_requests(scope)?.iter().map(|request| Request::reported(scope, request)).collect())
    })
}

#[track_caller]
pub(crate) fn responses(scope: &Arc<StepScope>) -> Step<Vec<Response>> {
    list_step(scope, "responses", |scope| {
        Ok(all_requests(scope)?
            .iter()
            .filter_map(|request| Response::reported(scope, request))
            .collect())
    })
}

#[track_caller]
pub(crate) fn failed_requests(scope: &Arc<StepScope>) -> Step<Vec<Request>> {
    list_step(scope, "failed_requests", |scope| {
        let mut requests = all_requests(scope)?;
        requests.retain(|request| request.failure().is_some());
        Ok(requests.iter().map(|request| Request::reported(scope, request)).collect())
    })
}

#[track_caller]
pub(crate) fn console_messages(scope: &Arc<StepScope>) -> Step<Vec<ConsoleMessage>> {
    list_step(scope, "console_messages", |scope| {
        scope.driver.check_reports(Reported::Console)?;
        let advice = "call `clear_console_messages()` on the way, or use `on_console`";
        let all = scope
            .driver
            .context()
            .history()
            .messages
            .all_if_complete(scope.driver.page_id(), advice)?;
        Ok(all
            .into_iter()
            .map(|logged| ConsoleMessage { scope: Arc::clone(scope), logged })
            .collect())
    })
}

#[track_caller]
pub(crate) fn page_errors(scope: &Arc<StepScope>) -> Step<Vec<PageError>> {
    list_step(scope, "page_errors", |scope| {
        scope.driver.check_reports(Reported::Console)?;
        let advice = "call `clear_page_errors()` on the way, or use `on_page_error`";
        let all = scope
            .driver
            .context()
            .history()
            .errors
            .all_if_complete(scope.driver.page_id(), advice)?;
        let errors = all.into_iter().map(|logged| PageError { scope: Arc::clone(scope), logged });
        Ok(errors.inspect(PageError::allow).collect())
    })
}

#[track_caller]
pub(crate) fn web_sockets(scope: &Arc<StepScope>) -> Step<Vec<WebSocket>> {
    list_step(scope, "web_sockets", |scope| {
        scope.driver.check_reports(Reported::Sockets)?;
        let all = scope
            .driver
            .context()
            .history()
            .sockets
            .all_if_complete(scope.driver.page_id(), "use `on_web_socket`")?;
        Ok(all.into_iter().map(|watched| WebSocket { scope: Arc::clone(scope), watched }).collect())
    })
}

#[track_caller]
pub(crate) fn workers(scope: &Arc<StepScope>) -> Step<Vec<Worker>> {
    list_step(scope, "workers", |scope| {
        let mut all = scope.driver.context().history().workers.clone();
        all.retain(|worker| {
            scope.driver.page_id().is_none_or(|id| worker.page_id.as_deref() == Some(id))
        });
        Ok(all.into_iter().map(|running| Worker { scope: Arc::clone(scope), running }).collect())
    })
}

#[track_caller]
pub(crate) fn clear_requests(scope: &Arc<StepScope>) -> Step {
    let clearing = list_step(scope, "clear_requests", |scope| {
        let history = &mut *scope.driver.context().history();
        history.requests.clear(scope.driver.page_id());
        history.hidden_unloads.clear(scope.driver.page_id());
        Ok(())
    });
    // The page may be waiting for this very handler, so no assertion could be confirmed.
    if is_in_handler() {
        return clearing;
    }
    // A `to_have_requested` that is still to be run again needs the list as it is now.
    let scope = Arc::clone(scope);
    clearing.after(Box::pin(async move {
        for scope in StepScope::all_in(&scope.test, &scope.context) {
            test_end::confirm_assertions(&scope).await;
        }
    }))
}

#[track_caller]
pub(crate) fn clear_console_messages(scope: &Arc<StepScope>) -> Step {
    list_step(scope, "clear_console_messages", |scope| {
        scope.driver.context().history().messages.clear(scope.driver.page_id());
        Ok(())
    })
}

#[track_caller]
pub(crate) fn clear_page_errors(scope: &Arc<StepScope>) -> Step {
    list_step(scope, "clear_page_errors", |scope| {
        scope.driver.context().history().errors.clear(scope.driver.page_id());
        Ok(())
    })
}
