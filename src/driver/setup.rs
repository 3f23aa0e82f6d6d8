//! Opens a tab, and prepares each of its processes before any of the page's code runs there.

use std::sync::{Arc, Mutex, Weak};

use tokio::sync::watch;

use super::frames::Frames;
use super::tab::{State, Tab, Tracker};
use super::{scripts, world::text_at};
use crate::cdp::protocol::browser::{
    BrowserContextId, GetWindowForTargetParams, SetContentsSizeParams, WindowId,
};
use crate::cdp::protocol::{emulation, network, page, target};
use crate::cdp::{CdpError, Listener, Session, runtime};
use crate::config::Settings;

/// What makes a page the same on every machine.
pub(super) struct Emulation {
    user_agent: String,
}

impl Tab {
    pub async fn open(
        browser: &Session,
        context: &BrowserContextId,
        user_agent: &str,
        settings: Arc<Settings>,
    ) -> Result<Self, CdpError> {
        let create = target::CreateTargetParams {
            browser_context_id: Some(context.clone()),
            ..target::CreateTargetParams::new("about:blank")
        };
        let target_id = text_at(&browser.call(create).await?, "/targetId");
        let attach = target::AttachToTargetParams {
            flatten: Some(true),
            ..target::AttachToTargetParams::new(target_id.clone())
        };
        let session_id = text_at(&browser.call(attach).await?, "/sessionId");

        let tracker = Arc::new_cyclic(|this| Tracker {
            settings,
            emulation: Emulation { user_agent: user_agent.to_owned() },
            this: this.clone(),
            // A tab's main frame has the id of its target.
            state: Mutex::new(State { frames: Frames::new(target_id), ..State::default() }),
            changes: watch::Sender::new(()),
        });
        let session = browser.child(&session_id, tracker.listener());
        let tab = Self { session, tracker };
        tab.size_window().await?;
        tab.tracker.prepare_frames(&tab.session);
        // Navigating before the commands above are answered can crash the renderer.
        tab.session.call(page::GetFrameTreeParams {}).await?;
        Ok(tab)
    }

    async fn size_window(&self) -> Result<(), CdpError> {
        let viewport = self.settings().viewport;
        let (width, height) = (i64::from(viewport.width), i64::from(viewport.height));
        if self.settings().headful {
            let window = self.session.call(GetWindowForTargetParams::default()).await?;
            let window_id = WindowId::new(window["windowId"].as_i64().unwrap_or_default());
            let size =
                SetContentsSizeParams { window_id, width: Some(width), height: Some(height) };
            self.session.notify(size);
        }
        self.session.notify(emulation::SetDeviceMetricsOverrideParams {
            screen_width: Some(width),
            screen_height: Some(height),
            ..emulation::SetDeviceMetricsOverrideParams::new(width, height, 1.0, false)
        });
        Ok(())
    }
}

impl Tracker {
    pub fn listener(&self) -> Weak<dyn Listener> {
        self.this.clone()
    }

    /// For the tab itself, and for each frame that gets a process of its own.
    pub fn prepare_frames(&self, session: &Session) {
        session.notify(page::EnableParams::default());
        session.notify(runtime::EnableParams {});
        session.notify(runtime::AddBindingParams {
            execution_context_name: Some(scripts::WORLD.to_owned()),
            ..runtime::AddBindingParams::new(scripts::BINDING)
        });
        for (source, world) in [(scripts::HOOKS, None), (&scripts::BUNDLE, Some(scripts::WORLD))] {
            session.notify(page::AddScriptToEvaluateOnNewDocumentParams {
                world_name: world.map(str::to_owned),
                run_immediately: Some(true),
                ..page::AddScriptToEvaluateOnNewDocumentParams::new(source)
            });
        }
        self.emulation.apply(session);
        self.prepare_worker(session);
    }

    pub fn prepare_worker(&self, session: &Session) {
        session.notify(network::EnableParams::default());
        session.notify(target::SetAutoAttachParams {
            flatten: Some(true),
            ..target::SetAutoAttachParams::new(true, true)
        });
    }
}

impl Emulation {
    fn apply(&self, session: &Session) {
        // Every test's page believes that it is in front.
        session.notify(emulation::SetFocusEmulationEnabledParams::new(true));
        session.notify(emulation::SetTimezoneOverrideParams::new("UTC"));
        session.notify(emulation::SetLocaleOverrideParams { locale: Some("en-US".to_owned()) });
        session.notify(emulation::SetUserAgentOverrideParams {
            accept_language: Some("en-US".to_owned()),
            ..emulation::SetUserAgentOverrideParams::new(self.user_agent.clone())
        });
        let features =
            [("prefers-color-scheme", "light"), ("prefers-reduced-motion", "no-preference")];
        let features = features.map(|(name, value)| emulation::MediaFeature::new(name, value));
        session.notify(emulation::SetEmulatedMediaParams {
            media: None,
            features: Some(features.to_vec()),
        });
    }
}
