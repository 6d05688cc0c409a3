//! The scenes in which a script's own `case` or trap shows its hazard.

use super::facts::dispatch::Dispatch;
use super::facts::trace::names_read;
use super::facts::traps::Trap;
use super::facts::{control, reach};
use crate::chain::{Site, Written, writes_of};
use crate::checks::{Hazard, Probe, Scene, Sign};
use crate::shell::Shell;
use crate::syntax::{CommandKind, is_name};

/// A handler that calls more functions than this is not run.
const MOST_FUNCTIONS: usize = 12;
const GOES_ON: &str = "[the script goes on]";

pub fn unlisted_result(dispatch: &Dispatch, is_code: bool) -> Probe {
    let unlisted = ["127", "126", "125"]
        .into_iter()
        .find(|it| !dispatch.listed.iter().any(|listed| listed == it));
    let (good, bad) =
        if is_code { ("0", unlisted.unwrap_or("99")) } else { ("ok", "no-such-answer") };
    if dispatch.listed.iter().any(|it| it == good) {
        return Probe::None;
    }
    choice(dispatch.site, dispatch.variable, [good, bad], Sign::Alike)
}

pub fn unhandled_code(statement: Site, code: i32) -> Probe {
    let first_read = statement.subtree().flat_map(names_read).next();
    let has_default = Dispatch::at(statement).is_some();
    let has_success_arm = matches!(statement.kind(), CommandKind::Case { .. }) && !has_default;
    let sign = if has_success_arm { Sign::Silence(GOES_ON) } else { Sign::Alike };
    choice(statement, first_read, ["0", &code.to_string()], sign)
}

/// Runs a `case` or an `if` with each of two results, and prints what it sets and returns.
fn choice(statement: Site, variable: Option<&str>, results: [&str; 2], sign: Sign) -> Probe {
    let mut code = statement.text(statement.command().extent()).into_owned();
    let name = variable.filter(|name| is_name(name)).unwrap_or("result");
    if let (CommandKind::Case { subject, .. }, false) =
        (statement.kind(), variable.is_some_and(is_name))
    {
        let start = statement.span().start;
        let range = (subject.span.start - start) as usize..(subject.span.end - start) as usize;
        if variable != Some("?") && code.get(range.clone()).is_some() {
            code.replace_range(range, "$result");
        }
    }
    let mut set: Vec<String> = statement
        .subtree()
        .flat_map(writes_of)
        .filter(|it| matches!(it.what, Written::Scalar(_) | Written::Number))
        .map(|it| it.name.to_string())
        .collect();
    set.sort();
    set.dedup();
    let shown: String = set.iter().map(|name| format!("; echo \"{name}=${{{name}-}}\"")).collect();
    let gives = if variable == Some("?") { "(exit \"$result\")\n" } else { "" };
    let function =
        format!("choose() {{\nfor once in 1; do\n{gives}{code}\necho '{GOES_ON}'\ndone\n}}");
    let scene = |result: &str| Scene {
        title: format!("given {result}"),
        code: format!("{name}={result}\nchoose \"$@\"; echo \"[returns $?]\"{shown}"),
    };
    let commands = reach::in_shell([statement]);
    let mut probe = hazard(statement, &commands, results.map(scene), sign);
    if let Probe::Hazard(hazard) = &mut probe {
        hazard.functions.push(function);
        hazard.chosen.retain(|(chosen, _)| chosen != name && !set.contains(chosen));
    }
    probe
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
    let mut probe =
        trap_hazard(&[trap], [("a normal exit", spelt(trap)), ("TERM", signalled)], Sign::Loss);
    if let Probe::Hazard(hazard) = &mut probe {
        hazard.shell = shell;
    }
    probe
}

pub fn loses_local(trap: &Trap, name: &str) -> Probe {
    let scene = |keyword| {
        format!("set_trap() {{\n{keyword}{name}='<{name}>'\n{}\n}}\nset_trap", spelt(trap))
    };
    let scenes =
        [("as a global", scene("")), ("as a local", format!("unset {name}\n{}", scene("local ")))];
    trap_hazard(&[trap], scenes, Sign::Loss)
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
    hazard(traps[0].site, &commands, scenes.map(scene), sign)
}

fn hazard(site: Site, commands: &[Site], [control, trial]: [Scene; 2], sign: Sign) -> Probe {
    let mut functions: Vec<String> = Vec::new();
    let mut chosen: Vec<(String, String)> = Vec::new();
    for command in commands {
        let function = command.callee().map(|it| it.text(it.command().extent()).into_owned());
        functions.extend(function.filter(|it| !functions.contains(it)));
        for name in names_read(*command).into_iter().filter(|name| is_name(name)) {
            let is_computed = |it: crate::chain::Assignment| match it.write.what {
                Written::Scalar(word) | Written::Fallback(word) => it.site.constant(word).is_none(),
                Written::Array(elements) => elements.iter().any(|it| it.value.constant().is_none()),
                Written::Number | Written::Declared | Written::Unset => false,
                _ => true,
            };
            let is_own = command.function() != site.function() && command.is_local(name);
            if !is_own
                && command.all_writes(name).any(is_computed)
                && !chosen.iter().any(|it| it.0 == name)
            {
                chosen.push((name.to_owned(), format!("<{name}>")));
            }
        }
    }
    let handlers = commands
        .iter()
        .filter_map(|it| Trap::at(*it))
        .flat_map(|trap| trap.statements().collect::<Vec<_>>());
    let handlers = handlers.map(|it| it.text(it.span()).into_owned()).collect();
    if functions.len() > MOST_FUNCTIONS {
        return Probe::None;
    }
    let (unit, node, shell) = (site.unit.id, site.node, control::shell_of(site));
    Probe::Hazard(Box::new(Hazard {
        unit,
        node,
        shell,
        functions,
        handlers,
        chosen,
        control,
        trial,
        sign,
    }))
}
