//! Reads the output of the servers in the `[web_server]` settings, so that a failure can quote it.
//! Passwords, tokens and other secrets in the output are masked first.

use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;

use super::run_folder::RunFolder;
use crate::config::WebServer;
use crate::record::open_private;
use crate::redact::MASK;
use crate::redact::{Redactor, has_credential_name, is_distinctive};

/// If a server has printed more bytes than this, only the last ones are read.
const MAX_BYTES_READ: u64 = 256 << 10;

/// The file in the test run's shared folder where each test lists its secrets, as one JSON string
/// per line.
const SECRETS_FILE: &str = "secrets";

/// A reader for the file that holds the output of a server's command.
#[derive(Clone)]
pub(crate) struct ServerLog {
    /// The command line, as it is written in the settings.
    command: String,
    path: PathBuf,
    /// The byte offset in the file before which output is ignored.
    start: u64,
    /// The values in the command's environment and arguments that look like credentials.
    secrets: Vec<String>,
    /// The byte offsets at which the test has sent an action, each with the number of that step.
    actions: Vec<(u64, u32)>,
}

impl ServerLog {
    /// Makes a reader for all output of `command`, past and future, in the file at `path`.
    pub(super) fn new(server: &WebServer, command: &str, path: PathBuf) -> Self {
        let mut variables = server.env.clone();
        variables.extend(crate::config::variables());
        variables.extend(named_values(command));
        let mut secrets = Vec::new();
        for (name, value) in variables {
            if has_credential_name(&name) && is_distinctive(&value) {
                secrets.push(value);
            }
        }
        Self { command: command.to_owned(), path, start: 0, secrets, actions: Vec::new() }
    }

    /// Makes the reader ignore the output that has been written so far.
    #[must_use]
    pub(super) fn skip_existing_output(self) -> Self {
        Self { start: fs::metadata(&self.path).map_or(0, |file| file.len()), ..self }
    }

    /// Notes that later output follows the action with this step number.
    pub fn note_action(&mut self, step: u32) {
        let offset = fs::metadata(&self.path).map_or(0, |file| file.len());
        self.actions.pop_if(|(earlier, _)| *earlier == offset);
        self.actions.push((offset, step));
    }

    /// Returns whether the output has the message with which Cargo ends a failed build. The word
    /// "error" before that message is not matched, because colour codes may surround it.
    pub(super) fn has_compile_failure(&self) -> bool {
        let (_, bytes) = read_tail(&self.path, self.start).unwrap_or_default();
        String::from_utf8_lossy(&bytes).contains(" could not compile `")
    }

    /// Returns the command line, with secrets masked.
    pub fn command(&self) -> String {
        self.mask(&self.command)
    }

    /// Returns the lines of output, without colour codes and with the secrets of all tests of this
    /// run masked.
    pub fn lines(&self) -> Vec<String> {
        self.lines_with_steps().into_iter().map(|(line, _)| line).collect()
    }

    /// Like [`Self::lines`], with the number of the test's last action before each line.
    pub fn lines_with_steps(&self) -> Vec<(String, Option<u32>)> {
        static COLOUR: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"\x1b\[[0-9;]*[A-Za-z]").expect("a valid pattern"));
        let (mut offset, bytes) = read_tail(&self.path, self.start).unwrap_or_default();
        if bytes.is_empty() {
            return Vec::new();
        }
        let mut steps = bytes.split_inclusive(|byte| *byte == b'\n').map(|line| {
            let earlier = &self.actions[..self.actions.partition_point(|(at, _)| *at <= offset)];
            offset += line.len() as u64;
            earlier.last().map(|(_, step)| *step)
        });
        let text = self.mask(&COLOUR.replace_all(&String::from_utf8_lossy(&bytes), ""));
        text.lines().map(|line| (line.to_owned(), steps.next().flatten())).collect()
    }

    /// Masks the known secrets, and any value that follows a word such as `password:` or `Bearer`.
    fn mask(&self, text: &str) -> String {
        static CREDENTIAL: LazyLock<Regex> = LazyLock::new(|| {
            let name = r#"(?:authorization|cookie|api[-_]?key|password)"?\s*[:=]\s*"?"#;
            Regex::new(&format!(r#"(?i)({name}|\bbearer\s+)[^"\r\n]+"#)).expect("a valid pattern")
        });
        let redactor = Redactor::default();
        let mut secrets = shared_secrets();
        secrets.extend_from_slice(&self.secrets);
        for secret in &secrets {
            // `add_secret` also looks for the escaped forms of a secret, as in JSON or HTML. That
            // is slow, so it is used only if the secret has a character that such formats escape.
            let may_be_escaped =
                |character: char| !character.is_ascii_graphic() || r#""\&<>"#.contains(character);
            match secret.contains(may_be_escaped) {
                true => redactor.add_secret(secret),
                false => redactor.add_token(secret),
            };
        }
        let text = redactor.for_message(text);
        CREDENTIAL.replace_all(&text, format!("${{1}}{MASK}")).into_owned()
    }
}

/// Returns the name and value of each `NAME=value`, `--name=value` and `--name value` in a command
/// line.
fn named_values(command: &str) -> Vec<(String, String)> {
    let words: Vec<_> = command.split_whitespace().collect();
    let mut values = Vec::new();
    let mut add = |name: &str, value: &str| {
        values.push((name.to_owned(), value.trim_matches(['"', '\'']).to_owned()));
    };
    for word in &words {
        if let Some((name, value)) = word.split_once('=') {
            add(name, value);
        }
    }
    for pair in words.windows(2) {
        if pair[0].starts_with("--") && !pair[0].contains('=') && !pair[1].starts_with('-') {
            add(pair[0], pair[1]);
        }
    }
    values
}

/// Reads the file from the offset `start` to its end, but at most the last [`MAX_BYTES_READ`]
/// bytes. Returns the offset of the first byte, and the bytes.
fn read_tail(path: &Path, start: u64) -> io::Result<(u64, Vec<u8>)> {
    let mut file = File::open(path)?;
    let first = start.max(file.metadata()?.len().saturating_sub(MAX_BYTES_READ));
    file.seek(io::SeekFrom::Start(first))?;
    let mut bytes = Vec::new();
    file.take(MAX_BYTES_READ).read_to_end(&mut bytes)?;
    // If the limit has cut the first line, drop the rest of that line. It could hold the end of a
    // secret, which would not be recognised and masked.
    let cut_line = if first > start { bytes.iter().position(|byte| *byte == b'\n') } else { None };
    let skipped = cut_line.map_or(0, |at| at + 1);
    Ok((first + skipped as u64, bytes.split_off(skipped)))
}

/// Makes `secret` known to the other tests of the run, so that they mask it too. All tests share
/// the servers, so one test's secret may be in the output that another test's failure quotes.
pub(crate) fn share_secret(secret: &str) {
    let line = format!("{}\n", serde_json::Value::from(secret));
    if let Ok(mut file) = RunFolder::get().and_then(|run| open_private(&run.file(SECRETS_FILE))) {
        let _ = file.write_all(line.as_bytes());
    }
}

/// Returns the secrets that the tests of this run have passed to [`share_secret`].
fn shared_secrets() -> Vec<String> {
    let text = RunFolder::get().and_then(|run| fs::read_to_string(run.file(SECRETS_FILE)));
    text.unwrap_or_default().lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
}

/// Formats `lines` as a quotation to append to an error message. Each starts on a new line, after a
/// `|`.
pub(crate) fn quote_lines(lines: &[String]) -> String {
    lines.iter().map(|line| format!("\n  | {line}")).collect()
}
