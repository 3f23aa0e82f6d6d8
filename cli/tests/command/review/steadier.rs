//! `stats` names the locators that are likely to break, and `review` writes steadier ones.

use serde_json::{Value, json};

use crate::support::project::{Project, assert_contains_all};

const TESTS: &str = r##"
#[resilient_test]
async fn shops(page: Page) -> Result {
    open(&page).await?;
    page.get_by_role(Role::Button).name("Help").click().await?;
    page.locator("#plain").click().await?;
    page.locator(".css-1x2y3z").click().await?;
    page.locator("body > ul > li:nth-child(2) > button").click().await?;
    page.locator("#drifting").click().await?;
    page.locator(".bar .save").click().await?;
    let kept = page.locator("#mui-12");
    kept.click().await?;
    expect(&kept).to_have_count(1).await?;
    expect(page.locator(".css-9z8y7x.done")).to_be_visible().await
}
"##;

const APP: &str = r#"<button>Help</button><button id=plain>Plain</button>
<button class=css-1x2y3z>Cart</button><button id=drifting class=old>Pay</button>
<ul><li>Milk <button>Remove</button><li>Eggs <button>Remove</button></ul>
<p class=bar><button class=save>Save</button></p>
<button id=mui-12>Menu</button><h2 class="css-9z8y7x done">Order</h2>"#;

#[test]
fn locators_at_risk_are_ranked_and_replaced_only_where_the_test_keeps_its_meaning() {
    let project = Project::new("steadier", TESTS);
    project.write("app.html", APP);
    project.test("", true);
    project.write("app.html", &APP.replace("class=old", "class=new").replace("=save", "=store"));
    project.run("test", "", 0);

    let figures: Value = serde_json::from_str(&project.run("stats --json", "", 0)).unwrap();
    let column = |table: &str, name: &str| {
        Value::from_iter(figures[table].as_array().unwrap().iter().map(|row| row[name].clone()))
    };
    assert_eq!(column("selectors", "locator"), json!([r#"locator(".bar .save")"#]));
    let path = "body > ul > li:nth-child(2) > button";
    let ranked = ["#drifting", path, ".css-9z8y7x.done", ".css-1x2y3z", "#mui-12", "#mui-12"];
    assert_eq!(column("brittle", "locator"), json!(ranked.map(|it| format!("locator({it:?})"))));
    assert_contains_all(
        &column("brittle", "reason").to_string(),
        &[r#"its class was \"old\", and is now \"new\""#, "looks generated"],
    );

    project.run("accept", "", 0);
    assert!(project.read("tests/e2e.rs").contains("#drifting"));
    // The answers are for `#drifting`, the path and `.css-1x2y3z`.
    let review = project.run("review", "a\na\nr\n", 0);
    assert_contains_all(&review, &["[1/3] steadier", "The locator still works, but", "2 accepted"]);
    let source = project.read("tests/e2e.rs");
    assert_contains_all(&source, &[r#".name("Pay")"#, r#".filter("Eggs"#]);
    assert_contains_all(&source, &[".css-1x2y3z", "#mui-12", ".css-9z8y7x.done"]);
    project.test("HEAL=strict", true);
    assert!(!project.run("review", "", 0).contains(r#".name("Cart")"#));
}
