//! A minimal local HTTP server whose responses are supplied by the test, byte for byte.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;

/// Returns the bytes of a complete HTTP response.
pub fn response(status: u16, body: &[u8]) -> Vec<u8> {
    let length = body.len();
    let head =
        format!("HTTP/1.1 {status} X\r\ncontent-length: {length}\r\nconnection: close\r\n\r\n");
    [head.as_bytes(), body].concat()
}

/// Starts a server and returns its URL. For each request, the server sends the bytes that `answer`
/// returns for the path, and closes the connection.
pub fn serve(mut answer: impl FnMut(&str) -> Vec<u8> + Send + 'static) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let mut reader = BufReader::new(&stream);
            let lines = reader.by_ref().lines().map_while(Result::ok);
            let head = Vec::from_iter(lines.take_while(|line| !line.is_empty()));
            let length =
                head.iter().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
            reader.read_exact(&mut vec![0; length.unwrap_or(0)]).unwrap();
            stream.write_all(&answer(head[0].split(' ').nth(1).unwrap())).unwrap();
        }
    });
    address
}
