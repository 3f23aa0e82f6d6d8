//! Applies edits to source files in memory. Keeps each file's text before and after, and maps the
//! position of a call in the old text to its position in the new.

use std::collections::BTreeMap;
use std::path::Path;

use super::plan::CallEdit;
use crate::last_runs::{CallLocation, LastRuns};
use crate::source::{Edit, SourceFile};

/// The edited files, by path.
pub struct Rewrites<'a>(pub BTreeMap<&'a Path, Rewrite<'a>>);

/// A source file before and after its edits.
pub struct Rewrite<'a> {
    pub old: &'a SourceFile,
    pub new: SourceFile,
    edits: Vec<&'a Edit>,
}

impl<'a> Rewrites<'a> {
    pub fn of(last_runs: &'a LastRuns, edits: impl IntoIterator<Item = &'a CallEdit<'a>>) -> Self {
        let mut by_file = BTreeMap::new();
        for CallEdit { location, edit, .. } in edits {
            let (_, file_edits) =
                by_file.entry(location.path).or_insert((last_runs.source(*location), Vec::new()));
            file_edits.push(edit);
        }
        let rewrites = by_file.into_iter().map(|(path, (old, edits))| {
            (path, Rewrite { old, new: old.with_edits(&edits), edits })
        });
        Self(rewrites.collect())
    }

    /// Returns the line and the column of a call after the edits. For a call that an edit has
    /// replaced, returns the position of the new calls.
    pub fn position_of(&self, location: CallLocation<'_>) -> (u32, u32) {
        let moved = self.0.get(location.path).and_then(|rewrite| {
            Some(rewrite.position_of(rewrite.old.offset(location.line, location.column)?))
        });
        moved.unwrap_or((location.line, location.column))
    }
}

impl Rewrite<'_> {
    /// Returns the edit that replaces the text at a byte offset of the old file, if there is one.
    pub fn edit_at(&self, offset: usize) -> Option<&Edit> {
        self.edits.iter().copied().find(|edit| edit.range.contains(&offset))
    }

    /// Converts a byte offset in the old file to a line and a column in the new file.
    pub fn position_of(&self, offset: usize) -> (u32, u32) {
        let old = self.edit_at(offset).map_or(offset, |edit| edit.range.start);
        let before = self.edits.iter().filter(|edit| edit.range.end <= old);
        self.new.position(before.fold(old, |at, edit| at + edit.text.len() - edit.range.len()))
    }
}
