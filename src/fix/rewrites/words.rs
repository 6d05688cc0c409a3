//! Braces, quoting forms, a leading `=`, and splitting.

use super::spot::{Context, Spot, is_scalar, word_at};
use crate::fix::plan::{CODE, Fault, Plan, quote};
use crate::syntax::{PartKind, Role};
use crate::targets::Shell;

/// A longer range is clearer as a call of `seq`.
const MOST_WRITTEN_OUT: u64 = 10;

/// `a{b,c}` and `{1..5}`, with one pair of braces.
pub fn braces(fault: Fault) -> Option<Plan> {
    let (word, _) = word_at(fault)?;
    let spelt = fault.text(word.span);
    let position_of = |brace| {
        let mut bare = word.parts.iter().filter(|part| part.bare().is_some());
        bare.find_map(|part| {
            Some((part.span.start - word.span.start) as usize + fault.text(part.span).find(brace)?)
        })
    };
    let (open, close) = (position_of('{')?, position_of('}')?);
    let (before, inside, after) =
        (spelt.get(..open)?, spelt.get(open + 1..close)?, spelt.get(close + 1..)?);
    let written_out = |items: Vec<String>| {
        items.iter().map(|item| format!("{before}{item}{after}")).collect::<Vec<_>>().join(" ")
    };
    let plan = Plan::new(word.span, format!("show {CODE}"));
    let Some((first, last)) = inside.split_once("..") else {
        return Some(plan.offer(written_out(inside.split(',').map(String::from).collect())));
    };
    let short_range = (first.parse::<i64>().ok().zip(last.parse::<i64>().ok()))
        .filter(|(a, b)| a.abs_diff(*b) < MOST_WRITTEN_OUT);
    let listed = short_range.map(|(a, b)| {
        let step = |nth: i64| if a <= b { a + nth } else { a - nth }.to_string();
        written_out((0..=(a - b).abs()).map(step).collect())
    });
    let counted = (before.is_empty() && after.is_empty()).then(|| format!("$(seq {first} {last})"));
    Some(plan.offer_each(listed.into_iter().chain(counted)))
}

/// `$'\t'` and `$"text"`
pub fn dollar_quoted(fault: Fault) -> Option<Plan> {
    let spot = Spot::of(fault)
        .filter(|it| matches!(it.context, Context::Split | Context::Whole | Context::Pattern))?;
    let plan = Plan::new(spot.part.span, format!("show {CODE}"));
    let PartKind::DollarQuoted(text) = &spot.part.kind else {
        return Some(plan.offer(&fault.text(spot.part.span)[1..]));
    };
    let format = text.replace('%', "%%").replace(r"\e", r"\033").replace(r"\x1b", r"\033");
    Some(plan.offer(quote(text)).offer(format!("\"$(printf {})\"", quote(&format))))
}

/// A word that begins with `=`.
pub fn equals(fault: Fault) -> Option<Plan> {
    let (word, _) = word_at(fault).filter(|(_, role)| role.is_split() || *role == Role::Value)?;
    let start = word.parts.first()?;
    let text = start.bare()?;
    if fault.reference == Shell::Zsh {
        let name = &word.plain()?[1..];
        let plan =
            Plan::new(word.span, format!("show {CODE}")).offer(format!("\"$(command -v {name})\""));
        return fault.site.definitions(name).next().is_none().then_some(plan);
    }
    let plan = Plan::new(start.span, format!("show {CODE}text"));
    let is_pattern = text.contains(['*', '?', '[', '{']);
    Some(if is_pattern { plan } else { plan.offer(quote(text)) }.offer(format!("\\{text}")))
}

/// An unquoted `$name` that bash splits and zsh does not. Both split a command's output.
pub fn splitting(fault: Fault) -> Option<Plan> {
    let (spot, parameter) =
        Spot::expansion(fault).filter(|(it, _)| it.context == Context::Split)?;
    let spelt = fault.text(spot.span()).into_owned();
    if fault.reference == Shell::Zsh {
        return Some(spot.offering([spelt]));
    }
    let split = format!("$(printf '%s' \"{spelt}\")");
    is_scalar(fault, parameter).then(|| Plan::new(spot.span(), spot.frame()).offer(split))
}
