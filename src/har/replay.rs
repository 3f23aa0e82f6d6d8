//! Finds the entry of a HAR that answers a request.
//!
//! A request fits an entry if it has the same method, path, parameters and body. The order of
//! parameters and of JSON keys does not matter, and nor do headers. Where the entry has a masked
//! credential, the request must have a credential too.

use std::sync::Mutex;

use percent_encoding::percent_decode_str;
use serde_json::Value;
use url::{Origin, Url, form_urlencoded};

use super::entry::{HarEntry, HarRequest, HarResponse, header};
use super::masking::mask_request;
use crate::redact::Redactor;
use crate::sync::lock;
use crate::{sorting, web};

pub(crate) struct HarReplay {
    entries: Vec<(RequestKey, HarEntry)>,
    /// For each entry, whether it has answered a request.
    used: Mutex<Vec<bool>>,
    ignored_names: Vec<String>,
}

/// The parts of a request that are compared, each as a name and a value.
struct RequestKey {
    url: Url,
    /// The method, the path and the parameters of the query.
    address: Vec<Field>,
    /// `None` if the body is not known.
    body: Option<Vec<Field>>,
}

type Field = (String, Vec<u8>);

impl HarReplay {
    /// `ignored_names` are left out of the comparison: in a query, in a form, and at any depth of
    /// JSON.
    pub fn new(entries: Vec<HarEntry>, ignored_names: Vec<String>) -> Self {
        // A response with the status 304 says that the recording browser had the answer in its
        // cache.
        let has_answer =
            |entry: &HarEntry| !entry.response.as_ref().is_ok_and(|it| it.status == 304);
        let with_key =
            |entry: HarEntry| Some((RequestKey::of(&entry.request, &ignored_names)?, entry));
        let entries = Vec::from_iter(entries.into_iter().filter(has_answer).filter_map(with_key));
        Self { used: Mutex::new(vec![false; entries.len()]), entries, ignored_names }
    }

    /// Returns the recorded response to `request`, with its body, or `Ok(None)` if the request
    /// failed when it was recorded. If several entries fit, they answer in their order, and the
    /// last answers all further requests. The error says why there is no answer.
    pub fn answer(
        &self,
        request: &HarRequest,
        redactor: &Redactor,
    ) -> Result<Option<HarResponse>, String> {
        let key_of = |request: &HarRequest| RequestKey::of(request, &self.ignored_names);
        let (key, masked_key) =
            key_of(request).zip(key_of(&mask_request(request, redactor))).ok_or("it has no URL")?;
        let is_server_known =
            self.entries.iter().any(|(it, _)| it.url.origin() == key.url.origin());
        let mut fitting = Vec::new();
        let mut nearest_difference = None;
        for (index, (recorded, _)) in self.entries.iter().enumerate() {
            // An app that is started on a free port had another port when it was recorded.
            let is_same_server = match is_server_known {
                true => recorded.url.origin() == key.url.origin(),
                false => web::is_local(&recorded.url) && web::is_local(&key.url),
            };
            match is_same_server.then(|| recorded.first_difference(&key, &masked_key)) {
                Some(None) => fitting.push(index),
                Some(Some(name)) if name != METHOD_AND_PATH => nearest_difference = Some(name),
                _ => {}
            }
        }
        let used = &mut *lock(&self.used);
        let Some(&index) = fitting.iter().find(|index| !used[**index]).or(fitting.last()) else {
            return Err(match nearest_difference {
                Some(name) => format!("an entry for its path differs in {name}"),
                None => "no entry has its method and path".to_owned(),
            });
        };
        used[index] = true;
        let (recorded, entry) = &self.entries[index];
        match &entry.response {
            Ok(HarResponse { body: None, .. }) => {
                Err("the body of its response was not recorded".to_owned())
            }
            Ok(response) => Ok(Some(moved_to(response, &recorded.url.origin(), &key.url.origin()))),
            Err(_) => Ok(None),
        }
    }
}

/// Returns the response with its redirect leading to the origin `now` in place of `recorded`.
fn moved_to(response: &HarResponse, recorded: &Origin, now: &Origin) -> HarResponse {
    let [recorded, now] = [recorded, now].map(|origin| origin.ascii_serialization() + "/");
    let mut response = response.clone();
    for (_, target) in response.headers.iter_mut().filter(|(name, _)| name == "location") {
        if let Some(rest) = target.strip_prefix(&recorded) {
            *target = format!("{now}{rest}");
        }
    }
    // This header names the page's origin as it was. A mocked response gets one for the present
    // origin.
    let names_local_origin = |value: &str| Url::parse(value).is_ok_and(|url| web::is_local(&url));
    if names_local_origin(header(&response.headers, "access-control-allow-origin")) {
        response.headers.retain(|(name, _)| {
            !["access-control-allow-origin", "access-control-allow-credentials"].contains(&&**name)
        });
    }
    response
}

const METHOD_AND_PATH: &str = "the method or the path";

/// A body that is not known fits no other body, or a form that sends the wrong fields would pass.
const UNKNOWN_BODY: &str = "a body that cannot be compared, such as an upload of a file; add a \
    route of your own for that request";

impl RequestKey {
    fn of(request: &HarRequest, ignored_names: &[String]) -> Option<Self> {
        let url = Url::parse(&request.url).ok()?;
        let path = percent_decode_str(url.path()).decode_utf8_lossy();
        let mut address =
            vec![(METHOD_AND_PATH.to_owned(), format!("{} {path}", request.method).into())];
        address.extend(parameters(url.query().unwrap_or_default().as_bytes(), ignored_names));
        let body = request.body.as_ref().map(|body| body_fields(request, body, ignored_names));
        Some(Self { url, address, body })
    }

    /// Returns the name of a field in which a request differs from this recorded one. The request
    /// is given as it is, and with its credentials masked.
    fn first_difference(&self, plain: &Self, masked: &Self) -> Option<String> {
        difference(&self.address, &plain.address, &masked.address).or_else(|| {
            let Some((recorded, plain)) = self.body.as_ref().zip(plain.body.as_ref()) else {
                return Some(UNKNOWN_BODY.to_owned());
            };
            difference(recorded, plain, masked.body.as_ref().unwrap_or(plain))
        })
    }
}

fn difference(recorded: &[Field], plain: &[Field], masked: &[Field]) -> Option<String> {
    let differs = |index: &usize| {
        let field = recorded.get(*index);
        field != plain.get(*index) && (field.is_none() || field != masked.get(*index))
    };
    let index = (0..recorded.len().max(plain.len())).find(differs)?;
    let names = recorded.get(index).into_iter().chain(plain.get(index)).map(|(name, _)| name);
    names.min().cloned()
}

/// Returns the parameters of a query or a form, sorted by name.
fn parameters(encoded: &[u8], ignored_names: &[String]) -> Vec<Field> {
    let kept = form_urlencoded::parse(encoded)
        .filter(|(name, _)| !ignored_names.iter().any(|it| it == name));
    let mut fields =
        Vec::from_iter(kept.map(|(name, value)| (format!("`{name}`"), value.as_bytes().to_vec())));
    sorting::sort_by(&mut fields, |first, second| first.0.cmp(&second.0));
    fields
}

fn body_fields(request: &HarRequest, body: &[u8], ignored_names: &[String]) -> Vec<Field> {
    if request.is_form() {
        return parameters(body, ignored_names);
    }
    let mut fields = Vec::new();
    if let Ok(json) = serde_json::from_slice(body) {
        add_json_fields(&json, "", ignored_names, &mut fields);
        sorting::sort(&mut fields);
        return fields;
    }
    // The parts of a multipart form are separated by a text that is chosen anew for each request.
    let body = match header(&request.headers, "content-type").split_once("boundary=") {
        Some((_, boundary)) => String::from_utf8_lossy(body).replace(boundary, "").into(),
        None => body.to_vec(),
    };
    vec![("the body".to_owned(), body)]
}

/// Adds a field for each value within `json`. `path` leads to `json` from the top of the body.
fn add_json_fields(json: &Value, path: &str, ignored_names: &[String], fields: &mut Vec<Field>) {
    let mut children = Vec::new();
    match json {
        Value::Object(object) => {
            let compared = object.iter().filter(|(key, _)| !ignored_names.contains(key));
            children.extend(compared.map(|(key, value)| (format!("{path}/{key}"), value)));
        }
        Value::Array(items) => {
            let numbered = items.iter().enumerate();
            children.extend(numbered.map(|(index, item)| (format!("{path}[{index}]"), item)));
        }
        _ => {}
    }
    if children.is_empty() {
        let text = if json.is_object() { "{}".to_owned() } else { json.to_string() };
        fields.push((format!("`{path}` of the body"), text.into()));
    }
    for (path, child) in children {
        add_json_fields(child, &path, ignored_names, fields);
    }
}

#[cfg(test)]
mod tests {
    use std::time::{Duration, UNIX_EPOCH};

    use super::*;
    use crate::har::without_credentials;

    fn request(url: &str, body: &str) -> HarRequest {
        let headers = match body.starts_with(['{', '[']) {
            true => Vec::new(),
            false => {
                vec![("content-type".to_owned(), "application/x-www-form-urlencoded".to_owned())]
            }
        };
        HarRequest {
            method: "POST".to_owned(),
            url: url.to_owned(),
            headers,
            body: Some(body.into()),
        }
    }

    /// Each entry's status is 200 plus its index.
    fn replay_of(requests: &[HarRequest], ignored: &[&str]) -> HarReplay {
        let entry = |(index, request): (usize, &HarRequest)| {
            let (status, body) = (200 + index as u16, Some(Vec::new()));
            let response =
                Ok(HarResponse { status, status_text: String::new(), headers: Vec::new(), body });
            let entry = HarEntry {
                started: UNIX_EPOCH,
                duration: Duration::ZERO,
                request: request.clone(),
                response,
            };
            without_credentials(&entry, &Redactor::default())
        };
        let ignored = ignored.iter().map(ToString::to_string).collect();
        HarReplay::new(requests.iter().enumerate().map(entry).collect(), ignored)
    }

    fn status(replay: &HarReplay, url: &str, body: &str) -> Result<u16, String> {
        Ok(replay.answer(&request(url, body), &Redactor::default())?.unwrap().status)
    }

    #[test]
    fn a_request_fits_whatever_the_order_of_its_fields_and_its_ignored_ones() {
        let recorded = request("https://a.test/x?b=2&a=1&at=1", r#"{"n":[1,{"at":1}],"m":"é"}"#);
        let replay = replay_of(&[recorded], &["at"]);
        let answer = |url, body| status(&replay, url, body);
        assert_eq!(
            answer("https://a.test/x?a=1&b=2", r#"{"m":"\u00e9","n":[1,{"at":2}]}"#),
            Ok(200)
        );
        for (url, body, why) in [
            ("https://a.test/x?a=1&b=3", "{}", "differs in `b`"),
            ("https://a.test/x?a=1&b=2&c=", "{}", "differs in `c`"),
            ("https://a.test/x?b=2", "{}", "differs in `a`"),
            (
                "https://a.test/x?a=1&b=2",
                r#"{"m":"é","n":["1"]}"#,
                "differs in `/n[0]` of the body",
            ),
            ("https://a.test/x?a=1&b=2", r#"{"m":"é","n":[1]}"#, "differs in `/n[1]` of the body"),
            ("https://a.test/x?a=1&b=2", r#"{"m":"é","n":{"0":1,"1":{}}}"#, "differs in `/n/0`"),
            ("https://a.test/x?a=1&b=2", "", "differs in `/m` of the body"),
            ("https://a.test/y?a=1&b=2", "{}", "no entry has its method and path"),
            ("https://a.test:8/x?a=1&b=2", "{}", "no entry has its method and path"),
        ] {
            assert!(
                answer(url, body).unwrap_err().contains(why),
                "{url} {body}: {:?}",
                answer(url, body)
            );
        }
    }

    #[test]
    fn a_body_that_is_not_known_fits_no_other() {
        let known = request("https://a.test/", "a=1");
        let unknown = HarRequest { body: None, ..known.clone() };
        for (recorded, live) in [(&known, &unknown), (&unknown, &known), (&unknown, &unknown)] {
            let replay = replay_of(std::slice::from_ref(recorded), &[]);
            let cause = replay.answer(live, &Redactor::default()).err().unwrap();
            assert!(cause.contains("cannot be compared"), "{cause}");
        }
    }

    #[test]
    fn equal_requests_are_answered_in_turn_and_on_any_local_port() {
        let recorded = request("http://127.0.0.1:4001/notes", "");
        let replay = replay_of(&[recorded.clone(), recorded], &[]);
        let answers = [(); 3].map(|()| status(&replay, "http://127.0.0.1:5002/notes", "").unwrap());
        assert_eq!(answers, [200, 201, 201]);
    }

    #[test]
    fn a_masked_credential_fits_a_credential_but_not_an_empty_field() {
        let replay =
            replay_of(&[request("https://a.test/?api_key=k1", "user=ada&password=one")], &[]);
        assert_eq!(status(&replay, "https://a.test/?api_key=k2", "user=ada&password=two"), Ok(200));
        assert!(status(&replay, "https://a.test/?api_key=k2", "user=ada&password=").is_err());
        assert!(status(&replay, "https://a.test/?api_key=k2", "user=bob&password=one").is_err());
    }
}
