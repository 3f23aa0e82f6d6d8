//! Keeps a clipboard for each context. A browser has only one, which all of its contexts would
//! share.
//! `js/clipboard.js` reports what a page copies, and makes a page read and paste only this one.

use serde_json::Value;

use super::tab::Tracker;
use super::world::World;
use super::{Group, scripts};
use crate::cdp::Session;

impl Group {
    /// Gives a document the content for a paste, which cannot wait for us.
    fn send_clipboard(&self, world: &World) {
        if let Some(content) = self.state().clipboard.clone() {
            drop(world.send("setClipboard", content.into()));
        }
    }
}

impl Tracker {
    /// Takes a signal of our scripts, and returns whether it was about the clipboard.
    pub(super) fn note_clipboard_signal(&self, session: &Session, params: &Value) -> bool {
        let signal = params["payload"].as_str().unwrap_or_default();
        if let Some(content) = signal.strip_prefix("copied ") {
            self.group.state().clipboard = Some(content.to_owned());
            for tab in self.group.tabs() {
                let worlds = tab.state().frames.worlds();
                worlds.iter().for_each(|world| self.group.send_clipboard(world));
            }
        } else if signal == "reading clipboard" {
            let content = self.group.state().clipboard.clone();
            if let Some(world) = self.own_world(session, &params["executionContextId"]) {
                drop(world.send("answerClipboardRead", content.into()));
            }
        } else {
            return false;
        }
        true
    }

    /// Takes the description of a script context that has just been made.
    pub(super) fn send_clipboard_to_new_context(&self, session: &Session, context: &Value) {
        if context["name"] == scripts::WORLD
            && let Some(world) = self.own_world(session, &context["id"])
        {
            self.group.send_clipboard(&world);
        }
    }

    fn own_world(&self, session: &Session, context: &Value) -> Option<World> {
        let frames = &self.state().frames;
        frames.get(frames.frame_of_context(session, context.as_i64()?)?)?.own_world.clone()
    }
}
