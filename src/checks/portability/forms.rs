//! Command forms and function names that some shell cannot parse.

use super::look::Look;
use super::{facts, frame};
use crate::base::rule::Rule;
use crate::base::source::Span;
use crate::semantic::EmbeddedAs;
use crate::syntax::{self, CommandKind, Form, FormKind, Function};
use crate::targets::KEEP_TO_ZSH;
use crate::targets::{Shell, Shells};

const ZSH_FORM: Rule = Rule::ZshCommandForm;
const BASH_FORM: Rule = Rule::BashCommandForm;

/// The rule, the shells that have the form, and the advice.
fn describe(kind: FormKind) -> (Rule, Shells, &'static str) {
    match kind {
        FormKind::BracedBody | FormKind::ShortBody => (
            ZSH_FORM,
            Shells::ZSH,
            "use the long form, with `then … fi`, `do … done` or `in … esac`",
        ),
        FormKind::ParenthesisedItems | FormKind::Foreach => {
            (ZSH_FORM, Shells::ZSH, "use `for name in words; do … done`")
        }
        FormKind::SeveralLoopNames => {
            (ZSH_FORM, Shells::ZSH, "loop with one name, or take pairs with `shift 2`")
        }
        FormKind::Repeat => (ZSH_FORM, Shells::ZSH, "use a `for` or `while` loop"),
        FormKind::Always => {
            (ZSH_FORM, Shells::ZSH, "save `$?`, clean up, and return it; or use a `trap`")
        }
        FormKind::EmptyBody => (ZSH_FORM, Shells::ZSH, "put `:` in the empty body"),
        FormKind::StraySemicolon => (ZSH_FORM, Shells::ZSH, "remove this `;`"),
        FormKind::CaseRetestZsh => (ZSH_FORM, Shells::ZSH, "use two `case` commands"),
        FormKind::SeveralFunctionNames => (ZSH_FORM, Shells::ZSH, "define each name by itself"),
        FormKind::SimpleFunctionBody => (ZSH_FORM, Shells::ZSH_SH, "put the body in `{ …; }`"),
        FormKind::LeadingRedirect => {
            (ZSH_FORM, Shells::ZSH, "put the redirection after the command")
        }
        FormKind::UnterminatedBrace => {
            (Rule::ZshBrace, Shells::ZSH, "put `;` and a space before the `}`")
        }
        FormKind::UnspacedBrace => (Rule::ZshBrace, Shells::ZSH, "put a space after the `{`"),
        FormKind::AnonymousFunction => (
            Rule::AnonymousFunction,
            Shells::ZSH,
            "name the function and call it, or use a subshell",
        ),
        FormKind::Disown => (Rule::ZshDisown, Shells::ZSH, "use `& disown`, or `(command &)`"),
        FormKind::BracedLoopBody => (BASH_FORM, Shells::BASH_ZSH, "use `do … done`"),
        FormKind::Select => {
            (BASH_FORM, Shells::BASH_ZSH, "print the menu, and `read` the answer in a loop")
        }
        FormKind::ArithmeticFor => (BASH_FORM, Shells::BASH_ZSH, "use `while [ … ]` with `$((…))`"),
        FormKind::PipeBoth => (BASH_FORM, Shells::BASH_ZSH, "use `2>&1 |`"),
        FormKind::CaseFallThrough => {
            (BASH_FORM, Shells::BASH_ZSH, "move the shared commands into a function")
        }
        FormKind::CaseRetestBash => (BASH_FORM, Shells::BASH, "use two `case` commands"),
        FormKind::FunctionKeyword => (BASH_FORM, Shells::BASH_ZSH, "use `name() { … }`"),
        FormKind::NamedCoprocess => {
            (BASH_FORM, Shells::BASH, "connect a background job through `mkfifo`")
        }
    }
}

pub fn check(look: Look) {
    let forms = &look.site.command().forms;
    for (position, form) in forms.iter().enumerate() {
        // `for x (a b) cmd` is one fault, not two.
        let (rule, having, _) = describe(form.kind);
        if !forms[..position]
            .iter()
            .any(|it| matches!(describe(it.kind), (r, h, _) if r == rule && h == having))
        {
            if form.kind == FormKind::Disown {
                disown(look, form.span)
            } else {
                unparsable(look, *form)
            }
        }
    }
    match look.site.kind() {
        CommandKind::Test(_) => missing_in_sh(
            look,
            "[[",
            "is a command that is not found, so the test is false",
            "use `[ … ]`, or `case` for patterns",
        ),
        CommandKind::Arithmetic(_) => missing_in_sh(
            look,
            "((",
            "runs the expression as a command in two subshells",
            "use `[ \"$((…))\" -ne 0 ]`, or `name=$((…))`",
        ),
        CommandKind::Time(timed)
            if timed.simple().is_none() && !matches!(timed.kind, CommandKind::Pipeline(_)) =>
        {
            missing_in_sh(
                look,
                "time",
                "is no keyword, so a compound command after it is a syntax error",
                "use `times`, or subtract two values of `$(date +%s)`",
            )
        }
        CommandKind::Coprocess(_) => missing_in_sh(
            look,
            "coproc",
            "is a command that is not found",
            "connect a background job through `mkfifo`",
        ),
        _ => {}
    }
}

fn unparsable(look: Look, Form { kind, span }: Form) {
    let (rule, having, advice) = describe(kind);
    let Some(clash) = look.only_parsed_by(having) else { return };
    let message = match kind {
        FormKind::UnterminatedBrace => format!(
            "under {} this `}}` is an argument, so the group never ends and the script stops with a syntax error",
            clash.wrong
        ),
        FormKind::Repeat => format!(
            "`repeat` is no keyword under {}, so it is not found, or its body is a syntax error",
            clash.wrong
        ),
        FormKind::EmptyBody => format!(
            "an empty body is a syntax error under {}, so the script stops before this command",
            clash.wrong
        ),
        _ => clash.syntax_error(span),
    };
    let mut probe = clash.report(rule, span, message, advice);
    if let Some(name) = look.site.function_name() {
        probe.running(format!("{}\ncommand -v {name}", frame::spelt(look.site)));
    }
    if !look.site.span().contains(span) {
        probe.running(format!(
            "never_called() {{\n{}\n}}\necho parsed",
            look.text(look.site.span().to(span))
        ));
    }
}

fn disown(look: Look, span: Span) {
    let is_bang = look.text(span).ends_with('!');
    // dash has no lone `!`.
    let is_bang = is_bang && look.running != Shells::SH.usual();
    let clash = if is_bang { look.only_in(Shells::ZSH) } else { look.only_parsed_by(Shells::ZSH) };
    let Some(clash) = clash else { return };
    let is_typed = look.site.unit.embedded_as() == Some(EmbeddedAs::Keys);
    let has_semicolon = look.site.unit.source.text.get(span.end as usize) == Some(&b';');
    let message = match is_bang {
        true if is_typed && has_semicolon => {
            "at a bash prompt `!;` is a history reference, so none of the line runs".to_owned()
        }
        true => format!(
            "under {} `&!` is `&` and a lone `!`: the job is not disowned, and the status is a failure",
            clash.wrong
        ),
        false => clash.syntax_error(span),
    };
    let mut probe = clash.report(Rule::ZshDisown, span, message, describe(FormKind::Disown).2);
    let job = look.text(look.site.span());
    probe.running(format!(
        "{{\n{job}{}\noutcome >&3\n}} 3>&1 >/dev/null",
        if has_semicolon { ";" } else { "" }
    ));
    if is_typed {
        probe.after("if [ -n \"${BASH_VERSION-}\" ]; then set -o history -o histexpand; fi");
        probe.running(format!(
            "echo 'the line runs'; {job}{}",
            if has_semicolon { "; outcome" } else { "\noutcome" }
        ));
    }
}

fn missing_in_sh(look: Look, opener: &str, effect: &str, advice: &str) {
    let Some(clash) = look.only_in(Shells::BASH_ZSH) else { return };
    if opener == "[[" && facts::is_tolerated(look.site) {
        return;
    }
    let start = look.site.span().start;
    let span = Span { start, end: start + opener.len() as u32 };
    clash
        .report(BASH_FORM, span, format!("under sh `{opener}` {effect}"), advice)
        .or_running(frame::parsed_only(look.site));
}

pub fn check_function_names(look: Look, function: &Function) {
    for word in function.names {
        let Some(name) = word.plain() else { continue };
        let defines = format!("{name}() {{ echo called; }}\n{name}");
        let is_special = matches!(
            name,
            "exit"
                | "return"
                | "export"
                | "set"
                | "unset"
                | "eval"
                | "exec"
                | "trap"
                | "shift"
                | "break"
                | "continue"
                | "readonly"
                | "times"
                | "local"
        );
        let having = match name {
            "end" | "foreach" | "repeat" | "nocorrect" => Shells::BASH_SH,
            _ if !syntax::is_name(name) || is_special => Shells::BASH_ZSH,
            _ => Shells::ALL,
        };
        // `function name` is reported by itself under sh.
        let has_keyword = look.site.command().has_form(FormKind::FunctionKeyword);
        if let Some(clash) = look
            .only_parsed_by(having)
            .and_then(|it| it.unless(|shell| shell == Shell::Sh && has_keyword))
        {
            let message = format!(
                "`{name}` is no function name under {}, so the script stops with a syntax error",
                clash.wrong
            );
            clash
                .report(
                    Rule::FunctionName,
                    word.span,
                    message,
                    "rename it, with letters, digits and `_` only",
                )
                .running(&defines);
        }
        hook(look, name, word.span);
    }
}

/// Functions that one shell calls by itself.
fn hook(look: Look, name: &str, span: Span) {
    let (owner, trigger, advice) = match name {
        "TRAPEXIT" | "zshexit" => (Shell::Zsh, String::new(), "use `trap … EXIT`"),
        "TRAPZERR" | "TRAPERR" => (Shell::Zsh, "false".to_owned(), "use `trap … ERR`"),
        "TRAPINT" | "TRAPTERM" | "TRAPHUP" | "TRAPUSR1" | "TRAPUSR2" | "TRAPQUIT" | "TRAPALRM"
        | "TRAPWINCH" | "TRAPCHLD" | "TRAPPIPE" => {
            (Shell::Zsh, format!("kill -{} $$", &name[4..]), "use `trap`")
        }
        "chpwd" => (Shell::Zsh, "cd /".to_owned(), KEEP_TO_ZSH),
        "command_not_found_handler" => {
            (Shell::Zsh, "PATH=/nowhere; ls".to_owned(), "define `command_not_found_handle` too")
        }
        "command_not_found_handle" => {
            (Shell::Bash, "PATH=/nowhere; ls".to_owned(), "define `command_not_found_handler` too")
        }
        _ => return,
    };
    let Some(clash) = look
        .only_in(owner.any_version())
        .filter(|_| look.is_meant_for(owner) || name.starts_with("TRAP"))
    else {
        return;
    };
    let twin =
        if owner == Shell::Bash { "command_not_found_handler" } else { "command_not_found_handle" };
    let is_installed = look.site.calls("trap").any(|trap| trap.text(trap.span()).contains(name));
    if is_installed
        || look.site.callers().next().is_some()
        || name.starts_with("command") && look.site.definitions(twin).next().is_some()
    {
        return;
    }
    let message = format!(
        "{owner} calls a function named `{name}` by itself; under {} it never runs",
        clash.wrong
    );
    clash
        .report(Rule::HookFunction, span, message, advice)
        .running(format!("{name}() {{ echo called; }}\n{trigger}"));
}
