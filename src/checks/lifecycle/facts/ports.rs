//! Kills that find their victims by a port.

use super::kills::{Kill, checks_identity};
use super::wording::literal_text;
use crate::semantic::Site;
use crate::semantic::trace::{outlines, program};

/// The command that finds, by a port, what this one kills.
pub fn port_search(site: Site<'_>) -> Option<Site<'_>> {
    let is_about_port = |it: Site| {
        let text = literal_text(it);
        match &*program(it) {
            "lsof" => it.flags("s").has('i') || text.contains("-i") || text.contains("-ti"),
            "fuser" => text.contains("tcp") || text.contains("udp"),
            _ => false,
        }
    };
    match Kill::at(site).filter(|it| it.terminates() && !it.is_by_name) {
        Some(kill) => {
            let trace = kill.trace();
            let search = trace.commands.iter().copied().find(|it| is_about_port(*it));
            search.or(trace.runs(&["ss", "netstat"])).filter(|_| {
                !checks_identity(
                    &trace
                        .commands
                        .iter()
                        .copied()
                        .filter(|it| !matches!(&*program(*it), "lsof"))
                        .collect::<Vec<_>>(),
                )
            })
        }
        None if site.launched().iter().take(3).any(|it| it.plain() == Some("kill-port")) => {
            Some(site)
        }
        None => Some(site).filter(|it| {
            program(*it) == "fuser"
                && is_about_port(*it)
                && it
                    .arguments()
                    .iter()
                    .any(|it| it.plain().is_some_and(|it| it.starts_with('-') && it.contains('k')))
        }),
    }
}

/// The numbers among a command's arguments that can be ports.
pub fn ports_in(site: Site) -> Vec<u16> {
    let texts = site.arguments().iter().flat_map(|it| outlines(site, it));
    let numbers = |text: String| -> Vec<u16> {
        text.split(|c: char| !c.is_ascii_digit()).filter_map(|it| it.parse().ok()).collect()
    };
    texts.flat_map(numbers).collect()
}
