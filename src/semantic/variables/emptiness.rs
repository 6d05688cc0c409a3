//! Whether an array can have no elements at a command.

use bstr::ByteSlice;
use compact_str::CompactString;

use super::table::Sort;
use super::{Write, Written, writes_of};
use crate::semantic::cfg::{Scope, Start};
use crate::semantic::{Branches, Condition, Site, Slot, Value};
use crate::syntax::{CommandKind, Parameter, RedirectKind, Role, Word};

/// How many calls and copies are followed, and how many callers of one function.
const MOST_DEPTH: usize = 4;
pub(super) const MOST_CALLERS: usize = 12;
/// An array with more writes than this is taken to be filled.
const MOST_WRITES: usize = 200;

/// Why a list can be empty.
#[derive(Clone, Copy)]
pub struct Emptiness<'p> {
    /// The command that leaves it so. `None` where the script's own arguments do, or nothing sets it.
    pub origin: Option<Site<'p>>,
    /// Whether that takes an input which the script may never get.
    pub is_guess: bool,
}

impl<'p> Emptiness<'p> {
    pub(super) fn at(site: Site<'p>) -> Emptiness<'p> {
        Emptiness { origin: Some(site), is_guess: false }
    }

    pub(super) fn guess(self) -> Emptiness<'p> {
        Emptiness { is_guess: true, ..self }
    }

    pub(super) fn surest(all: impl IntoIterator<Item = Emptiness<'p>>) -> Option<Emptiness<'p>> {
        all.into_iter().min_by_key(|it| it.is_guess)
    }
}

impl<'p> Site<'p> {
    /// `@` and `*` name the arguments.
    pub fn emptiness(self, name: &str) -> Option<Emptiness<'p>> {
        self.emptiness_within(name, MOST_DEPTH)
    }

    pub(super) fn emptiness_within(self, name: &str, depth: usize) -> Option<Emptiness<'p>> {
        let depth = depth.checked_sub(1)?;
        if matches!(name, "@" | "*") {
            return self.lack_of_arguments(0, depth);
        }
        let writes: Vec<_> = self.all_writes(name).take(MOST_WRITES + 1).collect();
        if writes.len() > MOST_WRITES || !writes.iter().any(|it| it.write.suggests_array()) {
            return None;
        }
        let fillers: Vec<Site> =
            writes.iter().filter(|it| it.write.adds_element()).map(|it| it.site).collect();
        let is_guard = |it: Condition| {
            looks_at_size(it.site, name) || fillers.iter().any(|&filler| goes_with(it, filler))
        };
        if self.condition_where(&is_guard).is_some() {
            return None;
        }
        let found = Search { name, fillers: &fillers }.before(self, depth)?;
        // Another file may fill it at any time.
        let is_shared = !self.is_local(name) && fillers.iter().any(|it| it.unit.id != self.unit.id);
        Some(if is_shared { found.guess() } else { found })
    }

    /// Whether these words can expand to none at all.
    fn lack_of_words(self, words: &[&Word], depth: usize) -> Option<Emptiness<'p>> {
        let of_word = |word: &&Word| {
            let is_glob = word.parts.iter().any(|it| it.bare().is_some_and(|it| it.contains('*')));
            if is_glob {
                return self.has_option(self.main_shell(), "nullglob").then(|| Emptiness::at(self));
            }
            let (part, is_quoted) = word.flat_parts().next().filter(|_| word.parts.len() == 1)?;
            word.sole_part()?;
            match part.parameter() {
                Some(it) if it.is_whole_list() && it.marks != "#" => match it.operator {
                    // Under `set -u` an old bash stops here, which is a finding of its own.
                    None if !it.subscripts.is_empty() && self.has_nounset() => None,
                    None => self.emptiness_within(it.name, depth),
                    Some(_) => Some(Emptiness::at(self).guess()),
                },
                _ if is_quoted || part.text().is_some() => None,
                _ => self.lack_of_text(word),
            }
        };
        let found = words.iter().map(of_word).collect::<Option<Vec<_>>>()?;
        let weakest = found.into_iter().max_by_key(|it| it.is_guess);
        Some(Emptiness { origin: Some(self), is_guess: weakest.is_some_and(|it| it.is_guess) })
    }

    /// Whether a word that is split can be blank.
    fn lack_of_text(self, word: &Word) -> Option<Emptiness<'p>> {
        let is_tested = |name: &&str| self.conditions().any(|it| it.site.mentions(name));
        if super::variables_in(word, Role::Item).iter().any(is_tested) {
            return None;
        }
        if word
            .sole_part()
            .is_some_and(|it| self.children_in(Slot::Substitution(it.span.start)).any(searches))
        {
            return Some(Emptiness::at(self));
        }
        let of_value = |value: Value| {
            let is_blank = value.with_unknowns_as("").trim().is_empty();
            is_blank.then(|| Emptiness { origin: Some(self), is_guess: value.constant().is_none() })
        };
        Emptiness::surest(self.values(word).into_iter().filter_map(of_value))
    }
}

impl Write<'_> {
    fn adds_element(&self) -> bool {
        match self.what {
            Written::Array(elements) => !elements.is_empty(),
            Written::Declared | Written::Unset => false,
            _ => true,
        }
    }
}

/// What a command does to an array.
enum Effect<'p> {
    Nothing,
    /// Whatever came before, this says whether it can be empty afterwards.
    Decides(Option<Emptiness<'p>>),
    /// It may add to it, and whether it does depends on an input.
    MayFill,
}

struct Search<'p, 'a> {
    name: &'a str,
    /// The commands of the family that can add an element.
    fillers: &'a [Site<'p>],
}

impl<'p> Search<'p, '_> {
    fn before(&self, site: Site<'p>, depth: usize) -> Option<Emptiness<'p>> {
        let (found, rest) =
            self.in_scope(site, site.function(), Start::Before(site.vertex_id()), depth);
        let from_outside = || match site.function() {
            Some(_) if site.is_local(self.name) => None,
            Some(function) => {
                let (callers, depth) = (function.callers(), depth.checked_sub(1)?);
                let callers = callers.filter(|it| it.unit.id == site.unit.id).take(MOST_CALLERS);
                Emptiness::surest(callers.filter_map(|it| self.before(it, depth)))
            }
            None => {
                let variable = site.project.variable(site.unit, self.name);
                let is_own = variable.of_sort(Sort::AsArray).next().is_some();
                let is_guess = site.project.has_relatives(site.unit) || site.unit.shebang.is_none();
                is_own.then_some(Emptiness { origin: None, is_guess })
            }
        };
        let outer = rest
            .and_then(|is_guess| from_outside().map(|it| if is_guess { it.guess() } else { it }));
        Emptiness::surest(found.into_iter().chain(outer))
    }

    /// What the scope itself shows and, if some path leaves the array as it was, whether that is a guess.
    fn in_scope(
        &self,
        site: Site<'p>,
        function: Option<Site<'p>>,
        start: Start,
        depth: usize,
    ) -> (Option<Emptiness<'p>>, Option<bool>) {
        let (mut found, mut is_guess) = (Vec::new(), false);
        let visit = |own: &[Site<'p>], is_fork: bool| {
            own.iter().filter(|_| !is_fork).any(|&it| match self.effect(it, depth) {
                Effect::Nothing => false,
                Effect::MayFill => {
                    is_guess = true;
                    false
                }
                Effect::Decides(emptiness) => {
                    found.extend(emptiness);
                    true
                }
            })
        };
        let events = self.events(site, function);
        let outcome =
            Scope::of(site, function).search_back(start, None, (&events, |it| it.node), visit);
        if outcome.is_cut_short {
            return (None, None);
        }
        // The graph lets every loop be skipped.
        let is_after = |it: &Site, origin: Option<Site>| {
            origin.is_none_or(|origin| origin.function() != function || origin.node < it.node)
        };
        let loops: Vec<_> = (events.iter().filter_map(|&it| self.filling_loop(it)))
            .filter(|it| !matches!(start, Start::Before(_)) || it.surely_runs_before(site))
            .filter(|it| !it.contains(site) || !matches!(start, Start::Before(_)))
            .collect();
        // A loop that picks from another list, as one that drops duplicates does, may keep some of any.
        let picks = |it: &Site| {
            let is_over_array = |it: Site| {
                let is_array = |it: &Parameter| it.is_whole_list() && !it.subscripts.is_empty();
                it.is_loop() && it.any_part(|part| part.parameter().is_some_and(is_array))
            };
            self.fillers.contains(it)
                && it.lineage_in_scope().any(is_over_array)
                && !it.conditions().take(2).any(|it| it.site.has_file_test())
        };
        let is_guess = is_guess || events.iter().any(picks);
        let past_loops = |it: Emptiness<'p>| {
            let mut later = loops.iter().filter(|around| is_after(around, it.origin));
            later.try_fold(Emptiness { is_guess: it.is_guess || is_guess, ..it }, |it, around| {
                Some(if may_be_skipped(*around, depth)? { it.guess() } else { it })
            })
        };
        let untouched =
            Some(Emptiness { origin: None, is_guess: false }).filter(|_| outcome.is_open);
        (
            Emptiness::surest(found.into_iter().filter_map(past_loops)),
            untouched.and_then(past_loops).map(|it| it.is_guess),
        )
    }

    /// The commands of a scope that name the array or may lead to a write of it, in order.
    fn events(&self, site: Site<'p>, function: Option<Site<'p>>) -> Vec<Site<'p>> {
        let writes = site.project.writes(site.unit, self.name).iter().map(|it| site.at(it.node));
        let mut events: Vec<Site> = writes.collect();
        let mut globals: Vec<Site> = (site.all_writes(self.name))
            .filter(|it| !it.write.is_local && !it.site.is_local(self.name))
            .map(|it| it.site)
            .collect();
        for _ in 0..MOST_DEPTH {
            let mut writers: Vec<Site> = globals.iter().filter_map(|it| it.function()).collect();
            writers.dedup();
            globals = writers.into_iter().flat_map(Site::callers).take(MOST_WRITES).collect();
            events.extend(&globals);
        }
        let commands: Vec<Site> = match function {
            Some(function) => function.subtree().collect(),
            None => site.project.sites(site.unit).filter(|it| it.function().is_none()).collect(),
        };
        // A variable such as `count=${#list[@]}` stands for the array.
        let mut names = vec![CompactString::from(self.name)];
        for command in commands {
            let text = &command.unit.source.text[command.span().range()];
            let is_leaf = command.is_test() || command.command().simple().is_some();
            if !is_leaf || !names.iter().any(|it| text.contains_str(it.as_str())) {
                continue;
            }
            if command.is_test() && looks_at_size(command, self.name)
                || self.is_handed_over(command)
            {
                events.push(command);
            } else if command.reads(self.name) {
                names.extend(writes_of(command).into_iter().map(|it| it.name));
            }
        }
        events.retain(|it| it.unit.id == site.unit.id && it.function() == function);
        events.sort_by_key(|it| it.node);
        events.dedup();
        events
    }

    /// To a function or an `eval`, which may fill it by its name.
    fn is_handed_over(&self, site: Site) -> bool {
        let names_it =
            |word: &Word| word.leading_text().0.split(['+', '=', '[']).next() == Some(self.name);
        site.arguments().iter().any(names_it) && (site.name() == "eval" || site.callee().is_some())
    }

    fn effect(&self, site: Site<'p>, depth: usize) -> Effect<'p> {
        let writes =
            site.project.variable(site.unit, self.name).since(site.node).through(site.node);
        if let Some(write) = writes.all().last() {
            return of_write(site, write, depth);
        }
        if self.is_handed_over(site) {
            return Effect::Decides(None);
        }
        if site.is_test() {
            // `[ ${#list[@]} -gt 0 ] || list=(default)`
            let is_mended = Branches::of(site).is_none_or(|it| {
                let inside =
                    || it.on_success.iter().chain(&it.on_failure).flat_map(|it| it.subtree());
                inside()
                    .any(|it| it.leaves() || it.callee().is_some() || self.fillers.contains(&it))
            });
            return if is_mended { Effect::Decides(None) } else { Effect::Nothing };
        }
        let (Some(callee), Some(depth)) = (site.callee(), depth.checked_sub(1)) else {
            return Effect::Decides(None);
        };
        match self.in_scope(callee, Some(callee), Start::Returning, depth) {
            (Some(found), _) => Effect::Decides(Some(found)),
            (None, None) => Effect::Decides(None),
            (None, Some(true)) => Effect::MayFill,
            (None, Some(false)) => Effect::Nothing,
        }
    }

    /// The outermost loop that adds an element, by this command, in each of its turns.
    fn filling_loop(&self, site: Site<'p>) -> Option<Site<'p>> {
        let is_filler = self.fillers.contains(&site) || site.callee().is_some();
        let around = site.lineage_in_scope().find(|it| it.is_loop()).filter(|_| is_filler)?;
        let fills = |it: Site| it.subtree().any(|it| self.fillers.contains(&it));
        let is_in_each_branch = |it: Site| match it.kind() {
            CommandKind::If { branches, otherwise } if !otherwise.is_empty() => {
                (0..=branches.len() as u32).all(|n| it.children_in(Slot::Body(n)).any(fills))
            }
            _ => false,
        };
        let statement = site.lineage().find(|it| it.parent() == Some(around))?;
        let skips = |it: Site| it.subtree().any(|it| matches!(it.name(), "continue" | "break"));
        let is_sure = (statement == site || is_in_each_branch(statement))
            && !statement.earlier_siblings().any(skips);
        is_sure.then_some(around)
    }
}

/// `None` for a loop that has at least one turn; else whether it is a guess that it can have none.
fn may_be_skipped(around: Site, depth: usize) -> Option<bool> {
    match around.kind() {
        CommandKind::For(found) => match found.items {
            Some(items) => around.lack_of_words(&items.iter().collect::<Vec<_>>(), depth),
            None => around.emptiness_within("@", depth),
        }
        .map(|it| it.is_guess),
        CommandKind::While { .. } => {
            let tests = || around.children_in(Slot::Condition(0)).flat_map(Site::subtree);
            // A file may be empty. What else is read, the script made.
            let mut makers =
                around.children().filter(|it| matches!(it.slot(), Slot::Substitution(_)));
            let is_open = around.command().redirects.iter().all(|it| it.kind == RedirectKind::Read)
                && makers.all(searches);
            Some(!tests().any(|it| it.name() == "read" && is_open || it.reads("#")))
        }
        _ => Some(true),
    }
}

/// Whether a command prints what a search finds, which may be nothing.
fn searches(site: Site) -> bool {
    site.subtree().any(|it| matches!(it.name(), "find" | "grep" | "git" | "ls"))
}

fn of_write<'p>(site: Site<'p>, write: &Write<'p>, depth: usize) -> Effect<'p> {
    let emptiness = match write.what {
        Written::Array(elements) => {
            site.lack_of_words(&elements.iter().map(|it| &it.value).collect::<Vec<_>>(), depth)
        }
        Written::Declared if write.suggests_array() => Some(Emptiness::at(site)),
        Written::Declared if !write.is_local => return Effect::Nothing,
        Written::Unset if site.arguments().iter().any(|it| it.plain() == Some(&write.name)) => {
            Some(Emptiness::at(site))
        }
        Written::InputArray => {
            let text = site.command().redirects.iter().find(|it| it.symbol == "<<<");
            text.map_or(Some(Emptiness::at(site).guess()), |it| site.lack_of_text(&it.target))
        }
        _ => None,
    };
    match emptiness {
        Some(found) if write.appends && found.is_guess => Effect::MayFill,
        Some(_) if write.appends => Effect::Nothing,
        _ => Effect::Decides(emptiness),
    }
}

/// Whether a test is about the array, itself or through a variable such as `count=${#list[@]}`.
fn looks_at_size(test: Site, name: &str) -> bool {
    let is_derived =
        |other: &&str| test.reaching(other).assignments.iter().any(|it| it.site.reads(name));
    test.reads(name)
        || test.callee().is_some_and(|it| it.subtree().any(|it| it.is_test() && it.reads(name)))
        || test.is_test() && test.variables_read().iter().any(is_derived)
}

/// Whether a condition is on a variable that is set beside this command, or that leads to it too.
fn goes_with(condition: Condition, filler: Site) -> bool {
    condition.site.variables_read().iter().any(|name| {
        // In the test's own function, the whole body would count as beside.
        let is_whole_body = filler.function().is_some()
            && filler.function() == condition.site.function()
            && filler.parent().and_then(Site::parent) == filler.function();
        let is_set_beside = |it: super::Assignment| {
            !is_whole_body && it.site.parent() == filler.parent() && it.site.slot() == filler.slot()
        };
        let leads_to_both = |it: Condition| {
            it.site.reads(name) && (it.site != condition.site && it.label() == condition.label())
        };
        filler.all_writes(name).take(MOST_CALLERS).any(is_set_beside)
            || filler.conditions().take(3).any(leads_to_both)
    })
}
