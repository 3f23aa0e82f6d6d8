//! Tests that secrets, field values and masked elements are in neither the text nor the screenshot
//! that is sent to a model.

use std::io::Cursor;

use super::*;

/// Draws private content (class `p`) in red, and public content (class `open`) in blue.
const STYLE: &str = "<style>body { font: bold 24px sans-serif } .p, .p * { color: red; font: inherit } .open { color: blue }</style>";

/// Returns the numbers of red and of blue pixels in a screenshot.
fn count_red_and_blue(png: &[u8]) -> [usize; 2] {
    let mut reader = png::Decoder::new(Cursor::new(png)).read_info().unwrap();
    let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
    let channels = reader.next_frame(&mut pixels).unwrap().color_type.samples();
    [0, 2].map(|strong| {
        pixels
            .chunks(channels)
            .filter(|pixel| pixel[strong] > 200 && pixel[1] < 60 && pixel[2 - strong] < 60)
            .count()
    })
}

#[rstest]
#[case(OpenAi, "scale: .8")]
#[case(Anthropic, "rotate: 150deg")]
#[case(Gemini, "transform: perspective(300px) rotateY(40deg)")]
fn nothing_private_is_in_the_text_or_the_screenshot(
    #[case] api: ProviderApi,
    #[case] frame_style: &str,
) {
    let setup = AiSetup::new(api, []).with("ai.mask", ".card").with("timeout", "5s");
    setup.assert_passes(async |page| {
        let inner = format!("{STYLE}<p class='p card'>5555 4444<p class=p id=echo><p class=p id=iban>DE89 3704");
        let foreign = Site::new(&[("/", &inner)]).await.foreign_url("/");
        let html = format!(
            "{STYLE}<h1 class=open>Account</h1>\
             <input class=p id=key oninput=\"echo.textContent = title.innerText = `Key ${{value}}`; split.innerHTML = [...value].map(c => `<b>${{c}}</b>`).join('')\">\
             <input class=p id=pw type=password><input class=p autocomplete=current-password value=revealed>\
             <input id=plain><p class=p id=echo><p class=p id=split><p class=p id=title>\
             <ul><li><span class='p card' style='display: inline-block; width: 9px; white-space: nowrap'>4242 4242</span><br><button>Edit</button>\
             <li><span class=p id=age>87</span> years <button>Edit</button></ul>\
             <p class=p>https://ada:urlpass@example.test/</p><p class=p>/reset?token=tok123</p>\
             <iframe style='position: absolute; top: 9px; left: 700px; {frame_style}; height: 300px' src={foreign}></iframe>\
             <script>history.replaceState(0, '', '?q=querytext#access=fragtext')</script>"
        );
        show(&page, &html).await?;
        page.mask_for_ai(page.locator("#age"));
        page.mask_for_ai(page.frame_locator("iframe").locator("#iban"));
        page.mask_for_ai(page.frame_locator("#none").locator("p"));
        page.locator("#key").fill(Secret::new("opensesame")).await?;
        page.locator("#pw").fill("plainpass").await?;
        page.locator("#plain").fill("typedtext").await?;
        page.frame_locator("iframe").locator("#echo").evaluate::<()>("el => el.append('opensesame')").await?;
        let brief = Duration::from_millis(300);
        page.get_by_text(Secret::new("opensesame")).locator("a").click().timeout(brief).await.unwrap_err();
        page.frame_locator("iframe").locator("a").click().timeout(brief).await.unwrap_err();
        expect(page.locator("#pw")).to_have_value("otherpass").timeout(brief).await.unwrap_err().kind();
        expect(page.locator("#age")).to_have_text("88").timeout(brief).await.unwrap_err().kind();
        expect(&page).to_look_like("a page with opensesame").await.unwrap_err().kind();
        Ok(())
    });
    assert_eq!(setup.calls(), 5);
    assert!(setup.provider.requests()[0].text.contains("button \"Edit\""));
    let port = mendwright::Regex::new(":[0-9]+").unwrap();
    for request in setup.provider.requests() {
        let private = "opensesame plainpass otherpass revealed typedtext 4242 5555 DE89 \\\"87 urlpass tok123 querytext fragtext";
        let without_ports = port.replace_all(&request.body, "");
        assert!(!request.text.contains("b \"o\""), "a secret is spelled out in {}", request.text);
        private.split(' ').for_each(|text| {
            assert!(!without_ports.contains(text), "{text} is in {}", request.text)
        });
        let [red, blue] = count_red_and_blue(&request.png);
        assert!(red == 0 && blue > 500, "{red} red and {blue} blue pixels");
    }
}

#[rstest]
fn a_mask_that_cannot_be_applied_stops_the_request(
    #[values(OpenAi, Anthropic, Gemini)] api: ProviderApi,
) {
    for selector in ["p > > b", "p:nope"] {
        let setup = AiSetup::new(api, []).with("ai.mask", selector);
        setup.assert_fails("no advice: the page could not be looked at", async |page| {
            click(page, "<p>Text", "#a", &[]).await
        });
        assert_eq!(setup.calls(), 0);
    }
}
