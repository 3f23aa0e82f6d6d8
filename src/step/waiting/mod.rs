//! Waiting for pending work. `docs/waiting.md` describes it for users.

mod endless;
mod last_assertions;
mod last_work;
mod pending;
mod policy;
mod provisional;
mod settling;

pub(super) use endless::EndlessWork;
pub(super) use last_assertions::LastAssertions;
pub(super) use pending::LastInput;
pub(super) use policy::WaitClass;
pub(super) use provisional::ProvisionalChecks;
pub(super) use settling::Settling;
