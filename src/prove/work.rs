//! Counts the work of a script, so that the sandbox's clock never has the last word.
//!
//! A script near the time limit finishes on one machine and not on another. So only a run that is
//! far below that limit may decide, and that is told by counting: a second run reports each turn of
//! a loop and each call of a function.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::chance::brief;
use super::compare::ShellRunner;
use super::script::{Script, has_flag, program, regex};
use crate::base::source::Span;
use crate::semantic::{EmbeddedAs, Site, Slot, Written, calls, writes_of};
use crate::syntax::{self, CommandKind, FormKind, Part, Role, Word};
use crate::targets;

/// In steps, of which a builtin takes one. So many take less than a tenth of the time limit.
const BUDGET: usize = 15_000;
const STEPS_FOR_A_PROCESS: usize = 100;
const STEPS_FOR_A_TURN: usize = 4;
/// A value that a loop sets may double in each turn.
const BYTES_IN_A_STEP: usize = 8;
/// How many times over a script may multiply its values, outside of what is counted.
const MOST_GROWTH: usize = 16;
const MARK: &str = "[steps] ";

/// The error says why the script may be too much for a slow machine.
pub fn check(script: &Script, runner: &ShellRunner) -> Result<(), String> {
    let all = script.sites();
    if let Some(site) = all.iter().find(|&&it| is_unbounded(it, &all)) {
        return Err(format!("the work of `{}` cannot be counted", brief(&site.text(site.span()))));
    }
    if all.iter().fold(1, |all: usize, it| all.saturating_mul(growth(*it))) > MOST_GROWTH {
        return Err("its values may grow to any size".to_owned());
    }
    let too_much =
        || format!("it takes more than {BUDGET} steps, which a slow machine may not finish");
    let steps_by_owner = all.iter().map(|&it| (owner(it), steps(it))).into_grouping_map().sum();
    let once = steps_by_owner.get(&None).copied().unwrap_or_default();
    let Some(left) = BUDGET.checked_sub(once) else { return Err(too_much()) };
    // Such a trap may fire at every command.
    let per_command: usize =
        all.iter().filter(|it| is_in_recurring_trap(**it)).map(|it| steps(*it)).sum();
    let counters = all.iter().filter(|it| repeats(**it)).map(|&site| {
        let own = steps_by_owner.get(&Some(site)).copied().unwrap_or_default();
        let steps = STEPS_FOR_A_TURN + own + per_command * site.subtree().len();
        Some((
            start_of_turn(site)?,
            format!("shdrift_count $? {steps} \"{}\" && :; ", values(site)),
        ))
    });
    let counters: Option<Vec<_>> = counters.collect();
    if counters.as_ref().is_some_and(Vec::is_empty) {
        return Ok(());
    }
    let counted = counters.and_then(|it| with_counters(script, it, left));
    let counted = counted.ok_or("the turns of its loops cannot be counted")?;
    for &runtime in &script.runtimes {
        let run = runner.run_bare(&counted, runtime).map_err(|it| it.reason.unwrap_or_default())?;
        let counts =
            run.stderr.lines().filter_map(|it| it.strip_prefix(MARK)?.parse::<usize>().ok());
        if counts.sum1::<usize>().is_none_or(|it| it > left) {
            return Err(too_much());
        }
    }
    Ok(())
}

fn repeats(site: Site) -> bool {
    site.is_loop() || matches!(site.kind(), CommandKind::Function(_))
}

/// The nearest loop or function around a command.
fn owner(site: Site) -> Option<Site> {
    site.lineage().skip(1).find(|it| repeats(*it)).or_else(|| owner(site.embedder()?))
}

fn steps(site: Site) -> usize {
    let name = program(site);
    let is_outside = !name.is_empty() && !targets::is_builtin(&name);
    let forks = site.starts_subshell() && site.earlier_siblings().next().is_none();
    if is_outside || forks { STEPS_FOR_A_PROCESS } else { 1 }
}

/// How often an assignment repeats one variable.
fn growth(site: Site) -> usize {
    let mut most = 1;
    site.command().each_word(&mut |word, role| {
        let names = word.flat_parts().filter_map(|(part, _)| Some(part.parameter()?.name));
        let repeats = names.filter(|_| role == Role::Value).counts().into_values().max();
        most = most.max(repeats.unwrap_or(1));
    });
    most
}

fn is_in_recurring_trap(site: Site) -> bool {
    let recurs = |it: &Word| matches!(it.plain(), Some("DEBUG" | "ERR" | "ZERR" | "RETURN"));
    site.unit.embedded_as() == Some(EmbeddedAs::Trap)
        && site.embedder().is_some_and(|it| it.arguments().iter().any(recurs))
}

/// Where a command can be put so that it runs once in each turn or call.
fn start_of_turn(site: Site) -> Option<u32> {
    let mut first = site.children_in(Slot::Body(0)).next()?;
    // A function's body is one command, which has to stay whole.
    if !site.is_loop() {
        first =
            first.children().find(|it| matches!(it.slot(), Slot::Body(_) | Slot::Condition(_)))?;
    }
    let can_be_edited = site.unit.is_file() && !site.command().has_form(FormKind::ShortBody);
    can_be_edited.then(|| first.span().start)
}

/// The expansions of all that a loop or a function sets.
fn values(site: Site) -> String {
    let writes = calls::in_shell(site.children()).into_iter().flat_map(writes_of);
    let expansions = writes.filter_map(|write| match write.what {
        Written::Words(_) if write.name == "@" => Some("$*".to_owned()),
        _ if !syntax::is_name(&write.name) => None,
        Written::Array(_) => Some(format!("${{{}[*]-}}", write.name)),
        Written::Scalar(_) | Written::Input => Some(format!("${{{}-}}", write.name)),
        _ => None,
    });
    expansions.unique().collect()
}

/// Subshells report through a descriptor that the script leaves alone. A run ends itself once one
/// process is past the budget.
fn with_counters(
    script: &Script,
    mut counters: Vec<(u32, String)>,
    budget: usize,
) -> Option<String> {
    let is_free =
        |it: &u8| ["<", ">"].iter().all(|sign| !script.text.contains(&format!("{it}{sign}")));
    let descriptor = (3..=9).rev().find(is_free)?;
    let mut text = format!(
        "exec {descriptor}>&2; shdrift_steps=0; shdrift_count() {{ \
        set -- \"$1\" \"$(($2 + ${{#3}} / {BYTES_IN_A_STEP}))\"; \
        printf '\\n{MARK}%s\\n' \"$2\" >&{descriptor}; shdrift_steps=$((shdrift_steps + $2)); \
        [ \"$shdrift_steps\" -le {budget} ] || {{ kill -KILL \"$$\"; exit; }}; return \"$1\"; }}; \
        shdrift_count 0 0 ''; "
    );
    let (unit, mut done) = (&script.units()[0], 0);
    counters.sort();
    for (start, counter) in counters {
        text += &(unit.text(Span { start: done, end: start }) + counter.as_str());
        done = start;
    }
    Some(text + &unit.text(Span { start: done, end: unit.end }))
}

/// Whether one command may do any amount of work.
fn is_unbounded(site: Site, all: &[Site]) -> bool {
    static LARGE: LazyLock<Regex> = LazyLock::new(|| regex(r"\d{4}|\d[eE.]\d"));
    static WIDE: LazyLock<Regex> = LazyLock::new(|| regex(r"%[-+ #]*(\d*\.)?(\d{4}|\*)"));
    static LOOPS: LazyLock<Regex> = LazyLock::new(|| regex(r"\b(for|while|function)\b|\d{5}"));
    static LABEL: LazyLock<Regex> = LazyLock::new(|| regex(r"(^|[;{\n])\s*:\s*\w"));
    let may_match = |word: &Word, pattern: &Regex| {
        site.values(word).iter().any(|it| it.constant().is_none_or(|it| pattern.is_match(&it)))
    };
    let spells = |word: &Word, pattern: &Regex| {
        site.values(word).iter().any(|it| pattern.is_match(&it.outline()))
    };
    let arguments = site.launched().get(1..).unwrap_or_default();
    let mut walks_tree = false;
    let mut is_large = match &*program(site) {
        "seq" => arguments.iter().any(|it| may_match(it, &LARGE)),
        "awk" => arguments.iter().any(|it| spells(it, &LOOPS)),
        "sed" => arguments.iter().any(|it| spells(it, &LABEL)),
        "printf" => arguments.iter().take(3).any(|it| spells(it, &WIDE)),
        name => {
            let may_descend = matches!(name, "chmod" | "cp" | "diff" | "grep" | "ls" | "rm");
            walks_tree =
                name == "find" || may_descend && arguments.iter().any(|it| has_flag(it, "rR"));
            false
        }
    };
    site.command().each_word(&mut |word, _| {
        let bare: String = word.parts.iter().filter_map(Part::bare).collect();
        let ranges = if bare.contains('{') { bare.matches("..").count() } else { 0 };
        let pads = |it: &Part| {
            let flags = it.parameter().and_then(|it| it.flags).unwrap_or_default();
            flags.contains(['l', 'r']) && (LARGE.is_match(flags) || flags.contains('$'))
        };
        is_large |= ranges > 1
            || ranges == 1 && may_match(word, &LARGE)
            || bare.matches('{').count() > 6
            || word.any_part(pads)
            || word.leading_text().0 == "/dev/zero";
        walks_tree |= bare.contains('/') && bare.contains(['*', '?']);
    });
    let runs_for_each =
        site.name() == "xargs" && site.arguments().iter().any(|it| has_flag(it, "nILi"));
    is_large || runs_for_each || walks_tree && all.iter().any(|it| names_outside_path(*it))
}

/// The run's own folders hold only what it has made, but the system's are of any size.
fn names_outside_path(site: Site) -> bool {
    let mut found = false;
    site.command().each_word(&mut |word, _| {
        let text = word.leading_text().0;
        found |= text.starts_with('/') && !text.starts_with("/dev/") || text.starts_with("../..");
    });
    found
}
