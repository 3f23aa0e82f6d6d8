//! The client hints (`navigator.userAgentData` and the `Sec-CH-UA-*` headers) that go with a user
//! agent. The browser sends none for a user agent that is set without them.

use crate::protocol::cdp::commands::emulation::{UserAgentBrandVersion, UserAgentMetadata};

/// What a user agent says just before its system's version, the name of that system in a hint, and
/// whether it runs on ARM. The first that fits is taken, since Android also says "Linux".
const SYSTEMS: [(&str, &str, bool); 7] = [
    ("Android ", "Android", true),
    ("iPhone OS ", "iOS", true),
    ("CPU OS ", "iOS", true),
    ("Mac OS X ", "macOS", false),
    ("Windows NT ", "Windows", false),
    ("CrOS ", "Chrome OS", false),
    ("Linux", "Linux", false),
];

/// The brands of a Chromium with this full version.
pub(super) fn brands(version: &str) -> Vec<UserAgentBrandVersion> {
    vec![UserAgentBrandVersion::new("Chromium", version.split('.').next().unwrap_or_default())]
}

/// The brands are left out, so the browser gives its own.
pub(super) fn for_user_agent(user_agent: &str, is_mobile: bool) -> UserAgentMetadata {
    let found = SYSTEMS.iter().find_map(|(marker, platform, is_arm)| {
        Some((*platform, user_agent.split_once(marker)?.1, *is_arm))
    });
    let (platform, rest, is_arm) = found.unwrap_or(("Unknown", "", false));
    let is_in_version = |letter: &char| letter.is_ascii_digit() || ['.', '_'].contains(letter);
    let version: String = rest.chars().take_while(is_in_version).collect();
    // As in "(Linux; Android 14; Pixel 7)".
    let model = rest.split(')').next().and_then(|details| details.rsplit_once("; "));
    let model = model.filter(|_| platform == "Android").map_or("", |(_, model)| model);
    let is_arm = is_arm || ["ARM", "aarch64"].iter().any(|name| user_agent.contains(name));
    // Chrome on an Android tablet says neither "Mobile" nor that it is mobile.
    let is_tablet = platform == "Android" && !user_agent.contains("Mobile");
    UserAgentMetadata {
        brands: None,
        full_version_list: None,
        platform: platform.to_owned(),
        platform_version: version.replace('_', "."),
        architecture: if is_arm { "arm" } else { "x86" }.to_owned(),
        model: model.to_owned(),
        mobile: (is_mobile || user_agent.contains("Mobile")) && !is_tablet,
        bitness: None,
        wow64: None,
        form_factors: None,
    }
}
