//! What to do about each kind of fault, in the victim's own shell.

use itertools::Itertools;

use crate::drill::{Scenario, Signal};
use crate::targets::Dialect;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Advice {
    /// Broken into lines for a terminal.
    pub text: &'static str,
    /// May be empty.
    pub code: &'static str,
}

const LOST_WORK: Advice = Advice {
    text: "\
A crash destroys uncommitted work. Discard only after success, or let git refuse: without
`--force`, it keeps a worktree that has changes.",
    code: "git worktree remove \"$tree\" || echo \"kept $tree\" >&2",
};

const BASH_TRAP: Advice = Advice {
    text: "Stop the children in an EXIT trap, which bash also runs on TERM, INT and HUP:",
    code: "trap 'kill \"$child\"' EXIT     # or: tmux kill-session -t \"=$session\"",
};

const TRAP_AND_EXITS: &str = "\
trap 'kill \"$child\"' EXIT     # or: tmux kill-session -t \"=$session\"
trap 'exit 143' TERM; trap 'exit 130' INT; trap 'exit 129' HUP";

const ZSH_TRAP: Advice = Advice {
    text: "\
Stop the children in an EXIT trap outside any function, and turn each signal into an exit,
since zsh skips the EXIT trap when a signal such as TERM ends it:",
    code: TRAP_AND_EXITS,
};

const SH_TRAP: Advice = Advice {
    text: "\
Stop the children in an EXIT trap, and turn each signal into an exit, since dash skips the
EXIT trap when a signal ends it:",
    code: TRAP_AND_EXITS,
};

const HANDLER: Advice = Advice {
    text: "Have the program handle TERM, INT and HUP: stop its children, wait for them, and exit.",
    code: "",
};

const BASH_GROUP: Advice = Advice {
    text: "\
`kill` reaches one process, not its children. Start the job in a process group of its own, in
the background, and signal the group:",
    code: "set -m; job & child=$!; set +m\ntrap 'kill -- \"-$child\"' EXIT; wait \"$child\"",
};

const GROUP: Advice = Advice {
    text: BASH_GROUP.text,
    code: "setsid job & child=$!     # macOS has no setsid\ntrap 'kill -s TERM -- \"-$child\"' EXIT; wait \"$child\"",
};

const WATCH: Advice = Advice {
    text: "No trap runs on KILL. Have each child watch its parent, and end with it:",
    code: "while kill -0 \"$parent\" 2>/dev/null; do sleep 1; done; kill \"$child\"",
};

const KEEP: Advice = Advice {
    text: "Name what is meant to stay with `--keep`, and give slow teardown more time with `--grace`.",
    code: "",
};

const TEARDOWN: Advice = Advice {
    text: "\
One process's exit takes others down, so a crash counts as a request to stop everything.
Make teardown explicit: a stop command of its own, not the tail of one pane's command or a
trap around one participant.",
    code: "",
};

const UNMOVED_SHELL: Advice = Advice {
    text: "\
A victim ran on after the signal, so its teardown was not seen. It may ignore the signal, as
background jobs do with INT, or its trap may lack an `exit`. A shell also puts off a trap until
its foreground command ends, whereas `command & wait $!` is interrupted at once.",
    code: "",
};

const UNMOVED: Advice = Advice {
    text: "\
A victim ran on after the signal, so its teardown was not seen. It may ignore the signal, as
background jobs do with INT and programs under `nohup` with HUP.",
    code: "",
};

/// The worst fault's first.
pub fn advice(scenarios: &[Scenario]) -> Vec<Advice> {
    let kinds: [fn(&Scenario) -> Option<Advice>; 7] = [
        |it| (!it.lost_files.is_empty()).then_some(LOST_WORK),
        |it| could_have_stopped_survivors(it).then(|| trap(it.victim_shell)),
        |it| it.victim_shell.filter(|_| left_grandchildren(it)).map(group),
        |it| (!it.survivors.is_empty() && it.signal == Signal::Kill).then_some(WATCH),
        |it| (!it.victim_ended).then_some(it.victim_shell.map_or(UNMOVED, |_| UNMOVED_SHELL)),
        |it| (!it.survivors.is_empty()).then_some(KEEP),
        |it| (!it.casualties.is_empty()).then_some(TEARDOWN),
    ];
    kinds.into_iter().flat_map(|kind| scenarios.iter().filter_map(kind)).unique().collect()
}

fn could_have_stopped_survivors(scenario: &Scenario) -> bool {
    scenario.victim_ended && !scenario.survivors.is_empty() && scenario.signal != Signal::Kill
}

/// Whether a survivor's parent was a process between it and the victim, outside tmux.
fn left_grandchildren(scenario: &Scenario) -> bool {
    let before = &scenario.before;
    let victim = before.victim().map(|victim| victim.pid);
    let mut survivors =
        before.processes.iter().filter(|it| scenario.survivors.contains(&it.command));
    could_have_stopped_survivors(scenario)
        && survivors.any(|it| before.lineage(it).skip(2).any(|above| Some(above.pid) == victim))
}

fn trap(shell: Option<Dialect>) -> Advice {
    match shell {
        Some(Dialect::Bash) => BASH_TRAP,
        Some(Dialect::Zsh) => ZSH_TRAP,
        Some(Dialect::Sh) => SH_TRAP,
        None => HANDLER,
    }
}

/// Only bash has job control without a terminal.
fn group(shell: Dialect) -> Advice {
    match shell {
        Dialect::Bash => BASH_GROUP,
        Dialect::Zsh | Dialect::Sh => GROUP,
    }
}
