//! Stands in for a person at the inspector. It moves the real mouse and presses real keys with
//! xdotool. It reads the windows through the browser's debugging port, but sends no input that way.

use std::cell::RefCell;
use std::io::Read;
use std::net::{TcpListener, TcpStream};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tokio_tungstenite::tungstenite;

use super::display::Display;
use crate::support::project::Project;

/// The title of the inspector's own window.
pub const PANEL: &str = "Mendwright";

/// Returns where the middle of an element is on the screen, if nothing covers it and it has stopped
/// moving. In a selector, ` >> ` enters a frame or a shadow root, and ` :: ` comes before a text
/// that the element must hold.
const LOCATE: &str = "async selector => {
    const [path, text = ''] = selector.split(' :: ');
    const middle = () => {
        let [root, x, y] = [document, screenX, screenY + outerHeight - innerHeight];
        const parts = path.split(' >> ');
        const last = parts.pop();
        for (const host of parts.map(part => () => root.querySelector(part))) {
            const box = host().getBoundingClientRect();
            if (!host().shadowRoot) [x, y] = [x + box.x, y + box.y];
            root = host().shadowRoot ?? host().contentDocument;
        }
        const element = [...root.querySelectorAll(last)].find(it => it.textContent.includes(text));
        const box = element.getBoundingClientRect();
        return box.width && !element.disabled && [x + box.x + box.width / 2, y + box.y + box.height / 2];
    };
    const first = middle();
    await new Promise(requestAnimationFrame).then(() => new Promise(requestAnimationFrame));
    return String(first) === String(middle()) && first;
}";

pub struct Person {
    command: RefCell<Child>,
    display: Display,
    port: u16,
    /// The file that holds all that the command has printed.
    output: PathBuf,
}

impl Person {
    /// Starts a command of `project` that opens the inspector, and waits for its window.
    pub fn starts(project: &Project, command: &mut Command) -> Self {
        let (display, output) = (Display::start(), project.0.join("printed.log"));
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let file = std::fs::File::create(&output).unwrap();
        command
            .env("DISPLAY", &display.name)
            .env("MENDWRIGHT_BROWSER", "")
            .env("MENDWRIGHT_VIEWPORT", "860x640")
            .env("MENDWRIGHT_BROWSER_ARGS", format!("--remote-debugging-port={port}"));
        // A shell makes a background job ignore Ctrl-C, and the job's child processes inherit that.
        // Undo it, so that the command can be interrupted even if the suite runs in the background.
        let heed_ctrl_c = || {
            // SAFETY: `signal` touches no memory.
            unsafe { libc::signal(libc::SIGINT, libc::SIG_DFL) };
            Ok(())
        };
        // SAFETY: `signal` may be called between `fork` and `exec`.
        unsafe { command.pre_exec(heed_ctrl_c) };
        let command = command.stdin(Stdio::piped()).stdout(file.try_clone().unwrap()).stderr(file);
        let person = Self { command: command.spawn().unwrap().into(), display, port, output };
        // The command may have to wait for Cargo.
        person
            .waits(900, "the inspector", || person.evaluate(PANEL, "document.body.dataset.light"));
        person
    }

    fn has_ended(&self) -> bool {
        self.command.borrow_mut().try_wait().unwrap().is_some()
    }

    pub fn printed(&self) -> String {
        std::fs::read_to_string(&self.output).unwrap()
    }

    /// Returns the value of a script in the window with this title, unless that value is falsy.
    fn evaluate(&self, title: &str, script: &str) -> Option<Value> {
        let mut list = TcpStream::connect(("127.0.0.1", self.port)).ok()?;
        let request = format!("GET /json HTTP/1.1\r\nhost: 127.0.0.1:{}\r\n\r\n", self.port);
        std::io::Write::write_all(&mut list, request.as_bytes()).ok()?;
        let body = std::io::BufReader::new(list).bytes().map_while(Result::ok);
        let body = body.skip_while(|byte| *byte != b'[');
        let mut text = Vec::new();
        let pages: Vec<Value> = body.into_iter().find_map(|byte| {
            text.push(byte);
            (byte == b']').then(|| serde_json::from_slice(&text).ok()).flatten()
        })?;
        let page = pages.iter().find(|page| page["title"] == title)?;
        let (mut socket, _) = tungstenite::connect(page["webSocketDebuggerUrl"].as_str()?).ok()?;
        let params = json!({ "expression": script, "awaitPromise": true, "returnByValue": true });
        let call = json!({ "id": 1, "method": "Runtime.evaluate", "params": params });
        socket.send(call.to_string().into()).ok()?;
        let reply: Value = serde_json::from_slice(&socket.read().ok()?.into_data()).ok()?;
        let value = &reply["result"]["result"]["value"];
        let is_falsy = [json!(null), json!(false), json!(0), json!(""), json!({})].contains(value);
        (!is_falsy).then(|| value.clone())
    }

    #[track_caller]
    fn waits<T>(&self, seconds: u64, what: &str, mut find: impl FnMut() -> Option<T>) -> T {
        let deadline = Instant::now() + Duration::from_secs(seconds);
        loop {
            if let Some(found) = find() {
                return found;
            }
            if Instant::now() > deadline || self.has_ended() {
                self.photograph("failure");
                let panel = self.evaluate(PANEL, "document.body.innerText").unwrap_or_default();
                let panel = panel.as_str().unwrap_or_default();
                panic!("never seen: {what}\n{}\nThe inspector shows:\n{panel}", self.printed());
            }
            std::thread::sleep(Duration::from_millis(30));
        }
    }

    /// Saves the screen beside the project's files if the variable `PHOTOGRAPH` is set. That needs
    /// ImageMagick.
    pub fn photograph(&self, name: &str) {
        if std::env::var_os("PHOTOGRAPH").is_some() {
            let path = self.output.with_file_name(format!("{name}.png"));
            let mut import = Command::new("import");
            import.args(["-display", &self.display.name, "-window", "root"]).arg(path);
            assert!(import.status().unwrap().success());
        }
    }

    /// Waits until a script is truthy in the window with this title.
    #[track_caller]
    pub fn sees_that(&self, title: &str, script: &str) -> &Self {
        self.waits(40, script, || self.evaluate(title, script));
        self
    }

    #[track_caller]
    pub fn sees(&self, title: &str, text: &str) -> &Self {
        self.sees_that(title, &format!("document.body.innerText.includes({})", json!(text)))
    }

    /// Waits until a recorded step holds this code.
    #[track_caller]
    pub fn sees_step(&self, code: &str) -> &Self {
        self.sees_that(PANEL, &format!("steps.textContent.includes({})", json!(code)))
    }

    #[track_caller]
    pub fn sees_colour(&self, colour: [u8; 3]) {
        self.waits(40, "a colour", || self.display.shows(colour).then_some(()));
    }

    #[track_caller]
    pub fn sees_printed(&self, text: &str) -> &Self {
        self.waits(40, text, || self.printed().contains(text).then_some(()));
        self
    }

    /// Runs xdotool, and returns what it prints.
    fn xdotool(&self, arguments: &[&str]) -> String {
        let mut xdotool = Command::new("xdotool");
        let output = xdotool.args(arguments).env("DISPLAY", &self.display.name).output();
        String::from_utf8(output.expect("xdotool; scripts/test installs it").stdout).unwrap()
    }

    #[track_caller]
    pub fn points_at(&self, title: &str, selector: &str) -> &Self {
        let script = format!("({LOCATE})({})", json!(selector));
        let point = self.waits(40, selector, || self.evaluate(title, &script));
        let [x, y] = [0, 1].map(|axis| point[axis].as_f64().unwrap().round());
        // A drag needs more than one move.
        for x in [x - 2.0, x - 1.0, x] {
            self.xdotool(&["mousemove", &x.to_string(), &y.to_string()]);
        }
        self
    }

    #[track_caller]
    pub fn clicks(&self, title: &str, selector: &str) -> &Self {
        self.points_at(title, selector).uses_mouse("click 1")
    }

    /// `actions` are xdotool's, such as `mousedown 1`.
    pub fn uses_mouse(&self, actions: &str) -> &Self {
        self.xdotool(&Vec::from_iter(actions.split(' ')));
        self
    }

    /// Gives the keyboard to the window under the mouse at once, as a window manager would.
    pub fn turns_to_window(&self) -> &Self {
        self.uses_mouse("getmouselocation windowfocus --sync")
    }

    pub fn types(&self, text: &str) -> &Self {
        self.turns_to_window().xdotool(&["type", "--", text]);
        self
    }

    /// `key` is xdotool's name, such as `Return`.
    pub fn presses(&self, key: &str) -> &Self {
        self.xdotool(&["key", key]);
        self
    }

    /// Presses `key` until the browser's own dialog has been answered. That dialog cannot be read,
    /// and ignores keys for its first moments.
    #[track_caller]
    pub fn answers_dialog(&self, key: &str) -> &Self {
        let count = "steps.textContent.split('on_dialog').length";
        let before = self.evaluate(PANEL, count);
        let mut next_press = Instant::now() + Duration::from_secs(1);
        self.waits(40, "an answered dialog", || {
            if Instant::now() > next_press {
                self.presses(key);
                next_press = Instant::now() + Duration::from_secs(5);
            }
            (self.evaluate(PANEL, count) != before).then_some(())
        });
        self
    }

    /// Takes the offered assertion that holds this code.
    #[track_caller]
    pub fn takes_offer(&self, code: &str) -> &Self {
        self.clicks(PANEL, &format!(".offer :: {code}")).sees_step(code)
    }

    pub fn presses_ctrl_c_in_the_terminal(&self) {
        // SAFETY: `kill` touches no memory.
        unsafe { libc::kill(self.command.borrow().id() as i32, libc::SIGINT) };
    }

    /// Waits for the command to end. Returns whether it has succeeded, and what it has printed.
    #[track_caller]
    pub fn waits_for_the_end(mut self) -> (bool, String) {
        let deadline = Instant::now() + Duration::from_secs(60);
        while !self.has_ended() {
            assert!(Instant::now() < deadline, "the command does not end:\n{}", self.printed());
            std::thread::sleep(Duration::from_millis(30));
        }
        (self.command.get_mut().wait().unwrap().success(), self.printed())
    }
}

impl Drop for Person {
    fn drop(&mut self) {
        let command = self.command.get_mut();
        let _ = command.kill().and_then(|()| command.wait());
    }
}
