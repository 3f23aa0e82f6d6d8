//! Tests of healing by memory. A passing run remembers the element that each locator found. When
//! the locator matches nothing in a later run, it may heal only to an element that a person would
//! take for the same one. In each changed page, the attribute `right` marks that element.

use mendwright::prelude::*;

use super::helpers::{after_passing_run, click, click_marked, show};
use crate::support::site::Site;
use crate::support::test_runs::TestRuns;

const FORM: &str = "<h1>Profile</h1><button id=a>Save</button> <button>Cancel</button>";
const RENAMED: &str = "<h1>Profile</h1><button id=z right>Save</button> <button>Cancel</button>";

#[test]
fn a_confident_heal_does_not_wait_for_the_timeout() {
    let settings = [("timeout", "1h"), ("test_timeout", "30s")];
    let outcome = after_passing_run(FORM, "#a")
        .run_with(&settings, async |page| click_marked(page, RENAMED, "#a").await);
    outcome.unwrap();
}

#[test]
fn an_element_that_appeared_late_is_waited_for_as_long_before_healing() {
    // An action does not wait for a timer as long as this one, so only the remembered delay keeps
    // the step from healing before the real element appears.
    let late = |first: &str| {
        format!(
            "<h1>Profile</h1>{first}<script>setTimeout(() => document.body.insertAdjacentHTML('beforeend', '<button id=a right>Save</button>'), 1700)</script>"
        )
    };
    let runs = after_passing_run(&late(""), "#a");
    assert!(runs.memory().contains("delay_ms"), "{}", runs.memory());
    runs.assert_passes(async |page| {
        click_marked(page, &late("<button id=z>Save</button>"), "#a").await
    });
}

#[test]
fn nothing_heals_while_a_request_is_open_or_on_another_page() {
    let runs = after_passing_run(FORM, "#a");
    runs.assert_fails("still busy", async |page| {
        click(page, &format!("{RENAMED}<script>fetch('/api/hang')</script>"), "#a").await
    });
    runs.assert_fails("remembered on /, and the page is on /admin", async |page| {
        click(page, &format!("{RENAMED}<script>history.pushState(0, '', '/admin')</script>"), "#a")
            .await
    });
    runs.assert_fails("status 500", async |page| {
        let site = Site::new(&[("/", RENAMED), ("/.headers.json", r#"{ "status": "500" }"#)]).await;
        page.goto(site.url("/")).await?;
        page.locator("#a").click().await
    });
}

#[test]
fn a_name_with_another_number_is_another_element() {
    let pay = |id: &str, amount: u32| {
        format!("<h1>Checkout</h1><button id={id} class=pay right>Pay ${amount}</button>")
    };
    let runs = after_passing_run(&pay("a", 60), "#a");
    runs.assert_fails(r#"it is named "Pay $600", not "Pay $60""#, async |page| {
        click(page, &pay("z", 600), "#a").await
    });
    runs.assert_passes(async |page| click_marked(page, &pay("z", 60), "#a").await);
}

const RECEIPT: &str = "<h1>Receipt</h1><dl><dt>Subtotal<dd id=s class=sum>48.00<dt>Tax<dd id=x class=sum>0.00<dt>Total<dd id=t class=sum>48.00</dl>";

#[test]
fn healing_ignores_the_value_that_is_asserted() {
    let total = async |page: Page, html: &str| {
        show(&page, html).await?;
        expect(page.locator("#t")).to_have_text("48.00").await
    };
    let runs = TestRuns::new();
    runs.assert_passes(async |page| total(page, RECEIPT).await);
    let renamed = RECEIPT.replace("id=t", "id=z");
    runs.assert_passes(async |page| total(page, &renamed).await);
    assert_eq!(runs.fixes(), [r##"locator("#z")"##]);
    // The total is wrong, and the subtotal has the text that is expected.
    let broken = renamed.replace("48.00</dl>", "51.00</dl>");
    runs.assert_fails("\"51.00\"", async |page| total(page, &broken).await);
}

#[test]
fn a_text_locator_does_not_heal_to_other_text() {
    let test = async |page: Page, words: &str| {
        show(&page, &format!("<h1>Checkout</h1><p id=status role=status class=note>{words}</p>"))
            .await?;
        expect(page.get_by_text("Payment received")).to_be_visible().await
    };
    let runs = TestRuns::new();
    runs.assert_passes(async |page| test(page, "Payment received").await);
    for words in ["Payment declined", "Payment"] {
        runs.assert_fails("not healed", async |page| test(page, words).await);
    }
}

#[test]
fn a_locator_that_names_a_state_does_not_heal_to_another_state() {
    let test = async |page: Page, selector: &str, attributes: &str| {
        show(
            &page,
            &format!("<h1>To do</h1><ul><li {attributes}>Buy tea<li class=offen>Buy jam</ul>"),
        )
        .await?;
        expect(page.locator(selector)).to_be_visible().await
    };
    for (selector, working, broken) in [
        (".todo.done", "class='todo done'", "class=todo"),
        (".completed", "class=completed", ""),
        (".status-paid", "class=status-paid", "class=status-due"),
        ("[aria-current=true]", "aria-current=true", "aria-current=false"),
        ("li[data-stage=sent]", "data-stage=sent", "data-stage=queued"),
        ("[data-testid=status-paid]", "data-testid=status-paid", "data-testid=status-due"),
        (".bezahlt", "class=bezahlt", "class=offen"),
    ] {
        let runs = TestRuns::new();
        runs.assert_passes(async |page| test(page, selector, working).await);
        runs.assert_fails("not healed", async |page| test(page, selector, broken).await);
    }
}

#[test]
fn an_element_that_a_broken_app_shows_in_the_same_place_is_not_healed_to() {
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
            let assertion = expect(page.locator(".a"));
            if text.is_empty() {
                assertion.to_be_visible()
            } else {
                assertion.to_contain_text(text)
            }
            .await
        };
        let runs = TestRuns::new();
        runs.assert_passes(async |page| test(page, old).await);
        runs.assert_fails("not healed", async |page| test(page, new).await);
        // The box around the canvas has no text or name to identify it, so it does not heal even
        // when only its class is renamed.
        if !old.contains("canvas") {
            runs.assert_passes(async |page| test(page, &old.replace("class=a", "class=z")).await);
        }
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
        let runs = after_passing_run(&format!("<h1>Settings</h1>{old}"), selector);
        runs.assert_fails("not healed", async |page| {
            click(page, &format!("<h1>Settings</h1>{new}"), selector).await
        });
    }
}

#[test]
fn a_count_follows_a_renamed_class_to_all_of_its_elements() {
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
    let runs = TestRuns::new();
    runs.assert_passes(async |page| by_count(page, &table("user", "del", true)).await);
    runs.assert_passes(async |page| by_count(page, &table("user", "remove", true)).await);
    runs.assert_fails("2 elements", async |page| {
        by_count(page, &table("user", "remove", false)).await
    });

    let by_row = async |page: Page, html: &str| {
        show(&page, html).await?;
        let bob = page.locator(".user").filter("Bob");
        bob.locator(".del").click().await?;
        expect(bob).to_be_hidden().await
    };
    runs.assert_passes(async |page| by_row(page, &table("user", "del", true)).await);
    runs.assert_passes(async |page| by_row(page, &table("member", "del", true)).await);
    runs.assert_fails("visible", async |page| by_row(page, &table("member", "del", false)).await);
    runs.assert_fails(".user is stale", async |page| by_row(page, &table("", "del", false)).await);
}

#[test]
fn a_check_of_absence_does_not_heal_but_follows_an_earlier_heal() {
    let runs = after_passing_run(FORM, "#a");
    let read = [("memory", "read")];
    let absent = async |page: Page| {
        show(&page, RENAMED).await?;
        expect(page.locator("#a")).to_have_count(0).await
    };
    runs.run_with(&read, absent).unwrap();
    runs.assert_fails("visible", async |page| {
        click_marked(page.clone(), RENAMED, "#a").await?;
        expect(page.locator("#a")).to_be_hidden().await
    });
}

#[test]
fn absence_follows_a_heal_of_any_kind_of_selector() {
    let wrapped = RENAMED.replace(
        "<button id=z right>Save</button>",
        "<span><button id=z right>Save</button></span>",
    );
    for selector in
        ["body > button:first-of-type:has-text('Save')", "xpath=//button[@id='a']", "body > #a"]
    {
        after_passing_run(FORM, selector).assert_fails("actual       visible", async |page| {
            click_marked(page.clone(), &wrapped, selector).await?;
            expect(page.locator(selector)).to_be_hidden().await
        });
    }
}

#[test]
fn an_element_that_is_there_but_unusable_is_not_swapped() {
    let runs = after_passing_run(FORM, "#a");
    let spare = "<footer><button>Save</button></footer>";
    for (id, attributes, words) in [
        ("a", "hidden", "not visible"),
        ("a", "disabled", "is disabled"),
        ("z", "hidden", "not healed"),
        ("z", "disabled", "is disabled"),
    ] {
        let html = FORM.replace("id=a", &format!("id={id} {attributes}")) + spare;
        runs.assert_fails(words, async |page| click(page, &html, "#a").await);
    }
    let veil = "<div style='position: fixed; inset: 0'></div>";
    runs.assert_fails("cover", async |page| click(page, &format!("{RENAMED}{veil}"), "#a").await);
}

#[test]
fn a_locator_with_a_role_does_not_heal_to_its_element_under_aria_hidden() {
    let locators: [fn(&Page) -> Locator; 2] = [
        |page| page.get_by_role(Role::Heading).name("Projects"),
        |page| page.get_by_role(Role::Main).locator("h1"),
    ];
    for locator in locators {
        let html = "<div><main><h1>Projects</h1><button id=a>New</button></main></div>";
        let check = async |page: Page, html: &str| {
            show(&page, html).await?;
            expect(locator(&page)).to_be_visible().await
        };
        let runs = after_passing_run(html, "#a");
        runs.assert_passes(async |page| check(page, html).await);
        let hidden = html.replace("<div>", "<div aria-hidden=true>");
        runs.assert_fails("hidden by aria-hidden", async |page| check(page, &hidden).await);
    }
}

#[test]
fn a_heal_that_worked_is_checked_again() {
    let runs = after_passing_run(FORM, "#a");
    runs.assert_passes(async |page| click_marked(page, RENAMED, "#a").await);
    let elsewhere = "<h1>Profile</h1><button>Cancel</button><aside style='margin-top: 500px'><h2>Newsletter</h2><p>Weekly offers</p><button id=z>Save</button></aside>";
    runs.assert_fails("not healed", async |page| click(page, elsewhere, "#a").await);
}

#[test]
fn the_fix_is_the_most_stable_locator_that_matches_exactly() {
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
        let runs = after_passing_run(old, "#a");
        runs.assert_passes(async |page| click_marked(page, new, "#a").await);
        assert_eq!(runs.fixes(), [fix]);
    }
}

#[test]
fn strict_fails_at_the_end_with_every_fix() {
    let test = async |page: Page, html: &str| {
        click(page.clone(), html, "#a").await?;
        page.locator("#b").click().await
    };
    let runs = TestRuns::new();
    runs.assert_passes(async |page| test(page, &FORM.replace("<button>", "<button id=b>")).await);
    let report =
        runs.run_with(&[("heal", "strict")], async |page| test(page, RENAMED).await).unwrap_err();
    for words in [r#"name("Save")"#, r#"name("Cancel")"#, "cargo mendwright review"] {
        assert!(report.contains(words), "{report}");
    }
    assert_eq!(runs.fixes().len(), 2);
}

#[test]
fn a_rejected_heal_is_not_made_again() {
    let runs = after_passing_run(FORM, "#a");
    runs.assert_passes(async |page| click_marked(page, RENAMED, "#a").await);
    runs.reject_fixes();
    runs.assert_passes(async |page| click(page, FORM, "#a").await);
    runs.assert_fails("rejected in a review", async |page| click(page, RENAMED, "#a").await);
}

#[test]
fn a_look_alike_that_was_already_there_is_not_even_proposed() {
    let page_with =
        |first: &str| format!("<h1>Settings</h1>{first}<button class=danger>Delete draft</button>");
    let runs =
        after_passing_run(&page_with("<button id=a class=danger>Delete account</button>"), "#a");
    let report = runs
        .assert_fails("nothing on the page is the button \"Delete account\"", async |page| {
            click(page, &page_with(""), "#a").await
        });
    assert!(!report.contains("  proposed  "), "{report}");
}

#[test]
fn a_checkbox_without_a_label_is_identified_by_the_text_after_it() {
    let filters = |boxes: &[(&str, &str)]| {
        let one = |(attributes, word): &(&str, &str)| {
            format!("<input type=checkbox {attributes}> {word} ")
        };
        format!("<h1>Results</h1><div>{}</div>", boxes.iter().map(one).collect::<String>())
    };
    let runs = after_passing_run(&filters(&[("id=a", "passed"), ("", "failed")]), "#a");
    runs.assert_passes(async |page| {
        click_marked(page, &filters(&[("", "failed"), ("right", "passed")]), "#a").await
    });
    runs.assert_fails("not healed", async |page| {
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
    let runs = after_passing_run(&bar("icon-refresh"), "button:has(.icon-refresh)");
    runs.assert_passes(async |page| {
        click_marked(page, &bar("bi-arrow"), "button:has(.icon-refresh)").await
    });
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
    let runs = TestRuns::new();
    runs.assert_passes(async |page| test(page, ["a", "b", "c", "Holder name"]).await);
    runs.assert_passes(async |page| test(page, ["x", "y", "z", "Holder-Name"]).await);
    assert_eq!(runs.fixes().len(), 4);
}

/// Returns a list with three rows. Each has a button of this class that removes the row and logs
/// its name.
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
    let runs = TestRuns::new();
    runs.assert_passes(async |page| test(page, "a").await);
    runs.assert_passes(async |page| test(page, "z").await);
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
    let runs = TestRuns::new();
    runs.assert_passes(async |page| test(page, "a", false).await);
    runs.assert_passes(async |page| test(page, "z", false).await);
    runs.assert_fails("unclear which is meant", async |page| test(page, "z", true).await);
}

#[test]
fn a_similar_element_in_another_context_is_not_healed_to() {
    let table = |first: &str, second: &str, cell: &str| {
        format!("<table><tr><th>Name<th>{first}<th>{second}<tr><td>Ada<td>{cell}<td></table>")
    };
    let tick = |id: &str| format!("<input type=checkbox id={id}>");
    let step = |name: &str, id: &str| {
        format!("<ol><li aria-current=step>{name}</ol><p><button id={id}>Weiter</button>")
    };
    let address = |section: &str, id: &str| {
        format!(
            "<section><h2>{section}</h2><div><h3>Adresse</h3><button id={id}>Speichern</button></div></section>"
        )
    };
    let menu = |project: &str, id: &str| {
        format!("<p>{project}</p><ul><li><a href=#>Editar</a><li><a href=# id={id}>Borrar</a></ul>")
    };
    let dialog = |name: &str, id: &str| {
        format!("<div role=dialog aria-label={name}><button id={id}>OK</button></div>")
    };
    let screen = |title: &str, id: &str| {
        format!("<h1>{title}</h1><h2>Beleg</h2><button id={id}>Senden</button>")
    };
    let row = |name: &str, id: &str| {
        format!("<table><tr><td>{name}<td>1<td><button id={id}>Delete</button></table>")
    };
    let slot = |time: &str, id: &str| format!("<ul><li>{time} <button id={id}>Book</button></ul>");
    let icon = |url: &str, id: &str| {
        format!("<button id={id}><img src='{url}' width=9 height=9></button>")
    };
    let link = |number: &str, id: &str| format!("<a id={id} href=#{number}>Invoice ({number})</a>");
    let report = |year: u32| {
        format!("Bericht über die Lage der Gesellschaft und ihrer Töchter im Jahr {year}")
    };
    let question = |thing: &str, id: &str| {
        format!(
            "<dialog open><h2>Bestätigen</h2><p>Möchten Sie <b>{thing}</b> löschen?</p><button id={id}>OK</button></dialog>"
        )
    };
    let group = |name: &str, id: &str| {
        format!("<section aria-label={name}><button id={id}>Supprimer</button></section>")
    };
    let labelled = |name: &str, id: &str| {
        format!("<button id={id} aria-label='{name} entfernen'>Entfernen</button>")
    };
    let arrow = |turn: &str, id: &str| {
        format!(
            "<button id={id}><svg width=9 height=9 style='transform: {turn}'><path d='M0 0L9 9' /></svg></button>"
        )
    };
    for (old, new, difference) in [
        (table("Lire", "Gérer", &tick("a")), table("Gérer", "Lire", &tick("z")), "column"),
        (step("Versand", "a"), step("Zahlung", "z"), "current step"),
        (address("Rechnung", "a"), address("Lieferung", "z"), "section"),
        (menu("Alfa", "a"), menu("Beta", "z"), "beside"),
        (dialog("Archiver", "a"), dialog("Supprimer", "z"), "dialog"),
        (screen("Nicht bezahlt", "a"), screen("Bezahlt", "z"), "the page is"),
        (row("Item 11", "a"), row("Item 1", "z"), "another row"),
        (row("Release 1.2.3", "a"), row("Release 1.2.4", "z"), "another row"),
        (row("Call Bob 10:30", "a"), row("Call Eve 10:30", "z"), "another row"),
        (slot("10:30", "a"), slot("11:30", "z"), "another row"),
        (icon("/icon?name=edit", "a"), icon("/icon?name=trash", "z"), "not healed"),
        (icon("/edit/24.png", "a"), icon("/delete/24.png", "z"), "not healed"),
        (link("2023", "a"), link("2024", "z"), "not healed"),
        (link("12", "a"), link("13", "z"), "not healed"),
        (slot("Mo 09:00", "a"), slot("Mo 10:00", "z"), "another row"),
        (
            slot("<img alt=Anna src=a.png>", "a"),
            slot("<img alt=Clara src=a.png>", "z"),
            "another row",
        ),
        (slot(&report(2024), "a"), slot(&report(2025), "z"), "another row"),
        (question("Entwurf", "a"), question("Konto", "z"), "it is beside \"Konto\""),
        (group("Cache", "a"), group("Compte", "z"), "not in \"Cache\""),
        (labelled("Anna", "a"), labelled("Bernd", "z"), "not healed"),
        (
            "<button id=a>Ja</button>".into(),
            "<p>Konto löschen?</p><button id=z>Ja</button>".into(),
            "now answers",
        ),
        (arrow("none", "a"), arrow("rotate(180deg)", "z"), "not healed"),
    ] {
        let runs = after_passing_run(&old, "#a");
        runs.assert_fails(difference, async |page| click(page, &new, "#a").await);
        runs.assert_passes(async |page| click(page, &old.replace("id=a", "id=z"), "#a").await);
    }
}

#[test]
fn an_element_that_an_earlier_step_used_is_not_healed_to() {
    let test = async |page: Page, second: &str| {
        let html = format!(
            "<h1>Upload</h1><div><button id=first onclick=\"{second}\">Next</button></div>"
        );
        click(page.clone(), &html, "#first").await?;
        page.locator("#second").click().await
    };
    let runs = TestRuns::new();
    runs.assert_passes(async |page| {
        test(page, "this.outerHTML = '<button id=second>Next</button>'").await
    });
    for broken in ["", "this.outerHTML = this.outerHTML"] {
        runs.assert_fails("an earlier step has used", async |page| test(page, broken).await);
    }
}

#[test]
fn a_glyph_with_another_code_point_is_known_by_its_class_only_if_that_chooses_the_glyph() {
    let bar = |style: &str, [first, second]: [&str; 2], id: &str| {
        format!(
            "<style>{style}</style><button id={id} right><i class={first}></i></button><button><i class={second}></i></button>"
        )
    };
    let font = |reply: char, share: char| {
        format!(
            ".ic-reply::before {{ content: '{reply}' }} .ic-share::before {{ content: '{share}' }}"
        )
    };
    let named = ["ic-reply", "ic-share"];
    after_passing_run(&bar(&font('\u{e001}', '\u{e002}'), named, "a"), "#a").assert_passes(
        async |page| {
            click_marked(page, &bar(&font('\u{e003}', '\u{e004}'), named, "z"), "#a").await
        },
    );
    let by_parent = |glyph: char| {
        format!("i::before {{ content: '\u{e002}' }} [right] i::before {{ content: '{glyph}' }}")
    };
    let alike = ["ic-small", "ic-small"];
    after_passing_run(&bar(&by_parent('\u{e001}'), alike, "a"), "#a")
        .assert_fails("not healed", async |page| {
            click(page, &bar(&by_parent('\u{e003}'), alike, "z"), "#a").await
        });
}

#[test]
fn a_page_of_twenty_thousand_elements_is_learned_and_healed() {
    let large = |id: &str| {
        let row =
            |number| format!("<tr><td>Item {number}<td><b>In stock</b><td><button>Add</button>");
        let rows: String = (0..3500).map(row).collect();
        format!("<h1>Stock</h1><button id={id} right>Export</button><table>{rows}</table>")
    };
    let runs = after_passing_run(&large("a"), "#a");
    runs.assert_passes(async |page| click_marked(page, &large("z"), "#a").await);
}

#[test]
fn rows_whose_text_is_masked_are_not_taken_for_the_same_row() {
    let row = |name: &str, id: &str| {
        format!("<ul><li><b>{name}</b> <button id={id}>Remove</button></ul>")
    };
    let runs = TestRuns::new();
    let settings = [("ai.mask", "b"), ("timeout", "700ms")];
    runs.run_with(&settings, async |page| click(page, &row("Ada", "a"), "#a").await).unwrap();
    let report = runs.run_with(&settings, async |page| click(page, &row("Eve", "z"), "#a").await);
    assert!(report.unwrap_err().contains("is masked"));
}

#[test]
fn in_a_long_list_a_distant_duplicate_or_heading_is_not_overlooked() {
    let list = |rows: &[(usize, &str)]| {
        let row = |number| match rows.iter().find(|(at, _)| *at == number) {
            Some((_, html)) => format!("<li>{html}"),
            None => format!("<li>Tea number {number} <button>Remove</button>"),
        };
        format!("<h1>Stock</h1><ul>{}</ul>", (0..100).map(row).collect::<String>())
    };
    let (jam, renamed) = ("Jam <button id=a>Remove</button>", "Jam <button right>Remove</button>");
    let runs = after_passing_run(&list(&[(0, "<h2>Sold</h2>"), (50, jam)]), "#a");
    runs.assert_passes(async |page| {
        click_marked(page, &list(&[(0, "<h2>Sold</h2>"), (90, renamed)]), "#a").await
    });
    for (rows, why) in [
        ([(0, "<h2>Sold</h2>"), (30, renamed), (70, renamed)], "fit equally"),
        ([(0, "<h2>Sold</h2>"), (20, "<h2>Reserved</h2>"), (50, renamed)], "not under \"Sold\""),
    ] {
        runs.assert_fails(why, async |page| click(page, &list(&rows), "#a").await);
    }
}

#[test]
fn a_menu_that_the_page_repeats_is_not_treated_as_a_list_row() {
    let old = "<nav><a id=a href=#>Guide</a> <a href=#>Reference</a></nav>";
    let new =
        "<div><a href=#>Shop</a><nav><a href=# right>Guide</a> <a href=#>Reference</a></nav></div>
        <div hidden><a href=#>Guide</a></div>";
    after_passing_run(old, "#a").assert_passes(async |page| click_marked(page, new, "#a").await);
}

#[test]
fn the_text_of_a_neighbouring_row_does_not_stand_for_the_remembered_row() {
    let old = "<ul><li>delete <a id=a href=#>/pets</a><li>put <a href=#>/pets</a></ul>";
    let new = "<div><b>delete</b></div><p><b>put</b> <a href=#>/pets</a></p>";
    after_passing_run(old, "#a")
        .assert_fails("another row", async |page| click(page, new, "#a").await);
}
