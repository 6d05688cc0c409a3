//! In-memory projects for unit tests, built by the real discovery and chain.
//!
//! A line `--- PATH` starts a file, and text before the first such line is `main.sh`.
//! `--- PATH -> TARGET` is a symlink, and `--- .git` makes its folder a work tree. A fixture that
//! starts with a line break loses that, and its indent. The working folder is `/project`.

use std::path::Path;
use std::sync::Arc;

use clap::Parser;

use crate::base::files::Memory;
use crate::base::rule::Tier;
use crate::base::settings::{CheckFlags, Settings};
use crate::semantic::{Project, Unit};

pub fn project(fixture: &str) -> Project {
    project_of(&settings(fixture))
}

pub fn settings(fixture: &str) -> Settings {
    settings_with(fixture, "")
}

/// With arguments of `shdrift check`, such as `--shell bash lib/a.sh`.
pub fn settings_with(fixture: &str, arguments: &str) -> Settings {
    #[derive(Parser)]
    struct Check {
        #[command(flatten)]
        flags: CheckFlags,
    }
    let check = Check::parse_from(["check"].into_iter().chain(arguments.split_whitespace()));
    Settings::new(check.flags, Tier::Default, Arc::new(Memory::new(fixture))).unwrap()
}

pub fn project_of(settings: &Settings) -> Project {
    super::build(&crate::discover::find(settings), settings)
}

#[track_caller]
pub fn file<'p>(project: &'p Project, path: &str) -> &'p Unit {
    let is_wanted = |unit: &&Unit| unit.is_file() && unit.source.path == Path::new(path);
    project.units.iter().find(is_wanted).expect("the project has such a file")
}
