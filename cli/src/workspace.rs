//! The Cargo workspace, and where each of its packages keeps memory and output.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use mendwright::__private::folders_of;
use serde::Deserialize;

use crate::error::{Error, Result};

pub struct Workspace {
    pub root: PathBuf,
    pub packages: Vec<Package>,
}

pub struct Package {
    pub manifest: PathBuf,
    /// The names of its crates, with which the paths of its tests start.
    pub crates: Vec<String>,
    pub memory_dir: PathBuf,
    /// Holds a folder for each test.
    pub output_dir: PathBuf,
}

#[derive(Deserialize)]
struct Metadata {
    workspace_root: PathBuf,
    target_directory: PathBuf,
    packages: Vec<Member>,
}

#[derive(Deserialize)]
struct Member {
    name: String,
    manifest_path: PathBuf,
    targets: Vec<Target>,
}

#[derive(Deserialize)]
pub struct Target {
    name: String,
}

impl Target {
    pub fn crate_name(&self) -> String {
        self.name.replace('-', "_")
    }
}

impl Workspace {
    pub fn find(manifest: Option<&Path>) -> Result<Self> {
        let mut command = cargo(&["metadata", "--no-deps", "--format-version=1"], manifest);
        let metadata: Metadata = serde_json::from_str(&output_of(&mut command)?)
            .map_err(|error| failure(&command, error))?;
        let package = |member: Member| {
            let folder = member.manifest_path.parent().unwrap_or(&metadata.workspace_root);
            let (memory_dir, output_dir) = folders_of(folder).map_err(Error::Settings)?;
            let output_dir =
                output_dir.unwrap_or_else(|| metadata.target_directory.join("mendwright"));
            Ok(Package {
                crates: member.targets.iter().map(Target::crate_name).collect(),
                manifest: member.manifest_path,
                memory_dir,
                output_dir: output_dir.join(member.name),
            })
        };
        let packages = metadata.packages.into_iter().map(package).collect::<Result<_>>()?;
        Ok(Self { root: metadata.workspace_root, packages })
    }

    /// A path as it is shown: from the workspace's root, if it is within it.
    pub fn shown<'a>(&self, path: &'a Path) -> std::path::Display<'a> {
        path.strip_prefix(&self.root).unwrap_or(path).display()
    }
}

pub fn cargo(arguments: &[&str], manifest: Option<&Path>) -> Command {
    let mut command = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()));
    command.args(arguments);
    if let Some(manifest) = manifest {
        command.arg("--manifest-path").arg(manifest);
    }
    command
}

/// What a program prints. Its complaints go straight to the user.
pub fn output_of(command: &mut Command) -> Result<String> {
    let output =
        command.stderr(Stdio::inherit()).output().map_err(|error| failure(command, error))?;
    match output.status.success() {
        true => Ok(String::from_utf8_lossy(&output.stdout).into_owned()),
        false => Err(failure(command, output.status)),
    }
}

fn failure(command: &Command, problem: impl ToString) -> Error {
    let program = Path::new(command.get_program()).file_name().unwrap_or_default();
    let verb = command.get_args().next().unwrap_or_default();
    Error::Program {
        command: format!("{} {}", program.display(), verb.display()),
        problem: problem.to_string(),
    }
}
