//! Turns a Markdown page into a Rust module that holds the page's Rust examples.
//!
//! Each example stays on its own lines. Its two fences become the code that surrounds it, and all
//! other lines become empty. An example that imports the prelude is taken for a whole file, and
//! must import all that it uses. Any other example is a fragment: it becomes the body of an async
//! function that has a `page` and the items of `stand_ins.rs`.

/// The languages of the code blocks that are not checked. A block in any other language, or in
/// none, is an error, so that a label such as `rs` or `rust,ignore` cannot hide an example.
const OTHER_LANGUAGES: &[&str] =
    &["diff", "html", "js", "json", "sh", "sql", "text", "toml", "yaml"];

/// The Rust examples of one page.
pub struct Module {
    /// The page's path from the root of the repository, which compile errors will show.
    pub path: String,
    pub source: String,
    pub example_count: usize,
}

impl Module {
    /// Returns an error with the path and the line if a code block has an unknown language or is
    /// never closed.
    pub fn from_markdown(path: &str, markdown: &str) -> Result<Self, String> {
        let lines: Vec<&str> = markdown.lines().collect();
        let mut source = vec![String::new(); lines.len()];
        let mut example_count = 0;
        let mut next = 0;
        while let Some((start, language)) = find_fence(&lines, next) {
            let line_number = start + 1;
            let Some((end, "")) = find_fence(&lines, start + 1) else {
                return Err(format!("{path}:{line_number}: this code block is not closed"));
            };
            if language == "rust" {
                let example = &lines[start + 1..end];
                (source[start], source[end]) = surrounding_code(example, line_number);
                for (offset, line) in example.iter().enumerate() {
                    source[start + 1 + offset] = line.to_string();
                }
                example_count += 1;
            } else if !OTHER_LANGUAGES.contains(&language) {
                return Err(format!(
                    "{path}:{line_number}: label this code block `rust` or one of {OTHER_LANGUAGES:?}"
                ));
            }
            next = end + 1;
        }
        Ok(Self { path: path.to_owned(), source: source.join("\n"), example_count })
    }
}

/// Returns the index of the first code fence at or after `from`, and the label that follows it.
fn find_fence<'a>(lines: &[&'a str], from: usize) -> Option<(usize, &'a str)> {
    lines.iter().enumerate().skip(from).find_map(|(index, line)| {
        // A fence may be indented in a list, or stand in a quotation.
        let line = line.trim_start_matches([' ', '\t', '>']);
        let label = line.strip_prefix("```").or_else(|| line.strip_prefix("~~~"))?;
        Some((index, label.trim()))
    })
}

/// Returns the line of code that goes before an example, and the line that goes after it.
fn surrounding_code(example: &[&str], line_number: usize) -> (String, String) {
    let is_whole_file = example.iter().any(|line| line.trim() == "use mendwright::prelude::*;");
    if is_whole_file {
        (format!("mod line_{line_number} {{"), "}".to_owned())
    } else {
        let function = "async fn example(page: Page) -> Result";
        let before = format!("mod line_{line_number} {{ use crate::stand_ins::*; {function} {{");
        (before, "Ok(()) } }".to_owned())
    }
}
