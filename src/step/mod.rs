//! The one loop that every step climbs: wait, retry, heal, ask, fail.

mod attempt;
mod climb;
mod effects;
mod evidence;
mod failure;
mod findings;
mod handlers;
mod healing;
mod model;
mod overlays;
mod plan;
mod remembering;
mod scene;
mod stage;
mod telling;
mod venue;
mod waiting;

pub(crate) use climb::climb;
pub(crate) use handlers::Handler;
pub(crate) use model::Looks;
pub(crate) use overlays::Overlay;
pub(crate) use plan::{Intent, Operation, Options, Plan, Subject, Turn};
pub(crate) use scene::Scene;
pub(crate) use stage::{Cast, Stage};
pub(crate) use venue::{Venue, in_time};
