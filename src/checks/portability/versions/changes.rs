//! Code that every bash accepts, and that a later version does something else with.

use crate::base::rule::Rule;
use crate::checks::portability::context::CheckContext;
use crate::checks::portability::{facts, frame};
use crate::checks::rewrite::quote;
use crate::semantic::{Assignment, Slot, Value, Written, calls};
use crate::syntax::{Assigned, Operator, OperatorKind, Part, PartKind, RedirectKind, Role, Word};
use crate::targets::Feature;

/// How many commands after a call are searched for a read.
const SEARCHED_COMMANDS: usize = 300;

pub fn check(cx: CheckContext) {
    match cx.site.name() {
        "." | "source" => source_of_pipe(cx),
        "readonly" => readonly_array(cx),
        _ => {}
    }
    let redirects = cx.site.command().redirects.iter();
    for redirect in redirects.filter(|it| it.kind == RedirectKind::HereString) {
        here_string(cx, &redirect.target);
    }
}

pub fn check_word(cx: CheckContext, word: &Word, role: Role) {
    for (part, is_quoted) in word.flat_parts() {
        let Some(parameter) = part.parameter() else { continue };
        let Some(operator) = parameter.operator else { continue };
        let is_quoted = is_quoted || role == Role::HereDocument;
        let is_each =
            parameter.subscripts.first().and_then(Word::plain).unwrap_or(parameter.name) == "@";
        let is_edit = matches!(
            operator.kind,
            OperatorKind::Colon | OperatorKind::Trim | OperatorKind::Replace
        );
        let is_one = operator.kind == OperatorKind::Colon
            && operator.second.is_some_and(|it| it.plain() == Some("1"));
        if is_each && is_edit && !is_one && is_quoted && role.is_split() {
            edited_list(cx, part);
        }
        if operator.kind == OperatorKind::Replace {
            replacement(cx, part, operator, is_quoted);
        }
    }
}

fn source_of_pipe(cx: CheckContext) {
    let site = cx.site;
    let Some(file) = site.arguments().first() else { return };
    let is_process = |word: &Word| word.any_part(|it| matches!(it.kind, PartKind::Process { .. }));
    let is_piped = matches!(site.slot(), Slot::Stage(1..))
        || site.command().redirects.iter().any(|it| is_process(&it.target));
    if !(is_process(file) || file.plain() == Some("/dev/stdin") && is_piped) {
        return;
    }
    let Some(diff) = cx.among(Feature::ProcessSubstitution).lacking(Feature::SourcesPipes) else {
        return;
    };
    let message = format!(
        "under {} `{}` reads only what a pipe holds at that moment, which is usually nothing, and succeeds",
        diff.wrong,
        site.name()
    );
    diff.report(Rule::BashBehaviour, file.span, message, "use `eval \"$(command)\"`")
        .running(format!("{} <(echo 'echo sourced')\noutcome", site.name()))
        .like("source");
}

fn readonly_array(cx: CheckContext) {
    let site = cx.site;
    let (Some(function), Some(simple)) = (site.function(), site.command().simple()) else { return };
    let is_read_outside = |name: &str| {
        let later = function.callers().flat_map(|it| it.after()).take(SEARCHED_COMMANDS);
        calls::first_in_shell(SEARCHED_COMMANDS, later)
            .iter()
            .any(|it| it.reads(name) && !function.contains(*it))
    };
    let mut arrays = simple.declared.iter().filter(|it| matches!(it.value, Assigned::Array(_)));
    let Some(array) = arrays.find(|it| is_read_outside(it.name)) else { return };
    let Some(diff) = cx.lacking(Feature::ReadonlyArrayIsGlobal) else { return };
    let name = array.name;
    let message = format!(
        "under {} `readonly` makes the array `{name}` local to this function, so it is empty afterwards",
        diff.wrong
    );
    diff.report(
        Rule::BashBehaviour,
        array.span,
        message,
        "assign it first, and then run `readonly name`",
    )
    .running(format!("within() {{ {}; }}\nwithin\nshow \"${{{name}[@]}}\"", frame::spelt(site)))
    .like("readonly");
}

/// `IFS=: read a b <<<$line`
fn here_string(cx: CheckContext, word: &Word) {
    let site = cx.site;
    let bare = word.parts.iter().find(|it| it.parameter().is_some() || it.commands().is_some());
    let Some(part) = bare.filter(|_| !cx.running.all_have(Feature::HereStringIsOneWord)) else {
        return;
    };
    let own =
        site.command().simple().and_then(|it| it.assignments.iter().find(|it| it.name == "IFS"));
    let separators = match own.map(|it| it.value) {
        Some(Assigned::Scalar(value)) => value.constant().map(String::from),
        _ => site.separators(),
    };
    let mark = separators.filter(|it| !it.contains(' ')).and_then(|it| it.chars().next());
    let is_ragged = |value: &Value| value.has_text(|it| it == '\n' || it == '\t');
    let example = match mark.filter(|_| site.name() == "read") {
        Some(mark) => format!("one{mark}two"),
        None if site.values_of_part(part).iter().any(is_ragged) => "one\ntwo".to_owned(),
        None => return,
    };
    let Some(diff) = cx.lacking(Feature::HereStringIsOneWord) else { return };
    let message = format!(
        "under {} {} is split into words, and the command gets them with spaces between",
        diff.wrong,
        cx.quote(word.span)
    );
    let mut probe =
        diff.report(Rule::BashBehaviour, word.span, message, "quote it: `<<<\"$name\"`");
    probe.like("here-string");
    if let Some(parameter) = part.parameter().filter(|it| it.is_plain()) {
        probe.given(parameter.name, example);
    }
}

/// `"${list[@]:1}"` and `"${@#prefix}"`
fn edited_list(cx: CheckContext, part: &Part) {
    let Some(separators) = cx.site.separators().filter(|it| !it.contains(' ') && !it.is_empty())
    else {
        return;
    };
    let Some(diff) = cx.lacking(Feature::SliceIgnoresSeparators) else { return };
    // A library may be loaded between a change of `IFS` and its undoing.
    let is_own = |it: &Assignment| it.site.unit.id == cx.site.unit.id;
    let is_spelt = |it: Assignment| matches!(it.write.what, Written::Scalar(word) if word.constant().is_some());
    let is_sure = cx.site.reaching("IFS").assignments.iter().all(is_own)
        || cx.site.all_writes("IFS").filter(|it| it.site.function().is_none()).all(is_spelt);
    let diff = diff.unsure_if(!is_sure, "`IFS` may have been restored by then");
    let message = format!(
        "`IFS` has no space here, so under {} {} is one word, and not one for each element",
        diff.wrong,
        cx.quote(part.span)
    );
    let (code, name) =
        (frame::quoted(cx.site, part.span), part.parameter().map_or("", |it| it.name));
    let filled =
        if name == "@" { "set -- 1 2 3 4 5".to_owned() } else { format!("{name}=(1 2 3 4 5)") };
    let separators = quote(&separators);
    diff.report(Rule::BashBehaviour, part.span, message, "run `unset IFS` first")
        .running(format!("IFS={separators}\n{code}"))
        .or_running(format!("IFS={separators}\n{filled}\n{code}"))
        .like("slice");
}

fn replacement(cx: CheckContext, part: &Part, operator: &Operator, is_quoted: bool) {
    let Some(new) = &operator.second else { return };
    let example = || operator.operand.constant().map(|it| it.replace('*', "x"));
    let has_quotes = new.parts.iter().any(|it| matches!(it.kind, PartKind::DoubleQuoted { .. }));
    let (diff, message, advice, page) = if is_quoted && has_quotes {
        let Some(diff) = cx.lacking(Feature::QuotesInReplacement) else { return };
        let message = format!(
            "under {} the inner double quotes of {} stay in the result",
            diff.wrong,
            cx.quote(part.span)
        );
        let advice = "assign it first, with no outer quotes: `result=${name/old/\"$new\"}`";
        (diff, message, advice, "inner-quotes")
    } else if let Some(feature) = unwanted_feature(cx, operator, is_quoted) {
        let Some(diff) = cx.having(feature) else { return };
        let code = cx.quote(part.span);
        let (message, page) = match feature {
            Feature::AmpersandIsMatch => (
                format!(
                    "from bash 5.2 on, the `&` that {code} puts in stands for the matched text"
                ),
                "ampersand",
            ),
            _ => (
                format!(
                    "from bash 4.3 on, {code} expands its replacement to what it matched, and changes nothing"
                ),
                "tilde",
            ),
        };
        let advice = "assign it from a quoted variable: `result=${name/old/\"$new\"}`";
        (diff, message, advice, page)
    } else {
        return;
    };
    let code = match is_quoted {
        true => frame::quoted(cx.site, part.span),
        false => format!("value={}\nshow \"$value\"", cx.text(part.span)),
    };
    let mut probe = diff.report(Rule::BashBehaviour, part.span, message, advice);
    probe.running(code).like(page);
    let name = part.parameter().map_or("", |it| it.name);
    if let Some(example) = example().filter(|_| !facts::is_settled(cx.site, name)) {
        probe.given(name, example);
    }
}

/// The feature of a later bash that a replacement was plainly written without.
pub fn unwanted_feature(cx: CheckContext, operator: &Operator, is_quoted: bool) -> Option<Feature> {
    let (old, new) = (&operator.operand, operator.second.as_ref()?);
    // `${path/#$HOME/~}` and `${version//./\.}` would do nothing.
    let is_home = old.mentions("HOME") && new.plain() == Some("~");
    let is_escape = new.parts.iter().any(|it| matches!(it.kind, PartKind::Escaped(_)))
        && old.constant().is_some_and(|it| Some(it) == new.constant());
    match () {
        () if has_ampersand_as_text(cx, new) && old.constant().as_deref() != Some("&") => {
            Some(Feature::AmpersandIsMatch)
        }
        () if is_quoted && (is_home || is_escape) => Some(Feature::ReplacementIsAWord),
        () => None,
    }
}

/// Whether a replacement has an unquoted `&` that is plainly text: that of an entity, a query or a
/// command, or one that comes from a variable.
fn has_ampersand_as_text(cx: CheckContext, new: &Word) -> bool {
    let is_text = |text: &str| {
        let names = |rest: &str| {
            let end = rest.trim_start_matches(|c: char| c.is_alphanumeric() || "#_".contains(c));
            end.len() < rest.len() && end.starts_with([';', '='])
        };
        text.split('&').skip(1).any(names) || ["&&", ">&", " & "].iter().any(|it| text.contains(it))
    };
    let from_variable = |part: &Part| {
        part.parameter().is_some()
            && cx
                .site
                .values_of_part(part)
                .iter()
                .any(|it| it.has_text(|c| c == '&') && !it.has_text(|c| c == '\\'))
    };
    let spelt: String = new.parts.iter().map(|it| it.bare().unwrap_or("_")).collect();
    is_text(&spelt) || new.parts.iter().any(from_variable)
}

#[cfg(test)]
#[test]
fn hits_and_near_misses() {
    let hits = [
        "source <(tool completion)",
        r#"IFS=$'\n\t'; a=(x y z); run "${a[@]:1}""#,
        r#"echo "${1/a/"$2"}""#,
        "IFS=: read -r a b <<<$1",
        r#"IFS=,; run "${@:2}""#,
        r#"f() { readonly a=(x); }; f; run "${a[0]}""#,
    ];
    let misses = [
        r#"eval "$(tool completion)"; . /dev/stdin <<<"$1""#,
        r#"a=(x y z); run "${a[@]:1}""#,
        r#"IFS=,; a=(x y z); run "${a[@]}" "${a[*]:1}""#,
        r#"x=${1/a/"$2"}; echo "${1/"$2"/b}""#,
        r#"IFS=: read -r a b <<<"$1"; read -r a b <<<$1"#,
    ];
    super::expect(Rule::BashBehaviour, "macos", &hits, &misses);
    let hits = [
        r#"echo "${PWD/#$HOME/~}""#,
        r#"echo "${1//./\.}""#,
        "x=${1//</&lt;}",
        "url='a?b=1&c=2'; x=${1//URL/$url}",
    ];
    let misses = [r#"new='&lt;'; x=${1//</"$new"}"#, r"x=${1//</\&lt;}"];
    super::expect(Rule::BashBehaviour, "linux and alpine", &hits, &misses);
}
