//! Downloads a zip archive and unpacks it. A download that fails or arrives damaged is retried.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use reqwest::{StatusCode, Url};
use zip::result::ZipError;

use crate::error::{Error, Result};
use crate::terminal;

/// How long to wait for a server that sends nothing.
const READ_TIMEOUT: Duration = Duration::from_secs(60);
/// The pause before each retry.
const RETRY_PAUSES: [Duration; 2] = [Duration::from_millis(250), Duration::from_secs(1)];

/// Why one attempt at the download failed.
enum DownloadFailure {
    /// The connection broke, the server was busy, or the archive is damaged.
    Transient(String),
    /// The server answered with an error status that a retry would not change.
    Refused(StatusCode),
    /// The files cannot be written.
    Disk(io::Error),
}

impl From<reqwest::Error> for DownloadFailure {
    fn from(error: reqwest::Error) -> Self {
        let error: &dyn std::error::Error = &error.without_url();
        let causes = std::iter::successors(Some(error), |cause| (*cause).source());
        Self::Transient(Vec::from_iter(causes.map(ToString::to_string)).join(": "))
    }
}

impl From<ZipError> for DownloadFailure {
    fn from(error: ZipError) -> Self {
        match error {
            // A wrong checksum is reported as an I/O error too, but has no OS error code.
            ZipError::Io(error) if error.raw_os_error().is_some() => Self::Disk(error),
            ZipError::Io(error) => Self::Transient(format!("the archive is damaged: {error}")),
            error => Self::Transient(format!("the archive is damaged: {error}")),
        }
    }
}

/// Downloads the archive at `url` and unpacks it as the new folder `destination`. `expected` is the
/// relative path of a file that the archive must contain.
pub fn fetch_and_unpack(url: &str, destination: &Path, expected: &Path) -> Result<()> {
    let url =
        Url::parse(url).map_err(|error| Error::Settings(format!("install.mirror: {error}")))?;
    let shown_url = without_credentials(&url);
    anstream::eprintln!("Fetching {shown_url}");
    let mut pauses = RETRY_PAUSES.into_iter();
    let problem = loop {
        match (try_once(&url, destination, expected), pauses.next()) {
            (Ok(()), _) => return Ok(()),
            (Err(DownloadFailure::Disk(error)), _) => return Err(Error::at(destination)(error)),
            (Err(DownloadFailure::Refused(status)), _) => {
                break format!("the server answered {status}");
            }
            (Err(DownloadFailure::Transient(problem)), None) => break problem,
            (Err(DownloadFailure::Transient(problem)), Some(pause)) => {
                terminal::warn(&format!("{problem}. Trying again"));
                std::thread::sleep(pause);
            }
        }
    };
    Err(Error::Download { url: shown_url.into(), problem })
}

fn try_once(
    url: &Url,
    destination: &Path,
    expected: &Path,
) -> std::result::Result<(), DownloadFailure> {
    if destination.exists() {
        std::fs::remove_dir_all(destination).map_err(DownloadFailure::Disk)?;
    }
    std::fs::create_dir(destination).map_err(DownloadFailure::Disk)?;
    // The system removes this file however the process ends.
    let mut archive = tempfile::tempfile_in(destination).map_err(DownloadFailure::Disk)?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    runtime.map_err(DownloadFailure::Disk)?.block_on(fetch(url, &mut archive))?;
    zip::ZipArchive::new(archive)?.extract(destination)?;
    match destination.join(expected).is_file() {
        true => Ok(()),
        false => {
            Err(DownloadFailure::Transient(format!("the archive lacks {}", expected.display())))
        }
    }
}

async fn fetch(url: &Url, file: &mut File) -> std::result::Result<(), DownloadFailure> {
    let client = reqwest::Client::builder()
        .connect_timeout(READ_TIMEOUT)
        .read_timeout(READ_TIMEOUT)
        .build()?;
    let mut response = client.get(url.clone()).send().await?;
    let status = response.status();
    let is_busy = matches!(status, StatusCode::REQUEST_TIMEOUT | StatusCode::TOO_MANY_REQUESTS);
    if is_busy || status.is_server_error() {
        return Err(DownloadFailure::Transient(format!("the server answered {status}")));
    }
    if !status.is_success() {
        return Err(DownloadFailure::Refused(status));
    }
    // Dropping the bar clears it.
    let bar = progress_bar(response.content_length());
    while let Some(chunk) = response.chunk().await? {
        file.write_all(&chunk).map_err(DownloadFailure::Disk)?;
        bar.inc(chunk.len() as u64);
    }
    Ok(())
}

fn progress_bar(length: Option<u64>) -> ProgressBar {
    let (bar, template) = match length {
        Some(length) => (ProgressBar::new(length), "{wide_bar} {bytes} of {total_bytes}"),
        None => (ProgressBar::no_length(), "{spinner} {bytes}"),
    };
    bar.with_style(ProgressStyle::with_template(template).expect("a valid template"))
}

/// Returns the URL without its user name and password, so that it can be printed.
fn without_credentials(url: &Url) -> Url {
    let mut url = url.clone();
    let _ = url.set_username("");
    let _ = url.set_password(None);
    url
}
