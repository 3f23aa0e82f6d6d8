//! Masks what the `Redactor` cannot find when it looks at the texts of a DOM snapshot one by one:
//! a secret that is spread over several nodes, and credentials in attributes. A DOM snapshot is a
//! copy of a page at one moment. The page script has left out passwords and hidden fields already.

use std::ops::Range;

use serde_json::Value;

use crate::dom::without_tokens;
use crate::redact::{MASK, Redactor, has_credential_name, is_distinctive};

/// Masks the credentials among the attributes of `node`. Apps hand tokens to their scripts in
/// attributes such as `data-csrf` and `hx-headers`, where no screenshot would show them.
pub(super) fn mask_attributes(node: &mut Value) {
    let Some(Value::Array(attributes)) = node.get_mut("attributes") else { return };
    for attribute in attributes {
        let Some([Value::String(name), Value::String(value)]) =
            attribute.as_array_mut().map(Vec::as_mut_slice)
        else {
            continue;
        };
        if has_credential_name(name) && is_distinctive(value) {
            *value = MASK.to_owned();
        } else if (value.contains('{') && name != "style") || value.starts_with("eyJ") {
            *value = without_tokens(value);
        }
    }
}

/// Returns the text of a text node, or the value of a field.
fn shown_text(node: &mut Value) -> Option<&mut String> {
    let key = if node.get("text").is_some() { "text" } else { "value" };
    match node.get_mut(key)? {
        Value::String(text) => Some(text),
        _ => None,
    }
}

/// Returns the first of `indexes` for which `holds` is true, or their end if there is none. `holds`
/// must then be true for all later indexes too.
fn first_index_where(indexes: Range<usize>, holds: impl Fn(usize) -> bool) -> usize {
    let start = indexes.start;
    start + Vec::from_iter(indexes).partition_point(|index| !holds(*index))
}

/// Masks each secret that only several neighbouring nodes spell together, as when a page shows each
/// digit of a code in a box of its own. The first of those nodes gets the mask, and the others are
/// emptied.
pub(super) fn mask_spread_secrets<'a>(
    nodes: impl Iterator<Item = &'a mut Value>,
    redactor: &Redactor,
) {
    let mut texts: Vec<&mut String> =
        nodes.filter_map(shown_text).filter(|text| !text.trim().is_empty()).collect();
    let has_secret = |texts: &[&mut String]| {
        redactor.finds_secret_in(&String::from_iter(texts.iter().map(|text| text.trim())))
    };
    // The texts before `start` have no secret left.
    let mut start = 0;
    while has_secret(&texts[start..]) {
        // Find the shortest run of texts that holds the first secret.
        let end = first_index_where(start..texts.len(), |end| has_secret(&texts[start..end]));
        let first = first_index_where(start..end, |first| !has_secret(&texts[first..end])) - 1;
        let joined = String::from_iter(texts[first..end].iter().map(|text| text.trim()));
        for text in &mut texts[first + 1..end] {
            text.clear();
        }
        // A secret within one node is left to the redactor, which keeps the white space around it.
        if end - first > 1 {
            *texts[first] = redactor.mask_secrets(&joined).into();
        }
        // The last of these nodes may also hold the start of another secret. That is then in the
        // joined text, so the search goes on from there.
        start = if has_secret(&texts[first..end]) { end } else { first };
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_secret_is_masked_across_nodes_and_other_text_is_kept() {
        let redactor = Redactor::default();
        redactor.add_secret("482913");
        let texts = ["Code:", "48", " ", "29", "13 or 4", "82913", "Bye"];
        let mut nodes = texts.map(|text| json!({ "text": text }));
        mask_spread_secrets(nodes.iter_mut(), &redactor);
        let masked = nodes.each_ref().map(|node| node["text"].as_str().unwrap());
        assert_eq!(masked, ["Code:", "[secret] or [secret]", " ", "", "", "", "Bye"]);
    }
}
