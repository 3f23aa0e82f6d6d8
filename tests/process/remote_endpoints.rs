//! Servers for the `remote` setting to connect to: a real Chromium, a real chromedriver, a mock of
//! Selenium Grid, and proxies that add TLS, a path prefix or a fault.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex};
use std::thread;

use futures_util::{SinkExt, StreamExt};
use serde_json::{Value, json};
use tokio_tungstenite::tungstenite::Message;

/// A child process that listens on a port of its own choice. Dropping this kills the process.
pub struct Service {
    child: Child,
    /// The rest of the line in which the program announced where it listens: a URL or a port.
    pub announced_address: String,
    folder: tempfile::TempDir,
}

impl Service {
    /// Starts `program`, and waits until it prints a line that contains `words`.
    fn start(program: &str, arguments: &[&str], words: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let (reader, writer) = std::io::pipe().unwrap();
        let child = (Command::new(program)
            .args(arguments)
            .current_dir(folder.path())
            .env("TMPDIR", folder.path()))
        .stdin(Stdio::null())
        .stdout(writer.try_clone().unwrap())
        .stderr(writer)
        .process_group(0)
        .spawn()
        .unwrap_or_else(|error| panic!("{program}: {error}; scripts/test installs it"));
        let mut lines = BufReader::new(reader).lines().map_while(Result::ok);
        let announced_address =
            lines.find_map(|line| Some(line.split_once(words)?.1.to_owned())).unwrap();
        // Keep reading, so that the program never blocks on a full pipe.
        thread::spawn(move || lines.count());
        Self { child, announced_address, folder }
    }

    /// Starts Chromium with a debugging port. `announced_address` is the URL of its WebSocket.
    pub fn chromium() -> Self {
        let found = mendwright::__private::Doctor::for_package("/".as_ref())
            .unwrap()
            .check_browser()
            .unwrap();
        let flags = [
            "--headless",
            "--no-sandbox",
            "--remote-debugging-port=0",
            "--user-data-dir=profile",
            "--disable-background-networking",
        ];
        Self::start(found.split_once(" at ").unwrap().1, &flags, "DevTools listening on ")
    }

    /// Starts chromedriver. `announced_address` is its port, followed by a full stop.
    pub fn chromedriver() -> Self {
        Self::start("chromedriver", &["--port=0"], "started successfully on port ")
    }

    /// Starts a TLS proxy in front of `browser`. `announced_address` is the proxy's port, and its
    /// self-signed certificate is at `Self::certificate`.
    pub fn tls_proxy_for(browser: &Self) -> Self {
        let certify = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -keyout key.pem -out cert.pem \
            -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE && exec node -e \"$0\" \"$1\"";
        let relay =
            "const [key, cert] = ['key', 'cert'].map(name => fs.readFileSync(`${name}.pem`));
            const server = tls.createServer({ key, cert }, client => {
                const onward = net.connect(+process.argv[1].split(':')[1], '127.0.0.1');
                stream.pipeline(client, onward, client, () => {});
            }).listen(0, '127.0.0.1', () => console.log(`on port ${server.address().port}`));";
        Self::start("sh", &["-c", certify, relay, &browser.host()], "on port ")
    }

    pub fn certificate(&self) -> std::path::PathBuf {
        self.folder.path().join("cert.pem")
    }

    /// Returns the service's `host:port`.
    pub fn host(&self) -> String {
        self.announced_address.split('/').nth(2).map_or_else(
            || format!("127.0.0.1:{}", self.announced_address.trim_end_matches('.')),
            String::from,
        )
    }

    /// Sends a GET request to the service, and returns the response's body.
    pub fn get(&self, path: &str) -> String {
        let mut stream = TcpStream::connect(self.host()).unwrap();
        stream
            .write_all(format!("GET {path} HTTP/1.1\r\nHost: localhost\r\n\r\n").as_bytes())
            .unwrap();
        read_message(&mut BufReader::new(stream)).1
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        // SAFETY: `kill` touches no memory, and the group is that of a child that is not yet reaped.
        unsafe { libc::kill(-self.child.id().cast_signed(), libc::SIGKILL) };
        let _ = self.child.wait();
    }
}

/// Reads an HTTP request or response, and returns the lines of its head and its body.
fn read_message(reader: &mut impl BufRead) -> (Vec<String>, String) {
    let head: Vec<_> =
        reader.lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let length = head
        .iter()
        .find_map(|line| line.to_lowercase().strip_prefix("content-length:")?.trim().parse().ok());
    let mut body = String::new();
    reader.take(length.unwrap_or(0)).read_to_string(&mut body).unwrap();
    (head, body)
}

/// Starts a mock of Selenium Grid in front of a real browser. Returns the mock's origin, and the
/// list of requests that it has accepted.
///
/// The mock serves only paths under `prefix`. `granted` is the capabilities of the session that it
/// gives, or null to give none. A request for its WebSocket must have the query of the `se:cdp` URL
/// in `granted`. The first DELETE requests are answered with `refusals`, each an HTTP status and a
/// WebDriver error.
pub fn mock_grid(
    browser: &Service,
    prefix: &'static str,
    granted: Value,
    refusals: &[(u16, &'static str)],
) -> (String, Arc<Mutex<Vec<String>>>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}", listener.local_addr().unwrap());
    let requests = Arc::<Mutex<Vec<_>>>::default();
    let host = browser.host();
    let socket = browser.announced_address.clone();
    let log = Arc::clone(&requests);
    let mut refusals = Vec::from(refusals).into_iter();
    let query = granted["se:cdp"].as_str().and_then(|cdp| Some(&cdp[cdp.find('?')?..]));
    let socket_request = format!("GET /session/abc/se/cdp{}", query.unwrap_or_default());
    thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let (head, body) = read_message(&mut BufReader::new(&stream));
            let (method, path) = head[0].trim_end_matches(" HTTP/1.1").split_once(' ').unwrap();
            let path = path.strip_prefix(prefix).unwrap_or("/outside-the-prefix");
            let path = if method == "GET" { path } else { path.trim_start_matches("/wd/hub") };
            let request = format!("{method} {path}");
            let json_type = "content-type: application/json; charset=utf-8";
            let is_refused =
                method != "GET" && !head.iter().any(|line| line.eq_ignore_ascii_case(json_type));
            if !is_refused {
                log.lock().unwrap().push(format!("{request} {body}"));
            }
            let (status, value) = match request.as_str() {
                _ if is_refused => {
                    (500, json!({ "error": "unknown error", "message": "wrong Content-Type" }))
                }
                "POST /session" if granted.is_null() => {
                    (500, json!({ "message": "no node has Chrome" }))
                }
                "POST /session" => (200, json!({ "sessionId": "abc", "capabilities": granted })),
                "DELETE /session/abc" => {
                    refusals.next().map_or((200, Value::Null), |(status, error)| {
                        (status, json!({ "error": error }))
                    })
                }
                _ if request == socket_request => {
                    forward(stream, &host, socket.split_once(&host).unwrap().1, &head[1..]);
                    continue;
                }
                _ => (404, json!({ "error": "unknown command" })),
            };
            let body = json!({ "value": value }).to_string();
            let _ = write!(
                stream,
                "HTTP/1.1 {status} X\r\nconnection: close\r\ncontent-length: {}\r\n\r\n{body}",
                body.len()
            );
        }
    });
    (address, requests)
}

/// Starts a reverse proxy that serves `browser` under the path `prefix`. Returns its URL.
pub fn proxy(browser: &Service, prefix: &'static str) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let host = browser.host();
    let address = format!("http://{}{prefix}", listener.local_addr().unwrap());
    thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let (head, _) = read_message(&mut BufReader::new(&stream));
            if let Some(path) = head[0].split(' ').nth(1).unwrap().strip_prefix(prefix) {
                forward(stream, &host, path, &head[1..]);
            }
        }
    });
    address
}

/// Sends a GET on to `host`, and then relays the connection in both directions.
fn forward(stream: TcpStream, host: &str, path: &str, headers: &[String]) {
    let mut onward = TcpStream::connect(host).unwrap();
    write!(onward, "GET {path} HTTP/1.1\r\n{}\r\n\r\n", headers.join("\r\n")).unwrap();
    for (mut from, mut to) in
        [(stream.try_clone().unwrap(), onward.try_clone().unwrap()), (onward, stream)]
    {
        thread::spawn(move || (std::io::copy(&mut from, &mut to), to.shutdown(Shutdown::Both)));
    }
}

/// What goes wrong with one CDP call.
#[derive(Clone, Copy, Debug)]
pub enum Fault {
    /// The call is answered with an error.
    Refusal,
    /// The call is neither passed on nor answered.
    Silence,
    /// The socket is closed.
    Drop,
}

/// Starts a proxy for one WebSocket connection to `browser`, which injects `fault` at the `nth` CDP
/// call. Returns the proxy's URL, and a thread that returns whether that call was reached.
pub fn faulty_proxy(
    browser: &Service,
    fault: Fault,
    nth: usize,
) -> (String, thread::JoinHandle<bool>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let socket = browser.announced_address.clone();
    let address = format!("ws://{}", listener.local_addr().unwrap());
    listener.set_nonblocking(true).unwrap();
    let relay = async move {
        let stream = tokio::net::TcpListener::from_std(listener).unwrap().accept().await.unwrap().0;
        stream.set_nodelay(true).unwrap();
        let mut client = tokio_tungstenite::accept_async(stream).await.unwrap();
        let mut onward =
            tokio_tungstenite::connect_async_with_config(socket, None, true).await.unwrap().0;
        let mut calls = 0;
        loop {
            tokio::select! {
                Some(Ok(message)) = onward.next() => drop(client.send(message).await),
                call = client.next() => {
                    let Some(Ok(Message::Text(call))) = call else { return calls >= nth };
                    calls += 1;
                    match fault {
                        _ if calls != nth => onward.send(Message::Text(call)).await.unwrap(),
                        Fault::Drop => return true,
                        Fault::Silence => {}
                        Fault::Refusal => {
                            let id = serde_json::from_str::<Value>(&call).unwrap()["id"].take();
                            let refusal = json!({ "id": id, "error": { "message": "injected" } });
                            let _ = client.send(Message::text(refusal.to_string())).await;
                        }
                    }
                }
            }
        }
    };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    (address, thread::spawn(move || runtime.block_on(relay)))
}
