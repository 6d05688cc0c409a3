//! The report of an audit: what to mend first, findings in order of harm, drills, the chain,
//! who stops what, and the gaps.

mod context;
mod drawing;
mod html;
mod markdown;
mod opening;
mod resources;
mod terminal;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Serialize;

use self::resources::{Resource, StopCommand};
use crate::audit::checkout::Checkout;
use crate::audit::drills::{self, Confirmed, Launcher, Outcome, Results};
use crate::audit::{copies, harm};
use crate::base::finding::{Finding, Verdict};
use crate::base::rule::Group;
use crate::base::settings::Settings;
use crate::base::source::Location;
use crate::checks::lifecycle::inventory::{self, entries};
use crate::pipeline::Report;
use crate::report::chain::Map;
use crate::report::text::{clipped, counted, place, sentence, visible_path};
use crate::report::{self, Detail, json, summary};
use crate::semantic::Project;

const NO_RESOURCES: &str = "The scripts start no tmux session, daemon or pid file.";
const TRIGGERS: &str = "An explicit stop runs when someone asks for it. An on-exit stop follows \
    from the end of a process, and so from its crash too.";
const UNKNOWN_TRIGGER: &str = " A launcher in another language does not show when it stops \
    something: that is unknown.";
const DRILLS: &str = "Each command crashes a launcher in a sandbox and shows what is left or lost. \
    To see the results here, add `--format json` before the `--`, and hand the output to \
    `shdrift audit --drill FILE`.";
/// How many launchers a brief report shows at once.
const MOST_LAUNCHERS: usize = 3;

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
    stop_command: Option<StopCommand>,
    /// The main one first.
    launchers: Vec<Launcher>,
    drills: Option<Results>,
    checkout: Option<Checkout>,
}

/// The places that the audit cannot vouch for, by reason. All its text is visible.
type Gaps = BTreeMap<String, Vec<String>>;

#[derive(Serialize)]
struct Document<'a> {
    #[serde(flatten)]
    check: &'a Report,
    chain: &'a Map,
    resources: &'a [Resource],
    stop_command: &'a Option<StopCommand>,
    launchers: &'a [Launcher],
    drills: &'a Option<Results>,
    checkout: &'a Option<Checkout>,
}

impl Audit {
    pub fn new(
        project: &Project,
        mut report: Report,
        mut drills: Option<Results>,
        settings: &Settings,
    ) -> Audit {
        let (files, all) = (&*settings.files, inventory::inventory(project));
        let launchers = entries::launchers(project, &all);
        let mut map = Map::of(project, files);
        map.main = launchers.first().map(|it| it.entry.path.clone());
        // Of a set of copies, the one that stays is the main launcher's.
        report.findings.sort_by_key(|it| Some(&it.location.source.path) != map.main.as_ref());
        report.findings = copies::fold(report.findings);
        harm::sort(&mut report.findings);
        if let Some(drills) = &mut drills {
            drills::join(drills, &mut report.findings, &map, &all);
        }
        Audit {
            report,
            subject: subject(settings),
            resources: resources::of(&all, &map),
            map,
            stop_command: StopCommand::of(project, &all, files),
            launchers: launchers.into_iter().map(|it| Launcher::of(it, files)).collect(),
            drills,
            checkout: Checkout::of(project, settings),
        }
    }

    pub fn print(&self, format: Format, detail: Detail) -> Result<()> {
        let Audit { report: check, map: chain, resources, stop_command, .. } = self;
        let Audit { launchers, drills, checkout, .. } = self;
        match format {
            Format::Pretty => report::print(&terminal::render(self, detail)),
            Format::Short => check.print(report::Format::Short, detail),
            Format::Github => check.print(report::Format::Github, detail),
            Format::Sarif => check.print(report::Format::Sarif, detail),
            Format::Json => json::print(Document {
                check,
                chain,
                resources,
                stop_command,
                launchers,
                drills,
                checkout,
            }),
            Format::Markdown => report::print_document(&markdown::render(self, detail)),
            Format::Html => report::print_document(&html::render(self, detail)),
        }
    }

    /// The findings for people. Which shell runs a script has no part in a lifecycle fault.
    fn findings(&self) -> Vec<Finding> {
        let mut findings = self.report.findings.clone();
        for finding in findings.iter_mut().filter(|it| it.rule.group == Group::Lifecycle) {
            (finding.why, finding.chain) = (None, Vec::new());
            finding.advice = self.advice(finding);
        }
        findings
    }

    /// With the file's own `drill` command in place of the general one, or none once it has run.
    fn advice(&self, finding: &Finding) -> String {
        const LEAD: &str = "; to confirm, run `";
        let parts = finding.advice.split_once(LEAD);
        let parts = parts.and_then(|(remedy, rest)| Some((remedy, rest.split_once('`')?)));
        let Some((remedy, (general, rest))) = parts else { return finding.advice.clone() };
        if !self.confirmations(finding).is_empty() {
            return remedy.to_owned();
        }
        // A launcher in another language has the command of the script that starts it.
        let path = &*finding.location.source.path;
        let is_foreign = self.map.file(path).is_some_and(|it| !it.is_shell());
        let links = self.map.links().take_while(|_| is_foreign);
        let callers = links.filter(|it| it.target.as_deref() == Some(path));
        let paths: Vec<&Path> = callers.map(|it| &*it.path).chain([path]).collect();
        let fits = |it: &&Launcher| {
            paths.contains(&Path::new(&it.path))
                && it.victim.is_some() == general.contains("--victim")
        };
        let command = self.launchers.iter().find(fits).map_or(general, |it| &it.drill);
        format!("{remedy}{LEAD}{command}`{rest}")
    }

    fn confirmations(&self, finding: &Finding) -> Vec<&Outcome> {
        let outcomes = self.drills.iter().flat_map(|it| &it.results);
        outcomes.filter(|it| it.confirms.contains(&Confirmed::of(finding))).collect()
    }

    fn link(&self, location: &Location) -> Option<String> {
        self.checkout.as_ref()?.link(location)
    }

    /// A sentence for each result and each warning.
    fn drill_results(&self) -> Vec<String> {
        let Some(drills) = &self.drills else { return Vec::new() };
        let result = |it: &Outcome| {
            let findings =
                it.confirms.iter().map(|it| format!("`{}` at {}:{}", it.rule, it.path, it.line));
            let verdict = match findings.collect::<Vec<_>>() {
                _ if it.is_beyond_traps() => "no finding, as no trap can catch KILL".to_owned(),
                none if none.is_empty() => "no finding".to_owned(),
                findings => summary::listed(&findings, 3),
            };
            format!("{}. This confirms {verdict}.", it.in_words())
        };
        let clear = drills.results.is_empty().then(|| {
            format!("{} showed nothing left or lost.", counted(drills.scenarios, "scenario"))
        });
        let warnings = drills.warnings.iter().map(|it| format!("Warning: {it}"));
        let lines = drills.results.iter().map(result).chain(clear).chain(warnings);
        lines.map(|it| sentence(&it)).collect()
    }

    /// `None` if the scripts start nothing that would need stopping.
    fn stop_in_words(&self) -> Option<String> {
        let starts = self
            .resources
            .iter()
            .any(|it| it.kind != "pid-file" && !it.is_for_tests && !it.starts.is_empty());
        starts.then(|| StopCommand::in_words(self.stop_command.as_ref()))
    }

    fn triggers(&self) -> String {
        let mut stops = self.resources.iter().flat_map(|it| &it.stops);
        [TRIGGERS, if stops.any(|it| it.trigger == "unknown") { UNKNOWN_TRIGGER } else { "" }]
            .concat()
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
            let reason = match link.missing {
                true => "Sourced file does not exist in the project",
                false => "Sourced file not followed",
            };
            add(reason, format!("{path}:{} {word}", link.line));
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
        let audit = Audit::new(&project_of(&settings), report, None, &settings);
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
