//! Escapes text from a page before it is printed, so that it cannot control the terminal or give
//! commands to a CI system.

/// Whether a character is a control character, or one that breaks a line or reorders its text.
pub fn controls_display(letter: char) -> bool {
    letter.is_control() || matches!(letter, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Returns `text` with a Rust escape in place of each character that passes `controls_display`, or
/// that a CI system would take for the start of a command. `\n` and `\t` stay.
pub fn escape_commands(text: &str) -> String {
    let is_unsafe = |letter: char| controls_display(letter) && !matches!(letter, '\n' | '\t');
    let mut escaped = String::with_capacity(text.len());
    for line in text.split_inclusive('\n') {
        // GitHub Actions reads a command from `::` at the start of a line, after any white space.
        let indent = line.len() - line.trim_start().len();
        for (at, letter) in line.char_indices() {
            let starts_command = match letter {
                ':' => at == indent && line[at..].starts_with("::"),
                // GitHub Actions, Azure Pipelines and TeamCity read these commands anywhere in a
                // line.
                '#' => ["##[", "##vso[", "##teamcity["].iter().any(|it| line[at..].starts_with(it)),
                _ => false,
            };
            match starts_command || is_unsafe(letter) {
                true => escaped.extend(letter.escape_unicode()),
                false => escaped.push(letter),
            }
        }
    }
    escaped
}
