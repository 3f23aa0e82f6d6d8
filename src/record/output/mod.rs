//! Writes records, traces and screenshots to the output folder.
//!
//! The *record* is the log of a test's steps. The *trace* holds the screenshots and other details
//! that the report shows for a test.

pub mod files;
pub mod folders;
mod parent_process;
pub mod process_file;
mod source_lines;
pub mod step_snapshots;
mod step_times;
pub mod trace_writing;
pub mod writer;
