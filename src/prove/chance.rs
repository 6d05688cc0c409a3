//! Whether a script's output may depend on chance, time or a race, as read from its code.
//!
//! Running it twice cannot tell: a coin comes up the same way half of the time.

use std::sync::LazyLock;

use regex::Regex;

use super::opaque::{Place, is_opaque, is_opaque_output, only_asks_if_set};
use super::script::{Script, bare_names_in, has_flag, has_merged_streams, is_null, program, regex};
use super::{needs, races};
use crate::semantic::commands::launch::{Input, Invocation};
use crate::semantic::{EmbeddedAs, Shape, Site, Slot, Value};
use crate::syntax::{
    self, Binary, CommandKind, OperatorKind, Parameter, Part, PartKind, Primary, RedirectKind,
    Role, Unary, Word,
};
use crate::targets::{self, Volatile};

/// As many readings of one string as `chain` parses.
const MOST_READINGS: usize = 6;

/// Commands that tell the time, draw lots, or look at the machine's processes.
#[rustfmt::skip]
const CHANCE_COMMANDS: &[&str] = &[
    "date", "df", "free", "mcookie", "openssl", "pgrep", "pidof", "ps", "shuf", "stat", "strftime",
    "time", "times", "top", "uptime", "uuidgen", "zprof", "zstat",
];
/// Those that wait for the clock, or ask how far a job has got.
const RACING_COMMANDS: &[&str] =
    &["jobs", "sched", "sleep", "timeout", "usleep", "zpty", "zselect"];

/// Worst first. Each holds the code to blame.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Unsteady {
    /// It takes a value that is new in each run.
    Chance(String),
    /// It matters what finishes first. A probe may stage that on purpose, with room to spare.
    Race(String),
    /// It lists a hash table, in an order that no shell promises.
    Order(String),
    /// It runs or reads something that is not in sight.
    Unseen(String),
}

impl Unsteady {
    pub fn reason(&self) -> String {
        match self {
            Unsteady::Chance(code) => {
                format!("with `{code}`, the result may depend on chance or the time")
            }
            Unsteady::Race(code) => format!("with `{code}`, the result may depend on a race"),
            Unsteady::Order(code) => {
                format!("with `{code}`, the result may depend on the order of a hash table")
            }
            Unsteady::Unseen(code) => format!("with `{code}`, the result may depend on anything"),
        }
    }
}

pub fn find(script: &Script) -> Option<Unsteady> {
    let all = script.sites();
    let mut found = Vec::new();
    for unit in script.units() {
        found.extend(unit.unparsed.first().map(|it| Unsteady::Unseen(brief(&unit.text(it.span)))));
    }
    for &site in &all {
        let code = || brief(&site.text(site.span()));
        found.extend(races::is_race(site, script, &all).then(|| Unsteady::Race(code())));
        found.extend(in_command(site, script, &all).map(|kind| kind(code())));
        site.command().each_word(&mut |word, role| {
            word.each_part(&mut |part| {
                let kind = in_part(Place { site, word, role, all: &all }, part);
                found.extend(kind.map(|kind| kind(brief(&site.text(part.span)))));
            });
        });
    }
    found.into_iter().min()
}

pub fn brief(code: &str) -> String {
    code.lines().next().unwrap_or_default().chars().take(40).collect()
}

type Kind = fn(String) -> Unsteady;

fn in_command(site: Site, script: &Script, all: &[Site]) -> Option<Kind> {
    if matches!(site.kind(), CommandKind::Time(_)) {
        return has_merged_streams(site, all).then_some(Unsteady::Chance);
    }
    let compares_times = |it: &Primary| match it {
        Primary::Unary { kind, .. } => *kind == Unary::File('N'),
        Primary::Binary { kind: Binary::Files, left, operator, right } => {
            operator.plain() != Some("-ef")
                && [left, right].iter().all(|it| may_exist(site, it, all))
        }
        Primary::Word(_) | Primary::Binary { .. } | Primary::Other(_) => false,
    };
    if site.command().primaries().iter().any(compares_times) {
        return Some(Unsteady::Race);
    }
    if site.words().is_empty() || site.callee().is_some() {
        return None;
    }
    let (name, launched) = (program(site), site.launched());
    // What these print changes, and whether they succeed does not.
    let is_discarded = site.command().redirects.iter().any(|it| it.diverts(1) && is_null(it));
    if is_discarded
        && matches!(&*name, "date" | "ls" | "mktemp" | "shuf" | "stat")
        && site.name() == name
    {
        return None;
    }
    let wrappers = site.wrappers();
    if let Some(kind) =
        by_name(&name).or_else(|| wrappers.iter().find_map(|it| by_name(it.plain()?)))
    {
        return Some(kind);
    }
    if site.name() == "xargs" && wrappers.iter().any(|it| has_flag(it, "P")) {
        return Some(Unsteady::Race);
    }
    if !site.name().is_empty() && !needs::runs_for_real(site.name()) && !wrappers.is_empty() {
        return Some(Unsteady::Unseen);
    }
    let Some((first, arguments)) = launched.split_first() else {
        return (site.name() == "env" && !is_sorted(site)).then_some(Unsteady::Order);
    };
    if site.has_alias(&name) {
        return Some(Unsteady::Unseen);
    }
    let any_flag = |letters| arguments.iter().any(|it| has_flag(it, letters));
    let any_text = |pattern: &Regex| {
        arguments.iter().flat_map(|it| site.values(it)).any(|it| pattern.is_match(&it.outline()))
    };
    static IN_AWK: LazyLock<Regex> =
        LazyLock::new(|| regex(r"rand|systime|strftime|system|getline|PROCINFO|\|\s*\x22"));
    static IN_FIND: LazyLock<Regex> =
        LazyLock::new(|| regex(r"^-(.?newer|[acm](min|time)|f?printf|f?ls|inum|exec|ok)"));
    // GNU's command `e`, and the flag of that name, run a shell.
    static IN_SED: LazyLock<Regex> = LazyLock::new(|| regex(r"(^|[;{\d$/])\s*[gip]*e(\s|;|$)"));
    // A time with no argument, or with a negative one, is the present.
    static IN_PRINTF: LazyLock<Regex> = LazyLock::new(|| regex(r"%[-\d.]*\(.*\)T"));
    let is_listing = arguments.iter().all(|it| it.leading_text().0.starts_with(['-', '+']))
        && site.command().simple().is_some_and(|it| it.declared.is_empty());
    let is_chance = match &*name {
        "awk" => any_text(&IN_AWK),
        "diff" => any_flag("ucUC"),
        "find" => any_text(&IN_FIND),
        "ls" => any_flag("cfgilnotuU") || arguments.iter().any(|it| has_long_flag(it, "")),
        "mktemp" => !is_opaque_output(site, Volatile::TemporaryName, all, 0),
        "print" => any_flag("P") && arguments.iter().any(|it| tells_time_in_prompt(site, it)),
        "printf" => {
            let is_given =
                |it: &Word| site.constant(it).is_some_and(|it| it.parse::<u64>().is_ok());
            any_text(&IN_PRINTF) && !arguments.last().is_some_and(is_given)
        }
        "set" => arguments.is_empty(),
        "sort" => any_flag("R") || arguments.iter().any(|it| has_long_flag(it, "random")),
        "declare" | "typeset" => is_listing && !any_flag("fF"),
        _ => false,
    };
    if is_chance {
        return Some(Unsteady::Chance);
    }
    let names_table = |it: &Word| it.plain().is_some_and(|it| site.shape(it) == Shape::Associative);
    match &*name {
        "mktemp" => None,
        "sed" => any_text(&IN_SED).then_some(Unsteady::Unseen),
        // Printed whole, the order is the same in each shell. What reads it may act on the first.
        "find" => (site.is_in_subshell() && !is_sorted(site)).then_some(Unsteady::Order),
        "read" => has_short_timeout(site).then_some(Unsteady::Race),
        "pwd" | "realpath" | "readlink" | "dirs" => {
            (!is_opaque_output(site, Volatile::Folder, all, 0)).then_some(Unsteady::Unseen)
        }
        "export" | "printenv" | "hash" | "readonly" if is_listing && !any_flag("r") => {
            (!is_sorted(site)).then_some(Unsteady::Order)
        }
        "declare" | "typeset" if any_flag("p") && arguments.iter().any(names_table) => {
            Some(Unsteady::Order)
        }
        "eval" | "trap" | "emulate" | "source" | "." => {
            hands_over_unseen(site, script, all).then_some(Unsteady::Unseen)
        }
        _ if Invocation::of(launched).is_some() => {
            hands_over_unseen(site, script, all).then_some(Unsteady::Unseen)
        }
        _ if first.constant().is_none() => in_computed_name(site, first),
        _ if needs::runs_for_real(&name) => None,
        _ => hands_over_unseen(site, script, all).then_some(Unsteady::Unseen),
    }
}

fn by_name(command: &str) -> Option<Kind> {
    let chance = CHANCE_COMMANDS.contains(&command).then_some(Unsteady::Chance as Kind);
    chance.or(RACING_COMMANDS.contains(&command).then_some(Unsteady::Race))
}

fn has_long_flag(word: &Word, start: &str) -> bool {
    word.leading_text()
        .0
        .strip_prefix("--")
        .is_some_and(|it| !it.is_empty() && it.starts_with(start))
}

/// A run starts in an empty folder, so a file that only tests name is not there.
fn may_exist(site: Site, file: &Word, all: &[Site]) -> bool {
    let Some(name) = site.constant(file).filter(|it| !it.contains(['/', '.']) || it.len() > 2)
    else {
        return true;
    };
    let names_it = |other: &Site| {
        let mut found = false;
        other.command().each_word(&mut |word, role| {
            let is_given = matches!(role, Role::Argument | Role::Target);
            found |= is_given && other.constant(word).is_none_or(|it| it == name);
        });
        found && !other.is_test()
    };
    name.starts_with('/') || all.iter().any(names_it)
}

fn tells_time_in_prompt(site: Site, word: &Word) -> bool {
    static ESCAPES: LazyLock<Regex> = LazyLock::new(|| regex(r"%\d*\(?[DTtWw@*]|\\[dDtT@A]"));
    site.values(word).iter().any(|it| ESCAPES.is_match(&it.outline()))
}

/// A timeout that the input may or may not beat.
fn has_short_timeout(read: Site) -> bool {
    let flags = read.flags("adnNptu");
    let Some(value) = flags.value('t') else { return false };
    let text = read.constant(value).unwrap_or_else(|| "0".to_owned());
    let seconds = text.rsplit('t').next().and_then(|it| it.parse::<f64>().ok());
    let has_writer = read.lineage().any(|it| {
        it.starts_subshell() || it.any_part(|it| matches!(it.kind, PartKind::Process { .. }))
    });
    seconds.is_some_and(|it| it < 1.0 || has_writer || read.function().is_some())
}

fn in_computed_name(site: Site, name: &Word) -> Option<Kind> {
    let of_value = |value: Value| -> Option<Kind> {
        let text = value.constant().unwrap_or_else(|| "?".to_owned());
        match text.split(' ').next().unwrap_or_default() {
            name if site.definitions(name).next().is_some() => None,
            "echo" | "true" | "false" | ":" => None,
            name => by_name(name).or(Some(Unsteady::Unseen)),
        }
    };
    site.values(name).into_iter().filter_map(of_value).min_by_key(|kind| kind(String::new()))
}

/// Whether a command runs text, or a file, that is not wholly among the script's units.
fn hands_over_unseen(site: Site, script: &Script, all: &[Site]) -> bool {
    let units = || site.edges().filter_map(|it| it.unit()).map(|it| site.project.unit(it));
    let is_whole = units().all(|unit| {
        let mut pieces = unit.embedding.iter().flat_map(|it| &it.pieces);
        let may_grow = unit.embedded_as() == Some(EmbeddedAs::WrittenFile)
            && all
                .iter()
                .flat_map(|it| &it.command().redirects)
                .any(|it| it.kind == RedirectKind::Append);
        pieces.all(|(_, piece)| piece.is_text()) && !may_grow
    });
    let is_parsed = units().next().is_some() && is_whole;
    let is_seen = |values: Vec<Value>| {
        let texts: Option<Vec<String>> = values.iter().map(Value::constant).collect();
        texts.is_some_and(|it| {
            it.len() <= MOST_READINGS
                && (is_parsed || it.iter().all(|it| matches!(it.trim(), "" | "-")))
        })
    };
    let operands = site.flags("").operands;
    let seen = match (site.name(), operands, Invocation::of(site.launched())) {
        ("eval", ..) => is_seen(site.values_spaced(operands)),
        ("trap", [handler, _, ..], _) => is_seen(site.values(handler)),
        ("trap", ..) => true,
        ("emulate", ..) => is_parsed || !site.arguments().iter().any(|it| has_flag(it, "c")),
        // Nothing can have made a file that is named only here.
        ("source" | ".", [file, ..], _) if !is_parsed => file.constant().is_some_and(|path| {
            let name = path.trim_start_matches("./");
            !name.contains('/') && script.text.matches(name).nth(1).is_none()
        }),
        (_, _, Some(Invocation { input: Input::Text(text), .. })) => is_seen(site.values(text)),
        _ => is_parsed,
    };
    !seen
}

fn in_part(place: Place, part: &Part) -> Option<Kind> {
    static DEVICES: LazyLock<Regex> =
        LazyLock::new(|| regex(r"urandom|/random$|^/dev/?$|/(proc|sys)(/|$)"));
    if let Some(parameter) = part.parameter() {
        return in_parameter(place, part, parameter);
    }
    let text = part.text().filter(|_| place.site.name() != "unset")?;
    let is_named = bare_names_in(&text).any(targets::is_unrepeatable);
    (is_named || DEVICES.is_match(&text)).then_some(Unsteady::Chance)
}

fn in_parameter(place: Place, part: &Part, parameter: &Parameter) -> Option<Kind> {
    let (site, name) = (place.site, parameter.name);
    let flags = parameter.flags.unwrap_or_default();
    let transform = parameter.operator.filter(|it| it.kind == OperatorKind::Transform);
    let is_prompt =
        flags.contains('%') || transform.is_some_and(|it| it.operand.plain() == Some("P"));
    if is_prompt || flags.contains('e') {
        return Some(Unsteady::Unseen);
    }
    if parameter.marks.contains('!') || flags.contains('P') {
        let is_volatile = |it: &Value| targets::volatile(&it.outline()).is_some();
        if site.values_of_variable(name).iter().any(is_volatile) {
            return Some(Unsteady::Chance);
        }
    }
    let is_table = syntax::is_name(name) && site.shape(name) == Shape::Associative;
    if is_table && (parameter.is_whole_list() || parameter.subscripts.is_empty()) {
        let is_steady = parameter.marks.contains(['#', '+']) || flags.contains(['o', 'O']);
        return (!is_steady && !is_sorted(site)).then_some(Unsteady::Order);
    }
    let volatile = targets::volatile(name)?;
    let is_own = volatile == Volatile::Folder && site.reaching(name).is_closed;
    if is_own || only_asks_if_set(place, parameter) || is_opaque(place, part, volatile, 0) {
        return None;
    }
    // All shells of one comparison get the same folder, so a difference in it is no chance.
    Some(if volatile == Volatile::Folder { Unsteady::Unseen } else { Unsteady::Chance })
}

/// Whether all that the command prints goes straight to `sort`.
fn is_sorted(site: Site) -> bool {
    let sorts = |next: Site| program(next) == "sort" && next.arguments().is_empty();
    let Slot::Stage(stage) = site.slot() else { return false };
    let prints_lines = site.name() != "echo"
        && site
            .subtree()
            .all(|it| matches!(it.name(), "" | "echo" | "printf" | "env" | "find" | "printenv"));
    let next = site.parent().and_then(|it| it.children_in(Slot::Stage(stage + 1)).next());
    prints_lines && next.is_some_and(sorts)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::targets::Shells;

    fn kind(text: &str) -> &'static str {
        let shells: Vec<_> = Shells::ALL.usual().iter().collect();
        match find(&Script::parse(text, &[shells[2], shells[1], shells[0]])) {
            Some(Unsteady::Chance(_)) => "chance",
            Some(Unsteady::Race(_)) => "race",
            Some(Unsteady::Order(_)) => "order",
            Some(Unsteady::Unseen(_)) => "unseen",
            None => "steady",
        }
    }

    /// Each line of the file is a kind and a script.
    #[test]
    fn examples_are_of_their_kind() {
        let lines = include_str!("chance_examples.txt").lines().filter_map(|it| it.split_once(' '));
        let wrong = lines.filter(|(expected, text)| kind(text) != *expected);
        let wrong: Vec<_> = wrong.map(|(_, text)| format!("{}: {text}", kind(text))).collect();
        assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    }
}
