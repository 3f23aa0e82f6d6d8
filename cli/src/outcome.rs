//! The result of a command that was able to run. `main` turns it into the exit code.

pub enum Outcome {
    /// Nothing is left to do. The exit code is 0.
    Done,
    /// Something needs the user's attention, such as a failed test. The exit code is 1.
    WorkLeft,
}
