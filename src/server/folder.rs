//! A small HTTP server for the static files in a folder. The public `serve_folder` uses it, for
//! apps that need no server of their own.

use std::convert::Infallible;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use futures_util::future::BoxFuture;
use http::{Method, Request, Response, StatusCode, header};
use http_body_util::Full;
use hyper::body::Bytes;
use hyper_util::rt::TokioIo;
use tokio::net::TcpListener;

use crate::naming::media_type;

/// The settings of a static file server.
pub(crate) struct FolderServer {
    pub root: PathBuf,
    /// The file to serve for a page that does not exist, such as the `index.html` of a single-page
    /// app.
    pub fallback: Option<PathBuf>,
}

impl FolderServer {
    /// Answers requests on `listener`. Returns only if accepting a connection fails.
    pub async fn serve(self, listener: TcpListener) -> std::io::Result<()> {
        let folder = Arc::new(self);
        loop {
            let stream = match listener.accept().await {
                Err(error) if error.kind() == std::io::ErrorKind::ConnectionAborted => continue,
                accepted => accepted?.0,
            };
            let folder = Arc::clone(&folder);
            let service = hyper::service::service_fn(move |request| {
                std::future::ready(Ok::<_, Infallible>(
                    folder.respond(&request).unwrap_or_default(),
                ))
            });
            let connection = hyper::server::conn::http1::Builder::new()
                .serve_connection(TokioIo::new(stream), service);
            let task: BoxFuture<'static, ()> = Box::pin(async move { drop(connection.await) });
            tokio::spawn(task);
        }
    }

    fn respond<B>(&self, request: &Request<B>) -> http::Result<Response<Full<Bytes>>> {
        let response = Response::builder().header(header::CACHE_CONTROL, "no-cache");
        let error_response =
            |status: StatusCode| Response::builder().status(status).body(status.to_string().into());
        if ![Method::GET, Method::HEAD].contains(request.method()) {
            return error_response(StatusCode::METHOD_NOT_ALLOWED);
        }
        let url_path = request.uri().path();
        let Some(mut path) = self.file_path(url_path) else {
            return error_response(StatusCode::NOT_FOUND);
        };
        if path.is_dir() && !url_path.ends_with('/') {
            // Redirect to add the slash. Without it, the relative links in the folder's index page
            // would resolve against the parent folder.
            let query = request.uri().query().map(|query| format!("?{query}")).unwrap_or_default();
            let location = format!("/{}/{query}", url_path.trim_start_matches('/'));
            return response
                .status(StatusCode::FOUND)
                .header(header::LOCATION, location)
                .body(Full::default());
        }
        if path.is_dir() {
            path.push("index.html");
        }
        // Only a request for a page gets the fallback. A missing script or API must stay a 404.
        let wants_page = request
            .headers()
            .get(header::ACCEPT)
            .is_some_and(|accept| accept.as_bytes().starts_with(b"text/html"));
        let path =
            self.fallback.as_ref().filter(|_| wants_page && !path.is_file()).unwrap_or(&path);
        match path.is_file().then(|| std::fs::read(path)) {
            Some(Ok(bytes)) => {
                response.header(header::CONTENT_TYPE, media_type(path)).body(bytes.into())
            }
            _ => error_response(StatusCode::NOT_FOUND),
        }
    }

    /// Maps the path of a URL to a path in the folder. Returns `None` if the URL's path, once
    /// decoded, is not valid UTF-8, or could lead out of the folder, as with `..`.
    fn file_path(&self, url_path: &str) -> Option<PathBuf> {
        let decoded = percent_encoding::percent_decode_str(url_path).decode_utf8().ok()?;
        let relative = Path::new(decoded.trim_start_matches('/'));
        relative
            .components()
            .all(|part| matches!(part, Component::Normal(_)))
            .then(|| self.root.join(relative))
    }
}
