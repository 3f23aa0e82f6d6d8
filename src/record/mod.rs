//! Records what happened in one try of a test. Failure messages, traces, the report and the history
//! of runs are all made from this record.
//!
//! A *try* is one execution of a test; a failed test may be tried again. The *trace* holds the
//! screenshots and other details that the report shows for a test.

mod call;
mod dom_trace;
mod faults;
mod heal;
mod healing_results;
mod model_calls;
mod output;
mod step_failure;
mod step_tracker;
mod stored;
mod test_record;
mod wait_log;

pub(crate) use call::Call;
pub(crate) use dom_trace::{DocumentSnapshot, DomSnapshot, Resource};
pub(crate) use heal::Heal;
pub use output::files::{open_private, replace_file, write_private};
pub(crate) use output::folders::{output_folder, target_folder};
pub use output::process_file::{ProcessFile, partition_in};
pub(crate) use output::process_file::{record_exit, record_this_process};
pub(crate) use output::step_snapshots::SnapshotMoment;
pub(crate) use output::writer::{TryInfo, TryResult};
pub(crate) use step_failure::StepFailure;
pub(crate) use step_tracker::StepId;
pub(crate) use stored::account::{OutlineChange, OutlineEntry, StepAccount};
pub use stored::format;
pub use stored::rejection::Rejection;
pub use stored::remedy::{FailureKind, ModelCall, Move, MoveKind, Remedy};
pub use stored::run::{
    Detour, EmptyCheck, Fix, ProposalCause, ProposalDetails, Replacement, RunEnding, RunFile, Site,
    SourceVersion,
};
pub(crate) use test_record::Record;
pub(crate) use wait_log::WaitLog;
