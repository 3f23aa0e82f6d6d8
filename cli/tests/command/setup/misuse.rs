//! Checks the compile errors for wrong uses of the library, which are the files in `tests/misuse`.
//! The test is in this suite because its scratch projects have built the library already.

use crate::support::project::Project;

#[test]
fn misuse_does_not_compile() {
    let project = Project::new("misused", "");
    let mut errors = String::new();
    for path in project.files(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/misuse")) {
        let name = path.file_stem().unwrap().to_str().unwrap();
        project.write(&format!("tests/{name}.rs"), &std::fs::read_to_string(&path).unwrap());
        let printed =
            project.cargo(&format!("test --no-run --message-format short --test {name}"), 101);
        let lines =
            printed.lines().filter(|line| line.starts_with("tests/") && line.contains(": error"));
        errors.extend(lines.map(|line| format!("{line}\n")));
    }
    let expected = std::fs::read_to_string(concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/tests/command/setup/snapshots/misuse.txt"
    ));
    assert_eq!(errors, expected.unwrap_or_default(), "they are now:\n{errors}");
}
