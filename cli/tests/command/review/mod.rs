//! Tests of the commands that change a project after a test run: `review`, `accept`, `mend` and
//! `prune`.

mod checks_and_chains;
mod heals;
#[cfg(unix)]
mod interrupted;
mod mend;
mod proposals;
mod prune;
mod steadier;
