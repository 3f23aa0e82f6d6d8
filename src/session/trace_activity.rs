//! Collects the console messages, the requests and the dialogs of a test's contexts for its trace,
//! and assigns each to the step that has caused it.
//!
//! The *trace* holds the screenshots and other details that the report shows for a test. A *step*
//! is one awaited call of a test. The cause of an event is the last action or navigation before it,
//! unless the event is a request that the page has sent by itself, as when it polls a server.

use std::collections::HashSet;
use std::time::Instant;

use crate::driver::{BrowserContext, NetworkRequest};
use crate::memory::route_of;
use crate::record::format::{ConsoleEntry, DialogEntry, NetworkEntry};
use crate::record::{Record, StepAccount};
use crate::sorting;

#[derive(Clone, Default)]
pub(super) struct TraceActivity {
    console: Vec<ConsoleEntry>,
    network: Vec<NetworkEntry>,
    dialogs: Vec<DialogEntry>,
}

fn is_for_data(kind: &str) -> bool {
    matches!(kind, "fetch" | "xhr")
}

/// Adds a request to the account of the step that has caused it, if it is for a document or for
/// data. Which images and scripts a page loads depends on the browser's cache. `mask` hides
/// secrets.
fn add_to_account(account: &mut StepAccount, entry: &NetworkEntry, mask: &dyn Fn(&str) -> String) {
    if entry.kind == "document" || is_for_data(&entry.kind) {
        let outcome = entry.status.map(|status| status.to_string()).or(entry.error.clone());
        let route = route_of(&mask(&entry.url));
        account.add_request(&entry.method, &route, outcome.as_deref().unwrap_or("no answer"));
    }
}

/// Adds to `account` the requests that a person's action at `began` has caused. The page's scripts
/// know the cause only of a test's input, so a `GET` that the page had sent before is taken for
/// polling.
pub(crate) fn add_requests_since(
    began: Instant,
    context: &BrowserContext,
    mask: &dyn Fn(&str) -> String,
    account: &mut StepAccount,
) {
    let history = context.history();
    let mut earlier_urls = HashSet::new();
    for request in history.requests.kept(None) {
        let sent = &request.sent;
        if request.began < began {
            earlier_urls.insert(&sent.url);
        } else if sent.method != "GET" || !earlier_urls.contains(&sent.url) {
            add_to_account(account, &network_entry(request, None, 0), mask);
        }
    }
}

/// Describes a request that `step` has caused. `at` is its time from the start of the test.
fn network_entry(request: &NetworkRequest, step: Option<u32>, at: u64) -> NetworkEntry {
    let duration = request.ended.get().map(|ended| *ended - request.began);
    NetworkEntry {
        at,
        step,
        duration: duration.map(|duration| duration.as_millis() as u64),
        method: request.sent.method.clone(),
        url: request.sent.url.clone(),
        kind: request.sent.resource_type.clone(),
        status: request.status(),
        error: request.error().map(|error| error.name.clone()),
    }
}

impl TraceActivity {
    /// Adds all that has happened in `context` so far.
    pub fn add(&mut self, context: &BrowserContext, record: &Record) {
        let times = record.writer.step_times();
        let cause_at = |moment| times.action_before(moment).map(|action| action.step);
        for message in context.console_entries() {
            self.console.push(ConsoleEntry {
                at: record.writer.time_of(message.at),
                step: cause_at(message.at),
                level: message.level,
                text: message.text,
            });
        }
        let history = context.history();
        for dialog in history.dialogs.kept(None) {
            self.dialogs.push(DialogEntry {
                at: record.writer.time_of(dialog.opened),
                step: cause_at(dialog.opened),
                kind: dialog.kind.clone(),
                message: dialog.message.clone(),
                accepted: dialog.outcome.get().map(|(is_accepted, _)| *is_accepted),
            });
        }
        let caused = history.caused_requests.kept(None);
        let caused: HashSet<_> = caused.map(|it| (cause_at(it.0), it.1.clone())).collect();
        let time_of = |request: &NetworkRequest| record.writer.time_of(request.began);
        let mut last_navigating_step = None;
        for request in history.requests.kept(None) {
            let action = times.action_before(request.began);
            let (step, sent) = (action.map(|action| action.step), &request.sent);
            if sent.resource_type == "document" {
                last_navigating_step = step;
            }
            // The page's scripts know the cause of a request only within the input's own document.
            let is_background = is_for_data(&sent.resource_type)
                && action.is_some_and(|action| action.is_input)
                && step != last_navigating_step
                && !caused.contains(&(step, format!("{} {}", sent.method, sent.url)));
            self.network.push(network_entry(
                request,
                step.filter(|_| !is_background),
                time_of(request),
            ));
        }
        for request in history.own_requests.kept(None) {
            self.network.push(network_entry(
                request,
                times.step_at(request.began),
                time_of(request),
            ));
        }
    }

    /// Replaces the activity in the trace, and in the accounts of its steps, with this.
    pub fn put_in_trace(mut self, record: &Record) {
        sorting::sort_by_key(&mut self.console, |message| message.at);
        sorting::sort_by_key(&mut self.network, |request| request.at);
        sorting::sort_by_key(&mut self.dialogs, |dialog| dialog.at);
        let mask = |url: &str| record.redactor.mask_secrets(url).into();
        record.writer.edit_trace(|trace| {
            for account in trace.accounts.values_mut() {
                (account.requests, account.dialogs, account.errors) = Default::default();
            }
            for request in &self.network {
                if let Some(step) = request.step {
                    add_to_account(trace.account_of(step), request, &mask);
                }
            }
            for dialog in &self.dialogs {
                if let Some(step) = dialog.step {
                    trace.account_of(step).add_dialog(&dialog.kind);
                }
            }
            let errors = self.console.iter().filter(|message| message.level == "error");
            for step in errors.filter_map(|message| message.step) {
                trace.account_of(step).errors += 1;
            }
            trace.console = self.console;
            trace.network = self.network;
            trace.dialogs = self.dialogs;
        });
    }
}
