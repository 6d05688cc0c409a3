//! The dates that `date` and `touch` read, and the formats that `date` prints.

use super::call::{Call, Fault, quote, statement_of};
use super::frame::spell;
use crate::base::rule::Rule;
use crate::semantic::{PieceKind, Site, Value};
use crate::targets::utilities::{Behaviour, UNKNOWN};
use crate::targets::{Userland, words_of};

const IN_SECONDS: &str =
    "count in seconds, and print them with `date -d \"@$n\" 2>/dev/null || date -r \"$n\"`";

pub fn check<'p>(call: &Call<'_, 'p>) -> Option<Fault<'p>> {
    match call.name {
        "touch" => touched(call),
        _ => date_to_read(call).or_else(|| seconds(call)).or_else(|| format(call)),
    }
}

/// `yesterday`, `3 days ago`, `+1 hour`
fn is_in_words(date: &str) -> bool {
    const WORDS: &str = "ago day fortnight hour last min minute month next now sec second today \
                         tomorrow utc week year yesterday";
    words_of(date).any(|word| WORDS.split(' ').any(|it| it == word.trim_end_matches('s')))
}

/// `2020-01-02T03:04:05Z`
fn has_t(date: &str) -> bool {
    let is_digit = |c: char| c.is_ascii_digit() || c == UNKNOWN;
    date.split_once('T')
        .is_some_and(|(day, time)| day.ends_with(is_digit) && time.starts_with(is_digit))
}

fn date_to_read<'p>(call: &Call<'_, 'p>) -> Option<Fault<'p>> {
    let (at, date) = call.line.value(&["d", "date"]).filter(|_| !call.line.has(&["D"]))?;
    let (behaviour, advice) = match date {
        _ if is_in_words(date) => (Behaviour::DateInWords, IN_SECONDS),
        _ if has_t(date) => {
            (Behaviour::DateWithT, "give it a space in place of the T, and no zone")
        }
        _ => return None,
    };
    let fault = call.lacking(behaviour, Rule::UtilityOperand, "date", at)?;
    Some(fault.saying(format!("date cannot read {}, and fails", quote(date)), advice))
}

fn touched<'p>(call: &Call<'_, 'p>) -> Option<Fault<'p>> {
    let (at, date) = call.line.value(&["d", "date"])?;
    let lacks_time =
        date.starts_with('@') || date.matches(':').count() < 2 && !date.contains(UNKNOWN);
    let behaviour = match date {
        _ if is_in_words(date) => Behaviour::TouchInWords,
        _ if has_t(date) && call.target.userland() == Userland::Busybox => Behaviour::DateWithT,
        _ if lacks_time => Behaviour::TouchWithoutTime,
        _ => return None,
    };
    let fault = call.lacking(behaviour, Rule::UtilityOperand, "date", at)?;
    let message = format!("touch cannot read the date {}, and fails", quote(date));
    Some(fault.saying(message, "give the time in digits, as in `touch -t 202001020304`"))
}

/// `date -r 1700000000`
fn seconds<'p>(call: &Call<'_, 'p>) -> Option<Fault<'p>> {
    let (at, text) = call.line.value(&["r"])?;
    let fault = call.lacking(Behaviour::DateOfSeconds, Rule::UtilityOperand, "seconds", at)?;
    let argument = &call.arguments[at];
    let is_number = |value: &Value| match &value.pieces[..] {
        [piece] => match piece.kind {
            PieceKind::Text => piece.text.parse::<u64>().is_ok(),
            PieceKind::Number => true,
            PieceKind::Output(unit, node) => {
                let mut formats = call.site.project.site(unit, node).arguments().iter();
                formats.any(|it| it.constant().as_deref() == Some("+%s"))
            }
            _ => false,
        },
        _ => false,
    };
    let is_seconds =
        text.parse::<u64>().is_ok() || argument.site.values(argument.word).iter().all(is_number);
    is_seconds.then(|| {
        fault.saying("date takes the number after `-r` for a file's name, and fails", IN_SECONDS)
    })
}

fn format<'p>(call: &Call<'_, 'p>) -> Option<Fault<'p>> {
    let (at, format) = call.operands().into_iter().find(|it| it.1.starts_with('+'))?;
    let plain = format.replace("%%", "");
    let (fault, field) = plain.split('%').skip(1).find_map(|rest| {
        let field = &rest[..=rest.find(|c: char| c.is_ascii_alphabetic())?];
        let behaviour = match field.as_bytes() {
            b"N" => Behaviour::DateNanoseconds,
            [b'1'..=b'9', b'N'] => Behaviour::DateFraction,
            b":z" | b"::z" => Behaviour::DateZoneWithColon,
            b"P" => Behaviour::DateLowerCaseHalf,
            _ => return None,
        };
        Some((call.lacking(behaviour, Rule::UtilityOutput, "date", at)?, field))
    })?;
    let (what, advice) = match field.as_bytes() {
        [.., b'N'] if looks_for_letter(call.site) => return None,
        [.., b'N'] => ("fraction of a second", "count whole seconds, with `date +%s`"),
        b"P" => ("am or pm", "write `%p`"),
        _ => ("zone", "write `%z`"),
    };
    let code = format!("date -u {} | tr 0-9p 0000000000a", spell(&format!("+%{field}")));
    let fault = Fault { excerpt: format!("%{field}"), ..fault };
    Some(fault.saying(format!("date prints no {what} for `%{field}`"), advice).running(code))
}

/// Whether the script looks for the `N` that an older date prints.
fn looks_for_letter(site: Site) -> bool {
    let statement = statement_of(site);
    let near = std::iter::once(statement).chain(statement.later_siblings().take(3));
    near.flat_map(Site::subtree).filter(|it| *it != site && it.name() != "date").any(|it| {
        it.any_part(|part| {
            let is_letter = |text: &str| text.trim_matches(|c: char| !c.is_alphabetic()) == "N";
            part.text().is_some_and(|text| text.split('/').any(is_letter))
        })
    })
}
