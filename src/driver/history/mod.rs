//! What has happened in the pages of a context, as a test can list it or listen to it: requests,
//! console messages, page errors, sockets and workers.

pub(super) mod bounded_list;
pub(super) mod entries;
pub(super) mod listeners;
pub(super) mod recording;
pub(super) mod unloads;
