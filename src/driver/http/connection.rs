//! Sends one request over a connection of its own, and follows no redirect.

use std::sync::Mutex;

use reqwest::{Client, ClientBuilder};
use url::Url;

use crate::config::{ContextSettings, Proxy, is_host_listed};
use crate::protocol::{Headers, RequestData, ResponseHead};
use crate::sync::lock;
use crate::web;

/// The largest response body that is read, in bytes.
const LARGEST_BODY: usize = 256 << 20;

pub(super) const NEEDS_TLS: &str =
    "needs Mendwright's `rustls` or `native-tls` feature; add one in Cargo.toml";

/// Returns the proxy of the settings, unless `proxy_bypass` lists the host of `url`.
pub(super) fn proxy_for<'a>(url: &Url, profile: &'a ContextSettings) -> Option<&'a Proxy> {
    profile.proxy.as_ref().filter(|_| !is_host_listed(&profile.proxy_bypass, url.as_str()))
}

/// What a client's set-up depends on.
#[derive(PartialEq)]
pub(super) struct ClientSetup {
    /// The scheme, host and port of the server.
    origin: Url,
    proxy: Option<Proxy>,
    /// Whether the environment may name a proxy, which is so if the settings name none.
    may_use_system_proxy: bool,
    accepts_any_certificate: bool,
}

impl ClientSetup {
    pub fn new(url: &Url, profile: &ContextSettings) -> Result<Self, String> {
        if url.scheme() == "https" && !cfg!(any(feature = "rustls", feature = "native-tls")) {
            return Err(format!("an https address {NEEDS_TLS}"));
        }
        Ok(Self {
            origin: Url::parse(&url.origin().ascii_serialization())
                .map_err(|_| "only http and https addresses can be requested".to_owned())?,
            proxy: proxy_for(url, profile).cloned(),
            may_use_system_proxy: profile.proxy.is_none(),
            accepts_any_certificate: profile.ignore_https_errors,
        })
    }

    pub fn builder(&self) -> Result<ClientBuilder, String> {
        // No connection is kept for later. A server may close an idle one just as a request is sent
        // on it, and a connection cannot outlive the runtime of its test.
        let mut builder = web::client_builder_for(&self.origin).pool_max_idle_per_host(0);
        // Browsers take every subdomain of `localhost` for this machine, which the system may not.
        if let Some(host) = self.origin.domain().filter(|host| host.ends_with(".localhost")) {
            builder = builder.no_proxy().resolve(host, ([127, 0, 0, 1], 0).into());
        }
        #[cfg(any(feature = "rustls", feature = "native-tls"))]
        {
            builder = builder.tls_danger_accept_invalid_certs(self.accepts_any_certificate);
        }
        if !self.may_use_system_proxy {
            builder = builder.no_proxy();
        }
        let Some(proxy) = &self.proxy else { return Ok(builder) };
        // With `socks5h`, the proxy looks up the host's name, as it does for the browser.
        let address = proxy.url().replace("socks5:", "socks5h:");
        let mut through = reqwest::Proxy::all(address).map_err(web::root_cause)?;
        if let Some((user, password)) = &proxy.credentials {
            through = through.basic_auth(user, password);
        }
        Ok(builder.proxy(through))
    }

    /// Returns the process's client with this set-up. Making one may read all of the system's
    /// certificates, so the latest clients are kept.
    pub fn shared_client(self) -> Result<Client, String> {
        const CLIENTS_KEPT: usize = 32;
        static CLIENTS: Mutex<Vec<(ClientSetup, Client)>> = Mutex::new(Vec::new());
        if let Some((_, client)) = lock(&CLIENTS).iter().find(|(setup, _)| *setup == self) {
            return Ok(client.clone());
        }
        let builder = self.builder()?;
        // A client for an http server needs none of those certificates.
        #[cfg(any(feature = "rustls", feature = "native-tls"))]
        let builder =
            if self.origin.scheme() == "http" { builder.tls_certs_only([]) } else { builder };
        let client = builder.build().map_err(web::root_cause)?;
        let clients = &mut *lock(&CLIENTS);
        clients.drain(..clients.len().saturating_sub(CLIENTS_KEPT));
        clients.push((self, client.clone()));
        Ok(client)
    }
}

/// Sends `request`, and reads the whole response. The error is the cause of the failure.
pub(super) async fn exchange(
    client: &Client,
    request: &RequestData,
) -> Result<(ResponseHead, Vec<u8>), String> {
    let method = request.method.parse().map_err(|_| "the method is not valid".to_owned())?;
    let mut builder = client.request(method, &request.url);
    for (name, value) in &request.headers {
        builder = builder.header(name, value.as_bytes());
    }
    if let Some(body) = &request.body {
        builder = builder.body(body.to_vec());
    } else if matches!(request.method.as_str(), "POST" | "PUT" | "PATCH")
        && request.header("content-length").is_none()
    {
        builder = builder.header("content-length", "0");
    }
    let mut response = builder.send().await.map_err(web::root_cause)?;
    let mut headers = Headers::new();
    for (name, value) in response.headers() {
        headers.push((name.to_string(), String::from_utf8_lossy(value.as_bytes()).into_owned()));
    }
    let head = ResponseHead {
        status: response.status().as_u16(),
        status_text: response.status().canonical_reason().unwrap_or_default().to_owned(),
        has_wire_headers: false,
        headers,
    };
    let mut body = Vec::new();
    while let Some(piece) = response.chunk().await.map_err(web::root_cause)? {
        if body.len() + piece.len() > LARGEST_BODY {
            return Err(format!("the response is over the limit of {} MiB", LARGEST_BODY >> 20));
        }
        body.extend_from_slice(&piece);
    }
    Ok((head, body))
}
