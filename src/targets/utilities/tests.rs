//! Replays the tables in the installed GNU tools, in busybox, and in the folders that
//! `SHDRIFT_TOOLCHAIN_MACOS` and `SHDRIFT_TOOLCHAIN_ALPINE` name.

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use itertools::Itertools;
use rayon::prelude::*;
use tempfile::TempDir;

use super::behaviours::{EVIDENCE, Evidence};
use super::find::PRIMARIES;
use super::options::UTILITIES;
use super::*;
use crate::targets::Target;

/// What trying an option cannot show.
const UNLIKE_TABLE: [(Target, &str); 5] = [
    // Read as `-` and `-u nset`, and as numbers.
    (Target::Macos, "env --unset"),
    (Target::Macos, "seq -e"),
    (Target::Macos, "seq -E"),
    // These depend on how the program is built.
    (Target::Macos, "sort --parallel"),
    (Target::Alpine, "grep -z"),
];

/// A folder with one target's programs.
pub struct Programs {
    pub target: Target,
    folder: PathBuf,
    /// Debian's busybox, which is on glibc and is built with fewer options.
    is_stand_in: bool,
    _links: Option<TempDir>,
}

fn installed(name: &str) -> PathBuf {
    let path = std::env::var_os("PATH").unwrap();
    let mut files = std::env::split_paths(&path).map(|it| it.join(name));
    files.find(|it| it.exists()).unwrap_or_else(|| panic!("{name} is not installed"))
}

fn linked(target: Target, programs: impl Iterator<Item = (String, PathBuf)>) -> Programs {
    let links = tempfile::tempdir().unwrap();
    programs.for_each(|(name, file)| symlink(file, links.path().join(name)).unwrap());
    let (folder, is_stand_in) = (links.path().to_owned(), target == Target::Alpine);
    Programs { target, folder, is_stand_in, _links: Some(links) }
}

pub fn all_programs() -> Vec<Programs> {
    let busybox = installed("busybox");
    let applets = String::from_utf8(Command::new(&busybox).arg("--list").output().unwrap().stdout);
    let applets = applets.unwrap();
    let own = |name: &str| (name.to_owned(), installed(name));
    let gnu = UTILITIES.keys().copied().chain(["echo", "expr", "find", "md5sum", "test"]).map(own);
    let mut all = vec![
        linked(Target::Linux, gnu.chain([("awk".to_owned(), installed("mawk"))])),
        linked(Target::Alpine, applets.lines().map(|it| (it.to_owned(), busybox.clone()))),
    ];
    for (target, name) in [(Target::Macos, "MACOS"), (Target::Alpine, "ALPINE")] {
        let Some(root) = std::env::var_os(format!("SHDRIFT_TOOLCHAIN_{name}")) else { continue };
        let folder = Some(Path::new(&root).join("bin")).filter(|it| it.is_dir());
        let folder = folder.unwrap_or_else(|| root.into());
        all.push(Programs { target, folder, is_stand_in: false, _links: None });
    }
    all
}

impl Programs {
    pub fn run(&self, script: &str) -> Output {
        let folder = tempfile::tempdir().unwrap();
        let mut command = Command::new(installed("dash"));
        command.args(["-c", script]).current_dir(&folder).env_clear().env("PATH", &self.folder);
        command.stdin(Stdio::null()).output().unwrap()
    }

    fn has(&self, name: &str) -> bool {
        self.folder.join(name).exists()
    }

    /// `None` where the table and the program agree. A stand-in may lack what Alpine has.
    fn disagreement(&self, what: &str, is_listed: bool, is_found: bool) -> Option<String> {
        let Programs { target, folder, is_stand_in, .. } = self;
        (is_listed != is_found && (is_found || !is_stand_in))
            .then(|| format!("{target} ({}): {what}: the table says {is_listed}", folder.display()))
    }
}

#[track_caller]
fn expect_none(mut faults: Vec<String>) {
    faults.sort();
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}

#[test]
fn behaviours_are_lacked_by_the_listed_targets_and_no_others() {
    let all = all_programs();
    let rows = all.par_iter().flat_map(|it| EVIDENCE.par_iter().map(move |row| (it, row)));
    let faults = rows.filter_map(|(programs, (behaviour, evidence))| {
        let script = match evidence {
            Evidence::Read => return None,
            Evidence::RanOnMusl(_) if programs.is_stand_in => return None,
            Evidence::Ran(script) | Evidence::RanOnMusl(script) => script,
        };
        let (is_listed, found) = (!behaviour.is_lacked_by(programs.target), programs.run(script));
        programs.disagreement(&format!("{behaviour:?}"), is_listed, found.status.success())
    });
    expect_none(faults.collect());
}

#[test]
fn utilities_take_the_listed_options_and_no_others() {
    let all = all_programs();
    let rows = all.par_iter().flat_map(|it| UTILITIES.par_iter().map(move |row| (it, row.1)));
    let faults = rows.flat_map(|(programs, utility)| {
        let (name, target) = (utility.name, programs.target);
        let letters = ('a'..='z').chain('A'..='Z');
        let letters = letters.map(|it| (format!("-{it}"), utility.letter(target, it).is_some()));
        let long = utility.long_options(Target::Linux).chain(utility.long_options(Target::Macos));
        let long = long.map(|it| (format!("--{}", it.0), utility.long(target, it.0).is_some()));
        let options: Vec<_> = letters.chain(long).unique().collect();
        // No utility has `-~`, so each stops before it acts. Some read options as modes or names.
        let calls = options.iter().map(|it| format!("{name} {} -~ -~ 2>&1; echo ' ####'\n", it.0));
        let reads_as_operand =
            matches!(name, "chmod" | "dirname" | "getopt" | "realpath" | "sleep");
        if !programs.has(name) || reads_as_operand {
            return Vec::new();
        }
        let output = programs.run(&calls.collect::<String>()).stdout;
        let output = String::from_utf8_lossy(&output);
        let judge = |((option, is_listed), said): (&(String, bool), &str)| {
            let first = said.trim_start().lines().next().unwrap_or_default();
            let complaints =
                ["illegal option", "invalid option", "unrecognized option", "ambiguous"];
            let is_refused = complaints.iter().any(|it| first.contains(it)) && !first.contains('~');
            let call = format!("{name} {option}");
            let is_known = UNLIKE_TABLE.contains(&(target, &call));
            programs.disagreement(&call, *is_listed, !is_refused).filter(|_| !is_known)
        };
        let answers = options.iter().zip(output.split("####\n"));
        answers.filter(|it| !matches!(&*it.0.0, "--help" | "--version")).filter_map(judge).collect()
    });
    expect_none(faults.collect());
}

#[test]
fn find_has_the_listed_primaries_and_no_others() {
    let mut faults = Vec::new();
    for programs in all_programs() {
        for (having, _, names) in PRIMARIES {
            // Apple's find takes these before its paths.
            for name in names.split(' ').filter(|it| it.len() > 2) {
                let said = programs.run(&format!("find . {name} 2>&1")).stdout;
                let said = String::from_utf8_lossy(&said);
                let is_found = !said.contains("unknown") && !said.contains("unrecognized");
                faults.extend(programs.disagreement(
                    name,
                    having.contains(programs.target),
                    is_found,
                ));
            }
        }
    }
    expect_none(faults);
}

#[test]
fn a_line_is_read_as_each_utility_reads_it() {
    let read = |target, line: &'static str| {
        let words: Vec<&str> = line.split(' ').collect();
        let line = utility(words[0]).unwrap().read(target, &words);
        let options = line.options.iter().map(|it| (it.name, it.value.map(|it| it.1)));
        format!("{:?} {:?} {:?}", options.collect::<Vec<_>>(), line.operands, line.refusal)
    };
    let (linux, macos) = (Target::Linux, Target::Macos);
    assert_eq!(read(linux, "sed -ni p f"), r#"[("n", None), ("i", None)] [2, 3] None"#);
    assert_eq!(read(macos, "sed -ni p f"), r#"[("n", None), ("i", Some("p"))] [3] None"#);
    assert_eq!(read(linux, "cp a --rec b"), r#"[("recursive", None)] [1, 3] None"#);
    assert_eq!(read(macos, "cp a -r b"), "[] [1, 2, 3] None");
    assert_eq!(read(macos, "grep -e -P -- -P"), r#"[("e", Some("-P"))] [4] None"#);
    assert_eq!(read(macos, "grep -oP a"), r#"[("o", None)] [] Some(Letter(1, "P"))"#);
    assert_eq!(read(Target::Macos13, "mktemp -p d"), r#"[] [] Some(Letter(1, "p"))"#);
    assert_eq!(read(macos, "mktemp -t"), r#"[] [] Some(NoValue(1, "t"))"#);
}
