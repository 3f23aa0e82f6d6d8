//! Chooses ports for the servers of the `[web_server]` settings, and fills them into the
//! placeholders `{port}` and `{name.port}` in URLs, commands and environment variables.

use std::io;
use std::net::{Ipv4Addr, TcpListener};
use std::sync::LazyLock;

use regex::Regex;
use url::Url;

use super::error::ServerError;
use crate::naming::random_generator;

/// The port of each server, by the server's `name` setting. Of equal names, the last one counts.
pub(super) type PortsByName = Vec<(String, u16)>;

/// Replaces each `{name.port}` in `template` with that server's port, and each `{port}` with
/// `default_port`. Fails if a placeholder has no port to stand for.
pub(super) fn fill_ports(
    template: &str,
    ports: &PortsByName,
    default_port: Option<u16>,
) -> Result<String, ServerError> {
    static PLACEHOLDER: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\{(?:([\w -]+)\.)?port\}").expect("a valid pattern"));
    let mut text = template.to_owned();
    for placeholder in PLACEHOLDER.captures_iter(template) {
        let port = match placeholder.get(1) {
            Some(name) => {
                ports.iter().rfind(|(known, _)| known == name.as_str()).map(|(_, port)| *port)
            }
            None => default_port,
        };
        let port = port.ok_or_else(|| ServerError::UnknownPort(placeholder[0].to_owned()))?;
        text = text.replace(&placeholder[0], &port.to_string());
    }
    Ok(text)
}

/// Parses a URL from the settings, in which any placeholders have been filled in.
pub(super) fn parse_url(url: &str) -> Result<Url, ServerError> {
    Url::parse(url).map_err(|error| ServerError::Failed(format!("{url} is not a URL: {error}")))
}

/// Returns a port that nothing is listening on.
///
/// The server may compile for a long time before it binds the port. Meanwhile the system could give
/// a port from its ephemeral range to any other socket, so the port is picked from below that
/// range. If 100 such ports are all taken, port 0 is tried, which lets the system choose.
pub(super) fn free_port() -> io::Result<u16> {
    let mut random = random_generator();
    let bind = |port| TcpListener::bind((Ipv4Addr::LOCALHOST, port)).ok();
    let listener = (0..100).find_map(|_| bind(random.u16(20_000..32_000))).or_else(|| bind(0));
    Ok(listener.ok_or_else(|| io::Error::other("no port is free"))?.local_addr()?.port())
}
