//! Removes secrets, such as passwords, from an entry of a memory file just before the file is
//! written. A memory file describes the elements that one test's locators found in passing runs,
//! and users commit it.
//!
//! Redacting an element when it is captured is not enough: a secret may be on the page before the
//! test passes it to a call such as `fill`, which is when Mendwright learns that it is secret. In
//! this file, `redact` is a function that returns a text with all known secrets masked.

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::ChosenElement;
use super::format::MemoryEntry;
use crate::dom::{RememberedElement, without_tokens};

pub(super) fn redact_entry(entry: &mut MemoryEntry, redact: &dyn Fn(&str) -> String) {
    for found in &mut entry.found {
        found.remembered = redacted_element(&found.remembered, redact);
        found.effect = found.effect.as_ref().map(|effect| redacted(effect, redact));
    }
    for remembered in entry.part_matches.iter_mut().filter_map(|part| part.remembered.as_mut()) {
        *remembered = redacted_element(remembered, redact);
    }
    for decision in &mut entry.decided {
        decision.remedy =
            decision.remedy.map(|ChosenElement { depth, remembered, peers }| ChosenElement {
                depth: *depth,
                remembered: redacted_element(remembered, redact),
                peers: redacted(peers, redact),
            });
        decision.reason = without_tokens(&redact(&decision.reason));
    }
}

/// Returns a copy of `data` in which every text is redacted, except the values of `sort` and
/// `name_from`. Returns the default value if the redacted data is not a valid `T`.
fn redacted<T: Serialize + DeserializeOwned + Default>(
    data: &T,
    redact: &dyn Fn(&str) -> String,
) -> T {
    let mut value = serde_json::to_value(data).unwrap_or_default();
    redact_json(&mut value, redact);
    serde_json::from_value(value).unwrap_or_default()
}

fn redact_json(value: &mut Value, redact: &dyn Fn(&str) -> String) {
    match value {
        Value::String(text) => *text = redact(text),
        Value::Array(items) => items.iter_mut().for_each(|item| redact_json(item, redact)),
        Value::Object(fields) => {
            // The keys under `fields` are the names of a request's fields. They come from the page,
            // so they may contain a secret too.
            if let Some(Value::Object(of_request)) = fields.get_mut("fields") {
                for (name, value) in std::mem::take(of_request) {
                    of_request.insert(redact(&name), value);
                }
            }
            for (key, field) in fields {
                // `sort` and `name_from` hold the names of enum variants, which could not be parsed
                // again if they were masked.
                if !["sort", "name_from"].contains(&key.as_str()) {
                    redact_json(field, redact);
                }
            }
        }
        _ => {}
    }
}

fn redacted_element(
    remembered: &RememberedElement,
    redact: &dyn Fn(&str) -> String,
) -> RememberedElement {
    let mut clean = redacted(remembered, redact);
    // `keys` holds single lowercase words from near the element, in which `redact` cannot recognise
    // a secret. So if the element's description had a secret, a key is kept only if it still occurs
    // in the redacted texts from around the element, such as its row and its heading.
    if clean.element != remembered.element {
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
