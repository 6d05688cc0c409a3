//! How scripts that drive tmux and background jobs lose work, leak processes or hide failure.

mod facts;
pub mod inventory;
mod look;
mod prompt;
mod teardown;

use self::look::Look;
use super::Suspect;
use crate::chain::{Project, Unit};
use crate::rule::Rule;
use crate::settings::Settings;

type Check = fn(&Look);

const CHECKS: &[(&str, Check)] = &[];

/// Runs only the rules that are selected for the unit's file.
pub fn check(project: &Project, unit: &Unit, settings: &Settings) -> Vec<Suspect> {
    let look = Look::new(project, unit, settings);
    let is_selected = |name| {
        Rule::named(name).is_some_and(|it| settings.severity(&unit.source.real_path, it).is_some())
    };
    CHECKS.iter().filter(|(name, _)| is_selected(name)).for_each(|(_, check)| check(&look));
    look.into_suspects()
}
