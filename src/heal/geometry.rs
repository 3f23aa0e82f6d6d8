//! Compares the positions and sizes of two elements' bounding boxes. Healing uses this to see
//! whether an element is still roughly where a passing run saw it.
//!
//! *Healing* is finding the element that a broken locator meant, so that the test can go on.

/// Returns a stored box as left, top, width and height, or `None` if the element had no box.
pub(super) fn parse_box(bounds: &[i32]) -> Option<[f32; 4]> {
    <[i32; 4]>::try_from(bounds).ok().map(|sides| sides.map(|side| side as f32))
}

/// Whether two boxes are further apart than a change of spacing would explain. Returns false if
/// either box is missing.
pub(super) fn is_far(a: &[i32], b: &[i32]) -> bool {
    parse_box(a).zip(parse_box(b)).is_some_and(|(a, b)| nearness(a, b) < 0.5)
}

/// Returns how close two boxes are, from 1 for the same position down towards 0. The lower the
/// boxes are on the page, the less their vertical distance counts, because there is more content
/// above them whose changes can move them.
pub(super) fn nearness([ax, ay, aw, ah]: [f32; 4], [bx, by, bw, bh]: [f32; 4]) -> f32 {
    let across = (ax - bx).abs().min((ax + aw / 2.0 - bx - bw / 2.0).abs());
    let down = (ay + ah / 2.0 - by - bh / 2.0).abs() / (1.0 + ay.min(by).max(0.0) / 600.0);
    1.0 / (1.0 + across.hypot(down * 1.5) / 150.0)
}

/// Returns how similar the widths and heights of two boxes are, from 0 to 1.
pub(super) fn size_similarity([_, _, aw, ah]: [f32; 4], [_, _, bw, bh]: [f32; 4]) -> f32 {
    let ratio = |a: f32, b: f32| (a.min(b) + 1.0) / (a.max(b) + 1.0);
    (ratio(aw, bw) + ratio(ah, bh)) / 2.0
}
