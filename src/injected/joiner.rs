//! Joins ES modules into one classic script, because the script that a browser runs at the start of
//! a document cannot use `import`.
//!
//! The joiner works line by line. It drops imports and the `export` keyword, so that all the
//! modules share one scope, in which an imported name refers directly to its declaration. It also
//! drops indentation, and lines that hold only a comment, since every page is sent the result and
//! has to parse it.
//!
//! Joining in this way is correct only for a subset of JavaScript, so the joiner refuses the syntax
//! listed in [`UnsupportedSyntax`]. It is no parser, though. It does not notice a `var` inside a
//! top-level block, or a top-level name that hides a browser global from another module.
//!
//! Every test process runs this code once, usually in a debug build. That is why the inner loops
//! index into bytes: unoptimised iterators are several times slower.

/// The source of one ES module.
#[derive(Clone, Copy)]
pub(super) struct Module<'a> {
    /// What an error calls the module.
    pub name: &'a str,
    pub source: &'a str,
}

/// A place in a module that cannot be joined without changing its meaning.
#[derive(Debug, PartialEq, thiserror::Error)]
#[error("cannot join the scripts: {module}, line {line}: {syntax}")]
pub(super) struct JoinError {
    module: String,
    /// Counted from 1.
    line: usize,
    syntax: UnsupportedSyntax,
}

/// The JavaScript that the joiner refuses.
#[derive(Debug, PartialEq, thiserror::Error)]
enum UnsupportedSyntax {
    #[error("a string or template literal must end on the line where it starts")]
    MultiLineLiteral,
    #[error("a comment of several lines must not share a line with code")]
    CodeBesideComment,
    #[error("the only supported import is `import {{ a, b }} from '…';`, without `as`")]
    Import,
    #[error("`export` is supported only directly before a declaration")]
    Export,
    #[error("a top-level declaration, import or export must start its line")]
    DeclarationInMidLine,
    #[error("a top-level declaration must have one name, or one flat pattern, on its first line")]
    ComplexDeclaration,
    #[error("`{name}` is already declared in {first_module}")]
    DuplicateName { name: String, first_module: String },
    #[error("the module ends inside a comment, an import or brackets")]
    UnexpectedEnd,
}

/// Returns the modules as one script, in which they run in the given order.
pub(super) fn join(modules: &[Module]) -> Result<String, JoinError> {
    let mut joiner = Joiner::default();
    for module in modules {
        joiner.module_name = module.name;
        let mut line_number = 0;
        let error_at = |line, syntax| JoinError { module: module.name.to_owned(), line, syntax };
        for line in module.source.split('\n') {
            line_number += 1;
            if let Err(syntax) = joiner.add_line(line.trim_ascii()) {
                return Err(error_at(line_number, syntax));
            }
        }
        if joiner.is_in_comment || joiner.is_in_import || joiner.bracket_depth != 0 {
            return Err(error_at(line_number, UnsupportedSyntax::UnexpectedEnd));
        }
        joiner.end_statement();
    }
    Ok(joiner.script)
}

/// The script so far, and the state that carries over from one line to the next.
#[derive(Default)]
struct Joiner<'a> {
    script: String,
    /// The name of the module that is being added.
    module_name: &'a str,
    /// Each top-level name so far, with the name of the module that declares it, sorted by name.
    declared: Vec<(&'a str, &'a str)>,
    is_in_comment: bool,
    is_in_import: bool,
    /// How many brackets of any kind are open. Zero means the top level of the module.
    bracket_depth: isize,
}

impl<'a> Joiner<'a> {
    /// Adds one trimmed line to the script, or drops it.
    fn add_line(&mut self, line: &'a str) -> Result<(), UnsupportedSyntax> {
        let bytes = line.as_bytes();
        if self.is_in_comment {
            return match comment_end(bytes, 0) {
                None => Ok(()),
                Some(end) if end < bytes.len() => Err(UnsupportedSyntax::CodeBesideComment),
                Some(_) => {
                    self.is_in_comment = false;
                    Ok(())
                }
            };
        }
        match bytes {
            [] | [b'/', b'/', ..] => Ok(()),
            _ if self.is_in_import => self.skip_import_names(line),
            [b'/', b'*', ..] => match comment_end(bytes, 2) {
                // Code follows the comment on the same line, as in a JSDoc type cast.
                Some(end) if end < bytes.len() => self.add_code(line),
                Some(_) => Ok(()),
                None => {
                    self.is_in_comment = true;
                    Ok(())
                }
            },
            [b'i', b'm', ..] if starts_with_keyword(line, "import") => {
                let names = line.strip_prefix("import {").ok_or(UnsupportedSyntax::Import)?;
                self.end_statement();
                self.skip_import_names(names)
            }
            [b'e', b'x', ..] if starts_with_keyword(line, "export") => {
                let declaration = line["export".len()..].trim_ascii_start();
                if after_declaration_keyword(declaration).is_none() {
                    return Err(UnsupportedSyntax::Export);
                }
                self.add_code(declaration)
            }
            _ => self.add_code(line),
        }
    }

    /// Checks one line of an import, and notes whether the import goes on in the next line. For the
    /// import's first line, `text` is what follows the opening brace.
    fn skip_import_names(&mut self, text: &str) -> Result<(), UnsupportedSyntax> {
        let bytes = text.as_bytes();
        let mut index = 0;
        let mut expects_name = true;
        while index < bytes.len() {
            match bytes[index] {
                b' ' => index += 1,
                b',' => {
                    expects_name = true;
                    index += 1;
                }
                b'}' => {
                    self.is_in_import = false;
                    return check_import_source(&text[index + 1..]);
                }
                _ => {
                    let end = identifier_end(bytes, index);
                    // Only names and commas are allowed. A second word before the next comma, as in
                    // `a as b`, is refused.
                    if end == index || !expects_name || &bytes[index..end] == b"as" {
                        return Err(UnsupportedSyntax::Import);
                    }
                    expects_name = false;
                    index = end;
                }
            }
        }
        self.is_in_import = true;
        Ok(())
    }

    fn add_code(&mut self, line: &'a str) -> Result<(), UnsupportedSyntax> {
        if self.bracket_depth == 0
            && let Some(binding) = after_declaration_keyword(line)
        {
            self.declare_binding(binding)?;
        }
        self.scan_code(line)?;
        self.script.push_str(line);
        self.script.push('\n');
        Ok(())
    }

    /// Records the names that `binding` starts with: one name, or a pattern such as `{ a, b: c }`.
    fn declare_binding(&mut self, binding: &'a str) -> Result<(), UnsupportedSyntax> {
        let bytes = binding.as_bytes();
        let [b'{' | b'[', ..] = bytes else {
            return self.declare(&binding[..identifier_end(bytes, 0)]);
        };
        let (pattern, _) =
            binding[1..].split_once(['}', ']']).ok_or(UnsupportedSyntax::ComplexDeclaration)?;
        for entry in pattern.split(',') {
            let name = entry.split_once(':').map_or(entry, |(_key, name)| name);
            self.declare(name.trim_ascii())?;
        }
        Ok(())
    }

    fn declare(&mut self, name: &'a str) -> Result<(), UnsupportedSyntax> {
        if name.is_empty() || identifier_end(name.as_bytes(), 0) < name.len() {
            return Err(UnsupportedSyntax::ComplexDeclaration);
        }
        match self.declared.binary_search_by(|(known, _)| (*known).cmp(name)) {
            Err(index) => {
                self.declared.insert(index, (name, self.module_name));
                Ok(())
            }
            Ok(index) => Err(UnsupportedSyntax::DuplicateName {
                name: name.to_owned(),
                first_module: self.declared[index].1.to_owned(),
            }),
        }
    }

    /// Counts the brackets in a line of code. Fails if a literal or a comment continues on the next
    /// line, if a top-level declaration starts later in the line, or if the line has a comma
    /// outside all brackets.
    fn scan_code(&mut self, line: &str) -> Result<(), UnsupportedSyntax> {
        let bytes = line.as_bytes();
        let length = bytes.len();
        let mut index = 0;
        while index < length {
            let byte = bytes[index];
            index += 1;
            match byte {
                b'(' | b'[' | b'{' => self.bracket_depth += 1,
                b')' | b']' => self.bracket_depth -= 1,
                b'}' => {
                    self.bracket_depth -= 1;
                    self.refuse_declaration_at(line, index)?;
                }
                b';' => self.refuse_declaration_at(line, index)?,
                // A top-level comma is refused: in `let a = 1, b = 2`, the name `b` would go
                // unrecorded.
                b',' if self.bracket_depth == 0 => {
                    return Err(UnsupportedSyntax::ComplexDeclaration);
                }
                b'\'' | b'"' | b'`' => {
                    index = string_end(bytes, index, byte)
                        .ok_or(UnsupportedSyntax::MultiLineLiteral)?;
                }
                b'/' => match &bytes[index..] {
                    [b'/', ..] => break,
                    [b'*', ..] => {
                        index = comment_end(bytes, index + 1)
                            .ok_or(UnsupportedSyntax::CodeBesideComment)?;
                        self.refuse_declaration_at(line, index)?;
                    }
                    _ => index = regex_end(bytes, index).unwrap_or(index),
                },
                _ => {}
            }
        }
        Ok(())
    }

    /// Fails if a top-level declaration, import or export starts at `index`, after any spaces.
    fn refuse_declaration_at(&self, line: &str, index: usize) -> Result<(), UnsupportedSyntax> {
        if self.bracket_depth != 0 || index == line.len() {
            return Ok(());
        }
        let rest = line[index..].trim_ascii_start();
        if after_declaration_keyword(rest).is_some()
            || starts_with_keyword(rest, "import")
            || starts_with_keyword(rest, "export")
        {
            return Err(UnsupportedSyntax::DeclarationInMidLine);
        }
        Ok(())
    }

    /// Adds a semicolon if the last statement may lack one, so that the code after a module's end
    /// or after a dropped import cannot be read as the rest of that statement.
    fn end_statement(&mut self) {
        if !self.script.is_empty() && !self.script.ends_with(";\n") {
            self.script.push_str(";\n");
        }
    }
}

/// Checks that the text after an import's closing brace is ` from '…';` and nothing more.
fn check_import_source(text: &str) -> Result<(), UnsupportedSyntax> {
    if let Some(source) = text.strip_prefix(" from ")
        && let bytes @ [quote @ (b'\'' | b'"'), .., b';'] = source.as_bytes()
        && string_end(bytes, 1, *quote) == Some(bytes.len() - 1)
    {
        return Ok(());
    }
    Err(UnsupportedSyntax::Import)
}

/// Whether `line` starts with the whole word `keyword`, other than as the key of a property.
fn starts_with_keyword(line: &str, keyword: &str) -> bool {
    let bytes = line.as_bytes();
    let end = identifier_end(bytes, 0);
    &bytes[..end] == keyword.as_bytes() && bytes.get(end) != Some(&b':')
}

/// If `line` starts with a keyword that declares a name, returns the text from that name on.
fn after_declaration_keyword(line: &str) -> Option<&str> {
    let (keyword, rest) = line.split_at(identifier_end(line.as_bytes(), 0));
    let rest = rest.trim_ascii_start();
    match keyword.as_bytes() {
        b"const" | b"let" | b"var" | b"class" => Some(rest),
        b"function" => Some(rest.strip_prefix('*').map_or(rest, str::trim_ascii_start)),
        b"async" => after_declaration_keyword(rest),
        _ => None,
    }
}

fn is_identifier_byte(byte: u8) -> bool {
    matches!(byte, b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'$' | 0x80..)
}

/// Returns the index after the identifier that starts at `index`, or `index` if none starts there.
fn identifier_end(bytes: &[u8], mut index: usize) -> usize {
    while index < bytes.len() && is_identifier_byte(bytes[index]) {
        index += 1;
    }
    index
}

/// Returns the index after the first `*/` from `index` on, if the line has one.
fn comment_end(bytes: &[u8], mut index: usize) -> Option<usize> {
    let length = bytes.len();
    while index + 1 < length {
        if bytes[index] == b'*' && bytes[index + 1] == b'/' {
            return Some(index + 2);
        }
        index += 1;
    }
    None
}

/// Returns the index after the closing `quote` of the string or template literal whose content
/// starts at `index`. Returns `None` if the literal does not end in this line.
fn string_end(bytes: &[u8], mut index: usize, quote: u8) -> Option<usize> {
    let length = bytes.len();
    while index < length {
        let byte = bytes[index];
        index += 1;
        match byte {
            b'\\' => index += 1,
            b'$' if quote == b'`' && bytes.get(index) == Some(&b'{') => {
                index = substitution_end(bytes, index + 1)?;
            }
            _ if byte == quote => return Some(index),
            _ => {}
        }
    }
    None
}

/// Returns the index after the `}` of the template's `${…}` whose code starts at `index`. Returns
/// `None` if the substitution does not end in this line.
fn substitution_end(bytes: &[u8], mut index: usize) -> Option<usize> {
    while index < bytes.len() {
        let byte = bytes[index];
        index += 1;
        match byte {
            b'}' => return Some(index),
            b'{' => index = substitution_end(bytes, index)?,
            b'\'' | b'"' | b'`' => index = string_end(bytes, index, byte)?,
            b'/' if bytes.get(index) == Some(&b'*') => index = comment_end(bytes, index + 1)?,
            b'/' => index = regex_end(bytes, index).unwrap_or(index),
            _ => {}
        }
    }
    None
}

/// If the slash just before `index` starts a regex literal, returns the index after its closing
/// slash. Returns `None` if the slash is a division, or if the line has no closing slash.
fn regex_end(bytes: &[u8], mut index: usize) -> Option<usize> {
    if ends_with_value(bytes[..index - 1].trim_ascii_end()) {
        return None;
    }
    let mut is_in_character_class = false;
    while index < bytes.len() {
        match bytes[index] {
            b'\\' => index += 1,
            b'[' => is_in_character_class = true,
            b']' => is_in_character_class = false,
            b'/' if !is_in_character_class => return Some(index + 1),
            _ => {}
        }
        index += 1;
    }
    None
}

/// Whether `code` ends with something that can be divided, such as a name, a number or a call.
fn ends_with_value(code: &[u8]) -> bool {
    let last_word = code.rsplit(|&byte| !is_identifier_byte(byte)).next().unwrap_or_default();
    match last_word {
        b"return" | b"typeof" | b"case" | b"else" | b"void" | b"yield" | b"await" => false,
        [] => matches!(code, [.., b')' | b']'] | [.., b'+', b'+'] | [.., b'-', b'-']),
        _ => true,
    }
}

#[cfg(test)]
mod tests {
    use super::UnsupportedSyntax::*;
    use super::*;

    fn join_one(source: &str) -> Result<String, JoinError> {
        join(&[Module { name: "a.js", source }])
    }

    #[track_caller]
    fn assert_refused(source: &str, line: usize, syntax: UnsupportedSyntax) {
        let expected = JoinError { module: "a.js".to_owned(), line, syntax };
        assert_eq!(join_one(source), Err(expected), "{source}");
    }

    #[test]
    fn imports_exports_comments_and_indentation_are_dropped() {
        let source = "// About.\r\nimport { a } from './a.js';\nimport {\n  b,\n  c,\n} from './b.js';\n\n\
            /**\n * It's `odd.\n */\nexport async function d() {\n  /* Why. */\n  return a;\n}\n\
            /** @type {any} */ (d).e = 1;\n";
        let expected = "async function d() {\nreturn a;\n}\n/** @type {any} */ (d).e = 1;\n";
        assert_eq!(join_one(source).unwrap(), expected);
    }

    #[test]
    fn quotes_and_brackets_inside_literals_and_comments_are_not_code() {
        for line in [
            r#"f('`', "'", '\'', '/*', '//', '(');"#,
            r"f(/[/`'(]\/*/, a / b, (a) / 2, '/', i++ / 2, '/');",
            r"f(`a ${b ? `c ${{ d: '}' }.d}` : /`/} \` \${`);",
            "f(() => { return /'/; });",
            "f(); // It's `odd; \\",
            "f(/* it's */ 1);",
            "imported = exported;",
            "f({\nimport: 1,\nexport: 2,\n});",
        ] {
            assert_eq!(join_one(&format!("{line}\ng();")), Ok(format!("{line}\ng();\n")));
        }
    }

    #[test]
    fn a_module_cannot_continue_the_last_statement_of_the_previous_one() {
        let modules = ["const a = b", "(c)();"].map(|source| Module { name: "", source });
        assert_eq!(join(&modules).unwrap(), "const a = b\n;\n(c)();\n");
    }

    #[test]
    fn literals_of_several_lines_are_refused() {
        assert_refused("f();\nconst a = `one\n  // two\n`;", 2, MultiLineLiteral);
        assert_refused("f(`${`a`} b\n`);", 1, MultiLineLiteral);
        assert_refused("f(`${\na}`);", 1, MultiLineLiteral);
        assert_refused("f('one \\\n  two');", 1, MultiLineLiteral);
    }

    #[test]
    fn code_beside_a_comment_of_several_lines_is_refused() {
        assert_refused("/**\n * About.\n */ f();", 3, CodeBesideComment);
        assert_refused("f(); /* One\n// two */", 1, CodeBesideComment);
    }

    #[test]
    fn imports_other_than_plain_names_are_refused() {
        for source in [
            "import { a as b } from './a.js';",
            "import * as a from './a.js';",
            "import a from './a.js';",
            "import './a.js';",
            "import { a } from './a.js'",
            "import { a } from './a.js'; f();",
            "import ('./a.js').then(f);",
            "import('./a.js');",
        ] {
            assert_refused(source, 1, Import);
        }
        assert_refused("import {\n  a,\n  b as c,\n} from './a.js';", 3, Import);
    }

    #[test]
    fn exports_other_than_declarations_are_refused() {
        for source in
            ["export default f;", "export { a };", "export{ a as b };", "export * from './a.js';"]
        {
            assert_refused(source, 1, Export);
        }
    }

    #[test]
    fn declarations_whose_names_could_be_missed_are_refused() {
        for source in
            ["f(); const a = 1;", "function a() {} function b() {}", "/** A. */ export let a;"]
        {
            assert_refused(source, 1, DeclarationInMidLine);
        }
        for source in ["let a, b;", "const {\na,\n} = b;", "const { a: { b } } = c;", "let\na;"] {
            assert_refused(source, 1, ComplexDeclaration);
        }
    }

    #[test]
    fn an_unfinished_module_is_refused() {
        for source in ["/* About", "import { a,", "f({"] {
            assert_refused(source, 1, UnexpectedEnd);
        }
    }

    #[test]
    fn two_modules_cannot_declare_the_same_top_level_name() {
        let first = Module { name: "a.js", source: "export function same() {}" };
        for declaration in [
            "function same() {}",
            "  export async function* same() {}",
            "class same {}",
            "let same;",
            "const { other, key: same } = f();",
            "const [same] = f();",
        ] {
            let source = format!("f();\n{declaration}");
            let error = join(&[first, Module { name: "b.js", source: &source }]).unwrap_err();
            assert_eq!(
                error.to_string(),
                "cannot join the scripts: b.js, line 2: `same` is already declared in a.js"
            );
        }
        let inner = Module { name: "b.js", source: "function other() {\nconst same = 1;\n}" };
        assert!(join(&[first, inner]).is_ok());
    }
}
