//! Edits that give a data file another name, wherever a project mentions it.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use fastrand::Rng;
use regex::Regex;

use super::edit::{Edit, Files, Kind, Splice};

/// Words that would matter as code, or to a check that searches text.
const WORDS: [&str; 12] = [
    "echo", "printf", "kill", "exit", "return", "true", "trap", "wait", "sleep", "tmux", "zsh",
    "set",
];

static NAME: LazyLock<Regex> = LazyLock::new(|| {
    let extension = "txt|log|csv|tsv|json|dat|out|tmp|list|lock|pid|state|conf";
    Regex::new(&format!(r#"[\s/"'=<>]([a-z][a-z0-9_-]*\.({extension}))\b"#)).unwrap()
});

pub fn edits(files: &Files, rng: &mut Rng) -> Vec<Edit> {
    let mut mentions = BTreeMap::<_, Vec<_>>::new();
    for (file, (_, text)) in files.iter().enumerate() {
        for found in NAME.captures_iter(text) {
            let (_, [name, extension]) = found.extract();
            mentions.entry((name, extension)).or_default().push((file, found.get(1).unwrap()));
        }
    }
    let all: String = files.iter().map(|(path, text)| format!("{path}\n{text}")).collect();
    let mut edits = Vec::new();
    for (number, ((name, extension), places)) in mentions.iter().enumerate() {
        // `*.log` or `$job.log` may be one more way to the same file.
        let suffix = format!(".{extension}");
        let literal = mentions.iter().filter(|((_, it), _)| it == extension);
        let known: usize = literal.map(|(_, places)| places.len()).sum();
        if all.matches(&suffix).count() > known || all.matches(name).count() > places.len() {
            continue;
        }
        let mut words = WORDS;
        rng.shuffle(&mut words);
        let words = words.join("-");
        // The second form also drops what the old name said.
        // These extensions say what a file holds, which rules may go by.
        let kept = if matches!(*extension, "json" | "lock" | "pid") { &suffix } else { "" };
        let text =
            if rng.bool() { format!("{words}-{name}") } else { format!("{number}-{words}{kept}") };
        let splices = places.iter().map(|(file, found)| Splice {
            file: *file,
            range: found.range(),
            text: text.clone(),
        });
        edits.push(Edit { kind: Kind::DataFileName, splices: splices.collect() });
    }
    edits
}
