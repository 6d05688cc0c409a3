//! Asks the shells of this machine what they are, and whether they can stand for modelled ones.

use itertools::Itertools;

use super::compare::ShellRunner;
use crate::targets::{self, Feature, Installed, Mismatch, Shell, Use};

/// Each takes a process, and a run has to stay far below the time limit.
const FEATURES_IN_A_RUN: usize = 30;

impl ShellRunner {
    /// Whether the installed shell is this one, as far as its version and its features tell. The
    /// error is the reason, as a clause. [`Self::stands_for_on`] asks less.
    pub fn stands_for(&self, shell: Shell) -> Result<(), String> {
        let version = self.version(shell)?;
        if !shell.is_named_by(&version) {
            return Err(instead_of(shell, &version));
        }
        match self.unexpected_features(shell)?.first() {
            Some(&feature) => Err(unlike(shell, &version, feature)),
            None => Ok(()),
        }
    }

    /// Whether the installed shell is known to do with this script what this one does.
    pub fn stands_for_on(&self, shell: Shell, script: &str, usage: Use) -> Result<(), String> {
        if self.stands_for(shell).is_ok() {
            return Ok(());
        }
        let (version, unexpected) = (self.version(shell)?, self.unexpected_features(shell)?);
        let installed =
            Installed { version: targets::version_in(&version), unexpected: &unexpected };
        let instead = instead_of(shell, &version);
        match shell.mismatch(installed, script, usage) {
            None => Ok(()),
            Some(Mismatch::Version) => Err(instead),
            Some(Mismatch::Feature(feature)) => Err(unlike(shell, &version, feature)),
            Some(Mismatch::Change(what)) => Err(format!("{instead}, and they differ in {what}")),
        }
    }

    /// Whether the `sh` that a script starts is the shell that runs probes for sh.
    pub(super) fn has_own_sh(&self, asked: Shell, sh: Shell) -> bool {
        let name = sh.program().name();
        let script = format!("[ \"$(command -v sh)\" -ef \"$(command -v {name})\" ]");
        self.run_bare(script, asked).is_ok_and(|run| run.status == 0)
    }

    /// The features whose examples do not give in the installed shell what the table says.
    fn unexpected_features(&self, shell: Shell) -> Result<Vec<Feature>, String> {
        self.unexpected.get(shell, || {
            let mut unexpected = Vec::new();
            for features in shell.features_to_ask().chunks(FEATURES_IN_A_RUN) {
                let run = self.run_bare(replay(features), shell);
                let answers = run.map_err(|proof| proof.reason.unwrap_or_default())?.stdout;
                if answers.lines().count() != features.len() {
                    return Err(format!("{shell} did not tell its features"));
                }
                let answers = features.iter().zip(answers.lines().map(|it| it == "yes"));
                unexpected
                    .extend(answers.filter(|&(&it, has)| shell.has(it) != has).map(|it| *it.0));
            }
            Ok(unexpected)
        })
    }
}

/// Prints a line for each feature. It needs no outside program, since those may be broken.
fn replay(features: &[Feature]) -> String {
    let line = |(number, feature): (usize, &Feature)| {
        // The examples share a folder, so each gets its own name for the file that most write.
        let example = super::slice::quote(&feature.example_with_file(&format!("f{number}")));
        format!("(eval {example}) >/dev/null 2>&1 && echo yes || echo no\n")
    };
    format!("echo : >script\n{}", features.iter().enumerate().map(line).join(""))
}

fn instead_of(shell: Shell, version: &str) -> String {
    let name = shell.program().name();
    let version = version.trim_start_matches(name).trim_start();
    format!("the {name} here is {version}, where shdrift judges by {}", shell.series_name())
}

fn unlike(shell: Shell, version: &str, feature: Feature) -> String {
    let verb = if shell.has(feature) { "fails" } else { "succeeds" };
    format!("{}, and `{}` {verb} in it", instead_of(shell, version), feature.example())
}
