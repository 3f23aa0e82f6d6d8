//! Client certificates. No protocol can give a browser one. So the requests to a server that wants
//! a certificate are paused, and the test's process sends them in the browser's place.

use std::sync::Arc;

use reqwest::Client;
use url::Url;

use super::connection::{self, ClientSetup};
use crate::config::is_host_listed;
use crate::driver::{
    AbortReason, Attempt, BrowserContext, Obstacle, PausedRequest, RouteRule, Scope, UrlMatcher,
};

/// The headers of a browser's request that the client sets by itself, or that ask for something
/// that it cannot do.
const DROPPED_HEADERS: [&str; 4] = ["accept-encoding", "connection", "content-length", "host"];

/// Fails if `origin` cannot be given a certificate. The browser enforces `allowed_hosts` only for
/// the requests that it sends itself, so that setting is checked here.
pub(crate) fn check_certificate_origin(
    origin: &Url,
    allowed_hosts: Option<&[String]>,
) -> Result<(), String> {
    if origin.scheme() != "https" {
        return Err(format!("a client certificate needs an https origin, and {origin} is none"));
    }
    if allowed_hosts.is_some_and(|hosts| !is_host_listed(hosts, origin.as_str())) {
        return Err(format!("{origin} is not on a host that `allowed_hosts` lists"));
    }
    Ok(())
}

/// Has the context's pages, and the test's own requests, present a certificate to `origin`. The
/// certificate and its key are the contents of PEM files.
pub(crate) async fn add_client_certificate(
    context: &Arc<BrowserContext>,
    origin: &Url,
    certificate: &[u8],
    key: &[u8],
) -> Attempt<()> {
    let setup = ClientSetup::new(origin, &context.settings().profile).map_err(Obstacle::mistake)?;
    let client = client_with_certificate(&setup, certificate, key).map_err(Obstacle::mistake)?;
    let origin = origin.origin().ascii_serialization();
    context.overrides().clients_by_origin.insert(origin.clone(), client.clone());
    let (runtime, record) = (context.runtime().clone(), Arc::clone(context.record()));
    // The context owns the route, so the route must not keep the context alive.
    let owner = Arc::downgrade(context);
    let handler = Box::new(move |request: PausedRequest| {
        if owner.upgrade().is_none_or(|context| context.overrides().network.is_offline) {
            return drop(request.abort(AbortReason::Failed));
        }
        let (client, record) = (client.clone(), Arc::clone(&record));
        runtime.spawn(async move {
            let url = request.sent.url.clone();
            if let Err(cause) = send_for_browser(&client, request).await {
                record.faults.add(format!(
                    "{url} could not be requested with its client certificate: {cause}"
                ));
            }
        });
    });
    let regex = regex::Regex::new(&format!("^{}/", regex::escape(&origin)));
    let pattern =
        UrlMatcher { regex: regex.expect("an escaped text is a valid pattern"), predicate: None };
    let route = RouteRule {
        identity: origin,
        pattern,
        label: None,
        uses_left: u64::MAX.into(),
        replaces_network: true,
        handler,
    };
    Scope::Context(Arc::clone(context)).add_route(Arc::new(route)).await
}

async fn send_for_browser(client: &Client, request: PausedRequest) -> Result<(), String> {
    let mut sent = request.sent.clone();
    sent.headers.retain(|(name, _)| !DROPPED_HEADERS.contains(&name.as_str()));
    let outcome = match sent.lacks_body {
        true => Err("the browser does not hand over the files in its body".to_owned()),
        false => connection::exchange(client, &sent).await,
    };
    let (head, body) = outcome.inspect_err(|_| drop(request.fail()))?;
    request.fulfill(head.status, head.headers, &body).await
}

#[cfg(any(feature = "rustls", feature = "native-tls"))]
fn client_with_certificate(
    setup: &ClientSetup,
    certificate: &[u8],
    key: &[u8],
) -> Result<Client, String> {
    #[cfg(feature = "rustls")]
    let (builder, identity) = (
        setup.builder()?.tls_backend_rustls(),
        reqwest::Identity::from_pem(&[certificate, key].join(&b'\n')),
    );
    #[cfg(not(feature = "rustls"))]
    let (builder, identity) = (
        setup.builder()?.tls_backend_native(),
        reqwest::Identity::from_pkcs8_pem(certificate, key),
    );
    identity.and_then(|identity| builder.identity(identity).build()).map_err(|error| {
        format!(
            "the certificate or its key cannot be used ({}); both must be PEM files, and the key \
             must be in PKCS #8 without a passphrase",
            crate::web::root_cause(error)
        )
    })
}

#[cfg(not(any(feature = "rustls", feature = "native-tls")))]
fn client_with_certificate(_: &ClientSetup, _: &[u8], _: &[u8]) -> Result<Client, String> {
    Err(format!("a client certificate {}", connection::NEEDS_TLS))
}
