//! Parses one `mendwright.toml`, and applies its tables to the settings. Errors name the file and
//! the line.

use std::path::Path;

use toml::de::{DeTable, DeValue};

use crate::config::values::Value;
use crate::config::{Settings, SettingsError, WebServer, keys};
use crate::{sorting, text_file};

/// A file with `inherit = false` ignores the settings files in the folders above it. This key
/// exists only in files: it cannot be set by an environment variable or in a test's attribute.
pub(super) const INHERIT: &str = "inherit";

pub(super) fn parse_inherit(value: &DeValue<'_>) -> Result<bool, String> {
    to_setting_value(value)?.boolean()
}

fn has_key(table: &DeTable<'_>, key: &str) -> bool {
    table.keys().any(|name| name.get_ref().split('.').next() == Some(key))
}

pub(super) fn names_an_app(table: &DeTable<'_>) -> bool {
    has_key(table, "base_url") || has_key(table, "web_server")
}

/// Applies a file's top level or one of its projects, on top of the settings that it inherits.
pub(super) fn apply_layer(
    settings: &mut Settings,
    file: &SettingsFile<'_>,
    table: &DeTable<'_>,
) -> Result<(), SettingsError> {
    let inherits_an_app = settings.base_url.is_some()
        || settings.base_url_template.is_some()
        || !settings.web_servers.is_empty();
    if inherits_an_app && names_an_app(table) {
        // The inherited credentials and headers were meant for the inherited app. This table names
        // another app, which must not receive them.
        settings.profile.http_credentials = None;
        settings.profile.extra_http_headers.clear();
    }
    if has_key(table, "web_server") {
        // This table's servers replace the inherited servers. The inherited base URL goes too,
        // since it would send the tests to another app than the one that this table starts.
        settings.web_servers.clear();
        settings.base_url = None;
        settings.base_url_template = None;
    }
    let inherited = settings.ai.clone();
    (settings.ai.first.api_key_env, settings.ai.second.api_key_env) = (None, None);
    file.apply_table(settings, table, "")?;
    settings.ai.inherit_keys(&inherited);
    Ok(())
}

/// Returns the TOML parser's `message`, followed by advice on the likely cause of the error in
/// `line`.
fn syntax_problem(line: &str, message: &str) -> String {
    let value = line.split_once('=').map(|(_, value)| value.trim());
    let advice = if line.contains('\0') {
        // In UTF-16, every ASCII character has a zero byte.
        "the line holds a NUL character, so the file is probably UTF-16 without a byte order mark; \
         save it as UTF-8"
    } else if line.contains(['“', '”', '‘', '’', '„']) {
        "use straight quotes, not typographic ones"
    } else if line.contains(['\u{a0}', '\u{200b}', '\u{202f}', '\u{feff}']) {
        "the line holds a no-break or invisible space; type it again"
    } else if line.starts_with("<<<<<<<") {
        "the file holds an unresolved merge conflict"
    } else if value.is_some_and(|value| value.starts_with('"') && value.contains('\\')) {
        "for a path with backslashes, use single quotes"
    } else if message.contains("duplicate") {
        "keep only one of the two"
    } else if value.is_some_and(|value| !value.starts_with(['"', '\'', '[', '{'])) {
        "text and durations need quotes, as in timeout = \"5s\""
    } else {
        "settings are written as key = \"value\", and comments start with #"
    };
    format!("{message}; {advice}")
}

pub(super) struct SettingsFile<'a> {
    path: &'a Path,
    /// The file's content, with all line endings turned into `\n`.
    text: String,
}

impl<'a> SettingsFile<'a> {
    /// Reads the file. Bytes that are not valid text, as in a file saved in a legacy code page,
    /// become U+FFFD. That does no harm in a comment, and [`scalar_text`] refuses it in a value.
    pub fn read(path: &'a Path) -> Result<Self, SettingsError> {
        let text = text_file::read_lossy(path).map_err(|error| SettingsError {
            place: path.display().to_string(),
            problem: format!("cannot be read: {error}"),
        })?;
        Ok(Self { path, text: text.replace("\r\n", "\n").replace('\r', "\n") })
    }

    pub fn parse(&self) -> Result<DeTable<'_>, SettingsError> {
        DeTable::parse(&self.text).map(|table| table.into_inner()).map_err(|error| {
            let offset = error.span().map_or(0, |span| span.start);
            let (_, line) = self.line_at(offset);
            self.error_at(offset, syntax_problem(line, error.message()))
        })
    }

    /// Applies each entry of a TOML table. `prefix` is the table's dotted name, such as `"retry."`,
    /// and is empty for the file's top level.
    pub fn apply_table(
        &self,
        settings: &mut Settings,
        table: &DeTable<'_>,
        prefix: &str,
    ) -> Result<(), SettingsError> {
        let mut entries: Vec<_> = table.iter().collect();
        // `device` is a preset for several settings. It goes first, so that the others can override
        // it. The other entries are applied in the file's order.
        sorting::sort_by_key(&mut entries, |(name, _)| {
            (name.get_ref() != keys::DEVICE, name.span().start)
        });
        for (name, value) in entries {
            let key = format!("{prefix}{}", name.get_ref());
            let fail = |problem| self.error_at(name.span().start, problem);
            let bad_value = |problem: &str| fail(format!("bad value for `{key}`: {problem}"));
            match value.get_ref() {
                // `find` has acted on `inherit` already. Here its value is only checked.
                flag if key == INHERIT => {
                    parse_inherit(flag).map_err(|problem| bad_value(&problem))?;
                }
                DeValue::Table(server) if key == "web_server" => {
                    self.add_server(settings, server, name.span().start)?;
                }
                DeValue::Array(servers) if key == "web_server" => {
                    for server in servers.iter() {
                        let table = server.get_ref().as_table();
                        let table = table.ok_or_else(|| fail(keys::unknown(&key)))?;
                        self.add_server(settings, table, server.span().start)?;
                    }
                }
                // A group of settings, such as `[settle]`. A table that is the value of a single
                // setting, such as `extra_http_headers`, goes to the last arm.
                DeValue::Table(inner) if !keys::all().contains(&key) => {
                    let prefix = format!("{key}.");
                    if inner.is_empty() && !keys::all().iter().any(|key| key.starts_with(&prefix)) {
                        return Err(fail(keys::unknown(&key)));
                    }
                    self.apply_table(settings, inner, &prefix)?;
                }
                other => {
                    let value = to_setting_value(other).map_err(bad_value)?;
                    keys::set(settings, &key, &value, self.folder()).map_err(fail)?;
                }
            }
        }
        Ok(())
    }

    /// Adds the server that one `[web_server]` table describes. `offset` is the table's position in
    /// the file, for error messages.
    fn add_server(
        &self,
        settings: &mut Settings,
        table: &DeTable<'_>,
        offset: usize,
    ) -> Result<(), SettingsError> {
        // A `web_server.*` key changes every server in the settings, so the table is applied to
        // temporary settings that hold only the new server.
        let web_servers = vec![WebServer::new(self.folder())];
        let mut server_settings = Settings { web_servers, ..Settings::default() };
        self.apply_table(&mut server_settings, table, "web_server.")?;
        let checked = server_settings.web_servers[0].check(&settings.web_servers);
        checked.map_err(|problem| self.error_at(offset, problem.to_owned()))?;
        settings.web_servers.append(&mut server_settings.web_servers);
        Ok(())
    }

    /// Returns the file's folder, from which its relative paths start.
    fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(Path::new(""))
    }

    /// Returns the number (from 1) and the text of the line that contains the byte at `offset`.
    fn line_at(&self, offset: usize) -> (usize, &str) {
        let before = &self.text.as_bytes()[..offset.min(self.text.len())];
        let index = before.iter().filter(|byte| **byte == b'\n').count();
        (index + 1, self.text.lines().nth(index).unwrap_or_default())
    }

    pub fn error_at(&self, offset: usize, problem: String) -> SettingsError {
        let (number, _) = self.line_at(offset);
        SettingsError { place: format!("{}:{number}", self.path.display()), problem }
    }
}

/// Converts a TOML value to the [`Value`] type that all sources of settings share. Fails for a
/// date, for text that was not valid UTF-8, and for a list or a table that is nested in another.
fn to_setting_value(value: &DeValue<'_>) -> Result<Value, &'static str> {
    match value {
        DeValue::Array(items) => {
            let items = items.iter().map(|item| scalar_text(item.get_ref()));
            Ok(Value::List(items.collect::<Result<_, _>>()?))
        }
        DeValue::Table(table) => {
            let pairs = table.iter().map(|(name, value)| {
                Ok((name.get_ref().to_string(), scalar_text(value.get_ref())?))
            });
            Ok(Value::Table(pairs.collect::<Result<_, &str>>()?))
        }
        other => scalar_text(other).map(Value::Text),
    }
}

/// Returns a TOML string, number or boolean as text.
fn scalar_text(value: &DeValue<'_>) -> Result<String, &'static str> {
    match value {
        DeValue::String(text) if text.contains('\u{fffd}') => {
            Err("it is not valid UTF-8; save the file as UTF-8")
        }
        DeValue::String(text) => Ok(text.to_string()),
        DeValue::Integer(number) => Ok(number.to_string()),
        DeValue::Float(number) => Ok(number.to_string()),
        DeValue::Boolean(flag) => Ok(flag.to_string()),
        _ => Err("expected text in quotes, a number, true or false"),
    }
}
