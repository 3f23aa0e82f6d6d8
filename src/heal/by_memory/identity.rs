//! Whether an element is of the remembered sort and has the remembered name or icon.

use crate::dom::{Fingerprint, NameSource, NodeId, Sort};
use crate::heal::fingerprint::{Fingerprinter, Name};
use crate::heal::same_text::{is_same_text, normalized, without_count, without_shortcut};
use crate::heal::{Property, Purpose};

/// Whether the step checks the very text that is the element's name, which is then no evidence.
pub(super) fn is_name_checked(old: &Fingerprint, purpose: Purpose) -> bool {
    purpose == Purpose::Read(Property::Text)
        && matches!(old.sort, Sort::Content | Sort::Press)
        && (old.name_from == NameSource::Text || old.name.is_empty())
}

/// The elements of the remembered sort and name, wherever they are, hidden ones too.
pub(super) fn namesakes(
    page: &Fingerprinter<'_>,
    old: &Fingerprint,
    purpose: Purpose,
) -> Vec<NodeId> {
    let tree = page.tree;
    if is_name_checked(old, purpose) {
        let is_like = |id: &NodeId| page.sort_of(*id) == old.sort && has_role_of(page, *id, old);
        return tree.ids().filter(is_like).collect();
    }
    let of_sort = |sort: Sort| -> Vec<NodeId> {
        let is_it = |id: &NodeId| page.sort_of(*id) == sort && is_same_thing(page, *id, old);
        // Text within a control is that control's name, and no element of its own to act on.
        let is_apart = |id: &NodeId| {
            let wraps_control = || {
                tree.within(*id).take(4).any(|inner| {
                    page.control_of(inner).is_some() && tree.node(inner).text == tree.node(*id).text
                })
            };
            sort != Sort::Content
                || purpose != Purpose::Act
                || (page.control_of(*id).is_none() && !wraps_control())
        };
        tree.ids().filter(is_apart).filter(is_it).collect()
    };
    let mut found = of_sort(old.sort);
    if old.sort == Sort::Content && !is_plain(&old.role) {
        found.retain(|id| {
            tree.node(*id).role == old.role
                || (old.role == "heading" && is_plain(&tree.node(*id).role))
        });
    }
    // A script can make any text a control, so for an action the one may stand in for the other.
    let other_sort = match old.sort {
        Sort::Press => Sort::Content,
        Sort::Content => Sort::Press,
        _ => return found,
    };
    if purpose == Purpose::Act
        && !old.name.is_empty()
        && !found.iter().any(|id| tree.node(*id).visible)
    {
        let shows_name = |id: &NodeId| page.name_of(*id).source == NameSource::Text;
        found.extend(of_sort(other_sort).into_iter().filter(shows_name));
        found.sort_unstable();
    }
    found
}

/// A paragraph and an element with no role are both plain text.
fn is_plain(role: &str) -> bool {
    matches!(role, "" | "none" | "paragraph" | "strong" | "emphasis")
}

fn has_role_of(page: &Fingerprinter<'_>, id: NodeId, old: &Fingerprint) -> bool {
    let node = page.tree.node(id);
    match is_plain(&old.role) {
        true => is_plain(&node.role) && (node.tag == old.tag || !node.own_text.is_empty()),
        false => node.role == old.role,
    }
}

fn is_same_thing(page: &Fingerprinter<'_>, id: NodeId, old: &Fingerprint) -> bool {
    let node = page.tree.node(id);
    let is_password = node.attribute("type").is_some_and(|it| it.eq_ignore_ascii_case("password"));
    // A list that a script draws is used by other steps than a `<select>` is.
    if is_password != (old.input_type == "password")
        || (node.tag == "select") != (old.tag == "select")
    {
        return false;
    }
    let new = page.name_of(id);
    if !old.name.is_empty() && !new.text.is_empty() {
        // A number in brackets is no count if the links lead to different places.
        let has_other_number =
            || numbers_differ(&old.name, &new.text) && page.own_fingerprint(id).href != old.href;
        return has_name_of(new, old) && !has_other_number() && !has_other_full_name(new, old);
    }
    let shows_words = |name: &str, source| !name.is_empty() && source != NameSource::Hint;
    if shows_words(&old.name, old.name_from) || shows_words(&new.text, new.source) {
        return false;
    }
    let new = page.own_fingerprint(id);
    match (old.icon.is_empty(), new.icon.is_empty()) {
        (false, false) => {
            is_same_icon(&old.icon, &new.icon) || is_renumbered_glyph(page, &old.icon, &new.icon)
        }
        // Such an element is known by its place alone, as a row's checkbox is.
        (true, true) => old.name.is_empty() && (old.role == new.role && old.tag == new.tag),
        _ => false,
    }
}

/// Whether hints spell the names out differently, as "Remove Ada" and "Remove Bob" do for "Remove".
fn has_other_full_name(new: &Name, old: &Fingerprint) -> bool {
    let full_name = |name: &str, hints: &[String]| {
        hints
            .iter()
            .map(|hint| normalized(without_shortcut(hint)))
            .find(|hint| hint.contains(&normalized(name)))
    };
    let full_names = full_name(&old.name, &old.hints).zip(full_name(&new.text, &new.hints));
    old.name_from == NameSource::Text && full_names.is_some_and(|(was, is)| was != is)
}

/// Whether both names end in a number in brackets, and those differ.
fn numbers_differ(a: &str, b: &str) -> bool {
    without_count(a) != a && without_count(b) != b && !is_same_text(a, b)
}

/// If both show words, those must be equal. Otherwise the name of one may be a hint of the other.
fn has_name_of(new: &Name, old: &Fingerprint) -> bool {
    let is_same = |a: &str, b: &str| is_same_name(a, b, &old.role);
    let both_show_words = old.name_from != NameSource::Hint && new.source != NameSource::Hint;
    is_same(&old.name, &new.text)
        || (!both_show_words
            && (new.hints.iter().any(|hint| is_same(&old.name, hint))
                || old.hints.iter().any(|hint| is_same(hint, &new.text))))
}

/// A link or a tab may count what it leads to. A button's count says how many things it acts on.
pub(super) fn is_same_name(a: &str, b: &str, role: &str) -> bool {
    let (a, b) = (without_shortcut(a), without_shortcut(b));
    match role {
        "link" | "tab" | "treeitem" => is_same_text(without_count(a), without_count(b)),
        _ => is_same_text(a, b),
    }
}

/// Two pictures decide by themselves. Where one cannot be seen, the classes of an icon font stand
/// in.
fn is_same_icon(old: &[String], new: &[String]) -> bool {
    let marks = |icon: &[String], is_wanted: fn(&str) -> bool| -> Vec<String> {
        icon.iter().filter(|mark| is_wanted(mark)).cloned().collect()
    };
    let (old_marks, new_marks) = (marks(old, is_picture), marks(new, is_picture));
    if !old_marks.is_empty() && !new_marks.is_empty() {
        return old_marks == new_marks;
    }
    let is_class = |mark: &str| !is_picture(mark);
    !marks(old, is_class).is_empty() && marks(old, is_class) == marks(new, is_class)
}

/// An icon font may give its glyphs other code points when it is rebuilt. The icon is then known by
/// its classes, if the page shows that they choose the glyph: other icons have other classes of the
/// same family, such as `fa-share` beside `fa-reply`, and none has these with another glyph.
fn is_renumbered_glyph(page: &Fingerprinter<'_>, old: &[String], new: &[String]) -> bool {
    // What follows an `@` says how the glyph is turned.
    let is_glyph = |mark: &str| mark.starts_with("glyph:") && !mark.contains('@');
    let ([old_glyph, old_classes @ ..], [glyph, classes @ ..]) = (old, new) else { return false };
    if !is_glyph(old_glyph) || !is_glyph(glyph) || classes != old_classes {
        return false;
    }
    let others = page.tree.ids().map(|id| page.tree.node(id));
    let others = others.filter(|node| is_glyph(&node.picture) && node.picture != *glyph);
    let classes_of_others: Vec<&str> = others.flat_map(|node| node.values_of("class")).collect();
    let family = |class: &str| class.split('-').next().map(str::to_owned);
    classes.iter().any(|class| {
        !classes_of_others.contains(&class.as_str())
            && classes_of_others
                .iter()
                .any(|other| other.contains('-') && family(other) == family(class))
    })
}

fn is_picture(mark: &str) -> bool {
    ["drawing:", "image:", "glyph:", "sign:"].iter().any(|kind| mark.starts_with(kind))
}

/// Whether two fingerprints are of one sort, and have one name or icon.
pub(super) fn looks_the_same(old: &Fingerprint, new: &Fingerprint) -> bool {
    let name = Name { text: new.name.clone(), source: new.name_from, hints: new.hints.clone() };
    match old.name.is_empty() || new.name.is_empty() {
        true => old.icon == new.icon || is_same_icon(&old.icon, &new.icon),
        false => has_name_of(&name, old),
    }
}

/// What stands for an element in a list of look-alikes: its name, or else its icon.
pub(in crate::heal) fn name_or_icon(fingerprint: &Fingerprint) -> String {
    match fingerprint.icon.first() {
        Some(mark) if fingerprint.name.is_empty() => mark.clone(),
        _ => fingerprint.name.clone(),
    }
}

/// Whether both have one id, test id or field name, which no other element has on either page.
pub(in crate::heal) fn shares_handle(old: &Fingerprint, new: &Fingerprint) -> bool {
    let pairs = [(&old.id, &new.id), (&old.test_id, &new.test_id), (&old.field, &new.field)];
    pairs.into_iter().any(|(was, is)| !was.is_empty() && was == is)
}

pub(super) fn shares_class(old: &Fingerprint, new: &Fingerprint) -> bool {
    old.class.split_whitespace().any(|class| new.class.split(' ').any(|other| other == class))
}
