//! Redirections: operators that a shell lacks, and zsh's way of serving several at once.

use super::builtin_behaviour::failed_redirect;
use super::context::CheckContext;
use super::examples::{example_match, files_for};
use super::{facts, frame};
use crate::base::rule::Rule;
use crate::base::source::Span;
use crate::checks::rewrite::{CODE, Fault, Plan, insert, replace};
use crate::semantic::Slot;
use crate::syntax::{CommandKind, Descriptor, Redirect, RedirectKind};
use crate::targets::{self, Feature};

pub fn check(cx: CheckContext) {
    let redirects = &cx.site.command().redirects;
    redirects.iter().for_each(|redirect| operator(cx, redirect));
    redirects.iter().for_each(|redirect| pattern_as_target(cx, redirect));
    if !redirects.is_empty() {
        failed_redirect::check(cx);
    }
    if !redirects.is_empty() && cx.is_crossed() {
        several_at_once(cx, redirects);
        without_command(cx, redirects);
    }
}

fn operator(cx: CheckContext, redirect: &Redirect) {
    let target = redirect.target.plain();
    let is_file = redirect
        .target
        .constant()
        .is_some_and(|it| it != "-" && it.trim_end_matches('-').parse::<u32>().is_err());
    let moves = redirect.symbol.ends_with('&')
        && target.is_some_and(|it| {
            it.len() > 1 && it.strip_suffix('-').is_some_and(|it| it.parse::<u32>().is_ok())
        });
    let (feature, effect, advice) = match (redirect.symbol, redirect.descriptor) {
        (">!" | ">>!" | "&>!" | "&>>!" | ">&!", _) => {
            (Feature::ClobberVariants, "writes to a file named `!`", "use `>|`")
        }
        (">>|" | "&>|" | "&>>|" | ">&|" | ">>&" | ">>&|" | ">>&!", _) => {
            (Feature::ClobberVariants, "", "use `>|` or `>>`, with `2>&1` after it")
        }
        (symbol @ ("&>" | "&>>"), _) => (
            if symbol == "&>" { Feature::RedirectBoth } else { Feature::AppendBoth },
            "runs the command in the background, with its output not redirected",
            "use `>file 2>&1`",
        ),
        (">&", _)
            if is_file
                && target != Some("p")
                && !cx.site.unit.is_placeholder(redirect.target.span) =>
        {
            (Feature::RedirectBoth, "stops the script with an error", "use `>file 2>&1`")
        }
        ("<<<", _) => {
            (Feature::HereStrings, "", "use a here-document, or pipe from `printf '%s\\n'`")
        }
        (">&" | "<&", _) if moves => (
            Feature::MovesDescriptors,
            "does not move the descriptor",
            "duplicate it, then close the old one with `>&-`",
        ),
        (">&" | "<&", _) if target == Some("p") => (
            Feature::CoprocessRedirect,
            "does not reach the coprocess",
            "connect a background job through `mkfifo`",
        ),
        (_, Descriptor::Variable) => (
            Feature::NamedDescriptors,
            "takes the name in braces for an argument",
            "pick a descriptor from 3 to 9",
        ),
        (_, Descriptor::Number(10..)) => (
            Feature::HighDescriptors,
            "takes the number for an argument",
            "pick a descriptor from 3 to 9",
        ),
        _ => return,
    };
    // To an old bash `&>` is an operator, and a second `>` is out of place.
    let is_unparsable = feature == Feature::AppendBoth
        && (cx.running - feature.shells()).all_have(Feature::RedirectBoth);
    let effect = if is_unparsable { "" } else { effect };
    let diff = if effect.is_empty() { cx.unable_to_parse(feature) } else { cx.lacking(feature) };
    // `>!name` is also how bash writes to a file called `!name`.
    let is_glued = redirect.symbol.ends_with('!')
        && redirect.symbol_span().is_some_and(|it| it.end == redirect.target.span.start);
    let Some(diff) = (if is_glued { cx.differing_on(feature) } else { diff }) else {
        return;
    };
    let is_in_background =
        cx.site.parent().is_some_and(|it| matches!(it.kind(), CommandKind::Background(_)));
    let is_only_louder = feature == Feature::RedirectBoth
        && redirect.symbol == "&>"
        && target == Some("/dev/null")
        && is_in_background
        && !cx.site.later_in_scope().any(|it| it.reads("!") || it.name() == "wait");
    let diff = diff
        .slight_if(is_only_louder, "the job is meant for the background, and is only not silenced");
    let span = redirect.span;
    let message = match effect {
        "" => diff.syntax_error(span),
        _ if is_glued => diff.contrast(
            span,
            "overwrites the file",
            "writes to a file whose name begins with `!`",
        ),
        _ => format!("under {} {} {effect}", diff.wrong, cx.quote(span)),
    };
    let spelt = cx.text(span);
    let code = match redirect.kind {
        RedirectKind::HereString => format!("cat {spelt}"),
        _ if moves => format!("exec 3>&1 4>&1 5>&1\n( : {spelt} )\noutcome\nls"),
        _ if redirect.descriptor != Descriptor::Default => format!("( exec {spelt} )\noutcome"),
        _ => format!("{{ false {spelt}\noutcome; wait; }}\nls"),
    };
    let file = cx.text(redirect.target.span);
    let mut probe = diff.report(Rule::RedirectSyntax, span, message, advice);
    probe.running(code).trying(&["file"]).fixed_by(&[fix_operator, fix_here_string]);
    if redirect.kind != RedirectKind::HereString
        && !redirect.symbol.ends_with('&')
        && file != "/dev/null"
    {
        probe.after(files_for(&file));
    }
}

/// `<name-*`, which only some shells take for the one file that matches.
fn pattern_as_target(cx: CheckContext, redirect: &Redirect) {
    use RedirectKind::{Append, Read, Write};
    let (target, wildcards) = (&redirect.target, &['*', '?']);
    if !matches!(redirect.kind, Read | Write | Append) || !facts::has_bare(target, wildcards) {
        return;
    }
    let Some(diff) = cx.lacking(Feature::GlobsTargets) else { return };
    let message = format!(
        "under {} a redirection expands no pattern, so {} is taken for the file's name",
        diff.wrong,
        cx.quote(target.span)
    );
    let advice = "find the file first, as in `for file in pattern; do program <\"$file\"; done`";
    let pattern = cx.text(target.span);
    // A probe can make files only in its own folder.
    let name = pattern.rsplit('/').next().filter(|it| it.contains(wildcards) && !it.contains('"'));
    let frame =
        |pattern: &str| format!("{}\ntrue <{pattern}\noutcome", files_for(&example_match(pattern)));
    diff.report(Rule::RedirectSyntax, target.span, message, advice)
        .running(frame(&pattern))
        .or_running(frame(name.unwrap_or("file-*")))
        .trying(&["folder"]);
}

/// zsh's `multios` copies output to every target, and reads every input in turn.
fn several_at_once(cx: CheckContext, redirects: &[Redirect]) {
    let site = cx.site;
    let is_stage = matches!(site.slot(), Slot::Stage(_));
    let is_closing = |it: &&Redirect| it.target.plain() == Some("-");
    let outputs: Vec<&Redirect> =
        redirects.iter().filter(|it| it.diverts(1) && !is_closing(it)).collect();
    let inputs: Vec<&Redirect> =
        redirects.iter().filter(|it| it.feeds_standard_input() && !is_closing(it)).collect();
    let (pipes_out, pipes_in) =
        (is_stage && !facts::is_last_stage(site), matches!(site.slot(), Slot::Stage(1..)));
    let spelt =
        |all: &[&Redirect]| all.iter().map(|it| cx.text(it.span)).collect::<Vec<_>>().join(" ");
    let (last, with, without, code) = match (&outputs[..], &inputs[..]) {
        ([.., last], _) if pipes_out => (
            last,
            "also sends the output down the pipe",
            "takes the output away from the pipe",
            format!("echo output {} | sed 's/^/piped: /'", spelt(&outputs)),
        ),
        ([_, .., last], _) => (
            last,
            "adds a second target",
            "replaces the earlier target",
            format!("echo output {}\ngrep -r output . | sort", spelt(&outputs)),
        ),
        (_, [.., last]) if pipes_in && last.body().is_none() => (
            last,
            "is read after the pipe",
            "replaces the pipe",
            format!("echo piped | cat {}", spelt(&inputs)),
        ),
        (_, [first, .., last]) if first.body().is_none() && last.body().is_none() => (
            last,
            "is read after the earlier input",
            "replaces the earlier input",
            format!("cat {}", spelt(&inputs)),
        ),
        _ => return,
    };
    let Some(diff) = cx.differing_on(Feature::Multios) else { return };
    let advice = "use `tee` or `cat` for several; for one, put the command in braces: `{ program >file; } | …`";
    let message = diff.contrast(last.span, with, without);
    let mut probe = diff.report(Rule::Multios, last.span, message, advice);
    probe.running(code).trying(&["file"]);
    for input in inputs.iter().filter(|it| it.kind == RedirectKind::Read) {
        probe.after(format!("echo text 2>/dev/null > {}", cx.text(input.target.span)));
    }
}

/// With no command, zsh runs `cat` or a pager; bash and sh only open the files.
fn without_command(cx: CheckContext, redirects: &[Redirect]) {
    let site = cx.site;
    let is_bare = site
        .command()
        .simple()
        .is_some_and(|simple| simple.words.is_empty() && simple.assignments.is_empty());
    let is_file_substitution =
        matches!(site.slot(), Slot::Substitution(_)) && redirects[0].kind == RedirectKind::Read;
    if !is_bare || is_file_substitution {
        return;
    }
    let runs_cat = |shell| cx.has(shell, Feature::NullCommand) && !cx.is_emulating(shell);
    let Some(diff) = cx.differing_by(runs_cat) else { return };
    let message = diff.contrast(
        site.span(),
        "runs `cat`, which waits for input and copies it",
        "only opens the file",
    );
    let file = cx.text(redirects[0].target.span);
    let advice = "put `:` or `cat` in front";
    let mut probe = diff.report(Rule::NullCommand, site.span(), message, advice);
    probe.trying(&["file"]).after(files_for(&file)).fixed_by(&[fix_without_command]);
    match redirects.iter().find(|it| it.feeds_standard_input()) {
        Some(input) if input.kind == RedirectKind::Read => {
            probe.after(format!("READNULLCMD=cat; echo text > {file}")).running(frame::spelt(site))
        }
        Some(_) => probe.running(frame::spelt(site)),
        None => probe.running(format!(
            "echo input | {{ {}; sed 's/^/left unread: /'; }}",
            cx.text(site.span())
        )),
    };
}

pub const WRITER: &str = "writer() { echo output; echo errors >&2; }";

fn flagged(fault: Fault<'_>) -> Option<&Redirect<'_>> {
    fault.site.command().redirects.iter().find(|it| it.span == fault.span)
}

/// `&>`, `>&file`, `>!` and their like.
fn fix_operator(fault: Fault) -> Option<Plan> {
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
    let symbol = redirect.symbol_span()?;
    let frame = format!(
        "{WRITER}\n{{ writer {CODE}\n}} 2>&1\noutcome\nwait\necho 'in the file:'\ncat file"
    );
    let plan = Plan::new(redirect.span, frame)
        .standing_in(redirect.target.span, "file")
        .when("rm -f file")
        .when("echo earlier >|file");
    let mut others = fault.site.command().redirects.iter().filter(|it| it.span != redirect.span);
    let has_other_target = others.any(|it| it.diverts(1) || it.diverts(2))
        || matches!(fault.site.slot(), Slot::Stage(_)) && !facts::is_last_stage(fault.site);
    let plan = plan.unless(
        takes_errors && has_other_target && fault.is_read_with(Feature::Multios),
        "zsh also sends this output elsewhere, and `2>&1` would send the errors there too",
    );
    let errors = takes_errors.then(|| insert(redirect.span.end, " 2>&1"));
    Some(plan.offer_edits([replace(symbol, portable)].into_iter().chain(errors)))
}

/// `program <<<text`. A builtin or function would lose what it sets to the pipe's subshell.
fn fix_here_string(fault: Fault) -> Option<Plan> {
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

/// `>file` with no command.
fn fix_without_command(fault: Fault) -> Option<Plan> {
    let [redirect] = &*fault.site.command().redirects else { return None };
    let frame = format!(
        "echo text >file\necho input | {{ {CODE}\noutcome; cat; }}\necho 'in the file:'\ncat file"
    );
    let plan = Plan::new(redirect.span, frame).standing_in(redirect.target.span, "file");
    // Unlike `:`, `true` does not end sh when the file cannot be opened.
    let named = |command| [insert(redirect.span.start, command)];
    redirect.body().is_none().then(|| plan.offer_edits(named("true ")).offer_edits(named("cat ")))
}

#[cfg(test)]
#[test]
fn hits_and_near_misses() {
    use super::tests::expect;
    expect(Rule::Multios, "zsh under bash", &["a >b >c"], &["a >b 2>c"]);
    expect(Rule::RedirectSyntax, "bash under sh", &["a &>b"], &["a >&2"]);
    let misses = &["a <'b*'", "a b*", "a <<E*\nE*"];
    expect(Rule::RedirectSyntax, "sh under sh", &["a <b*", r#"a >>"$1"/b?"#], misses);
}
