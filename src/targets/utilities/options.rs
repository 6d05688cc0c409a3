//! The options of each utility on each target, from `options.txt`.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use crate::targets::{Target, Targets, Userland};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Takes {
    Nothing,
    /// The rest of its word, or else the next word.
    Value,
    /// Only the rest of its word, as GNU's `sed -i.bak` does.
    Attached,
}

#[derive(Default)]
struct Syntax {
    permutes: bool,
    letters: &'static str,
    long: Vec<&'static str>,
}

pub struct Utility {
    pub name: &'static str,
    /// By userland.
    syntaxes: [Syntax; 3],
}

/// Options of macOS 15 that earlier versions lack.
const LATER: &[(&str, Targets, &[&str])] = &[
    ("base64", Targets::MACOS_BEFORE_15, &["w", "wrap"]),
    ("cp", Targets::MACOS_BEFORE_14, &["S"]),
    ("cp", Targets::MACOS_BEFORE_15, &["N"]),
    ("date", Targets::MACOS_BEFORE_15, &["z"]),
    ("env", Targets::MACOS_BEFORE_15, &["C"]),
    ("install", Targets::MACOS_BEFORE_15, &["D", "h", "l", "N", "T", "U"]),
    ("mktemp", Targets::MACOS_BEFORE_14, &["p", "directory", "dry-run", "quiet", "tmpdir"]),
    ("sed", Targets::MACOS_BEFORE_15, &["H"]),
    ("split", Targets::MACOS_BEFORE_15, &["c"]),
    ("tail", Targets::MACOS_BEFORE_14, &["v", "quiet", "silent", "verbose"]),
    ("wc", Targets::MACOS_BEFORE_14, &["L"]),
    ("xargs", Targets::MACOS_BEFORE_14, &["exit", "interactive", "max-args", "max-chars"]),
    ("xargs", Targets::MACOS_BEFORE_14, &["max-procs", "no-run-if-empty", "null", "verbose"]),
];

pub(super) static UTILITIES: LazyLock<FxHashMap<&str, Utility>> = LazyLock::new(|| {
    let mut utilities = FxHashMap::default();
    let mut row = ("", 0);
    for line in include_str!("options.txt").lines().filter(|it| !it.starts_with('#')) {
        let words: Vec<&str> = line.split_whitespace().collect();
        let (start, long) =
            words.split_at(if line.starts_with(char::is_alphabetic) { 5 } else { 0 });
        if let [name, userland, _evidence, order, letters] = *start {
            let userland = ["gnu", "apple", "busybox"].iter().position(|it| *it == userland);
            row = (name, userland.expect("the table names a userland"));
            let new = || Utility { name, syntaxes: Default::default() };
            let letters = letters.trim_start_matches('-');
            utilities.entry(name).or_insert_with(new).syntaxes[row.1] =
                Syntax { permutes: order == "any", letters, long: Vec::new() };
        }
        if let Some(utility) = utilities.get_mut(row.0) {
            utility.syntaxes[row.1].long.extend(long);
        }
    }
    utilities
});

pub fn utility(name: &str) -> Option<&'static Utility> {
    UTILITIES.get(match name {
        "egrep" | "fgrep" => "grep",
        "md5sum" | "sha1sum" | "sha512sum" => "sha256sum",
        name => name,
    })
}

impl Utility {
    fn syntax(&self, target: Target) -> &Syntax {
        &self.syntaxes[match target.userland() {
            Userland::Gnu => 0,
            Userland::Apple => 1,
            Userland::Busybox => 2,
        }]
    }

    fn came_later(&self, target: Target, option: &str) -> bool {
        let mut rows = LATER.iter().filter(|it| it.1.contains(target) && it.0 == self.name);
        rows.any(|it| it.2.contains(&option))
    }

    /// Whether it finds options after its first operand.
    pub fn permutes(&self, target: Target) -> bool {
        // Without long options, mktemp used plain getopt.
        self.syntax(target).permutes && !self.came_later(target, "tmpdir")
    }

    pub fn letter(&self, target: Target, letter: char) -> Option<Takes> {
        let (_, rest) = self.syntax(target).letters.split_once(letter).filter(|_| letter != ':')?;
        let takes = match rest.as_bytes() {
            [b':', b':', ..] => Takes::Attached,
            [b':', ..] => Takes::Value,
            _ => Takes::Nothing,
        };
        (!self.came_later(target, letter.encode_utf8(&mut [0; 4]))).then_some(takes)
    }

    pub(super) fn long_options(
        &self,
        target: Target,
    ) -> impl Iterator<Item = (&'static str, Takes)> {
        let read = |row: &&'static str| match row.strip_suffix(':') {
            Some(name) => (name, Takes::Value),
            None => (*row, Takes::Attached),
        };
        self.syntax(target).long.iter().map(read).filter(move |it| !self.came_later(target, it.0))
    }

    /// The long option of this name, or the only one that starts with it.
    pub fn long(&self, target: Target, name: &str) -> Option<(&'static str, Takes)> {
        let mut longer = self.long_options(target).filter(|it| it.0.starts_with(name));
        let exact = self.long_options(target).find(|it| it.0 == name);
        exact.or_else(|| longer.next().filter(|_| longer.next().is_none()))
    }
}
