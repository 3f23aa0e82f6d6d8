//! Implements the interface for a page in Firefox.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;

use serde_json::{Value, json};

use super::connection::{done, unsupported};
use super::context::{permissions, rules, scripts};
use super::input::actions_for;
use super::network::network_error;
use super::realm::local_value;
use super::state::BidiPage;
use super::{drag, marker_request};
use crate::config::ViewportSize;
use crate::image::Image;
use crate::protocol::interface::json::{decode_base64_data, text_at};
use crate::protocol::interface::{
    InputAction, InputEvent, NavigationStart, Page, PdfLayout, ProtocolError, Realm, Reply, Rule,
    ScreenshotClip, function_source, ready,
};
use crate::sync::lock;

const INSERT_TEXT: &str = include_str!("js/insert-text.js");

impl Page for BidiPage {
    fn id(&self) -> &str {
        &self.id
    }

    fn declare(&self, rule: Rule) -> Reply<()> {
        match self.context.upgrade() {
            Some(context) => rules::declare(&context, Some(self), rule),
            None => ready(Ok(())),
        }
    }

    /// The requests of shared workers and service workers reach the network in spite of any route,
    /// and even while the context is offline. `allowed_hosts` stops only some of them.
    fn setup_error(&self) -> Option<ProtocolError> {
        let context = self.context.upgrade()?;
        let has_routes = lock(&self.rules).interception.as_ref().is_some_and(|it| it.has_routes);
        let rule = if has_routes {
            "a route"
        } else if context.setup.allowed_hosts.is_some() {
            "`allowed_hosts`"
        } else {
            lock(&context.rules).network.is_offline.then_some("going offline")?
        };
        context.unsupported_with_background_worker(rule)
    }

    fn flush_request_events(&self) -> Reply<()> {
        marker_request::send(&self.registry)
    }

    /// Every document has the scripts from its start.
    fn install_own_scripts(&self) -> Reply<()> {
        ready(Ok(()))
    }

    fn navigate(&self, url: &str, referer: Option<&str>) -> Reply<NavigationStart> {
        if referer.is_some() {
            return ready(Err(unsupported("the `referer` of a navigation")));
        }
        if let Some(context) = self.context.upgrade() {
            permissions::grant_to_origin_of(&context, url);
        }
        lock(&self.navigation_without_document).take();
        // With `none`, Firefox answers once the new document has replaced the old one.
        let reply = self.call("browsingContext.navigate", json!({ "url": url, "wait": "none" }));
        let page = self.this.clone();
        Box::pin(async move {
            let reply = reply.await;
            let ended_early =
                page.upgrade().and_then(|page| lock(&page.navigation_without_document).take());
            match (reply, ended_early) {
                (Ok(reply), Some((id, start))) if reply["navigation"] == id => Ok(start),
                (Ok(reply), _) => Ok(NavigationStart::Document(text_at(&reply, "/navigation"))),
                // The event for a failed request says more than the reply does.
                (Err(ProtocolError::Refused(_)), Some((_, start))) => Ok(start),
                (Err(ProtocolError::Refused(reason)), None) if reason.contains("NS_") => {
                    let name = reason.trim_start_matches("Error: ").to_owned();
                    Ok(NavigationStart::Failed(network_error(name)))
                }
                (Err(other), _) => Err(other),
            }
        })
    }

    fn stop_loading(&self) {
        drop(self.current_realm(&self.id, true).evaluate("stop()"));
    }

    fn reload(&self) -> Reply<()> {
        let reply = self.call("browsingContext.reload", json!({ "wait": "none" }));
        Box::pin(async move {
            match reply.await {
                // The reload has started, and has failed or been dismissed. The page's events say
                // what became of it.
                Err(ProtocolError::Refused(reason))
                    if reason.contains("NS_") || reason.contains("Beforeunload") =>
                {
                    Ok(())
                }
                other => other.map(drop),
            }
        })
    }

    /// Firefox does not list the history, so an entry's number is its offset.
    fn history_entry(&self, offset: isize) -> Reply<Option<i64>> {
        ready(Ok(Some(offset as i64)))
    }

    fn go_to_history_entry(&self, offset: i64) -> Reply<bool> {
        let reply = self.call("browsingContext.traverseHistory", json!({ "delta": offset }));
        Box::pin(async move {
            match reply.await {
                Err(ProtocolError::Refused(reason)) if reason.contains("History entry") => {
                    Ok(false)
                }
                other => other.and(Ok(true)),
            }
        })
    }

    fn set_content(&self, html: &str) -> Reply<()> {
        let write = "html => { document.open(); document.write(html); document.close(); }";
        let written =
            self.current_realm(&self.id, true).call_function(write, vec![local_value(html.into())]);
        Box::pin(async move {
            written.await.map(drop).map_err(|error| match error {
                ProtocolError::Thrown(message) => {
                    ProtocolError::Refused(format!("the page refused the content: {message}"))
                }
                other => other,
            })
        })
    }

    fn shows_placeholder(&self) -> Reply<bool> {
        let page = self.this.clone();
        Box::pin(async move {
            let page = page.upgrade().ok_or(ProtocolError::Detached)?;
            // `window.open` starts the navigation only after Firefox has reported the popup. The
            // opener runs no timer until that call has returned. Errors mean that it has gone.
            if let Some(opener) = &page.opener_frame {
                let timer = "new Promise(resolve => setTimeout(resolve))";
                let _ = page.current_realm(opener, true).evaluate(timer).await;
            }
            page.current_realm(&page.id, true).evaluate("0").await?;
            let frames = lock(&page.registry.frames);
            Ok(frames.get(&page.id).is_some_and(|main| main.navigation.is_some()))
        })
    }

    fn bring_to_front(&self) -> Reply<()> {
        done(self.call("browsingContext.activate", json!({})))
    }

    fn take_focus(&self) -> Reply<()> {
        if self.may_lack_focus.load(SeqCst) { self.bring_to_front() } else { ready(Ok(())) }
    }

    fn perform(&self, events: Vec<InputEvent>) -> Reply<()> {
        if events.is_empty() {
            return ready(Ok(()));
        }
        if lock(&self.drag).is_some()
            && let Some(page) = self.this.upgrade()
        {
            return Box::pin(async move { page.perform_during_drag(events).await });
        }
        self.send_input(&events)
    }

    fn insert_text(&self, frame: &str, text: &str) -> Reply<()> {
        let Some(page) = self.this.upgrade() else { return ready(Err(ProtocolError::Detached)) };
        let text = local_value(text.into());
        let insert_in = move |page: &Arc<Self>, frame: &str| {
            let realm = page.current_realm(frame, true);
            realm.call_function(function_source(INSERT_TEXT), vec![text.clone()])
        };
        let mut reply = insert_in(&page, frame);
        Box::pin(async move {
            while let Some(focused_frame) = reply.await?["value"]["context"].as_str() {
                reply = insert_in(&page, focused_frame);
            }
            Ok(())
        })
    }

    fn take_over_drag(&self, at: InputEvent) -> Reply<()> {
        let Some(page) = self.this.upgrade() else { return ready(Err(ProtocolError::Detached)) };
        Box::pin(async move { drag::take_over(&page, &at.state).await })
    }

    fn screenshot(&self, clip: Option<ScreenshotClip>) -> Reply<Vec<u8>> {
        let params = match clip {
            Some(ScreenshotClip { x, y, width, height, .. }) => json!({
                "origin": "document",
                "clip": { "type": "box", "x": x, "y": y, "width": width, "height": height },
            }),
            None => json!({}),
        };
        let reply = self.call("browsingContext.captureScreenshot", params);
        Box::pin(async move {
            let png = decode_base64_data(&reply.await?)?;
            let Some(scale) = clip.map(|clip| clip.scale).filter(|scale| *scale != 1.0) else {
                return Ok(png);
            };
            let resized = Image::decode(&png).and_then(|image| {
                image.resized((image.width as f64 * scale).round().max(1.0) as usize).encode()
            });
            resized.map_err(|error| ProtocolError::Unreadable(error.to_string()))
        })
    }

    fn start_video(&self, _size: ViewportSize) -> Reply<()> {
        ready(Err(unsupported("`video`")))
    }

    fn finish_video(&self) -> Reply<Vec<u8>> {
        ready(Err(unsupported("`video`")))
    }

    fn pdf(&self, layout: &PdfLayout) -> Reply<Vec<u8>> {
        let centimetres = |millimetres: f64| millimetres / 10.0;
        let [width, height] = layout.paper.map(centimetres);
        let [top, right, bottom, left] = layout.margins.map(centimetres);
        let params = json!({
            "page": { "width": width, "height": height },
            "margin": { "top": top, "right": right, "bottom": bottom, "left": left },
            "orientation": if layout.is_landscape { "landscape" } else { "portrait" },
            "background": layout.prints_background,
            "scale": layout.scale,
            "pageRanges": layout.page_ranges,
        });
        let reply = self.call("browsingContext.print", params);
        Box::pin(async move { decode_base64_data(&reply.await?) })
    }

    fn add_removable_script(&self, source: &str) -> Reply<String> {
        let context = self.context.upgrade();
        let reply = context.and_then(|context| {
            scripts::add_test_script(&context, Some(self), source, false).pop()
        });
        Box::pin(
            async move { Ok(text_at(&reply.ok_or(ProtocolError::Detached)?.await?, "/script")) },
        )
    }

    fn remove_script(&self, id: &str) {
        drop(self.registry.connection.call("script.removePreloadScript", json!({ "script": id })));
    }

    fn close(&self) -> Reply<()> {
        // This is not sent as a command for the page, so that a crashed page can be closed too.
        done(self.registry.connection.call("browsingContext.close", json!({ "context": self.id })))
    }

    fn send_cdp_command(&self, _: &str, _: Value) -> Reply<Value> {
        ready(Err(unsupported("`page.cdp()`")))
    }
}

impl BidiPage {
    fn send_input(&self, events: &[InputEvent]) -> Reply<()> {
        let mut knows_position = self.knows_mouse_position.load(SeqCst);
        match actions_for(events, &mut knows_position) {
            Ok(actions) => {
                self.knows_mouse_position.store(knows_position, SeqCst);
                done(self.call("input.performActions", json!({ "actions": actions })))
            }
            Err(error) => ready(Err(error)),
        }
    }

    async fn perform_during_drag(&self, events: Vec<InputEvent>) -> Result<(), ProtocolError> {
        for event in events {
            match event.action {
                InputAction::Move => drag::move_to(self, &event.state).await?,
                InputAction::Release { .. } => drag::end(self, &event.state, true).await?,
                InputAction::CancelDrag => drag::end(self, &event.state, false).await?,
                _ => self.send_input(&[event]).await?,
            }
        }
        Ok(())
    }
}
