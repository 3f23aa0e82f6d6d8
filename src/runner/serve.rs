//! Servers that a test runs in its own process.

use std::cell::RefCell;
use std::net::{Ipv4Addr, TcpListener as Bound};
use std::panic::Location;
use std::path::{Path, PathBuf};
use std::pin::Pin;
use std::sync::Arc;

use futures_util::FutureExt;
use tokio::net::TcpListener;
use url::Url;

use super::Outcome;
use crate::config::Settings;
use crate::error::{Error, ErrorKind, Result};
use crate::server::FolderServer;
use crate::session::TestState;

const PORTS_RESERVED: usize = 8;

thread_local! {
    /// The test that this thread is running, and the ports that are kept for its servers.
    static HOST: RefCell<Option<(Arc<TestState>, Vec<Bound>)>> = const { RefCell::new(None) };
}

fn bind() -> std::io::Result<Bound> {
    Bound::bind((Ipv4Addr::LOCALHOST, 0))
}

/// A context's allow-list is fixed before the test can start a server, so their ports are taken first.
pub(super) fn reserve_ports(settings: &mut Settings) -> Result<Vec<Bound>> {
    let mut reserved = Vec::new();
    while let Some(hosts) =
        settings.profile.allowed_hosts.as_mut().filter(|_| reserved.len() < PORTS_RESERVED)
    {
        let listener = bind()?;
        hosts.push(listener.local_addr()?.to_string());
        reserved.push(listener);
    }
    Ok(reserved)
}

pub(super) fn set_host(host: Option<(Arc<TestState>, Vec<Bound>)>) {
    HOST.set(host);
}

fn current_test_state() -> Option<Arc<TestState>> {
    HOST.with_borrow(|host| host.as_ref().map(|(test_state, _)| Arc::clone(test_state)))
}

/// Where a server is. Dropping it does not stop the server.
#[derive(Clone, Debug)]
pub struct Server(Url);

impl Server {
    /// The whole URL of `path`, such as `http://127.0.0.1:40123/cart` for `/cart`.
    pub fn url(&self, path: impl AsRef<str>) -> String {
        format!("{}{}", self.0, path.as_ref().strip_prefix('/').unwrap_or(path.as_ref()))
    }

    /// Its port.
    pub fn port(&self) -> u16 {
        self.0.port_or_known_default().unwrap_or_default()
    }
}

/// Runs a server of the test's own on a free port, until the test ends. The test can so reach into
/// the app's state. If the server fails, or one of its handlers panics, the test fails.
///
/// Unless `base_url` is set, or a `[web_server]` gives one, the test's first server becomes it.
///
/// ```no_run
/// # use mendwright::prelude::*;
/// # async fn example(page: Page, app: axum::Router) -> Result {
/// mendwright::serve(|listener| axum::serve(listener, app)).await?;
/// page.goto("/").await?;
/// # Ok(()) }
/// ```
#[track_caller]
pub fn serve<F>(server: impl FnOnce(TcpListener) -> F) -> impl Future<Output = Result<Server>>
where
    F: IntoFuture<Output: Outcome, IntoFuture: Send + 'static>,
{
    let site = Location::caller();
    async move { start(site, server) }
}

fn start<F>(
    site: &'static Location<'static>,
    server: impl FnOnce(TcpListener) -> F,
) -> Result<Server>
where
    F: IntoFuture<Output: Outcome, IntoFuture: Send + 'static>,
{
    let reserved = HOST.with_borrow_mut(|host| host.as_mut()?.1.pop());
    let listener = reserved.map_or_else(bind, Ok)?;
    listener.set_nonblocking(true)?;
    let url = Url::parse(&format!("http://{}/", listener.local_addr()?))
        .map_err(std::io::Error::other)?;
    let test_state = current_test_state();
    if let Some(test_state) = &test_state {
        test_state.servers.add_in_process(&url);
    }
    let serving = server(TcpListener::from_std(listener)?).into_future();
    let serving = serving.map(|ending| ending.into_result()).boxed();
    tokio::spawn(crate::panic::catch(serving).map(move |ending| {
        let ending = ending.map_err(|message| format!("it panicked: {message}"));
        if let Err(problem) = ending.and_then(|result| result) {
            let report = format!("the server at {site} has failed: {problem}");
            test_state.map_or_else(
                || crate::redact::terminal::notice(&crate::redact::Redactor::default(), &report),
                |test_state| test_state.add_fault(report.clone()),
            );
        }
    }));
    Ok(Server(url))
}

/// Serves the files of a folder, named from the package's own, as [`serve`] does a server.
///
/// ```no_run
/// # use mendwright::prelude::*;
/// # async fn example(page: Page) -> Result {
/// mendwright::serve_folder("dist").fallback("index.html").await?;
/// page.goto("/settings").await?;
/// # Ok(()) }
/// ```
#[track_caller]
pub fn serve_folder(folder: impl AsRef<Path>) -> ServeFolder {
    let package = current_test_state()
        .map(|test_state| test_state.info.package_dir.clone())
        .unwrap_or_default();
    ServeFolder { root: package.join(folder), fallback: None, site: Location::caller() }
}

/// What [`serve_folder`] gives. Awaiting it starts the server.
#[derive(Debug)]
#[must_use = "nothing is served until this is awaited"]
pub struct ServeFolder {
    root: PathBuf,
    fallback: Option<PathBuf>,
    site: &'static Location<'static>,
}

impl ServeFolder {
    /// The file in the folder that answers for any page it does not have, as a single-page app
    /// needs. A missing script or image is still a 404.
    pub fn fallback(self, file: impl AsRef<Path>) -> Self {
        Self { fallback: Some(self.root.join(file)), ..self }
    }
}

impl IntoFuture for ServeFolder {
    type Output = Result<Server>;
    type IntoFuture = Pin<Box<dyn Future<Output = Result<Server>> + Send>>;

    fn into_future(self) -> Self::IntoFuture {
        let Self { root, fallback, site } = self;
        Box::pin(async move {
            let no_folder = (!root.is_dir()).then(|| format!("{} is not a folder", root.display()));
            let no_file = fallback
                .as_ref()
                .filter(|file| !file.is_file())
                .map(|file| format!("{} is not a file", file.display()));
            match no_folder.or(no_file) {
                Some(problem) => Err(Error::new(
                    ErrorKind::Usage,
                    format!("serve_folder failed: {problem}; has the app been built?\n  at {site}"),
                )),
                None => start(site, |listener| FolderServer { root, fallback }.serve(listener)),
            }
        })
    }
}

/// The `[web_server]` that has this `name` in the settings.
///
/// ```no_run
/// # use mendwright::prelude::*;
/// # async fn example(page: Page) -> Result {
/// page.goto(mendwright::web_server("admin")?.url("/users")).await?;
/// # Ok(()) }
/// ```
pub fn web_server(name: impl AsRef<str>) -> Result<Server> {
    let (name, servers) = (
        name.as_ref(),
        current_test_state()
            .map(|test_state| test_state.servers.web_servers.clone())
            .unwrap_or_default(),
    );
    let found = servers.iter().find(|(known, _)| known == name);
    found.map(|(_, url)| Server(url.clone())).ok_or_else(|| {
        let names: Vec<_> =
            servers.iter().map(|(name, _)| name).filter(|name| !name.is_empty()).collect();
        Error::new(
            ErrorKind::Usage,
            format!("this test has no [web_server] named {name:?}; its names are {names:?}"),
        )
    })
}
