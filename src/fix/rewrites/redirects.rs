//! Redirections that some shell lacks.

use crate::base::source::Span;
use crate::fix::plan::{CODE, Fault, Plan, insert, replace};
use crate::semantic::Slot;
use crate::syntax::{Descriptor, PartKind, Redirect};
use crate::targets;

const WRITER: &str = "writer() { echo output; echo errors >&2; }";

fn flagged(fault: Fault<'_>) -> Option<&Redirect<'_>> {
    fault.site.command().redirects.iter().find(|it| it.span == fault.span)
}

/// `&>`, `>&file`, `>!` and their like.
pub fn operator(fault: Fault) -> Option<Plan> {
    let redirect = flagged(fault)?;
    let (portable, takes_errors) = match redirect.symbol {
        "&>" | ">&" => (">", true),
        "&>>" | ">>&" => (">>", true),
        "&>!" | "&>|" | ">&!" | ">&|" => (">|", true),
        ">!" => (">|", false),
        ">>!" | ">>|" => (">>", false),
        _ => return None,
    };
    // A descriptor is no file, whatever a stand-in for it would show.
    let is_descriptor = redirect.symbol == ">&"
        && redirect
            .target
            .constant()
            .is_none_or(|it| it == "p" || it.starts_with(|c: char| c.is_ascii_digit()));
    if is_descriptor || takes_errors && redirect.descriptor != Descriptor::Default {
        return None;
    }
    let start = redirect.span.start as usize + fault.text(redirect.span).find(redirect.symbol)?;
    let symbol = Span::new(start, start + redirect.symbol.len());
    let frame = format!(
        "{WRITER}\n{{ writer {CODE}\n}} 2>&1\noutcome\nwait\necho 'in the file:'\ncat file"
    );
    let plan = Plan::new(redirect.span, frame)
        .standing_in(redirect.target.span, "file")
        .when("rm -f file")
        .when("echo earlier >|file");
    let errors = takes_errors.then(|| insert(redirect.span.end, " 2>&1"));
    Some(plan.offer_edits([replace(symbol, portable)].into_iter().chain(errors)))
}

pub fn pipe_both(fault: Fault) -> Option<Plan> {
    let frame = format!("{WRITER}\nwriter {CODE} sort");
    let is_spaced = fault.site.unit.source.text[..fault.span.start as usize].ends_with(b" ");
    let plan = Plan::new(fault.span, frame).offer(if is_spaced { "2>&1 |" } else { " 2>&1 |" });
    (fault.text(fault.span) == "|&").then_some(plan)
}

/// `program <<<text`. A builtin or function would lose what it sets to the pipe's subshell.
pub fn here_string(fault: Fault) -> Option<Plan> {
    let site = fault.site;
    let redirect =
        flagged(fault).filter(|it| it.symbol == "<<<" && it.descriptor == Descriptor::Default)?;
    let is_program =
        !site.name().is_empty() && !targets::is_builtin(site.name()) && site.callee().is_none();
    let words = Span { end: site.words().last()?.span.end, ..site.span() };
    if !is_program
        || matches!(site.slot(), Slot::Stage(1..))
        || site.command().redirects[0].span != redirect.span
        || words.end > redirect.span.start
    {
        return None;
    }
    let text = fault.text(redirect.target.span);
    let removal = replace(Span { start: words.end, end: redirect.span.end }, "");
    let piped =
        |text: &str| [insert(words.start, format!("printf '%s\\n' {text} | ")), removal.clone()];
    let plan = Plan::new(words.to(redirect.span), CODE).standing_in(words, "cat");
    Some(plan.offer_edits(piped(&text)).offer_edits(piped(&format!("\"{text}\""))))
}

/// `$(<file)`
pub fn file_substitution(fault: Fault) -> Option<Plan> {
    let spot = super::spot::Spot::of(fault)?;
    let PartKind::Substitution(body) = &spot.part.kind else { return None };
    let [redirect] = &*body.first()?.redirects else { return None };
    let plan = Plan::new(spot.part.span, format!("echo text >file\nshow \"{CODE}\""));
    Some(
        plan.standing_in(redirect.target.span, "file")
            .offer_edits([insert(redirect.span.start, "cat ")]),
    )
}

/// `>file` with no command.
pub fn without_command(fault: Fault) -> Option<Plan> {
    let [redirect] = &*fault.site.command().redirects else { return None };
    let frame = format!(
        "echo text >file\necho input | {{ {CODE}\noutcome; cat; }}\necho 'in the file:'\ncat file"
    );
    let plan = Plan::new(redirect.span, frame).standing_in(redirect.target.span, "file");
    // Unlike `:`, `true` does not end sh when the file cannot be opened.
    let named = |command| [insert(redirect.span.start, command)];
    redirect.body().is_none().then(|| plan.offer_edits(named("true ")).offer_edits(named("cat ")))
}
