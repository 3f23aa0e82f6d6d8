//! One typed Rust function for each call into the page scripts, and the signals that the scripts
//! send back.
//!
//! The name of a call and the keys of its argument appear only in this folder. A function sends its
//! call at once, and returns a [`PendingCall`] that can be awaited for the result. The exceptions
//! are the `async` functions that return an element, which send their call when they are awaited.
//!
//! The page scripts are Mendwright's own JavaScript, which runs in every document.

pub(crate) mod capture;
pub(crate) mod clipboard;
mod element_query;
pub(crate) mod fields;
pub(crate) mod input;
pub(crate) mod outline;
pub(crate) mod read;
mod reply;
pub(crate) mod screen;
mod script_context;
pub(crate) mod settle;
mod signal;
#[cfg(test)]
mod tests;
pub(crate) mod tools;
mod work;

pub(crate) use element_query::{ElementQuery, LocatorQuery};
pub(crate) use reply::{CallError, CallResult, CaptureSlot, PendingCall};
pub(crate) use script_context::{RemoteObject, ScriptContext};
pub(crate) use signal::{InputSignal, Signal};
pub(crate) use work::{AppIdentity, Cause, Work, WorkKind};
