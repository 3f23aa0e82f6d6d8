//! Explains why a browser did not start. It recognises common causes in the browser's output, and
//! tells the user how to fix them.

use std::path::Path;

use crate::protocol::local::quote_log;

/// The file at this path holds `1` on systems where AppArmor denies user namespaces, which
/// Chromium's sandbox needs, to programs that have no AppArmor profile. Ubuntu does so from 23.10
/// on.
const APPARMOR_SETTING: &str = "/proc/sys/kernel/apparmor_restrict_unprivileged_userns";

/// Phrases that Chromium prints when it exits because its sandbox cannot start.
const SANDBOX_FAILURES: [&str; 4] = [
    "No usable sandbox",
    "SUID sandbox helper binary",
    "Failed to move to new namespace",
    "Sandbox cannot access executable",
];

const NO_SANDBOX_ADVICE: &str = "If the tests open only pages that you trust, you can instead set \
                               `sandbox = false` in mendwright.toml, or MENDWRIGHT_SANDBOX=false.";

/// Returns a message with three parts: `problem`, the relevant lines of the browser's `log`, and
/// advice. `install_dir` is the folder into which `cargo mendwright install` puts browsers.
pub(super) fn explain(
    problem: &str,
    log: &str,
    program: &Path,
    install_dir: Option<&Path>,
) -> String {
    let advice = if log.contains("Missing X server") || log.contains("platform failed to init") {
        "Headful mode needs a display, and the one that is set cannot be opened. Check DISPLAY."
            .to_owned()
    } else if log.contains("as root without --no-sandbox") {
        format!("It has no sandbox for root. Run the tests as another user.\n  {NO_SANDBOX_ADVICE}")
    } else if SANDBOX_FAILURES.iter().any(|words| log.contains(words)) {
        let is_apparmor =
            std::fs::read(APPARMOR_SETTING).is_ok_and(|value| value.starts_with(b"1"));
        format!("{}\n  {NO_SANDBOX_ADVICE}", sandbox_advice(is_apparmor, program, install_dir))
    } else if log.contains("error while loading shared libraries") {
        "Install the library that it names, or your system's own Chromium.".to_owned()
    } else {
        "Check that it starts by hand with your `browser_args`, or name another with the `browser` \
         setting."
            .to_owned()
    };
    format!("{problem}{}\n  {advice}", quote_log(log))
}

/// Says how to get the sandbox working. `is_apparmor` is whether AppArmor restricts user
/// namespaces.
fn sandbox_advice(is_apparmor: bool, program: &Path, install_dir: Option<&Path>) -> String {
    if cfg!(windows) {
        return "Its sandbox cannot read the browser's folder. Install the browser again."
            .to_owned();
    }
    if !is_apparmor {
        return "Its sandbox could not start. Allow unprivileged user namespaces, or install the \
                browser's sandbox helper (`chromium-sandbox` on Debian)."
            .to_owned();
    }
    // AppArmor compares a profile with the program's real path, so symbolic links are resolved.
    let resolved = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let programs = match install_dir.filter(|folder| program.starts_with(folder)) {
        // This pattern also covers later versions, and the temporary folder in which
        // `cargo mendwright install` tests a download.
        Some(folder) => resolved(folder).join("**/chrome{,-headless-shell}"),
        None => resolved(program),
    };
    format!(
        "AppArmor does not let it make its sandbox. To allow that, run:\n    \
         echo 'abi <abi/4.0>, profile mendwright \"{}\" flags=(unconfined) {{ userns, }}' \
         | sudo tee /etc/apparmor.d/mendwright\n    \
         sudo apparmor_parser --replace /etc/apparmor.d/mendwright",
        programs.display()
    )
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn the_apparmor_profile_covers_all_installed_browsers_or_else_the_one_program() {
        let advice = |program| sandbox_advice(true, Path::new(program), Some(Path::new("/cache")));
        let installed = advice("/cache/chrome-1/chrome-linux64/chrome");
        let profile = r#""/cache/**/chrome{,-headless-shell}" flags=(unconfined) { userns, }"#;
        assert!(installed.contains(profile), "{installed}");
        assert!(advice("/own/chrome").contains(r#"profile mendwright "/own/chrome" flags"#));
    }

    #[test]
    fn a_warning_that_mentions_the_sandbox_is_not_a_sandbox_failure() {
        let log =
            "[1:1:WARNING:sandbox_linux.cc:1] InitializeSandbox() called with multiple threads";
        let explained = explain("it exited at once", log, Path::new("/chrome"), None);
        assert!(explained.contains("starts by hand"), "{explained}");
    }
}
