//! A shell, which is one version of one program, and sets of shells.

use std::fmt;
use std::ops::{BitAnd, BitOr, Sub};

use itertools::Itertools;
use serde::{Serialize, Serializer};

use super::releases::{RELEASES, Version};
use super::{Dialect, Feature, Program};

/// A row of the table of releases. Reports name the usual ones by their dialect.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Shell(u8);

/// Under either of its names.
pub(super) const BASH: Shells = bash(0, 0);
pub(super) const PLAIN_BASH: Shells = Shells::every(Program::Bash);
pub(super) const APPLE_SH: Shells = Shells::every(Program::AppleSh);
pub(super) const ASH: Shells = Shells::every(Program::Ash);
pub(super) const ZSH: Shells = Shells::every(Program::Zsh);
pub(super) const DASH: Shells = Shells::every(Program::Dash);

/// This version of bash, and the later ones.
pub(super) const fn bash(major: u8, minor: u8) -> Shells {
    let first = [major, minor, 0];
    Shells::since(Program::Bash, first).and(Shells::since(Program::AppleSh, first))
}

pub(super) const fn bash_before(major: u8, minor: u8) -> Shells {
    BASH.but(bash(major, minor))
}

impl Shell {
    pub(super) const fn release(program: Program, version: Version) -> Shell {
        Shell(Shells::since(program, version).0.trailing_zeros() as u8)
    }

    pub fn program(self) -> Program {
        RELEASES[usize::from(self.0)].0
    }

    pub fn version(self) -> Version {
        RELEASES[usize::from(self.0)].1
    }

    pub fn dialect(self) -> Dialect {
        self.program().dialect()
    }

    pub fn name(self) -> &'static str {
        self.dialect().name()
    }

    /// The shell that stands for its dialect in the chain.
    pub fn usual(self) -> Shell {
        self.dialect().usual_shell()
    }

    /// Shell code that succeeds under its program alone.
    pub fn test(self) -> String {
        match self.program().version_variable() {
            Some(_) => Shells::from(self).test(),
            None => format!("! {{ {}; }}", Shells::ALL.test()),
        }
    }

    /// Every version of its program.
    pub fn any_version(self) -> Shells {
        const EACH: [Shells; Program::ALL.len()] = {
            let (mut each, mut at) = ([Shells::NONE; Program::ALL.len()], 0);
            while at < each.len() {
                each[Program::ALL[at] as usize] = Shells::every(Program::ALL[at]);
                at += 1;
            }
            each
        };
        EACH[self.program() as usize]
    }
}

impl fmt::Display for Shell {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        Shells::from(*self).fmt(f)
    }
}

impl Serialize for Shell {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.dialect().serialize(serializer)
    }
}

/// A set of shells. It displays as prose, where a usual shell stands for its dialect: "bash and sh".
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Shells(u64);

impl Shells {
    pub const NONE: Shells = Shells(0);
    /// Every version, under either of its names.
    pub const BASH: Shells = BASH;
    pub const ALL: Shells = Shells((1 << RELEASES.len()) - 1);

    pub(super) const fn every(program: Program) -> Shells {
        Shells::since(program, [0; 3])
    }

    /// The versions of a program from this one on.
    pub(super) const fn since(program: Program, first: Version) -> Shells {
        const fn number([major, minor, patch]: Version) -> u32 {
            u32::from_be_bytes([0, major, minor, patch])
        }
        let (mut bits, mut row) = (0, 0);
        while row < RELEASES.len() {
            let (other, version) = RELEASES[row];
            if other as u8 == program as u8 && number(version) >= number(first) {
                bits |= 1 << row;
            }
            row += 1;
        }
        Shells(bits)
    }

    /// `|`, for tables.
    pub(super) const fn and(self, other: Shells) -> Shells {
        Shells(self.0 | other.0)
    }

    /// `-`, for tables.
    pub(super) const fn but(self, other: Shells) -> Shells {
        Shells(self.0 & !other.0)
    }

    pub fn contains(self, shell: Shell) -> bool {
        self.0 & 1 << shell.0 != 0
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn len(self) -> usize {
        self.0.count_ones() as usize
    }

    pub fn iter(self) -> impl Iterator<Item = Shell> + Clone {
        let without_first = |&bits: &u64| Some(bits & bits.wrapping_sub(1));
        let rests = std::iter::successors(Some(self.0), without_first);
        rests.take_while(|&bits| bits != 0).map(|bits| Shell(bits.trailing_zeros() as u8))
    }

    pub fn first(self) -> Option<Shell> {
        self.iter().next()
    }

    pub fn filter(self, mut keep: impl FnMut(Shell) -> bool) -> Shells {
        self.iter().filter(|&shell| keep(shell)).collect()
    }

    /// With every other version of their programs.
    pub fn in_any_version(self) -> Shells {
        let programs = Program::ALL.map(Shells::every);
        programs.into_iter().filter(|&it| !(it & self).is_empty()).fold(self, BitOr::bitor)
    }

    /// Those that the names of the dialects lead to.
    pub fn usual(self) -> Shells {
        self & Dialect::ALL.into_iter().collect()
    }

    /// Whether all of them have the feature, while no option is changed.
    pub fn all_have(self, feature: Feature) -> bool {
        (self - feature.shells()).is_empty()
    }

    pub fn any_has(self, feature: Feature) -> bool {
        !(self & feature.shells()).is_empty()
    }

    /// Shell code that runs the commands under these shells alone, if they can tell who they are.
    pub fn only(self, commands: &str) -> String {
        match self.test().as_str() {
            "" => commands.to_owned(),
            test => format!("if {test}; then {commands}; fi"),
        }
    }

    /// Shell code that succeeds under their programs alone.
    pub fn test(self) -> String {
        let names = self.iter().filter_map(|it| it.program().version_variable()).unique();
        names.map(|name| format!("[ -n \"${{{name}-}}\" ]")).collect::<Vec<_>>().join(" || ")
    }

    pub fn dialects(self) -> impl Iterator<Item = Dialect> {
        Dialect::ALL.into_iter().filter(move |&it| self.iter().any(|shell| shell.dialect() == it))
    }
}

impl From<Shell> for Shells {
    fn from(shell: Shell) -> Shells {
        Shells(1 << shell.0)
    }
}

impl From<Feature> for Shells {
    fn from(feature: Feature) -> Shells {
        feature.shells()
    }
}

impl From<Dialect> for Shells {
    fn from(dialect: Dialect) -> Shells {
        dialect.usual_shell().into()
    }
}

impl<T: Into<Shells>> FromIterator<T> for Shells {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Shells {
        items.into_iter().fold(Shells::NONE, |set, item| set | item.into())
    }
}

impl BitOr for Shells {
    type Output = Shells;
    fn bitor(self, other: Shells) -> Shells {
        self.and(other)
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
        self.but(other)
    }
}

impl fmt::Display for Shells {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let names =
            self.dialects().flat_map(|dialect| match self.contains(dialect.usual_shell()) {
                true => vec![dialect.name().to_owned()],
                false => {
                    self.iter().filter(|it| it.dialect() == dialect).map(Shell::full_name).collect()
                }
            });
        let prose = super::names::in_prose(&names.collect_vec());
        f.write_str(prose.as_deref().unwrap_or("no known shell"))
    }
}

impl Serialize for Shells {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.dialects())
    }
}
