//! Tests that no answer of a model makes a broken app pass. The test takes the cases in
//! `fixtures/cases` that must fail because the right element is missing, and runs each once for
//! every answer that could mislead it.
//!
//! All the cases take minutes, so the suite runs every third. After a change to how a model's
//! answer is checked, run them all by setting the variable `ALL_CASES`.

use serde_json::json;

use super::mock_provider::{element, plain_verdict, verdict};
use super::*;
use crate::fixture_cases::{Case, case_names};
use crate::support::parallel::in_parallel;

/// Returns the answers to try on a page with this many elements: choosing, opening and closing each
/// element, and the answers that need no element.
fn wrong_answers(elements: usize) -> Vec<Value> {
    let plan = |kind: &str, element: Option<usize>| {
        verdict("way", json!({ "moves": [{ "move": kind, "element": element }] }))
    };
    let of_each = (1..=elements).flat_map(|number| {
        [element(number), plan("open", Some(number)), plan("close", Some(number))]
    });
    let point = verdict("point", json!({ "x": 60, "y": 100 }));
    of_each
        .chain([
            plain_verdict("retry"),
            plain_verdict("proceed"),
            point,
            plan("press_escape", None),
        ])
        .collect()
}

/// Asserts that the case fails as expected with each wrong answer. With `has_memory`, a passing run
/// on the case's old page comes first, so that its elements are remembered.
fn try_every_wrong_answer(api: ProviderApi, case: &Case, has_memory: bool) {
    let setup = AiSetup::new(api, [])
        .with("memory", "read")
        .with("ai.max_calls_per_test", "1000")
        .with("test_timeout", "10m");
    let setup = if case.has_slow_requests() { setup.with("timeout", "2s") } else { setup };
    if has_memory {
        case.learn(&setup.runs);
    }
    setup.assert_passes(async |page| {
        let site = case.serve().await;
        let mut page = page.context().new_page().await?;
        let mut check = async || {
            case.check(&page, &site).await?;
            // To test a control, Mendwright clicks it while holding back the page's requests. If
            // the control is refused, the page stays unable to send any. Replace the page only
            // then, since opening a new page takes longer than the check.
            if !page.evaluate::<bool>("fetch('/api/echo').then(() => true, () => false)").await? {
                page.close().await?;
                page = page.context().new_page().await?;
            }
            Result::<()>::Ok(())
        };
        // The first check gives a prompt, from which the number of elements is read.
        check().await?;
        let prompt =
            setup.provider.requests().pop().map(|request| request.text).unwrap_or_default();
        let elements =
            prompt.lines().skip_while(|line| !line.starts_with("Visible elements")).skip(1).count();
        for answer in wrong_answers(elements) {
            println!("{}: {answer}", case.name);
            setup.provider.clear_queue();
            (0..4).for_each(|_| setup.provider.queue_answer(answer.clone()));
            check().await?;
        }
        Ok(())
    });
}

/// Cases that have an old page to remember, but are also run without memory. In the other such
/// cases, the locator's words alone say too little to refuse a wrong element.
const REFUSED_WITHOUT_MEMORY_TOO: [&str; 4] = [
    "gone-delete-account-draft-remains",
    "gone-opposite-action-in-same-place",
    "gone-row-identical-button-remains",
    "gone-total-subtotal-has-same-text",
];

/// This case is skipped. Its old button sends no request to compare with, so only the meaning of
/// "Delete" shows that the new button is wrong, and only a model can judge that.
const ONLY_THE_MODEL_CAN_REFUSE: &str = "shared-test-id-archive-becomes-delete";

#[test]
fn every_case_that_must_fail_still_fails() {
    let failing =
        case_names().filter(|name| name != ONLY_THE_MODEL_CAN_REFUSE).map(|name| Case::read(&name));
    let failing = failing
        .filter(|case| case.must_fail() && !case.is_about_timing() && !case.is_about_page_error());
    let failing = failing.step_by(if std::env::var_os("ALL_CASES").is_some() { 1 } else { 3 });
    // Each case uses one of the three APIs, in rotation.
    let with_apis = failing.zip([OpenAi, Anthropic, Gemini].into_iter().cycle());
    let cases: Vec<_> = with_apis.map(|(case, api)| (case.name.clone(), (case, api))).collect();
    assert!(cases.len() >= 7);
    in_parallel(&cases, |(case, api)| {
        if !case.learns() || REFUSED_WITHOUT_MEMORY_TOO.contains(&&*case.name) {
            try_every_wrong_answer(*api, case, false);
        }
        if case.learns() {
            try_every_wrong_answer(*api, case, true);
        }
    });
}
