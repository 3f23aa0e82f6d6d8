//! Collects the console messages and the requests of a test's contexts for its trace.
//!
//! The *trace* holds the screenshots and other details that the report shows for a test.

use crate::driver::BrowserContext;
use crate::record::RecordWriter;
use crate::record::format::{ConsoleEntry, NetworkEntry};
use crate::sorting;

#[derive(Clone, Default)]
pub(super) struct TraceActivity {
    console: Vec<ConsoleEntry>,
    network: Vec<NetworkEntry>,
}

impl TraceActivity {
    /// Adds all that `context` has logged and requested so far.
    pub fn add(&mut self, context: &BrowserContext, writer: &RecordWriter) {
        for message in context.console_entries() {
            let at = writer.time_of(message.at);
            self.console.push(ConsoleEntry { at, level: message.level, text: message.text });
        }
        for request in context.requests() {
            let duration = request.ended.get().map(|ended| *ended - request.began);
            self.network.push(NetworkEntry {
                at: writer.time_of(request.began),
                duration: duration.map(|duration| duration.as_millis() as u64),
                method: request.sent.method.clone(),
                url: request.sent.url.clone(),
                kind: request.sent.resource_type.clone(),
                status: request.received.get().map(|response| response.status),
                error: request.error().map(|error| error.name.clone()),
            });
        }
    }

    /// Replaces the console messages and the requests of the trace with these, in order of time.
    pub fn put_in_trace(mut self, writer: &RecordWriter) {
        sorting::sort_by_key(&mut self.console, |message| message.at);
        sorting::sort_by_key(&mut self.network, |request| request.at);
        writer.edit_trace(|trace| {
            trace.console = self.console;
            trace.network = self.network;
        });
    }
}
