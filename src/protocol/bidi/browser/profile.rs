//! The preferences that a Firefox is started with, and the files in its profile through which it
//! and the tests' processes learn of each other.
//!
//! Firefox itself sets many more preferences when it is started for automation.

use std::io;
use std::path::Path;

use serde_json::Value;

use crate::config::{ColorScheme, Settings};
use crate::protocol::interface::RESPONSE_BODY_BYTES_KEPT;

/// Each preference's name, and its value as JavaScript.
const PREFERENCES: &[(&str, &str)] = &[
    // Keep the browser's own services off the network.
    ("app.update.auto", "false"),
    ("browser.chrome.site_icons", "false"),
    ("browser.safebrowsing.provider.mozilla.updateURL", r#""""#),
    ("extensions.blocklist.enabled", "false"),
    ("media.gmp-manager.updateEnabled", "false"),
    ("network.dns.disablePrefetch", "true"),
    ("network.http.speculative-parallel-limit", "0"),
    ("network.trr.mode", "5"),
    // Start with one blank tab, and load nothing in advance.
    ("browser.aboutwelcome.enabled", "false"),
    ("browser.newtab.preload", "false"),
    ("browser.newtabpage.enabled", "false"),
    ("browser.startup.page", "0"),
    ("dom.ipc.processPrelaunch.fission.number", "1"),
    // Write little to the profile, which is thrown away.
    ("browser.cache.disk.enable", "false"),
    ("browser.sessionstore.max_tabs_undo", "0"),
    ("browser.sessionstore.max_windows_undo", "0"),
    ("places.history.enabled", "false"),
    // Turn off the browser's own reactions to keys and clicks, and its panels and prompts.
    ("accessibility.typeaheadfind.manual", "false"),
    ("browser.download.alwaysOpenPanel", "false"),
    ("browser.formfill.enable", "false"),
    ("devtools.jsonview.enabled", "false"),
    ("dom.confirm_repost.testing.always_accept", "true"),
    ("dom.event.contextmenu.shift_suppresses_event", "false"),
    ("general.autoScroll", "false"),
    ("layout.spellcheckDefault", "0"),
    ("middlemouse.paste", "false"),
    ("pdfjs.disabled", "true"),
    ("ui.key.menuAccessKeyFocuses", "false"),
    // Deny the position unless the test has granted it. A prompt would never be answered.
    ("permissions.default.geo", "2"),
    // Open each popup in a window. A page in a background tab is hidden, and is hardly ever drawn.
    ("browser.link.open_newwindow", "2"),
    // Keep a page's frames in the page's process. Input would not reach a frame in another.
    ("fission.webContentIsolationStrategy", "0"),
    // Make going back, scrolling and the page's clock the same on every run.
    ("browser.sessionhistory.max_total_viewers", "0"),
    ("fission.bfcacheInParent", "false"),
    ("general.smoothScroll", "false"),
    ("privacy.reduceTimerPrecision", "false"),
    // Load the very URL that the test names.
    ("dom.security.https_first", "false"),
    // Keep a site's cookies and storage the same in a frame as in a page, since only those of a
    // page can be read and written for a storage state.
    ("network.cookie.cookieBehavior", "0"),
    ("permissions.isolateBy.userContext", "true"),
    // `allowed_hosts` sends the other hosts to a proxy that does not exist. Without this, Firefox
    // would then connect to them directly.
    ("network.proxy.failover_direct", "false"),
];

/// The additional preferences for a browser without a window.
const HEADLESS_PREFERENCES: &[(&str, &str)] = &[
    // Scrollbars take no room, and are not drawn.
    ("layout.testing.scrollbars.always-hidden", "true"),
    ("ui.useOverlayScrollbars", "1"),
    ("media.volume_scale", r#""0.0""#),
    // With no mouse attached, `@media (hover: hover)` would be false. 6 stands for a fine pointer
    // that can hover.
    ("ui.allPointerCapabilities", "6"),
    ("ui.primaryPointerCapabilities", "6"),
];

/// Firefox writes the address of its WebDriver BiDi server to this file.
const ADDRESS_FILE: &str = "WebDriverBiDiServer.json";

/// Only the process that starts a Firefox is told its version, and leaves it in this file.
const VERSION_FILE: &str = "mendwright-version";

/// Returns the lines of the profile's `user.js`.
pub(super) fn preferences(settings: &Settings) -> Vec<String> {
    let profile = &settings.profile;
    let body_bytes = RESPONSE_BODY_BYTES_KEPT.to_string();
    let mut preferences = PREFERENCES.to_vec();
    if !settings.headful {
        preferences.extend(HEADLESS_PREFERENCES);
    }
    preferences.extend([
        ("remote.network.maxTotalDataSize", body_bytes.as_str()),
        // Firefox can set these two only for the whole browser.
        (
            "layout.css.prefers-color-scheme.content-override",
            if profile.color_scheme == ColorScheme::Dark { "0" } else { "1" },
        ),
        ("ui.prefersReducedMotion", if profile.reduced_motion { "1" } else { "0" }),
    ]);
    if proxies_local_addresses(settings) {
        preferences.push(("network.proxy.allow_hijacking_localhost", "true"));
    }
    preferences.iter().map(|(name, value)| format!("user_pref(\"{name}\", {value});")).collect()
}

/// Whether requests to this machine must go through a context's proxy too. This is off unless it is
/// needed, because it would also send them through the system's proxy.
pub(super) fn proxies_local_addresses(settings: &Settings) -> bool {
    settings.profile.allowed_hosts.is_some() || settings.profile.proxy.is_some()
}

/// Creates the profile's folder, with its preferences.
pub(super) fn create(profile: &Path, settings: &Settings) -> io::Result<()> {
    std::fs::create_dir_all(profile)?;
    std::fs::write(profile.join("user.js"), preferences(settings).join("\n"))
}

/// Returns the host and the port on which Firefox listens, or `None` if it does not yet.
pub(super) fn server_address(profile: &Path) -> Option<(String, u16)> {
    let address: Value =
        serde_json::from_slice(&std::fs::read(profile.join(ADDRESS_FILE)).ok()?).ok()?;
    let host = address["ws_host"].as_str()?.trim_matches(['[', ']']);
    Some((host.to_owned(), address["ws_port"].as_u64()?.try_into().ok()?))
}

pub(super) fn save_version(profile: &Path, version: &str) -> io::Result<()> {
    std::fs::write(profile.join(VERSION_FILE), version)
}

pub(super) fn saved_version(profile: &Path) -> io::Result<String> {
    std::fs::read_to_string(profile.join(VERSION_FILE))
}
