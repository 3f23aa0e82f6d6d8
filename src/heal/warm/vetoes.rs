//! Conflicts that no number of weak agreements may outvote.

use super::portrait::sort;
use super::profile::{Bag, Profile};
use super::score::{self, Scorer};
use crate::dom::Fingerprint;
use crate::heal::acts::{destroys, is_grave, new_bad_outcome};
use crate::heal::identifier::Identifier;
use crate::heal::words::{Kind, squashed, words};
use crate::heal::{Property, Purpose, Request};

/// Pairs of words that make opposite actions or states.
const OPPOSITES: &str = "add:remove add:delete create:delete save:cancel save:delete save:discard ok:cancel \
    confirm:cancel submit:cancel accept:reject accept:decline accept:deny approve:decline approve:deny approve:reject allow:deny allow:block yes:no \
    in:out in:up on:off up:down login:logout signin:signout signin:signup login:register enable:disable \
    show:hide open:close expand:collapse start:stop play:pause next:previous next:prev next:back forward:back \
    first:last first:previous first:prev last:next left:right more:less plus:minus increase:decrease \
    import:export upload:download buy:sell undo:redo join:leave old:new min:max from:to success:error \
    success:danger success:failure succeeded:failed top:bottom billing:shipping deposit:withdraw include:exclude";

const FILLERS: [&str; 7] = ["the", "a", "this", "your", "my", "enter", "now"];

const NEGATIONS: [&str; 5] = ["not", "no", "don", "never", "without"];

/// Words that, added to a name or taken from it, make it act on something else.
const QUALIFIERS: &str = "all draft drafts copy another selected later as everything everyone other others \
    permanently forever only everywhere confirm repeat retype again previous last and";

/// Whether an element of this sort and text could be `old`. Plain text may become a control, or
/// the reverse, but only if it keeps its words.
pub(super) fn may_be_one(old: &Fingerprint, new_sort: &str, text: &str) -> bool {
    let is_plain = |sort: &str| sort == sort::PRESS || sort == sort::CONTENT;
    let starts_alike = || squashed(&old.name).zip(squashed(text)).take(3).all(|(a, b)| a == b);
    old.sort == new_sort || (is_plain(&old.sort) && is_plain(new_sort) && starts_alike())
}

/// Why `new` says something that no rewording of `old` would, if it does.
pub(super) fn of_conflict(scorer: &Scorer<'_>, old: &Profile, new: &Profile) -> Option<String> {
    let (a, b) = (&old.print, &new.print);
    let likeness = scorer.names(old, new).map(|(likeness, _)| likeness);
    let is_same_name = likeness.is_some_and(|likeness| likeness >= 0.9);
    if a.sort != b.sort && !is_same_name && likeness.is_some() {
        return Some("it is another sort of element".to_owned());
    }
    let is_password = |print: &Fingerprint| print.input_type == "password";
    if is_password(a) != is_password(b) {
        return Some("only one of the two is a password field".to_owned());
    }
    let numbers = |text: &str| {
        // What is counted in brackets changes by itself, as in "Comments (5)".
        let text = text
            .rsplit_once('(')
            .filter(|(_, rest)| rest.trim_end_matches(')').parse::<u32>().is_ok())
            .map_or(text, |(name, _)| name);
        words(text)
            .into_iter()
            .filter(|word| word.starts_with(char::is_numeric))
            .collect::<Vec<_>>()
    };
    let (old_numbers, new_numbers) = (numbers(&a.name), numbers(&b.name));
    if !old_numbers.is_empty() && !new_numbers.is_empty() && old_numbers != new_numbers {
        return Some(format!("its number differs from that in {:?}", a.name));
    }
    let said = |print: &Fingerprint| {
        [&print.name, &print.hint, &print.id, &print.test_id, &print.icon].map(|text| words(text))
    };
    let (old_said, new_said) = (said(a), said(b));
    let (old_all, new_all) = (old_said.concat(), new_said.concat());
    let only = |list: &[String], other: &[String]| {
        list.iter().filter(|word| !other.contains(word)).cloned().collect::<Vec<_>>()
    };
    let by_field = old_said.iter().zip(&new_said).take(1).map(|(a, b)| (only(a, b), only(b, a)));
    for (gone, come) in by_field.chain([(only(&old_all, &new_all), only(&new_all, &old_all))]) {
        if let Some((was, is)) = opposites(&gone, &come) {
            return Some(format!("it says {is:?} where the remembered one said {was:?}"));
        }
    }
    let change = NameChange::of(scorer, old, new)?;
    if change.has(|word| NEGATIONS.contains(&word)) {
        return Some(format!("it may mean the opposite of {:?}", a.name));
    }
    let is_qualified = change.shares_word && change.is_qualified() && !shares_handle(a, b);
    is_qualified.then(|| format!("it may act on something else than {:?} did", a.name))
}

/// The words that a name has lost and gained.
struct NameChange {
    gone: Vec<String>,
    come: Vec<String>,
    shares_word: bool,
    likeness: f32,
}

impl NameChange {
    /// `None` if the name is the same, or one of the two has none.
    fn of(scorer: &Scorer<'_>, old: &Profile, new: &Profile) -> Option<Self> {
        let (likeness, both_have_one) = scorer.names(old, new)?;
        let only = |one: &Fingerprint, other: &Fingerprint| {
            let (mut own, others) =
                (words(&one.name), [words(&other.name), words(&other.hint)].concat());
            let count = own.len();
            own.retain(|word| !others.contains(word));
            (own.len() < count, own)
        };
        let ((keeps_word, gone), (has_old_word, come)) =
            (only(&old.print, &new.print), only(&new.print, &old.print));
        (both_have_one && likeness < 0.9).then_some(Self {
            gone,
            come,
            shares_word: keeps_word || has_old_word,
            likeness,
        })
    }

    fn has(&self, test: impl Fn(&str) -> bool) -> bool {
        self.gone.iter().chain(&self.come).any(|word| test(word))
    }

    fn is_qualified(&self) -> bool {
        self.has(|word| QUALIFIERS.split_whitespace().any(|known| known == word))
    }
}

/// Why `new` may say something else than `old` did, if it may.
pub(super) fn of_meaning(scorer: &Scorer<'_>, old: &Profile, new: &Profile) -> Option<String> {
    of_conflict(scorer, old, new).or_else(|| {
        let (a, b, change) = (&old.print, &new.print, NameChange::of(scorer, old, new)?);
        let length = words(&a.name).len();
        // "Delete" may become "Delete photo" where a photo was meant, but not "Delete account"; and
        // "Email" may become "Email address", but not "Backup email".
        let is_known = |word: &String| {
            old.everything.has(word) || old.heading.has(word) || FILLERS.contains(&word.as_str())
        };
        let starts_anew = a.sort == sort::FIELD
            && words(&b.name).first().is_some_and(|first| change.come.contains(first));
        let is_narrowed = (is_grave(&a.name) || starts_anew) && !change.come.iter().all(is_known);
        let is_longer_or_shorter = change.shares_word
            && !is_narrowed
            && (change.gone.is_empty() || change.come.is_empty());
        let is_mostly_same = change.likeness >= 0.75 && length > 4;
        let has_same_hint =
            !a.hint.is_empty() && a.hint == b.hint && !a.name_is_text && change.gone.len() < length;
        let is_rewording =
            is_longer_or_shorter || is_mostly_same || has_same_hint || shares_handle(a, b);
        (!is_rewording).then(|| {
            format!("its name is not {:?}, and nothing else shows that it was renamed", a.name)
        })
    })
}

/// Why a read or an assertion must not take `new` for `old`: when an app fails, another message or
/// figure often stands where the right one would.
pub(super) fn of_outcome(
    old: &Fingerprint,
    new: &Fingerprint,
    request: &Request<'_>,
) -> Option<String> {
    let handles = |print: &Fingerprint| format!("{} {} {}", print.id, print.test_id, print.class);
    // An element that was healed to earlier in the test may since have come to say anything.
    let is_first = !request.was_healed_before;
    let bad = new_bad_outcome(&handles(old), &handles(new))
        .or_else(|| new_bad_outcome(&old.name, &new.name));
    if let Some(word) = bad.filter(|_| is_first) {
        return Some(format!("it says {word:?}, and the remembered one did not"));
    }
    if shares_handle(old, new) {
        return None;
    }
    let letters = |text: &str| {
        words(text)
            .into_iter()
            .filter(|word| !word.starts_with(char::is_numeric))
            .collect::<Vec<_>>()
    };
    let (was, is) = (letters(&old.caption), letters(&new.caption));
    let is_variant = was.iter().any(|word| is.contains(word));
    let is_still_near = || new.around.iter().take(2).any(|near| near.contains(&old.caption));
    if !was.is_empty()
        && !is.is_empty()
        && was.concat() != is.concat()
        && (is_variant || !is_still_near())
    {
        return Some(format!("its caption is {:?}, not {:?}", new.caption, old.caption));
    }
    let (said, says) = (letters(&old.name), letters(&new.name));
    let is_reworded = said.iter().any(|word| !says.contains(word))
        && says.iter().any(|word| !said.contains(word));
    let is_seen =
        request.purpose == Purpose::Read(Property::Visibility) && old.sort == sort::CONTENT;
    (is_seen && is_first && is_reworded)
        .then(|| format!("it says something else than {:?}", old.name))
}

/// Whether each one's id has a word of its own that its surroundings bear out, as `confirm-archive`
/// under "Archive project?" and `confirm-delete` under "Delete project?" do.
fn is_of_another_thing(a: &Fingerprint, b: &Fingerprint) -> bool {
    let near = |print: &Fingerprint| {
        squashed(&format!(
            "{} {}",
            print.heading,
            print.around.iter().take(2).cloned().collect::<String>()
        ))
        .collect::<String>()
    };
    let ids =
        |print: &Fingerprint| Identifier::parse(&format!("{} {}", print.id, print.test_id)).words;
    let (old, new) = (ids(a), ids(b));
    let own = |one: &[String], other: &[String]| {
        one.iter()
            .filter(|word| word.len() > 2 && !other.contains(word))
            .cloned()
            .collect::<Vec<_>>()
    };
    old.iter().any(|word| new.contains(word))
        && own(&old, &new).iter().any(|word| near(a).contains(word))
        && own(&new, &old).iter().any(|word| near(b).contains(word) && !near(a).contains(word))
}

fn opposites<'a>(gone: &'a [String], come: &'a [String]) -> Option<(&'a str, &'a str)> {
    let is_opposite = |a: &str, b: &str| {
        let undoes = |a: &str, b: &str| {
            ["un", "de", "dis", "in"]
                .iter()
                .any(|prefix| a.len() > 2 && b.strip_prefix(prefix) == Some(a))
        };
        let mut pairs = OPPOSITES.split_whitespace().filter_map(|pair| pair.split_once(':'));
        undoes(a, b) || undoes(b, a) || pairs.any(|pair| pair == (a, b) || pair == (b, a))
    };
    let pairs = gone.iter().flat_map(|was| come.iter().map(move |is| (was.as_str(), is.as_str())));
    pairs.into_iter().find(|(was, is)| is_opposite(was, is))
}

fn is_same(a: &str, b: &str) -> bool {
    !a.is_empty() && squashed(a).eq(squashed(b))
}

/// Whether both carry one identifier that a person chose for this element alone.
fn shares_own_name(a: &Fingerprint, b: &Fingerprint) -> bool {
    let (old, new) = (Identifier::parse(&a.id), Identifier::parse(&b.id));
    let is_same_id = !old.words.is_empty()
        && old.codes.is_empty()
        && new.codes.is_empty()
        && old.stem() == new.stem();
    is_same_id || is_same(&a.test_id, &b.test_id)
}

/// Whether both carry one identifier, submit one thing or lead to one place.
pub(super) fn shares_handle(a: &Fingerprint, b: &Fingerprint) -> bool {
    // Radio buttons and the buttons of one form share a name, and differ in their value.
    shares_own_name(a, b)
        || (is_same(&a.field, &b.field) && a.value == b.value)
        || (is_same(&a.href, &b.href) && a.href.len() > 1)
}

/// Whether their ids are variants of one, as `export-invoice` and `export-index` are.
pub(super) fn has_sister_id(a: &Fingerprint, b: &Fingerprint) -> bool {
    [(&a.id, &b.id), (&a.test_id, &b.test_id)].into_iter().any(|(old, new)| {
        let (old, new) = (Identifier::parse(old).words, Identifier::parse(new).words);
        let name = words(&b.name);
        let has_own = |own: &[String], other: &[String]| {
            own.iter().any(|word| {
                !other.contains(word) && !name.contains(word) && Kind::of_word(word).is_none()
            })
        };
        old.first() == new.first() && has_own(&old, &new) && has_own(&new, &old)
    })
}

/// Why `new` belongs to another row or section than `old` did, if it does.
pub(super) fn of_place(
    scorer: &Scorer<'_>,
    old: &Profile,
    new: &Profile,
    has_old_section: bool,
) -> Option<String> {
    let (a, b) = (&old.print, &new.print);
    if !a.row.is_empty() && !b.row.is_empty() {
        // A row is known by how it begins: an order's number, a product's name.
        let start: Vec<String> = words(&a.row).into_iter().take(3).collect();
        let is_near = |word: &String| new.around.has(word) || new.captions.has(word);
        let number_differs = start
            .iter()
            .any(|word| word.len() > 1 && word.starts_with(char::is_numeric) && !is_near(word));
        let kept = start.iter().filter(|word| is_near(word)).count();
        let is_named = a.name.len() > 1 && !a.name_is_text;
        if number_differs || (kept * 2 < start.len() && !is_named && !shares_handle(a, b)) {
            return Some(format!("it is in another row than {:?}", a.row));
        }
    }
    let step = |print: &Fingerprint| {
        words(&print.heading).into_iter().skip_while(|word| word != "step").nth(1)
    };
    let is_other_step = step(a).zip(step(b)).is_some_and(|(was, is)| was != is);
    let is_other_question = destroys(&b.heading) && !destroys(&format!("{} {}", a.heading, a.name));
    if is_other_step || is_other_question || is_of_another_thing(a, b) {
        return Some("it belongs to something else than the remembered one did".to_owned());
    }
    let is_apart = |of: fn(&Profile) -> &Bag, least: f32| {
        !of(old).is_empty()
            && !of(new).is_empty()
            && of(old).likeness(of(new), &scorer.rarity).is_some_and(|likeness| likeness < least)
    };
    // A heading that is still on the page has not been reworded.
    let has_left_section = has_old_section && score::is_far(&a.bounds, &b.bounds);
    // Typing commits to nothing, so a field may follow a heading that was reworded.
    let is_field_under_new_words = a.sort == sort::FIELD
        && !has_old_section
        && opposites(&words(&a.heading), &words(&b.heading)).is_none();
    if is_apart(|profile| &profile.heading, 0.01)
        && !is_field_under_new_words
        && is_apart(|profile| &profile.around, if has_left_section { 0.7 } else { 0.25 })
        && !shares_handle(a, b)
    {
        return Some(format!("it is under {:?}, not under {:?}", b.heading, a.heading));
    }
    // A link of the same name in a new menu is not the one that has gone from a breadcrumb.
    let agrees = |of: fn(&Profile) -> &Bag| {
        of(old).likeness(of(new), &scorer.rarity).is_some_and(|likeness| likeness >= 0.3)
    };
    let has_moved = score::is_far(&a.bounds, &b.bounds) && !old.around.is_empty();
    let is_at_home = agrees(|profile| &profile.around)
        || agrees(|profile| &profile.ancestors)
        || agrees(|profile| &profile.heading);
    (has_moved && !is_at_home && !shares_own_name(a, b))
        .then(|| "it is in another part of the page".to_owned())
}
