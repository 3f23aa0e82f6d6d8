//! What the web servers print, which a failure shows.

use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;

use super::RunFolder;
use crate::config::WebServer;
use crate::record::open_private;
use crate::redact::MASK;
use crate::redact::{Scrubber, has_credential_name, is_telling};

/// Of a longer stretch of a log, only the end is read.
const BYTES_READ: u64 = 256 << 10;

/// The file in the run's folder where each test lists its secrets, one JSON string to a line.
const SECRETS_FILE: &str = "secrets";

/// A server's output from some moment on.
#[derive(Clone)]
pub(crate) struct Log {
    command: String,
    path: PathBuf,
    start: u64,
    /// The values among its variables and arguments that look like credentials.
    secrets: Vec<String>,
}

impl Log {
    /// All that `command` has written to `path`, and will write.
    pub(super) fn whole(server: &WebServer, command: &str, path: PathBuf) -> Self {
        let variables = server.env.iter().cloned().chain(crate::config::variables());
        let variables = variables.chain(named_values(command));
        let is_secret =
            |(name, value): &(String, String)| has_credential_name(name) && is_telling(value);
        let secrets = variables.filter(is_secret).map(|(_, value)| value).collect();
        Self { command: command.to_owned(), path, start: 0, secrets }
    }

    /// Leaves out what has been written so far.
    #[must_use]
    pub(super) fn skipping_present_output(self) -> Self {
        Self { start: fs::metadata(&self.path).map_or(0, |file| file.len()), ..self }
    }

    /// Whether it holds the words with which Cargo ends a build that has failed. Colour codes may
    /// come before them.
    pub(super) fn has_compile_failure(&self) -> bool {
        let bytes = read_end(&self.path, self.start).unwrap_or_default();
        String::from_utf8_lossy(&bytes).contains(" could not compile `")
    }

    /// The line that starts it, without secrets.
    pub fn command(&self) -> String {
        self.mask(&self.command)
    }

    /// The lines without colours, and without the secrets of any test of this run.
    pub fn lines(&self) -> Vec<String> {
        static COLOUR: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"\x1b\[[0-9;]*[A-Za-z]").expect("a valid pattern"));
        let bytes = read_end(&self.path, self.start).unwrap_or_default();
        if bytes.is_empty() {
            return Vec::new();
        }
        let text = String::from_utf8_lossy(&bytes);
        self.mask(&COLOUR.replace_all(&text, "")).lines().map(str::to_owned).collect()
    }

    fn mask(&self, text: &str) -> String {
        static HEADER: LazyLock<Regex> = LazyLock::new(|| {
            let name = r#"(?:authorization|cookie|api[-_]?key|password)"?\s*[:=]\s*"?"#;
            Regex::new(&format!(r#"(?i)({name}|\bbearer\s+)[^"\r\n]+"#)).expect("a valid pattern")
        });
        let mut scrubber = Scrubber::default();
        for secret in shared_secrets().iter().chain(&self.secrets) {
            // Looking for every spelling is slow, and only these characters have other spellings.
            match secret.contains(|it: char| !it.is_ascii_graphic() || r#""\&<>"#.contains(it)) {
                true => scrubber.add(secret),
                false => scrubber.add_token(secret),
            };
        }
        let text = scrubber.mask(text);
        HEADER.replace_all(&text, format!("${{1}}{MASK}")).into_owned()
    }
}

/// The names and values of each `NAME=value`, `--name=value` and `--name value` in a command.
fn named_values(command: &str) -> Vec<(String, String)> {
    let words: Vec<_> = command.split_whitespace().collect();
    let assignments = words.iter().filter_map(|word| word.split_once('='));
    let is_option = |pair: &&[&str]| {
        pair[0].starts_with("--") && !pair[0].contains('=') && !pair[1].starts_with('-')
    };
    let options = words.windows(2).filter(is_option).map(|pair| (pair[0], pair[1]));
    let owned = |(name, value): (&str, &str)| (name.into(), value.trim_matches(['"', '\'']).into());
    assignments.chain(options).map(owned).collect()
}

fn read_end(path: &Path, start: u64) -> io::Result<Vec<u8>> {
    let mut file = File::open(path)?;
    let first = start.max(file.metadata()?.len().saturating_sub(BYTES_READ));
    file.seek(io::SeekFrom::Start(first))?;
    let mut bytes = Vec::new();
    file.take(BYTES_READ).read_to_end(&mut bytes)?;
    // A line that is cut could show the end of a secret.
    let cut_line = if first > start { bytes.iter().position(|byte| *byte == b'\n') } else { None };
    Ok(bytes.split_off(cut_line.map_or(0, |at| at + 1)))
}

/// Lets the other tests of the run mask `secret`. A server that they share may print it while one
/// of them is failing.
pub(crate) fn share_secret(secret: &str) {
    let line = format!("{}\n", serde_json::Value::from(secret));
    let file = RunFolder::get().and_then(|run| open_private(&run.file(SECRETS_FILE)));
    let _ = file.and_then(|mut file| file.write_all(line.as_bytes()));
}

fn shared_secrets() -> Vec<String> {
    let text = RunFolder::get().and_then(|run| fs::read_to_string(run.file(SECRETS_FILE)));
    text.unwrap_or_default().lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
}

/// The lines as a report quotes them, each on a new line.
pub(crate) fn quote_lines(lines: &[String]) -> String {
    lines.iter().map(|line| format!("\n  | {line}")).collect()
}
