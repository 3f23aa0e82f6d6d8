//! A web server for one test, with the endpoints that the pages in `fixtures/` use.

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
    files: HashMap<String, Vec<u8>>,
    requests: Vec<String>,
}

#[derive(Clone)]
pub struct Site {
    port: u16,
    content: Arc<Mutex<Content>>,
    /// What `/api/publish` sends to the listeners of `/api/events`.
    events: broadcast::Sender<String>,
}

impl Site {
    /// Serves `files`, by their paths from the root. It stops with the test's runtime.
    pub async fn new(files: &[(&str, &str)]) -> Self {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let port = listener.local_addr().unwrap().port();
        let site = Self { port, content: Arc::default(), events: broadcast::Sender::new(64) };
        files.iter().for_each(|(path, text)| site.put(path, text));
        let app = axum::Router::new().fallback(respond).with_state(site.clone());
        tokio::spawn(async { axum::serve(listener, app).await });
        site
    }

    pub async fn of_folder(folder: &Path) -> Self {
        let site = Self::new(&[]).await;
        for file in std::fs::read_dir(folder).unwrap().map(std::result::Result::unwrap) {
            let (path, bytes) =
                (format!("/{}", file.file_name().display()), std::fs::read(file.path()));
            site.content.lock().unwrap().files.insert(path, bytes.unwrap());
        }
        site
    }

    /// Serves `html` at the root, and opens it.
    pub async fn show(page: &Page, html: &str) -> Result<Self> {
        let site = Self::new(&[("/", &format!("<!doctype html>{html}"))]).await;
        page.goto(site.url("/")).await?;
        Ok(site)
    }

    pub fn put(&self, path: &str, text: &str) {
        self.content.lock().unwrap().files.insert(path.to_owned(), text.into());
    }

    pub fn url(&self, path: &str) -> String {
        format!("http://127.0.0.1:{}{path}", self.port)
    }

    pub fn port(&self) -> u16 {
        self.port
    }

    /// The same server as another site.
    pub fn foreign_url(&self, path: &str) -> String {
        format!("http://localhost:{}{path}", self.port)
    }

    pub fn requests_for(&self, path: &str) -> usize {
        self.content.lock().unwrap().requests.iter().filter(|asked| *asked == path).count()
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
        "/api/delay" => {
            tokio::time::sleep(time("ms")).await;
            plain(response).status(text("code").parse().unwrap_or(200)).body(text("body").into())
        }
        // The method, the body, and the header that `header` names.
        "/api/echo" => {
            let (head, body) = request.into_parts();
            let body = axum::body::to_bytes(body, usize::MAX).await.unwrap();
            let header = head.headers.get(text("header")).map_or("-", |it| it.to_str().unwrap());
            let echo = format!("{} {header} {}", head.method, String::from_utf8_lossy(&body));
            plain(response).body(echo.trim().to_owned().into())
        }
        // For ada:hunter2.
        "/api/private" => match request.headers().get("authorization") {
            Some(given) if given == "Basic YWRhOmh1bnRlcjI=" => {
                plain(response).body("welcome".into())
            }
            _ => {
                plain(response).status(401).header("www-authenticate", "Basic").body("who?".into())
            }
        },
        "/api/hang" => std::future::pending().await,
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
        // One address for every operation. A body with "forbidden" counts as a request for that.
        "/api/command" => {
            let body = axum::body::to_bytes(request.into_body(), usize::MAX).await.unwrap();
            if String::from_utf8_lossy(&body).contains("forbidden") {
                site.content.lock().unwrap().requests.push("/api/forbidden".to_owned());
            }
            plain(response).body("done".into())
        }
        "/api/forbidden" => response.status(204).body(Body::empty()),
        path => {
            if query.contains_key("slow") {
                tokio::time::sleep(time("slow")).await;
            }
            file(&site, path, response)
        }
    };
    response.unwrap()
}

/// `x.html.headers.json` holds more headers for `x.html`, and its status under `status`.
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
