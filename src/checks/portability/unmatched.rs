//! Patterns that match no file, which zsh takes for an error.

use super::context::CheckContext;
use super::facts::{bare_text, has_literal};
use super::{facts, frame};
use crate::base::rule::Rule;
use crate::base::source::Span;
use crate::checks::rewrite::{CODE, Fault, Plan, insert};
use crate::discover::hosts::HostKind;
use crate::semantic::{EmbeddedAs, Site, Slot, pattern_matches};
use crate::syntax::{Binary, CommandKind, Primary, Role, Unary, Word, is_declaration};
use crate::targets::{Dialect, Feature, Shells};

/// Arguments after which a command takes a pattern of its own.
#[rustfmt::skip]
const BEFORE_PATTERN: &[&str] = &[
    "-name", "-iname", "-path", "--include", "--exclude", "-e", "install", "remove", "purge",
    "--list", "-l",
];

/// Commands whose operands are all files, and that go on past one that is missing.
const TAKE_ONLY_FILES: &[&str] = &["cat", "du", "ls", "rm", "rmdir", "stat", "wc"];

pub fn no_match(cx: CheckContext, word: &Word, role: Role) {
    let (site, text) = (cx.site, bare_text(word));
    let has_class = text.find('[').is_some_and(|at| text.len() > at + 1 && text != "[[");
    let is_name = site.words().first().is_some_and(|name| std::ptr::eq(name, word));
    let follows_parameter = word.parts.windows(2).any(|pair| {
        pair[0].parameter().is_some_and(|it| !it.braced)
            && pair[1].bare().is_some_and(|it| it.starts_with('['))
    });
    let is_typed = site.unit.embedded_as() == Some(EmbeddedAs::Keys);
    if !text.contains(['*', '?']) && !has_class
        || is_name
        || follows_parameter
        || is_typed
        || site.name() == "noglob"
    {
        return;
    }
    if cx.is_written_for(Dialect::Zsh) {
        return one_sided_nullglob(cx, word);
    }
    let is_made = |pattern: &str| {
        site.calls_in_unit("touch")
            .filter(|it| it.node < site.node)
            .flat_map(Site::arguments)
            .filter_map(Word::plain)
            .any(|file| pattern_matches(pattern, file))
    };
    let Some(reason) = expects_no_match(cx, word, role)
        .filter(|_| !word.plain().is_some_and(is_made) && !is_listed_first(site, word))
    else {
        return;
    };
    // A script that tests for the leftover pattern is right whether it is kept or dropped.
    let Some(diff) = cx.differing_on(Feature::NoMatchIsError) else { return };
    let message = format!(
        "when {} matches no file, {} stops with \"no matches found\", though {reason}",
        cx.quote(word.span),
        diff.sides().0
    );
    let advice =
        "quote it if it is text; else use `find`, or `setopt local_options no_nomatch` under zsh";
    diff.report(Rule::GlobNoMatch, word.span, message, advice)
        .running(frame::fields(site, word.span))
        .trying(&["folder"])
        .fixed_by(&[fix_loop]);
}

/// Whether the script gets here only after a look at what the pattern would match.
fn is_listed_first(site: Site, word: &Word) -> bool {
    let spelling = |at: Site, word: &Word| at.text(word.span).replace(['"', '\'', '{', '}'], "");
    let pattern = spelling(site, word);
    let covers = |lister: Site, operand: &Word| {
        let operand = spelling(lister, operand);
        let rest = pattern.strip_prefix(operand.trim_end_matches('/'));
        rest.is_some_and(|rest| matches!(rest, "" | "/*") || lister.name() == "find")
    };
    site.guards().into_iter().any(|it| {
        matches!(it.name(), "ls" | "find" | "compgen")
            && it.arguments().iter().any(|operand| covers(it, operand))
    })
}

/// Why the script seems to expect that a pattern may match nothing.
fn expects_no_match(cx: CheckContext, word: &Word, role: Role) -> Option<String> {
    let (site, text, whole) = (cx.site, bare_text(word), word.leading_text().0);
    let position = site.arguments().iter().position(|it| std::ptr::eq(it, word));
    let previous = position.and_then(|at| site.arguments().get(at.checked_sub(1)?)?.plain());
    if site.host_kind() == Some(HostKind::Page) {
        return is_text_in_page(&text, previous)
            .then(|| "it is meant as text for the command".to_owned());
    }
    let is_for_command = whole.starts_with('-')
        || whole.contains("://")
        || whole.contains(":/")
        || text.contains("=")
        || previous.is_some_and(|it| BEFORE_PATTERN.contains(&it))
        || matches!(
            site.name(),
            "tr" | "unset" | "apt" | "apt-get" | "yum" | "dnf" | "pip" | "pip3" | "expr" | "let"
        )
        || !text.contains('*')
            && !text.contains('/')
            && role == Role::Argument
            && (text.ends_with([']', '?']) || text.starts_with('[') || !text.contains(']'));
    if is_for_command {
        return Some("it is meant as text for the command".to_owned());
    }
    let tests_existence =
        |it: Site| facts::tests_file(it, "efdrxLs") || it.is_test() && has_literal(it, "*");
    let opening = match site.kind() {
        CommandKind::For(_) => site.children_in(Slot::Body(0)).next(),
        _ if role == Role::Item || site.name() == "set" => site.later_siblings().next(),
        _ => Some(site),
    };
    let hides_failure =
        |it: Site| site.is_loop() && it.command().redirects.iter().any(|it| it.diverts(2));
    if opening
        .is_some_and(|first| hides_failure(first) || first.subtree().take(4).any(tests_existence))
        || looks_for_leftover(site)
    {
        return Some("the script tests for that case".to_owned());
    }
    let is_silenced = site.redirects_in_force().any(|it| {
        it.diverts(2) && it.target.plain().is_some_and(|it| it == "/dev/null" || it == "1")
    });
    let is_forced = site.name() == "rm" && site.flags("").has('f');
    // zsh skips a whole command for one pattern, so its other files are not handled either.
    let operands = site.flags("").operands;
    let has_other_files = operands.iter().filter(|it| bare_text(it).contains('*')).count() > 1
        || operands.len() > 1 && TAKE_ONLY_FILES.contains(&site.name());
    if is_forced || is_silenced && has_other_files || hides_missing_file(site, word) {
        return Some("the command is meant to put up with that".to_owned());
    }
    let dropping = cx.switched_on(Feature::NullGlob) - Feature::NoMatchIsError.shells();
    (!dropping.is_empty()).then(|| format!("`nullglob` is on only in {dropping}"))
}

/// A URL with a query, a name with extras such as `.[dev]`, or the pattern of an option.
fn is_text_in_page(word: &str, previous: Option<&str>) -> bool {
    let extras = word.split_once('[').and_then(|(_, rest)| Some(rest.split_once(']')?.0));
    word.contains("://") && word.contains('?')
        || extras.is_some_and(|it| it.len() > 1)
            && !word.starts_with(['[', '-'])
            && !word.contains('*')
        || word.contains('*')
            && (["--include", "--exclude", "--ignore"].iter().any(|it| word.starts_with(it))
                || previous.is_some_and(|it| it.len() > 2 && BEFORE_PATTERN.contains(&it)))
}

/// Whether a loop goes on to ask if its item is the pattern itself, or a file at all.
fn looks_for_leftover(site: Site) -> bool {
    let CommandKind::For(each) = site.kind() else { return false };
    let Some(name) = each.names.first().and_then(Word::plain) else { return false };
    let is_item =
        |word: &Word| word.sole_parameter().is_some_and(|it| it.is_plain() && it.name == name);
    let has_quoted_star = |word: &Word| {
        word.any_part(|it| it.bare().is_none() && it.text().is_some_and(|it| it.contains('*')))
    };
    let compares = |it: Site| match it.kind() {
        CommandKind::Case { subject, arms } => {
            is_item(subject) && arms.iter().flat_map(|arm| arm.patterns).any(has_quoted_star)
        }
        _ => it.command().primaries().iter().any(|it| {
            matches!(it, Primary::Binary { kind: Binary::Equal | Binary::NotEqual, left, right, .. }
                if is_item(left) && has_quoted_star(right))
        }),
    };
    let tests_item = |it: Site| {
        it.command().primaries().iter().any(|it| {
            matches!(it, Primary::Unary { kind: Unary::File('e' | 'f' | 'r'), operand, .. } if is_item(operand))
        })
    };
    let only_assigns = |it: &Site| {
        it.command().simple().is_some() && (it.words().is_empty() || is_declaration(it.name()))
    };
    let first = site.children_in(Slot::Body(0)).find(|it| !only_assigns(it));
    first.is_some_and(|it| it.subtree().take(4).any(tests_item)) || site.subtree().any(compares)
}

/// `ls *.log 2>/dev/null`. The shell complains before the command's own redirection is made.
fn hides_missing_file(site: Site, word: &Word) -> bool {
    let silences = |it: Site| it.command().redirects.iter().any(|it| it.diverts(2));
    // All the names in a folder seldom fail to match, and the silence is then for something else.
    let last = bare_text(word).rsplit('/').find(|it| !it.is_empty()).map(str::to_owned);
    let is_selective = last.is_some_and(|it| it != "*" && it.contains('*')) || site.name() == "ls";
    TAKE_ONLY_FILES.contains(&site.name())
        && is_selective
        && silences(site)
        && !site.lineage_in_scope().skip(1).any(silences)
}

/// For a `setopt nullglob` that is guarded or silenced, with nothing in its place for bash.
fn one_sided_nullglob(cx: CheckContext, word: &Word) {
    let setter = cx.intended().and_then(|it| cx.site.option_setter(it, "nullglob"));
    let setter = setter.and_then(|(is_on, setter)| setter.filter(|_| is_on));
    let is_quiet =
        |it: Site| it.reach().usual() != Shells::ALL.usual() || !it.command().redirects.is_empty();
    let is_tested = expects_no_match(cx, word, Role::Item).is_some();
    let Some(diff) =
        cx.differing_on(Feature::NullGlob).filter(|_| setter.is_some_and(is_quiet) && !is_tested)
    else {
        return;
    };
    let message = diff.contrast(
        word.span,
        "vanishes when it matches no file, as `nullglob` is on",
        "stays as it is spelt when it matches no file",
    );
    let advice = "give bash `shopt -s nullglob`, or test each name with `[ -e … ]`; under sh, test each name with `[ -e … ]`";
    diff.report(Rule::GlobNoMatch, word.span, message, advice)
        .running(frame::fields(cx.site, word.span))
        .trying(&["folder"]);
}

/// The loop's only item, and its head up to there.
fn pattern_loop(fault: Fault<'_>) -> Option<(&Word<'_>, Span)> {
    let site =
        Some(fault.site).filter(|it| it.command().forms.is_empty() && fault.is_statement())?;
    let CommandKind::For(each) = site.kind() else { return None };
    let [item] = each.items? else { return None };
    site.children_in(Slot::Body(0)).next()?;
    Some((item, Span { end: item.span.end, ..site.span() }))
}

fn loop_frame(site: Site) -> Option<String> {
    let CommandKind::For(each) = site.kind() else { return None };
    Some(format!("{CODE}; do show \"${{{}}}\"; done", each.names.first()?.plain()?))
}

/// `for name in pattern`, where bash goes on with the pattern itself and zsh stops.
fn fix_loop(fault: Fault) -> Option<Plan> {
    let site = fault.site;
    let (item, head) = pattern_loop(fault)?;
    let sets_options = |it: Site| {
        it.subtree().any(|it| matches!(it.name(), "set" | "setopt" | "unsetopt" | "emulate"))
    };
    // The option must not reach a shell that only sources the file, nor undo the function's own.
    let options = match site.function() {
        Some(function) if !sets_options(function) => "local_options no_nomatch",
        None if !fault.is_sourced() && site.unit.shebang.is_some() => "no_nomatch",
        Some(_) | None => return None,
    };
    let plan = Plan::new(head, loop_frame(site)?)
        .standing_in(item.span, "*.txt")
        .when("")
        .when("mkdir -p empty; cd empty");
    let setting = Feature::Setopt.shells().only(&format!("setopt {options}"));
    Some(plan.offer_edits([insert(head.start, setting + "; ")]))
}

#[cfg(test)]
#[test]
fn hits_and_near_misses() {
    use super::tests::expect;
    let hits = &[r#"for f in *; do [ -e "$f" ]; done"#, r#"for f in *; do test -e "$f"; done"#];
    let misses = &[r#"for f in *; do [ "$f" = "-e " ]; done"#];
    expect(Rule::GlobNoMatch, "bash under zsh", hits, misses);
    let hits = &[
        r#"for f in a/*; do b; [ "$f" != 'a/*' ] || c; done"#,
        r#"for f in a/*; do b; case $f in *'*') c ;; esac; done"#,
        r#"for f in a/*; do name=${f##*/}; [ -f "$f" ] || continue; done"#,
        "ls -d a b/*/ 2>/dev/null",
        "x=$(cat *.log 2>/dev/null)",
    ];
    let misses = &[
        r#"for f in a/*; do b "$f"; [[ $f = *.c ]]; done"#,
        r#"for f in a/*; do b "$f"; [ -f "$f" ]; done"#,
        "{ ls *.log; } 2>/dev/null",
        "du -s * 2>/dev/null",
        "ls *.log",
        r#"[ -n "$(ls "$1")" ] || exit; for f in "$1"/*; do [ -f "$f" ]; done"#,
    ];
    expect(Rule::GlobNoMatch, "bash under zsh", hits, misses);
}
