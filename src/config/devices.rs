//! Presets for the `device` setting, such as `Pixel 7`. A preset sets the viewport, the scale
//! factor, mobile layout, touch support and the user agent.

use super::settings::{Settings, ViewportSize};

/// Decides the user agent of a device. The Android variants hold the model's name.
#[derive(Clone, Copy)]
enum Platform {
    Desktop,
    Android(&'static str),
    AndroidTablet(&'static str),
    IPhone,
    IPad,
}

/// A platform, the viewport's width and height in CSS pixels, and the device scale factor. The
/// viewport is the page's area, without the browser's own toolbars.
#[derive(Clone, Copy)]
pub(super) struct Device(Platform, u32, u32, f64);

/// The presets by name. Phones and tablets are in portrait orientation, and users add ` landscape`
/// to a name to rotate the device.
pub(super) const DEVICES: &[(&str, Device)] = &[
    ("Desktop Chrome", Device(Platform::Desktop, 1280, 720, 1.0)),
    ("Desktop Chrome HiDPI", Device(Platform::Desktop, 1280, 720, 2.0)),
    ("Galaxy S24", Device(Platform::Android("SM-S921U"), 360, 780, 3.0)),
    ("Galaxy Tab S9", Device(Platform::AndroidTablet("SM-X710"), 640, 1024, 2.5)),
    ("Pixel 5", Device(Platform::Android("Pixel 5"), 393, 727, 2.75)),
    ("Pixel 7", Device(Platform::Android("Pixel 7"), 412, 839, 2.625)),
    ("iPad Mini", Device(Platform::IPad, 768, 1024, 2.0)),
    ("iPad Pro 11", Device(Platform::IPad, 834, 1194, 2.0)),
    ("iPhone SE", Device(Platform::IPhone, 320, 568, 2.0)),
    ("iPhone 12", Device(Platform::IPhone, 390, 664, 3.0)),
    ("iPhone 13", Device(Platform::IPhone, 390, 664, 3.0)),
    ("iPhone 14", Device(Platform::IPhone, 390, 664, 3.0)),
    ("iPhone 15", Device(Platform::IPhone, 393, 659, 3.0)),
    ("iPhone 15 Pro Max", Device(Platform::IPhone, 430, 739, 3.0)),
];

impl Device {
    /// Overwrites the settings that this preset covers. A desktop is never rotated.
    pub fn apply(self, settings: &mut Settings, is_landscape: bool) {
        let Self(platform, width, height, scale) = self;
        let is_handheld = !matches!(platform, Platform::Desktop);
        let (width, height) =
            if is_landscape && is_handheld { (height, width) } else { (width, height) };
        settings.viewport = ViewportSize { width, height };
        let profile = &mut settings.profile;
        profile.device_scale_factor = scale;
        profile.is_mobile = is_handheld;
        profile.has_touch = is_handheld;
        profile.user_agent = platform.user_agent();
    }
}

impl Platform {
    /// Returns `None` to keep the browser's own user agent. `{version}` in the result is a
    /// placeholder for the browser's version.
    fn user_agent(self) -> Option<String> {
        let android = |model: &str, form: &str| {
            format!(
                "Mozilla/5.0 (Linux; Android 14; {model}) AppleWebKit/537.36 (KHTML, like Gecko) \
                 Chrome/{{version}} {form}Safari/537.36"
            )
        };
        let apple = |platform: &str| {
            format!(
                "Mozilla/5.0 ({platform} 17_5 like Mac OS X) AppleWebKit/605.1.15 \
                 (KHTML, like Gecko) Version/17.5 Mobile/15E148 Safari/604.1"
            )
        };
        match self {
            Self::Desktop => None,
            Self::Android(model) => Some(android(model, "Mobile ")),
            Self::AndroidTablet(model) => Some(android(model, "")),
            Self::IPhone => Some(apple("iPhone; CPU iPhone OS")),
            Self::IPad => Some(apple("iPad; CPU OS")),
        }
    }
}
