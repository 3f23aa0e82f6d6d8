//! Keeps the DOM snapshots of a try in memory, and writes them out for the report.
//!
//! A *DOM snapshot* is a copy of a page at one moment, from which the report draws the page again.
//! It refers to *resources*: the style sheets, fonts and images that the page has loaded. A *try*
//! is one execution of a test. `docs/reports.md` describes the file.

mod file;
mod masking;
mod resources;
mod snapshot;
mod store;

pub(crate) use snapshot::{DocumentSnapshot, DomSnapshot, Resource};
pub(crate) use store::SnapshotStore;
