//! The commands that a person types to start and to stop a project.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::arguments::{Arm, arms, is_name};
use super::names::{CommandLine, looked_up};
use super::{Resource, ResourceKind, Trigger};
use crate::base::source::Location;
use crate::chain::reachable;
use crate::checks::lifecycle::facts::jobs::Job;
use crate::checks::lifecycle::facts::tmux::{Tmux, pane_text};
use crate::checks::lifecycle::facts::wording::is_in_test;
use crate::checks::lifecycle::facts::workloads::{is_agent, is_agent_chore};
use crate::checks::lifecycle::vocabulary::{self, has_word, is_one_of};
use crate::discover::hosts::HostKind;
use crate::semantic::trace::program;
use crate::semantic::{Project, Site, Unit, UnitId, calls};
use crate::syntax::Word;

/// How many commands of one script are followed.
const MOST_COMMANDS: usize = 8000;

/// A script with its arguments.
pub struct Entry {
    pub path: PathBuf,
    pub real_path: PathBuf,
    /// The shell for it, if it cannot be run by its name.
    pub shell: &'static str,
    pub has_shebang: bool,
    pub arguments: Vec<String>,
}

pub struct Launcher {
    pub entry: Entry,
    /// The agents and servers that it needs, by their names on `PATH`.
    pub programs: Vec<String>,
    /// What stays once it has ended. Empty if it stays in the foreground itself.
    pub leaves: Vec<String>,
}

pub enum Typed {
    Script(Entry),
    /// Such as `make stop`.
    Goal(&'static str, String),
}

pub struct Stopper {
    pub command: Typed,
    /// The sessions and daemons that it does not stop, by their positions.
    pub misses: Vec<usize>,
}

/// The scripts that start a session, a daemon or an agent, the main one first.
pub fn launchers(project: &Project, resources: &[Resource]) -> Vec<Launcher> {
    let found: Vec<_> = scripts(project)
        .into_par_iter()
        .filter_map(|it| launcher(project, it, resources))
        .collect();
    // A script that only hands over to another is not the main one.
    let owns = |unit: &Unit| {
        let files = project.family(unit).map(|it| &it.source.real_path).collect_vec();
        let mut starts =
            resources.iter().filter(|it| it.can_be_drilled()).flat_map(|it| &it.starts);
        starts.any(|it| files.contains(&&it.source.real_path))
    };
    let owners: FxHashSet<UnitId> = found
        .iter()
        .map(|it| it.0)
        .filter(|it| owns(it) && !is_chore(it))
        .map(|it| it.id)
        .collect();
    let rank = |(unit, _, weight): &(&Unit, Launcher, usize)| {
        let mut callers = project.edges_to(unit).map(|it| project.file_of(it.from).id);
        let leads =
            owners.contains(&unit.id) && !callers.any(|it| it != unit.id && owners.contains(&it));
        let root = unit.source.project_root.as_deref().and_then(Path::file_name);
        let is_named = has_word(&stem(unit), vocabulary::STARTS)
            || root.is_some_and(|it| it.to_string_lossy().to_lowercase().ends_with(&stem(unit)));
        let is_on_top = unit.source.path.components().count() == 1;
        let marks = [is_named, is_on_top, leads].into_iter().filter(|it| *it).count();
        (is_chore(unit), Reverse(2 * marks + weight.min(&5)), Reverse(unit.source.text.len()))
    };
    found.into_iter().sorted_by_cached_key(rank).map(|it| it.1).collect()
}

/// With how many things it starts.
fn launcher<'p>(
    project: &'p Project,
    unit: &'p Unit,
    resources: &[Resource],
) -> Option<(&'p Unit, Launcher, usize)> {
    let is_verb = |it: &Arm| is_one_of(&it.word, vocabulary::START_VERBS);
    let arms = arms(project, unit);
    let ways = arms.iter().filter(|it| is_verb(it)).map(Some).chain([None]);
    let roots =
        |verb: Option<&Arm<'p>>| verb.map_or_else(|| project.top_level(unit).collect(), Arm::roots);
    let (verb, reach, started) = ways.into_iter().find_map(|verb| {
        let reach = Reach::of(roots(verb));
        let is_started =
            |it: &&Resource| it.can_be_drilled() && it.starts.iter().any(|at| reach.has(at));
        let started = resources.iter().filter(is_started).collect_vec();
        (!started.is_empty() || !reach.agents().is_empty()).then_some((verb, reach, started))
    })?;
    let consent = arms.iter().find(|it| it.word == "--yes");
    let arguments = verb.into_iter().chain(consent).map(|it| it.word.clone()).collect();

    let tmux = Tmux::among(reach.sites.iter().copied()).collect_vec();
    let panes = tmux.iter().flat_map(pane_text);
    let panes = panes.flat_map(|it| CommandLine::of_work(project.sites(it))).collect_vec();
    let jobs = reach.sites.iter().copied().filter_map(Job::at).collect_vec();
    let servers = jobs.iter().flat_map(|it| CommandLine::of_work(it.site.subtree()));
    let servers = servers.collect_vec();
    let is_outside =
        |it: &&CommandLine| it.is_on_path && !it.is_interpreted() && !it.program().ends_with(".sh");
    let others = panes.iter().chain(&servers).filter(is_outside).map(|it| it.program().to_owned());
    let own_agents = reach.agents();
    let agents = agents(project, unit).into_iter().chain(own_agents.clone()).unique().collect_vec();
    let programs = agents.iter().cloned().chain(others.filter(|it| is_name(it))).unique().collect();

    let has_session = started.iter().any(|it| it.kind == ResourceKind::Session);
    let own = calls::first_in_shell(MOST_COMMANDS, roots(verb));
    let waits = own.iter().any(|it| it.name() == "wait" || it.is_endless() && !it.is_in_subshell());
    let titles = |lines: &[CommandLine]| {
        let titles = lines.iter().map(CommandLine::title).filter(|it| !it.contains('$'));
        titles.unique().collect_vec()
    };
    let leaves = match has_session {
        _ if !own_agents.is_empty() => Vec::new(),
        true if !agents.is_empty() => agents.clone(),
        true if !titles(&panes).is_empty() => titles(&panes),
        _ if waits => Vec::new(),
        true => vec!["tmux".to_owned()],
        false => titles(&servers),
    };
    let weight = started.len() + 2 * usize::from(has_session) + 2 * agents.len().min(1);
    Some((unit, Launcher { entry: Entry::of(unit, arguments), programs, leaves }, weight))
}

/// The command that stops the most sessions and daemons, if any stops one.
pub fn stopper(project: &Project, resources: &[Resource]) -> Option<Stopper> {
    let is_wanted = |it: &Resource| it.is_process() && !it.is_for_tests;
    let wanted = resources.iter().positions(is_wanted).collect_vec();
    let candidates = scripts(project).into_iter().filter(|it| !is_chore(it)).flat_map(|unit| {
        let arms = arms(project, unit).into_iter();
        let arms = arms.filter(|it| has_word(&it.word, vocabulary::STOP_VERBS));
        let whole = has_word(&stem(unit), vocabulary::STOP_VERBS);
        let whole = whole.then(|| (unit, Vec::new(), project.top_level(unit).collect()));
        arms.map(move |it| (unit, vec![it.word.clone()], it.roots())).chain(whole)
    });
    let stopper = |(unit, mut arguments, roots): (&Unit, Vec<String>, Vec<Site>)| {
        let reach = Reach::of(roots);
        let is_all = |word: &Word| word.constant().as_deref() == Some("--all");
        let mut tests = reach.sites.iter().filter(|it| it.unit.id == unit.id && it.is_test());
        if tests.any(|it| it.arguments().iter().any(is_all)) {
            arguments.push("--all".to_owned());
        }
        let is_hit = |it: &Resource| it.stops.iter().any(|stop| reach.has(&stop.location));
        // A script that is signalled through its pid file runs its own traps.
        let pid_files =
            resources.iter().filter(|it| it.kind == ResourceKind::PidFile && is_hit(it));
        let writers = pid_files.flat_map(|it| &it.starts).filter(|it| !it.text().contains("$!"));
        let ended = writers.map(|it| &it.source.path).collect_vec();
        let is_ended = |it: &Resource| {
            let mut traps = it.stops.iter().filter(|stop| stop.trigger == Trigger::OnExit);
            traps.any(|stop| ended.contains(&&stop.location.source.path))
                || ended.iter().any(|path| path.ends_with(&it.resolved_name))
        };
        let is_missed = |at: &usize| !is_hit(&resources[*at]) && !is_ended(&resources[*at]);
        let misses = wanted.iter().copied().filter(is_missed).collect_vec();
        let is_useful = misses.len() < wanted.len() || !ended.is_empty();
        is_useful.then(|| {
            let command = match runner(unit) {
                Some(runner) => Typed::Goal(runner, arguments.swap_remove(0)),
                None => Typed::Script(Entry::of(unit, arguments)),
            };
            Stopper { command, misses }
        })
    };
    candidates.chain(stop_goals(project)).filter_map(stopper).min_by_key(|it| it.misses.len())
}

/// Each goal such as `stop` of the top folder's Makefile or `package.json`, with its commands.
fn stop_goals(project: &Project) -> Vec<(&Unit, Vec<String>, Vec<Site<'_>>)> {
    let mut goals = BTreeMap::new();
    for unit in project.reported().filter(|it| it.source.path.components().count() == 1) {
        let Some((runner, snippet)) = runner(unit).zip(unit.snippet.as_ref()) else { continue };
        for goal in snippet.goals.iter().filter(|it| has_word(it, vocabulary::STOP_VERBS)) {
            let (_, _, roots) =
                goals.entry((runner, goal)).or_insert((unit, vec![goal.clone()], Vec::new()));
            roots.extend(project.top_level(unit));
        }
    }
    goals.into_values().collect()
}

fn runner(unit: &Unit) -> Option<&'static str> {
    match unit.snippet.as_ref()?.kind {
        HostKind::Makefile => Some("make"),
        HostKind::Package => Some("npm run"),
        _ => None,
    }
}

impl Entry {
    fn of(unit: &Unit, arguments: Vec<String>) -> Entry {
        Entry {
            path: unit.source.path.clone(),
            real_path: unit.source.real_path.clone(),
            shell: unit.written_for.map_or("bash", |it| it.name()),
            has_shebang: unit.shebang.is_some(),
            arguments,
        }
    }
}

/// The files that a person may run: no library and no test.
fn scripts(project: &Project) -> Vec<&Unit> {
    let is_script = |unit: &&Unit| {
        let is_own = |site: Site| !is_in_test(site) && site.unit.snippet.is_none();
        let mut loaders = project.sourcing_sites(unit);
        unit.is_shell_file()
            && project.sites(unit).next().is_some_and(is_own)
            && !loaders.any(|it| is_own(it) && it.unit.id != unit.id)
    };
    project.reported().filter(is_script).collect()
}

fn stem(unit: &Unit) -> String {
    unit.source.path.file_stem().unwrap_or_default().to_string_lossy().to_lowercase()
}

fn is_chore(unit: &Unit) -> bool {
    has_word(&unit.source.path.to_string_lossy(), vocabulary::UPKEEP)
}

/// The agents that a script, or a file below it, runs, looks for, or builds a command line for.
fn agents(project: &Project, unit: &Unit) -> Vec<String> {
    let mut names = Vec::new();
    let units = reachable::below(project, [unit.id]);
    for site in units.into_iter().flat_map(|id| project.sites(project.unit(id))) {
        names.extend(looked_up(site).into_iter().chain([program(site).into_owned()]));
        site.command().each_word(&mut |word, _| {
            let text = site.text(word.span);
            let commands = text.split(['&', ';', '"', '\'']).map(str::trim_start);
            names.extend(commands.filter_map(|it| it.split_once(" -")).map(|it| it.0.to_owned()));
        });
        names.retain(|it| is_one_of(it, vocabulary::AGENT_PROGRAMS));
    }
    names.into_iter().sorted().dedup().collect()
}

/// All that some commands may run.
struct Reach<'p> {
    sites: Vec<Site<'p>>,
    starts: FxHashSet<(PathBuf, u32)>,
}

impl<'p> Reach<'p> {
    fn of(roots: Vec<Site<'p>>) -> Reach<'p> {
        let sites = calls::first_with_scripts(MOST_COMMANDS, roots);
        let start = |site: &Site| {
            let location = site.location(site.span());
            (location.source.real_path.clone(), location.span.start)
        };
        Reach { starts: sites.iter().map(start).collect(), sites }
    }

    fn has(&self, at: &Location) -> bool {
        self.starts.contains(&(at.source.real_path.clone(), at.span.start))
    }

    /// Those that it runs itself, and not in a pane or only for their version.
    fn agents(&self) -> Vec<String> {
        let runs = |site: &Site| {
            let may_be = site.launched().first().is_some_and(|it| it.sole_parameter().is_some())
                || is_agent(*site);
            may_be && !is_agent_chore(site.launched())
        };
        let lines = self.sites.iter().copied().filter(runs).flat_map(CommandLine::of);
        lines.filter(CommandLine::is_agent).map(|it| it.program().to_owned()).collect()
    }
}
