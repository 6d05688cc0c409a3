//! The variables by which a script learns which shell it is in.

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::{Program, Shell};

/// What a shell puts in such a variable.
pub enum Identity {
    Unset,
    /// The elements of an array, or the one of a string.
    Known(Vec<String>),
    /// A path or a number that is never empty, and that ends so.
    Ending(&'static str),
}

pub fn identity(name: &str, shell: Shell) -> Option<Identity> {
    let [major, minor, patch] = shell.version();
    let known = |text: String| Identity::Known(text.split(' ').map(String::from).collect());
    let (owner, value) = match name {
        "BASH_VERSION" => (Program::Bash, known(format!("{major}.{minor}.{patch}(1)-release"))),
        "BASH_VERSINFO" => (Program::Bash, known(format!("{major} {minor} {patch} 1 release"))),
        "BASH" if shell.program() == Program::AppleSh => return Some(Identity::Ending("/sh")),
        "BASH" => (Program::Bash, Identity::Ending("/bash")),
        "BASHPID" if major < 4 => return Some(Identity::Unset),
        "BASH_SOURCE" | "BASHPID" => (Program::Bash, Identity::Ending("")),
        "ZSH_VERSION" if patch == 0 => (Program::Zsh, known(format!("{major}.{minor}"))),
        "ZSH_VERSION" => (Program::Zsh, known(format!("{major}.{minor}.{patch}"))),
        "ZSH_NAME" => (Program::Zsh, known("zsh".to_owned())),
        "ZSH_PATCHLEVEL" | "ZSH_ARGZERO" | "ZSH_EVAL_CONTEXT" => {
            (Program::Zsh, Identity::Ending(""))
        }
        "KSH_VERSION" | "YASH_VERSION" | "FISH_VERSION" | "POSH_VERSION" | "OIL_VERSION"
        | "OILS_VERSION" | "NETBSD_SHELL" => {
            return Some(Identity::Unset);
        }
        _ => return None,
    };
    Some(if shell.program().version_variable() == owner.version_variable() {
        value
    } else {
        Identity::Unset
    })
}

/// Whether the variable holds the version of some shell.
pub fn tells_version(name: &str) -> bool {
    matches!(name, "BASH_VERSION" | "ZSH_VERSION")
}

/// A quick look at code, for whether it reads such a variable, or asks for its process or system.
pub fn may_ask_for_shell(code: &[u8]) -> bool {
    static NAMES: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?-u)BASH(_VERS|\b)|ZSH_(VERSION|NAME)|ps -p|uname|OSTYPE")
            .expect("the pattern is valid")
    });
    NAMES.is_match(code)
}
