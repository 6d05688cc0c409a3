//! Command forms that some shell cannot parse. Their bodies stay as they are, so stand-ins do.

use crate::base::source::Span;
use crate::fix::plan::{CODE, Fault, Plan, insert, replace};
use crate::semantic::{Site, Slot};
use crate::syntax::{CommandKind, FormKind};

fn flagged(fault: Fault) -> Option<FormKind> {
    fault.site.command().forms.iter().find(|form| form.span == fault.span).map(|form| form.kind)
}

/// `function name {`
pub fn function_keyword(fault: Fault) -> Option<Plan> {
    let CommandKind::Function(function) = fault.site.kind() else { return None };
    let [name] = function.names else { return None };
    // Without the keyword, an alias of that name is expanded. Wrappers often have one.
    let is_spelt_after =
        |word| fault.is_spelt_anywhere(&format!("{word} {}", fault.text(name.span)));
    if is_spelt_after("alias") || is_spelt_after("command") {
        return None;
    }
    let span = Span { end: function.body.span.start, ..fault.site.span() };
    let has_parentheses =
        fault.text(Span { start: name.span.end, ..span }).trim_start().starts_with('(');
    let keyword = replace(Span { end: name.span.start, ..span }, "");
    let parentheses = (!has_parentheses).then(|| insert(name.span.end, "()"));
    let plan = Plan::new(span, format!("{CODE} {{ echo called; }}\n{}", name.plain()?));
    Some(plan.offer_edits([keyword].into_iter().chain(parentheses)))
}

/// `() { … } arguments`
pub fn anonymous_function(fault: Fault) -> Option<Plan> {
    let site = fault.site;
    let CommandKind::Function(function) = site.kind() else { return None };
    let (body, name) = (function.body.span, fault.fresh_name("block"));
    let head = Span { end: body.start, ..site.span() };
    let is_simple = site.command().redirects.is_empty() && function.body.redirects.is_empty();
    if !fault.is_statement()
        || !is_simple
        || fault.text(head).contains('\n')
        || fault.text(body).contains("$0")
    {
        return None;
    }
    let plan = Plan::new(site.span(), format!("{CODE}\noutcome"))
        .standing_in(body, "{ show \"$@\"; return 1; }");
    Some(
        plan.offer_edits([
            replace(head, format!("{name}() ")),
            insert(body.end, format!("; {name}")),
        ]),
    )
}

/// `{ a }` and `{a; }`, and a `}` that is meant as text.
pub fn brace(fault: Fault) -> Option<Plan> {
    match flagged(fault) {
        Some(FormKind::UnterminatedBrace) => {
            let last =
                fault.site.children().filter(|it| it.span().end <= fault.span.start).last()?;
            let span = Span { start: last.span().end, end: fault.span.end };
            let plan = Plan::new(span, format!("{{ echo 'inside'{CODE}"));
            Some(plan.offer("; }"))
        }
        Some(FormKind::UnspacedBrace) => {
            Some(Plan::new(fault.span, format!("{CODE}echo inside; }}")).offer("{ "))
        }
        Some(_) => None,
        None => Some(Plan::new(fault.span, format!("show {CODE}")).offer("'}'")),
    }
}

/// `&!` and `&|`
pub fn disown(fault: Fault) -> Option<Plan> {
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

/// Short loops, empty bodies and stray semicolons.
pub fn long_form(fault: Fault) -> Option<Plan> {
    match (flagged(fault)?, fault.site.kind()) {
        (FormKind::EmptyBody, _) => empty_body(fault),
        (_, CommandKind::For(_)) => short_for(fault),
        _ => None,
    }
}

fn empty_body(fault: Fault) -> Option<Plan> {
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
fn short_for(fault: Fault) -> Option<Plan> {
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
    let end =
        if after.contains('\n') { format!("{}done", gap(&after)) } else { "; done".to_owned() };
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
