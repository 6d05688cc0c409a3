//! A real editor: Neovim, with no screen, follows `neovim.lua`.

use std::process::Stdio;

use super::zsh_project;
use crate::support::{Outcome, Project, SHDRIFT, installed};

#[test]
fn neovim_marks_a_library_shows_its_proof_and_applies_the_fix() {
    let (project, home) =
        (zsh_project().tracked(), Project::with(&[("test.lua", include_str!("neovim.lua"))]));
    let mut command = project.command(installed("nvim").to_str().unwrap());
    for kind in ["CACHE", "CONFIG", "DATA", "STATE"] {
        command.env(format!("XDG_{kind}_HOME"), home.root());
    }
    command.env("SHDRIFT", SHDRIFT).stdin(Stdio::null());
    command.args(["--headless", "--clean", "-n", "-S"]).arg(home.path("test.lua"));
    Outcome::of(&mut command).expect_status(0);
    assert_eq!(
        project.read("lib.sh"),
        "name=ITerm\necho \"é🙂 $(printf '%s' \"$name\" | tr '[:upper:]' '[:lower:]')\"\n"
    );
}
