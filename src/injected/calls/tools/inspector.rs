//! The calls into the inspector's scripts in the page, and the messages that those scripts send.
//! The inspector is the window with which a person records a test or picks a locator.
//!
//! A locator here is Rust code without the page's variable, such as `get_by_label("Name")`. A list
//! of locators holds alternatives for one element, best first.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::injected::calls::{CallResult, PendingCall, RemoteObject, ScriptContext};
use crate::record::OutlineChange;

/// What a person's input in the page does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum InspectorMode {
    /// It reaches the page, and is not recorded.
    Off,
    Record,
    /// A click chooses an element to get its locator.
    Pick,
    /// A click chooses an element to assert something about.
    Assert,
}

#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "camelCase")]
pub(crate) enum InspectorMessage {
    /// A new document wants to know the mode.
    Ready,
    /// The mouse or the focus has come into a frame, so that an action there may follow.
    Entered,
    /// The page itself has started a navigation to another document.
    Leaving,
    /// The page is at `url` now.
    Arrived {
        arrival: Arrival,
        url: String,
    },
    Action(ReportedAction),
    /// The action with this id has turned out to do nothing.
    Withdrawn {
        id: String,
    },
    /// The mouse is over an element that could be chosen. With no locators, it has left the page.
    Pointed {
        locators: Vec<String>,
    },
    Picked {
        locators: Vec<String>,
        hovers: Vec<Vec<String>>,
        assertions: Vec<OfferedAssertion>,
    },
    /// The person has pressed Escape in place of choosing an element.
    Cancelled,
}

/// How a page has come to its URL. The page itself can also cause any of these.
#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Arrival {
    /// A page has led there.
    Link,
    Address,
    Reload,
    Back,
    Forward,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ReportedAction {
    pub id: String,
    /// The ids of the earlier actions that have turned out to be part of this one.
    pub replaces: Vec<String>,
    /// Empty for a key that was pressed with the focus on no element.
    pub locators: Vec<String>,
    /// The elements to hover over first, for the element to be shown.
    pub hovers: Vec<Vec<String>>,
    /// Such as `click()`. For a drag, only its options. Empty for typing.
    pub call: String,
    pub typed: Option<TypedText>,
    /// For a drag, the element on which it has ended.
    pub destination: Option<Vec<String>>,
    /// Whether the action is a click on a field for files.
    #[serde(default)]
    pub is_file_field: bool,
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TypedText {
    pub text: String,
    /// If the field is for a password, its label.
    pub secret_name: Option<String>,
}

#[derive(Deserialize)]
pub(crate) struct OfferedAssertion {
    pub locators: Vec<String>,
    /// Such as `to_be_visible()`.
    pub call: String,
}

/// The matches of one segment of a locator, which is the part that searches one document.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct SegmentMatches {
    pub count: usize,
    pub is_last: bool,
}

/// Sets the mode. No later action then continues an earlier one.
pub(crate) fn set_mode(context: &ScriptContext, mode: InspectorMode) {
    drop(context.send("setInspectorMode", json!(mode)));
}

/// Removes the marks that [`match_locator`] has made.
pub(crate) fn clear_matches(context: &ScriptContext) {
    drop(context.send("clearMatches", Value::Null));
}

/// Looks up a segment of the locator that a person has typed, and marks the matches of the last.
pub(crate) fn match_locator(
    context: &ScriptContext,
    text: &str,
    segment: usize,
) -> PendingCall<SegmentMatches> {
    context.call("matchLocator", json!({ "text": text, "segment": segment }))
}

/// Returns the frame that the document's last [`match_locator`] has found.
pub(crate) async fn matched_frame(context: &ScriptContext) -> CallResult<RemoteObject> {
    context.call_for_element("matchedFrame", Value::Null).await
}

/// Returns the calls that lead into the frame which the document keeps under the number `pin`.
pub(crate) fn frame_locator(context: &ScriptContext, pin: u64) -> PendingCall<String> {
    context.call("frameLocator", pin.into())
}

/// Returns the assertions about this document that a change of the page suggests, best first.
/// `may_assert_absence` says that whatever has gone from the page was in this document.
pub(crate) fn suggest_assertions(
    context: &ScriptContext,
    change: &OutlineChange,
    may_assert_absence: bool,
) -> PendingCall<Vec<OfferedAssertion>> {
    let OutlineChange { added, removed } = change;
    let change =
        json!({ "added": added, "removed": removed, "mayAssertAbsence": may_assert_absence });
    context.call("suggestAssertions", change)
}
