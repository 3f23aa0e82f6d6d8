//! Sets up each new DevTools protocol session of a page, a frame or a worker. The browser keeps the
//! new session's page, frame or worker paused until the set-up commands have been sent, so none of
//! the app's code runs unobserved.

use super::configure::{self, RuleKind};
use super::context::event_log::REQUEST_BODY_BYTES_KEPT;
use super::network::exchange::RESPONSE_BODY_BYTES_KEPT;
use super::page::exposed;
use super::session_owner::SessionOwner;
use super::sessions::SessionKind;
use super::{BrowserPage, emulation};
use crate::injected::bundle;
use crate::protocol::cdp::commands::{log, network, page, target};
use crate::protocol::cdp::{PendingReply, Session, runtime};

/// Adds a paused session to the sessions of `owner`, sends it all the set-up commands, and then
/// lets its page, frame or worker run.
pub(super) fn prepare_session(owner: &SessionOwner, session: &Session, kind: SessionKind) {
    owner.sessions().add(session.clone(), kind);
    match owner.page().filter(|_| kind.has_documents()) {
        Some(page) => prepare_documents(page, session),
        None => {
            bundle::pause_worker_for_hooks(session);
            session.notify(runtime::EnableParams {});
        }
    }
    // With these options, a response's body can still be read after the page has navigated away.
    let network = session.call(network::EnableParams {
        enable_durable_messages: Some(true),
        max_total_buffer_size: Some(RESPONSE_BODY_BYTES_KEPT),
        max_post_data_size: Some(REQUEST_BODY_BYTES_KEPT as i64),
        ..Default::default()
    });
    owner.require("the reports of requests", network);
    let child_kinds = ["iframe", "worker"]
        .map(|kind| target::FilterEntry { exclude: None, r#type: Some(kind.to_owned()) });
    session.notify(target::SetAutoAttachParams {
        flatten: Some(true),
        filter: Some(target::TargetFilter::new(child_kinds)),
        ..target::SetAutoAttachParams::new(true, true)
    });
    match kind {
        SessionKind::Page | SessionKind::Frame => {
            emulation::send_fixed_settings(owner, session, kind)
        }
        SessionKind::SharedWorker => emulation::send_user_agent(owner, session, kind),
        // A dedicated worker takes the user agent from its page.
        SessionKind::Worker => {}
    }
    for (rules, description) in RuleKind::ALL {
        for answer in configure::send_rules(owner, rules, session, kind, true) {
            owner.require(description, answer);
        }
    }
    session.notify(runtime::RunIfWaitingForDebuggerParams {});
}

/// Turns on the events about frames and errors, and installs Mendwright's scripts and then what the
/// test has asked for: exposed functions, the fake clock and the init scripts.
fn prepare_documents(page: &BrowserPage, session: &Session) {
    let require = |what, answer: PendingReply| page.sessions().require(what, answer);
    require("the reports of frames", session.call(page::EnableParams::default()));
    require("the reports of errors", session.call(runtime::EnableParams {}));
    require("the reports of errors", session.call(log::EnableParams {}));
    // Keep the operating system's file dialog from opening, since no test could answer it.
    session.notify(page::SetInterceptFileChooserDialogParams::new(true));
    session.notify(runtime::AddBindingParams {
        execution_context_name: Some(bundle::ISOLATED_WORLD_NAME.to_owned()),
        ..runtime::AddBindingParams::new(bundle::SIGNAL_BINDING)
    });
    let runs_now = !page.tracker().lacks_scripts();
    for answer in bundle::install(session, &page.settings().test_id_attribute, runs_now) {
        require("Mendwright's scripts", answer);
    }

    if page.find_rule(|rules| rules.has_exposed_functions().then_some(())).is_some() {
        let add_binding = runtime::AddBindingParams::new(exposed::BINDING);
        require("exposed functions", session.call(add_binding));
    }
    let mut scripts = page.context().rules().scripts();
    scripts.extend(page.rules().scripts());
    for source in &scripts {
        require("an init script or the clock", configure::send_script(session, source, true));
    }
}
