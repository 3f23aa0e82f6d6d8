//! Checks whether the web server of the app under test is up, with blocking calls.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use url::{Position, Url};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(1);
/// The longest wait for a response. It is long because a development server may compile a page on
/// the first request for it.
const RESPONSE_TIMEOUT: Duration = Duration::from_secs(30);

/// Returns whether anything accepts TCP connections at the host and port of `url`.
pub(super) fn is_listening(url: &Url) -> bool {
    connect(url).is_some()
}

fn connect(url: &Url) -> Option<TcpStream> {
    let addresses = url.socket_addrs(|| None).ok()?;
    addresses.iter().find_map(|address| TcpStream::connect_timeout(address, CONNECT_TIMEOUT).ok())
}

/// Requests `url`, and fails with the reason if the server is not ready. `time_left` shortens the
/// wait for the response, but not below `CONNECT_TIMEOUT`. There is no TLS client here, so an https
/// server counts as ready once it accepts a connection.
pub(super) fn check_ready(url: &Url, time_left: Duration) -> Result<(), String> {
    let mut stream = connect(url).ok_or("nothing is listening there")?;
    if url.scheme() == "https" {
        return Ok(());
    }
    let path = &url[Position::BeforePath..Position::AfterQuery];
    let host = &url[Position::BeforeHost..Position::AfterPort];
    let request = format!(
        "GET {path} HTTP/1.1\r\nHost: {host}\r\nAccept: text/html, */*\r\nConnection: close\r\n\r\n"
    );
    let mut status_line = String::new();
    let exchange = stream
        .set_read_timeout(Some(time_left.clamp(CONNECT_TIMEOUT, RESPONSE_TIMEOUT)))
        .and_then(|()| stream.write_all(request.as_bytes()))
        .and_then(|()| BufReader::new(stream.take(1024)).read_line(&mut status_line));
    match exchange.ok().and_then(|_| status_line.split(' ').nth(1)?.trim().parse::<u16>().ok()) {
        // The range includes 401 and 403, because a server that demands a sign-in is up.
        Some(200..=403) => Ok(()),
        Some(status) => Err(format!("it answers with status {status}")),
        None => Err("it gives no HTTP answer".to_owned()),
    }
}
