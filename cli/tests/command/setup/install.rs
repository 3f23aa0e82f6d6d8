//! Tests of `cargo mendwright install`. A local server plays the download mirror, and its archives
//! contain a shell script in place of the browser.

use std::io::{Cursor, Write};
use std::sync::LazyLock;
use std::sync::mpsc::{Receiver, channel};

use mendwright::__private::{Doctor, PINNED_VERSION};

use crate::support::project::{Project, assert_contains_all, run_to_end};
use crate::support::server::{response, serve};

const PLATFORM: &str = if cfg!(target_arch = "aarch64") { "linux-arm64" } else { "linux64" };

/// A shell script that starts the browser which this machine already has.
static WORKING: LazyLock<String> = LazyLock::new(|| {
    let found = Doctor::for_package("/".as_ref()).unwrap().check_browser().unwrap();
    format!("exec '{}' \"$@\"", found.split_once(" at ").unwrap().1)
});

/// A script that behaves like Chrome under AppArmor: it prints its version, but only starts with
/// `--no-sandbox`.
const WITHOUT_SANDBOX: &str = r#"case " $* " in
    *" --version "*) echo 'Google Chrome for Testing'; exit ;;
    *" --no-sandbox "*) ;;
    *) echo '[7:7:FATAL:zygote_host_impl_linux.cc:1] No usable sandbox!' >&2; exit 134 ;;
esac"#;

const DATA: &[u8] = b"the data that has a checksum";

/// Builds an archive with the layout of Chrome for Testing's, in which `script` is the program. As
/// in the archives for macOS, a symbolic link comes before its target.
fn archive(product: &str, script: &str) -> Vec<u8> {
    let folder = format!("{product}-{PLATFORM}");
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let deflated = zip::write::SimpleFileOptions::default().unix_permissions(0o755);
    zip.add_symlink(format!("{folder}/Resources"), "Versions/Current/data", deflated).unwrap();
    zip.add_symlink(format!("{folder}/Versions/Current"), "1", deflated).unwrap();
    let stored = deflated.compression_method(zip::CompressionMethod::Stored);
    zip.start_file(format!("{folder}/Versions/1/data"), stored).unwrap();
    zip.write_all(DATA).unwrap();
    zip.start_file(format!("{folder}/{product}"), deflated).unwrap();
    write!(zip, "#!/bin/sh\n{script}\n").unwrap();
    zip.finish().unwrap().into_inner()
}

/// What the server does with one request for an archive.
#[derive(Clone, Copy)]
enum Answer {
    Working,
    Status(u16),
    Redirect,
    /// The connection closes before the announced length.
    CutOff,
    WrongChecksum,
    LoginPage,
    WithoutProgram,
    MissingLibrary,
    WithoutSandbox,
    /// The archive's script kills the `install` command when the command tests the browser.
    Interrupting,
}

impl Answer {
    fn bytes(self, path: &str, product: &str) -> Vec<u8> {
        let with_script = |script: &str| response(200, &archive(product, script));
        let mut whole = with_script(&WORKING);
        match self {
            Self::Working => whole,
            Self::Status(status) => response(status, b""),
            Self::Redirect => format!("HTTP/1.1 302 X\r\nlocation: {path}\r\n\r\n").into(),
            Self::CutOff => whole[..whole.len() - 100].to_vec(),
            Self::WrongChecksum => {
                let at = whole.windows(DATA.len()).position(|bytes| bytes == DATA).unwrap();
                whole[at] ^= 1;
                whole
            }
            Self::LoginPage => response(200, b"<h1>Sign in to use this network</h1>"),
            Self::WithoutProgram => response(200, &archive("other", "")),
            Self::MissingLibrary => {
                with_script("echo 'error while loading shared libraries: libnss3.so' >&2; exit 127")
            }
            Self::Interrupting => with_script("kill -KILL $PPID"),
            Self::WithoutSandbox => with_script(&format!("{WITHOUT_SANDBOX}\n{}", *WORKING)),
        }
    }
}

/// Starts a mirror that answers requests for Chrome for Testing's archives with `answers`, in
/// order. Returns its URL, which has a password in it, and a channel that gets a message for each
/// request.
fn mirror(answers: &[Answer]) -> (String, Receiver<()>) {
    let (mut answers, (report, requests)) = (Vec::from(answers).into_iter(), channel());
    let address = serve(move |path| {
        report.send(()).unwrap();
        let folder = format!("/mirror/chrome-for-testing-public/{PINNED_VERSION}/{PLATFORM}/");
        let mut products = ["chrome-headless-shell", "chrome"].into_iter();
        let product = products.find(|it| path == format!("{folder}{it}-{PLATFORM}.zip"));
        match product.zip(answers.next()) {
            Some((product, answer)) => answer.bytes(path, product),
            None => response(404, b""),
        }
    });
    (format!("{address}/mirror/").replace("://", "://me:hunter2@"), requests)
}

/// Runs `cargo mendwright` against a mirror with these answers, and returns its output. Asserts the
/// exit code, that there was exactly one request for each answer, and that the password is not
/// printed.
#[track_caller]
fn run(project: &Project, arguments: &str, answers: &[Answer], code: i32) -> String {
    let (mirror, requests) = mirror(answers);
    let mut command = project.mendwright();
    command.env("MENDWRIGHT_INSTALL_MIRROR", mirror).env("MENDWRIGHT_INSTALL_DIR", "browsers");
    let command = command.env_remove("MENDWRIGHT_BROWSER").args(arguments.split(' '));
    let printed = run_to_end(command, "", code);
    assert_eq!(requests.try_iter().count(), answers.len(), "{printed}");
    assert!(!printed.contains("hunter2"), "{printed}");
    printed
}

#[track_caller]
fn assert_nothing_is_kept(project: &Project) {
    assert_eq!(project.0.join("browsers").read_dir().unwrap().count(), 0);
}

#[test]
fn a_browser_is_installed_once_and_then_used() {
    let project = Project::empty("installing");
    let folder =
        format!("browsers/headless-shell-{PINNED_VERSION}/chrome-headless-shell-{PLATFORM}");
    let printed = run(&project, "install", &[Answer::Redirect, Answer::Working], 0);
    assert_contains_all(&printed, &["Installed", &folder]);
    assert_eq!(project.read(&format!("{folder}/Resources")).as_bytes(), DATA);
    assert_contains_all(
        &run(&project, "install --headful", &[Answer::Working], 0),
        &["Already installed", &format!("chrome-{PLATFORM}/chrome")],
    );
    run(&project, "install --force", &[Answer::MissingLibrary], 2);
    assert_contains_all(&run(&project, "doctor", &[], 0), &["ok    browser", &folder]);
    run(&project, "install --force", &[Answer::Working], 0);
    assert_eq!(project.0.join("browsers").read_dir().unwrap().count(), 2);
}

#[test]
fn a_broken_download_is_tried_again_and_never_kept() {
    let project = Project::empty("installing-broken");
    assert_contains_all(
        &run(&project, "install", &[Answer::Status(404)], 2),
        &["404", "install.mirror"],
    );
    let broken = [Answer::LoginPage, Answer::WithoutProgram, Answer::WrongChecksum];
    assert_contains_all(
        &run(&project, "install", &broken, 2),
        &["lacks chrome-headless-shell", "checksum"],
    );
    assert_nothing_is_kept(&project);
    let printed =
        run(&project, "install", &[Answer::Status(503), Answer::CutOff, Answer::Working], 0);
    assert_contains_all(&printed, &["503", "Trying again", "Installed"]);
}

#[test]
fn the_files_of_an_interrupted_install_are_removed_by_the_next_install() {
    let project = Project::empty("installing-interrupted");
    let (mirror, _requests) = mirror(&[Answer::Interrupting]);
    let mut command = project.mendwright();
    command.env("MENDWRIGHT_INSTALL_MIRROR", mirror).env("MENDWRIGHT_INSTALL_DIR", "browsers");
    assert_eq!(command.arg("install").output().unwrap().status.code(), None);
    assert_eq!(project.0.join("browsers").read_dir().unwrap().count(), 1);
    run(&project, "install", &[Answer::Status(404)], 2);
    assert_nothing_is_kept(&project);
}

#[test]
fn a_browser_that_does_not_start_is_explained_and_not_kept() {
    let project = Project::empty("installing-unfit");
    let printed = run(&project, "install", &[Answer::MissingLibrary], 2);
    assert_contains_all(&printed, &["does not start", "libnss3.so", "Install the library"]);
    // For the root user, the sandbox is off unless the settings ask for it.
    project.write("mendwright.toml", "sandbox = true");
    let printed = run(&project, "install", &[Answer::WithoutSandbox], 2);
    assert_contains_all(&printed, &["was not kept", "No usable sandbox!", "`sandbox = false`"]);
    assert_nothing_is_kept(&project);

    project.write("mendwright.toml", "sandbox = false");
    run(&project, "install", &[Answer::WithoutSandbox], 0);
    project.write("mendwright.toml", "sandbox = true");
    assert_contains_all(
        &run(&project, "install", &[], 2),
        &["is installed, but", "No usable sandbox!"],
    );
}

#[test]
fn a_browser_of_another_version_is_not_used() {
    let project = Project::empty("installing-old");
    run(&project, "install", &[Answer::Working], 0);
    let [pinned, old] = [PINNED_VERSION, "150.0.1.2"].map(|it| format!("headless-shell-{it}"));
    let browsers = project.0.join("browsers");
    std::fs::rename(browsers.join(pinned), browsers.join(&old)).unwrap();
    // Earlier releases recorded their installed browser in this file. It must be ignored too.
    let program = format!("{old}/chrome-headless-shell-{PLATFORM}/chrome-headless-shell");
    project.write("browsers/headless-shell.txt", &program);
    let printed = run(&project, "doctor", &[], 0);
    assert!(printed.contains("ok    browser") && !printed.contains(&old), "{printed}");
}
