//! Test suites whose runner picks the shell, whatever the shebangs say.

use std::path::Path;

use itertools::Itertools;

use super::{Probe, Suspect};
use crate::semantic::{Project, Reason, Unit};

const FOLDERS: [&str; 4] = ["spec", "t", "test", "tests"];
/// One test may be broken unnoticed. So many are not.
const FEWEST_FILES: usize = 4;

/// Doubts the shebangs of a suite that nothing in sight runs, and that would fail under them.
pub fn doubt_shebangs(project: &Project, suspects: &mut [Suspect]) {
    let test_of = |suspect: &Suspect| {
        let Probe::Drift(drift) = &suspect.probe else { return None };
        let file = project.file_of(drift.unit);
        let is_by_shebang = drift.wrong.iter().all(|it| file.reason(it) == Some(Reason::Shebang));
        let is_alone = is_by_shebang && project.edges_to(file).next().is_none();
        Some((suite_of(file).filter(|_| is_alone && suspect.finding.doubt.is_none())?, file.id))
    };
    let files = suspects.iter().filter_map(test_of).unique().counts_by(|(suite, _)| suite);
    for suspect in suspects {
        if test_of(suspect).is_some_and(|(suite, _)| files[suite] >= FEWEST_FILES) {
            let doubt = "so many of these tests would fail that their runner may pick the shell";
            suspect.finding.doubt = Some(doubt.to_owned());
        }
    }
}

/// The outermost folder of tests that holds the file.
pub fn suite_of(file: &Unit) -> Option<&Path> {
    let folders = file.source.path.ancestors().skip(1);
    folders.filter(|it| FOLDERS.iter().any(|name| it.ends_with(name))).last()
}
