//! An old bash finds the end of `$(…)` by counting parentheses and quotes, without parsing what is
//! inside. These checks count as it does, and compare the result with the tree.

use crate::base::rule::Rule;
use crate::base::source::Span;
use crate::checks::portability::context::CheckContext;
use crate::checks::portability::frame;
use crate::semantic::{Site, Slot};
use crate::syntax::{Part, PartKind, Role, Word};
use crate::targets::Feature;

const MOST_NESTING: usize = 64;

pub fn check_word(cx: CheckContext, word: &Word, role: Role) {
    if cx.running.all_have(Feature::BracesSkipSubstitutions) {
        return;
    }
    let mut quoted: Vec<Span> = Vec::new();
    word.each_part(&mut |part| match part.kind {
        PartKind::DoubleQuoted { .. } => quoted.push(part.span),
        PartKind::Substitution(_) | PartKind::Process { .. } => {
            let is_quoted = quoted.iter().any(|it| it.contains(part.span));
            end_of_substitution(cx, part, is_quoted, role);
        }
        _ => {}
    });
    if role.is_split() && !quoted.is_empty() {
        braces_in_nested_quotes(cx, word);
    }
}

/// Where the count goes wrong, as an offset in the text.
#[derive(Debug, PartialEq)]
enum Miscount {
    /// A `)` ends it too soon.
    Early(usize),
    /// A quote or a `(` is never closed.
    Open(usize),
}

fn miscount(site: Site, part: &Part, is_quoted: bool) -> Option<Miscount> {
    let text = site.text(part.span);
    let counter =
        Counter { text: text.as_bytes(), skips_comments: !is_quoted && text.starts_with('$') };
    match text.get(1..2).filter(|it| *it == "(").map(|_| counter.close(1, 0))? {
        Ok(end) => (end + 1 < text.len()).then_some(Miscount::Early(end)),
        Err(opening) => Some(Miscount::Open(opening)),
    }
}

fn end_of_substitution(cx: CheckContext, part: &Part, is_quoted: bool, role: Role) {
    let site = cx.site;
    let Some(found) = miscount(site, part, is_quoted) else { return };
    let mut inner = site.children_in(Slot::Substitution(part.span.start)).flat_map(Site::subtree);
    if inner.any(|it| {
        it.any_part(|part| part.commands().is_some() && miscount(it, part, false).is_some())
    }) {
        return;
    }
    let (Miscount::Early(offset) | Miscount::Open(offset)) = found;
    let at = part.span.start + offset as u32;
    let culprit = Span { start: at, end: at + 1 };
    let (sign, line) = (cx.text(culprit), site.location(part.span).line());
    let is_process = matches!(part.kind, PartKind::Process { .. });
    let feature =
        if is_process { Feature::ParsesProcessSubstitutions } else { Feature::ParsesSubstitutions };
    let cx = if is_process { cx.among(Feature::ProcessSubstitution) } else { cx };
    // Inside quotes the line still parses, and the rest of the code becomes text.
    let is_parsed = role == Role::HereDocument || is_quoted && found == Miscount::Early(offset);
    let Some(diff) = (if is_parsed { cx.lacking(feature) } else { cx.unable_to_parse(feature) })
    else {
        return;
    };
    let effect = if is_parsed {
        "the command gets a wrong value"
    } else {
        "the script stops with a syntax error"
    };
    let wrong = diff.wrong;
    let (what, example) = match found {
        Miscount::Early(_) => ("`)` ends".to_owned(), "case"),
        Miscount::Open(_) => (format!("{sign} is never closed in"), "here-document"),
    };
    let message = format!(
        "under {wrong} this {what} the substitution that begins on line {line}, so {effect}"
    );
    let advice = "move the commands into a function, and call that in the substitution";
    let mut probe = diff.report(Rule::SubstitutionParsing, culprit, message, advice);
    if !is_parsed {
        probe.running(frame::parsed_only(site)).or_running(frame::command(site, part.span));
    }
    probe.like(example);
    if is_parsed {
        probe.running(frame::quoted(site, part.span));
    }
}

struct Counter<'a> {
    text: &'a [u8],
    skips_comments: bool,
}

impl Counter<'_> {
    /// The offset of what closes the `(` or the quote at `opening`, or else that of what stays open.
    fn close(&self, opening: usize, depth: usize) -> Result<usize, usize> {
        let (text, kind) = (self.text, self.text[opening]);
        let is_dollar_quoted = kind == b'\'' && text[opening - 1] == b'$';
        let mut at = opening + 1;
        while let Some(&byte) = text.get(at).filter(|_| depth < MOST_NESTING) {
            let previous = if text[..at - 1].ends_with(b"\\") { b'\\' } else { text[at - 1] };
            at = match (kind, byte) {
                (b'(', b')') | (b'{', b'}') => return Ok(at),
                (b'\'' | b'"' | b'`', _) if byte == kind => return Ok(at),
                (_, b'\\') if kind != b'\'' || is_dollar_quoted => at + 1,
                (b'(', b'(') | (b'(' | b'{', b'\'' | b'"' | b'`') | (b'"', b'`') => {
                    self.close(at, depth + 1)?
                }
                (b'"' | b'{', b'(' | b'{') if previous == b'$' => {
                    Counter { skips_comments: false, ..*self }.close(at, depth + 1)?
                }
                (b'(', b'#') if self.skips_comments && previous.is_ascii_whitespace() => {
                    at + text[at..].iter().position(|&it| it == b'\n').ok_or(at)?
                }
                _ => at,
            } + 1;
        }
        Err(opening)
    }
}

/// In `"$(command "{a,b}")"`, brace expansion takes the second quote for the end of the first.
fn braces_in_nested_quotes(cx: CheckContext, word: &Word) {
    let text = cx.text(word.span);
    let is_inside = |at: usize| {
        let at = word.span.start + at as u32;
        word.flat_parts().any(|(part, is_quoted)| {
            is_quoted && part.commands().is_some() && (part.span.start..part.span.end).contains(&at)
        })
    };
    if !expanded_brace(text.as_bytes()).is_some_and(is_inside) {
        return;
    }
    let Some(diff) = cx.lacking(Feature::BracesSkipSubstitutions) else { return };
    let message = format!(
        "under {} the braces inside {} are expanded, so the substitution runs once for each part",
        diff.wrong,
        cx.quote(word.span)
    );
    diff.report(
        Rule::SubstitutionParsing,
        word.span,
        message,
        "assign the substitution to a variable first",
    )
    .running(frame::fields(cx.site, word.span))
    .like("braces");
}

/// The first `{` with a `,` and a `}` to go with it, where quotes do not nest.
fn expanded_brace(text: &[u8]) -> Option<usize> {
    // For each open brace, its offset unless it is no list, and whether it has had a comma.
    let mut open: Vec<(Option<usize>, bool)> = Vec::new();
    let (mut quote, mut at) = (None, 0);
    while let Some(&byte) = text.get(at) {
        let next = text.get(at + 1).copied().unwrap_or(b' ');
        match (quote, byte) {
            (None | Some(b'"' | b'`'), b'\\') => at += 1,
            (Some(kind), _) => quote = quote.filter(|_| byte != kind),
            (None, b'"' | b'\'' | b'`') => quote = Some(byte),
            (None, b'$') if next == b'{' => {
                open.push((None, false));
                at += 1;
            }
            (None, b'{') => {
                let is_group =
                    (at == 0 || text[at - 1].is_ascii_whitespace()) && next.is_ascii_whitespace();
                open.push(((!is_group).then_some(at), false));
            }
            (None, b',') => open.last_mut().into_iter().for_each(|it| it.1 = true),
            (None, b'}') => {
                if let Some((Some(start), true)) = open.pop() {
                    return Some(start);
                }
            }
            (None, _) => {}
        }
        at += 1;
    }
    None
}

#[cfg(test)]
#[test]
fn hits_and_near_misses() {
    let hits = [
        "x=$(case $1 in a) echo b ;; esac)",
        r#"x=$(echo "$(case $1 in a) echo b ;; esac)")"#,
        "x=$(cat <<'E'\nit's\nE\n)",
        "x=$(cat <<E\n1) first\nE\n)",
        "x=\"$(\n# it's\nrun\n)\"",
        "cat <(case $1 in a) echo b ;; esac)",
        r#"run "$(echo "{\"a\":$1,\"b\":2}")""#,
    ];
    let misses = [
        "x=$(case $1 in (a) echo b ;; esac)",
        r#"x=$(echo "${1:-"a)"}")"#,
        r##"x=$(grep "\${" a | grep "# ")"##,
        "x=`case $1 in a) echo b ;; esac`",
        "x=$(cat <<E\nit's (one) of Bob's\nE\n)",
        "x=$(\n# it's\nrun \")\" ')' \\) $'\\'' ${#1}\n)",
        r#"x="$(echo "{a,b}")"; run "$(awk '{print $1,$2}' "$1")" "$(echo "${1/,/ }")""#,
    ];
    super::expect(Rule::SubstitutionParsing, "macos", &hits, &misses);
}
