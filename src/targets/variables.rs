//! Variables that only some shells set, and names that a shell keeps for itself.

use super::shell::{ASH, BASH, ZSH, bash};
use super::{KEEP_TO_BASH, KEEP_TO_ZSH, Shells};

const KEEP_TO_NEW_BASH: &str = "guard it with a test of the version of bash, or do without it";

#[derive(Clone, Copy, Debug)]
pub struct SpecialVariable {
    pub shells: Shells,
    pub advice: &'static str,
}

/// A variable that some shells set by themselves, and others leave empty.
pub fn uneven_variable(name: &str) -> Option<SpecialVariable> {
    let (shells, advice) = match name {
        "BASH_SOURCE" => (
            BASH,
            "use `${BASH_SOURCE[0]:-$0}`; under sh, use `$0`; a sourced file cannot learn its path, so have its caller set a variable",
        ),
        "BASH_REMATCH" => (BASH, "cut the text with `${name#…}` and `${name%…}`, or `sed`"),
        "PIPESTATUS" => (
            BASH,
            "use `set -o pipefail`, or run the stages one by one; under sh, run the stages one by one, through a file or a variable",
        ),
        "FUNCNAME" => (BASH.and(ASH), "write the function's name out"),
        "HOSTNAME" => (BASH.and(ASH), "use `$(uname -n)`"),
        "HOSTTYPE" => (BASH, "use `$(uname -m)`"),
        "BASHPID" => (bash(4, 0), "use `$(exec sh -c 'echo $PPID')`"),
        "GROUPS" => (BASH, "use `$(id -G)`"),
        "EPOCHSECONDS" | "EPOCHREALTIME" => (bash(5, 0).and(ASH), "use `$(date +%s)`"),
        "BASH_LINENO" | "BASH_COMMAND" | "BASH_SUBSHELL" | "BASH_ARGC" | "BASH_ARGV"
        | "SHELLOPTS" | "DIRSTACK" | "OPTERR" | "BASH" | "BASH_VERSION" | "BASH_VERSINFO" => {
            (BASH, KEEP_TO_BASH)
        }
        "BASH_ALIASES" | "BASH_CMDS" | "COPROC" | "COPROC_PID" => (bash(4, 0), KEEP_TO_NEW_BASH),
        "BASHOPTS" => (bash(4, 1), KEEP_TO_NEW_BASH),
        "BASH_ARGV0" => (bash(5, 0), "use `$0`"),
        "SRANDOM" => (bash(5, 1), "use `mktemp`, or `awk`'s `rand()`"),
        "UID" | "EUID" => (BASH.and(ZSH), "use `$(id -u)`"),
        "RANDOM" => (BASH.and(ZSH).and(ASH), "use `mktemp`, or `awk`'s `rand()`"),
        "SECONDS" => (BASH.and(ZSH), "subtract two values of `$(date +%s)`"),
        "OSTYPE" | "MACHTYPE" => (BASH.and(ZSH), "use `$(uname)`"),
        "LINENO" => (BASH.and(ZSH).and(ASH), "name the place in the message instead"),
        "status" => (ZSH, "use `$?`"),
        "pipestatus" => (
            ZSH,
            "use `set -o pipefail`, or run the stages one by one; under sh, run the stages one by one, through a file or a variable",
        ),
        "argv" => (ZSH, "use `\"$@\"`"),
        "ARGC" => (ZSH, "use `$#`"),
        "path" => (ZSH, "use `$PATH`"),
        "commands" => (ZSH, "use `command -v`"),
        "functions" => (ZSH, "use `typeset -f`; under sh, ask for one function with `command -v`"),
        "HOST" => (ZSH, "use `$(uname -n)`"),
        "CPUTYPE" => (ZSH, "use `$(uname -m)`"),
        "USERNAME" => (ZSH, "use `$(id -un)`"),
        "GID" | "EGID" => (ZSH, "use `$(id -g)`"),
        "TTY" => (ZSH, "use `$(tty)`"),
        "ZSH_ARGZERO" | "ZSH_SCRIPT" => (ZSH, "use `$0`"),
        "match" | "MATCH" | "mbegin" | "mend" | "MBEGIN" | "MEND" => {
            (ZSH, "cut the text with `${name#…}` and `${name%…}`, or `sed`")
        }
        "funcstack" | "functrace" | "funcfiletrace" | "funcsourcetrace" | "fpath" | "cdpath"
        | "manpath" | "dirstack" | "signals" | "options" | "parameters" | "aliases"
        | "galiases" | "builtins" | "reswords" | "modules" | "nameddirs" | "jobstates"
        | "jobtexts" | "terminfo" | "termcap" | "widgets" | "sysparams" | "VENDOR"
        | "ZSH_SUBSHELL" | "ZSH_EVAL_CONTEXT" | "zsh_eval_context" | "ZSH_VERSION" | "ZSH_NAME"
        | "ZSH_PATCHLEVEL" | "TRY_BLOCK_ERROR" | "WORDCHARS" | "NULLCMD" | "READNULLCMD"
        | "TMPPREFIX" | "TIMEFMT" => (ZSH, KEEP_TO_ZSH),
        _ => return None,
    };
    Some(SpecialVariable { shells, advice })
}

/// What a shell does when a script uses one of its own names as an ordinary variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reserved {
    /// The assignment is an error.
    ReadOnly,
    /// It is another view of this variable.
    TiedTo(&'static str),
    /// It holds a table or a number, and refuses or converts other values.
    Typed,
    /// Assigning it changes the user or group of the process.
    Identity,
    /// The assignment is silently ignored.
    Ignored,
}

#[derive(Clone, Copy, Debug)]
pub struct Reservation {
    pub shells: Shells,
    pub kind: Reserved,
    /// Whether it comes from a module, so that `local` hides it.
    pub is_in_module: bool,
}

pub fn reservation(name: &str) -> Option<Reservation> {
    let (shells, kind, is_in_module) = match name {
        "path" => (ZSH, Reserved::TiedTo("PATH"), false),
        "cdpath" => (ZSH, Reserved::TiedTo("CDPATH"), false),
        "fpath" => (ZSH, Reserved::TiedTo("FPATH"), false),
        "manpath" => (ZSH, Reserved::TiedTo("MANPATH"), false),
        "module_path" => (ZSH, Reserved::TiedTo("MODULE_PATH"), false),
        "mailpath" => (ZSH, Reserved::TiedTo("MAILPATH"), false),
        "fignore" => (ZSH, Reserved::TiedTo("FIGNORE"), false),
        "psvar" => (ZSH, Reserved::TiedTo("PSVAR"), false),
        "argv" => (ZSH, Reserved::TiedTo("@"), false),
        "prompt" | "PROMPT" => (ZSH, Reserved::TiedTo("PS1"), false),
        "status" | "ARGC" | "HISTCMD" | "LINENO" | "TTYIDLE" => (ZSH, Reserved::ReadOnly, false),
        "builtins" | "funcstack" | "functrace" | "funcfiletrace" | "funcsourcetrace"
        | "history" | "historywords" | "jobdirs" | "jobstates" | "jobtexts" | "keymaps"
        | "modules" | "parameters" | "patchars" | "reswords" | "termcap" | "terminfo"
        | "userdirs" | "usergroups" | "widgets" => (ZSH, Reserved::ReadOnly, true),
        "pipestatus" | "LINES" | "COLUMNS" | "histchars" => (ZSH, Reserved::Typed, false),
        "options" | "commands" | "functions" | "aliases" | "galiases" | "saliases"
        | "nameddirs" | "signals" => (ZSH, Reserved::Typed, true),
        "GID" | "EGID" | "USERNAME" => (ZSH, Reserved::Identity, false),
        "UID" | "EUID" | "PPID" | "SHELLOPTS" => (BASH, Reserved::ReadOnly, false),
        "BASHOPTS" => (bash(4, 1), Reserved::ReadOnly, false),
        "GROUPS" | "FUNCNAME" | "DIRSTACK" | "PIPESTATUS" => (BASH, Reserved::Ignored, false),
        "BASHPID" => (bash(4, 0), Reserved::Ignored, false),
        _ => return None,
    };
    Some(Reservation { shells, kind, is_in_module })
}
