//! Decides whether an element shows the same icon as the element that a passing run remembered. An
//! icon is a list of strings: *marks* of what is drawn, such as `drawing:1x9fk2` or `glyph:…`,
//! followed by class names.

use crate::heal::fingerprint::fingerprinter::Fingerprinter;

/// Whether two icons are the same. If both have marks of what is drawn, those decide. Otherwise
/// both must have class names, such as those of an icon font, and the names must be equal.
pub(super) fn is_same_icon(old: &[String], new: &[String]) -> bool {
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

/// Whether two icons are the same glyph of an icon font under different code points, as happens
/// when the font is rebuilt. The icons' classes must be equal, and the page must show that one of
/// those classes chooses the glyph. A class such as `fa-reply` is taken to do so if no other glyph
/// on the page has it, and another glyph has a class with the same prefix, such as `fa-share`.
pub(super) fn is_renumbered_glyph(
    page: &Fingerprinter<'_>,
    old: &[String],
    new: &[String],
) -> bool {
    // A mark with an `@` is a rotated or mirrored glyph, which is never matched in this way.
    let is_glyph = |mark: &str| mark.starts_with("glyph:") && !mark.contains('@');
    let ([old_glyph, old_classes @ ..], [glyph, classes @ ..]) = (old, new) else { return false };
    if !is_glyph(old_glyph) || !is_glyph(glyph) || classes != old_classes {
        return false;
    }
    let mut classes_of_others: Vec<&str> = Vec::new();
    for node in &page.tree.capture.nodes {
        if is_glyph(&node.picture) && node.picture != *glyph {
            classes_of_others.extend(node.values_of("class"));
        }
    }
    let family = |class: &str| class.split('-').next().map(str::to_owned);
    classes.iter().any(|class| {
        !classes_of_others.contains(&class.as_str())
            && classes_of_others
                .iter()
                .any(|other| other.contains('-') && family(other) == family(class))
    })
}

/// Whether an entry of an icon is a mark of what is drawn, as opposed to a class name.
fn is_picture(mark: &str) -> bool {
    ["drawing:", "image:", "glyph:", "sign:"].iter().any(|kind| mark.starts_with(kind))
}
