//! The scripts that run in every document.

use std::sync::LazyLock;

use serde_json::Value;

use crate::protocol::cdp::commands::page::AddScriptToEvaluateOnNewDocumentParams;
use crate::protocol::cdp::runtime::EvaluateParams;
use crate::protocol::cdp::{Answer, Session, debugger};

/// The name of our isolated world, where the page's own scripts cannot reach.
pub(crate) const WORLD: &str = "mendwright";

/// The function by which that world calls us.
pub(crate) const BINDING: &str = "mendwrightSignal";

pub(crate) const CLOCK_SCRIPT: &str = include_str!("js/clock.js");

pub(crate) const WORKER_USER_AGENT_SCRIPT: &str = include_str!("js/worker-user-agent.js");

pub(crate) const EXPOSE_SCRIPT: &str = include_str!("js/expose.js");

macro_rules! modules {
    ($($name:literal),* $(,)?) => { &[$(include_str!(concat!("js/", $name, ".js"))),*] };
}

/// The hooks that documents and workers both have. `core` comes first, as others call it while loading.
const COMMON_HOOKS: &[&str] = modules![
    "hooks/core",
    "hooks/timers",
    "hooks/uploads",
    "hooks/requests",
    "hooks/samples",
    "hooks/streams",
    "hooks/hold",
    "hooks/channels",
    "hooks/tasks",
];

/// For the page's own world.
static PAGE_HOOKS: LazyLock<String> = LazyLock::new(|| {
    escaped(&hooks_with(modules![
        "hooks/service-workers",
        "hooks/clipboard",
        "hooks/dom",
        "hooks/page"
    ]))
});

static WORKER_HOOKS: LazyLock<String> = LazyLock::new(|| hooks_with(modules!["hooks/worker"]));

fn hooks_with(more: &[&str]) -> String {
    let hooks = joined(&[COMMON_HOOKS, more].concat());
    format!("(() => {{ 'use strict';\n{hooks}}})();\n//# sourceURL=mendwright-hooks.js")
}

/// For our isolated world. `host` comes first, as others call it while loading, and `entry` last.
const MODULES: &[&str] = modules![
    "host",
    "outcome",
    "tree",
    "text",
    "text-queries",
    "roles",
    "states",
    "overflow",
    "describe",
    "names",
    "playwright-roles",
    "playwright-names",
    "layout",
    "css",
    "locate",
    "cause",
    "work/tracker",
    "work/visible-changes",
    "work/progress",
    "work/toasts",
    "work/timers",
    "work/webassembly",
    "work/answers",
    "work/messages",
    "work/requests",
    "work/streams",
    "work/tasks",
    "animations",
    "removed",
    "changes",
    "hover",
    "guard",
    "clipboard",
    "work/connection",
    "settle",
    "reach",
    "steady",
    "frames",
    "checked",
    "pointer",
    "fields",
    "select",
    "inspect",
    "gestures",
    "files",
    "outline",
    "aria-tree",
    "state",
    "described",
    "privacy",
    "pictures",
    "rows",
    "surroundings",
    "capture",
    "shot",
    "entry",
];

static BUNDLE: LazyLock<String> = LazyLock::new(|| escaped(&joined(MODULES)));

/// ES modules as one script, since a document's first script cannot import. They share one scope,
/// so their top-level names must differ. Each page is sent it and parses it, so comments are left out.
pub fn joined(modules: &[&str]) -> String {
    let mut script = String::new();
    for module in modules {
        let (mut in_import, mut in_comment) = (false, false);
        for line in module.split('\n').map(str::trim_ascii) {
            if in_import || line.starts_with("import ") {
                in_import = !line.ends_with(';');
            } else if in_comment || (line.starts_with("/**") && !line.contains("*/ ")) {
                in_comment = !line.ends_with("*/");
            } else if !line.is_empty() && !line.starts_with("//") {
                script.push_str(line.strip_prefix("export ").unwrap_or(line));
                script.push('\n');
            }
        }
    }
    script
}

/// As it stands within a string of JSON.
fn escaped(text: &str) -> String {
    let quoted = serde_json::to_string(text).unwrap_or_default();
    quoted[1..quoted.len() - 1].to_owned()
}

/// Has every new document of a session run the hooks and then the modules; with `runs_now`, the
/// present one too. A document that has them already ignores them. Each answer has the script's `identifier`.
pub(crate) fn install(session: &Session, test_id_attribute: &str, runs_now: bool) -> [Answer; 2] {
    let (hooks, bundle, attribute) = (&*PAGE_HOOKS, &*BUNDLE, Value::from(test_id_attribute));
    let end =
        escaped(&format!("setTestIdAttribute({attribute});\n}})();\n//# sourceURL=mendwright.js"));
    let start = "(() => { 'use strict'; if (Object.hasOwn(globalThis, 'mendwright')) return;";
    let ours = format!(r#""worldName":"{WORLD}","source":"{start}{bundle}{end}""#);
    [format!(r#""source":"{hooks}""#), ours].map(|fields| {
        let params = format!(r#"{{"runImmediately":{runs_now},{fields}}}"#);
        session.call_with_json(AddScriptToEvaluateOnNewDocumentParams::IDENTIFIER, &params)
    })
}

/// Has a new worker pause before its first script. Until then it lacks `setTimeout` and other globals.
pub(crate) fn pause_worker_for_hooks(session: &Session) {
    use debugger::SetInstrumentationBreakpointInstrumentation::BeforeScriptExecution;
    session.notify(debugger::EnableParams::default());
    session.notify(debugger::SetInstrumentationBreakpointParams::new(BeforeScriptExecution));
}

/// Installs the hooks in a worker that has paused for them, and lets it go on.
pub(crate) fn install_in_paused_worker(session: &Session) {
    session.notify(EvaluateParams::new(WORKER_HOOKS.as_str()));
    session.notify(debugger::DisableParams {});
}

/// A script for the page's own world that is one function, called with `argument`.
pub(crate) fn applied(function: &str, argument: &Value) -> String {
    format!("'use strict';(\n{}\n)({argument});", function.trim_end().trim_end_matches(';'))
}
