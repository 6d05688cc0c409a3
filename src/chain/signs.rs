//! The signs that a project, or one script of it, is used on a kind of machine.

use std::sync::LazyLock;

use bstr::ByteSlice;
use itertools::Itertools;
use regex::bytes::Regex;

use crate::base::finding::Remark;
use crate::base::source::{Location, Span};
use crate::discover::hosts::{HostKind, Machine};
use crate::semantic::commands::launch::program_name;
use crate::semantic::{Project, Site, Unit, Visit};
use crate::syntax::CommandKind;
use crate::targets::{System, Target, Targets, Userland, home_of_program};

/// One line that shows a target. A runner's version of macOS says nothing of the users', so the
/// target is never an older one.
pub struct Sign<'p> {
    pub target: Target,
    pub remark: Remark,
    pub scope: Scope<'p>,
}

#[derive(Clone, Copy)]
pub enum Scope<'p> {
    /// CI has a runner of the kind, so the project is used there.
    Runner,
    /// Code has a branch for it, so the project is used there and elsewhere.
    Branch,
    /// This script runs there, among other places.
    AlsoFor(&'p Unit),
    /// This script runs nowhere else.
    OnlyFor(&'p Unit),
    /// An image that says nothing of the project's other code.
    Image,
}

impl<'p> Sign<'p> {
    pub fn script(&self) -> Option<&'p Unit> {
        match self.scope {
            Scope::AlsoFor(unit) | Scope::OnlyFor(unit) => Some(unit),
            Scope::Runner | Scope::Branch | Scope::Image => None,
        }
    }

    pub fn is_of_project(&self) -> bool {
        matches!(self.scope, Scope::Runner | Scope::Branch)
    }
}

/// Those in the checked files and in the hosts that run them: runners first, then by path.
pub fn find(project: &Project) -> Vec<Sign<'_>> {
    let machines = project.reported().flat_map(|it| &it.whereabouts.visits).map(|it| &*it.machine);
    let machines = machines.unique_by(|it| (it.remark.location.place(), &it.name));
    let mut signs = machines.filter_map(of_machine).collect_vec();

    let hosts = project.reported().filter(|it| is_in(it, HostKind::Makefile));
    signs.extend(hosts.unique_by(|it| &it.source.real_path).filter_map(of_makefile));

    let images = alpine_images(project);
    let code = project.reported().filter(|it| it.is_shell_file() || is_in(it, HostKind::Action));
    let of_code = project.map_units(code, |unit| {
        let branch = darwin_branch(project, unit);
        let own = || of_script(project, unit, &images, branch.is_some());
        unit.is_shell_file().then(own).flatten().into_iter().chain(branch).collect()
    });
    signs.extend(of_code.into_iter().flat_map(|it| it.1));
    signs.sort_by_cached_key(|it| {
        (!matches!(it.scope, Scope::Runner), it.remark.location.place(), it.remark.text.clone())
    });
    signs
}

/// Whether the sign speaks for code that no host puts on its target.
pub fn leaves_unchecked(sign: &Sign, signs: &[Sign], project: &Project) -> bool {
    let alike = Targets::ALL.filter(|it| it.userland() == sign.target.userland());
    let is_unvisited = |unit: &Unit| (unit.whereabouts.visited() & alike).is_empty();
    if !sign.is_of_project() {
        return sign.script().is_some_and(is_unvisited);
    }
    let elsewhere = signs.iter().filter_map(|it| match it.scope {
        Scope::OnlyFor(unit) if it.target != sign.target => Some(unit.id),
        _ => None,
    });
    let elsewhere = elsewhere.sorted().collect_vec();
    let may_run_there = |unit: &Unit| {
        !unit.whereabouts.is_pinned
            && unit.snippet.as_ref().is_none_or(|it| it.only_on.contains(sign.target))
            && unit.image.is_none_or(|it| sign.target.is_of(it))
            && elsewhere.binary_search(&unit.id).is_err()
    };
    let mut files = project.reported().filter(|it| it.is_file() && !it.is_launcher());
    files.any(|it| is_unvisited(it) && may_run_there(it))
}

fn is_in(unit: &Unit, kind: HostKind) -> bool {
    unit.snippet.as_ref().is_some_and(|it| it.kind == kind)
}

fn of_machine<'p>(machine: &Machine) -> Option<Sign<'p>> {
    let is_in_workflow =
        HostKind::of(&machine.remark.location.source.real_path) == Some(HostKind::Workflow);
    let (target, scope) = match machine.platform.target?.userland() {
        Userland::Apple => (Target::Macos, Scope::Runner),
        Userland::Gnu if is_in_workflow => (Target::Linux, Scope::Runner),
        Userland::Busybox if machine.platform.is_known => (Target::Alpine, Scope::Image),
        Userland::Gnu | Userland::Busybox => return None,
    };
    Some(Sign { target, scope, remark: machine.remark.clone() })
}

/// Such a conditional mostly sets variables, and so leaves no trace in the recipes.
fn of_makefile(unit: &Unit) -> Option<Sign<'_>> {
    static CONDITIONAL: LazyLock<Regex> = LazyLock::new(|| {
        // With a capital, as `uname` prints it: `darwin` is what Go builds for.
        Regex::new(r"(?m-u)^ *(?:else +)?ifn?eq\b[^#\n]*\bDarwin\b").expect("the pattern is valid")
    });
    let source = unit.host.as_ref()?.source.clone();
    let found = CONDITIONAL.find(&source.text)?.range();
    let location = Location { source, span: Span::new(found.start, found.end) };
    let remark = Remark { location, text: "the makefile tests for Darwin".into() };
    Some(Sign { target: Target::Macos, remark, scope: Scope::Branch })
}

fn darwin_branch<'p>(project: &'p Project, unit: &'p Unit) -> Option<Sign<'p>> {
    // Without these, `darwin` is likelier the system that a build or a download is for.
    let has = |word: &str| unit.source.text.contains_str(word);
    if !(has("arwin") && (has("uname") || has("OSTYPE"))) {
        return None;
    }
    let (site, span) = project.sites(unit).find_map(|site| {
        let span = test_for(site, "darwin")?;
        refusal_after(site, "darwin").is_none().then_some((site, span))
    })?;
    Some(Sign {
        target: Target::Macos,
        remark: Remark {
            location: site.location(span),
            text: "the script tests for Darwin".into(),
        },
        scope: Scope::Branch,
    })
}

/// The test, or the pattern of a `case`, that spells this lower-case word.
fn test_for(site: Site, word: &str) -> Option<Span> {
    let spells = |span: &Span| site.text(*span).to_ascii_lowercase().contains(word);
    match site.kind() {
        CommandKind::Case { arms, .. } => {
            arms.iter().flat_map(|it| it.patterns).map(|it| it.span).find(spells)
        }
        _ if site.command().condition().is_some() || site.name() == "grep" => {
            Some(site.span()).filter(spells)
        }
        _ => None,
    }
}

/// Whom a test turns away with a failing `exit`.
#[derive(PartialEq, Eq)]
enum Refusal {
    ThatSystem,
    AllOthers,
}

/// A `case` that refuses the systems which it does not list still serves those that it does.
fn refusal_after(test: Site, word: &str) -> Option<Refusal> {
    let fails = |exit: &Site| exit.arguments().first().is_some_and(|it| it.plain() != Some("0"));
    test.calls_in_unit("exit").filter(fails).find_map(|exit| {
        let (label, is_found) = exit.conditions().next().filter(|it| it.site == test)?.label()?;
        let is_alone = !label.contains(' ') && label.to_ascii_lowercase().contains(word);
        let is_last_resort = exit.lineage().any(|it| match it.kind() {
            CommandKind::If { branches, .. } => branches.len() > 1 && it.contains(test),
            _ => false,
        });
        match is_found {
            true => is_alone.then_some(Refusal::ThatSystem),
            false => (is_alone && !is_last_resort).then_some(Refusal::AllOthers),
        }
    })
}

/// A visit of the last step on Alpine in each Dockerfile, which has seen all that is installed.
fn alpine_images(project: &Project) -> Vec<&Visit> {
    let steps = project.units.iter().rev().filter(|it| is_in(it, HostKind::Dockerfile));
    let visits = steps.filter_map(|it| it.whereabouts.on(Target::Alpine).next());
    visits.unique_by(|it| &it.machine.remark.location.source.real_path).collect()
}

fn of_script<'p>(
    project: &'p Project,
    unit: &'p Unit,
    images: &[&Visit],
    has_branch: bool,
) -> Option<Sign<'p>> {
    if !unit.whereabouts.visited().is_empty() {
        return by_visits(unit);
    }
    if unit.image == Some(System::Busybox) {
        return by_image(unit, images);
    }
    let for_one_system = || by_programs(project, unit).or_else(|| by_macos_alone(project, unit));
    by_alpine_test(project, unit).or_else(|| (!has_branch).then(for_one_system)?)
}

/// A target is a stock system, so it would blame what such an image has mended.
fn has_own_tools(visit: &Visit) -> bool {
    let utilities = ["awk", "date", "diff", "find", "getopt", "grep", "gzip", "ps", "sed", "tar"];
    visit.packages.has_unknown
        || utilities.iter().any(|it| visit.packages.replace(it, Target::Alpine))
}

fn by_visits(unit: &Unit) -> Option<Sign<'_>> {
    let (whereabouts, target) = (&unit.whereabouts, Target::Alpine);
    let is_stock = |it: &Visit| it.machine.platform.is_known && !has_own_tools(it);
    let visit = whereabouts.on(target).next().filter(|_| whereabouts.on(target).all(is_stock))?;
    let scope = match whereabouts.is_pinned {
        true if whereabouts.visited() == target.into() => Scope::OnlyFor(unit),
        // Its hosts say it better than a list of targets could.
        true => return None,
        false => Scope::AlsoFor(unit),
    };
    Some(Sign { target, remark: visit.machine.remark.clone(), scope })
}

/// For a script that an image takes and is not seen to run. The nearest Dockerfile is taken for it.
fn by_image<'p>(unit: &'p Unit, images: &[&Visit]) -> Option<Sign<'p>> {
    let depth = |image: &&Visit| {
        let folder = image.machine.remark.location.source.real_path.parent()?;
        unit.source.real_path.starts_with(folder).then(|| folder.iter().count())
    };
    let nearest = images.iter().copied().filter(|it| depth(it).is_some()).max_set_by_key(depth);
    let image = nearest.iter().min_by_key(|it| it.machine.remark.location.place())?;
    let is_stock = nearest.iter().all(|it| it.machine.platform.is_known && !has_own_tools(it));
    let remark = image.machine.remark.clone();
    is_stock.then_some(Sign { target: Target::Alpine, remark, scope: Scope::OnlyFor(unit) })
}

fn by_alpine_test<'p>(project: &'p Project, unit: &'p Unit) -> Option<Sign<'p>> {
    let word = "/etc/alpine-release";
    let test = |site| Some((site, test_for(site, word)?));
    let has_word = unit.source.text.contains_str(word);
    let (site, span) = has_word.then(|| project.sites(unit).find_map(test))??;
    let remark =
        Remark { location: site.location(span), text: "the script tests for Alpine".into() };
    Some(Sign { target: Target::Alpine, remark, scope: Scope::AlsoFor(unit) })
}

/// By the programs that it runs under no condition, if one target has them all.
fn by_programs<'p>(project: &'p Project, unit: &'p Unit) -> Option<Sign<'p>> {
    let with_home = |site: Site<'p>| {
        let name = program_name(site.launched().first()?)?;
        let home = home_of_program(&name).filter(|_| site.callee().is_none())?;
        Some((site, name, home))
    };
    let programs = project.top_level(unit).filter_map(with_home).collect_vec();
    let home = programs.iter().fold(Targets::ALL, |all, it| all & it.2);
    let (site, name, _) = programs.first()?;
    // Of Linux and Alpine, the first is meant.
    let target = home.iter().next()?;
    let text = format!("the script runs `{name}`");
    let remark = Remark { location: site.location(site.span()), text };
    Some(Sign { target, remark, scope: Scope::OnlyFor(unit) })
}

/// By a test that turns all other systems away, or by its path.
fn by_macos_alone<'p>(project: &'p Project, unit: &'p Unit) -> Option<Sign<'p>> {
    let by_test = || {
        let (site, span) =
            project.sites(unit).find_map(|it| Some((it, test_for(it, "darwin")?)))?;
        let is_needed =
            site.function().is_none() && refusal_after(site, "darwin") == Some(Refusal::AllOthers);
        is_needed.then(|| (site.location(span), "the script stops on all systems but Darwin"))
    };
    let by_path = || {
        let path = unit.source.path_in_project().unwrap_or(&unit.source.path);
        let inside = Some(path).filter(|it| it.is_relative() && !it.starts_with(".."))?;
        let is_named = System::named(&inside.to_string_lossy()) == Some(System::Macos);
        is_named.then(|| (unit.location(Span::new(0, 0)), "the script's path names macOS"))
    };
    let has_test = unit.source.text.contains_str("arwin");
    let (location, text) = has_test.then(by_test).flatten().or_else(by_path)?;
    let remark = Remark { location, text: text.into() };
    Some(Sign { target: Target::Macos, remark, scope: Scope::OnlyFor(unit) })
}
