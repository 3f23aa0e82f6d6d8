//! What a context pretends to be, and what it may reach.

use std::path::PathBuf;

use super::origins::OriginPattern;

/// The colours that a page is told its user prefers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ColorScheme {
    /// `prefers-color-scheme: light`.
    Light,
    /// `prefers-color-scheme: dark`.
    Dark,
}

impl ColorScheme {
    pub(super) const BY_NAME: &[(&str, Self)] = &[("light", Self::Light), ("dark", Self::Dark)];

    pub(crate) fn name(self) -> &'static str {
        if self == Self::Dark { "dark" } else { "light" }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Profile {
    /// `{version}` stands for the browser's own.
    pub user_agent: Option<String>,
    pub locale: String,
    pub timezone_id: String,
    pub color_scheme: ColorScheme,
    pub reduced_motion: bool,
    /// Latitude and longitude.
    pub geolocation: Option<[f64; 2]>,
    /// By the protocol's names.
    pub permissions: Vec<&'static str>,
    pub device_scale_factor: f64,
    pub is_mobile: bool,
    pub has_touch: bool,
    pub offline: bool,
    pub extra_http_headers: Vec<(String, String)>,
    pub http_credentials: Option<(String, String)>,
    /// The origins that belong to the app, beside those that the test serves or visits.
    pub app_origins: Vec<OriginPattern>,
    pub storage_state: Option<PathBuf>,
    /// With none, every host is allowed.
    pub allowed_hosts: Option<Vec<String>>,
    pub ignore_https_errors: bool,
    pub java_script_enabled: bool,
}

impl Default for Profile {
    fn default() -> Self {
        Self {
            user_agent: None,
            locale: "en-US".to_owned(),
            timezone_id: "UTC".to_owned(),
            color_scheme: ColorScheme::Light,
            reduced_motion: false,
            geolocation: None,
            permissions: Vec::new(),
            device_scale_factor: 1.0,
            is_mobile: false,
            has_touch: false,
            offline: false,
            extra_http_headers: Vec::new(),
            http_credentials: None,
            app_origins: Vec::new(),
            storage_state: None,
            allowed_hosts: None,
            ignore_https_errors: false,
            java_script_enabled: true,
        }
    }
}

/// The web's names for permissions, and the protocol's.
pub(super) const PERMISSIONS: &[(&str, &str)] = &[
    ("accelerometer", "sensors"),
    ("ambient-light-sensor", "sensors"),
    ("background-sync", "backgroundSync"),
    ("camera", "videoCapture"),
    ("clipboard-read", "clipboardReadWrite"),
    ("clipboard-write", "clipboardSanitizedWrite"),
    ("geolocation", "geolocation"),
    ("gyroscope", "sensors"),
    ("local-fonts", "localFonts"),
    ("magnetometer", "sensors"),
    ("microphone", "audioCapture"),
    ("midi", "midi"),
    ("midi-sysex", "midiSysex"),
    ("notifications", "notifications"),
    ("payment-handler", "paymentHandler"),
    ("screen-wake-lock", "wakeLockScreen"),
    ("storage-access", "storageAccess"),
];

/// Refuses what HTTP cannot carry. The value is not shown, since it may be a token.
pub(crate) fn check_header(name: &str, value: &str) -> Result<(), String> {
    let is_token =
        |letter: char| letter.is_ascii_alphanumeric() || "!#$%&'*+-.^_`|~".contains(letter);
    if name.is_empty() || !name.chars().all(is_token) {
        return Err(format!("{name:?} is not the name of a header"));
    }
    if value.contains(['\r', '\n', '\0']) {
        return Err(format!("the value of the header {name:?} holds a line break"));
    }
    Ok(())
}

pub(crate) fn check_geolocation(latitude: f64, longitude: f64) -> Result<[f64; 2], String> {
    match latitude.abs() <= 90.0 && longitude.abs() <= 180.0 {
        true => Ok([latitude, longitude]),
        false => Err("a latitude is from -90 to 90, and a longitude from -180 to 180".to_owned()),
    }
}
