//! Reads the labelled programs of `corpus/drift`, whose format `corpus/README.md` describes.

use std::fs;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::measure::{Direction, Finding, Shell};

pub struct Program {
    pub name: String,
    pub direction: Direction,
    pub text: String,
    pub differs: bool,
    /// Lines of `text`, from 1. When there are none, any line may be blamed.
    blamed: Vec<usize>,
}

impl Program {
    pub fn is_blamed_by(&self, finding: &Finding) -> bool {
        self.blamed.is_empty() || self.blamed.iter().any(|line| line + 1 == finding.line)
    }
}

impl AsRef<str> for Program {
    fn as_ref(&self) -> &str {
        &self.text
    }
}

fn path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("corpus/drift").join(name)
}

/// The programs that were written from the manuals.
pub fn from_manuals(direction: Direction) -> Vec<Program> {
    let entries = fs::read_dir(path(&direction.to_string())).unwrap();
    let mut topics: Vec<PathBuf> = entries.map(|entry| entry.unwrap().path()).collect();
    topics.retain(|topic| topic.extension().is_some_and(|extension| extension == "txt"));
    topics.sort();
    topics.iter().flat_map(|topic| read_topic(topic, direction)).collect()
}

fn read_topic(path: &Path, direction: Direction) -> Vec<Program> {
    let topic = path.file_stem().unwrap().display();
    let mut programs: Vec<Program> = Vec::new();
    for line in fs::read_to_string(path).unwrap().lines() {
        if let Some(header) = line.strip_prefix("#### ") {
            let (differs, name) = match header.split_once(' ') {
                Some(("differs", name)) => (true, name),
                Some(("agrees", name)) => (false, name),
                _ => panic!("{}: `{line}` lacks a label or a name", path.display()),
            };
            let (name, text, blamed) = (format!("{topic}/{name}"), String::new(), Vec::new());
            programs.push(Program { name, direction, text, differs, blamed });
            continue;
        }
        let program = programs.last_mut().expect("a topic file starts with a `####` line");
        let unmarked = line.strip_suffix(" #!");
        program.text += unmarked.unwrap_or(line);
        program.text.push('\n');
        if unmarked.is_some() {
            program.blamed.push(program.text.lines().count());
        }
    }
    for program in &mut programs {
        program.text = format!("{}\n", program.text.trim_end());
    }
    programs
}

#[derive(Deserialize)]
struct Report {
    id: String,
    written_for: Shell,
    breaks_under: Shell,
    broken: String,
    fixed: String,
    lines: Vec<usize>,
}

/// The faults that were rebuilt from bug reports, each followed by its repaired twin.
pub fn from_reports(direction: Direction) -> Vec<Program> {
    read_pairs("reported.jsonl", direction)
}

/// The faults that were rebuilt from the commits that fixed them, each followed by its twin.
pub fn from_fixes(direction: Direction) -> Vec<Program> {
    read_pairs("fixed-upstream.jsonl", direction)
}

fn read_pairs(file: &str, direction: Direction) -> Vec<Program> {
    let mut programs = Vec::new();
    for line in fs::read_to_string(path(file)).unwrap().lines() {
        let report: Report = serde_json::from_str(line).unwrap();
        if (report.written_for, report.breaks_under) != (direction.own, direction.other) {
            continue;
        }
        let program = |kind, text, differs, blamed| {
            let name = format!("{kind}/{}", report.id);
            Program { name, direction, text, differs, blamed }
        };
        programs.push(program("broken", report.broken, true, report.lines));
        programs.push(program("fixed", report.fixed, false, Vec::new()));
    }
    programs
}
