//! Arithmetic: operators that a shell lacks, octal numbers, precedence and fractions.

use super::context::CheckContext;
use super::spot::{Spot, word_at};
use super::{frame, subscripts, variables};
use crate::base::rule::Rule;
use crate::base::source::Span;
use crate::checks::rewrite::{CODE, Fault, Plan, replace};
use crate::semantic::{Piece, PieceKind, Shape, Value, writes_of};
use crate::syntax::arithmetic::{Expression, Operand, OperandKind, Symbol};
use crate::syntax::{CommandKind, Part, PartKind, Role, Word, is_name};
use crate::targets::{Dialect, Feature};

/// `expansion` is the `$((…))` around the expression, unless it is a command's own.
pub fn check(cx: CheckContext, word: &Word, expansion: Option<&Part>) {
    let expression = word.arithmetic();
    let code = || match (expansion, cx.site.kind()) {
        (Some(part), _) => frame::quoted(cx.site, part.span),
        (None, CommandKind::Counted { .. }) => frame::command(cx.site, word.span),
        (None, _) => format!("show \"$(({}))\"", cx.text(word.span)),
    };
    if let Some((span, feature, meaning, advice)) =
        first_in(&expression, |it, next| rare_form(cx, it, next))
        && let Some(diff) = cx.lacking(feature)
    {
        let loads = feature == Feature::MathFunctions;
        let setup =
            if loads { feature.shells().only("zmodload zsh/mathfunc") } else { String::new() };
        let message = diff.bad_substitution(span, meaning);
        diff.report(Rule::ZshArithmetic, span, message, advice).running(code()).after(setup);
        return;
    }
    expression.each_operand(&mut |operand, _| {
        if let OperandKind::Variable { name, .. } = operand.kind {
            variables::check_name(cx, name, operand.head, Role::Arithmetic);
        }
    });
    if let Some(part) = expansion.filter(|_| !cx.running.all_have(Feature::ArithmeticExtensions)) {
        extensions(cx, part, &expression, code());
    }
    if cx.is_crossed() {
        octal(cx, &expression, code);
        precedence(cx, &expression, code);
        elements(cx, &expression, code);
    }
}

/// The first answer that `find` has for an operand and the operator after it.
fn first_in<'a, T>(
    expression: &Expression<'a>,
    mut find: impl FnMut(&Operand<'a>, Option<Symbol>) -> Option<T>,
) -> Option<T> {
    let mut found = None;
    expression
        .each_operand(&mut |operand, next| found = found.take().or_else(|| find(operand, next)));
    found
}

/// Its place, its feature, what it does, and the advice.
type RareForm = (Span, Feature, &'static str, &'static str);

fn rare_form(cx: CheckContext, operand: &Operand, next: Option<Symbol>) -> Option<RareForm> {
    const USE_AWK: &str = "compute it with `awk`";
    let is_fraction = |text: &str| text.contains(['.', 'e']) && text.parse::<f64>().is_ok();
    let holds_fraction = |name| {
        cx.is_written_for(Dialect::Zsh)
            && cx.is_crossed()
            && cx
                .site
                .values_of_variable(name)
                .iter()
                .filter_map(Value::constant)
                .any(|it| is_fraction(&it))
    };
    let prefix = operand.prefixes.iter().find(|it| matches!(it.text, "[" | "#" | "##"));
    let next = next.filter(|it| matches!(it.text, "^^" | "^^=" | "&&=" | "||=" | "**="));
    let span = operand.head;
    Some(match (prefix, &operand.kind) {
        (Some(&Symbol { span, text: "[" }), _) => (
            span,
            Feature::OutputBase,
            "sets the base of the output",
            "use `printf %x` or `printf %o`",
        ),
        (Some(it), _) => {
            (it.span, Feature::CharacterCodes, "gives a character's code", "use `printf %d \"'c\"`")
        }
        (_, OperandKind::Number(text)) if is_fraction(text) => {
            (span, Feature::Fractions, "is a fraction", USE_AWK)
        }
        (_, OperandKind::Number(text)) if text.contains('_') && !text.contains('#') => {
            (span, Feature::DigitSeparators, "is a number with separators", "leave out the `_`")
        }
        (_, OperandKind::Number(text)) if text.starts_with("0b") => (
            span,
            Feature::BinaryLiterals,
            "is a binary number",
            "use `2#…`; under sh, write the number in decimal",
        ),
        (_, OperandKind::Call(_)) => {
            (span, Feature::MathFunctions, "calls a mathematical function", USE_AWK)
        }
        _ if operand.variable().is_some_and(holds_fraction) => {
            (span, Feature::Fractions, "holds a fraction", USE_AWK)
        }
        _ => {
            let advice = "spell it out with `=`, `!=`, `&&`, `||` or `**`; under sh, spell it out with `=`, `!=`, `&&` or `||`";
            (next?.span, Feature::LogicalAssignment, "is an operator", advice)
        }
    })
}

/// What goes beyond POSIX: `++`, `**`, commas, bases, subscripts, quotes and `$[…]`.
fn extensions(cx: CheckContext, part: &Part, expression: &Expression, code: String) {
    let PartKind::Arithmetic { expression: word, bracketed } = part.kind else { return };
    let lacking = first_in(expression, |operand, next| {
        // Beside anything but a name, `--` is two signs.
        let is_name = matches!(operand.kind, OperandKind::Variable { .. });
        let step = operand.prefixes.iter().chain(&operand.postfix).find(|it| it.text.len() == 2);
        let own = match operand.kind {
            OperandKind::Number(text) if text.contains('#') => Some(operand.head),
            OperandKind::Subscript(_) => Some(operand.head),
            OperandKind::Variable { subscript: Some(_), .. } => {
                Some(Span { start: operand.head.end, end: operand.head.end + 1 })
            }
            _ => None,
        };
        let next = next.filter(|it| matches!(it.text, "**" | ","));
        step.filter(|_| is_name).copied().into_iter().chain(next).map(|it| it.span).chain(own).min()
    });
    let quotes = word.parts.iter().find(|it| matches!(it.kind, PartKind::DoubleQuoted { .. }));
    let Some(span) = lacking.or(quotes.map(|it| it.span)).or(bracketed.then_some(part.span)) else {
        return;
    };
    let Some(diff) = cx.lacking(Feature::ArithmeticExtensions) else { return };
    let message = format!(
        "{}'s arithmetic has no {}, so it stops with an error or gives a wrong value",
        diff.wrong,
        cx.quote(span)
    );
    let advice = "use `$((…))` with C's binary operators only, such as `n += 1`";
    diff.report(Rule::BashArithmetic, span, message, advice)
        .running(code)
        .fixed_by(&[fix_increment]);
}

fn octal(cx: CheckContext, expression: &Expression, code: impl Fn() -> String) {
    if !cx.is_divided_on(Feature::OctalNumbers) {
        return;
    }
    let is_octal = |text: &str| text.starts_with('0') && text.parse::<u64>().is_ok_and(|it| it > 7);
    let mut follows_base = false;
    let found = first_in(expression, |operand, next| {
        let has_base = std::mem::take(&mut follows_base);
        if let OperandKind::Number(text) = operand.kind {
            follows_base = text.ends_with('#');
            return is_octal(text).then_some((operand.head, None));
        }
        let name =
            operand.variable().filter(|_| !has_base && next.is_none_or(|it| it.text != "="))?;
        let padded = cx.site.values_of_variable(name).iter().find_map(|value| {
            value.constant().filter(|it| is_octal(it)).or_else(|| padded_date(cx, value))
        });
        Some((operand.head, Some((name, padded?))))
    });
    let Some((span, witness)) = found else { return };
    let Some(diff) = cx.differing_on(Feature::OctalNumbers) else { return };
    let with = "is octal because of its leading zero, and an error with an 8 or a 9";
    let message = diff.contrast(span, with, "is decimal");
    let advice = "name the base: `8#755` or `10#$name`; under sh, write the number in decimal, or drop the zero with `${name#0}`";
    let mut probe = diff.report(Rule::OctalLiteral, span, message, advice);
    probe
        .running(code())
        .or_running(format!("show \"$(({}))\"", cx.text(span)))
        .fixed_by(&[fix_octal]);
    if let Some((name, value)) = witness {
        probe.given(name, value);
    }
}

/// `date +%m` and its like print `08`, which bash rejects as octal.
fn padded_date(cx: CheckContext, value: &Value) -> Option<String> {
    let [Piece { kind: PieceKind::Output(unit, node), .. }] = value.pieces[..] else {
        return None;
    };
    let date = cx.site.project.site(unit, node);
    let is_padded = |word: &Word| {
        matches!(word.constant().as_deref(), Some("+%m" | "+%d" | "+%H" | "+%M" | "+%S" | "+%j"))
    };
    (date.name() == "date"
        && date.arguments().iter().any(is_padded)
        && cx.is_written_for(Dialect::Zsh))
    .then(|| "08".to_owned())
}

/// zsh binds shifts and bit operators tighter than `*`, `+` and the comparisons; C does not.
fn precedence(cx: CheckContext, expression: &Expression, code: impl Fn() -> String) {
    let is_loosest = |it: &Symbol| matches!(it.text, "&&" | "||" | "?" | ":" | "," | ";");
    // A pattern in a subscript, such as `(a*|b)`, has operators with nothing between them.
    let is_sound = |level: &&Expression| {
        let is_header = level.operators.iter().any(|it| it.text == ";");
        is_header || !level.operands.iter().any(|it| matches!(it.kind, OperandKind::Missing))
    };
    let runs =
        expression.levels().filter(is_sound).flat_map(|level| level.operators.split(is_loosest));
    let pairs = runs.filter_map(|run| {
        let mut seen: Vec<&Symbol> = Vec::new();
        run.iter().find_map(|later| {
            let conflicts = |it: &&&Symbol| {
                binds_differently(it.text, later.text) || binds_differently(later.text, it.text)
            };
            let earlier = seen.iter().find(conflicts).map(|it| (it.span, later.span));
            seen.extend(seen.iter().all(|it| it.text != later.text).then_some(later));
            earlier
        })
    });
    let Some((first, second)) = pairs.min_by_key(|pair| pair.1) else { return };
    let Some(diff) = cx.differing_on(Feature::CPrecedence) else { return };
    let ((with, without), quoted) = (diff.sides(), [first, second].map(|it| cx.quote(it)));
    let message =
        format!("{without} and {with} apply {} in a different order", quoted.join(" and "));
    diff.report(Rule::ArithmeticPrecedence, first.to(second), message, "add parentheses")
        .running(code())
        .trying(&["6", "03"]);
}

fn binds_differently(bitwise: &str, other: &str) -> bool {
    let is_sum_or_product = matches!(other, "+" | "-" | "*" | "/" | "%" | "**");
    match bitwise {
        "<<" | ">>" => is_sum_or_product,
        "&" | "|" | "^" => {
            is_sum_or_product || matches!(other, "==" | "!=" | "<" | ">" | "<=" | ">=")
        }
        _ => false,
    }
}

fn elements(cx: CheckContext, expression: &Expression, code: impl Fn() -> String) {
    for operand in expression.all_operands() {
        if let OperandKind::Variable { name, subscript: Some(subscript) } = &operand.kind
            && cx.is_divided_on(Feature::OneBasedArrays)
            && cx.site.shape(name) == Shape::Indexed
        {
            return subscripts::index(cx, name, Shape::Indexed, subscript, operand.span, code());
        }
    }
}

/// An operand of `-eq` and its like inside `[[ … ]]`, which is an expression too.
pub fn check_operand(cx: CheckContext, operand: &Word) {
    octal(cx, &operand.arithmetic(), || frame::word(cx.site, operand, Role::TestOperand));
}

/// `(( … ))` under sh.
pub fn fix_command(fault: Fault) -> Option<Plan> {
    let CommandKind::Arithmetic(expression) = fault.site.kind() else { return None };
    statement(fault, expression, &fault.text(expression.span))
}

/// `let expression` under sh.
pub fn fix_let(fault: Fault) -> Option<Plan> {
    let [expression] = fault.site.arguments() else { return None };
    let text = expression.constant().filter(|_| fault.site.name() == "let")?;
    let mut plan = statement(fault, expression, &text)?;
    // This tells the verifier which names the expression reads.
    plan.frame += &format!("\nif false; then : $(({text})); fi");
    Some(plan)
}

fn statement(fault: Fault, expression: &Word, text: &str) -> Option<Plan> {
    let site = Some(fault.site).filter(|it| it.command().redirects.is_empty())?;
    let (text, expression) = (text.trim(), expression.arithmetic());
    let shown: String =
        writes_of(site).iter().map(|it| format!("\nshow \"${{{}-}}\"", it.name)).collect();
    let is_status_used = site.is_status_used(fault.shells);
    let status = if is_status_used { "\noutcome" } else { "" };
    // A malformed number only fails this command, but ends more than that in `$((…))`.
    let plan = Plan::new(site.span(), format!("{CODE}{status}{shown}"))
        .trying(["1.5", "010", "word"].map(String::from));
    let forms = match (step(&expression), is_status_used) {
        (Some((name, sign, _)), false) => vec![format!("{name}=$(({name} {sign} 1))")],
        (Some((_, _, true)), true) => return Some(plan.unless(true, OLD_VALUE_IS_USED)),
        (Some((name, sign, false)), true) => vec![format!("[ \"$(({name} {sign}= 1))\" -ne 0 ]")],
        (None, false) => assignment(fault, &expression)
            .into_iter()
            .chain([format!(": \"$(({text}))\"")])
            .collect(),
        (None, true) => comparison(fault, &expression)
            .into_iter()
            .chain([format!("[ \"$(({text}))\" -ne 0 ]")])
            .collect(),
    };
    Some(plan.offer_each(forms))
}

const OLD_VALUE_IS_USED: &str =
    "the value from before the step may be used, and no short form keeps that";

/// `left < right` between two names or numbers, as a test.
fn comparison(fault: Fault, expression: &Expression) -> Option<String> {
    let ([left, right], [operator]) = (&expression.operands[..], &expression.operators[..]) else {
        return None;
    };
    let word = |operand: &Operand| match operand.kind {
        _ if !operand.prefixes.is_empty() || operand.postfix.is_some() => None,
        OperandKind::Number(digits) => Some(digits.to_owned()),
        OperandKind::Variable { name, subscript: None } => Some(format!("\"${name}\"")),
        OperandKind::Expansion(part) => Some(format!("\"{}\"", fault.text(part.span))),
        _ => None,
    };
    let tests = [("<", "lt"), ("<=", "le"), ("==", "eq"), ("!=", "ne"), (">=", "ge"), (">", "gt")];
    let (_, test) = tests.into_iter().find(|it| it.0 == operator.text)?;
    Some(format!("[ {} -{test} {} ]", word(left)?, word(right)?))
}

/// `name = value` or `name += value`, as a shell assignment.
fn assignment(fault: Fault, expression: &Expression) -> Option<String> {
    let ([target, first, rest @ ..], [operator, ..]) =
        (&expression.operands[..], &expression.operators[..])
    else {
        return None;
    };
    let OperandKind::Variable { name, subscript: None } = target.kind else { return None };
    let last = rest.last().unwrap_or(first);
    let end = last.postfix.map_or(last.span, |it| it.span).end;
    let value = fault.text(Span { start: operator.span.end, end }).trim().to_owned();
    let is_one_token = rest.is_empty() && first.span == first.head && first.prefixes.is_empty();
    let value = match operator.text.strip_suffix('=').filter(|_| operator.assigns())? {
        "" => value,
        sign if is_one_token => format!("{name} {sign} {value}"),
        sign => format!("{name} {sign} ({value})"),
    };
    Some(format!("{name}=$(({value}))"))
}

/// For `name++` and its like: the name, the sign, and whether the old value is the result.
fn step<'a>(expression: &Expression<'a>) -> Option<(&'a str, &'a str, bool)> {
    let [only] = &expression.operands[..] else { return None };
    let OperandKind::Variable { name, subscript: None } = only.kind else { return None };
    let (([symbol], None) | ([], Some(symbol))) = (&only.prefixes[..], &only.postfix) else {
        return None;
    };
    only.is_assigned(None).then(|| (name, &symbol.text[1..], only.postfix.is_some()))
}

/// `$((name++))` under sh.
fn fix_increment(fault: Fault) -> Option<Plan> {
    let (word, _) = word_at(fault)?;
    let mut found = None;
    word.each_part(&mut |part| match &part.kind {
        PartKind::Arithmetic { expression, .. } if part.span.contains(fault.span) => {
            found = Some((part.span, &**expression))
        }
        _ => {}
    });
    let (span, expression) = found?;
    let Some((name, sign, is_postfix)) = step(&expression.arithmetic()) else {
        let value = fault.text(expression.span);
        return Some(Plan::new(span, format!("show \"{CODE}\"")).offer(format!("$(({value}))")));
    };
    let is_discarded = matches!(fault.site.name(), ":" | "true");
    let frame = if is_discarded {
        format!(": {CODE}\nshow \"${name}\"")
    } else {
        format!("show \"{CODE}\" \"${name}\"")
    };
    let plan = Plan::new(span, frame).offer(format!("$(({name} {sign}= 1))"));
    Some(plan.unless(is_postfix && !is_discarded, OLD_VALUE_IS_USED))
}

/// A number with a leading zero, spelt or in a variable.
fn fix_octal(fault: Fault) -> Option<Plan> {
    let expansion = Spot::of(fault)?.part.parameter();
    let text = fault.text(fault.span);
    let plan = Plan::new(fault.span, format!("show \"$(( {CODE} ))\""));
    if let Some(name) = expansion.map(|it| it.name).or(is_name(&text).then_some(&text)) {
        let value = if expansion.is_some() { text.to_string() } else { format!("${text}") };
        // A name that is assigned to must stay a name.
        let is_written = writes_of(fault.site).iter().any(|it| it.name == name);
        return (!is_written)
            .then(|| plan.offer(format!("10#{value}")).offer(format!("8#{value}")));
    }
    let digits = text.trim_start_matches('0');
    let zeros = Span { end: fault.span.end - digits.len() as u32, ..fault.span };
    let plan = match !fault.shells.all_have(Feature::ArithmeticExtensions) {
        true => plan.offer_each(i64::from_str_radix(digits, 8).map(|it| it.to_string())),
        false => plan.offer_edits([replace(zeros, "8#")]),
    };
    Some(plan.offer(digits))
}

#[cfg(test)]
#[test]
fn hits_and_near_misses() {
    use super::tests::expect;
    let hits = &[": $((1.5))", ": $(([#16] 9))", "((x ||= 1))"];
    expect(Rule::ZshArithmetic, "zsh under bash", hits, &[": $(($b#$n))"]);
    let hits = &[": $((i++))", ": $((2 ** 3))"];
    expect(Rule::BashArithmetic, "bash under sh", hits, &[": $((5--3))"]);
    expect(Rule::OctalLiteral, "bash under zsh", &[": $((010))"], &["x=08; : $((10#$x))"]);
    let hits = &[": $((1 << 2 + 3))"];
    expect(Rule::ArithmeticPrecedence, "bash under zsh", hits, &[": $(((1 << 2) + 3))"]);
}
