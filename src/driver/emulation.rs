//! What makes a page the same on every machine, or like the device that a test asks for.

use super::setup::Process;
use super::tab::Tracker;
use super::{Attempt, Obstacle, Tab, client_hints};
use crate::config::Viewport;
use crate::error::ErrorKind;
use crate::injected::bundle;
use crate::protocol::cdp::commands::browser::{
    GetWindowForTargetParams, SetContentsSizeParams, WindowId,
};
use crate::protocol::cdp::commands::{emulation, security};
use crate::protocol::cdp::runtime::EvaluateParams;
use crate::protocol::cdp::{Answer, CdpError, Session};

impl Tracker {
    /// What stays the same for the life of a context.
    pub fn emulate(&self, session: &Session, process: Process) {
        let profile = &self.group.settings.profile;
        // Every test's page believes that it is in front.
        session.notify(emulation::SetFocusEmulationEnabledParams::new(true));
        let zone = session.call(emulation::SetTimezoneOverrideParams::new(&profile.timezone_id));
        let locale = session
            .call(emulation::SetLocaleOverrideParams { locale: Some(profile.locale.clone()) });
        if process == Process::Page {
            self.state().unchecked = vec![("timezone_id", zone), ("locale", locale)];
        }
        self.emulate_user_agent(session, process);
        if profile.has_touch {
            self.require(
                "`has_touch`",
                session.call(emulation::SetTouchEmulationEnabledParams::new(true)),
            );
        }
        if profile.ignore_https_errors {
            self.require(
                "`ignore_https_errors`",
                session.call(security::SetIgnoreCertificateErrorsParams::new(true)),
            );
        }
        if !profile.java_script_enabled {
            self.require(
                "`java_script_enabled`",
                session.call(emulation::SetScriptExecutionDisabledParams::new(true)),
            );
        }
    }

    /// Sets the user agent, with its client hints and its language.
    pub fn emulate_user_agent(&self, session: &Session, process: Process) {
        let (profile, user_agent) = (&self.group.settings.profile, self.user_agent());
        let hints = |user_agent| emulation::UserAgentMetadata {
            // A document fills in the browser's own brands, but a worker does not.
            brands: (!process.has_documents())
                .then(|| client_hints::brands(self.browser_version())),
            ..client_hints::for_user_agent(user_agent, profile.is_mobile)
        };
        let answer = session.call(emulation::SetUserAgentOverrideParams {
            accept_language: Some(profile.locale.clone()),
            user_agent_metadata: user_agent.as_deref().map(hints),
            // With an empty one, the browser keeps its own user agent and its own client hints.
            ..emulation::SetUserAgentOverrideParams::new(user_agent.unwrap_or_default())
        });
        self.require("`user_agent`", answer);
    }

    /// Completes `emulate_user_agent` in a worker that has paused before its first script.
    pub fn set_user_agent_in_paused_worker(&self, session: &Session) {
        if self.process_of(session) == Some(Process::SharedWorker)
            && let Some(user_agent) = self.user_agent()
        {
            let script = bundle::WORKER_USER_AGENT_SCRIPT;
            session.notify(EvaluateParams::new(bundle::applied(script, &user_agent.into())));
        }
    }

    fn browser_version(&self) -> &str {
        let after_name = self.group.grounds.user_agent.split("Chrome/").nth(1);
        after_name.and_then(|rest| rest.split(' ').next()).unwrap_or_default()
    }

    /// The user agent to set, unless the browser's own will do.
    fn user_agent(&self) -> Option<String> {
        let own = &self.group.grounds.user_agent;
        let profile = &self.group.settings.profile;
        match &profile.user_agent {
            Some(wanted) => Some(wanted.replace("{version}", self.browser_version())),
            // The hint that the page is mobile can only be set with a user agent.
            None => profile.is_mobile.then(|| own.clone()),
        }
    }

    pub fn viewport(&self) -> Viewport {
        self.ruled(|rules| rules.viewport).unwrap_or(self.group.settings.viewport)
    }

    pub fn emulate_screen(&self, session: &Session) -> Answer {
        use emulation::ScreenOrientationType::{LandscapePrimary, PortraitPrimary};
        let (profile, viewport) = (&self.group.settings.profile, self.viewport());
        let (width, height) = (i64::from(viewport.width), i64::from(viewport.height));
        let (side, angle) =
            if width > height { (LandscapePrimary, 90) } else { (PortraitPrimary, 0) };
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

    pub fn emulate_media(&self, session: &Session) -> Answer {
        let profile = &self.group.settings.profile;
        let scheme = self.ruled(|rules| rules.color_scheme).unwrap_or(profile.color_scheme);
        let is_calm = self.ruled(|rules| rules.reduced_motion).unwrap_or(profile.reduced_motion);
        let features = [
            ("prefers-color-scheme", scheme.name()),
            ("prefers-reduced-motion", if is_calm { "reduce" } else { "no-preference" }),
        ];
        let features = features.map(|(name, value)| emulation::MediaFeature::new(name, value));
        session.call(emulation::SetEmulatedMediaParams {
            media: self.ruled(|rules| rules.media).map(str::to_owned),
            features: Some(features.to_vec()),
        })
    }
}

impl Tab {
    /// In headful mode, makes the window as large as the viewport.
    pub async fn fit_window(&self) -> Attempt<()> {
        if self.settings().headful {
            let Viewport { width, height } = self.viewport();
            let window = self.session.call(GetWindowForTargetParams::default()).await?;
            self.session.notify(SetContentsSizeParams {
                window_id: WindowId::new(window["windowId"].as_i64().unwrap_or_default()),
                width: Some(width.into()),
                height: Some(height.into()),
            });
        }
        Ok(())
    }

    /// A page in another time zone than the one asked for would pass tests that it should not.
    pub(super) async fn check_emulation(&self) -> Attempt<()> {
        let unchecked = std::mem::take(&mut self.state().unchecked);
        for (key, answer) in unchecked {
            if let Err(CdpError::Refused(reason)) = answer.await
                && reason.contains("Invalid")
            {
                let profile = &self.settings().profile;
                let (given, example) = match key {
                    "locale" => (&profile.locale, "de-DE"),
                    _ => (&profile.timezone_id, "Europe/Paris"),
                };
                return Err(Obstacle::Fatal(
                    ErrorKind::Settings,
                    format!(
                        "bad value for `{key}`: the browser knows no `{given}`; it takes a name such as \"{example}\""
                    ),
                ));
            }
        }
        Ok(())
    }
}
