//! Tests of how `SourceFile` rewrites a chain of locator calls.

use super::*;

#[path = "../../../tests/damage/mod.rs"]
mod damage;

const SAVE: &str = r#"get_by_role(Role::Button).name("Save").exact()"#;
const IN_ROW: &str = r#"locator("li").filter(page.get_by_text("page.Role")).locator("a")"#;

/// Replaces the `old` calls with `new` in the source text `marked`, and returns the result. In
/// `marked`, a `§` stands before the name of each old call to give its position.
fn edited(marked: &str, old: &[&str], new: &str) -> Result<String, EditRefusal> {
    let file = SourceFile::new(marked.replace('§', ""));
    let call = |(nth, (at, _)): (usize, (usize, &str))| {
        let (line, column) = file.position(at - nth * '§'.len_utf8());
        (old[nth].to_owned(), Site { file: String::new(), line, column })
    };
    let calls: Vec<_> = marked.match_indices('§').enumerate().map(call).collect();
    Ok(file.with_edits(&[&file.edit(&calls, new, true)?]).text)
}

#[test]
fn any_spelling_of_a_literal_is_replaced_and_nothing_else() {
    for literal in [r#""[a=\"b\"]""#, r##"r#"[a="b"]"#"##, "\"[a=\\\n  \\u{22}b\\\"]\","] {
        let source = format!(
            "\u{feff}f(\"日本\", p.locator({literal}), ok!(p.§locator({literal}).x())); // é\r\n"
        );
        let expected = source.replace(&format!("§locator({literal})"), "first()");
        assert_eq!(edited(&source, &[r##"locator(r#"[a="b"]"#)"##], "first()"), Ok(expected));
    }
}

#[test]
fn a_chain_over_several_lines_stays_that_way() {
    let source = "use mendwright::prelude::*;\r\nfn f() {\r\n\tpage.§get_by_text(\"a\")\r\n\t\t.exact()\r\n\t\t.describe(it)\r\n\t\t.§nth(1_usize)\r\n\t\t.click() }";
    let expected = "use mendwright::prelude::*;\r\nfn f() {\r\n\tpage.get_by_role(Role::Button)\r\n\t\t.name(\"Save\")\r\n\t\t.exact()\r\n\t\t.describe(it)\r\n\t\t.click() }";
    assert_eq!(edited(source, &[r#"get_by_text("a").exact()"#, "nth(1)"], SAVE).unwrap(), expected);
}

#[test]
fn role_is_qualified_unless_it_certainly_means_mendwrights_type() {
    for (before, after, is_bare) in [
        ("use mendwright::prelude::*;", "", true),
        ("use mendwright::{Page, Role};", "", true),
        ("use super::*; fn g() { p.get_by_role(Role::Link) }", "", true),
        ("use mendwright::Page;", "", false),
        ("use mendwright::prelude::*; use app::Role;", "", false),
        ("use mendwright::prelude::*; use app::*;", "", false),
        ("use mendwright::prelude::*; enum Role {}", "", false),
        ("use mendwright::prelude::*; mod inner {", "}", false),
        ("fn g() { use mendwright::prelude::*; }", "", false),
    ] {
        let source = format!("{before} fn f() {{ p.§locator(\"a\") }} {after}");
        let text = edited(&source, &[r#"locator("a")"#], SAVE).unwrap();
        assert_eq!(text.contains("(Role::Button"), is_bare, "{text}");
    }
}

#[test]
fn a_filter_refers_to_the_page_by_the_name_that_the_source_uses() {
    let old = [r#"locator("a")"#];
    let expected =
        r#"&self.tab.locator("li").filter(self.tab.get_by_text("page.Role")).locator("a")"#;
    assert_eq!(edited(r#"&self.tab.§locator("a")"#, &old, IN_ROW).unwrap(), expected);
    assert_eq!(edited(r#"open().await?.§locator("a")"#, &old, IN_ROW), Err(EditRefusal::NoPage));
}

#[test]
fn an_edit_that_is_not_certain_is_refused() {
    for (source, refusal) in [
        ("p.§locator(SAVE).§first()", EditRefusal::NotLiteral),
        (r#"p.§locator(format!("{a}")).§first()"#, EditRefusal::NotLiteral),
        (r#"p.§locator(if x { "a" } else { "b" }).§first()"#, EditRefusal::NotLiteral),
        (r#"let a = p.§locator("a"); a.§first()"#, EditRefusal::Scattered),
        (r#"let a = p.§locator("a").first(); a.§first()"#, EditRefusal::Scattered),
        ("p.§locator(\"a\") // why\n.§first()", EditRefusal::Annotated),
        (r#"p.§locator(/* why */ "a").§first()"#, EditRefusal::Annotated),
        ("§save!(); §save!()", EditRefusal::NotFound),
        (r#"p.§locator("a").§first("#, EditRefusal::NotFound),
    ] {
        assert_eq!(edited(source, &[r#"locator("a")"#, "first()"], SAVE), Err(refusal), "{source}");
    }
}

#[test]
fn damaged_source_is_either_edited_only_at_the_call_or_refused() {
    let sample =
        "use mendwright::prelude::*;\r\nfn f() { ok!(\"é\", p.§locator(r#\"a\"#) // x\n.click()) }";
    let mut edits = 0;
    for seed in 0..3000 {
        let source = damage::damaged(&[sample], seed);
        if let Some((before, _)) = source.split_once('§')
            && let Ok(text) = edited(&source, &[r#"locator("a")"#], "first()")
        {
            assert!(text.starts_with(&format!("{before}first()")), "seed {seed}: {text:?}");
            edits += 1;
        }
    }
    assert!((300..2700).contains(&edits), "{edits}");
}
