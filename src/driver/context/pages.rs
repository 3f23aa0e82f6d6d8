//! Opens pages in a context, and registers the pages and shared workers that the app opens.
//!
//! The browser reports each new page or worker with the event `Target.attachedToTarget`, here
//! called an attachment. It keeps the page or worker paused until Mendwright has set up its
//! session, the channel through which commands are sent to it.

use serde_json::Value;

use crate::driver::json::text_at;
use crate::driver::session_owner::SessionOwner;
use crate::driver::sessions::SessionKind;
use crate::driver::{
    Attempt, BrowserContext, BrowserPage, ContextEvent, Obstacle, emulation, setup,
};
use crate::protocol::cdp::commands::{page, target};
use crate::sync::lock;

/// Opens a blank page, and waits until the page is ready to navigate.
pub(crate) async fn open_page(context: &BrowserContext) -> Attempt<BrowserPage> {
    let attachment = create_paused_page(context).await?;
    // Most tests leave the blank document at once, so that document gets Mendwright's scripts only
    // when the test first needs them there. The exception is a context with init scripts or a fake
    // clock. Those may rely on Mendwright's scripts, so the document then gets Mendwright's scripts
    // straight away.
    let lacks_scripts = !context.rules().has_scripts();
    let page =
        add_page(context, &attachment, lacks_scripts).ok_or_else(Obstacle::context_closed)?;
    emulation::fit_window(&page).await?;
    // Navigating before the set-up commands are answered can crash the renderer. This command is
    // answered after all of them.
    page.session().call(page::GetFrameTreeParams {}).await?;
    emulation::check_timezone_and_locale(&page).await?;
    page.sessions().check_setup()?;
    Ok(page)
}

/// While a page is being created, the attachments of new pages are queued. Dropping this value ends
/// the queueing, and adds the pages that are still in the queue to the context. Using `Drop` covers
/// a creation that is cancelled.
struct AddQueuedPages<'a>(&'a BrowserContext);

impl Drop for AddQueuedPages<'_> {
    fn drop(&mut self) {
        for attachment in self.0.opening().stop_queueing() {
            add_page(self.0, &attachment, false);
        }
    }
}

/// Creates a page in which nothing runs yet, and returns its attachment. The page is not added to
/// the context's list.
pub(super) async fn create_paused_page(context: &BrowserContext) -> Attempt<Value> {
    let _turn = context.opening().start_queueing().await;
    let _add_others = AddQueuedPages(context);
    let mut changes = context.changes().subscribe();
    let id = request_page(context).await?;
    loop {
        if let Some(attachment) = context.opening().take(&id) {
            return Ok(attachment);
        }
        changes.changed().await.map_err(|_| Obstacle::context_closed())?;
    }
}

/// Attaches to the blank page that was created in advance with the context, if there is one that is
/// still unused. Otherwise has the browser create a page. Returns the page's id.
async fn request_page(context: &BrowserContext) -> Attempt<String> {
    let info = context.info();
    let blank_page = lock(&info.blank_page).take();
    if let Some(id) = blank_page {
        let attach =
            target::AttachToTargetParams { target_id: id.clone().into(), flatten: Some(true) };
        info.browser.call(attach).await?;
        return Ok(id);
    }
    let create = target::CreateTargetParams {
        browser_context_id: Some(info.id.clone()),
        ..target::CreateTargetParams::new("about:blank")
    };
    Ok(text_at(&info.browser.call(create).await?, "/targetId"))
}

/// Adds a new page to the context. While `create_paused_page` is running, a page that is not a
/// popup may be the one that it is waiting for, so that page's attachment is queued instead.
pub(in crate::driver) fn on_page_attached(context: &BrowserContext, attachment: Value) {
    let is_popup = attachment["targetInfo"]["openerId"].is_string();
    let unqueued = if is_popup { Some(attachment) } else { context.opening().queue(attachment) };
    if let Some(attachment) = unqueued {
        add_page(context, &attachment, false);
    }
}

/// Adds a paused page to the context, sets the page up and lets it run. Returns `None` if the
/// context has been closed.
fn add_page(
    context: &BrowserContext,
    attachment: &Value,
    lacks_scripts: bool,
) -> Option<BrowserPage> {
    let opener_id = attachment["targetInfo"]["openerId"].as_str();
    let page = BrowserPage::new(
        context.if_open()?,
        text_at(attachment, "/targetInfo/targetId"),
        &text_at(attachment, "/sessionId"),
        opener_id.and_then(|id| context.page_with_id(id)),
        lacks_scripts,
    );
    // The page is listed before its set-up, so that it cannot miss a change that the test makes to
    // the whole context meanwhile, such as a new route or init script.
    context.add_page(page.clone());
    setup::prepare_session(&SessionOwner::Page(page.clone()), page.session(), SessionKind::Page);
    context.log_event(opener_id, ContextEvent::Page(page.clone()));
    Some(page)
}

/// Sets up a new shared worker or service worker, and lets it run.
pub(in crate::driver) fn on_shared_worker_attached(context: &BrowserContext, attachment: &Value) {
    let Some(context) = context.if_open() else { return };
    let owner = SessionOwner::Workers(context.workers_or_new());
    let session =
        context.info().browser.register_child(&text_at(attachment, "/sessionId"), owner.listener());
    setup::prepare_session(&owner, &session, SessionKind::SharedWorker);
}
