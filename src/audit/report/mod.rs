//! The report of an audit: findings in order of harm, the chain, who stops what, and the gaps.

mod drawing;
mod html;
mod markdown;
mod resources;
mod terminal;

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;

use self::resources::Resource;
use crate::audit::harm;
use crate::base::finding::Verdict;
use crate::base::settings::Settings;
use crate::pipeline::Report;
use crate::report::chain::Map;
use crate::report::text::{clipped, place, sentence, visible_path};
use crate::report::{self, Detail, json, summary};
use crate::semantic::Project;

const NO_RESOURCES: &str = "The scripts start no tmux session, daemon or pid file.";
const TRIGGERS: &str = "An explicit stop runs when someone asks for it. An on-exit stop follows \
    from the end of a process, and so from its crash too. When a launcher in another \
    language stops something, its literals do not show why: that is unknown.";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Pretty,
    Short,
    Json,
    Github,
    Sarif,
    Markdown,
    Html,
}

pub struct Audit {
    pub report: Report,
    /// What was audited, for a title.
    subject: String,
    map: Map,
    resources: Vec<Resource>,
}

/// The places that the audit cannot vouch for, by reason. All its text is visible.
type Gaps = BTreeMap<String, Vec<String>>;

#[derive(Serialize)]
struct Document<'a> {
    #[serde(flatten)]
    check: &'a Report,
    chain: &'a Map,
    resources: &'a [Resource],
}

impl Audit {
    pub fn new(project: &Project, mut report: Report, settings: &Settings) -> Audit {
        harm::sort(&mut report.findings);
        let map = Map::of(project, &*settings.files);
        let resources = resources::of(project, &map);
        Audit { report, subject: subject(settings), map, resources }
    }

    pub fn print(&self, format: Format, detail: Detail) -> Result<()> {
        let Audit { report: check, map: chain, resources, .. } = self;
        match format {
            Format::Pretty => report::print(&terminal::render(self, detail)),
            Format::Short => check.print(report::Format::Short, detail),
            Format::Github => check.print(report::Format::Github, detail),
            Format::Sarif => check.print(report::Format::Sarif, detail),
            Format::Json => json::print(Document { check, chain, resources }),
            Format::Markdown => report::print_document(&markdown::render(self, detail)),
            Format::Html => report::print_document(&html::render(self, detail)),
        }
    }

    fn gaps(&self) -> Gaps {
        let (report, mut gaps) = (&self.report, Gaps::new());
        let mut add =
            |reason: &str, place: String| gaps.entry(sentence(reason)).or_default().push(place);
        report.problems.iter().for_each(|it| add("Could not be done", sentence(it)));
        for file in &report.not_covered {
            add(&format!("Not read as shell ({})", file.reason), visible_path(&file.path));
        }
        for file in &report.files {
            summary::unparsed(file).for_each(|place| add("Not parsed", place));
            if file.runs_under.is_empty() {
                add("Shell unknown", visible_path(&file.path));
            }
        }
        for link in self.map.unresolved() {
            let (path, word) = (visible_path(&link.path), clipped(&link.word, 60));
            add("Sourced file not followed", format!("{path}:{} {word}", link.line));
        }
        for finding in report.faults().filter(|it| it.proof.verdict == Verdict::Inconclusive) {
            add("Proof inconclusive", place(&finding.location));
        }
        gaps
    }
}

/// By name alone, so that a page which is passed on tells nothing of this machine.
fn subject(settings: &Settings) -> String {
    let name = |path: &PathBuf| {
        let path = settings.files.real_path(path).unwrap_or_else(|_| path.clone());
        path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into_owned()
    };
    summary::listed(&settings.paths.iter().map(name).collect::<Vec<_>>(), 3)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::chain::fixture::{project_of, settings};
    use crate::report::fixture::{cause, findings};

    #[test]
    fn each_report_leads_with_the_cause_and_folds_unless_verbose() {
        let settings = settings(":\n");
        let findings = findings("lib.zsh", 100, Some(&cause("<b>.sh", "sources lib.zsh under sh")));
        let report = Report { findings, ..Report::default() };
        let audit = Audit::new(&project_of(&settings), report, &settings);
        for render in [terminal::render, markdown::render, html::render] {
            let (brief, full) = (render(&audit, Detail::Brief), render(&audit, Detail::Full));
            let at = |words| brief.find(words).unwrap_or_else(|| panic!("no `{words}` in {brief}"));
            assert!(at("sources lib.zsh under sh") < at("100 findings in 1 file"));
            assert!(at("wrong on line 5") < at("95 more findings"));
            assert_eq!([&brief, &full].map(|it| it.matches("wrong on line").count()), [5, 100]);
        }
        assert!(html::render(&audit, Detail::Brief).contains("&lt;b&gt;.sh:1"));
    }
}
