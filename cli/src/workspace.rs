//! The Cargo workspace, and where each of its packages keeps memory and output.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use mendwright::__private::CommandSettings;
use serde::Deserialize;

use crate::error::{Error, Result};

pub struct Workspace {
    pub root: PathBuf,
    pub packages: Vec<Package>,
    target_folder: PathBuf,
}

pub struct Package {
    pub name: String,
    pub manifest: PathBuf,
    /// It depends on Mendwright.
    pub has_library: bool,
    pub run_id: Option<String>,
    pub keep_runs: u32,
    /// The output folder, which packages may share.
    pub output_root: PathBuf,
    pub targets: Vec<Target>,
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
    dependencies: Vec<Dependency>,
}

#[derive(Deserialize)]
struct Dependency {
    name: String,
}

impl Package {
    pub fn folder(&self) -> &Path {
        self.manifest.parent().unwrap_or(&self.manifest)
    }

    /// The path of a test starts with the name of its crate.
    pub fn has_crate(&self, name: &str) -> bool {
        self.targets.iter().any(|target| target.crate_name() == name)
    }
}

#[derive(Deserialize)]
pub struct Target {
    name: String,
    kind: Vec<String>,
    /// The file of its root module.
    pub src_path: PathBuf,
}

impl Target {
    pub fn crate_name(&self) -> String {
        self.name.replace('-', "_")
    }

    /// The option that makes `cargo test` run this target.
    pub fn cargo_option(&self) -> String {
        match self.kind.first().map(String::as_str) {
            Some(kind @ ("test" | "bin" | "example" | "bench")) => {
                format!("--{kind}={}", self.name)
            }
            _ => "--lib".to_owned(),
        }
    }
}

impl Workspace {
    pub fn find(manifest: Option<&Path>) -> Result<Self> {
        Self::find_with_target(manifest, None)
    }

    /// For a build that is given `--target-dir`.
    pub fn find_with_target(manifest: Option<&Path>, target: Option<&Path>) -> Result<Self> {
        let mut command = cargo(&["metadata", "--no-deps", "--format-version=1"], manifest);
        command.envs(target.map(|target| ("CARGO_TARGET_DIR", target)));
        let metadata: Metadata = serde_json::from_str(&output_of(&mut command)?)
            .map_err(|error| failure(&command, error))?;
        let package = |member: Member| {
            let folder = member.manifest_path.parent().unwrap_or(&metadata.workspace_root);
            let CommandSettings { memory_dir, output_dir, run_id, keep_runs, .. } =
                CommandSettings::of(folder).map_err(Error::Settings)?;
            let output_dir =
                output_dir.unwrap_or_else(|| metadata.target_directory.join("mendwright"));
            Ok(Package {
                targets: member.targets,
                manifest: member.manifest_path,
                memory_dir,
                output_dir: output_dir.join(&member.name),
                output_root: output_dir,
                run_id,
                keep_runs,
                name: member.name,
                has_library: member.dependencies.iter().any(|it| it.name == "mendwright"),
            })
        };
        let packages = metadata.packages.into_iter().map(package).collect::<Result<_>>()?;
        Ok(Self {
            root: metadata.workspace_root,
            packages,
            target_folder: metadata.target_directory,
        })
    }

    /// Makes Cargo's target directory before the output folder is made in it. Cargo marks it as a
    /// cache, for backup programs to skip, only if Cargo makes it itself.
    pub fn make_target_folder(&self) -> std::io::Result<()> {
        if self.target_folder.exists() {
            return Ok(());
        }
        std::fs::create_dir_all(&self.target_folder)?;
        let tag = "Signature: 8a477f597d28d172789f06886806bc55\n";
        std::fs::write(self.target_folder.join("CACHEDIR.TAG"), tag)
    }

    /// The package of that name, or else the one that the manifest or the current folder is in.
    pub fn package(&self, name: Option<&str>, manifest: Option<&Path>) -> Result<&Package> {
        let here = manifest.unwrap_or(Path::new(".")).canonicalize()?;
        let is_meant = |package: &&Package| match name {
            Some(name) => package.name == name,
            None => package.folder().canonicalize().is_ok_and(|folder| here.starts_with(folder)),
        };
        let innermost =
            self.packages.iter().filter(is_meant).max_by_key(|it| it.folder().as_os_str().len());
        innermost.ok_or_else(|| {
            let names: Vec<_> = self.packages.iter().map(|package| package.name.as_str()).collect();
            Error::WhichPackage(names.join(", "))
        })
    }

    /// The package whose test has left this file in the output folder.
    pub fn package_of_run(&self, run_file: &Path) -> Option<&Package> {
        self.packages.iter().find(|package| run_file.starts_with(&package.output_dir))
    }

    /// A path as it is shown: from the workspace's root, if it is within it.
    pub fn shown<'a>(&self, path: &'a Path) -> std::path::Display<'a> {
        path.strip_prefix(&self.root).unwrap_or(path).display()
    }
}

/// The folder whose settings hold for a command that needs no workspace.
pub fn settings_folder(manifest: Option<&Path>) -> Result<PathBuf> {
    let here = std::env::current_dir().map_err(Error::at(Path::new(".")))?;
    Ok(manifest.and_then(Path::parent).map_or(here.clone(), |folder| here.join(folder)))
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
