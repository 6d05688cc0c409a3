//! The flag that names a folder with a target's programs.

use std::path::PathBuf;

use clap::ValueEnum;

use crate::base::spelling;
use crate::targets::Target;

#[derive(Clone, Debug, Default, clap::Args)]
pub struct ToolchainFlags {
    /// Run a target's proofs with the programs in this folder, or in its bin; may be repeated
    #[arg(long, value_name = "TARGET=DIR", value_parser = parse)]
    pub toolchain: Vec<(Target, PathBuf)>,
}

fn parse(text: &str) -> Result<(Target, PathBuf), String> {
    let (name, folder) = (text.split_once('=').filter(|(_, folder)| !folder.is_empty()))
        .ok_or("write a target and a folder, as in `macos=/opt/apple`")?;
    let unknown = |_| spelling::unknown("target", name, Target::ALL.into_iter().map(Target::name));
    Ok((Target::from_str(name, true).map_err(unknown)?, folder.into()))
}
