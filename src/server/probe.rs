//! Asks whether a server is up.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use url::{Position, Url};

const CONNECT_TIME: Duration = Duration::from_secs(1);
/// A development server may compile a page when it is first asked for it.
const ANSWER_TIME: Duration = Duration::from_secs(30);

pub(super) fn is_listening(url: &Url) -> bool {
    connect(url).is_some()
}

fn connect(url: &Url) -> Option<TcpStream> {
    let addresses = url.socket_addrs(|| None).ok()?;
    addresses.iter().find_map(|address| TcpStream::connect_timeout(address, CONNECT_TIME).ok())
}

/// Says why not, if it is not ready. Over https, that it accepts a connection must do.
pub(super) fn check_ready(url: &Url, time_left: Duration) -> Result<(), String> {
    let mut stream = connect(url).ok_or("nothing is listening there")?;
    if url.scheme() == "https" {
        return Ok(());
    }
    let (path, host) = (
        &url[Position::BeforePath..Position::AfterQuery],
        &url[Position::BeforeHost..Position::AfterPort],
    );
    let request = format!(
        "GET {path} HTTP/1.1\r\nHost: {host}\r\nAccept: text/html, */*\r\nConnection: close\r\n\r\n"
    );
    let mut line = String::new();
    let asked = stream
        .set_read_timeout(Some(time_left.clamp(CONNECT_TIME, ANSWER_TIME)))
        .and_then(|()| stream.write_all(request.as_bytes()))
        .and_then(|()| BufReader::new(stream.take(1024)).read_line(&mut line));
    match asked.ok().and_then(|_| line.split(' ').nth(1)?.trim().parse::<u16>().ok()) {
        // One that asks for a sign-in is up.
        Some(200..=403) => Ok(()),
        Some(status) => Err(format!("it answers with status {status}")),
        None => Err("it gives no HTTP answer".to_owned()),
    }
}
