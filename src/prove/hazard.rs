//! Plays the two scenes of a lifecycle probe. `differs` means that they showed the hazard.

use super::chance::{self, Unsteady};
use super::compare::ShellRunner;
use super::needs::Needs;
use super::script::Script;
use super::slice::{self, Choice, Slice};
use super::trust;
use crate::base::finding::{Proof, Run, Verdict};
use crate::checks::{Hazard, Scene, Sign};
use crate::semantic::Project;

const END: &str = "[end]\n";
/// Commands that other probes run for real. Here it is the call itself that matters.
const RECORDED: &[&str] = &["kill", "rm", "rmdir", "mv", "cp", "touch", "mkdir", "wait", "jobs"];

pub fn prove(project: &Project, hazard: &Hazard, runner: &ShellRunner) -> Proof {
    let (text, chosen, is_faithful) = script(project, hazard);
    // A lost line is one of the control's, whatever else the trial prints.
    let trial = format!("echo {}\n", slice::quote(heading(&hazard.trial).trim_end()));
    let judged = text.rfind(&trial).filter(|_| matches!(hazard.sign, Sign::Loss));
    let judged = Script::parse(&text[..judged.unwrap_or(text.len())], &[hazard.shell]);
    if let Some(chance @ Unsteady::Chance(_)) = chance::find(&judged) {
        return Proof { chosen, ..Proof::inconclusive(&text, chance.reason()) };
    }
    let mut proof = runner.compare(&text, &[hazard.shell]);
    proof.chosen = chosen;
    let (Verdict::Same, [run]) = (proof.verdict, &proof.runs[..]) else { return proof };
    let (verdict, reason) = match outputs(run, hazard) {
        None => (Verdict::Inconclusive, "the probe did not get through the flagged code"),
        Some((control, trial)) if shows(hazard.sign, control, trial) => {
            (Verdict::Differs, "the probe showed the hazard")
        }
        Some((control, _)) if is_faithful && !control.is_empty() && run.stderr.is_empty() => {
            (Verdict::Same, "the probe ran the script's own code, and did not show the hazard")
        }
        Some(_) => {
            (Verdict::Inconclusive, "the hazard did not show with stand-ins and chosen values")
        }
    };
    (proof.verdict, proof.reason) = (verdict, Some(reason.to_owned()));
    if verdict == Verdict::Same {
        trust::doubt_agreement(&Script::parse(&text, &[hazard.shell]), &mut proof, runner);
    }
    proof
}

/// The script, the values that it chose, and whether it needed neither those nor a stand-in.
fn script(project: &Project, hazard: &Hazard) -> (String, Vec<String>, bool) {
    let scene = |scene: &Scene| {
        format!("echo {}\n(\n{}\n)\n", slice::quote(heading(scene).trim_end()), scene.code)
    };
    let given: Vec<String> = hazard
        .chosen
        .iter()
        .map(|(name, value)| format!("{name}={}", slice::quote(value)))
        .collect();
    let definitions: String =
        given.iter().chain(&hazard.functions).flat_map(|it| [it, "\n"]).collect();
    let code = format!("{definitions}{}{}", scene(&hazard.control), scene(&hazard.trial));

    // A handler is text until its trap fires, so its own reads are asked for apart.
    let site = project.site(hazard.unit, hazard.node);
    let needs = Needs::of(&format!("{code}{}", hazard.handlers.join("\n")), hazard.shell);
    let choice = Choice { alternative: 0, sample: "sample", overrides: false, witness: None };
    let mut slice = Slice::new(choice, hazard.shell, hazard.shell.into());
    slice.supply(site, &needs, 0);
    let recorded = RECORDED.iter().filter(|name| needs.commands.contains(**name));
    let stand_ins: Vec<String> =
        recorded.filter_map(|name| slice::stub(name, hazard.shell.into())).collect();
    let setup: String = stand_ins.iter().chain(&slice.lines).flat_map(|it| [it, "\n"]).collect();

    let chosen = [given, slice.chosen].concat();
    let is_faithful =
        chosen.is_empty() && stand_ins.is_empty() && !slice.has_stubs && !slice.is_open;
    (format!("{setup}{code}echo '[end]'\n"), chosen, is_faithful)
}

fn heading(scene: &Scene) -> String {
    format!("[{}]\n", scene.title)
}

/// What the control and the trial printed.
fn outputs<'r>(run: &'r Run, hazard: &Hazard) -> Option<(&'r str, &'r str)> {
    let scenes = run.stdout.strip_prefix(&heading(&hazard.control))?.strip_suffix(END)?;
    scenes.split_once(&heading(&hazard.trial))
}

fn shows(sign: Sign, control: &str, trial: &str) -> bool {
    let has = |output: &str, line: &str| output.lines().any(|it| it == line);
    match sign {
        Sign::Alike => control == trial && !control.is_empty(),
        Sign::Loss => control.lines().any(|line| !has(trial, line)),
        Sign::Line(line) => has(trial, line) && !has(control, line),
        Sign::Silence(line) => trial.starts_with(line),
    }
}
