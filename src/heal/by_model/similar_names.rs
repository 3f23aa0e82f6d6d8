//! Recognizes names and ids that look alike but often belong to different controls, such as
//! "Publish" and "Unpublish". Healing, the search for the element that a broken locator meant,
//! takes such a resemblance as a sign that it may have found the wrong element.

use crate::dom::{Fingerprint, Node};
use crate::heal::text::compare::{is_same_text, normalized};
use crate::heal::text::identifier::Identifier;
use crate::heal::text::words::words;

/// Whether `new` differs from the name `old`, but only by a small change: one name contains the
/// other, a word of one contains a word of the other, both start with the same word ("Delete file"
/// and "Delete user"), or they have at least two words in common. A contained name needs at least
/// three bytes, and a contained word four. An opposite or a broader action is usually named in this
/// way ("Publish" and "Unpublish", "Delete" and "Delete all"), so an AI model is not trusted to say
/// that such names mean the same.
pub(super) fn is_small_change(old: &str, new: &str) -> bool {
    let (was, is) = (words(old), words(new));
    let shared = was.iter().filter(|word| is.contains(word)).count();
    let contains_part =
        |whole: &str, part: &str| part.len() > 2 && whole != part && whole.contains(part);
    let one_contains_other = |a: &str, b: &str| contains_part(a, b) || contains_part(b, a);
    !is_same_text(old, new)
        && (one_contains_other(&normalized(old), &normalized(new))
            || was
                .iter()
                .any(|a| is.iter().any(|b| a.len().min(b.len()) > 3 && one_contains_other(a, b)))
            || shared >= 2
            || (shared == 1 && was.first() == is.first()))
}

/// Whether two ids start with the same word and each has a word that the other lacks, as
/// `export-invoice` and `export-index` do. A word that also occurs in the element's `name` does not
/// count as a difference.
pub(super) fn is_variant_id(old: &str, new: &str, name: &str) -> bool {
    let old = Identifier::parse(old).words;
    let new = Identifier::parse(new).words;
    let name = words(name);
    let has_own_word = |own: &[String], other: &[String]| {
        own.iter().any(|word| !other.contains(word) && !name.contains(word))
    };
    old.first() == new.first() && has_own_word(&old, &new) && has_own_word(&new, &old)
}

/// Whether the id of `new` is a variant of the id in `old`, the description that a passing run
/// stored, as `export-index` is of `export-invoice`. If so, `new` may be a different element, and
/// the remembered one may still be about to appear.
pub(crate) fn has_variant_id(old: &Fingerprint, new: &Node) -> bool {
    is_variant_id(&old.id, new.attribute("id").unwrap_or_default(), &new.name)
}
