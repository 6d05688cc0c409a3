//! How scripts that drive tmux and background jobs lose work, leak processes or hide failure.

mod activity;
mod broad_kills;
mod cleanup;
mod exit_codes;
mod facts;
pub mod inventory;
mod look;
mod pid_files;
mod probes;
mod prompt;
mod silenced;
mod targets;
mod teardown;
mod trap_local;
mod trap_no_exit;
mod trap_overwritten;

use self::look::Look;
use super::Suspect;
use crate::chain::{Project, Unit};
use crate::rule::Rule;
use crate::settings::Settings;

type Check = fn(&Look);

const CHECKS: &[(&str, Check)] = &[
    ("default-votes-healthy", exit_codes::default_votes_healthy),
    ("existence-as-activity", activity::check),
    ("happy-path-cleanup", cleanup::check),
    ("kill-by-name", broad_kills::by_name),
    ("prompt-as-guard", prompt::check),
    ("silenced-failure", silenced::check),
    ("stale-pidfile", pid_files::check),
    ("teardown-on-exit", teardown::check),
    ("tmux-missing-target", targets::missing),
    ("tmux-prefix-target", targets::prefix),
    ("tmux-shared-server", broad_kills::shared_server),
    ("trap-local-variable", trap_local::check),
    ("trap-no-exit", trap_no_exit::check),
    ("trap-overwritten", trap_overwritten::check),
    ("unhandled-exit-code", exit_codes::unhandled_exit_code),
];

/// Runs only the rules that are selected for the unit's file.
pub fn check(project: &Project, unit: &Unit, settings: &Settings) -> Vec<Suspect> {
    let look = Look::new(project, unit, settings);
    let is_selected = |name| {
        Rule::named(name).is_some_and(|it| settings.severity(&unit.source.real_path, it).is_some())
    };
    CHECKS.iter().filter(|(name, _)| is_selected(name)).for_each(|(_, check)| check(&look));
    look.into_suspects()
}
