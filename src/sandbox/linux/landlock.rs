//! Holds a probe to its files, and on newer kernels its signals to its own processes.

use std::path::{Path, PathBuf};

use anyhow::Result;
use landlock::{
    ABI, Access, AccessFs, CompatLevel, Compatible, LandlockStatus, Ruleset, RulesetAttr,
    RulesetCreated, RulesetCreatedAttr, RulesetError, RulesetStatus, Scope, path_beneath_rules,
};

use super::super::runner::Surroundings;
use super::filter::Signals;
use super::{Unavailable, WRITABLE_DEVICES};

/// The newest Landlock whose rights are used. Version 1 is enough: the filter covers truncation on
/// every kernel, and the supervisor covers signals where Landlock does not.
const NEWEST_ABI: ABI = ABI::V6;

pub struct FileRules {
    ruleset: RulesetCreated,
    pub writable: Vec<PathBuf>,
}

impl FileRules {
    pub fn new(Surroundings { programs, folders, .. }: &Surroundings) -> Result<FileRules> {
        let read = AccessFs::from_read(NEWEST_ABI);
        let write = AccessFs::from_all(NEWEST_ABI) & !(AccessFs::MakeChar | AccessFs::MakeBlock);
        let ruleset = Ruleset::default()
            .set_compatibility(CompatLevel::HardRequirement)
            .handle_access(AccessFs::from_all(ABI::V1))
            .map_err(|_| no_landlock())?
            .set_compatibility(CompatLevel::BestEffort)
            .handle_access(AccessFs::from_all(NEWEST_ABI))?
            .scope(Scope::from_all(NEWEST_ABI))?
            .create()
            .map_err(refused)?
            .add_rules(path_beneath_rules(programs.readable.iter().chain([&folders.root]), read))?
            .add_rules(path_beneath_rules(WRITABLE_DEVICES, read | AccessFs::WriteFile))?
            .add_rules(path_beneath_rules(folders.writable(), write))?;
        Ok(FileRules { ruleset, writable: folders.writable().map(Path::to_owned).to_vec() })
    }

    /// On this thread. Tells who is to keep its signals inside.
    pub fn enforce(self) -> Result<Signals> {
        let status = self.ruleset.restrict_self().map_err(refused)?;
        match status.landlock {
            LandlockStatus::Available { effective_abi, .. }
                if status.ruleset != RulesetStatus::NotEnforced =>
            {
                let has_scopes = effective_abi >= ABI::V6;
                Ok(if has_scopes { Signals::HeldByKernel } else { Signals::Supervised })
            }
            _ => Err(no_landlock().into()),
        }
    }
}

fn no_landlock() -> Unavailable {
    Unavailable("Landlock is not available (it needs Linux 5.13, and may be switched off)".into())
}

fn refused(error: RulesetError) -> Unavailable {
    Unavailable(format!("Landlock failed ({error})"))
}
