//! Tests of routes, waits for requests, credentials, the HTTP client, HAR files, proxies, and
//! servers that a test starts.

#[cfg(feature = "rustls")]
mod client_certificates;
mod cors;
mod credentials;
mod har_files;
mod http_client;
mod in_process_servers;
mod large_bodies;
mod proxies;
mod routes_and_waits;
