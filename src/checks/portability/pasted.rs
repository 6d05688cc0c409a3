//! Comments in a page's blocks, which zsh reads as words when they are pasted at its prompt.

use std::path::Path;

use bstr::ByteSlice;

use super::context::CheckContext;
use crate::base::rule::Rule;
use crate::base::source::Span;
use crate::checks::rewrite::quote;
use crate::discover::hosts::HostKind;
use crate::semantic::Slot;
use crate::targets::Feature;

/// A script has no prompt, so this has zsh take another character for the start of a comment.
const AS_AT_A_PROMPT: &str = "histchars='!^%'";

pub fn check(cx: CheckContext) {
    let (site, source) = (cx.site, &cx.site.unit.source);
    if site.slot() != Slot::Top
        || site.host_kind() != Some(HostKind::Page)
        || !is_for_newcomers(&source.path)
    {
        return;
    }
    // Nobody pastes a synopsis as it is, nor a sample of a file of settings.
    let is_setting = site.command().simple().is_some() && site.words().is_empty();
    if is_setting || !site.unit.holes().is_empty() || source.text.contains_str(" [ -") {
        return;
    }
    let (extent, earlier) = (
        site.command().extent(),
        site.earlier_siblings().map(|it| it.command().extent().end).max(),
    );
    let [first, last] = source.lines_of(extent);
    let above = (earlier.map_or(1, |it| source.line_of(it.saturating_sub(1)) + 1)..first)
        .map(|it| source.line_span(it));
    let behind =
        Span { start: extent.end.min(source.line_span(last).end), ..source.line_span(last) };
    for (span, is_behind) in above.map(|it| (it, false)).chain([(behind, true)]) {
        let line = cx.text(span);
        let comment = line.trim_start();
        let Some(effect) = comment.starts_with('#').then(|| effect(comment, is_behind)).flatten()
        else {
            continue;
        };
        let Some(diff) = cx.lacking(Feature::CommentsAtPrompt) else { return };
        let span = Span::new(span.end as usize - comment.len(), span.end as usize);
        let message =
            format!("pasted at the prompt of {}, `#` starts no comment, so {effect}", diff.wrong);
        diff.report(
            Rule::PastedComment,
            span,
            message,
            "move the remark into the text around the block",
        )
        .running(format!("eval {}", quote(&format!("echo pasted {comment}"))))
        .after(AS_AT_A_PROMPT);
    }
}

/// People copy whole blocks from these. Elsewhere a commented block is a list to pick from.
fn is_for_newcomers(page: &Path) -> bool {
    let name = page.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    ["readme", "install", "setup", "start"].iter().any(|it| name.contains(it))
}

/// Plain words only become arguments, or on a line of their own a command that is not found.
fn effect(comment: &str, is_behind_command: bool) -> Option<&'static str> {
    let (mut open, mut has_pattern) = (None, false);
    for character in comment.chars() {
        match (open, character) {
            (None, '\'' | '"' | '`') => open = Some(character),
            (None, '(' | '[' | '*' | '?') => has_pattern = true,
            (Some(quote), _) if quote == character => open = None,
            _ => {}
        }
    }
    match open {
        Some(_) => Some("its quote swallows the lines that follow"),
        None => (has_pattern && is_behind_command)
            .then_some("its text is a pattern that matches no file, and cancels the command"),
    }
}
