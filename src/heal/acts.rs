//! Words for acts and outcomes that are too grave to be taken for another.

use super::words::words;
use crate::dom::Fingerprint;

const DESTROYS: &str = "delete remove erase discard destroy clear empty reset trash bin wipe purge deactivate revoke unsubscribe";
const PAYS: &str = "pay buy purchase checkout order transfer donate";
const REFUSES: &str = "reject decline deny block disagree";
const GRAVE_ACTS: [&str; 6] = [
    DESTROYS,
    PAYS,
    REFUSES,
    "cancel abort dismiss close nothanks notnow",
    "logout signout logoff signoff exit",
    "signup register join createaccount",
];

/// What a page offers when it has failed, or has on offer anyway.
const ASIDES: [&str; 5] = [
    "back previous prev return",
    "retry tryagain reload refresh",
    "publish",
    "help support faq",
    "home about contact",
];

const BAD_OUTCOMES: &str = "no not none cannot couldn unable error errors fail failed failure cancelled canceled declined denied rejected \
    refused warn warning danger invalid unavailable missing expired empty skeleton placeholder loading spinner pending";

/// The words of a text, and each two that follow one another as one: "sign out" holds "signout".
fn terms(text: &str) -> Vec<String> {
    let mut single = words(text);
    if single.iter().any(|word| word == "password") {
        single.retain(|word| word != "reset");
    }
    single.windows(2).map(<[String]>::concat).chain(single.iter().cloned()).collect()
}

fn is_among(list: &str, term: &str) -> bool {
    list.split_whitespace().any(|known| known == term)
}

fn term_in(text: &str, list: &str) -> Option<String> {
    terms(text).into_iter().find(|term| is_among(list, term))
}

pub(super) fn is_grave(text: &str) -> bool {
    GRAVE_ACTS.iter().any(|acts| term_in(text, acts).is_some())
}

pub(super) fn destroys(text: &str) -> bool {
    term_in(text, DESTROYS).is_some()
}

pub(super) fn reports_failure(text: &str) -> bool {
    term_in(text, "error errors failed failure couldnot couldn cannot unable wentwrong").is_some()
}

/// A word for a bad outcome that `new` has and `old` had not.
pub(super) fn new_bad_outcome(old: &str, new: &str) -> Option<String> {
    let known = words(old);
    words(new).into_iter().find(|word| is_among(BAD_OUTCOMES, word) && !known.contains(word))
}

/// Why `new` may do something else than `old`, even if a model says that it does not.
pub(super) fn conflict(old: &Fingerprint, new: &Fingerprint) -> Option<String> {
    // An element without a name says what it does by its icon and its id.
    let said = |print: &Fingerprint| match words(&print.name).is_empty() {
        true => format!("{} {} {} {}", print.hint, print.icon, print.id, print.class),
        false => print.name.clone(),
    };
    let (was, is) = (said(old), said(new));
    for acts in GRAVE_ACTS.into_iter().chain(ASIDES) {
        match (term_in(&was, acts), term_in(&is, acts)) {
            (None, Some(act)) => {
                return Some(format!(
                    "it says {act:?}, and nothing shows that the step means that"
                ));
            }
            (Some(act), None) if [DESTROYS, PAYS, REFUSES].contains(&acts) => {
                return Some(format!("the step means {act:?}, and it does not say so"));
            }
            _ => {}
        }
    }
    let objects = |print: &Fingerprint| {
        let is_object = |word: &String| !is_grave(word) && !is_among("the this my your a", word);
        words(&print.name).into_iter().filter(is_object).collect::<Vec<_>>()
    };
    let (of_old, of_new) = (objects(old), objects(new));
    let known = words(&format!("{} {} {} {}", old.name, old.id, old.test_id, old.heading));
    let is_other_object = !of_new.is_empty() && !of_new.iter().any(|word| known.contains(word));
    let is_at_stake =
        destroys(&was) || (of_old.is_empty() && term_in(&was, "cancel close").is_some());
    (is_at_stake && is_other_object)
        .then(|| format!("it acts on something else than {:?}", old.name))
}
