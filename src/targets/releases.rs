//! The table of shells: each program, in each version that a script may test for.

use serde::{Deserialize, Serialize};

use super::{Dialect, Shell, Shells};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Program {
    Bash,
    Zsh,
    Dash,
    /// busybox's.
    Ash,
    /// `/bin/sh` on macOS: Apple's bash in its POSIX mode, with the `echo` of X/Open.
    AppleSh,
}

/// Major, minor and patch.
pub type Version = [u8; 3];

/// Oldest first. The first and last of bash and zsh stand for all that are older and newer, so
/// that code behind a test for any version is still checked.
pub(super) const RELEASES: &[(Program, Version)] = &[
    (Program::Bash, [2, 5, 0]),
    (Program::Bash, [3, 2, 57]),
    (Program::Bash, [4, 0, 44]),
    (Program::Bash, [4, 1, 17]),
    (Program::Bash, [4, 2, 53]),
    (Program::Bash, [4, 3, 48]),
    (Program::Bash, [4, 4, 23]),
    (Program::Bash, [5, 0, 18]),
    (Program::Bash, [5, 1, 16]),
    (Program::Bash, [5, 2, 15]),
    (Program::Bash, [5, 3, 0]),
    (Program::Bash, [6, 0, 0]),
    (Program::Zsh, [4, 3, 17]),
    (Program::Zsh, [5, 0, 8]),
    (Program::Zsh, [5, 8, 1]),
    (Program::Zsh, [5, 9, 0]),
    (Program::Zsh, [6, 0, 0]),
    (Program::Dash, [0, 5, 12]),
    (Program::Ash, [1, 37, 0]),
    (Program::AppleSh, [3, 2, 57]),
];

impl Dialect {
    /// What the dialect's name leads to on Debian 12.
    pub const fn usual_shell(self) -> Shell {
        match self {
            Dialect::Bash => const { Shell::release(Program::Bash, [5, 2, 15]) },
            Dialect::Zsh => const { Shell::release(Program::Zsh, [5, 9, 0]) },
            Dialect::Sh => const { Shell::release(Program::Dash, [0, 5, 12]) },
        }
    }
}

impl Program {
    pub const ALL: [Program; 5] =
        [Program::Bash, Program::Zsh, Program::Dash, Program::Ash, Program::AppleSh];

    pub fn dialect(self) -> Dialect {
        match self {
            Program::Bash => Dialect::Bash,
            Program::Zsh => Dialect::Zsh,
            Program::Dash | Program::Ash | Program::AppleSh => Dialect::Sh,
        }
    }

    /// The name of its executable.
    pub fn name(self) -> &'static str {
        match self {
            Program::Bash => "bash",
            Program::Zsh => "zsh",
            Program::Dash => "dash",
            Program::Ash | Program::AppleSh => "sh",
        }
    }

    /// The option that keeps it from reading the user's start-up files.
    pub fn no_startup_files(self) -> Option<&'static str> {
        match self {
            Program::Bash => Some("--norc"),
            Program::Zsh => Some("-f"),
            Program::Dash | Program::Ash | Program::AppleSh => None,
        }
    }

    /// A variable that it alone sets.
    pub(super) fn version_variable(self) -> Option<&'static str> {
        match self {
            Program::Bash | Program::AppleSh => Some("BASH_VERSION"),
            Program::Zsh => Some("ZSH_VERSION"),
            Program::Dash | Program::Ash => None,
        }
    }

    /// A script that prints its version.
    pub fn version_script(self) -> &'static str {
        match self {
            Program::Ash => "v=$(sh --help 2>&1); v=${v#*BusyBox v}; echo \"busybox ${v%% *}\"\n",
            Program::Bash | Program::AppleSh => "echo \"${BASH_VERSION%%[!0-9.]*}\"\n",
            Program::Zsh => "echo \"$ZSH_VERSION\"\n",
            // dash does not know its version, so this asks for what each release changed.
            Program::Dash => {
                "f() { ! return 0; }\n\
                if [ $'a' = a ]; then v='0.5.13 or later'\n\
                elif f; then v=0.5.12; (set -o pipefail) 2>/dev/null && v=\"$v with pipefail\"\n\
                else v='0.5.11 or earlier'; fi\n\
                echo \"dash $v\"\n"
            }
        }
    }

    /// A version without the patch level, which changes no feature.
    pub(super) fn series(self, [major, minor, patch]: Version) -> Version {
        match self {
            Program::Bash | Program::Zsh | Program::Ash | Program::AppleSh => [major, minor, 0],
            Program::Dash => [major, minor, patch],
        }
    }
}

impl Shell {
    /// The bash of a series such as "4.4", from 3.2 on.
    pub fn bash_named(series: &str) -> Option<Shell> {
        Shell::released_bashes().iter().find(|it| it.series_name() == series)
    }

    /// Without the rows that stand for all older and all newer ones.
    pub fn released_bashes() -> Shells {
        Shells::since(Program::Bash, [3, 2, 0]) - Shells::since(Program::Bash, [6, 0, 0])
    }

    /// With what tells it from the other shells of its dialect: "bash 3.2", "dash".
    pub fn full_name(self) -> String {
        match self.program() {
            Program::Bash | Program::Zsh => format!("{} {}", self.name(), self.series_name()),
            Program::Dash => "dash".to_owned(),
            Program::Ash => "busybox's sh".to_owned(),
            Program::AppleSh => "Apple's sh".to_owned(),
        }
    }

    /// As in "5.2".
    pub fn series_name(self) -> String {
        match self.program().series(self.version()) {
            [major, minor, 0] => format!("{major}.{minor}"),
            [major, minor, patch] => format!("{major}.{minor}.{patch}"),
        }
    }

    /// Whether what [`Program::version_script`] has printed is a version of this shell's series.
    pub fn is_named_by(self, printed: &str) -> bool {
        let series = |version| self.program().series(version);
        version_in(printed).map(series) == Some(series(self.version()))
    }
}

/// The number in what [`Program::version_script`] has printed.
pub fn version_in(printed: &str) -> Option<Version> {
    let number = printed.split([' ', '-']).find(|it| it.contains('.'))?;
    let mut parts = number.split('.').map(str::parse);
    Some([parts.next()?.ok()?, parts.next()?.ok()?, parts.next().and_then(Result::ok).unwrap_or(0)])
}
