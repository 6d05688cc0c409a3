//! What `drill --format json` wrote, with equal results as one.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::base::files::{self, last_segment};
use crate::base::finding::Finding;
use crate::checks::lifecycle::is_interpreter;
use crate::report::summary::listed;
use crate::report::text::{clipped, visible_path};
use crate::semantic::commands::launch::wrapper;

const LONGEST_COMMAND: usize = 60;
const MOST_NAMED: usize = 3;

#[derive(Deserialize)]
struct Document {
    schema: u32,
    scenarios: Vec<Scenario>,
}

#[derive(Deserialize)]
struct Scenario {
    signal: String,
    victim: String,
    victim_ended: Option<bool>,
    #[serde(default)]
    survivors: Vec<String>,
    #[serde(default)]
    casualties: Vec<String>,
    #[serde(default)]
    lost_files: Vec<String>,
    #[serde(default)]
    ran_afterwards: Vec<String>,
    #[serde(default)]
    warnings: Vec<String>,
}

impl Scenario {
    /// So that a page which is passed on does not tell where the project lay.
    fn make_relative(&mut self, folder: &Path) {
        let prefix = format!(" {}/", folder.display());
        let lists = [&mut self.survivors, &mut self.casualties, &mut self.warnings];
        for text in lists.into_iter().flatten().chain([&mut self.victim]) {
            *text = text.replace(&prefix, " ./");
        }
    }
}

#[derive(Default, Serialize)]
pub struct Results {
    /// How many were read.
    pub scenarios: usize,
    pub results: Vec<Outcome>,
    pub warnings: Vec<String>,
}

/// One thing that went wrong for one victim.
#[derive(Serialize)]
pub struct Outcome {
    pub signals: Vec<String>,
    pub victim: String,
    pub effect: Effect,
    /// Command lines, or for lost files their paths.
    pub affected: Vec<String>,
    pub confirms: Vec<Confirmed>,
    #[serde(skip)]
    pub ran_afterwards: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Effect {
    LostFiles,
    Casualties,
    Survivors,
    RanOn,
}

#[derive(PartialEq, Serialize)]
pub struct Confirmed {
    pub rule: &'static str,
    pub path: String,
    pub line: usize,
}

impl Confirmed {
    pub fn of(finding: &Finding) -> Confirmed {
        let path = finding.location.source.path.to_string_lossy().into_owned();
        Confirmed { rule: finding.rule.name, path, line: finding.location.line() }
    }
}

impl Results {
    /// `None` for no files.
    pub fn read(paths: &[PathBuf], working_folder: Option<&Path>) -> Result<Option<Results>> {
        let mut results = Results::default();
        for path in paths {
            for mut scenario in scenarios(path)? {
                working_folder.inspect(|it| scenario.make_relative(it));
                results.add(scenario);
            }
        }
        Ok((!paths.is_empty()).then_some(results))
    }

    fn add(&mut self, mut scenario: Scenario) {
        self.scenarios += 1;
        self.warnings = self.warnings.drain(..).chain(scenario.warnings).unique().collect();
        let ran_on = scenario.victim_ended == Some(false);
        // A victim that outlives TERM is among its own survivors.
        scenario.survivors.retain(|it| !ran_on || *it != scenario.victim);
        let lists = [
            (Effect::LostFiles, scenario.lost_files),
            (Effect::Casualties, scenario.casualties),
            (Effect::Survivors, scenario.survivors),
        ];
        let lists = lists.into_iter().filter(|it| !it.1.is_empty());
        for (effect, affected) in lists.chain(ran_on.then_some((Effect::RanOn, Vec::new()))) {
            let (signal, victim) = (scenario.signal.clone(), scenario.victim.clone());
            // Command lines differ from run to run in their pids and temporary names.
            let programs = |all: &[String]| match effect {
                Effect::LostFiles => all.to_vec(),
                Effect::Casualties | Effect::Survivors | Effect::RanOn => {
                    all.iter().map(|it| program(it).unwrap_or(it).to_owned()).sorted().collect()
                }
            };
            let is_same = |it: &&mut Outcome| {
                (&it.victim, it.effect) == (&victim, effect)
                    && programs(&it.affected) == programs(&affected)
            };
            match self.results.iter_mut().find(is_same) {
                Some(same) if same.signals.contains(&signal) => {}
                Some(same) => same.signals.push(signal),
                None => self.results.push(Outcome {
                    signals: vec![signal],
                    victim,
                    effect,
                    affected,
                    confirms: Vec::new(),
                    ran_afterwards: scenario.ran_afterwards.clone(),
                }),
            }
        }
    }
}

fn scenarios(path: &Path) -> Result<Vec<Scenario>> {
    let name = visible_path(path);
    let bytes = (std::fs::read(path).map_err(files::plain))
        .with_context(|| format!("cannot read the drill results {name}"))?;
    let document: Document = serde_json::from_slice(&bytes)
        .with_context(|| format!("{name} is not what `shdrift drill --format json` writes"))?;
    ensure!(document.schema == 1, "{name} has schema {}, and only 1 is known", document.schema);
    Ok(document.scenarios)
}

impl Outcome {
    /// "TERM or HUP to `./run.sh` left `claude -p` running".
    pub fn in_words(&self) -> String {
        let code =
            |text: &String| format!("`{}`", clipped(&text.replace('`', "'"), LONGEST_COMMAND));
        // The victim's subshells and its loggers are what a reader needs least.
        let is_minor = |it: &&String| **it == self.victim || program(it) == Some("tee");
        let affected = listed(
            &self.affected.iter().sorted_by_key(is_minor).map(code).unique().collect_vec(),
            MOST_NAMED,
        );
        let effect = match self.effect {
            Effect::LostFiles => format!("lost the uncommitted {affected}"),
            Effect::Casualties => format!("also ended {affected}"),
            Effect::Survivors => format!("left {affected} running"),
            Effect::RanOn => "did not end it".to_owned(),
        };
        format!("{} to {} {effect}", self.signals.join(" or "), code(&self.victim))
    }

    /// No script can handle KILL, so what only KILL leaves is no fault of a trap.
    pub fn is_beyond_traps(&self) -> bool {
        self.effect == Effect::Survivors && self.signals.iter().all(|it| it == "KILL")
    }
}

/// The program or script of a command line, behind wrappers and interpreters.
pub fn program(command: &str) -> Option<&str> {
    let is_telling = |word: &&str| {
        !word.starts_with(|c: char| c == '-' || c.is_ascii_digit())
            && !word.is_empty()
            && wrapper(word).is_none()
            && !is_interpreter(word)
    };
    command.split(' ').map(last_segment).find(is_telling)
}
