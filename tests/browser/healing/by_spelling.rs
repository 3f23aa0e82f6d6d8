//! Tests of healing by spelling: with nothing remembered from earlier runs, a locator that matches
//! nothing may heal to an element whose id, class or text is another spelling of the locator's. In
//! each page, the attribute `right` marks the element that the locator is meant to find.

use mendwright::ErrorKind::{Assertion, NotActionable, NotFound};
use mendwright::prelude::*;

use crate::support::site::Site;
use crate::support::{BRIEF, assert_error, show};

/// A locator heals for the first time only after the step's timeout. These pages have nothing to
/// wait for, so the steps use a timeout of zero.
const NO_WAIT: Duration = Duration::ZERO;

/// Returns whether the locator, after any healing, finds the element that is marked `right`.
async fn is_right(locator: &Locator) -> Result<bool> {
    locator.evaluate("el => el.hasAttribute('right')").timeout(NO_WAIT).await
}

#[resilient_test]
async fn another_spelling_of_the_locator_is_found(page: Page) -> Result {
    let css = |selector| page.locator(selector);
    for (locator, html) in [
        (css("#first_name"), "<input id=lastName><input id=firstName right>"),
        (
            css("#btn-checkout"),
            "<button id=checkout-button right>Pay</button><a href=# id=checkout-link>Pay</a>",
        ),
        (css("#favourite-colour"), "<input id=favorite-color right>"),
        (
            css("#send-a81f3c"),
            "<button id=send-9be27d right>Send</button><button id=send-all-a81f3c>All</button>",
        ),
        (css(r"#email-\:r1\:"), "<input id=email-:r7: right>"),
        (
            css("#help-1207"),
            "<ul><li><a href=# id=help-5533 right>Help</a><li><a href=# id=blog-1207>Blog</a></ul>",
        ),
        (css(".Card_title__x7Ab2"), "<h2 class=Card_title__9kQ3z right>Tea</h2>"),
        (css("input[name=postCode]"), "<input name=post_code right><input name=code>"),
        (css("#sign-out"), "<button data-testid=sign-out right>Leave</button>"),
        (
            page.get_by_test_id("cartTotal"),
            "<p data-testid=cart-total right>1</p><p data-testid=cart-subtotal>1</p>",
        ),
        (css(".todoItem").nth(1), "<p class=todo-item>a</p><p class=todo-item right>b</p>"),
        (
            css("tr:has-text('Tea') .removeBtn"),
            "<table><tr><td>Tea<td><button class=remove-btn right>x</button><tr><td>Jam<td><button class=remove-btn>x</button></table>",
        ),
        (
            page.get_by_label("E-mail"),
            "<label>Email <input right></label><label>Backup email <input></label>",
        ),
        (page.get_by_placeholder("Town"), "<label>Town <input right></label>"),
        (
            page.get_by_role(Role::Button).name("Log in"),
            "<a href=#>Login</a><button right>Login</button>",
        ),
        (page.get_by_text("Terms & conditions"), "<p><a href=# right>Terms and Conditions</a></p>"),
        (css("#register-btn"), "<a href=#>Register</a><button right>Register</button>"),
        (
            css("#x9").describe("the Save button in the billing form"),
            "<form id=billing><button right>Save</button></form><form id=ship><button>Save</button></form>",
        ),
        (css("button#print"), "<a href=# id=print right>Print</a>"),
        (css("#buy.btn-lg"), "<button id=buy class=cta right>Buy</button>"),
        (css("form > .submit"), "<form><div><button class=submit right>Go</button></div></form>"),
        (css(".container .col-md-6 > [name=city]"), "<main><input name=city right></main>"),
        (
            css("#loginForm").locator("button"),
            "<form id=login-form><button right>Go</button></form><form><button>Go</button></form>",
        ),
        (
            css(".profile-box .save"),
            "<section><h2>Profile</h2><button class=save right>Save</button></section>",
        ),
    ] {
        show(&page, html).await?;
        assert!(is_right(&locator).await?, "{locator} healed to the wrong element");
    }
    Ok(())
}

#[resilient_test]
async fn another_element_is_refused(page: Page) -> Result {
    let css = |selector| page.locator(selector);
    for (locator, html, reason) in [
        (css("#publish"), "<button id=unpublish>Unpublish</button>", "no element"),
        (css("#delete-account"), "<button id=delete-draft>Delete</button>", "no element"),
        (css("#save"), "<button id=save-all>Save</button>", "no element"),
        (css("#save-btn"), "<button id=save-draft>Save</button>", "id of its own"),
        (css("#save-btn"), "<a href=# id=save-link>Save</a>", "no element"),
        (css("#login"), "<a href=#>Log in</a>", "no element"),
        (css("#usd-eur"), "<p id=eur-usd>1</p>", "no element"),
        (css("#pay-6021"), "<button id=pay-60210>Pay $60,210</button>", "shows 60210"),
        (
            css("#edit-4821"),
            "<p>Order 4821 is locked</p><button id=edit-7733>Edit</button>",
            "shows 4821",
        ),
        (css("#open-4821"), "<a id=open-9377 href=/orders/9377>Open</a>", "refers to 9377"),
        (
            css("#like-4821"),
            "<button id=like-9377>a</button><button id=like-1266>b</button>",
            "repeats it",
        ),
        (css("#remove-4821"), "<ul><li>Milk <button id=remove-9377>x</button></ul>", "in a row"),
        (
            css("#remove-4821"),
            "<div class=product-card><h3>Milk</h3><button id=remove-9377>x</button></div>",
            "in a row",
        ),
        (css("#step-2"), "<button id=step-3>Next</button>", "chosen by a person"),
        (css("#report-2024"), "<button id=report-2025>Report</button>", "chosen by a person"),
        (css("[data-id='17']"), "<p data-id=71>x</p>", "no element"),
        (css("#userName"), "<input id=user-name><input id=user_name>", "about equally"),
        (css("#nextPage"), "<button id=next-page hidden>Next</button>", "hidden"),
        (
            page.get_by_role(Role::Button).name("Sign in"),
            "<button hidden>Sign in</button><button>Sign-in</button>",
            "hidden",
        ),
        (css(".tip:visible"), "<p class=tip hidden>a</p><p class=Tip>b</p>", "hidden"),
        (page.get_by_role(Role::Button).name("Sign in"), "<a href=#>Sign in</a>", "no element"),
        (page.get_by_text("Pay 1.50"), "<button>Pay 150</button>", "no element"),
        (css("#tab.active"), "<button id=tab>Tab</button>", "may be a state"),
        (css("#tab.aktiv"), "<button id=tab>Tab</button>", "may be a state"),
        (
            css("#tab[aria-selected=true]"),
            "<button id=tab aria-selected=false>Tab</button>",
            "no element",
        ),
        (css("#confirm-dialog #delete"), "<button id=delete>Delete</button>", "no element"),
        (
            css("#cart #item"),
            "<div id=cart></div><div id=wishes><p id=item>x</p></div>",
            "no element",
        ),
        (
            css("#billing-form #email"),
            "<form id=shipping-form><input id=email></form>",
            "another one",
        ),
        (css("#admin .delete"), "<button class=delete>Delete</button>", "another one"),
        (css("#row-1042 .cancel"), "<p id=other><button class=cancel>x</button></p>", "no element"),
        (
            css("tr:has-text('Tea') button"),
            "<table><tr><td>Jam<td><button>x</button></table>",
            "no element",
        ),
        (
            css("#delete-account").describe("Delete button"),
            "<button id=delete-draft>Delete</button>",
            "id of its own",
        ),
        (css("main").get_by_text("Done"), "<nav>Done</nav><main>Failed</main>", "no element"),
        (
            css(".grid .title"),
            "<div class=grid></div><aside><p class=title>Tea</p></aside>",
            "no element",
        ),
        (
            css("form").get_by_text("Sign in"),
            "<header><button>Sign in</button></header>",
            "another one",
        ),
        (css(".sidebar #search"), "<header><input id=search></header>", "another one"),
        (css("#profile #email"), "<footer><input id=email></footer>", "another one"),
        (
            page.get_by_test_id("alice").get_by_test_id("delete"),
            "<table><tr data-testid=bob><td>Bob<td><button data-testid=delete>x</button></table>",
            "in a row",
        ),
        (
            page.get_by_test_id("delete-project").get_by_test_id("submit"),
            "<button data-testid=submit>Save</button>",
            "another one",
        ),
        (css("#order-4821"), "<div id=order-7310>Shipped</div>", "a thing with a number"),
        (css("#plan-19"), "<button id=plan-49>Choose</button>", "chosen by a person"),
        (css("#login-btn"), "<header><button>Log in</button></header>", "every page has"),
        (css("ul > li:nth-child(3)"), "<ul><li>a<li>b</ul>", "no element"),
    ] {
        show(&page, html).await?;
        let error = assert_error(is_right(&locator).await, NotFound, "not healed");
        assert!(error.to_string().contains(reason), "no {reason:?} in {error}");
    }
    Ok(())
}

#[resilient_test]
async fn assertions_heal_more_strictly_and_never_to_other_text(page: Page) -> Result {
    show(
        &page,
        "<p id=order-total>48.00</p><button>Log-in</button><h1 id=title>Paid</h1><p id=note>Hi</p>",
    )
    .await?;
    expect(page.locator("#orderTotal")).to_have_text("48.00").timeout(NO_WAIT).await?;
    for assertion in [
        expect(page.get_by_text("Log in")).to_be_visible(),
        expect(page.get_by_role(Role::Button).name("Log in")).to_be_visible(),
        expect(page.locator("#login-btn")).to_be_visible(),
        expect(page.locator("#status").describe("Paid heading")).to_have_text("Paid"),
        expect(page.locator("#inbox #note")).to_be_visible(),
        expect(page.locator("#note.highlight")).to_be_visible(),
    ] {
        assert_error(assertion.timeout(NO_WAIT).await, NotFound, "not healed");
    }
    Ok(())
}

#[resilient_test]
async fn a_healed_step_still_checks_its_element(page: Page) -> Result {
    show(&page, "<p id=order-total>50.00</p><button id=pay-now disabled>Pay</button>").await?;
    assert_error(
        expect(page.locator("#orderTotal")).to_have_text("48.00").timeout(NO_WAIT).await,
        Assertion,
        "healed to",
    );
    assert_error(
        page.locator("#payNow").click().timeout(NO_WAIT).await,
        NotActionable,
        "is disabled",
    );
    Ok(())
}

#[resilient_test]
async fn absence_never_heals_but_follows_an_earlier_heal(page: Page) -> Result {
    show(&page, "<div id=trial-notice><b class=close-icon>x</b><b class=close-icon>y</b></div><button id=ok-5821>OK</button>").await?;
    let (notice, ok) = (page.locator("#trialNotice"), page.locator("#ok-1377"));
    expect(&notice).to_be_hidden().await?;

    expect(&notice).to_be_visible().timeout(NO_WAIT).await?;
    page.locator(".closeIcon").first().click().timeout(NO_WAIT).await?;
    ok.click().timeout(NO_WAIT).await?;
    page.evaluate::<()>(
        "document.querySelector('button').outerHTML = '<button id=ok-9914>Fine</button>'",
    )
    .await?;
    for still_there in [&notice, &page.locator("#trialNotice b").first(), &ok] {
        assert_error(expect(still_there).to_be_hidden().timeout(BRIEF).await, Assertion, "visible");
    }
    expect(page.locator(".closeIcon")).to_have_count(2).await?;

    page.evaluate::<()>("document.querySelector('div').remove()").await?;
    expect(&notice).to_have_count(0).await
}

#[resilient_test(test_timeout = "30s")]
async fn a_second_use_does_not_wait_again_but_is_checked_again(page: Page) -> Result {
    show(&page, "<input id=user-name>").await?;
    let field = page.locator("#userName");
    field.fill("a").timeout(NO_WAIT).await?;
    field.fill("b").timeout(Duration::MAX).await?;
    expect(&field).to_have_value("b").timeout(Duration::MAX).await?;
    show(&page, "<input id=user-name><input id=user_name>").await?;
    assert_error(field.fill("c").timeout(BRIEF).await, NotFound, "about equally");
    Ok(())
}

#[resilient_test]
async fn the_real_element_is_waited_for_before_any_heal(page: Page) -> Result {
    show(&page, "<p id=late-one>a</p><script>setTimeout(`document.body.innerHTML += '<p id=lateOne right>b</p>'`, 600)</script>").await?;
    assert!(page.locator("#lateOne").evaluate::<bool>("el => el.hasAttribute('right')").await?);
    Ok(())
}

#[resilient_test]
async fn nothing_heals_on_a_busy_page_an_error_page_or_when_told_not_to(page: Page) -> Result {
    let html = "<button id=try-again onclick=\"fetch('/api/hang')\">Again</button>";
    let site = Site::show(&page, html).await?;
    let stale = page.locator("#tryAgain");
    assert_error(stale.click().heal(false).timeout(BRIEF).await, NotFound, "healing is off");
    page.locator("button").click().await?;
    assert_error(stale.click().timeout(BRIEF).await, NotFound, "still busy");

    site.put("/.headers.json", r#"{ "status": "503" }"#);
    page.goto(site.url("/")).settle(false).await?;
    assert_error(stale.click().timeout(BRIEF).await, NotFound, "status 503");
    Ok(())
}

#[resilient_test]
async fn a_locator_that_matched_a_moment_ago_is_not_stale(page: Page) -> Result {
    show(&page, "<button id=next-4821 onclick=\"this.id = 'next-9377'\">Next</button>").await?;
    page.locator("#next-4821").click().await?;
    assert_error(
        page.locator("#next-4821").click().timeout(BRIEF).await,
        NotFound,
        "matched earlier",
    );
    Ok(())
}

#[resilient_test]
async fn frames_and_shadow_roots_heal_too(page: Page) -> Result {
    let inner = "<div id=h></div><script>h.attachShadow({ mode: `open` }).innerHTML = `<input id=card-number>`</script>";
    show(&page, &format!("<iframe id=pay-frame srcdoc='{inner}'></iframe>")).await?;
    page.frame_locator("#payFrame").locator("#cardNumber").fill("4242").timeout(NO_WAIT).await?;
    expect(page.frame_locator("iframe").locator("input")).to_have_value("4242").await
}
