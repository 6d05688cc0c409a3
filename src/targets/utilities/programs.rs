//! Programs that some targets lack altogether. The evidence is the lists of programs in Apple's
//! three command projects, in Debian's base packages and among busybox's applets.

use super::{APPLE, BUSYBOX, GNU, utility};
use crate::targets::{Target, Targets, Userland};

pub struct UnevenProgram {
    pub lacking: Targets,
    /// Whether it reports on the system, so that code which calls it may be for that system alone.
    pub is_of_system: bool,
    pub advice: &'static str,
}

const LOOK_FIRST: &str = "call it only where `command -v` finds it";

pub fn uneven_program(name: &str) -> Option<UnevenProgram> {
    let (lacking, advice) = match name {
        "timeout" => (APPLE, "call it only where `command -v timeout` finds it"),
        "tac" => (APPLE, r"write `sed -n '1!G;h;$p'`"),
        "nproc" => (APPLE, "write `getconf _NPROCESSORS_ONLN`"),
        "flock" => (APPLE, "take the lock with `mkdir name.lock`, which only one process can do"),
        "shuf" => (APPLE, "number the lines with awk's `rand()`, and sort by that"),
        "setsid" => (APPLE, "start the command with `nohup`, or after `set -m`"),
        "base32" | "factor" | "shred" => (APPLE, LOOK_FIRST),
        "free" | "getent" | "ionice" | "pidof" | "taskset" | "mountpoint" => (APPLE, LOOK_FIRST),
        "b2sum" | "dircolors" | "findmnt" | "lscpu" | "numfmt" => (APPLE.and(BUSYBOX), LOOK_FIRST),
        "md5sum" | "sha1sum" | "sha256sum" | "sha512sum" => {
            (Targets::MACOS_BEFORE_15, "where `command -v` does not find it, call shasum or md5")
        }
        "stdbuf" => (Targets::MACOS_BEFORE_14.and(BUSYBOX), LOOK_FIRST),
        "csplit" | "fmt" | "join" | "pr" => (BUSYBOX, LOOK_FIRST),
        "shasum" => (BUSYBOX, "try `sha256sum` or `sha1sum` first"),
        "md5" => (GNU.and(BUSYBOX), "try `md5sum` first"),
        "jot" => (GNU.and(BUSYBOX), "write `seq`"),
        "chflags" | "lam" | "rs" | "shlock" => (GNU.and(BUSYBOX), LOOK_FIRST),
        _ => return None,
    };
    let is_of_system = matches!(
        name,
        "chflags" | "findmnt" | "free" | "getent" | "ionice" | "lscpu" | "mountpoint" | "pidof"
    ) || name == "taskset";
    Some(UnevenProgram { lacking, is_of_system, advice })
}

/// Whether Homebrew gives a GNU tool this name, as it does `gsed`. No stock system has one.
pub fn is_gnu_alias(name: &str) -> bool {
    name.strip_prefix('g')
        .is_some_and(|it| utility(it).is_some() || matches!(it, "find" | "tac" | "timeout"))
}

/// The words in what a utility prints for `--version` that tell who made it. Where it has no such
/// option, they are those of its complaint.
pub fn banner(name: &str, target: Target) -> &'static str {
    match (target.userland(), name) {
        (Userland::Gnu, "sed") => "GNU sed",
        (Userland::Gnu, "grep") => "GNU grep",
        (Userland::Gnu, "find" | "xargs") => "GNU findutils",
        (Userland::Gnu, "getopt") => "util-linux",
        (Userland::Gnu, _) => "GNU coreutils",
        (Userland::Apple, "grep") => "BSD grep, GNU compatible FreeBSD",
        (Userland::Apple, "base64") => "FreeBSD",
        (Userland::Apple, _) => "",
        (Userland::Busybox, "sed") => "This is not GNU sed",
        (Userland::Busybox, _) => "BusyBox",
    }
}
