//! Reports on a step: its failure message, its line in the record, and its details in the trace.

pub mod cause;
pub mod details;
pub mod failure;
pub mod step_end;
