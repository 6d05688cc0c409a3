//! Finds the first candidate that does, in every shell, what the old code did in its own.

use std::collections::BTreeSet;

use super::values;
use crate::base::finding::Edit;
use crate::checks::rewrite::{CODE, Fault, Plan, edited, quote};
use crate::checks::{Drift, facts};
use crate::prove::compare::ShellRunner;
use crate::prove::drift;
use crate::semantic::{Project, Slot};
use crate::syntax;
use crate::targets;
use crate::targets::Shell;

/// The files give a stray pattern something to match.
const PRELUDE: &str = r#"show() { for shdrift_field; do printf '[%s]\n' "$shdrift_field"; done; }
outcome() { if [ $? = 0 ]; then echo ok; else echo failed; fi; }
: >a1.txt; : >b2.txt
"#;
const REACHED_END: &str = "[end]\n";
const COMPLAINED: &str = "[complained]\n";
const NEXT: &str = "[next]\n";

/// The programs that frames and candidates use. Any other is replaced by a stand-in.
const REAL_PROGRAMS: &[&str] =
    &["cat", "chmod", "grep", "ls", "mkdir", "rm", "sleep", "sort", "touch", "which"];

/// The script around the code, the same for the old code and for each candidate.
struct Harness<'a> {
    fault: Fault<'a>,
    runner: &'a ShellRunner,
    prelude: String,
    scenes: Vec<String>,
    needs_main_shell: bool,
}

pub fn first_proven(
    fault: Fault,
    plan: &Plan,
    probe: &Drift,
    runner: &ShellRunner,
) -> Option<Vec<Edit>> {
    let old = framed(fault, plan, &[]);
    let parsed = Project::of_text(&old, fault.reference.dialect());
    let old_commands = commands(&parsed);
    let harness = Harness {
        fault,
        runner,
        needs_main_shell: plan.needs_main_shell,
        prelude: [PRELUDE, &stand_ins(&parsed)?, &options(fault, probe)?].concat(),
        scenes: scenes(plan, &values::settings(fault, plan, &parsed)?),
    };
    let expected = harness.run(&old, fault.reference)?;
    if !expected.iter().any(|scene| is_clean(scene)) {
        return None;
    }
    let is_proven = |edits: &&Vec<Edit>| {
        let new = framed(fault, plan, edits);
        let new_code = Project::of_text(&new, fault.reference.dialect());
        let brought_in = &commands(&new_code) - &old_commands;
        fits_its_place(fault, plan, edits, &brought_in)
            && (fault.shells - fault.reference.into())
                .iter()
                .chain([fault.reference])
                .all(|shell| harness.gives(&new, shell, &expected))
    };
    plan.candidates
        .iter()
        .find(is_proven)
        .filter(|_| harness.shows_the_fault(&old, &expected))
        .cloned()
}

fn framed(fault: Fault, plan: &Plan, edits: &[Edit]) -> String {
    let code = edited(&fault.site.unit.source.text, plan.span, edits.iter().chain(&plan.stand_ins));
    plan.frame.replace(CODE, &String::from_utf8_lossy(&code))
}

/// The commands that code calls and does not define.
fn commands(code: &Project) -> BTreeSet<&str> {
    let calls =
        code.sites(&code.units[0]).filter(|it| !it.name().is_empty() && it.callee().is_none());
    calls.map(|site| site.name()).collect()
}

/// What a stand-in prints has the blanks and backslashes that real output may have.
fn stand_ins(code: &Project) -> Option<String> {
    let is_real = |name: &&str| {
        matches!(*name, "show" | "outcome")
            || targets::is_builtin(name)
            || REAL_PROGRAMS.contains(name)
    };
    let define = |name: &str| match syntax::is_name(name) {
        true => Some(format!("{name}() {{ printf '%s\\n' '{name}  Output\\t*' \"$@\"; }}\n")),
        // Not found in any shell, which makes no run clean.
        false => None,
    };
    commands(code).into_iter().filter(|name| !is_real(name)).map(define).collect()
}

/// `IFS` and the options in force, as the finding's own probe sets them.
fn options(fault: Fault, probe: &Drift) -> Option<String> {
    let mut empty = probe.clone();
    (empty.reference, empty.wrong) = (fault.reference, fault.shells - fault.reference.into());
    (empty.setup, empty.witness) = (String::new(), None);
    let script = drift::attempts(fault.site, &empty, ":").next()?.script;
    Some(script.split_once("echo '[start]'")?.0.to_owned())
}

fn scenes(plan: &Plan, settings: &[String]) -> Vec<String> {
    let situations =
        if plan.situations.is_empty() { &[String::new()][..] } else { &plan.situations };
    let each = |setting| situations.iter().map(move |it| quote(&format!("{setting}\n{it}")));
    settings.iter().flat_map(each).collect()
}

/// What a frame cannot show: how the new text gets on with the script around it.
fn fits_its_place(fault: Fault, plan: &Plan, edits: &[Edit], brought_in: &BTreeSet<&str>) -> bool {
    let site = fault.site;
    let texts: Vec<_> = edits.iter().map(|it| String::from_utf8_lossy(&it.replacement)).collect();
    let any_holds = |piece: &str| texts.iter().any(|text| text.contains(piece));
    let is_redefined = |name: &&str| site.definitions(name).next().is_some();
    let resets_status = (any_holds("$(") || any_holds(";")) && {
        let body = site.children().find(|it| matches!(it.slot(), Slot::Body(_)));
        let mut head = site.subtree().take_while(|it| Some(*it) != body);
        head.any(|it| facts::any_parameter(it, |it| it.name == "?"))
    };
    // Backquotes take one level of backslashes off before the code is read.
    let is_in_backquotes = site.lineage().any(|it| {
        matches!(it.slot(), Slot::Substitution(at) if site.unit.source.text.get(at as usize) == Some(&b'`'))
    });
    let has_backslash = |text: &str| text.replace(r"\n", "").contains('\\');
    let is_mangled = is_in_backquotes
        && (has_backslash(&fault.text(plan.span)) || texts.iter().any(|it| has_backslash(it)));
    // Bytes that are not UTF-8 do not survive being copied as text.
    !any_holds("\u{FFFD}") && !resets_status && !is_mangled && !brought_in.iter().any(is_redefined)
}

fn is_clean(scene: &str) -> bool {
    scene.ends_with(REACHED_END)
}

fn has_stopped(scene: &str) -> bool {
    !scene.trim_end_matches(COMPLAINED).ends_with(REACHED_END)
}

impl Harness<'_> {
    /// What the code prints in each scene. Each is a subshell, so that one failure ends only one.
    fn run(&self, code: &str, shell: Shell) -> Option<Vec<String>> {
        let code = match self.fault.site.function() {
            Some(_) => format!("shdrift_within() {{\n{code}\n}}\nshdrift_within \"$@\""),
            None => code.to_owned(),
        };
        let (open, close) = if self.needs_main_shell { ('{', '}') } else { ('(', ')') };
        let script = format!(
            "{}for shdrift_scene in {}; do\n{open}\neval \"$shdrift_scene\"\n{code}\necho '[end]'\n{close} 2>\"$TMPDIR/errors\"\n\
             if [ -s \"$TMPDIR/errors\" ]; then echo '[complained]'; fi\necho '[next]'\ndone\n",
            self.prelude,
            self.scenes.join(" ")
        );
        let run = self.runner.run(script, shell).ok()?;
        Some(run.stdout.split_terminator(NEXT).map(String::from).collect())
    }

    /// Where the old code only complained, any result will do; where it stopped, so must the new.
    fn gives(&self, code: &str, shell: Shell, expected: &[String]) -> bool {
        let agrees = |(old, new): (&String, &String)| match is_clean(old) {
            true => old == new,
            false => !has_stopped(old) || has_stopped(new),
        };
        self.run(code, shell).is_some_and(|scenes| {
            scenes.len() == self.scenes.len() && expected.iter().zip(&scenes).all(agrees)
        })
    }

    /// The old code must fail in the frame, or the frame proves nothing. It must also be broken in
    /// the file's own shell: if that runs it without complaint, the script may rely on the result.
    fn shows_the_fault(&self, old: &str, expected: &[String]) -> bool {
        let Fault { site, reference, shells, .. } = self.fault;
        let is_broken_in = |own: Shell| {
            let fails = |scenes: Vec<String>| !scenes.iter().any(|scene| is_clean(scene));
            self.gives(old, own, expected) || self.run(old, own).is_some_and(fails)
        };
        let own =
            site.unit.intended_shell().filter(|&own| own != reference && shells.contains(own));
        expected.len() == self.scenes.len()
            && own.is_none_or(is_broken_in)
            && (shells - reference.into()).iter().any(|shell| !self.gives(old, shell, expected))
    }
}
