//! Tests of mocked WebSockets and streamed responses.

mod streams;
mod web_sockets;
