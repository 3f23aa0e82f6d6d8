//! The source files before and after a set of edits, and where each call has moved to.

use std::collections::BTreeMap;
use std::path::Path;

use super::plan::CallEdit;
use crate::pending::{Pending, Place};
use crate::source::{Edit, SourceFile};

pub struct Rewrites<'a>(pub BTreeMap<&'a Path, Rewrite<'a>>);

/// A source file before and after its edits.
pub struct Rewrite<'a> {
    pub old: &'a SourceFile,
    pub new: SourceFile,
    edits: Vec<&'a Edit>,
}

impl<'a> Rewrites<'a> {
    pub fn of(pending: &'a Pending, edits: impl IntoIterator<Item = &'a CallEdit<'a>>) -> Self {
        let mut by_file: BTreeMap<_, (_, Vec<&Edit>)> = BTreeMap::new();
        for CallEdit { place, edit, .. } in edits {
            by_file.entry(place.path).or_insert((pending.source(*place), Vec::new())).1.push(edit);
        }
        let rewrites = by_file
            .into_iter()
            .map(|(path, (old, edits))| (path, Rewrite { old, new: old.with(&edits), edits }));
        Self(rewrites.collect())
    }

    /// The line and the column of a call after the edits. For a call that an edit has replaced,
    /// those of the calls that took its place.
    pub fn position_of(&self, place: Place<'_>) -> (u32, u32) {
        let moved = self.0.get(place.path).and_then(|rewrite| {
            Some(rewrite.position_of(rewrite.old.offset(place.line, place.column)?))
        });
        moved.unwrap_or((place.line, place.column))
    }
}

impl Rewrite<'_> {
    /// The edit that replaces the text at an offset of the old file.
    pub fn edit_at(&self, offset: usize) -> Option<&Edit> {
        self.edits.iter().copied().find(|edit| edit.range.contains(&offset))
    }

    /// The line and the column in the new file of an offset of the old one.
    pub fn position_of(&self, offset: usize) -> (u32, u32) {
        let old = self.edit_at(offset).map_or(offset, |edit| edit.range.start);
        let before = self.edits.iter().filter(|edit| edit.range.end <= old);
        self.new.position(before.fold(old, |at, edit| at + edit.text.len() - edit.range.len()))
    }
}
