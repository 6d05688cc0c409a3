//! Shell options in force: `set`, `shopt`, `setopt` and `emulate`, each with its scope.

use compact_str::CompactString;
use rustc_hash::FxHashSet;

use super::reaching::Effect;
use crate::base::source::Span;
use crate::semantic::commands::launch::Invocation;
use crate::semantic::family::Mention;
use crate::semantic::{NodeId, Project, Site, Slot, Unit};
use crate::syntax::CommandKind;
use crate::targets::{Feature, Shell, Shells};

/// How far the search goes through callers, helpers and sourced files.
const MOST_DEPTH: usize = 5;
const MOST_CALLERS: usize = 12;

/// What `emulate sh` and `emulate ksh` turn on or off, of the options that rules ask about.
const EMULATED: &[(&str, bool, &[&str])] = &[
    ("shwordsplit", true, BOTH),
    ("ksharrays", true, BOTH),
    ("globsubst", true, BOTH),
    ("kshoptionprint", true, &["ksh"]),
    ("kshglob", true, &["ksh"]),
    ("shglob", true, BOTH),
    ("posixbuiltins", true, BOTH),
    ("posixtraps", true, BOTH),
    ("posixidentifiers", true, BOTH),
    ("typesetsilent", true, BOTH),
    ("bsdecho", true, &["sh"]),
    ("octalzeroes", true, &["sh"]),
    ("cprecedences", true, BOTH),
    ("ignorebraces", true, &["sh"]),
    ("nomatch", false, BOTH),
    ("badpattern", false, BOTH),
    ("equals", false, BOTH),
    ("multios", false, BOTH),
    ("functionargzero", false, BOTH),
    ("bareglobqual", false, BOTH),
];
const BOTH: &[&str] = &["sh", "ksh"];

#[derive(Clone, Debug)]
pub struct OptionChange {
    pub node: NodeId,
    /// Lower case with no underscores, and for zsh without a negating `no`.
    pub name: CompactString,
    pub is_on: bool,
    pub shells: Shells,
    function: Option<NodeId>,
    /// Whether zsh puts the option back when that function returns.
    is_restored: bool,
}

/// zsh's name for an option in its plain form, and whether this spelling means "on".
fn zsh_option(spelt: &str) -> (CompactString, bool) {
    let name: CompactString =
        spelt.chars().filter(|&c| c != '_').map(|c| c.to_ascii_lowercase()).collect();
    match name.strip_prefix("no") {
        Some(rest) if !matches!(rest, "match" | "tify") => (rest.into(), false),
        _ => (name, true),
    }
}

impl Project {
    /// By the option's name, and then in order.
    pub fn option_changes<'p>(&'p self, unit: &'p Unit) -> &'p [OptionChange] {
        let gather = || {
            let commands = ["set", "shopt", "setopt", "unsetopt", "emulate"];
            let calls = &unit.index().calls;
            let nodes = commands.into_iter().filter_map(|name| calls.get(name)).flatten();
            let mut changes: Vec<_> =
                nodes.flat_map(|&node| changes_of(self.site(unit.id, node))).collect();
            changes.sort_by(|a, b| (&a.name, a.node).cmp(&(&b.name, b.node)));
            let localising = changes.iter().filter(|it| it.name == "localoptions" && it.is_on);
            let around = localising.flat_map(|it| self.site(unit.id, it.node).lineage());
            let restoring: FxHashSet<NodeId> = around.map(|it| it.node).collect();
            for change in &mut changes {
                change.is_restored = change.function.is_some_and(|it| restoring.contains(&it));
            }
            changes.into()
        };
        unit.option_changes.get_or_init(gather)
    }

    /// In order.
    pub fn changes_of_option<'p>(&'p self, unit: &'p Unit, name: &str) -> &'p [OptionChange] {
        let all = self.option_changes(unit);
        let from = &all[all.partition_point(|it| it.name.as_str() < name)..];
        &from[..from.partition_point(|it| it.name == name)]
    }
}

impl<'p> Site<'p> {
    /// Whether the script has turned an option on or off by here; `None` leaves the default.
    /// `set -u` is `unset` off, as zsh names it.
    pub fn option(self, shell: Shell, name: &str) -> Option<bool> {
        self.option_setter(shell, name).map(|(is_on, _)| is_on)
    }

    /// With the options that are in force here.
    pub fn has_feature(self, shell: Shell, feature: Feature) -> bool {
        let is_in = |(option, state)| self.option(shell, option) == Some(state);
        shell.has(feature) != feature.switches(shell).any(is_in)
    }

    pub fn has_option(self, shell: Shell, name: &str) -> bool {
        self.option(shell, name) == Some(true)
    }

    /// The state, with the command that set it unless a shell was started with it.
    pub fn option_setter(self, shell: Shell, name: &str) -> Option<Setting<'p>> {
        let search = Search { shell, name, project: self.project };
        let mut members = self.project.members_that(self.unit, Mention::SetsOption, name);
        let is_ever_set =
            members.any(|unit| !self.project.changes_of_option(unit, name).is_empty());
        let setting =
            if is_ever_set { search.at(self, 0) } else { search.started_with(self.unit, 0) };
        setting.or_else(|| {
            let (_, is_on) = emulation("sh").find(|it| it.0 == name && shell == Shell::Zsh)?;
            self.is_in_bash_completion(0).then_some((is_on, None))
        })
    }

    /// zsh's `bashcompinit` runs the functions that `complete -F` names under `emulate sh`.
    fn is_in_bash_completion(self, depth: usize) -> bool {
        let completers = self.unit.flow.1.get_or_init(|| {
            let named = |it: Site| Some(it.flags("oAGWFCXPS").value('F')?.plain()?.to_owned());
            self.calls_in_unit("complete").filter_map(named).collect()
        });
        let Some(function) =
            self.function().filter(|_| !completers.is_empty() && depth < MOST_DEPTH)
        else {
            return false;
        };
        function.function_name().is_some_and(|name| completers.contains(name))
            || function.callers().next().is_some_and(|call| call.is_in_bash_completion(depth + 1))
    }
}

type Setting<'p> = (bool, Option<Site<'p>>);

#[derive(Clone, Copy)]
struct Search<'p, 'n> {
    project: &'p Project,
    shell: Shell,
    name: &'n str,
}

impl<'p> Search<'p, '_> {
    fn at(self, site: Site<'p>, depth: usize) -> Option<Setting<'p>> {
        if depth > MOST_DEPTH {
            return None;
        }
        if let Some(setting) = self.in_scope(site.unit, site.function(), Some(site)) {
            return Some(setting);
        }
        let Some(function) = site.function() else { return self.inherited(site.unit, depth) };
        if function.function_name().is_none() {
            return self.at(function, depth);
        }
        let callers = function.callers().filter(|call| !function.contains(*call));
        self.shared_by(callers, depth)
            .or_else(|| self.in_scope(site.unit, None, None))
            .or_else(|| self.inherited(site.unit, depth))
    }

    /// The setting that holds at every one of the sites that this shell gets to.
    fn shared_by(self, sites: impl Iterator<Item = Site<'p>>, depth: usize) -> Option<Setting<'p>> {
        let mut sites =
            sites.filter(|it| it.reach().contains(self.shell)).take(MOST_CALLERS >> depth.min(2));
        let first = self.at(sites.next()?, depth + 1)?;
        sites
            .all(|site| self.at(site, depth + 1).is_some_and(|it| it.0 == first.0))
            .then_some(first)
    }

    fn inherited(self, unit: &'p Unit, depth: usize) -> Option<Setting<'p>> {
        let callers = || self.shared_by(self.project.sourcing_sites(unit), depth);
        self.started_with(unit, MOST_DEPTH).or_else(callers)
    }

    /// What a shebang, a shell's own arguments or `emulate -c` sets, here or in a caller.
    fn started_with(self, unit: &'p Unit, depth: usize) -> Option<Setting<'p>> {
        let host = unit.embedding.as_ref().map(|it| self.project.site(it.site.0, it.site.1));
        let started_with = match host.and_then(|host| Invocation::of(host.launched())) {
            Some(invocation) => invocation.options,
            None => unit.shebang.iter().flat_map(|shebang| shebang.options.clone()).collect(),
        };
        let caller = self.project.sourcing_sites(unit).next();
        let own = || set_options(&started_with).into_iter().rfind(|it| it.0 == self.name);
        // `emulate sh -c 'code'` holds for that code alone.
        let emulated = || {
            let mode =
                host.filter(|it| it.name() == "emulate")?.flags("").operands.first()?.constant()?;
            emulation(&mode).find(|it| it.0 == self.name && self.shell == Shell::Zsh)
        };
        let given = |(_, is_on)| (is_on, None);
        emulated().map(given).or_else(|| match caller {
            Some(caller) => {
                (depth < MOST_DEPTH).then(|| self.started_with(caller.unit, depth + 1))?
            }
            None => own().map(given),
        })
    }

    /// The latest change in one function or top level, before `site` or else by its end.
    fn in_scope(
        self,
        unit: &'p Unit,
        scope: Option<Site<'p>>,
        site: Option<Site<'p>>,
    ) -> Option<Setting<'p>> {
        let applies = |at: &Site| {
            at.function() == scope
                && site.is_none_or(|site| at.node < site.node && !at.contains(site))
                && at.effect_on(site) != Effect::Never
                && at.reach().contains(self.shell)
        };
        let mut latest: Option<(NodeId, Setting)> = None;
        let mut consider = |node: NodeId, setting: Option<Setting<'p>>| {
            if let Some(setting) = setting.filter(|_| latest.is_none_or(|(other, _)| other <= node))
            {
                latest = Some((node, setting));
            }
        };
        let mut changers = Vec::new();
        for member in self.project.members_that(unit, Mention::SetsOption, self.name) {
            let is_in_scope =
                |it: &OptionChange| member.id == unit.id && it.function == scope.map(|it| it.node);
            let can_matter = |it: &&OptionChange| {
                it.shells.contains(self.shell)
                    && (is_in_scope(it) || !(it.is_restored && self.shell == Shell::Zsh))
            };
            for change in
                self.project.changes_of_option(member, self.name).iter().filter(can_matter)
            {
                let at = self.project.site(member.id, change.node);
                if member.id != unit.id && change.function.is_none() {
                    changers.push(member);
                }
                if is_in_scope(change) && applies(&at) && self.holds_on_every_path(at, site) {
                    consider(at.node, Some((change.is_on, Some(at))));
                } else if let Some(helper) = at.function().filter(|it| Some(*it) != scope) {
                    let own_unit = Site { unit, node: NodeId(0), ..at };
                    let mut calls =
                        own_unit.calls_in_unit(helper.function_name().unwrap_or_default());
                    if let Some(call) =
                        calls.rfind(applies).filter(|_| at.reach().contains(self.shell))
                    {
                        consider(call.node, Some((change.is_on, Some(at))));
                    }
                }
            }
        }
        for changer in changers.into_iter().filter(|it| self.project.loads(unit, it)) {
            // A file that is sourced through others counts from the first `source`.
            let direct = self.project.sourcing_sites(changer).find(|it| it.unit.id == unit.id);
            let first = || {
                self.project
                    .edges_from(unit)
                    .find(|it| it.shares_process())
                    .map(|it| it.site(self.project))
            };
            if let Some(source) = direct.or_else(first).filter(applies) {
                consider(source.node, self.left_by(changer));
            }
        }
        latest.map(|(_, setting)| setting)
    }

    /// A change in one branch of an `if` or `case` counts after it only if the branch tests for
    /// the shell or for the option, or if every branch has the change.
    fn holds_on_every_path(self, change: Site<'p>, later: Option<Site<'p>>) -> bool {
        let sets_it = |site: Site| {
            let changes = self.project.changes_of_option(site.unit, self.name);
            let next = changes.get(changes.partition_point(|it| it.node < site.node));
            next.is_some_and(|it| site.contains(site.at(it.node)))
        };
        let around = change.lineage_in_scope().filter_map(|step| Some((step, step.parent()?)));
        around.take_while(|(_, parent)| !later.is_some_and(|later| parent.contains(later))).all(
            |(step, parent)| {
                let branches = match parent.kind() {
                    CommandKind::If { branches, .. } => branches.len() + 1,
                    CommandKind::Case { arms, .. } => arms.len(),
                    _ => return true,
                };
                let heading = parent
                    .text(Span { end: step.span().start, ..parent.span() })
                    .to_ascii_lowercase();
                step.reach() != parent.reach()
                    || heading.lines().next().is_some_and(|it| {
                        ["shell", "zsh", "bash", "opt", "-o ", "$-"]
                            .iter()
                            .any(|hint| it.contains(hint))
                    })
                    || (0..branches as u32).all(|n| parent.children_in(Slot::Body(n)).any(sets_it))
            },
        )
    }

    /// The last change at the top level of a sourced unit.
    fn left_by(self, unit: &'p Unit) -> Option<Setting<'p>> {
        let changes = self.project.changes_of_option(unit, self.name).iter().rev();
        changes.filter(|it| it.shells.contains(self.shell)).find_map(|change| {
            let at = self.project.site(unit.id, change.node);
            let lasts = at.function().is_none() && at.effect_on(None) != Effect::Never;
            (lasts && at.reach().contains(self.shell)).then_some((change.is_on, Some(at)))
        })
    }
}

fn changes_of(site: Site) -> Vec<OptionChange> {
    let words: Vec<String> = site.arguments().iter().map(|it| it.leading_text().0).collect();
    let names = words.iter().filter(|word| !word.starts_with(['-', '+']));
    let (shells, changes): (Shells, Vec<_>) = match site.name() {
        "set" => (Shells::ALL, set_options(&words)),
        "shopt" => {
            let flags = site.flags("");
            let names = names.filter(|_| flags.has_any("su")).map(|name| zsh_option(name));
            let spelt = |(name, is_on): (CompactString, bool)| match is_on || flags.has('o') {
                true => (name, is_on == flags.has('s')),
                false => (format!("no{name}").into(), flags.has('s')),
            };
            (Shells::BASH, names.map(spelt).collect())
        }
        "emulate" => {
            let flags = site.flags("");
            let mode = names.into_iter().next().filter(|_| !words.iter().any(|it| it == "-c"));
            let local = flags.has('L').then(|| ("localoptions".into(), true));
            let extra = set_options(
                words.get(words.len() - flags.operands.len() + 1..).unwrap_or_default(),
            );
            (
                Shells::ZSH,
                mode.into_iter()
                    .flat_map(|mode| emulation(mode))
                    .chain(local)
                    .chain(extra)
                    .collect(),
            )
        }
        "setopt" if words.is_empty() => (Shells::ZSH, required_option(site).into_iter().collect()),
        keyword => {
            let turned = |(name, is_on)| (name, is_on == (keyword == "setopt"));
            (Shells::ZSH, names.map(|name| zsh_option(name)).map(turned).collect())
        }
    };
    // A listing changes nothing inside its pipeline; what it requires holds after it.
    let node = site.parent().filter(|_| words.is_empty()).unwrap_or(site).node;
    let function = site.at(node).data().function.get();
    let change =
        |(name, is_on)| OptionChange { node, name, is_on, shells, function, is_restored: false };
    changes.into_iter().map(change).collect()
}

/// The option of `setopt | grep name`, where the script refuses to go on without it.
fn required_option(listing: Site) -> Option<(CompactString, bool)> {
    let pipeline = listing.parent().filter(|it| matches!(it.kind(), CommandKind::Pipeline(_)))?;
    let pattern = pipeline.children().last()?.flags("").operands.first()?.constant()?;
    let mut sequel = pipeline.later_in_scope().take(6);
    let refuses =
        sequel.any(|it| matches!(it.name(), "exit" | "die") || it.name().ends_with("fatal"));
    refuses.then(|| zsh_option(pattern.trim_matches(['^', '$'])))
}

fn emulation(mode: &str) -> impl Iterator<Item = (CompactString, bool)> {
    // zsh looks at the first letter only, and takes `bash` for `sh`.
    let mode = match mode.chars().next() {
        Some('s' | 'b') => "sh",
        Some('k') => "ksh",
        _ => "zsh",
    };
    EMULATED
        .iter()
        .map(move |(name, is_on, modes)| ((*name).into(), *is_on == modes.contains(&mode)))
}

/// The options in the arguments of `set`, or of a shell.
fn set_options(words: &[String]) -> Vec<(CompactString, bool)> {
    let mut changes = Vec::new();
    let mut words = words.iter();
    while let Some(word) = words.next().filter(|it| it.starts_with(['-', '+']) && *it != "--") {
        let is_minus = word.starts_with('-');
        if let Some(long) = word.strip_prefix("--") {
            changes.push(zsh_option(&long.replace('-', "")));
            continue;
        }
        for letter in word.chars().skip(1) {
            let (name, is_on) = match letter {
                'o' | 'O' => zsh_option(words.next().map_or("", String::as_str)),
                'e' => ("errexit".into(), true),
                'E' => ("errtrace".into(), true),
                'u' => ("unset".into(), false),
                'C' => ("clobber".into(), false),
                'y' => ("shwordsplit".into(), true),
                // In zsh this letter means something else, so it has a name of its own.
                'f' => ("f".into(), true),
                _ => continue,
            };
            changes.push((name, is_on == is_minus));
        }
    }
    changes
}
