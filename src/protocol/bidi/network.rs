//! Reads BiDi's descriptions of requests and responses, and carries out what is decided about a
//! paused request.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use super::connection::{Connection, done, unsupported};
use crate::protocol::interface::json::{items_of, text_at};
use crate::protocol::interface::{
    AbortReason, BodyStore, Headers, NetworkError, NetworkErrorKind, Paused, ProtocolError, Realm,
    Reply, RequestBody, RequestData, ResponseHead, ready,
};
use crate::sync::lock;

/// What has been done to the requests of a context that have not ended, by their ids.
pub(super) type OpenRequests = Mutex<HashMap<String, RequestChanges>>;

#[derive(Default)]
pub(super) struct RequestChanges {
    /// The headers that we have added or changed. Firefox copies them to the next hop of a
    /// redirect, even to another origin, so they are taken off there.
    pub added_headers: Headers,
    /// The headers that `added_headers` have replaced.
    pub replaced_headers: Headers,
    /// Why we have failed the request. Firefox reports the same error whatever the reason.
    pub failed_as: Option<NetworkErrorKind>,
}

/// Returns the bytes of one of the protocol's values that may be text or base64.
pub(super) fn bytes_of(value: &Value) -> Vec<u8> {
    let text = value["value"].as_str().unwrap_or_default();
    match value["type"] == "base64" {
        true => STANDARD.decode(text).unwrap_or_default(),
        false => text.into(),
    }
}

pub(super) fn text_of(value: &Value) -> String {
    String::from_utf8_lossy(&bytes_of(value)).into_owned()
}

fn read_headers(headers: &Value) -> Headers {
    let mut pairs = Headers::new();
    for header in items_of(headers) {
        let name = text_at(header, "/name").to_ascii_lowercase();
        // The values of a repeated `set-cookie` are joined by line breaks.
        for value in text_of(&header["value"]).split('\n') {
            pairs.push((name.clone(), value.to_owned()));
        }
    }
    pairs
}

pub(super) fn header_list(headers: &Headers) -> Value {
    let entry = |(name, value): &(String, String)| json!({ "name": name, "value": { "type": "string", "value": value.trim() } });
    headers.iter().map(entry).collect()
}

/// Reads the request in a network event. `body` is the result of asking for its body, or null.
/// Returns the request and its URL's fragment.
pub(super) fn read_request(event: &Value, body: &Value) -> (RequestData, String) {
    let request = &event["request"];
    let mut url = text_at(request, "/url");
    let fragment = url.find('#').map(|start| url.split_off(start)).unwrap_or_default();
    let body = body.get("bytes").map(|bytes| match bytes["type"] == "base64" {
        true => RequestBody::from_base64(vec![text_at(bytes, "/value")]),
        false => bytes_of(bytes).into(),
    });
    let mut sent = RequestData {
        method: text_at(request, "/method"),
        url,
        headers: read_headers(&request["headers"]),
        lacks_body: body.is_none() && request["bodySize"].as_u64().is_some_and(|size| size > 0),
        body,
        resource_type: String::new(),
    };
    sent.resource_type = resource_type(event, &sent).to_owned();
    (sent, fragment)
}

fn resource_type(event: &Value, sent: &RequestData) -> &'static str {
    let field = |name: &str| event["request"][name].as_str().unwrap_or_default();
    match (field("destination"), field("initiatorType")) {
        _ if event["navigation"].is_string() => "document",
        ("script" | "worker" | "sharedworker" | "serviceworker" | "json", _) => "script",
        ("style" | "xslt", _) => "stylesheet",
        ("image", _) => "image",
        ("font", _) => "font",
        ("audio" | "video", _) => "media",
        ("track", _) => "texttrack",
        ("manifest", _) => "manifest",
        (_, "fetch") => "fetch",
        (_, "xmlhttprequest") => "xhr",
        // Firefox names no type for the remaining requests, so their headers have to show it.
        _ if sent.header("access-control-request-method").is_some() => "preflight",
        _ if sent.header("sec-websocket-key").is_some() => "websocket",
        _ if sent.header("accept") == Some("text/event-stream") => "eventsource",
        ("", _) if sent.method == "POST" => "ping",
        _ => "other",
    }
}

pub(super) fn read_response(response: &Value) -> ResponseHead {
    ResponseHead {
        has_wire_headers: false,
        status: response["status"].as_u64().and_then(|s| s.try_into().ok()).unwrap_or_default(),
        status_text: text_at(response, "/statusText"),
        headers: read_headers(&response["headers"]),
    }
}

pub(super) fn network_error(name: String) -> NetworkError {
    let kind = match name.as_str() {
        "NS_ERROR_CONNECTION_REFUSED" => NetworkErrorKind::Refused,
        "NS_ERROR_NET_RESET" | "NS_ERROR_NET_EMPTY_RESPONSE" | "NS_ERROR_NET_PARTIAL_TRANSFER" => {
            NetworkErrorKind::Dropped
        }
        "NS_ERROR_NET_INTERRUPT" => NetworkErrorKind::Interrupted,
        "NS_ERROR_ABORT" => NetworkErrorKind::Aborted,
        _ if name.starts_with("NS_BINDING_") => NetworkErrorKind::Aborted,
        "NS_ERROR_OFFLINE" => NetworkErrorKind::Offline,
        "NS_ERROR_PROXY_CONNECTION_REFUSED" | "NS_ERROR_UNKNOWN_PROXY_HOST" => {
            NetworkErrorKind::Proxy
        }
        _ => NetworkErrorKind::Other,
    };
    NetworkError { kind, name }
}

/// Returns the parameters of the command that asks for a body. `side` is `request` or `response`.
pub(super) fn body_query(id: &str, side: &str) -> Value {
    json!({ "request": id, "dataType": side })
}

fn ask_for_body(connection: &Connection, id: &str, side: &str) -> Reply<Vec<u8>> {
    let reply = connection.call("network.getData", body_query(id, side));
    Box::pin(async move { Ok(bytes_of(&reply.await?["bytes"])) })
}

impl BodyStore for Connection {
    fn request_body(&self, id: &str) -> Reply<Vec<u8>> {
        ask_for_body(self, id, "request")
    }

    fn response_body(&self, id: &str) -> Reply<Vec<u8>> {
        ask_for_body(self, id, "response")
    }
}

pub(super) struct BidiPaused {
    pub connection: Arc<Connection>,
    pub requests: Arc<OpenRequests>,
    pub id: String,
    /// The request as Firefox would send it.
    pub original: RequestData,
    /// False if `allowed_hosts` keeps the request from the network. It can still be mocked.
    pub is_allowed: bool,
}

impl BidiPaused {
    /// Returns the request without the changes that we have made to an earlier hop's headers.
    pub fn as_the_page_made_it(&self) -> RequestData {
        let mut request = self.original.clone();
        if let Some(changes) = lock(&self.requests).get(&self.id) {
            request.headers.retain(|header| !changes.added_headers.contains(header));
            for (name, value) in &changes.replaced_headers {
                // Firefox works out the cookies for each hop itself.
                if name != "cookie" && request.header(name).is_none() {
                    request.headers.push((name.clone(), value.clone()));
                }
            }
        }
        request
    }

    /// Fails the request, which is later reported as having failed with an error of this kind.
    fn fail_as(&self, kind: NetworkErrorKind) -> Reply<()> {
        lock(&self.requests).entry(self.id.clone()).or_default().failed_as = Some(kind);
        done(self.connection.call("network.failRequest", json!({ "request": self.id })))
    }

    fn note_changed_headers(&self, changed: &Headers) {
        let before = self.as_the_page_made_it().headers;
        let only_in = |these: &Headers, others: &Headers| -> Headers {
            these.iter().filter(|header| !others.contains(header)).cloned().collect()
        };
        let mut requests = lock(&self.requests);
        let changes = requests.entry(self.id.clone()).or_default();
        changes.added_headers = only_in(changed, &before);
        changes.replaced_headers = only_in(&before, changed);
        for (_, value) in &mut changes.added_headers {
            *value = value.trim().to_owned();
        }
    }
}

impl Paused for BidiPaused {
    fn resume(&self, changed: &RequestData) -> Reply<()> {
        let original = &self.original;
        if changed.url != original.url {
            return ready(Err(unsupported("changing the URL of a routed request")));
        }
        if !self.is_allowed {
            return self.fail_as(NetworkErrorKind::Proxy);
        }
        let mut params = json!({ "request": self.id });
        if changed.method != original.method {
            params["method"] = changed.method.as_str().into();
        }
        let body = changed.body_unless_same_as(original);
        if let Some(body) = body {
            params["body"] = json!({ "type": "base64", "value": STANDARD.encode(body) });
        }
        if changed.headers != original.headers {
            self.note_changed_headers(&changed.headers);
            // The list replaces all the headers. Firefox sets the length of a new body afterwards.
            params["headers"] = header_list(&changed.headers);
        }
        done(self.connection.call("network.continueRequest", params))
    }

    /// Firefox can pause a response, but can neither read nor replace its body.
    fn fetch(&self, _: &RequestData) -> Reply<Result<ResponseHead, String>> {
        ready(Err(unsupported("`route.fetch()`")))
    }

    fn fetched_body(&self) -> Reply<Vec<u8>> {
        ready(Err(unsupported("`route.fetch()`")))
    }

    fn fulfill(&self, status: u16, phrase: &str, headers: &Headers, body: &[u8]) -> Reply<()> {
        let fields = json!({
            "request": self.id,
            "statusCode": status,
            "reasonPhrase": phrase,
            "headers": header_list(headers),
        });
        // The body is spliced into the JSON by hand, because in a debug build `serde_json` takes
        // seconds to search a large body for characters to escape. Base64 has no such characters.
        let (body, fields) = (STANDARD.encode(body), fields.to_string());
        let params = format!(r#"{{"body":{{"type":"base64","value":"{body}"}},{}"#, &fields[1..]);
        done(self.connection.call_with_json(None, "network.provideResponse", &params))
    }

    /// Nothing has to be done. Firefox keeps a document from reaching the local network only if the
    /// document has come from a public address, and a mocked one has no address.
    fn allow_local_network(&self) -> Reply<()> {
        ready(Ok(()))
    }

    fn fail(&self, reason: AbortReason) -> Reply<()> {
        match reason {
            AbortReason::Aborted => self.fail_as(NetworkErrorKind::Aborted),
            AbortReason::Failed => self.fail_as(NetworkErrorKind::Other),
            other => ready(Err(unsupported(format!("aborting with `AbortReason::{other:?}`")))),
        }
    }

    /// Firefox pauses only requests that have a frame.
    fn fallback_realm(&self) -> Option<Arc<dyn Realm>> {
        None
    }
}

/// Stands in for the store of a response that was a redirect. Firefox keeps only one body for all
/// the hops of a request, which is that of the last hop.
pub(super) struct NoBodies;

impl BodyStore for NoBodies {
    fn request_body(&self, _: &str) -> Reply<Vec<u8>> {
        ready(Err(ProtocolError::NotData("a redirect has none".to_owned())))
    }

    fn response_body(&self, id: &str) -> Reply<Vec<u8>> {
        self.request_body(id)
    }
}
