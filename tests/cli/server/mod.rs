//! `shdrift server`, driven by a scripted client and by Neovim.

mod actions;
mod chain;
mod client;
mod disk;
mod documents;
mod neovim;
mod protocol;

use crate::support::Project;

const LIBRARY: &str = "name=ITerm\necho \"${name:l}\"\n";
const FAULTY: &str = "#!/bin/bash\nname=ITerm\necho \"${name:l}\"\n";
const CLEAN: &str = "#!/bin/bash\necho hello\n";

/// A script of this shell that sources `lib.sh`.
fn caller(shell: &str) -> String {
    format!("#!/bin/{shell}\n. \"$(dirname \"$0\")/lib.sh\"\n")
}

/// It has no fault until `main.sh` is given to bash.
fn zsh_project() -> Project {
    Project::with(&[("main.sh", &caller("zsh")), ("lib.sh", LIBRARY)])
}
