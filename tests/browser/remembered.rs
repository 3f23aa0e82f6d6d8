//! Healing from memory, rule by rule. In each new page, `right` marks the element that is meant.

use mendwright::prelude::*;

use crate::history::History;
use crate::site::Site;

/// Shows `html`, with `hit` set to whether the last click was on `[right]`.
async fn show(page: &Page, html: &str) -> Result<Site> {
    let watch = "<script>addEventListener('click', event => window.hit = event.composedPath().some(el => el.hasAttribute?.('right')), true)</script>";
    Site::show(page, &format!("{watch}{html}")).await
}

async fn click(page: Page, html: &str, selector: &str) -> Result {
    show(&page, html).await?;
    page.locator(selector).click().await
}

async fn click_right(page: Page, html: &str, selector: &str) -> Result {
    click(page.clone(), html, selector).await?;
    assert!(page.evaluate::<bool>("hit").await?, "{selector} healed to the wrong element");
    Ok(())
}

fn learned(html: &str, selector: &str) -> History {
    let history = History::new();
    history.pass(async |page| click(page, html, selector).await);
    history
}

const FORM: &str = "<h1>Profile</h1><button id=a>Save</button> <button>Cancel</button>";
const RENAMED: &str = "<h1>Profile</h1><button id=z right>Save</button> <button>Cancel</button>";

#[test]
fn rule_1_a_confident_heal_does_not_sit_out_the_timeout() {
    let settings = [("timeout", "1h"), ("test_timeout", "30s")];
    let outcome = learned(FORM, "#a")
        .run_with(&settings, async |page| click_right(page, RENAMED, "#a").await);
    outcome.unwrap();
}

#[test]
fn rule_1_an_element_that_came_late_is_given_that_long_again() {
    // An action does not wait for a timer as long as this.
    let late = |first: &str| {
        format!(
            "<h1>Profile</h1>{first}<script>setTimeout(() => document.body.insertAdjacentHTML('beforeend', '<button id=a right>Save</button>'), 1700)</script>"
        )
    };
    let history = learned(&late(""), "#a");
    assert!(history.memory().contains("delay_ms"), "{}", history.memory());
    history.pass(async |page| click_right(page, &late("<button id=z>Save</button>"), "#a").await);
}

#[test]
fn rule_1_nothing_heals_while_a_request_is_open_or_on_another_page() {
    let history = learned(FORM, "#a");
    history.fail("still busy", async |page| {
        click(page, &format!("{RENAMED}<script>fetch('/api/hang')</script>"), "#a").await
    });
    history.fail("remembered on /, and the page is on /admin", async |page| {
        click(page, &format!("{RENAMED}<script>history.pushState(0, '', '/admin')</script>"), "#a")
            .await
    });
    history.fail("status 500", async |page| {
        let site = Site::new(&[("/", RENAMED), ("/.headers.json", r#"{ "status": "500" }"#)]).await;
        page.goto(site.url("/")).await?;
        page.locator("#a").click().await
    });
}

#[test]
fn rule_2_a_number_is_an_identity() {
    let pay = |id: &str, amount: u32| {
        format!("<h1>Checkout</h1><button id={id} class=pay right>Pay ${amount}</button>")
    };
    let history = learned(&pay("a", 60), "#a");
    history.fail("its number differs", async |page| click(page, &pay("z", 600), "#a").await);
    history.pass(async |page| click_right(page, &pay("z", 60), "#a").await);
}

const RECEIPT: &str = "<h1>Receipt</h1><dl><dt>Subtotal<dd id=s class=sum>48.00<dt>Tax<dd id=x class=sum>0.00<dt>Total<dd id=t class=sum>48.00</dl>";

#[test]
fn rule_3_what_an_assertion_looks_at_is_no_evidence() {
    let total = async |page: Page, html: &str| {
        show(&page, html).await?;
        expect(page.locator("#t")).to_have_text("48.00").await
    };
    let history = History::new();
    history.pass(async |page| total(page, RECEIPT).await);
    let renamed = RECEIPT.replace("id=t", "id=z");
    history.pass(async |page| total(page, &renamed).await);
    assert_eq!(history.fixes(), [r##"locator("#z")"##]);
    // The total is wrong, and the subtotal has the text that is expected.
    let broken = renamed.replace("48.00</dl>", "51.00</dl>");
    history.fail("\"51.00\"", async |page| total(page, &broken).await);
}

#[test]
fn rule_3_a_locator_that_names_text_asserts_it() {
    let test = async |page: Page, words: &str| {
        show(&page, &format!("<h1>Checkout</h1><p id=status role=status class=note>{words}</p>"))
            .await?;
        expect(page.get_by_text("Payment received")).to_be_visible().await
    };
    let history = History::new();
    history.pass(async |page| test(page, "Payment received").await);
    for words in ["Payment declined", "Payment"] {
        history.fail("not healed", async |page| test(page, words).await);
    }
}

#[test]
fn rule_3_a_locator_that_names_a_state_asserts_it() {
    let test = async |page: Page, selector: &str, attributes: &str| {
        show(&page, &format!("<h1>To do</h1><ul><li {attributes}>Buy tea</ul>")).await?;
        expect(page.locator(selector)).to_be_visible().await
    };
    for (selector, working, broken) in [
        (".todo.done", "class='todo done'", "class=todo"),
        (".completed", "class=completed", ""),
        (".status-paid", "class=status-paid", "class=status-due"),
        ("[aria-current=true]", "aria-current=true", "aria-current=false"),
        ("li[data-stage=sent]", "data-stage=sent", "data-stage=queued"),
    ] {
        let history = History::new();
        history.pass(async |page| test(page, selector, working).await);
        history.fail("not healed", async |page| test(page, selector, broken).await);
    }
}

#[test]
fn rule_3_what_stands_there_when_the_app_fails_is_not_taken() {
    let table = |header: &str, class: &str| {
        format!("<table><tr><th>Order<th>{header}<tr><td>Tea<td class={class}>Paid</table>")
    };
    for (old, new, text) in [
        (
            "<p class=a>Your order 1042 has been confirmed",
            "<p class=z>Your order 1042 has been archived",
            "",
        ),
        (
            "<div class='a box'><canvas></canvas></div>",
            "<div id=chart-skeleton class=box style='height: 154px'></div>",
            "",
        ),
        ("<p class=a>Order 1042 confirmed", "<p class=z>Order 1042 failed", "1042"),
        ("<p class=a>Results for shoes", "<p class=z>No results for shoes", "shoes"),
        (
            "<p><b>Total</b> <span class=a>40.00</span>",
            "<p><b>Total savings</b> <span class=z>40.00</span>",
            "40.00",
        ),
        (&table("Status", "a"), &table("Invoice", "z"), "Paid"),
    ] {
        let test = async |page: Page, html: &str| {
            show(&page, &format!("<h1>Shop</h1>{html}")).await?;
            let claim = expect(page.locator(".a"));
            if text.is_empty() { claim.to_be_visible() } else { claim.to_contain_text(text) }.await
        };
        let history = History::new();
        history.pass(async |page| test(page, old).await);
        history.fail("not healed", async |page| test(page, new).await);
        history.pass(async |page| {
            test(page, &old.replace("class=a", "class=z").replace("'a ", "'z ")).await
        });
    }
}

#[test]
fn a_look_alike_that_is_new_and_does_something_else_is_refused() {
    for (selector, old, new) in [
        (
            "#delete-photo",
            "<button id=delete-photo>Delete</button>",
            "<button id=close-account>Delete account</button>",
        ),
        (
            "#undo-edit",
            "<button id=undo-edit>Cancel</button>",
            "<button id=end-plan>Cancel subscription</button>",
        ),
        (
            "#ok-archive",
            "<p>Archive project?</p><button id=ok-archive>Confirm</button>",
            "<p>Delete project?</p><button id=ok-delete>Confirm</button>",
        ),
        (
            "#a",
            "<h2>Step 2: Shipping</h2><button id=a>Next</button>",
            "<h2>Step 1: Account</h2><button id=z>Next</button>",
        ),
        (
            "#buy-pro",
            "<h2>Pro</h2><button id=buy-pro>Choose</button>",
            "<h2>Pro Plus</h2><button id=buy-proplus>Choose</button>",
        ),
        ("#a", "<label>Email <input id=a></label>", "<label>Backup email <input id=z></label>"),
    ] {
        let history = learned(&format!("<h1>Settings</h1>{old}"), selector);
        history.fail("not healed", async |page| {
            click(page, &format!("<h1>Settings</h1>{new}"), selector).await
        });
    }
}

#[test]
fn rule_4_a_count_follows_a_renamed_class_to_all_of_its_elements() {
    let table = |row: &str, button: &str, works: bool| {
        let script = if works { "this.closest(`tr`).remove()" } else { "" };
        let row = |name| {
            format!(
                "<tr class={row:?}><td>{name}<td><button class={button} onclick='{script}'>Delete</button>"
            )
        };
        format!("<h1>Users</h1><table>{}</table>", ["Ada", "Bob"].map(row).concat())
    };
    let by_count = async |page: Page, html: &str| {
        show(&page, html).await?;
        page.locator(".del").nth(0).click().await?;
        expect(page.locator(".del")).to_have_count(1).await
    };
    let history = History::new();
    history.pass(async |page| by_count(page, &table("user", "del", true)).await);
    history.pass(async |page| by_count(page, &table("user", "remove", true)).await);
    history.fail("2 elements", async |page| by_count(page, &table("user", "remove", false)).await);

    let by_row = async |page: Page, html: &str| {
        show(&page, html).await?;
        let bob = page.locator(".user").filter("Bob");
        bob.locator(".del").click().await?;
        expect(bob).to_be_hidden().await
    };
    history.pass(async |page| by_row(page, &table("user", "del", true)).await);
    history.pass(async |page| by_row(page, &table("member", "del", true)).await);
    history.fail("visible", async |page| by_row(page, &table("member", "del", false)).await);
    history.fail(".user is stale", async |page| by_row(page, &table("", "del", false)).await);
}

#[test]
fn rule_4_absence_looks_for_no_substitute_but_follows_a_heal() {
    let history = learned(FORM, "#a");
    let read = [("memory", "read")];
    let absent = async |page: Page| {
        show(&page, RENAMED).await?;
        expect(page.locator("#a")).to_have_count(0).await
    };
    history.run_with(&read, absent).unwrap();
    history.fail("visible", async |page| {
        click_right(page.clone(), RENAMED, "#a").await?;
        expect(page.locator("#a")).to_be_hidden().await
    });
}

#[test]
fn rule_4_absence_follows_a_heal_of_any_kind_of_selector() {
    let wrapped = RENAMED.replace(
        "<button id=z right>Save</button>",
        "<span><button id=z right>Save</button></span>",
    );
    for selector in
        ["body > button:first-of-type:has-text('Save')", "xpath=//button[@id='a']", "body > #a"]
    {
        learned(FORM, selector).fail("actual       visible", async |page| {
            click_right(page.clone(), &wrapped, selector).await?;
            expect(page.locator(selector)).to_be_hidden().await
        });
    }
}

#[test]
fn rule_5_an_element_that_is_there_but_unusable_is_not_swapped() {
    let history = learned(FORM, "#a");
    let spare = "<footer><button>Save</button></footer>";
    for (id, attributes, words) in [
        ("a", "hidden", "not visible"),
        ("a", "disabled", "is disabled"),
        ("z", "hidden", "not healed"),
        ("z", "disabled", "is disabled"),
    ] {
        let html = FORM.replace("id=a", &format!("id={id} {attributes}")) + spare;
        history.fail(words, async |page| click(page, &html, "#a").await);
    }
    let veil = "<div style='position: fixed; inset: 0'></div>";
    history.fail("cover", async |page| click(page, &format!("{RENAMED}{veil}"), "#a").await);
}

#[test]
fn rule_6_a_heal_that_worked_is_checked_again() {
    let history = learned(FORM, "#a");
    history.pass(async |page| click_right(page, RENAMED, "#a").await);
    let elsewhere = "<h1>Profile</h1><button>Cancel</button><aside style='margin-top: 500px'><h2>Newsletter</h2><p>Weekly offers</p><button id=z>Save</button></aside>";
    history.fail("not healed", async |page| click(page, elsewhere, "#a").await);
}

#[test]
fn rule_7_the_replacement_is_the_steadiest_exact_match() {
    for (old, new, fix) in [
        (FORM, RENAMED, r#"get_by_role(Role::Button).name("Save").exact()"#),
        (
            "<h1>Review</h1><b id=a aria-label=Rating>***</b>",
            "<h1>Review</h1><b aria-label=Rating right>***</b>",
            r#"get_by_label("Rating").exact()"#,
        ),
        (
            "<h1>Map</h1><p id=a data-testid=pin style='height: 9px'>",
            "<h1>Map</h1><p data-testid=pin style='height: 9px' right>",
            r#"get_by_test_id("pin")"#,
        ),
        (
            "<ul><li><b>Tea</b> <button id=a>Add</button><li><b>Jam</b> <button>Add</button></ul>",
            "<ul><li><b>Jam</b> <button>Add</button><li><b>Tea</b> <button right>Add</button></ul>",
            r#"get_by_role(Role::Listitem).filter(page.get_by_text("Tea").exact()).get_by_role(Role::Button).name("Add").exact()"#,
        ),
        (
            "<ul><li>Tea <button id=a>Add</button><li>Jam <button>Add</button></ul>",
            "<ul><li>Jam <button>Add</button><li>Tea <button right>Add</button></ul>",
            r#"get_by_role(Role::Listitem).filter("Tea Add").exact().get_by_role(Role::Button).name("Add").exact()"#,
        ),
    ] {
        let history = learned(old, "#a");
        history.pass(async |page| click_right(page, new, "#a").await);
        assert_eq!(history.fixes(), [fix]);
    }
}

#[test]
fn rule_7_strict_fails_at_the_end_with_every_fix() {
    let test = async |page: Page, html: &str| {
        click(page.clone(), html, "#a").await?;
        page.locator("#b").click().await
    };
    let history = History::new();
    history.pass(async |page| test(page, &FORM.replace("<button>", "<button id=b>")).await);
    let report = history
        .run_with(&[("heal", "strict")], async |page| test(page, RENAMED).await)
        .unwrap_err();
    for words in [r#"name("Save")"#, r#"name("Cancel")"#, "cargo mendwright review"] {
        assert!(report.contains(words), "{report}");
    }
    assert_eq!(history.fixes().len(), 2);
}

#[test]
fn rule_8_heals_do_not_drift_step_by_step() {
    let button = |id: &str, name: &str| {
        format!("<h1>Files</h1><button id={id} class=main right>{name}</button>")
    };
    let history = learned(&button("a", "Export"), "#a");
    history.pass(async |page| click_right(page, &button("z", "Export report"), "#a").await);
    history.fail("not healed", async |page| click(page, &button("z", "Report"), "#a").await);
}

#[test]
fn rule_8_a_rejected_heal_is_not_made_again() {
    let history = learned(FORM, "#a");
    history.pass(async |page| click_right(page, RENAMED, "#a").await);
    history.reject_fixes();
    history.pass(async |page| click(page, FORM, "#a").await);
    history.fail("rejected in a review", async |page| click(page, RENAMED, "#a").await);
}

#[test]
fn a_refusal_names_the_look_alike() {
    let page_with =
        |first: &str| format!("<h1>Settings</h1>{first}<button class=danger>Delete draft</button>");
    let history = learned(&page_with("<button id=a class=danger>Delete account</button>"), "#a");
    let words = "closest was button \"Delete draft\" (.danger), which was already there beside it";
    history.fail(words, async |page| click(page, &page_with(""), "#a").await);
}

#[test]
fn a_tick_box_without_a_label_is_known_by_the_words_after_it() {
    let filters = |boxes: &[(&str, &str)]| {
        let one = |(attributes, word): &(&str, &str)| {
            format!("<input type=checkbox {attributes}> {word} ")
        };
        format!("<h1>Results</h1><div>{}</div>", boxes.iter().map(one).collect::<String>())
    };
    let history = learned(&filters(&[("id=a", "passed"), ("", "failed")]), "#a");
    history.pass(async |page| {
        click_right(page, &filters(&[("", "failed"), ("right", "passed")]), "#a").await
    });
    history.fail("not healed", async |page| {
        click(page, &filters(&[("", "failed"), ("", "rerun")]), "#a").await
    });
}

#[test]
fn a_control_that_is_named_by_its_icon_heals() {
    let bar = |icon: &str| {
        format!(
            "<button title=Reload right><i class={icon}></i></button><button title=Print><i></i></button>"
        )
    };
    let history = learned(&bar("icon-refresh"), "button:has(.icon-refresh)");
    history
        .pass(async |page| click_right(page, &bar("bi-arrow"), "button:has(.icon-refresh)").await);
}

#[test]
fn frames_shadow_roots_and_chains_heal() {
    let test = async |page: Page, [frame, form, field, label]: [&str; 4]| {
        let shadow = format!(
            "<form class={form}><label>Card number <input id={field} right></label><label>{label} <input name=holder></label></form>"
        );
        let inner = format!(
            "<div id=h></div><script>h.attachShadow({{ mode: 'open' }}).innerHTML = '{shadow}'</script>"
        );
        let site = Site::new(&[("/pay", &inner)]).await;
        let url = site.foreign_url("/pay");
        show(
            &page,
            &format!("<h1>Checkout</h1><iframe id={frame} title=Payment src={url}></iframe>"),
        )
        .await?;
        let form = page.frame_locator("#a").locator(".b");
        form.locator("#c").fill("4242").await?;
        form.get_by_label("Holder name").fill("Ada").await?;
        let inside = page.frame_locator("iframe");
        expect(inside.locator("[right]")).to_have_value("4242").await?;
        expect(inside.locator("[name=holder]")).to_have_value("Ada").await
    };
    let history = History::new();
    history.pass(async |page| test(page, ["a", "b", "c", "Holder name"]).await);
    history.pass(async |page| test(page, ["x", "y", "z", "Name on card"]).await);
    assert_eq!(history.fixes().len(), 4);
}

fn list(class: &str) -> String {
    let row = |name| {
        format!(
            "<li>{name} <button class={class} onclick=\"log.append('{name}'); this.parentNode.remove()\">Remove</button>"
        )
    };
    format!("<h1>Basket</h1><ul>{}</ul><p id=log></p>", ["Tea", "Jam", "Oats"].map(row).concat())
}

#[test]
fn one_call_in_a_helper_heals_to_each_of_its_rows() {
    let test = async |page: Page, class: &str| {
        show(&page, &list(class)).await?;
        for name in ["Oats", "Tea"] {
            page.get_by_role(Role::Listitem).filter(name).locator(".a").click().await?;
        }
        expect(page.locator("#log")).to_have_text("OatsTea").await
    };
    let history = History::new();
    history.pass(async |page| test(page, "a").await);
    history.pass(async |page| test(page, "z").await);
}

#[test]
fn one_locator_for_several_elements_heals_only_while_it_is_clear_which_is_meant() {
    let test = async |page: Page, class: &str, has_inserted_step: bool| {
        show(&page, &list(class)).await?;
        if has_inserted_step {
            page.get_by_text("Remove").first().click().await?;
        }
        for _ in 0..2 {
            page.locator(".a").first().click().await?;
        }
        expect(page.locator("#log")).to_have_text("TeaJam").await
    };
    let history = History::new();
    history.pass(async |page| test(page, "a", false).await);
    history.pass(async |page| test(page, "z", false).await);
    history.fail("unclear which is meant", async |page| test(page, "z", true).await);
}
