//! Tests of memory, the file in which a passing run stores a fingerprint (a description) of the
//! element that each locator found, for later runs to heal from: when the file is written, and what
//! it must not contain.

use mendwright::prelude::*;

use crate::support::show;
use crate::support::site::Site;
use crate::support::test_runs::TestRuns;

async fn click(page: Page, html: &str, selector: &str) -> Result {
    Site::show(&page, html).await?;
    page.locator(selector).click().await
}

const SAVE: &str = "<h1>Profile</h1><button id=a>Save</button> <button>Cancel</button>";
const SAVE_RENAMED: &str = "<h1>Profile</h1><button id=z>Save</button> <button>Cancel</button>";

#[test]
fn a_second_run_of_an_unchanged_app_changes_no_byte() {
    const APP: &str = r#"<header><h1>Orders</h1><time></time></header><main></main><script>
        const token = () => Math.random().toString(36).slice(2, 10);
        const number = () => 1000 + Math.floor(Math.random() * 9000);
        const uuid = crypto.randomUUID();
        const row = name => `<li id=row-${number()} data-key=${token()}>${name}, due ${new Date().toISOString()}
            <button id=${token()} class="css-${token()} cancel">Cancel</button>`;
        document.querySelector('time').textContent = Date.now();
        document.querySelector('main').innerHTML = `
            <label for=f-${uuid}>Note</label><input id=f-${uuid}>
            <a href="/orders/${uuid}?t=${token()}" id=ember${number()}>Order ${number()}</a>
            <ul>${['Tea', 'Jam', 'Oats'].map(row).join('')}</ul>
            <p id=status class=${token()}>Ready at ${performance.now()}</p>`;
        history.replaceState(0, '', `/orders/${uuid}`);
        </script>"#;
    let test = async |page: Page| {
        Site::show(&page, APP).await?;
        let uuid: String = page.evaluate("uuid").await?;
        page.locator(format!("#f-{uuid}")).fill(&uuid).await?;
        page.get_by_role(Role::Link).hover().await?;
        for row in 0..3 {
            page.locator(".cancel").nth(row).click().await?;
        }
        page.get_by_role(Role::Listitem).filter("Jam").get_by_text("Cancel").click().await?;
        expect(page.locator("#status")).to_contain_text("Ready").await?;
        expect(page.locator("time")).to_be_visible().await
    };
    let runs = TestRuns::new();
    runs.assert_passes(test);
    let first = runs.memory();
    assert_eq!(first.matches("[[entry.found]]").count(), 8, "{first}");
    for _ in 0..3 {
        runs.assert_passes(test);
        assert_eq!(runs.memory(), first);
    }
}

#[test]
fn an_entry_is_rewritten_only_when_it_no_longer_identifies_its_element() {
    let runs = TestRuns::new();
    runs.assert_passes(async |page| click(page, SAVE, "#a").await);
    let first = runs.memory();
    let restyled = "<h1>Profile</h1><button id=a class=wide>Save</button> <button>Cancel</button>";
    runs.assert_passes(async |page| click(page, restyled, "#a").await);
    assert_eq!(runs.memory(), first);

    runs.assert_passes(async |page| {
        click(page, "<nav><input id=a placeholder=Search></nav>", "#a").await
    });
    assert!(runs.memory().contains("Search") && !runs.memory().contains("Save"));
}

#[test]
fn a_locator_that_the_test_no_longer_has_is_forgotten() {
    let runs = TestRuns::new();
    runs.assert_passes(async |page| click(page, SAVE, "#a").await);
    runs.assert_passes(async |page| click(page, SAVE, "text=Cancel").await);
    assert!(runs.memory().contains("text=Cancel") && !runs.memory().contains("#a"));
}

#[test]
fn only_a_test_that_passed_is_learned_from() {
    let runs = TestRuns::new();
    runs.assert_fails("not as expected", async |page| {
        click(page.clone(), SAVE, "#a").await?;
        expect(page.locator("h1")).to_have_text("Saved").await
    });
    runs.assert_fails("never run", async |page| {
        click(page.clone(), SAVE, "#a").await?;
        drop(page.locator("h1").click());
        Ok(())
    });
    for mode in ["read", "off"] {
        runs.run_with(&[("memory", mode)], async |page| click(page, SAVE, "#a").await).unwrap();
    }
    assert_eq!(runs.memory(), "");
}

#[test]
fn memory_is_used_when_it_is_only_read_and_not_when_it_is_off() {
    let runs = TestRuns::new();
    runs.assert_passes(async |page| click(page, SAVE, "#a").await);
    let learned = runs.memory();
    let renamed = async |page| click(page, SAVE_RENAMED, "#a").await;
    runs.run_with(&[("memory", "read")], renamed).unwrap();
    runs.run_with(&[("memory", "off"), ("timeout", "300ms")], renamed).unwrap_err();
    assert_eq!(runs.memory(), learned);
}

#[test]
fn a_heal_is_kept_beside_the_fingerprint_and_never_replaces_it() {
    let runs = TestRuns::new();
    runs.assert_passes(async |page| click(page, SAVE, "#a").await);
    let learned = runs.memory();
    runs.assert_passes(async |page| click(page, SAVE_RENAMED, "#a").await);
    let heal = "healed_to = ['get_by_role(Role::Button).name(\"Save\").exact()']\n";
    assert!(runs.memory().contains(heal), "{}", runs.memory());
    assert_eq!(runs.memory().replace(heal, ""), learned);
}

#[test]
fn memory_holds_no_field_value_and_no_secret() {
    let runs = TestRuns::new();
    runs.assert_passes(async |page| {
        let html = r#"<form><label>Name <input id=name value=prefilled oninput="this.setAttribute('value', value); this.dataset.value = value"></label>
            <label>Bio <textarea>drafted</textarea></label> <div contenteditable>composed</div>
            <label>Key <input id=key oninput="echo.textContent = `Your key is ${value}`"></label>
            <ul><li><span id=echo></span> <button type=button>Copy</button><li>Other <button type=button>Copy</button></ul>
            <a href="/reset?token=linktoken">https://ada:urlpass@example.test</a></form>"#;
        show(&page, html).await?;
        page.locator("#name").fill("Typedname").await?;
        page.locator("#key").fill(Secret::new("opensesame")).await?;
        for selector in ["#name", "textarea", "[contenteditable]", "#echo", "a", "li:has(#echo) button", "form"] {
            page.locator(selector).hover().await?;
        }
        page.get_by_text(Secret::new("opensesame")).click().await
    });
    let memory = runs.memory().to_lowercase();
    assert!(memory.contains("your key is [secret]"), "{memory}");
    for value in
        ["prefilled", "drafted", "composed", "typedname", "opensesame", "linktoken", "urlpass"]
    {
        assert!(!memory.contains(value), "{value} is in:\n{memory}");
    }
}

#[test]
fn a_file_that_cannot_be_read_is_named_and_left_alone() {
    let runs = TestRuns::new();
    runs.assert_passes(async |page| click(page, SAVE, "#a").await);
    let (path, valid) = (runs.memory_path(), runs.memory());
    let name = path.file_name().unwrap().display().to_string();
    for text in [format!("<<<<<<< HEAD\n{valid}"), valid.replace("version = 2", "version = 9")] {
        std::fs::write(&path, &text).unwrap();
        runs.assert_passes(async |page| click(page, SAVE, "text=Cancel").await);
        runs.assert_fails(&name, async |page| click(page, SAVE_RENAMED, "#a").await);
        assert_eq!(runs.memory(), text);
    }
}

#[test]
fn a_file_with_crlf_line_endings_heals_and_is_not_rewritten() {
    let runs = TestRuns::new();
    runs.assert_passes(async |page| click(page, SAVE, "#a").await);
    let windows = runs.memory().replace('\n', "\r\n");
    std::fs::write(runs.memory_path(), &windows).unwrap();
    runs.assert_passes(async |page| click(page, SAVE, "#a").await);
    assert_eq!(runs.memory(), windows);
    runs.assert_passes(async |page| click(page, SAVE_RENAMED, "#a").await);
}

#[test]
fn a_file_of_format_1_still_heals() {
    let runs = TestRuns::new();
    let path = runs.memory_path();
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(path, include_str!("../../../fixtures/memory/format-1.toml")).unwrap();
    runs.assert_passes(async |page| click(page, SAVE_RENAMED, "#a").await);
    assert_eq!(runs.fixes().len(), 1);
}

#[test]
fn memory_holds_no_token_and_nothing_that_is_masked() {
    let html = "<h1>Keys</h1><ul>
        <li><code>sk_live_9fK2mQ7xLp4Rv8Zt1Bn6</code> <button id=a data-key=pk_7Hq2Lm9Xc4Vb8Nz3Kd5>Copy</button>
        <li><span class=private>Ada Lovelace</span> <button id=b aria-label=Copy>Copy</button></ul>
        <p class=private>Born <a href=/people/lovelace id=c>in London</a></p>";
    let runs = TestRuns::new();
    let test = async |page: Page| {
        Site::show(&page, html).await?;
        for selector in ["#a", "#b", "#c", "ul"] {
            page.locator(selector).hover().await?;
        }
        Ok(())
    };
    runs.run_with(&[("ai.mask", ".private")], test).unwrap();
    let memory = runs.memory().to_lowercase();
    assert_eq!(memory.matches("[[entry.found]]").count(), 4, "{memory}");
    for hidden in ["9fk2mq", "7hq2lm", "lovelace", "london", "born"] {
        assert!(!memory.contains(hidden), "{hidden} is in:\n{memory}");
    }
}

#[test]
fn a_rejection_outlasts_a_run_that_skips_its_step() {
    let runs = TestRuns::new();
    runs.assert_passes(async |page| click(page, SAVE, "#a").await);
    runs.assert_passes(async |page| click(page, SAVE_RENAMED, "#a").await);
    runs.reject_fixes();
    runs.assert_passes(async |page| click(page, SAVE, "text=Cancel").await);
    runs.assert_passes(async |page| click(page, SAVE, "#a").await);
    runs.assert_fails("rejected in a review", async |page| click(page, SAVE_RENAMED, "#a").await);
}

#[test]
fn the_decisions_and_captions_of_format_1_still_hold() {
    let runs = TestRuns::new();
    let path = runs.memory_path();
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(path, include_str!("../../../fixtures/memory/format-1-decisions.toml")).unwrap();
    let html = "<h1>Orders</h1><details ontoggle=\"this.insertAdjacentHTML('beforeend', '<button id=export>Export</button>')\"><summary>More</summary></details>
        <dl><dt>Subtotal<dd>48.00<dt>Total<dd id=sum>48.00</dl>";
    runs.assert_passes(async |page| {
        Site::show(&page, html).await?;
        page.locator("#export").click().timeout(Duration::from_secs(1)).await?;
        expect(page.locator("#total")).to_have_text("48.00").await
    });
    let fixes = runs.fixes();
    assert!(fixes[0].contains("More") && fixes[1] == r##"locator("#sum")"##, "{fixes:?}");
    assert!(runs.memory().contains("Export all") && !runs.memory().contains("sk_live"));
}

#[test]
fn a_fix_is_left_without_the_locators_that_hold_a_later_secret() {
    let heal_and_type = async |page: Page, password: &str| {
        let html = "<button id=go_now data-testid=swordfish>Go</button><input>";
        click(page.clone(), html, "#go-now").await?;
        page.locator("input").fill(Secret::new(password)).await
    };
    let replacements_after = |password: &str| {
        let runs = TestRuns::new();
        runs.run_with(&[("timeout", "700ms")], async |page| heal_and_type(page, password).await)
            .unwrap();
        let fix = runs.last_run().fixes.remove(0);
        Vec::from_iter(fix.replacements.into_iter().map(|replacement| replacement.calls))
    };
    let mut expected = replacements_after("opensesame");
    let count = expected.len();
    expected.retain(|calls| !calls.contains("swordfish"));
    assert!((1..count).contains(&expected.len()), "{expected:?}");
    assert_eq!(replacements_after("swordfish"), expected);
}
