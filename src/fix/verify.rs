//! Finds the first candidate that does, in every shell, what the old code did in its own, and
//! that the script around it cannot tell from the old code.

use super::effects::{self, Effect};
use super::harness::{Harness, Outcome};
use super::{enclosing, runtimes, values};
use crate::base::finding::Edit;
use crate::checks::rewrite::{CODE, Fault, Plan, edited};
use crate::prove::Runtime;
use crate::prove::compare::ShellRunner;
use crate::semantic::{Project, Slot};
use crate::targets::{self, Targets};

/// Of a candidate or a scene in a message, in characters.
const LONGEST_QUOTE: usize = 60;

struct Verifier<'a> {
    fault: Fault<'a>,
    plan: &'a Plan,
    runner: &'a ShellRunner,
    harness: Harness<'a>,
    old_code: Project,
    on_targets: Vec<Runtime>,
    /// What the old code does under the reference shell.
    expected: Vec<Outcome>,
}

/// Why a candidate is not taken, as a clause.
enum Objection {
    OtherResult(String),
    HarmsScript(String),
}

/// With the targets on whose own programs it could not be run. The error says why there is no fix.
pub fn first_proven(
    fault: Fault,
    plan: &Plan,
    runner: &ShellRunner,
) -> Result<(Vec<Edit>, Targets), String> {
    if let Some(reason) = plan.objection {
        return Err(reason.to_owned());
    }
    let old = framed(fault, plan, &[]);
    let verifier = Verifier::new(fault, plan, &old, runner)?;
    verifier.check_fault_shows(&old)?;
    let mut objections = Vec::new();
    for edits in &plan.candidates {
        match verifier.objection(edits)? {
            None => return Ok((edits.clone(), verifier.untried(edits))),
            Some(objection) => objections.push((edits, objection)),
        }
    }
    let is_about_script = |it: &&(_, Objection)| matches!(it.1, Objection::HarmsScript(_));
    let (edits, Objection::OtherResult(clause) | Objection::HarmsScript(clause)) =
        objections.iter().find(is_about_script).or(objections.first()).ok_or(super::NONE_KNOWN)?;
    let code = edited(&fault.site.unit.source.text, plan.span, *edits);
    Err(format!("`{}` {clause}", shortened(&String::from_utf8_lossy(&code))))
}

fn framed(fault: Fault, plan: &Plan, edits: &[Edit]) -> String {
    let code = edited(&fault.site.unit.source.text, plan.span, edits.iter().chain(&plan.stand_ins));
    plan.frame.replace(CODE, &String::from_utf8_lossy(&code))
}

fn shortened(text: &str) -> String {
    let start: String = text.chars().take(LONGEST_QUOTE).collect();
    if start.len() < text.len() { start + "…" } else { start }
}

impl<'a> Verifier<'a> {
    fn new(
        fault: Fault<'a>,
        plan: &'a Plan,
        old: &str,
        runner: &'a ShellRunner,
    ) -> Result<Verifier<'a>, String> {
        let old_code = Project::of_text(old, fault.reference.dialect());
        let around = enclosing::command(fault, plan);
        let is_chance = |name: &&str| {
            targets::is_unrepeatable(name) && values::is_named(around, plan.span, name)
        };
        let mut read = old_code.sites(&old_code.units[0]).flat_map(|it| it.variables_read());
        if let Some(name) = read.find(is_chance) {
            return Err(format!(
                "`${name}` is another value in each run, so nothing can be proven"
            ));
        }
        drop(read);
        let settings = values::settings(fault, around, plan, &old_code)
            .ok_or("the code reads too many variables to try them all")?;
        let situations =
            if plan.situations.is_empty() { &[String::new()][..] } else { &plan.situations };
        let scenes = itertools::iproduct!(&settings, situations).map(|(a, b)| format!("{a}\n{b}"));
        let mut harness = Harness::new(fault, &old_code, scenes.collect(), runner)?;
        harness.needs_main_shell = plan.needs_main_shell;
        let expected = harness.run(old, fault.reference)?;
        if expected.len() < harness.scenes.len() || !expected.iter().any(Outcome::is_clean) {
            let shell = fault.reference;
            return Err(format!("the old code does not work under {shell} when it is tried alone"));
        }
        let on_targets = runtimes::of_targets(fault, runner);
        Ok(Verifier { fault, plan, runner, harness, old_code, on_targets, expected })
    }

    /// The old code must fail in the frame, or the frame proves nothing. It must also be broken in
    /// the file's own shell: if that runs it without complaint, the script may rely on the result.
    fn check_fault_shows(&self, old: &str) -> Result<(), String> {
        let Fault { site, reference, shells, .. } = self.fault;
        let own = site.unit.intended_shell().filter(|&it| it != reference && shells.contains(it));
        if let Some(own) = own
            && self.difference(old, own.into())?.is_some()
            && self.harness.run(old, own)?.iter().any(Outcome::is_clean)
        {
            return Err(format!(
                "{own}, the file's own shell, runs this without complaint, so the script may rely on what it does there"
            ));
        }
        for runtime in self.runtimes_for(old).skip(1) {
            if self.difference(old, runtime)?.is_some() {
                return Ok(());
            }
        }
        // Where a shell that it is about cannot be run, the tables have said that it fails.
        let is_absent = |it: &Runtime| {
            it.shell != it.shell.usual()
                && shells.contains(it.shell)
                && !self.harness.can_run(old, *it)
        };
        if self.on_targets.iter().any(is_absent) {
            return Ok(());
        }
        Err("the fault does not show when the code is tried alone".to_owned())
    }

    /// The reference comes first.
    fn runtimes_for(&self, code: &str) -> impl Iterator<Item = Runtime> {
        let at_hand = self.on_targets.iter().copied().filter(|&it| self.harness.can_run(code, it));
        runtimes::usual(self.fault).chain(at_hand)
    }

    fn untried(&self, edits: &[Edit]) -> Targets {
        let new = framed(self.fault, self.plan, edits);
        let is_tried = |it: Runtime| self.harness.can_run(&new, it) && !self.runner.is_stand_in(it);
        self.on_targets.iter().filter(|it| !is_tried(**it)).filter_map(|it| it.target).collect()
    }

    fn objection(&self, edits: &[Edit]) -> Result<Option<Objection>, String> {
        let Verifier { fault, plan, .. } = *self;
        let new = framed(fault, plan, edits);
        let new_code = Project::of_text(&new, fault.reference.dialect());
        let around = enclosing::command(fault, plan);
        let harm = |effect: &Effect| effect.harm(around, plan.span, fault.shells);
        let effects = effects::of(plan, &self.old_code, &new_code);
        if let Some(harm) = self.garbling(edits).or_else(|| effects.iter().find_map(harm)) {
            return Ok(Some(Objection::HarmsScript(harm)));
        }
        for shell in self.runtimes_for(&new) {
            if let Some(scene) = self.difference(&new, shell)? {
                let scene = shortened(&scene.trim().replace('\n', "; "));
                let after = if scene.is_empty() { scene } else { format!(" after `{scene}`") };
                let clause = format!("would do something else under {shell}{after}");
                return Ok(Some(Objection::OtherResult(clause)));
            }
        }
        Ok(enclosing::difference(fault, plan, edits, self.runner)?.map(Objection::HarmsScript))
    }

    /// Why the new text would not be read in its place as it is in the frame.
    fn garbling(&self, edits: &[Edit]) -> Option<String> {
        let site = self.fault.site;
        let texts = || edits.iter().map(|it| String::from_utf8_lossy(&it.replacement));
        let is_in_backquotes = site.lineage().any(|it| {
            matches!(it.slot(), Slot::Substitution(at) if site.unit.source.text.get(at as usize) == Some(&b'`'))
        });
        let has_backslash = |text: &str| text.replace(r"\n", "").contains('\\');
        let mut all = texts().chain([self.fault.text(self.plan.span)]);
        if is_in_backquotes && all.any(|it| has_backslash(&it)) {
            return Some("would lose a backslash to the backquotes around it".to_owned());
        }
        (texts().any(|it| it.contains('\u{FFFD}')))
            .then(|| "would not keep the bytes that are not UTF-8".to_owned())
    }

    /// The first scene in which the code does not do what was expected. Where the old code
    /// stopped, so must this. Where it complained and went on, its own shell must go on alike.
    fn difference(&self, code: &str, shell: Runtime) -> Result<Option<&str>, String> {
        let outcomes = self.harness.run(code, shell)?;
        let agrees = |old: &Outcome, new: &Outcome| match (old.has_stopped(), old.has_complained) {
            (true, _) => new.has_stopped(),
            (false, true) => shell != self.fault.reference.into() || old.output == new.output,
            (false, false) => old == new,
        };
        let mut scenes = self.harness.scenes.iter().zip(&self.expected).enumerate();
        let odd =
            scenes.find(|&(nth, (_, old))| !outcomes.get(nth).is_some_and(|it| agrees(old, it)));
        Ok(odd.map(|(_, (scene, _))| scene.as_str()))
    }
}
