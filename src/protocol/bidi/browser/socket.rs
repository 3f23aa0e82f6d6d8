//! The WebSocket over which Firefox speaks WebDriver BiDi.
//!
//! Firefox listens on a port of this machine, and gives the browser to whoever asks first. Once it
//! has given the browser to us, it refuses everybody else, even after our socket has closed. So the
//! socket is opened as soon as possible, and stays open for the browser's whole life.

use std::io::{self, Read, Write};
use std::net::TcpStream;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use tokio_tungstenite::tungstenite::protocol::{Role, WebSocketConfig};
use tokio_tungstenite::tungstenite::{Message, WebSocket};

use crate::naming::random_generator;
use crate::protocol::bidi::connection::{Connection, Inbox, Outgoing};
use crate::protocol::local::Pipes;

/// Connects to Firefox's server, and does the WebSocket handshake. This blocks.
pub(super) fn open(host: &str, port: u16, timeout: Duration) -> io::Result<TcpStream> {
    let mut stream = TcpStream::connect((host, port))?;
    stream.set_nodelay(true)?;
    stream.set_read_timeout(Some(timeout))?;
    let key = STANDARD.encode(random_generator().u128(..).to_le_bytes());
    let request = format!(
        "GET /session HTTP/1.1\r\nHost: {}\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\
         Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: {key}\r\n\r\n",
        stream.peer_addr()?
    );
    stream.write_all(request.as_bytes())?;
    // The response is read byte by byte, so that nothing after it is taken from the socket.
    let mut response = Vec::new();
    while !response.ends_with(b"\r\n\r\n") {
        let mut byte = [0];
        stream.read_exact(&mut byte)?;
        response.extend(byte);
    }
    if !response.starts_with(b"HTTP/1.1 101") {
        let response = String::from_utf8_lossy(&response);
        let status = response.lines().next().unwrap_or_default();
        return Err(io::Error::other(format!("it opened no WebSocket, and answered {status}")));
    }
    stream.set_read_timeout(None)?;
    Ok(stream)
}

/// Serves a connection over the two directions of an open WebSocket, on threads of its own. They
/// are needed because a browser outlives the tokio runtime of each test.
pub(super) fn serve(pipes: Pipes, last_call_id: u64) -> io::Result<Arc<Connection>> {
    let (connection, outgoing) = Connection::new(last_call_id);
    let mut writer = one_direction(Box::new(io::empty()), pipes.to_browser);
    let write_messages: Box<dyn FnOnce() + Send> = Box::new(move || {
        for next in outgoing {
            let message = match next {
                Outgoing::Command(command) => Message::text(command),
                Outgoing::Acknowledgement => Message::Pong(Default::default()),
            };
            if writer.send(message).is_err() {
                break;
            }
        }
    });
    thread::Builder::new().name("mendwright-write".to_owned()).spawn(write_messages)?;

    // Firefox sends no pings, so the reading side has nothing to answer.
    let mut reader = one_direction(pipes.from_browser, Box::new(io::sink()));
    let served = Arc::clone(&connection);
    let read_messages: Box<dyn FnOnce() + Send> = Box::new(move || {
        let mut inbox = Inbox::new(Arc::clone(&served));
        while let Ok(message) = reader.read() {
            served.acknowledge();
            inbox.receive(&message.into_data());
        }
        served.disconnect();
    });
    thread::Builder::new().name("mendwright-read".to_owned()).spawn(read_messages)?;
    Ok(connection)
}

fn one_direction(
    from_browser: Box<dyn Read + Send>,
    to_browser: Box<dyn Write + Send>,
) -> WebSocket<Pipes> {
    // Messages of any size are accepted here. The connection has a limit of its own, which fails
    // only one command, whereas a limit here would close the socket.
    let config = WebSocketConfig::default().max_frame_size(None).max_message_size(None);
    WebSocket::from_raw_socket(Pipes { from_browser, to_browser }, Role::Client, Some(config))
}

impl Read for Pipes {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.from_browser.read(buffer)
    }
}

impl Write for Pipes {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.to_browser.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.to_browser.flush()
    }
}
