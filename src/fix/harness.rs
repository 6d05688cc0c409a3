//! Runs a piece of code in many scenes, with the options of its place in the script.

use std::collections::BTreeSet;

use itertools::Itertools;

use crate::checks::rewrite::{Fault, quote};
use crate::prove::Runtime;
use crate::prove::compare::ShellRunner;
use crate::semantic::Project;
use crate::syntax;
use crate::targets::{self, Feature, Shell, Shells};

/// The files give a stray pattern something to match.
const PRELUDE: &str = r#"show() { for shdrift_field; do printf '[%s]\n' "$shdrift_field"; done; }
outcome() { if [ $? = 0 ]; then echo ok; else echo failed; fi; }
shdrift_return() { return "$1"; }
shdrift_failure=0
: >a1.txt; : >b2.txt
"#;
const END: &str = "[end]\n";
const NEXT: &str = "[next]\n";

/// The programs that frames and candidates use. Any other is replaced by a stand-in.
const REAL_PROGRAMS: &[&str] =
    &["cat", "chmod", "grep", "ls", "mkdir", "rm", "sleep", "sort", "touch", "which"];

/// Options that would only get in the harness's way. Code that is about `set -e` sets it itself.
const IGNORED_OPTIONS: &[&str] =
    &["errexit", "errreturn", "xtrace", "verbose", "localoptions", "monitor", "exec"];

/// The script around the code, the same for the old code and for each candidate.
pub struct Harness<'a> {
    runner: &'a ShellRunner,
    prelude: String,
    /// Commands that prepare each scene.
    pub scenes: Vec<String>,
    is_in_function: bool,
    /// Whether a scene must not be a subshell, although one failure then ends them all.
    pub needs_main_shell: bool,
}

/// What the code did in one scene.
#[derive(Debug, PartialEq)]
pub struct Outcome {
    pub output: String,
    pub status: String,
    pub has_complained: bool,
}

impl Outcome {
    pub fn has_stopped(&self) -> bool {
        !self.output.ends_with(END)
    }

    pub fn is_clean(&self) -> bool {
        !self.has_stopped() && !self.has_complained
    }
}

impl<'a> Harness<'a> {
    /// Outside commands that `old_code` calls get stand-ins. Where an option may be on or off,
    /// each scene is played both ways.
    pub fn new(
        fault: Fault,
        old_code: &Project,
        scenes: Vec<String>,
        runner: &'a ShellRunner,
    ) -> Result<Harness<'a>, String> {
        let sure = option_commands(fault.shells, |shell| fault.site.sure_options(shell));
        let possible = option_commands(fault.shells, |shell| fault.site.possible_options(shell));
        let others = scenes.iter().filter(|_| !possible.is_empty());
        let others = others.map(|scene| format!("{scene}\n{possible}")).collect_vec();
        Ok(Harness {
            runner,
            prelude: format!("{PRELUDE}{}{sure}\n", stand_ins(old_code)?),
            scenes: [scenes, others].concat(),
            is_in_function: fault.site.function().is_some(),
            needs_main_shell: false,
        })
    }

    fn script(&self, code: &str) -> String {
        let code = match self.is_in_function {
            true => format!("shdrift_within() {{\n{code}\n}}\nshdrift_within \"$@\""),
            false => code.to_owned(),
        };
        let (open, close) = if self.needs_main_shell { ('{', '}') } else { ('(', ')') };
        let (prelude, scenes) = (&self.prelude, self.scenes.iter().map(|it| quote(it)).join(" "));
        format!(
            "{prelude}for shdrift_scene in {scenes}; do\n\
             {open}\neval \"$shdrift_scene\"\n{code}\necho '[end]'\n{close} 2>|\"$TMPDIR/errors\"\n\
             printf '[status]%s ' \"$?\"; [ ! -s \"$TMPDIR/errors\" ] || printf complained\n\
             echo '[next]'\ndone\n"
        )
    }

    /// Whether a target's programs are here, with all that the code needs.
    pub fn can_run(&self, code: &str, runtime: Runtime) -> bool {
        self.runner.can_run(&self.script(code), runtime)
    }

    /// One outcome for each scene, or fewer if the shell gave up. The error says why nothing ran.
    pub fn run(&self, code: &str, shell: impl Into<Runtime>) -> Result<Vec<Outcome>, String> {
        let run = self.runner.run(self.script(code), shell).map_err(|proof| {
            format!("the rewrite could not be tried: {}", proof.reason.unwrap_or_default())
        })?;
        let outcome = |text: &str| {
            let (output, ending) = text.rsplit_once("[status]")?;
            let (status, complaint) = ending.split_once(' ')?;
            let (output, status) = (output.to_owned(), status.to_owned());
            Some(Outcome { output, status, has_complained: !complaint.is_empty() })
        };
        Ok(run.stdout.split_terminator(NEXT).map_while(outcome).collect())
    }
}

fn option_commands<'p>(shells: Shells, options: impl Fn(Shell) -> Vec<(&'p str, bool)>) -> String {
    let of_shell = |shell: Shell| {
        let mut wanted = options(shell);
        wanted.retain(|it| !IGNORED_OPTIONS.contains(&it.0) && syntax::is_name(it.0));
        // `emulate` sets more options than are tracked, and this one stands for the rest.
        let is_emulating = shell.has(Feature::Emulation) && wanted.contains(&("shglob", true));
        let each = wanted.into_iter().filter_map(|it| shell.program().option_command(it.0, it.1));
        let commands =
            is_emulating.then(|| "emulate sh".to_owned()).into_iter().chain(each).join("; ");
        (!commands.is_empty()).then(|| Shells::from(shell).only(&commands))
    };
    shells.iter().filter_map(of_shell).join("\n")
}

/// What a stand-in prints has the blanks and backslashes that real output may have.
fn stand_ins(code: &Project) -> Result<String, String> {
    let is_real = |name: &str| {
        matches!(name, "" | "show" | "outcome" | "shdrift_return")
            || targets::is_builtin(name)
            || REAL_PROGRAMS.contains(&name)
    };
    let calls = code.sites(&code.units[0]).filter(|it| it.callee().is_none());
    let names: BTreeSet<&str> = calls.map(|it| it.name()).filter(|name| !is_real(name)).collect();
    let define = |name: &str| match syntax::is_name(name) {
        true => Ok(format!(
            "{name}() {{ printf '%s\\n' '{name}  Output\\t*' \"$@\"; return $shdrift_failure; }}\n"
        )),
        false => Err(format!("the rewrite could not be tried without running `{name}`")),
    };
    names.into_iter().map(define).collect()
}
