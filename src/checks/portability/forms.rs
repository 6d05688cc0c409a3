//! Command forms that some shell cannot parse.

use std::cell::RefMut;

use super::context::{CheckContext, Divergence};
use super::{arithmetic, double_brackets, frame, functions, redirects};
use crate::base::rule::Rule;
use crate::base::source::Span;
use crate::checks::Drift;
use crate::checks::rewrite::{CODE, Fault, Plan, replace};
use crate::semantic::{EmbeddedAs, Site, Slot};
use crate::syntax::{CommandKind, Form, FormKind};
use crate::targets::Feature;

const ZSH_FORM: Rule = Rule::ZshCommandForm;
const BASH_FORM: Rule = Rule::BashCommandForm;

/// The rule, the feature, and the advice.
#[rustfmt::skip]
fn describe(kind: FormKind) -> (Rule, Feature, &'static str) {
    use Feature as F;
    use FormKind as K;
    match kind {
        K::BracedBody | K::ShortBody => (ZSH_FORM, F::ShortForms,
            "use the long form, with `then … fi`, `do … done` or `in … esac`"),
        K::ParenthesisedItems | K::Foreach =>
            (ZSH_FORM, F::ShortForms, "use `for name in words; do … done`"),
        K::SeveralLoopNames =>
            (ZSH_FORM, F::ShortForms, "loop with one name, or take pairs with `shift 2`"),
        K::Repeat => (ZSH_FORM, F::ShortForms, "use a `for` or `while` loop"),
        K::Always =>
            (ZSH_FORM, F::AlwaysBlock, "save `$?`, clean up, and return it; or use a `trap`"),
        K::EmptyBody => (ZSH_FORM, F::EmptyCommands, "put `:` in the empty body"),
        K::StraySemicolon => (ZSH_FORM, F::EmptyCommands, "remove this `;`"),
        K::CaseRetestZsh => (ZSH_FORM, F::CaseRetestBar, "use two `case` commands"),
        K::SeveralFunctionNames =>
            (ZSH_FORM, F::SeveralFunctionNames, "define each name by itself"),
        K::SimpleFunctionBody => (ZSH_FORM, F::SimpleFunctionBody, "put the body in `{ …; }`"),
        K::LeadingRedirect =>
            (ZSH_FORM, F::LeadingRedirect, "put the redirection after the command"),
        K::UnterminatedBrace =>
            (Rule::ZshBrace, F::TightBraces, "put `;` and a space before the `}`"),
        K::UnspacedBrace => (Rule::ZshBrace, F::TightBraces, "put a space after the `{`"),
        K::AnonymousFunction => (Rule::AnonymousFunction, F::AnonymousFunctions,
            "name the function and call it, or use a subshell"),
        K::Disown | K::DisownBang | K::DisownSemicolon =>
            (Rule::ZshDisown, F::DisownOperator, "use `& disown`, or `(program &)`; under sh, use `(program &)`"),
        K::BracedLoopBody => (BASH_FORM, F::BracedLoopBody, "use `do … done`"),
        K::Select => (BASH_FORM, F::Select, "print the menu, and `read` the answer in a loop"),
        K::ArithmeticFor => (BASH_FORM, F::ArithmeticFor, "use `while [ … ]` with `$((…))`"),
        K::PipeBoth => (BASH_FORM, F::PipeBoth, "use `2>&1 |`"),
        K::CaseFallThrough =>
            (BASH_FORM, F::CaseFallThrough, "move the shared commands into a function"),
        K::CaseRetestBash => (BASH_FORM, F::CaseRetestAmpersand, "use two `case` commands"),
        K::FunctionKeyword => (BASH_FORM, F::FunctionKeyword, "use `name() { … }`"),
        K::NamedCoprocess =>
            (BASH_FORM, F::NamedCoprocesses, "connect a background job through `mkfifo`"),
    }
}

pub fn check(cx: CheckContext) {
    let forms = &cx.site.command().forms;
    // `for x (a b) cmd` is one fault, not two.
    let fault = |form: &Form| (describe(form.kind).0, describe(form.kind).1.shells());
    for (position, form) in forms.iter().enumerate() {
        match form.kind {
            _ if forms[..position].iter().any(|it| fault(it) == fault(form)) => {}
            FormKind::Disown => disown(cx, form.span),
            _ => unparsable(cx, *form),
        }
    }
    let (feature, opener, effect, advice) = match cx.site.kind() {
        CommandKind::Test(_) => return double_brackets::check(cx),
        CommandKind::Arithmetic(_) => (
            Feature::ArithmeticCommand,
            "((",
            "runs the expression as a command in two subshells",
            "use `[ \"$((…))\" -ne 0 ]`, or `name=$((…))`",
        ),
        CommandKind::Time(timed)
            if timed.simple().is_none() && !matches!(timed.kind, CommandKind::Pipeline(_)) =>
        {
            (
                Feature::TimeKeyword,
                "time",
                "is no keyword, so a compound command after it is a syntax error",
                "use `times`, or subtract two values of `$(date +%s)`",
            )
        }
        CommandKind::Coprocess(_) => (
            Feature::Coprocesses,
            "coproc",
            "is a command that is not found",
            "connect a background job through `mkfifo`",
        ),
        _ => return,
    };
    if let Some(diff) = cx.lacking(feature) {
        report_opener(cx, diff, opener, effect, advice).fixed_by(&[arithmetic::fix_command]);
    }
}

fn unparsable(cx: CheckContext, Form { kind, span }: Form) {
    let (rule, feature, advice) = describe(kind);
    let Some(diff) = cx.unable_to_parse(feature) else { return };
    let message = match kind {
        FormKind::UnterminatedBrace => format!(
            "under {} this `}}` is an argument, so the group never ends and the script stops with a syntax error",
            diff.wrong
        ),
        FormKind::Repeat => format!(
            "`repeat` is no keyword under {}, so it is not found, or its body is a syntax error",
            diff.wrong
        ),
        FormKind::EmptyBody => format!(
            "an empty body is a syntax error under {}, so the script stops before this command",
            diff.wrong
        ),
        _ => diff.syntax_error(span),
    };
    let mut probe = diff.report(rule, span, message, advice);
    probe.fixed_by(match kind {
        FormKind::AnonymousFunction => &[functions::fix_anonymous],
        FormKind::FunctionKeyword => &[functions::fix_keyword],
        FormKind::UnterminatedBrace => &[fix_unterminated_brace],
        FormKind::UnspacedBrace => &[fix_unspaced_brace],
        FormKind::PipeBoth => &[fix_pipe_both],
        FormKind::EmptyBody => &[fix_empty_body],
        _ if feature == Feature::ShortForms => &[fix_short_for],
        _ => &[],
    });
    if let Some(name) = cx.site.function_name() {
        probe.running(format!("{}\ncommand -v {name}", frame::spelt(cx.site)));
    }
    if !cx.site.span().contains(span) {
        probe.running(format!(
            "never_called() {{\n{}\n}}\necho parsed",
            cx.text(cx.site.span().to(span))
        ));
    }
}

fn disown(cx: CheckContext, span: Span) {
    let has_form = |kind| cx.site.command().has_form(kind);
    // To a shell with no lone `!`, that too is a syntax error.
    let is_bang = has_form(FormKind::DisownBang) && cx.running.any_has(Feature::LoneBang);
    let feature = Feature::DisownOperator;
    let diff = if is_bang { cx.lacking(feature) } else { cx.unable_to_parse(feature) };
    let Some(diff) = diff else { return };
    let is_typed = cx.site.unit.embedded_as() == Some(EmbeddedAs::Keys);
    let has_semicolon = has_form(FormKind::DisownSemicolon);
    let message = match is_bang {
        true if is_typed && has_semicolon => {
            format!(
                "at a {} prompt `!;` is a history reference, so none of the line runs",
                diff.wrong
            )
        }
        true => format!(
            "under {} `&!` is `&` and a lone `!`: the job is not disowned, and the status is a failure",
            diff.wrong
        ),
        false => diff.syntax_error(span),
    };
    let mut probe = diff.report(Rule::ZshDisown, span, message, describe(FormKind::Disown).2);
    let job = cx.text(cx.site.span());
    probe
        .running(format!(
            "{{\n{job}{}\noutcome >&3\n}} 3>&1 >/dev/null",
            if has_semicolon { ";" } else { "" }
        ))
        .fixed_by(&[fix_disown]);
    if is_typed {
        probe.after(diff.wrong.only("set -o history -o histexpand"));
        probe.running(format!(
            "echo 'the line runs'; {job}{}",
            if has_semicolon { "; outcome" } else { "\noutcome" }
        ));
    }
}

/// Reports the word that opens a command, where the wrong shells do not take it for a keyword.
pub fn report_opener<'a>(
    cx: CheckContext,
    diff: Divergence<'a>,
    opener: &str,
    effect: &str,
    advice: &str,
) -> RefMut<'a, Drift> {
    let start = cx.site.span().start;
    let span = Span { start, end: start + opener.len() as u32 };
    let message = format!("under {} `{opener}` {effect}", diff.wrong);
    let mut probe = diff.report(BASH_FORM, span, message, advice);
    probe.or_running(frame::parsed_only(cx.site));
    probe
}

/// `{ a }`
fn fix_unterminated_brace(fault: Fault) -> Option<Plan> {
    let last = fault.site.children().filter(|it| it.span().end <= fault.span.start).last()?;
    let span = Span { start: last.span().end, end: fault.span.end };
    Some(Plan::new(span, format!("{{ echo 'inside'{CODE}")).offer("; }"))
}

/// `{a; }`
fn fix_unspaced_brace(fault: Fault) -> Option<Plan> {
    Some(Plan::new(fault.span, format!("{CODE}echo inside; }}")).offer("{ "))
}

fn fix_pipe_both(fault: Fault) -> Option<Plan> {
    let frame = format!("{}\nwriter {CODE} sort", redirects::WRITER);
    let is_tight = fault.site.children().any(|it| it.span().end == fault.span.start);
    Some(Plan::new(fault.span, frame).offer(if is_tight { " 2>&1 |" } else { "2>&1 |" }))
}

/// `&!` and `&|`
fn fix_disown(fault: Fault) -> Option<Plan> {
    let after = &fault.site.unit.source.text[fault.span.end as usize..];
    let next = after.iter().find(|byte| !b" \t".contains(byte));
    let ending = if next.is_none_or(|byte| b"\n;#)".contains(byte)) { "" } else { ";" };
    let frame = format!(
        "sleep 1 >/dev/null {CODE}\noutcome\njobs >listing\ngrep -c sleep listing\nkill $!"
    );
    // In a subshell, zsh's `disown` finds no job.
    let function = fault.site.function();
    let is_called_unseen = function.is_some_and(|it| it.callers().next().is_none());
    let mut places = function.into_iter().flat_map(Site::callers).chain([fault.site]);
    let is_in_subshell = |it: Site| it.lineage().any(Site::starts_subshell);
    let plan = Plan {
        needs_main_shell: !is_called_unseen && !places.any(is_in_subshell),
        ..Plan::new(fault.span, frame)
    };
    // `disown` fails if the job has ended already, which `&!` never does.
    Some(plan.offer(format!("& disown 2>/dev/null || true{ending}")))
}

fn fix_empty_body(fault: Fault) -> Option<Plan> {
    let closer = fault.text(fault.span);
    let frame = match &*closer {
        "}" => format!("empty() {{ {CODE}\nempty\noutcome"),
        "fi" => format!("if true; then {CODE}\noutcome"),
        "else" => format!("if true; then {CODE} echo otherwise; fi\noutcome"),
        "done" => format!("for once in 1; do {CODE}\noutcome"),
        _ => return None,
    };
    Some(Plan::new(fault.span, frame).offer(format!(":; {closer}")))
}

/// `for name (words) command`, `for name (words) { … }` and `for name (words); do … done`
fn fix_short_for(fault: Fault) -> Option<Plan> {
    let site = fault.site;
    let CommandKind::For(each) = site.kind() else { return None };
    let ([name], Some([first, .., last] | [first @ last])) = (each.names, each.items) else {
        return None;
    };
    let body: Vec<Site> = site.children_in(Slot::Body(0)).collect();
    let body = body.first()?.span().to(body.last()?.span());
    let (opening, closing) =
        (Span { start: last.span.end, end: body.start }, Span { start: body.end, ..site.span() });
    let (before, after) = (fault.text(opening), fault.text(closing));
    if before.contains('#') || after.contains('#') || !site.command().redirects.is_empty() {
        return None;
    }
    // The blank lines and the indentation stay.
    let gap = |text: &str| {
        text.find('\n')
            .map_or(" ".to_owned(), |at| text[at..].replace(|c: char| !c.is_whitespace(), ""))
    };
    let end = if fault.spans_lines(closing) {
        format!("{}done", gap(&after))
    } else {
        "; done".to_owned()
    };
    let edits = [
        replace(
            Span { end: first.span.start, ..site.span() },
            format!("for {} in ", name.plain()?),
        ),
        replace(opening, format!("; do{}", gap(&before))),
        replace(closing, end),
    ];
    let plan =
        Plan::new(site.span(), CODE).standing_in(first.span.to(last.span), "one 'two words'");
    Some(plan.standing_in(body, &format!("show \"${{{}}}\"", name.plain()?)).offer_edits(edits))
}

#[cfg(test)]
#[test]
fn hits_and_near_misses() {
    use super::tests::expect;
    expect(Rule::ZshDisown, "zsh under bash", &["a &!", "a &|"], &["a &"]);
    let hits = &["for x (a b) :"];
    expect(Rule::ZshCommandForm, "zsh under bash", hits, &["for x in a; do :; done"]);
}
