//! Implements the interface for a page in Chromium.

use serde_json::Value;

use super::commands::input::InsertTextParams;
use super::commands::page::{self, CaptureScreenshotParams, NavigateParams, Viewport};
use super::commands::target::CloseTargetParams;
use super::context::state::CdpPage;
use super::context::{emulation, rules};
use super::network::network_error;
use super::own_scripts::{remove_own_scripts, send_own_scripts};
use super::video;
use crate::config::ViewportSize;
use crate::protocol::interface::json::{decode_base64_data, text_at};
use crate::protocol::interface::{
    InputEvent, NavigationStart, Page, PdfLayout, ProtocolError, Reply, Rule, ScreenshotClip, ready,
};

impl Page for CdpPage {
    fn id(&self) -> &str {
        &self.id
    }

    fn declare(&self, rule: Rule) -> Reply<()> {
        let Some(context) = self.context.upgrade() else { return ready(Ok(())) };
        let window_size = match rule {
            Rule::Viewport(size) if context.setup.settings.headful => Some(size),
            _ => None,
        };
        let declared = rules::declare(&context, Some(self), rule);
        let Some(size) = window_size else { return declared };
        let session = self.session.clone();
        Box::pin(async move {
            emulation::fit_window(&session, size).await?;
            declared.await
        })
    }

    fn setup_error(&self) -> Option<ProtocolError> {
        self.check_required_commands()
    }

    fn install_own_scripts(&self) -> Reply<()> {
        let Some(context) = self.context.upgrade() else { return ready(Ok(())) };
        let session = self.session.clone();
        let replies = send_own_scripts(&session, &context.setup.scripts, true);
        // Installing also registers the scripts for later documents. The page's set-up has done
        // that already, so this registration is removed.
        Box::pin(async move { remove_own_scripts(&session, replies).await })
    }

    /// A page reports its requests itself, in order with its replies.
    fn flush_request_events(&self) -> Reply<()> {
        ready(Ok(()))
    }

    fn navigate(&self, url: &str, referer: Option<&str>) -> Reply<NavigationStart> {
        let navigate = NavigateParams {
            referrer: referer.map(str::to_owned),
            // Any other policy would cut the referer short, or leave it out.
            referrer_policy: referer.map(|_| page::ReferrerPolicy::UnsafeUrl),
            ..NavigateParams::new(url)
        };
        self.session.call(navigate).read(|reply| {
            let error = text_at(&reply, "/errorText");
            Ok(match reply["loaderId"].as_str() {
                _ if reply["isDownload"] == true => NavigationStart::Download,
                _ if !error.is_empty() => NavigationStart::Failed(network_error(error)),
                Some(document) => NavigationStart::Document(document.to_owned()),
                None => NavigationStart::SameDocument,
            })
        })
    }

    fn stop_loading(&self) {
        self.session.notify(page::StopLoadingParams {});
    }

    fn reload(&self) -> Reply<()> {
        self.session.call(page::ReloadParams::default()).done()
    }

    fn history_entry(&self, offset: isize) -> Reply<Option<i64>> {
        let history = self.session.call(page::GetNavigationHistoryParams {});
        Box::pin(async move {
            let history = history.await?;
            let current = history["currentIndex"].as_u64().unwrap_or_default() as usize;
            let wanted = current.checked_add_signed(offset);
            Ok(wanted.and_then(|wanted| history["entries"][wanted]["id"].as_i64()))
        })
    }

    fn go_to_history_entry(&self, entry: i64) -> Reply<bool> {
        self.session.call(page::NavigateToHistoryEntryParams::new(entry)).read(|_| Ok(true))
    }

    fn set_content(&self, html: &str) -> Reply<()> {
        self.session.call(page::SetDocumentContentParams::new(self.id.clone(), html)).done()
    }

    fn shows_placeholder(&self) -> Reply<bool> {
        // The browser reports the URL ":" for the placeholder.
        let tree = self.session.call(page::GetFrameTreeParams {});
        tree.read(|tree| Ok(tree["frameTree"]["frame"]["url"] == ":"))
    }

    fn bring_to_front(&self) -> Reply<()> {
        self.session.call(page::BringToFrontParams {}).done()
    }

    /// Every page is set up to behave as if it had the focus, so there is nothing to do.
    fn take_focus(&self) -> Reply<()> {
        ready(Ok(()))
    }

    fn perform(&self, events: Vec<InputEvent>) -> Reply<()> {
        self.input.perform(events)
    }

    /// The browser finds the focused frame itself.
    fn insert_text(&self, _frame: &str, text: &str) -> Reply<()> {
        self.session.call(InsertTextParams::new(text)).done()
    }

    fn take_over_drag(&self, at: InputEvent) -> Reply<()> {
        let page = self.this.upgrade();
        Box::pin(async move {
            page.ok_or(ProtocolError::Detached)?.input.take_over_drag(&at.state).await
        })
    }

    fn screenshot(&self, clip: Option<ScreenshotClip>) -> Reply<Vec<u8>> {
        let params = CaptureScreenshotParams {
            clip: clip.map(|ScreenshotClip { x, y, width, height, scale, .. }| Viewport {
                x,
                y,
                width,
                height,
                scale,
            }),
            capture_beyond_viewport: clip.map(|clip| !clip.fits_viewport),
            ..Default::default()
        };
        self.session.call(params).read(|reply| decode_base64_data(&reply))
    }

    fn start_video(&self, size: ViewportSize) -> Reply<()> {
        video::start(&self.session, size)
    }

    fn finish_video(&self) -> Reply<Vec<u8>> {
        Box::pin(video::finish(self.session.clone()))
    }

    fn pdf(&self, layout: &PdfLayout) -> Reply<Vec<u8>> {
        let inches = |millimetres: f64| Some(millimetres / 25.4);
        let [paper_width, paper_height] = layout.paper.map(inches);
        let [margin_top, margin_right, margin_bottom, margin_left] = layout.margins.map(inches);
        let print = page::PrintToPdfParams {
            paper_width,
            paper_height,
            margin_top,
            margin_right,
            margin_bottom,
            margin_left,
            landscape: Some(layout.is_landscape),
            print_background: Some(layout.prints_background),
            scale: Some(layout.scale),
            page_ranges: Some(layout.page_ranges.join(",")),
            ..Default::default()
        };
        self.session.call(print).read(|reply| decode_base64_data(&reply))
    }

    fn add_removable_script(&self, source: &str) -> Reply<String> {
        let add = page::AddScriptToEvaluateOnNewDocumentParams::new(source);
        self.session.call(add).read(|reply| Ok(text_at(&reply, "/identifier")))
    }

    fn remove_script(&self, id: &str) {
        self.session.notify(page::RemoveScriptToEvaluateOnNewDocumentParams::new(id.to_owned()));
    }

    fn close(&self) -> Reply<()> {
        let Some(context) = self.context.upgrade() else { return ready(Ok(())) };
        context.browser_session.call(CloseTargetParams::new(self.id.clone())).done()
    }

    fn send_cdp_command(&self, method: &str, params: Value) -> Reply<Value> {
        Box::pin(self.session.call_by_name(method, params))
    }
}
