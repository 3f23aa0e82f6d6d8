//! [`Tag`], a script or a style sheet that a test adds to a document.

use std::path::{Path, PathBuf};

use serde_json::json;

use crate::api::{Evaluate, Page};
use crate::injected::bundle;
use crate::protocol::function_source;
use crate::text_file;

/// The source of a script or a style sheet, for [`Page::add_script_tag`] and
/// [`Page::add_style_tag`].
#[derive(Clone, Debug)]
pub struct Tag {
    source: TagSource,
    is_module: bool,
}

#[derive(Clone, Debug)]
enum TagSource {
    Content(String),
    Path(PathBuf),
    Url(String),
}

impl Tag {
    /// The script or the style sheet itself.
    pub fn content(content: impl Into<String>) -> Self {
        Self { source: TagSource::Content(content.into()), is_module: false }
    }

    /// A file, whose path is relative to the package's folder.
    pub fn path(path: impl AsRef<Path>) -> Self {
        Self { source: TagSource::Path(path.as_ref().to_owned()), is_module: false }
    }

    /// A URL, which may be relative to the document's.
    pub fn url(url: impl Into<String>) -> Self {
        Self { source: TagSource::Url(url.into()), is_module: false }
    }

    /// The same script as a JavaScript module.
    #[must_use]
    pub fn module(self) -> Self {
        Self { is_module: true, ..self }
    }

    /// Builds the step that adds the tag, which is a script or else a style sheet.
    #[track_caller]
    pub(super) fn add_to(self, page: &Page, is_script: bool) -> Evaluate<()> {
        let (url, content) = match self.source {
            _ if self.is_module && !is_script => {
                (None, Err("a style sheet is no module".to_owned()))
            }
            TagSource::Url(url) => (Some(url), Ok(String::new())),
            TagSource::Content(content) => (None, Ok(content)),
            TagSource::Path(path) => {
                let path = page.scope.test.info.package_dir.join(path);
                let unreadable = |error| format!("{} cannot be read: {error}", path.display());
                (None, text_file::read(&path).map_err(unreadable))
            }
        };
        let name = if is_script { "add_script_tag" } else { "add_style_tag" };
        let step =
            Evaluate::of_own_script(&page.scope, name, function_source(bundle::ADD_TAG_SCRIPT));
        match content {
            Ok(content) => step.arg(json!({
                "isScript": is_script,
                "isModule": self.is_module,
                "url": url,
                "content": content,
            })),
            Err(mistake) => step.with_mistake(mistake),
        }
    }
}
