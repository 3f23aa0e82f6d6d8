//! The `#[resilient_test]` attribute. Use it through the `mendwright` crate.

mod arguments;
mod expand;
mod function;
mod snapshots;

use proc_macro::TokenStream;

/// Makes an `async fn` a browser test, with cookies and storage of its own.
///
/// Its arguments are fixtures: a `Page`, its `Context`, the `Browser`, an `ApiRequestContext`, or
/// any `Fixture` of yours. The function returns `()` or a `Result<(), E>` with `E: Debug`. Within
/// it, a step that is not awaited, or whose result is not used, does not compile.
///
/// | Argument | Example |
/// |---|---|
/// | `base_url` | `"http://localhost:3000"`, or any expression that gives text |
/// | `viewport` | `"390x844"` or `(390, 844)` |
/// | `timeout`, `navigation_timeout`, `test_timeout` | `"10s"`, `"500ms"` |
/// | `heal` | `"on"`, `"strict"`, `"off"`, `true` or `false` |
/// | `retries` | `2`; a pass on a later try is reported as flaky |
/// | `serial` | `"database"` or `["database", "mail"]`; the tests of a group run one at a time, in any order |
/// | `trace` | `"always"`, `"on-trouble"` or `"never"` |
/// | `video` | `"always"`, `"on-trouble"` or `"off"` |
/// | `engine` | `"firefox"` or `"chromium"` |
/// | `isolation` | `"process"`, for a browser of its own |
/// | `browser_args`, `sandbox` | `["--use-fake-device-for-media-stream"]`, `false` |
/// | `device`, `locale`, `timezone_id`, `user_agent` | `"Pixel 7"`, `"de-DE"`, `"Asia/Tokyo"` |
/// | `color_scheme`, `reduced_motion` | `"dark"`, `true` |
/// | `geolocation`, `permissions` | `(48.86, 2.35)`, `["geolocation"]` |
/// | `allowed_hosts` | `["*.example.test"]`, or `[]` for only the app's own |
/// | `proxy`, `proxy_bypass` | `"http://proxy.test:3128"`, `["localhost"]` |
/// | `storage_state`, `http_credentials` | `"tests/ada.json"`, `"ada:pw"` |
/// | `test_id_attribute` | `"data-cy"` or `["data-cy", "data-testid"]` |
/// | `is_mobile`, `has_touch`, `offline`, `ignore_https_errors`, `java_script_enabled` | `true` or `false` |
/// | `device_scale_factor` | `2` |
///
/// These take the place of `mendwright.toml` and the environment, but cannot loosen
/// `MENDWRIGHT_HEAL`.
///
/// It works with `#[ignore]` and `#[should_panic]`; under the latter, a returned error counts as a
/// panic. Put it above `#[rstest]`, and rstest supplies every argument but the page and
/// those marked `#[fixture]`.
#[proc_macro_attribute]
pub fn resilient_test(arguments: TokenStream, item: TokenStream) -> TokenStream {
    let item = proc_macro2::TokenStream::from(item);
    let expansion = arguments::parse(arguments.into()).and_then(|arguments| {
        Ok(expand::test(&arguments, function::TestFunction::parse(item.clone())?))
    });
    // On an error the function is still emitted, so that an editor can offer completions within it.
    let keep_function = |error: syn::Error| {
        let error = error.into_compile_error();
        let item = function::without_test_attributes(item);
        quote::quote!(#error #[allow(dead_code)] #item)
    };
    expansion.unwrap_or_else(keep_function).into()
}
