//! Operations on the element that a locator matches: finding it through frames, reading it,
//! pointing at it, filling it and capturing it (copying it as plain data). Each function makes one
//! attempt, and leaves any waiting and retrying to its caller.

pub(super) mod capture;
mod fields;
pub(super) mod files;
pub(super) mod frame_tree;
pub(super) mod locate;
mod outline;
pub(super) mod pointer;
pub(super) mod read;
pub(super) mod target;

pub(crate) use capture::{
    capture_document, capture_element, capture_part_matches, control_names_near,
};
pub(crate) use fields::{
    dispatch_event, fill, is_password_focused, press, select, select_text, set_focus, type_text,
};
pub(crate) use files::{choose_files, set_files};
pub(crate) use frame_tree::{
    ListedFrame, find_frame, frame_content, frame_title, frame_url, list_frames, page_with_frame,
};
pub(crate) use outline::{aria_tree, outline, outline_for_template};
pub(crate) use pointer::{
    drop_on, has_become_checked, move_fingers, perform_gesture, scroll_into_view,
};
pub(crate) use read::{
    bounding_box, class_lists, count, has_only_overflowing_content, is_attached, is_checked,
    is_hidden_or_absent, is_visible, property, text, texts, value,
};
