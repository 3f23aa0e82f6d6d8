//! What the inspector's window shows, and the commands that it sends. `panel/panel.js` declares the
//! same types.

use serde::{Deserialize, Serialize};

use crate::driver::InspectorMode;
use crate::injected::bundle;

/// Why the inspector is open.
#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Purpose {
    /// `cargo mendwright record`.
    Record,
    /// `cargo mendwright pick`.
    Pick,
    /// The test has called `pause`, or is being run one step at a time.
    Paused,
    Failed,
}

#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct PanelState {
    pub purpose: Purpose,
    pub mode: InspectorMode,
    /// Such as the place where the test is paused.
    pub subject: String,
    /// The step that comes next, or the test's failure.
    pub detail: String,
    /// The file that recorded code goes into, if there is one.
    pub file: Option<String>,
    pub steps: Vec<ShownStep>,
    pub can_undo: bool,
    /// The code of each assertion that can be taken.
    pub offers: Vec<String>,
    /// The environment variables that the recorded code reads.
    pub variables: Vec<String>,
    /// The locator of the element under the mouse, while one is being chosen.
    pub pointed: Option<String>,
    /// Changes with each pick, even of the same element again.
    pub pick_count: u32,
    /// The locator of the element that was picked last.
    pub picked: String,
    /// The number of matches of the locator that was tried last, or what is wrong with it.
    pub matches: String,
    /// While the page is asking for a file: some of the project's files.
    pub files: Option<Vec<String>>,
    pub problem: Option<String>,
}

#[derive(Clone, Serialize)]
pub(super) struct ShownStep {
    pub lines: Vec<String>,
    /// The requests that the step has caused.
    pub requests: Vec<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum PanelCommand {
    SetMode(InspectorMode),
    TryLocator(String),
    /// Adds the offered assertion that has this code.
    TakeOffer(String),
    Undo,
    /// Gives these files to the page. With none, the page gets no answer.
    ChooseFiles(Vec<String>),
    Step,
    /// Resumes the test, or ends the command.
    Finish,
}

/// Returns the page of the inspector's window.
pub(super) fn panel_html() -> String {
    let script =
        bundle::joined(&[include_str!("panel/code-view.js"), include_str!("panel/panel.js")]);
    include_str!("panel/panel.html")
        .replacen("/* style */", include_str!("panel/panel.css"), 1)
        .replacen("/* script */", &format!("(() => {{\n'use strict';\n{script}\n}})();"), 1)
}
