//! Which failures of a request are worth another try, and how soon.

use std::hash::{BuildHasher, RandomState};
use std::time::{Duration, SystemTime};

use reqwest::StatusCode;
use reqwest::header::HeaderMap;
use serde_json::Value;

const RETRIES: u32 = 2;
const FIRST_PAUSE: Duration = Duration::from_millis(500);

pub(super) struct Fault {
    pub message: String,
    /// The whole body of the reply, if there was one.
    pub body: String,
    may_pass: bool,
    asked_pause: Option<Duration>,
}

impl Fault {
    pub fn lasting(message: String) -> Self {
        Self { message, body: String::new(), may_pass: false, asked_pause: None }
    }

    pub fn of_connection(error: reqwest::Error) -> Self {
        let message = format!("it could not be reached: {}", crate::web::root_cause(error));
        Self { message, body: String::new(), may_pass: true, asked_pause: None }
    }

    /// `None` for a reply that reports no error.
    pub fn of_reply(status: StatusCode, headers: &HeaderMap, body: &Value) -> Option<Self> {
        // Gemini may wrap its error in a list, and OpenRouter reports an upstream's with status 200.
        let places = [&body["error"], &body[0]["error"], &body["choices"][0]["error"]];
        let error = places.into_iter().find(|error| !error.is_null());
        if status.is_success() && error.is_none() {
            return None;
        }
        let error = error.unwrap_or(&Value::Null);
        let own_code = error["code"].as_u64().filter(|_| status.is_success());
        let code = own_code.unwrap_or(status.as_u16().into());
        let said = error["message"].as_str().or(error.as_str()).map(|text| format!(": {text}"));
        let header = |name| headers.get(name).and_then(|value| value.to_str().ok()).map(str::trim);
        let is_spent = error["code"] == "insufficient_quota"
            || error["details"].to_string().contains("PerDay");
        let may_pass = header("x-should-retry")
            .map_or(matches!(code, 408 | 409 | 429 | 500..), |word| word == "true");

        let seconds = |text: &str, scale: f64| {
            Duration::try_from_secs_f64(text.parse::<f64>().ok()? * scale).ok()
        };
        let until = |date| {
            Some(
                httpdate::parse_http_date(date)
                    .ok()?
                    .duration_since(SystemTime::now())
                    .unwrap_or_default(),
            )
        };
        let in_details = error["details"]
            .as_array()
            .into_iter()
            .flatten()
            .find_map(|detail| detail["retryDelay"].as_str());
        let asked_pause = header("retry-after-ms")
            .and_then(|text| seconds(text, 0.001))
            .or_else(|| {
                header("retry-after").and_then(|text| seconds(text, 1.0).or_else(|| until(text)))
            })
            .or_else(|| seconds(in_details?.trim_end_matches('s'), 1.0));
        Some(Self {
            message: format!("it answered with an error ({code}){}", said.unwrap_or_default()),
            body: body.to_string(),
            may_pass: may_pass && !is_spent,
            asked_pause,
        })
    }

    /// `None` if there is to be no other try.
    pub fn pause_after(&self, failures: u32) -> Option<Duration> {
        // Tests that failed together should not try again together.
        let jitter = 1.0 - (RandomState::new().hash_one(failures) % 250) as f64 / 1000.0;
        let usual = || (FIRST_PAUSE * 2u32.pow(failures - 1)).mul_f64(jitter);
        (self.may_pass && failures <= RETRIES).then(|| self.asked_pause.unwrap_or_else(usual))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn pause(status: u16, header: (&'static str, &str), body: Value) -> Option<u128> {
        let mut headers = HeaderMap::new();
        headers.insert(header.0, header.1.parse().unwrap());
        let fault = Fault::of_reply(status.try_into().unwrap(), &headers, &body).unwrap();
        fault.pause_after(1).map(|pause| pause.as_millis())
    }

    #[test]
    fn each_way_of_asking_for_a_pause_is_honoured() {
        assert_eq!(pause(429, ("retry-after", "7"), json!({})), Some(7000));
        assert_eq!(pause(529, ("retry-after-ms", "40"), json!({})), Some(40));
        assert_eq!(
            pause(503, ("retry-after", "Sun, 06 Nov 1994 08:49:37 GMT"), json!({})),
            Some(0)
        );
        let gemini = json!([{ "error": { "details": [{}, { "retryDelay": "45.5s" }] } }]);
        assert_eq!(pause(429, ("a", ""), gemini), Some(45_500));
        for nonsense in ["-1", "NaN", "1e99", "soon"] {
            assert!(
                (375..=500).contains(&pause(500, ("retry-after", nonsense), json!({})).unwrap())
            );
        }
    }

    #[test]
    fn what_will_not_pass_is_not_tried_again() {
        assert_eq!(pause(401, ("retry-after", "1"), json!({})), None);
        assert_eq!(pause(500, ("x-should-retry", "false"), json!({})), None);
        assert_eq!(
            pause(429, ("a", ""), json!({ "error": { "code": "insufficient_quota" } })),
            None
        );
        let daily = json!({ "error": { "details": [{ "violations": [{ "quotaId": "RequestsPerDay" }] }] } });
        assert_eq!(pause(429, ("a", ""), daily), None);
    }
}
