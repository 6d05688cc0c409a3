//! What a project's README tells its Mac users to install. Those who have done so are spared a fault.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::FxHashMap;

use super::{Probe, Suspect};
use crate::base::files::Files;
use crate::base::rule::Rule;
use crate::chain::is_started_as;
use crate::semantic::Project;
use crate::targets::{Shell, Targets};

/// What Homebrew's coreutils installs under its own name, since macOS has no such program.
const OF_COREUTILS: [&str; 5] = ["nproc", "numfmt", "shuf", "tac", "timeout"];

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Need {
    LaterBash,
    Coreutils,
    GnuFirstOnPath,
}

pub fn doubt_faults(project: &Project, files: &dyn Files, suspects: &mut [Suspect]) {
    let mut places = FxHashMap::default();
    for suspect in suspects.iter_mut().filter(|it| it.finding.doubt.is_none()) {
        let (targets, source) = (suspect.finding.targets, suspect.finding.location.source.clone());
        let root = source.work_tree.as_deref();
        let Some(root) =
            root.filter(|_| !targets.is_empty() && (targets - Targets::MACOS).is_empty())
        else {
            continue;
        };
        suspect.finding.doubt = need_that_spares(project, suspect).and_then(|need| {
            let place = places.entry((root.to_owned(), need));
            let place = place.or_insert_with(|| place_of(need, root, files)).as_ref()?;
            Some(match need {
                Need::LaterBash => format!("{place} asks for a later bash"),
                Need::Coreutils | Need::GnuFirstOnPath => format!("{place} asks for GNU's tools"),
            })
        });
    }
}

fn need_that_spares(project: &Project, Suspect { finding, probe }: &Suspect) -> Option<Need> {
    let location = &finding.location;
    let text = &location.source.text[location.span.range()];
    // A runner has not read the README.
    if let Probe::Drift(drift) = probe
        && !(project.unit(drift.unit).whereabouts.visited() & Targets::MACOS).is_empty()
    {
        return None;
    }
    match probe {
        _ if finding.rule == Rule::MissingUtility => {
            OF_COREUTILS.iter().any(|it| it.as_bytes() == text).then_some(Need::Coreutils)
        }
        Probe::Drift(drift) if drift.is_about_utilities => Some(Need::GnuFirstOnPath),
        Probe::Drift(drift) if drift.wrong == Shell::APPLE_BASH.into() => {
            let is_fixed = is_started_as(project, project.unit(drift.unit), "/bin/bash");
            (!is_fixed).then_some(Need::LaterBash)
        }
        Probe::Drift(_) | Probe::Hazard(_) | Probe::Syntax { .. } | Probe::None => None,
    }
}

/// As `README.md:12`.
fn place_of(need: Need, root: &Path, files: &dyn Files) -> Option<String> {
    let (name, bytes) = files.readme(root)?;
    let line = String::from_utf8_lossy(&bytes).lines().position(|it| states(it, need))?;
    Some(format!("{name}:{}", line + 1))
}

fn states(line: &str, need: Need) -> bool {
    static PATTERNS: LazyLock<[Regex; 4]> = LazyLock::new(|| {
        let later = r"bash(?:\W|v|version){1,12}[45]\b";
        [
            // A sentence that says so, or an item of a list of requirements.
            format!(r"(?i)\b(?:requir|need|must).*{later}|{later}.*\b(?:required|needed)|^\W*[-*] \W*(?:GNU \W*)?{later}"),
            r"brew install .*\bcoreutils\b".to_owned(),
            "gnubin".to_owned(),
            r"(?i)\b(?:no|not|without|optional\w*|recommended|completions?)\b|n't".to_owned(),
        ]
        .map(|it| Regex::new(&it).expect("the pattern is valid"))
    });
    // In `bash 5.0 (5.1 recommended)`, the remark is about another version.
    let main = line.split_once('(').filter(|it| it.1.starts_with(char::is_numeric));
    let is_waived = PATTERNS[3].is_match(main.map_or(line, |it| it.0));
    PATTERNS[need as usize].is_match(line) && !(need == Need::LaterBash && is_waived)
}

#[cfg(test)]
#[test]
fn only_a_plain_statement_asks_for_a_later_bash() {
    for line in [
        "Requires Bash v4.2+.",
        "- **Bash** 5.0 (5.1 recommended)",
        "* GNU `bash` >= 5",
        "bash (4.4) is required",
    ] {
        assert!(states(line, Need::LaterBash), "{line}");
    }
    for line in [
        "Requires bash 3.2",
        "It does not need bash 4.",
        "- bash 4 (optional)",
        "Tested with bash 5",
    ] {
        assert!(!states(line, Need::LaterBash), "{line}");
    }
}
