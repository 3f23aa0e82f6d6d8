//! Asks Cargo about the user's workspace, and reads from each package's settings where its tests
//! keep their files. Also has the helpers that run Cargo.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use cargo_metadata::{Dependency, Metadata, Target, TargetKind};
use mendwright::__private::CommandSettings;

use crate::error::{Error, Result};

pub struct Workspace {
    pub root: PathBuf,
    pub packages: Vec<Package>,
    /// The `[workspace.metadata]` table, where other tools keep their settings.
    pub metadata: serde_json::Value,
    target_folder: PathBuf,
}

/// A member of the workspace, with the Mendwright settings that apply to it.
pub struct Package {
    pub name: String,
    pub manifest: PathBuf,
    pub depends_on_mendwright: bool,
    pub dependencies: Vec<Dependency>,
    /// Each feature of the package, with the features and dependencies that it turns on.
    pub features: BTreeMap<String, Vec<String>>,
    /// The `[package.metadata]` table, where other tools keep their settings.
    pub metadata: serde_json::Value,
    /// The names of the `[projects.NAME]` tables.
    pub projects: Vec<String>,
    /// The id to give to test runs, if the settings name one.
    pub run_id: Option<String>,
    /// How many runs the output folder keeps.
    pub keep_runs: u32,
    /// The output folder, where tests leave their records. Several packages may share one.
    pub output_root: PathBuf,
    pub targets: Vec<Target>,
    /// The folder of the memory files, which describe the elements that each test's locators found.
    pub memory_dir: PathBuf,
    /// This package's subfolder of `output_root`. It has a folder for each test's last run.
    pub output_dir: PathBuf,
}

impl Package {
    pub fn folder(&self) -> &Path {
        self.manifest.parent().unwrap_or(&self.manifest)
    }

    /// Returns whether the package has a crate of this name. A test's path starts with the name of
    /// its crate.
    pub fn has_crate(&self, name: &str) -> bool {
        self.targets_of_crate(name).next().is_some()
    }

    /// Returns the targets whose crate has this name. A library and a binary may share a name.
    pub fn targets_of_crate(&self, name: &str) -> impl Iterator<Item = &Target> {
        self.targets.iter().filter(move |target| crate_name_of(target) == name)
    }
}

/// Returns a target's name as Rust paths spell it.
pub fn crate_name_of(target: &Target) -> String {
    target.name.replace('-', "_")
}

/// Returns the option that makes `cargo test` run this target.
pub fn option_to_select(target: &Target) -> String {
    let kind = match target.kind.first() {
        Some(TargetKind::Test) => "test",
        Some(TargetKind::Bin) => "bin",
        Some(TargetKind::Example) => "example",
        Some(TargetKind::Bench) => "bench",
        _ => return "--lib".to_owned(),
    };
    format!("--{kind}={}", target.name)
}

impl Workspace {
    /// Finds the workspace of the given `Cargo.toml`, or else that of the current folder.
    pub fn find(manifest: Option<&Path>) -> Result<Self> {
        Self::find_with_target(manifest, None)
    }

    /// Does the same as `find`, for a build that is given `--target-dir`.
    pub fn find_with_target(manifest: Option<&Path>, target: Option<&Path>) -> Result<Self> {
        // `MetadataCommand::exec` is not used, so that Cargo's warnings and errors reach the user
        // and a failure reads like that of any other Cargo command.
        let mut command = cargo(&["metadata", "--no-deps", "--format-version=1"], manifest);
        if let Some(target) = target {
            command.env("CARGO_TARGET_DIR", target);
        }
        let json = output_of(&mut command)?;
        let metadata = parse_metadata(&json).map_err(|error| failure(&command, error))?;
        let root = metadata.workspace_root.into_std_path_buf();
        let target_folder = metadata.target_directory.into_std_path_buf();

        let mut packages = Vec::new();
        for member in metadata.packages {
            let name = member.name.to_string();
            let manifest = member.manifest_path.into_std_path_buf();
            let CommandSettings { projects, memory_dir, output_dir, run_id, keep_runs, .. } =
                CommandSettings::of(manifest.parent().unwrap_or(&root)).map_err(Error::Settings)?;
            let output_root = output_dir.unwrap_or_else(|| target_folder.join("mendwright"));
            packages.push(Package {
                targets: member.targets,
                manifest,
                memory_dir,
                output_dir: output_root.join(&name),
                output_root,
                projects,
                run_id,
                keep_runs,
                name,
                depends_on_mendwright: member
                    .dependencies
                    .iter()
                    .any(|dependency| dependency.name == "mendwright"),
                dependencies: member.dependencies,
                features: member.features,
                metadata: member.metadata,
            });
        }
        Ok(Self { root, packages, metadata: metadata.workspace_metadata, target_folder })
    }

    /// Creates Cargo's target directory, before the output folder is created in it. Cargo only adds
    /// `CACHEDIR.TAG`, which tells backup programs to skip the directory, if it creates the
    /// directory itself, so the tag is written here.
    pub fn make_target_folder(&self) -> std::io::Result<()> {
        if self.target_folder.exists() {
            return Ok(());
        }
        std::fs::create_dir_all(&self.target_folder)?;
        let tag = "Signature: 8a477f597d28d172789f06886806bc55\n";
        std::fs::write(self.target_folder.join("CACHEDIR.TAG"), tag)
    }

    /// Returns the package with this name. Without a name, returns the innermost package that
    /// contains the manifest or, if there is none, the current folder.
    pub fn package(&self, name: Option<&str>, manifest: Option<&Path>) -> Result<&Package> {
        let here = manifest.unwrap_or(Path::new(".")).canonicalize()?;
        let is_meant = |package: &&Package| match name {
            Some(name) => package.name == name,
            None => package.folder().canonicalize().is_ok_and(|folder| here.starts_with(folder)),
        };
        let innermost = self
            .packages
            .iter()
            .filter(is_meant)
            .max_by_key(|package| package.folder().as_os_str().len());
        innermost.ok_or_else(|| {
            let names: Vec<_> = self.packages.iter().map(|package| package.name.as_str()).collect();
            Error::WhichPackage(names.join(", "))
        })
    }

    /// Returns the package whose test has left this `run.json` in the output folder.
    pub fn package_of_run(&self, run_file: &Path) -> Option<&Package> {
        self.packages.iter().find(|package| run_file.starts_with(&package.output_dir))
    }

    /// Displays a path relative to the workspace's root if it is within the workspace, or else in
    /// full.
    pub fn display_path<'a>(&self, path: &'a Path) -> std::path::Display<'a> {
        path.strip_prefix(&self.root).unwrap_or(path).display()
    }
}

/// Parses the output of `cargo metadata`.
fn parse_metadata(json: &str) -> serde_json::Result<Metadata> {
    let mut metadata: serde_json::Value = serde_json::from_str(json)?;
    // Cargo allows `rust-version = "1"`, which `cargo_metadata` rejects. The field is not needed.
    let packages = metadata.get_mut("packages").and_then(serde_json::Value::as_array_mut);
    for package in packages.into_iter().flatten().filter_map(serde_json::Value::as_object_mut) {
        package.remove("rust_version");
    }
    serde_json::from_value(metadata)
}

/// Returns the folder whose settings apply to a command that needs no workspace: the folder of the
/// manifest if one is given, or else the current folder.
pub fn settings_folder(manifest: Option<&Path>) -> Result<PathBuf> {
    let here = std::env::current_dir().map_err(Error::at(Path::new(".")))?;
    Ok(manifest.and_then(Path::parent).map_or(here.clone(), |folder| here.join(folder)))
}

/// Builds a Cargo command. It uses the Cargo that started this program, if one did.
pub fn cargo(arguments: &[&str], manifest: Option<&Path>) -> Command {
    let mut command = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()));
    command.args(arguments);
    if let Some(manifest) = manifest {
        command.arg("--manifest-path").arg(manifest);
    }
    command
}

/// Runs a program and returns its standard output. Its standard error goes straight to the user.
/// Fails if the program does not exit successfully.
pub fn output_of(command: &mut Command) -> Result<String> {
    let output =
        command.stderr(Stdio::inherit()).output().map_err(|error| failure(command, error))?;
    match output.status.success() {
        true => Ok(String::from_utf8_lossy(&output.stdout).into_owned()),
        false => Err(failure(command, output.status)),
    }
}

/// Builds the error for a failed command, which is named by its program and its first argument.
fn failure(command: &Command, problem: impl ToString) -> Error {
    let program = Path::new(command.get_program()).file_name().unwrap_or_default();
    let verb = command.get_args().next().unwrap_or_default();
    Error::Program {
        command: format!("{} {}", program.display(), verb.display()),
        problem: problem.to_string(),
    }
}
