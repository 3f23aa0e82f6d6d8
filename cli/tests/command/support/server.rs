//! A minimal local HTTP server whose responses are supplied by the test, byte for byte.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};

/// Returns the bytes of a complete HTTP response.
pub fn response(status: u16, body: &[u8]) -> Vec<u8> {
    let length = body.len();
    let head =
        format!("HTTP/1.1 {status} X\r\ncontent-length: {length}\r\nconnection: close\r\n\r\n");
    [head.as_bytes(), body].concat()
}

/// Starts a server and returns its URL. For each request, the server sends the bytes that `answer`
/// returns for the path, and closes the connection.
pub fn serve(answer: impl FnMut(&str) -> Vec<u8> + Send + 'static) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}", listener.local_addr().unwrap());
    let answer = Arc::new(Mutex::new(answer));
    std::thread::spawn(move || {
        // Each connection has a thread, since a browser opens some on which it sends nothing.
        for mut stream in listener.incoming().flatten() {
            let answer = Arc::clone(&answer);
            std::thread::spawn(move || {
                let mut reader = BufReader::new(&stream);
                let lines = reader.by_ref().lines().map_while(Result::ok);
                let head = Vec::from_iter(lines.take_while(|line| !line.is_empty()));
                let length = head.iter().find_map(|line| {
                    line.to_lowercase().strip_prefix("content-length: ")?.parse().ok()
                });
                reader.read_exact(&mut vec![0; length.unwrap_or(0)]).ok()?;
                let bytes = answer.lock().unwrap()(head.first()?.split(' ').nth(1)?);
                stream.write_all(&bytes).ok()
            });
        }
    });
    address
}

/// Returns the bytes of a response with status 200, whose type is that of the file name `path`.
pub fn file_response(path: &str, body: &[u8]) -> Vec<u8> {
    let media_type = match path.split('?').next().unwrap().rsplit_once('.').map(|(_, end)| end) {
        Some("css") => "text/css",
        Some("js") => "text/javascript",
        Some("svg") => "image/svg+xml",
        Some("html") | None => "text/html; charset=utf-8",
        Some(_) => "application/octet-stream",
    };
    let typed = format!("HTTP/1.1 200 X\r\ncontent-type: {media_type}");
    [typed.as_bytes(), &response(200, body)["HTTP/1.1 200 X".len()..]].concat()
}
