//! What a rewrite does beside giving the same result, and whether the script depends on that.
//!
//! Most effects are read off the old and the new code, so that no rewriter can forget one.

use std::collections::BTreeSet;

use itertools::Itertools;

use crate::base::source::Span;
use crate::checks::facts;
use crate::checks::rewrite::Plan;
use crate::semantic::{PIPE_STATUSES, Project, Site, Slot, variables_in, writes_of};
use crate::syntax::{Binary, CommandKind, Connector, OperatorKind, Part, Primary, Role, Word};
use crate::targets::{self, Feature, Shells};

#[derive(Debug, PartialEq)]
pub enum Effect<'a> {
    /// Every rewrite changes what a DEBUG trap sees, and may change `$_`.
    OtherText,
    /// A new `$(…)`: a subshell, which sets `$?` while the command's words are expanded.
    Substitution,
    /// Several commands take the place of one, and each sets `$?` for the next.
    MoreCommands,
    /// A new `!` or `&&`, behind which a failure trips neither `set -e` nor an ERR trap.
    ShieldedFailure,
    /// `[` takes the place of `[[` or `((`. It fails with 2, not 1, on what is no integer, and in a
    /// pipeline an ERR trap sees it once less.
    SimpleTest,
    /// A new `{ … }`. After one that stands before `&&`, zsh lets its function fail under `set -e`.
    Group,
    /// The command becomes a stage of a pipeline.
    Pipe,
    /// A name is called that was not before, or the reverse.
    Command {
        name: &'a str,
        is_new: bool,
    },
    IgnoredOption(&'static str),
}

/// `old` and `new` are the code in its frame.
pub fn of<'a>(plan: &Plan, old: &'a Project, new: &'a Project) -> Vec<Effect<'a>> {
    let sites = |code: &'a Project| code.sites(&code.units[0]);
    let is_substituted =
        |site: Site| site.lineage().any(|it| matches!(it.slot(), Slot::Substitution(_)));
    let grows = |test: &dyn Fn(Site) -> bool| {
        sites(new).filter(|it| test(*it)).count() > sites(old).filter(|it| test(*it)).count()
    };
    let is_one_command = |site: Site| site.command().simple().is_some() || site.is_test();
    let is_pipeline = |site: Site| matches!(site.kind(), CommandKind::Pipeline(_));
    let shields = |site: Site| match site.kind() {
        CommandKind::AndOr { connectors, .. } => connectors.contains(&Connector::And),
        kind => matches!(kind, CommandKind::Not(_)),
    };
    let shapes = [
        (Effect::OtherText, true),
        (Effect::Substitution, grows(&|it| matches!(it.slot(), Slot::Substitution(_)))),
        (Effect::MoreCommands, grows(&|it| is_one_command(it) && !is_substituted(it))),
        (Effect::ShieldedFailure, grows(&shields)),
        (Effect::SimpleTest, grows(&|it| it.name() == "[")),
        (Effect::Group, grows(&|it| matches!(it.kind(), CommandKind::Group(_)))),
        (Effect::Pipe, grows(&|it| is_pipeline(it) && !is_substituted(it))),
    ];
    let [before, after] = [old, new].map(|code| {
        // `command which` calls `which` in another way than `which` does.
        let calls = sites(code).filter_map(|it| Some((it.name(), it.words().first()?.plain()?)));
        calls.counts()
    });
    let changed = before.keys().chain(after.keys()).filter(|it| before.get(it) != after.get(it));
    let names: BTreeSet<(&str, bool)> = changed
        .flat_map(|it| [it.0, it.1].map(|name| (name, after.get(it) > before.get(it))))
        .collect();
    (shapes.into_iter().filter_map(|(effect, applies)| applies.then_some(effect)))
        .chain(names.into_iter().map(|(name, is_new)| Effect::Command { name, is_new }))
        .chain(plan.ignored_option.map(Effect::IgnoredOption))
        .collect()
}

impl Effect<'_> {
    /// How the script around `site` may notice, as a clause. `span` is the rewritten code.
    pub fn harm(&self, site: Site, span: Span, shells: Shells) -> Option<String> {
        let trapped = |conditions: &[&str]| {
            let condition = conditions.iter().find(|it| site.may_be_trapped(it))?;
            Some(format!("would run the script's {condition} trap more often"))
        };
        let changes = |variables: &[&str]| {
            let name = variables.iter().find(|name| family_sites(site).any(|it| it.reads(name)))?;
            Some(format!("may change `${name}`, which the script reads"))
        };
        let resets_status = || {
            (site.may_see_status() || may_call_unseen_handler(site))
                .then(|| "would reset `$?`, which this command or what it runs may read".to_owned())
        };
        match *self {
            Effect::OtherText => trapped(&["DEBUG"])
                .or_else(|| changes(&["_"]).filter(|_| may_see_last_argument(site))),
            Effect::Substitution if hides_failure(site, span, shells) => {
                Some("would hide the failure of an earlier substitution in this command".to_owned())
            }
            Effect::Substitution => resets_status().or_else(|| trapped(&["CHLD"])),
            Effect::MoreCommands => resets_status().or_else(|| changes(&PIPE_STATUSES)),
            Effect::SimpleTest if is_stage(site) && site.may_be_trapped("ERR") => {
                Some("would run the script's ERR trap less often".to_owned())
            }
            Effect::SimpleTest => compared_non_integer(site)
                .map(|value| format!("would fail with another status on `{value}`")),
            Effect::Group => {
                let zsh = shells.filter(|it| it.has(Feature::Emulation));
                (site.function().is_some()
                    && site.is_status_tested()
                    && site.may_have_option(zsh, "errexit")
                    && !zsh.is_empty())
                .then(|| "could keep zsh's `set -e` from seeing the function fail".to_owned())
            }
            Effect::ShieldedFailure => site
                .may_trip_on_failure(shells)
                .then(|| "could fail without tripping `set -e` or an ERR trap".to_owned()),
            Effect::Pipe if site.may_have_option(shells, "pipefail") => {
                Some("would fail under `pipefail` when the program leaves input unread".to_owned())
            }
            Effect::Pipe if acts_in_expansion(site) => {
                Some("would expand the command's words in a subshell".to_owned())
            }
            Effect::Pipe => changes(&PIPE_STATUSES).or_else(|| trapped(&["PIPE", "CHLD"])),
            Effect::Command { name, is_new } => {
                redefinition(site, name).or_else(|| lookup(site, name, shells).filter(|_| is_new))
            }
            Effect::IgnoredOption(name) => site
                .may_have_option(shells, name)
                .then(|| format!("would ignore `{name}`, which the script turns on")),
        }
    }
}

fn is_stage(site: Site) -> bool {
    site.lineage_in_scope().any(|it| matches!(it.slot(), Slot::Stage(_)))
}

/// A value that the script spells for a variable which this test takes for a number.
fn compared_non_integer(site: Site) -> Option<String> {
    let numbers = site.command().primaries().into_iter().flat_map(|it| match it {
        Primary::Binary { kind: Binary::Number(_), left, right, .. } => vec![left, right],
        _ => Vec::new(),
    });
    let mut names: Vec<&str> = numbers.flat_map(|it| variables_in(it, Role::Arithmetic)).collect();
    if matches!(site.kind(), CommandKind::Arithmetic(_)) {
        names = site.variables_read();
    }
    let values = names.into_iter().flat_map(|it| site.values_of_variable(it));
    values
        .filter_map(|it| it.constant())
        .find(|it| !it.is_empty() && it.trim().parse::<i64>().is_err())
}

/// Whether the `$_` that this command leaves may be read. The next simple command sets it anew.
fn may_see_last_argument(site: Site) -> bool {
    let resets =
        |next: Site| !next.name().is_empty() && next.callee().is_none() && !next.mentions("_");
    let next =
        site.later_siblings().next().filter(|_| matches!(site.slot(), Slot::Top | Slot::Body(_)));
    !next.is_some_and(resets)
}

/// Whether expanding the command's words may set a variable, or stop the script.
fn acts_in_expansion(site: Site) -> bool {
    let stops = |part: &Part| {
        part.parameter().is_some_and(|it| {
            it.operator_kind() == Some(OperatorKind::Require)
                || it.stops_if_unset() && site.has_nounset() && !facts::is_surely_set(site, it.name)
        })
    };
    let sets = |word: &Word| writes_of(site).iter().any(|it| word.span.contains(it.span));
    site.words()
        .iter()
        .any(|word| word.any_part(stops) || sets(word) && !targets::is_builtin(site.name()))
}

/// A command with no name ends with the status of its last substitution.
fn hides_failure(site: Site, span: Span, shells: Shells) -> bool {
    let is_nameless = site.command().simple().is_some_and(|it| it.words.is_empty());
    // Redirections are expanded in another order in each shell.
    let is_earlier = |it: Site| {
        matches!(it.slot(), Slot::Substitution(start)
            if start < span.end || !site.command().redirects.is_empty())
    };
    is_nameless && site.children().any(is_earlier) && site.is_status_used(shells)
}

/// In `work || die …`, a `die` that is defined out of sight may well read `$?`.
fn may_call_unseen_handler(site: Site) -> bool {
    !site.name().is_empty()
        && !targets::is_builtin(site.name())
        && site.callee().is_none()
        && site.follows_failure()
        && !facts::is_self_contained(site)
}

fn family_sites(site: Site) -> impl Iterator<Item = Site> {
    site.project.family(site.unit).flat_map(move |unit| site.project.sites(unit))
}

fn redefinition(site: Site, name: &str) -> Option<String> {
    let redirects = ["enable", "disable", "hash", "autoload"].into_iter();
    let mut named = redirects.flat_map(|it| site.calls(it)).flat_map(Site::arguments);
    let is_redefined = site.definitions(name).next().is_some()
        || site.has_alias(name)
        || named.any(|word| word.leading_text().0.split('=').next() == Some(name));
    is_redefined.then(|| format!("depends on `{name}`, which the script defines anew"))
}

/// Whether a search of `PATH` may miss the system's program.
fn lookup(site: Site, name: &str, shells: Shells) -> Option<String> {
    if targets::is_builtin(name) {
        return None;
    }
    if let Some(setter) = site.path_replacer(shells) {
        let place = setter.location(setter.span());
        let (path, line) = (place.source.path.display(), place.line());
        return Some(format!("needs `{name}` on `PATH`, which {path}:{line} replaces"));
    }
    let file = format!("/{name}");
    let is_copy = |text: &str| text.ends_with(&file) && !text.starts_with("/usr/bin/");
    let has_own_copy = ["PATH", "path"].iter().any(|it| site.all_writes(it).next().is_some())
        && family_sites(site)
            .any(|it| it.any_part(|part| part.text().is_some_and(|it| is_copy(&it))));
    has_own_copy.then(|| format!("needs `{name}`, and the script may put its own on `PATH`"))
}
