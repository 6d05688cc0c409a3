//! What the user asked for: the flags of `shdrift drill`, which the observer gets too.

use std::ffi::OsString;
use std::time::Duration;

use regex::Regex;
use serde::{Deserialize, Serialize};

use super::Signal;
use super::stub::Stub;

const LONGEST_WAIT: Duration = Duration::from_secs(24 * 60 * 60);

/// The patterns are valid regular expressions.
#[derive(Clone, clap::Args, Serialize, Deserialize)]
pub struct Request {
    /// Hit each process whose command line matches, in turn [default: the command itself]
    #[arg(long, value_name = "REGEX", value_parser = pattern)]
    pub victim: Option<String>,

    /// The signal to send; may be repeated [default: TERM, INT, HUP and KILL]
    #[arg(long, value_name = "NAME", value_delimiter = ',', value_parser = Signal::named)]
    pub signal: Vec<Signal>,

    /// Replace a program, by name or path, with an idle stand-in or with FILE; may be repeated
    #[arg(long, value_name = "NAME[=FILE]", value_parser = Stub::parse)]
    pub stub: Vec<Stub>,

    /// Processes that are meant to stay, and so are no survivors; may be repeated
    #[arg(long, value_name = "REGEX", value_parser = pattern)]
    pub keep: Vec<String>,

    /// Also show this file or folder in the namespace; may be repeated
    #[arg(long, value_name = "PATH")]
    pub read_only: Vec<OsString>,

    /// How to print the report
    #[arg(long, value_enum, default_value = "pretty")]
    pub format: Format,

    /// The command to drill, and its arguments
    #[arg(required = true, trailing_var_arg = true)]
    pub command: Vec<OsString>,

    /// Signal when a line of output matches, instead of when the processes have settled
    #[arg(long, value_name = "REGEX", value_parser = pattern, help_heading = "Timing")]
    pub ready: Option<String>,

    /// Signal this long after the start, or after the --ready line
    #[arg(long, value_name = "SECONDS", value_parser = seconds, help_heading = "Timing")]
    pub after: Option<Duration>,

    /// Wait at least this long after the signal before looking again
    #[arg(long, value_name = "SECONDS", value_parser = seconds, help_heading = "Timing")]
    #[arg(default_value = "1.5")]
    pub grace: Duration,

    #[command(flatten)]
    pub caps: Caps,
}

#[derive(Clone, Copy, clap::Args, Serialize, Deserialize)]
#[command(next_help_heading = "Caps on each run")]
pub struct Caps {
    /// Give up on a run after this long
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    #[arg(default_value = "120")]
    pub timeout: Duration,

    /// The most processes at once
    #[arg(long, value_name = "COUNT", default_value = "512")]
    pub max_processes: usize,

    /// The most memory for all processes together
    #[arg(long, value_name = "MIB", default_value = "2048")]
    pub max_memory: u32,

    /// The most that new files may take
    #[arg(long, value_name = "MIB", default_value = "512")]
    pub max_disk: u32,
}

#[derive(Clone, Copy, clap::ValueEnum, Serialize, Deserialize)]
pub enum Format {
    Pretty,
    Json,
    Markdown,
    Html,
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
