//! Shell in the string literals of Babashka, Python and JavaScript files that the chain reaches.
//!
//! A launcher joins the project as a script of the commands that it starts, so that the chain, the
//! checks and the probes need not know its language. A source map leads back to the real file.

mod commands;
mod evaluate;
mod grammars;
mod infix;
mod lisp;
mod program;
#[cfg(test)]
mod properties;
mod reader;
mod script;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, ensure};
use itertools::Itertools;

use crate::base::directive::Directives;
use crate::base::files::Files;
use crate::base::finding::Finding;
use crate::base::rule::{Group, Rule};
use crate::base::settings::Settings;
use crate::checks::{Probe, Suspect};
use crate::discover::{self, Found, HostFile, NotCovered, Script, Shebang};
use crate::semantic::commands::launch::Invocation;
use crate::semantic::{Destination, Project, Unit};
use crate::targets::Dialect;

/// A larger file is a bundle, and was not written by hand.
const LARGEST_KIB: usize = 512;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Language {
    Babashka,
    Python,
    JavaScript,
}

/// Builds the project again for as long as it leads to more launchers.
pub fn build_project(found: &mut Found, settings: &Settings) -> Project {
    let mut tried = BTreeSet::new();
    let mut project = crate::chain::build(found, settings);
    let mut reached: Vec<PathBuf> = named_files(found, settings);
    let is_own = |path: &Path| !settings.is_excluded(path) && settings.foreign(path, b"").is_none();
    loop {
        let edges = project.reported().flat_map(|unit| project.edges_from(unit));
        reached.extend(edges.filter_map(|edge| match &edge.target {
            Destination::File(path) if is_own(path) => Some(path.clone()),
            Destination::File(_) | Destination::Unit(_) | Destination::Unresolved(_) => None,
        }));
        let scripts = found.scripts.len();
        for path in reached.drain(..).filter(|path| tried.insert(path.clone())) {
            add(found, &path, &*settings.files);
        }
        if found.scripts.len() == scripts {
            return project;
        }
        project = crate::chain::build(found, settings);
    }
}

fn named_files(found: &Found, settings: &Settings) -> Vec<PathBuf> {
    let named = settings.paths.iter().filter_map(|path| settings.files.real_path(path).ok());
    named
        .filter(|path| found.not_covered.iter().any(|it| it.path == settings.files.relative(path)))
        .collect()
}

/// Adds the script for a launcher, and says how much of any program that is run was covered.
fn add(found: &mut Found, real_path: &Path, files: &dyn Files) {
    let Some(name) = discover::language_of(real_path, files).filter(|it| it != discover::SHELL)
    else {
        return;
    };
    let language = match &*name {
        "Babashka" => Some(Language::Babashka),
        "Python" => Some(Language::Python),
        "JavaScript" | "TypeScript" => Some(Language::JavaScript),
        _ => None,
    };
    let reading = language.map(|language| read(real_path, language, files));
    let reason = match &reading {
        Some(Ok(_)) => format!("{name}: string literals only"),
        Some(Err(error)) => format!("{name}: {error:#}"),
        None => format!("written for {name}"),
    };
    let path = files.relative(real_path);
    found.not_covered.retain(|known| known.path != path);
    found.not_covered.push(NotCovered { path, reason });
    found.scripts.extend(reading.and_then(Result::ok).filter(|it| !it.source.text.is_empty()));
}

fn read(real_path: &Path, language: Language, files: &dyn Files) -> Result<Script> {
    let bytes = files.read(real_path)?;
    ensure!(bytes.len() <= LARGEST_KIB << 10, "larger than {LARGEST_KIB} KiB");
    let original = Arc::new(files.source(real_path, real_path, bytes));
    let reader::Parsed { program, comments, brackets } = reader::read(&original.text, language)?;
    let mut written = script::Script::new(&original);
    commands::find(&program, language).iter().for_each(|command| written.add(command));
    let source = Arc::new(written.into_source());
    let directives = Directives::read(&original.text, &comments);
    let shebang = Some(Shebang::of(Dialect::Sh));
    let host = Some(Arc::new(HostFile { source: original, directives, statements: brackets }));
    Ok(Script { source, shebang, named_for: None, host, snippet: None })
}

/// Of the findings in launchers, keeps those that need no more than the literals, and says so.
pub fn review(project: &Project, suspects: &mut Vec<Suspect>, settings: &Settings) {
    let is_translated = |unit: &&Unit| project.file_of(unit.id).is_launcher();
    let units: Vec<&Unit> = project.reported().filter(is_translated).collect();
    if !settings.what_if.is_empty() && !settings.what_if.contains(Dialect::Zsh.usual_shell()) {
        let findings = units.iter().flat_map(|unit| hard_coded_zsh(project, unit, settings));
        let place = |it: &Finding| (it.location.source.path.clone(), it.location.span);
        suspects.extend(findings.unique_by(place).sorted_by_key(place).map(Suspect::from));
    }
    suspects.retain_mut(|Suspect { finding, probe }| {
        let path = &finding.location.source.real_path;
        if !units.iter().any(|unit| unit.source.real_path == *path) {
            return true;
        }
        finding.message += " (read from string literals only)";
        match finding.rule.group {
            Group::Portability => {
                !matches!(probe, Probe::Drift(it) if project.unit(it.unit).is_file())
            }
            Group::Lifecycle => {
                // The shell of the stand-in script means nothing.
                finding.shells = Default::default();
                finding.rule.in_launchers
            }
            Group::Chain => false,
        }
    });
}

fn hard_coded_zsh<'p>(
    project: &'p Project,
    unit: &'p Unit,
    settings: &'p Settings,
) -> impl Iterator<Item = Finding> {
    project.sites(unit).filter_map(move |site| {
        let words = site.launched();
        Invocation::of(words).filter(|it| it.dialect == Dialect::Zsh)?;
        let shells = settings.what_if;
        let message = format!("this starts zsh by name, so moving the scripts to {shells} does not remove the need for zsh");
        let mut finding = Finding::new(Rule::HardCodedZsh, site.location(words[0].span), message);
        finding.advice = format!("name {shells} here too, once the text and all that it sources work there");
        finding.shells = shells;
        Some(finding)
    })
}
