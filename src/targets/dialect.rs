//! How text is parsed, and what its author meant by it.

use std::fmt;

use serde::{Deserialize, Serialize};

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
pub enum Dialect {
    Bash,
    Zsh,
    #[value(alias = "dash")]
    #[serde(alias = "dash")]
    Sh,
}

impl Dialect {
    pub const ALL: [Dialect; 3] = [Dialect::Bash, Dialect::Zsh, Dialect::Sh];

    pub fn name(self) -> &'static str {
        match self {
            Dialect::Bash => "bash",
            Dialect::Zsh => "zsh",
            Dialect::Sh => "sh",
        }
    }

    /// The dialect that a program's name or path asks for, such as `/usr/local/bin/zsh-5.9`.
    pub fn of_program(program: &str) -> Option<Dialect> {
        let path = program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.' || c == '-');
        match Some(path).filter(|it| it.ends_with("sh"))?.rsplit('/').next()? {
            "bash" => Some(Dialect::Bash),
            "zsh" => Some(Dialect::Zsh),
            "sh" | "dash" => Some(Dialect::Sh),
            _ => None,
        }
    }
}

impl fmt::Display for Dialect {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}
