//! Builds the scripts that run inside pages from the modules in `js/`.
//!
//! Every document gets two scripts before its own scripts run:
//!
//! - The *hooks* (`js/hooks/`) run in the page's own JavaScript world. They wrap APIs such as
//!   `setTimeout` and `fetch`, and report the work that the page starts. Workers get them too.
//! - The other modules run in an *isolated world*, which shares the page's DOM but has its own
//!   globals. They find and read elements, and track the work that the hooks report.
//!
//! Each file in `js/standalone/` is a single function, which is run only if a test needs it.

use std::sync::LazyLock;

use serde_json::Value;

use super::joiner::{self, Module};
use crate::protocol::OwnScripts;

/// A function that installs the fake clock in the page's own world. Run it with
/// `call_with_argument`.
pub(crate) const CLOCK_SCRIPT: &str = include_str!("js/standalone/clock.js");

/// A function that defines a page's global for `expose_function`. Run it with
/// `call_with_argument`.
pub(crate) const EXPOSE_SCRIPT: &str = include_str!("js/standalone/expose.js");

/// A function that adds a route for WebSockets in the page's own world. Run it with
/// `call_with_argument`.
pub(crate) const WEB_SOCKET_SCRIPT: &str = include_str!("js/standalone/web-socket.js");

/// A function that adds a `<script>`, a `<style>` or a `<link>` to the document.
pub(crate) const ADD_TAG_SCRIPT: &str = include_str!("js/standalone/add-tag.js");

/// A function that reads the local storage and the IndexedDB databases of its document's origin.
pub(crate) const READ_STORAGE_SCRIPT: &str = include_str!("js/standalone/read-storage.js");

/// A function that replaces what `READ_STORAGE_SCRIPT` reads.
pub(crate) const WRITE_STORAGE_SCRIPT: &str = include_str!("js/standalone/write-storage.js");

/// Embeds the files `js/NAME.js` as a slice of [`Module`]s.
macro_rules! modules {
    ($($name:literal),* $(,)?) => {
        &[$(Module {
            name: concat!($name, ".js"),
            source: include_str!(concat!("js/", $name, ".js")),
        }),*]
    };
}

/// The hooks that both documents and workers get. `core` must come first, because the others call
/// it as they load.
const COMMON_HOOK_MODULES: &[Module] = modules![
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

/// The hooks that only documents get. `page` must come last, because it installs the others.
const PAGE_HOOK_MODULES: &[Module] =
    modules!["hooks/service-workers", "hooks/clipboard", "hooks/dom", "hooks/mocks", "hooks/page"];

/// The module that installs the common hooks in a worker.
const WORKER_HOOK_MODULES: &[Module] = modules!["hooks/worker"];

/// The script for a document's own world, escaped for use inside a JSON string.
static PAGE_HOOKS: LazyLock<String> =
    LazyLock::new(|| json_escaped(&hooks_script(PAGE_HOOK_MODULES)));

static WORKER_HOOKS: LazyLock<String> = LazyLock::new(|| hooks_script(WORKER_HOOK_MODULES));

/// Returns the common hooks and `extra_modules` as a script that defines no globals.
fn hooks_script(extra_modules: &[Module]) -> String {
    let hooks = join_or_panic(&[COMMON_HOOK_MODULES, extra_modules].concat());
    format!("(() => {{ 'use strict';\n{hooks}}})();\n//# sourceURL=mendwright-hooks.js")
}

/// The modules for the isolated world, in the order in which they run. A module must come after
/// those that it uses as it loads. The order is also that of the modules' event listeners: for
/// example, `work/cause` sees an input event before `input/guard` can stop it.
const ISOLATED_WORLD_MODULES: &[Module] = modules![
    "runtime/instance-of",
    "runtime/host",
    "runtime/obstacle",
    "dom/address",
    "dom/tree",
    "dom/text",
    "locators/text-queries",
    "aria/roles",
    "dom/image-maps",
    "dom/visibility",
    "dom/controls",
    "dom/overflow",
    "dom/describe",
    "aria/names",
    "aria/playwright-roles",
    "aria/playwright-names",
    "locators/layout",
    "locators/css",
    "locators/locate",
    "work/cause",
    "work/tracker",
    "settle/visible-changes",
    "settle/progress",
    "settle/toasts",
    "work/timers",
    "work/webassembly",
    "work/mocks",
    "work/answers",
    "work/messages",
    "work/requests",
    "work/streams",
    "work/tasks",
    "settle/animations",
    "capture/removed-elements",
    "settle/dom-changes",
    "input/hover",
    "input/guard",
    "input/clipboard",
    "work/connection",
    "settle/report",
    "input/hit-testing",
    "input/stability",
    "dom/frame-geometry",
    "dom/checked",
    "input/pointer",
    "input/fields",
    "input/select",
    "read/element-properties",
    "input/gestures",
    "input/files",
    "aria/outline",
    "aria/playwright-tree",
    "read/document-state",
    "locators/plain-words",
    "read/privacy",
    "capture/picture-ids",
    "capture/skipped-rows",
    "capture/surroundings",
    "capture/capture",
    "read/screenshot",
    "trace/field-state",
    "trace/pictures",
    "trace/styles",
    "trace/snapshot",
    "entry",
];

/// The joined modules for the isolated world, escaped for use inside a JSON string. Every page is
/// sent this text, so it is escaped only once.
static ISOLATED_WORLD_SCRIPT: LazyLock<String> =
    LazyLock::new(|| json_escaped(&join_or_panic(ISOLATED_WORLD_MODULES)));

/// The modules that turn an element into a locator, and the text of a locator into its matches.
const POINTING_MODULES: &[Module] = modules![
    "pointing/rust-literal",
    "pointing/parse-css",
    "pointing/parse-selector",
    "pointing/parse-locator",
    "pointing/simple-locators",
    "pointing/suggest",
];

/// The modules with which a person records a test or picks a locator. `picker` comes before the
/// modules that record, since it keeps the input that chooses an element from later listeners.
const INSPECTOR_MODULES: &[Module] = modules![
    "inspector/mode",
    "inspector/marks",
    "inspector/picker",
    "inspector/hovers",
    "inspector/actions",
    "inspector/keyboard",
    "inspector/mouse",
    "inspector/assertions",
    "inspector/calls",
];

/// Like `ISOLATED_WORLD_SCRIPT`, with the inspector's modules.
static SCRIPT_WITH_INSPECTOR: LazyLock<String> = LazyLock::new(|| {
    json_escaped(&join_or_panic(
        &[ISOLATED_WORLD_MODULES, POINTING_MODULES, INSPECTOR_MODULES].concat(),
    ))
});

/// The modules with which a coding agent reads a page and names its elements.
const AGENT_MODULES: &[Module] = modules![
    "agent/once-per-element",
    "agent/inputs",
    "agent/typed-values",
    "agent/running-numbers",
    "agent/nearby-words",
    "agent/identity",
    "agent/absence",
    "agent/calls"
];

/// Like `ISOLATED_WORLD_SCRIPT`, with the modules for a coding agent.
static SCRIPT_FOR_AGENT: LazyLock<String> = LazyLock::new(|| {
    json_escaped(&join_or_panic(
        &[ISOLATED_WORLD_MODULES, POINTING_MODULES, AGENT_MODULES].concat(),
    ))
});

/// The scripts that pages get besides those that a test needs.
#[derive(Clone, Copy)]
pub(crate) enum ExtraScripts {
    None,
    /// For a person at a window.
    Inspector,
    /// For `cargo mendwright mcp`.
    Agent,
}

/// Returns the modules that find elements and suggest locators, joined into one script. The report
/// runs them on the pages of a trace.
pub fn locator_script() -> String {
    let starts = ["aria/", "dom/", "locators/", "read/document-state", "runtime/obstacle"];
    let is_needed = |module: &&Module| starts.iter().any(|start| module.name.starts_with(start));
    let modules = ISOLATED_WORLD_MODULES.iter().filter(is_needed).chain(POINTING_MODULES);
    join_or_panic(&Vec::from_iter(modules.copied()))
}

/// Joins ES modules into one classic script with `joiner::join`. `cargo mendwright` uses this for
/// the script of its HTML report.
///
/// # Panics
///
/// If a module has syntax that cannot be joined. The message names the module by its position in
/// `sources`, counting from 1. Callers pass scripts that are compiled in, so a panic means a bug in
/// those scripts.
pub fn joined(sources: &[&str]) -> String {
    let names: Vec<String> = (1..=sources.len()).map(|number| format!("module {number}")).collect();
    let modules: Vec<Module> =
        names.iter().zip(sources).map(|(name, source)| Module { name, source }).collect();
    join_or_panic(&modules)
}

fn join_or_panic(modules: &[Module]) -> String {
    joiner::join(modules).unwrap_or_else(|error| panic!("{error}"))
}

/// Returns `text` as a JSON string without the surrounding quotes. The only control character that
/// `text` may have is the line feed; a test checks that for our scripts. `serde_json` is not used
/// for this, since in a debug build it would take several milliseconds longer at the start of every
/// test process.
fn json_escaped(text: &str) -> String {
    text.replace('\\', r"\\").replace('"', r#"\""#).replace('\n', r"\n")
}

/// Returns the scripts for every document and worker. A document that runs them a second time does
/// not install them again.
pub(crate) fn own_scripts(test_id_attribute: &str, extra: ExtraScripts) -> OwnScripts {
    let bundle = match extra {
        ExtraScripts::None => &*ISOLATED_WORLD_SCRIPT,
        ExtraScripts::Inspector => &*SCRIPT_WITH_INSPECTOR,
        ExtraScripts::Agent => &*SCRIPT_FOR_AGENT,
    };
    let attribute = Value::from(test_id_attribute);
    let start = "(() => { 'use strict'; if (Object.hasOwn(globalThis, 'mendwright')) return;";
    let end = json_escaped(&format!(
        "setTestIdAttribute({attribute});\n}})();\n//# sourceURL=mendwright.js"
    ));
    OwnScripts {
        escaped_hooks: &PAGE_HOOKS,
        escaped_isolated: format!("{start}{bundle}{end}"),
        worker_hooks: || &WORKER_HOOKS,
    }
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::path::{Path, PathBuf};

    use super::*;

    fn files_under(folder: &Path) -> Vec<PathBuf> {
        let mut files = Vec::new();
        for entry in fs::read_dir(folder).unwrap() {
            let path = entry.unwrap().path();
            if path.is_dir() {
                files.extend(files_under(&path));
            } else {
                files.push(path);
            }
        }
        files
    }

    #[test]
    fn every_bundle_can_be_joined_and_sent_as_json() {
        let page_hooks = [COMMON_HOOK_MODULES, PAGE_HOOK_MODULES].concat();
        let worker_hooks = [COMMON_HOOK_MODULES, WORKER_HOOK_MODULES].concat();
        let with_inspector = [ISOLATED_WORLD_MODULES, POINTING_MODULES, INSPECTOR_MODULES].concat();
        let for_agent = [ISOLATED_WORLD_MODULES, POINTING_MODULES, AGENT_MODULES].concat();
        let bundles =
            [&page_hooks, &worker_hooks, ISOLATED_WORLD_MODULES, &with_inspector, &for_agent];
        for modules in bundles {
            let script = joiner::join(modules).unwrap();
            // With one non-ASCII character, the browser would store and copy all the text as
            // UTF-16.
            assert_eq!(script.chars().find(|letter| !letter.is_ascii()), None);
            let json = format!("\"{}\"", json_escaped(&script));
            assert!(serde_json::from_str::<String>(&json).unwrap() == script);
        }
    }

    #[test]
    fn every_script_on_disk_is_in_a_bundle_or_used_alone() {
        let modules = [
            COMMON_HOOK_MODULES,
            PAGE_HOOK_MODULES,
            WORKER_HOOK_MODULES,
            ISOLATED_WORLD_MODULES,
            POINTING_MODULES,
            INSPECTOR_MODULES,
            AGENT_MODULES,
        ];
        let mut used: Vec<&str> = modules.concat().iter().map(|module| module.source).collect();
        used.extend([CLOCK_SCRIPT, EXPOSE_SCRIPT, WEB_SOCKET_SCRIPT, ADD_TAG_SCRIPT]);
        used.extend([READ_STORAGE_SCRIPT, WRITE_STORAGE_SCRIPT]);

        let mut files = files_under(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src/injected/js"));
        files.retain(|path| path.extension().is_some_and(|extension| extension == "js"));
        for path in &files {
            let source = fs::read_to_string(path).unwrap();
            assert!(used.contains(&source.as_str()), "bundle.rs does not list {}", path.display());
        }
        assert_eq!(files.len(), used.len());
    }

    #[test]
    #[should_panic(expected = "module 2, line 1: `a` is already declared in module 1")]
    fn unnamed_modules_are_numbered_in_the_panic() {
        joined(&["const a = 1;", "const a = 2;"]);
    }
}
