//! Opens the traces and pictures that lie beside records, encrypted or not.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};

use mendwright::__private::digest;
use mendwright::__private::format::{ENCRYPTED_EXTENSION, TRACE_EXTENSION, Trace};

use crate::error::{Error, Result};

const PNG_SIGNATURE: &[u8] = b"\x89PNG\r\n\x1a\n";

pub struct Opener {
    identities: Vec<Box<dyn age::Identity>>,
    /// By their digests, since many tests show the same screen.
    pub pictures: BTreeMap<String, Vec<u8>>,
    pub problems: Vec<(PathBuf, String)>,
    pub decrypted: usize,
    pub locked: usize,
}

#[derive(Default)]
pub struct Opened {
    pub trace: Option<Trace>,
    /// The digest of each of its pictures, or `None` for one that is lost.
    pub pictures: Vec<Option<String>>,
    /// Why there is no trace, though one was written.
    pub withheld: Option<String>,
}

#[allow(deprecated, reason = "most keys in use are X25519 ones")]
fn identity(key: &str) -> Option<Box<dyn age::Identity>> {
    match key.parse::<age::x25519::Identity>() {
        Ok(classic) => Some(Box::new(classic)),
        Err(_) => Some(Box::new(key.parse::<age::pq::Identity>().ok()?)),
    }
}

fn identities_in(path: &Path) -> Result<Vec<Box<dyn age::Identity>>> {
    let text = std::fs::read_to_string(path).map_err(Error::at(path))?;
    let keys =
        text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
    let keys: Option<Vec<_>> = keys.map(identity).collect();
    keys.filter(|keys| !keys.is_empty()).ok_or_else(|| Error::Identity(path.to_owned()))
}

impl Opener {
    pub fn new(identity: Option<&Path>) -> Result<Self> {
        let identities = identity.map(identities_in).transpose()?.unwrap_or_default();
        Ok(Self {
            identities,
            pictures: BTreeMap::new(),
            problems: Vec::new(),
            decrypted: 0,
            locked: 0,
        })
    }

    pub fn beside(&mut self, record: &Path) -> Opened {
        let plain = record.with_extension(TRACE_EXTENSION);
        let sealed = record.with_extension(format!("{TRACE_EXTENSION}.{ENCRYPTED_EXTENSION}"));
        let withheld = |why: String| Opened { withheld: Some(why), ..Opened::default() };
        let Some(path) = [&plain, &sealed].into_iter().find(|path| path.is_file()) else {
            return Opened::default();
        };
        if *path == sealed && self.identities.is_empty() {
            self.locked += 1;
            return withheld("It is encrypted. Build the report with --identity.".to_owned());
        }
        let parse = |bytes: Vec<u8>| serde_json::from_slice(&bytes).map_err(|it| it.to_string());
        match self.read(path).and_then(parse) {
            Ok::<Trace, _>(trace) => {
                let pictures = trace.pictures.iter().map(|it| self.picture(record, &it.file));
                Opened { pictures: pictures.collect(), trace: Some(trace), withheld: None }
            }
            Err(problem) => {
                self.problems.push((path.clone(), problem.clone()));
                withheld(format!("It cannot be opened: {problem}."))
            }
        }
    }

    fn picture(&mut self, record: &Path, name: &str) -> Option<String> {
        // A trace may come from anywhere, and must not draw other files into the report.
        let path = record.with_file_name(Path::new(name).file_name()?);
        let is_png = |bytes: &Vec<u8>| bytes.starts_with(PNG_SIGNATURE);
        match self.read(&path).and_then(|it| Some(it).filter(is_png).ok_or("it is no PNG".into())) {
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

    fn read(&mut self, path: &Path) -> std::result::Result<Vec<u8>, String> {
        let bytes = std::fs::read(path).map_err(|error| error.to_string())?;
        if path.extension().is_none_or(|extension| extension != ENCRYPTED_EXTENSION) {
            return Ok(bytes);
        }
        let identities = self.identities.iter().map(|identity| &**identity);
        let reader = age::Decryptor::new_buffered(&bytes[..]).and_then(|it| it.decrypt(identities));
        let mut reader = reader.map_err(|error| match error {
            age::DecryptError::NoMatchingKeys => "it was encrypted for another identity".to_owned(),
            error => error.to_string(),
        })?;
        let mut plain = Vec::new();
        reader.read_to_end(&mut plain).map_err(|error| error.to_string())?;
        self.decrypted += 1;
        Ok(plain)
    }
}
