//! Tests of routes, waits for requests, credentials, and servers that a test starts.

mod cors;
mod credentials;
mod in_process_servers;
mod large_bodies;
mod routes_and_waits;
