//! Variables that only some shells set, and names that a shell keeps for itself.

use super::{KEEP_TO_BASH, KEEP_TO_ZSH};
use crate::targets::{Shell, Shells};

#[derive(Clone, Copy, Debug)]
pub struct SpecialVariable {
    pub shells: Shells,
    pub advice: &'static str,
}

/// A variable that some shells set by themselves, and others leave empty.
pub fn uneven_variable(name: &str) -> Option<SpecialVariable> {
    let (shells, advice) = match name {
        "BASH_SOURCE" => (Shells::BASH, "use `${BASH_SOURCE[0]:-$0}`"),
        "BASH_REMATCH" => (Shells::BASH, "cut the text with `${name#…}` and `${name%…}`, or `sed`"),
        "PIPESTATUS" => (Shells::BASH, "use `set -o pipefail`, or run the stages one by one"),
        "FUNCNAME" => (Shells::BASH, "write the function's name out"),
        "HOSTNAME" => (Shells::BASH, "use `$(uname -n)`"),
        "HOSTTYPE" => (Shells::BASH, "use `$(uname -m)`"),
        "BASHPID" => (Shells::BASH, "use `$(exec sh -c 'echo $PPID')`"),
        "GROUPS" => (Shells::BASH, "use `$(id -G)`"),
        "EPOCHSECONDS" | "EPOCHREALTIME" => (Shells::BASH, "use `$(date +%s)`"),
        "BASH_LINENO" | "BASH_COMMAND" | "BASH_SUBSHELL" | "BASH_ARGC" | "BASH_ARGV"
        | "BASH_ARGV0" | "BASH_ALIASES" | "BASH_CMDS" | "BASHOPTS" | "SHELLOPTS" | "DIRSTACK"
        | "SRANDOM" | "OPTERR" | "COPROC" | "COPROC_PID" | "BASH" | "BASH_VERSION"
        | "BASH_VERSINFO" => (Shells::BASH, KEEP_TO_BASH),
        "UID" | "EUID" => (Shells::BASH_ZSH, "use `$(id -u)`"),
        "RANDOM" => (Shells::BASH_ZSH, "use `mktemp`, or `awk`'s `rand()`"),
        "SECONDS" => (Shells::BASH_ZSH, "subtract two values of `$(date +%s)`"),
        "OSTYPE" | "MACHTYPE" => (Shells::BASH_ZSH, "use `$(uname)`"),
        "LINENO" => (Shells::BASH_ZSH, "name the place in the message instead"),
        "status" => (Shells::ZSH, "use `$?`"),
        "pipestatus" => (Shells::ZSH, "use `set -o pipefail`, or run the stages one by one"),
        "argv" => (Shells::ZSH, "use `\"$@\"`"),
        "ARGC" => (Shells::ZSH, "use `$#`"),
        "path" => (Shells::ZSH, "use `$PATH`"),
        "commands" => (Shells::ZSH, "use `command -v`"),
        "functions" => (Shells::ZSH, "use `typeset -f`"),
        "HOST" => (Shells::ZSH, "use `$(uname -n)`"),
        "CPUTYPE" => (Shells::ZSH, "use `$(uname -m)`"),
        "USERNAME" => (Shells::ZSH, "use `$(id -un)`"),
        "GID" | "EGID" => (Shells::ZSH, "use `$(id -g)`"),
        "TTY" => (Shells::ZSH, "use `$(tty)`"),
        "ZSH_ARGZERO" | "ZSH_SCRIPT" => (Shells::ZSH, "use `$0`"),
        "match" | "MATCH" | "mbegin" | "mend" | "MBEGIN" | "MEND" => {
            (Shells::ZSH, "cut the text with `${name#…}` and `${name%…}`, or `sed`")
        }
        "funcstack" | "functrace" | "funcfiletrace" | "funcsourcetrace" | "fpath" | "cdpath"
        | "manpath" | "dirstack" | "signals" | "options" | "parameters" | "aliases"
        | "galiases" | "builtins" | "reswords" | "modules" | "nameddirs" | "jobstates"
        | "jobtexts" | "terminfo" | "termcap" | "widgets" | "sysparams" | "VENDOR"
        | "ZSH_SUBSHELL" | "ZSH_EVAL_CONTEXT" | "zsh_eval_context" | "ZSH_VERSION" | "ZSH_NAME"
        | "ZSH_PATCHLEVEL" | "TRY_BLOCK_ERROR" | "WORDCHARS" | "NULLCMD" | "READNULLCMD"
        | "TMPPREFIX" | "TIMEFMT" => (Shells::ZSH, KEEP_TO_ZSH),
        _ => return None,
    };
    Some(SpecialVariable { shells, advice })
}

/// A typical value of a variable that scripts test to tell the shells apart.
pub fn telltale_value(name: &str, shell: Shell) -> Option<&'static str> {
    let (owner, value) = match name {
        "BASH_VERSION" => (Shells::BASH, "5.2.15(1)-release"),
        "BASH_VERSINFO" => (Shells::BASH, "5"),
        "BASH" => (Shells::BASH, "/bin/bash"),
        "BASH_SOURCE" => (Shells::BASH, "script"),
        "BASHPID" => (Shells::BASH, "100"),
        "ZSH_VERSION" => (Shells::ZSH, "5.9"),
        "ZSH_NAME" => (Shells::ZSH, "zsh"),
        "ZSH_PATCHLEVEL" | "ZSH_ARGZERO" | "ZSH_EVAL_CONTEXT" => (Shells::ZSH, "set"),
        "KSH_VERSION" | "YASH_VERSION" | "FISH_VERSION" | "POSH_VERSION" => (Shells::NONE, ""),
        _ => return None,
    };
    Some(if owner.contains(shell) { value } else { "" })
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

pub fn reserved_in(shell: Shell, name: &str) -> Option<Reserved> {
    Some(match (shell, name) {
        (Shell::Zsh, "path") => Reserved::TiedTo("PATH"),
        (Shell::Zsh, "cdpath") => Reserved::TiedTo("CDPATH"),
        (Shell::Zsh, "fpath") => Reserved::TiedTo("FPATH"),
        (Shell::Zsh, "manpath") => Reserved::TiedTo("MANPATH"),
        (Shell::Zsh, "module_path") => Reserved::TiedTo("MODULE_PATH"),
        (Shell::Zsh, "mailpath") => Reserved::TiedTo("MAILPATH"),
        (Shell::Zsh, "fignore") => Reserved::TiedTo("FIGNORE"),
        (Shell::Zsh, "psvar") => Reserved::TiedTo("PSVAR"),
        (Shell::Zsh, "argv") => Reserved::TiedTo("@"),
        (Shell::Zsh, "prompt" | "PROMPT") => Reserved::TiedTo("PS1"),
        (
            Shell::Zsh,
            "status" | "ARGC" | "HISTCMD" | "LINENO" | "TTYIDLE" | "builtins" | "funcstack"
            | "functrace" | "funcfiletrace" | "funcsourcetrace" | "history" | "historywords"
            | "jobdirs" | "jobstates" | "jobtexts" | "keymaps" | "modules" | "parameters"
            | "patchars" | "reswords" | "termcap" | "terminfo" | "userdirs" | "usergroups"
            | "widgets",
        ) => Reserved::ReadOnly,
        (
            Shell::Zsh,
            "options" | "commands" | "functions" | "aliases" | "galiases" | "saliases"
            | "nameddirs" | "signals" | "pipestatus" | "LINES" | "COLUMNS" | "histchars",
        ) => Reserved::Typed,
        (Shell::Zsh, "GID" | "EGID" | "USERNAME") => Reserved::Identity,
        (Shell::Bash, "UID" | "EUID" | "PPID" | "SHELLOPTS" | "BASHOPTS") => Reserved::ReadOnly,
        (Shell::Bash, "GROUPS" | "FUNCNAME" | "DIRSTACK" | "BASHPID" | "PIPESTATUS") => {
            Reserved::Ignored
        }
        _ => return None,
    })
}
