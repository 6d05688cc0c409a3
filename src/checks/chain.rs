//! What shdrift could not parse or follow, and files that no shell reads as their author did.

use itertools::Itertools;

use super::{Probe, Suspect};
use crate::base::finding::Finding;
use crate::base::rule::Rule;
use crate::base::source::Location;
use crate::discover::hosts::HostKind;
use crate::semantic::{Destination, EmbeddedAs, Project, Site, Unit};
use crate::syntax::{MAX_NESTING, Obstacle, Unparsed};

/// Why the text that a shell parses may not be the text of this unit.
pub fn syntax_doubt(project: &Project, unit: &Unit) -> Option<String> {
    let expands_aliases = |unit: &Unit| {
        let mut calls = project.top_level(unit).take(1).flat_map(|it| it.calls_in_unit("shopt"));
        calls.any(|it| it.arguments().iter().any(|it| it.plain() == Some("expand_aliases")))
    };
    let is_joined = unit.embedding.as_ref().is_some_and(|it| {
        matches!(it.kind, EmbeddedAs::Pane | EmbeddedAs::Keys)
            && !unit.unparsed.is_empty()
            && it
                .pieces
                .iter()
                .map(|(_, it)| it.origin.span)
                .tuple_windows()
                .any(|(a, b)| b.start > a.end + 2 || b.start < a.start)
    });
    let is_for_scripts = |it: &str| {
        it.contains("sh") || matches!(it, "env" | "in" | "inc" | "lib" | "local" | "symlink")
    };
    let has_other_extension =
        unit.source.path.extension().is_some_and(|it| !is_for_scripts(&it.to_string_lossy()));
    let is_in_unknown_image = unit.snippet.as_ref().is_some_and(|it| {
        it.kind == HostKind::Dockerfile && it.choice.is_none() && !unit.whereabouts.is_stated()
    });
    let doubt = match () {
        () if is_in_unknown_image => "its image may bring another shell",
        () if unit.is_template() => {
            "the file seems to be a template, which no shell reads as it is"
        }
        () if unit.is_file() && unit.shebang.is_none() && has_other_extension => {
            "its name suggests that it is no shell script"
        }
        () if is_joined => "the text is joined from pieces, which may not be all of it",
        () if project.family(unit).any(expands_aliases) => "its aliases may change the syntax",
        () => return None,
    };
    Some(doubt.to_owned())
}

pub fn check(project: &Project, unit: &Unit) -> Vec<Suspect> {
    if unit.embedded_as() == Some(EmbeddedAs::Emitted) {
        return Vec::new();
    }
    let mut suspects = unparsed_regions(project, unit);
    suspects.extend(unresolved_sources(project, unit).map(Suspect::from));
    if unit.is_file() {
        suspects.extend(
            unknown_shell(project, unit)
                .into_iter()
                .chain(saved_for_windows(unit))
                .chain(cut_by_nul(project, unit))
                .map(Suspect::from),
        );
    }
    suspects
}

fn unparsed_regions(project: &Project, unit: &Unit) -> Vec<Suspect> {
    // Where a placeholder stands, the real text may be what completes the syntax.
    let is_whole =
        unit.embedding.as_ref().is_none_or(|it| it.pieces.iter().all(|(_, piece)| piece.is_text()))
            && unit.holes().is_empty();
    // zsh takes a NUL in a script, which a probe cannot carry.
    let may_be_proven = is_whole
        && (unit.unparsed.is_empty() || !unit.source.text.contains(&0))
        && !matches!(
            unit.embedded_as(),
            Some(EmbeddedAs::Eval | EmbeddedAs::Trap | EmbeddedAs::WrittenFile)
        );
    let region = |(position, region): (usize, &Unparsed)| {
        let cause = match region.obstacle {
            Obstacle::Expected(closer) => format!("`{closer}` seems to be missing"),
            Obstacle::Unexpected => "it holds unexpected text".to_owned(),
            Obstacle::NestedTooDeeply => {
                format!("it is nested past the limit of {MAX_NESTING} levels")
            }
        };
        let location = unit.location(region.span);
        let mut finding = Finding::new(
            Rule::UnparsedRegion,
            location,
            format!("this could not be parsed, so it was not checked: {cause}"),
        );
        finding.advice = "if the shell accepts it, please report it to shdrift".to_owned();
        finding.doubt = syntax_doubt(project, unit);
        // A shell stops at its first syntax error, so it can only speak for the first region.
        let is_testable =
            position == 0 && may_be_proven && region.obstacle != Obstacle::NestedTooDeeply;
        let probe = match unit.runs_under - unit.guessed_under {
            shells if is_testable && !shells.is_empty() => Probe::Syntax { unit: unit.id, shells },
            _ => Probe::None,
        };
        Suspect { finding, probe }
    };
    unit.unparsed.iter().enumerate().map(region).collect()
}

fn unresolved_sources<'p>(project: &'p Project, unit: &'p Unit) -> impl Iterator<Item = Finding> {
    project.edges_from(unit).filter_map(|edge| {
        let Destination::Unresolved(reason) = &edge.target else { return None };
        let site = edge.site(project);
        let message = format!("the sourced file was not followed: {reason}");
        let mut finding = Finding::new(Rule::UnresolvedSource, site.location(site.span()), message);
        finding.advice = "name the file in a comment above it: `# shdrift source=PATH`".to_owned();
        Some(finding)
    })
}

fn unknown_shell(project: &Project, unit: &Unit) -> Option<Finding> {
    (unit.runs_under.is_empty() && project.sites(unit).next().is_some()).then(|| {
        let message = "nothing says which shell runs this file, so only code that no single shell could run is reported";
        let mut finding = Finding::new(Rule::UnknownShell, line_of(unit, 0), message);
        finding.advice = "add a shebang, or `# shdrift shell=bash`".to_owned();
        finding
    })
}

/// The parser takes a NUL for the start of an installer's payload, which no script runs into.
fn cut_by_nul(project: &Project, unit: &Unit) -> Option<Finding> {
    let is_cut = unit.source.text.get(unit.end as usize..)?.contains(&0);
    let ends = |site: Site| matches!(site.name(), "exit" | "exec") && site.function().is_none();
    (is_cut && !project.sites(unit).any(ends)).then(|| {
        let message = "this line holds a NUL byte, so it and the rest of the file were not checked";
        let mut finding = Finding::new(Rule::UnparsedRegion, line_of(unit, unit.end), message);
        finding.advice = "remove the byte; before an archive, put `exit`".to_owned();
        finding
    })
}

fn saved_for_windows(unit: &Unit) -> Vec<Finding> {
    let source = &unit.source;
    let mut findings = Vec::new();
    if source.has_byte_order_mark {
        let message = "the file begins with a byte order mark, which hides its shebang and becomes part of its first word";
        let mut finding = Finding::new(Rule::ByteOrderMark, line_of(unit, 0), message);
        finding.advice = "save it as UTF-8 without a byte order mark".to_owned();
        findings.push(finding);
    }
    if let Some(&feed) = source.crlf_offsets.first().filter(|&&feed| feed < unit.end) {
        let message =
            "lines end in CRLF, and shells take the carriage return for part of the last word";
        let mut finding = Finding::new(Rule::CarriageReturn, line_of(unit, feed), message);
        finding.advice =
            "save it with LF line ends, and keep them with `eol=lf` in .gitattributes".to_owned();
        findings.push(finding);
    }
    let is_guessed = !unit.runs_under.is_empty() && unit.runs_under == unit.guessed_under;
    for finding in &mut findings {
        finding.shells = unit.runs_under;
        finding.doubt = is_guessed.then(|| "it is a guess that a shell reads this file".to_owned());
    }
    findings
}

fn line_of(unit: &Unit, offset: u32) -> Location {
    let span = unit.source.line_span(unit.source.line_of(offset));
    unit.location(span)
}
