//! Runs a small script whole, when it needs nothing but itself.
//!
//! Such a script has one behaviour, so its run settles what no slice can: whether the result
//! depends on a flagged construct, and whether it differs for a cause that no rule knows.

use std::collections::BTreeSet;

use itertools::Itertools;
use rayon::prelude::*;

use super::compare::ShellRunner;
use super::lineup::Lineup;
use super::runtime::Runtime;
use super::script::Script;
use super::trust::{self, Distrust};
use super::{chance, needs, slice};
use crate::base::finding::{Finding, Proof, Run, Severity, Verdict};
use crate::base::rule::Rule;
use crate::base::source::Span;
use crate::checks::{Probe, Suspect, facts};
use crate::sandbox;
use crate::semantic::{Project, Site, Slot, Unit, UnitId, Written, writes_of};
use crate::syntax::{self, CommandKind, Parameter};
use crate::targets::{self, Shell, Shells, Use};

/// In commands. Larger scripts depend on their surroundings in ways that a run cannot show.
const LARGEST_SCRIPT: usize = 250;
const MARK: &str = "[mark]";

/// The files that can be run whole, and that have targets or a shell they were not written for.
pub struct Trials<'p>(Vec<Trial<'p>>);

struct Trial<'p> {
    project: &'p Project,
    unit: &'p Unit,
    /// The one that it was written for comes last.
    shells: Vec<Shell>,
    stubs: String,
    /// Whether a directive or the baseline hid a finding here, which would explain a difference.
    has_hidden_findings: bool,
}

impl<'p> Trials<'p> {
    /// `hides` tells whether some finding in a file was suppressed.
    pub fn plan(project: &'p Project, hides: impl Fn(&Unit) -> bool) -> Trials<'p> {
        let files = project.reported().filter(|unit| unit.is_shell_file());
        Trials(files.filter_map(|unit| Trial::of(project, unit, hides(unit))).collect())
    }

    /// Demotes the suspects that a script does not depend on, and reports unexplained differences.
    pub fn run(&self, suspects: &mut [Suspect], runner: &ShellRunner) -> Vec<Finding> {
        let Some(project) = self.0.first().map(|trial| trial.project) else { return Vec::new() };
        let mut standing: rustc_hash::FxHashMap<UnitId, Vec<&mut Suspect>> = Default::default();
        for suspect in suspects.iter_mut().filter(|it| it.finding.severity > Severity::Note) {
            let unit = match &suspect.probe {
                Probe::Drift(drift) => drift.unit,
                Probe::Syntax { unit, .. } => *unit,
                _ => continue,
            };
            standing.entry(project.file_of(unit).id).or_default().push(suspect);
        }
        let work: Vec<_> = self
            .0
            .iter()
            .map(|it| (it, standing.remove(&it.unit.id).unwrap_or_default()))
            .collect();
        work.into_par_iter()
            .filter_map(|(trial, standing)| trial.settle(standing, runner))
            .collect()
    }
}

impl<'p> Trial<'p> {
    fn of(project: &'p Project, unit: &'p Unit, has_hidden_findings: bool) -> Option<Trial<'p>> {
        let reference = unit.intended_shell().or(unit.runs_under.first())?;
        let others = unit.runs_under - reference.into();
        let is_alone = project.family(unit).all(|member| project.file_of(member.id).id == unit.id);
        let is_saved_for_unix =
            !unit.source.has_byte_order_mark && unit.source.crlf_offsets.is_empty();
        if others.is_empty() && unit.placements.is_empty()
            || !is_alone
            || !is_saved_for_unix
            || project.sites(unit).nth(LARGEST_SCRIPT).is_some()
        {
            return None;
        }
        let mut outside = BTreeSet::new();
        for site in project.sites(unit).filter(|&site| is_outside(site)) {
            // What a stand-in prints must not steer the script.
            if site.lineage().any(Site::starts_subshell) || site.function().is_some() {
                return None;
            }
            outside.insert(site.name());
        }
        let stubs =
            outside.iter().map(|name| Some(slice::stub(name, others | reference.into())? + "; "));
        let shells = others.iter().chain([reference]).collect();
        Some(Trial {
            project,
            unit,
            shells,
            stubs: stubs.collect::<Option<_>>()?,
            has_hidden_findings,
        })
    }

    /// With the stand-ins on the first line, so that line numbers hold.
    fn script(&self, body: &str) -> String {
        let options = self.unit.shebang.iter().flat_map(|shebang| &shebang.options);
        let options =
            options.filter(|it| it.starts_with('-') && it[1..].chars().all(|c| "eu".contains(c)));
        let options: String = options.map(|option| format!("set {option}; ")).collect();
        format!("{}{options}{body}", self.stubs)
    }

    fn text(&self) -> String {
        self.unit.text(Span { start: 0, end: self.unit.end }).into_owned()
    }

    fn sites(&self) -> impl Iterator<Item = Site<'p>> {
        self.project.sites(self.unit)
    }

    fn settle(&self, standing: Vec<&mut Suspect>, runner: &ShellRunner) -> Option<Finding> {
        let needs_target =
            |it: &&mut Suspect| matches!(&it.probe, Probe::Drift(it) if it.needs_target());
        let (on_targets, standing): (Vec<_>, Vec<_>) = standing.into_iter().partition(needs_target);
        if !on_targets.is_empty() && self.takes_no_input() {
            on_targets.into_iter().for_each(|it| self.settle_on_targets(it, runner));
        }
        if self.shells.len() < 2 {
            return None;
        }
        let is_drift = |it: &&mut Suspect| matches!(it.probe, Probe::Drift(_));
        let is_worth_running = match standing.is_empty() {
            // A script that tells the shells apart means to differ.
            true => !self.has_hidden_findings && !self.sites().any(|site| self.is_guarded(site)),
            false => standing.iter().all(is_drift) && self.takes_no_input(),
        };
        if !is_worth_running {
            return None;
        }
        let text = self.script(&self.text());
        // Two shells are enough to differ, so a third that cannot be used changes nothing.
        let shells = match standing.is_empty() {
            true => self.usable_shells(&text, runner),
            false => self.shells.clone(),
        };
        match trust::check(&Script::parse(&text, &shells), runner) {
            Ok(()) if shells.len() > 1 => {}
            Ok(()) | Err(Distrust::Code(_)) => return None,
            Err(Distrust::Machine(reason)) => {
                standing.into_iter().for_each(|it| trust::remark(&mut it.finding.proof, &reason));
                reserve(&reason, runner);
                return None;
            }
        }
        let proof = runner.compare(text, &shells);
        match proof.verdict {
            Verdict::Same if prints_quietly(&proof) => {
                standing.into_iter().for_each(|it| self.demote_if_reached(it, &proof, runner));
                None
            }
            Verdict::Differs if standing.is_empty() && is_visible(&proof.runs) => {
                self.finding(proof, runner)
            }
            Verdict::Inconclusive => {
                reserve(proof.reason.as_deref().unwrap_or_default(), runner);
                None
            }
            Verdict::Same | Verdict::Differs | Verdict::NotRun => None,
        }
    }

    /// A run on targets only clears. One that raised would make the findings depend on toolchains.
    fn settle_on_targets(&self, suspect: &mut Suspect, runner: &ShellRunner) {
        let Probe::Drift(drift) = &suspect.probe else { return };
        // What a utility does hangs on files, and a run has none of the user's.
        if drift.is_about_utilities || suspect.finding.proof.verdict == Verdict::NotRun {
            return;
        }
        let (text, runtimes) = (self.script(&self.text()), Lineup::of(drift, runner).all());
        let can_decide = |it: &Runtime| runner.can_run(&text, *it) && !runner.is_stand_in(*it);
        if runtimes.iter().all(can_decide)
            && trust::check(&Script::parse(&text, &runtimes), runner).is_ok()
        {
            let proof = runner.compare(&text, &runtimes);
            if proof.verdict == Verdict::Same && prints_quietly(&proof) {
                self.demote_if_reached(suspect, &proof, runner);
            }
        }
    }

    /// The shell that it was written for, after the others that the installed ones can stand for.
    fn usable_shells(&self, text: &str, runner: &ShellRunner) -> Vec<Shell> {
        // A script that cannot decide on any machine is no reason to speak of this one.
        if chance::find(&Script::parse(text, &self.shells)).is_some() {
            return self.shells.clone();
        }
        let is_usable = |shell: &Shell| {
            Some(shell) == self.shells.last()
                || runner
                    .stands_for_on(*shell, text, Use::Run)
                    .inspect_err(|it| reserve(it, runner))
                    .is_ok()
        };
        self.shells.iter().copied().filter(is_usable).collect()
    }

    fn is_guarded(&self, site: Site) -> bool {
        let reach = site.reach();
        !reach.is_empty() && self.shells.iter().any(|&shell| !reach.contains(shell))
    }

    /// Whether arguments, the environment and the user's files play no part, and it prints all it does.
    fn takes_no_input(&self) -> bool {
        let is_closed = |site: Site| {
            let is_input = |Parameter { name, .. }: &Parameter| match *name {
                "" | "0" | "?" | "$" | "!" | "-" => false,
                _ if syntax::is_name(name) => {
                    site.all_writes(name).next().is_none()
                        && targets::uneven_variable(name).is_none()
                }
                _ => site.function().is_none() && site.reaching("@").assignments.is_empty(),
            };
            let is_fed = site.redirects_in_force().any(|it| it.feeds_standard_input())
                || site.lineage().any(Site::starts_subshell);
            !facts::any_parameter(site, is_input)
                && !is_outside(site)
                && (site.name() != "read" || is_fed)
        };
        self.sites().all(is_closed)
    }

    /// Demotes a finding, if the run got to its code and something reads what that code sets.
    fn demote_if_reached(&self, suspect: &mut Suspect, proof: &Proof, runner: &ShellRunner) {
        let Probe::Drift(drift) = &suspect.probe else { return };
        if drift.lacks_reference() {
            return;
        }
        let site = self.project.site(drift.unit, drift.node);
        let site = std::iter::successors(Some(site), |it| it.embedder()).last().unwrap_or(site);
        let text = self.text();
        let all = || self.project.family(self.unit).flat_map(|unit| self.project.sites(unit));
        let is_read = |name: &str| all().any(|it| it.reads(name));
        let writes_file = site
            .redirects_in_force()
            .any(|it| it.diverts(1) && !it.target.leading_text().0.starts_with("/dev/"));
        // The user's folders hold other files than the probe's empty one.
        let depends_on_files = suspect.finding.rule.depends_on_files;
        if writes_file || depends_on_files || !writes_of(site).iter().all(|it| is_read(&it.name)) {
            return;
        }
        let statement = site.lineage().find(|it| {
            !matches!(it.slot(), Slot::Stage(_))
                && it
                    .parent()
                    .is_none_or(|parent| !matches!(parent.kind(), CommandKind::Function(_)))
        });
        let (before, after) = text
            .split_at_checked(statement.unwrap_or(site).span().start as usize)
            .unwrap_or((&text, ""));
        let traced =
            format!("exec 9>&2; {}", self.script(&format!("{before}echo reached >&9 && {after}")));
        let reference = Lineup::of(drift, runner).reference;
        if runner.run(traced, reference).is_ok_and(|run| run.stderr.starts_with("reached\n")) {
            let reason = "the whole script takes no input, and does the same in each shell";
            suspect.finding.proof = Proof { reason: Some(reason.to_owned()), ..proof.clone() };
            suspect.finding.severity = Severity::Note;
        }
    }

    fn finding(&self, mut proof: Proof, runner: &ShellRunner) -> Option<Finding> {
        if proof.runs.iter().any(|run| sandbox::shows_scratch_path(&run.stdout)) {
            proof.reason =
                Some("its output holds the path of the folder that it ran in".to_owned());
        }
        let reference = proof.runs.last()?;
        // Where another version of the script's own shell complains, it may lack what the script uses.
        if !reference.stderr.is_empty()
            && let Err(reason) = runner.stands_for(reference.shell)
        {
            reserve(&reason, runner);
            return None;
        }
        let differs = |run: &&Run| run.stdout != reference.stdout || run.status != reference.status;
        let wrong: Shells = proof.runs.iter().filter(differs).map(|run| run.shell).collect();
        let site =
            self.first_divergence(&proof.runs.iter().map(|run| run.shell).collect_vec(), runner)?;
        let first_line = self.unit.source.line_span(self.unit.source.line_of(site.span().start));
        let span = Span { end: site.span().end.min(first_line.end), ..site.span() };
        let message = format!(
            "from here on the script does something else under {wrong} than under {}",
            reference.shell
        );
        let mut finding = Finding::new(Rule::ObservedDifference, site.location(span), message);
        finding.advice =
            "no rule names the cause; compare the outputs, and rewrite or guard this command"
                .to_owned();
        finding.shells = wrong;
        (finding.chain, finding.why) =
            crate::chain::explain(self.project, self.unit, wrong.first()?);
        finding.proof = proof;
        Some(finding)
    }

    /// The last command that all shells begin alike, found by marking each one in a second run.
    fn first_divergence(&self, shells: &[Shell], runner: &ShellRunner) -> Option<Site<'p>> {
        let mut commands: Vec<Site> = self.sites().filter(|&site| takes_mark(site)).collect();
        commands.sort_by_key(|site| site.span().start);
        let (mut marked, mut done) = (String::new(), 0);
        for (number, command) in commands.iter().enumerate() {
            marked += &self.unit.text(Span { start: done, end: command.span().start });
            done = command.span().start;
            let earlier = command.earlier_siblings().take(1).flat_map(writes_of);
            let names = earlier.filter(|it| {
                syntax::is_name(&it.name)
                    && matches!(it.what, Written::Scalar(_) | Written::Input | Written::Number)
            });
            let values: String = names.map(|it| format!("${{{}-}}", it.name)).collect();
            marked += &format!("mark $? {number} \"{values}\" && :; ");
        }
        marked += &self.unit.text(Span { start: done, end: self.unit.end });
        // Descriptor 8 gets past substitutions, and `$?` must come through as it was.
        let mark = format!(
            "exec 8>&1; mark() {{ printf '%s\\n' \"$(($1 > 0))$3{MARK}$2{MARK}\" >&8; return $1; }}; "
        );
        let runs = runner.compare(mark + &self.script(&marked), shells).runs;
        let pieces: Vec<Vec<&str>> =
            runs.iter().map(|run| run.stdout.split(MARK).collect()).collect();
        let shared = pieces
            .first()?
            .iter()
            .enumerate()
            .take_while(|&(at, piece)| pieces.iter().all(|it| it.get(at) == Some(piece)));
        let last_number =
            shared.skip(1).step_by(2).last().and_then(|(_, number)| number.parse::<usize>().ok());
        commands.get(last_number.unwrap_or(0)).copied()
    }
}

fn prints_quietly(proof: &Proof) -> bool {
    proof.runs.iter().all(|it| it.stderr.is_empty() && !it.stdout.is_empty())
}

fn reserve(reason: &str, runner: &ShellRunner) {
    runner.reserve(format!("Some scripts were not judged by a run of the whole: {reason}."));
}

/// Whether a marker can go before a command: it stands in a list, and runs beside no other.
fn takes_mark(site: Site) -> bool {
    let is_in_list = |it: Site| match (it.slot(), it.parent().map(Site::kind)) {
        (Slot::Stage(_) | Slot::Operand(_), _) => false,
        (Slot::Substitution(start), _) => {
            site.unit.source.text[start as usize] == b'$' && !it.words().is_empty()
        }
        (
            _,
            Some(
                CommandKind::Function(_)
                | CommandKind::Not(_)
                | CommandKind::Time(_)
                | CommandKind::Background(_)
                | CommandKind::Coprocess(_),
            ),
        ) => false,
        (Slot::Top | Slot::Condition(_) | Slot::Body(_), _) => true,
    };
    let runs_beside_others = |it: Site| {
        matches!(it.kind(), CommandKind::Background(_)) && it != site
            || matches!(it.slot(), Slot::Stage(_))
                && it.parent().and_then(|all| all.children().last()) != Some(it)
    };
    is_in_list(site) && !site.lineage().any(runs_beside_others)
}

fn is_outside(site: Site) -> bool {
    let name = site.name();
    let is_harmless = matches!(name, "" | "sleep" | "mktemp" | "mkfifo")
        || !syntax::is_name_byte(name.as_bytes()[0]);
    !is_harmless && !needs::runs_for_real(name) && site.callee().is_none() && !site.has_alias(name)
}

/// Two failures with different statuses are not worth a finding.
fn is_visible(runs: &[Run]) -> bool {
    runs.windows(2).any(|pair| {
        pair[0].stdout != pair[1].stdout || (pair[0].status == 0) != (pair[1].status == 0)
    })
}
