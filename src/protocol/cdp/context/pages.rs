//! Opens pages in a context, and adds the pages, frames and workers that the app opens.
//!
//! The browser reports each new target (a page, a frame in another process, or a worker) with the
//! event `Target.attachedToTarget`, here called an attachment. It keeps the target paused until it
//! has been set up. Only a blank page that was prepared in advance is already running by then.

use std::sync::{Arc, Mutex, OnceLock, Weak};

use serde_json::Value;

use super::setup::ScriptsFor;
use super::state::{CdpContext, CdpPage, Target, TargetKind};
use super::{emulation, setup};
use crate::protocol::cdp::commands::{page, target};
use crate::protocol::cdp::input::PageInput;
use crate::protocol::cdp::own_scripts::remove_own_scripts;
use crate::protocol::cdp::realm::CdpRealm;
use crate::protocol::cdp::{Session, runtime};
use crate::protocol::interface::json::text_at;
use crate::protocol::interface::{Event, ProtocolError, RealmKind};
use crate::sync::lock;

/// Opens a blank page, waits until it is ready to navigate, and returns its id.
pub(super) async fn open_page(context: &CdpContext) -> Result<String, ProtocolError> {
    // Most tests leave the blank document at once, so that document gets Mendwright's scripts only
    // when the test first needs them there. The exception is a context with init scripts or a fake
    // clock. Those may rely on Mendwright's scripts, so the document then gets Mendwright's scripts
    // straight away.
    let has_test_scripts = {
        let rules = lock(&context.rules);
        !rules.scripts.is_empty() || rules.clock.is_some()
    };
    let prepared = lock(&context.blank_page).take();
    let (attachment, scripts) = match (prepared, has_test_scripts) {
        (None, true) => (create_paused_page(context).await?, ScriptsFor::AllDocuments),
        (None, false) => (create_paused_page(context).await?, ScriptsFor::LaterDocuments),
        (Some(page), true) => {
            remove_own_scripts(&page.session, page.sent_scripts).await?;
            (page.attachment, ScriptsFor::AllDocuments)
        }
        (Some(page), false) => (page.attachment, ScriptsFor::AlreadySent(page.sent_scripts)),
    };
    let (page, region) = add_page(context, &attachment, scripts)?;
    let settings = &context.setup.settings;
    if settings.headful {
        emulation::fit_window(&page.session, settings.viewport).await?;
    }
    // Navigating before the set-up commands are answered can crash the renderer. This command is
    // answered after all of them.
    page.session.call(page::GetFrameTreeParams {}).await?;
    if let Some(region) = region {
        region.check(settings).await?;
    }
    page.check_required_commands().map_or_else(|| Ok(page.id.clone()), Err)
}

/// While a page is being created, the attachments of new pages are queued. Dropping this value ends
/// the queueing, and adds the pages that are still in the queue to the context. Using `Drop` covers
/// a creation that is cancelled.
struct AddQueuedPages<'a>(&'a CdpContext);

impl Drop for AddQueuedPages<'_> {
    fn drop(&mut self) {
        for attachment in self.0.opening.stop_queueing() {
            let _ = add_page(self.0, &attachment, ScriptsFor::AllDocuments);
        }
    }
}

/// Creates a page in which nothing runs yet, and returns its attachment. The page is not added to
/// the context.
pub(super) async fn create_paused_page(context: &CdpContext) -> Result<Value, ProtocolError> {
    let _turn = context.opening.start_queueing().await;
    let _add_others = AddQueuedPages(context);
    let create = target::CreateTargetParams {
        browser_context_id: Some(context.id.clone().into()),
        ..target::CreateTargetParams::new("about:blank")
    };
    let id = text_at(&context.browser_session.call(create).await?, "/targetId");
    Ok(context.opening.take(&id).await)
}

/// Adds a new page to the context. While `create_paused_page` is running, a page that is not a
/// popup may be the one that it is waiting for, so that page's attachment is queued instead.
pub(in crate::protocol::cdp) fn on_page_attached(context: &CdpContext, attachment: Value) {
    let is_popup = attachment["targetInfo"]["openerId"].is_string();
    let unqueued = if is_popup { Some(attachment) } else { context.opening.queue(attachment) };
    if let Some(attachment) = unqueued {
        let _ = add_page(context, &attachment, ScriptsFor::AllDocuments);
    }
}

/// Adds a paused page to the context, sets the page up and lets it run. Fails if the context has
/// been closed.
fn add_page(
    context: &CdpContext,
    attachment: &Value,
    scripts: ScriptsFor,
) -> Result<(Arc<CdpPage>, Option<emulation::TimezoneAndLocaleReplies>), ProtocolError> {
    if context.is_closed() {
        return Err(ProtocolError::Detached);
    }
    let target = Arc::new_cyclic(|target: &Weak<Target>| {
        let session_id = text_at(attachment, "/sessionId");
        let session = context.browser_session.register_child(&session_id, target.clone());
        let page = Arc::new_cyclic(|this| CdpPage {
            id: text_at(attachment, "/targetInfo/targetId"),
            this: this.clone(),
            context: context.this.clone(),
            session: session.clone(),
            rules: Mutex::default(),
            input: PageInput::new(session.clone(), context.facts.is_on_mac),
            required_commands: Mutex::default(),
            setup_error: OnceLock::new(),
        });
        Target::new(session, TargetKind::Page, context, Some(page))
    });
    let page = target.page.clone().expect("the target has just been given its page");
    let opener = attachment["targetInfo"]["openerId"].as_str().map(str::to_owned);
    let lacks_scripts = !matches!(scripts, ScriptsFor::AllDocuments);
    context.emit(Some(&page.id), Event::PageCreated { page: page.clone(), opener, lacks_scripts });
    let region = setup::prepare_target(context, &target, scripts);
    context.emit(Some(&page.id), Event::PageReady);
    Ok((page, region))
}

/// Sets up a new frame or worker, and lets it run. Any other kind of target is resumed and ignored.
/// `parent` is the session that has reported the attachment, and `page` is that session's page.
pub(in crate::protocol::cdp) fn on_other_target_attached(
    context: &CdpContext,
    parent: &Session,
    page: Option<Arc<CdpPage>>,
    attachment: &Value,
) {
    let id = text_at(attachment, "/sessionId");
    let kind = match attachment["targetInfo"]["type"].as_str() {
        Some("iframe") => Some(TargetKind::Frame),
        Some("worker") => Some(TargetKind::Worker),
        Some("service_worker" | "shared_worker") => Some(TargetKind::SharedWorker),
        _ => None,
    };
    let Some(kind) = kind.filter(|_| !context.is_closed()) else {
        let session = parent.register_child(&id, Weak::<Target>::new());
        session.notify(runtime::RunIfWaitingForDebuggerParams {});
        return parent.notify(target::DetachFromTargetParams { session_id: Some(id.into()) });
    };
    let target = Arc::new_cyclic(|target: &Weak<Target>| {
        Target::new(parent.register_child(&id, target.clone()), kind, context, page)
    });
    setup::prepare_target(context, &target, ScriptsFor::AllDocuments);
    if !kind.has_documents() {
        let url = text_at(attachment, "/targetInfo/url");
        let realm = Arc::new(CdpRealm::default_of(&target.session));
        context.emit(target.page_id(), Event::RealmCreated(realm, RealmKind::Worker { url }));
    }
}
