//! Forms that came with a later bash than the one that runs the code.

use crate::base::rule::Rule;
use crate::base::source::Span;
use crate::checks::portability::context::CheckContext;
use crate::checks::portability::{facts, frame};
use crate::semantic::commands::arguments;
use crate::semantic::{Shape, Site, Slot, Value, Written, writes_of};
use crate::syntax::{
    CommandKind, FormKind, OperatorKind, Parameter, Part, PartKind, Primary, Role, Unary, Word,
    is_name,
};
use crate::targets::{self, Feature};

const MOST_CALLERS: usize = 12;

pub fn check(cx: CheckContext) {
    let site = cx.site;
    lone_bang(cx);
    match (site.kind(), site.name()) {
        (CommandKind::Test(_), _) => is_set(cx),
        (CommandKind::Simple(_), "shopt") => shopt(cx),
        (CommandKind::Simple(_), "read") => read_timeout(cx),
        (CommandKind::Simple(_), "printf") => {
            printf_to_element(cx);
            printed_escapes(cx);
        }
        (CommandKind::Simple(_), "echo") => printed_escapes(cx),
        (CommandKind::Simple(_), "" | "unset") => negative_index_written(cx),
        _ => {}
    }
}

pub fn check_word(cx: CheckContext, word: &Word, role: Role) {
    if role.is_split() {
        range(cx, word);
    }
    if role == Role::Arithmetic {
        negative_index_in_arithmetic(cx, word);
    }
    word.each_part(&mut |part| match part.kind {
        PartKind::Parameter(parameter) => expansion(cx, part, parameter),
        PartKind::DollarQuoted(text) if has_escape(text, "uU") => {
            unicode(cx, part.span, frame::fields(cx.site, part.span));
        }
        PartKind::Group { prefix: Some(_), .. } if role == Role::TestPattern => {
            group_in_test(cx, part, word);
        }
        PartKind::Arithmetic { expression, .. } => negative_index_in_arithmetic(cx, expression),
        _ => {}
    });
}

/// A later bash reads zsh's `&!` as `&` and a lone `!`, so only a run of that command goes wrong.
fn lone_bang(cx: CheckContext) {
    let mut forms = cx.site.command().forms.iter();
    if let Some(form) = forms.find(|it| it.kind == FormKind::DisownBang)
        && let Some(diff) = cx.unable_to_parse(Feature::LoneBang)
    {
        diff.report(Rule::ZshDisown, form.span, diff.syntax_error(form.span), "use `& disown`");
    }
}

fn range(cx: CheckContext, word: &Word) {
    let text = facts::bare_text(word);
    let mut insides = text.split('{').skip(1).filter_map(|it| Some(it.split_once('}')?.0));
    let is_padded = |it: &&str| it.trim_start_matches('-').starts_with('0') && it.len() > 1;
    let fault = insides.find_map(|inside| {
        let bounds: Vec<&str> = inside.split("..").collect();
        match bounds.len() {
            _ if bounds.iter().any(|it| it.parse::<i64>().is_err()) => None,
            2 if bounds.iter().any(is_padded) => {
                Some((Feature::PaddedRanges, "the numbers lose their leading zeros"))
            }
            3 => Some((Feature::RangeSteps, "it stays one word, braces and all")),
            _ => None,
        }
    });
    let Some((diff, otherwise)) = fault.and_then(|it| Some((cx.lacking(it.0)?, it.1))) else {
        return;
    };
    let advice = "write the words out, or count with `for ((…))` and pad with `printf '%02d'`";
    diff.report(Rule::BashVersion, word.span, diff.too_new(word.span, otherwise), advice)
        .running(frame::fields(cx.site, word.span))
        .like("range");
}

fn expansion(cx: CheckContext, part: &Part, parameter: &Parameter) {
    let operator = parameter.operator.filter(|_| parameter.flags.is_none());
    let offset = operator.filter(|it| it.kind == OperatorKind::Colon);
    let is_late = |it: &Word| it.plain().is_some_and(|it| matches!(it, "U" | "u" | "L" | "K"));
    let (cx, feature, otherwise, advice, example) =
        if parameter.subscripts.iter().any(|it| is_negative(cx, it))
            && cx.site.shape(parameter.name) != Shape::Associative
        {
            let advice = "count from the length: `${name[${#name[@]}-1]}`";
            (cx, Feature::NegativeIndex, "it is an error, and empty", advice, "negative-index")
        } else if offset.and_then(|it| it.second.as_ref()).is_some_and(|it| is_negative(cx, it))
            && !parameter.is_whole_list()
        {
            let advice = "trim with `${name%?}`, or count from the length: `${name:0:${#name}-1}`";
            (
                cx,
                Feature::NegativeLength,
                "it stops the command with an error",
                advice,
                "negative-length",
            )
        } else if matches!(parameter.name, "@" | "*")
            && offset.is_some_and(|it| it.operand.plain() == Some("0"))
        {
            let advice = "name both: `\"$0\" \"$@\"`";
            (cx, Feature::OffsetZeroIsName, "it starts at `$1`, not at `$0`", advice, "offset-zero")
        } else if operator
            .is_some_and(|it| it.kind == OperatorKind::Transform && is_late(&it.operand))
        {
            let (cx, advice) = (cx.among(Feature::Transformation), "change the case with `tr`");
            (
                cx,
                Feature::LateTransformations,
                "it stops the command with an error",
                advice,
                "transformation",
            )
        } else {
            return;
        };
    let Some(diff) = cx.lacking(feature) else { return };
    let code = frame::quoted(cx.site, part.span);
    let mut probe =
        diff.report(Rule::BashVersion, part.span, diff.too_new(part.span, otherwise), advice);
    probe.running(&code).like(example);
    if feature == Feature::NegativeIndex {
        probe.or_running(format!("{}=(one two three)\n{code}", parameter.name));
    }
}

fn is_negative(cx: CheckContext, word: &Word) -> bool {
    let text = cx.text(word.span);
    let is_spelt_so = |text: &str| {
        let digits = text.trim_start_matches([' ', '(']).strip_prefix('-');
        digits.is_some_and(|it| {
            let it = it.trim_end_matches([' ', ')']);
            it.parse().is_ok_and(|it: u32| it > 0) || it.starts_with('$') && !it.contains('+')
        })
    };
    is_spelt_so(&text)
        || word
            .sole_parameter()
            .and_then(|_| cx.site.constant(word))
            .is_some_and(|it| is_spelt_so(&it))
}

fn negative_index_in_arithmetic(cx: CheckContext, word: &Word) {
    use crate::syntax::arithmetic::OperandKind;
    if !facts::has_literal(cx.site, "[-") {
        return;
    }
    word.arithmetic().each_operand(&mut |operand, _| {
        if let OperandKind::Variable { name, subscript: Some(index) } = &operand.kind
            && let [only] = &index.operands[..]
            && only.prefixes.first().is_some_and(|it| it.text == "-")
            && let Some(diff) = cx.lacking(Feature::NegativeIndex)
        {
            let message = diff.too_new(operand.span, "it is an error, and counts as 0");
            let advice = "count from the length: `name[${#name[@]}-1]`";
            let code = format!("{name}=(1 2 3)\nshow $(({}))", cx.text(operand.span));
            diff.report(Rule::BashVersion, operand.span, message, advice)
                .running(code)
                .like("negative-index");
        }
    });
}

/// `name[-1]=value` and `unset 'name[-1]'`
fn negative_index_written(cx: CheckContext) {
    let site = cx.site;
    let unset = || {
        let is_last = |word: &&Word| word.leading_text().0.contains("[-");
        let word = site.arguments().iter().find(is_last)?;
        Some((word.leading_text().0.split('[').next()?.to_owned(), word.span))
    };
    let assigned = || {
        let write = writes_of(site)
            .into_iter()
            .find(|it| matches!(it.what, Written::Element(index, _) if is_negative(cx, index)))?;
        Some((write.name.to_string(), write.span))
    };
    let has_subscript = || {
        site.command()
            .simple()
            .is_some_and(|it| it.assignments.iter().any(|it| it.subscript.is_some()))
    };
    let found =
        if site.name() == "unset" { unset() } else { has_subscript().then(assigned).flatten() };
    let Some((name, span)) = found.filter(|it| site.shape(&it.0) != Shape::Associative) else {
        return;
    };
    let Some(diff) = cx.lacking(Feature::NegativeIndexWrites) else { return };
    let message = diff.too_new(span, "it is an error, and the array stays as it is");
    let code = format!("{name}=(one two)\n{}\nshow \"${{{name}[@]}}\"", frame::spelt(site));
    diff.report(Rule::BashVersion, span, message, "count from the length: `name[${#name[@]}-1]`")
        .running(code)
        .like("negative-index");
}

fn group_in_test(cx: CheckContext, part: &Part, word: &Word) {
    let Some(diff) = cx.unable_to_parse(Feature::GroupsInTests) else { return };
    let message = diff.too_new(part.span, "it is a syntax error without `extglob`");
    let advice = "put `shopt -s extglob` at the top of the file";
    diff.report(Rule::BashVersion, part.span, message, advice)
        .running(frame::word(cx.site, word, Role::TestPattern))
        .like("pattern-group");
}

fn is_set(cx: CheckContext) {
    for primary in cx.site.command().primaries() {
        let Primary::Unary { kind, operand, .. } = primary else { continue };
        let span = primary.span();
        let found = match kind {
            Unary::IsSet => cx.unable_to_parse(Feature::TestIsSet),
            Unary::IsReference => cx.unable_to_parse(Feature::NameReferences),
            _ => continue,
        };
        let of_element = || {
            cx.lacking(Feature::IsSetTakesElement)
                .filter(|_| operand.leading_text().0.contains('['))
        };
        let Some(diff) = found.or_else(of_element) else { continue };
        let otherwise =
            if diff.is_unparsable() { "it is a syntax error" } else { "it is always false" };
        diff.report(
            Rule::BashVersion,
            span,
            diff.too_new(span, otherwise),
            "use `-n \"${name+set}\"`",
        )
        .running(format!("[[ {} ]]\noutcome", cx.text(span)))
        .like("is-set");
    }
}

fn shopt(cx: CheckContext) {
    let site = cx.site;
    // Without `set -e`, a silenced one means "where there is such an option".
    if site.is_status_tested() || site.diverts_errors() && !site.has_errexit() {
        return;
    }
    let lacking =
        |word: &Word| Some((word.span, cx.lacking_row(targets::shopt_option(word.plain()?)?)?));
    let Some((span, diff)) = site.flags("").operands.iter().find_map(lacking) else { return };
    let otherwise = match site.has_errexit() {
        true => "`shopt` fails, and `set -e` stops the script",
        false => "`shopt` complains, and the option stays off",
    };
    let advice = "add `2>/dev/null || true` if the script can do without the option";
    diff.report(Rule::BashVersion, span, diff.too_new(span, otherwise), advice).like("shopt");
}

fn read_timeout(cx: CheckContext) {
    let site = cx.site;
    let flags = site.flags("adinNptu");
    let Some(flag) = flags.get('t') else { return };
    let word = flag.value.unwrap_or(flag.word);
    let is_short = |value: &Value| {
        let text = value.with_unknowns_as("1");
        text.contains('.') || text.trim_start_matches(|c: char| !c.is_ascii_digit()) == "0"
    };
    let Some(diff) = cx.lacking(Feature::FractionalTimeout) else { return };
    if !site.arriving(diff.wrong).values(word).iter().any(is_short) {
        return;
    }
    let span = flag.word.span.to(word.span);
    let message = diff.too_new(span, "`read` fails at once, and reads nothing");
    diff.report(Rule::BashVersion, span, message, "wait for whole seconds: `read -t 1`")
        .running(format!("echo line >input\nread {} line <input\noutcome", cx.text(span)))
        .like("read-timeout");
}

fn printf_to_element(cx: CheckContext) {
    let name = cx.site.flags("v").value('v').filter(|it| it.leading_text().0.contains('['));
    let Some((name, diff)) = name.and_then(|it| Some((it, cx.lacking(Feature::PrintfToElement)?)))
    else {
        return;
    };
    let message = diff.too_new(name.span, "`printf -v` takes no element, and fails");
    let advice = "print to a plain variable, and assign that to the element";
    diff.report(Rule::BashVersion, name.span, message, advice).like("printf-element");
}

/// In the text that `echo -e` or `printf` interprets.
fn printed_escapes(cx: CheckContext) {
    let site = cx.site;
    let flags = site.flags(if site.name() == "echo" { "" } else { "v" });
    let (format, texts) = match (site.name(), flags.operands) {
        ("echo", texts) if flags.has('e') => (None, texts),
        ("printf", [format, texts @ ..]) if facts::has_literal(site, "%b") => (Some(format), texts),
        ("printf", [format, ..]) => (Some(format), &[][..]),
        _ => return,
    };
    let value_with = |word: &Word, letters: &str| {
        let is_decoded = word.any_part(|it| matches!(it.kind, PartKind::DollarQuoted(_)));
        let holds = |value: &Value| has_escape(&value.with_unknowns_as(" "), letters);
        // Most variables are colours or text that the script does not spell.
        let may_hold = |part: &Part| match part.parameter() {
            Some(it) => {
                is_name(it.name) && arguments::may_hold(site, it.name, |it| spells(it, letters))
            }
            None => false,
        };
        let is_suspect = !is_decoded
            && (spells(word, letters)
                || word.any_part(may_hold)
                || site.function().is_some() && spelt_by_caller(site, word, letters));
        is_suspect.then(|| facts::value_at_risk(site, |it| it.values(word), holds))?
    };
    let code = || frame::command(site, site.words()[0].span);
    if let Some(word) = format.into_iter().chain(texts).find(|it| value_with(it, "uU").is_some()) {
        unicode(cx, word.span, code());
    }
    if site.name() == "echo"
        && cx
            .running
            .iter()
            .any(|it| it.has(Feature::EchoOptions) && !it.has(Feature::EchoEscapeLetter))
        && let Some(word) = texts.iter().find(|it| value_with(it, "eE").is_some())
        && let Some(diff) = cx.among(Feature::EchoOptions).lacking(Feature::EchoEscapeLetter)
    {
        let is_stored =
            site.lineage_in_scope().any(|it| matches!(it.slot(), Slot::Substitution(_)));
        let is_for_prompt = is_stored || value_with(word, "[").is_some();
        let diff = diff.unsure_if(is_for_prompt, "it may be for a prompt, which interprets it");
        let message =
            format!("under {} `echo -e` prints `\\e` as it is, and no colour", diff.wrong);
        let mut probe =
            diff.report(Rule::BashVersion, word.span, message, "write `\\033` for `\\e`");
        probe.running(code()).like("escape-letter").subject = Some(r"\e".to_owned());
    }
}

fn spells(word: &Word, letters: &str) -> bool {
    word.any_part(|part| match part.kind {
        PartKind::Text(text) | PartKind::SingleQuoted(text) => has_escape(text, letters),
        _ => false,
    })
}

fn spelt_by_caller(site: Site, word: &Word, letters: &str) -> bool {
    let is_argument = |part: &Part| part.parameter().is_some_and(|it| !is_name(it.name));
    let callers = site.function().into_iter().flat_map(Site::callers).take(MOST_CALLERS);
    word.any_part(is_argument) && callers.flat_map(Site::arguments).any(|it| spells(it, letters))
}

fn unicode(cx: CheckContext, span: Span, code: String) {
    let Some(diff) = cx.lacking(Feature::UnicodeEscapes) else { return };
    let message = diff.too_new(span, "the `\\u` escape is printed as it is");
    let advice = "write the character itself, or its bytes in octal";
    let mut probe = diff.report(Rule::BashVersion, span, message, advice);
    probe.running(code).like("unicode").subject = Some(r"\u".to_owned());
}

/// Whether a backslash stands before one of these letters. `\u` needs a digit, which a prompt's lacks.
fn has_escape(text: &str, letters: &str) -> bool {
    text.replace(r"\\", "").split('\\').skip(1).any(|rest| {
        let is_prompt =
            rest.starts_with(['u', 'U']) && !rest[1..].starts_with(|c: char| c.is_ascii_hexdigit());
        rest.starts_with(|c| letters.contains(c)) && !is_prompt
    })
}

#[cfg(test)]
#[test]
fn hits_and_near_misses() {
    let hits = [
        "echo n{01..03}",
        "echo {0..10..2}",
        r#"a=(x y); echo "${a[-1]}""#,
        "a=(1 2); echo $((a[-1] + 1))",
        "a=(x y); a[-1]=z",
        "a=(x y); unset 'a[-1]'",
        r#"echo "${1::-1}""#,
        r#"n=-2; echo "${1:1:$n}""#,
        r#"echo "${@:0}""#,
        "[[ $1 == @(a|b) ]] && echo",
        "[[ -v x ]] && echo",
        "shopt -s nullglob inherit_errexit",
        "read -rt0.1 x",
        "wait=0.5; read -t \"$wait\" x",
        "printf -v 'a[1]' x",
        r"printf '\u2713\n'",
        r"echo $'\u2713'",
        r#"red='\e[31m'; echo -e "${red}a"; echo -e '\e[0m'"#,
    ];
    let misses = [
        "echo {0..10} '{01..03}'",
        r#"a=(x y); echo "${a[@]: -1}" "${a[${#a[@]}-1]}" "${1: -1}" "${1:0:${#1}-1}""#,
        "shopt -s extglob\n[[ $1 == @(a|b) ]] && echo",
        "[[ $1 =~ a+(b|c) ]] && echo",
        "shopt -s inherit_errexit 2>/dev/null || true",
        "if ((BASH_VERSINFO[0] >= 4)); then shopt -s globstar; read -t 0.1 x; fi",
        "wait=1; ((BASH_VERSINFO[0] >= 4)) && wait=0.1; read -t $wait x",
        r"printf '\e[0m\\u2713 %s' '\u2713'; PS1=$'\u@\h'; echo -e '\033[0m' $'\e[0m'",
    ];
    super::expect(Rule::BashVersion, "macos", &hits, &misses);
}
