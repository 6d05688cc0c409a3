//! The last stage of a pipeline, which zsh runs in the current shell and bash in a subshell.

use super::context::CheckContext;
use super::frame;
use crate::base::rule::Rule;
use crate::base::source::Span;
use crate::semantic::{Site, writes_of};
use crate::targets::Feature;

/// How many commands after a pipeline are searched for a read of what it set.
const SEARCHED_COMMANDS: usize = 300;

pub fn check(cx: CheckContext) {
    let site = cx.site;
    let may_differ =
        cx.is_crossed() || cx.has_several_shells() && site.calls("shopt").next().is_some();
    let Some(stage) = site.children().last().filter(|_| may_differ) else { return };
    let is_last_in_subshell = site.starts_subshell() && site.later_siblings().next().is_none();
    let Some((effect, code)) = lasting_effect(cx, stage).filter(|_| !is_last_in_subshell) else {
        return;
    };
    let Some(diff) = cx.differing_on(Feature::LastStageInShell) else { return };
    let (keeping, losing) = diff.named_sides();
    let message = format!(
        "the last stage of this pipeline {effect} under {keeping}; under {losing} it is a subshell, and does not"
    );
    let advice = "feed the command with `< <(…)` to keep its effect, or put it in `( … )` to drop it; under sh, feed the command from a file or a here-document to keep its effect, or put it in `( … )` to drop it";
    let first_line = site.unit.source.line_span(site.unit.source.line_of(stage.span().start));
    let head = Span { end: stage.span().end.min(first_line.end), ..stage.span() };
    let mut probe = diff.report(Rule::LastPipelineStage, head, message, advice);
    probe.running(code(&frame::spelt(site)));
    probe.or_running(code(&format!("printf '%s\\n' 1 2 | {}", frame::spelt(stage))));
}

type Frame = Box<dyn Fn(&str) -> String>;

/// What the stage does to the shell that later code can tell, and a frame that shows it.
fn lasting_effect(cx: CheckContext, stage: Site) -> Option<(String, Frame)> {
    let inside = in_same_process(stage);
    let callees = inside
        .iter()
        .filter_map(|it| it.callee())
        .flat_map(|it| it.children().flat_map(in_same_process));
    let global_writes = callees
        .flat_map(|it| writes_of(it).into_iter().filter(move |write| !it.is_local(&write.name)));
    let mut writes =
        inside.iter().flat_map(|it| writes_of(*it)).filter(|it| !it.is_local).chain(global_writes);
    if let Some(write) = writes.find(|write| {
        write.name != "@" && write.name != "IFS" && is_read_later(cx.site, &write.name)
    }) {
        let (name, value) = (&write.name, frame::value_of(&write));
        let before = format!(": \"{value}\"");
        return Some((
            format!("sets `{name}` for the code after it"),
            Box::new(move |code| format!("{before}\n{code} >/dev/null\nshow \"{value}\"")),
        ));
    }
    let has_sequel = cx.site.lineage_in_scope().any(|it| it.later_siblings().next().is_some());
    let leaver = inside
        .iter()
        .find(|it| matches!(it.name(), "exit" | "return" | "cd"))
        .filter(|_| has_sequel)?;
    // `… | while …; do exit 1; done || exit 1` ends the script either way.
    if cx.site.is_status_tested()
        || leaver.name() == "exit"
            && (cx.involved() - Feature::LastStageInShell.shells())
                .iter()
                .any(|it| cx.site.has_option(it, "errexit"))
    {
        return None;
    }
    Some(match leaver.name() {
        "cd" => (
            "changes the working folder".to_owned(),
            Box::new(|code| {
                format!("mkdir -p 1 2; start=$PWD\n{code}\n[ \"$PWD\" = \"$start\" ]\noutcome")
            }),
        ),
        name => (
            format!("can {name} for good"),
            Box::new(|code| format!("around() {{\n{code}\necho 'went on'\n}}\n( around \"$@\" )")),
        ),
    })
}

fn in_same_process(stage: Site) -> Vec<Site> {
    let stays = |site: &Site| {
        site.lineage().take_while(|it| *it != stage).all(|it| !it.starts_subshell())
            && site.function() == stage.function()
    };
    stage.subtree().take(SEARCHED_COMMANDS).filter(stays).collect()
}

/// Whether code reads the variable after the pipeline, before anything sets it again.
fn is_read_later(pipeline: Site, name: &str) -> bool {
    let first_use = |after: Site| {
        let end = after
            .lineage()
            .find(|it| it.starts_subshell() && *it != after)
            .or(after.parent().filter(|_| after.starts_subshell()));
        let later = after
            .later_in_scope()
            .take(SEARCHED_COMMANDS)
            .filter(|it| it.function() == after.function());
        later
            .take_while(|it| {
                end.is_none_or(|end| end.parent().is_some_and(|around| around.contains(*it)))
            })
            .find_map(|it| {
                let sets =
                    || writes_of(it).iter().any(|write| write.name == name && write.replaces());
                if it.reads(name) { Some(true) } else { sets().then_some(false) }
            })
    };
    first_use(pipeline).unwrap_or_else(|| {
        let mut callers = pipeline
            .function()
            .filter(|_| !pipeline.is_local(name))
            .into_iter()
            .flat_map(Site::callers);
        callers.any(|call| {
            !call.lineage_in_scope().any(Site::starts_subshell) && first_use(call) == Some(true)
        })
    })
}

#[cfg(test)]
#[test]
fn hits_and_near_misses() {
    use super::tests::expect;
    let hits = &[r#"a | read x; : "$x""#];
    expect(Rule::LastPipelineStage, "zsh under bash", hits, &[r#"a | read x; x=1; : "$x""#]);
}
