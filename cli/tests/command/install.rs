use std::io::{BufRead, BufReader, Cursor, Read, Write};
use std::net::TcpListener;

use mendwright::__private::Checkup;

use crate::project::{Project, assert_has, finish};

/// A server that gives a status and a body for each path. Returns its address.
pub fn serve(answer: impl Fn(&str) -> (u16, Vec<u8>) + Send + 'static) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let mut reader = BufReader::new(&stream);
            let head: Vec<_> = reader
                .by_ref()
                .lines()
                .map_while(Result::ok)
                .take_while(|it| !it.is_empty())
                .collect();
            let length =
                head.iter().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
            reader.read_exact(&mut vec![0; length.unwrap_or(0)]).unwrap();
            let (status, body) = answer(head[0].split(' ').nth(1).unwrap());
            write!(
                stream,
                "HTTP/1.1 {status} X\r\ncontent-length: {}\r\nconnection: close\r\n\r\n",
                body.len()
            )
            .unwrap();
            if !head[0].starts_with("HEAD") {
                stream.write_all(&body).unwrap();
            }
        }
    });
    address
}

/// An archive laid out as Chrome for Testing's is, whose browser is a script.
fn archive(path: &str, script: &str) -> Vec<u8> {
    let folder = path.rsplit('/').next().unwrap().trim_end_matches(".zip");
    let program = if folder.contains("headless") { "chrome-headless-shell" } else { "chrome" };
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let options = zip::write::SimpleFileOptions::default().unix_permissions(0o755);
    zip.start_file(format!("{folder}/{program}"), options).unwrap();
    write!(zip, "#!/bin/sh\n{script}\n").unwrap();
    zip.finish().unwrap().into_inner()
}

#[test]
fn a_browser_is_installed_whole_or_not_at_all_and_then_used() {
    let project = Project::empty("installing");
    let found = Checkup::of(&project.0).unwrap().browser().unwrap();
    let real = format!("exec '{}' \"$@\"", found.split_once(" at ").unwrap().1);
    let server = serve(move |path| {
        match path.split_once("/chrome-for-testing-public/161.0.8219.4/linux64/") {
            Some(("/good", _)) => (200, archive(path, &real)),
            Some(("/cut", _)) => (200, archive(path, &real)[..90].to_vec()),
            Some(("/unfit", _)) => (200, archive(path, "echo libnss3.so is missing >&2; exit 127")),
            _ => (404, Vec::new()),
        }
    });
    let run = |mirror: &str, arguments: &str, code| {
        let mirror = format!("{server}/{mirror}/").replace("://", "://me:hunter2@");
        project.write(
            "mendwright.toml",
            &format!("install = {{ dir = 'browsers', mirror = '{mirror}' }}"),
        );
        let mut command = project.ours();
        let printed =
            finish(command.env_remove("MENDWRIGHT_BROWSER").args(arguments.split(' ')), "", code);
        assert!(!printed.contains("hunter2"), "{printed}");
        printed
    };
    assert_has(&run("missing", "install", 2), &["404", "install.mirror"]);
    assert_has(&run("cut", "install", 2), &["Failed to unzip"]);
    assert_has(&run("unfit", "install", 2), &["does not start", "libnss3.so"]);
    assert!(project.files("browsers").is_empty());

    let shell =
        "browsers/headless-shell-161.0.8219.4/chrome-headless-shell-linux64/chrome-headless-shell";
    assert_has(&run("good", "install", 0), &["Installed", shell]);
    assert_has(
        &run("good", "install --headful", 0),
        &["Already installed", "chrome-linux64/chrome"],
    );
    run("cut", "install --force", 2);
    assert_has(&run("missing", "doctor", 0), &["ok    browser", shell]);
}
