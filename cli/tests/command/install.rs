//! `install`, from a server whose archives hold a script in the browser's place.

use std::io::{Cursor, Write};
use std::sync::LazyLock;
use std::sync::mpsc::{Receiver, channel};

use mendwright::__private::{Checkup, PINNED_VERSION};

use crate::project::{Project, assert_has, finish};
use crate::server::{response, serve};

const PLATFORM: &str = if cfg!(target_arch = "aarch64") { "linux-arm64" } else { "linux64" };

/// A script that starts this machine's browser.
static WORKING: LazyLock<String> = LazyLock::new(|| {
    let found = Checkup::of("/".as_ref()).unwrap().browser().unwrap();
    format!("exec '{}' \"$@\"", found.split_once(" at ").unwrap().1)
});

/// As Chrome under AppArmor, it tells its version but does not start with a sandbox.
const WITHOUT_SANDBOX: &str = r#"case " $* " in
    *" --version "*) echo 'Google Chrome for Testing'; exit ;;
    *" --no-sandbox "*) ;;
    *) echo '[7:7:FATAL:zygote_host_impl_linux.cc:1] No usable sandbox!' >&2; exit 134 ;;
esac"#;

const DATA: &[u8] = b"the data that has a checksum";

/// An archive laid out as Chrome for Testing's is. As in those for macOS, a link comes before its
/// target.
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
    /// The command is killed while it tries the browser out.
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

/// Gives the answers in turn, to the paths that Chrome for Testing has. Reports each request.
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

/// Runs the command, which must ask the mirror for just these answers.
#[track_caller]
fn run(project: &Project, arguments: &str, answers: &[Answer], code: i32) -> String {
    let ((mirror, requests), mut command) = (mirror(answers), project.ours());
    command.env("MENDWRIGHT_INSTALL_MIRROR", mirror).env("MENDWRIGHT_INSTALL_DIR", "browsers");
    let command = command.env_remove("MENDWRIGHT_BROWSER").args(arguments.split(' '));
    let printed = finish(command, "", code);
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
    assert_has(&printed, &["Installed", &folder]);
    assert_eq!(project.read(&format!("{folder}/Resources")).as_bytes(), DATA);
    assert_has(
        &run(&project, "install --headful", &[Answer::Working], 0),
        &["Already installed", &format!("chrome-{PLATFORM}/chrome")],
    );
    run(&project, "install --force", &[Answer::MissingLibrary], 2);
    assert_has(&run(&project, "doctor", &[], 0), &["ok    browser", &folder]);
    run(&project, "install --force", &[Answer::Working], 0);
    assert_eq!(project.0.join("browsers").read_dir().unwrap().count(), 2);
}

#[test]
fn a_broken_download_is_tried_again_and_never_kept() {
    let project = Project::empty("installing-broken");
    assert_has(&run(&project, "install", &[Answer::Status(404)], 2), &["404", "install.mirror"]);
    let broken = [Answer::LoginPage, Answer::WithoutProgram, Answer::WrongChecksum];
    assert_has(&run(&project, "install", &broken, 2), &["lacks chrome-headless-shell", "checksum"]);
    assert_nothing_is_kept(&project);
    let printed =
        run(&project, "install", &[Answer::Status(503), Answer::CutOff, Answer::Working], 0);
    assert_has(&printed, &["503", "Trying again", "Installed"]);
}

#[test]
fn what_an_interrupted_install_leaves_is_removed_by_the_next() {
    let project = Project::empty("installing-interrupted");
    let ((mirror, _requests), mut command) = (mirror(&[Answer::Interrupting]), project.ours());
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
    assert_has(&printed, &["does not start", "libnss3.so", "Install the library"]);
    // Root has no sandbox unless it is demanded.
    project.write("mendwright.toml", "sandbox = true");
    let printed = run(&project, "install", &[Answer::WithoutSandbox], 2);
    assert_has(&printed, &["was not kept", "No usable sandbox!", "`sandbox = false`"]);
    assert_nothing_is_kept(&project);

    project.write("mendwright.toml", "sandbox = false");
    run(&project, "install", &[Answer::WithoutSandbox], 0);
    project.write("mendwright.toml", "sandbox = true");
    assert_has(&run(&project, "install", &[], 2), &["is installed, but", "No usable sandbox!"]);
}

#[test]
fn a_browser_of_another_pin_is_not_used() {
    let project = Project::empty("installing-old");
    run(&project, "install", &[Answer::Working], 0);
    let [pinned, old] = [PINNED_VERSION, "150.0.1.2"].map(|it| format!("headless-shell-{it}"));
    let browsers = project.0.join("browsers");
    std::fs::rename(browsers.join(pinned), browsers.join(&old)).unwrap();
    // Earlier releases named their browser in this file.
    let program = format!("{old}/chrome-headless-shell-{PLATFORM}/chrome-headless-shell");
    project.write("browsers/headless-shell.txt", &program);
    let printed = run(&project, "doctor", &[], 0);
    assert!(printed.contains("ok    browser") && !printed.contains(&old), "{printed}");
}
