//! The corpus as projects to edit, and what `check` finds in each version of them.

use std::fs;

use rayon::prelude::*;
use walkdir::WalkDir;

use super::edit::Files;
use crate::corpus::folder_of;
use crate::measure::{Direction, Finding, Mode};
use crate::support::Project;
use crate::{drift, lifecycle};

pub struct Subject {
    pub name: String,
    pub files: Files,
}

/// Subjects that are checked in the same way.
pub struct Group {
    pub subjects: Vec<Subject>,
    /// Only for the programs of `corpus/drift`: lone files that are safe to run.
    direction: Option<Direction>,
    mode: Mode,
}

impl Group {
    pub fn drift(direction: Direction, mode: Mode) -> Group {
        let programs = [drift::corpus::from_manuals, drift::corpus::from_reports];
        let subject = |program: drift::corpus::Program| Subject {
            name: format!("{direction} {}", program.name),
            files: vec![("program.sh".to_owned(), direction.script(&program.text))],
        };
        let subjects = programs.iter().flat_map(|read| read(direction)).map(subject).collect();
        Group { subjects, direction: Some(direction), mode }
    }

    pub fn lifecycle() -> Group {
        let mut subjects = Vec::new();
        for entry in WalkDir::new(folder_of("lifecycle")).min_depth(1).sort_by_file_name() {
            let rule = entry.unwrap().path().file_stem().unwrap().display().to_string();
            for case in lifecycle::corpus::cases(&rule) {
                subjects.push(Subject { name: format!("{rule} {}", case.name), files: case.files });
            }
        }
        Group { subjects, direction: None, mode: Mode::Static }
    }

    pub fn projects() -> Group {
        let mut subjects = Vec::new();
        for folder in WalkDir::new(folder_of("")).max_depth(1).sort_by_file_name() {
            let folder = folder.unwrap().into_path();
            if folder.join("expected.txt").exists() {
                let entries = WalkDir::new(&folder).sort_by_file_name().into_iter().flatten();
                let files = entries.filter(|it| it.file_type().is_file()).map(|it| {
                    let path = it.path().strip_prefix(&folder).unwrap().display().to_string();
                    (path, fs::read_to_string(it.path()).unwrap())
                });
                let name = folder.file_name().unwrap().display().to_string();
                subjects.push(Subject { name, files: files.collect() });
            }
        }
        Group { subjects, direction: None, mode: Mode::WithProofs }
    }

    /// Lone programs share a run. Others could find one another's libraries and sessions.
    pub fn check(&self, versions: &[Files]) -> Vec<Vec<Finding>> {
        let Some(direction) = self.direction else {
            return versions.par_iter().map(|files| self.check_alone(files)).collect();
        };
        let programs: Vec<&str> = versions.iter().map(program).collect();
        // Small enough that no run meets the limit on probes.
        let batches = programs.chunks(1000).flat_map(|it| direction.findings(it, self.mode));
        let mut findings: Vec<Vec<Finding>> = batches.collect();
        for (found, files) in findings.iter_mut().zip(versions) {
            found.iter_mut().for_each(|finding| finding.path = files[0].0.clone());
        }
        findings
    }

    fn check_alone(&self, files: &Files) -> Vec<Finding> {
        let project = Project::empty();
        files.iter().for_each(|(path, text)| project.write(path, text));
        let outcome = project.check(if self.mode == Mode::Static { &["--no-run"] } else { &[] });
        assert!(matches!(outcome.status, Some(0 | 1)), "{}\n{files:#?}", outcome.stderr);
        Finding::all_of(&outcome.json())
    }

    /// Whether the real shells show that an edit did change the meaning, as one can in a program
    /// that prints `$LINENO` or a file's name.
    pub fn behave_differently(&self, before: &Files, after: &Files) -> bool {
        self.direction.is_some_and(|direction| {
            match [before, after].map(|files| direction.observe(program(files))) {
                [Ok(a), Ok(b)] => {
                    a.own.result() != b.own.result() || a.other.result() != b.other.result()
                }
                _ => false,
            }
        })
    }
}

/// A lone file without its shebang.
fn program(files: &Files) -> &str {
    files[0].1.split_once('\n').unwrap().1
}
