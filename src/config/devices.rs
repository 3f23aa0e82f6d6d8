//! Presets for the `device` setting. A size is that of the page, without the browser's own bars.

use super::settings::{Settings, Viewport};

#[derive(Clone, Copy)]
enum System {
    Desktop,
    Android(&'static str),
    AndroidTablet(&'static str),
    IPhone,
    IPad,
}

#[derive(Clone, Copy)]
pub(super) struct Device(System, u32, u32, f64);

/// Each also exists on its side, with ` landscape` after its name.
pub(super) const DEVICES: &[(&str, Device)] = &[
    ("Desktop Chrome", Device(System::Desktop, 1280, 720, 1.0)),
    ("Desktop Chrome HiDPI", Device(System::Desktop, 1280, 720, 2.0)),
    ("Galaxy S24", Device(System::Android("SM-S921U"), 360, 780, 3.0)),
    ("Galaxy Tab S9", Device(System::AndroidTablet("SM-X710"), 640, 1024, 2.5)),
    ("Pixel 5", Device(System::Android("Pixel 5"), 393, 727, 2.75)),
    ("Pixel 7", Device(System::Android("Pixel 7"), 412, 839, 2.625)),
    ("iPad Mini", Device(System::IPad, 768, 1024, 2.0)),
    ("iPad Pro 11", Device(System::IPad, 834, 1194, 2.0)),
    ("iPhone SE", Device(System::IPhone, 320, 568, 2.0)),
    ("iPhone 12", Device(System::IPhone, 390, 664, 3.0)),
    ("iPhone 13", Device(System::IPhone, 390, 664, 3.0)),
    ("iPhone 14", Device(System::IPhone, 390, 664, 3.0)),
    ("iPhone 15", Device(System::IPhone, 393, 659, 3.0)),
    ("iPhone 15 Pro Max", Device(System::IPhone, 430, 739, 3.0)),
];

impl Device {
    pub fn apply(self, settings: &mut Settings, is_landscape: bool) {
        let Self(system, width, height, scale) = self;
        let is_handheld = !matches!(system, System::Desktop);
        let (width, height) =
            if is_landscape && is_handheld { (height, width) } else { (width, height) };
        settings.viewport = Viewport { width, height };
        let profile = &mut settings.profile;
        profile.device_scale_factor = scale;
        (profile.is_mobile, profile.has_touch) = (is_handheld, is_handheld);
        profile.user_agent = system.user_agent();
    }
}

impl System {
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
