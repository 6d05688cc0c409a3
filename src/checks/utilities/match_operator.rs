//! The expression after `=~`, which the shell hands to the target's C library.

use super::Found;
use super::call::{Fault, quote};
use super::regex::{self, Kind};
use crate::base::rule::Rule;
use crate::checks::rewrite;
use crate::semantic::Site;
use crate::semantic::commands::arguments::Argument;
use crate::syntax::{Binary, PartKind, Primary, Word};
use crate::targets::utilities::{Behaviour, UNKNOWN};
use crate::targets::{Target, Targets};

pub fn faults(site: Site<'_>, targets: Targets) -> Vec<Found<'_>> {
    let mut found = Vec::new();
    for primary in site.command().primaries() {
        let Primary::Binary { kind: Binary::Matches, right: word, .. } = primary else { continue };
        let text = expression(site, word);
        for target in targets.iter() {
            let Some(fault) = fault_in(&text, target) else { continue };
            let (argument, name) = (Argument { text: text.clone(), site, word }, "[[".to_owned());
            found.push(Found {
                fault,
                site,
                caller: None,
                target,
                name,
                is_shadowable: false,
                argument,
            });
        }
    }
    found
}

/// Quoted text is no part of the syntax, so an escape can only come from a variable.
fn expression(site: Site, word: &Word) -> String {
    let unknown = UNKNOWN.to_string();
    let of_part = |part: &crate::syntax::Part| match part.kind {
        PartKind::Parameter(_) => match &site.values_of_part(part)[..] {
            [value] => value.with_unknowns_as(&unknown),
            _ => unknown.clone(),
        },
        PartKind::Bare(text) => text.to_owned(),
        PartKind::Group { prefix, inner } => {
            let prefix = String::from_iter(prefix.map(char::from));
            format!("{prefix}({})", expression(site, inner))
        }
        _ => unknown.clone(),
    };
    word.parts.iter().map(of_part).collect()
}

fn fault_in<'p>(expression: &str, target: Target) -> Option<Fault<'p>> {
    let tokens = regex::tokens(expression, true);
    let lacking = |behaviour: Behaviour, example| {
        Fault::if_lacking(target, behaviour, Rule::UtilityRegex, example, 0).map(Fault::silent)
    };
    let of_token = |token: &regex::Token| match token.kind {
        Kind::Escape(letter @ ('s' | 'S' | 'w' | 'W' | 'b' | 'B' | '<' | '>')) => {
            let message = format!("`=~` takes {} for a plain `{letter}`", quote(token.text));
            Some(
                lacking(Behaviour::MatchClassEscapes, "match")?
                    .saying(message, regex::class_advice(letter)),
            )
        }
        _ => None,
    };
    let fault = tokens.iter().find_map(of_token).or_else(|| {
        regex::empty_branch(&tokens)?;
        let message = "`=~` rejects a `|` with nothing on one side, and never matches";
        Some(
            lacking(Behaviour::EmptyBranch, "empty-branch")?.saying(message, regex::OPTIONAL_GROUP),
        )
    })?;
    let [text, pattern] =
        [regex::example(&tokens), expression.replace(UNKNOWN, "1")].map(|it| rewrite::quote(&it));
    Some(fault.running(format!("pattern={pattern}\n[[ {text} =~ $pattern ]]\noutcome")))
}
