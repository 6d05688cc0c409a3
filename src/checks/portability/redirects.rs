//! Redirections: operators that a shell lacks, and zsh's way of serving several at once.

use super::look::Look;
use super::{facts, frame};
use crate::base::rule::Rule;
use crate::semantic::Slot;
use crate::syntax::{Descriptor, Redirect, RedirectKind};
use crate::targets::{Shell, Shells};

pub fn check(look: Look) {
    let redirects = &look.site.command().redirects;
    redirects.iter().for_each(|redirect| operator(look, redirect));
    if !redirects.is_empty() && look.is_crossed() {
        several_at_once(look, redirects);
        without_command(look, redirects);
    }
}

fn operator(look: Look, redirect: &Redirect) {
    let target = redirect.target.plain();
    let is_file = redirect
        .target
        .constant()
        .is_some_and(|it| it != "-" && it.trim_end_matches('-').parse::<u32>().is_err());
    let moves = redirect.symbol.ends_with('&')
        && target.is_some_and(|it| {
            it.len() > 1 && it.strip_suffix('-').is_some_and(|it| it.parse::<u32>().is_ok())
        });
    let (having, effect, advice) = match (redirect.symbol, redirect.descriptor) {
        (">!" | ">>!" | "&>!" | "&>>!" | ">&!", _) => {
            (Shells::ZSH, "writes to a file named `!`", "use `>|`")
        }
        (">>|" | "&>|" | "&>>|" | ">&|" | ">>&" | ">>&|" | ">>&!", _) => {
            (Shells::ZSH, "", "use `>|` or `>>`, with `2>&1` after it")
        }
        ("&>" | "&>>", _) => (
            Shells::BASH_ZSH,
            "runs the command in the background, with its output not redirected",
            "use `>file 2>&1`",
        ),
        (">&", _)
            if is_file
                && target != Some("p")
                && !look.site.unit.is_placeholder(redirect.target.span) =>
        {
            (Shells::BASH_ZSH, "stops the script with an error", "use `>file 2>&1`")
        }
        ("<<<", _) => (Shells::BASH_ZSH, "", "use a here-document, or pipe from `printf '%s\\n'`"),
        (">&" | "<&", _) if moves => (
            Shells::BASH,
            "does not move the descriptor",
            "duplicate it, then close the old one with `>&-`",
        ),
        (">&" | "<&", _) if target == Some("p") => (
            Shells::ZSH,
            "does not reach the coprocess",
            "connect a background job through `mkfifo`",
        ),
        (_, Descriptor::Variable) => (
            Shells::BASH_ZSH,
            "takes the name in braces for an argument",
            "pick a descriptor from 3 to 9",
        ),
        (_, Descriptor::Number(10..)) => {
            (Shells::BASH, "takes the number for an argument", "pick a descriptor from 3 to 9")
        }
        _ => return,
    };
    let clash = if effect.is_empty() { look.only_parsed_by(having) } else { look.only_in(having) };
    // `>!name` is also how bash writes to a file called `!name`.
    let is_glued = redirect.symbol.ends_with('!') && !look.text(redirect.span).contains("! ");
    let Some(clash) = (if is_glued { look.peculiar_to(Shells::ZSH) } else { clash }) else {
        return;
    };
    let span = redirect.span;
    let message = match effect {
        "" => clash.syntax_error(span),
        _ if is_glued => clash.contrast(
            span,
            "overwrites the file",
            "writes to a file whose name begins with `!`",
        ),
        _ => format!("under {} {} {effect}", clash.wrong, look.quote(span)),
    };
    let spelt = look.text(span);
    let code = match redirect.kind {
        RedirectKind::HereString => format!("cat {spelt}"),
        _ if moves => format!("exec 3>&1 4>&1 5>&1\n( : {spelt} )\noutcome\nls"),
        _ if redirect.descriptor != Descriptor::Default => format!("( exec {spelt} )\noutcome"),
        _ => format!("{{ false {spelt}\noutcome; wait; }}\nls"),
    };
    let file = look.text(redirect.target.span);
    let mut probe = clash.report(Rule::RedirectSyntax, span, message, advice);
    probe.running(code).trying(&["file"]);
    if redirect.kind != RedirectKind::HereString
        && !redirect.symbol.ends_with('&')
        && file != "/dev/null"
    {
        probe.after(super::examples::files_for(&file));
    }
}

/// zsh's `multios` copies output to every target, and reads every input in turn.
fn several_at_once(look: Look, redirects: &[Redirect]) {
    let site = look.site;
    let is_stage = matches!(site.slot(), Slot::Stage(_));
    let is_closing = |it: &&Redirect| it.target.plain() == Some("-");
    let outputs: Vec<&Redirect> =
        redirects.iter().filter(|it| it.diverts(1) && !is_closing(it)).collect();
    let inputs: Vec<&Redirect> =
        redirects.iter().filter(|it| it.feeds_standard_input() && !is_closing(it)).collect();
    let (pipes_out, pipes_in) =
        (is_stage && !facts::is_last_stage(site), matches!(site.slot(), Slot::Stage(1..)));
    let spelt =
        |all: &[&Redirect]| all.iter().map(|it| look.text(it.span)).collect::<Vec<_>>().join(" ");
    let (last, in_zsh, elsewhere, code) = match (&outputs[..], &inputs[..]) {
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
    let Some(clash) = look.peculiar_to_zsh_unless("multios", false) else { return };
    let advice = "use `tee` or `cat` for several; for one, put the command in braces: `{ command >file; } | …`";
    let mut probe = clash.report(
        Rule::Multios,
        last.span,
        clash.contrast(last.span, in_zsh, elsewhere),
        advice,
    );
    probe.running(code).trying(&["file"]);
    for input in inputs.iter().filter(|it| it.kind == RedirectKind::Read) {
        probe.after(format!("echo text 2>/dev/null > {}", look.text(input.target.span)));
    }
}

/// With no command, zsh runs `cat` or a pager; bash and sh only open the files.
fn without_command(look: Look, redirects: &[Redirect]) {
    let site = look.site;
    let is_bare = site
        .command()
        .simple()
        .is_some_and(|simple| simple.words.is_empty() && simple.assignments.is_empty());
    let is_file_substitution =
        matches!(site.slot(), Slot::Substitution(_)) && redirects[0].kind == RedirectKind::Read;
    if !is_bare || is_file_substitution {
        return;
    }
    let Some(clash) = look.peculiar_to_zsh_unless("shnullcmd", true).and_then(|it| {
        it.unless(|_| {
            site.has_option(Shell::Zsh, "shwordsplit") && site.has_option(Shell::Zsh, "shglob")
        })
    }) else {
        return;
    };
    let message = clash.contrast(
        site.span(),
        "runs `cat`, which waits for input and copies it",
        "only opens the file",
    );
    let file = look.text(redirects[0].target.span);
    let mut probe =
        clash.report(Rule::NullCommand, site.span(), message, "put `:` or `cat` in front");
    probe.trying(&["file"]).after(super::examples::files_for(&file));
    match redirects.iter().find(|it| it.feeds_standard_input()) {
        Some(input) if input.kind == RedirectKind::Read => {
            probe.after(format!("READNULLCMD=cat; echo text > {file}")).running(frame::spelt(site))
        }
        Some(_) => probe.running(frame::spelt(site)),
        None => probe.running(format!(
            "echo input | {{ {}; sed 's/^/left unread: /'; }}",
            look.text(site.span())
        )),
    };
}
