//! All that a command may run: the functions that it calls, and the scripts that it starts.

use rustc_hash::FxHashSet;

use super::{Edge, EmbeddedAs, NodeId, Project, Site, Slot, Unit, UnitId, Written};
use crate::syntax::{CommandKind, Word};

/// Past these limits a search is cut short.
const MOST_COMMANDS: usize = 3000;
const MOST_DEPTH: usize = 8;

/// The commands that these may run in their own shell, in order. Each function is entered once.
pub fn in_shell<'p>(roots: impl IntoIterator<Item = Site<'p>>) -> Vec<Site<'p>> {
    first_in_shell(MOST_COMMANDS, roots)
}

pub fn first_in_shell<'p>(most: usize, roots: impl IntoIterator<Item = Site<'p>>) -> Vec<Site<'p>> {
    Search { most, ..Search::default() }.of(roots)
}

/// Like [`in_shell`], with the scripts that they start and the traps that those set.
pub fn with_scripts<'p>(roots: impl IntoIterator<Item = Site<'p>>) -> Vec<Site<'p>> {
    first_with_scripts(MOST_COMMANDS, roots)
}

pub fn first_with_scripts<'p>(
    most: usize,
    roots: impl IntoIterator<Item = Site<'p>>,
) -> Vec<Site<'p>> {
    Search { most, enters_scripts: true, ..Search::default() }.of(roots)
}

/// The text that a command hands over in this way, in each of its readings.
pub fn embedded<'p>(site: Site<'p>, hosts: &[EmbeddedAs]) -> impl Iterator<Item = &'p Unit> {
    let units = site.edges().filter_map(Edge::unit).map(move |id| site.project.unit(id));
    units.filter(|unit| unit.embedded_as().is_some_and(|host| hosts.contains(&host)))
}

/// The command in a file that this one is, or is embedded in.
pub fn in_file(site: Site) -> Site {
    std::iter::successors(Some(site), |it| it.embedder()).last().unwrap_or(site)
}

/// A file and all the text in it that it has a shell run.
pub fn with_embedded<'p>(project: &'p Project, file: &'p Unit) -> Vec<&'p Unit> {
    let mut units = vec![file];
    let mut next = 0;
    while let Some(&unit) = units.get(next) {
        let inner = project.edges_from(unit).filter_map(Edge::unit).map(|id| project.unit(id));
        units.extend(
            inner.filter(|it| it.embedded_as().is_some_and(|it| it != EmbeddedAs::Emitted)),
        );
        next += 1;
    }
    units
}

#[derive(Default)]
struct Search<'p> {
    most: usize,
    enters_scripts: bool,
    sites: Vec<Site<'p>>,
    entered: FxHashSet<(UnitId, Option<NodeId>)>,
}

impl<'p> Search<'p> {
    fn of(mut self, roots: impl IntoIterator<Item = Site<'p>>) -> Vec<Site<'p>> {
        roots.into_iter().for_each(|root| self.visit(root, None, 0));
        self.sites
    }

    /// `verb` is the constant `$1` of the script or function, which picks an arm of its `case`.
    fn visit(&mut self, site: Site<'p>, verb: Option<&str>, depth: usize) {
        if site.function_name().is_some() || self.sites.len() >= self.most {
            return;
        }
        self.sites.push(site);
        let chosen = match (site.kind(), verb) {
            (CommandKind::Case { subject, .. }, Some(verb)) if is_first_argument(site, subject) => {
                site.arm_for(verb)
            }
            _ => None,
        };
        let is_taken = |child: &Site| chosen.is_none_or(|arm| child.slot() == Slot::Body(arm));
        site.children().filter(is_taken).for_each(|child| self.visit(child, verb, depth));
        let is_plain = matches!(
            site.name(),
            "echo" | "printf" | "[" | "local" | "return" | "true" | ":" | "test"
        );
        if depth < MOST_DEPTH && !site.words().is_empty() && !is_plain {
            self.enter(site, verb, depth + 1);
        }
    }

    fn enter(&mut self, call: Site<'p>, verb: Option<&str>, depth: usize) {
        let argument = call.launched().get(1);
        let constant = argument.and_then(Word::constant);
        let is_passed_on = argument.and_then(Word::sole_parameter).is_some_and(|it| it.name == "@");
        let verb = if is_passed_on { verb } else { constant.as_deref() };
        if let Some(function) = call.callee()
            && self.entered.insert((function.unit.id, Some(function.node)))
        {
            function.children().for_each(|body| self.visit(body, verb, depth));
        }
        for edge in call.edges() {
            let Some(unit) = edge.unit().map(|id| call.project.unit(id)) else { continue };
            let follows = match unit.embedded_as() {
                Some(
                    EmbeddedAs::Pane | EmbeddedAs::Keys | EmbeddedAs::Hook | EmbeddedAs::Emitted,
                ) => false,
                Some(EmbeddedAs::Trap) => self.enters_scripts,
                _ => self.enters_scripts || edge.shares_process(),
            };
            // In `bash FILE stop`, the first argument is the file.
            let verb =
                verb.filter(|verb| !unit.source.path.ends_with(verb.trim_start_matches("./")));
            if follows && self.entered.insert((unit.id, None)) {
                call.project.top_level(unit).for_each(|site| self.visit(site, verb, depth));
            }
        }
    }
}

fn is_first_argument(site: Site, word: &Word) -> bool {
    let is_first = |word: &Word| word.sole_parameter().is_some_and(|it| it.name == "1");
    is_first(word)
        || word.sole_parameter().is_some_and(|parameter| {
            let latest = site.reaching(parameter.name).assignments.first().map(|it| it.write.what);
            matches!(latest, Some(Written::Scalar(value)) if is_first(value))
        })
}
