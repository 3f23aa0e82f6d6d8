//! The calls into Mendwright's scripts in the page that check, focus and set form fields: text
//! fields, `<select>` and file inputs.

use std::fmt;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::input::InputStart;
use super::{ElementQuery, PendingCall, RemoteObject, ScriptContext};

/// Where the caret goes in a field that is given the focus.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Caret {
    Start,
    End,
}

/// The result of [`focus_field`].
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct FocusedField {
    /// Whether the focus went into a frame. Keys then go to the frame's own document, so the
    /// field's document cannot check that they reach the intended element.
    pub focus_is_in_frame: bool,
    pub is_password: bool,
}

/// How a test names an option of a `<select>`.
#[derive(Serialize)]
#[serde(tag = "by", content = "wanted", rename_all = "camelCase")]
pub(crate) enum OptionChoice {
    ValueOrLabel(String),
    Value(String),
    Label(String),
    Index(usize),
}

impl fmt::Display for OptionChoice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::ValueOrLabel(text) => write!(f, "{text:?}"),
            Self::Value(value) => write!(f, "with the value {value:?}"),
            Self::Label(label) => write!(f, "with the label {label:?}"),
            Self::Index(index) => write!(f, "at index {index}"),
        }
    }
}

/// Describes a file whose content has been sent with [`add_file_part`].
#[derive(Serialize)]
pub(crate) struct FileDescription {
    pub name: String,
    #[serde(rename = "type")]
    pub mime_type: String,
}

/// Makes the checks that [`focus_field`] makes before it moves the focus, and changes nothing.
pub(crate) fn check_field(field: &ElementQuery, text: Option<&str>) -> PendingCall<IgnoredAny> {
    field.call("checkField", json!({ "text": text }))
}

/// Tells the page's scripts that key presses are about to be sent (`start` is that message), so
/// that they can check which element the keys reach, and focuses the field. With `text`, the call
/// also checks that the field can take that text, and selects the field's content so that typing
/// replaces it.
///
/// Returns `None`, and does nothing, if `text` is given for a field whose value is picked and not
/// typed, such as a date. Use [`pick_value`] for such a field.
pub(crate) fn focus_field(
    field: &ElementQuery,
    text: Option<&str>,
    caret: Caret,
    start: InputStart,
) -> PendingCall<Option<FocusedField>> {
    field
        .call("focusField", json!({ "text": text, "caret": caret, "inputNotice": start.to_json() }))
}

/// Sets the value of a field that cannot be typed into, and fires the field's events.
pub(crate) fn pick_value(field: &ElementQuery, text: &str) -> PendingCall<()> {
    field.call("setValueDirectly", json!({ "text": text }))
}

/// Returns whether the document's focused element is a password field.
pub(crate) fn is_password_focused(context: &ScriptContext) -> PendingCall<bool> {
    context.call("isPasswordFocused", Value::Null)
}

/// Checks that [`set_focus`] can succeed, and changes nothing.
pub(crate) fn check_focusable(element: &ElementQuery, has_focus: bool) -> PendingCall<()> {
    element.call("checkFocusable", json!({ "hasFocus": has_focus }))
}

/// Gives the element the focus, or takes the focus away.
pub(crate) fn set_focus(element: &ElementQuery, has_focus: bool) -> PendingCall<()> {
    element.call("setFocus", json!({ "hasFocus": has_focus }))
}

/// Selects all the text of the element.
pub(crate) fn select_text(element: &ElementQuery) -> PendingCall<()> {
    element.call("selectText", json!({}))
}

/// Checks that [`choose_options`] can succeed, and changes nothing.
pub(crate) fn check_options(select: &ElementQuery, choices: &[OptionChoice]) -> PendingCall<()> {
    select.call("checkOptions", json!({ "choices": choices }))
}

/// Selects options of a `<select>`, and fires its events.
pub(crate) fn choose_options(select: &ElementQuery, choices: &[OptionChoice]) -> PendingCall<()> {
    select.call("chooseOptions", json!({ "choices": choices }))
}

/// Checks that `field` is a file input that takes `count` items, of which `folders` are folders.
pub(crate) fn check_file_field(
    field: &RemoteObject,
    count: usize,
    folders: usize,
) -> PendingCall<()> {
    field.call("checkFileField", json!({ "count": count, "folders": folders }))
}

/// Adds bytes to the content of the file that will have the index `file` in [`set_files`].
pub(crate) fn add_file_part(context: &ScriptContext, file: usize, bytes: &[u8]) -> PendingCall<()> {
    context.call("addFilePart", json!({ "file": file, "base64": STANDARD.encode(bytes) }))
}

/// Puts files into a file input, with the content that [`add_file_part`] has sent.
pub(crate) fn set_files(field: &RemoteObject, files: &[FileDescription]) -> PendingCall<()> {
    field.call("setFiles", json!({ "files": files }))
}

/// If the last `check_file_field` was for a folder, waits a limited time for the browser to read
/// that folder into the file input. Otherwise returns at once.
pub(crate) fn await_files(field: &RemoteObject) -> PendingCall<()> {
    field.call("awaitFolderRead", json!({}))
}
