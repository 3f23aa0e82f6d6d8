//! What a whole run does: its processes, its output, its window, and its build.

#[cfg(target_os = "linux")]
mod headful;
#[cfg(target_os = "linux")]
mod keys;
mod layers;
#[cfg(target_os = "linux")]
mod lifetime;
#[cfg(target_os = "linux")]
mod runs;
#[cfg(target_os = "linux")]
mod screenshots;
#[cfg(target_os = "linux")]
mod subject;
#[cfg(target_os = "linux")]
mod web_server;

#[test]
fn misuse_does_not_compile() {
    trybuild::TestCases::new().compile_fail("tests/misuse/*.rs");
}
