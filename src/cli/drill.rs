//! `shdrift drill`: crash an orchestrator in a disposable namespace.

use std::ffi::OsString;
use std::io::Write;
use std::time::Duration;

use anyhow::Result;
use indicatif::ProgressBar;
use regex::Regex;

use super::Exit;
use crate::drill::{self, Caps, Failure, Progress, Request, Scenario, Signal};
use crate::report::{self, visible};

const EXAMPLES: &str = "\
Examples:
  shdrift drill -- ./gate.sh
      Hit the script with TERM, INT, HUP and KILL. What does it leave running?
  shdrift drill --stub claude --victim 'claude .*' --signal KILL -- ./start-swarm.sh
      Kill each agent in turn. Who else dies?";

const LONGEST_WAIT: Duration = Duration::from_secs(24 * 60 * 60);

/// Crash an orchestrator in a disposable namespace, and show what died and what was left
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Hit each process whose command line matches, in turn [default: the command itself]
    #[arg(long, value_name = "REGEX", value_parser = pattern)]
    victim: Option<String>,

    /// The signal to send; may be repeated [default: TERM, INT, HUP and KILL]
    #[arg(long, value_name = "NAME", value_delimiter = ',', value_parser = Signal::named)]
    signal: Vec<Signal>,

    /// Replace a program, by name or path, with an idle stand-in; may be repeated
    #[arg(long, value_name = "PROGRAM")]
    stub: Vec<String>,

    /// Processes that are meant to stay, and so are no survivors; may be repeated
    #[arg(long, value_name = "REGEX", value_parser = pattern)]
    keep: Vec<String>,

    /// Also show this file or folder in the namespace; may be repeated
    #[arg(long, value_name = "PATH")]
    read_only: Vec<OsString>,

    /// How to print the report
    #[arg(long, value_enum, default_value = "pretty")]
    format: Format,

    /// The command to drill, and its arguments
    #[arg(required = true, trailing_var_arg = true)]
    command: Vec<OsString>,

    /// Signal when a line of output matches, instead of when the processes have settled
    #[arg(long, value_name = "REGEX", value_parser = pattern, help_heading = "Timing")]
    ready: Option<String>,

    /// Signal this long after the start, or after the --ready line
    #[arg(long, value_name = "SECONDS", value_parser = seconds, help_heading = "Timing")]
    after: Option<Duration>,

    /// Wait at least this long after the signal before looking again
    #[arg(long, value_name = "SECONDS", value_parser = seconds, help_heading = "Timing")]
    #[arg(default_value = "1.5")]
    grace: Duration,

    /// Give up on a run after this long
    #[arg(long, value_name = "SECONDS", value_parser = seconds, help_heading = "Caps on each run")]
    #[arg(default_value = "120")]
    timeout: Duration,

    /// The most processes at once
    #[arg(long, value_name = "COUNT", default_value = "512", help_heading = "Caps on each run")]
    max_processes: usize,

    /// The most memory for all processes together
    #[arg(long, value_name = "MIB", default_value = "2048", help_heading = "Caps on each run")]
    max_memory: u32,

    /// The most that new files may take
    #[arg(long, value_name = "MIB", default_value = "512", help_heading = "Caps on each run")]
    max_disk: u32,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Pretty,
    Json,
}

pub fn run(args: Args) -> Result<Exit> {
    let format = args.format;
    let bar = report::progress_bar("drilling", 1);
    bar.tick();
    let result = drill::run(&args.into_request(), &Meter(bar));
    let scenarios = match result {
        Ok(scenarios) => scenarios,
        Err(error) => {
            let Some(failure) = error.downcast_ref::<Failure>() else { return Err(error) };
            report::complain(format_args!("{error:#}"));
            tell(&report::drill::failure(failure));
            return Ok(Exit::Failure);
        }
    };
    match format {
        Format::Pretty => report::print(&report::drill::pretty(&scenarios))?,
        Format::Json => report::print_json(&report::drill::json(&scenarios))?,
    }
    Ok(if scenarios.iter().all(Scenario::is_clean) { Exit::Clean } else { Exit::Findings })
}

impl Args {
    fn into_request(self) -> Request {
        let mut signals = Vec::new();
        for &signal in if self.signal.is_empty() { &Signal::USUAL[..] } else { &self.signal } {
            if !signals.contains(&signal) {
                signals.push(signal);
            }
        }
        Request {
            command: self.command,
            victim: self.victim,
            signals,
            stubs: self.stub,
            keep: self.keep,
            read_only: self.read_only,
            after: self.after,
            ready: self.ready,
            grace: self.grace,
            caps: Caps {
                time: self.timeout,
                processes: self.max_processes,
                memory_mib: self.max_memory,
                disk_mib: self.max_disk,
            },
        }
    }
}

fn pattern(text: &str) -> Result<String, String> {
    if text.is_empty() {
        return Err("an empty pattern would match everything".to_owned());
    }
    // The last line of regex's message is the cause; the others draw the pattern.
    let cause = |error: regex::Error| {
        error.to_string().lines().last().unwrap_or_default().replace("error: ", "")
    };
    Regex::new(text).map(|_| text.to_owned()).map_err(cause)
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let number = text.strip_suffix('s').unwrap_or(text).parse().ok();
    (number.and_then(|number| Duration::try_from_secs_f64(number).ok()))
        .filter(|length| *length <= LONGEST_WAIT)
        .ok_or("expected a number of seconds, such as 2 or 0.5, of at most a day")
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
    let _ = anstream::stderr().write_all(styled.as_bytes());
}
