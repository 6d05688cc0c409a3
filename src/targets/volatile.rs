//! What a shell does unasked: the variables that it changes, and the functions that it calls.

/// How a value differs from one run to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Volatile {
    /// A random number, a time, or the state of other processes.
    Value,
    ProcessId,
    /// The name that `mktemp` makes up.
    TemporaryName,
    /// A path with the random name of the sandbox's folder in it.
    Folder,
}

pub fn volatile(variable: &str) -> Option<Volatile> {
    Some(match variable {
        "RANDOM" | "SRANDOM" | "SECONDS" | "EPOCHSECONDS" | "EPOCHREALTIME" | "epochtime"
        | "BASH_MONOSECONDS" | "TTYIDLE" | "sysparams" | "jobstates" | "jobtexts" | "jobdirs" => {
            Volatile::Value
        }
        "$" | "!" | "PPID" | "BASHPID" | "COPROC_PID" => Volatile::ProcessId,
        "PWD" | "OLDPWD" | "HOME" | "TMPDIR" | "TMPPREFIX" => Volatile::Folder,
        _ => return None,
    })
}

/// A parameter whose value is another in each run or each process.
pub fn is_unrepeatable(variable: &str) -> bool {
    volatile(variable).is_some_and(|it| it != Volatile::Folder)
}

/// Whether a function of this name may run though no command names it.
pub fn is_called_by_shell(function: &str) -> bool {
    function.starts_with("TRAP")
        || function.starts_with("command_not_found_handle")
        || matches!(function, "chpwd" | "zshexit" | "zsh_directory_name")
}
