//! Decides whether a failed request to a model's API is worth sending again, and how long to pause
//! first.

use std::time::{Duration, SystemTime};

use reqwest::StatusCode;
use reqwest::header::HeaderMap;
use serde_json::Value;

const RETRIES: u32 = 2;
const FIRST_PAUSE: Duration = Duration::from_millis(500);

/// Why a request failed, and whether to send it again.
pub(super) struct RequestFailure {
    pub message: String,
    /// The whole body of the reply, if there was one.
    pub body: String,
    /// Whether the same request may succeed later.
    is_transient: bool,
    /// How long the server has asked clients to wait, if it has.
    requested_pause: Option<Duration>,
}

impl RequestFailure {
    /// Returns a failure that is never retried.
    pub fn permanent(message: String) -> Self {
        Self { message, body: String::new(), is_transient: false, requested_pause: None }
    }

    pub fn of_connection(error: reqwest::Error) -> Self {
        let message = format!("it could not be reached: {}", crate::web::root_cause(error));
        Self { message, body: String::new(), is_transient: true, requested_pause: None }
    }

    /// Returns the failure that a server's reply reports, or `None` if the reply is a success.
    pub fn of_reply(status: StatusCode, headers: &HeaderMap, body: &Value) -> Option<Self> {
        // Gemini may wrap its error in a list. OpenRouter reports the error of the provider behind
        // it with status 200, and may put it in `choices`.
        let places = [&body["error"], &body[0]["error"], &body["choices"][0]["error"]];
        let error = places.into_iter().find(|error| !error.is_null());
        if status.is_success() && error.is_none() {
            return None;
        }
        let error = error.unwrap_or(&Value::Null);
        let code_in_body = error["code"].as_u64().filter(|_| status.is_success());
        let code = code_in_body.unwrap_or(status.as_u16().into());
        let server_message =
            error["message"].as_str().or(error.as_str()).map(|text| format!(": {text}"));
        let header = |name| headers.get(name).and_then(|value| value.to_str().ok()).map(str::trim);
        let is_quota_used_up = error["code"] == "insufficient_quota"
            || error["details"].to_string().contains("PerDay");
        let is_transient = header("x-should-retry")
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
        let requested_pause = header("retry-after-ms")
            .and_then(|text| seconds(text, 0.001))
            .or_else(|| {
                header("retry-after").and_then(|text| seconds(text, 1.0).or_else(|| until(text)))
            })
            .or_else(|| seconds(in_details?.trim_end_matches('s'), 1.0));
        Some(Self {
            message: format!(
                "it answered with an error ({code}){}",
                server_message.unwrap_or_default()
            ),
            body: body.to_string(),
            is_transient: is_transient && !is_quota_used_up,
            requested_pause,
        })
    }

    /// Returns the pause before the next attempt, after `failures` failed attempts. Returns `None`
    /// if the request should not be sent again.
    pub fn pause_after(&self, failures: u32) -> Option<Duration> {
        // Unless the server has asked for a certain pause, the pause is shortened by up to a
        // quarter at random, so that tests which failed together do not all retry at the same
        // moment.
        let jitter = 1.0 - f64::from(fastrand::u8(..250)) / 1000.0;
        let backoff = || (FIRST_PAUSE * 2u32.pow(failures - 1)).mul_f64(jitter);
        (self.is_transient && failures <= RETRIES)
            .then(|| self.requested_pause.unwrap_or_else(backoff))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn pause(status: u16, header: (&'static str, &str), body: Value) -> Option<u128> {
        let mut headers = HeaderMap::new();
        headers.insert(header.0, header.1.parse().unwrap());
        let failure =
            RequestFailure::of_reply(status.try_into().unwrap(), &headers, &body).unwrap();
        failure.pause_after(1).map(|pause| pause.as_millis())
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
    fn a_permanent_failure_is_not_retried() {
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
