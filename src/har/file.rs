//! Reads and writes the JSON of HAR 1.2. Reading takes only what is needed to replay, so that the
//! files of Playwright and of the browsers' own tools work too.

use std::io::ErrorKind;
use std::path::Path;
use std::time::{Duration, UNIX_EPOCH};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use encoding_rs::{Encoding, UTF_8};
use serde::Deserialize;
use serde_json::{Value, json};
use url::Url;
use url::form_urlencoded::Serializer;

use super::entry::{FORM_CONTENT_TYPE, HarEntry, HarRequest, HarResponse, Headers, header};
use crate::text_file;

const LARGEST_FILE: u64 = 512 << 20;

#[derive(Deserialize)]
struct StoredFile {
    log: StoredLog,
}

#[derive(Deserialize)]
struct StoredLog {
    entries: Vec<StoredEntry>,
}

#[derive(Deserialize)]
struct StoredEntry {
    request: StoredRequest,
    response: StoredResponse,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct StoredRequest {
    method: String,
    url: String,
    #[serde(default)]
    headers: Vec<StoredPair>,
    post_data: Option<StoredBody>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct StoredResponse {
    /// Tools write 0 or -1 for a request that got no response.
    status: i16,
    #[serde(default)]
    status_text: String,
    #[serde(default)]
    headers: Vec<StoredPair>,
    content: Option<StoredBody>,
    #[serde(rename = "_failureText")]
    failure: Option<String>,
}

#[derive(Deserialize)]
struct StoredPair {
    name: String,
    #[serde(default)]
    value: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct StoredBody {
    text: Option<String>,
    encoding: Option<String>,
    size: Option<i64>,
    mime_type: Option<String>,
    /// Playwright may keep a body in a file of this name, beside the HAR.
    #[serde(rename = "_file")]
    file: Option<String>,
    /// The fields of a form, which a tool may write in place of the text.
    #[serde(default)]
    params: Vec<StoredPair>,
}

/// Reads a HAR file. The error names the cause, and the line or the entry that has it.
pub(crate) fn read(path: &Path) -> Result<Vec<HarEntry>, String> {
    if path.extension().is_some_and(|extension| extension == "zip") {
        return Err("it is an archive; unpack it, and name the .har file in it".to_owned());
    }
    let metadata = path.metadata().map_err(|error| match error.kind() {
        ErrorKind::NotFound => "there is no such file; record it with .update(true)".to_owned(),
        _ => error.to_string(),
    })?;
    if metadata.len() > LARGEST_FILE {
        return Err(format!("it is over the limit of {} MiB", LARGEST_FILE >> 20));
    }
    let json = text_file::read(path).map_err(|error| error.to_string())?;
    if json.trim().is_empty() {
        return Err("it is empty; record it with .update(true)".to_owned());
    }
    let stored: StoredFile = serde_json::from_str(&json)
        .map_err(|error| text_file::describe_json_error(&error, "a HAR"))?;
    let folder = path.parent().unwrap_or(Path::new(""));
    let read_numbered = |(index, entry): (usize, StoredEntry)| {
        read_entry(entry, folder).map_err(|problem| format!("in entry {}, {problem}", index + 1))
    };
    stored.log.entries.into_iter().enumerate().map(read_numbered).collect()
}

fn read_entry(
    StoredEntry { request, response }: StoredEntry,
    folder: &Path,
) -> Result<HarEntry, String> {
    let mut url =
        Url::parse(&request.url).map_err(|error| format!("the URL is not valid: {error}"))?;
    url.set_fragment(None);
    let request = HarRequest {
        method: request.method.to_uppercase(),
        url: url.into(),
        headers: read_headers(request.headers, request.post_data.as_ref()),
        body: request.post_data.map_or(Ok(Some(Vec::new())), |body| body.read(folder, UTF_8))?,
    };
    let response = match response.status {
        ..200 => Err(response.failure.unwrap_or_default()),
        1000.. => return Err(format!("{} is not a status", response.status)),
        status => {
            let headers = read_headers(response.headers, response.content.as_ref());
            let charset = charset_of(header(&headers, "content-type"));
            let body = response.content.map_or(Ok(None), |body| body.read(folder, charset))?;
            // With the status 304, a browser's tools write the body that they had in their cache.
            let is_cached = status == 304 && body.as_ref().is_some_and(|body| !body.is_empty());
            let needs_no_body =
                matches!(status, 204 | 205 | 300..=303 | 307 | 308) || request.method == "HEAD";
            Ok(HarResponse {
                status: if is_cached { 200 } else { status.unsigned_abs() },
                status_text: response.status_text,
                headers,
                body: body.or(needs_no_body.then(Vec::new)),
            })
        }
    };
    Ok(HarEntry { started: UNIX_EPOCH, duration: Duration::ZERO, request, response })
}

/// Leaves out HTTP/2's pseudo-headers, and adds the body's content type if the headers lack it.
fn read_headers(stored: Vec<StoredPair>, body: Option<&StoredBody>) -> Headers {
    let mut headers = Headers::new();
    for StoredPair { name, value } in stored.iter().filter(|it| !it.name.starts_with(':')) {
        headers.extend(value.split('\n').map(|line| (name.to_lowercase(), line.to_owned())));
    }
    let mime_type = body.and_then(|body| body.mime_type.clone()).filter(|it| it.contains('/'));
    if header(&headers, "content-type").is_empty() {
        headers.extend(mime_type.map(|mime_type| ("content-type".to_owned(), mime_type)));
    }
    headers
}

/// Returns the character encoding that a content type names, or else UTF-8.
fn charset_of(content_type: &str) -> &'static Encoding {
    let content_type = content_type.to_ascii_lowercase();
    let label = content_type.split(';').find_map(|part| part.trim().strip_prefix("charset="));
    label.and_then(|it| Encoding::for_label(it.trim_matches('"').as_bytes())).unwrap_or(UTF_8)
}

impl StoredBody {
    /// Returns the body's bytes, if the file has them. A HAR holds a text in its decoded form, so
    /// the text is encoded in `charset` again.
    fn read(self, folder: &Path, charset: &'static Encoding) -> Result<Option<Vec<u8>>, String> {
        if let Some(name) = self.file {
            // Only a name is taken, so that a HAR cannot have another file of this machine served.
            let path = folder.join(Path::new(&name).file_name().unwrap_or_default());
            let unreadable =
                |error| format!("the body in {} cannot be read: {error}", path.display());
            return std::fs::read(&path).map(Some).map_err(unreadable);
        }
        let is_form = self.mime_type.is_some_and(|it| it.starts_with(FORM_CONTENT_TYPE));
        match (self.text, self.encoding.as_deref()) {
            (Some(text), Some("base64")) => STANDARD
                .decode(text)
                .map(Some)
                .map_err(|error| format!("a body is not base64: {error}")),
            (Some(text), _) => Ok(Some(charset.encode(&text).0.into_owned())),
            (None, _) if is_form && !self.params.is_empty() => {
                let fields = self.params.iter().map(|field| (&field.name, &field.value));
                let form = Serializer::new(String::new()).extend_pairs(fields).finish();
                Ok(Some(form.into()))
            }
            (None, _) => Ok((self.size == Some(0)).then(Vec::new)),
        }
    }
}

/// Returns the text of a HAR file with these entries.
pub(crate) fn to_json(entries: &[HarEntry]) -> String {
    let log = json!({
        "version": "1.2",
        "creator": { "name": "Mendwright", "version": env!("CARGO_PKG_VERSION") },
        "entries": Value::from_iter(entries.iter().map(write_entry)),
    });
    format!("{:#}\n", json!({ "log": log }))
}

fn write_entry(HarEntry { started, duration, request, response }: &HarEntry) -> Value {
    let milliseconds = duration.as_millis() as u64;
    let query = Url::parse(&request.url).map(|url| url.query_pairs().into_owned().collect());
    let mut stored_request = write_message(&request.headers, request.body.as_deref());
    stored_request["method"] = request.method.as_str().into();
    stored_request["url"] = request.url.as_str().into();
    stored_request["queryString"] = write_pairs(&query.unwrap_or_default());
    if request.body.as_ref().is_none_or(|body| !body.is_empty()) {
        stored_request["postData"] = write_body(&request.headers, request.body.as_deref());
    }
    let none =
        HarResponse { status: 0, status_text: String::new(), headers: Vec::new(), body: None };
    let HarResponse { status, status_text, headers, body } = response.as_ref().unwrap_or(&none);
    let mut stored_response = write_message(headers, body.as_deref());
    stored_response["status"] = (*status).into();
    stored_response["statusText"] = status_text.as_str().into();
    stored_response["redirectURL"] = header(headers, "location").into();
    stored_response["content"] = write_body(headers, body.as_deref());
    if let Err(failure) = response {
        stored_response["_failureText"] = failure.as_str().into();
    }
    json!({
        "startedDateTime": humantime::format_rfc3339_millis(*started).to_string(),
        "time": milliseconds,
        "request": stored_request,
        "response": stored_response,
        "cache": {},
        "timings": { "send": 0, "wait": milliseconds, "receive": 0 },
    })
}

/// Returns the fields that a request and a response both have. -1 stands for an unknown size.
fn write_message(headers: &Headers, body: Option<&[u8]>) -> Value {
    json!({
        "httpVersion": "HTTP/1.1",
        "cookies": [],
        "headers": write_pairs(headers),
        "headersSize": -1,
        "bodySize": size_of_body(body),
    })
}

fn size_of_body(body: Option<&[u8]>) -> i64 {
    body.map_or(-1, |body| body.len() as i64)
}

fn write_pairs(pairs: &Headers) -> Value {
    pairs.iter().map(|(name, value)| json!({ "name": name, "value": value })).collect()
}

fn write_body(headers: &Headers, body: Option<&[u8]>) -> Value {
    let mut stored =
        json!({ "mimeType": header(headers, "content-type"), "size": size_of_body(body) });
    if let Some(bytes) = body {
        match std::str::from_utf8(bytes) {
            Ok(text) => stored["text"] = text.into(),
            Err(_) => {
                stored["text"] = STANDARD.encode(bytes).into();
                stored["encoding"] = "base64".into();
            }
        }
    }
    stored
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_binary_body_is_read_as_it_was_written() {
        let body = Some(vec![0, 0xff, b'a']);
        let (method, url) = ("PUT".to_owned(), "https://a.test/".to_owned());
        let request = HarRequest { method, url, headers: Vec::new(), body: body.clone() };
        let (status_text, headers) = Default::default();
        let response = Ok(HarResponse { status: 200, status_text, headers, body: body.clone() });
        let entry = HarEntry { started: UNIX_EPOCH, duration: Duration::ZERO, request, response };
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, to_json(&[entry])).unwrap();
        let HarEntry { request, response, .. } = read(file.path()).unwrap().remove(0);
        assert_eq!((&request.body, &response.unwrap().body), (&body, &body));
    }
}
