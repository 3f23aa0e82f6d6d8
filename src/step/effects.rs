//! Learns what a click has set off, so that its control can be recognised when it is reworded.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::{Instant, sleep, timeout};

use super::waiting::{Settling, WaitClass};
use super::{Scene, Stage};
use crate::dom::{Effect, Fingerprint, RequestShape};
use crate::driver::{self, ContextEvent, InputEffects, LogPosition, RequestData, Target};
use crate::heal::{self, Outgoing, Variables};
use crate::memory::{Key, Noted};
use crate::redact::without_credentials;
use crate::sync::lock;

/// The longest that the end of a test waits for a click that memory sees for the first time.
const LAST_CLICK_TIME: Duration = Duration::from_secs(1);
const LOOK_INTERVAL: Duration = Duration::from_millis(10);
const NAMES_TIME: Duration = Duration::from_secs(2);

/// A click whose effect is known once the test goes on to its next input, or ends.
pub(super) struct LastClick {
    pub noted: Noted,
    pub target: Target,
    /// The moment before the click.
    pub mark: LogPosition,
    pub page_url: String,
    /// The names of the controls around it, if memory has not seen this element before.
    pub names_before: Option<Vec<String>>,
}

/// Whether the test's last input has sent this request. The browser's own requests for images and
/// the like, and a page's polls, are no part of what a click does.
pub(super) fn is_of_input(sent: &RequestData, caused: &InputEffects) -> bool {
    let address = sent.url.split('#').next().unwrap_or_default();
    is_navigation(sent)
        || sent.is_beacon()
        || caused
            .requests
            .iter()
            .any(|it| it.split_once(' ') == Some((&sent.method.to_uppercase(), address)))
}

/// Whether a request changes the app's state. A beacon only reports.
pub(super) fn is_change(sent: &RequestData) -> bool {
    sent.changes_state() && !sent.is_beacon()
}

pub(super) fn is_navigation(sent: &RequestData) -> bool {
    sent.resource_type == "document"
}

pub(super) fn top_left_of(fingerprint: &Fingerprint) -> [i32; 2] {
    [0, 1].map(|side| fingerprint.bounds.get(side).copied().unwrap_or_default())
}

impl Scene {
    /// `is_later` says that the request has followed an answer.
    pub(super) fn shape_of(
        &self,
        sent: &RequestData,
        page_url: &str,
        is_later: bool,
    ) -> Option<RequestShape> {
        let RequestData { method, url, headers, body, .. } = sent;
        let scrub = |text: &str| without_credentials(&self.record.scrub(text));
        let variables = Variables { page_url, typed: &lock(&self.typed), scrub: &scrub };
        let outgoing = Outgoing { method, url, headers, body: body.as_deref() };
        let mut shape = heal::shape_of(&outgoing, &variables).filter(|_| !sent.lacks_body)?;
        if is_later && !sent.changes_state() {
            shape.fields.clear();
        }
        Some(shape)
    }

    /// Gives memory the effect of this page's last click. It goes before the next input, or a
    /// navigation.
    pub(super) async fn learn_last_click(&self) {
        let Some(click) = lock(&self.last_click).take() else { return };
        let known = self.memory().noted(&click.noted).clone();
        let Some(mut effect) = self.effect_since(&click, &known.likeness.element) else { return };
        let is_new = !known.effect.as_ref().is_some_and(|stored| stored.has_form_of(&effect));
        if is_new && effect.is_comparable() {
            effect = match self.names_after(&click, &known.likeness.element).await {
                Some(names_after) => {
                    let names = click.names_before.into_iter().flatten().chain(names_after);
                    let mut known_controls: Vec<String> =
                        names.map(|name| heal::control_digest(&name)).collect();
                    known_controls.sort();
                    known_controls.dedup();
                    Effect { known_controls, ..effect }
                }
                // Without the names after the click, a toggled name could pass for a rewording.
                None => Effect::opaque(),
            };
        }
        self.memory().note_effect(&click.noted, effect);
    }

    /// Learns the test's last click, first waiting up to a second for the page to react.
    pub(super) async fn learn_final_click(&self) {
        if lock(&self.last_click).as_ref().is_some_and(|click| click.names_before.is_some()) {
            let deadline = Instant::now() + LAST_CLICK_TIME;
            let mut settling = Settling::new(self, WaitClass::Action, LAST_CLICK_TIME);
            while settling.look(None, deadline).await.is_ok_and(|work| !work.is_empty())
                && Instant::now() < deadline
            {
                sleep(LOOK_INTERVAL).await;
            }
        }
        self.learn_last_click().await;
    }

    /// `None` if the click did nothing that is worth remembering.
    fn effect_since(&self, click: &LastClick, element: &Fingerprint) -> Option<Effect> {
        let caused = driver::page::last_input_effects(self.scope.as_page()?);
        let (mut first, mut later, mut is_answered) =
            (Vec::<Arc<RequestData>>::new(), Vec::new(), false);
        let events = self.scope.context().events().events_since(click.mark);
        for happening in events {
            let (ContextEvent::Request(exchange) | ContextEvent::Response(exchange)) = &happening
            else {
                continue;
            };
            let sent = exchange.request();
            if !is_of_input(&sent, &caused) || self.settings.settle.ignores(&sent.url) {
                continue;
            }
            match happening {
                // What the next document sends is its own doing.
                ContextEvent::Response(_) if is_navigation(&sent) => break,
                // The answer to a read does not count, since the server may have prompted that read.
                ContextEvent::Response(_) => is_answered |= is_change(&sent),
                _ if !is_answered => first.push(sent),
                _ if is_change(&sent) || is_navigation(&sent) => later.push(sent),
                _ => {}
            }
        }
        let is_telling = |sent: &Arc<RequestData>| is_change(sent) || is_navigation(sent);
        let changes_state = first.iter().chain(&later).any(|sent| is_change(sent));
        if caused.has_sent_socket_message {
            return Some(Effect::opaque());
        }
        if !element.href.is_empty() && !changes_state {
            // A link is known by its destination, unless its script keeps the click from leading
            // there.
            let has_led_somewhere = first.iter().chain(&later).any(is_telling)
                || self.scope.last_url() != click.page_url;
            return (!has_led_somewhere).then(Effect::opaque);
        }
        if !first.iter().any(is_telling) {
            return changes_state.then(Effect::opaque);
        }
        let shapes = |requests: &[Arc<RequestData>], is_later: bool| -> Option<Vec<RequestShape>> {
            let mut shapes: Vec<_> = requests
                .iter()
                .map(|sent| self.shape_of(sent, &click.page_url, is_later))
                .collect::<Option<_>>()?;
            shapes.sort();
            Some(shapes)
        };
        let is_read = |sent: &mut Arc<RequestData>| !sent.changes_state() && !is_navigation(sent);
        let optional: Vec<_> = first.extract_if(.., is_read).collect();
        Some(match (shapes(&first, false), shapes(&optional, false), shapes(&later, true)) {
            (Some(requests), Some(optional_reads), Some(later_requests)) => {
                Effect { requests, optional_reads, later_requests, ..Effect::default() }
            }
            _ => Effect::opaque(),
        })
    }

    /// The names of the controls that are now where the clicked one was. On another route there are
    /// none.
    async fn names_after(&self, click: &LastClick, element: &Fingerprint) -> Option<Vec<String>> {
        if Key::new("", &self.scope.last_url()).route != Key::new("", &click.page_url).route {
            return Some(Vec::new());
        }
        let names = driver::element::control_names_near(
            self.scope.as_page()?,
            &click.target,
            top_left_of(element),
        );
        timeout(NAMES_TIME, names).await.ok()?.ok()
    }
}

impl Stage {
    /// Text that the test types is no part of an effect.
    pub fn note_typed(&self, text: &str) {
        let typed = &mut *lock(&self.typed);
        typed.extend((!typed.iter().any(|known| known == text)).then(|| text.to_owned()));
    }
}
