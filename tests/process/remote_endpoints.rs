//! Things to point `remote` at: a real Chromium, a real chromedriver, and go-betweens.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex};
use std::thread;

use futures_util::{SinkExt, StreamExt};
use serde_json::{Value, json};
use tokio_tungstenite::tungstenite::Message;

/// A program that listens on a port of its choice, until it is dropped.
pub struct Service {
    child: Child,
    /// What it printed after the words that were waited for.
    pub said: String,
    folder: tempfile::TempDir,
}

impl Service {
    fn start(program: &str, arguments: &[&str], words: &str) -> Self {
        let (folder, (reader, writer)) = (tempfile::tempdir().unwrap(), std::io::pipe().unwrap());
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
        let said = lines.find_map(|line| Some(line.split_once(words)?.1.to_owned())).unwrap();
        thread::spawn(move || lines.count());
        Self { child, said, folder }
    }

    /// It says the address of its socket.
    pub fn chromium() -> Self {
        let found = mendwright::__private::Checkup::of("/".as_ref()).unwrap().browser().unwrap();
        let flags = [
            "--headless",
            "--no-sandbox",
            "--remote-debugging-port=0",
            "--user-data-dir=profile",
            "--disable-background-networking",
        ];
        Self::start(found.split_once(" at ").unwrap().1, &flags, "DevTools listening on ")
    }

    /// It says its port, and a full stop.
    pub fn chromedriver() -> Self {
        Self::start("chromedriver", &["--port=0"], "started successfully on port ")
    }

    /// Speaks TLS for `browser`. It says its port, and its certificate is at `Self::certificate`.
    pub fn tls_before(browser: &Self) -> Self {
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

    pub fn host(&self) -> String {
        self.said
            .split('/')
            .nth(2)
            .map_or_else(|| format!("127.0.0.1:{}", self.said.trim_end_matches('.')), String::from)
    }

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

/// Stands in for Selenium Grid, before a real browser. Returns its origin, and the requests it
/// took. It answers the first DELETEs with `refusals`, each a status and a WebDriver error. It is
/// served only under the path `prefix`, and its socket needs the query that `se:cdp` has in
/// `granted`.
pub fn grid(
    browser: &Service,
    prefix: &'static str,
    granted: Value,
    refusals: &[(u16, &'static str)],
) -> (String, Arc<Mutex<Vec<String>>>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (address, requests) =
        (format!("http://{}", listener.local_addr().unwrap()), Arc::<Mutex<Vec<_>>>::default());
    let (host, socket, log) = (browser.host(), browser.said.clone(), Arc::clone(&requests));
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

/// A reverse proxy that serves `browser` under the path `prefix`. Returns its address.
pub fn proxy(browser: &Service, prefix: &'static str) -> String {
    let (listener, host) = (TcpListener::bind("127.0.0.1:0").unwrap(), browser.host());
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

#[derive(Clone, Copy, Debug)]
pub enum Fault {
    Refusal,
    /// The call is lost.
    Silence,
    /// The socket is closed.
    Drop,
}

/// Relays one connection, with a fault at the nth call. Returns its address, and whether it came to that.
pub fn faulty(browser: &Service, fault: Fault, nth: usize) -> (String, thread::JoinHandle<bool>) {
    let (listener, socket) = (TcpListener::bind("127.0.0.1:0").unwrap(), browser.said.clone());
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
