//! The one loop that every step climbs: wait, retry, heal, ask, fail.

mod climb;
mod failure;
mod findings;
mod handlers;
mod healing;
mod model;
mod plan;
mod remembering;
mod scene;
mod settling;

pub(crate) use climb::climb;
pub(crate) use handlers::Handler;
pub(crate) use model::Looks;
pub(crate) use plan::{Intent, Operation, Options, Plan, Subject, Turn};
pub(crate) use scene::{Folders, Scene};
