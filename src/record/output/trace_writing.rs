//! The methods of [`RecordWriter`] that collect and write a try's trace, its DOM snapshots and its
//! videos.
//!
//! The *trace* holds the screenshots and other details that the report shows for a test. A *DOM
//! snapshot* is a copy of a page, which the report draws again. A *try* is one execution of a test.
//! A *step* is one awaited call of a test, such as a click or an assertion. A *fix* is a change to
//! a locator in the test's source.

use std::ops::Range;
use std::time::Instant;

use super::files::write_private_or_encrypted;
use super::step_snapshots::SnapshotMoment;
use super::writer::{
    MOST_STEPS, RECORD_MASKING, RecordWriter, WrittenContents, report_write_error,
    with_added_extension,
};
use crate::config::TraceMode;
use crate::record::dom_trace::{DomSnapshot, Resource};
use crate::record::stored::format::{
    DOM_EXTENSION, Picture, RecordLine, Stage, StageEvent, StepAccount, StepStart, StepTrace,
    TRACE_EXTENSION, Trace, Video,
};
use crate::record::stored::run::Fix;

// These limits keep a test that loops for hours from filling the disk or the memory.
const MOST_PICTURES: usize = 200;
const MOST_WAIT_EVENTS_OF_A_STEP: usize = 60;

impl RecordWriter {
    /// Whether this try could still leave a trace, so that it is worth collecting one.
    pub fn may_trace(&self) -> bool {
        self.trace_mode != TraceMode::Never && self.contents().file.is_some()
    }

    /// Whether the trace is kept even if nothing goes wrong.
    pub fn always_traces(&self) -> bool {
        self.trace_mode == TraceMode::Always
    }

    /// Whether the trace would be kept if the try ended now.
    pub fn keeps_trace(&self, has_failed: bool) -> bool {
        self.may_trace() && (has_failed || self.always_traces() || self.contents().has_healed)
    }

    /// Changes the trace, if one is being collected.
    pub fn edit_trace(&self, change: impl FnOnce(&mut Trace)) {
        if self.may_trace() {
            change(&mut self.contents().trace);
        }
    }

    /// Changes the trace's details of one step, if a trace is being collected and the step's number
    /// is not above `MOST_STEPS`.
    pub fn edit_step_trace(&self, step: u32, change: impl FnOnce(&mut StepTrace)) {
        if step <= MOST_STEPS {
            self.edit_trace(|trace| change(trace.steps.entry(step).or_default()));
        }
    }

    /// Adds to the trace something that a step has done on its way, such as waiting for a request.
    /// A wait is left out if the step already has `MOST_WAIT_EVENTS_OF_A_STEP` events.
    pub fn add_stage_event(&self, step: u32, stage: Stage, text: String) {
        let at = self.now();
        self.edit_step_trace(step, |step| {
            if stage != Stage::Wait || step.stage_events.len() < MOST_WAIT_EVENTS_OF_A_STEP {
                step.stage_events.push(StageEvent { at, stage, text });
            }
        });
    }

    /// Adds a step's fixes to the trace, each as a change to the test's source.
    pub fn add_fixes(&self, step: u32, fixes: &[Fix]) {
        if self.may_trace() {
            let edit_for = |fix| self.contents().source_lines.edit_for(fix);
            let edits = fixes.iter().filter_map(edit_for).collect();
            self.edit_step_trace(step, |step| step.edits = edits);
        }
    }

    /// Adds a PNG to the trace, if one is being collected. With no `step`, the picture belongs to
    /// the try as a whole. `mark` is the box of the step's element, as [`Picture::mark`] describes.
    pub fn add_picture(&self, step: Option<u32>, kind: &str, png: &[u8], mark: Option<[f64; 4]>) {
        let (kind, file) = (kind.to_owned(), String::new());
        self.save_picture(Picture { step, kind, file, mark, is_before: false }, png);
    }

    /// Like [`Self::add_picture`], for a screenshot from before an action.
    pub fn add_picture_before(&self, step: u32, png: &[u8], mark: Option<[f64; 4]>) {
        let (step, kind, file) = (Some(step), "screen".to_owned(), String::new());
        self.save_picture(Picture { step, kind, file, mark, is_before: true }, png);
    }

    fn save_picture(&self, picture: Picture, png: &[u8]) {
        let Some(stem) = self.path_stem.as_ref().filter(|_| self.may_trace()) else { return };
        let contents = &mut *self.contents();
        if contents.trace.pictures.len() == MOST_PICTURES {
            // To make room, a picture from the middle is dropped. The last ones are kept, since
            // they show the failure.
            let dropped = contents.trace.pictures.remove(MOST_PICTURES / 2);
            let _ = std::fs::remove_file(stem.with_file_name(dropped.file));
        }
        let path = with_added_extension(stem, &format!("{}.png", contents.trace_files.len()));
        match write_private_or_encrypted(&path, png, &self.recipients) {
            Ok(path) => {
                let file = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
                contents.trace.pictures.push(Picture { file, ..picture });
                contents.trace_files.push(path);
            }
            Err(error) => report_write_error(&self.redactor, stem, &error),
        }
    }

    /// Writes the trace as it is so far. This is also done during a try, in case the process is
    /// killed before the end.
    pub fn save_trace(&self) {
        let Some(stem) = self.path_stem.as_ref().filter(|_| self.may_trace()) else { return };
        let WrittenContents { lines, trace, trace_files, source_lines, .. } = &mut *self.contents();
        for line in lines {
            if let RecordLine::Step(StepStart { number, file, source_line, .. }) = line {
                let step = trace.steps.entry(*number).or_default();
                step.source = step.source.take().or_else(|| source_lines.line(file, *source_line));
            }
        }
        // Console messages and source lines may hold a URL with no host, such as `/a?token=…`. They
        // are masked here, because `json_line` only recognises URLs that have a scheme.
        let sources = trace.steps.values_mut().filter_map(|step| step.source.as_mut());
        for text in trace.console.iter_mut().map(|message| &mut message.text).chain(sources) {
            *text = self.redactor.for_message(text).into();
        }
        let path = with_added_extension(stem, TRACE_EXTENSION);
        let json = self.redactor.json_line(trace, &RECORD_MASKING);
        match write_private_or_encrypted(&path, json.as_bytes(), &self.recipients) {
            Ok(path) if trace_files.contains(&path) => {}
            Ok(path) => trace_files.push(path),
            Err(error) => report_write_error(&self.redactor, stem, &error),
        }
    }

    /// Adds a DOM snapshot to the trace, with the resources that its page has newly loaded.
    pub fn add_snapshot(
        &self,
        snapshot: DomSnapshot,
        resources: Vec<(Vec<String>, Resource)>,
        moment: SnapshotMoment,
    ) {
        let WrittenContents { snapshots, trace, .. } = &mut *self.contents();
        for (urls, resource) in resources {
            snapshots.store.add_resource(urls, resource);
        }
        snapshots.add(snapshot, moment, trace);
    }

    /// Whether the trace has the page with this id as it was before an action, and not yet as it
    /// was afterwards.
    pub fn lacks_snapshot_after_action(&self, page_id: &str) -> bool {
        self.contents().snapshots.has_open_action(page_id)
    }

    /// Saves a page's video beside the record. It is removed at the end if the try needs none.
    pub fn add_video(&self, span: Range<Instant>, mp4: &[u8]) {
        let Some(stem) = &self.path_stem else { return };
        let videos = &mut self.contents().videos;
        let path = with_added_extension(stem, &format!("{}.mp4", videos.len()));
        match write_private_or_encrypted(&path, mp4, &self.recipients) {
            Ok(path) => {
                let file = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
                let (at, until) = (self.time_of(span.start), self.time_of(span.end));
                videos.push((Video { at, until, file }, path));
            }
            Err(error) => report_write_error(&self.redactor, stem, &error),
        }
    }

    /// At the end of the try, saves or removes the trace and the videos.
    pub(super) fn finish_trace(&self, has_failed: bool, message: Option<String>) {
        if self.keeps_trace(has_failed) {
            self.edit_trace(|trace| trace.message = message);
            self.save_trace();
            self.save_snapshots();
        } else {
            for path in &self.contents().trace_files {
                let _ = std::fs::remove_file(path);
            }
        }
        self.finish_videos(has_failed);
        // A passing try usually keeps no trace, so the record has what a later failure is compared
        // with. The record is never encrypted, so if encryption is asked for, it gets none of that.
        let accounts = std::mem::take(&mut self.contents().trace.accounts);
        let accounts = Vec::from_iter(accounts.values().map(StepAccount::without_page_content));
        if self.may_trace() && self.recipients.is_empty() {
            self.write(RecordLine::Accounts { accounts });
        }
    }

    fn finish_videos(&self, has_failed: bool) {
        let is_kept =
            has_failed || self.video_mode == TraceMode::Always || self.contents().has_healed;
        let videos = std::mem::take(&mut self.contents().videos);
        for (video, path) in videos {
            match is_kept {
                true => self.write(RecordLine::Video(video)),
                false => drop(std::fs::remove_file(path)),
            }
        }
    }

    fn save_snapshots(&self) {
        let store = std::mem::take(&mut self.contents().snapshots.store);
        let Some(stem) = self.path_stem.as_ref().filter(|_| !store.is_empty()) else { return };
        let (path, lines) =
            (with_added_extension(stem, DOM_EXTENSION), store.to_file(&self.redactor));
        if let Err(error) = write_private_or_encrypted(&path, lines.as_bytes(), &self.recipients) {
            report_write_error(&self.redactor, stem, &error);
        }
    }
}
