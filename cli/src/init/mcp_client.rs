//! Adds the entry for `cargo mendwright mcp` to the file in which a coding agent's client lists the
//! project's MCP servers. The rest of that file stays exactly as it is.

use std::io::Write;
use std::path::Path;

use mendwright::__private::replace_file;
use serde_json::{Value, json};

use crate::error::{Error, Result};
use crate::terminal::{GOOD, display_path};

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum McpClient {
    Claude,
    Cursor,
    Vscode,
}

/// `root` is the workspace's folder, in which the client starts the server.
pub fn add_entry(client: McpClient, root: &Path, package: &str) -> Result<()> {
    let (file, key) = match client {
        McpClient::Claude => (".mcp.json", "mcpServers"),
        McpClient::Cursor => (".cursor/mcp.json", "mcpServers"),
        McpClient::Vscode => (".vscode/mcp.json", "servers"),
    };
    let path = root.join(file);
    let server = json!({ "type": "stdio", "command": "cargo", "args": ["mendwright", "mcp", "-p", package] });
    let entry = format!("\"mendwright\": {server}");
    let text = match path.exists() {
        true => std::fs::read_to_string(&path).map_err(Error::at(&path))?,
        false => String::new(),
    };
    let mut out = anstream::stdout();
    match with_entry(&text, key, &entry) {
        Ok(None) => writeln!(out, "Kept the server in {}", display_path(&path))?,
        Ok(Some(text)) => {
            replace_file(&path, text.as_bytes(), None).map_err(Error::at(&path))?;
            writeln!(out, "{GOOD}Added{GOOD:#} the MCP server to {}", display_path(&path))?;
        }
        Err(problem) => {
            let entry = format!("\"{key}\": {{ {entry} }}");
            return Err(Error::McpClientFile { path, problem, entry });
        }
    }
    Ok(())
}

fn parse(text: &str) -> serde_json::Result<Value> {
    serde_json::from_str(text.trim_start_matches('\u{feff}'))
}

/// Returns `text` with `entry` at the start of its object `key`, or `None` if that has our server.
fn with_entry(text: &str, key: &str, entry: &str) -> std::result::Result<Option<String>, String> {
    let text = if text.trim_start_matches('\u{feff}').trim().is_empty() { "{\n}\n" } else { text };
    let settings = parse(text).map_err(|error| format!("it is not plain JSON ({error})"))?;
    if settings[key].get("mendwright").is_some() {
        return Ok(None);
    }
    let (member, neighbours) = match settings.get(key) {
        Some(servers) => (format!("\n    {entry}"), servers),
        None => (format!("\n  \"{key}\": {{\n    {entry}\n  }}"), &settings),
    };
    let has_neighbours = neighbours.as_object().is_some_and(|members| !members.is_empty());
    let member = member + if has_neighbours { "," } else { "" };
    let member = if text.contains("\r\n") { member.replace('\n', "\r\n") } else { member };
    // The right brace is the one after which the member ends up where it belongs.
    let inserted = |(at, _)| format!("{}{member}{}", &text[..=at], &text[at + 1..]);
    let is_right = |new: &String| parse(new).is_ok_and(|new| new[key]["mendwright"].is_object());
    let found = text.match_indices('{').map(inserted).find(is_right);
    found.map(Some).ok_or_else(|| format!("it has no object `{key}`"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_entry_is_added_once_and_the_rest_of_the_file_is_kept() {
        let entry = r#""mendwright": {}"#;
        let others = "\u{feff}{\r\n \"a\": {\"servers\": {}}, \"servers\": {\"z\": \"{\"}\r\n}";
        for text in ["", "{}", r#"{"b":1}"#, r#"{"servers":{}}"#, others] {
            let new = with_entry(text, "servers", entry).unwrap().unwrap();
            assert_eq!(parse(&new).unwrap()["servers"]["mendwright"], json!({}), "{new}");
            assert_eq!(with_entry(&new, "servers", entry), Ok(None));
        }
        let new = with_entry(others, "servers", entry).unwrap().unwrap();
        assert_eq!(new.replace("\r\n    \"mendwright\": {},", ""), others);
        for text in ["{ // Mine\n}", "[]", r#"{"servers":[]}"#] {
            assert!(with_entry(text, "servers", entry).is_err(), "{text}");
        }
    }
}
