//! Tells casualties from processes that would have ended anyway, by a run in which nobody is hit.

use std::time::Duration;

use anyhow::{Context, Result, bail};

use super::namespace::NamespaceRun;
use crate::drill::protocol::{Answer, Death, Signalled, Undisturbed};
use crate::drill::{Fate, Scenario};

/// How much longer a process may live in the undisturbed run, and still have ended by itself.
const LEEWAY: Duration = Duration::from_millis(1500);

pub fn find_casualties(runs: &mut [Signalled], mut undisturbed: NamespaceRun) -> Result<()> {
    let deaths = runs.iter().flat_map(|run| &run.suspects).map(|suspect| suspect.ended);
    let Some(last_death) = deaths.max() else { return Ok(()) };
    undisturbed.stop_at(last_death + LEEWAY);
    let Answer::Undisturbed(natural) = undisturbed.answer().context("in the undisturbed run")?
    else {
        bail!("the observer disturbed the undisturbed run")
    };
    for Signalled { scenario, suspects, .. } in runs {
        // One natural death accounts for one suspect, however many look alike.
        let mut natural_deaths = natural.deaths.clone();
        for suspect in suspects.iter() {
            let is_match = |twin: &Death| {
                lived_alike(suspect, twin) && is_same_command(suspect, twin, scenario, &natural)
            };
            if let Some(position) = natural_deaths.iter().position(is_match) {
                natural_deaths.swap_remove(position);
                scenario.before.mark(suspect.pid, Fate::EndsByItself);
            } else {
                scenario.before.mark(suspect.pid, Fate::Casualty);
                scenario.casualties.push(suspect.command.clone());
            }
        }
    }
    Ok(())
}

fn lived_alike(suspect: &Death, twin: &Death) -> bool {
    let life = |death: &Death| death.ended - death.born;
    (life(suspect) / 2..life(suspect) + LEEWAY).contains(&life(twin))
}

/// Command lines that each occur in only one of the two runs may differ by a random name.
fn is_same_command(suspect: &Death, twin: &Death, hit: &Scenario, natural: &Undisturbed) -> bool {
    twin.command == suspect.command
        || (twin.outline == suspect.outline
            && !natural.commands.contains(&suspect.command)
            && hit.before.processes.iter().all(|process| process.command != twin.command))
}
