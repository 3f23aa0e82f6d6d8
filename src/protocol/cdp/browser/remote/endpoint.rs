//! Works out the address of a remote browser's DevTools (CDP) WebSocket from the `remote` setting.
//!
//! The setting may hold the WebSocket's own address, that of a browser's debugging port, or that of
//! a WebDriver server such as Selenium Grid. Each error here is a phrase for a longer message, such
//! as "its session offers no CDP", in which "it" is the server that the setting names.

use std::time::Duration;

use reqwest::header;
use serde_json::Value;
use url::Url;

use super::address::{socket_of_session, socket_through};
use super::http::{append_path, client, fetch_json};
use super::webdriver::WebDriverSession;
use crate::config::Settings;
use crate::web::is_local;

/// Where and how to open the WebSocket to a remote browser.
pub(super) struct Endpoint {
    pub socket: Url,
    /// Whether requests must say `Host: localhost`. Chromium's debugging port accepts only that or
    /// an IP address as the host, and so refuses the name of a container.
    pub needs_localhost_header: bool,
    /// The WebDriver session that owns the browser, if we created one.
    session: Option<WebDriverSession>,
}

impl Endpoint {
    fn at(socket: Url) -> Self {
        Self { socket, needs_localhost_header: false, session: None }
    }

    /// Ends the WebDriver session, if there is one.
    pub async fn release(self) {
        if let Some(session) = self.session {
            session.release().await;
        }
    }
}

/// Finds the endpoint behind `url`. If `url` is a WebDriver server, this creates a session there,
/// which the caller must end with [`Endpoint::release`].
pub(super) async fn find(url: &Url, settings: &Settings) -> Result<Endpoint, String> {
    if url.scheme().starts_with("ws") {
        return Ok(Endpoint::at(url.clone()));
    }
    let timeout = settings.navigation_timeout;
    if let Some(endpoint) = from_debugging_port(url, timeout).await? {
        return Ok(endpoint);
    }
    let (session, capabilities) = WebDriverSession::create(url, settings).await?;
    match from_capabilities(url, &capabilities, timeout).await {
        Ok(endpoint) => Ok(Endpoint { session: Some(session), ..endpoint }),
        Err(cause) => {
            session.release().await;
            Err(cause)
        }
    }
}

/// Asks a browser's debugging port for the address of its WebSocket. Returns `None` if the server
/// at `url` answers, but is not a debugging port.
async fn from_debugging_port(url: &Url, timeout: Duration) -> Result<Option<Endpoint>, String> {
    let client = client(url)?;
    let request = || client.get(append_path(url, &["json", "version"]));
    let (_, mut body) = fetch_json(request(), timeout).await?;
    // If Chromium refuses the host name in the request, its answer is a plain text that starts with
    // "Host header".
    let needs_localhost_header = body.as_str().is_some_and(|text| text.starts_with("Host header"));
    if needs_localhost_header {
        (_, body) = fetch_json(request().header(header::HOST, "localhost"), timeout).await?;
    }
    let Some(reported) = parse_url(&body["webSocketDebuggerUrl"]) else { return Ok(None) };
    Ok(Some(Endpoint { needs_localhost_header, ..Endpoint::at(socket_through(url, &reported)) }))
}

/// Finds the endpoint in the capabilities of a new WebDriver session. Selenium Grid names a
/// WebSocket there, and a plain chromedriver names the browser's debugging port.
async fn from_capabilities(
    server: &Url,
    capabilities: &Value,
    timeout: Duration,
) -> Result<Endpoint, String> {
    if let Some(cdp) = parse_url(&capabilities["se:cdp"]) {
        return Ok(Endpoint::at(socket_of_session(server, &cdp)));
    }
    let address = ["goog:chromeOptions", "ms:edgeOptions"]
        .iter()
        .find_map(|options| capabilities[options]["debuggerAddress"].as_str());
    let lacks_cdp = || "its session offers no CDP, which takes Chrome or Edge".to_owned();
    let port_url = address.and_then(|address| Url::parse(&format!("http://{address}")).ok());
    let mut port_url = port_url.ok_or_else(lacks_cdp)?;
    // The WebDriver server reports the address as seen from its own machine. So a local host, such
    // as `localhost`, is replaced with the server's host.
    if is_local(&port_url) {
        let _ = port_url.set_host(server.host_str());
    }
    let unreachable = |cause| format!("its browser's debugging port cannot be reached: {cause}");
    from_debugging_port(&port_url, timeout).await.map_err(unreachable)?.ok_or_else(lacks_cdp)
}

fn parse_url(value: &Value) -> Option<Url> {
    Url::parse(value.as_str()?).ok()
}
