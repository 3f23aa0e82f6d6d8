//! Creates and ends a session on a WebDriver server, such as Selenium Grid or chromedriver.
//!
//! The session only reserves a browser, which is then driven over the DevTools protocol (CDP). In
//! the error messages of this file, such as "it gave no session", "it" means the server.

use std::time::Duration;

use reqwest::header;
use serde_json::{Value, json};
use url::Url;

use super::address::without_secrets;
use super::http::{NO_ANSWER, append_path, client, fetch_json};
use crate::config::Settings;
#[cfg(unix)]
use crate::process::{ProcessCleanup, cleanup_shell};
use crate::protocol::cdp::browser::flags::{default_flags, with_user_flags};
use crate::redact::{Redactor, terminal};
use crate::web::merge_json;

/// How long to wait for a session: a little longer than Selenium Grid keeps a request in its queue.
const CREATE_TIMEOUT: Duration = Duration::from_secs(330);
/// How long all attempts to end a session may take together.
pub(super) const RELEASE_TIMEOUT: Duration = Duration::from_secs(15);
/// The pauses between the attempts to end a session.
const RELEASE_PAUSES: [Duration; 2] = [Duration::from_millis(250), Duration::from_secs(1)];
/// Selenium Grid refuses a POST or a DELETE of any other content type, even one without a body.
const JSON_TYPE: &str = "application/json; charset=utf-8";

/// An open session. `url` is its address on the server.
pub(super) struct WebDriverSession {
    url: Url,
    /// A shell that ends the session if this process exits before it has called `release`.
    #[cfg(unix)]
    cleanup: Option<ProcessCleanup>,
}

impl WebDriverSession {
    /// Asks `server` for a session. Returns it with the capabilities that the server reports for
    /// it.
    pub async fn create(server: &Url, settings: &Settings) -> Result<(Self, Value), String> {
        let request = client(server)?
            .post(append_path(server, &["session"]))
            .header(header::CONTENT_TYPE, JSON_TYPE)
            .body(new_session_body(settings).to_string());
        let (status, body) = fetch_json(request, CREATE_TIMEOUT).await?;
        let value = &body["value"];
        let Some(id) = value["sessionId"].as_str().filter(|_| status.is_success()) else {
            return Err(match value["message"].as_str() {
                Some(message) => format!(
                    "it gave no session: {}",
                    message.lines().take(4).collect::<Vec<_>>().join(" ")
                ),
                None => {
                    format!("it is neither a CDP nor a WebDriver endpoint (it answered {status})")
                }
            });
        };
        let url = append_path(server, &["session", id]);
        let session = Self {
            #[cfg(unix)]
            cleanup: start_cleanup(&url).ok(),
            url,
        };
        Ok((session, value["capabilities"].clone()))
    }

    /// Ends the session. Prints a notice if that fails, since other users of the server cannot get
    /// the session's browser while the session stays open.
    pub async fn release(self) {
        let deleted = tokio::time::timeout(RELEASE_TIMEOUT, delete_session(&self.url)).await;
        if let Err(cause) = deleted.unwrap_or_else(|_| Err(NO_ANSWER.to_owned())) {
            terminal::notice(
                &Redactor::default(),
                &format!(
                    "a session at {} was not released: {cause}. \
                 End it there, or it keeps its browser until it times out.",
                    without_secrets(&self.url)
                ),
            );
        }
        #[cfg(unix)]
        if let Some(mut cleanup) = self.cleanup {
            // On reading "done", the shell exits without sending a DELETE request of its own.
            cleanup.send_line("done");
        }
    }
}

/// Starts the shell that ends the session if this process cannot. The session's URL may hold a
/// password, so it is passed in the environment: other users can read a program's arguments.
#[cfg(unix)]
fn start_cleanup(session_url: &Url) -> std::io::Result<ProcessCleanup> {
    let mut shell = cleanup_shell(include_str!("release_session.sh"));
    shell.env("SESSION", session_url.as_str()).env("JSON_TYPE", JSON_TYPE);
    if crate::web::is_local(session_url) {
        shell.env("no_proxy", "*");
    }
    ProcessCleanup::start_shell(&mut shell)
}

/// Builds the body of WebDriver's "New Session" request: our default capabilities, overridden by
/// the `remote_capabilities` setting, with the browser's flags from all sources combined.
fn new_session_body(settings: &Settings) -> Value {
    let mut capabilities = json!({ "browserName": "chrome", "unhandledPromptBehavior": "ignore" });
    merge_json(&mut capabilities, &settings.remote_capabilities.clone().into());
    let options_key = if capabilities["browserName"] == "MicrosoftEdge" {
        "ms:edgeOptions"
    } else {
        "goog:chromeOptions"
    };
    let mut our_flags = default_flags(settings);
    // A WebDriver server waits for the browser's first window, so there has to be one.
    our_flags.retain(|flag| *flag != "--no-startup-window");
    let mut capability_flags = Vec::new();
    if let Some(args) = capabilities[options_key]["args"].as_array() {
        capability_flags.extend(args.iter().filter_map(Value::as_str));
    }
    let args = with_user_flags(&our_flags, settings, &capability_flags);
    merge_json(&mut capabilities, &json!({ options_key: { "args": args } }));
    json!({ "capabilities": { "alwaysMatch": capabilities } })
}

/// Sends the DELETE request for a session. Retries after a failure, since a busy Grid or a proxy in
/// front of it may refuse requests for a moment.
async fn delete_session(url: &Url) -> Result<(), String> {
    let client = client(url)?;
    let delete = async || {
        let request = client.delete(url.clone()).header(header::CONTENT_TYPE, JSON_TYPE);
        let (status, body) = fetch_json(request, RELEASE_TIMEOUT).await?;
        match body["value"]["error"].as_str() {
            None if status.is_success() => Ok(()),
            // The session has ended already.
            Some("invalid session id") => Ok(()),
            _ => Err(format!("it refused the DELETE, with status {}", status.as_u16())),
        }
    };
    for pause in RELEASE_PAUSES {
        if delete().await.is_ok() {
            return Ok(());
        }
        tokio::time::sleep(pause).await;
    }
    delete().await
}
