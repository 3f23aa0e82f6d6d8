//! Tests of the trace in the report: its pages as real DOM, their locators, what each step has
//! caused, the comparison with the last good run, and videos.

use std::sync::{Arc, Mutex};

use age::secrecy::ExposeSecret;
use mendwright::prelude::*;

use crate::support::project::Project;
use crate::support::server::{file_response, response, serve};

const ALWAYS: (&str, &str) = ("trace", "always");
const SHORT_TIMEOUT: (&str, &str) = ("timeout", "1s");

/// A server whose page and status for `/api/…` the test can change, and that lists its requests.
#[derive(Clone)]
struct App {
    url: String,
    state: Arc<Mutex<(String, u16, Vec<String>)>>,
}

impl App {
    fn new(html: &str) -> Self {
        let state = Arc::new(Mutex::new((html.to_owned(), 200, Vec::new())));
        let shared = Arc::clone(&state);
        let url = serve(move |path| {
            let (html, status, requests) = &mut *shared.lock().unwrap();
            requests.push(path.to_owned());
            match path {
                "/" => file_response(path, format!("<!doctype html>{html}").as_bytes()),
                _ if path.starts_with("/api/") => response(*status, b"{}"),
                _ => file_response(path, b""),
            }
        });
        Self { url, state }
    }

    fn change(&self, html: &str, status: u16) {
        let state = &mut *self.state.lock().unwrap();
        (state.0, state.1) = (html.to_owned(), status);
    }

    fn request_count(&self) -> usize {
        self.state.lock().unwrap().2.len()
    }
}

fn step(page: &Page, number: usize) -> Locator {
    page.get_by_role(Role::List).name("Timeline").locator("> li").nth(number - 1)
}

/// Returns a locator within the page that a step's viewer shows.
fn drawn(step: &Locator, selector: &str) -> Locator {
    step.frame_locator("iframe").locator(selector)
}

fn mark(step: &Locator, name: &str) -> Locator {
    step.locator(".page-cover").get_by_role(Role::Img).name(name)
}

async fn middle_of(element: &Locator) -> Result<(f64, f64)> {
    expect(element).to_be_visible().await?;
    let bounds = element.bounding_box().await?.unwrap();
    Ok((bounds.x + bounds.width / 2.0, bounds.y + bounds.height / 2.0))
}

async fn assert_is_over(mark: &Locator, element: &Locator) -> Result {
    let (one, other) = (middle_of(mark).await?, middle_of(element).await?);
    assert!((one.0 - other.0).abs() < 2.0 && (one.1 - other.1).abs() < 2.0, "{one:?} {other:?}");
    Ok(())
}

const CART: &str = "<h1>Cart</h1><p role=status>0 items</p><div style='height: 1500px'></div>
    <button onclick='add()'>Add</button><script>
    setInterval(() => fetch('/poll'), 150);
    async function add() {
        console.log('adding');
        confirm('Really?');
        const answer = await fetch('/api/cart/4711', { method: 'POST' });
        if (answer.ok) document.querySelector('p').textContent = '1 item';
    }</script>";

async fn add_to_cart(page: Page, app: &App) -> Result {
    page.goto(&app.url).await?;
    page.step("fill the cart", async { page.get_by_role(Role::Button).click().await }).await?;
    expect(page.get_by_role(Role::Status)).to_have_text("1 item").await?;
    page.wait_for_request("**/poll").await.map(drop)
}

#[resilient_test(viewport = "1400x1000")]
async fn a_step_shows_the_page_before_and_after_and_what_it_caused(page: Page) -> Result {
    let (project, app) = (Project::empty("trace-steps"), App::new(CART));
    assert!(project.run_test("adds", "one", &[ALWAYS], async |it| add_to_cart(it, &app).await));
    project.open_report(&page, "", 0, "#step=3").await?;
    let click = step(&page, 3);
    expect(drawn(&click, "p")).to_have_text("0 items").await?;
    assert_is_over(&mark(&click, "The target of the step"), &drawn(&click, "button")).await?;
    assert_is_over(&mark(&click, "The point of the click"), &drawn(&click, "button")).await?;
    click.get_by_role(Role::Button).name("After").exact().click().await?;
    expect(drawn(&click, "p")).to_have_text("1 item").await?;

    let caused = click.get_by_role(Role::Group).name("What the step caused").locator("pre");
    expect(&caused).to_contain_texts(["adding", "confirm: Really?", "POST http"]).await?;
    expect(&caused).to_have_count(3).await?;
    expect(click.get_by_role(Role::Group).name("How the page changed").locator("span"))
        .to_have_texts(["- status: 0 items", "+ status: 1 item"])
        .await?;

    click.get_by_role(Role::Button).name("Enlarge").click().await?;
    let zoom = page.get_by_role(Role::Dialog);
    expect(&zoom).to_contain_text("Step 3: click get_by_role(Role::Button) · After").await?;
    page.keyboard().press("ArrowLeft").await?;
    expect(drawn(&zoom, "p")).to_have_text("0 items").await?;
    expect(&page).to_have_no_console_errors().await
}

#[resilient_test(viewport = "1400x1000")]
async fn a_failure_is_compared_with_the_last_good_run(page: Page) -> Result {
    let (project, app) = (Project::empty("trace-comparison"), App::new(CART));
    let test = async |it| add_to_cart(it, &app).await;
    let differences = page.get_by_role(Role::Table).name("Differences").locator("td");
    let requests = ["Requests", "POST /api/cart/* → 200", "POST /api/cart/* → 500"];

    // With the default settings, the good run keeps no trace and the bad one only its last page.
    assert!(project.run_test("adds", "good", &[], test));
    assert!(!project.stored_text().contains("0 items"));
    app.change(CART, 500);
    assert!(!project.run_test("adds", "bad", &[SHORT_TIMEOUT], test));
    project.open_report(&page, "", 1, "").await?;
    expect(drawn(&step(&page, 4), "p")).to_have_text("0 items").await?;
    assert_is_over(&mark(&step(&page, 4), "The target"), &drawn(&step(&page, 4), "p")).await?;
    expect(&differences).to_contain_texts(requests).await?;
    expect(page.locator("#list .badge")).to_have_text("new").await?;
    page.get_by_role(Role::Link).name("step 3, click").click().await?;
    expect(step(&page, 3).locator("summary .badge"))
        .to_contain_texts(["error", "first difference"])
        .await?;
    expect(step(&page, 3).locator(".events")).to_contain_text("500").await?;

    // With every page kept, a difference that no request shows is found too.
    app.change(CART, 200);
    assert!(project.run_test("adds", "good-2", &[ALWAYS], test));
    app.change(&CART.replace("'1 item'", "'2 items'"), 200);
    assert!(!project.run_test("adds", "bad-2", &[ALWAYS, SHORT_TIMEOUT], test));
    project.open_report(&page, "", 1, "#step=3").await?;
    expect(&differences).to_have_texts(["Appeared", "status: 1 item", "status: 2 items"]).await?;
    step(&page, 3).get_by_role(Role::Button).name("Last good run").click().await?;
    expect(drawn(&step(&page, 3), "p")).to_have_text("1 item").await
}

const SHOP: &str = r#"<h1>Shop</h1><label>Email <input placeholder=you@example.test></label>
    <ul><li><b>Milk</b> <button class=drop>Remove</button><li><b>Tea</b> <button class=drop>Remove</button>
    <li hidden><b>Oil</b> <button class=drop>Remove</button></ul>
    <p data-testid=total title=Sum>Total: 5</p><input type=checkbox checked aria-label='Say "yes"'>
    <div id=host></div><iframe title=Payment srcdoc="<button>Pay</button>"></iframe>
    <script>host.attachShadow({ mode: 'open' }).innerHTML = '<a href=/help>Help</a>'</script>"#;

/// Pairs each locator's source text with the locator.
macro_rules! with_source {
    ($($locator:expr),* $(,)?) => { vec![$((stringify!($locator), $locator)),*] };
}

#[resilient_test(viewport = "1400x1000")]
async fn a_past_page_gives_locators_and_matches_them_as_a_test_does(page: Page) -> Result {
    use mendwright::{Filter, Regex};

    let (project, app) = (Project::empty("trace-locators"), App::new(SHOP));
    let counts = Mutex::new(Vec::new());
    project.run_test("looks", "one", &[], async |page| {
        page.goto(&app.url).await?;
        let calls = with_source![
            page.get_by_role(Role::Button),
            page.get_by_role(Role::Button).include_hidden(true).name("remove"),
            page.get_by_role(Role::Button).name("remove").exact(),
            page.get_by_role(Role::Heading).level(1),
            page.get_by_role(Role::Checkbox).checked(true).name(r#"Say "yes""#),
            page.get_by_role(Role::Listitem).filter("Tea").get_by_role(Role::Button),
            page.locator("li").filter(Filter::has_not(page.get_by_text("Tea"))),
            page.locator("li").filter(Filter::visible(false)).or(page.get_by_title("Sum")),
            page.get_by_text(Regex::new(r"(?i)^total: \d$")?),
            page.get_by_label("Email").and(page.get_by_placeholder("you@")),
            page.get_by_test_id("tot"),
            page.locator("li").last().locator(page.locator("b")),
            page.frame_locator("iframe").get_by_text("Pay"),
        ];
        let selectors = [
            "#host > a",
            "li:has-text('Tea') .drop, h1 + label",
            "li:not(:visible, :has(b:text-is('Oil')))",
            ":nth-match(button, 2)",
            "button:right-of(:text('Milk'), 30)",
            "text=/^t/i >> nth=-1",
            "*css=li >> text=Milk",
            "role=button[name^='rem' i][include-hidden]",
            "//li[position() < 3]",
            "data-testid=total",
            "'Tea'",
        ];
        for (source, locator) in calls.into_iter().chain(selectors.map(|it| (it, page.locator(it))))
        {
            let count = locator.count().await?;
            counts.lock().unwrap().push((source, count));
        }
        Err(std::io::Error::other("so that the trace is kept"))?
    });
    project.open_report(&page, "", 1, "#zoom=end").await?;
    let zoom = page.get_by_role(Role::Dialog);
    let (field, result) = (zoom.get_by_label("Locator"), zoom.get_by_role(Role::Note));
    let counts = counts.into_inner().unwrap();
    assert_eq!(counts.len(), 24);
    for (source, count) in counts {
        field.fill(source).await?;
        let plural = if count == 1 { "" } else { "s" };
        expect(result.describe(source)).to_have_text(format!("{count} element{plural}")).await?;
    }
    field.fill("get_by_role(Role::Buton)").await?;
    expect(&result).to_have_text("there is no role \"buton\"").await?;

    let remove = "get_by_role(Role::Button).name(\"Remove\").exact()";
    let pay = zoom.frame_locator("iframe").frame_locator("iframe").locator("button");
    for (element, locator) in [
        (drawn(&zoom, "label input"), r#"get_by_label("Email").exact()"#.to_owned()),
        (drawn(&zoom, "button").nth(1), format!("get_by_role(Role::Listitem).filter(\"Tea\").{remove}")),
        (drawn(&zoom, "[type=checkbox]"), r##"get_by_label(r#"Say "yes""#).exact()"##.to_owned()),
        (drawn(&zoom, "a"), r#"get_by_role(Role::Link).name("Help").exact()"#.to_owned()),
        (pay, r#"get_by_title("Payment").exact().content_frame().get_by_role(Role::Button).name("Pay").exact()"#.to_owned()),
    ] {
        let (x, y) = middle_of(&element).await?;
        page.mouse().click(x, y).await?;
        expect(&field).to_have_value(format!("page.{locator}")).await?;
        assert_is_over(&mark(&zoom, "A match"), &element).await?;
    }
    Ok(())
}

#[resilient_test(viewport = "1400x1000")]
async fn a_heal_names_and_marks_the_element_taken_and_the_other_candidates(page: Page) -> Result {
    let rows = |class: &str| {
        let row = |name| {
            format!(
                "<li><b>{name}</b> <button class={class}-{name} onclick=parentNode.remove()>Remove</button>"
            )
        };
        format!("<ul>{}{}</ul>", row("Milk"), row("Tea"))
    };
    let (project, app) = (Project::empty("trace-heal"), App::new(&rows("drop")));
    let test = async |page: Page| {
        page.goto(&app.url).await?;
        page.locator(".drop-Tea").click().await?;
        expect(page.locator("li")).to_have_count(1).await
    };
    assert!(project.run_test("removes", "one", &[], test));
    app.change(&rows("delete"), 200);
    assert!(project.run_test("removes", "two", &[], test));
    project.open_report(&page, "", 0, "").await?;
    let card = page.get_by_role(Role::Region).name("Heals");
    expect(card.locator(".pair > *"))
        .to_contain_texts([
            "Taken",
            "button \"Remove\" (.delete-Tea) in the row “Tea”",
            "Not taken",
            "in the row “Milk”",
        ])
        .await?;
    expect(&card).to_contain_text("cargo mendwright accept").await?;
    expect(card.locator("del mark")).to_have_text("locator(\".drop-Tea\")").await?;
    expect(card.locator("ins mark"))
        .to_contain_text(mendwright::Regex::new(r"^get_by.*\)$")?)
        .await?;

    let click = step(&page, 2);
    assert_is_over(&mark(&click, "The target"), &drawn(&click, ".delete-Tea")).await?;
    assert_is_over(&mark(&click, "Candidate 2"), &drawn(&click, ".delete-Milk")).await?;
    expect(click.get_by_role(Role::Row).filter("not taken").first())
        .to_contain_text("Milk")
        .await?;
    expect(click.locator("figcaption")).to_have_text("Screen before the step").await?;
    click.get_by_role(Role::Button).name("After").exact().click().await?;
    expect(drawn(&click, "li")).to_have_count(1).await
}

const HOSTILE: &str = r#"<meta http-equiv=refresh content="600; url=/refresh"><base href=/base/>
    <link rel=prefetch href=/prefetch><link rel=stylesheet href=/style.css><style>p { background: url(/css.png) }</style>
    <p>Text</p><img src=/image.png onerror="top.hasRun = 1"><script>top.hasRun = 1</script>
    <svg onload="top.hasRun = 1"><image href=/svg.png /><script>top.hasRun = 1</script></svg>
    <a href=/link ping=/ping>Link</a><iframe src=/frame></iframe><object data=/object></object><embed src=/embed>
    <video src=/video poster=/poster></video><input type=image src=/input.png><table background=/table.png><td>x</table>"#;

#[resilient_test]
async fn no_script_of_a_traced_page_runs_and_no_request_leaves_the_report(page: Page) -> Result {
    let (project, app) = (Project::empty("trace-hostile"), App::new(HOSTILE));
    assert!(project.run_test("opens", "one", &[ALWAYS], async |it| it.goto(&app.url).await));
    // A trace may come from anywhere, so put back what the library leaves out.
    let files = project.files("out/runs.d");
    let dom = files.iter().find(|path| path.extension().unwrap() == "ndjson").unwrap();
    let added = format!(
        r#""text":"Text"}},{{"depth":2,"tag":"script"}},{{"depth":3,"text":"top.hasRun = 1"}},
        {{"depth":2,"tag":"style"}},{{"depth":3,"text":"@import '{0}/import.css';"}},
        {{"depth":2,"tag":"link","attributes":[["REL","preconnect"],["HREF","{0}"]]}},
        {{"depth":2,"tag":"img","attributes":[["onerror","top.hasRun = 1"],["src","{0}/a.png"]],"image":"{0}/b.png""#,
        app.url
    );
    let text = std::fs::read_to_string(dom)?;
    assert!(text.contains(r#""text":"Text""#));
    std::fs::write(dom, text.replace(r#""text":"Text""#, &added.replace('\n', "")))?;

    let requests_of_test = app.request_count();
    project.open_report(&page, "", 0, "#zoom=end").await?;
    let zoom = page.get_by_role(Role::Dialog);
    expect(zoom.get_by_label("Locator")).to_be_visible().await?;
    let (x, y) = middle_of(&drawn(&zoom, "a")).await?;
    page.mouse().click(x, y).await?;
    expect(drawn(&zoom, "img[src$='a.png']")).to_have_count(1).await?;
    expect(drawn(&zoom, "link[rel], link[href]")).to_have_count(0).await?;
    assert!(!page.evaluate::<bool>("'hasRun' in window").await?);
    assert_eq!(app.request_count(), requests_of_test);
    Ok(())
}

const ACCOUNT: &str = "<meta name=csrf-token content=meta-token-91827><p>visible-words</p>
    <input type=hidden value=hidden-token-91827><input type=password value=preset-pass-91827>
    <input name=user_password value=shown-pass-91827><div data-auth=attribute-token-91827></div>
    <div hx-headers='{\"X-CSRF\": \"hJ83kd0Qm2xP7vLz91827\"}'></div><a href='/reset?token=link-token-91827'>Reset</a>
    <p><b>late-</b><b>secret-</b>91827</p><p title=late-secret-91827></p><style>p::after { content: 'late-secret-91827' }</style>
    <iframe srcdoc='<p>late-secret-91827'></iframe><textarea></textarea>
    <input id=pin type=password><script>pin.value = ['pin', 91827].join('-'); pin.type = 'text'</script>";

#[resilient_test]
async fn secrets_are_masked_in_every_page_and_encryption_covers_pages_and_videos(
    page: Page,
) -> Result {
    let (project, app) = (Project::empty("trace-secrets"), App::new(ACCOUNT));
    let test = async |page: Page| {
        page.goto(&app.url).await?;
        expect(page.get_by_text("visible-words")).to_be_visible().await?;
        // The text becomes known as a secret only after pages that show it have been copied.
        page.locator("textarea").fill(Secret::new(format!("late-secret-{}", 91827))).await
    };
    assert!(project.run_test("signs_in", "plain", &[ALWAYS], test));
    let stored = project.stored_text();
    assert!(stored.contains(r#""text":"visible-words""#));
    for leak in ["-91827", "z91827", r#""91827""#, r#""secret-""#] {
        assert!(!stored.contains(leak), "{leak} in {stored}");
    }

    let (project, key) = (Project::empty("trace-encrypted"), age::pq::Identity::generate());
    project.write("key.txt", key.to_string().expose_secret());
    let recipient = key.to_public().to_string();
    let settings = [ALWAYS, ("video", "always"), ("encrypt_to", &recipient)];
    assert!(project.run_test("signs_in", "encrypted", &settings, test));
    let stored = project.stored_text();
    assert!(!stored.contains("\"visible-words\"}") && !stored.contains("ftyp"));
    project.open_report(&page, "", 0, "").await?;
    expect(page.locator("#detail .notice"))
        .to_contain_texts(["It is encrypted", "A video is left out"])
        .await?;
    project.open_report(&page, "--identity key.txt", 0, "#zoom=end").await?;
    expect(drawn(&page.get_by_role(Role::Dialog), "textarea")).to_have_value("[secret]").await?;
    expect(page.locator("video")).to_have_count(1).await
}

#[resilient_test]
async fn a_video_plays_in_step_with_the_timeline(page: Page) -> Result {
    let project = Project::empty("trace-video");
    let test = async |page: Page| {
        for colour in ["#f00", "#00f"] {
            page.set_content(format!("<body style='background: {colour}'>")).await?;
            page.wait_for_timeout(Duration::from_millis(600)).await?;
            page.wait_for_timeout(Duration::from_millis(600)).await?;
        }
        Ok(())
    };
    let videos =
        || project.files("out/runs.d").iter().filter(|it| it.extension().unwrap() == "mp4").count();
    let small = ("viewport", "400x300");
    assert!(project.run_test("plain", "one", &[small, ("video", "on-trouble")], async |it| {
        it.set_content("Hi").await
    }));
    assert_eq!(videos(), 0);
    assert!(project.run_test(
        "colours",
        "two",
        &[small, ("video", "always"), ("trace", "never")],
        test
    ));
    assert_eq!(videos(), 1);

    project.open_report(&page, "", 0, "").await?;
    let colour = "video => { const pen = new OffscreenCanvas(9, 9).getContext('2d'); pen.drawImage(video, 0, 0, 9, 9);
        const [red, , blue] = pen.getImageData(4, 4, 1, 1).data; return video.seeking ? '' : red - blue > 200 ? 'red' : blue - red > 200 ? 'blue' : '' }";
    let video = page.get_by_label("Video");
    for (number, expected) in [(6, "blue"), (3, "red")] {
        step(&page, number).locator("summary").click().await?;
        expect(step(&page, number).locator("summary"))
            .to_have_attribute("aria-current", "step")
            .await?;
        let is_shown =
            format!("() => ({colour})(document.querySelector('video')) === '{expected}'");
        page.wait_for_function(is_shown).await?;
    }
    video.evaluate::<()>("video => video.play()").await?;
    expect(step(&page, 6).locator("summary")).to_have_attribute("aria-current", "step").await
}

#[resilient_test]
async fn a_page_of_50_000_elements_is_traced_and_drawn(page: Page) -> Result {
    let rows = "<script>document.write('<li><b>Row</b> <i>x</i> <a href=#>Open</a> <u>y</u>'.repeat(10_000))</script>";
    let (project, app) =
        (Project::empty("trace-large"), App::new(&format!("<h1>Large</h1>{rows}")));
    assert!(!project.run_test("large", "one", &[SHORT_TIMEOUT], async |page| {
        page.goto(&app.url).await?;
        expect(page.locator("h1")).to_have_text("Small").await
    }));
    project.open_report(&page, "", 1, "").await?;
    let field = step(&page, 2).get_by_label("Locator");
    field.fill("li > a").timeout(Duration::from_secs(30)).await?;
    expect(step(&page, 2).get_by_role(Role::Note)).to_have_text("10,000 elements").await
}
