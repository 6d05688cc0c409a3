//! The kind of machine that a whole project is for, where its scripts leave little doubt.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::semantic::searcher;
use crate::targets::System;

/// Few and common, so that the search through every script stays fast.
const SIGNS: [(&str, System); 17] = [
    ("apt install", System::Debian),
    ("apt-get ", System::Debian),
    ("dpkg ", System::Debian),
    ("systemctl ", System::Linux),
    ("xclip", System::Linux),
    ("xdg-open", System::Linux),
    ("brew ", System::Macos),
    ("defaults write", System::Macos),
    ("launchctl ", System::Macos),
    ("osascript", System::Macos),
    ("pbcopy", System::Macos),
    ("xcodebuild", System::Macos),
    ("opkg ", System::Busybox),
    ("ubus ", System::Busybox),
    ("uci ", System::Busybox),
    ("dnf ", System::BashLinux),
    ("pacman ", System::BashLinux),
];

/// So many scripts must show a system, at the least and for each that shows Debian. macOS must
/// also be shown twice as often as Linux.
const MAJORITY: usize = 5;

/// By the root of each project. `scripts` gives each one's root and text.
pub fn systems<'a>(
    scripts: impl Iterator<Item = (&'a Path, &'a [u8])>,
) -> FxHashMap<PathBuf, System> {
    static SEARCHER: LazyLock<AhoCorasick> =
        LazyLock::new(|| searcher(&SIGNS.map(|it| it.0)).expect("a few short words fit"));
    let shown = |(root, text): (&'a Path, &'a [u8])| {
        let systems = SEARCHER.find_iter(text).map(|it| SIGNS[it.pattern()].1);
        systems.unique().map(move |system| (root, system))
    };
    let counts = scripts.flat_map(shown).counts();
    let prevails = |&(&(root, system), &count): &(&(&Path, System), &usize)| {
        let count_of = |other| counts.get(&(root, other)).copied().unwrap_or(0);
        system.other_sh().is_some()
            && count >= MAJORITY * count_of(System::Debian).max(1)
            && (system.agrees_with(System::Linux) || count >= 2 * count_of(System::Linux))
    };
    // Of several, the one that most scripts show comes last, and stays.
    let prevailing =
        counts.iter().filter(prevails).sorted_by_key(|&(&(_, system), &count)| (count, system));
    prevailing.map(|(&(root, system), _)| (root.to_owned(), system)).collect()
}
