//! Reports on a step: its failure message, its line in the record, and its details in the trace.
//!
//! A *step* is one awaited call of a test, such as a click or an assertion. The *record* is the log
//! of a test's steps. The *trace* holds the screenshots and other details that the report shows for
//! a test.

pub mod cause;
pub mod details;
pub mod failure;
pub mod snapshots;
pub mod steadier_locator;
pub mod step_end;
