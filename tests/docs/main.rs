//! Checks that every Rust example in `README.md` and `docs/*.md` compiles. None of them is run.
//!
//! `markdown` turns each page into a Rust module with the same line numbers, and `compiler`
//! type-checks those modules, so an error names the page and the line of the stale example.

mod compiler;
mod markdown;
// Only the examples use this module. It is declared here so that rustfmt and clippy see it.
#[allow(dead_code, unused_imports)]
mod stand_ins;

use std::path::Path;

use compiler::type_check;
use markdown::Module;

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
