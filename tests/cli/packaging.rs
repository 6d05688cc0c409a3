//! What the tests that build shdrift from its sources have in common.

use std::fs::{self, File};
use std::path::Path;
use std::process::Command;

use rustix::fs::{FlockOperation, flock};

use crate::support::{Outcome, Project};

pub const CHECKOUT: &str = env!("CARGO_MANIFEST_DIR");

pub const ZSH_CALLER: &str = "#!/usr/bin/env zsh\n. \"$(dirname \"$0\")/lib.sh\"\nlower ITerm\n";
pub const BASH_CALLER: &str = "#!/usr/bin/env bash\n. \"$(dirname \"$0\")/lib.sh\"\nlower ITerm\n";
/// Right under `ZSH_CALLER`. Under `BASH_CALLER`, line 2 is wrong.
pub const LIBRARY: &str = "lower() {\n  printf '%s\\n' \"${1:l}\"\n}\n";

/// A git repository elsewhere that holds the sources as they are now, committed or not.
pub fn sources() -> Project {
    let copy = Project::empty();
    let is_source =
        |entry: &walkdir::DirEntry| entry.file_name() != "target" && entry.file_name() != ".git";
    for entry in walkdir::WalkDir::new(CHECKOUT).into_iter().filter_entry(is_source) {
        let entry = entry.unwrap();
        if entry.file_type().is_file() {
            let path = copy.root().join(entry.path().strip_prefix(CHECKOUT).unwrap());
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::copy(entry.path(), path).unwrap();
        }
    }
    let copy = copy.tracked();
    copy.git(&["commit", "--quiet", "--message", "Sources"]);
    copy
}

/// Sole use of the build folder that these tests share. It keeps the compiled dependencies, and
/// nothing of shdrift itself, so each test builds that from what it was given.
pub struct Workshop {
    _lock: File,
}

const BUILD_FOLDER: &str = concat!(env!("CARGO_TARGET_TMPDIR"), "/packaging");

impl Workshop {
    pub fn enter() -> Workshop {
        fs::create_dir_all(env!("CARGO_TARGET_TMPDIR")).unwrap();
        let lock = File::create(format!("{BUILD_FOLDER}.lock")).unwrap();
        flock(&lock, FlockOperation::LockExclusive).unwrap();
        let workshop = Workshop { _lock: lock };
        let mut clean = Command::new("cargo");
        clean.args(["clean", "--release", "--package", "shdrift"]).current_dir(CHECKOUT);
        workshop.run(&mut clean).expect_status(0);
        workshop
    }

    /// Builds go unoptimised, which saves minutes and changes nothing about packaging.
    pub fn run(&self, command: &mut Command) -> Outcome {
        command.env("CARGO_TARGET_DIR", BUILD_FOLDER);
        command.env("CARGO_PROFILE_RELEASE_OPT_LEVEL", "0").env("CARGO_PROFILE_RELEASE_LTO", "off");
        Outcome::of(command)
    }
}

/// A tool where `make test` has put it, or else its plain name.
pub fn tool(name: &str) -> String {
    let provided = format!("{CHECKOUT}/target/tools/bin/{name}");
    if Path::new(&provided).exists() { provided } else { name.to_owned() }
}
