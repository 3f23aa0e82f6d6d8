//! Real mouse and keyboard input: the state of the devices, the events that they send, and the
//! checks that an input (one click, key press or the like) reached its element. The actions that
//! aim input at an element are in `driver::element`, which builds on this folder.

pub(super) mod devices;
pub(super) mod guard;
pub(super) mod keyboard;
pub(super) mod keys;
pub(super) mod mouse;
pub(super) mod raw;
pub(super) mod sending;
pub(super) mod sent_marker;
pub(super) mod tracker;

pub(crate) use raw::{abandon_drag, press_escape, scroll_by_screen, send_raw};
