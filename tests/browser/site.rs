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

#[derive(Default)]
struct Content {
    files: HashMap<String, String>,
    requests: Vec<String>,
}

#[derive(Clone)]
pub struct Site {
    port: u16,
    content: Arc<Mutex<Content>>,
}

impl Site {
    /// Serves `files`, by their paths from the root. It stops with the test's runtime.
    pub async fn new(files: &[(&str, &str)]) -> Self {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let site = Self { port: listener.local_addr().unwrap().port(), content: Arc::default() };
        files.iter().for_each(|(path, text)| site.put(path, text));
        let app = axum::Router::new().fallback(respond).with_state(site.clone());
        tokio::spawn(async { axum::serve(listener, app).await });
        site
    }

    pub async fn of_folder(folder: &Path) -> Self {
        let site = Self::new(&[]).await;
        for file in std::fs::read_dir(folder).unwrap().map(std::result::Result::unwrap) {
            let text = std::fs::read_to_string(file.path()).unwrap();
            site.put(&format!("/{}", file.file_name().display()), &text);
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
        self.content.lock().unwrap().files.insert(path.to_owned(), text.to_owned());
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
    let response = Response::builder().header("cache-control", "no-store");
    let plain = |response: axum::http::response::Builder| {
        response.header("content-type", "text/plain; charset=utf-8")
    };
    let response = match uri.path() {
        "/api/delay" => {
            tokio::time::sleep(Duration::from_millis(text("ms").parse().unwrap_or(0))).await;
            plain(response).body(text("body").into())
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
        "/api/redirect" => response.status(302).header("location", text("to")).body(Body::empty()),
        "/api/status" => {
            let code: u16 = text("code").parse().unwrap();
            plain(response)
                .status(code)
                .body(if code == 204 { String::new() } else { format!("status {code}") }.into())
        }
        "/api/forbidden" => response.status(204).body(Body::empty()),
        path => file(&site, path, response),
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
    let Some(text) = files.get(path) else {
        return response.status(StatusCode::NOT_FOUND).body("not found".into());
    };
    let headers = files.get(&format!("{path}.headers.json")).map_or("{}", String::as_str);
    for (name, value) in serde_json::from_str::<HashMap<String, String>>(headers).unwrap() {
        response = if name == "status" {
            response.status(value.as_str())
        } else {
            response.header(name, value)
        };
    }
    let kind = match path.rsplit('.').next() {
        Some("js") => "text/javascript",
        Some("xml") => "application/xml",
        _ => "text/html; charset=utf-8",
    };
    response.header("content-type", kind).body(text.clone().into())
}
