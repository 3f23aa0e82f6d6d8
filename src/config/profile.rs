//! The settings of a browser context: the device and the user that it emulates, the credentials
//! that it sends, and the hosts that it may reach.

use std::path::PathBuf;

use super::hosts::{OriginPattern, Proxy};

/// The colour scheme that a page sees as its user's preference.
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

/// The settings of one browser context. Each field holds the user's setting of the same name.
#[derive(Clone, Debug)]
pub(crate) struct ContextSettings {
    /// `{version}` in the text is a placeholder for the browser's version. With `None`, the
    /// browser's own user agent is used.
    pub user_agent: Option<String>,
    pub locale: String,
    pub timezone_id: String,
    pub color_scheme: ColorScheme,
    pub reduced_motion: bool,
    /// Latitude and longitude.
    pub geolocation: Option<[f64; 2]>,
    /// The granted permissions, by their names in the web's Permissions API.
    pub permissions: Vec<&'static str>,
    pub device_scale_factor: f64,
    pub is_mobile: bool,
    pub has_touch: bool,
    pub offline: bool,
    pub extra_http_headers: Vec<(String, String)>,
    /// The user name and password for HTTP authentication.
    pub http_credentials: Option<(String, String)>,
    /// Origins that belong to the app under test, in addition to the origins that the test serves
    /// or visits. Credentials are sent only to the app's origins.
    pub app_origins: Vec<OriginPattern>,
    /// A file with the cookies and storage that the context starts with.
    pub storage_state: Option<PathBuf>,
    /// The hosts that pages may reach. `None` allows every host.
    pub allowed_hosts: Option<Vec<String>>,
    pub proxy: Option<Proxy>,
    /// The hosts that are reached without the proxy, written as in `allowed_hosts`.
    pub proxy_bypass: Vec<String>,
    pub ignore_https_errors: bool,
    pub java_script_enabled: bool,
    /// Whether the context holds Mendwright's own controls. Its pages then have the size of their
    /// windows, and the system's colour scheme. No setting has this key.
    pub is_for_person: bool,
    /// Whether a coding agent drives the context, through `cargo mendwright mcp`. No setting has
    /// this key.
    pub is_for_agent: bool,
}

impl Default for ContextSettings {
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
            proxy: None,
            proxy_bypass: Vec::new(),
            ignore_https_errors: false,
            java_script_enabled: true,
            is_for_person: false,
            is_for_agent: false,
        }
    }
}

/// The permissions that can be granted, by their names in the web's Permissions API.
pub(super) const PERMISSIONS: &[&str] = &[
    "accelerometer",
    "ambient-light-sensor",
    "background-sync",
    "camera",
    "clipboard-read",
    "clipboard-write",
    "geolocation",
    "gyroscope",
    "local-fonts",
    "magnetometer",
    "microphone",
    "midi",
    "midi-sysex",
    "notifications",
    "payment-handler",
    "screen-wake-lock",
    "storage-access",
];

/// Fails if HTTP does not allow this header name or value. The error never shows the value, which
/// may be an access token.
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

/// Returns `[latitude, longitude]`, or an error if either is out of range.
pub(crate) fn check_geolocation(latitude: f64, longitude: f64) -> Result<[f64; 2], String> {
    match latitude.abs() <= 90.0 && longitude.abs() <= 180.0 {
        true => Ok([latitude, longitude]),
        false => Err("a latitude is from -90 to 90, and a longitude from -180 to 180".to_owned()),
    }
}
