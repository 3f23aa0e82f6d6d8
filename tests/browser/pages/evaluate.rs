//! Tests of `evaluate`: the forms of script that it takes, how arguments and results are passed,
//! and its errors.

use std::collections::BTreeMap;

use mendwright::ErrorKind::{Script, Timeout, Usage};
use mendwright::prelude::*;
use serde_json::{Value, json};

use crate::support::engines::by_engine;
use crate::support::site::Site;
use crate::support::{BRIEF, assert_error, show};

#[resilient_test]
async fn expressions_functions_and_statements_give_their_value(page: Page) -> Result {
    show(&page, "<script>var own = 7</script>").await?;
    for (script, expected) in [
        ("own * 2", json!(14)),
        ("{ a: [1.5, null, undefined] }", json!({ "a": [1.5, null, null] })),
        ("function () { return 'f' }", json!("f")),
        ("async () => 2 ** 40;", json!(1u64 << 40)),
        ("const x = 1; x + 1 // comment", json!(2)),
        ("const x = 2; x + 1", json!(3)),
        ("Promise.resolve(new Date(0))", json!("1970-01-01T00:00:00.000Z")),
        ("(a => [a, a])({ b: new Set([1n]) })", json!([{ "b": [1] }, { "b": [1] }])),
        ("[NaN, -0]", json!([null, 0])),
        ("'😀'.slice(0, 1)", json!("\u{fffd}")),
        (
            "new DOMRect(0, 0, 3, 4)",
            json!({ "x": 0, "y": 0, "left": 0, "top": 0, "width": 3, "right": 3, "height": 4, "bottom": 4 }),
        ),
        ("undefined", Value::Null),
    ] {
        assert_eq!(page.evaluate::<Value>(script).await?, expected, "{script}");
    }
    Ok(())
}

#[resilient_test]
async fn arguments_are_passed_as_data_even_if_the_page_replaces_built_ins(page: Page) -> Result {
    show(&page, "<p id=a></p><script>Array.prototype.toJSON = () => 'spoiled'; JSON = Promise = null; Array.prototype[Symbol.iterator] = null</script>").await?;
    let text = "'\"); alert(1) //";
    let echo = page
        .locator("p")
        .evaluate::<Value>("async (p, a, b, c) => [p.id, a, b, c]")
        .arg(text)
        .arg([1, 2])
        .arg(());
    assert_eq!(echo.await?, json!(["a", text, [1, 2], null]));
    Ok(())
}

#[resilient_test]
async fn the_unit_type_discards_any_value(page: Page) -> Result {
    show(&page, "<p></p>").await?;
    for script in ["window", "1", "() => document.body", "{ const a = {}; a.a = a; a }"] {
        page.evaluate::<()>(script).await?;
    }
    Ok(())
}

#[resilient_test]
async fn errors_name_their_cause(page: Page) -> Result {
    show(&page, "<p></p>").await?;
    for (script, words) in [
        ("() => { throw new RangeError('too far') }", "RangeError: too far"),
        ("Promise.reject('no')", "threw no"),
        ("1 +", "SyntaxError"),
        ("'text'", "is no u32"),
        ("document.body", "cannot leave the page"),
        ("[location]", "holds a browser object"),
        ("const a = {}; a.a = a; a", "contains itself"),
        ("let a = []; for (let n = 0; n < 140; n++) a = [a]; a", "no value that could be read"),
    ] {
        assert_error(page.evaluate::<u32>(script).await, Script, words);
    }
    assert_error(
        page.evaluate::<()>("new Promise(() => {})").timeout(BRIEF).await,
        Timeout,
        "did not finish",
    );
    assert_error(
        page.evaluate::<()>("a => a").arg(BTreeMap::from([((1, 2), 3)])).await,
        Usage,
        "as JSON",
    );
    let (kind, words) =
        by_engine((Usage, "No.such"), (mendwright::ErrorKind::Unsupported, "`page.cdp()`"));
    assert_error(page.cdp("No.such", json!({})).await, kind, words);
    Ok(())
}

#[resilient_test]
async fn a_script_that_a_navigation_interrupts_is_not_run_again(page: Page) -> Result {
    let _site = Site::show(&page, "").await?;
    let script = "() => new Promise(() => { sessionStorage.runs = +(sessionStorage.runs ?? 0) + 1; location.reload() })";
    assert_error(page.evaluate::<()>(script).await, Script, "was left");
    assert_eq!(page.evaluate::<String>("sessionStorage.runs").await?, "1");
    Ok(())
}
