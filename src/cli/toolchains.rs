//! The folders with targets' programs, from flags and variables. No configuration file names one.

use std::env;
use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::base::settings::ToolchainFlags;
use crate::targets::Target;
use crate::{report, sandbox};

/// A flag wins over the variable of its target.
pub fn named(flags: &ToolchainFlags) -> Result<Vec<(Target, PathBuf)>> {
    let of_target = |target: Target| {
        let variable = target.toolchain_variable();
        let (origin, given) = match flags.toolchain.iter().rfind(|it| it.0 == target) {
            Some((_, folder)) => (format!("--toolchain {target}"), folder.clone()),
            None => (variable.clone(), env::var_os(variable).filter(|it| !it.is_empty())?.into()),
        };
        let folder = sandbox::folder_of_programs(&given);
        let folder = folder.with_context(|| format!("{origin}={}", report::visible_path(&given)));
        Some(folder.map(|folder| (target, folder)))
    };
    Target::ALL.into_iter().filter_map(of_target).collect()
}
