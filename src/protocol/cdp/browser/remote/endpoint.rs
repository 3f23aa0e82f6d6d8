//! From the address in `remote` to that of a CDP socket.

use std::time::Duration;

use reqwest::{Client, RequestBuilder, StatusCode, header};
use serde_json::{Value, json};
use url::Url;

use super::address::{socket_of_session, socket_through};
use crate::config::Settings;
use crate::protocol::cdp::browser::flags::{FLAGS, HEADLESS_FLAGS};
use crate::web::{client_for, is_local, merge, root_cause};

/// A little more than the time for which Selenium Grid queues a request.
const QUEUE_TIME: Duration = Duration::from_secs(330);
pub(super) const RELEASE_TIME: Duration = Duration::from_secs(15);
/// The pauses between the tries to release a session.
const RELEASE_PAUSES: [Duration; 2] = [Duration::from_millis(250), Duration::from_secs(1)];
/// Selenium Grid refuses a POST or a DELETE of any other type, even one without a body.
const JSON_TYPE: &str = "application/json; charset=utf-8";
const NO_ANSWER: &str = "it did not answer in time";

pub(super) struct Endpoint {
    pub socket: Url,
    /// Chromium answers only to `localhost` and to numbers, not to a container's name.
    pub poses_as_local: bool,
    session: Option<Session>,
}

struct Session {
    url: Url,
    #[cfg(unix)]
    janitor: Option<crate::process::Janitor>,
}

pub(super) fn client(url: &Url) -> Result<Client, String> {
    if matches!(url.scheme(), "https" | "wss")
        && !cfg!(any(feature = "rustls", feature = "native-tls"))
    {
        return Err("TLS needs Mendwright's `rustls` or `native-tls` feature".to_owned());
    }
    client_for(url).http1_only().build().map_err(causes)
}

pub(super) fn causes(error: reqwest::Error) -> String {
    if error.is_timeout() {
        return NO_ANSWER.to_owned();
    }
    root_cause(error)
}

fn below(base: &Url, path: &[&str]) -> Url {
    let mut url = base.clone();
    if let Ok(mut segments) = url.path_segments_mut() {
        segments.pop_if_empty().extend(path);
    }
    url
}

/// A body that is no JSON is given as a string.
async fn ask(request: RequestBuilder, time: Duration) -> Result<(StatusCode, Value), String> {
    let answer = request.timeout(time).send().await.map_err(causes)?;
    let (status, text) = (answer.status(), answer.text().await.map_err(causes)?);
    Ok((status, serde_json::from_str(&text).unwrap_or(Value::String(text))))
}

pub(super) async fn find(url: &Url, settings: &Settings) -> Result<Endpoint, String> {
    if url.scheme().starts_with("ws") {
        return Ok(Endpoint { socket: url.clone(), poses_as_local: false, session: None });
    }
    match debugger_at(url, settings.navigation_timeout).await? {
        Some(endpoint) => Ok(endpoint),
        None => new_session(url, settings).await,
    }
}

async fn debugger_at(url: &Url, time: Duration) -> Result<Option<Endpoint>, String> {
    let client = client(url)?;
    let request = || client.get(below(url, &["json", "version"]));
    let (_, mut version) = ask(request(), time).await?;
    let poses_as_local = version.as_str().is_some_and(|text| text.starts_with("Host header"));
    if poses_as_local {
        version = ask(request().header(header::HOST, "localhost"), time).await?.1;
    }
    let Some(named) = version["webSocketDebuggerUrl"].as_str().and_then(|it| Url::parse(it).ok())
    else {
        return Ok(None);
    };
    Ok(Some(Endpoint { socket: socket_through(url, &named), poses_as_local, session: None }))
}

fn capabilities(settings: &Settings) -> Value {
    let mut wanted = json!({ "browserName": "chrome", "unhandledPromptBehavior": "ignore" });
    merge(&mut wanted, &settings.remote_capabilities.clone().into());
    let options = if wanted["browserName"] == "MicrosoftEdge" {
        "ms:edgeOptions"
    } else {
        "goog:chromeOptions"
    };
    let ours = FLAGS.iter().chain(if settings.headful { &[] } else { HEADLESS_FLAGS });
    // A driver waits for the first window.
    let ours = ours.copied().filter(|flag| *flag != "--no-startup-window");
    let theirs = wanted[options]["args"].as_array().into_iter().flatten();
    let theirs = Vec::from_iter(theirs.filter_map(Value::as_str));
    let args = crate::protocol::cdp::browser::flags::with_users_switches(ours, settings, &theirs);
    merge(&mut wanted, &json!({ options: { "args": args } }));
    json!({ "capabilities": { "alwaysMatch": wanted } })
}

async fn new_session(hub: &Url, settings: &Settings) -> Result<Endpoint, String> {
    let request =
        client(hub)?.post(below(hub, &["session"])).header(header::CONTENT_TYPE, JSON_TYPE);
    let (status, answer) =
        ask(request.body(capabilities(settings).to_string()), QUEUE_TIME).await?;
    let Some(id) = answer["value"]["sessionId"].as_str().filter(|_| status.is_success()) else {
        return Err(match answer["value"]["message"].as_str() {
            Some(message) => format!(
                "it gave no session: {}",
                message.lines().take(4).collect::<Vec<_>>().join(" ")
            ),
            None => format!("it is neither a CDP nor a WebDriver endpoint (it answered {status})"),
        });
    };
    let session = Session::new(below(hub, &["session", id]));
    match socket_of(hub, &answer["value"]["capabilities"], settings.navigation_timeout).await {
        Ok(endpoint) => Ok(Endpoint { session: Some(session), ..endpoint }),
        Err(cause) => {
            session.release().await;
            Err(cause)
        }
    }
}

async fn socket_of(hub: &Url, granted: &Value, time: Duration) -> Result<Endpoint, String> {
    if let Some(cdp) = granted["se:cdp"].as_str().and_then(|it| Url::parse(it).ok()) {
        let socket = socket_of_session(hub, &cdp);
        return Ok(Endpoint { socket, poses_as_local: false, session: None });
    }
    let address = ["goog:chromeOptions", "ms:edgeOptions"]
        .iter()
        .find_map(|it| granted[it]["debuggerAddress"].as_str());
    let lacks_cdp = || "its session offers no CDP, which takes Chrome or Edge".to_owned();
    let mut debugger =
        address.and_then(|it| Url::parse(&format!("http://{it}")).ok()).ok_or_else(lacks_cdp)?;
    if is_local(&debugger) {
        let _ = debugger.set_host(hub.host_str());
    }
    let unreachable = |cause| format!("its browser's debugging port cannot be reached: {cause}");
    debugger_at(&debugger, time).await.map_err(unreachable)?.ok_or_else(lacks_cdp)
}

impl Endpoint {
    pub async fn release(self) {
        if let Some(session) = self.session {
            session.release().await;
        }
    }
}

impl Session {
    fn new(url: Url) -> Self {
        /// The address may hold a password, so it is in no program's arguments.
        #[cfg(unix)]
        const SCRIPT: &str = r#"
            read -r word
            [ "$word" = done ] ||
                printf 'url = "%s"\n' "$SESSION" |
                curl -s -g -m 15 --retry 2 --retry-max-time 15 -X DELETE -H "Content-Type: $JSON_TYPE" -K -
        "#;
        #[cfg(unix)]
        let janitor = {
            let mut shell = crate::process::Janitor::shell(SCRIPT);
            shell.env("SESSION", url.as_str()).env("JSON_TYPE", JSON_TYPE);
            shell.envs(is_local(&url).then_some(("no_proxy", "*")));
            crate::process::Janitor::of(&mut shell).ok()
        };
        Self {
            url,
            #[cfg(unix)]
            janitor,
        }
    }

    /// Tells the user if the session could not be ended, since it then keeps a place on the Grid.
    async fn release(self) {
        let deleted = tokio::time::timeout(RELEASE_TIME, delete_session(&self.url)).await;
        if let Err(cause) = deleted.unwrap_or_else(|_| Err(NO_ANSWER.to_owned())) {
            crate::redact::terminal::notice(&format!(
                "a session at {} was not released: {cause}. \
                 End it there, or it keeps its browser until it times out.",
                super::shown(&self.url)
            ));
        }
        #[cfg(unix)]
        if let Some(mut janitor) = self.janitor {
            janitor.tell("done");
        }
    }
}

/// Asks again after a refusal, since a busy Grid or a proxy before it may refuse for a moment.
async fn delete_session(url: &Url) -> Result<(), String> {
    let client = client(url)?;
    let delete = async || {
        let request = client.delete(url.clone()).header(header::CONTENT_TYPE, JSON_TYPE);
        let (status, answer) = ask(request, RELEASE_TIME).await?;
        match answer["value"]["error"].as_str() {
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
