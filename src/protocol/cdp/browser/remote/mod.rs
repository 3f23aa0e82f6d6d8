//! A browser that someone else runs: behind a CDP endpoint, or in a WebDriver session.

mod address;
mod endpoint;
mod socket;

use std::sync::{Arc, mpsc};

use tokio::sync::oneshot;
use url::Url;

use super::BrowserError;
use crate::config::Settings;
use crate::protocol::cdp::{Connection, Outgoing};

/// Dropping it closes the socket and releases the session, and waits for that.
pub(super) struct Link {
    stop: Option<oneshot::Sender<()>>,
    released: std::sync::Mutex<mpsc::Receiver<()>>,
}

impl Drop for Link {
    fn drop(&mut self) {
        self.stop.take();
        // Longer than the release may take, so that a notice of its failure is still printed.
        let _ = crate::sync::lock(&self.released).recv_timeout(endpoint::RELEASE_TIME * 2);
    }
}

/// Its path and its query may hold a token.
pub(super) fn shown(url: &Url) -> String {
    url.origin().ascii_serialization()
}

pub(super) async fn connect(
    url: &Url,
    settings: &Settings,
) -> Result<(Link, Arc<Connection>), BrowserError> {
    let failed = |cause| BrowserError::Remote { address: shown(url), cause };
    let (connection, outgoing) = Connection::new();
    let ((stop, stopped), (opened, is_open)) = (oneshot::channel(), oneshot::channel());
    let (release, released) = mpsc::channel();
    let (target, settings, served) = (url.clone(), settings.clone(), Arc::clone(&connection));
    // On a thread of its own, a session is released even if the test's runtime has ended.
    let thread =
        std::thread::Builder::new().name("mendwright-remote".to_owned()).spawn(move || {
            match tokio::runtime::Builder::new_current_thread().enable_all().build() {
                Ok(runtime) => {
                    runtime.block_on(serve(&target, &settings, &served, outgoing, opened, stopped))
                }
                Err(error) => drop(opened.send(Err(error.to_string()))),
            }
            drop(release);
        });
    thread.map_err(|error| failed(error.to_string()))?;
    let link = Link { stop: Some(stop), released: released.into() };
    is_open.await.unwrap_or_else(|_| Err("its client has failed".to_owned())).map_err(failed)?;
    Ok((link, connection))
}

async fn serve(
    url: &Url,
    settings: &Settings,
    connection: &Arc<Connection>,
    outgoing: Outgoing,
    opened: oneshot::Sender<Result<(), String>>,
    stopped: oneshot::Receiver<()>,
) {
    let endpoint = match endpoint::find(url, settings).await {
        Ok(endpoint) => endpoint,
        Err(cause) => return drop(opened.send(Err(cause))),
    };
    match socket::open(&endpoint, settings.navigation_timeout).await {
        Ok(socket) => {
            let _ = opened.send(Ok(()));
            socket::carry(socket, connection, outgoing, stopped).await;
        }
        Err(cause) => drop(opened.send(Err(cause))),
    }
    connection.disconnect();
    endpoint.release().await;
}
