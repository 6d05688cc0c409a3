//! `local`, `typeset`, `readonly` and `unset`: where their scope and side effects differ.

use super::facts::reads;
use super::look::Look;
use crate::base::rule::Rule;
use crate::semantic::{Assignment, Site, Write, Written, writes_of};
use crate::syntax::{CommandKind, OperatorKind, Part};
use crate::targets::{Shell, Shells};

pub fn check(look: Look) {
    let site = look.site;
    if site.name() == "local" && site.function().is_none() && site.unit.embedded_as().is_none() {
        return outside_function(look);
    }
    let reported = look.suspects.borrow().len();
    // One finding is enough for a declaration of many names.
    for write in
        writes_of(site).into_iter().take_while(|_| look.suspects.borrow().len() == reported)
    {
        match write.what {
            Written::Declared if write.attributes.is_empty() => without_value(look, &write),
            Written::Scalar(_) | Written::Array(_) if site.function().is_some() => {
                scope(look, &write)
            }
            _ => {}
        }
    }
}

fn outside_function(look: Look) {
    let site = look.site;
    // An autoloaded file, or one that a function sources, is a function's body.
    let is_body = site.unit.shebang.is_none()
        && look.written_for() == Some(Shell::Zsh)
        && site.unit.source.text.starts_with(b"#compdef")
        || site.project.sourcing_sites(site.unit).any(|it| it.function().is_some());
    let Some(clash) = look.peculiar_to(Shells::ZSH).filter(|_| !is_body) else { return };
    let span = site.words()[0].span;
    let message = clash.contrast(
        span,
        "declares a global, outside a function",
        "is an error outside a function, and assigns nothing",
    );
    clash.report(
        Rule::DeclarationScope,
        span,
        message,
        "drop `local`, or move the code into a function",
    );
}

fn without_value(look: Look, write: &Write) {
    let (site, name, span) = (look.site, write.name.as_str(), write.span);
    let keyword = site.name();
    let earlier = site.reaching(name).assignments;
    let is_declared = |it: &Assignment| {
        it.site.surely_runs_before(site) && (site.function().is_none() || it.site.is_local(name))
    };
    let resets = |it: Site| {
        matches!(it.name(), "return" | "exit" | "break")
            || writes_of(it).iter().any(|it| it.name == name && matches!(it.what, Written::Unset))
    };
    let ends_loop = || site.later_siblings().any(resets);
    let around =
        site.lineage_in_scope().skip(1).find(|it| !matches!(it.kind(), CommandKind::Group(_)));
    let is_in_loop = around.is_some_and(Site::is_loop)
        && !ends_loop()
        && !site.lineage_in_scope().any(|it| {
            it.starts_subshell() && around.is_some_and(|around| around != it && around.contains(it))
        });
    let is_repeated = is_in_loop || earlier.iter().any(is_declared);
    if is_repeated && let Some(clash) = look.peculiar_to_zsh_unless("typesetsilent", true) {
        let message = format!(
            "`{name}` is declared already, so under zsh `{keyword} {name}` prints `{name}=value` to standard output"
        );
        let code =
            format!("within() {{ {keyword} {name}; {name}=value; {keyword} {name}; }}\nwithin");
        clash
            .report(
                Rule::DeclarationOutput,
                span,
                message,
                format!("declare it once, or give it a value: `{keyword} {name}=`"),
            )
            .running(code);
        return;
    }
    let first_use = site
        .later_in_scope()
        .take(100)
        .find(|it| reads(*it, name) || writes_of(*it).iter().any(|it| it.name == name));
    let Some(reader) = first_use.filter(|it| reads(*it, name) && site.function().is_some()) else {
        return;
    };
    let has_outer_value = site.all_writes(name).any(|it| {
        it.site.function() != site.function() && !matches!(it.write.what, Written::Declared)
    });
    let asks_if_set = asks_if_set(reader, name);
    let state = |shell| {
        Some(match shell {
            Shell::Sh if has_outer_value => "keeps the value from outside",
            Shell::Zsh if asks_if_set => "is set and empty",
            _ => "has no value",
        })
    };
    let Some(clash) = look.differing(state) else { return };
    let describe = |shell| state(shell).unwrap_or_default();
    let message = format!(
        "after `{keyword} {name}` the variable {} under {}, and {} under {}",
        describe(clash.wrong.first().unwrap_or(clash.reference)),
        clash.wrong,
        describe(clash.reference),
        clash.reference
    );
    let code = format!(
        "{name}=outside\nwithin() {{ {keyword} {name}; show \"${{{name}-unset}}\"; }}\nwithin"
    );
    clash
        .report(
            Rule::DeclarationScope,
            span,
            message,
            format!("give it a value: `{keyword} {name}=`"),
        )
        .running(code);
}

fn asks_if_set(site: Site, name: &str) -> bool {
    let asks = |part: &Part| {
        let operator =
            part.parameter().filter(|it| it.name == name).and_then(|it| it.operator.as_ref());
        operator.is_some_and(|it| {
            !it.symbol.starts_with(':')
                && !it.operand.parts.is_empty()
                && matches!(it.kind, OperatorKind::Default | OperatorKind::Alternative)
        })
    };
    let mut found = false;
    site.command().each_word(&mut |word, _| found |= word.any_part(asks));
    found
}

/// In a function, zsh's `readonly` makes a local and its `typeset -x` a global. bash does the reverse.
fn scope(look: Look, write: &Write) {
    let (site, name) = (look.site, write.name.as_str());
    let (in_zsh, elsewhere, advice) = match site.name() {
        "readonly" => (
            "is local to the function",
            "is global",
            "assign it here, and make it `readonly` outside the function",
        ),
        "declare" | "typeset" if write.attributes.contains('x') && write.is_local => {
            ("is global", "is local to the function", "use `export` or `local -x`")
        }
        _ => return,
    };
    let is_read_outside = || {
        site.project.sites(site.unit).any(|it| it.function() != site.function() && reads(it, name))
    };
    let is_declared_local = site.name() == "readonly" && site.is_local(name);
    let Some(clash) = look
        .peculiar_to_zsh_unless("posixbuiltins", true)
        .filter(|_| !is_declared_local && is_read_outside())
    else {
        return;
    };
    let code =
        format!("within() {{ {}; }}\nwithin\nshow \"${{{name}-unset}}\"", look.text(site.span()));
    clash
        .report(
            Rule::DeclarationScope,
            write.span,
            clash.contrast(write.span, in_zsh, elsewhere),
            advice,
        )
        .running(code)
        .after(format!("unset {name}"));
}

/// bash's `unset name` falls back on a function of that name.
pub fn check_unset(look: Look) {
    let (site, flags) = (look.site, look.site.flags(""));
    for word in flags.operands.iter().filter(|_| flags.flags.is_empty()) {
        let Some(name) = word.plain().filter(|it| {
            site.definitions(it).next().is_some()
                && site.all_writes(it).all(|it| matches!(it.write.what, Written::Unset))
        }) else {
            continue;
        };
        let is_used_later = site.later_in_scope().take(50).any(|it| {
            it.name() == name
                || it.name() != "unset" && it.arguments().iter().any(|it| it.plain() == Some(name))
        });
        let Some(clash) = look.peculiar_to(Shells::BASH).filter(|_| is_used_later) else {
            continue;
        };
        let message = format!(
            "only bash's `unset` removes the function `{name}`; zsh and sh leave it defined"
        );
        let code = format!("{name}() {{ :; }}\nunset {name}\ncommand -v {name}");
        clash.report(Rule::BuiltinBehaviour, word.span, message, "use `unset -f`").running(code);
    }
}
