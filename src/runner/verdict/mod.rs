//! Decides whether a test has passed once its body has ended, writes the text of its failure, and
//! reports what else the user should know, such as the locators that were healed: those that
//! matched nothing, and whose elements were found in another way.

mod decide;
mod failure_text;
mod report;
mod server_output;
mod types;

pub(super) use decide::{decide_and_report, take_last_screenshot};
pub(super) use report::print_flake_notice;
pub(super) use server_output::add_server_output;
pub(super) use types::{BodyEnding, TestVerdict, VerdictSubject};
