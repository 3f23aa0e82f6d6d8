//! Works out the client hints (`navigator.userAgentData` and the `Sec-CH-UA-*` headers) that go
//! with a user agent. The browser sends no hints for a user agent that is set without them.

use crate::protocol::cdp::commands::emulation::{UserAgentBrandVersion, UserAgentMetadata};

/// For each operating system: the text that comes just before its version in a user agent, its name
/// in a hint, and whether it runs on ARM. The first row that fits is used, since Android's user
/// agent also says "Linux".
const SYSTEMS: [(&str, &str, bool); 7] = [
    ("Android ", "Android", true),
    ("iPhone OS ", "iOS", true),
    ("CPU OS ", "iOS", true),
    ("Mac OS X ", "macOS", false),
    ("Windows NT ", "Windows", false),
    ("CrOS ", "Chrome OS", false),
    ("Linux", "Linux", false),
];

/// Returns the list of browser brands for the hints. Its only entry is "Chromium", with the major
/// number of the full `version`.
pub(super) fn brands(version: &str) -> Vec<UserAgentBrandVersion> {
    vec![UserAgentBrandVersion::new("Chromium", version.split('.').next().unwrap_or_default())]
}

/// Returns the hints for a user agent. The brand list is left out, so that in a document the
/// browser fills in its own.
pub(super) fn for_user_agent(user_agent: &str, is_mobile: bool) -> UserAgentMetadata {
    let found = SYSTEMS.iter().find_map(|(marker, platform, is_arm)| {
        Some((*platform, user_agent.split_once(marker)?.1, *is_arm))
    });
    let (platform, rest, is_arm) = found.unwrap_or(("Unknown", "", false));
    let is_in_version = |letter: &char| letter.is_ascii_digit() || ['.', '_'].contains(letter);
    let version: String = rest.chars().take_while(is_in_version).collect();
    // The device model comes last in the parentheses, as in "(Linux; Android 14; Pixel 7)".
    let model = rest.split(')').next().and_then(|details| details.rsplit_once("; "));
    let model = model.filter(|_| platform == "Android").map_or("", |(_, model)| model);
    let is_arm = is_arm || ["ARM", "aarch64"].iter().any(|name| user_agent.contains(name));
    // Chrome on an Android tablet has no "Mobile" in its user agent, and its `mobile` hint is
    // false. So a tablet gets that hint as false even if `is_mobile` is true.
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
