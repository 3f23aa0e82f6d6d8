//! Translates the events about requests: those that report them, and those that pause them.

use std::sync::{Arc, Mutex};

use serde_json::Value;

use crate::protocol::cdp::commands::fetch::{self, AuthChallengeResponseResponse as AuthResponse};
use crate::protocol::cdp::context::state::{CdpContext, Target};
use crate::protocol::cdp::network::{
    CdpPausedRequest, network_error, read_headers, read_request, read_resource_type, read_response,
};
use crate::protocol::interface::json::text_at;
use crate::protocol::interface::{
    Event, FrameEvent, PasswordRequest, PausedEvent, RequestChange, RequestFailure, RequestStart,
};
use crate::sync::lock;

/// Handles an event of the `Network` or the `Fetch` domain.
pub(super) fn on_event(context: &CdpContext, target: &Target, method: &str, params: Value) {
    let emit = |event| context.emit(target.page_id(), event);
    let id = text_at(&params, "/requestId");
    let is_document = params["type"] == "Document";
    let change = match method {
        "Fetch.requestPaused" => return on_paused(context, target, id, params),
        "Fetch.authRequired" => return emit(password_request(target, id, &params)),
        "Network.requestWillBeSent" => {
            lock(&context.open_requests).insert(id.clone(), target.session.id().to_owned());
            RequestChange::Began(Box::new(read_start(target, &params)))
        }
        "Network.responseReceived" => {
            let response = &params["response"];
            if is_document {
                let (document, status) =
                    (text_at(&params, "/loaderId"), response["status"].as_u64());
                emit(Event::Frame(FrameEvent::ResponseReceived { document, status }));
            }
            RequestChange::Responded {
                head: read_response(response, params["hasExtraInfo"] == true),
                mime_type: text_at(response, "/mimeType"),
            }
        }
        "Network.requestWillBeSentExtraInfo" => {
            RequestChange::SentHeaders(read_headers(&params["headers"]))
        }
        "Network.responseReceivedExtraInfo" => {
            RequestChange::ReceivedHeaders(read_headers(&params["headers"]))
        }
        "Network.dataReceived" => {
            RequestChange::BodyReceived(params["dataLength"].as_u64().unwrap_or_default() as usize)
        }
        "Network.loadingFinished" => {
            lock(&context.open_requests).remove(&id);
            RequestChange::Finished(Arc::new(target.session.clone()))
        }
        "Network.loadingFailed" => {
            lock(&context.open_requests).remove(&id);
            let is_cancelled = params["canceled"] == true;
            // A cancelled navigation leaves the old document in place. After any other failure, the
            // browser's error page replaces the document. A document has the id of its request.
            if is_document && is_cancelled {
                emit(Event::Frame(FrameEvent::Cancelled { document: id.clone() }));
            }
            RequestChange::Failed(RequestFailure {
                error: network_error(text_at(&params, "/errorText")),
                is_cancelled,
                resource_type: read_resource_type(&params["type"]),
            })
        }
        _ => return,
    };
    emit(Event::Request { id, change });
}

fn read_start(target: &Target, params: &Value) -> RequestStart {
    let had_wire_headers = params["redirectHasExtraInfo"] == true;
    RequestStart {
        sent: read_request(&params["request"], &params["type"]),
        fragment: text_at(params, "/request/urlFragment"),
        frame: text_at(params, "/frameId"),
        document: text_at(params, "/loaderId"),
        is_preflight: params["type"] == "Preflight" || params["initiator"]["type"] == "preflight",
        redirect: params.get("redirectResponse").map(|it| read_response(it, had_wire_headers)),
        bodies: Arc::new(target.session.clone()),
    }
}

/// Reports the requests of a target that has ended, for which the browser reports no end.
pub(super) fn abandon_requests_of(context: &CdpContext, target: &Target) {
    let is_own = |_: &String, session: &mut String| session == target.session.id();
    let abandoned: Vec<_> = lock(&context.open_requests).extract_if(is_own).collect();
    for (id, _) in abandoned {
        context.emit(target.page_id(), Event::Request { id, change: RequestChange::Abandoned });
    }
}

fn on_paused(context: &CdpContext, target: &Target, id: String, params: Value) {
    // A request is paused a second time, with its response, if it has been fetched.
    if params.get("responseStatusCode").or(params.get("responseErrorReason")).is_some() {
        let waiter = lock(&target.awaited_responses).remove(&id);
        if waiter.is_none_or(|waiter| waiter.send(params).is_err()) {
            target.session.notify(fetch::ContinueRequestParams::new(id));
        }
        return;
    }
    let sent = read_request(&params["request"], &params["resourceType"]);
    let paused = CdpPausedRequest {
        session: target.session.clone(),
        browser_session: context.browser_session.clone(),
        context_id: context.id.clone(),
        id,
        original: sent.clone(),
        follows_redirect: params.get("redirectedRequestId").is_some(),
        has_gone_out: Mutex::new(false),
        awaited_responses: Arc::downgrade(&target.awaited_responses),
        local_origins: Arc::clone(&context.local_origins),
    };
    let event = PausedEvent {
        request_id: text_at(&params, "/networkId"),
        sent,
        fragment: text_at(&params, "/request/urlFragment"),
        frame: text_at(&params, "/frameId"),
        paused: Box::new(paused),
    };
    context.emit(target.page_id(), Event::RequestPaused(event));
}

fn password_request(target: &Target, id: String, params: &Value) -> Event {
    let (session, request_id) = (target.session.clone(), id.clone());
    let answer = move |credentials: Option<(String, String)>| {
        let response = match credentials {
            Some(_) => AuthResponse::ProvideCredentials,
            None => AuthResponse::CancelAuth,
        };
        let (username, password) = credentials.unzip();
        let answer = fetch::AuthChallengeResponse { response, username, password };
        session.notify(fetch::ContinueWithAuthParams::new(id, answer));
    };
    let challenge = &params["authChallenge"];
    let url = (challenge["source"] != "Proxy").then(|| text_at(challenge, "/origin"));
    Event::PasswordRequested(PasswordRequest { request_id, url, answer: Box::new(answer) })
}
