//! Sends a test's own request as its browser context would: with the context's cookies, headers and
//! credentials, and through redirects. The cookies that the responses set go back into the browser.

use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use url::Url;

use super::connection::{self, ClientSetup};
use super::cookies;
use crate::config::is_host_listed;
use crate::driver::network::exchange::{NetworkEvent, RequestIndex};
use crate::driver::network::{extra_headers, routing};
use crate::driver::{Attempt, BrowserContext, NetworkRequest, Obstacle, Scope};
use crate::error::ErrorKind;
use crate::protocol::{
    BodyStore, NetworkError, NetworkErrorKind, ProtocolError, Reply, RequestChange, RequestData,
    RequestFailure, RequestStart, ResponseHead, ready,
};

/// The headers that the test has set on a request, and that follow a redirect to another origin.
/// Any other header may hold a credential.
const HEADERS_FOR_ANY_ORIGIN: [&str; 4] =
    ["accept", "accept-language", "content-type", "user-agent"];

pub(crate) struct OwnRequest {
    /// The request with only those headers that the test has set on it.
    pub sent: RequestData,
    pub max_redirects: u32,
    /// If set, no other host may be reached.
    pub allowed_hosts: Option<Vec<String>>,
}

/// Sends the request with the extra headers of `scope`. Returns the last request that it has led
/// to, which has its response, and that response's body.
pub(crate) async fn send(
    scope: Scope,
    request: OwnRequest,
) -> Attempt<(Arc<NetworkRequest>, Vec<u8>)> {
    let OwnRequest { mut sent, max_redirects, allowed_hosts } = request;
    let mut sender = Sender { scope: &scope, index: RequestIndex::default() };
    for _ in 0..=max_redirects {
        if allowed_hosts.as_ref().is_some_and(|hosts| !is_host_listed(hosts, &sent.url)) {
            return Err(failure(&sent, "its host is not one that `allowed_hosts` lists"));
        }
        let (mut hop, mut body) = sender.send_once(&sent, None).await?;
        if let Some(authorization) = answer_to_challenge(scope.context(), &hop) {
            (hop, body) = sender.send_once(&sent, Some(authorization)).await?;
        }
        let location = hop.received.get().and_then(redirect_target).filter(|_| max_redirects > 0);
        match (hop.status(), location) {
            (Some(status), Some(location)) => sent = redirected(sent, status, location)?,
            _ => return Ok((hop, body)),
        }
    }
    let cause = format!("more than {max_redirects} redirects lead here; see `max_redirects`");
    Err(failure(&sent, &cause))
}

fn failure(request: &RequestData, cause: &str) -> Obstacle {
    Obstacle::Fatal(ErrorKind::Navigation, format!("{} {}: {cause}", request.method, request.url))
}

fn header_of<'a>(head: &'a ResponseHead, name: &'a str) -> impl Iterator<Item = &'a str> {
    head.headers.iter().filter(move |(known, _)| known == name).map(|(_, value)| value.as_str())
}

fn redirect_target(head: &ResponseHead) -> Option<&str> {
    header_of(head, "location").next().filter(|_| matches!(head.status, 301..=303 | 307 | 308))
}

/// Returns the request that follows a redirect with this status to `location`.
fn redirected(mut request: RequestData, status: u16, location: &str) -> Attempt<RequestData> {
    let urls = Url::parse(&request.url).and_then(|from| Ok((from.join(location)?, from)));
    let (mut to, from) =
        urls.map_err(|error| failure(&request, &format!("its redirect is not a URL: {error}")))?;
    to.set_fragment(None);
    if to.origin() != from.origin() {
        request.headers.retain(|(name, _)| HEADERS_FOR_ANY_ORIGIN.contains(&name.as_str()));
    }
    let becomes_get = match status {
        301 | 302 => request.method == "POST",
        status => status == 303 && request.method != "HEAD",
    };
    if becomes_get {
        (request.method, request.body) = ("GET".to_owned(), None);
        request.headers.retain(|(name, _)| !name.starts_with("content-"));
    }
    Ok(RequestData { url: to.into(), ..request })
}

/// Returns the `authorization` header with which to send the request again, if its server has asked
/// for basic authentication and may be given credentials.
fn answer_to_challenge(context: &BrowserContext, request: &NetworkRequest) -> Option<String> {
    let head = request.received.get().filter(|head| head.status == 401)?;
    header_of(head, "www-authenticate").find(|it| it.to_ascii_lowercase().contains("basic"))?;
    let has_own = request.sent.header("authorization").is_some();
    let (user, password) =
        routing::credentials_for(context, &request.sent.url).filter(|_| !has_own)?;
    Some(format!("Basic {}", STANDARD.encode(format!("{user}:{password}"))))
}

/// Sends the hops of one request, and keeps them in the context's history as the browser's requests
/// are kept.
struct Sender<'a> {
    scope: &'a Scope,
    index: RequestIndex,
}

impl Sender<'_> {
    async fn send_once(
        &mut self,
        request: &RequestData,
        authorization: Option<String>,
    ) -> Attempt<(Arc<NetworkRequest>, Vec<u8>)> {
        let context = self.scope.context();
        let url = Url::parse(&request.url).map_err(|error| failure(request, &error.to_string()))?;
        let with_certificate =
            context.overrides().clients_by_origin.get(&url.origin().ascii_serialization()).cloned();
        let shared = || ClientSetup::new(&url, &context.settings().profile)?.shared_client();
        let client =
            with_certificate.map_or_else(shared, Ok).map_err(|cause| failure(request, &cause))?;
        let mut sent = self.with_context_headers(request, &url).await?;
        sent.headers.extend(authorization.map(|value| ("authorization".to_owned(), value)));
        context.sent_credentials().add_from_headers(&sent.headers);
        let hop = self.begin(&sent)?;
        let (head, body) = connection::exchange(&client, &sent).await.map_err(|cause| {
            let error = NetworkError { kind: NetworkErrorKind::Other, name: cause.clone() };
            let resource_type = sent.resource_type.clone();
            self.apply(RequestChange::Failed(RequestFailure {
                error,
                is_cancelled: false,
                resource_type,
            }));
            let is_proxied = connection::proxy_for(&url, &context.settings().profile).is_some();
            let way = if is_proxied { ", on the way through the `proxy`" } else { "" };
            failure(&sent, &format!("{cause}{way}"))
        })?;
        for cookie in header_of(&head, "set-cookie").filter_map(|it| cookies::parse(it, &url)) {
            match context.in_browser().add_cookie(&cookie).await {
                // A browser drops an invalid cookie of a response too, and goes on.
                Ok(()) | Err(ProtocolError::Refused(_)) => {}
                Err(error) => return Err(error.into()),
            }
        }
        self.apply(RequestChange::Responded { head, mime_type: String::new() });
        self.apply(RequestChange::Finished(Arc::new(NoStoredBodies)));
        Ok((hop, body))
    }

    /// Adds the headers that the context would send to `url`, unless the request has its own.
    async fn with_context_headers(&self, request: &RequestData, url: &Url) -> Attempt<RequestData> {
        let context = self.scope.context();
        let extra = extra_headers::of(context, self.scope.as_page());
        let (user_agent, stored) =
            (context.in_browser().user_agent(), context.in_browser().cookies());
        let mut defaults = extra.for_all_origins;
        if context.belongs_to_app(url.as_str()) {
            defaults.extend(extra.for_app_only);
        }
        if let Some(from_browser) = cookies::header_for(url, stored.await?) {
            match defaults.iter_mut().find(|(name, _)| name == "cookie") {
                Some((_, extra)) => *extra = format!("{from_browser}; {extra}"),
                None => defaults.push(("cookie".to_owned(), from_browser)),
            }
        }
        defaults.push(("user-agent".to_owned(), user_agent.await?));
        defaults.push(("accept-language".to_owned(), context.settings().profile.locale.clone()));
        let mut sent = request.clone();
        for (name, value) in defaults {
            if sent.header(&name).is_none() {
                sent.headers.push((name, value));
            }
        }
        Ok(sent)
    }

    fn begin(&mut self, sent: &RequestData) -> Attempt<Arc<NetworkRequest>> {
        let start = RequestStart {
            sent: sent.clone(),
            fragment: String::new(),
            frame: String::new(),
            document: String::new(),
            is_preflight: false,
            redirect: None,
            bodies: Arc::new(NoStoredBodies),
        };
        let Some(NetworkEvent::Request(hop)) = self.apply(RequestChange::Began(Box::new(start)))
        else {
            return Err(failure(sent, "only http and https addresses can be requested"));
        };
        let context = self.scope.context();
        context.history().own_requests.add(None, &hop, sent.url.len());
        let mut log = context.events();
        let position = log.next_position();
        log.keep_body(position, &hop);
        Ok(hop)
    }

    fn apply(&mut self, change: RequestChange) -> Option<NetworkEvent> {
        self.index.apply_change("own", change).pop()
    }
}

/// Stands in for the browser's store of bodies. Only the response that the test is given has its
/// body.
struct NoStoredBodies;

impl BodyStore for NoStoredBodies {
    fn request_body(&self, _: &str) -> Reply<Vec<u8>> {
        ready(Err(ProtocolError::NotData(
            "only the response that the request gave has it".to_owned(),
        )))
    }

    fn response_body(&self, id: &str) -> Reply<Vec<u8>> {
        self.request_body(id)
    }
}
