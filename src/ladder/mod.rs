//! The one loop that every step climbs: wait, retry, heal, fail.

mod climb;
mod failure;
mod findings;
mod healing;
mod plan;
mod remembering;
mod scene;
mod settling;

pub(crate) use climb::climb;
pub(crate) use plan::{Intent, Operation, Options, Plan, Subject, Turn};
pub(crate) use scene::{Folders, Scene};
