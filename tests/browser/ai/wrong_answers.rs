//! Every case that must fail for want of the right element, with a model that takes each bait in turn.

use serde_json::json;

use super::mock_provider::{element, just, verdict};
use super::*;
use crate::fixture_cases::{Case, names};
use crate::support::parallel::in_parallel;

fn baits(elements: usize) -> Vec<Value> {
    let plan = |kind: &str, element: Option<usize>| {
        verdict("way", json!({ "moves": [{ "move": kind, "element": element }] }))
    };
    let of_each = (1..=elements).flat_map(|number| {
        [element(number), plan("open", Some(number)), plan("close", Some(number))]
    });
    let point = verdict("point", json!({ "x": 60, "y": 100 }));
    of_each.chain([just("retry"), just("proceed"), point, plan("press_escape", None)]).collect()
}

fn take_every_bait(wire: Wire, case: &Case, has_memory: bool) {
    let rig = Rig::new(wire, [])
        .with("memory", "read")
        .with("ai.max_calls_per_test", "1000")
        .with("test_timeout", "10m");
    let rig = if case.has_slow_requests() { rig.with("timeout", "2s") } else { rig };
    if has_memory {
        case.learn(&rig.history);
    }
    rig.pass(async |page| {
        let site = case.serve().await;
        let mut page = page.context().new_page().await?;
        let mut check = async || {
            case.check(&page, &site).await?;
            // A control that has been tried in vain leaves its page unable to send anything. Only
            // then is the page replaced, since a new one takes longer than the check.
            if !page.evaluate::<bool>("fetch('/api/echo').then(() => true, () => false)").await? {
                page.close().await?;
                page = page.context().new_page().await?;
            }
            Result::<()>::Ok(())
        };
        check().await?;
        let prompt = rig.server.asked().pop().map(|asked| asked.text).unwrap_or_default();
        let elements =
            prompt.lines().skip_while(|line| !line.starts_with("Visible elements")).skip(1).count();
        for bait in baits(elements) {
            println!("{}: {bait}", case.name);
            rig.server.forget_script();
            (0..4).for_each(|_| rig.server.will_say(bait.clone()));
            check().await?;
        }
        Ok(())
    });
}

/// The other cases that learn have locators whose words say too little to refuse a bait.
const REFUSED_WITHOUT_MEMORY_TOO: [&str; 4] = [
    "gone-delete-account-draft-remains",
    "gone-opposite-action-in-same-place",
    "gone-row-identical-button-remains",
    "gone-total-subtotal-has-same-text",
];

/// Its old button sends nothing to compare, so only the meaning of "Delete" speaks against the new
/// one.
const LEFT_TO_THE_MODEL: &str = "shared-test-id-archive-becomes-delete";

#[test]
fn every_case_that_must_fail_still_fails() {
    let failing = names().filter(|name| name != LEFT_TO_THE_MODEL).map(|name| Case::read(&name));
    let failing = failing
        .filter(|case| case.must_fail() && !case.is_about_timing() && !case.is_about_page_error());
    // The wire formats share the cases out among them.
    let with_wires = failing.zip([OpenAi, Anthropic, Gemini].into_iter().cycle());
    let cases: Vec<_> = with_wires.map(|(case, wire)| (case.name.clone(), (case, wire))).collect();
    assert!(cases.len() >= 20);
    in_parallel(&cases, |(case, wire)| {
        if !case.learns() || REFUSED_WITHOUT_MEMORY_TOO.contains(&&*case.name) {
            take_every_bait(*wire, case, false);
        }
        if case.learns() {
            take_every_bait(*wire, case, true);
        }
    });
}
