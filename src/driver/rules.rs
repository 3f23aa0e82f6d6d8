//! What a test has laid down for a tab or for a whole context, and how every process learns of it.

use std::collections::HashMap;
use std::sync::{Arc, MutexGuard};

use futures_util::future::join_all;
use serde_json::json;

use super::console::thrown;
use super::dialogs::DialogHandler;
use super::exposed::{self, Exposed};
use super::intercept::RouteRule;
use super::setup::Process;
use super::tab::Tracker;
use super::{Attempt, Group, Obstacle, Tab};
use crate::config::{ColorScheme, Viewport};
use crate::error::ErrorKind;
use crate::protocol::cdp::commands::{emulation, network, page};
use crate::protocol::cdp::{Answer, CdpError, Session, runtime};
use crate::sync::lock;

const WORKER_TIME: std::time::Duration = std::time::Duration::from_millis(500);

#[derive(Clone, Default)]
pub(crate) struct Rules {
    /// For the page's own world, before the scripts of each document.
    pub(super) scripts: Vec<String>,
    /// It runs before those.
    pub(super) clock_script: Option<String>,
    pub(super) exposed: HashMap<String, Exposed>,
    pub routes: Vec<Arc<RouteRule>>,
    pub on_dialog: Option<DialogHandler>,
    pub headers: Vec<(String, String)>,
    pub viewport: Option<Viewport>,
    pub color_scheme: Option<ColorScheme>,
    pub reduced_motion: Option<bool>,
    pub media: Option<&'static str>,
}

/// A part of the rules that is sent to the browser as a whole.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Aspect {
    Screen,
    Media,
    Routing,
    Headers,
    Offline,
    Geolocation,
}

impl Rules {
    pub(super) fn has_scripts(&self) -> bool {
        !self.scripts.is_empty() || self.clock_script.is_some()
    }
}

impl Aspect {
    /// Each with the words for it in an error.
    pub(super) const ALL: [(Self, &str); 6] = [
        (Self::Screen, "the viewport"),
        (Self::Media, "the colour scheme and reduced motion"),
        (Self::Routing, "routes and credentials"),
        (Self::Headers, "`extra_http_headers`"),
        (Self::Offline, "`offline`"),
        (Self::Geolocation, "`geolocation`"),
    ];
}

impl Tracker {
    /// The tab's own rule, or else its context's.
    pub fn ruled<T>(&self, rule: impl Fn(&Rules) -> Option<T>) -> Option<T> {
        let own = rule(&lock(&self.rules));
        own.or_else(|| rule(&lock(&self.group.rules)))
    }

    /// A process that `is_new` need not be told what is so anyway.
    pub fn apply(
        &self,
        aspect: Aspect,
        session: &Session,
        process: Process,
        is_new: bool,
    ) -> Vec<Answer> {
        let answer = match aspect {
            Aspect::Headers => {
                let headers = self.extra_headers().for_all_origins.into_iter();
                let headers: serde_json::Map<_, _> =
                    headers.map(|(name, value)| (name, value.into())).collect();
                (!is_new || !headers.is_empty()).then(|| {
                    let headers = network::Headers::new(headers);
                    session.call(network::SetExtraHttpHeadersParams::new(headers))
                })
            }
            // A page's worker follows that page in all the rest.
            _ if process == Process::Worker => None,
            Aspect::Offline => {
                let offline = self.group.state().offline;
                let conditions = json!({
                    "offline": offline,
                    "latency": 0,
                    "downloadThroughput": -1,
                    "uploadThroughput": -1,
                });
                (!is_new || offline)
                    .then(|| session.call_by_name("Network.emulateNetworkConditions", conditions))
            }
            Aspect::Routing => return self.apply_routing(session, is_new),
            _ if process == Process::SharedWorker => None,
            Aspect::Screen => (process == Process::Page).then(|| self.emulate_screen(session)),
            Aspect::Media => Some(self.emulate_media(session)),
            Aspect::Geolocation => self.group.state().geolocation.map(|[latitude, longitude]| {
                session.call(emulation::SetGeolocationOverrideParams {
                    latitude: Some(latitude),
                    longitude: Some(longitude),
                    accuracy: Some(0.0),
                    ..Default::default()
                })
            }),
        };
        Vec::from_iter(answer)
    }

    pub fn add_standing_scripts(&self, session: &Session) {
        if self.ruled(|rules| (!rules.exposed.is_empty()).then_some(())).is_some() {
            self.require(
                "exposed functions",
                session.call(runtime::AddBindingParams::new(exposed::BINDING)),
            );
        }
        for rules in [&self.group.rules, &self.rules] {
            let rules = lock(rules).clone();
            for source in rules.clock_script.iter().chain(&rules.scripts) {
                self.require("an init script or the clock", add_script(session, source, true));
            }
        }
    }
}

fn add_script(session: &Session, source: &str, runs_now: bool) -> Answer {
    session.call(page::AddScriptToEvaluateOnNewDocumentParams {
        run_immediately: Some(runs_now),
        ..page::AddScriptToEvaluateOnNewDocumentParams::new(source)
    })
}

impl Tab {
    /// For a lobby, those of the context. After a change, `reapply` what it touched.
    pub fn rules(&self) -> MutexGuard<'_, Rules> {
        lock(&self.tracker.rules)
    }

    /// Makes another context, which has no tab yet, treat its pages as this tab is treated.
    pub fn lend_rules_to(&self, other: &Group) {
        let mut rules = lock(&self.group().rules).clone();
        if !self.is_lobby() {
            let own = self.rules().clone();
            rules.scripts.extend(own.scripts);
            rules.exposed.extend(own.exposed);
            rules.routes.extend(own.routes);
            rules.headers.extend(own.headers);
            rules.on_dialog = own.on_dialog.or(rules.on_dialog);
        }
        *lock(&other.rules) = rules;
        let credentials = self.group().state().credentials.clone();
        other.state().credentials = credentials;
    }

    pub async fn reapply(&self, aspect: Aspect) -> Attempt<()> {
        // A popup follows the routes of its opener.
        let mut tabs = if aspect == Aspect::Routing { self.group().tabs() } else { self.members() };
        tabs.extend(self.group().state().workers.clone().filter(|_| self.is_lobby()));
        Self::tell_all(&tabs, |tab, session, process| {
            tab.tracker.apply(aspect, session, process, false)
        })
        .await
    }

    /// Has requests paused if there now are headers that only the app's origins get.
    pub async fn reapply_for_credentials(&self) -> Attempt<()> {
        match self.tracker.extra_headers().for_app_only.is_empty() {
            true => Ok(()),
            false => Self::lobby_of(self.group()).reapply(Aspect::Routing).await,
        }
    }

    /// Tells this tab's processes which requests to pause, for a caller that cannot wait.
    pub(super) fn send_routing(&self) {
        let sessions = self.state().sessions.clone();
        for (session, process) in sessions {
            self.tracker.apply(Aspect::Routing, &session, process, false);
        }
    }

    /// For a change that the page learns of in its next frame.
    pub async fn restyle(&self, aspect: Aspect) -> Attempt<()> {
        self.reapply(aspect).await?;
        self.next_frame().await?;
        self.state().needs_frame = true;
        Ok(())
    }

    /// A script that does not compile would be passed over without a word.
    pub async fn add_init_script(&self, statements: &str) -> Attempt<()> {
        // In a function, so that two scripts may each declare a name.
        let source = format!("(function () {{\n{statements}\n}}).call(globalThis);");
        if let Some(tab) = self.members().first() {
            let compiled =
                tab.session.call(runtime::CompileScriptParams::new(&source, "", false)).await;
            if let Some(details) =
                compiled.ok().as_ref().and_then(|reply| reply.get("exceptionDetails"))
            {
                let reason = format!("the script does not compile: {}", thrown(details));
                return Err(Obstacle::Fatal(ErrorKind::Script, reason));
            }
        }
        self.add_script(&source, false).await
    }

    /// The script runs in every later document, and if it `runs_now`, in the present ones.
    pub(super) async fn add_script(&self, source: &str, runs_now: bool) -> Attempt<()> {
        self.rules().scripts.push(source.to_owned());
        self.tell_documents(|session| add_script(session, source, runs_now)).await
    }

    /// A process runs every setting of the clock that it has been given, and so ends on the last.
    pub(super) async fn set_clock_script(&self, source: String) -> Attempt<()> {
        self.rules().clock_script = Some(source.clone());
        self.tell_documents(|session| add_script(session, &source, true)).await
    }

    pub(super) async fn tell_documents(&self, tell: impl Fn(&Session) -> Answer) -> Attempt<()> {
        Self::tell_all(&self.members(), |_, session, process| {
            Vec::from_iter(process.has_documents().then(|| tell(session)))
        })
        .await
    }

    async fn tell_all(
        tabs: &[Self],
        tell: impl Fn(&Self, &Session, Process) -> Vec<Answer>,
    ) -> Attempt<()> {
        let (mut answers, mut of_workers) = (Vec::new(), Vec::new());
        for tab in tabs {
            tab.state().needs_flush = true;
            let sessions = tab.state().sessions.clone();
            for (session, process) in sessions {
                let told = tell(tab, &session, process);
                if process.has_documents() { &mut answers } else { &mut of_workers }.extend(told);
            }
        }
        // A worker that is busy computing, or has been stopped, answers nothing.
        let _ = tokio::time::timeout(WORKER_TIME, join_all(of_workers)).await;
        // A frame or a tab may go at any time, and then needs no telling.
        let refusal = join_all(answers).await.into_iter().filter_map(Result::err).find(|error| {
            !matches!(error, CdpError::Crashed)
                && !matches!(Obstacle::from(error.clone()), Obstacle::Pending(_))
        });
        refusal.map_or(Ok(()), |error| Err(error.into()))
    }

    pub async fn set_offline(&self, offline: bool) -> Attempt<()> {
        self.group().state().offline = offline;
        self.reapply(Aspect::Offline).await
    }

    pub async fn set_geolocation(&self, place: [f64; 2]) -> Attempt<()> {
        self.group().state().geolocation = Some(place);
        self.reapply(Aspect::Geolocation).await
    }

    pub async fn set_credentials(&self, user: &str, password: &str) -> Attempt<()> {
        self.group().state().credentials = Some((user.to_owned(), password.to_owned()));
        self.reapply(Aspect::Routing).await
    }
}
