//! Assignments to names that a shell keeps for itself.

use super::look::Look;
use crate::base::rule::Rule;
use crate::semantic::{PieceKind, Site, Value, Write, Written, writes_of};
use crate::syntax::CommandKind;
use crate::targets::{self, Reserved};
use crate::targets::{Shell, Shells};

/// zsh's other tables come from modules, and `local` hides those.
const BUILT_INTO_ZSH: &[&str] = &[
    "status",
    "ARGC",
    "HISTCMD",
    "LINENO",
    "TTYIDLE",
    "pipestatus",
    "psvar",
    "fignore",
    "mailpath",
    "LINES",
    "COLUMNS",
    "histchars",
];

pub fn check(look: Look) {
    let may_write = match look.site.kind() {
        CommandKind::Simple(simple) => {
            !simple.assignments.is_empty() || targets::is_builtin(look.site.name())
        }
        CommandKind::For(_) | CommandKind::Arithmetic(_) | CommandKind::Counted { .. } => true,
        _ => false,
    };
    if !may_write || !look.is_crossed() && look.running != Shells::ZSH.usual() {
        return;
    }
    for write in writes_of(look.site) {
        let owned = |shell| Some((shell, targets::reserved_in(shell, &write.name)?));
        let Some((owner, reserved)) = owned(Shell::Zsh).or_else(|| owned(Shell::Bash)) else {
            continue;
        };
        if owner == Shell::Zsh && is_harmless_in_zsh(look.site, &write, reserved) {
            continue;
        }
        if owner == Shell::Zsh && is_deliberate(look, &write, reserved) {
            without_effect(look, &write, reserved);
        } else if !is_repeat(look.site, &write) {
            collision(look, &write, owner, reserved);
        }
    }
}

fn is_list(write: &Write) -> bool {
    matches!(write.what, Written::Array(_) | Written::Element(..) | Written::InputArray)
}

fn is_harmless_in_zsh(site: Site, write: &Write, reserved: Reserved) -> bool {
    let name = write.name.as_str();
    if write.attributes.contains('h') || site.has_attribute(name, 'h') {
        return true;
    }
    match (reserved, write.what) {
        (_, Written::Unset) => true,
        (Reserved::ReadOnly | Reserved::Typed, _)
            if !BUILT_INTO_ZSH.contains(&name) && site.is_local(name) =>
        {
            true
        }
        (Reserved::TiedTo("PATH") | Reserved::ReadOnly, _) => false,
        (_, Written::Declared) => true,
        (Reserved::TiedTo("PS1"), _) => site.is_local(name) || shows_no_prompt(site),
        (Reserved::Typed, Written::Scalar(word)) if matches!(name, "LINES" | "COLUMNS") => {
            !site.values(word).iter().any(|value| is_no_number(site, value))
        }
        (Reserved::Typed, _) => matches!(name, "LINES" | "COLUMNS") && !is_list(write),
        (Reserved::TiedTo(_) | Reserved::Identity | Reserved::Ignored, _) => false,
    }
}

fn shows_no_prompt(site: Site) -> bool {
    site.unit.shebang.is_some()
        && site.project.sourcing_sites(site.unit).next().is_none()
        && site.all_writes("PS1").next().is_none()
}

fn is_no_number(site: Site, value: &Value) -> bool {
    let counts = |printer: Site| {
        printer.subtree().any(|it| matches!(it.name(), "tput" | "wc" | "stty" | "grep" | "expr"))
    };
    value.has_text(|c| !c.is_ascii_digit())
        || value.pieces.iter().any(|piece| match piece.kind {
            PieceKind::Output(unit, node) => !counts(site.project.site(unit, node)),
            _ => false,
        })
}

/// In a zsh script, only a string in `path` or a write to what is read-only is a slip.
fn is_deliberate(look: Look, write: &Write, reserved: Reserved) -> bool {
    let is_slip = (reserved == Reserved::ReadOnly || write.name == "path")
        && !is_list(write)
        && !matches!(write.what, Written::Declared)
        && look.site.name() != "export";
    look.written_for() == Some(Shell::Zsh) && !is_slip
}

/// One finding in a function is enough: renaming the variable mends the rest.
fn is_repeat(site: Site, write: &Write) -> bool {
    let mut earlier = site.reaching(&write.name).assignments.into_iter().map(|it| it.site);
    earlier.any(|it| {
        it.unit.id == site.unit.id && it.function() == site.function() && it.node < site.node
    })
}

/// The write as an assignment, also where a loop or `read` makes it.
fn as_assignment(look: Look, write: &Write) -> String {
    let spelt = look.text(write.span);
    if spelt.contains('=') { spelt.into_owned() } else { format!("{}=value", write.name) }
}

fn watching(other: &str, assignment: &str) -> String {
    let verdict = format!("echo '{other} is unchanged' || echo '{other} has changed'");
    format!("before=\"${other}\"\n{assignment}\n[ \"${other}\" = \"$before\" ] && {verdict}")
}

fn collision(look: Look, write: &Write, owner: Shell, reserved: Reserved) {
    let Some(clash) = look.only_in(Shells::ALL - owner.any_version()) else { return };
    let name = write.name.as_str();
    let effect = match reserved {
        Reserved::ReadOnly => "is read-only, so the assignment stops the script",
        Reserved::TiedTo(other) => {
            &format!("is another view of `${other}`, so the assignment overwrites that")
        }
        Reserved::Typed => {
            "is one of the shell's own, so the assignment fails or the value is changed"
        }
        Reserved::Identity => {
            "is the process's own identity, so the assignment fails or changes that"
        }
        Reserved::Ignored => "is set by the shell, so the assignment is ignored",
    };
    let assignment = as_assignment(look, write);
    let code = if let Reserved::TiedTo(other) = reserved {
        watching(other, &assignment)
    } else {
        // The same assignment to an ordinary name shows what the author expects.
        let whole = if clash.involves(Shell::Sh) { "" } else { "[*]" };
        let ordinary = assignment.replacen(name, "ordinary", 1);
        format!(
            "{assignment}\n{ordinary}\n[ \"${{{name}{whole}}}\" = \"${{ordinary{whole}}}\" ]\noutcome"
        )
    };
    let message = format!("under {owner} `{name}` {effect}");
    let mut probe =
        clash.report(Rule::ReservedVariable, write.span, message, "rename the variable");
    probe.running(code).trying(&["value"]);
}

/// `path+=(…)` and `functions[name]=…` do their work only in zsh.
fn without_effect(look: Look, write: &Write, reserved: Reserved) {
    let (name, assignment) = (write.name.as_str(), as_assignment(look, write));
    let defines = matches!(name, "functions" | "aliases" | "options" | "commands");
    let code = match (reserved, write.what) {
        (Reserved::TiedTo(other), _)
            if is_list(write) && !matches!(other, "PS1" | "MODULE_PATH") =>
        {
            watching(other, &assignment)
        }
        (Reserved::Typed, Written::Element(key, _)) if defines => {
            let key = look.text(key.span);
            format!(
                "{assignment}\n{{ command -v {key} || [[ -o {key} ]]; }} >/dev/null 2>&1\noutcome"
            )
        }
        _ => return,
    };
    let Some(clash) = look.only_in(Shells::ZSH) else { return };
    let message = format!(
        "under {} `{name}` is an ordinary variable, so the assignment has no effect on the shell",
        clash.wrong
    );
    let advice = if name == "path" { "assign to `PATH`" } else { targets::KEEP_TO_ZSH };
    clash.report(Rule::ZshVariable, write.span, message, advice).running(code);
}
