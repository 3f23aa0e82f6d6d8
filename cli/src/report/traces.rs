//! Loads the files that a test has written beside its record, for the report: its trace, its
//! screenshots, its DOM snapshots and its videos. A trace holds the details of a test's steps and
//! its console and network logs. A DOM snapshot is a copy of a page, which the report draws again.
//! These files may be encrypted with age.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::io::Read;
use std::path::{Path, PathBuf};

use flate2::Compression;
use flate2::read::ZlibEncoder;
use mendwright::__private::digest;
use mendwright::__private::format::{DOM_EXTENSION, ENCRYPTED_EXTENSION, TRACE_EXTENSION, Trace};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::error::{Error, Result};

const PNG_SIGNATURE: &[u8] = b"\x89PNG\r\n\x1a\n";

/// Loads traces, and collects their files and the problems that it meets.
pub struct TraceReader {
    /// The private keys for decryption.
    identities: Vec<Box<dyn age::Identity>>,
    /// The bytes that the HTML page embeds, by the name under which its script asks for them. A
    /// name ends in a digest, so that a screen or a style sheet which many tests show is stored
    /// once.
    pub embedded: BTreeMap<String, Vec<u8>>,
    /// The files that could not be loaded, each with the reason.
    pub problems: Vec<(PathBuf, String)>,
    pub decrypted_files: usize,
    /// How many encrypted traces were skipped because there is no key.
    pub traces_left_encrypted: usize,
}

#[derive(Default)]
pub struct LoadedTrace {
    pub trace: Option<Trace>,
    /// Why `trace` is `None`, although the test wrote a trace.
    pub withheld: Option<String>,
}

/// The fields of a line of a DOM file that say what it is.
#[derive(Deserialize)]
struct DomLine {
    line: String,
    id: serde_json::Value,
}

/// Returns the path of the file with this extension beside a record, whether encrypted or not.
fn file_beside(record: &Path, extension: &str) -> Option<PathBuf> {
    let encrypted = record.with_extension(format!("{extension}.{ENCRYPTED_EXTENSION}"));
    [record.with_extension(extension), encrypted].into_iter().find(|path| path.is_file())
}

fn parse_json<T: DeserializeOwned>(bytes: &[u8]) -> std::result::Result<T, String> {
    serde_json::from_slice(bytes).map_err(|error| error.to_string())
}

fn is_encrypted(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == ENCRYPTED_EXTENSION)
}

fn compressed(bytes: &[u8]) -> std::result::Result<Vec<u8>, String> {
    let mut output = Vec::new();
    let mut encoder = ZlibEncoder::new(bytes, Compression::new(3));
    encoder.read_to_end(&mut output).map_err(|error| error.to_string())?;
    Ok(output)
}

/// Parses a private key of either kind: X25519 or post-quantum.
#[allow(deprecated, reason = "most keys in use are X25519 ones")]
fn identity(key: &str) -> Option<Box<dyn age::Identity>> {
    match key.parse::<age::x25519::Identity>() {
        Ok(classic) => Some(Box::new(classic)),
        Err(_) => Some(Box::new(key.parse::<age::pq::Identity>().ok()?)),
    }
}

/// Reads an age identity file: one private key on each line, with `#` for comments.
fn identities_in(path: &Path) -> Result<Vec<Box<dyn age::Identity>>> {
    let text = std::fs::read_to_string(path).map_err(Error::at(path))?;
    let keys =
        text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
    let keys: Option<Vec<_>> = keys.map(identity).collect();
    keys.filter(|keys| !keys.is_empty()).ok_or_else(|| Error::Identity(path.to_owned()))
}

impl TraceReader {
    pub fn new(identity: Option<&Path>) -> Result<Self> {
        let identities = identity.map(identities_in).transpose()?.unwrap_or_default();
        Ok(Self {
            identities,
            embedded: BTreeMap::new(),
            problems: Vec::new(),
            decrypted_files: 0,
            traces_left_encrypted: 0,
        })
    }

    /// Loads the trace that belongs to the record file `record`, if there is one.
    pub fn load_trace(&mut self, record: &Path) -> LoadedTrace {
        let withheld = |why: String| LoadedTrace { trace: None, withheld: Some(why) };
        let Some(path) = file_beside(record, TRACE_EXTENSION) else {
            return LoadedTrace::default();
        };
        if is_encrypted(&path) && self.identities.is_empty() {
            self.traces_left_encrypted += 1;
            return withheld("It is encrypted. Build the report with --identity.".to_owned());
        }
        match self.read(&path).and_then(|bytes| parse_json(&bytes)) {
            Ok(trace) => LoadedTrace { trace: Some(trace), withheld: None },
            Err(problem) => {
                self.problems.push((path, problem.clone()));
                withheld(format!("It cannot be opened: {problem}."))
            }
        }
    }

    /// Loads the trace of a try that is not itself in the report, and so reports no problem with
    /// it.
    pub fn load_trace_quietly(&mut self, record: &Path) -> Option<Trace> {
        parse_json(&self.read(&file_beside(record, TRACE_EXTENSION)?).ok()?).ok()
    }

    /// Loads a screenshot for the page to embed, and returns its digest.
    pub fn load_picture(&mut self, record: &Path, name: &str) -> Option<String> {
        self.load_named(record, name, "picture", |bytes| match bytes.starts_with(PNG_SIGNATURE) {
            true => Ok(()),
            false => Err("it is no PNG"),
        })
    }

    /// Loads a video for the page to embed, and returns its digest.
    pub fn load_video(&mut self, record: &Path, name: &str) -> Option<String> {
        if is_encrypted(Path::new(name)) && self.identities.is_empty() {
            return None;
        }
        self.load_named(record, name, "video", |bytes| match bytes.get(4..8) {
            Some(b"ftyp") => Ok(()),
            _ => Err("it is no MP4"),
        })
    }

    fn load_named(
        &mut self,
        record: &Path,
        name: &str,
        kind: &str,
        check: fn(&[u8]) -> std::result::Result<(), &'static str>,
    ) -> Option<String> {
        // Use only the file name. A trace may come from an untrusted source, and must not pull
        // files from other folders into the report.
        let path = record.with_file_name(Path::new(name).file_name()?);
        let loaded = self.read(&path).and_then(|bytes| {
            check(&bytes)?;
            Ok(self.embed(kind, bytes))
        });
        loaded.map_err(|problem| self.problems.push((path, problem))).ok()
    }

    fn embed(&mut self, kind: &str, bytes: Vec<u8>) -> String {
        let digest = digest(&bytes);
        self.embedded.insert(format!("{kind}-{digest}"), bytes);
        digest
    }

    /// Loads the DOM snapshots that belong to `record` for the page to embed, and returns their
    /// digest. Returns `None` if there are none.
    pub fn load_dom(&mut self, record: &Path) -> Option<String> {
        let path = file_beside(record, DOM_EXTENSION)?;
        let loaded = self.read(&path).and_then(|bytes| self.embed_dom(&bytes));
        loaded.map_err(|problem| self.problems.push((path, problem))).ok()
    }

    /// Embeds each resource (a style sheet, a font or an image) by itself, and the other lines of
    /// the file together. All are compressed.
    fn embed_dom(&mut self, file: &[u8]) -> std::result::Result<String, String> {
        let mut own_lines = Vec::new();
        for line in file.split_inclusive(|byte| *byte == b'\n') {
            let DomLine { line: kind, id } = parse_json(line)?;
            if kind != "resource" {
                own_lines.extend_from_slice(line);
                continue;
            }
            let id = id.as_str().filter(|id| id.bytes().all(|byte| byte.is_ascii_alphanumeric()));
            let name = format!("resource-{}", id.ok_or("a resource has no valid id")?);
            if let Entry::Vacant(entry) = self.embedded.entry(name) {
                entry.insert(compressed(line)?);
            }
        }
        Ok(self.embed("dom", compressed(&own_lines)?))
    }

    /// Reads a file, and decrypts it if its extension says that it is encrypted.
    fn read(&mut self, path: &Path) -> std::result::Result<Vec<u8>, String> {
        let bytes = std::fs::read(path).map_err(|error| error.to_string())?;
        if !is_encrypted(path) {
            return Ok(bytes);
        }
        let identities = self.identities.iter().map(|identity| &**identity);
        let reader = age::Decryptor::new_buffered(&bytes[..])
            .and_then(|decryptor| decryptor.decrypt(identities));
        let mut reader = reader.map_err(|error| match error {
            age::DecryptError::NoMatchingKeys => "it was encrypted for another identity".to_owned(),
            error => error.to_string(),
        })?;
        let mut plain = Vec::new();
        reader.read_to_end(&mut plain).map_err(|error| error.to_string())?;
        self.decrypted_files += 1;
        Ok(plain)
    }
}
