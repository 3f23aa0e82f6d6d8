//! Tests of listeners, of the lists of past events, and of assertions about requests.

mod listeners_and_lists;
mod navigation_responses;
mod page_listeners;
mod requested;
