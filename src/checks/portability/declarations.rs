//! `local`, `typeset`, `readonly` and `unset`: where their scope and side effects differ.

use super::context::CheckContext;
use super::facts::{self};
use crate::base::rule::Rule;
use crate::checks::rewrite::{CODE, Fault, Plan};
use crate::semantic::{Assignment, EmbeddedAs, Site, Write, Written, calls, writes_of};
use crate::syntax::{CommandKind, Operator};
use crate::targets::{Dialect, Feature, Shell, Shells};

pub fn check(cx: CheckContext) {
    let site = cx.site;
    if !cx.has_several_shells() && !cx.running.any_has(Feature::RedeclarationPrints) {
        return;
    }
    if site.name() == "local" && site.function().is_none() && site.unit.embedded_as().is_none() {
        return outside_function(cx);
    }
    let reported = cx.report_count();
    // One finding is enough for a declaration of many names.
    for write in writes_of(site).into_iter().take_while(|_| cx.report_count() == reported) {
        match write.what {
            Written::Declared if write.attributes.is_empty() => without_value(cx, &write),
            Written::Scalar(_) | Written::Array(_)
                if site.function().is_some() && cx.is_crossed() =>
            {
                scope(cx, &write)
            }
            _ => {}
        }
    }
}

fn outside_function(cx: CheckContext) {
    let site = cx.site;
    // An autoloaded file, or one that a function sources, is a function's body.
    let is_body = site.unit.shebang.is_none()
        && cx.is_written_for(Dialect::Zsh)
        && site.unit.source.text.starts_with(b"#compdef")
        || site.unit.source.real_path.parent().is_some_and(|it| it.ends_with("zsh/functions"))
        || site.project.sourcing_sites(site.unit).any(|it| it.function().is_some());
    let Some(diff) = cx.differing_on(Feature::LocalAtTopLevel).filter(|_| !is_body) else { return };
    let span = site.words()[0].span;
    let message = diff.contrast(
        span,
        "declares a global, outside a function",
        "is an error outside a function, and assigns nothing",
    );
    let advice = "drop `local`, or move the code into a function";
    diff.report(Rule::DeclarationScope, span, message, advice);
}

fn without_value(cx: CheckContext, write: &Write) {
    let (site, name, span) = (cx.site, write.name.as_str(), write.span);
    let keyword = site.name();
    let earlier = || site.reaching(name).assignments;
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
    let is_repeated = || is_in_loop || earlier().iter().any(is_declared);
    // No author means it to print, so it is a fault under the script's own shell too.
    let printing = || match cx.is_crossed() {
        true => cx.differing_on(Feature::RedeclarationPrints).map(|it| (it, it.sides().0)),
        false => {
            let printing = cx.running.filter(|it| cx.has(it, Feature::RedeclarationPrints));
            let is_bare = site.flags("").flags.is_empty() && site.function().is_some();
            let diff =
                cx.lacking_row(Shells::ALL - printing.in_any_version()).filter(|_| is_bare)?;
            Some((diff.switched_by(Feature::RedeclarationPrints), printing))
        }
    };
    if cx.involved().any_has(Feature::RedeclarationPrints)
        && is_repeated()
        && let Some((diff, printing)) = printing()
    {
        let message = format!(
            "`{name}` is declared already, so under {printing} `{keyword} {name}` prints `{name}=value` to standard output"
        );
        let code =
            format!("within() {{ {keyword} {name}; {name}=value; {keyword} {name}; }}\nwithin");
        let advice = format!("declare it once, or give it a value: `{keyword} {name}=`");
        diff.report(Rule::DeclarationOutput, span, message, advice).running(code);
        return;
    }
    if !cx.has_several_shells() {
        return;
    }
    let sets = |it: Site| writes_of(it).iter().any(|write| write.name == name);
    let evaluates = |it: Site| {
        let mut texts = calls::embedded(it, &[EmbeddedAs::Eval]);
        texts.any(|text| !it.project.writes(text, name).is_empty())
    };
    let first_use =
        site.later_in_scope().take(100).find(|&it| it.reads(name) || sets(it) || evaluates(it));
    let Some(reader) = first_use.filter(|it| it.reads(name) && site.function().is_some()) else {
        return;
    };
    let asks_if_set = asks_if_set(reader, name);
    if !asks_if_set && !cx.involved().any_has(Feature::LocalInherits) {
        return;
    }
    let has_outer_value = site.all_writes(name).any(|it| {
        let is_caller = |function: Site| {
            site.function().into_iter().flat_map(Site::callers).any(|call| function.contains(call))
        };
        it.site.function() != site.function()
            && !matches!(it.write.what, Written::Declared)
            && (!it.site.is_local(name) || it.site.function().is_some_and(is_caller))
    });
    let state = |shell: Shell| match () {
        () if has_outer_value && shell.has(Feature::LocalInherits) => {
            "keeps the value from outside"
        }
        // bash 3.2 sets only a variable that hides none.
        () if has_outer_value && Shells::BASH.contains(shell) => "has no value",
        () if asks_if_set && shell.has(Feature::DeclarationSetsEmpty) => "is set and empty",
        () => "has no value",
    };
    let Some(diff) = cx.differing(state) else { return };
    let states: Vec<_> =
        diff.grouped(state).iter().map(|(shells, it)| format!("{it} under {shells}")).collect();
    let message = format!("after `{keyword} {name}` the variable {}", states.join(", and "));
    let outside = if has_outer_value { format!("{name}=outside\n") } else { String::new() };
    let code =
        format!("{outside}within() {{ {keyword} {name}; show \"${{{name}-unset}}\"; }}\nwithin");
    let advice = format!("give it a value: `{keyword} {name}=`");
    diff.report(Rule::DeclarationScope, span, message, advice).running(code);
}

fn asks_if_set(site: Site, name: &str) -> bool {
    let asks = |it: &Operator| matches!(it.symbol, "-" | "+") && !it.operand.parts.is_empty();
    facts::any_parameter(site, |it| it.name == name && it.operator.is_some_and(asks))
}

/// In a function, zsh's `readonly` makes a local and its `typeset -x` a global. bash does the reverse.
fn scope(cx: CheckContext, write: &Write) {
    let (site, name) = (cx.site, write.name.as_str());
    let (feature, with, without, advice) = match site.name() {
        "readonly" => (
            Feature::ReadonlyIsLocal,
            "is local to the function",
            "is global",
            "assign it here, and make it `readonly` outside the function",
        ),
        "declare" | "typeset" if write.attributes.contains('x') && write.is_local => (
            Feature::ExportedDeclarationIsGlobal,
            "is global",
            "is local to the function",
            "use `export` or `local -x`",
        ),
        _ => return,
    };
    let is_read_outside = || {
        site.project.sites(site.unit).any(|it| it.function() != site.function() && it.reads(name))
    };
    let is_declared_local = site.name() == "readonly" && site.is_local(name);
    let Some(diff) = cx
        .differing_by(|it| cx.has(it, feature) && !cx.is_emulating(it))
        .filter(|_| !is_declared_local && is_read_outside())
    else {
        return;
    };
    let code =
        format!("within() {{ {}; }}\nwithin\nshow \"${{{name}-unset}}\"", cx.text(site.span()));
    let message = diff.contrast(write.span, with, without);
    diff.report(Rule::DeclarationScope, write.span, message, advice)
        .running(code)
        .after(format!("unset {name}"));
}

/// bash's `unset name` falls back on a function of that name.
pub fn check_unset(cx: CheckContext) {
    let (site, flags) = (cx.site, cx.site.flags(""));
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
        let Some(diff) = cx.differing_on(Feature::UnsetRemovesFunction).filter(|_| is_used_later)
        else {
            continue;
        };
        let (with, without) = Feature::UnsetRemovesFunction.sides();
        let message = format!(
            "only {with}'s `unset` removes the function `{name}`; {without} leave it defined"
        );
        let code = format!("{name}() {{ :; }}\nunset {name}\ncommand -v {name}");
        diff.report(Rule::BuiltinBehaviour, word.span, message, "use `unset -f`")
            .running(code)
            .fixed_by(&[fix_unset]);
    }
}

fn fix_unset(fault: Fault) -> Option<Plan> {
    let site = Some(fault.site).filter(|it| it.name() == "unset")?;
    let [word] = site.arguments() else { return None };
    let name = word.plain().filter(|name| site.all_writes(name).all(|it| it.site == site))?;
    let plan = Plan::new(word.span, format!("{name}() {{ :; }}\nunset {CODE}\ncommand -v {name}"));
    Some(plan.changing_arguments().offer(format!("-f {name}")))
}

#[cfg(test)]
#[test]
fn hits_and_near_misses() {
    use super::tests::expect;
    let hits = &["f() { local x; local x; }"];
    expect(Rule::DeclarationOutput, "bash under zsh", hits, &["f() { local x; local x=; }"]);
}
