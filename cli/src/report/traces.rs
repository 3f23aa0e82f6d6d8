//! Loads the trace and the screenshots that a test has written beside its record, for the report. A
//! trace holds the details of a test's steps and its console and network logs. These files may be
//! encrypted with age.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};

use mendwright::__private::digest;
use mendwright::__private::format::{ENCRYPTED_EXTENSION, TRACE_EXTENSION, Trace};

use crate::error::{Error, Result};

const PNG_SIGNATURE: &[u8] = b"\x89PNG\r\n\x1a\n";

/// Loads traces, and collects their screenshots and the problems that it meets.
pub struct TraceReader {
    /// The private keys for decryption.
    identities: Vec<Box<dyn age::Identity>>,
    /// The PNG files by their digests, so that a screen which many tests show is stored once.
    pub pictures: BTreeMap<String, Vec<u8>>,
    /// The files that could not be loaded, each with the reason.
    pub problems: Vec<(PathBuf, String)>,
    pub decrypted_files: usize,
    /// How many encrypted traces were skipped because there is no key.
    pub traces_left_encrypted: usize,
}

#[derive(Default)]
pub struct LoadedTrace {
    pub trace: Option<Trace>,
    /// The digest of each screenshot in the trace, or `None` for one that could not be loaded.
    pub pictures: Vec<Option<String>>,
    /// Why `trace` is `None`, although the test wrote a trace.
    pub withheld: Option<String>,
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
            pictures: BTreeMap::new(),
            problems: Vec::new(),
            decrypted_files: 0,
            traces_left_encrypted: 0,
        })
    }

    /// Loads the trace that belongs to the record file `record`, if there is one.
    pub fn load_for_record(&mut self, record: &Path) -> LoadedTrace {
        let plain = record.with_extension(TRACE_EXTENSION);
        let encrypted = record.with_extension(format!("{TRACE_EXTENSION}.{ENCRYPTED_EXTENSION}"));
        let withheld = |why: String| LoadedTrace { withheld: Some(why), ..LoadedTrace::default() };
        let Some(path) = [&plain, &encrypted].into_iter().find(|path| path.is_file()) else {
            return LoadedTrace::default();
        };
        if *path == encrypted && self.identities.is_empty() {
            self.traces_left_encrypted += 1;
            return withheld("It is encrypted. Build the report with --identity.".to_owned());
        }
        let parse =
            |bytes: Vec<u8>| serde_json::from_slice(&bytes).map_err(|error| error.to_string());
        match self.read(path).and_then(parse) {
            Ok::<Trace, _>(trace) => {
                let pictures =
                    trace.pictures.iter().map(|picture| self.picture(record, &picture.file));
                LoadedTrace { pictures: pictures.collect(), trace: Some(trace), withheld: None }
            }
            Err(problem) => {
                self.problems.push((path.clone(), problem.clone()));
                withheld(format!("It cannot be opened: {problem}."))
            }
        }
    }

    /// Loads a screenshot into `self.pictures`, and returns its digest.
    fn picture(&mut self, record: &Path, name: &str) -> Option<String> {
        // Use only the file name. A trace may come from an untrusted source, and must not pull
        // files from other folders into the report.
        let path = record.with_file_name(Path::new(name).file_name()?);
        let require_png = |bytes: Vec<u8>| {
            if bytes.starts_with(PNG_SIGNATURE) {
                Ok(bytes)
            } else {
                Err("it is no PNG".to_owned())
            }
        };
        match self.read(&path).and_then(require_png) {
            Ok(png) => {
                let digest = digest(&png);
                self.pictures.insert(digest.clone(), png);
                Some(digest)
            }
            Err(problem) => {
                self.problems.push((path, problem));
                None
            }
        }
    }

    /// Reads a file, and decrypts it if its extension says that it is encrypted.
    fn read(&mut self, path: &Path) -> std::result::Result<Vec<u8>, String> {
        let bytes = std::fs::read(path).map_err(|error| error.to_string())?;
        if path.extension().is_none_or(|extension| extension != ENCRYPTED_EXTENSION) {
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
