//! The work that a script puts into tmux panes.

use super::tmux::{Tmux, pane_text};
use super::wording::{is_work, names};
use crate::checks::lifecycle::vocabulary::{self, has_word};
use crate::semantic::trace::program;
use crate::semantic::{Site, calls};

/// The commands that a call has a pane run, with the scripts that they start.
pub fn commands<'p>(tmux: &Tmux<'p>) -> Vec<Site<'p>> {
    calls::with_scripts(pane_text(tmux).flat_map(|unit| tmux.site.project.top_level(unit)))
}

/// Whether the call gives a pane work to do, and not a viewer such as `tail`, or an idle shell.
pub fn starts_participant(tmux: &Tmux) -> bool {
    let operands = tmux.call.flags.operands;
    if !tmux.call.starts_pane() && !tmux.is("send-keys") || operands.is_empty() {
        return false;
    }
    if pane_text(tmux).next().is_some() {
        let own = pane_text(tmux).flat_map(|unit| tmux.site.project.sites(unit));
        let is_viewer = |site: &Site| has_word(&program(*site), vocabulary::VIEWERS);
        let own = own.filter(|site| !site.words().is_empty() && !is_viewer(site));
        return calls::with_scripts(own).into_iter().any(is_work);
    }
    // The text is unknown, or tmux runs the words with no shell.
    match operands[0].constant() {
        Some(name) => {
            tmux.call.starts_pane() && !matches!(&*name, "tail" | "watch" | "bash" | "zsh")
        }
        None => true,
    }
}

/// The programs that a call has a pane run as its work.
pub fn programs(tmux: &Tmux) -> Vec<String> {
    let direct = tmux.call.flags.operands.first().and_then(|word| word.plain()).map(str::to_owned);
    let work = commands(tmux).into_iter().filter(|site| is_work(*site));
    work.map(|site| program(site).into_owned()).chain(direct).filter(|it| !it.is_empty()).collect()
}

/// Whether the session that a call names stays when its work is done; `None` if none is in sight.
pub fn outlives_its_work(tmux: &Tmux, in_sight: &[Tmux]) -> Option<bool> {
    let creations = || in_sight.iter().filter(|it| it.is("new-session"));
    let creation = creations().find(|it| it.shares_session_with(tmux))?;
    let is_kept = |it: &Tmux| it.asks_for("remain-on-exit") && !it.asks_for("off");
    if in_sight.iter().any(is_kept) {
        return Some(true);
    }
    let typed = in_sight.iter().filter(|it| it.is("send-keys") && it.shares_session_with(tmux));
    let mut typed = typed.flat_map(commands);
    if typed.any(|site| site.exits() || Tmux::at(site).any(|it| it.is_kill())) {
        return Some(false);
    }
    let last = pane_text(creation).next().and_then(|it| tmux.site.project.top_level(it).last());
    let lingers = |site: Site| {
        let site = site.subtree().next_back().unwrap_or(site);
        let waits = matches!(&*program(site), "bash" | "zsh" | "sh" | "read" | "sleep" | "SHELL");
        !is_work(site) && (waits || names(site).split([' ', '/']).any(|it| it == "SHELL"))
    };
    Some(creation.call.flags.operands.is_empty() || last.is_some_and(lingers))
}
