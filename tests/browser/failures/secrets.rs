//! Tests that a `Secret` and the value of a password field are masked in errors, `Debug` output and
//! snapshots.

use mendwright::ErrorKind::{Assertion, NotFound, Script};
use mendwright::prelude::*;

use crate::support::site::Site;
use crate::support::{BRIEF, assert_error};

const SECRET: &str = "hunter2 & a \"long\" tail that no message would have room for";

#[resilient_test]
async fn a_secret_is_typed_but_never_shown(page: Page) -> Result {
    let html = "<form><input name=key aria-label=Key oninput='echo.textContent = this.value; console.error(this.value);
        history.replaceState(0, ``, `?` + new URLSearchParams({ key: this.value }))'></form><p id=echo></p><p>Other</p>";
    let _site = Site::show(&page, html).await?;
    let (secret, field) = (Secret::new(SECRET), page.get_by_label("Key"));
    field.fill(&secret).await?;
    assert_eq!(field.input_value().await?, SECRET);
    expect(&field).to_have_value(&secret).await?;

    let printed = [
        assert_error(
            expect(&field).to_have_value("other").timeout(BRIEF).await,
            Assertion,
            "[secret]",
        )
        .to_string(),
        assert_error(
            page.get_by_text(&secret).locator("b").click().timeout(BRIEF).await,
            NotFound,
            "[secret]",
        )
        .to_string(),
        assert_error(
            page.evaluate::<()>("() => { throw echo.textContent }").await,
            Script,
            "[secret]",
        )
        .to_string(),
        page.locator("p").click().await.unwrap_err().to_string(),
        format!("{:?}", page.state().html(true).await?),
        format!(
            "{page:?} {:?} {secret} {:?}",
            page.get_by_text(&secret),
            mendwright::Text::from(&secret)
        ),
    ];
    for text in printed {
        assert!(!text.contains("hunter"), "{text}");
    }
    assert_page_snapshot!(page).await
}

#[resilient_test]
async fn a_password_field_is_masked_whatever_filled_it(page: Page) -> Result {
    let _site = Site::show(
        &page,
        "<form><label>Password <input type=password value=hunter2></label></form>",
    )
    .await?;
    let error = assert_error(
        expect(page.locator("input")).to_have_value("x").timeout(BRIEF).await,
        Assertion,
        "[secret]",
    );
    let printed = format!("{error} {:?}", page.state().html(true).await?);
    assert!(!printed.contains("hunter"), "{printed}");
    assert_page_snapshot!(page).await
}

#[resilient_test]
async fn a_secret_that_the_field_reformats_is_masked_too(page: Page) -> Result {
    let _site = Site::show(
        &page,
        "<input maxlength=12 oninput=\"this.value = this.value.replace(/(.{4})/g, '$1 ')\">",
    )
    .await?;
    page.locator("input").fill(Secret::new("4242424242421234")).await?;
    let error = assert_error(
        expect(page.locator("input")).to_have_value("x").timeout(BRIEF).await,
        Assertion,
        "[secret]",
    );
    assert!(!error.to_string().contains("4242 "), "{error}");
    Ok(())
}

#[resilient_test]
async fn a_frame_that_is_too_deep_to_search_is_painted_over(page: Page) -> Result {
    let html = "<input hidden><script>
        let inner = document;
        for (let depth = 0; depth < 10; depth++) {
            inner.body.style.margin = 0;
            const frame = inner.body.appendChild(inner.createElement('iframe'));
            frame.style.border = 0;
            inner = frame.contentDocument;
        }
        window.display = text => inner.body.textContent = text;
        </script>";
    page.set_content(html).await?;
    let mut screenshots = Vec::new();
    for secret in [Secret::new("hunter2"), Secret::new("swordfish")] {
        page.evaluate::<String>(format!("display('{}')", secret.expose())).await?;
        screenshots.push(page.state().screenshot(true).await?.screenshot.unwrap());
    }
    assert!(screenshots[0] == screenshots[1], "the screenshots show the secrets");
    Ok(())
}

#[resilient_test]
async fn a_secret_in_a_closed_select_or_in_generated_content_is_painted_over(page: Page) -> Result {
    let mut screenshots = Vec::new();
    for secret in [Secret::new("hunter2"), Secret::new("swordfish")] {
        let text = secret.expose();
        let html = format!(
            "<select style='width: 200px'><option>{text}</select><p></p>
            <style>p::after {{ content: '{text}' }}</style>"
        );
        page.set_content(html).await?;
        screenshots.push(page.state().screenshot(true).await?.screenshot.unwrap());
    }
    assert!(screenshots[0] == screenshots[1], "the screenshots show the secrets");
    Ok(())
}
