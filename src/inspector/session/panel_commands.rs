//! Carries out what the person asks for in the inspector's window.

use std::path::Path;
use std::time::Instant;

use tokio::time::timeout;

use super::{ANSWER_TIME, InspectorSession};
use crate::driver::{self, InputSentMarker, Upload};
use crate::inspector::recording::{Origin, PageContent};
use crate::inspector::state::{PanelCommand, Purpose};

const MOST_FILES_LISTED: usize = 300;

impl InspectorSession {
    pub(super) async fn on_command(&mut self, command: PanelCommand) {
        self.state.problem = None;
        match command {
            PanelCommand::SetMode(mode) => {
                if !self.is_recording() {
                    self.remember_pages().await;
                }
                self.set_mode(mode);
            }
            PanelCommand::TryLocator(text) => {
                self.state.pointed = None;
                self.try_locator(&text).await;
            }
            PanelCommand::TakeOffer(code) => self.take_offer(&code),
            PanelCommand::Undo if self.can_undo() => {
                self.recording.undo();
                // What the undone step has changed must not be offered as the result of another.
                (self.offers, self.are_offers_chosen) = (Vec::new(), true);
                (self.open_chooser, self.state.files) = (None, None);
                self.set_mode(self.state.mode);
            }
            PanelCommand::ChooseFiles(paths) => self.choose_files(paths).await,
            PanelCommand::Undo | PanelCommand::Step | PanelCommand::Finish => {}
        }
    }

    /// A new test keeps its first step, which opens the page.
    pub(super) fn can_undo(&self) -> bool {
        self.recording.steps.len() > usize::from(self.state.purpose == Purpose::Record)
    }

    pub(super) async fn try_locator(&mut self, text: &str) {
        driver::inspector::clear_matches(&self.scope.context.driver);
        if text.trim().is_empty() {
            return self.state.matches.clear();
        }
        let marking = timeout(ANSWER_TIME, driver::inspector::mark_matches(&self.page, text));
        self.state.matches = match marking.await {
            Ok(Ok(1)) => "1 element".to_owned(),
            Ok(Ok(count)) => format!("{count} elements"),
            Ok(Err(obstacle)) => obstacle.into_error().to_string(),
            Err(_) => "the page does not answer".to_owned(),
        };
    }

    pub(super) fn offer_codes(&self) -> Vec<String> {
        let lines = self.recording.lines_of(&Vec::from_iter(&self.offers));
        lines.iter().map(|lines| lines.join("\n")).collect()
    }

    fn take_offer(&mut self, code: &str) {
        let Some(index) = self.offer_codes().iter().position(|offer| offer == code) else { return };
        let origin = Origin { page: self.page.clone(), frame: String::new(), at: Instant::now() };
        self.recording.add(self.offers.remove(index), origin, PageContent::default());
        self.are_offers_chosen = true;
        self.set_mode(self.state.mode);
    }

    async fn choose_files(&mut self, paths: Vec<String>) {
        let Some(chooser) = &self.open_chooser else { return };
        let full =
            Vec::from_iter(paths.iter().map(|path| self.scope.test.info.package_dir.join(path)));
        if let Some(missing) = full.iter().find(|path| !path.exists()) {
            self.state.problem = Some(format!("There is no file {}.", missing.display()));
            return;
        }
        let (files, sent) =
            (Vec::from_iter(full.into_iter().map(Upload::Path)), InputSentMarker::default());
        if !files.is_empty()
            && let Ok(Err(obstacle)) = timeout(
                ANSWER_TIME,
                driver::element::choose_files(&self.page, chooser, &files, &sent),
            )
            .await
        {
            self.state.problem = Some(obstacle.into_error().to_string());
            return;
        }
        if self.is_recording() {
            self.recording.add_files(paths);
        }
        (self.open_chooser, self.state.files, self.last_action) = (None, None, Instant::now());
    }
}

/// Lists some files that a test could upload, by their paths from the package's folder.
pub(super) fn files_of_project(package_dir: &Path) -> Vec<String> {
    let mut files = Vec::new();
    let mut folders = std::collections::VecDeque::from([package_dir.to_owned()]);
    while let Some(folder) = folders.pop_front().filter(|_| files.len() < MOST_FILES_LISTED) {
        for entry in folder.read_dir().into_iter().flatten().flatten().take(MOST_FILES_LISTED) {
            let (path, name) = (entry.path(), entry.file_name().to_string_lossy().into_owned());
            if name.starts_with('.')
                || name.ends_with(".rs")
                || ["target", "node_modules"].contains(&&*name)
            {
                continue;
            }
            match entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                true => folders.push_back(path),
                false => files.extend(
                    path.strip_prefix(package_dir)
                        .map(|it| it.display().to_string().replace('\\', "/")),
                ),
            }
        }
    }
    crate::sorting::sort(&mut files);
    files
}
