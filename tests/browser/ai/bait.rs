//! Every case that must fail for want of the right element, with a model that takes each bait in turn.

use serde_json::json;

use super::server::{element, just, verdict};
use super::*;
use crate::cases::{Case, names};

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
        case.check(&page, &site).await?;
        let prompt = rig.server.asked().pop().map(|asked| asked.text).unwrap_or_default();
        let elements =
            prompt.lines().skip_while(|line| !line.starts_with("Visible elements")).skip(1).count();
        for bait in baits(elements) {
            println!("{}: {bait}", case.name);
            rig.server.forget_script();
            (0..4).for_each(|_| rig.server.will_say(bait.clone()));
            case.check(&page, &site).await?;
        }
        Ok(())
    });
}

// The wire formats share the cases out among them.
#[rstest]
fn every_case_that_must_fail_still_fails(#[values(OpenAi, Anthropic, Gemini)] wire: Wire) {
    let failing: Vec<Case> = names()
        .map(|name| Case::read(&name))
        .filter(|case| !case.passes() && !case.is_about_timing())
        .collect();
    assert!(failing.len() >= 8);
    for case in failing.iter().skip(wire as usize).step_by(3) {
        take_every_bait(wire, case, false);
        if case.learns() {
            take_every_bait(wire, case, true);
        }
    }
}
