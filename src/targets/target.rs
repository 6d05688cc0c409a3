//! Targets: the kinds of machine that a user can name, and what a shell's name leads to on each.

use std::fmt;
use std::ops::{BitAnd, BitOr, Sub};

use serde::{Deserialize, Serialize, Serializer};

use super::{Dialect, Program, Shell};

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    clap::ValueEnum,
)]
#[serde(rename_all = "lowercase")]
pub enum Target {
    /// Debian 12, Ubuntu 24.04 and later
    Linux,
    /// A stock macOS 15 with its updates, and later
    Macos,
    /// A stock macOS 14
    #[value(name = "macos-14")]
    #[serde(rename = "macos-14")]
    Macos14,
    /// A stock macOS 13
    #[value(name = "macos-13")]
    #[serde(rename = "macos-13")]
    Macos13,
    /// Alpine Linux, with busybox
    Alpine,
}

/// Whose utilities a target has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Userland {
    Gnu,
    Apple,
    Busybox,
}

/// A shell on a target.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Placement {
    pub target: Target,
    pub shell: Shell,
}

impl Shell {
    /// The one that macOS comes with.
    pub const APPLE_BASH: Shell = Target::Macos.shell(Dialect::Bash);
}

impl Target {
    pub const ALL: [Target; 5] =
        [Target::Linux, Target::Macos, Target::Macos14, Target::Macos13, Target::Alpine];

    pub fn name(self) -> &'static str {
        match self {
            Target::Linux => "linux",
            Target::Macos => "macos",
            Target::Macos14 => "macos-14",
            Target::Macos13 => "macos-13",
            Target::Alpine => "alpine",
        }
    }

    /// The variable that names a folder with its programs.
    pub fn toolchain_variable(self) -> String {
        format!("SHDRIFT_TOOLCHAIN_{}", self.name().to_uppercase().replace('-', "_"))
    }

    pub const fn userland(self) -> Userland {
        match self {
            Target::Linux => Userland::Gnu,
            Target::Macos | Target::Macos14 | Target::Macos13 => Userland::Apple,
            Target::Alpine => Userland::Busybox,
        }
    }

    /// What the dialect's name leads to on a stock installation.
    pub const fn shell(self, dialect: Dialect) -> Shell {
        match (dialect, self.userland()) {
            (Dialect::Bash, Userland::Apple) => const { Shell::release(Program::Bash, [3, 2, 57]) },
            (Dialect::Sh, Userland::Apple) => const { Shell::release(Program::AppleSh, [0; 3]) },
            (Dialect::Sh, Userland::Busybox) => const { Shell::release(Program::Ash, [0; 3]) },
            (Dialect::Bash | Dialect::Zsh | Dialect::Sh, _) => dialect.usual_shell(),
        }
    }

    /// The shell that its users type at, and so the one that sources their libraries.
    pub fn login_dialect(self) -> Dialect {
        match self.userland() {
            Userland::Gnu => Dialect::Bash,
            Userland::Apple => Dialect::Zsh,
            Userland::Busybox => Dialect::Sh,
        }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// A set of targets. It displays as prose: "macos and alpine".
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Targets(u8);

impl Targets {
    pub const NONE: Targets = Targets(0);
    pub const ALL: Targets = Targets((1 << Target::ALL.len()) - 1);
    pub const LINUX: Targets = Targets::of(Target::Linux);
    pub const ALPINE: Targets = Targets::of(Target::Alpine);
    /// Every version of macOS.
    pub const MACOS: Targets = Targets::of(Target::Macos).and(Targets::MACOS_BEFORE_15);
    pub const MACOS_BEFORE_15: Targets = Targets::of(Target::Macos14).and(Targets::MACOS_BEFORE_14);
    pub const MACOS_BEFORE_14: Targets = Targets::of(Target::Macos13);

    pub const fn of(target: Target) -> Targets {
        Targets(1 << target as u8)
    }

    /// `|`, for tables.
    pub const fn and(self, other: Targets) -> Targets {
        Targets(self.0 | other.0)
    }

    pub fn contains(self, target: Target) -> bool {
        !(self & target.into()).is_empty()
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn iter(self) -> impl Iterator<Item = Target> + Clone {
        Target::ALL.into_iter().filter(move |&it| self.contains(it))
    }

    pub fn filter(self, mut keep: impl FnMut(Target) -> bool) -> Targets {
        self.iter().filter(|&target| keep(target)).collect()
    }
}

impl From<Target> for Targets {
    fn from(target: Target) -> Targets {
        Targets::of(target)
    }
}

impl<T: Into<Targets>> FromIterator<T> for Targets {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Targets {
        items.into_iter().fold(Targets::NONE, |set, item| set | item.into())
    }
}

impl BitOr for Targets {
    type Output = Targets;
    fn bitor(self, other: Targets) -> Targets {
        self.and(other)
    }
}

impl BitAnd for Targets {
    type Output = Targets;
    fn bitand(self, other: Targets) -> Targets {
        Targets(self.0 & other.0)
    }
}

impl Sub for Targets {
    type Output = Targets;
    fn sub(self, other: Targets) -> Targets {
        Targets(self.0 & !other.0)
    }
}

impl fmt::Display for Targets {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let names: Vec<_> = self.iter().map(Target::name).collect();
        f.write_str(&super::names::in_prose(&names).unwrap_or_else(|| "no target".to_owned()))
    }
}

impl Serialize for Targets {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.iter())
    }
}
