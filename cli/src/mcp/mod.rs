//! The `mcp` command: a Model Context Protocol server on standard input and output, with which a
//! coding agent explores the app, writes tests, runs them and mends them. `docs/agents.md`
//! describes its tools.
//!
//! The browser and the app's web servers belong to a second process, which runs the code in
//! `browser`. Ending that process is how a step is cancelled, and how the app is started again with
//! its latest code and settings.

mod answer;
mod arguments;
mod browser;
mod browser_process;
mod explain_failure;
mod server;
mod test_run;
mod write_test;

use std::path::Path;

use rmcp::ServiceExt;
use rmcp::service::ServerInitializeError;

use crate::error::{Error, Result};
use crate::outcome::Outcome;
use crate::workspace::Workspace;

#[derive(clap::Args)]
pub struct McpOptions {
    /// The package whose settings and tests to use [default: the one in this folder]
    #[arg(long, short, value_name = "NAME")]
    package: Option<String>,
    /// A variable that the agent may have typed, besides those whose name starts with E2E_
    #[arg(long = "secret", value_name = "VARIABLE")]
    secrets: Vec<String>,
    /// Be the process that holds the browser, for the package in the current folder
    #[arg(long, hide = true)]
    browser_process: bool,
}

/// Serves one client, until it closes the input.
pub fn run(options: &McpOptions, manifest: Option<&Path>) -> Result<Outcome> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    if options.browser_process {
        runtime.block_on(browser::serve(&options.secrets))?;
        return Ok(Outcome::Done);
    }
    let workspace = Workspace::find(manifest)?;
    let package = workspace.package(options.package.as_deref(), manifest)?;
    let server = server::Server::new(package.manifest.clone(), options.secrets.clone());
    let served = runtime.block_on(async {
        match server.serve(rmcp::transport::stdio()).await {
            Ok(service) => service.waiting().await.map(drop).map_err(|error| error.to_string()),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(error.to_string()),
        }
    });
    // This drops the calls that are still running, which ends their processes. It does not wait
    // for the thread that reads the input, which may be open still.
    runtime.shutdown_background();
    served.map(|()| Outcome::Done).map_err(Error::Mcp)
}
