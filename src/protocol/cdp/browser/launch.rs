//! Says how a Chromium-based browser on this machine is found, started and connected to.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;

use super::flags::launch_flags;
use super::handle::CdpBrowser;
use super::{find, launch_failure, pipes};
use crate::config::Settings;
use crate::protocol::cdp::Connection;
use crate::protocol::interface::{Browser, ProtocolError};
use crate::protocol::local::{
    BrowserEnds, BrowserError, BrowserFolder, BrowserLink, HandshakeError, Launcher,
};

pub(in crate::protocol) struct ChromiumLauncher;

impl Launcher for ChromiumLauncher {
    fn program(&self, settings: &Settings) -> Result<PathBuf, BrowserError> {
        find::program(settings)
    }

    fn launch_options(&self, settings: &Settings) -> Vec<String> {
        launch_flags(settings)
    }

    fn can_share(&self) -> bool {
        true
    }

    fn prepare(
        &self,
        command: &mut Command,
        settings: &Settings,
        folder: &BrowserFolder,
        ends: &BrowserEnds,
    ) -> io::Result<Option<io::PipeReader>> {
        let mut profile_flag = OsString::from("--user-data-dir=");
        profile_flag.push(folder.profile_dir());
        command.args(launch_flags(settings)).arg(profile_flag);
        pipes::attach_pipes(command, &ends.reads, &ends.writes)?;
        Ok(None)
    }

    fn connect(
        &self,
        link: BrowserLink,
        _: &Settings,
        timeout: Duration,
    ) -> BoxFuture<'static, Result<Arc<dyn Browser>, HandshakeError>> {
        Box::pin(async move {
            // Close our copies of the browser's ends of the pipes, so that its exit is noticed.
            #[cfg(unix)]
            drop(link.role);
            let connection = Connection::over_pipes(link.pipes)
                .map_err(|error| ProtocolError::Refused(error.to_string()))?;
            connection.continue_call_ids_after(link.last_call_id);
            let location = link.program.display().to_string();
            let mut browser =
                CdpBrowser::handshake(connection, link.resources, location, timeout).await?;
            browser.info.id = link.browser_id;
            // The handshake guesses whether the browser is the headless shell from the product name
            // that the browser reports. The program's name is more reliable.
            browser.is_headless_shell = find::is_headless_shell(&link.program);
            Ok(Arc::new(browser) as Arc<dyn Browser>)
        })
    }

    fn explain_failure(
        &self,
        problem: &str,
        log: &str,
        program: &Path,
        settings: &Settings,
    ) -> String {
        launch_failure::explain(problem, log, program, settings.browsers_dir().as_deref())
    }
}
