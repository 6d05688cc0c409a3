//! `--write-baseline`, for `check` and `audit`.

use std::fs::Permissions;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::{Context, Result};

use super::Exit;
use super::check::conclude;
use super::input::TERMINAL;
use crate::audit;
use crate::base::files::{self, Files};
use crate::base::settings::Settings;
use crate::pipeline::{Analysis, Observer};
use crate::report::{self, Detail, Format, counted, visible_path};
use crate::suppress::Baseline;

pub fn write(
    path: &Path,
    mut settings: Settings,
    analyse: fn(&Settings, Observer) -> Result<Analysis>,
    format: Format,
) -> Result<Exit> {
    let failure = || format!("cannot write the baseline {}", path.display());
    Baseline::ensure_replaceable(path, &*settings.files).with_context(failure)?;
    settings.baseline = None;
    let (_, report) = audit::with_history(analyse(&settings, TERMINAL)?, &settings);
    // A run that missed some files would drop what the baseline records for them.
    if conclude(&report) == Exit::Failure {
        return Ok(Exit::Failure);
    }
    let (json, count) =
        Baseline::record(path, &report.findings, &settings).with_context(failure)?;
    replace_file(path, &json, &*settings.files).with_context(failure)?;
    match format {
        Format::Json | Format::Sarif => report.print(format, Detail::Brief)?,
        Format::Pretty | Format::Short | Format::Github => {
            let (findings, path) = (counted(count, "finding"), visible_path(path));
            report::print(&format!("Recorded {findings} in {path}.\n"))?;
        }
    }
    Ok(Exit::Clean)
}

/// Atomically, and through a symlink rather than over it.
fn replace_file(path: &Path, text: &str, files: &dyn Files) -> Result<()> {
    let target = path.canonicalize().or_else(|_| files.locate(path))?;
    let mut draft = tempfile::Builder::new()
        .permissions(Permissions::from_mode(0o666))
        .tempfile_in(target.parent().unwrap_or(&target))
        .map_err(files::plain)?;
    if let Ok(existing) = target.metadata() {
        draft.as_file().set_permissions(existing.permissions())?;
    }
    draft.write_all(text.as_bytes()).map_err(files::plain)?;
    draft.persist(&target).map_err(|failure| files::plain(failure.error))?;
    Ok(())
}
