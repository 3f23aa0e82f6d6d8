//! A web server for one test. It serves files that the test gives it, and the `/api/` endpoints
//! that test pages (also those in `fixtures/`) call to get slow, failing or streamed responses.

use std::collections::HashMap;
use std::convert::Infallible;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::body::Body;
use axum::extract::{Query, State};
use axum::http::{StatusCode, Uri};
use axum::response::Response;
use futures_util::stream;
use mendwright::{Page, Result};
use tokio::sync::broadcast;

use super::streaming_endpoints;

#[derive(Default)]
struct Content {
    /// The content of each file, by its URL path.
    files: HashMap<String, Vec<u8>>,
    /// The path of each request that has arrived.
    requests: Vec<String>,
}

/// A handle to a running server. Clones share its files and its list of requests.
#[derive(Clone)]
pub struct Site {
    port: u16,
    content: Arc<Mutex<Content>>,
    /// Carries the messages that `/api/publish` sends to the listeners of `/api/events`.
    events: broadcast::Sender<String>,
}

impl Site {
    /// Starts a server for `files`, each a URL path and its content. The server stops with the
    /// test's runtime.
    pub async fn new(files: &[(&str, &str)]) -> Self {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let port = listener.local_addr().unwrap().port();
        let site = Self { port, content: Arc::default(), events: broadcast::Sender::new(64) };
        files.iter().for_each(|(path, text)| site.put(path, text));
        let app = axum::Router::new().fallback(respond).with_state(site.clone());
        tokio::spawn(async { axum::serve(listener, app).await });
        site
    }

    /// Starts a server for the files that are directly in `folder`.
    pub async fn of_folder(folder: &Path) -> Self {
        let site = Self::new(&[]).await;
        for file in std::fs::read_dir(folder).unwrap().map(std::result::Result::unwrap) {
            let path = format!("/{}", file.file_name().display());
            let bytes = std::fs::read(file.path());
            site.content.lock().unwrap().files.insert(path, bytes.unwrap());
        }
        site
    }

    /// Starts a server with `html` at `/`, and opens that URL in `page`.
    pub async fn show(page: &Page, html: &str) -> Result<Self> {
        let site = Self::new(&[("/", &format!("<!doctype html>{html}"))]).await;
        page.goto(site.url("/")).await?;
        Ok(site)
    }

    /// Opens a page whose script `start` starts the worker `/worker.js`, and waits until that
    /// worker has logged the error "No cache".
    pub async fn show_with_logging_worker(page: &Page, start: &str) -> Result<Self> {
        let worker = "console.error('No cache'); new BroadcastChannel('c').postMessage(0)";
        let html = format!(
            "<script>new BroadcastChannel('c').onmessage = () => document.title = 'Ran'; {start}</script>"
        );
        let site = Self::new(&[("/", &html), ("/worker.js", worker)]).await;
        page.goto(site.url("/")).await?;
        mendwright::expect(page).to_have_title("Ran").await?;
        Ok(site)
    }

    /// Adds or replaces the file at `path`.
    pub fn put(&self, path: &str, text: &str) {
        self.content.lock().unwrap().files.insert(path.to_owned(), text.into());
    }

    pub fn url(&self, path: &str) -> String {
        format!("http://127.0.0.1:{}{path}", self.port)
    }

    pub fn port(&self) -> u16 {
        self.port
    }

    /// Returns a URL of this server under another host name, which the browser treats as
    /// cross-site.
    pub fn foreign_url(&self, path: &str) -> String {
        format!("http://localhost:{}{path}", self.port)
    }

    /// Returns how many requests for `path` have arrived.
    pub fn requests_for(&self, path: &str) -> usize {
        self.content.lock().unwrap().requests.iter().filter(|requested| *requested == path).count()
    }
}

async fn respond(
    State(site): State<Site>,
    uri: Uri,
    Query(query): Query<HashMap<String, String>>,
    request: axum::extract::Request,
) -> Response {
    site.content.lock().unwrap().requests.push(uri.path().to_owned());
    let text = |name: &str| query.get(name).cloned().unwrap_or_default();
    let time = |name: &str| Duration::from_millis(text(name).parse().unwrap_or(0));
    let response = Response::builder().header("cache-control", "no-store");
    let plain = |response: axum::http::response::Builder| {
        response.header("content-type", "text/plain; charset=utf-8")
    };
    let response = match uri.path() {
        // Responds with the status `code` and the text `body` after `ms` milliseconds.
        "/api/delay" => {
            tokio::time::sleep(time("ms")).await;
            plain(response).status(text("code").parse().unwrap_or(200)).body(text("body").into())
        }
        // Responds with the request's method, the header that `header` names (or `-`), and the
        // body.
        "/api/echo" => {
            let (head, body) = request.into_parts();
            let body = axum::body::to_bytes(body, usize::MAX).await.unwrap();
            let header = head.headers.get(text("header")).map_or("-", |it| it.to_str().unwrap());
            let echo = format!("{} {header} {}", head.method, String::from_utf8_lossy(&body));
            plain(response).body(echo.trim().to_owned().into())
        }
        // Needs HTTP Basic authentication as `ada` with the password `hunter2`.
        "/api/private" => match request.headers().get("authorization") {
            Some(given) if given == "Basic YWRhOmh1bnRlcjI=" => {
                plain(response).body("welcome".into())
            }
            _ => {
                plain(response).status(401).header("www-authenticate", "Basic").body("who?".into())
            }
        },
        "/api/hang" => std::future::pending().await,
        // An endless stream of server-sent events that count from 1.
        "/api/sse" => {
            let ticks = stream::unfold(1, |count| async move {
                tokio::time::sleep(Duration::from_millis(if count == 1 { 0 } else { 250 })).await;
                Some((Ok::<_, Infallible>(format!("data: {count}\n\n")), count + 1))
            });
            response.header("content-type", "text/event-stream").body(Body::from_stream(ticks))
        }
        "/api/stream" => streaming_endpoints::timed_parts(&uri, response),
        "/api/events" => streaming_endpoints::published_events(&site.events, response),
        "/api/publish" => {
            streaming_endpoints::publish_later(&site.events, time("ms"), text("body"));
            response.status(text("code").parse().unwrap_or(202)).body(Body::empty())
        }
        "/api/socket" => streaming_endpoints::socket(request, time("tick"), response),
        "/api/redirect" => response.status(302).header("location", text("to")).body(Body::empty()),
        "/api/status" => {
            let code: u16 = text("code").parse().unwrap();
            plain(response)
                .status(code)
                .body(if code == 204 { String::new() } else { format!("status {code}") }.into())
        }
        // One URL for all of an app's operations. A request whose body contains "forbidden" also
        // counts as a request for `/api/forbidden`.
        "/api/command" => {
            let body = axum::body::to_bytes(request.into_body(), usize::MAX).await.unwrap();
            if String::from_utf8_lossy(&body).contains("forbidden") {
                site.content.lock().unwrap().requests.push("/api/forbidden".to_owned());
            }
            plain(response).body("done".into())
        }
        // Controls that a test must not use call this, and the test asserts that nothing did.
        "/api/forbidden" => response.status(204).body(Body::empty()),
        // Any other path is a file. `?slow=MS` delays the response.
        path => {
            if query.contains_key("slow") {
                tokio::time::sleep(time("slow")).await;
            }
            file(&site, path, response)
        }
    };
    response.unwrap()
}

/// Responds with the file at `path`. If there is also a file `PATH.headers.json`, its entries
/// become response headers, except for `status`, which sets the status.
fn file(
    site: &Site,
    path: &str,
    mut response: axum::http::response::Builder,
) -> axum::http::Result<Response> {
    let files = &site.content.lock().unwrap().files;
    let Some(bytes) = files.get(path) else {
        return response.status(StatusCode::NOT_FOUND).body("not found".into());
    };
    let headers = files.get(&format!("{path}.headers.json")).map_or(&b"{}"[..], Vec::as_slice);
    for (name, value) in serde_json::from_slice::<HashMap<String, String>>(headers).unwrap() {
        response = if name == "status" {
            response.status(value.as_str())
        } else {
            response.header(name, value)
        };
    }
    let kind = match path.rsplit('.').next() {
        Some("js") => "text/javascript",
        Some("css") => "text/css",
        Some("wasm") => "application/wasm",
        Some("xml") => "application/xml",
        _ => "text/html; charset=utf-8",
    };
    response.header("content-type", kind).body(bytes.clone().into())
}

/// Returns a port of this machine at which nothing listens, for as long as the socket is kept.
pub fn closed_port() -> (u16, tokio::net::TcpSocket) {
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    (socket.local_addr().unwrap().port(), socket)
}
