//! The public functions for a test's servers. [`serve`] and [`serve_folder`] run a server in the
//! test's own process, and [`web_server`] finds a server that was started from the settings.

use std::net::{Ipv4Addr, TcpListener as StdTcpListener};
use std::panic::Location;
use std::path::{Path, PathBuf};
use std::pin::Pin;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use tokio::net::TcpListener;
use url::Url;

use super::current_test;
use super::return_value::IntoTestResult;
use crate::config::Settings;
use crate::error::{Error, ErrorKind, Result};
use crate::panic;
use crate::redact::{Redactor, terminal};
use crate::server::FolderServer;

/// How many servers of its own a test can reach when the setting `allowed_hosts` limits the hosts
/// that pages may reach.
const PORTS_RESERVED: usize = 8;

fn bind_free_port() -> std::io::Result<StdTcpListener> {
    StdTcpListener::bind((Ipv4Addr::LOCALHOST, 0))
}

/// If `allowed_hosts` is set, binds some ports for the test's own servers and adds them to that
/// list. This has to be done in advance: a browser context's allowed hosts are fixed when the
/// context opens, which is before the test's body can start a server.
pub(super) fn reserve_ports(settings: &mut Settings) -> Result<Vec<StdTcpListener>> {
    let mut reserved = Vec::new();
    if let Some(allowed_hosts) = &mut settings.profile.allowed_hosts {
        for _ in 0..PORTS_RESERVED {
            let listener = bind_free_port()?;
            allowed_hosts.push(listener.local_addr()?.to_string());
            reserved.push(listener);
        }
    }
    Ok(reserved)
}

/// The address of a running server. Dropping this value does not stop the server.
#[derive(Clone, Debug)]
pub struct Server(Url);

impl Server {
    /// The whole URL of `path`, such as `http://127.0.0.1:40123/cart` for `/cart`.
    pub fn url(&self, path: impl AsRef<str>) -> String {
        format!("{}{}", self.0, path.as_ref().strip_prefix('/').unwrap_or(path.as_ref()))
    }

    /// The port that the server listens on.
    pub fn port(&self) -> u16 {
        self.0.port_or_known_default().unwrap_or_default()
    }
}

/// Runs a server in the test's own process, on a free port, until the test ends. That lets the test
/// read and change the app's state directly. If the server fails, or one of its handlers panics,
/// the test fails.
///
/// The URL of the test's first server becomes its base URL, unless `base_url` is set or a
/// `[web_server]` gives one.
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
    F: IntoFuture<Output: IntoTestResult, IntoFuture: Send + 'static>,
{
    let site = Location::caller();
    async move { start_server(site, server) }
}

/// Spawns the future that `server` returns. `site` is the place in the test that has asked for the
/// server, which is named if the server fails.
fn start_server<F>(
    site: &'static Location<'static>,
    server: impl FnOnce(TcpListener) -> F,
) -> Result<Server>
where
    F: IntoFuture<Output: IntoTestResult, IntoFuture: Send + 'static>,
{
    let (listener, url) = open_listener()?;
    let serving = server(listener).into_future();
    spawn_server(site, serving.map(|output| output.into_result()).boxed());
    Ok(Server(url))
}

/// Returns a listener for a new server and its URL, and adds that URL to the current test's
/// servers.
fn open_listener() -> Result<(TcpListener, Url)> {
    let reserved = current_test::take_reserved_port();
    let listener = reserved.map_or_else(bind_free_port, Ok)?;
    listener.set_nonblocking(true)?;
    let url = Url::parse(&format!("http://{}/", listener.local_addr()?))
        .map_err(std::io::Error::other)?;
    if let Some(test) = current_test::state() {
        test.servers.add_in_process(&url);
    }
    Ok((TcpListener::from_std(listener)?, url))
}

/// Runs `serving` as a task. If it returns an error or panics, the current test fails. Outside a
/// test, the failure is printed.
fn spawn_server(site: &'static Location<'static>, serving: BoxFuture<'static, Result<(), String>>) {
    let test = current_test::state();
    let task: BoxFuture<'static, ()> = Box::pin(async move {
        let problem = match panic::catch(serving).await {
            Ok(Ok(())) => return,
            Ok(Err(error)) => error,
            Err(panic_message) => format!("it panicked: {panic_message}"),
        };
        let report = format!("the server at {site} has failed: {problem}");
        match test {
            Some(test) => test.add_fault(report),
            None => terminal::notice(&Redactor::default(), &report),
        }
    });
    tokio::spawn(task);
}

/// Serves the files in `folder`, in the way that [`serve`] runs a server. A relative path starts at
/// the package's folder.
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
    let package_dir =
        current_test::state().map(|test| test.info.package_dir.clone()).unwrap_or_default();
    ServeFolder { root: package_dir.join(folder), fallback: None, site: Location::caller() }
}

/// The builder that [`serve_folder`] returns. Awaiting it starts the server.
#[derive(Debug)]
#[must_use = "nothing is served until this is awaited"]
pub struct ServeFolder {
    root: PathBuf,
    fallback: Option<PathBuf>,
    site: &'static Location<'static>,
}

impl ServeFolder {
    /// Serves this file of the folder for any page that the folder does not have, as a single-page
    /// app needs. A missing script or image is still a 404.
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
            let problem = if !root.is_dir() {
                format!("{} is not a folder", root.display())
            } else if let Some(file) = fallback.as_ref().filter(|file| !file.is_file()) {
                format!("{} is not a file", file.display())
            } else {
                let server = FolderServer { root, fallback };
                return start_server(site, |listener| server.serve(listener));
            };
            let message =
                format!("serve_folder failed: {problem}; has the app been built?\n  at {site}");
            Err(Error::new(ErrorKind::Usage, message))
        })
    }
}

/// Returns the address of the `[web_server]` that has this `name` in the settings.
///
/// ```no_run
/// # use mendwright::prelude::*;
/// # async fn example(page: Page) -> Result {
/// page.goto(mendwright::web_server("admin")?.url("/users")).await?;
/// # Ok(()) }
/// ```
pub fn web_server(name: impl AsRef<str>) -> Result<Server> {
    find_web_server(name.as_ref())
}

fn find_web_server(name: &str) -> Result<Server> {
    let servers =
        current_test::state().map(|test| test.servers.web_servers.clone()).unwrap_or_default();
    if let Some((_, url)) = servers.iter().find(|(server_name, _)| server_name == name) {
        return Ok(Server(url.clone()));
    }
    let names: Vec<_> =
        servers.iter().map(|(name, _)| name).filter(|name| !name.is_empty()).collect();
    let message = format!("this test has no [web_server] named {name:?}; its names are {names:?}");
    Err(Error::new(ErrorKind::Usage, message))
}
