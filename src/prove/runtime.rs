//! What runs a script: a shell, with the programs of a target or of this machine.

use std::fmt;

use super::compare::ShellRunner;
use crate::sandbox::{Launch, Toolchain};
use crate::targets::{Placement, Program, Shell, Target, version_in};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Runtime {
    pub shell: Shell,
    pub target: Option<Target>,
}

impl From<Shell> for Runtime {
    fn from(shell: Shell) -> Runtime {
        Runtime { shell, target: None }
    }
}

impl From<Placement> for Runtime {
    fn from(Placement { target, shell }: Placement) -> Runtime {
        Runtime { shell, target: Some(target) }
    }
}

impl fmt::Display for Runtime {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.target {
            Some(target) => write!(f, "{} on {target}", self.shell),
            None => self.shell.fmt(f),
        }
    }
}

/// Why a runtime cannot be used.
#[derive(Clone)]
pub enum Obstacle {
    /// Nobody is expected to have every target's programs, so this is no cause for a complaint.
    Absent(String),
    Broken(String),
}

impl Obstacle {
    pub fn reason(self) -> String {
        let (Obstacle::Absent(reason) | Obstacle::Broken(reason)) = self;
        reason
    }
}

/// The program that runs as a runtime's shell.
#[derive(Clone)]
pub(super) struct Found {
    pub launch: Launch,
    pub version: String,
    pub stand_in: Option<String>,
}

impl ShellRunner {
    /// `None` too where this machine's programs are the target's.
    pub(super) fn toolchain(&self, runtime: Runtime) -> Option<&Toolchain> {
        self.sandbox().toolchains.of(self.foreign_target(runtime)?)
    }

    pub(super) fn foreign_target(&self, runtime: Runtime) -> Option<Target> {
        runtime.target.filter(|&it| !self.is_this_machine(it))
    }

    pub fn is_this_machine(&self, target: Target) -> bool {
        self.sandbox().toolchains.is_this_machine(target)
    }

    /// A target's own shell comes first. This machine's serves for one that the target need not have.
    pub(super) fn find(&self, runtime: Runtime) -> Result<Found, Obstacle> {
        let Runtime { shell, target } = runtime;
        let (program, toolchain) = (shell.program(), self.foreign_target(runtime));
        let of_machine =
            Launch { program, toolchain, has_own_shell: false, lists_files: target.is_some() };
        let is_usual = shell == shell.usual();
        let absent = |what: String| Obstacle::Absent(format!("{what} not here"));
        let Some(target) = toolchain else {
            if !is_usual && program != Program::Bash {
                return Err(absent(format!("{} is", shell.full_name())));
            }
            let version = self.ask_version(of_machine)?;
            return match is_usual || shell.is_named_by(&version) {
                true => Ok(Found { launch: of_machine, version, stand_in: None }),
                false => Err(absent(format!("{} is", shell.full_name()))),
            };
        };
        let programs = (self.toolchain(runtime))
            .ok_or_else(|| absent(format!("the programs of {target} are")))?;
        let stand_in = programs.stand_in.clone();
        if programs.programs.contains_key(program.name()) {
            let launch = Launch { has_own_shell: true, ..of_machine };
            let version = self.ask_version(launch)?;
            if fits(shell, &version) {
                return Ok(Found { launch, version, stand_in });
            }
            if !is_usual && shell == target.shell(shell.dialect()) {
                let (name, wanted) = (program.name(), shell.full_name());
                let reason = format!("`{name}` in the toolchain of {target} is not {wanted}");
                return Err(Obstacle::Broken(reason));
            }
        }
        let lacks = || Obstacle::Absent(format!("the toolchain of {target} has no {shell}"));
        let version = self.start_up(shell.into()).map_err(|_| lacks())?.found.version;
        if !fits(shell, &version) || shell.program() == Program::AppleSh {
            return Err(lacks());
        }
        let stand_in = stand_in.or_else(|| Some(format!("this machine's {}", program.name())));
        Ok(Found { launch: of_machine, version, stand_in })
    }

    /// This also shows that the shell works in the sandbox: one that fails to start would otherwise
    /// differ from every other.
    fn ask_version(&self, launch: Launch) -> Result<String, Obstacle> {
        let script = launch.program.version_script().as_bytes();
        let answer = self.sandbox().cell().run(launch, script).map_err(Obstacle::Broken)?;
        let version = String::from_utf8_lossy(&answer.stdout).trim().to_owned();
        if answer.status == 0 && !version.is_empty() {
            return Ok(version);
        }
        let stderr = String::from_utf8_lossy(&answer.stderr);
        let cause = stderr.lines().next().unwrap_or("it does not tell its version");
        Err(Obstacle::Broken(format!("{launch} does not start in the sandbox: {cause}")))
    }
}

/// Whether a target may have this version where the tables have that shell.
fn fits(shell: Shell, version: &str) -> bool {
    let major = version_in(version).map(|[major, ..]| major);
    match shell.program() {
        Program::Bash if shell != shell.usual() => shell.is_named_by(version),
        Program::AppleSh => shell.is_named_by(version),
        Program::Bash | Program::Zsh | Program::Dash => major >= Some(shell.version()[0]),
        Program::Ash => major.is_some(),
    }
}
