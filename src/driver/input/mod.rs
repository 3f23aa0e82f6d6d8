//! Real mouse and keyboard input: the state of the devices, the events that they send, and the
//! checks that an input reached its element. Input that is aimed at an element is in `element`,
//! which builds on this folder.

pub(super) mod devices;
pub(super) mod guard;
pub(super) mod keyboard;
pub(super) mod keys;
mod mac_editing;
mod modifiers;
pub(super) mod mouse;
pub(super) mod raw;
pub(super) mod sent_marker;
pub(super) mod tracker;

pub(crate) use raw::{abandon_drag, press_escape, scroll_by_screen, send_raw};
