//! Sets up each new target: a page, a frame in another process, or a worker. The browser keeps the
//! target paused until the set-up commands have been sent, so none of the app's code runs
//! unobserved. A page that was prepared in advance is not paused, but it is still blank.

use std::sync::Arc;

use super::emulation::{self, TimezoneAndLocaleReplies};
use super::rules;
use super::state::{CdpContext, Target, TargetKind};
use crate::protocol::cdp::commands::{log, network, page, target};
use crate::protocol::cdp::own_scripts::send_own_scripts;
use crate::protocol::cdp::{PendingReply, Session, debugger, runtime};
use crate::protocol::interface::{
    ISOLATED_WORLD_NAME, REQUEST_BODY_BYTES_REPORTED, RESPONSE_BODY_BYTES_KEPT, SIGNAL_BINDING,
};
use crate::sync::lock;

/// How a new target gets Mendwright's scripts.
pub(super) enum ScriptsFor {
    AllDocuments,
    /// The present document is not given them.
    LaterDocuments,
    /// Like `LaterDocuments`, for a page that has been sent them already. Holds the replies.
    AlreadySent([PendingReply; 2]),
}

/// Adds a paused target to the context, sends it all the set-up commands, and then lets it run.
/// For a target with documents, returns the replies to setting the time zone and the locale.
pub(super) fn prepare_target(
    context: &CdpContext,
    target: &Arc<Target>,
    scripts: ScriptsFor,
) -> Option<TimezoneAndLocaleReplies> {
    // The target is listed before its set-up, so that it cannot miss a rule that is declared
    // meanwhile.
    lock(&context.targets).push(Arc::clone(target));
    let session = &target.session;
    if target.kind.has_documents() {
        prepare_documents(context, target, scripts);
    } else {
        pause_worker_for_hooks(session);
        session.notify(runtime::EnableParams {});
    }
    // With these options, a response's body can still be read after the page has navigated away.
    let network = session.call(network::EnableParams {
        enable_durable_messages: Some(true),
        max_total_buffer_size: Some(RESPONSE_BODY_BYTES_KEPT as i64),
        max_post_data_size: Some(REQUEST_BODY_BYTES_REPORTED as i64),
        ..Default::default()
    });
    target.require("the reports of requests", network);
    let child_kinds = ["iframe", "worker"]
        .map(|kind| target::FilterEntry { exclude: None, r#type: Some(kind.to_owned()) });
    session.notify(target::SetAutoAttachParams {
        flatten: Some(true),
        filter: Some(target::TargetFilter::new(child_kinds)),
        ..target::SetAutoAttachParams::new(true, true)
    });
    let region =
        target.kind.has_documents().then(|| emulation::send_fixed_settings(context, target));
    // A dedicated worker takes the user agent from its page.
    if target.kind != TargetKind::Worker {
        emulation::send_user_agent(context, target);
    }
    rules::send_to_new_target(context, target);
    session.notify(runtime::RunIfWaitingForDebuggerParams {});
    region
}

/// Turns on the events about frames and errors, and installs Mendwright's scripts.
fn prepare_documents(context: &CdpContext, target: &Target, scripts: ScriptsFor) {
    let session = &target.session;
    target.require("the reports of frames", session.call(page::EnableParams::default()));
    target.require("the reports of errors", session.call(runtime::EnableParams {}));
    target.require("the reports of errors", session.call(log::EnableParams {}));
    // Keep the operating system's file dialog from opening, since no test could answer it.
    session.notify(page::SetInterceptFileChooserDialogParams::new(true));
    session.notify(runtime::AddBindingParams {
        execution_context_name: Some(ISOLATED_WORLD_NAME.to_owned()),
        ..runtime::AddBindingParams::new(SIGNAL_BINDING)
    });
    let replies = match scripts {
        ScriptsFor::AllDocuments => send_own_scripts(session, &context.setup.scripts, true),
        ScriptsFor::LaterDocuments => send_own_scripts(session, &context.setup.scripts, false),
        ScriptsFor::AlreadySent(replies) => replies,
    };
    for reply in replies {
        target.require("Mendwright's scripts", reply);
    }
}

/// Makes a new worker pause just before its first script. The hooks cannot be installed earlier,
/// because until then the worker lacks `setTimeout` and other globals.
fn pause_worker_for_hooks(session: &Session) {
    use debugger::SetInstrumentationBreakpointInstrumentation::BeforeScriptExecution;
    session.notify(debugger::EnableParams::default());
    session.notify(debugger::SetInstrumentationBreakpointParams::new(BeforeScriptExecution));
}

/// Installs the hooks in a worker that `pause_worker_for_hooks` has paused, and resumes it.
pub(in crate::protocol::cdp) fn on_worker_paused(context: &CdpContext, target: &Target) {
    emulation::set_navigator_in_paused_worker(context, target);
    target.session.notify(runtime::EvaluateParams::new((context.setup.scripts.worker_hooks)()));
    target.session.notify(debugger::DisableParams {});
}
