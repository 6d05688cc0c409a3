//! Frames: the lines around flagged code that make a probe print its effect.

use crate::base::source::Span;
use crate::semantic::{Site, Write, Written, writes_of};
use crate::syntax::{CommandKind, Primary, Redirect, RedirectKind, Role, Word};

/// A command longer than this is only parsed by its probe, not run.
const LARGEST_RUN: usize = 60;

/// The command as the script spells it, with the bodies of its here-documents.
pub fn spelt(site: Site) -> String {
    let mut text = site.text(site.span()).into_owned();
    for redirect in site.subtree().flat_map(|it| &it.command().redirects) {
        if let Some(body) = redirect.body().filter(|body| !site.span().contains(body.span)) {
            let delimiter = redirect.target.leading_text().0;
            text = format!("{text}\n{}{delimiter}", site.text(body.span));
        }
    }
    text
}

/// Runs a command, then prints how it ended and what it assigned. Redirections that are not the
/// `flagged` code are left out, since they would hide the output or need files.
pub fn command(site: Site, flagged: Span) -> String {
    if site.subtree().len() > LARGEST_RUN {
        return parsed_only(site);
    }
    let redirects = &site.command().redirects;
    let is_needed = |it: &Redirect| {
        matches!(it.kind, RedirectKind::HereDocument | RedirectKind::HereString)
            || it.span.end > flagged.start && it.span.start < flagged.end
    };
    let last_word = site.words().last().map_or(0, |word| word.span.end);
    let code = match redirects.first() {
        Some(first)
            if !redirects.iter().any(is_needed)
                && last_word <= first.span.start
                && site.span().start < first.span.start =>
        {
            let text = site.text(Span { end: first.span.start, ..site.span() });
            // A backslash needs the blank or the newline that it escapes.
            Some(text.trim_end()).filter(|it| !it.ends_with('\\')).unwrap_or(&text).to_owned()
        }
        Some(_) | None => spelt(site),
    };
    format!("{code}\noutcome{}", assigned(site))
}

/// Lines that print the variables which a command sets.
pub fn assigned(site: Site) -> String {
    let in_scope = site.subtree().filter(|it| it.function() == site.function());
    let mut lines: Vec<String> = Vec::new();
    for write in in_scope.flat_map(writes_of).filter(|write| write.name != "@").take(4) {
        let line = format!("\nshow \"{}\"", value_of(&write));
        if !lines.contains(&line) {
            lines.push(line);
        }
    }
    lines.concat()
}

/// Makes the shell parse a command without running it.
pub fn parsed_only(site: Site) -> String {
    format!("never_called() {{\n{}\n}}\necho parsed", spelt(site))
}

pub fn fields(site: Site, span: Span) -> String {
    format!("show {}", site.text(span))
}

pub fn quoted(site: Site, span: Span) -> String {
    format!("show \"{}\"", site.text(span))
}

/// Code that expands a word in the way that its command does, and prints the result.
pub fn word(site: Site, word: &Word, role: Role) -> String {
    let text = site.text(word.span);
    match (role, site.kind()) {
        (Role::Argument | Role::Item | Role::Target, _) => fields(site, word.span),
        (Role::Value | Role::Subject, _) => format!("value={text}\nshow \"$value\""),
        (Role::CasePattern, CommandKind::Case { subject, .. }) => {
            format!(
                "case {} in {text}) echo matches ;; *) echo 'does not match' ;; esac",
                site.text(subject.span)
            )
        }
        (Role::TestOperand | Role::TestPattern | Role::Regex, CommandKind::Test(_)) => {
            let mut spans = site.command().primaries().into_iter().map(Primary::span);
            let span = spans.find(|it| it.contains(word.span)).unwrap_or(word.span);
            format!("[[ {} ]]\noutcome", site.text(span))
        }
        _ => command(site, word.span),
    }
}

pub fn is_list(write: &Write) -> bool {
    matches!(write.what, Written::Array(_) | Written::Element(..) | Written::InputArray)
}

/// The expansion that gives all of what a write has set.
pub fn value_of(write: &Write) -> String {
    let is_whole = is_list(write) || matches!(write.what, Written::Words(_));
    format!("${{{}{}}}", write.name, if is_whole { "[@]" } else { "-" })
}
