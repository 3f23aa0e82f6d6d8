//! Serves the files of a folder.

use std::convert::Infallible;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use http::{Method, Request, Response, StatusCode, header};
use http_body_util::Full;
use hyper::body::Bytes;
use hyper_util::rt::TokioIo;
use tokio::net::TcpListener;

use crate::naming::media_type;

pub(crate) struct Folder {
    pub root: PathBuf,
    /// The file for a page that the folder does not have.
    pub fallback: Option<PathBuf>,
}

impl Folder {
    pub async fn serve(self, listener: TcpListener) -> std::io::Result<()> {
        let folder = Arc::new(self);
        loop {
            let stream = match listener.accept().await {
                Err(error) if error.kind() == std::io::ErrorKind::ConnectionAborted => continue,
                accepted => accepted?.0,
            };
            let folder = Arc::clone(&folder);
            let service = hyper::service::service_fn(move |request| {
                std::future::ready(Ok::<_, Infallible>(folder.answer(&request).unwrap_or_default()))
            });
            tokio::spawn(
                hyper::server::conn::http1::Builder::new()
                    .serve_connection(TokioIo::new(stream), service),
            );
        }
    }

    fn answer<B>(&self, request: &Request<B>) -> http::Result<Response<Full<Bytes>>> {
        let response = Response::builder().header(header::CACHE_CONTROL, "no-cache");
        let refuse =
            |status: StatusCode| Response::builder().status(status).body(status.to_string().into());
        if ![Method::GET, Method::HEAD].contains(request.method()) {
            return refuse(StatusCode::METHOD_NOT_ALLOWED);
        }
        let asked = request.uri().path();
        let Some(mut path) = self.path_of(asked) else { return refuse(StatusCode::NOT_FOUND) };
        if path.is_dir() && !asked.ends_with('/') {
            // The page's relative links start from the folder only with the slash.
            let query = request.uri().query().map(|query| format!("?{query}")).unwrap_or_default();
            let location = format!("/{}/{query}", asked.trim_start_matches('/'));
            return response
                .status(StatusCode::FOUND)
                .header(header::LOCATION, location)
                .body(Full::default());
        }
        path.extend(path.is_dir().then_some("index.html"));
        // A script or an API that is missing must stay a 404.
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
            _ => refuse(StatusCode::NOT_FOUND),
        }
    }

    /// `None` for one that leads out of the folder.
    fn path_of(&self, asked: &str) -> Option<PathBuf> {
        let decoded = percent_encoding::percent_decode_str(asked).decode_utf8().ok()?;
        let relative = Path::new(decoded.trim_start_matches('/'));
        relative
            .components()
            .all(|part| matches!(part, Component::Normal(_)))
            .then(|| self.root.join(relative))
    }
}
