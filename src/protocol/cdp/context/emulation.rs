//! Sends the commands that make a page behave the same on every machine, or like the device that a
//! test asks for: time zone, locale, user agent, touch, screen size and media features.

use serde_json::json;

use super::client_hints;
use super::state::{CdpContext, Target, TargetKind};
use crate::config::{Settings, ViewportSize};
use crate::protocol::cdp::commands::browser::{
    GetWindowForTargetParams, SetContentsSizeParams, WindowId,
};
use crate::protocol::cdp::commands::{emulation, security};
use crate::protocol::cdp::runtime::EvaluateParams;
use crate::protocol::cdp::{PendingReply, Session};
use crate::protocol::interface::{MediaRule, ProtocolError, call_with_argument};

/// A function that sets properties of a worker's `navigator`.
const WORKER_NAVIGATOR_SCRIPT: &str = include_str!("worker-navigator.js");

/// The browser's replies to setting a page's time zone and locale. Only the browser knows which
/// names are valid.
pub(super) struct TimezoneAndLocaleReplies {
    timezone: PendingReply,
    locale: PendingReply,
}

impl TimezoneAndLocaleReplies {
    /// Fails if the browser does not know the time zone or the locale in the settings. A page in
    /// the wrong time zone could pass a test that should fail.
    pub async fn check(self, settings: &Settings) -> Result<(), ProtocolError> {
        for (reply, error) in [
            (self.timezone, ProtocolError::unknown_time_zone(&settings.profile.timezone_id)),
            (self.locale, ProtocolError::unknown_locale(&settings.profile.locale)),
        ] {
            if matches!(reply.await, Err(ProtocolError::Refused(why)) if why.contains("Invalid")) {
                return Err(error);
            }
        }
        Ok(())
    }
}

/// Sends a page or a frame the settings that stay the same for the life of a context, except for
/// the user agent.
pub(super) fn send_fixed_settings(
    context: &CdpContext,
    target: &Target,
) -> TimezoneAndLocaleReplies {
    let (profile, session) = (&context.setup.settings.profile, &target.session);
    // Every page is made to behave as if it had the focus, because tests run side by side and their
    // pages cannot all have it.
    session.notify(emulation::SetFocusEmulationEnabledParams::new(true));
    let timezone = session.call(emulation::SetTimezoneOverrideParams::new(&profile.timezone_id));
    let locale =
        session.call(emulation::SetLocaleOverrideParams { locale: Some(profile.locale.clone()) });
    if profile.has_touch {
        let enable_touch = emulation::SetTouchEmulationEnabledParams::new(true);
        target.require("`has_touch`", session.call(enable_touch));
    }
    if profile.ignore_https_errors {
        let ignore_errors = security::SetIgnoreCertificateErrorsParams::new(true);
        target.require("`ignore_https_errors`", session.call(ignore_errors));
    }
    if !profile.java_script_enabled {
        let disable_scripts = emulation::SetScriptExecutionDisabledParams::new(true);
        target.require("`java_script_enabled`", session.call(disable_scripts));
    }
    TimezoneAndLocaleReplies { timezone, locale }
}

/// Sets the user agent, with its client hints and its language.
pub(super) fn send_user_agent(context: &CdpContext, target: &Target) {
    let profile = &context.setup.settings.profile;
    let user_agent = user_agent_override(context);
    let hints = |user_agent| emulation::UserAgentMetadata {
        // If the hints lack a list of brands, the browser fills in its own for a document, but not
        // for a worker. So a worker is given the list.
        brands: (!target.kind.has_documents())
            .then(|| client_hints::brands(context.browser_version())),
        ..client_hints::for_user_agent(user_agent, profile.is_mobile)
    };
    let reply = target.session.call(emulation::SetUserAgentOverrideParams {
        accept_language: Some(profile.locale.clone()),
        user_agent_metadata: user_agent.as_deref().map(hints),
        // With an empty user agent, the browser keeps its own user agent and its own client hints.
        ..emulation::SetUserAgentOverrideParams::new(user_agent.unwrap_or_default())
    });
    target.require("`user_agent`", reply);
}

/// Sets the language and the user agent in the `navigator` of a worker that has paused before its
/// own first script. For a worker, [`send_user_agent`] changes only the headers of requests.
pub(super) fn set_navigator_in_paused_worker(context: &CdpContext, target: &Target) {
    let locale = &context.setup.settings.profile.locale;
    let mut properties = json!({ "language": locale, "languages": [locale] });
    // A dedicated worker takes the user agent from its page.
    if target.kind == TargetKind::SharedWorker
        && let Some(user_agent) = user_agent_override(context)
    {
        properties["userAgent"] = user_agent.into();
    }
    let script = call_with_argument(WORKER_NAVIGATOR_SCRIPT, &properties);
    target.session.notify(EvaluateParams::new(script));
}

/// Returns the user agent to set, or `None` if the browser's own user agent needs no override.
pub(super) fn user_agent_override(context: &CdpContext) -> Option<String> {
    let profile = &context.setup.settings.profile;
    match &profile.user_agent {
        Some(wanted) => Some(wanted.replace("{version}", context.browser_version())),
        // The client hint that the device is mobile can only be set together with a user agent. So
        // for a mobile device, the browser's own user agent is set again.
        None => profile.is_mobile.then(|| context.user_agent.clone()),
    }
}

/// Sets the size and the scale of the page's screen, and for a mobile device its orientation too.
pub(super) fn send_screen(
    session: &Session,
    viewport: ViewportSize,
    settings: &Settings,
) -> PendingReply {
    use emulation::ScreenOrientationType::{LandscapePrimary, PortraitPrimary};
    let profile = &settings.profile;
    let (width, height) = (i64::from(viewport.width), i64::from(viewport.height));
    let (side, angle) = if width > height { (LandscapePrimary, 90) } else { (PortraitPrimary, 0) };
    session.call(emulation::SetDeviceMetricsOverrideParams {
        screen_width: Some(width),
        screen_height: Some(height),
        screen_orientation: profile
            .is_mobile
            .then(|| emulation::ScreenOrientation::new(side, angle)),
        ..emulation::SetDeviceMetricsOverrideParams::new(
            width,
            height,
            profile.device_scale_factor,
            profile.is_mobile,
        )
    })
}

/// Sets the CSS media type, the colour scheme and the preference for reduced motion.
pub(super) fn send_media(session: &Session, media: MediaRule) -> PendingReply {
    let features = [
        ("prefers-color-scheme", media.color_scheme.name()),
        ("prefers-reduced-motion", if media.reduced_motion { "reduce" } else { "no-preference" }),
    ];
    let features = features.map(|(name, value)| emulation::MediaFeature::new(name, value));
    session.call(emulation::SetEmulatedMediaParams {
        media: media.media_type.map(str::to_owned),
        features: Some(features.to_vec()),
    })
}

/// Makes the window of a page in headful mode as large as the viewport.
pub(in crate::protocol::cdp) async fn fit_window(
    session: &Session,
    ViewportSize { width, height }: ViewportSize,
) -> Result<(), ProtocolError> {
    let window = session.call(GetWindowForTargetParams::default()).await?;
    session.notify(SetContentsSizeParams {
        window_id: WindowId::new(window["windowId"].as_i64().unwrap_or_default()),
        width: Some(width.into()),
        height: Some(height.into()),
    });
    Ok(())
}
