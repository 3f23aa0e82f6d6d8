//! Rewordings that a model is not trusted with, since a mistake would do harm or hide it.

use crate::dom::Fingerprint;
use crate::heal::words::words;

const DESTROYS: &str = "delete remove erase discard destroy clear reset trash bin wipe purge deactivate revoke unsubscribe";
const GRAVE_ACTS: [&str; 5] = [
    DESTROYS,
    "pay buy purchase checkout placeorder transfer donate",
    "cancel abort dismiss close back nothanks notnow",
    "logout signout logoff signoff",
    "signup register join createaccount",
];

/// The words of a text, and each two that follow one another as one: "sign out" holds "signout".
fn terms(text: &str) -> Vec<String> {
    let single = words(text);
    single.windows(2).map(<[String]>::concat).chain(single.iter().cloned()).collect()
}

fn is_among(list: &str, term: &str) -> bool {
    list.split(' ').any(|known| known == term)
}

pub(super) fn is_grave(text: &str) -> bool {
    terms(text).iter().any(|term| GRAVE_ACTS.iter().any(|acts| is_among(acts, term)))
}

/// Why `new` may do something else than `old`, if it may.
pub(super) fn conflict(old: &Fingerprint, new: &Fingerprint) -> Option<String> {
    // An element without a name says what it does by its icon and its id.
    let said = |print: &Fingerprint| match words(&print.name).is_empty() {
        true => format!("{} {} {} {}", print.hint, print.icon, print.id, print.class),
        false => print.name.clone(),
    };
    let (was, is) = (said(old), said(new));
    let act_in = |text: &str, acts: &str| terms(text).into_iter().find(|term| is_among(acts, term));
    for acts in GRAVE_ACTS {
        match (act_in(&was, acts), act_in(&is, acts)) {
            (None, Some(act)) => {
                return Some(format!(
                    "it says {act:?}, and nothing shows that the step means that"
                ));
            }
            (Some(act), None) if acts == DESTROYS => {
                return Some(format!("the step means {act:?}, and it does not say so"));
            }
            _ => {}
        }
    }
    let objects = |print: &Fingerprint| {
        let is_object =
            |word: &String| !is_among(DESTROYS, word) && !is_among("the this my your a", word);
        words(&print.name).into_iter().filter(is_object).collect::<Vec<_>>()
    };
    let (of_old, of_new) = (objects(old), objects(new));
    let is_other_object = !of_old.is_empty()
        && !of_new.is_empty()
        && !of_old.iter().any(|word| of_new.contains(word));
    (act_in(&was, DESTROYS).is_some() && is_other_object)
        .then(|| format!("it acts on something else than {:?}", old.name))
}
