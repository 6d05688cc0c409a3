//! `shdrift drill`: crash an orchestrator in a disposable namespace.

use std::collections::BTreeMap;
use std::io::Write;

use anyhow::Result;
use indicatif::ProgressBar;
use itertools::Itertools;

use super::Exit;
use crate::drill::{self, Failure, Format, Progress, Request, Scenario};
use crate::report::{self, visible};

const EXAMPLES: &str = "\
Examples:
  shdrift drill -- ./gate.sh
      Hit the script with TERM, INT, HUP and KILL. What does it leave running?
  shdrift drill --stub claude --victim 'claude .*' --signal KILL -- ./start-swarm.sh
      Kill each agent in turn. Who else dies?
  shdrift drill --stub claude=./fake-claude.sh --format html -- ./loop.sh > drill.html
      With an agent of your own that edits a file. Does a crash lose its work?";

/// Crash an orchestrator in a disposable namespace, and show what died and what was left
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    request: Request,
}

pub fn run(Args { request }: Args) -> Result<Exit> {
    let bar = report::progress_bar("drilling", 1);
    bar.tick();
    // The bar must be gone before anything is printed.
    let result = drill::run(&request, &Meter(bar));
    let scenarios = match result {
        Ok(scenarios) => scenarios,
        Err(error) => {
            let Some(failure) = error.downcast_ref::<Failure>() else { return Err(error) };
            report::complain(format_args!("{error:#}"));
            tell(&report::drill::failure(failure));
            return Ok(Exit::Failure);
        }
    };
    let command = request.command.iter().map(|word| word.to_string_lossy()).join(" ");
    match request.format {
        Format::Pretty => report::print(&report::drill::pretty(&scenarios))?,
        Format::Markdown => report::print_document(&report::drill::markdown(&command, &scenarios))?,
        Format::Html => report::print_bytes(report::drill::html(&command, &scenarios).as_bytes())?,
        Format::Json => report::json::print(BTreeMap::from([("scenarios", &scenarios)]))?,
    }
    Ok(if scenarios.iter().all(Scenario::is_clean) { Exit::Clean } else { Exit::Findings })
}

/// A bar on a terminal, and a line for each scenario in a log.
struct Meter(ProgressBar);

impl Progress for Meter {
    fn note(&self, note: &str) {
        self.0.suspend(|| tell(&format!("note: {}\n", visible(note))));
    }

    fn finished(&self, scenario: &Scenario, of: usize) {
        let title = report::drill::title(scenario, 70);
        self.0.set_length(of as u64);
        self.0.inc(1);
        if self.0.is_hidden() {
            tell(&format!("drilled {}/{of}: {title}\n", self.0.position()));
        }
        self.0.set_message(title);
    }
}

fn tell(styled: &str) {
    // With standard error gone, the report and the exit status still stand.
    let _ = anstream::stderr().write_all(report::disarmed(styled).as_bytes());
}
