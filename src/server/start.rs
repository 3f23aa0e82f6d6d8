//! Starts all servers of the `[web_server]` settings, once for a whole test run.
//!
//! Every test calls [`start`]. A file lock lets one test in at a time. The first test starts the
//! servers, and later ones see from the files in a temporary folder, which all tests of the run
//! share, that the servers are running.

use url::Url;

use super::command::ServerCommand;
use super::error::ServerError;
use super::output::ServerLog;
use super::ports::{PortsByName, fill_ports, parse_url};
use super::run_folder::RunFolder;
use crate::config::WebServer;
use crate::naming::digest;
use crate::web::is_local;

/// The enabled servers in the settings of the Cargo package under test, all of which are ready for
/// requests.
#[derive(Default)]
pub(crate) struct RunningServers {
    /// Each server's name, and its URL with the path `/`.
    pub urls: Vec<(String, Url)>,
    /// Each server's output, from the moment at which this call of [`start`] found the server
    /// ready.
    pub logs: Vec<ServerLog>,
    /// The URL of the first server whose port we chose, because its `url` setting has `{port}`.
    url_with_chosen_port: Option<Url>,
    ports: PortsByName,
    first_port: Option<u16>,
}

impl RunningServers {
    /// Parses a URL after filling in each `{name.port}`, and the first server's port for `{port}`.
    pub fn resolve_url(&self, template: &str) -> Result<Url, ServerError> {
        parse_url(&fill_ports(template, &self.ports, self.first_port)?)
    }

    /// Fails if we chose a server's port, but `base_url` points at a port of this machine that none
    /// of the servers has. The tests would then run against something else, such as an old build.
    pub fn check_base_url(&self, base_url: &Url) -> Result<(), ServerError> {
        let port = base_url.port_or_known_default();
        let reaches_a_server = self.urls.iter().any(|(_, url)| url.port_or_known_default() == port);
        match &self.url_with_chosen_port {
            Some(server) if is_local(base_url) && !reaches_a_server => Err(ServerError::Bypassed {
                server: server.origin().ascii_serialization(),
                base_url: base_url.origin().ascii_serialization(),
            }),
            _ => Ok(()),
        }
    }
}

/// Starts the enabled servers unless this run has done so, and blocks until all are ready. Each is
/// ready before the next starts, so a server may depend on those that are listed before it.
pub(crate) fn start(servers: &[WebServer]) -> Result<RunningServers, ServerError> {
    let servers: Vec<_> = servers.iter().filter(|server| server.enabled).collect();
    let mut running = RunningServers::default();
    if servers.is_empty() {
        return Ok(running);
    }
    let run_folder = RunFolder::get()?;
    // Only tests with the same settings share servers.
    let key = digest(format!("{servers:?}").as_bytes());
    let _lock = run_folder.lock(&key)?;

    // All ports are chosen first, because any server's settings may refer to any other's port.
    let mut commands = Vec::new();
    for (index, server) in servers.into_iter().enumerate() {
        let command = ServerCommand::new(server, run_folder, format!("{key}-{index}"))?;
        running.ports.push((server.name.clone(), command.port));
        running.first_port.get_or_insert(command.port);
        commands.push(command);
    }
    for command in &commands {
        let server = command.server;
        let url = parse_url(&fill_ports(&server.url, &running.ports, Some(command.port))?)?;
        command.ensure_ready(&url, &running.ports)?;
        running.logs.push(command.output_from_now());
        if server.uses_free_port() {
            running.url_with_chosen_port.get_or_insert_with(|| url.clone());
        }
        running.urls.push((server.name.clone(), url.join("/").unwrap_or(url)));
    }
    Ok(running)
}
