//! The report of a drill: a table of scenarios, the processes around each fault, and advice.

use itertools::Itertools;
use unicode_width::UnicodeWidthStr;

use super::style::{self, paint};
use super::text::{branches, pieces};
use super::{counted, terminal_width, visible};
use crate::drill::{Failure, Fate, Listed, Scenario, Signal, Snapshot};

const MOST_OUTPUT_LINES: usize = 40;
const MOST_PROCESSES: usize = 60;

const TRAP_ADVICE: &str = "\
Stop the children in an EXIT trap, and turn each signal into an exit, since zsh and dash
skip the EXIT trap when a signal such as TERM ends them:
    trap 'kill \"$child\"' EXIT     # or: tmux kill-session -t \"=$session\"
    trap 'exit 143' TERM; trap 'exit 130' INT; trap 'exit 129' HUP";

const WATCH_ADVICE: &str = "\
No trap runs on KILL. Have each child watch its parent, and end with it:
    while kill -0 \"$parent\" 2>/dev/null; do sleep 1; done; kill \"$child\"";

const KEEP_ADVICE: &str = "\
Name what is meant to stay with --keep, and give slow teardown more time with --grace.";

const TEARDOWN_ADVICE: &str = "\
One process's exit takes others down, so a crash counts as a request to stop everything.
Make teardown explicit: a stop command of its own, not the tail of one pane's command or a
trap around one participant.";

const UNMOVED_ADVICE: &str = "\
A victim ran on after the signal, so its teardown was not seen. It may ignore the signal, as
background jobs do with INT, or its trap may lack an `exit`. A shell also puts off a trap until
its foreground command ends, whereas `command & wait $!` is interrupted at once.";

pub fn pretty(scenarios: &[Scenario]) -> String {
    let width = terminal_width();
    let faulty: Vec<&Scenario> = scenarios.iter().filter(|one| !one.is_clean()).collect();
    let shown = if faulty.is_empty() { scenarios.iter().take(1).collect() } else { faulty.clone() };
    // Signals that had the same effect share one pair of trees.
    let alike = shown.chunk_by(|one, other| has_same_effect(one, other));
    let mut sections: Vec<String> = alike.map(|alike| details(alike, width)).collect();
    sections.push(table(scenarios, width));
    for advice in advice(scenarios) {
        let text = advice.replace('\n', "\n      ");
        sections.push(format!("{} {text}\n", paint(style::ACCENT, "help:")));
    }
    let total = counted(scenarios.len(), "scenario");
    let unmoved = scenarios.iter().filter(|scenario| !scenario.victim_ended).count();
    let clean = format!("No survivors and no casualties in {total}");
    let verdict = match (faulty.len(), unmoved) {
        (0, 0) => paint(style::GOOD, format!("{clean}.")),
        (0, _) => paint(style::DOUBT, format!("{clean}, but in {unmoved} the victim ran on.")),
        (count, _) => paint(style::BAD, format!("Survivors or casualties in {count} of {total}.")),
    };
    sections.push(verdict + "\n");
    sections.join("\n")
}

pub fn title(scenario: &Scenario, width: usize) -> String {
    format!("{} to {}", scenario.signal, victim(scenario, width))
}

/// What follows the complaint about a run that gave no answer.
pub fn failure(failure: &Failure) -> String {
    let lines: Vec<&str> = failure.output.lines().filter(|line| !line.trim().is_empty()).collect();
    let mut text = heading("The command's output", lines.is_empty());
    for line in &lines[lines.len().saturating_sub(MOST_OUTPUT_LINES)..] {
        text += &format!("  │ {}\n", visible(&line.replace('\t', "    ")));
    }
    text + &snapshot("Its processes", &failure.snapshot, terminal_width().max(160))
}

fn has_same_effect(one: &Scenario, other: &Scenario) -> bool {
    one.signal != other.signal
        && (&one.victim, one.victim_ended) == (&other.victim, other.victim_ended)
        && (&one.survivors, &one.casualties) == (&other.survivors, &other.casualties)
}

fn table(scenarios: &[Scenario], width: usize) -> String {
    let mut text = paint(style::STRONG, "signal  survivors  casualties  victim") + "\n";
    let count = |processes: &[String], width: usize| match processes.len() {
        0 => format!("{:>width$}", 0),
        count => paint(style::BAD, format!("{count:>width$}")),
    };
    for scenario in scenarios {
        let remark = if scenario.victim_ended { "" } else { " (ran on)" };
        text += &format!(
            "{:<6}  {}  {}  {}{}\n",
            scenario.signal,
            count(&scenario.survivors, 9),
            count(&scenario.casualties, 10),
            victim(scenario, width.saturating_sub(31 + remark.len())),
            paint(style::DOUBT, remark),
        );
    }
    text
}

fn details(alike: &[&Scenario], width: usize) -> String {
    let scenario = alike[0];
    let lead = format!("{} to ", alike.iter().map(|scenario| scenario.signal).join(", "));
    let victim = victim(scenario, width.saturating_sub(lead.len()));
    let mut text = paint(style::STRONG, lead + &victim) + "\n";
    text += &snapshot("Before", &scenario.before, width);
    if !scenario.ran_afterwards.is_empty() {
        text += &heading("Then ran", false);
        for command in &scenario.ran_afterwards {
            text += &format!("  {}\n", shortened(command, width - 2));
        }
    }
    text + &snapshot("After", &scenario.after, width)
}

fn heading(title: &str, is_empty: bool) -> String {
    paint(style::ACCENT, format!("{title}:")) + if is_empty { " none\n" } else { "\n" }
}

fn snapshot(title: &str, snapshot: &Snapshot, width: usize) -> String {
    let processes = &snapshot.processes;
    let mut text = heading(title, processes.is_empty());
    for (index, process) in processes.iter().enumerate() {
        if index < MOST_PROCESSES || process.fate.is_some() {
            text += &process_line(snapshot, process, width);
        }
    }
    let left_out = processes.iter().skip(MOST_PROCESSES).filter(|p| p.fate.is_none()).count();
    if left_out > 0 {
        text += &format!("  and {left_out} more\n");
    }
    for server in snapshot.tmux_sessions.chunk_by(|one, other| one.socket == other.socket) {
        let names = server.iter().map(|session| &session.name).join(", ");
        text += &format!("  tmux sessions: {}\n", visible(&names));
    }
    text
}

fn process_line(snapshot: &Snapshot, process: &Listed, width: usize) -> String {
    let all = &snapshot.processes;
    let is_last = |child: &Listed| {
        all.iter().rfind(|other| other.parent == child.parent).is_some_and(|p| p.pid == child.pid)
    };
    let lineage = snapshot.lineage(process).filter(|it| snapshot.parent_of(it).is_some());
    let mut stems: Vec<bool> = lineage.map(|it| !is_last(it)).collect();
    stems.reverse();
    let branches = branches(&stems);
    let (label, colour) = match process.fate {
        Some(Fate::Victim) => ("victim", style::DOUBT),
        Some(Fate::Survivor) => ("survivor", style::BAD),
        Some(Fate::Casualty) => ("casualty", style::BAD),
        Some(Fate::Kept) => ("kept", style::GOOD),
        Some(Fate::EndsByItself) => ("finishes", style::FAINT),
        None => ("", style::FAINT),
    };
    // A server's command line is that of its first client, which only misleads.
    let command = if process.is_tmux_server { "tmux server" } else { &process.command };
    let room = width.saturating_sub(12 + branches.width());
    let command = in_session(snapshot.session_of(process), command, room);
    format!("  {}  {branches}{command}\n", paint(colour, format!("{label:<8}")))
}

fn advice(scenarios: &[Scenario]) -> Vec<&'static str> {
    let any = |fits: fn(&Scenario) -> bool| scenarios.iter().any(fits);
    let fitting = [
        (
            TRAP_ADVICE,
            any(|s| s.victim_ended && !s.survivors.is_empty() && s.signal != Signal::Kill),
        ),
        (WATCH_ADVICE, any(|s| !s.survivors.is_empty() && s.signal == Signal::Kill)),
        (UNMOVED_ADVICE, any(|s| !s.victim_ended)),
        (KEEP_ADVICE, any(|s| !s.survivors.is_empty())),
        (TEARDOWN_ADVICE, any(|s| !s.casualties.is_empty())),
    ];
    fitting.into_iter().filter_map(|(advice, fits)| fits.then_some(advice)).collect()
}

/// Agents are often told apart only by the session that they run in.
fn victim(scenario: &Scenario, width: usize) -> String {
    let before = &scenario.before;
    let victim = before.processes.iter().find(|process| process.fate == Some(Fate::Victim));
    let session = victim.and_then(|it| before.lineage(it).find_map(|it| before.session_of(it)));
    in_session(session, &scenario.victim, width)
}

fn in_session(session: Option<&str>, command: &str, width: usize) -> String {
    let label = session.map(|name| format!("[{}] ", visible(name))).unwrap_or_default();
    let command = shortened(command, width.saturating_sub(label.width()));
    label + &command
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
