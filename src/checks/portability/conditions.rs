//! The operators of `[ … ]`, `test` and `[[ … ]]`.

use super::context::CheckContext;
use super::examples::files_for;
use super::{arithmetic, frame, regexes};
use crate::base::rule::Rule;
use crate::checks::rewrite::{CODE, Fault, Plan};
use crate::semantic::{Site, Value};
use crate::syntax::{
    Binary, CommandKind, Condition, OperatorKind, Part, Primary, Role, Unary, Word, is_name,
};
use crate::targets::{self, Feature, Identity, Shells};

pub fn check(cx: CheckContext) {
    let Some(condition) = cx.site.command().condition() else { return };
    let is_command = cx.site.command().simple().is_some();
    let check = if is_command { in_test_command } else { in_double_brackets };
    condition.each_primary(&mut |primary, _| check(cx, primary));
    // `! -a file` is meant as a negation, though its three words make `-a` a connector.
    if let Condition::All([Condition::Primary(Primary::Word(not)), _]) = condition
        && is_command
        && not.plain() == Some("!")
    {
        missing_operator(cx, &cx.site.arguments()[1], Feature::TestBangAsOperand, "use `-e`");
    }
}

fn in_test_command(cx: CheckContext, primary: Primary) {
    let (operator, feature, advice) = match primary {
        Primary::Unary { kind, operator, operand } => match kind {
            Unary::NonEmpty => return vanishing_operand(cx, operand),
            Unary::IsSet => (operator, Feature::TestIsSet, "use `[ -n \"${name+x}\" ]`"),
            Unary::File('a') => (operator, Feature::TestUnaryConnectors, "use `-e`"),
            Unary::OptionIsOn => (operator, Feature::TestUnaryConnectors, "look in `$-`"),
            Unary::File('N') => (operator, Feature::TestModified, "compare times with `-nt`"),
            _ => return,
        },
        Primary::Binary { kind, left, operator, right } => {
            match (kind, operator.constant().as_deref()) {
                (_, Some("==")) => (operator, Feature::TestDoubleEquals, "use a single `=`"),
                (Binary::TextOrder(_), _) => (
                    operator,
                    Feature::TestTextOrder,
                    "use `[[ … ]]`, `expr` or `sort`; under sh, use `expr` or `sort`",
                ),
                (Binary::Matches, _) => (
                    operator,
                    Feature::TestRegex,
                    "use `[[ … =~ … ]]` or `grep`; under sh, use `grep -E`",
                ),
                (_, Some("-nt")) => return missing_older_file(cx, left, right),
                (Binary::Number(_), _) => {
                    return [left, right].iter().for_each(|it| empty_number(cx, it));
                }
                _ => return,
            }
        }
        Primary::Word(_) | Primary::Other(_) => return,
    };
    missing_operator(cx, operator, feature, advice);
}

fn in_double_brackets(cx: CheckContext, primary: Primary) {
    let parsing = cx.among(Feature::DoubleBrackets);
    match primary {
        Primary::Unary { kind: Unary::IsReference, operator, .. } => {
            missing_operator(parsing, operator, Feature::NameReferences, "avoid name references");
        }
        Primary::Unary { kind: Unary::OptionIsOn, operand, .. } => unknown_option(parsing, operand),
        Primary::Binary { kind: Binary::ModuleMatch, operator, .. } => {
            missing_operator(
                parsing,
                operator,
                Feature::ModuleConditions,
                "use `=~` or `grep`; under sh, use `grep`",
            );
        }
        _ if !cx.is_crossed() => {}
        Primary::Binary { kind: Binary::Matches, left, right, .. } => {
            regexes::check(cx, left, right)
        }
        Primary::Binary { kind: Binary::Number(_), left, right, .. } => {
            [left, right].iter().for_each(|operand| arithmetic::check_operand(cx, operand));
        }
        _ => {}
    }
}

/// `[[ -o name ]]`, with a name that only `setopt` knows.
fn unknown_option(cx: CheckContext, option: &Word) {
    let Some(name) = option.plain().filter(|it| targets::set_option(it).is_none()) else { return };
    let Some(diff) = cx.lacking(Feature::Setopt).filter(|_| cx.is_meant_for(Feature::Setopt))
    else {
        return;
    };
    let message = format!(
        "{} has no option {}, so the test is always false",
        diff.wrong,
        cx.quote(option.span)
    );
    diff.report(Rule::TestOperator, option.span, message, "test `$-`, or `shopt -q` under bash")
        .running(frame::word(cx.site, option, Role::TestOperand))
        .after(Feature::Setopt.shells().only(&format!("setopt {name} 2>/dev/null")));
}

fn missing_operator(cx: CheckContext, operator: &Word, feature: Feature, advice: &str) {
    let Some(diff) = cx.lacking(feature) else { return };
    let message = format!(
        "under {} the test has no {} operator, so it fails with an error",
        diff.wrong,
        cx.quote(operator.span)
    );
    let test = cx.text(cx.site.span()).into_owned();
    let mut probe = diff.report(Rule::TestOperator, operator.span, message, advice);
    // A test that is false anyway fails in both shells, but with another status.
    probe.running(format!("{test}\necho \"status $?\"")).fixed_by(&[fix_operator]);
}

/// `[ -n $ZSH_VERSION ]` is `[ -n ]` in the other shells, which is true.
fn vanishing_operand(cx: CheckContext, operand: &Word) {
    let [part] = &*operand.parts else { return };
    let Some(parameter) = part.parameter().filter(|it| it.is_unadorned()) else { return };
    let can_be_empty = parameter.operator.is_none_or(|it| {
        it.kind == OperatorKind::Alternative
            || it.kind == OperatorKind::Default && it.operand.parts.is_empty()
    });
    let name = parameter.name;
    if !can_be_empty || targets::identity(name, cx.site.main_shell()).is_none() {
        return;
    }
    let having =
        Shells::ALL.filter(|it| !matches!(targets::identity(name, it), Some(Identity::Unset)));
    let Some(diff) = cx.lacking_row(having) else { return };
    let message = format!(
        "under {} the unquoted {} vanishes, and `-n` alone is true, so the test cannot tell the shells apart",
        diff.wrong,
        cx.quote(operand.span)
    );
    let advice = format!("quote it: `-n \"${{{name}-}}\"`");
    let code = format!(
        "[ -n {} ]\noutcome\necho 'with quotes:'\n[ -n \"${{{name}-}}\" ]\noutcome",
        cx.text(operand.span)
    );
    diff.report(Rule::TestOperator, operand.span, message, advice).running(code);
}

/// Some shells count any file as newer than one that is missing.
fn missing_older_file(cx: CheckContext, newer: &Word, older: &Word) {
    let Some(name) = older.plain().and_then(|it| it.rsplit('/').next()) else { return };
    let Some(diff) = cx.differing_on(Feature::NewerThanMissing) else { return };
    let is_between_names = |c: char| c.is_whitespace() || "/=;'\"<>".contains(c);
    let holds_name =
        |part: &Part| part.text().is_some_and(|it| it.split(is_between_names).any(|it| it == name));
    let names_it = |it: Site| {
        it.any_part(|part| (it != cx.site || part.span != older.span) && holds_name(part))
    };
    if cx.site.project.sites(cx.site.unit).any(names_it) {
        return;
    }
    let (with, without) = Feature::NewerThanMissing.sides();
    let message = format!(
        "nothing here makes or tests for {}; while it is missing, `-nt` is true under {with} and false under {without}",
        cx.quote(older.span)
    );
    diff.report(Rule::TestOperator, older.span, message, "test `[ ! -e file ] ||` first")
        .trying(&["file"])
        .after(files_for(&cx.text(newer.span)));
}

/// zsh takes an empty operand for 0, where bash and sh fail.
fn empty_number(cx: CheckContext, word: &Word) {
    let is_empty = |value: &Value| value.constant().as_deref() == Some("");
    if word.sole_parameter().is_some()
        && let Some(diff) = cx.differing_on(Feature::EmptyOperandIsZero)
        && cx.site.values(word).iter().all(is_empty)
    {
        let message =
            diff.contrast(word.span, "is empty and counts as 0", "is empty and fails the test");
        diff.report(Rule::TestOperator, word.span, message, "give it a default: `${name:-0}`");
    }
}

/// `==`, `-a` and `-v` in `[ … ]`.
pub fn fix_operator(fault: Fault) -> Option<Plan> {
    let site = Some(fault.site).filter(|it| matches!(it.name(), "[" | "test"))?;
    let at = site.arguments().iter().position(|word| word.span == fault.span)?;
    match site.arguments()[at].plain()? {
        "==" if at > 0 => {
            let frame = format!("[ a {CODE} a ]\noutcome\n[ a {CODE} '*' ]\noutcome");
            Some(Plan::new(fault.span, frame).offer("="))
        }
        "-a" => Some(
            Plan::new(fault.span, format!("[ {CODE} . ]\noutcome\n[ {CODE} missing ]\noutcome"))
                .offer("-e"),
        ),
        "-v" => {
            let operand = site.arguments().get(at + 1)?;
            let name = operand.plain().filter(|it| is_name(it))?;
            let plan = Plan::new(fault.span.to(operand.span), format!("[ {CODE} ]\noutcome"));
            Some(plan.when("").when(format!("{name}=")).offer(format!("-n \"${{{name}+x}}\"")))
        }
        _ => None,
    }
}

/// The `left operator right` whose right side holds the flagged code, in `[[ … ]]`.
pub fn comparison(fault: Fault<'_>) -> Option<[&Word<'_>; 3]> {
    let CommandKind::Test(_) = fault.site.kind() else { return None };
    fault.site.command().primaries().into_iter().find_map(|primary| match primary {
        Primary::Binary { left, operator, right, .. } if right.span.contains(fault.span) => {
            Some([left, operator, right])
        }
        _ => None,
    })
}

#[cfg(test)]
#[test]
fn hits_and_near_misses() {
    use super::tests::expect;
    let hits = &[r#"[ "$1" = -o -o a == b ]"#, "test -v x", "[ ! -a f ]"];
    expect(Rule::TestOperator, "bash under sh", hits, &[r#"[ "$1" = == ]"#, r#"[ -v = "$1" ]"#]);
    let hits = &["[ a -nt b ] # b", "test about -nt b"];
    expect(Rule::TestOperator, "bash under zsh", hits, &["touch b; [ a -nt b ]"]);
    let hits = &["[ -n $ZSH_VERSION ]", "test ! -n ${ZSH_NAME:-}"];
    let misses = &["[[ -n $ZSH_VERSION ]]", "[ -z $ZSH_VERSION ]", "[ -n $BASH_VERSION ]"];
    expect(Rule::TestOperator, "bash under bash", hits, misses);
}
