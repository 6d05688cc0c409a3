//! The shells that shdrift knows, and sets of them.

use std::fmt;
use std::ops::{BitAnd, BitOr, Sub};

use serde::{Deserialize, Serialize, Serializer};

/// `Sh` is dash, the `/bin/sh` of Debian and Ubuntu.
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
pub enum Shell {
    Bash,
    Zsh,
    #[value(alias = "dash")]
    #[serde(alias = "dash")]
    Sh,
}

impl Shell {
    pub const ALL: [Shell; 3] = [Shell::Bash, Shell::Zsh, Shell::Sh];

    pub fn name(self) -> &'static str {
        match self {
            Shell::Bash => "bash",
            Shell::Zsh => "zsh",
            Shell::Sh => "sh",
        }
    }

    /// The shell behind a program's name or path, such as `/usr/local/bin/zsh-5.9`.
    pub fn of_program(program: &str) -> Option<Shell> {
        let name = last_segment(program);
        match name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.' || c == '-') {
            "bash" => Some(Shell::Bash),
            "zsh" => Some(Shell::Zsh),
            "sh" | "dash" => Some(Shell::Sh),
            _ => None,
        }
    }
}

/// A path without its folder. Names are too short for a search to pay.
pub fn last_segment(path: &str) -> &str {
    path.bytes().rposition(|byte| byte == b'/').map_or(path, |slash| &path[slash + 1..])
}

impl fmt::Display for Shell {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// A set of shells. It displays as prose: "bash and sh".
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Shells(u8);

impl Shells {
    pub const NONE: Shells = Shells(0);
    pub const BASH: Shells = Shells::only(Shell::Bash);
    pub const ZSH: Shells = Shells::only(Shell::Zsh);
    pub const SH: Shells = Shells::only(Shell::Sh);
    pub const BASH_ZSH: Shells = Shells(Shells::BASH.0 | Shells::ZSH.0);
    pub const BASH_SH: Shells = Shells(Shells::BASH.0 | Shells::SH.0);
    pub const ZSH_SH: Shells = Shells(Shells::ZSH.0 | Shells::SH.0);
    pub const ALL: Shells = Shells(Shells::BASH_ZSH.0 | Shells::SH.0);

    pub const fn only(shell: Shell) -> Shells {
        Shells(1 << shell as u8)
    }

    pub fn bits(self) -> u8 {
        self.0
    }

    pub fn from_bits(bits: u8) -> Shells {
        Shells(bits) & Shells::ALL
    }

    pub fn contains(self, shell: Shell) -> bool {
        self.0 & Shells::only(shell).0 != 0
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn len(self) -> usize {
        self.0.count_ones() as usize
    }

    pub fn iter(self) -> impl Iterator<Item = Shell> {
        Shell::ALL.into_iter().filter(move |&shell| self.contains(shell))
    }

    pub fn first(self) -> Option<Shell> {
        self.iter().next()
    }

    pub fn filter(self, mut keep: impl FnMut(Shell) -> bool) -> Shells {
        self.iter().filter(|&shell| keep(shell)).collect()
    }
}

impl From<Shell> for Shells {
    fn from(shell: Shell) -> Shells {
        Shells::only(shell)
    }
}

impl FromIterator<Shell> for Shells {
    fn from_iter<I: IntoIterator<Item = Shell>>(shells: I) -> Shells {
        shells.into_iter().fold(Shells::NONE, |set, shell| set | shell.into())
    }
}

impl BitOr for Shells {
    type Output = Shells;
    fn bitor(self, other: Shells) -> Shells {
        Shells(self.0 | other.0)
    }
}

impl BitAnd for Shells {
    type Output = Shells;
    fn bitand(self, other: Shells) -> Shells {
        Shells(self.0 & other.0)
    }
}

impl Sub for Shells {
    type Output = Shells;
    fn sub(self, other: Shells) -> Shells {
        Shells(self.0 & !other.0)
    }
}

impl fmt::Display for Shells {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let names: Vec<_> = self.iter().map(Shell::name).collect();
        match names.as_slice() {
            [] => f.write_str("no known shell"),
            [only] => f.write_str(only),
            [rest @ .., last] => write!(f, "{} and {last}", rest.join(", ")),
        }
    }
}

impl Serialize for Shells {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.iter())
    }
}
