//! The rules that can be declared for a context or a page, and that then stay in force.

use std::mem::{Discriminant, discriminant};
use std::time::Duration;

use futures_util::future::{FutureExt, Shared};

use super::error::{Reply, ready};
use super::network::Headers;
use crate::config::{ColorScheme, Settings, ViewportSize};

#[derive(Clone)]
pub(crate) enum Rule {
    /// Adds a script that runs in each later document, after Mendwright's scripts and before the
    /// page's own. With `runs_now`, the present documents run it too.
    Script {
        source: String,
        runs_now: bool,
    },
    /// Sets the script of the fake clock. It runs in the present documents, and in each later
    /// document before the scripts of `Rule::Script`.
    Clock(String),
    /// Gives the present and later documents the function `EXPOSED_BINDING`.
    ExposedFunctions,
    /// The headers to add to every request.
    Headers(Headers),
    Interception(InterceptionRule),
    /// Only for a context.
    Network(NetworkConditions),
    /// By how many times the processor is slowed down. Only for a page.
    CpuSlowdown(f64),
    /// The latitude and the longitude. Only for a context.
    Geolocation([f64; 2]),
    /// Only for a page.
    Viewport(ViewportSize),
    /// Only for a page.
    Media(MediaRule),
}

/// The network that a context's pages seem to be on. The default is the real one.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct NetworkConditions {
    pub is_offline: bool,
    pub throttle: NetworkThrottle,
}

/// How slow the network is, for [`Context::throttle_network`](crate::Context::throttle_network).
/// The default does not slow it down.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct NetworkThrottle {
    /// The least time from sending a request to the start of its response.
    pub latency: Duration,
    /// The most kilobits that come in each second. `None` sets no limit.
    pub download_kbps: Option<u32>,
    /// The most kilobits that go out each second. `None` sets no limit.
    pub upload_kbps: Option<u32>,
}

impl NetworkThrottle {
    /// A poor mobile connection: 2 s of latency, and 400 kbit/s in each direction.
    pub const SLOW_3G: Self =
        Self { latency: Duration::from_secs(2), download_kbps: Some(400), upload_kbps: Some(400) };

    /// An ordinary mobile connection: 150 ms of latency, 1,600 kbit/s down and 750 kbit/s up.
    pub const SLOW_4G: Self = Self {
        latency: Duration::from_millis(150),
        download_kbps: Some(1600),
        upload_kbps: Some(750),
    };
}

/// Which requests the browser pauses. The default pauses none.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct InterceptionRule {
    /// Patterns of URLs, in which `*` stands for any text. If there are any, an engine may pause
    /// other requests too.
    pub patterns: Vec<String>,
    /// Whether a server that asks for a password must be reported as `Event::PasswordRequested`.
    pub answers_challenges: bool,
    /// Whether the test may mock responses. The cache and service workers must then not answer a
    /// request before it has been paused.
    pub has_routes: bool,
}

/// The values of CSS media queries.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct MediaRule {
    pub color_scheme: ColorScheme,
    pub reduced_motion: bool,
    /// A media type such as `print`, or `None` for the screen.
    pub media_type: Option<&'static str>,
}

impl MediaRule {
    /// Returns the values that a page has until a test changes them.
    pub fn of(settings: &Settings) -> Self {
        let (color_scheme, reduced_motion) =
            (settings.profile.color_scheme, settings.profile.reduced_motion);
        Self { color_scheme, reduced_motion, media_type: None }
    }
}

/// The rules that have been declared for one context or one page. A back end keeps them for the
/// pages, frames and workers that open later.
#[derive(Clone, Default)]
pub(crate) struct DeclaredRules {
    pub scripts: Vec<String>,
    pub clock: Option<String>,
    pub has_exposed_functions: bool,
    pub headers: Option<Headers>,
    pub interception: Option<InterceptionRule>,
    pub network: NetworkConditions,
    pub cpu_slowdown: Option<f64>,
    pub geolocation: Option<[f64; 2]>,
    pub viewport: Option<ViewportSize>,
    pub media: Option<MediaRule>,
    /// For each kind of rule, the browser's reply to the last one that was sent.
    last_replies: Vec<(Discriminant<Rule>, Shared<Reply<()>>)>,
}

impl DeclaredRules {
    /// Stores `rule`. Returns false if it changes nothing, so that the browser need not be told.
    /// `inherited` has the context's rules if these are a page's, and otherwise no rules.
    pub fn add(&mut self, rule: &Rule, inherited: &Self) -> bool {
        match rule.clone() {
            Rule::Script { source, .. } => self.scripts.push(source),
            Rule::Clock(source) => self.clock = Some(source),
            Rule::ExposedFunctions => {
                return !std::mem::replace(&mut self.has_exposed_functions, true);
            }
            Rule::Headers(headers) => {
                let before = self.headers.replace(headers).or_else(|| inherited.headers.clone());
                return Some(before.unwrap_or_default()) != self.headers;
            }
            Rule::Interception(interception) => {
                let before = self.interception.replace(interception);
                let before = before.or_else(|| inherited.interception.clone());
                return Some(before.unwrap_or_default()) != self.interception;
            }
            Rule::Network(network) => {
                return std::mem::replace(&mut self.network, network) != network;
            }
            Rule::CpuSlowdown(rate) => self.cpu_slowdown = Some(rate),
            Rule::Geolocation(position) => self.geolocation = Some(position),
            Rule::Viewport(size) => self.viewport = Some(size),
            Rule::Media(media) => self.media = Some(media),
        }
        true
    }

    /// Keeps the browser's reply to `rule` for [`Self::last_reply_to`], and returns that reply.
    pub fn keep_reply(&mut self, rule: &Rule, reply: Reply<()>) -> Reply<()> {
        let (kind, reply) = (discriminant(rule), reply.shared());
        self.last_replies.retain(|(other, _)| *other != kind);
        self.last_replies.push((kind, reply.clone()));
        Box::pin(reply)
    }

    /// Returns the reply for a rule that changes nothing. That is the reply to the equal rule
    /// before it, which the browser may not have confirmed yet, or may have refused.
    pub fn last_reply_to(&self, rule: &Rule) -> Reply<()> {
        match self.last_replies.iter().find(|(kind, _)| *kind == discriminant(rule)) {
            Some((_, reply)) => Box::pin(reply.clone()),
            None => ready(Ok(())),
        }
    }

    /// Returns whether these rules of a page replace `rule` of its context.
    pub fn replaces(&self, rule: &Rule) -> bool {
        match rule {
            Rule::Headers(_) => self.headers.is_some(),
            Rule::Interception(_) => self.interception.is_some(),
            _ => false,
        }
    }

    /// Returns the rules that are in force in a page of this context whose own rules are `page`.
    /// Only a page has a viewport, media and a processor speed of its own.
    pub fn with_page_rules(mut self, page: &Self) -> Self {
        let page = page.clone();
        self.scripts.extend(page.scripts);
        Self {
            clock: page.clock.or(self.clock),
            has_exposed_functions: page.has_exposed_functions || self.has_exposed_functions,
            headers: page.headers.or(self.headers),
            interception: page.interception.or(self.interception),
            viewport: page.viewport,
            media: page.media,
            cpu_slowdown: page.cpu_slowdown,
            ..self
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::protocol::ProtocolError;

    #[test]
    fn a_rule_that_was_refused_is_refused_again_when_it_is_repeated() {
        let offline = Rule::Network(NetworkConditions { is_offline: true, ..Default::default() });
        let mut rules = DeclaredRules::default();
        drop(rules.keep_reply(&offline, ready(Err(ProtocolError::Refused(String::new())))));
        assert!(matches!(rules.last_reply_to(&offline).now_or_never(), Some(Err(_))));
        let other_kind = rules.last_reply_to(&Rule::ExposedFunctions);
        assert!(matches!(other_kind.now_or_never(), Some(Ok(()))));
    }
}
