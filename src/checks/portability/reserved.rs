//! Assignments to names that a shell keeps for itself.

use super::context::CheckContext;
use super::frame::is_list;
use crate::base::rule::Rule;
use crate::semantic::{PieceKind, Site, Value, Write, Written, writes_of};
use crate::syntax::CommandKind;
use crate::targets::{self, Dialect, Feature, KEEP_TO_ZSH, Reservation, Reserved, Shells};

pub fn check(cx: CheckContext) {
    let may_write = match cx.site.kind() {
        CommandKind::Simple(simple) => {
            !simple.assignments.is_empty() || targets::is_builtin(cx.site.name())
        }
        CommandKind::For(_) | CommandKind::Arithmetic(_) | CommandKind::Counted { .. } => true,
        _ => false,
    };
    // Under its own shell, a script only stumbles on special names that look like ordinary ones.
    if !may_write || !cx.is_crossed() && !cx.running.all_have(Feature::LowerCaseSpecials) {
        return;
    }
    for write in writes_of(cx.site) {
        let Some(row) = targets::reservation(&write.name) else { continue };
        let looks_ordinary = row.shells.all_have(Feature::LowerCaseSpecials);
        if looks_ordinary && is_harmless(cx.site, &write, row) {
            continue;
        }
        if looks_ordinary && is_deliberate(cx, &write, row.kind) {
            without_effect(cx, &write, row);
        } else if !is_repeat(cx.site, &write) {
            collision(cx, &write, row);
        }
    }
}

fn is_harmless(site: Site, write: &Write, row: Reservation) -> bool {
    let name = write.name.as_str();
    if write.attributes.contains('h') || site.has_attribute(name, 'h') {
        return true;
    }
    match (row.kind, write.what) {
        (_, Written::Unset) => true,
        (Reserved::ReadOnly | Reserved::Typed, _) if row.is_in_module && site.is_local(name) => {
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

/// In a zsh script, only a string in `path` or a write to what is read-only is a mistake.
fn is_deliberate(cx: CheckContext, write: &Write, reserved: Reserved) -> bool {
    let is_mistake = (reserved == Reserved::ReadOnly || write.name == "path")
        && !is_list(write)
        && !matches!(write.what, Written::Declared)
        && cx.site.name() != "export";
    let is_for_zsh = is_list(write) || write.name.contains("PROMPT");
    !is_mistake
        && (cx.is_written_for(Dialect::Zsh)
            || is_for_zsh && cx.site.reach().dialects().eq([Dialect::Zsh]))
}

/// One finding in a function is enough: renaming the variable mends the rest.
fn is_repeat(site: Site, write: &Write) -> bool {
    let mut earlier = site.reaching(&write.name).assignments.into_iter().map(|it| it.site);
    earlier.any(|it| {
        it.unit.id == site.unit.id && it.function() == site.function() && it.node < site.node
    })
}

/// The write as an assignment, also where a loop or `read` makes it.
fn as_assignment(cx: CheckContext, write: &Write) -> String {
    let simple = cx.site.command().simple();
    let mut all = simple.iter().flat_map(|it| it.assignments.iter().chain(&it.declared));
    let is_assignment = all.any(|it| it.span == write.span);
    if is_assignment { cx.text(write.span).into_owned() } else { format!("{}=value", write.name) }
}

fn watching(other: &str, assignment: &str) -> String {
    let verdict = format!("echo '{other} is unchanged' || echo '{other} has changed'");
    format!("before=\"${other}\"\n{assignment}\n[ \"${other}\" = \"$before\" ] && {verdict}")
}

fn collision(cx: CheckContext, write: &Write, row: Reservation) {
    let Some(diff) = cx.lacking_row(Shells::ALL - row.shells) else { return };
    let (owner, reserved) = (diff.wrong, row.kind);
    let needs_path =
        |it: Site| !it.words().is_empty() && !it.is_test() && !targets::is_builtin(it.name());
    let is_contained = reserved == Reserved::TiedTo("PATH")
        && cx.site.is_local(&write.name)
        && !cx.site.function().into_iter().flat_map(Site::subtree).any(needs_path);
    let diff = diff.slight_if(is_contained, "the function starts no program");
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
    let assignment = as_assignment(cx, write);
    let code = if let Reserved::TiedTo(other) = reserved {
        watching(other, &assignment)
    } else {
        // The same assignment to an ordinary name shows what the author expects.
        let whole = if diff.shells().all_have(Feature::Arrays) { "[*]" } else { "" };
        let ordinary = assignment.replacen(name, "ordinary", 1);
        format!(
            "{assignment}\n{ordinary}\n[ \"${{{name}{whole}}}\" = \"${{ordinary{whole}}}\" ]\noutcome"
        )
    };
    let message = format!("under {owner} `{name}` {effect}");
    let mut probe = diff.report(Rule::ReservedVariable, write.span, message, "rename the variable");
    probe.running(code).trying(&["value"]);
}

/// `path+=(…)` and `functions[name]=…` do their work only in zsh.
fn without_effect(cx: CheckContext, write: &Write, row: Reservation) {
    let (name, assignment) = (write.name.as_str(), as_assignment(cx, write));
    let defines = matches!(name, "functions" | "aliases" | "options" | "commands");
    let code = match (row.kind, write.what) {
        (Reserved::TiedTo(other), _)
            if is_list(write) && !matches!(other, "PS1" | "MODULE_PATH") =>
        {
            watching(other, &assignment)
        }
        (Reserved::Typed, Written::Element(key, _)) if defines => {
            let key = cx.text(key.span);
            format!(
                "{assignment}\n{{ command -v {key} || [[ -o {key} ]]; }} >/dev/null 2>&1\noutcome"
            )
        }
        _ => return,
    };
    let Some(diff) = cx.lacking_row(row.shells) else { return };
    let message = format!(
        "under {} `{name}` is an ordinary variable, so the assignment has no effect on the shell",
        diff.wrong
    );
    let advice = if name == "path" { "assign to `PATH`" } else { KEEP_TO_ZSH };
    diff.report(Rule::ZshVariable, write.span, message, advice).running(code);
}

#[cfg(test)]
#[test]
fn hits_and_near_misses() {
    use super::tests::expect;
    expect(Rule::ReservedVariable, "bash under zsh", &["status=1"], &["f() { local history=1; }"]);
    let (hit, miss) = ("BASHPID=1", "[[ $BASH_VERSION == 3* ]] && BASHPID=1");
    expect(Rule::ReservedVariable, "bash under bash,zsh", &[hit], &[miss]);
}
