//! Gets a test its settings and its page.

use std::env;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use super::{Test, flag};
use crate::browser::{self, BrowserError, Context};
use crate::config::{self, Settings, SettingsError};
use crate::driver::Tab;
use crate::error::{Error, ErrorKind, Result};
use crate::ladder::{Folders, Scene};
use crate::{naming, terminal};

const OPEN_TIME: Duration = Duration::from_secs(60);

/// The page is closed when the context is dropped.
pub(super) async fn open(test: &Test) -> Result<(Context, Arc<Scene>)> {
    // An archived test runs far from where it was built, and its runner says where that is.
    let package_dir =
        env::var_os("CARGO_MANIFEST_DIR").map_or(test.package_dir.into(), PathBuf::from);
    let settings = settings_for(test, &package_dir)
        .map_err(|error| Error::new(ErrorKind::Settings, error.to_string()))?;
    let settings = Arc::new(settings);
    let browser_failure = |error: BrowserError| Error::new(ErrorKind::Browser, error.to_string());

    let browser = browser::shared(&settings).await.map_err(browser_failure)?;
    let opening = async {
        let context = Context::open(browser).await?;
        let tab = Tab::open(
            &context.browser_session(),
            context.id(),
            context.user_agent(),
            Arc::clone(&settings),
        )
        .await?;
        Ok((context, tab))
    };
    let opened = tokio::time::timeout(OPEN_TIME, opening).await;
    let (context, tab) =
        opened.unwrap_or(Err(BrowserError::NoAnswer(OPEN_TIME))).map_err(browser_failure)?;

    let name = name_of(test);
    let output_dir =
        settings.output_dir.clone().unwrap_or_else(|| target_dir(&package_dir).join("mendwright"));
    let package = env::var("CARGO_PKG_NAME").unwrap_or_default();
    let evidence = output_dir.join(package).join(naming::file_stem(&name));
    let scene = Scene::new(
        name,
        tab,
        settings,
        Folders { package: package_dir, output: output_dir, evidence },
    );
    if let Some(problem) = &scene.memory().problem {
        terminal::notice(&format!(
            "{problem}. Until then it is left as it is, and its test does not heal."
        ));
    }
    Ok((context, Arc::new(scene)))
}

fn settings_for(test: &Test, package_dir: &Path) -> Result<Settings, SettingsError> {
    static OF_PROCESS: OnceLock<Result<Settings, SettingsError>> = OnceLock::new();
    let of_process = OF_PROCESS.get_or_init(|| {
        let (mut settings, warnings) = config::load(package_dir, config::variables())?;
        warnings.iter().for_each(|warning| terminal::notice(warning));
        settings.headful |= flag::is_given();
        Ok(settings)
    });
    let mut settings = of_process.clone()?;
    for (key, text) in &test.arguments {
        config::apply_argument(&mut settings, key, text)?;
    }
    Ok(settings)
}

/// The harness names a test's thread after it, which tells apart the cases of one rstest function.
fn name_of(test: &Test) -> String {
    let binary = test.path.split("::").next().unwrap_or_default();
    match std::thread::current().name().filter(|name| *name != "main") {
        Some(name) => format!("{binary}::{name}"),
        None => test.path.to_owned(),
    }
}

/// Cargo tells a test nothing of its target directory, but leaves a file in it.
fn target_dir(package_dir: &Path) -> PathBuf {
    let program = env::current_exe().unwrap_or_default();
    let marked_by = |file| program.ancestors().find(|folder| folder.join(file).is_file());
    let found = marked_by(".rustc_info.json").or_else(|| marked_by("CACHEDIR.TAG"));
    found.map_or_else(|| package_dir.join("target"), Path::to_owned)
}
