//! Compares pages of a trace, as the report draws them from their DOM, with real screenshots.
//!
//! With `TRACE_PAGES=FOLDER`, the test uses the HTML files of that folder in place of those in
//! `fixtures/trace`. Run it with `--nocapture` to see the figures.

use std::path::{Path, PathBuf};
use std::process::Command;

use mendwright::prelude::*;

use crate::support::project::Project;
use crate::support::server::{file_response, response, serve};

/// Returns the share of pixels in which two PNGs differ visibly.
const DIFFERENCE: &str = "async files => {
    const [one, other] = await Promise.all(files.map(async bytes => {
        const image = await createImageBitmap(new Blob([Uint8Array.from(atob(bytes), it => it.charCodeAt(0))]));
        const pen = new OffscreenCanvas(1000, 640).getContext('2d');
        pen.drawImage(image, 0, 0);
        return pen.getImageData(0, 0, 1000, 640).data;
    }));
    let count = 0;
    for (let at = 0; at < one.length; at += 4)
        count += [0, 1, 2].some(channel => Math.abs(one[at + channel] - other[at + channel]) > 16);
    return count / (one.length / 4);
}";

fn serve_pages(folder: PathBuf) -> String {
    let repository = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    let font = Command::new("fc-match").args(["-f", "%{file}", "monospace:bold"]).output().unwrap();
    let font = PathBuf::from(String::from_utf8(font.stdout).unwrap());
    serve(move |url| {
        let path = match url.split('?').next().unwrap() {
            "/font.ttf" => font.clone(),
            "/photo.png" => repository.join("docs/report.png"),
            path => folder.join(&path[1..]),
        };
        std::fs::read(path).map_or_else(|_| response(404, b""), |bytes| file_response(url, &bytes))
    })
}

#[resilient_test(viewport = "1300x1000", test_timeout = "10min")]
async fn a_drawn_page_differs_from_its_screenshot_in_under_2_percent(page: Page) -> Result {
    use base64::prelude::{BASE64_STANDARD, Engine};

    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("../fixtures/trace");
    let folder = std::env::var_os("TRACE_PAGES").map_or(fixtures, PathBuf::from);
    let files = folder.read_dir()?.map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let names =
        Vec::from_iter(files.filter_map(|file| Some(file.strip_suffix(".html")?.to_owned())));
    assert!(names.len() >= 10, "{names:?}");
    let (project, site) = (Project::empty("trace-fidelity"), serve_pages(folder));
    let settings = [
        ("trace", "always"),
        ("viewport", "1000x640"),
        ("page_errors.fail", "false"),
        ("allowed_hosts", "127.0.0.1, localhost"),
    ];
    for name in &names {
        let has_passed = project.run_test(name, "one", &settings, async |traced| {
            traced.goto(format!("{site}/{name}.html")).await?;
            traced.mouse().move_to(500, 300).await?;
            Ok(std::fs::write(project.0.join(format!("{name}.png")), traced.screenshot().await?)?)
        });
        assert!(has_passed);
    }
    project.open_report(&page, "", 0, "").await?;
    let mut too_different = Vec::new();
    for name in &names {
        let test = format!("cargo-mendwright/e2e::{name}");
        page.goto(format!("{}#test={test}&zoom=end", project.url("out/report/index.html"))).await?;
        let zoom = page.get_by_role(Role::Dialog);
        expect(zoom.get_by_text(format!("/{name}.html"))).to_be_visible().await?;
        expect(zoom.get_by_label("Locator")).to_be_visible().await?;
        // Put the frame on whole pixels, as the real page was.
        let frame = zoom.locator(".page-frame");
        frame
            .evaluate::<()>("it => void (it.style.cssText += 'position: fixed; inset: 100px')")
            .await?;
        let drawn = frame.screenshot().await?;
        std::fs::write(project.0.join(format!("{name}-drawn.png")), &drawn)?;
        let real = std::fs::read(project.0.join(format!("{name}.png")))?;
        let files = [real, drawn].map(|png| BASE64_STANDARD.encode(png));
        let share = page.evaluate::<f64>(DIFFERENCE).arg(files).await?;
        println!("{:6.2}% {name}", share * 100.0);
        too_different.extend((share >= 0.02).then_some(name));
    }
    assert!(too_different.is_empty(), "{too_different:?}");
    Ok(())
}
