//! `tmux-window-index`: a window or a pane is named by a number that the user's settings decide.

use itertools::Itertools;

use super::CheckContext;
use super::facts::tmux::Tmux;
use super::facts::wording::is_in_test;
use crate::base::rule::Rule;
use crate::semantic::{Piece, Value};

pub fn check(context: &CheckContext) {
    let numbered = |tmux: &Tmux| {
        if tmux.is("display-message") || tmux.call.command.starts_with("list-") {
            return None;
        }
        let targets = tmux.targets();
        let kinds: Option<Vec<_>> = targets.iter().map(numbered_part).collect();
        kinds?
            .first()
            .copied()
            .filter(|_| !tmux.is("new-window") && !tmux.is("new-session") && !is_in_test(tmux.site))
    };
    let is_made_there = |tmux: &Tmux| {
        let window = |it: &Value| it.outline().split('.').next().map(str::to_owned);
        let mut makers = context.sight().calls.iter().filter(|it| it.is("new-window"));
        makers.any(|maker| {
            maker
                .targets()
                .iter()
                .any(|made| tmux.targets().iter().any(|it| window(it) == window(made)))
        })
    };
    let knows = |setting: &str| {
        let mut texts = context.project.units.iter().map(|it| &it.source.text);
        texts.any(|it| memchr::memmem::find(it, setting.as_bytes()).is_some())
    };
    let uses = context.tmux().iter().filter_map(|it| Some((it, numbered(it)?)));
    let is_unsettled = |(tmux, part): &(&Tmux, &str)| match *part {
        "pane" => !knows("pane-base-index"),
        _ => !knows("base-index") && !is_made_there(tmux),
    };
    let mut uses = uses.filter(is_unsettled).sorted_by_key(|it| is_for_show(it.0));
    let Some((first, part)) = uses.next() else { return };
    let has_own_settings = || {
        context.sight().calls.iter().any(|it| {
            it.site
                .launched()
                .iter()
                .take(6)
                .take_while(|word| word.plain() != Some(it.call.command))
                .any(|word| word.plain() == Some("-f"))
        })
    };
    if has_own_settings() {
        return;
    }
    let setting = if part == "pane" { "pane-base-index" } else { "base-index" };
    let message = format!(
        "with `{setting} 1` in the user's tmux.conf, this number is another {part} or none"
    );
    let advice = match part {
        "pane" => {
            "keep the id that `-P -F '#{pane_id}'` prints when the pane is made, and use that"
        }
        _ => "give the window a name with `-n NAME`, and use `-t '=SESSION:=NAME'`",
    };
    let mut reported = context.report(Rule::TmuxWindowIndex, first.site, message, advice);
    uses.take(3).for_each(|(other, _)| _ = reported.relate(other.site, "and here"));
}

/// A command that sends keys or splits a pane shows the fault better than one of these.
fn is_for_show(tmux: &Tmux) -> bool {
    ["select-", "rename-", "set-", "resize-"].iter().any(|it| tmux.call.command.starts_with(it))
}

/// "window" for `crew:0`, and "pane" for `crew:lead.1`.
fn numbered_part(target: &Value) -> Option<&'static str> {
    // A number that a variable holds may only be its first value.
    let spelt = |it: &Piece| {
        if it.is_text() && it.text.parse::<u8>().is_err() {
            it.text.to_string()
        } else {
            "*".to_owned()
        }
    };
    let outline: String = target.pieces.iter().map(spelt).collect();
    let (window, pane) =
        outline.rsplit_once(':').map(|it| it.1.split_once('.').unwrap_or((it.1, "")))?;
    let is_number = |text: &str| text.parse::<u8>().is_ok();
    if is_number(window) { Some("window") } else { is_number(pane).then_some("pane") }
}
