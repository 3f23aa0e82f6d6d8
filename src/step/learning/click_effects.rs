//! Learns the *effect* of a click: which requests it makes the page send.
//!
//! If the control's wording changes later, a heal can click the new control while keeping its
//! requests from reaching the server, and accept the control only if it sends the same requests. An
//! effect is *opaque* if it cannot be compared, as when the click sends a WebSocket message. A heal
//! never clicks in this way if the stored effect is opaque.
//!
//! *Memory* is a file for each test that describes the elements which its passing runs used. To
//! *heal* is to go on with the element that a broken locator was meant to find. An *input* is a
//! click, a key press or the like that the test sends.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::{Instant, sleep, timeout};

use crate::dom::{ClickEffect, Fingerprint, RequestShape};
use crate::driver::{self, ContextEvent, InputEffects, RequestData};
use crate::heal::{self, OutgoingRequest, RunVariables};
use crate::memory::route_of;
use crate::session::{LastClick, StepScope};
use crate::sorting;
use crate::step::waiting::policy::WaitClass;
use crate::step::waiting::settling::Settling;
use crate::web::without_fragment;

/// The longest that the end of a test waits for the page to react to a click that is new to memory.
const FINAL_CLICK_TIMEOUT: Duration = Duration::from_secs(1);
const POLL_INTERVAL: Duration = Duration::from_millis(10);
/// The longest wait for the page to list the names of the controls around the clicked one.
const NAMES_TIMEOUT: Duration = Duration::from_secs(2);

/// Whether this request counts as sent by the test's last input. Every navigation and beacon does,
/// and any other request only if `input` lists it. The browser's own requests for images and the
/// like, and a page's polling, are no part of what a click does.
pub(in crate::step) fn is_sent_by_input(request: &RequestData, input: &InputEffects) -> bool {
    let method = request.method.to_uppercase();
    let url = without_fragment(&request.url);
    is_navigation(request)
        || request.is_beacon()
        || input.requests.iter().any(|line| line.split_once(' ') == Some((&method, url)))
}

/// Whether a request may change the app's state, going by its method. A beacon does not count: it
/// is a POST, but only reports analytics.
pub(in crate::step) fn is_change(request: &RequestData) -> bool {
    request.changes_state() && !request.is_beacon()
}

pub(in crate::step) fn is_navigation(request: &RequestData) -> bool {
    request.resource_type == "document"
}

/// Whether a request says what the clicked control is for. A navigation does, and so does a request
/// that may change the app's state. A mere read of data does not.
fn identifies_control(request: &RequestData) -> bool {
    is_change(request) || is_navigation(request)
}

pub(super) fn top_left_of(element: &Fingerprint) -> [i32; 2] {
    [0, 1].map(|side| element.bounds.get(side).copied().unwrap_or_default())
}

/// Whether a click sent a request before (`First`) or after (`Later`) the server had answered one
/// of the click's requests that change state.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::step) enum RequestRound {
    First,
    Later,
}

/// The *shape* of a request: its method, its path and its fields, without what differs from run to
/// run. Returns `None` if the request cannot be compared, as when its body is unknown.
pub(in crate::step) fn shape_of(
    scope: &StepScope,
    request: &RequestData,
    page_url: &str,
    round: RequestRound,
) -> Option<RequestShape> {
    let RequestData { method, url, headers, body, .. } = request;
    let mask_secrets = |text: &str| scope.record().redactor.for_storage(text).into();
    let typed = scope.test.inputs.typed_texts();
    let variables = RunVariables { page_url, typed: &typed, mask_secrets: &mask_secrets };
    let outgoing = OutgoingRequest { method, url, headers, body: body.as_deref() };
    let mut shape = heal::shape_of(&outgoing, &variables).filter(|_| !request.lacks_body)?;
    // Ignore the query of a later request that only reads, since it often holds something from the
    // server's earlier answer, such as a new id.
    if round == RequestRound::Later && !request.changes_state() {
        shape.fields.clear();
    }
    Some(shape)
}

/// Stores the effect of the page's last click in memory, if there is one worth remembering. Call
/// this before the next input or navigation.
pub(in crate::step) async fn learn_last_click(scope: &StepScope) {
    let Some(click) = scope.state.last_click().take() else { return };
    let known = scope.test.memory().found_mut(&click.element).clone();
    let element = &known.remembered.element;
    let Some(mut effect) = effect_of(scope, &click, element) else { return };
    let is_new = !known.effect.as_ref().is_some_and(|old| old.is_same_but_for_values(&effect));
    if is_new && effect.is_comparable() {
        // The names of the controls near the clicked one, before and after the click, are stored
        // with the effect. A later heal rejects a control with one of those names. Such a control
        // is a neighbour of the clicked one, or its toggled state, such as "Unfollow", and not the
        // clicked control with new wording.
        effect = match names_after_click(scope, &click, element).await {
            Some(names_after) => {
                let names = click.names_before.into_iter().flatten().chain(names_after);
                let mut known_controls: Vec<String> =
                    names.map(|name| heal::control_digest(&name)).collect();
                sorting::sort(&mut known_controls);
                known_controls.dedup();
                ClickEffect { known_controls, ..effect }
            }
            None => ClickEffect::opaque(),
        };
    }
    scope.test.memory().note_effect(&click.element, effect);
}

/// Like [`learn_last_click`], at the end of a test. No later action or assertion has waited for the
/// page to react, so this waits briefly itself if the clicked element is new to memory.
pub(in crate::step) async fn learn_final_click(scope: &StepScope) {
    let is_new =
        scope.state.last_click().as_ref().is_some_and(|click| click.names_before.is_some());
    if is_new {
        let deadline = Instant::now() + FINAL_CLICK_TIMEOUT;
        let mut settling = Settling::new(scope, WaitClass::Action, FINAL_CLICK_TIMEOUT);
        while settling.look(None, deadline).await.is_ok_and(|work| !work.is_empty())
            && Instant::now() < deadline
        {
            sleep(POLL_INTERVAL).await;
        }
    }
    learn_last_click(scope).await;
}

/// The requests that a click has sent.
#[derive(Default)]
struct ClickRequests {
    /// The requests that were sent before the server had answered any request that changes state.
    first: Vec<Arc<RequestData>>,
    /// The state-changing requests and the navigations that were sent after such an answer.
    later: Vec<Arc<RequestData>>,
}

fn requests_of(scope: &StepScope, click: &LastClick, input: &InputEffects) -> ClickRequests {
    let mut requests = ClickRequests::default();
    let mut is_change_answered = false;
    let events = scope.driver.context().events().events_since(click.log_position);
    for event in events {
        let (ContextEvent::Request(exchange) | ContextEvent::Response(exchange)) = &event else {
            continue;
        };
        let request = exchange.request();
        if !is_sent_by_input(&request, input) || scope.settings().settle.ignores(&request.url) {
            continue;
        }
        match event {
            // Whatever the next document sends was not caused by the click.
            ContextEvent::Response(_) if is_navigation(&request) => break,
            // Only the answer to a request that changes state separates `first` from `later`. A
            // request that only reads may have been prompted by a message that the server pushed,
            // and not by the click. Its answer may then come before another request in one run, and
            // after it in the next.
            ContextEvent::Response(_) => is_change_answered |= is_change(&request),
            _ if !is_change_answered => requests.first.push(request),
            _ if identifies_control(&request) => requests.later.push(request),
            _ => {}
        }
    }
    requests
}

/// Returns the click's effect, which may be opaque, or `None` if the click did nothing that is
/// worth remembering.
fn effect_of(scope: &StepScope, click: &LastClick, element: &Fingerprint) -> Option<ClickEffect> {
    let input = driver::page::last_input_effects(scope.driver.as_page()?);
    if input.has_sent_socket_message {
        return Some(ClickEffect::opaque());
    }
    let ClickRequests { mut first, later } = requests_of(scope, click, &input);
    let changes_state = first.iter().chain(&later).any(|request| is_change(request));
    if !element.href.is_empty() && !changes_state {
        // A link is recognised by its destination, and needs no effect. But if a script has kept
        // the click from leading anywhere, the destination says nothing about what the link does,
        // so the link gets an opaque effect.
        let has_led_somewhere = first.iter().chain(&later).any(|sent| identifies_control(sent))
            || scope.driver.last_url() != click.page_url;
        return (!has_led_somewhere).then(ClickEffect::opaque);
    }
    if !first.iter().any(|request| identifies_control(request)) {
        return changes_state.then(ClickEffect::opaque);
    }
    let shapes = |requests: &[Arc<RequestData>], round| -> Option<Vec<RequestShape>> {
        let shapes =
            requests.iter().map(|request| shape_of(scope, request, &click.page_url, round));
        let mut shapes: Vec<_> = shapes.collect::<Option<_>>()?;
        sorting::sort(&mut shapes);
        Some(shapes)
    };
    let is_read =
        |request: &mut Arc<RequestData>| !request.changes_state() && !is_navigation(request);
    let reads: Vec<_> = first.extract_if(.., is_read).collect();
    let comparable_effect = || {
        Some(ClickEffect {
            requests: shapes(&first, RequestRound::First)?,
            optional_reads: shapes(&reads, RequestRound::First)?,
            later_requests: shapes(&later, RequestRound::Later)?,
            ..ClickEffect::default()
        })
    };
    Some(comparable_effect().unwrap_or_else(ClickEffect::opaque))
}

/// The names of the controls that are now around the place of the clicked one. The list is empty if
/// the click has led to another page. Returns `None` if the page gives an error, or does not answer
/// within `NAMES_TIMEOUT`.
async fn names_after_click(
    scope: &StepScope,
    click: &LastClick,
    element: &Fingerprint,
) -> Option<Vec<String>> {
    if route_of(&scope.driver.last_url()) != route_of(&click.page_url) {
        return Some(Vec::new());
    }
    let page = scope.driver.as_page()?;
    let names = driver::element::control_names_near(page, &click.target, top_left_of(element));
    timeout(NAMES_TIMEOUT, names).await.ok()?.ok()
}
