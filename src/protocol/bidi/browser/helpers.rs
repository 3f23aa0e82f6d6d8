//! Small processes that stand between a Firefox and the pipes of its link, on Unix.
//!
//! Chromium exits when its pipes close, and so ends even if the test's process and its cleanup
//! process are both killed. Firefox has no pipes, so a helper watches them for it. Each helper is
//! in the browser's process group. It kills that group when its input ends, and ends with the
//! group.

use std::io;
use std::net::TcpStream;
use std::os::fd::OwnedFd;
use std::os::unix::process::CommandExt;
use std::process::Stdio;

use crate::process::{reap_in_background, shell_command};
use crate::protocol::local::BrowserEnds;

/// Copies the input to the output. The process id 0 stands for the shell's own process group.
const COPY_THEN_KILL: &str = r#"PATH="$PATH:/usr/bin:/bin"; cat; kill -s KILL 0"#;

/// Ends the browser in the process group `group` once our end of the pipe to it has closed.
pub(super) fn end_browser_with_pipe(ends: BrowserEnds, group: u32) -> io::Result<()> {
    start_helper(ends.reads.into(), Stdio::null(), group)
}

/// Joins the browser's socket to a pair of named pipes, so that the processes of later tests can
/// use it.
pub(super) fn relay_to_pipes(stream: TcpStream, ends: BrowserEnds, group: u32) -> io::Result<()> {
    let socket = OwnedFd::from(stream);
    start_helper(ends.reads.into(), socket.try_clone()?.into(), group)?;
    start_helper(socket.into(), ends.writes.into(), group)
}

fn start_helper(input: Stdio, output: Stdio, group: u32) -> io::Result<()> {
    let mut helper = shell_command("firefox-helper", COPY_THEN_KILL);
    helper.process_group(group.cast_signed()).stdin(input).stdout(output).stderr(Stdio::null());
    reap_in_background(helper.spawn()?);
    Ok(())
}
