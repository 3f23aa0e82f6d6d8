//! Reads CDP's descriptions of requests and responses, and carries out what is decided about a
//! paused request.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};
use tokio::sync::oneshot;

use super::commands::fetch;
use super::commands::network::{ErrorReason, GetRequestPostDataParams, GetResponseBodyParams};
use super::realm::CdpRealm;
use super::{PendingReply, Session};
use crate::protocol::interface::json::{items_of, text_at};
use crate::protocol::interface::{
    AbortReason, BodyStore, Headers, NetworkError, NetworkErrorKind, Paused, ProtocolError, Realm,
    Reply, RequestBody, RequestData, ResponseHead,
};
use crate::sync::lock;

/// Reads the protocol's description of a request.
pub(super) fn read_request(request: &Value, resource_type: &Value) -> RequestData {
    let entries = request["postDataEntries"].as_array();
    let body = match entries {
        Some(entries) => {
            let pieces = entries.iter().filter_map(|entry| entry["bytes"].as_str());
            Some(RequestBody::from_base64(pieces.map(str::to_owned).collect()))
        }
        None => request["postData"].as_str().map(|text| Vec::from(text).into()),
    };
    RequestData {
        method: text_at(request, "/method"),
        url: text_at(request, "/url"),
        headers: read_headers(&request["headers"]),
        body,
        lacks_body: request["hasPostData"] == true
            && entries.is_none_or(|all| all.iter().any(|entry| entry["bytes"].is_null())),
        resource_type: read_resource_type(resource_type),
    }
}

pub(super) fn read_resource_type(resource_type: &Value) -> String {
    resource_type.as_str().unwrap_or("other").to_ascii_lowercase()
}

pub(super) fn read_response(response: &Value, has_wire_headers: bool) -> ResponseHead {
    ResponseHead {
        has_wire_headers,
        status: response["status"].as_u64().and_then(|s| s.try_into().ok()).unwrap_or_default(),
        status_text: text_at(response, "/statusText"),
        headers: read_headers(&response["headers"]),
    }
}

/// Reads the protocol's object of headers, in which the values of a repeated header are joined by
/// line breaks.
pub(super) fn read_headers(headers: &Value) -> Headers {
    let mut pairs = Headers::new();
    let Some(headers) = headers.as_object() else { return pairs };
    for (name, values) in headers {
        for value in values.as_str().unwrap_or_default().split('\n') {
            pairs.push((name.to_ascii_lowercase(), value.to_owned()));
        }
    }
    pairs
}

pub(super) fn network_error(name: String) -> NetworkError {
    let kind = match name.trim_start_matches("net::ERR_") {
        "CONNECTION_REFUSED" => NetworkErrorKind::Refused,
        "CONNECTION_CLOSED" | "CONNECTION_RESET" | "EMPTY_RESPONSE" | "SOCKET_NOT_CONNECTED" => {
            NetworkErrorKind::Dropped
        }
        "HTTP2_PROTOCOL_ERROR" => NetworkErrorKind::StreamReset,
        "CONNECTION_ABORTED" | "NETWORK_CHANGED" => NetworkErrorKind::Interrupted,
        "ABORTED" => NetworkErrorKind::Aborted,
        "INTERNET_DISCONNECTED" => NetworkErrorKind::Offline,
        "PROXY_CONNECTION_FAILED" => NetworkErrorKind::Proxy,
        _ => NetworkErrorKind::Other,
    };
    NetworkError { kind, name }
}

/// Returns the body that a reply has under `key`.
fn body_in(reply: &Value, key: &str) -> Vec<u8> {
    let body = reply[key].as_str().unwrap_or_default();
    match reply["base64Encoded"] == true {
        true => STANDARD.decode(body).unwrap_or_default(),
        false => body.into(),
    }
}

/// The browser keeps bodies for each session.
impl BodyStore for Session {
    fn request_body(&self, id: &str) -> Reply<Vec<u8>> {
        self.call(GetRequestPostDataParams::new(id.to_owned()))
            .read(|reply| Ok(body_in(&reply, "postData")))
    }

    fn response_body(&self, id: &str) -> Reply<Vec<u8>> {
        self.call(GetResponseBodyParams::new(id.to_owned()))
            .read(|reply| Ok(body_in(&reply, "body")))
    }
}

/// For each request of a session that `Paused::fetch` has sent, by its id in the `Fetch` domain:
/// where to send the event that reports its response.
pub(super) type AwaitedResponses = Mutex<HashMap<String, oneshot::Sender<Value>>>;

pub(super) struct CdpPausedRequest {
    pub session: Session,
    pub browser_session: Session,
    pub context_id: String,
    /// The request's id in the protocol's `Fetch` domain.
    pub id: String,
    /// The request as the page made it.
    pub original: RequestData,
    /// Whether the request is the result of a redirect.
    pub follows_redirect: bool,
    /// Whether `fetch` has sent the request, which can then no longer be changed.
    pub has_gone_out: Mutex<bool>,
    pub awaited_responses: std::sync::Weak<AwaitedResponses>,
    /// The origins that have been allowed to reach this machine.
    pub local_origins: Arc<Mutex<Vec<String>>>,
}

impl CdpPausedRequest {
    /// Returns the command that lets the request go on, with the changes that have been made to it.
    fn continuation(&self, changed: &RequestData) -> fetch::ContinueRequestParams {
        let unchanged = fetch::ContinueRequestParams::new(self.id.clone());
        if *lock(&self.has_gone_out) {
            return unchanged;
        }
        let original = &self.original;
        // While requests are intercepted, the browser fails to send an `Origin` header that a
        // redirect has added or changed. If the command has a URL, the browser starts the request
        // anew with the headers that it has reported, and so sends that header.
        let would_lose_origin = self.follows_redirect
            && changed.resource_type != "document"
            && changed.header("origin").is_some();
        // The `cookie` header that the browser reports may list cookies that the browser would not
        // send. So an unchanged `cookie` header is left out, and the browser adds its own.
        let mut headers = changed.headers.clone();
        headers.retain(|(name, value)| name != "cookie" || original.header(name) != Some(value));
        fetch::ContinueRequestParams {
            url: (changed.url != original.url || would_lose_origin).then(|| changed.url.clone()),
            method: (changed.method != original.method).then(|| changed.method.clone()),
            headers: (changed.headers != original.headers).then(|| header_entries(&headers)),
            post_data: changed
                .body_unless_same_as(original)
                .map(|body| STANDARD.encode(body).into()),
            ..unchanged
        }
    }
}

fn header_entries(headers: &Headers) -> Vec<fetch::HeaderEntry> {
    headers.iter().map(|(name, value)| fetch::HeaderEntry::new(name, value)).collect()
}

/// Awaits the reply to a command about a paused request. A refusal that only means that the page
/// has given the request up becomes `Detached`.
async fn detached_if_given_up(reply: PendingReply) -> Result<Value, ProtocolError> {
    const REASONS: [&str; 3] = ["Invalid InterceptionId", "Invalid state", "not enabled"];
    reply.await.map_err(|error| match error {
        ProtocolError::Refused(reason) if REASONS.iter().any(|known| reason.contains(known)) => {
            ProtocolError::Detached
        }
        other => other,
    })
}

fn confirmation(reply: PendingReply) -> Reply<()> {
    Box::pin(async move { detached_if_given_up(reply).await.map(drop) })
}

impl Paused for CdpPausedRequest {
    fn resume(&self, changed: &RequestData) -> Reply<()> {
        confirmation(self.session.call(self.continuation(changed)))
    }

    fn fetch(&self, changed: &RequestData) -> Reply<Result<ResponseHead, String>> {
        let (sender, response) = oneshot::channel();
        if let Some(awaited) = self.awaited_responses.upgrade() {
            lock(&awaited).insert(self.id.clone(), sender);
        } else {
            drop(sender);
        }
        let sent = self.session.call(fetch::ContinueRequestParams {
            intercept_response: Some(true),
            ..self.continuation(changed)
        });
        *lock(&self.has_gone_out) = true;
        Box::pin(async move {
            detached_if_given_up(sent).await?;
            let response = response.await.map_err(|_| ProtocolError::Detached)?;
            if let Some(reason) = response["responseErrorReason"].as_str() {
                return Ok(Err(reason.to_owned()));
            }
            let mut headers = Headers::new();
            for header in items_of(&response["responseHeaders"]) {
                headers.push((text_at(header, "/name").to_lowercase(), text_at(header, "/value")));
            }
            Ok(Ok(ResponseHead {
                has_wire_headers: true,
                status: response["responseStatusCode"].as_u64().unwrap_or_default() as u16,
                status_text: text_at(&response, "/responseStatusText"),
                headers,
            }))
        })
    }

    fn fetched_body(&self) -> Reply<Vec<u8>> {
        let reply = self.session.call(fetch::GetResponseBodyParams::new(self.id.clone()));
        Box::pin(async move { Ok(body_in(&detached_if_given_up(reply).await?, "body")) })
    }

    fn fulfill(&self, status: u16, phrase: &str, headers: &Headers, body: &[u8]) -> Reply<()> {
        let without_body = fetch::FulfillRequestParams {
            response_headers: Some(header_entries(headers)),
            response_phrase: Some(phrase.to_owned()),
            ..fetch::FulfillRequestParams::new(self.id.clone(), status)
        };
        // The body is spliced into the JSON by hand, because in a debug build `serde_json` takes
        // seconds to search a large body for characters to escape. Base64 has no such characters.
        let fields = serde_json::to_string(&without_body).unwrap_or_default();
        let params = format!(r#"{{"body":"{}",{}"#, STANDARD.encode(body), &fields[1..]);
        confirmation(self.session.call_with_json(fetch::FulfillRequestParams::IDENTIFIER, &params))
    }

    fn allow_local_network(&self) -> Reply<()> {
        let url = url::Url::parse(&self.original.url);
        let origins = Vec::from_iter(url.map(|url| url.origin().ascii_serialization()));
        let mut known = lock(&self.local_origins);
        known.retain(|origin| !origins.contains(origin));
        known.extend_from_slice(&origins);
        allow_local_network(&self.browser_session, &self.context_id, &origins)
    }

    fn fail(&self, reason: AbortReason) -> Reply<()> {
        let reason = match reason {
            AbortReason::Failed => ErrorReason::Failed,
            AbortReason::Aborted => ErrorReason::Aborted,
            AbortReason::AccessDenied => ErrorReason::AccessDenied,
            AbortReason::AddressUnreachable => ErrorReason::AddressUnreachable,
            AbortReason::BlockedByClient => ErrorReason::BlockedByClient,
            AbortReason::BlockedByResponse => ErrorReason::BlockedByResponse,
            AbortReason::ConnectionAborted => ErrorReason::ConnectionAborted,
            AbortReason::ConnectionClosed => ErrorReason::ConnectionClosed,
            AbortReason::ConnectionFailed => ErrorReason::ConnectionFailed,
            AbortReason::ConnectionRefused => ErrorReason::ConnectionRefused,
            AbortReason::ConnectionReset => ErrorReason::ConnectionReset,
            AbortReason::InternetDisconnected => ErrorReason::InternetDisconnected,
            AbortReason::NameNotResolved => ErrorReason::NameNotResolved,
            AbortReason::TimedOut => ErrorReason::TimedOut,
        };
        confirmation(self.session.call(fetch::FailRequestParams::new(self.id.clone(), reason)))
    }

    fn fallback_realm(&self) -> Option<Arc<dyn Realm>> {
        Some(Arc::new(CdpRealm::default_of(&self.session)))
    }
}

/// Lets documents of these origins reach this machine. The browser judges a document by the IP
/// address that it came from, and treats one without an address as a public site. Call this only
/// for mocked documents, so that a test still meets the limits that the app's users meet.
pub(super) fn allow_local_network(
    browser_session: &Session,
    context_id: &str,
    origins: &[String],
) -> Reply<()> {
    // Older browsers know the first name. Later ones have split the permission into the other two.
    const NAMES: [&str; 3] = ["local-network-access", "local-network", "loopback-network"];
    let mut replies = Vec::new();
    for origin in origins {
        for name in NAMES {
            let params = json!({
                "permission": { "name": name },
                "setting": "granted",
                "origin": origin,
                "browserContextId": context_id,
            });
            replies.push(browser_session.call_by_name("Browser.setPermission", params));
        }
    }
    Box::pin(async move {
        for reply in replies {
            // The browser refuses a name that it does not know, and an origin that is not secure.
            let _ = reply.await;
        }
        Ok(())
    })
}
