//! Finds and reads `mendwright.toml`.

use std::fs;
use std::path::{Path, PathBuf};

use toml::de::{DeTable, DeValue};

use super::values::Value;
use super::{Settings, SettingsError, WebServer, keys};

const FILE_NAME: &str = "mendwright.toml";

/// The nearest settings file from the package up to its workspace root.
pub(super) fn find(package_dir: &Path) -> Option<PathBuf> {
    let levels_to_root = package_dir.ancestors().position(is_workspace_root).unwrap_or(0);
    let folders = package_dir.ancestors().take(levels_to_root + 1);
    folders.map(|folder| folder.join(FILE_NAME)).find(|path| path.exists())
}

fn is_workspace_root(folder: &Path) -> bool {
    fs::read_to_string(folder.join("Cargo.toml")).is_ok_and(|manifest| {
        DeTable::parse(&manifest).is_ok_and(|table| table.get_ref().contains_key("workspace"))
    })
}

pub(super) fn apply(settings: &mut Settings, path: &Path) -> Result<(), SettingsError> {
    let bytes = fs::read(path).map_err(|error| SettingsError {
        place: path.display().to_string(),
        problem: format!("cannot be read: {error}"),
    })?;
    let file = File { path, text: decode(&bytes).replace("\r\n", "\n").replace('\r', "\n") };
    let table = DeTable::parse(&file.text).map_err(|error| {
        let offset = error.span().map_or(0, |span| span.start);
        let (_, line) = file.line_at(offset);
        file.error_at(offset, syntax_problem(line, error.message()))
    })?;
    file.apply_table(settings, table.get_ref(), "")
}

/// Notepad and PowerShell write byte order marks and UTF-16. Bytes of a legacy code page become
/// U+FFFD, which does no harm in a comment and is refused in a value.
fn decode(bytes: &[u8]) -> String {
    let utf16 = |bytes: &[u8], unit: fn([u8; 2]) -> u16| {
        let units: Vec<u16> = bytes.chunks_exact(2).map(|pair| unit([pair[0], pair[1]])).collect();
        String::from_utf16_lossy(&units)
    };
    match bytes {
        [0xFF, 0xFE, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xFE, 0xFF, rest @ ..] => utf16(rest, u16::from_be_bytes),
        [1..=255, 0, ..] => utf16(bytes, u16::from_le_bytes),
        [0, 1..=255, ..] => utf16(bytes, u16::from_be_bytes),
        [0xEF, 0xBB, 0xBF, rest @ ..] | rest => String::from_utf8_lossy(rest).into_owned(),
    }
}

/// Puts the slips that people make by hand in plainer words than the parser's.
fn syntax_problem(line: &str, message: &str) -> String {
    let value = line.split_once('=').map(|(_, value)| value.trim());
    let advice = if line.contains(['“', '”', '‘', '’', '„']) {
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

struct File<'a> {
    path: &'a Path,
    text: String,
}

impl File<'_> {
    fn apply_table(
        &self,
        settings: &mut Settings,
        table: &DeTable<'_>,
        prefix: &str,
    ) -> Result<(), SettingsError> {
        let mut entries: Vec<_> = table.iter().collect();
        entries.sort_by_key(|(name, _)| (name.get_ref() != keys::DEVICE, name.span().start));
        for (name, value) in entries {
            let key = format!("{prefix}{}", name.get_ref());
            let fail = |problem| self.error_at(name.span().start, problem);
            match value.get_ref() {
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
                DeValue::Table(inner) if !keys::all().contains(&key) => {
                    let prefix = format!("{key}.");
                    if inner.is_empty() && !keys::all().iter().any(|key| key.starts_with(&prefix)) {
                        return Err(fail(keys::unknown(&key)));
                    }
                    self.apply_table(settings, inner, &prefix)?;
                }
                other => {
                    let value = plain_value(other)
                        .map_err(|problem| fail(format!("bad value for `{key}`: {problem}")))?;
                    keys::set(settings, &key, &value, self.folder()).map_err(fail)?;
                }
            }
        }
        Ok(())
    }

    fn add_server(
        &self,
        settings: &mut Settings,
        table: &DeTable<'_>,
        offset: usize,
    ) -> Result<(), SettingsError> {
        let web_servers = vec![WebServer::new(self.folder())];
        let mut alone = Settings { web_servers, ..Settings::default() };
        self.apply_table(&mut alone, table, "web_server.")?;
        let checked = alone.web_servers[0].check(&settings.web_servers);
        checked.map_err(|problem| self.error_at(offset, problem.to_owned()))?;
        settings.web_servers.append(&mut alone.web_servers);
        Ok(())
    }

    fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(Path::new(""))
    }

    fn line_at(&self, offset: usize) -> (usize, &str) {
        let before = &self.text.as_bytes()[..offset.min(self.text.len())];
        let index = before.iter().filter(|byte| **byte == b'\n').count();
        (index + 1, self.text.lines().nth(index).unwrap_or_default())
    }

    fn error_at(&self, offset: usize, problem: String) -> SettingsError {
        let (number, _) = self.line_at(offset);
        SettingsError { place: format!("{}:{number}", self.path.display()), problem }
    }
}

fn plain_value(value: &DeValue<'_>) -> Result<Value, &'static str> {
    match value {
        DeValue::Array(items) => {
            let items = items.iter().map(|item| scalar(item.get_ref()));
            Ok(Value::List(items.collect::<Result<_, _>>()?))
        }
        DeValue::Table(table) => {
            let pairs = table
                .iter()
                .map(|(name, value)| Ok((name.get_ref().to_string(), scalar(value.get_ref())?)));
            Ok(Value::Table(pairs.collect::<Result<_, &str>>()?))
        }
        other => scalar(other).map(Value::Text),
    }
}

fn scalar(value: &DeValue<'_>) -> Result<String, &'static str> {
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
