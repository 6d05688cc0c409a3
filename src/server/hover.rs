//! What a hover says of a finding: its rule, its reason, what each shell printed, and the advice.

use itertools::Itertools;
use lsp_types::{Hover, MarkupContent, MarkupKind};

use super::diagnostics::Presenter;
use crate::base::finding::{Finding, Verdict};
use crate::report::text::sentence;
use crate::report::{Detail, markdown, pretty, style};

/// Of the table of outputs, which a hover must not wrap.
const WIDTH: usize = 72;

pub fn of(findings: &[&Finding], presenter: Presenter, is_markdown: bool) -> Option<Hover> {
    let narrowest = findings.iter().min_by_key(|it| it.location.span.len())?;
    let (kind, divider) = match is_markdown {
        true => (MarkupKind::Markdown, "\n\n---\n\n"),
        false => (MarkupKind::PlainText, "\n\n\n"),
    };
    let value = findings.iter().map(|it| text(it, is_markdown)).join(divider);
    let range = Some(presenter.range(&narrowest.location));
    Some(Hover { contents: MarkupContent { kind, value }.into(), range })
}

fn text(finding: &Finding, is_markdown: bool) -> String {
    let prose = |text: &str| match is_markdown {
        true => markdown::prose(&sentence(text)),
        false => sentence(text),
    };
    let table = |styled: String| match style::unstyled(&styled).trim_end() {
        "" => None,
        lines if is_markdown => Some(markdown::fenced("text", lines).trim_end().to_owned()),
        lines => Some(lines.to_owned()),
    };
    let field = |name: &str, value: &str| format!("{name}: {}", prose(value));
    let (rule, proof) = (finding.rule, &finding.proof);
    let name = if is_markdown { format!("**{}**", rule.name) } else { rule.name.to_owned() };
    let not_run = proof.reason.as_deref().filter(|_| proof.verdict == Verdict::NotRun);
    let paragraphs = [
        Some(field(&name, rule.summary)),
        Some(prose(&finding.message)),
        finding.why.as_deref().map(|it| field("Why", it)),
        finding.doubt.as_deref().map(|it| field("Doubt", it)),
        not_run.map(|it| field("Not run", it)),
        table(pretty::proof(proof, WIDTH, Detail::Brief)),
        table(pretty::recorded(proof, WIDTH, Detail::Brief)),
    ];
    let advice = finding.advice.lines().map(|it| field("Help", it));
    paragraphs.into_iter().flatten().chain(advice).join("\n\n")
}
