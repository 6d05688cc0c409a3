//! Proves a rewrite in the whole command around it: after a success and after a failure, with
//! the substitutions beside it succeeding and failing, and with `set -e` and an ERR trap where
//! the script may have them.

use itertools::{Itertools, iproduct};

use super::harness::{Harness, Outcome};
use super::values;
use crate::base::finding::Edit;
use crate::base::source::Span;
use crate::checks::rewrite::{Fault, Plan, edited, insert, replace};
use crate::prove::compare::ShellRunner;
use crate::semantic::{Project, Site, Slot, writes_of};
use crate::syntax::{self, CommandKind, Part, PartKind, RedirectKind};
use crate::targets::{self, Feature};

/// In commands.
const LARGEST_KEPT: usize = 40;

/// Builtins that only print, test, assign or leave, so that a proof can run them as they stand.
#[rustfmt::skip]
const TAME: &[&str] = &[
    ":", "[", "break", "continue", "declare", "echo", "exit", "export", "false", "let", "local",
    "print", "printf", "readonly", "return", "shift", "test", "true", "typeset",
];

const STAND_INS: &str = r#"shdrift_output() { echo 1; return $shdrift_failure; }
shdrift_command() { show "$@"; while IFS= read -r shdrift_line; do show "$shdrift_line"; done; return $shdrift_failure; }
"#;

/// The command that the rewritten code is a part of.
pub fn command<'p>(fault: Fault<'p>, plan: &Plan) -> Site<'p> {
    let holds_it = |it: &Site| it.command().extent().contains(plan.span);
    fault.site.lineage().find(holds_it).unwrap_or(fault.site)
}

/// A clause that says so, if the new command does something else under the reference shell. The
/// error says why nothing ran.
pub fn difference(
    fault: Fault,
    plan: &Plan,
    edits: &[Edit],
    runner: &ShellRunner,
) -> Result<Option<String>, String> {
    if plan.changes_arguments {
        return Ok(None);
    }
    let site = command(fault, plan);
    let stand_ins = stand_ins(site, edits);
    let (Some(old), Some(new)) =
        (spelt(site, &stand_ins), spelt(site, &[edits, &stand_ins].concat()))
    else {
        return Ok(None);
    };
    let [old, new] = [old, new].map(|code| framed(fault, site, &code));
    let parsed = Project::of_text(&old, fault.reference.dialect());
    let scenes = iproduct!(values::few_settings(fault, site, &parsed), [0, 3], [0, 4]).map(
        |(setting, earlier, failure)| {
            format!("{setting}\nshdrift_earlier={earlier} shdrift_failure={failure}")
        },
    );
    let harness = Harness::new(fault, &parsed, scenes.collect(), runner)?;
    let (before, after) =
        (harness.run(&old, fault.reference)?, harness.run(&new, fault.reference)?);
    // Two errors may end a script with different statuses.
    let agree = |(old, new): (&Outcome, &Outcome)| {
        old == new
            || old.has_complained
                && old.output == new.output
                && (old.status == "0") == (new.status == "0")
    };
    let is_same = before.len() == after.len() && before.iter().zip(&after).all(agree);
    Ok((!is_same).then(|| "would change what the command around it does".to_owned()))
}

fn framed(fault: Fault, site: Site, code: &str) -> String {
    let callee = site.callee().filter(|it| is_tame(*it)).map(|it| it.text(it.span()));
    let has_trap = site.may_be_trapped("ERR") && fault.reference.has(Feature::TrapErr);
    let settings = [
        has_trap.then_some("trap 'echo \"[trap $?]\"' ERR"),
        site.may_have_option(fault.shells, "errexit").then_some("set -e"),
    ];
    let settings = settings.into_iter().flatten().filter(|_| !site.ignores_errexit()).join("\n");
    let status = if site.is_status_used(fault.shells) { "echo \"[status $?]\"" } else { "" };
    let writes = writes_of(site);
    let names = writes.iter().map(|it| &it.name).filter(|name| syntax::is_name(name)).unique();
    let mut shown = names.map(|name| match fault.reference.has(Feature::Arrays) {
        true => format!("show \"${{{name}[@]-}}\""),
        false => format!("show \"${{{name}-}}\""),
    });
    // `&& :` keeps the earlier failure from tripping `set -e`.
    format!(
        "{STAND_INS}{}\n{settings}\nshdrift_return $shdrift_earlier && :\n{code}\n{status}\n{}",
        callee.unwrap_or_default(),
        shown.join("\n")
    )
}

/// The command with these edits. Of a body only the first statement is kept, as only that can see
/// a status from before. `None` for the compound commands that expand no word of their own.
fn spelt(site: Site, edits: &[Edit]) -> Option<String> {
    let text = |span: Span| {
        let inside = edits.iter().filter(|it| span.contains(it.span));
        String::from_utf8_lossy(&edited(&site.unit.source.text, span, inside)).into_owned()
    };
    let body = |nth: usize| {
        let first = site.children_in(Slot::Body(nth as u32)).next().filter(|it| is_tame(*it));
        format!("{}\nshow 'body {nth}'", first.map(|it| it.text(it.span())).unwrap_or_default())
    };
    match site.kind() {
        CommandKind::Simple(_) | CommandKind::Test(_) | CommandKind::Arithmetic(_) => {
            let documents = site.command().redirects.iter().filter_map(|redirect| {
                Some(format!(
                    "\n{}{}",
                    text(redirect.body()?.span),
                    redirect.target.leading_text().0
                ))
            });
            Some(text(site.span()) + &documents.collect::<String>())
        }
        CommandKind::Case { subject, arms } => {
            let mut arms = arms.iter().enumerate().map(|(nth, arm)| {
                format!(
                    "({}) {} ;;",
                    arm.patterns.iter().map(|it| text(it.span)).join("|"),
                    body(nth)
                )
            });
            Some(format!("case {} in\n{}\nesac", text(subject.span), arms.join("\n")))
        }
        CommandKind::For(each) if site.command().forms.is_empty() => {
            let head = text(Span { end: each.items?.last()?.span.end, ..site.span() });
            Some(format!("{head}\ndo {}\nshow \"${}\"\ndone", body(0), each.names[0].plain()?))
        }
        _ => None,
    }
}

/// For all in the command that the edits leave alone, and that needs the world outside a probe.
fn stand_ins(site: Site, edits: &[Edit]) -> Vec<Edit> {
    let is_edited =
        |span: Span| edits.iter().any(|it| it.span.start < span.end && span.start < it.span.end);
    let mut found: Vec<Edit> = Vec::new();
    let is_input = |kind| matches!(kind, RedirectKind::HereDocument | RedirectKind::HereString);
    let files =
        site.command().redirects.iter().filter(|it| !is_input(it.kind) && !is_edited(it.span));
    // A command that is only a redirection would be left empty.
    found.extend(files.filter(|it| it.span != site.span()).map(|it| replace(it.span, "")));
    site.command().each_word(&mut |word, _| {
        word.each_part(&mut |part| {
            let is_taken =
                is_edited(part.span) || found.iter().any(|it| it.span.contains(part.span));
            found.extend(stand_in(part).filter(|_| !is_taken).map(|text| replace(part.span, text)));
        });
    });
    let is_kept = match site.callee() {
        Some(function) => is_tame(function),
        None => TAME.contains(&site.name()),
    };
    // A rewrite of a builtin such as `read` is about that builtin, so it has to run.
    let is_subject = |name: &Span| {
        targets::is_builtin(site.name()) && edits.iter().any(|it| it.span.start <= name.end)
    };
    let name = site.words().first().map(|it| it.span).filter(|it| !is_kept && !is_subject(it));
    // It comes first, so that it stays in front of a stand-in for the name.
    name.map(|it| insert(it.start, "shdrift_command ")).into_iter().chain(found).collect()
}

fn stand_in(part: &Part) -> Option<&'static str> {
    match part.kind {
        PartKind::Substitution(_) => Some("$(shdrift_output)"),
        PartKind::Process { .. } => Some("/dev/null"),
        PartKind::Parameter(it) if targets::is_unrepeatable(it.name) => Some("1"),
        _ => None,
    }
}

/// Whether it surely ends, and does the same on every machine.
fn is_tame(site: Site) -> bool {
    let is_tame = |it: Site| {
        (it.words().is_empty() || TAME.contains(&it.name()))
            && it.callee().is_none()
            && !it.is_loop()
            && !matches!(it.kind(), CommandKind::Background(_) | CommandKind::Coprocess(_))
            && it.command().redirects.iter().all(|it| it.kind == RedirectKind::DuplicateOutput)
            && !it.variables_read().into_iter().any(targets::is_unrepeatable)
    };
    site.subtree().len() <= LARGEST_KEPT && site.subtree().all(is_tame)
}
