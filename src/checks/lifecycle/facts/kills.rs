//! Commands that signal processes, and how they find them.

use super::tmux::Tmux;
use super::wording::names;
use crate::semantic::trace::{Trace, program};
use crate::semantic::{Site, Slot, calls};
use crate::syntax::Word;

/// A `kill`, `pkill` or `killall`.
pub struct Kill<'p> {
    pub site: Site<'p>,
    /// In capitals, without `SIG`.
    pub signal: String,
    /// Whether its operands are patterns and not pids.
    pub is_by_name: bool,
    /// The arguments after the signal.
    pub arguments: &'p [Word<'p>],
}

impl<'p> Kill<'p> {
    pub fn at(site: Site<'p>) -> Option<Kill<'p>> {
        let is_by_name = match &*program(site) {
            "kill" => false,
            "pkill" | "killall" => true,
            _ => return None,
        };
        let arguments = &site.launched()[1..];
        let first = arguments.first().map(|word| word.leading_text().0).unwrap_or_default();
        let takes_value = first == "--signal" || first == "-s" && program(site) != "pkill";
        let named = first.strip_prefix("--signal=").or(first.strip_prefix('-')).filter(|name| {
            let is_option = name.len() == 1 && !name.starts_with(|c: char| c.is_ascii_digit());
            !is_by_name && *name != "-"
                || !is_option
                    && name.starts_with(|c: char| c.is_ascii_uppercase() || c.is_ascii_digit())
        });
        let (signal, arguments) = match (arguments, named) {
            ([_, value, rest @ ..], _) if takes_value => (value.leading_text().0, rest),
            // Alone, `-$pid` is a process group.
            ([_, rest @ ..], Some(name)) if !rest.is_empty() || !name.is_empty() => {
                (name.to_owned(), rest)
            }
            _ => ("TERM".to_owned(), arguments),
        };
        Some(Kill { site, signal: signal_name(&signal), is_by_name, arguments })
    }

    pub fn among(sites: impl IntoIterator<Item = Site<'p>>) -> impl Iterator<Item = Kill<'p>> {
        sites.into_iter().filter_map(Kill::at).filter(Kill::terminates)
    }

    /// An unknown signal counts; those that ask for a reload or a report do not.
    pub fn terminates(&self) -> bool {
        matches!(&*self.signal, "TERM" | "KILL" | "INT" | "QUIT" | "ABRT" | "")
    }

    pub fn trace(&self) -> Trace<'p> {
        Trace::of_operands(self.site, self.arguments)
    }

    /// `pkill -P $$` and `kill $(jobs -p)`.
    pub fn hits_all_jobs(&self) -> bool {
        match self.is_by_name {
            true => self.arguments.iter().any(|word| word.mentions("$")),
            false => self.trace().runs(&["jobs"]).is_some(),
        }
    }

    /// `kill 0`, `kill $$` and `kill -- -$$`.
    pub fn hits_own_shell(&self) -> bool {
        let is_own = |word: &Word| {
            word.constant().as_deref() == Some("0")
                || word.mentions("$")
                || word.mentions("BASHPID")
        };
        !self.is_by_name && (self.arguments.iter().any(is_own) || self.trace().reads("$"))
    }
}

/// `TERM` for `15`, `SIGTERM` and `term`. The numbers are those that all systems share.
pub fn signal_name(spelt: &str) -> String {
    let name = spelt.to_ascii_uppercase();
    match name.trim_start_matches("SIG") {
        "1" => "HUP",
        "2" => "INT",
        "3" => "QUIT",
        "6" => "ABRT",
        "9" => "KILL",
        "15" => "TERM",
        name => name,
    }
    .to_owned()
}

/// Whether the command itself ends sessions or processes.
pub fn ends_something(site: Site) -> bool {
    Kill::at(site).is_some_and(|it| it.terminates()) || Tmux::at(site).any(|it| it.is_kill())
}

/// Whether the command ends sessions or processes, itself or through what it calls.
pub fn tears_down(site: Site) -> bool {
    calls::with_scripts([site]).into_iter().any(ends_something)
}

/// Whether one of the commands finds out what a pid runs, or takes a lock.
pub fn checks_identity(commands: &[Site]) -> bool {
    commands.iter().filter(|site| site.command().simple().is_some() || site.is_test()).any(|site| {
        let text = names(*site);
        let is_piped = matches!(site.slot(), Slot::Stage(0));
        match &*program(*site) {
            "ps" => {
                is_piped
                    || ["args", "comm", "cmd", "start", "etime"].iter().any(|it| text.contains(it))
            }
            "pgrep" => !site.flags("").has('P'),
            "lsof" | "pwdx" | "start-stop-daemon" => true,
            _ => {
                site.name() == "flock"
                    || text.contains("/proc/")
                        && ["cmdline", "comm", "exe", "stat", "cwd", "environ"]
                            .iter()
                            .any(|it| text.contains(&format!("/{it}")))
            }
        }
    })
}
