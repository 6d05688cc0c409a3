//! The probe of a call: its own options and program, run on sample files and input.

use itertools::Itertools;

use super::call::{Call, Fault, wrapped};
use super::find;
use crate::targets::utilities::{UNKNOWN, UNKNOWN_WORDS, is_known};

const SAMPLE_LINES: [&str; 3] = ["1 one", "2 two", "3 three"];

/// A word for the shell. What is not known becomes `1`, which serves as a name and as a number.
pub fn spell(text: &str) -> String {
    let text = text.replace(UNKNOWN_WORDS, "1").replace(UNKNOWN, "1");
    let is_bare = |c: char| c.is_ascii_alphanumeric() || "-_./=+%:,@".contains(c);
    match !text.is_empty() && text.chars().all(is_bare) {
        true => text,
        false => format!("'{}'", text.replace('\'', r"'\''")),
    }
}

/// The call as it stands, with some arguments replaced by code.
pub fn command_with(call: &Call, replaced: &[(usize, &str)]) -> String {
    let word = |(at, text): (usize, &&str)| match replaced.iter().find(|it| it.0 == at) {
        Some((_, code)) => Some(code.to_string()).filter(|it| !it.is_empty()),
        None if at == 0 => Some(call.name.to_owned()),
        None => (*text != UNKNOWN_WORDS).then(|| spell(text)),
    };
    call.words.iter().enumerate().filter_map(word).join(" ")
}

/// Gives a fault the plain frame, unless it has one of its own.
pub fn complete(call: &Call, fault: &mut Fault) {
    let (Some(working), None) = (fault.working, &fault.code) else { return };
    let line = call.read_on(working);
    let mut operands = line.operands.clone();
    let has_program = |options| !line.has(options);
    let kept = match call.name {
        "sed" => usize::from(has_program(&["e", "f", "expression", "file"])),
        "grep" | "egrep" | "fgrep" => usize::from(has_program(&["e", "f", "regexp", "file"])),
        "chmod" => usize::from(has_program(&["reference"])),
        "basename" | "date" | "dirname" | "env" | "getopt" | "hostname" | "mktemp" | "seq"
        | "sleep" | "tr" | "uname" | "xargs" => operands.len(),
        _ => 0,
    };
    operands.drain(..kept.min(operands.len()));
    let mut replaced: Vec<(usize, &str)> = operands.iter().map(|&at| (at, "file")).collect();
    let places = matches!(call.name, "cp" | "install" | "ln" | "mv");
    match (call.name, &mut replaced[..]) {
        ("mkdir", all) => all.iter_mut().for_each(|it| it.1 = "new"),
        ("chown", [owner, ..]) => owner.1 = "\"$(id -u)\"",
        (_, [sources @ .., last]) if places && !sources.is_empty() => {
            last.1 = if line.has(&["parents"]) || sources.len() > 1 { "folder" } else { "new" };
            sources.iter_mut().skip(1).for_each(|it| it.1 = "");
        }
        _ => {}
    }
    for option in &line.options {
        let Some((at, value)) = option.value else { continue };
        let is_own_word = at != option.at;
        let sample = match (call.name, option.name) {
            (_, "t" | "target-directory") if places => "folder",
            ("date", "d" | "date") if !is_known(value) && !value.starts_with('@') => "2020-01-02",
            ("realpath", _) => "folder",
            ("base64", "i") | ("xargs", "a") | (_, "reference") => "file",
            ("base64", "o") => "new",
            _ => continue,
        };
        replaced.extend(is_own_word.then_some((at, sample)));
    }
    // The command behind a wrapper is no part of the fault, and may do anything.
    if let Some(start) = wrapped(call.name, &call.words) {
        replaced.extend(
            (start..call.words.len()).map(|at| (at, if at == start { "echo" } else { "" })),
        );
    }
    if call.name == "find" {
        replaced = find::sampled(&call.words);
    }
    let mut command = command_with(call, &replaced);
    if call.gets_operands || line.is_open && operands.is_empty() && kept == 1 {
        command +=
            if places && !line.has(&["t", "target-directory"]) { " file new" } else { " file" };
    }
    // What these print changes from run to run.
    let is_unsteady = matches!(
        call.name,
        "date" | "du" | "hostname" | "ls" | "mktemp" | "readlink" | "realpath" | "stat" | "uname"
    ) || matches!(call.name, "nproc" | "shuf");
    let edits = call.name == "sed" && line.has(&["i", "I", "in-place"]);
    let decodes = call.name == "base64" && line.has(&["d", "D", "decode"]);
    let samples = if decodes { &["b25lCg=="][..] } else { &SAMPLE_LINES };
    let lines = fault.input.iter().map(String::as_str).chain(samples.iter().copied());
    fault.setup = format!("printf '%s\\n' {} >file\n{}", lines.map(spell).join(" "), fault.setup);
    if command.contains("folder") {
        fault.setup += "mkdir -p folder\n";
    }
    let (quiet, shown) =
        (if is_unsteady { " >/dev/null" } else { "" }, if edits { "\ncat file\nls" } else { "" });
    fault.code = Some(format!("{command} <file{quiet}\noutcome{shown}"));
}
