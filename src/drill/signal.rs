//! The signals that a drill can send, and their names.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Signal {
    Term,
    Int,
    Hup,
    Kill,
    Quit,
    Abrt,
    Pipe,
    Alrm,
    Usr1,
    Usr2,
}

impl Signal {
    pub const USUAL: [Signal; 4] = [Signal::Term, Signal::Int, Signal::Hup, Signal::Kill];
    const OTHERS: [Signal; 6] = {
        use Signal::{Abrt, Alrm, Pipe, Quit, Usr1, Usr2};
        [Quit, Abrt, Pipe, Alrm, Usr1, Usr2]
    };

    /// Takes what `kill` takes: `KILL`, `sigkill` or `9`.
    pub fn named(text: &str) -> Result<Signal, String> {
        let upper = text.trim().to_ascii_uppercase();
        let name = upper.strip_prefix("SIG").unwrap_or(&upper);
        let all = || Signal::USUAL.into_iter().chain(Signal::OTHERS);
        all()
            .find(|signal| signal.to_string() == name || name.parse() == Ok(signal.raw().as_raw()))
            .ok_or_else(|| {
                let names: Vec<String> = all().map(|signal| signal.to_string()).collect();
                format!("choose from {}", names.join(", "))
            })
    }

    pub fn raw(self) -> rustix::process::Signal {
        use rustix::process::Signal as Raw;
        match self {
            Signal::Term => Raw::TERM,
            Signal::Int => Raw::INT,
            Signal::Hup => Raw::HUP,
            Signal::Kill => Raw::KILL,
            Signal::Quit => Raw::QUIT,
            Signal::Abrt => Raw::ABORT,
            Signal::Pipe => Raw::PIPE,
            Signal::Alrm => Raw::ALARM,
            Signal::Usr1 => Raw::USR1,
            Signal::Usr2 => Raw::USR2,
        }
    }
}

impl fmt::Display for Signal {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(&format!("{self:?}").to_ascii_uppercase())
    }
}
