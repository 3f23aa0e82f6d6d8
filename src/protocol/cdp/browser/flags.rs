//! The switches that a browser is started with.

use crate::config::Settings;

pub(crate) const FLAGS: &[&str] = &[
    // Nothing but the page under test uses the network.
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-breakpad",
    "--disable-client-side-phishing-detection",
    "--disable-field-trial-config",
    // No prompt gets between the test and the page.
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
    // Pages of parallel tests run at full speed though they are not in front.
    "--disable-background-timer-throttling",
    "--disable-backgrounding-occluded-windows",
    "--disable-renderer-backgrounding",
    "--disable-ipc-flooding-protection",
    // Chromium otherwise drops input that comes before a document's first paint.
    "--allow-pre-commit-input",
    "--disable-back-forward-cache",
    "--disable-smooth-scrolling",
    "--force-color-profile=srgb",
    // Containers have a tiny /dev/shm.
    "--disable-dev-shm-usage",
    // On Windows, Chrome restarts itself when an administrator runs it, and Edge does under a
    // compatibility layer. The new process would not have our pipes.
    "--do-not-de-elevate",
    "--edge-skip-compat-layer-relaunch",
    // On macOS, Edge otherwise starts its updater.
    "--disable-edgeupdater",
    "--disable-updater-scheduler",
    // With RenderDocument, each navigation pays for a new frame. MacAppCodeSignClone copies the
    // whole app at each launch, and a browser that is killed leaves its copy. The features that
    // start with `ms` make Edge ask for a sign-in, and register itself with macOS.
    "--disable-features=PaintHolding,Translate,HttpsUpgrades,MediaRouter,OptimizationHints,\
     AutofillServerCommunication,WebUIOmniboxPopup,WebUIOmniboxAimPopup,\
     SpareRendererForSitePerProcess,DeferRendererTasksAfterInput,RenderDocument,\
     MacAppCodeSignClone,msForceBrowserSignIn,msEdgeUpdateLaunchServicesPreferredVersion",
];

pub(crate) const HEADLESS_FLAGS: &[&str] = &[
    "--headless",
    "--hide-scrollbars",
    "--mute-audio",
    // With no mouse attached, `@media (hover: hover)` would be false.
    "--blink-settings=primaryHoverType=2,availableHoverTypes=2,\
     primaryPointerType=4,availablePointerTypes=4",
];

/// The switches whose value is a list with commas. Chromium reads only the last of each name.
const LIST_SWITCHES: [&str; 5] = [
    "--disable-features",
    "--enable-features",
    "--disable-blink-features",
    "--enable-blink-features",
    "--blink-settings",
];

/// All switches of a browser on this machine, but those for its profile and its pipes.
pub(crate) fn for_settings(settings: &Settings) -> Vec<String> {
    let headless = if settings.headful { &[] } else { HEADLESS_FLAGS };
    let for_root = (settings.sandbox.is_none() && is_root()).then_some("--no-sandbox");
    with_users_switches(FLAGS.iter().chain(headless).copied().chain(for_root), settings, &[])
}

/// `ours`, and then those of the settings and `more`, which prevail by coming last.
pub(crate) fn with_users_switches<'a>(
    ours: impl Iterator<Item = &'a str>,
    settings: &Settings,
    more: &[&str],
) -> Vec<String> {
    let no_sandbox = (settings.sandbox == Some(false)).then_some("--no-sandbox");
    let is_allowed = |switch: &&str| settings.sandbox != Some(true) || *switch != "--no-sandbox";
    let users =
        settings.browser_args.iter().map(String::as_str).filter(is_allowed).chain(no_sandbox);
    merge(&Vec::from_iter(ours), &Vec::from_iter(users.chain(more.iter().copied())))
}

/// Chromium refuses to start its sandbox as root.
fn is_root() -> bool {
    #[cfg(unix)]
    // SAFETY: `geteuid` takes nothing and cannot fail.
    return unsafe { libc::geteuid() } == 0;
    #[cfg(not(unix))]
    false
}

/// Both sets of switches, with one switch for each list.
fn merge(ours: &[&str], users: &[&str]) -> Vec<String> {
    let is_list = |switch: &str| LIST_SWITCHES.iter().any(|name| list_in(switch, name).is_some());
    let others = ours.iter().chain(users).filter(|switch| !is_list(switch));
    // A feature's name may be followed by a trial or by parameters.
    let enabled = items_of(users, "--enable-features");
    let enabled = Vec::from_iter(enabled.filter_map(|it| it.split(['<', ':', '.']).next()));
    let lists = LIST_SWITCHES.into_iter().filter_map(|name| {
        // A feature that is in both lists would stay disabled.
        let is_overruled = |item: &&str| name == "--disable-features" && enabled.contains(item);
        let kept = items_of(ours, name).filter(|item| !is_overruled(item));
        let items = Vec::from_iter(kept.chain(items_of(users, name)));
        (!items.is_empty()).then(|| format!("{name}={}", items.join(",")))
    });
    others.map(|switch| (*switch).to_owned()).chain(lists).collect()
}

/// The value of `switch`, if it has this name. WebDriver's capabilities may leave out the dashes.
fn list_in<'a>(switch: &'a str, name: &str) -> Option<&'a str> {
    let (own_name, list) = switch.split_once('=').unwrap_or((switch, ""));
    (own_name.trim_start_matches('-') == name.trim_start_matches('-')).then_some(list)
}

fn items_of<'a>(switches: &'a [&str], name: &'a str) -> impl Iterator<Item = &'a str> {
    let lists = switches.iter().filter_map(move |switch| list_in(switch, name));
    lists.flat_map(|list| list.split(',')).map(str::trim).filter(|item| !item.is_empty())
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
    fn the_sandbox_is_given_up_only_by_root_or_by_the_setting() {
        let has_sandbox = |sandbox| {
            let flags = for_settings(&Settings { sandbox, ..Settings::default() });
            !flags.iter().any(|flag| flag == "--no-sandbox")
        };
        assert_eq!([None, Some(true), Some(false)].map(has_sandbox), [!is_root(), true, false]);

        let browser_args = vec!["--no-sandbox".to_owned()];
        let both = Settings { sandbox: Some(true), browser_args, ..Settings::default() };
        assert!(!for_settings(&both).contains(&"--no-sandbox".to_owned()));
    }
}
