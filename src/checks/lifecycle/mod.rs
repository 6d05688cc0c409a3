//! How scripts that drive tmux and background jobs lose work, leak processes or hide failure.

mod aborts;
mod activity;
mod broad_kills;
mod cleanup;
mod context;
mod entry_points;
mod exit_codes;
mod facts;
mod hasty;
pub mod inventory;
mod lock_files;
mod locks;
mod lost_work;
mod missing_target;
mod orphans;
mod pane_target;
mod pid_files;
mod prefix_target;
mod probes;
mod prompt;
mod self_match;
mod silenced;
mod teardown;
#[cfg(test)]
mod tests;
mod trap_deferred;
mod trap_local;
mod trap_missing;
mod trap_no_exit;
mod trap_overwritten;
mod vocabulary;
mod waits;
mod window_index;
mod wrappers;
mod wrong_pids;

use self::context::CheckContext;
pub use self::vocabulary::is_interpreter;
use super::Suspect;
use crate::base::rule::Rule;
use crate::base::settings::Settings;
use crate::semantic::{Project, Unit, calls};

type Check = fn(&CheckContext);

const CHECKS: &[(Rule, Check)] = &[
    (Rule::CleanupLosesWork, lost_work::cleanup),
    (Rule::DefaultVotesHealthy, exit_codes::default_votes_healthy),
    (Rule::ErrexitSkipsCleanup, aborts::check),
    (Rule::ExistenceAsActivity, activity::check),
    (Rule::HappyPathCleanup, cleanup::check),
    (Rule::InheritedLock, locks::inherited),
    (Rule::KillByName, broad_kills::by_name),
    (Rule::KillByPort, wrong_pids::by_port),
    (Rule::KillWithoutWait, hasty::check),
    (Rule::KillWithoutWait, entry_points::hasty_handler),
    (Rule::NestedLock, locks::nested),
    (Rule::OrphanedChild, orphans::check),
    (Rule::PromptAsGuard, prompt::check),
    (Rule::ReapedPid, wrong_pids::reaped),
    (Rule::SearchMatchesItself, self_match::check),
    (Rule::SilencedFailure, silenced::check),
    (Rule::StalePidfile, pid_files::check),
    (Rule::StartKillsSession, lost_work::start),
    (Rule::SubshellPid, wrong_pids::of_subshell),
    (Rule::TeardownOnExit, teardown::check),
    (Rule::TmuxExactPaneTarget, pane_target::check),
    (Rule::TmuxMissingTarget, missing_target::check),
    (Rule::TmuxPrefixTarget, prefix_target::check),
    (Rule::TmuxSharedServer, broad_kills::shared_server),
    (Rule::TmuxWindowIndex, window_index::check),
    (Rule::TrapDeferred, trap_deferred::check),
    (Rule::TrapLocalVariable, trap_local::check),
    (Rule::TrapMissingFunction, trap_missing::check),
    (Rule::TrapNoExit, trap_no_exit::check),
    (Rule::TrapOverwritten, trap_overwritten::check),
    (Rule::UnhandledExitCode, exit_codes::unhandled_exit_code),
    (Rule::UnsafeLockFile, lock_files::check),
    (Rule::WaitForNonChild, waits::check),
];

/// Runs the rules that are selected for a file, on it and on the text that is embedded in it.
pub fn check(project: &Project, file: &Unit, settings: &Settings) -> Vec<Suspect> {
    let is_selected =
        |(rule, _): &&(Rule, Check)| settings.severity(&file.source.real_path, *rule).is_some();
    let (checks, whole): (Vec<_>, _) =
        (CHECKS.iter().filter(is_selected).collect(), CheckContext::new(project, file, settings));
    let check = |unit| {
        let context = whole.on(unit);
        checks.iter().for_each(|(_, check)| check(&context));
        context.into_suspects()
    };
    calls::with_embedded(project, file).into_iter().flat_map(check).collect()
}
