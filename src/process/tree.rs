//! [`ProcessTree`], a child process that is ended together with all that it has started.

use std::io;
use std::process::{Child, Command, ExitStatus};

use super::{FOLDER_PREFIX, ProcessCleanup};

/// A child process. It and its own children are killed when this value is dropped, or when this
/// process ends in any way.
pub struct ProcessTree {
    child: Child,
    cleanup: Option<ProcessCleanup>,
}

impl ProcessTree {
    /// Starts `command`, and drops it so that this process keeps no end of the child's pipes.
    pub fn spawn(mut command: Command) -> io::Result<Self> {
        // The cleanup removes a folder too, so it is given an empty one.
        let folder = tempfile::Builder::new().prefix(FOLDER_PREFIX).tempdir()?.keep();
        let mut cleanup = ProcessCleanup::new(&folder)?;
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        Ok(Self { child: cleanup.spawn(&mut command)?, cleanup: Some(cleanup) })
    }

    /// Returns how the child has ended, or `None` if it is still running.
    pub fn try_wait(&mut self) -> io::Result<Option<ExitStatus>> {
        self.child.try_wait()
    }
}

impl Drop for ProcessTree {
    fn drop(&mut self) {
        drop(self.cleanup.take());
        let _ = self.child.wait();
    }
}
