//! Keeps a clipboard for each context. A browser has only one, which all of its contexts would
//! share. `js/clipboard.js` reports what a page copies, and makes a page read and paste only its
//! own context's clipboard.

use serde_json::Value;

use super::Group;
use super::tab::Tracker;
use super::world::World;
use crate::injected::bundle;
use crate::protocol::cdp::Session;

impl Group {
    /// Keeps what a page has copied, and sends it to every document of the context.
    pub(super) fn set_clipboard(&self, content: &str) {
        self.state().clipboard = Some(content.to_owned());
        for tab in self.tabs() {
            let worlds = tab.state().frames.worlds();
            worlds.iter().for_each(|world| self.send_clipboard(world));
        }
    }

    /// Each document keeps a copy of the clipboard, since a paste event cannot wait for an answer
    /// from Rust.
    fn send_clipboard(&self, world: &World) {
        if let Some(content) = self.state().clipboard.clone() {
            drop(world.send("setClipboard", content.into()));
        }
    }
}

impl Tracker {
    /// Sends the context's clipboard to the script context that has asked to read it.
    pub(super) fn answer_clipboard_read(&self, session: &Session, context: &Value) {
        let content = self.group.state().clipboard.clone();
        if let Some(world) = self.own_world(session, context) {
            drop(world.send("answerClipboardRead", content.into()));
        }
    }

    /// Takes the description of a script context that has just been made.
    pub(super) fn send_clipboard_to_new_context(&self, session: &Session, context: &Value) {
        if context["name"] == bundle::WORLD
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
