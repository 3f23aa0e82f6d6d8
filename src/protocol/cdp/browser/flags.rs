//! The command-line flags that a browser is started with: our defaults, combined with the user's
//! `browser_args` and `sandbox` settings.

use crate::config::Settings;

/// The flags for every browser.
const FLAGS: &[&str] = &[
    // Keep the browser's own services off the network.
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-breakpad",
    "--disable-client-side-phishing-detection",
    "--disable-field-trial-config",
    // Turn off prompts, extensions and windows that would get in a test's way.
    "--no-first-run",
    "--no-default-browser-check",
    "--disable-search-engine-choice-screen",
    "--disable-default-apps",
    "--disable-extensions",
    "--disable-component-extensions-with-background-pages",
    "--disable-popup-blocking",
    "--disable-prompt-on-repost",
    "--disable-hang-monitor",
    "--password-store=basic",
    "--use-mock-keychain",
    "--no-startup-window",
    // Let the pages of parallel tests run at full speed, though they are in the background.
    "--disable-background-timer-throttling",
    "--disable-backgrounding-occluded-windows",
    "--disable-renderer-backgrounding",
    "--disable-ipc-flooding-protection",
    // Chromium otherwise drops input that comes before a document's first paint.
    "--allow-pre-commit-input",
    // Make going back, scrolling and the colours of screenshots the same on every run.
    "--disable-back-forward-cache",
    "--disable-smooth-scrolling",
    "--force-color-profile=srgb",
    // Keep shared memory out of /dev/shm, which is tiny in containers.
    "--disable-dev-shm-usage",
    // On Windows, Chrome restarts itself when an administrator runs it, and Edge does under a
    // compatibility layer. These flags prevent the restart, since the new process would not have
    // the pipes through which we control the browser.
    "--do-not-de-elevate",
    "--edge-skip-compat-layer-relaunch",
    // On macOS, Edge otherwise starts its updater.
    "--disable-edgeupdater",
    "--disable-updater-scheduler",
    // Why some of these features are turned off: RenderDocument slows each navigation by creating a
    // new frame. MacAppCodeSignClone copies the whole app at each launch, and a browser that is
    // killed leaves its copy. The features that start with `ms` make Edge ask for a sign-in, and
    // register itself with macOS.
    "--disable-features=PaintHolding,Translate,HttpsUpgrades,MediaRouter,OptimizationHints,\
     AutofillServerCommunication,WebUIOmniboxPopup,WebUIOmniboxAimPopup,\
     SpareRendererForSitePerProcess,DeferRendererTasksAfterInput,RenderDocument,\
     MacAppCodeSignClone,msForceBrowserSignIn,msEdgeUpdateLaunchServicesPreferredVersion",
];

/// The additional flags for a browser without a window.
const HEADLESS_FLAGS: &[&str] = &[
    "--headless",
    "--hide-scrollbars",
    "--mute-audio",
    // With no mouse attached, `@media (hover: hover)` would be false.
    "--blink-settings=primaryHoverType=2,availableHoverTypes=2,\
     primaryPointerType=4,availablePointerTypes=4",
];

/// The flags whose value is a comma-separated list. Chromium reads only the last occurrence of a
/// flag, so our list and the user's have to be joined.
const LIST_FLAGS: [&str; 5] = [
    "--disable-features",
    "--enable-features",
    "--disable-blink-features",
    "--enable-blink-features",
    "--blink-settings",
];

/// Returns the flags for a browser on this machine, except those for its profile folder and for the
/// pipes through which we control it.
pub(super) fn launch_flags(settings: &Settings) -> Vec<String> {
    let mut our_flags = default_flags(settings);
    // Chromium refuses to start its sandbox as root.
    if settings.sandbox.is_none() && is_root() {
        our_flags.push("--no-sandbox");
    }
    with_user_flags(&our_flags, settings, &[])
}

/// Returns our own flags, which apply to both local and remote browsers.
pub(super) fn default_flags(settings: &Settings) -> Vec<&'static str> {
    let headless_flags = if settings.headful { &[] } else { HEADLESS_FLAGS };
    [FLAGS, headless_flags].concat()
}

/// Returns `our_flags`, followed by the flags from the settings and then by `extra_flags`. When a
/// flag is repeated Chromium uses the last, so the user's flags override ours. The exception is
/// `LIST_FLAGS`, whose values are joined.
pub(super) fn with_user_flags(
    our_flags: &[&str],
    settings: &Settings,
    extra_flags: &[&str],
) -> Vec<String> {
    let mut user_flags = Vec::from_iter(settings.browser_args.iter().map(String::as_str));
    match settings.sandbox {
        Some(true) => user_flags.retain(|flag| *flag != "--no-sandbox"),
        Some(false) => user_flags.push("--no-sandbox"),
        None => {}
    }
    user_flags.extend(extra_flags);
    merge(our_flags, &user_flags)
}

fn is_root() -> bool {
    #[cfg(unix)]
    return rustix::process::geteuid().is_root();
    #[cfg(not(unix))]
    false
}

/// Concatenates both sets of flags, and joins all occurrences of each of [`LIST_FLAGS`] into one. A
/// feature that the user enables is dropped from our own `--disable-features`.
fn merge(our_flags: &[&str], user_flags: &[&str]) -> Vec<String> {
    let is_list = |flag: &str| LIST_FLAGS.iter().any(|name| value_of(flag, name).is_some());
    let mut merged = Vec::new();
    for flag in [our_flags, user_flags].concat() {
        if !is_list(flag) {
            merged.push(flag.to_owned());
        }
    }

    // A feature's name may be followed by a field trial or by parameters, as in `Name:key/value`.
    let mut enabled = Vec::new();
    for item in list_items(user_flags, "--enable-features") {
        enabled.push(item.split(['<', ':', '.']).next().unwrap_or(item));
    }
    for name in LIST_FLAGS {
        let mut items = list_items(our_flags, name);
        if name == "--disable-features" {
            // Chromium disables a feature that is both enabled and disabled, which would overrule
            // the user's `--enable-features`.
            items.retain(|feature| !enabled.contains(feature));
        }
        items.extend(list_items(user_flags, name));
        if !items.is_empty() {
            merged.push(format!("{name}={}", items.join(",")));
        }
    }
    merged
}

/// Returns the value of `flag` if the flag has this `name`. Leading dashes are ignored, because
/// flags in WebDriver capabilities may leave them out.
fn value_of<'a>(flag: &'a str, name: &str) -> Option<&'a str> {
    let (flag_name, value) = flag.split_once('=').unwrap_or((flag, ""));
    (flag_name.trim_start_matches('-') == name.trim_start_matches('-')).then_some(value)
}

/// Returns the comma-separated items of every flag in `flags` that has this `name`.
fn list_items<'a>(flags: &[&'a str], name: &str) -> Vec<&'a str> {
    let mut items = Vec::new();
    for flag in flags {
        let Some(list) = value_of(flag, name) else { continue };
        for item in list.split(',') {
            if !item.trim().is_empty() {
                items.push(item.trim());
            }
        }
    }
    items
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_are_joined_and_a_feature_that_the_user_enables_is_not_disabled() {
        let ours = ["--a=1", "--disable-features=A,B", "--disable-features=C"];
        let users =
            ["disable-features=D, E", "--a=2", "--enable-features=B:x/1", "--blink-settings"];
        assert_eq!(
            merge(&ours, &users),
            ["--a=1", "--a=2", "--disable-features=A,C,D,E", "--enable-features=B:x/1"]
        );
    }

    #[test]
    fn the_sandbox_is_turned_off_only_for_root_or_by_the_setting() {
        let has_sandbox = |sandbox| {
            let flags = launch_flags(&Settings { sandbox, ..Settings::default() });
            !flags.iter().any(|flag| flag == "--no-sandbox")
        };
        assert_eq!([None, Some(true), Some(false)].map(has_sandbox), [!is_root(), true, false]);

        let browser_args = vec!["--no-sandbox".to_owned()];
        let both = Settings { sandbox: Some(true), browser_args, ..Settings::default() };
        assert!(!launch_flags(&both).contains(&"--no-sandbox".to_owned()));
    }
}
