//! Output whose form differs, where the script depends on that form.

use super::call::{Call, Fault};
use super::frame::command_with;
use super::options::GNU_STAT_FIRST;
use crate::base::rule::Rule;
use crate::semantic::{PieceKind, Site, Value};
use crate::syntax::{Binary, CommandKind, OperatorKind, Part, PartKind, Primary, Role, Word};
use crate::targets::utilities::{Behaviour, UNKNOWN};

/// How many commands after an assignment are searched for a use of its value.
const MOST_LATER: usize = 200;
/// The most bytes that base64 puts on one line of 76 columns.
const ONE_LINE: usize = 57;

pub fn check<'p>(call: &Call<'_, 'p>) -> Option<Fault<'p>> {
    match call.name {
        "wc" => padded_count(call),
        "uniq" => padded_lines(call),
        "seq" => empty_range(call).or_else(|| separator(call)).or_else(|| large_number(call)),
        "base64" => wrapped_lines(call),
        "stat" => named_fields(call),
        _ => None,
    }
}

/// `cut -d ' '` and `grep '^0'`
fn counts_columns(next: Site) -> bool {
    let texts = || next.arguments().iter().filter_map(Word::constant);
    let starts_at_digit = |it: &str| {
        let rest = it.trim_start_matches("s/").trim_start_matches('/').strip_prefix('^');
        rest.is_some_and(|it| {
            it.starts_with("[0-9]") || it.starts_with(|c: char| c.is_ascii_digit())
        })
    };
    match next.name() {
        "cut" => texts().any(|it| matches!(&*it, " " | "-d " | "--delimiter= ")),
        "grep" => texts().any(|it| starts_at_digit(&it) || it.starts_with('-') && it.contains('x')),
        "sed" => texts().any(|it| it == "s/ .*//"),
        _ => false,
    }
}

fn padded_count<'p>(call: &Call<'_, 'p>) -> Option<Fault<'p>> {
    let fault = call.lacking(Behaviour::UnpaddedCount, Rule::UtilityOutput, "count", 0)?;
    // With several counts or files, GNU's pads too.
    if call.line.options.len() != 1 || call.line.operands.len() > 1 || call.gets_operands {
        return None;
    }
    let user = match call.stage(1) {
        Some(next) => Some(next).filter(|it| counts_columns(*it))?,
        // With a file's name after it, the count is no number anywhere.
        None => {
            use_as_text(call).filter(|_| call.line.operands.is_empty() && !call.line.is_open)?
        }
    };
    let option = call.words[call.line.options[0].at];
    let fault = Fault { related: Some((user, "the count is used as text here")), ..fault };
    Some(fault.silent().running(format!("show \"$(echo one | wc {option})\"")).saying(
        "wc puts spaces before the count, which the script then uses as text",
        "make a number of it, as in `$(( $(wc -l <file) ))`",
    ))
}

/// The command in which the spaces around the call's output matter.
fn use_as_text<'p>(call: &Call<'_, 'p>) -> Option<Site<'p>> {
    let (capturer, start) = call.capturer()?;
    let Some((_, name)) = call.stored_in() else {
        return Some(capturer).filter(|it| minds_spaces(*it, &|part| part.span.start == start));
    };
    let is_it =
        |part: &Part| part.parameter().is_some_and(|it| it.name == name && it.marks.is_empty());
    let mut users =
        capturer.later_in_scope().take(MOST_LATER).filter(|it| minds_spaces(*it, &is_it));
    users.find(|user| {
        let writes = user.reaching(&name).assignments;
        writes.first().is_some_and(|it| it.site == capturer) && !user.has_attribute(&name, 'i')
    })
}

fn minds_spaces(site: Site, is_it: &dyn Fn(&Part) -> bool) -> bool {
    let is_unchanged = |part: &Part| {
        let mut operator = part.parameter().and_then(|it| it.operator_kind()).into_iter();
        is_it(part) && operator.all(|it| it == OperatorKind::Default)
    };
    let is_whole = |word: &Word, needs_quotes: bool| {
        let mut parts = word.flat_parts();
        let first = parts.next().filter(|_| parts.next().is_none());
        first.is_some_and(|(part, is_quoted)| is_unchanged(part) && (is_quoted || !needs_quotes))
    };
    let is_number = |word: &Word| word.constant().is_some_and(|it| it.parse::<u64>().is_ok());
    let is_split = site.command().simple().is_some();
    let compares = |primary: &Primary| match primary {
        Primary::Binary { kind: Binary::Equal | Binary::NotEqual, left, right, .. } => {
            is_whole(left, is_split) && is_number(right)
                || is_whole(right, is_split) && is_number(left)
        }
        Primary::Binary { kind: Binary::Matches, left, right, .. } => {
            is_whole(left, false) && right.leading_text().0.starts_with("^[0-9]")
        }
        _ => false,
    };
    if let CommandKind::Case { subject, arms } = site.kind() {
        return is_whole(subject, false) && arms.iter().flat_map(|it| it.patterns).any(is_number);
    }
    // A message only looks untidy.
    let is_message = site.callee().is_some()
        || site.redirects_in_force().any(|it| it.target.plain() == Some("2"));
    let mut is_glued = false;
    site.command().each_word(&mut |word, role| {
        let parts: Vec<&Part> = word.flat_parts().map(|it| it.0).collect();
        is_glued |= !matches!(role, Role::Arithmetic | Role::Subscript)
            && parts.windows(2).any(|pair| {
                let ends_name =
                    |text: &str| text.ends_with(['=', '-', '_', '.']) && !text.contains(' ');
                is_unchanged(pair[1]) && pair[0].text().is_some_and(|it| ends_name(&it))
            });
    });
    let cuts_at_space = |part: &Part| {
        let operator = part.parameter().and_then(|it| it.operator).filter(|_| is_it(part));
        operator.is_some_and(|it| it.symbol == "%%" && it.operand.leading_text().0 == " *")
    };
    let is_asserted = crate::targets::asserts_equality(site.name())
        && site.arguments().iter().any(|it| is_whole(it, true))
        && site.arguments().iter().any(is_number);
    site.command().primaries().iter().any(compares)
        || is_asserted
        || is_glued && !is_message && !matches!(site.name(), "let" | "eval")
        || site.any_part(cuts_at_space)
}

/// `stat file | grep Modify`
fn named_fields<'p>(call: &Call<'_, 'p>) -> Option<Fault<'p>> {
    const FIELDS: [&str; 8] =
        ["Access", "Birth", "Change", "Gid", "Inode", "Modify", "Size", "Uid"];
    let names_field =
        |word: &Word| word.constant().is_some_and(|text| FIELDS.iter().any(|it| text.contains(it)));
    let next = call.stage(1).filter(|it| it.arguments().iter().any(names_field))?;
    let fault = call.lacking(Behaviour::StatNamesFields, Rule::UtilityOutput, "fields", 0);
    let fault = Fault {
        related: Some((next, "a field is looked for here")),
        ..fault.filter(|_| call.line.options.is_empty())?
    };
    let message = "stat prints one line, with no names of fields";
    Some(fault.silent().running("stat . | grep -c Modify").saying(message, GNU_STAT_FIRST))
}

fn padded_lines<'p>(call: &Call<'_, 'p>) -> Option<Fault<'p>> {
    call.line.get(&["c", "count"])?;
    let fault =
        call.lacking(Behaviour::UniqCountOfSevenColumns, Rule::UtilityOutput, "count", 0)?;
    let mut later = (1..).map_while(|it| call.stage(it));
    let next = later.find(|it| !matches!(it.name(), "sort" | "head" | "tail"))?;
    let has_columns = |text: &str| match next.name() {
        "cut" => text.starts_with("-c") || text.starts_with("-b"),
        "grep" | "sed" => text.contains("     "),
        _ => false,
    };
    next.arguments().iter().filter_map(Word::constant).find(|it| has_columns(&it[..]))?;
    let fault = Fault { related: Some((next, "the columns are counted here")), ..fault };
    Some(fault.silent().running("echo one | uniq -c").saying(
        "uniq pads its counts to four columns, and not to seven",
        "split the fields with `read -r count line`",
    ))
}

/// `seq 1 "$n"`, where `n` may be 0.
fn empty_range<'p>(call: &Call<'_, 'p>) -> Option<Fault<'p>> {
    let (first, at) = match call.operands()[..] {
        [(at, _)] if !call.line.is_open => (1, at),
        [(_, first), (at, _)] if !call.line.is_open => (first.parse::<u32>().ok()?, at),
        // An unquoted variable is taken for one number.
        _ if call.line.options.is_empty() && call.words.len() == 2 => (1, 1),
        _ if call.line.options.is_empty() && call.words.len() == 3 => {
            (call.words[1].parse().ok()?, 2)
        }
        _ => return None,
    };
    let first = i64::from(first);
    let fault = call.lacking(Behaviour::SeqEmptyRange, Rule::UtilityOutput, "range", at)?;
    let (site, word) = (call.arguments[at].site, call.arguments[at].word);
    let names = crate::semantic::variables_in(word, Role::Argument);
    let is_tested = || site.conditions().any(|it| names.iter().any(|name| it.site.reads(name)));
    // A range that is spelt to count down is meant to.
    if !call.words[at].contains(UNKNOWN) && word.constant().is_some() || is_tested() {
        return None;
    }
    let values = site.values(word);
    let is_below = |it: &Value| it.constant().and_then(|it| it.parse().ok()) == Some(first - 1);
    let is_length =
        |part: &Part| part.parameter().is_some_and(|it| it.marks == "#" || it.name == "#");
    // A value that a caller passes is a witness. One of several assignments may never get here.
    let is_set_once = || names.iter().all(|it| site.reaching(it).assignments.len() <= 1);
    let is_sure = values.iter().all(is_below) || values.iter().any(is_below) && is_set_once();
    if !values.iter().any(is_below) && !word.any_part(is_length) {
        return None;
    }
    let message =
        format!("seq counts down where the last number is {}, and does not stay silent", first - 1);
    let fault =
        fault.silent().saying(message, "count in a loop, as in `while [ \"$i\" -le \"$n\" ]`");
    let code = format!("seq {first} {}", first - 1);
    Some(fault.running(code).doubted_if(!is_sure, "it is a guess that the range can be empty"))
}

fn separator<'p>(call: &Call<'_, 'p>) -> Option<Fault<'p>> {
    let (at, separator) =
        call.line.value(&["s", "separator"]).filter(|it| !it.1.trim().is_empty())?;
    let fault =
        call.lacking(Behaviour::SeqSeparatorBetween, Rule::UtilityOutput, "separator", at)?;
    // Another stage, or a trim, may take the last one off.
    let is_trimmed = call.stored_in().is_some_and(|(site, name)| {
        let trims = |part: &Part| {
            part.parameter()
                .is_some_and(|it| it.name == name && it.operator_kind() == Some(OperatorKind::Trim))
        };
        site.later_in_scope().take(MOST_LATER).any(|it| it.any_part(trims))
    });
    let is_edited = call.stage(1).is_some_and(|it| matches!(it.name(), "sed" | "tr"));
    let code = format!("seq -s {} 3", super::frame::spell(separator));
    (!is_trimmed && !is_edited).then(|| {
        let message = "seq prints the separator after the last number too";
        fault.silent().saying(message, "write `seq 3 | paste -sd, -`").running(code)
    })
}

fn large_number<'p>(call: &Call<'_, 'p>) -> Option<Fault<'p>> {
    let is_large = |it: &(usize, &str)| it.1.parse::<u64>().is_ok_and(|it| it > 1_000_000);
    let (at, number) = call.operands().into_iter().rfind(is_large)?;
    let fault = call.lacking(Behaviour::SeqLargeIntegers, Rule::UtilityOutput, "separator", at);
    let message = "seq prints numbers from a million on in the form `1e+06`";
    let fault = fault.filter(|_| !call.line.has(&["f", "format", "w"]))?.silent();
    Some(
        fault
            .saying(message, "count in a loop, or in awk")
            .running(format!("seq {number} {number}")),
    )
}

fn wrapped_lines<'p>(call: &Call<'_, 'p>) -> Option<Fault<'p>> {
    let behaviour = Behaviour::Base64OnOneLine;
    let fault = call.lacking(behaviour, Rule::UtilityOutput, "wrap", 0)?;
    let is_plain = call.words.len() == 1 && call.is_divided_on(behaviour);
    call.capturer().filter(|_| is_plain)?;
    let length = least_input(call).filter(|it| *it > ONE_LINE)?.min(4 * ONE_LINE);
    let code = format!("printf '%0{length}d' 0 | {}", command_with(call, &[]));
    Some(fault.silent().running(code).saying(
        format!(
            "base64 breaks its output into lines, since it is given more than {ONE_LINE} bytes"
        ),
        r"write `base64 | tr -d '\n'`",
    ))
}

/// How many bytes the script shows that a call gets on its standard input.
pub fn least_input(call: &Call) -> Option<usize> {
    let redirects = call.site.command().redirects.iter();
    match { redirects }.find(|it| it.symbol == "<<<") {
        Some(string) => Some(least_length(call.site, &string.target)),
        None => least_output(call.stage(-1)?),
    }
}

fn least_output(site: Site) -> Option<usize> {
    let lengths = |words: &[Word]| words.iter().map(|it| least_length(site, it)).sum::<usize>();
    match (site.name(), site.arguments()) {
        ("echo", _) => Some(lengths(site.flags("").operands)),
        ("printf", [format, values @ ..]) => {
            let format = format.constant()?;
            let width = |field: &str| {
                field
                    .split(|c: char| !c.is_ascii_digit())
                    .next()?
                    .parse::<u16>()
                    .ok()
                    .map(usize::from)
            };
            let widths: usize = format.split('%').skip(1).filter_map(width).sum();
            Some(widths.max(lengths(values)).max(format.split(['%', '\\']).next()?.len()))
        }
        ("head", _) => site.flags("cn").value('c')?.plain()?.trim_start_matches("-c").parse().ok(),
        _ => None,
    }
}

fn least_length(site: Site, word: &Word) -> usize {
    let of_value = |value: &Value| {
        let of_piece = |piece: &crate::semantic::Piece| match piece.kind {
            PieceKind::Text => piece.text.len(),
            // Only a plain `printf`, so that the search ends.
            PieceKind::Output(unit, node) => Some(site.project.site(unit, node))
                .filter(|it| {
                    !it.any_part(|it| {
                        matches!(it.kind, PartKind::Parameter(_) | PartKind::Substitution(_))
                    })
                })
                .and_then(least_output)
                .unwrap_or(0),
            _ => 0,
        };
        value.pieces.iter().map(of_piece).sum()
    };
    site.values(word).iter().map(of_value).min().unwrap_or(0)
}
