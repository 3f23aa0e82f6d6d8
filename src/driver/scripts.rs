//! The scripts that run in every document.

use std::sync::LazyLock;

/// The name of our isolated world, where the page's own scripts cannot reach.
pub(super) const WORLD: &str = "mendwright";

/// The function by which that world calls us.
pub(super) const BINDING: &str = "mendwrightSignal";

/// For the page's own world.
pub(super) const HOOKS: &str =
    concat!("'use strict';", include_str!("js/hooks.js"), "//# sourceURL=mendwright-hooks.js");

macro_rules! modules {
    ($($name:literal),* $(,)?) => { &[$(include_str!(concat!("js/", $name, ".js"))),*] };
}

/// `host` comes first, as others call it while loading, and `entry` last.
const MODULES: &[&str] = modules![
    "host",
    "outcome",
    "tree",
    "text",
    "states",
    "describe",
    "roles",
    "names",
    "css",
    "locate",
    "cause",
    "work",
    "animations",
    "changes",
    "guard",
    "settle",
    "reach",
    "steady",
    "pointer",
    "fields",
    "inspect",
    "gestures",
    "files",
    "outline",
    "state",
    "described",
    "privacy",
    "capture",
    "shot",
    "entry",
];

/// The modules as one script, since a document's first script cannot import. They share one scope,
/// so their top-level names must differ. Each page is sent it and parses it, so comments are left out.
static BUNDLE: LazyLock<String> = LazyLock::new(|| {
    let mut script = String::new();
    for module in MODULES {
        let (mut in_import, mut in_comment) = (false, false);
        for line in module.lines().map(str::trim_start) {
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
});

pub(super) fn bundle_for(test_id_attribute: &str) -> String {
    let (bundle, attribute) = (&*BUNDLE, serde_json::Value::from(test_id_attribute));
    format!(
        "(() => {{ 'use strict';\n{bundle}setTestIdAttribute({attribute});\n}})();\n\
         //# sourceURL=mendwright.js"
    )
}

/// A script for the page's own world that is one function, called with `argument`.
pub(super) fn applied(function: &str, argument: &serde_json::Value) -> String {
    format!("'use strict';(\n{}\n)({argument});", function.trim_end().trim_end_matches(';'))
}
