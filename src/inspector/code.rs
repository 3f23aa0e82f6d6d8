//! The statements of a recorded test, and the Rust code for them.
//!
//! A text of the page reaches the code only as a string literal. A password never reaches it: the
//! code reads it from an environment variable.

#![allow(missing_docs, reason = "public only for `cargo mendwright`")]

use crate::dom::rust_literal;
use crate::driver::TypedText;
use crate::redact::Redactor;

/// A shorter password is too likely to occur in other text by chance.
const SHORTEST_SOUGHT_PASSWORD: usize = 4;

/// One thing that a person or a coding agent has done or asserted.
#[derive(Clone)]
pub struct Statement {
    /// The variable that holds the page.
    pub page: String,
    /// The elements to hover over first, as code.
    pub hovers: Vec<String>,
    /// The locator or the page that the call is made on, as code.
    pub subject: String,
    pub call: StatementCall,
    pub effects: Vec<Effect>,
}

#[derive(Clone)]
pub enum StatementCall {
    /// Such as `click()`.
    Action(String),
    Fill(TypedText),
    /// A URL, or a path from the base URL.
    Goto(String),
    /// Such as `to_be_visible()`.
    Assertion(String),
}

/// Something that an action has caused, and that the test waits for.
#[derive(Clone)]
pub enum Effect {
    Popup {
        variable: String,
    },
    /// `name` is `None` if it will be different in the next run, and so is a dialog's `message`.
    Download {
        name: Option<String>,
    },
    Dialog {
        message: Option<String>,
        answer: DialogAnswer,
    },
    FileChooser {
        paths: Vec<String>,
    },
}

#[derive(Clone)]
pub enum DialogAnswer {
    Dismiss,
    Accept,
    AcceptWith(String),
    /// Like `AcceptWith`, for a prompt that asks for a password.
    Password(String),
}

/// Returns the argument of a call that takes one or several files.
pub(super) fn files_argument(paths: &[String]) -> String {
    let literals = Vec::from_iter(paths.iter().map(|path| rust_literal(path))).join(", ");
    if paths.len() == 1 { literals } else { format!("[{literals}]") }
}

/// Returns `name`, or `name` with a number, so that it is no word of `code`.
pub(super) fn unused_name(name: &str, code: &str) -> String {
    let is_used = |name: &String| {
        code.split(|letter: char| !letter.is_alphanumeric() && letter != '_')
            .any(|word| word == name)
    };
    let numbered = (2..).map(|number| format!("{name}_{number}"));
    std::iter::once(name.to_owned()).chain(numbered).find(|it| !is_used(it)).unwrap_or_default()
}

/// The texts that must not be in the code, each with the environment variable that the test reads
/// in its place. These are passwords, and any other typed text or URL that holds a secret.
#[derive(Default)]
pub(super) struct Passwords(Vec<(String, String)>);

impl Passwords {
    /// Adds a password. `label` is that of its field.
    pub fn add(&mut self, password: &str, label: &str) {
        if password.is_empty() || self.variable_for(password).is_some() {
            return;
        }
        let words = label.split(|letter: char| !letter.is_ascii_alphabetic());
        let words = Vec::from_iter(words.filter(|word| !word.is_empty()).take(4)).join("_");
        let name = format!("E2E_{}", if words.is_empty() { "password" } else { &words });
        let variable = unused_name(&name.to_uppercase(), &self.variables().join(" "));
        self.0.push((password.to_owned(), variable));
    }

    fn variable_for(&self, text: &str) -> Option<&str> {
        self.0.iter().find(|(password, _)| password == text).map(|(_, variable)| variable.as_str())
    }

    pub fn variables(&self) -> Vec<String> {
        self.0.iter().map(|(_, variable)| variable.clone()).collect()
    }

    /// Returns a redactor that finds the passwords in any spelling.
    pub fn redactor(&self) -> Redactor {
        let redactor = Redactor::default();
        for (password, _) in self.0.iter().filter(|(it, _)| it.len() >= SHORTEST_SOUGHT_PASSWORD) {
            redactor.add_secret(password);
        }
        redactor
    }

    /// Returns the code for a text that is typed. A password is read from its variable wherever it
    /// is typed, even into a plain field.
    fn argument_for(&self, text: &str) -> String {
        match self.variable_for(text) {
            Some(variable) => format!("Secret::from_env({variable:?})?"),
            None => rust_literal(text),
        }
    }

    /// Like `argument_for`, for a call that takes no `Secret`.
    fn plain_argument_for(&self, text: &str) -> String {
        let exposed = if self.variable_for(text).is_some() { ".expose()" } else { "" };
        format!("{}{exposed}", self.argument_for(text))
    }
}

/// Returns the lines of each statement of a new test. `secrets` has the texts that the code must
/// read from environment variables, each with the name of its variable.
pub fn lines_of_statements(
    statements: &[Statement],
    secrets: Vec<(String, String)>,
) -> Vec<Vec<String>> {
    let writer = CodeWriter { passwords: &Passwords(secrets), surrounding_source: "" };
    writer.lines(&Vec::from_iter(statements))
}

/// Writes statements as Rust code.
pub(super) struct CodeWriter<'a> {
    pub passwords: &'a Passwords,
    /// The source that the code will be part of. Its variables must not be hidden by new ones.
    pub surrounding_source: &'a str,
}

impl CodeWriter<'_> {
    /// Returns the lines of each statement.
    pub fn lines(&self, statements: &[&Statement]) -> Vec<Vec<String>> {
        statements.iter().map(|statement| self.lines_of(statement, statements)).collect()
    }

    fn lines_of(&self, statement: &Statement, all: &[&Statement]) -> Vec<String> {
        let Statement { page, hovers, subject, call, effects } = statement;
        let mut lines = Vec::from_iter(hovers.iter().map(|it| format!("{it}.hover().await?;")));
        let mut after = Vec::new();
        // A wait is created before its action, so that an action may have several.
        for effect in effects {
            let (event, variable) = match effect {
                Effect::Popup { variable } => ("popup", variable.clone()),
                Effect::Download { .. } => ("download", self.variable("download", &lines)),
                Effect::Dialog { .. } => ("dialog", self.variable("dialog", &lines)),
                Effect::FileChooser { .. } => ("file_chooser", self.variable("chooser", &lines)),
            };
            if let Effect::Dialog { answer, .. } = effect {
                lines.push(format!("{page}.on_dialog(|dialog| dialog.{});", self.answer(answer)));
            }
            lines.push(format!("let {variable} = {page}.wait_for_{event}();"));
            let assert_equal = |method: &str, text: &str| {
                format!("assert_eq!({variable}.await?.{method}(), {});", rust_literal(text))
            };
            after.push(match effect {
                Effect::Popup { .. } if all.iter().any(|it| it.page == variable) => {
                    format!("let {variable} = {variable}.await?;")
                }
                Effect::Download { name: Some(name) } => assert_equal("suggested_filename", name),
                Effect::Dialog { message: Some(message), .. } => assert_equal("message", message),
                Effect::FileChooser { paths } => {
                    format!("{variable}.await?.set_files({}).await?;", files_argument(paths))
                }
                _ => format!("{variable}.await?;"),
            });
        }
        lines.push(match call {
            StatementCall::Action(call) => format!("{subject}.{call}.await?;"),
            StatementCall::Fill(typed) => {
                format!("{subject}.fill({}).await?;", self.passwords.argument_for(&typed.text))
            }
            StatementCall::Goto(url) => {
                format!("{subject}.goto({}).await?;", self.passwords.plain_argument_for(url))
            }
            StatementCall::Assertion(call) if subject == page => {
                format!("expect(&{page}).{call}.await?;")
            }
            StatementCall::Assertion(call) => format!("expect({subject}).{call}.await?;"),
        });
        lines.extend(after);
        lines
    }

    fn answer(&self, answer: &DialogAnswer) -> String {
        match answer {
            DialogAnswer::Dismiss => "dismiss()".to_owned(),
            DialogAnswer::Accept => "accept()".to_owned(),
            DialogAnswer::AcceptWith(text) | DialogAnswer::Password(text) => {
                match self.passwords.variable_for(text) {
                    Some(variable) => format!("accept_with(std::env::var({variable:?}).unwrap())"),
                    None => format!("accept_with({})", rust_literal(text)),
                }
            }
        }
    }

    /// Returns a name that neither the source nor the statement's earlier `lines` declare.
    fn variable(&self, name: &str, lines: &[String]) -> String {
        let declared = self.surrounding_source.lines().chain(lines.iter().map(String::as_str));
        let declared =
            declared.filter_map(|line| line.trim_start().strip_prefix("let ")?.split('=').next());
        unused_name(name, &Vec::from_iter(declared).join(" "))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fill(text: &str) -> Statement {
        let call = StatementCall::Fill(TypedText { text: text.to_owned(), secret_name: None });
        let (page, subject) = ("page".to_owned(), "field".to_owned());
        Statement { page, hovers: Vec::new(), subject, call, effects: Vec::new() }
    }

    #[test]
    fn a_password_is_read_from_its_variable_in_every_field_and_other_text_stays_text() {
        let mut passwords = Passwords::default();
        passwords.add("hunter2", "Password:");
        passwords.add("other", "Password");
        passwords.add("third", "密码");
        let statements = ["hunter2", "other", "third", "\"); exit(\u{202e}\n"].map(fill);
        let writer = CodeWriter { passwords: &passwords, surrounding_source: "" };
        assert_eq!(
            writer.lines(&statements.each_ref()).concat(),
            [
                r#"field.fill(Secret::from_env("E2E_PASSWORD")?).await?;"#,
                r#"field.fill(Secret::from_env("E2E_PASSWORD_2")?).await?;"#,
                r#"field.fill(Secret::from_env("E2E_PASSWORD_3")?).await?;"#,
                r#"field.fill("\"); exit(\u{202e}\n").await?;"#,
            ]
        );
    }
}
