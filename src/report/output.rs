//! Writing to standard output and standard error, whose reader may have gone.

use std::fmt::{Display, Write as _};
use std::io::{self, ErrorKind, IsTerminal, Write};

use anstream::{AutoStream, ColorChoice};
use anyhow::{Context, Result};
use serde::Serialize;

use super::log_commands::disarmed;
use super::style::{self, paint};
use super::text::{is_hidden, visible};

/// Prints styled text. The styles are kept only on a terminal, and without `NO_COLOR`.
pub fn print(styled: &str) -> Result<()> {
    print_document(&in_style(styled))
}

/// Prints text for people that has no styles, such as Markdown.
pub fn print_document(text: &str) -> Result<()> {
    print_bytes(disarmed(text).as_bytes())
}

pub(super) fn in_style(styled: &str) -> String {
    let is_plain = AutoStream::choice(&io::stdout()) == ColorChoice::Never;
    if is_plain { style::unstyled(styled) } else { styled.to_owned() }
}

/// Prints exactly these bytes. A closed pipe changes neither the work nor the exit status.
pub fn print_bytes(bytes: &[u8]) -> Result<()> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(bytes).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        result => result.context("cannot write to standard output"),
    }
}

/// Prints a script or a patch: exactly for a program, and with no live escape for a terminal.
pub fn print_code(bytes: &[u8]) -> Result<()> {
    match io::stdout().is_terminal() {
        true => print_bytes(super::pretty::copyable(&String::from_utf8_lossy(bytes)).as_bytes()),
        false => print_bytes(bytes),
    }
}

pub fn print_json(value: &impl Serialize) -> Result<()> {
    print_bytes(to_json(value)?.as_bytes())
}

/// serde_json escapes only the ASCII controls, and a terminal obeys others too. A workflow's log
/// obeys `##[`, which can only stand in a string.
fn to_json(value: &impl Serialize) -> Result<String> {
    let json = serde_json::to_string_pretty(value)?.replace("##[", r"##\u005b");
    let mut escaped = String::with_capacity(json.len() + 1);
    for c in json.chars().chain(['\n']) {
        if c != '\n' && is_hidden(c) {
            for unit in c.encode_utf16(&mut [0; 2]) {
                write!(escaped, "\\u{unit:04x}")?;
            }
        } else {
            escaped.push(c);
        }
    }
    Ok(escaped)
}

/// One line on standard error, about something that shdrift could not do.
pub fn complain(cause: impl Display) {
    let cause = disarmed(&visible(&cause.to_string())).into_owned();
    let line = format!("{} {cause}\n", paint(style::BAD, "error:"));
    // With standard error gone, only the exit status can report the failure.
    let _ = anstream::stderr().write_all(line.as_bytes());
}

/// One line on standard error, about something that shdrift did beside its report.
pub fn tell(news: impl Display) {
    let _ = writeln!(anstream::stderr(), "{}", disarmed(&news.to_string()));
}

/// The columns that a report may fill; fixed in a pipe, so that logs are alike everywhere.
pub fn terminal_width() -> usize {
    terminal_size::terminal_size_of(io::stdout())
        .map_or(100, |(width, _)| usize::from(width.0).clamp(40, 160))
}
