//! `install`: fetches the Chrome for Testing that this release pins.

use std::env::consts::{ARCH, OS};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use chromiumoxide_fetcher::{
    BrowserFetcher, BrowserFetcherInstallation, BrowserFetcherOptions, BrowserHost, BrowserKind,
    BuildInfo, Platform, Version,
};
use indicatif::{ProgressBar, ProgressStyle};
use mendwright::__private::{CommandSettings, INSTALL_NOTES};

use crate::Outcome;
use crate::error::{Error, Result};
use crate::files;
use crate::terminal::GOOD;
use crate::workspace::settings_folder;

const PINNED: Version = Version::exact(161, 0, 8219, 4);
/// How long a server may send nothing.
const PATIENCE: Duration = Duration::from_secs(60);

#[derive(clap::Args)]
pub struct Options {
    /// Also fetch the full browser, which showing a window needs
    #[arg(long)]
    headful: bool,
    /// Fetch it again, even if it is there
    #[arg(long)]
    force: bool,
}

pub fn run(options: &Options, manifest: Option<&Path>) -> Result<Outcome> {
    let settings = CommandSettings::of(&settings_folder(manifest)?).map_err(Error::Settings)?;
    let folder = settings.browsers_dir.ok_or(Error::NoHome)?;
    std::fs::create_dir_all(&folder).map_err(Error::at(&folder))?;
    let kinds =
        [(BrowserKind::ChromeHeadlessShell, "headless-shell"), (BrowserKind::Chrome, "chrome")];
    for ((kind, name), note) in
        kinds.into_iter().zip(INSTALL_NOTES).take(1 + usize::from(options.headful))
    {
        let (home, note) = (format!("{name}-{PINNED}"), folder.join(note));
        let noted = std::fs::read_to_string(&note).unwrap_or_default();
        if !options.force && Path::new(&noted).starts_with(&home) && folder.join(&noted).is_file() {
            writeln!(anstream::stdout(), "Already installed: {}", folder.join(noted).display())?;
            continue;
        }
        let mirror = settings.install_mirror.as_deref().map(|it| it.trim_end_matches('/'));
        let host = mirror.map_or_else(|| BrowserHost::current(kind), BrowserHost::single);
        let program = Path::new(&home).join(install(kind, host, &folder.join(&home))?);
        std::fs::write(&note, program.to_string_lossy().as_bytes()).map_err(Error::at(&note))?;
        writeln!(anstream::stdout(), "{GOOD}Installed{GOOD:#} {}", folder.join(program).display())?;
    }
    Ok(Outcome::Done)
}

/// Returns the program's path within `home`, which appears whole or not at all.
fn install(kind: BrowserKind, host: BrowserHost, home: &Path) -> Result<PathBuf> {
    let platform = match (OS, ARCH) {
        ("linux", "x86_64") => Platform::Linux,
        ("macos", "x86_64") => Platform::Mac,
        ("macos", "aarch64") => Platform::MacArm,
        ("windows", "x86") => Platform::Win32,
        ("windows", _) => Platform::Win64,
        _ => return Err(Error::NoBuild),
    };
    let url = kind.download_url(platform, &BuildInfo::version(PINNED.to_string()), &host);
    let staging = tempfile::tempdir_in(home.parent().unwrap_or(home)).map_err(Error::at(home))?;
    let options = BrowserFetcherOptions::builder()
        .with_kind(kind)
        .with_version(PINNED)
        .with_platform(platform)
        .with_host(host)
        .with_path(staging.path());
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let fetched = options.build().map_err(causes).and_then(|options| {
        runtime.block_on(fetch(BrowserFetcher::new(options), &url, staging.path()))
    });
    let fetched =
        fetched.map_err(|problem| Error::Download { url: without_password(&url), problem })?;
    try_out(&fetched.executable_path)?;

    if home.exists() {
        std::fs::remove_dir_all(home).map_err(Error::at(home))?;
    }
    std::fs::rename(&fetched.folder_path, home).map_err(Error::at(home))?;
    let program = &fetched.executable_path;
    Ok(program.strip_prefix(&fetched.folder_path).unwrap_or(program).to_owned())
}

/// The fetcher tells nothing of its progress, so the archive is watched as it grows.
async fn fetch(
    fetcher: BrowserFetcher,
    url: &str,
    staging: &Path,
) -> std::result::Result<BrowserFetcherInstallation, String> {
    let head = reqwest::Client::new().head(url).timeout(PATIENCE).send().await;
    let head = head.map_err(|error| causes(error.without_url()))?;
    let length = head.headers().get("content-length").filter(|_| head.status().is_success());
    let bar = match length.and_then(|length| length.to_str().ok()?.parse().ok()) {
        Some(length) => {
            ProgressBar::new(length).with_style(style("{wide_bar} {bytes} of {total_bytes}"))
        }
        None => ProgressBar::no_length().with_style(style("{spinner} {bytes}")),
    };
    anstream::eprintln!("Fetching {}", without_password(url));
    let (mut fetching, mut grew) = (std::pin::pin!(fetcher.fetch()), Instant::now());
    let fetched = loop {
        if let Ok(fetched) = tokio::time::timeout(Duration::from_millis(100), &mut fetching).await {
            break fetched.map_err(|error| match head.status() {
                status if status.is_success() => causes(error),
                status => format!("the server answered {status}"),
            });
        }
        let entries = files::list(staging).unwrap_or_default();
        let archive =
            entries.iter().find(|entry| entry.is_file()).and_then(|it| it.metadata().ok());
        let size = archive.map_or(bar.position(), |archive| archive.len());
        if size > bar.position() || entries.iter().any(|unpacked| unpacked.is_dir()) {
            grew = Instant::now();
        } else if grew.elapsed() > PATIENCE {
            break Err(format!("the server has sent nothing for {} s", PATIENCE.as_secs()));
        }
        bar.set_position(size);
    };
    bar.finish_and_clear();
    fetched
}

fn style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar())
}

fn causes(error: impl std::error::Error) -> String {
    let chain = std::iter::successors(Some(&error as &dyn std::error::Error), |it| (*it).source());
    chain.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}

fn without_password(url: &str) -> String {
    let Ok(mut url) = reqwest::Url::parse(url) else { return url.to_owned() };
    let _ = (url.set_username(""), url.set_password(None));
    url.into()
}

/// Tests prefer an installed browser, so one that cannot start would spoil a machine that works.
fn try_out(program: &Path) -> Result<()> {
    // On Windows, `--version` opens a window.
    if cfg!(windows) {
        return program.metadata().map(drop).map_err(|error| Error::Unusable(error.to_string()));
    }
    match std::process::Command::new(program).arg("--version").output() {
        Ok(output) if output.status.success() => Ok(()),
        Ok(output) => {
            Err(Error::Unusable(String::from_utf8_lossy(&output.stderr).trim().to_owned()))
        }
        Err(error) => Err(Error::Unusable(error.to_string())),
    }
}
