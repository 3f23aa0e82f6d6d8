//! Sends the commands that make a page behave the same on every machine, or like the device that a
//! test asks for: time zone, locale, user agent, touch, screen size and media features.
//!
//! A session is a DevTools protocol channel to one page, one frame in another process, or one
//! worker.

use super::session_owner::SessionOwner;
use super::sessions::{SessionKind, TimezoneAndLocaleReplies};
use super::{Attempt, BrowserContext, BrowserPage, Obstacle, client_hints};
use crate::config::ViewportSize;
use crate::error::ErrorKind;
use crate::injected::bundle;
use crate::protocol::cdp::commands::browser::{
    GetWindowForTargetParams, SetContentsSizeParams, WindowId,
};
use crate::protocol::cdp::commands::{emulation, security};
use crate::protocol::cdp::runtime::EvaluateParams;
use crate::protocol::cdp::{CdpError, PendingReply, Session};

/// Sends a page's or a frame's session the settings that stay the same for the life of a context.
pub(super) fn send_fixed_settings(owner: &SessionOwner, session: &Session, kind: SessionKind) {
    let profile = &owner.context().settings().profile;
    // Every page is made to behave as if it had the focus, because tests run side by side and their
    // pages cannot all have it.
    session.notify(emulation::SetFocusEmulationEnabledParams::new(true));
    let timezone = session.call(emulation::SetTimezoneOverrideParams::new(&profile.timezone_id));
    let locale =
        session.call(emulation::SetLocaleOverrideParams { locale: Some(profile.locale.clone()) });
    if kind == SessionKind::Page {
        owner.sessions().keep_region_answers(TimezoneAndLocaleReplies { timezone, locale });
    }
    send_user_agent(owner, session, kind);
    if profile.has_touch {
        let enable_touch = emulation::SetTouchEmulationEnabledParams::new(true);
        owner.require("`has_touch`", session.call(enable_touch));
    }
    if profile.ignore_https_errors {
        let ignore_errors = security::SetIgnoreCertificateErrorsParams::new(true);
        owner.require("`ignore_https_errors`", session.call(ignore_errors));
    }
    if !profile.java_script_enabled {
        let disable_scripts = emulation::SetScriptExecutionDisabledParams::new(true);
        owner.require("`java_script_enabled`", session.call(disable_scripts));
    }
}

/// Sets the user agent, with its client hints and its language.
pub(super) fn send_user_agent(owner: &SessionOwner, session: &Session, kind: SessionKind) {
    let context = owner.context();
    let profile = &context.settings().profile;
    let user_agent = user_agent_override(context);
    let hints = |user_agent| emulation::UserAgentMetadata {
        // If the hints lack a list of brands, the browser fills in its own for a document, but not
        // for a worker. So a worker is given the list.
        brands: (!kind.has_documents())
            .then(|| client_hints::brands(context.info().browser_version())),
        ..client_hints::for_user_agent(user_agent, profile.is_mobile)
    };
    let answer = session.call(emulation::SetUserAgentOverrideParams {
        accept_language: Some(profile.locale.clone()),
        user_agent_metadata: user_agent.as_deref().map(hints),
        // With an empty user agent, the browser keeps its own user agent and its own client hints.
        ..emulation::SetUserAgentOverrideParams::new(user_agent.unwrap_or_default())
    });
    owner.require("`user_agent`", answer);
}

/// Runs a script that sets `navigator.userAgent` in a shared worker or a service worker that has
/// paused before its own first script. In those workers, [`send_user_agent`] only changes the user
/// agent of requests. Does nothing for a dedicated worker, or if the user agent is not overridden.
pub(super) fn set_user_agent_in_paused_worker(owner: &SessionOwner, session: &Session) {
    if owner.kind_of(session) == Some(SessionKind::SharedWorker)
        && let Some(user_agent) = user_agent_override(owner.context())
    {
        let script = bundle::WORKER_USER_AGENT_SCRIPT;
        session.notify(EvaluateParams::new(bundle::call_with_argument(script, &user_agent.into())));
    }
}

/// Returns the user agent to set, or `None` if the browser's own user agent needs no override.
fn user_agent_override(context: &BrowserContext) -> Option<String> {
    let profile = &context.settings().profile;
    match &profile.user_agent {
        Some(wanted) => Some(wanted.replace("{version}", context.info().browser_version())),
        // The client hint that the device is mobile can only be set together with a user agent. So
        // for a mobile device, the browser's own user agent is set again.
        None => profile.is_mobile.then(|| context.info().user_agent.clone()),
    }
}

/// Sets the size and the scale of the page's screen, and for a mobile device its orientation too.
pub(super) fn send_screen(page: &BrowserPage, session: &Session) -> PendingReply {
    use emulation::ScreenOrientationType::{LandscapePrimary, PortraitPrimary};
    let profile = &page.settings().profile;
    let viewport = page.viewport();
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
pub(super) fn send_media(page: &BrowserPage, session: &Session) -> PendingReply {
    let profile = &page.settings().profile;
    let overrides = page.display_overrides();
    let scheme = overrides.color_scheme.unwrap_or(profile.color_scheme);
    let is_reduced = overrides.reduced_motion.unwrap_or(profile.reduced_motion);
    let features = [
        ("prefers-color-scheme", scheme.name()),
        ("prefers-reduced-motion", if is_reduced { "reduce" } else { "no-preference" }),
    ];
    let features = features.map(|(name, value)| emulation::MediaFeature::new(name, value));
    session.call(emulation::SetEmulatedMediaParams {
        media: overrides.media_type.map(str::to_owned),
        features: Some(features.to_vec()),
    })
}

/// In headful mode, makes the window as large as the viewport.
pub(super) async fn fit_window(page: &BrowserPage) -> Attempt<()> {
    if page.settings().headful {
        let ViewportSize { width, height } = page.viewport();
        let window = page.session().call(GetWindowForTargetParams::default()).await?;
        page.session().notify(SetContentsSizeParams {
            window_id: WindowId::new(window["windowId"].as_i64().unwrap_or_default()),
            width: Some(width.into()),
            height: Some(height.into()),
        });
    }
    Ok(())
}

/// Fails if the browser does not know the time zone or the locale in the settings. A page in the
/// wrong time zone could pass a test that should fail.
pub(super) async fn check_timezone_and_locale(page: &BrowserPage) -> Attempt<()> {
    let Some(answers) = page.sessions().take_region_answers() else { return Ok(()) };
    let profile = &page.settings().profile;
    for (answer, key, given, example) in [
        (answers.timezone, "timezone_id", &profile.timezone_id, "Europe/Paris"),
        (answers.locale, "locale", &profile.locale, "de-DE"),
    ] {
        if let Err(CdpError::Refused(reason)) = answer.await
            && reason.contains("Invalid")
        {
            let problem = format!(
                "bad value for `{key}`: the browser knows no `{given}`; it takes a name such as \"{example}\""
            );
            return Err(Obstacle::Fatal(ErrorKind::Settings, problem));
        }
    }
    Ok(())
}
