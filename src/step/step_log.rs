//! Writes down what a step does while it runs, for its failure message and for the trace.
//!
//! A *step* is one awaited call of a test, such as a click or an assertion. The *trace* holds the
//! screenshots and other details that the report shows for a test. The *record* is the log of a
//! test's steps.

use crate::record::format::Stage;
use crate::record::{Record, WaitLog};

pub(super) struct StepLog<'a> {
    record: &'a Record,
    /// The step's number in the record.
    number: u32,
    waits: WaitLog,
}

impl<'a> StepLog<'a> {
    pub fn new(record: &'a Record, number: u32) -> Self {
        Self { record, number, waits: WaitLog::default() }
    }

    pub fn step_number(&self) -> u32 {
        self.number
    }

    /// Adds a line to the trace and to the failure message's "waited" list, which says what the
    /// step has waited for. Does neither if that list has the line already.
    pub fn add(&mut self, stage: Stage, line: &str) {
        let line = self.record.redactor.for_terminal(line);
        if self.waits.push(&line) {
            self.add_to_trace_only(stage, line.into());
        }
    }

    pub fn add_to_message_only(&mut self, line: &str) {
        self.waits.push(&self.record.redactor.for_terminal(line));
    }

    pub fn add_to_trace_only(&self, stage: Stage, line: String) {
        self.record.writer.add_stage_event(self.number, stage, line);
    }

    /// The lines of the failure message's "waited" list.
    pub fn lines(&self) -> Vec<String> {
        self.waits.lines()
    }
}
