//! Checks that every Rust example in `README.md` and `docs/*.md` compiles. None of them is run.
//!
//! `markdown` turns each page into a Rust module with the same line numbers, and `compiler`
//! type-checks those modules, so an error names the page and the line of the stale example.
//! `tables` does the same for each row of the tables in `docs/from-playwright.md`.

mod compiler;
mod markdown;
// Only the examples use this module. It is declared here so that rustfmt and clippy see it.
#[allow(dead_code, unused_imports)]
mod stand_ins;
mod tables;

use std::path::Path;

use compiler::type_check;
use markdown::Module;
use mendwright::__private::CommandSettings;
use tables::{Language, read_rows};

const PORTING_GUIDE: &str = "docs/from-playwright.md";

/// The paths of the README and of the manual's pages, from the root of the repository.
fn manual_pages(root: &Path) -> Vec<String> {
    let mut pages = vec!["README.md".to_owned()];
    for entry in root.join("docs").read_dir().unwrap() {
        let name = entry.unwrap().file_name().into_string().unwrap();
        if name.ends_with(".md") {
            pages.push(format!("docs/{name}"));
        }
    }
    pages.sort();
    pages
}

#[test]
fn every_rust_example_in_the_manual_compiles() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut modules = Vec::new();
    for page in manual_pages(root) {
        let text = std::fs::read_to_string(root.join(&page)).unwrap();
        modules.push(Module::from_markdown(&page, &text).unwrap_or_else(|error| panic!("{error}")));
    }
    assert!(modules.iter().any(|module| module.example_count > 0), "no example was found");
    if let Err(errors) = type_check(&modules) {
        panic!("An example in the manual does not compile:\n\n{errors}");
    }
}

#[test]
fn a_stale_example_is_reported_with_its_page_and_line() {
    let text = r#"A fragment that calls a method which does not exist:
```rust
page.visit("/").await?;
```
- The same mistake in a test, in a list item:
  ```rust
  #[resilient_test]
  async fn visits(page: Page) -> Result {
      page.visit("/").await
  }
  ```
A whole file that does not import all that it uses:
```rust
use mendwright::prelude::*;
fn takes(browser: Browser) {}
```
"#;
    let module = Module::from_markdown("docs/stale.md", text).unwrap();
    let errors = type_check(&[module]).unwrap_err();
    for line in [3, 9, 15] {
        assert!(errors.contains(&format!("docs/stale.md:{line}:")), "line {line}:\n{errors}");
    }
}

#[test]
fn a_code_block_that_would_go_unchecked_is_refused() {
    for text in ["\n```\n```", "\n```rs\n```", "\n~~~rust,ignore\n~~~", "\n```rust\nunclosed();"] {
        let error = Module::from_markdown("page.md", text).err().expect(text);
        assert!(error.starts_with("page.md:2: "), "{error}");
    }
}

/// Compiles the Rust rows of a page's tables, and loads the others as settings files.
fn check_rows(path: &str, markdown: &str) -> Result<(), String> {
    let rows = read_rows(path, markdown)?;
    let module = tables::to_module(path, &rows);
    assert!(module.example_count > 0, "{path} has no row of Rust");
    let mut errors = type_check(&[module]).err().unwrap_or_default();
    let package = tempfile::tempdir().unwrap();
    for row in rows.iter().filter(|row| row.language == Language::Settings) {
        std::fs::write(package.path().join("mendwright.toml"), row.spans.join("\n")).unwrap();
        if let Err(error) = CommandSettings::of(package.path()) {
            errors += &format!("{path}:{}: {error}\n", row.line_number);
        }
    }
    if errors.is_empty() { Ok(()) } else { Err(errors) }
}

#[test]
fn every_row_of_the_porting_guide_is_valid() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(PORTING_GUIDE);
    if let Err(errors) = check_rows(PORTING_GUIDE, &std::fs::read_to_string(path).unwrap()) {
        panic!("A row of {PORTING_GUIDE} is wrong:\n\n{errors}");
    }
}

#[test]
fn a_wrong_row_is_reported_with_its_line() {
    let text = r#"| Playwright | Mendwright |
|---|---|
| Right | `page.on_console(\|message\| println!("{message}"))` |
| No such method | `page.visit("/").await?` |
| A wrong second span | `page.reload().await?`, then `page.goto(3).await?` |

| Playwright | Setting |
|---|---|
| Right | `locale = "de-DE"` |
| No such key | `language = "de-DE"` |
"#;
    let errors = check_rows("guide.md", text).unwrap_err();
    let reported =
        Vec::from_iter((1..=10).filter(|it| errors.contains(&format!("guide.md:{it}:"))));
    assert_eq!(reported, [4, 5, 10], "{errors}");

    let not_awaited = "| Playwright | Mendwright |\n|---|---|\n| A step | `page.reload()` |";
    assert!(check_rows("guide.md", not_awaited).unwrap_err().contains("guide.md:3:"));
}

#[test]
fn a_row_that_would_go_unchecked_is_refused() {
    for line in [
        "| No code | Leave it out |",
        "| An open span | `page.reload().await? |",
        "| A bare bar | `page.on_console(|_| ())` |",
        "No outer bars | `page.reload().await?`",
    ] {
        let text = format!("| Playwright | Mendwright |\n|---|---|\n{line}");
        let error = read_rows("guide.md", &text).err().expect(line);
        assert!(error.starts_with("guide.md:3: "), "{error}");
    }
    let error = read_rows("guide.md", "| Playwright | Rust |").err().unwrap();
    assert!(error.starts_with("guide.md:1: "), "{error}");
}
