//! Decides whether a number or hash in an id or class (a *code*) is generated noise, as in
//! `login-btn-4821`, or says which of several things is meant, as in `order-1042`. Healing without
//! memory may ignore a changed code only if it is noise.
//!
//! *Healing without memory* is finding the element that a broken locator meant from the locator's
//! own words, when no passing run has stored a description of that element.

use crate::dom::{CaptureTree, Node, NodeId};
use crate::heal::containers::enclosing_item;
use crate::heal::text::identifier::{IDENTIFIER_ATTRIBUTES, Identifier};

/// Returns why the codes in which `old` and `new` differ may identify a particular thing, or `None`
/// if they look generated. `old` is the identifier in the locator, and `new` is the one in
/// `attribute` of the element `id`.
pub(super) fn why_code_is_meaningful(
    tree: &CaptureTree<'_>,
    id: NodeId,
    attribute: &str,
    old: &Identifier,
    new: &Identifier,
) -> Option<String> {
    let only_in = |a: &Identifier, b: &Identifier| -> Vec<String> {
        a.codes.iter().filter(|code| !b.codes.contains(code)).cloned().collect()
    };
    let (removed, added) = (only_in(old, new), only_in(new, old));
    let changed = [added.as_slice(), removed.as_slice()].concat();
    if let Some(reason) = changed.iter().find_map(|code| use_on_page(tree, code)) {
        return Some(reason);
    }
    if changed.is_empty()
        || changed.iter().any(|code| code.len() == 1)
        || look_chosen(&removed, &added)
    {
        return Some("its number looks chosen by a person, not generated".to_owned());
    }
    let is_numbered_item = !tree.node(id).interactive && new.kind.is_none() && new.words.len() == 1;
    if is_numbered_item && changed.iter().all(|code| code.parse::<u64>().is_ok()) {
        return Some("it is a thing with a number, and the number may say which one".to_owned());
    }
    // If the page has the same identifier with another code, such as `order-1043` beside
    // `order-1042`, the code tells the elements apart. Another element with the same code is no
    // sign that the code has a meaning, since many elements may share a class.
    let is_rival = |value: &&str| {
        let other = Identifier::parse(value);
        other.stem() == new.stem() && other.kind == new.kind && other.codes != new.codes
    };
    if tree.ids().any(|other| tree.node(other).values_of(attribute).iter().any(is_rival)) {
        return Some(
            "the page repeats it with other numbers, so the number says which is meant".to_owned(),
        );
    }
    let is_class_hash =
        attribute == "class" && changed.iter().all(|code| code.contains(char::is_alphabetic));
    (!is_class_hash && enclosing_item(tree, id).is_some())
        .then(|| "it is in a row or a card, so the number may say which one".to_owned())
}

/// Whether a removed and an added number both look chosen by a person: small numbers, years, round
/// amounts or HTTP status codes.
fn look_chosen(removed: &[String], added: &[String]) -> bool {
    let numbers =
        |codes: &[String]| codes.iter().filter_map(|code| code.parse().ok()).collect::<Vec<u64>>();
    let is_notable = |number: u64| {
        (1990..=2100).contains(&number)
            || (number < 1000 && number.is_multiple_of(5))
            || [401, 403, 404, 422, 429, 502, 503].contains(&number)
    };
    numbers(removed).iter().any(|&old| {
        numbers(added)
            .iter()
            .any(|&new| (old < 100 && new < 1000) || (is_notable(old) && is_notable(new)))
    })
}

/// Returns a message for the user, which says why the code is not noise, if the page shows the
/// code, or refers to it in its address, a link, a form or a data attribute. Attributes in
/// `IDENTIFIER_ATTRIBUTES` do not count as references, and nor do values that start with `#`.
fn use_on_page(tree: &CaptureTree<'_>, code: &str) -> Option<String> {
    let capture = tree.capture;
    let shows_code = |node: &Node| mentions(&node.own_text, code) || mentions(&node.name, code);
    if capture.nodes.iter().any(shows_code) || mentions(&capture.title, code) {
        return Some(format!("the page shows {code}, so that says which one it is"));
    }
    let is_reference = |name: &str| {
        ["href", "action", "formaction", "value"].contains(&name)
            || ((name.starts_with("data-") || name.starts_with("hx-"))
                && !IDENTIFIER_ATTRIBUTES.contains(&name))
    };
    let refers_to_code = |node: &Node| {
        node.attributes.iter().any(|(name, value)| {
            is_reference(name) && !value.starts_with('#') && mentions(value, code)
        })
    };
    // Use only what follows the host and port in the page's address, since the port may be a random
    // number that happens to equal the code.
    let path = capture.url.splitn(4, '/').nth(3).unwrap_or_default();
    (capture.nodes.iter().any(refers_to_code) || mentions(path, code))
        .then(|| format!("the page refers to {code}, so that says which one it is"))
}

/// Whether the text contains the code. For a hash, the first seven characters are enough. A number
/// must appear whole, though it may have leading zeros or separators.
fn mentions(text: &str, code: &str) -> bool {
    let text = text.to_lowercase();
    if code.contains(|letter: char| !letter.is_numeric()) {
        // Pages often show only the start of a long hash.
        return text.contains(&code.chars().take(7).collect::<String>());
    }
    let has_number = |text: &str| {
        let mut numbers =
            text.split(|letter: char| !letter.is_numeric()).filter(|number| !number.is_empty());
        numbers.any(|number| number.trim_start_matches('0') == code.trim_start_matches('0'))
    };
    has_number(&text) || has_number(&text.replace([',', '.', '-', ' ', '\u{202f}'], ""))
}
