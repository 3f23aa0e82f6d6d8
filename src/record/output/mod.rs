//! Writes records, traces and screenshots to the output folder.

pub mod files;
pub mod folders;
mod parent_process;
pub mod process_file;
mod source_lines;
pub mod writer;
