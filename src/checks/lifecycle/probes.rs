//! The scenes in which a script's own `case` or trap shows its hazard.

use std::collections::BTreeSet;

use super::facts::dispatch::Dispatch;
use super::facts::traps::Trap;
use crate::base::source::Span;
use crate::checks::{Hazard, Probe, Scene, Sign};
use crate::semantic::{Assignment, Site, Written, calls, writes_of};
use crate::syntax::{CommandKind, is_name};
use crate::targets::Shell;

/// A handler that calls more functions than this is not run.
const MOST_FUNCTIONS: usize = 12;
const GOES_ON: &str = "[the script goes on]";

pub fn unlisted_result(dispatch: &Dispatch, is_code: bool) -> Probe {
    let is_listed = |result: &str| match dispatch.site.kind() {
        CommandKind::Case { .. } => dispatch.site.arm_for(result) != dispatch.site.arm_for("\u{1}"),
        _ => dispatch.listed.iter().any(|it| it == result),
    };
    let unlisted = ["127", "99"].into_iter().find(|it| !is_listed(it)).unwrap_or("42");
    let (good, bad) = if is_code { ("0", unlisted) } else { ("ok", "no-such-answer") };
    if is_listed(good) || is_listed(bad) {
        return Probe::None;
    }
    choice(dispatch.site, dispatch.variable, [good, bad], Sign::Alike)
}

pub fn unhandled_code(statement: Site, code: i32) -> Probe {
    let first_read = statement.subtree().flat_map(Site::variables_read).next();
    let has_default = Dispatch::at(statement).is_some();
    let has_success_arm = matches!(statement.kind(), CommandKind::Case { .. }) && !has_default;
    let sign = if has_success_arm { Sign::Silence(GOES_ON) } else { Sign::Alike };
    choice(statement, first_read, ["0", &code.to_string()], sign)
}

/// Runs a `case` or an `if` with each of two results, and prints what it sets and how it ends.
fn choice(statement: Site, variable: Option<&str>, results: [&str; 2], sign: Sign) -> Probe {
    let writes = statement.subtree().flat_map(writes_of);
    let scalars = writes.filter(|it| matches!(it.what, Written::Scalar(_) | Written::Number));
    let set: BTreeSet<String> = scalars.map(|it| it.name.to_string()).collect();
    let shown: String = set.iter().map(|name| format!("echo \"{name}=${{{name}-}}\"; ")).collect();
    let scene = |result: &str| Scene {
        title: format!("given {result}"),
        code: format!("(choose {result}; ended=$?; {shown}exit $ended)\necho \"[status $?]\""),
    };
    let Some(mut hazard) =
        hazard(statement, &calls::in_shell([statement]), results.map(scene), sign)
    else {
        return Probe::None;
    };
    hazard.functions.push(as_function(statement, variable));
    hazard.chosen.retain(|(name, _)| Some(&**name) != variable && !set.contains(name));
    Probe::Hazard(hazard)
}

/// The statement in a function that is given the result. The loop is for a `break` or `continue`.
fn as_function(statement: Site, variable: Option<&str>) -> String {
    let extent = statement.command().extent();
    let (gives, code) = match (variable, statement.kind()) {
        (Some("?"), _) => ("(exit $result)".to_owned(), statement.text(extent).into_owned()),
        (Some(name), _) if is_name(name) => {
            (format!("{name}=$result"), statement.text(extent).into_owned())
        }
        (_, CommandKind::Case { subject, .. }) => {
            let rest = statement.text(Span { start: subject.span.end, ..extent });
            (":".to_owned(), format!("case $result{rest}"))
        }
        _ => ("set -- $result".to_owned(), statement.text(extent).into_owned()),
    };
    format!(
        "choose() {{\nresult=$1; shift\nfor once in 1; do\n{gives}\n{code}\necho '{GOES_ON}'\ndone\n}}"
    )
}

pub fn resumes(trap: &Trap, signal: &str) -> Probe {
    let end = |signal| format!("{}\necho '{GOES_ON}'", raise(signal));
    let title = format!("{signal}, with the trap");
    // bash overlooks an INT that has not also ended the command it waits for, so TERM is the control.
    let scenes = [
        ("TERM, with no trap", end("TERM")),
        (&*title, format!("{}\n{}", spelt(trap), end(signal))),
    ];
    trap_hazard(&[trap], scenes, Sign::Line(GOES_ON))
}

pub fn replaces(earlier: &Trap, later: &Trap) -> Probe {
    let both = format!("{}\n{}", spelt(earlier), spelt(later));
    trap_hazard(
        &[later, earlier],
        [("the earlier trap alone", spelt(earlier)), ("both traps", both)],
        Sign::Loss,
    )
}

pub fn exit_trap_on_term(trap: &Trap, shell: Shell) -> Probe {
    let signalled = format!("{}\n{}\necho '{GOES_ON}'", spelt(trap), raise("TERM"));
    match trap_hazard(&[trap], [("a normal exit", spelt(trap)), ("TERM", signalled)], Sign::Loss) {
        Probe::Hazard(hazard) => Probe::Hazard(Box::new(Hazard { shell, ..*hazard })),
        other => other,
    }
}

pub fn loses_local(trap: &Trap, name: &str) -> Probe {
    if !is_name(name) {
        return Probe::None;
    }
    let scene = |keyword| {
        format!(
            "unset {name}\nset_trap() {{\n{keyword}{name}='<{name}>'\n{}\n}}\nset_trap",
            spelt(trap)
        )
    };
    trap_hazard(&[trap], [("as a global", scene("")), ("as a local", scene("local "))], Sign::Loss)
}

/// `kill` is a stand-in within a probe, and `$$` is not the subshell's pid.
fn raise(signal: &str) -> String {
    format!("sh -c 'kill -{signal} $PPID'")
}

fn spelt(trap: &Trap) -> String {
    trap.site.text(trap.site.span()).into_owned()
}

fn trap_hazard(traps: &[&Trap], scenes: [(&str, String); 2], sign: Sign) -> Probe {
    let commands: Vec<Site> =
        traps.iter().flat_map(|trap| trap.commands().into_iter().chain([trap.site])).collect();
    // zsh runs no EXIT trap when a subshell just comes to its end.
    let scene = |(title, code): (&str, String)| Scene {
        title: title.to_owned(),
        code: format!("{code}\nexit 0"),
    };
    hazard(traps[0].site, &commands, scenes.map(scene), sign).map_or(Probe::None, Probe::Hazard)
}

/// `commands` are all those that the scenes can run.
fn hazard(
    site: Site,
    commands: &[Site],
    [control, trial]: [Scene; 2],
    sign: Sign,
) -> Option<Box<Hazard>> {
    let text = |site: Site| site.text(site.command().extent()).into_owned();
    let functions: BTreeSet<String> =
        commands.iter().filter_map(|it| it.callee()).map(text).collect();
    let traps = commands.iter().filter_map(|it| Trap::at(*it));
    let reads =
        commands.iter().flat_map(|&it| it.variables_read().into_iter().map(move |name| (it, name)));
    let is_own = |reader: Site, name| reader.function() != site.function() && reader.is_local(name);
    let computed = reads.filter(|&(it, name)| {
        is_name(name) && !is_own(it, name) && it.all_writes(name).any(is_computed)
    });
    let computed: BTreeSet<&str> = computed.map(|(_, name)| name).collect();
    (functions.len() <= MOST_FUNCTIONS).then(|| {
        Box::new(Hazard {
            unit: site.unit.id,
            node: site.node,
            shell: site.main_shell(),
            functions: functions.into_iter().collect(),
            handlers: traps
                .flat_map(|trap| trap.statements().map(text).collect::<Vec<_>>())
                .collect(),
            chosen: computed.iter().map(|name| (name.to_string(), format!("<{name}>"))).collect(),
            control,
            trial,
            sign,
        })
    })
}

/// Whether only a run of the script would give the value.
fn is_computed(Assignment { site, write }: Assignment) -> bool {
    match write.what {
        Written::Scalar(word) | Written::Fallback(word) => site.constant(word).is_none(),
        Written::Array(elements) => elements.iter().any(|it| it.value.constant().is_none()),
        Written::Number | Written::Declared | Written::Unset => false,
        Written::Element(..)
        | Written::Item(_)
        | Written::Words(_)
        | Written::Input
        | Written::InputArray => true,
    }
}
