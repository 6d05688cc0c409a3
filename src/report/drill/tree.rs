//! The processes before and after a signal, drawn as trees.

use itertools::Itertools;
use unicode_width::UnicodeWidthStr;

use crate::drill::{Fate, Listed, Pane, Scenario, Snapshot};
use crate::report::style::{self, paint};
use crate::report::text::{branches, pieces, visible};

/// The columns of a tree in Markdown and HTML.
pub const DOCUMENT_WIDTH: usize = 130;

const MOST_PROCESSES: usize = 60;

/// The indent and the label in front of each process.
const MARGIN: usize = 12;

pub struct Line {
    pub fate: Option<Fate>,
    pub text: String,
}

/// What ran before the signal, because of it, and after it, as styled text.
pub fn course(scenario: &Scenario, width: usize) -> String {
    let mut text = styled("Before", &scenario.before, width);
    if !scenario.ran_afterwards.is_empty() {
        text += &heading("Then ran", false);
        text.extend(ran_afterwards(scenario, width - 2).iter().map(|it| format!("  {it}\n")));
    }
    text + &styled("After", &scenario.after, width)
}

pub fn ran_afterwards(scenario: &Scenario, width: usize) -> Vec<String> {
    scenario.ran_afterwards.iter().map(|command| shortened(command, width)).collect()
}

pub fn heading(title: &str, is_empty: bool) -> String {
    paint(style::ACCENT, format!("{title}:")) + if is_empty { " none\n" } else { "\n" }
}

pub fn styled(title: &str, snapshot: &Snapshot, width: usize) -> String {
    let mut text = heading(title, snapshot.processes.is_empty());
    for line in lines(snapshot, width) {
        let colour = match line.fate {
            Some(Fate::Victim) => style::DOUBT,
            Some(Fate::Survivor | Fate::Casualty) => style::BAD,
            Some(Fate::Kept) => style::GOOD,
            Some(Fate::EndsByItself) | None => style::FAINT,
        };
        text +=
            &format!("  {}  {}\n", paint(colour, format!("{:<8}", label(line.fate))), line.text);
    }
    text.extend(notes(snapshot).iter().map(|note| format!("  {note}\n")));
    text
}

pub fn lines(snapshot: &Snapshot, width: usize) -> Vec<Line> {
    let all = snapshot.processes.iter().enumerate();
    let shown = all.filter(|(index, process)| *index < MOST_PROCESSES || process.fate.is_some());
    shown.map(|(_, process)| line(snapshot, process, width)).collect()
}

/// What stands under a tree.
pub fn notes(snapshot: &Snapshot) -> Vec<String> {
    let rest = snapshot.processes.iter().skip(MOST_PROCESSES);
    let left_out = rest.filter(|process| process.fate.is_none()).count();
    let servers = snapshot.tmux_sessions.chunk_by(|one, other| one.socket == other.socket);
    let sessions = servers.map(|server| server.iter().map(|it| visible(&it.name)).join(", "));
    let left_out = (left_out > 0).then(|| format!("and {left_out} more"));
    left_out.into_iter().chain(sessions.map(|names| format!("tmux sessions: {names}"))).collect()
}

pub fn label(fate: Option<Fate>) -> &'static str {
    match fate {
        Some(Fate::Victim) => "victim",
        Some(Fate::Survivor) => "survivor",
        Some(Fate::Casualty) => "casualty",
        Some(Fate::Kept) => "kept",
        Some(Fate::EndsByItself) => "finishes",
        None => "",
    }
}

fn line(snapshot: &Snapshot, process: &Listed, width: usize) -> Line {
    let all = &snapshot.processes;
    let is_last = |child: &Listed| {
        all.iter().rfind(|other| other.parent == child.parent).is_some_and(|p| p.pid == child.pid)
    };
    let lineage = snapshot.lineage(process).filter(|it| snapshot.parent_of(it).is_some());
    let mut stems: Vec<bool> = lineage.map(|it| !is_last(it)).collect();
    stems.reverse();
    let branches = branches(&stems);
    // A server's command line is that of its first client, which only misleads.
    let command = if process.is_tmux_server { "tmux server" } else { &process.command };
    let room = width.saturating_sub(MARGIN + branches.width());
    let text = branches + &in_pane(snapshot, process.pane.as_ref(), command, room);
    Line { fate: process.fate, text }
}

/// Agents are often told apart only by the pane that they run in.
pub fn victim(scenario: &Scenario, width: usize) -> String {
    in_pane(&scenario.before, scenario.victim_pane.as_ref(), &scenario.victim, width)
}

fn in_pane(snapshot: &Snapshot, pane: Option<&Pane>, command: &str, width: usize) -> String {
    let label = pane.map(|pane| format!("[{}] ", visible(&target(snapshot, pane))));
    let label = label.unwrap_or_default();
    let command = shortened(command, width.saturating_sub(label.width()));
    label + &command
}

/// As `tmux -t` takes it: `session:window.pane`, or the session alone where that says it all.
fn target(snapshot: &Snapshot, Pane { session, window, window_name, pane }: &Pane) -> String {
    let panes = snapshot.processes.iter().filter_map(|process| process.pane.as_ref());
    let panes = panes.filter(|other| other.session == *session).collect_vec();
    let is_shared = panes.iter().any(|it| it.window_name == *window_name && it.window != *window);
    match window_name {
        None if panes.len() <= 1 => session.clone(),
        Some(name) if !is_shared => format!("{session}:{name}.{pane}"),
        Some(_) | None => format!("{session}:{window}.{pane}"),
    }
}

/// Drops the folders from paths first, and then the end.
fn shortened(text: &str, width: usize) -> String {
    let (text, width) = (visible(text), width.max(20));
    if text.width() <= width {
        return text.into_owned();
    }
    let without_folders = |word: &str| match word.rsplit_once('/') {
        Some((folders, name)) if folders.starts_with('/') => format!("…/{name}"),
        Some(_) | None => word.to_owned(),
    };
    let text = text.split(' ').map(without_folders).join(" ");
    if text.width() <= width {
        return text;
    }
    format!("{}…", pieces(&text, width - 1).next().unwrap_or_default())
}
