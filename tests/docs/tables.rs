//! Reads the tables of `docs/from-playwright.md`, so that each row's answer can be checked.
//!
//! A table's heading says what the code spans in its second column are. Under `Mendwright` they are
//! Rust statements or items, and under `Setting` they are lines of `mendwright.toml`. Any other
//! heading, and a row without a code span, is an error, so that no row goes unchecked.

use crate::markdown::Module;

/// The variables that a row may use. The page lists them for its readers.
const VARIABLES: &str = "page: Page, context: Context, browser: Browser, locator: Locator, \
    other: Locator, frame: Frame, api: ApiRequestContext, mut route: Route, request: Request, \
    response: Response, dialog: Dialog, download: Download, socket: WebSocket, \
    mock: WebSocketRoute, message: ConsoleMessage, fixtures: &Fixtures";

#[derive(Clone, Copy, PartialEq)]
pub enum Language {
    Rust,
    Settings,
}

pub struct Row {
    pub line_number: usize,
    pub language: Language,
    /// The code spans of the second column. There is at least one.
    pub spans: Vec<String>,
}

/// Returns the rows of all tables, or an error with the path and the line of one that cannot be
/// checked.
pub fn read_rows(path: &str, markdown: &str) -> Result<Vec<Row>, String> {
    let mut rows = Vec::new();
    let mut table_language = None;
    let mut is_in_code_block = false;
    for (line_number, line) in (1..).zip(markdown.lines().map(str::trim)) {
        let mistake = |cause: &str| format!("{path}:{line_number}: {cause}");
        is_in_code_block ^= line.starts_with("```");
        if line.is_empty() || is_in_code_block {
            table_language = None;
            continue;
        }
        // Markdown takes any line for a row until the next empty line, even one that has no `|`.
        let cells = split_cells(line);
        let Some(language) = table_language else {
            table_language = match line {
                "| Playwright | Mendwright |" => Some(Language::Rust),
                "| Playwright | Setting |" => Some(Language::Settings),
                _ if cells.len() == 1 => None,
                _ => {
                    return Err(mistake(
                        "a table has the columns Playwright and either Mendwright or Setting",
                    ));
                }
            };
            continue;
        };
        if line == "|---|---|" {
            continue;
        }
        let [_, _, answer, _] = &cells[..] else {
            return Err(mistake("a row has two cells; write a `|` within a cell as `\\|`"));
        };
        let spans = code_spans(answer).ok_or_else(|| mistake("this row has no code to check"))?;
        rows.push(Row { line_number, language, spans });
    }
    Ok(rows)
}

/// Splits a line at each `|` that is not escaped.
fn split_cells(line: &str) -> Vec<String> {
    line.replace("\\|", "\0").split('|').map(|cell| cell.replace('\0', "|")).collect()
}

/// Returns `None` if the cell has no code span, or one that is empty or not closed.
fn code_spans(cell: &str) -> Option<Vec<String>> {
    let pieces: Vec<&str> = cell.split('`').collect();
    let spans: Vec<String> = pieces.iter().skip(1).step_by(2).map(|it| it.to_string()).collect();
    let is_valid = pieces.len() % 2 == 1 && !spans.is_empty() && !spans.contains(&String::new());
    is_valid.then_some(spans)
}

/// Returns a module in which each Rust row is an async function on the row's own line. The row's
/// spans are the function's statements, so a span may use what an earlier one has declared.
pub fn to_module(path: &str, rows: &[Row]) -> Module {
    let mut source = vec![String::new(); rows.last().map_or(0, |row| row.line_number)];
    let mut example_count = 0;
    for Row { line_number, spans, .. } in rows.iter().filter(|it| it.language == Language::Rust) {
        let imports = "use mendwright::*; use crate::stand_ins::*;";
        let body = spans.join("; ");
        source[line_number - 1] = format!(
            "mod line_{line_number} {{ {imports} async fn row({VARIABLES}) -> Result {{ {body}; Ok(()) }} }}"
        );
        example_count += 1;
    }
    Module { path: path.to_owned(), source: source.join("\n"), example_count }
}
