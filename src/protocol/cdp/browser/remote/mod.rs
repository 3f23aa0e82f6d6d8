//! Connects to a browser that someone else runs, whose address is in the `remote` setting.
//!
//! The address is either a DevTools (CDP) endpoint, or a WebDriver server such as Selenium Grid. A
//! WebDriver server is asked for a session, and that session's browser is then driven over CDP too.

mod address;
mod endpoint;
mod http;
mod socket;
mod webdriver;

use std::sync::{Arc, Mutex, mpsc};

use tokio::sync::oneshot;
use url::Url;

use super::handle::CdpBrowser;
use crate::config::Settings;
use crate::protocol::cdp::Connection;
use crate::protocol::cdp::router::OutgoingQueue;
use crate::protocol::interface::Browser;
use crate::protocol::local::{BrowserError, BrowserResources, HandshakeError};
use crate::sync::lock;

/// Connects to the browser at `url`, and checks that its version is recent enough.
pub(in crate::protocol) async fn connect(
    url: &Url,
    settings: &Settings,
) -> Result<Arc<dyn Browser>, BrowserError> {
    let address = address::without_secrets(url);
    let failed = |cause| BrowserError::Remote { address: address.clone(), cause };
    let (connection, resources) = open_connection(url, settings).await.map_err(failed)?;
    let timeout = settings.navigation_timeout;
    match CdpBrowser::handshake(connection, resources, address.clone(), timeout).await {
        Ok(browser) => Ok(Arc::new(browser)),
        Err(HandshakeError::TooOld { product, oldest, .. }) => Err(BrowserError::TooOld {
            location: format!("the remote browser at {address}"),
            product,
            oldest,
            advice: "Update it, or ask a Grid for a later one in `remote_capabilities`.",
        }),
        Err(other) => Err(failed(other.to_string())),
    }
}

/// Starts the thread that serves the connection, and waits until that thread has opened the
/// WebSocket. The connection has its own thread so that it can still end the WebDriver session
/// after the test's async runtime has shut down.
async fn open_connection(
    url: &Url,
    settings: &Settings,
) -> Result<(Arc<Connection>, BrowserResources), String> {
    let (connection, outgoing) = Connection::new();
    let (stop_sender, stop_receiver) = oneshot::channel();
    let (opened_sender, opened_receiver) = oneshot::channel();
    let (finished_sender, finished_receiver) = mpsc::channel();
    let client = RemoteClient {
        url: url.clone(),
        settings: settings.clone(),
        connection: Arc::clone(&connection),
        outgoing,
        opened: opened_sender,
        stop: stop_receiver,
    };
    let run_client: Box<dyn FnOnce() + Send> = Box::new(move || {
        match tokio::runtime::Builder::new_current_thread().enable_all().build() {
            Ok(runtime) => runtime.block_on(client.run()),
            Err(error) => drop(client.opened.send(Err(error.to_string()))),
        }
        drop(finished_sender);
    });
    let thread = std::thread::Builder::new().name("mendwright-remote".to_owned()).spawn(run_client);
    thread.map_err(|error| error.to_string())?;
    let guard = ClientGuard { stop: Some(stop_sender), finished: Mutex::new(finished_receiver) };
    opened_receiver.await.unwrap_or_else(|_| Err("its client has failed".to_owned()))?;
    Ok((connection, BrowserResources { folder: None, _guard: Box::new(guard) }))
}

/// The state of the thread that serves a remote connection.
struct RemoteClient {
    url: Url,
    settings: Settings,
    connection: Arc<Connection>,
    outgoing: OutgoingQueue,
    /// Reports that the WebSocket is open, or why it could not be opened.
    opened: oneshot::Sender<Result<(), String>>,
    /// Completes when the [`ClientGuard`] is dropped.
    stop: oneshot::Receiver<()>,
}

impl RemoteClient {
    /// Opens the WebSocket, and relays messages until the connection ends. Then ends ("releases")
    /// the WebDriver session, if there is one.
    async fn run(self) {
        let endpoint = match endpoint::find(&self.url, &self.settings).await {
            Ok(endpoint) => endpoint,
            Err(cause) => return drop(self.opened.send(Err(cause))),
        };
        match socket::open(&endpoint, self.settings.navigation_timeout).await {
            Ok(socket) => {
                let _ = self.opened.send(Ok(()));
                socket::relay(socket, &self.connection, self.outgoing, self.stop).await;
            }
            Err(cause) => drop(self.opened.send(Err(cause))),
        }
        self.connection.disconnect();
        endpoint.release().await;
    }
}

/// Dropping this stops the [`RemoteClient`], and blocks until the client has closed the socket and
/// released its WebDriver session, or until a time limit has passed.
struct ClientGuard {
    stop: Option<oneshot::Sender<()>>,
    /// Disconnects when the client's thread has finished. The mutex only makes the guard `Sync`.
    finished: Mutex<mpsc::Receiver<()>>,
}

impl Drop for ClientGuard {
    fn drop(&mut self) {
        drop(self.stop.take());
        // Wait longer than the release may take, so that a notice of its failure is still printed.
        let _ = lock(&self.finished).recv_timeout(webdriver::RELEASE_TIMEOUT * 2);
    }
}
