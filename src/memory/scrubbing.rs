//! Takes secrets out of an entry before it is written. A secret may have been on the page before
//! the step that made it known.

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{Entry, Sought};
use crate::dom::{Likeness, without_tokens};

pub(super) fn scrub_entry(entry: &mut Entry, scrub: &impl Fn(&str) -> String) {
    for found in &mut entry.found {
        found.likeness = scrubbed_likeness(&found.likeness, scrub);
        found.effect = found.effect.as_ref().map(|effect| scrubbed(effect, scrub));
    }
    for likeness in entry.part_matches.iter_mut().filter_map(|it| it.likeness.as_mut()) {
        *likeness = scrubbed_likeness(likeness, scrub);
    }
    for decision in &mut entry.decided {
        decision.remedy = decision.remedy.map(|Sought { depth, likeness, peers }| Sought {
            depth: *depth,
            likeness: scrubbed_likeness(likeness, scrub),
            peers: scrubbed(peers, scrub),
        });
        decision.reason = without_tokens(&scrub(&decision.reason));
    }
}

/// A copy with every text in it scrubbed, or an empty value if that has spoilt it.
fn scrubbed<T: Serialize + DeserializeOwned + Default>(
    data: &T,
    scrub: &impl Fn(&str) -> String,
) -> T {
    fn walk(value: &mut Value, scrub: &impl Fn(&str) -> String) {
        match value {
            Value::String(text) => *text = scrub(text),
            Value::Array(items) => items.iter_mut().for_each(|item| walk(item, scrub)),
            Value::Object(fields) => {
                // The names of a request's fields come from the page too.
                if let Some(Value::Object(of_request)) = fields.get_mut("fields") {
                    *of_request = std::mem::take(of_request)
                        .into_iter()
                        .map(|(name, value)| (scrub(&name), value))
                        .collect();
                }
                let texts = fields
                    .iter_mut()
                    .filter(|(key, _)| !["sort", "name_from"].contains(&key.as_str()));
                texts.for_each(|(_, field)| walk(field, scrub));
            }
            _ => {}
        }
    }
    let mut value = serde_json::to_value(data).unwrap_or_default();
    walk(&mut value, scrub);
    serde_json::from_value(value).unwrap_or_default()
}

fn scrubbed_likeness(likeness: &Likeness, scrub: &impl Fn(&str) -> String) -> Likeness {
    let mut clean = scrubbed(likeness, scrub);
    // The keys are single words, in which a secret is no longer recognised.
    if clean.element != likeness.element {
        let fingerprint = &clean.element;
        let near = [
            &fingerprint.row[..],
            &fingerprint.beside,
            &[
                fingerprint.heading.clone(),
                fingerprint.section.clone(),
                fingerprint.caption.clone(),
            ],
        ]
        .concat();
        let near = near.join(" ").to_lowercase();
        clean.keys.retain(|key| near.contains(key));
    }
    clean
}
