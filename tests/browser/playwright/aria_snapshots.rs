//! Tests that `to_match_aria_snapshot` accepts Playwright's templates, and also templates that are
//! copied from Mendwright's own page snapshots (outlines).

use mendwright::ErrorKind;
use mendwright::prelude::*;

use crate::support::{assert_error, show};

const PAGE: &str = r#"
<style>.icon::before { content: "\e901" } .price::after { content: " €" }</style>
<hgroup><h1>Order</h1><p>Of <strong>12</strong> <s>cups</s></p></hgroup>
<form>
  <label>Post code <input required aria-invalid=spelling placeholder="AB1 2CD" value=xy></label>
  <label>PIN <input type=password value=hunter2></label>
  <button aria-expanded=false><i class=icon></i> Save</button>
</form>
<address>Ada's <a href="data:text/plain,long">card</a></address>
<a href="/a(b/"><svg></svg></a>
<p class=price>Say "hi": 25</p>
<div role=heading>Loose</div>
<iframe srcdoc="<button>Pay</button>"></iframe>"#;

/// The template that Playwright records for `PAGE`, with a regex in place of each number.
const RECORDED: &str = concat!(
    r#"
- /children: deep-equal
- heading "Order" [level=1]
- paragraph:
  - text: Of
  - strong: /\d+/
  - text: cups
- text: Post code
- textbox "Post code" [invalid=spelling] [required]:
  - /placeholder: AB1 2CD
  - text: xy
- text: PIN
- textbox "PIN": hunter2
- button ""#,
    '\u{e901}',
    r#" Save"
- text: Ada's
- link "card":
  - /url: data:text/plain,…
- link:
  - /url: /a(b/
  - img
- paragraph: "/Say \"hi\": \\d+ €/"
- heading "Loose"
- iframe"#
);

/// Returns whether the page matches the template right now.
async fn fits(page: &Page, template: &str) -> Result<bool> {
    expect(page).to_match_aria_snapshot(template).timeout(Duration::ZERO).holds().await
}

#[resilient_test(heal = "off")]
async fn a_recorded_template_matches_until_any_line_is_wrong(page: Page) -> Result {
    show(&page, PAGE).await?;
    expect(&page).to_match_aria_snapshot(RECORDED).await?;
    for (right, wrong) in [
        ("=spelling", "=false"),
        ("[required]", "[required=false]"),
        ("AB1 2CD", "Town"),
        ("hunter2", "hunter3"),
        ("strong", "emphasis"),
        ("\u{e901} Save", "\u{e902} Save"),
        ("\n  - img", ""),
        ("/a(b/", "/a(c/"),
    ] {
        assert!(!fits(&page, &RECORDED.replace(right, wrong)).await?, "{wrong}");
    }
    Ok(())
}

#[resilient_test(heal = "off")]
async fn a_template_that_was_copied_from_an_outline_matches_too(page: Page) -> Result {
    show(&page, PAGE).await?;
    let outline = r#"
        - group:
          - paragraph:
            - text: Of 12
        - form:
          - textbox "PIN": "[secret]"
          - button "Save"
        - heading "Loose" [level=2]
        - iframe:
          - button "Pay""#;
    expect(&page).to_match_aria_snapshot(outline).await?;
    let negated = expect(&page).not().to_match_aria_snapshot(outline).timeout(Duration::ZERO);
    assert_error(negated.await, ErrorKind::Assertion, "- form:");
    Ok(())
}

#[resilient_test(heal = "off")]
async fn a_state_is_false_only_where_the_element_has_it(page: Page) -> Result {
    show(&page, PAGE).await?;
    page.get_by_label("Post code").focus().await?;
    for (template, expected) in [
        ("- button [expanded=false]", true),
        ("- textbox: /secret/", false),
        ("- link [expanded=false]", false),
        ("- heading [checked=false]", false),
        (r#"- textbox "Post code" [invalid=false]"#, false),
        (r#"- textbox "Post code" [active]"#, true),
        (r#"- textbox "PIN" [active]"#, false),
    ] {
        assert_eq!(fits(&page, template).await?, expected, "{template}");
    }
    Ok(())
}

#[resilient_test(heal = "off")]
async fn a_template_is_yaml(page: Page) -> Result {
    show(
        &page,
        r#"<p>One two # three</p><p>a&#1;b</p><button>Say "hi 20</button><a href=#top>Up</a>"#,
    )
    .await?;
    for template in [
        "- paragraph: |\n    One two\n    # three",
        "- paragraph: >-\n    /^One two/",
        "- paragraph: \"One\n    two # three\"",
        "- paragraph:\n    /two/",
        r#"- paragraph: "a\x01b""#,
        r#"- button /Say "hi \d+/"#,
        "# The end.\r\n- link \"Up\": # A comment.\r\n  - /url: \"#top\"\r\n",
        "- link # Any.",
        "- paragraph: /^One/ # A comment.",
        "- paragraph: 'One two # three' # A comment.",
        "- link: []",
    ] {
        assert!(fits(&page, template).await?, "{template}");
    }
    assert!(!fits(&page, "- paragraph: |\n    One two\n    # four").await?);

    show(&page, "<p>Order</p><ul><li>Order #12</ul>").await?;
    assert!(fits(&page, "- listitem: Order #12").await?);
    assert!(!fits(&page, "- paragraph: Order #12").await?);
    assert!(!fits(&page, "- paragraph: #12").await?);
    Ok(())
}

#[resilient_test(heal = "off")]
async fn a_failure_hides_passwords_and_names_a_regex_that_cannot_be_read(page: Page) -> Result {
    show(&page, PAGE).await?;
    let template = "- heading /Ord(?=er)/";
    let failed = expect(&page).to_match_aria_snapshot(template).timeout(Duration::ZERO).await;
    let error = assert_error(failed, ErrorKind::Assertion, "not a regular expression").to_string();
    assert!(error.contains("[secret]") && !error.contains("hunter2"), "{error}");
    assert_error(
        expect(&page).not().to_match_aria_snapshot(template).await,
        ErrorKind::Usage,
        "not a regular",
    );
    Ok(())
}
