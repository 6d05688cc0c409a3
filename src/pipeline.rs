//! The stages of a check, in order.

use anyhow::Result;

use crate::discover;
use crate::finding::CheckedFile;
use crate::report::Report;
use crate::settings::Settings;
use crate::suppress::Baseline;

pub fn check(settings: &Settings) -> Result<Report> {
    let baseline = Baseline::of(settings)?;
    let found = discover::find(&settings.paths, settings);
    let mut report = Report::default();
    for script in found.scripts {
        let shebang = script.shebang.map(|shebang| shebang.shell);
        let written_for =
            settings.written_for(&script.source.real_path).or(shebang).or(script.named_for);
        let runs_under = shebang.or(written_for).into_iter().collect();
        report.files.push(CheckedFile {
            source: script.source,
            written_for,
            runs_under,
            unparsed: Vec::new(),
        });
    }
    report.baselined = baseline.remove_known(&mut report.findings, |finding| finding);
    report.not_covered = found.not_covered;
    report.problems = [found.problems, settings.problems()].concat();
    report.sort();
    Ok(report)
}
